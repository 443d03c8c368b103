// Teaching: a box by pointer or arrow keys, a name, and the lesson as it goes.

import { command } from "./daemon.js";
import { $, ARROWS, across, capitalised, clamp, counted, down, pixelOf, setText } from "./dom.js";
import { startJob } from "./jobs.js";
import { thumbnailOf } from "./models.js";
import { dismiss } from "./notices.js";
import { currentScene, currentSightings } from "./stage.js";

const LEAST_SIDE_PX = 8;
const KEY_SHARE = 1 / 64; // of the picture's width, for each press
const UNTAUGHT_MARGIN_PX = 4;

let box = null; // in the camera's pixels
let anchor = null;
let models = [];

function select({ x, y, width, height }) {
  const picture = $("picture");
  box = { width: Math.round(clamp(width, LEAST_SIDE_PX, picture.width)), height: Math.round(clamp(height, LEAST_SIDE_PX, picture.height)) };
  box.x = Math.round(clamp(x, 0, picture.width - box.width));
  box.y = Math.round(clamp(y, 0, picture.height - box.height));
  Object.assign($("selection").style, { left: across(box.x), top: down(box.y), width: across(box.width), height: down(box.height) });
  $("selection").hidden = false;
}

export const isNaming = () => !$("naming").hidden;

function beginNaming(focused) {
  $("naming").hidden = $("selection").hidden = false;
  $(focused).focus();
}

export function endNaming() {
  $("naming").hidden = $("selection").hidden = true;
  $("naming").reset();
}

const mayTeach = () => currentScene() && $("lesson").hidden;

const holds = ({ x, y, width, height }, pixel) => pixel[0] >= x && pixel[0] < x + width && pixel[1] >= y && pixel[1] < y + height;
const grown = ({ x, y, width, height }, by) => ({ x: x - by, y: y - by, width: width + 2 * by, height: height + 2 * by });

// The box of the thing that no model explains whose label is at the pixel, or else of the smallest one there.
function untaughtAt(pixel) {
  const untaught = currentSightings().filter(sighting => sighting.untaught)
    .sort((a, b) => a.box2d.width * a.box2d.height - b.box2d.width * b.box2d.height);
  const found = untaught.find(({ chip }) => holds(chip, pixel)) ?? untaught.find(({ box2d }) => holds(box2d, pixel));
  return found && grown(found.box2d, UNTAUGHT_MARGIN_PX);
}

export function showProgress(lesson) {
  $("lesson").hidden = !lesson;
  $("outline").setAttribute("viewBox", `-0.5 -0.5 ${$("picture").width} ${$("picture").height}`);
  $("outline").firstElementChild.setAttribute("points", lesson?.gathering ? lesson.outline : "");
  if (!lesson) return;
  const { name, views = 0, gathering, remaining_s: remaining, message = "", progress = 0 } = lesson;
  setText("lesson-title", `Learning “${name}”: ${counted(views, "view")}${gathering ? `, ${Math.ceil(remaining)} s left` : ""}`);
  setText("lesson-advice", capitalised(message));
  $("lesson-progress").value = progress;
  $("lesson-cancel").disabled = !gathering;
  $("lesson-done").disabled = !gathering || views === 0;
}

// A failed lesson gives back its name and box, for another try.
async function learn(name, mode) {
  const chosen = box;
  const retry = ({ state }) => {
    if (state !== "failed" || isNaming()) return;
    select(chosen);
    $("lesson-name").value = name;
    beginNaming("lesson-name");
  };
  $("lesson-begin").disabled = true;
  if (await startJob("learn", { name, box, mode }, retry)) {
    endNaming();
    showProgress({ name });
    ["refusal", `job ${name}`].forEach(dismiss);
  }
  $("lesson-begin").disabled = false;
}

function askAbout(model) {
  setText("in-use-name", model.label);
  $("in-use-picture").replaceChildren(thumbnailOf(model));
  $("in-use-add").onclick = () => learn(model.label, "add");
  $("in-use-replace").onclick = () => learn(model.label, "replace");
  $("in-use").showModal();
}

export function showLesson(status) {
  models = status.models;
  showProgress(status.jobs.find(job => job.command === "learn" && job.state === "running"));
}

$("teach").onclick = () => {
  if (!mayTeach()) return;
  const { width, height } = $("picture");
  select({ x: width * 3 / 8, y: height / 3, width: width / 4, height: height / 3 });
  beginNaming("selection");
};

// Until Teach is pressed, a finger scrolls the page.
$("screen").onpointerdown = event => {
  anchor = null;
  if (event.button !== 0 || !mayTeach() || (event.pointerType === "touch" && !isNaming())) return;
  anchor = { corner: pixelOf(event), dragged: false };
  $("screen").setPointerCapture(event.pointerId);
};

$("screen").onpointermove = event => {
  $("screen").classList.toggle("over-untaught", Boolean(untaughtAt(pixelOf(event))));
  if (!anchor || !$("screen").hasPointerCapture(event.pointerId)) return;
  const [[x0, y0], [x1, y1]] = [anchor.corner, pixelOf(event)];
  const [width, height] = [Math.abs(x1 - x0), Math.abs(y1 - y0)];
  anchor.dragged ||= Math.min(width, height) >= LEAST_SIDE_PX;
  if (anchor.dragged) select({ x: Math.min(x0, x1), y: Math.min(y0, y1), width, height });
};

$("screen").onpointerup = $("screen").onpointercancel = () => anchor?.dragged && beginNaming("lesson-name");

$("screen").onclick = event => {
  const untaught = !anchor?.dragged && mayTeach() && untaughtAt(pixelOf(event));
  if (!untaught) return;
  select(untaught);
  beginNaming("lesson-name");
};

$("selection").onkeydown = event => {
  const [dx, dy] = (ARROWS[event.key] ?? [0, 0]).map(sign => sign * KEY_SHARE * $("picture").width);
  if (event.key === "Enter") $("lesson-name").focus();
  else if (!dx && !dy) return;
  else if (event.shiftKey) select({ ...box, width: box.width + dx, height: box.height + dy });
  else select({ ...box, x: box.x + dx, y: box.y + dy });
  event.preventDefault();
};

$("naming").onsubmit = event => {
  event.preventDefault();
  const name = $("lesson-name").value.trim().normalize();
  const taught = models.find(model => model.origin === "taught" && model.label.normalize() === name);
  if (taught) askAbout(taught);
  else learn(name, "new");
};

$("naming-cancel").onclick = endNaming;
$("in-use-rename").onclick = () => setTimeout(() => $("lesson-name").select());
$("lesson-done").onclick = () => command("learn_done");
$("lesson-cancel").onclick = () => command("learn_cancel");
