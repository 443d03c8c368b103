// The threshold, the replay and the recorder.

import { command } from "./daemon.js";
import { $, clamp, isPressed, setPressed, setText, toast } from "./dom.js";
import { redraw } from "./stage.js";
import { startJob } from "./teach.js";

const END_MARGIN_S = 0.04; // a seek to the very end is refused
const SETTLE_MS = 1000; // for which a slider that the user moved ignores the status

let replay = null;

const lastSeekable = () => Math.max(replay.duration_s - END_MARGIN_S, 0);

function minutes(seconds) {
  const tenths = Math.round(10 * seconds);
  return `${Math.floor(tenths / 600)}:${(tenths % 600 / 10).toFixed(1).padStart(4, "0")}`;
}

// Sends one value at a time, and always the last. Returns how to show the daemon's own value.
function bindSlider(slider, send, show) {
  let movedAt = -Infinity;
  let sending = false;
  slider.oninput = async () => {
    movedAt = performance.now();
    show();
    if (sending) return;
    sending = true;
    for (let sent; sent !== slider.valueAsNumber;) await send(sent = slider.valueAsNumber);
    sending = false;
  };
  return value => {
    if (!sending && performance.now() - movedAt > SETTLE_MS) slider.value = value;
    show();
  };
}

const showThreshold = bindSlider($("threshold"), value => command("set", { key: "min-score", value }), () => {
  const text = $("threshold").valueAsNumber.toFixed(2);
  if ($("threshold-value").textContent !== text) redraw();
  setText("threshold-value", text);
});

const showPosition = bindSlider($("seek"), seconds => command("seek", { seconds }), () => {
  const { duration_s: duration, position_s: position } = replay;
  setText("clock", duration ? `${minutes($("seek").valueAsNumber)} / ${minutes(duration)}` : minutes(position));
});

export function moveThreshold(change) {
  $("threshold").valueAsNumber += change;
  $("threshold").oninput();
}

export function skip(seconds) {
  if (replay) command("seek", { seconds: clamp(replay.position_s + seconds, 0, replay.duration_s ? lastSeekable() : Infinity) });
}

function showRecording({ active, duration_s: duration, ring_s: ring, reason }) {
  if (isPressed($("record")) && !active && reason) toast(`The recording ended: ${reason}`, true);
  setPressed($("record"), active);
  setText("record", active ? `Stop ${minutes(duration ?? 0)}` : "Record");
  $("save").hidden = !ring;
  setText("save", `Keep last ${Math.round(ring)} s`);
}

export function showControls(status) {
  showThreshold(status.min_score);
  showRecording(status.recording);
  replay = status.replay;
  $("transport").hidden = !replay;
  if (!replay) return;
  setText("pause", replay.paused ? "Play" : "Pause");
  $("seek").hidden = !replay.duration_s;
  $("seek").max = lastSeekable();
  showPosition(replay.position_s);
}

// The local time, as 2027-01-02_15-04-05.
function recordingName() {
  const local = new Date(Date.now() - 60000 * new Date().getTimezoneOffset());
  return local.toISOString().replace(/\..*/, "").replace("T", "_").replaceAll(":", "-");
}

$("pause").onclick = () => command(replay.paused ? "resume" : "pause");
$("step").onclick = () => command("step");

$("record").onclick = async () => {
  const stopping = isPressed($("record"));
  const reply = await (stopping ? command("record_stop") : command("record_start", { name: recordingName() }));
  if (!reply) return;
  setPressed($("record"), !stopping);
  toast(stopping ? `Saved ${reply.recording.frames} frames as “${reply.recording.name}”.` : `Recording to ${reply.file}`);
};

$("save").onclick = async () => {
  const reply = await startJob("record_save", { name: recordingName() });
  if (reply) toast(`Saving to ${reply.file}`);
};
