// Labelled boxes and pose axes, over the picture.

import { clamp, fill, freshContext, metres, percent, stroke, trace } from "./dom.js";
import { AXES, add, facesOf, rotate, scale } from "./geometry.js";

const AXIS_COLOURS = ["#ff5a5a", "#5ae66e", "#5a9bff"];
const AXIS_SHARE = 0.45; // of the box's longest side
const LONGEST_AXIS_M = 0.2;
const NEAREST_M = 0.05;
const PLAIN_WIDTH_PX = 900; // on wider pictures, lines and text grow
const NARROW_PX = 480; // on narrower ones, labels lose their scores
const LABEL_CHARACTERS = 28;
const MOVING_MARGIN = 0.2; // of a label's area
const LARGE_SHARE = 0.2; // of the picture; labels need not avoid a box that covers more
const SHADE = "#0007"; // under lines, so that they show on any picture

// Each edge once, since the dashes of a shared one would fill each other's gaps.
function traceEdges(context, faces, project) {
  const edges = new Map();
  for (const { corners } of faces) {
    corners.map(project).forEach((point, i, points) => {
      const next = points[(i + 1) % points.length];
      edges.set(point.map((value, k) => Math.round(value + next[k])).join(), [point, next]);
    });
  }
  context.beginPath();
  edges.forEach(edge => trace(context, edge));
}

function drawBox(context, { colour, earlier, untaught }, faces, project, zoom) {
  const width = untaught ? zoom : 2 * zoom;
  context.setLineDash(earlier ? [9 * zoom, 6 * zoom] : []);
  traceEdges(context, faces.filter(face => face.inFront), project);
  stroke(context, SHADE, 2 * width);
  stroke(context, colour, width);
  context.setLineDash([]);
  traceEdges(context, faces.filter(face => !face.inFront), project);
  stroke(context, colour, zoom, 0.4);
}

// At the box's centre, since a mesh's own origin may lie far outside it.
function drawAxes(context, { pose, box3d }, project, zoom) {
  const length = Math.min(AXIS_SHARE * Math.max(...box3d.size), LONGEST_AXIS_M);
  AXES.forEach((axis, i) => {
    const tip = add(box3d.center, rotate((pose ?? box3d).orientation, scale(axis, length)));
    context.beginPath();
    trace(context, [box3d.center, tip].map(project));
    stroke(context, AXIS_COLOURS[i], 2.5 * zoom);
  });
}

function shorten(label) {
  const characters = [...label];
  return characters.length > LABEL_CHARACTERS ? `${characters.slice(0, LABEL_CHARACTERS).join("")}…` : label;
}

function captionOf({ label, number, score, distanceM, untaught }, narrow) {
  if (untaught) return "+ Teach";
  return `${shorten(label)}${number}${narrow ? "" : `  ${percent(score)}`} · ${metres(distanceM)}`;
}

function boundsOf(points) {
  const [xs, ys] = [0, 1].map(k => points.map(point => point[k]));
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

const areaOf = ({ width, height }) => width * height;

function overlapOf(a, b) {
  const shared = (at, side) => Math.max(Math.min(a[at] + a[side], b[at] + b[side]) - Math.max(a[at], b[at]), 0);
  return shared("x", "width") * shared("y", "height");
}

// Above its box, unless it would hide much less at another edge. Returns where it went.
function drawLabel({ context, width, height }, sighting, bounds, obstacles, zoom) {
  const text = captionOf(sighting, width < NARROW_PX);
  const [padding, gap] = [7 * zoom, 3 * zoom];
  const size = { width: context.measureText(text).width + 2 * padding, height: 21 * zoom };
  const left = Math.max(bounds.x, 0);
  const slack = Math.min(bounds.x + bounds.width, width) - left - size.width;
  const places = [0.5, 1, 0].flatMap(share => [bounds.y - size.height - gap, bounds.y + bounds.height + gap].map(y => ({
    ...size, x: clamp(left + share * slack, 0, width - size.width), y: clamp(y, 0, height - size.height) })));
  const hidden = place => obstacles.reduce((sum, other) => sum + overlapOf(place, other), 0) / areaOf(size);
  const chip = places.reduce((best, place) => (hidden(place) + MOVING_MARGIN < hidden(best) ? place : best));
  context.beginPath();
  context.roundRect(chip.x, chip.y, chip.width, chip.height, 5 * zoom);
  fill(context, sighting.colour);
  context.fillStyle = "#0b1016";
  context.fillText(text, chip.x + padding, chip.y + chip.height / 2 + zoom);
  return chip;
}

// Labels keep clear of the `covers`, which are elements that lie over the canvas. Returns the sightings, each with
// the `chip` that holds its label, in the camera's pixels.
export function drawOverlay(canvas, camera, sightings, { withAxes, covers }) {
  const surface = freshContext(canvas);
  const { context, width } = surface;
  const zoom = Math.max(width / PLAIN_WIDTH_PX, 0.75);
  const magnification = width / camera.width;
  const project = ([x, y, z]) => [
    (camera.fx * x / Math.max(z, NEAREST_M) + camera.cx + 0.5) * magnification,
    (camera.fy * y / Math.max(z, NEAREST_M) + camera.cy + 0.5) * magnification,
  ];
  const outlines = sightings.map(sighting => {
    const faces = facesOf(sighting.box3d);
    drawBox(context, sighting, faces, project, zoom);
    if (withAxes && !sighting.untaught) drawAxes(context, sighting, project, zoom);
    return boundsOf(faces.flatMap(face => face.corners).map(project));
  });
  context.font = `600 ${13 * zoom}px system-ui, sans-serif`;
  context.textBaseline = "middle";
  const obstacles = outlines.filter(bounds => areaOf(bounds) < LARGE_SHARE * areaOf(surface));
  const corner = canvas.getBoundingClientRect();
  for (const cover of covers.map(element => element.getBoundingClientRect())) {
    obstacles.push({ x: cover.x - corner.x, y: cover.y - corner.y, width: cover.width, height: cover.height });
  }
  return sightings.map((sighting, i) => {
    const chip = drawLabel(surface, sighting, outlines[i], obstacles, zoom);
    obstacles.push(chip);
    return { ...sighting, chip: Object.fromEntries(Object.entries(chip).map(([key, px]) => [key, px / magnification])) };
  });
}
