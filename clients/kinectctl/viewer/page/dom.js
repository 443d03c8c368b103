// Small helpers for the page. Text from the daemon only ever becomes text nodes.

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const $ = id => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function button(text, onclick, className = "") {
  return Object.assign(element("button", className, text), { onclick });
}

export function setText(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

export const isPressed = toggle => toggle.getAttribute("aria-pressed") === "true";
export const setPressed = (toggle, pressed) => toggle.setAttribute("aria-pressed", pressed);
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));

export const metres = value => `${value.toFixed(2)} m`;
export const percent = share => `${Math.round(100 * share)}%`;
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const capitalised = text => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = text => text && capitalised(text).replace(/\.?$/, ".");

export function minutes(seconds) {
  const tenths = Math.round(10 * seconds);
  return `${Math.floor(tenths / 600)}:${(tenths % 600 / 10).toFixed(1).padStart(4, "0")}`;
}

// In the camera's pixels, counted from the picture's corner.
export function pixelOf({ clientX, clientY }) {
  const { left, top, width, height } = $("screen").getBoundingClientRect();
  const picture = $("picture");
  return [clamp((clientX - left) / width, 0, 1) * picture.width, clamp((clientY - top) / height, 0, 1) * picture.height];
}

// The reverse, as CSS lengths.
export const across = px => `${100 * px / $("picture").width}%`;
export const down = px => `${100 * px / $("picture").height}%`;

// Says under a list how many rows lie below its edge, since many browsers hide their scroll bars.
export function showOverflow(list) {
  const { bottom } = list.getBoundingClientRect();
  const below = [...list.children].filter(row => row.getBoundingClientRect().bottom > bottom + 2).length;
  list.nextElementSibling.textContent = below ? `${below} more ↓` : "";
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

export function stroke(context, colour, width, opacity = 1) {
  Object.assign(context, { strokeStyle: colour, lineWidth: width, globalAlpha: opacity });
  context.stroke();
  context.globalAlpha = 1;
}

export function fill(context, colour, opacity = 1) {
  Object.assign(context, { fillStyle: colour, globalAlpha: opacity });
  context.fill();
  context.globalAlpha = 1;
}

for (const list of document.querySelectorAll("section ul")) {
  list.onscroll = () => showOverflow(list);
  new ResizeObserver(list.onscroll).observe(list);
}
