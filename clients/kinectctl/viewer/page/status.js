// What the daemon says of itself: its state and advice, rates and models.

import { showControls } from "./controls.js";
import { ask, events } from "./daemon.js";
import { $, colourOf, element, setText } from "./dom.js";
import { currentScene, framesPerSecond } from "./stage.js";
import { showJobs, startJob } from "./teach.js";

const PERIOD_MS = 500;
const BLINDNESS = {
  no_depth: ["No depth", "Something may cover the sensor, stand closer than half a metre, or lie in sunlight."],
  dark: ["Too dark for colour", "Objects are harder to find. Turn on a light."],
  no_up: ["Which way is up?", "Furniture needs gravity. Let the camera see some of the floor."],
};

let modelsShown = "";

const isRunning = state => state === "streaming" || state === "paused";

function showTrouble(title, text = "") {
  $("trouble").hidden = !title;
  setText("trouble-title", title ?? "");
  setText("trouble-text", text.charAt(0).toUpperCase() + text.slice(1));
}

function troubleOf({ state, reason, models }) {
  if (!isRunning(state)) return [`No picture: ${state}`, reason];
  if (reason) return models.length ? ["Needs attention", reason] : ["Nothing to look for yet", "Drag a box around an object to teach it."];
  const blind = currentScene()?.messages.find(message => BLINDNESS[message.quality]);
  return BLINDNESS[blind?.quality] ?? [];
}

function showState(state) {
  document.body.classList.toggle("offline", !isRunning(state) && !framesPerSecond());
  $("state").dataset.state = state;
  setText("state", state);
}

function showSource({ source, sensor, camera }) {
  $("source").hidden = false;
  $("source").dataset.source = source;
  setText("source", source);
  setText("sensor", [sensor !== source && sensor, camera && `${camera.width} × ${camera.height}`].filter(Boolean).join(" · "));
}

function showRates({ capture, detectors }) {
  const rows = [
    ["capture", capture.hz, capture.lost ? `${capture.lost} lost` : ""],
    ...Object.entries(detectors).map(([name, { hz, latency_ms: { p50, p99 } }]) => [name, hz, `${p50.toFixed(1)} ms, p99 ${p99.toFixed(0)}`]),
    ["this page", framesPerSecond(), ""],
  ];
  $("rates").replaceChildren(...rows.flatMap(([name, hz, detail]) => [
    element("dt", "", name), element("dd", "", `${hz.toFixed(1)} Hz`), element("dd", "detail", detail)]));
}

function modelRow(name, detail, action) {
  const row = element("li", "", element("span", "swatch"), element("span", "label", name), element("span", "detail", detail));
  row.title = name;
  if (action) {
    const button = element("button", "quiet", action);
    button.setAttribute("aria-label", `${action} ${name}`);
    button.onclick = () => startJob(action.toLowerCase(), { name });
    row.append(button);
  }
  return row;
}

// Only on a change, so that a button keeps the keyboard's focus.
async function showModels(status) {
  const signature = JSON.stringify([status.run, status.models, status.damaged]);
  if (signature === modelsShown) return;
  const { models, damaged, forgotten } = await ask("models");
  const loaded = models.map(({ label, kind, origin, active }) => {
    const detail = [kind, origin !== "taught" && origin, !active && "not sought"].filter(Boolean).join(", ");
    const row = modelRow(label, detail, origin === "taught" && "Forget");
    row.style.setProperty("--colour", colourOf(label));
    return row;
  });
  const gone = forgotten.filter(name => models.every(model => model.label !== name));
  $("models").replaceChildren(...loaded, ...gone.map(name => modelRow(name, "forgotten", "Restore")),
    ...damaged.map(({ name, reason }) => modelRow(name, `damaged: ${reason}`)));
  modelsShown = signature;
}

async function refresh() {
  try {
    const status = await ask("status");
    showState(status.state);
    showSource(status);
    showTrouble(...troubleOf(status));
    showRates(status);
    showControls(status);
    showJobs(status);
    await showModels(status);
  } catch (error) {
    showState("offline");
    showTrouble(error.title ?? "The daemon's status cannot be read", error.message);
  }
}

export async function followStatus() {
  let wake;
  events.addEventListener("changed", () => wake());
  for (;;) {
    const due = new Promise(resolve => {
      wake = resolve;
      setTimeout(resolve, PERIOD_MS);
    });
    if (!document.hidden) await refresh();
    await due;
  }
}
