// The threshold, the detector of unknown things, and the replay.

import { ask, command } from "./daemon.js";
import { $, clamp, isPressed, minutes, percent, setPressed, setText } from "./dom.js";
import { redraw } from "./stage.js";

const SETTLE_MS = 1000; // for which a slider that the user moved ignores the status
const HOLD_EVERY_MS = 2000;
const HOLD_S = 90; // a hidden tab's timers may run only once a minute
const PARTING_HOLD_S = 5; // enough for a reload

let replay = null;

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
  const text = percent($("threshold").valueAsNumber);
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
  if (replay) command("seek", { seconds: clamp(replay.position_s + seconds, 0, replay.duration_s || Infinity) });
}

// While a page is open, a replay waits at its end, where the daemon would otherwise exit.
const hold = (seconds, options) => replay?.duration_s && ask("hold", { seconds }, options).catch(() => {});

export function showControls(status) {
  const first = !replay;
  showThreshold(status.min_score);
  setPressed($("unknown"), "unknown" in status.detectors);
  replay = status.replay;
  $("transport").hidden = !replay;
  if (!replay) return;
  if (first) hold(HOLD_S);
  setText("pause", replay.ended ? "Replay" : replay.paused ? "Play" : "Pause");
  $("step").disabled = replay.ended;
  $("seek").hidden = !replay.duration_s;
  $("seek").max = replay.duration_s;
  showPosition(replay.position_s);
}

$("unknown").onclick = async () => {
  const reply = await command("get", { key: "detectors" });
  if (!reply) return;
  const others = reply.settings[0].value.split(",").filter(name => name !== "unknown" && name !== "none");
  await command("set", { key: "detectors", value: [...others, ...(isPressed($("unknown")) ? [] : ["unknown"])].join() || "none" });
};

$("pause").onclick = () => command(replay.paused ? "resume" : "pause");
$("step").onclick = () => command("step");
setInterval(() => hold(HOLD_S), HOLD_EVERY_MS);
addEventListener("pagehide", () => hold(PARTING_HOLD_S, { keepalive: true }));
