// Talking to the daemon, through `kinectctl view`.

import { sentence } from "./dom.js";
import { notify } from "./notices.js";

const LENGTH_BYTES = 4;
const FORBIDDEN = 403;
const REQUEST_MS = 15000; // a link that was cut may never say so
const STREAM_SILENCE_MS = 4000; // the viewer ends a stream that has had no scene for a second

// Fires "changed" after each command, so that the status is read again at once.
export const events = new EventTarget();

export class Unreachable extends Error {
  constructor(title, advice) {
    super(advice);
    this.title = title;
  }
}

export const SILENT = new Unreachable("No answer", "The link to the daemon has stalled. The page goes on when it recovers.");
const OFFLINE = new Unreachable("This browser is offline", "The page goes on when it can reach kinectctl view again.");
const REFUSED = new Unreachable("The viewer cannot be reached",
  "The network is down, or kinectctl view has stopped. If you start it again, open its new link.");
const EXPIRED = new Unreachable("This link has expired", "kinectctl view was started again. Open its new link.");

async function call(path, options) {
  const response = await fetch(path, { signal: AbortSignal.timeout(REQUEST_MS), ...options }).catch(error => {
    if (error.name === "TimeoutError") throw SILENT;
    throw navigator.onLine ? REFUSED : OFFLINE;
  });
  if (response.status === FORBIDDEN) throw EXPIRED;
  if (!response.ok) throw new Unreachable("Waiting for the daemon", await response.text());
  return response;
}

export async function ask(command, fields = {}, options = {}) {
  const response = await call("request", { method: "POST", body: JSON.stringify({ command, ...fields }), ...options });
  const reply = await response.json();
  if (!reply.ok) throw new Error(reply.reason);
  return reply;
}

// For the user's own actions: shows a refusal, and then gives null.
export async function command(name, fields) {
  const reply = await ask(name, fields).catch(error => {
    notify("refusal", [error.title, error.message].filter(Boolean).map(sentence).join(" "), { tone: "refusal" });
    return null;
  });
  events.dispatchEvent(new Event("changed"));
  return reply;
}

export const depthAt = async ({ tag }, [x, y]) => (await call(`depth?${new URLSearchParams({ tag, x, y })}`)).json();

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

// The next few scenes as they come; none if the daemon is silent for a second. Aborts a stream that stalls.
export async function* nextScenes(wish, aborter) {
  const watch = () => setTimeout(() => aborter.abort(), STREAM_SILENCE_MS);
  let watchdog = watch();
  try {
    const reader = (await call(`scenes?${new URLSearchParams(wish)}`, { signal: aborter.signal })).body.getReader();
    let bytes = new Uint8Array();
    for (let piece; (piece = (await reader.read()).value);) {
      clearTimeout(watchdog);
      watchdog = watch();
      bytes = bytes.length ? join(bytes, piece) : piece;
      for (let length; (length = lengthOf(bytes)) <= bytes.length; bytes = bytes.subarray(length)) {
        yield readScene(bytes.subarray(LENGTH_BYTES, length));
      }
    }
  } finally {
    clearTimeout(watchdog);
  }
}
