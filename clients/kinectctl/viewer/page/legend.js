// What the picture's colours and dashes mean.

import { $, element, percent } from "./dom.js";

const TICKS_M = [0.5, 1, 2, 4];
const DASHED_MS = 3000; // for which the key outlasts the last dashed box, so that it does not flicker

let dashedTimer;

// The scale is logarithmic.
function drawScale({ nearest_mm: nearest, farthest_mm: farthest, stops }) {
  $("depth-ramp").style.background = `linear-gradient(90deg, ${stops.map(rgb => `rgb(${rgb})`)})`;
  $("depth-ramp").append(...TICKS_M.map(m => {
    const tick = element("span", "", `${m} m`);
    tick.style.left = percent(Math.log(1000 * m / nearest) / Math.log(farthest / nearest));
    return tick;
  }));
}

export function showLegend(scene, view, sightings) {
  $("depth-key").hidden = view === "colour";
  if (!$("depth-ramp").firstChild) drawScale(scene.palette);
  if (!sightings.some(sighting => sighting.earlier)) {
    dashedTimer ??= setTimeout(() => { $("dashed-key").hidden = true; }, DASHED_MS);
    return;
  }
  clearTimeout(dashedTimer);
  dashedTimer = null;
  $("dashed-key").hidden = false;
}
