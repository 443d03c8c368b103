// Teaching: a box by pointer or arrow keys, a name, and the lesson's progress.

import { command } from "./daemon.js";
import { $, clamp, setText, toast } from "./dom.js";
import { pixelOf } from "./stage.js";

const LEAST_SIDE_PX = 8;
const KEY_SHARE = 1 / 64; // of the picture's width, for each press
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

let box = null; // in the camera's pixels
let anchor = null;
let labels = [];
let runningJobs = new Set();

function select(x, y, width, height) {
  const picture = $("picture");
  box = { width: Math.round(clamp(width, LEAST_SIDE_PX, picture.width)), height: Math.round(clamp(height, LEAST_SIDE_PX, picture.height)) };
  box.x = Math.round(clamp(x, 0, picture.width - box.width));
  box.y = Math.round(clamp(y, 0, picture.height - box.height));
  const across = px => `${100 * px / picture.width}%`;
  const down = px => `${100 * px / picture.height}%`;
  Object.assign($("selection").style, { left: across(box.x), top: down(box.y), width: across(box.width), height: down(box.height) });
  $("selection").hidden = false;
}

function setTeaching(teaching) {
  document.body.classList.toggle("teaching", teaching);
  $("lesson").hidden = $("selection").hidden = !teaching;
}

export const cancelLesson = () => setTeaching(false);

const nameIsKnown = () => labels.includes($("lesson-name").value.trim());

function offerModes() {
  setText("lesson-begin", nameIsKnown() ? "Add views" : "Teach");
  $("lesson-replace").hidden = !nameIsKnown();
}

export function showJobs({ jobs, models }) {
  labels = models.map(model => model.label);
  offerModes();
  for (const job of jobs.filter(({ id, state }) => runningJobs.has(id) && state !== "running")) {
    if (job.state === "failed") toast(job.message, true);
    else if (job.command === "learn") toast(`Learned “${job.name}”.`);
  }
  const running = jobs.filter(job => job.state === "running");
  runningJobs = new Set([...running.map(job => job.id), ...[...runningJobs].filter(id => jobs.every(job => job.id !== id))]);
  const lesson = running.find(job => job.command === "learn");
  $("job").hidden = !lesson;
  if (!lesson) return;
  setText("job-text", `Learning “${lesson.name}”: ${lesson.message}`);
  $("job-progress").value = lesson.progress;
}

// A command whose job's end the user should hear of, however soon it comes.
export async function startJob(name, fields) {
  const reply = await command(name, fields);
  if (reply?.job !== undefined) runningJobs.add(reply.job);
  return reply;
}

$("teach").onclick = () => {
  const { width, height } = $("picture");
  select(width * 3 / 8, height / 3, width / 4, height / 3);
  setTeaching(true);
  $("selection").focus();
};

// Until Teach is pressed, a finger scrolls the page.
$("screen").onpointerdown = event => {
  if (event.button !== 0 || (event.pointerType === "touch" && $("lesson").hidden)) return;
  anchor = { corner: pixelOf(event), dragged: false };
  $("screen").setPointerCapture(event.pointerId);
};

$("screen").onpointermove = event => {
  if (!anchor) return;
  const [[x0, y0], [x1, y1]] = [anchor.corner, pixelOf(event)];
  anchor.dragged ||= Math.min(Math.abs(x1 - x0), Math.abs(y1 - y0)) >= LEAST_SIDE_PX;
  if (anchor.dragged) select(Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0));
};

$("screen").onpointerup = $("screen").onpointercancel = () => {
  if (anchor?.dragged) {
    setTeaching(true);
    $("lesson-name").focus();
  }
  anchor = null;
};

$("selection").onkeydown = event => {
  const [dx, dy] = (ARROWS[event.key] ?? [0, 0]).map(sign => sign * KEY_SHARE * $("picture").width);
  if (event.key === "Enter") $("lesson-name").focus();
  else if (!dx && !dy) return;
  else if (event.shiftKey) select(box.x, box.y, box.width + dx, box.height + dy);
  else select(box.x + dx, box.y + dy, box.width, box.height);
  event.preventDefault();
};

$("lesson-name").oninput = offerModes;
$("lesson-cancel").onclick = cancelLesson;

$("lesson").onsubmit = async event => {
  event.preventDefault();
  const known = event.submitter === $("lesson-replace") ? "replace" : "add";
  if (await startJob("learn", { name: $("lesson-name").value.trim(), box, mode: nameIsKnown() ? known : "new" })) {
    $("lesson").reset();
    setTeaching(false);
  }
};
