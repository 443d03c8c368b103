// The stream of scenes, and all that is drawn from each.

import { nextScenes } from "./daemon.js";
import { $, isPressed, setPressed, sleep } from "./dom.js";
import { showLegend } from "./legend.js";
import { drawOverlay } from "./overlay.js";
import { drawPlan } from "./plan.js";
import { probeScene } from "./probe.js";
import { listSightings, sightingsOf } from "./sightings.js";
import { worldOf } from "./world.js";

const RETRY_MS = 500;
const PANEL_MS = 200; // the plan and the list need not follow every frame
const RATE_WINDOW_MS = 2000;

const tabs = [...document.querySelectorAll("[data-view]")];
const drawnAt = []; // of each new frame
let sceneAt = -Infinity;
let wantedView = "colour";
let scene = null;
let sightings = []; // as drawn
let trustedRun = null;
let waiting = null;
let showing = false;
let afterTag = 0;
let asking = new AbortController();
let panelTimer = null;

// Null unless the picture is of the present.
export const currentScene = () => (scene?.run === trustedRun ? scene : null);
export const currentSightings = () => sightings;
export const sceneAgeMs = () => performance.now() - sceneAt;

export function framesPerSecond() {
  return 1000 * drawnAt.filter(time => time > performance.now() - RATE_WINDOW_MS).length / RATE_WINDOW_MS;
}

const shownView = () => (wantedView === "colour" && scene?.has_colour === false ? "depth" : wantedView);

function showTabs() {
  for (const tab of tabs) setPressed(tab, tab.dataset.view === shownView());
  tabs[0].disabled = scene?.has_colour === false;
  tabs[0].title = tabs[0].disabled ? "This source has no colour" : "Colour (1)";
}

function drawPanels() {
  panelTimer = null;
  const current = currentScene();
  drawPlan($("plan"), current, sightings, worldOf(current));
  listSightings(sightings);
  probeScene(current, shownView());
  showTabs();
  if (current) showLegend(current, shownView(), sightings);
}

export function redraw() {
  document.body.classList.toggle("stale", !currentScene());
  const options = { withAxes: isPressed($("axes")), covers: [$("depth-key"), $("dashed-key"), $("above")] };
  if (scene) sightings = drawOverlay($("overlay"), scene.camera, currentScene() ? sightingsOf(scene) : [], options);
  panelTimer ??= setTimeout(drawPanels, PANEL_MS);
}

// Only this run's scenes are of the present. With null none is: the picture dims, and loses its boxes.
export function trust(run) {
  if (run === trustedRun) return;
  trustedRun = run;
  redraw();
}

// For a picture that is not trusted, and will not be again.
export function clearPicture() {
  if (!scene) return;
  $("picture").getContext("2d").clearRect(0, 0, scene.camera.width, scene.camera.height);
  delete $("picture").dataset.frame;
  scene = null;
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
  sceneAt = performance.now();
  if (next.frame !== scene?.frame) {
    picture.dataset.frame = next.frame;
    drawnAt.push(sceneAt);
  }
  while (drawnAt[0] < sceneAt - RATE_WINDOW_MS) drawnAt.shift();
  scene = next;
  redraw();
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
    const wish = { view: wantedView, exact: isPressed($("exact")), after: afterTag };
    try {
      for await (const next of nextScenes(wish, asking)) {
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
    wantedView = tab.dataset.view;
    showTabs();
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
for (const id of ["screen", "depth-key", "dashed-key"]) new ResizeObserver(redraw).observe($(id));
