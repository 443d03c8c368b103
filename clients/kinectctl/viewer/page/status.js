// What the daemon says of itself, and whether the picture can be believed.

import { showControls } from "./controls.js";
import { SILENT, ask, events } from "./daemon.js";
import { $, capitalised, element, setText } from "./dom.js";
import { interruptedJobs, showJobs } from "./jobs.js";
import { showModels } from "./models.js";
import { interruptedRecording, showRecording } from "./recordings.js";
import { clearPicture, currentScene, framesPerSecond, sceneAgeMs, trust } from "./stage.js";
import { showLesson, showProgress } from "./teach.js";

const PERIOD_MS = 500;
const LESSON_PERIOD_MS = 120; // the outline follows the object
const PATIENCE_MS = 2000; // for an answer, and for a frame that the daemon is known to have
const PICTURED_STATES = ["streaming", "paused", "ended"];
const BLINDNESS = {
  no_depth: ["No depth", "Something may cover the sensor, stand closer than half a metre, or lie in sunlight."],
  dark: ["Too dark for colour", "Objects are harder to find. Turn on a light."],
  no_up: ["Which way is up?", "Furniture needs gravity. Let the camera see some of the floor."],
};

let last = null; // status
let shownUpTo = { frames: 0, at: 0 }; // the daemon's count of frames when the picture was last known to be its newest

function showTrouble(title, text = "") {
  $("trouble").hidden = !title;
  setText("trouble-title", title ?? "");
  setText("trouble-text", capitalised(text));
}

function showState(state) {
  document.body.dataset.state = state;
  setText("state", state);
}

// Scenes and the status come by different ways, and one can stall without the other.
function pictureLags({ capture: { frames } }) {
  const now = performance.now();
  if (frames === shownUpTo.frames || sceneAgeMs() < now - shownUpTo.at) shownUpTo = { frames, at: now };
  return now - shownUpTo.at > PATIENCE_MS && sceneAgeMs() > PATIENCE_MS;
}

function troubleOf({ state, reason, models }) {
  if (state === "ended") return ["The replay has ended", "Play it again, or move the slider back."];
  if (reason) return models.length ? ["Needs attention", reason] : ["Nothing to look for yet", "Drag a box around an object to teach it."];
  const blind = currentScene()?.messages.find(message => BLINDNESS[message.quality]);
  return BLINDNESS[blind?.quality] ?? [];
}

function showCondition(status) {
  const pictured = PICTURED_STATES.includes(status.state);
  const stalled = pictureLags(status) && pictured;
  trust(pictured && !stalled ? status.run : null);
  showState(stalled ? "stalled" : status.state);
  if (stalled) {
    showTrouble("The picture has stalled", "The daemon has newer frames, but they do not reach this page.");
  } else if (pictured) {
    showTrouble(...troubleOf(status));
  } else {
    clearPicture();
    showTrouble(`No picture: ${status.state}`, status.reason);
  }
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
    ...Object.entries(detectors).filter(([name]) => name !== "world").map(
      ([name, { hz, latency_ms: { p50, p99 } }]) => [name, hz, `${p50.toFixed(1)} ms, p99 ${p99.toFixed(0)}`]),
    ["this page", framesPerSecond(), ""],
  ];
  $("rates").replaceChildren(...rows.map(([name, hz, detail]) => (
    element("div", "", element("dt", "", name), element("dd", "", `${hz.toFixed(1)} Hz`), element("dd", "detail", detail)))));
}

function showFailure({ title = "The daemon's status cannot be read", message }) {
  const unfinished = last ? [...interruptedJobs(last), ...interruptedRecording(last)] : [];
  trust(null);
  showState("offline");
  showTrouble(title, unfinished.length ? `${message}\nWhen last heard, it was ${unfinished.join(" and ")}.` : message);
  showProgress(null);
  $("rates").replaceChildren();
}

async function refresh() {
  const overdue = setInterval(() => sceneAgeMs() > PATIENCE_MS && showFailure(SILENT), PATIENCE_MS);
  try {
    const status = await ask("status");
    const newRun = last?.run !== status.run;
    last = status;
    showCondition(status);
    showSource(status);
    showRates(status);
    showControls(status);
    showRecording(status, newRun);
    showLesson(status);
    showJobs(status, newRun);
    await showModels(status);
  } catch (error) {
    showFailure(error);
  } finally {
    clearInterval(overdue);
  }
}

export async function followStatus() {
  let wake;
  events.addEventListener("changed", () => wake());
  document.addEventListener("visibilitychange", () => {
    shownUpTo.at = performance.now();
    wake();
  });
  for (;;) {
    const due = new Promise(resolve => {
      wake = resolve;
      setTimeout(resolve, last?.jobs.some(job => job.gathering) ? LESSON_PERIOD_MS : PERIOD_MS);
    });
    if (!document.hidden) await refresh();
    await due;
  }
}
