// Starts the page, and gives it its keys and its full-screen mode.

import { moveThreshold, skip } from "./controls.js";
import { $ } from "./dom.js";
import { endProbe, isProbing, toggleProbe } from "./probe.js";
import { streamScenes } from "./stage.js";
import { followStatus } from "./status.js";
import { endNaming, isNaming } from "./teach.js";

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

const REPEATING_KEYS = {
  ".": press("#step"),
  "-": () => moveThreshold(-THRESHOLD_STEP),
  "+": () => moveThreshold(THRESHOLD_STEP),
  "=": () => moveThreshold(THRESHOLD_STEP),
  "arrowleft": () => skip(-SKIP_S),
  "arrowright": () => skip(SKIP_S),
};

const KEYS = {
  ...REPEATING_KEYS,
  "1": press("[data-view=colour]"),
  "2": press("[data-view=depth]"),
  "3": press("[data-view=filled]"),
  "a": press("#axes"),
  "x": press("#exact"),
  "u": press("#unknown"),
  "d": toggleProbe,
  "t": press("#teach"),
  "r": press("#record"),
  "s": press("#save"),
  "l": press("#show-recordings"),
  "f": press("#projector"),
  " ": press("#pause"),
  "?": press("#show-help"),
};

const belongsToControl = ({ target, key }) => (key === " " ? target.matches("button") : key.startsWith("Arrow") && target.matches("input"));

function escape() {
  if (isNaming()) endNaming();
  else if (isProbing()) endProbe();
  else setProjector(false);
}

document.onkeydown = event => {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const key = event.key.toLowerCase();
  if (key === "escape") return escape();
  if (belongsToControl(event)) return;
  if (isNaming()) {
    if ([...key].length === 1) $("lesson-name").focus(); // whatever is typed now is the name
  } else if (KEYS[key]) {
    event.preventDefault();
    if (!event.repeat || REPEATING_KEYS[key]) KEYS[key]();
  }
};

// A click often puts something else under the pointer, which a double click's second half must not press.
const isSecondClick = ({ detail, target }) => detail > 1 && !target.closest("#step, input, code");

document.addEventListener("click", event => {
  if (!isSecondClick(event)) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

// Only the keyboard gives a button the focus, so that Space pauses after a click.
document.onmousedown = event => {
  const onButton = event.target.closest("button");
  if (onButton || isSecondClick(event)) event.preventDefault();
  if (onButton && document.activeElement.matches("button")) document.activeElement.blur();
};

$("show-help").onclick = () => $("help").showModal();
$("projector").onclick = $("leave-projector").onclick = () => setProjector(!document.body.classList.contains("projector"));
document.onfullscreenchange = () => document.body.classList.toggle("projector", Boolean(document.fullscreenElement));

followStatus();
streamScenes();
