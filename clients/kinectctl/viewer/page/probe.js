// The distance at one pixel: under the mouse, at a tap, or where the arrow keys lead.

import { depthAt } from "./daemon.js";
import { $, ARROWS, across, clamp, down, metres, pixelOf, setText } from "./dom.js";

const KEY_STEP_PX = 8;

let shown = null; // the scene, and the view of it
let pixel = null;
let asking = false;
let askAgain = false;

function describe({ measured_mm: measured, filled_mm: filled }, view) {
  if (measured) return metres(measured / 1000);
  return view === "filled" && filled ? `${metres(filled / 1000)}, inpainted` : "no depth";
}

// A scene carries only coarse depth, so the viewer is asked, for one pixel at a time.
async function read() {
  askAgain = true;
  if (asking) return;
  for (asking = true; askAgain;) {
    askAgain = false;
    const [at, of] = [pixel, shown];
    const depth = at && of && await depthAt(of.scene, at).catch(() => null);
    setText("readout", depth ? `${at.join(", ")} · ${describe(depth, of.view)}` : "");
  }
  asking = false;
}

// A marked pixel has a cross on it, for want of a mouse pointer.
function aim(point, marked) {
  const { width, height } = $("picture");
  pixel = point && [width, height].map((side, i) => clamp(Math.floor(point[i]), 0, side - 1));
  $("probe").hidden = !marked;
  if (marked) Object.assign($("probe").style, { left: across(pixel[0] + 0.5), top: down(pixel[1] + 0.5) });
  read();
}

export function probeScene(scene, view) {
  shown = scene && { scene, view };
  read();
}

export const isProbing = () => !$("probe").hidden;
export const endProbe = () => aim(null, false);

export function toggleProbe() {
  if (isProbing()) return endProbe();
  aim([$("picture").width / 2, $("picture").height / 2], true);
  $("probe").focus();
}

let byTouch = false;
$("screen").addEventListener("pointerdown", event => { byTouch = event.pointerType === "touch"; });
$("screen").addEventListener("click", event => byTouch && aim(pixelOf(event), true));
$("screen").addEventListener("pointermove", event => event.pointerType === "touch" || aim(pixelOf(event), false));
$("screen").addEventListener("pointerleave", () => isProbing() || endProbe());

$("probe").onkeydown = event => {
  if (!ARROWS[event.key]) return;
  aim(ARROWS[event.key].map((sign, i) => pixel[i] + sign * (event.shiftKey ? 1 : KEY_STEP_PX)), true);
  event.preventDefault();
};
