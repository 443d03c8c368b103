// The room from above: measured points, lighter the higher they lie, and each detection's footprint.

import { clamp, colourOf, freshContext, trace } from "./dom.js";
import { AXES, add, cross, dot, facesOf, rotate, scale, unit } from "./geometry.js";

const LEVEL_UP = [0, -1, 0];
const USUAL_HEIGHT_M = 1; // of the camera, where no floor is known
const BRIGHTEST_M = 1.2;
const FLOOR_RGB = [44, 58, 76];
const HIGH_RGB = [190, 208, 230];
const MARGIN_PX = 10;
const DOT_PX = 1.5;
const SHOWN_SHARE = 0.97; // of the points, which the plan's range must reach
const RANGE_SLACK_M = 0.75;
const FOOTED_M = 0.3; // smaller things get a dot

const dots = document.createElement("canvas");
let rangeM = 4;

function groundOf(scene) {
  const floor = scene.messages.find(message => message.floor)?.floor;
  const up = floor?.normal ?? scene.messages.find(message => message.up)?.up ?? scene.up ?? LEVEL_UP;
  const ahead = add(AXES[2], scale(LEVEL_UP, -dot(up, AXES[2]))); // still defined when looking straight down
  const right = unit(cross(ahead, up));
  return { up, right, forward: cross(up, right), heightM: floor?.offset ?? USUAL_HEIGHT_M };
}

// Whole metres, and slow to shrink, so that the plan does not breathe.
function adaptRange({ depthMm }) {
  const sample = depthMm.filter((mm, i) => mm > 0 && i % 13 === 0).sort();
  const farM = (sample[Math.floor(SHOWN_SHARE * sample.length)] ?? 0) / 1000;
  if (farM > rangeM || (farM > 0 && farM < rangeM - 1 - RANGE_SLACK_M)) rangeM = Math.max(Math.ceil(farM), 2);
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

function drawSensor({ context }, camera, [x, y], pxPerM) {
  const half = Math.atan(camera.width / 2 / camera.fx);
  const arc = (radius, halfAngle) => context.arc(x, y, radius, -Math.PI / 2 - halfAngle, -Math.PI / 2 + halfAngle);
  context.beginPath();
  context.moveTo(x, y);
  arc(rangeM * pxPerM, half);
  context.fillStyle = "#79b8ff0d";
  context.fill();
  context.strokeStyle = "#95a3b530";
  context.fillStyle = "#95a3b5";
  context.lineWidth = 1;
  context.font = "10px system-ui, sans-serif";
  for (let metres = 1; metres <= rangeM; metres++) {
    const radius = metres * pxPerM;
    context.beginPath();
    arc(radius, half);
    context.stroke();
    context.fillText(`${metres} m`, x + radius * Math.sin(half) + 5, y - radius * Math.cos(half) + 8);
  }
  context.beginPath();
  context.roundRect(x - 10, y, 20, 6, 3);
  context.fill();
}

function drawFootprint({ context }, { label, box3d, detector }, ground, place) {
  context.strokeStyle = colourOf(label);
  context.fillStyle = `${colourOf(label)}44`;
  context.lineWidth = 1.5;
  context.beginPath();
  if (Math.max(...box3d.size) < FOOTED_M) {
    context.arc(...place(box3d.center), 4, 0, 2 * Math.PI);
    context.fillStyle = colourOf(label);
    context.strokeStyle = "#0b1016";
  } else {
    const heightOf = face => face.corners.reduce((sum, corner) => sum + dot(corner, ground.up), 0);
    const top = facesOf(box3d).reduce((a, b) => (heightOf(a) > heightOf(b) ? a : b));
    trace(context, top.corners.map(place));
    context.closePath();
  }
  context.fill();
  if (detector === "furniture") {
    const front = rotate(box3d.orientation, scale(AXES[0], 0.8 * box3d.size[0]));
    trace(context, [box3d.center, add(box3d.center, front)].map(place));
  }
  context.stroke();
}

export function drawPlan(canvas, scene, detections) {
  const surface = freshContext(canvas);
  if (surface.width === 0) return;
  adaptRange(scene.grid);
  const ground = groundOf(scene);
  const sensor = [surface.width / 2, surface.height - MARGIN_PX];
  const pxPerM = (surface.height - 2 * MARGIN_PX) / rangeM;
  const place = point => [sensor[0] + pxPerM * dot(point, ground.right), sensor[1] - pxPerM * dot(point, ground.forward)];
  drawSensor(surface, scene.camera, sensor, pxPerM);
  drawPoints(surface, scene, ground, place);
  const largestFirst = [...detections].sort((a, b) => Math.max(...b.box3d.size) - Math.max(...a.box3d.size));
  for (const detection of largestFirst) drawFootprint(surface, detection, ground, place);
}
