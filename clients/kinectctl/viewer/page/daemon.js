// Talking to the daemon, through `kinectctl view`.

import { toast } from "./dom.js";

const LENGTH_BYTES = 4;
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

// As picture.h lays it out.
function readScene(bytes) {
  const gridStart = bytes.indexOf(0) + 1;
  const scene = JSON.parse(new TextDecoder().decode(bytes.subarray(0, gridStart - 1)));
  const jpegStart = gridStart + Uint16Array.BYTES_PER_ELEMENT * scene.grid.columns * scene.grid.rows;
  scene.grid.depthMm = new Uint16Array(bytes.slice(gridStart, jpegStart).buffer);
  scene.jpeg = bytes.subarray(jpegStart);
  return scene;
}

function join(first, second) {
  const both = new Uint8Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}

const lengthOf = bytes => (bytes.length < LENGTH_BYTES ? Infinity : new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true));

// The next few scenes as they come; none if the daemon is silent for a second.
export async function* nextScenes(wish, signal) {
  const reader = (await call(`scenes?${new URLSearchParams(wish)}`, { signal })).body.getReader();
  let bytes = new Uint8Array();
  for (let piece; (piece = (await reader.read()).value);) {
    bytes = bytes.length ? join(bytes, piece) : piece;
    for (let length; (length = lengthOf(bytes)) <= bytes.length; bytes = bytes.subarray(length)) {
      yield readScene(bytes.subarray(LENGTH_BYTES, length));
    }
  }
}
