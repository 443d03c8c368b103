// Talking to the daemon, through `kinectctl view`.

import { toast } from "./dom.js";

const NO_CONTENT = 204;
const FORBIDDEN = 403;

// Fires "changed" after each command, so that the status is read again at once.
export const events = new EventTarget();

export class Unreachable extends Error {
  constructor(title, advice) {
    super(advice);
    this.title = title;
  }
}

async function call(path, options) {
  const response = await fetch(path, options).catch(() => null);
  if (!response || response.status === FORBIDDEN) {
    throw new Unreachable("The viewer has stopped", "Run kinectctl view again, and open its new link.");
  }
  if (!response.ok) throw new Unreachable("Waiting for the daemon", await response.text());
  return response;
}

export async function ask(command, fields = {}) {
  const response = await call("request", { method: "POST", body: JSON.stringify({ command, ...fields }) });
  const reply = await response.json();
  if (!reply.ok) throw new Error(reply.reason);
  return reply;
}

// For the user's own actions: shows a refusal, and then gives null.
export async function command(name, fields) {
  const reply = await ask(name, fields).catch(error => {
    toast(error.message, true);
    return null;
  });
  events.dispatchEvent(new Event("changed"));
  return reply;
}

// The next scene, as picture.h lays it out, or null if none came in time.
export async function nextScene(wish, signal) {
  const response = await call(`scene?${new URLSearchParams(wish)}`, { signal });
  if (response.status === NO_CONTENT) return null;
  const bytes = new Uint8Array(await response.arrayBuffer());
  const gridStart = bytes.indexOf(0) + 1;
  const scene = JSON.parse(new TextDecoder().decode(bytes.subarray(0, gridStart - 1)));
  const jpegStart = gridStart + Uint16Array.BYTES_PER_ELEMENT * scene.grid.columns * scene.grid.rows;
  scene.grid.depthMm = new Uint16Array(bytes.buffer.slice(gridStart, jpegStart));
  scene.jpeg = bytes.subarray(jpegStart);
  return scene;
}
