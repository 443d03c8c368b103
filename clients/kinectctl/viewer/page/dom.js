// Small helpers for the page. Text from the daemon only ever becomes text nodes.

const PALETTE = [
  "#c5a3ff", "#4fd8b5", "#ffc163", "#ff8fb1", "#79b8ff", "#f5f06a", "#ff9d6c", "#b5e36b", "#f29bf2", "#6fe3f2",
];
const TOAST_MS = 5000;

const colours = new Map();
let toastTimer;

export const $ = id => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function setText(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

export const isPressed = button => button.getAttribute("aria-pressed") === "true";
export const setPressed = (button, pressed) => button.setAttribute("aria-pressed", pressed);
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));

export function colourOf(label) {
  if (!colours.has(label)) colours.set(label, PALETTE[colours.size % PALETTE.length]);
  return colours.get(label);
}

export function toast(text, failure = false) {
  setText("toast", text);
  $("toast").classList.toggle("failure", failure);
  $("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => { $("toast").hidden = true; }, failure ? 2 * TOAST_MS : TOAST_MS);
}

// A cleared context that draws in CSS pixels, as sharply as the screen allows.
export function freshContext(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const pixels = [width, height].map(side => Math.round(side * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.lineJoin = context.lineCap = "round";
  return { context, width, height };
}

export function trace(context, points) {
  context.moveTo(...points[0]);
  for (const point of points.slice(1)) context.lineTo(...point);
}
