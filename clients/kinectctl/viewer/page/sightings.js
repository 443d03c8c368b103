// A scene's detections as the page names and colours them, and their list.

import { colourOf } from "./colours.js";
import { $, element, metres, percent, setText, showOverflow } from "./dom.js";

const UNTAUGHT_COLOUR = "#dfe6ee";

// Things that share a label are told apart by their track, or else counted from the left.
function numberOf({ label, track, box2d, untaught }, all) {
  const alike = all.filter(other => other.label === label);
  return alike.length > 1 && !untaught ? ` #${track ?? 1 + alike.filter(other => other.box2d.x < box2d.x).length}` : "";
}

export function detectionsOf({ detections, detector, world }) {
  const threshold = $("threshold").valueAsNumber - $("threshold").step / 2;
  return detections.filter(detection => detection.score >= threshold).map(detection => {
    const kind = detection.seen_by ?? detector;
    const untaught = kind === "unknown";
    return { ...detection, kind, untaught, world, colour: untaught ? UNTAUGHT_COLOUR : colourOf(detection.label) };
  });
}

export function sightingsOf(scene) {
  const all = scene.messages.filter(message => message.detector !== "world").flatMap(message => (
    detectionsOf(message).map(detection => ({ ...detection, earlier: message.frame !== scene.frame }))));
  return all.map(one => ({ ...one, number: numberOf(one, all), distanceM: Math.hypot(...one.box3d.center) }));
}

function rowOf({ label, number, colour, score, distanceM }) {
  const row = element("li", "", element("span", "swatch"), element("span", "label", label + number),
    element("span", "detail", metres(distanceM)), element("span", "score"), element("span", "detail share", percent(score)));
  row.style.setProperty("--colour", colour);
  row.style.setProperty("--share", percent(score));
  return row;
}

let mostRows = 0;

export function listSightings(sightings) {
  const sorted = sightings.toSorted((a, b) => a.untaught - b.untaught || a.label.localeCompare(b.label) || a.track - b.track);
  $("found").replaceChildren(...sorted.map(rowOf));
  setText("found-count", `${sightings.length}`);
  mostRows = Math.max(mostRows, sightings.length); // the list never shrinks, or the buttons below it would jump
  $("found").style.setProperty("--rows", mostRows);
  showOverflow($("found"));
}
