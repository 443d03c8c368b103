// Vectors are [x, y, z] in metres, in the optical frame unless said otherwise; quaternions are [x, y, z, w].

export const AXES = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];

export const add = (a, b) => a.map((value, i) => value + b[i]);
export const scale = (a, factor) => a.map(value => value * factor);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
export const unit = a => scale(a, 1 / Math.hypot(...a));

export function rotate([x, y, z, w], vector) {
  const twice = scale(cross([x, y, z], vector), 2);
  return add(add(vector, scale(twice, w)), cross([x, y, z], twice));
}

export const IDENTITY = { position: [0, 0, 0], orientation: [0, 0, 0, 1] };

export const transform = ({ position, orientation }, point) => add(rotate(orientation, point), position);
export const unrotate = ([x, y, z, w], vector) => rotate([x, y, z, -w], vector);

// The six faces of a box3d, each with its corners in order and whether it is turned to the camera.
export function facesOf({ center, size, orientation }) {
  const half = AXES.map((axis, i) => rotate(orientation, scale(axis, size[i] / 2)));
  return half.flatMap((outward, i) => [1, -1].map(side => {
    const middle = add(center, scale(outward, side));
    const corners = [[1, 1], [1, -1], [-1, -1], [-1, 1]].map(
      ([u, v]) => add(middle, add(scale(half[(i + 1) % 3], u), scale(half[(i + 2) % 3], v))));
    return { corners, inFront: side * dot(outward, middle) < 0 };
  }));
}
