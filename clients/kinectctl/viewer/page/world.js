// What the daemon remembers of the room, and the camera's path through it while this page has watched.

import { setText } from "./dom.js";
import { IDENTITY, add, scale } from "./geometry.js";
import { detectionsOf } from "./sightings.js";

const PATH_STEP_M = 0.03;
const PATH_POINTS = 2000;
const NO_WORLD = { identity: null, camera: IDENTITY, path: [], remembered: [], lost: false };

let identity = null;
let path = [];

// The path breaks where the camera's position was lost.
function extendPath(position, lost) {
  const last = path.at(-1);
  if (lost) {
    if (last) last.endsStretch = true;
  } else if (!last || Math.hypot(...add(position, scale(last.position, -1))) > PATH_STEP_M) {
    path = [...path.slice(1 - PATH_POINTS), { position }];
  }
}

// `camera` takes the optical frame to the world's, which the path and the remembered things are in. With no
// world, the two frames are one. `identity` changes when the daemon begins a new world.
export function worldOf(scene) {
  const placed = scene?.messages.filter(message => message.world).sort((a, b) => b.frame - a.frame)[0];
  if (!placed) {
    setText("world-state", "");
    return NO_WORLD;
  }
  const { camera, epoch, odometry } = placed.world;
  const memory = scene.messages.find(message => message.detector === "world" && message.world?.epoch === epoch);
  const remembered = memory ? detectionsOf(memory) : [];
  const lost = odometry === "lost";
  if (identity !== `${scene.run} ${epoch}`) [identity, path] = [`${scene.run} ${epoch}`, []];
  extendPath(camera.position, lost);
  setText("world-state", lost ? "position lost" : `${remembered.length} remembered`);
  return lost && !remembered.length ? NO_WORLD : { identity, camera, path, remembered, lost };
}
