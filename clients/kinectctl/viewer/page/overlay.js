// Labelled boxes and pose axes, over the picture.

import { clamp, colourOf, freshContext, trace } from "./dom.js";
import { AXES, add, facesOf, rotate, scale } from "./geometry.js";

const AXIS_COLOURS = ["#ff5a5a", "#5ae66e", "#5a9bff"];
const AXIS_SHARE = 0.45; // of the box's longest side
const NEAREST_M = 0.05;
const PLAIN_WIDTH_PX = 900; // on wider pictures, lines and text grow
const LABEL_CHARACTERS = 28;

function strokeFaces(context, faces, project, width, alpha) {
  context.beginPath();
  for (const { corners } of faces) {
    trace(context, corners.map(project));
    context.closePath();
  }
  context.lineWidth = width;
  context.globalAlpha = alpha;
  context.stroke();
  context.globalAlpha = 1;
}

// Faces share edges, whose dashes would fill each other's gaps.
function strokeEdgesOnce(context, faces, project, width) {
  const edges = new Map();
  for (const { corners } of faces) {
    corners.map(project).forEach((point, i, points) => {
      const next = points[(i + 1) % points.length];
      edges.set(point.map((value, k) => Math.round(value + next[k])).join(), [point, next]);
    });
  }
  context.beginPath();
  edges.forEach(edge => trace(context, edge));
  context.lineWidth = width;
  context.stroke();
}

function drawBox(context, detection, faces, project, zoom) {
  context.strokeStyle = colourOf(detection.label);
  strokeFaces(context, faces.filter(face => !face.inFront), project, zoom, 0.45);
  context.setLineDash(detection.earlier ? [7 * zoom, 6 * zoom] : []);
  strokeEdgesOnce(context, faces.filter(face => face.inFront), project, 2 * zoom);
  context.setLineDash([]);
}

// At the box's centre, since a mesh's own origin may lie far outside it.
function drawAxes(context, { pose, box3d }, project, zoom) {
  const length = AXIS_SHARE * Math.max(...box3d.size);
  AXES.forEach((axis, i) => {
    const tip = add(box3d.center, rotate((pose ?? box3d).orientation, scale(axis, length)));
    context.beginPath();
    trace(context, [box3d.center, tip].map(project));
    context.strokeStyle = AXIS_COLOURS[i];
    context.lineWidth = 2.5 * zoom;
    context.stroke();
  });
}

function shorten(label) {
  const characters = [...label];
  return characters.length > LABEL_CHARACTERS ? `${characters.slice(0, LABEL_CHARACTERS).join("")}…` : label;
}

const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

// Above the box, and above the labels that are already there.
function drawLabel({ context, width, height }, detection, points, placed, zoom) {
  const text = `${shorten(detection.label)}  ${detection.score.toFixed(2)}`;
  const padding = 7 * zoom;
  const xs = points.map(point => point[0]);
  const chip = { width: context.measureText(text).width + 2 * padding, height: 21 * zoom };
  chip.x = clamp((Math.min(...xs) + Math.max(...xs) - chip.width) / 2, 0, width - chip.width);
  chip.y = clamp(Math.min(...points.map(point => point[1])) - chip.height - 4 * zoom, 0, height - chip.height);
  for (let other; chip.y > chip.height && (other = placed.find(one => overlap(one, chip)));) {
    chip.y = other.y - chip.height - 1;
  }
  placed.push(chip);
  context.beginPath();
  context.roundRect(chip.x, chip.y, chip.width, chip.height, 5 * zoom);
  context.fillStyle = colourOf(detection.label);
  context.fill();
  context.fillStyle = "#0b1016";
  context.fillText(text, chip.x + padding, chip.y + chip.height / 2 + zoom);
}

export function drawOverlay(canvas, camera, detections, withAxes) {
  const surface = freshContext(canvas);
  const { context, width } = surface;
  const zoom = Math.max(width / PLAIN_WIDTH_PX, 0.78);
  const magnification = width / camera.width;
  const project = ([x, y, z]) => [
    (camera.fx * x / Math.max(z, NEAREST_M) + camera.cx + 0.5) * magnification,
    (camera.fy * y / Math.max(z, NEAREST_M) + camera.cy + 0.5) * magnification,
  ];
  const outlines = detections.map(detection => {
    const faces = facesOf(detection.box3d);
    drawBox(context, detection, faces, project, zoom);
    if (withAxes) drawAxes(context, detection, project, zoom);
    return faces.flatMap(face => face.corners).map(project);
  });
  context.font = `600 ${13 * zoom}px system-ui, sans-serif`;
  context.textBaseline = "middle";
  const placed = [];
  detections.forEach((detection, i) => drawLabel(surface, detection, outlines[i], placed, zoom));
}
