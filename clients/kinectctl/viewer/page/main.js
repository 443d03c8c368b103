// Starts the page, and gives it its keys and its full-screen mode.

import { moveThreshold, skip } from "./controls.js";
import { $ } from "./dom.js";
import { streamScenes } from "./stage.js";
import { followStatus } from "./status.js";
import { cancelLesson } from "./teach.js";

const THRESHOLD_STEP = 0.05;
const SKIP_S = 1;

// The layout works without the browser's own full screen, which some phones lack.
function setProjector(on) {
  document.body.classList.toggle("projector", on);
  if (on) document.documentElement.requestFullscreen?.();
  else if (document.fullscreenElement) document.exitFullscreen();
}

const press = selector => () => {
  const button = document.querySelector(selector);
  if (!button.closest("[hidden]")) button.click();
};

const KEYS = {
  "1": press("[data-view=colour]"),
  "2": press("[data-view=depth]"),
  "3": press("[data-view=filled]"),
  "a": press("#axes"),
  "x": press("#exact"),
  "t": press("#teach"),
  "r": press("#record"),
  "s": press("#save"),
  "f": press("#projector"),
  " ": press("#pause"),
  ".": press("#step"),
  "?": press("#show-help"),
  "-": () => moveThreshold(-THRESHOLD_STEP),
  "+": () => moveThreshold(THRESHOLD_STEP),
  "=": () => moveThreshold(THRESHOLD_STEP),
  "arrowleft": () => skip(-SKIP_S),
  "arrowright": () => skip(SKIP_S),
};

function belongsToControl({ target, key }) {
  return target === $("lesson-name") || (key === " " && target.matches("button:focus-visible"))
    || (key.startsWith("Arrow") && target.matches("input"));
}

document.onkeydown = event => {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || $("help").open) return;
  if (event.key === "Escape") {
    cancelLesson();
    setProjector(false);
  }
  const action = KEYS[event.key.toLowerCase()];
  if (!action || belongsToControl(event)) return;
  event.preventDefault();
  action();
};

$("show-help").onclick = () => $("help").showModal();
$("projector").onclick = $("leave-projector").onclick = () => setProjector(!document.body.classList.contains("projector"));
document.onfullscreenchange = () => document.body.classList.toggle("projector", Boolean(document.fullscreenElement));

followStatus();
streamScenes();
