// A colour for each label. No two share one, and a label keeps its own through lessons and reloads.

const PALETTE = [
  "#e0bfff", "#4fd8b5", "#ffb23e", "#ff8fb1", "#6aaeff", "#f5f06a", "#ff7a5c", "#8fdc52", "#f07df0", "#7be9ff",
  "#9d8cff", "#e4ffd0",
];
const GOLDEN_ANGLE_DEG = 137.508; // past the palette, each hue falls in the widest gap that is left
const STORAGE_KEY = "colour slots";

const slots = new Map(JSON.parse(sessionStorage.getItem(STORAGE_KEY)));

// The search begins at a hash of the label, so that two browsers mostly agree.
function freeSlot(label) {
  const taken = new Set(slots.values());
  const hash = [...label].reduce((sum, character) => (31 * sum + character.codePointAt(0)) >>> 0, 0);
  for (let tried = 0; ; tried++) {
    const slot = tried < PALETTE.length ? (hash + tried) % PALETTE.length : tried;
    if (!taken.has(slot)) return slot;
  }
}

export function colourOf(label) {
  if (!slots.has(label)) slots.set(label, freeSlot(label));
  const slot = slots.get(label);
  return PALETTE[slot] ?? `hsl(${slot * GOLDEN_ANGLE_DEG % 360} 80% ${62 + 10 * (slot % 3)}%)`;
}

// Frees the colours of all other labels.
export function keepColours(labels) {
  const kept = new Set(labels);
  for (const label of slots.keys()) if (!kept.has(label)) slots.delete(label);
  labels.toSorted().forEach(colourOf);
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify([...slots]));
}
