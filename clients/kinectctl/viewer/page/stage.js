// The stream of scenes, and all that is drawn from each.

import { nextScenes } from "./daemon.js";
import { $, clamp, colourOf, element, isPressed, setPressed, setText, sleep } from "./dom.js";
import { drawOverlay } from "./overlay.js";
import { drawPlan } from "./plan.js";

const RETRY_MS = 500;
const PANEL_MS = 200; // the plan and the list need not follow every frame
const RATE_WINDOW_MS = 2000;

const tabs = [...document.querySelectorAll("[data-view]")];
const drawnAt = [];
let scene = null;
let waiting = null;
let showing = false;
let afterTag = 0;
let asking = new AbortController();
let pointer = null;
let panelTimer = null;

export const currentScene = () => scene;

export function framesPerSecond() {
  return 1000 * drawnAt.filter(time => time > performance.now() - RATE_WINDOW_MS).length / RATE_WINDOW_MS;
}

// In the camera's pixels.
export function pixelOf({ clientX, clientY }) {
  const { left, top, width, height } = $("screen").getBoundingClientRect();
  const picture = $("picture");
  return [clamp((clientX - left) / width, 0, 1) * picture.width, clamp((clientY - top) / height, 0, 1) * picture.height];
}

function detectionsInView() {
  const threshold = $("threshold").valueAsNumber - $("threshold").step / 2;
  return scene.messages.flatMap(({ detections, detector, frame }) => detections
    .filter(detection => detection.score >= threshold)
    .map(detection => ({ ...detection, detector, earlier: frame !== scene.frame })));
}

function rowOf({ label, score, box3d }) {
  const row = element("li", "", element("span", "swatch"), element("span", "label", label),
    element("span", "detail", `${Math.hypot(...box3d.center).toFixed(2)} m`), element("span", "score"),
    element("span", "detail", score.toFixed(2)));
  row.style.setProperty("--colour", colourOf(label));
  row.style.setProperty("--share", `${100 * score}%`);
  return row;
}

function drawReadout() {
  const { step, columns, rows, depthMm } = scene.grid;
  const cellOf = ([x, y]) => Math.min(Math.round(y / step), rows - 1) * columns + Math.min(Math.round(x / step), columns - 1);
  const mm = pointer && depthMm[cellOf(pointer)];
  setText("readout", pointer ? `${pointer.map(Math.floor).join(", ")} · ${mm ? `${(mm / 1000).toFixed(2)} m` : "no depth"}` : "");
}

function drawPanels() {
  panelTimer = null;
  const detections = detectionsInView().sort((a, b) => a.label.localeCompare(b.label) || a.track - b.track);
  drawPlan($("plan"), scene, detections);
  drawReadout();
  $("found").replaceChildren(...detections.map(rowOf));
  $("found-none").hidden = detections.length > 0;
  setText("found-count", `${detections.length}`);
}

export function redraw() {
  if (!scene) return;
  drawOverlay($("overlay"), scene.camera, detectionsInView(), isPressed($("axes")));
  panelTimer ??= setTimeout(drawPanels, PANEL_MS);
}

async function show(next) {
  const bitmap = await createImageBitmap(new Blob([next.jpeg], { type: "image/jpeg" }));
  const picture = $("picture");
  if (picture.width !== bitmap.width || picture.height !== bitmap.height) {
    [picture.width, picture.height] = [bitmap.width, bitmap.height];
    $("stage").style.setProperty("--aspect", bitmap.width / bitmap.height);
  }
  picture.getContext("2d", { alpha: false }).drawImage(bitmap, 0, 0);
  bitmap.close();
  scene = next;
  picture.dataset.frame = scene.frame;
  redraw();
  drawnAt.push(performance.now());
  while (drawnAt[0] < performance.now() - RATE_WINDOW_MS) drawnAt.shift();
}

// A browser that cannot keep up skips to the newest.
async function offer(next) {
  waiting = next;
  if (showing) return;
  showing = true;
  try {
    for (let taken; taken !== waiting;) await show(taken = waiting);
  } finally {
    showing = false;
  }
}

// A hidden page asks for nothing, and so costs the daemon nothing.
export async function streamScenes() {
  for (;;) {
    while (document.hidden) await sleep(RETRY_MS);
    asking = new AbortController();
    const wish = { view: tabs.find(isPressed).dataset.view, exact: isPressed($("exact")), after: afterTag };
    try {
      for await (const next of nextScenes(wish, asking.signal)) {
        if (asking.signal.aborted) break;
        afterTag = next.tag;
        offer(next);
      }
    } catch {
      if (!asking.signal.aborted) await sleep(RETRY_MS); // the status loop tells the user why
    }
  }
}

for (const tab of tabs) {
  tab.onclick = () => {
    tabs.forEach(other => setPressed(other, other === tab));
    asking.abort();
    afterTag = 0;
  };
}
for (const toggle of [$("axes"), $("exact")]) {
  toggle.onclick = () => {
    setPressed(toggle, !isPressed(toggle));
    redraw();
  };
}
for (const type of ["pointermove", "pointerleave"]) {
  $("screen").addEventListener(type, event => {
    pointer = type === "pointermove" ? pixelOf(event) : null;
    if (scene) drawReadout();
  });
}
new ResizeObserver(redraw).observe($("screen"));
