// The list of models: their pictures, and renaming, forgetting and bringing them back.

import { colourOf, keepColours } from "./colours.js";
import { ask } from "./daemon.js";
import { $, button, element, setText, showOverflow } from "./dom.js";
import { startJob, undoLesson } from "./jobs.js";

const thumbnails = new Map(); // by revision, a promise of the picture's address
let signatureShown = "";

// A catalogue may hold hundreds, so a picture is asked for when it comes into view.
const inView = new IntersectionObserver(entries => entries.filter(entry => entry.isIntersecting).forEach(async ({ target }) => {
  inView.unobserve(target);
  const { name, revision } = target.dataset;
  if (!thumbnails.has(revision)) thumbnails.set(revision, ask("thumbnail", { name }).then(({ png }) => `data:image/png;base64,${png}`));
  const src = await thumbnails.get(revision).catch(() => void thumbnails.delete(revision));
  if (src) target.append(Object.assign(new Image(), { src, alt: "" }));
}));

export function thumbnailOf({ label, revision }) {
  const frame = element("span", "thumbnail");
  Object.assign(frame.dataset, { name: label, revision });
  frame.style.setProperty("--colour", colourOf(label));
  inView.observe(frame);
  return frame;
}

function askNewName(name) {
  setText("old-name", name);
  $("new-name").value = name;
  $("renaming").showModal();
  $("new-name").select();
}

function rowOf({ name, picture = element("span", "thumbnail"), detail, actions = {} }) {
  const buttons = Object.entries(actions).map(([text, act]) => Object.assign(button(text, act, "quiet"), { ariaLabel: `${text} ${name}` }));
  const row = element("li", "", picture, element("span", "caption", element("span", "label", name), element("span", "detail", detail)), ...buttons);
  row.title = name;
  return row;
}

// `lesson` is the model's last job, if that changed an earlier model.
function describeObject(model, lesson) {
  const { label: name, origin, active } = model;
  const actions = {
    ...(lesson && { Undo: () => undoLesson(lesson) }),
    Rename: () => askNewName(name),
    Forget: () => startJob("forget", { name }),
  };
  const detail = [origin !== "taught" && origin, !active && "not sought"].filter(Boolean).join(", ");
  return { name, picture: thumbnailOf(model), detail, actions: origin === "taught" ? actions : {} };
}

function chipOf({ label, active }) {
  const chip = element("span", active ? "chip" : "chip unsought", element("span", "swatch"), label);
  chip.title = active ? "Furniture" : "Furniture, not sought";
  chip.style.setProperty("--colour", colourOf(label));
  return chip;
}

function undoableLessons(jobs) {
  const lastDone = new Map(jobs.filter(job => job.state === "done").map(job => [job.name, job]));
  return [...lastDone.values()].filter(job => job.command === "learn" && job.mode !== "new");
}

// Only on a change, so that a button keeps the keyboard's focus. A forgotten model keeps its place, so that
// no other slides under the pointer.
export async function showModels(status) {
  const lessons = undoableLessons(status.jobs);
  const signature = JSON.stringify([status.run, status.models, status.damaged, status.duplicates, lessons.map(job => job.id)]);
  if (signature === signatureShown) return;
  const { models, damaged, duplicates, forgotten } = await ask("models");
  keepColours(models.map(model => model.label));
  inView.disconnect();
  const rows = [
    ...models.filter(model => model.kind === "object").map(model => describeObject(model, lessons.find(job => job.name === model.label))),
    ...forgotten.map(name => ({ name, detail: "forgotten", actions: { Restore: () => startJob("restore", { name }) } })),
    ...damaged.map(({ name, reason }) => ({ name, detail: `damaged: ${reason}` })),
    ...duplicates.map(({ name, reason }) => ({ name, detail: reason })),
  ];
  $("models").replaceChildren(...rows.sort((a, b) => a.name.localeCompare(b.name)).map(rowOf));
  $("furniture").replaceChildren(...models.filter(model => model.kind !== "object").map(chipOf));
  setText("model-count", `${models.length}`);
  showOverflow($("models"));
  signatureShown = signature;
}

$("renaming-form").onsubmit = event => {
  event.preventDefault();
  const [name, to] = [$("old-name").textContent, $("new-name").value.trim()];
  $("renaming").close();
  if (to !== name) startJob("rename", { name, to });
};
$("renaming-cancel").onclick = () => $("renaming").close();
