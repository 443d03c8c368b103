// The recorder, how each recording came out, and where the files are.

import { command } from "./daemon.js";
import { $, button, counted, element, isPressed, minutes, sentence, setPressed, setText } from "./dom.js";
import { startJob } from "./jobs.js";
import { notify } from "./notices.js";

const BYTES_PER_MB = 1e6;

let followed = null; // the file of the recording whose end is still to be told

// The clipboard's own interface is closed to a page that --listen serves.
function copyable(file) {
  const path = element("code", "", file);
  const copy = button("Copy", () => {
    getSelection().selectAllChildren(path);
    copy.textContent = document.execCommand("copy") ? "Copied" : "Copy";
  });
  copy.ariaLabel = `Copy ${file}`;
  return element("span", "path", path, copy);
}

function tellEnd({ frames, dropped, reason, file }) {
  if (frames === 0) return notify("recording", `Nothing was recorded. ${sentence(reason || "no frames came")}`, { tone: "bad" });
  const news = [
    `Saved ${counted(frames, "frame")}${dropped ? `, but dropped ${dropped}: the recorder could not keep up` : ""}.`,
    reason && `It ended early: ${reason}.`,
  ];
  notify("recording", news.filter(Boolean).join(" "), { tone: dropped || reason ? "bad" : "good", extra: copyable(file) });
}

export const interruptedRecording = ({ recording }) => (recording.active ? [`recording “${recording.name}”`] : []);

export function showRecording({ recording }, newRun) {
  const { active, finishing, file, dropped, duration_s: duration = 0, ring_s: ring } = recording;
  if (newRun && followed) {
    notify("recording", "The daemon stopped during the recording. What it had written can be replayed.", { tone: "bad", extra: copyable(followed) });
    followed = null;
  }
  if (active || finishing) {
    followed = file;
  } else if (file === followed) {
    followed = null;
    tellEnd(recording);
  }
  setPressed($("record"), active);
  setText("record", active ? "Stop" : "Record");
  setText("recording", active ? `recording ${minutes(duration)}${dropped ? `, ${dropped} dropped` : ""}` : "");
  $("save").hidden = !ring;
  setText("save", `Keep last ${Math.round(ring)} s`);
}

// The local time, as 2027-01-02_15-04-05.
function recordingName() {
  const local = new Date(Date.now() - 60000 * new Date().getTimezoneOffset());
  return local.toISOString().replace(/\..*/, "").replace("T", "_").replaceAll(":", "-");
}

function rowOf({ name, file, bytes, modified, complete }) {
  const condition = file === followed ? "being recorded" : complete === false && "cut short";
  const facts = [new Date(1000 * modified).toLocaleString(), `${(bytes / BYTES_PER_MB).toFixed(1)} MB`, condition];
  return element("li", "", element("span", "label", name), element("span", "detail", facts.filter(Boolean).join(" · ")), copyable(file));
}

$("record").onclick = async () => {
  const stopping = isPressed($("record"));
  const reply = await (stopping ? command("record_stop") : command("record_start", { name: recordingName() }));
  if (!reply) return;
  setPressed($("record"), !stopping);
  followed = reply.file ?? followed;
};

$("save").onclick = async () => {
  const saved = ({ state, frames }) => state === "done" && notify("recording", `Saved the last ${counted(frames, "frame")}.`, { extra: copyable(reply.file) });
  const reply = await startJob("record_save", { name: recordingName() }, saved);
};

$("show-recordings").onclick = async () => {
  const reply = await command("record_list");
  if (!reply) return;
  $("recording-list").replaceChildren(...reply.recordings.sort((a, b) => b.modified - a.modified).map(rowOf));
  $("recordings").showModal();
};
