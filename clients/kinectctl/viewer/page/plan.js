// The room from above: measured points, lighter the higher they lie, and each thing's footprint. Where the daemon
// knows how the camera moves, the plan stands still, and also has the camera's path and what is remembered.

import { clamp, fill, freshContext, stroke, trace } from "./dom.js";
import { AXES, IDENTITY, add, cross, dot, facesOf, rotate, scale, transform, unit, unrotate } from "./geometry.js";

const LEVEL_UP = [0, -1, 0];
const USUAL_HEIGHT_M = 1; // of the camera, where no floor is known
const BRIGHTEST_M = 1.2;
const FLOOR_RGB = [44, 58, 76];
const HIGH_RGB = [190, 208, 230];
const [RULE_COLOUR, PATH_COLOUR, LOST_COLOUR] = ["#95a3b5", "#79b8ff", "#ff7676"];
const MARGIN_PX = 12;
const DOT_PX = 1.5;
const SHOWN_SHARE = 0.97; // of the points, which the range rings must reach
const NEAR_RANGE_M = 2;
const ROAMING_POINTS = 30; // of a path: about a metre
const STEP_M = 0.5;
const SLACK_M = 1.25;
const FOOTED_M = 0.3; // smaller things get a dot
const REMEMBERED_OPACITY = 0.55;

const dots = document.createElement("canvas");
let sheet = {}; // `right` and `forward` in the world of this `identity`, and how far the plan `reaches`
let rangeM = 0;

function groundOf(scene) {
  const floor = scene.messages.find(message => message.floor)?.floor;
  const up = floor?.normal ?? scene.messages.find(message => message.up)?.up ?? scene.up ?? LEVEL_UP;
  const ahead = add(AXES[2], scale(LEVEL_UP, -dot(up, AXES[2]))); // still defined when looking straight down
  const right = unit(cross(ahead, up));
  return { up, right, forward: cross(up, right), heightM: floor?.offset ?? USUAL_HEIGHT_M };
}

// In steps, and slow to shrink, so that the plan does not breathe.
const settle = (old, needed) => (needed <= old && needed > old - SLACK_M ? old : Math.ceil(needed / STEP_M) * STEP_M);

function farthestM({ depthMm }) {
  const sample = depthMm.filter((mm, i) => mm > 0 && i % 13 === 0).sort();
  return Math.max((sample[Math.floor(SHOWN_SHARE * sample.length)] ?? 0) / 1000, NEAR_RANGE_M);
}

// A function from a point to metres right and forward on the sheet. `pose` takes the point to the world.
function flattener(pose) {
  const [right, forward] = [sheet.right, sheet.forward].map(axis => unrotate(pose.orientation, axis));
  const [x, y] = [sheet.right, sheet.forward].map(axis => dot(axis, pose.position));
  return point => [x + dot(point, right), y + dot(point, forward)];
}

// Makes room for these points of the sheet. `placer(pose)` is then as flattener, in pixels.
function fit({ width, height }, points) {
  const needed = [0, 1].flatMap(k => [-1, 1].map(sign => Math.max(...points.map(point => sign * point[k]))));
  sheet.reaches = needed.map((reach, i) => settle(sheet.reaches?.[i], reach));
  const [left, right, back, ahead] = sheet.reaches;
  const pxPerM = Math.min((width - 2 * MARGIN_PX) / (left + right), (height - 2 * MARGIN_PX) / (back + ahead));
  const [x0, y0] = [(width + pxPerM * (left - right)) / 2, (height + pxPerM * (ahead - back)) / 2];
  const placer = pose => {
    const flatten = flattener(pose);
    return point => {
      const [x, y] = flatten(point);
      return [x0 + pxPerM * x, y0 - pxPerM * y];
    };
  };
  return { pxPerM, placer };
}

function drawPoints({ context, width, height }, { camera, grid }, ground, place) {
  [dots.width, dots.height] = [width, height].map(side => Math.ceil(side / DOT_PX));
  const image = new ImageData(dots.width, dots.height);
  const pixels = image.data;
  const point = [0, 0, 0];
  grid.depthMm.forEach((mm, i) => {
    if (mm === 0) return;
    point[2] = mm / 1000;
    point[0] = (i % grid.columns * grid.step - camera.cx) / camera.fx * point[2];
    point[1] = (Math.floor(i / grid.columns) * grid.step - camera.cy) / camera.fy * point[2];
    const [x, y] = place(point);
    if (x < 0 || y < 0 || x >= width || y >= height) return;
    const at = 4 * (Math.floor(y / DOT_PX) * image.width + Math.floor(x / DOT_PX));
    const share = clamp((dot(ground.up, point) + ground.heightM) / BRIGHTEST_M, 0, 1);
    for (let k = 0; k < 3; k++) {
      pixels[at + k] = Math.max(pixels[at + k], FLOOR_RGB[k] + share * (HIGH_RGB[k] - FLOOR_RGB[k]));
    }
    pixels[at + 3] = 255;
  });
  dots.getContext("2d").putImageData(image, 0, 0);
  context.drawImage(dots, 0, 0, dots.width * DOT_PX, dots.height * DOT_PX);
}

function drawSensor({ context }, halfAngle, [[x, y], [aheadX, aheadY]], pxPerM, lost) {
  const heading = Math.atan2(aheadY - y, aheadX - x);
  const arc = radius => context.arc(x, y, radius, heading - halfAngle, heading + halfAngle);
  const wedge = (radius, colour, opacity) => {
    context.beginPath();
    context.moveTo(x, y);
    arc(radius);
    fill(context, colour, opacity);
  };
  wedge(rangeM * pxPerM, PATH_COLOUR, 0.05);
  wedge(MARGIN_PX, lost ? LOST_COLOUR : PATH_COLOUR, 1);
  context.fillStyle = RULE_COLOUR;
  for (let metres = 1; metres <= rangeM; metres++) {
    const radius = metres * pxPerM;
    context.beginPath();
    arc(radius);
    stroke(context, RULE_COLOUR, 1, 0.2);
    context.fillText(`${metres} m`, x + radius * Math.cos(heading + halfAngle) + 5, y + radius * Math.sin(heading + halfAngle) + 8);
  }
}

function drawPath({ context }, path, place) {
  context.beginPath();
  path.forEach(({ position }, i) => (path[i - 1]?.endsStretch ? context.moveTo(...place(position)) : context.lineTo(...place(position))));
  stroke(context, PATH_COLOUR, 1.5, 0.8);
}

// The face that covers most of the plan.
function footprintOf(box3d, place) {
  const areaOf = ([a, b, , d]) => Math.abs((b[0] - a[0]) * (d[1] - a[1]) - (b[1] - a[1]) * (d[0] - a[0]));
  return facesOf(box3d).map(face => face.corners.map(place)).reduce((a, b) => (areaOf(a) > areaOf(b) ? a : b));
}

// What is only remembered is hollow.
function drawFootprint({ context }, { colour, number, box3d, kind }, place, inView) {
  const small = Math.max(...box3d.size) < FOOTED_M;
  const [[x, y], corners] = [place(box3d.center), footprintOf(box3d, place)];
  context.beginPath();
  if (small) context.arc(x, y, 3.5, 0, 2 * Math.PI);
  else trace(context, corners);
  context.closePath();
  if (inView) fill(context, colour, small ? 1 : 0.27);
  if (kind === "furniture") {
    trace(context, [[x, y], place(add(box3d.center, rotate(box3d.orientation, scale(AXES[0], 0.8 * box3d.size[0]))))]);
  }
  stroke(context, colour, 1.5, inView ? 1 : REMEMBERED_OPACITY);
  if (number) context.fillText(number, Math.max(...corners.map(corner => corner[0])), y);
}

const largestFirst = things => things.toSorted((a, b) => Math.max(...b.box3d.size) - Math.max(...a.box3d.size));

export function drawPlan(canvas, scene, sightings, { identity, camera, path, remembered, lost }) {
  const surface = freshContext(canvas);
  if (!scene || surface.width === 0) return;
  const ground = groundOf(scene);
  if (identity !== sheet.identity) sheet = { identity };
  if (!identity || !sheet.right) [sheet.right, sheet.forward] = [ground.right, ground.forward].map(axis => rotate(camera.orientation, axis));
  rangeM = settle(rangeM, farthestM(scene.grid));

  const halfAngle = Math.atan(scene.camera.width / 2 / scene.camera.fx);
  // A roaming camera's whole view would sweep the plan wide, and shrink the things on it.
  const reachM = path.length > ROAMING_POINTS && remembered.length ? NEAR_RANGE_M : rangeM;
  const view = [-halfAngle, 0, halfAngle].map(angle => add(scale(ground.right, reachM * Math.sin(angle)), scale(ground.forward, reachM * Math.cos(angle))));
  const corners = remembered.flatMap(thing => facesOf(thing.box3d).slice(0, 2).flatMap(face => face.corners));
  const extent = [camera.position, ...view.map(point => transform(camera, point)), ...path.map(step => step.position), ...corners];
  const { pxPerM, placer } = fit(surface, extent.map(flattener(IDENTITY)));

  surface.context.font = "10px system-ui, sans-serif";
  drawSensor(surface, halfAngle, [IDENTITY.position, ground.forward].map(placer(camera)), pxPerM, lost);
  if (!lost) drawPoints(surface, scene, ground, placer(camera));
  drawPath(surface, path, placer(IDENTITY));
  for (const thing of largestFirst(remembered)) drawFootprint(surface, thing, placer(IDENTITY), false);
  for (const thing of lost ? [] : largestFirst(sightings)) drawFootprint(surface, thing, placer(thing.world?.camera ?? camera), true);
}
