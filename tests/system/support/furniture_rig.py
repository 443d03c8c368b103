"""Furniture made of blocks, and rooms that show it. The rooms are ray-traced here, so they owe nothing to the
renderer and the arrangements that training uses. Metres; z is up, and furniture faces +x."""

import json
from collections import namedtuple

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

Block = namedtuple("Block", "centre size turn", defaults=[np.eye(3)])
WIDTH, HEIGHT, FOCAL_PX = 640, 480, 525.0
DISPARITY_STEPS_AT_1_M = 348
CORNERS = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
FACES = (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)


def turned(axis, angle_rad):
    return Rotation.from_euler(axis, angle_rad).as_matrix()


def ladder(random):
    """A step ladder, of its own proportions."""
    height, spread, width = random.uniform(0.9, 1.4), random.uniform(0.3, 0.45), random.uniform(0.42, 0.6)
    lean, steps = np.arctan2(spread, height), random.integers(3, 6)
    rail = 0.06, 0.04, np.hypot(spread, height)
    rails = [Block((end * spread / 2, side * width / 2, height / 2), rail, turned("y", -end * lean))
             for end in (-1, 1) for side in (-1, 1)]
    tread = random.uniform(0.1, 0.18), width, 0.04
    shares = np.arange(1, steps + 1) / steps
    return rails + [Block((spread * (1 - share), 0, height * share), tread) for share in shares]


def legs(depth, width, height):
    return [Block((x * (depth - 0.08), y * (width - 0.08), height / 2), (0.045, 0.045, height))
            for x in (-0.5, 0.5) for y in (-0.5, 0.5)]


def chair(random):
    side, seat, back = random.uniform(0.42, 0.5), random.uniform(0.42, 0.48), random.uniform(0.38, 0.5)
    return legs(side, side, seat) + [
        Block((0, 0, seat), (side, side, 0.06)),
        Block((-side / 2, 0, seat + back / 2), (0.04, side, back), turned("y", -0.12))]


def table(random):
    depth, width, height = random.uniform(0.7, 0.9), random.uniform(1, 1.5), random.uniform(0.7, 0.76)
    return legs(depth, width, height) + [Block((0, 0, height), (depth, width, 0.05))]


def corners_of(blocks):
    return np.vstack([(CORNERS * block.size) @ block.turn.T + block.centre for block in blocks])


def write_obj(path, blocks, scale=1, up="y"):
    """Faces +z with y up, and -y with z up."""
    x, y, z = corners_of(blocks).T * scale
    vertices = np.column_stack((y, z - z.min(), x) if up == "y" else (y, -x, z - z.min()))
    lines = [f"v {a:.5f} {b:.5f} {c:.5f}" for a, b, c in vertices]
    lines += ["f " + " ".join(str(8 * index + corner + 1) for corner in face)
              for index in range(len(blocks)) for face in FACES]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def write_meshes(folder, kind, count, **options):
    random = np.random.default_rng(0)
    for number in range(count):
        write_obj(folder / f"{number}.obj", kind(random), **options)
    return folder


def crossings(block, eye, rays):
    """The depths at which each ray enters and leaves the block's slabs."""
    start, along = (eye - block.centre) @ block.turn, block.turn.T.astype("f4") @ rays
    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = ((np.multiply(block.size, half) - start).astype("f4")[:, None] / along
                     for half in (-0.5, 0.5))
    return np.minimum(low, high).max(0), np.maximum(low, high).min(0)


def trace(blocks, eye, to_camera, random, walls_rad=None):
    """Depth in millimetres, with a Kinect's steps and noise."""
    y, x = np.mgrid[:HEIGHT // 2, :WIDTH // 2] * 2 + 0.5
    pixels = np.stack([(x - (WIDTH - 1) / 2) / FOCAL_PX, (y - (HEIGHT - 1) / 2) / FOCAL_PX, np.ones_like(x)])
    rays = (to_camera.T @ pixels.reshape(3, -1)).astype("f4")
    walls_rad = random.uniform(-0.4, 0.4) if walls_rad is None else walls_rad
    walls = Block((0, 1.8, 1.4), (5, 5.6, 2.8), turned("z", walls_rad))
    depth = crossings(walls, eye, rays)[1]
    for block in blocks:
        enter, leave = crossings(block, eye, rays)
        depth = np.where((0 < enter) & (enter < leave), np.minimum(depth, enter), depth)
    steps = np.rint(DISPARITY_STEPS_AT_1_M / depth + random.normal(0, 0.3, depth.shape))
    depth_mm = (1000 * DISPARITY_STEPS_AT_1_M / steps).astype(np.uint16)
    return depth_mm.reshape(x.shape).repeat(2, 0).repeat(2, 1)


def camera_entry():
    return {"cam_K": [FOCAL_PX, 0, (WIDTH - 1) / 2, 0, FOCAL_PX, (HEIGHT - 1) / 2, 0, 0, 1], "depth_scale": 1}


def write_rooms(folder, kinds, heights_m, seed=1, gravity=True, roll_deg=0):
    """A labelled scene folder. Each frame shows a new one of each kind, from one of the heights."""
    random, cameras, truth = np.random.default_rng(seed), {}, []
    (folder / "depth").mkdir(parents=True)
    for frame, height_m in enumerate(heights_m):
        eye, range_m = np.array([0, 0, height_m]), random.uniform(2.4, 3)
        pitch_rad = np.arctan2(height_m - 0.5, range_m)
        to_camera = turned("z", np.radians(roll_deg)) @ turned("x", np.pi / 2 + pitch_rad)
        blocks, labels = [], []
        for place, kind in enumerate(random.permutation(kinds)):
            own, turn = kind(random), turned("z", random.uniform(-np.pi, np.pi))
            spot = np.array([1.4 * (place - (len(kinds) - 1) / 2), range_m, 0])
            blocks += [Block(turn @ block.centre + spot, block.size, turn @ block.turn) for block in own]
            low, high = corners_of(own).min(0), corners_of(own).max(0)
            labels.append({"label": kind.__name__, "box3d": {
                "center": list(to_camera @ (turn @ (low + high) / 2 + spot - eye)), "size": list(high - low),
                "orientation": list(Rotation.from_matrix(to_camera @ turn).as_quat())}})
        Image.fromarray(trace(blocks, eye, to_camera, random)).save(folder / f"depth/{frame:06}.png",
                                                                    compress_level=1)
        cameras[frame] = camera_entry() | ({"cam_R_w2c": list(to_camera.flat)} if gravity else {})
        truth.append({"frame": frame, "detections": labels})
    (folder / "scene_camera.json").write_text(json.dumps(cameras))
    (folder / "truth.jsonl").write_text("".join(json.dumps(line) + "\n" for line in truth))
    return truth


def placed(blocks, x, y, yaw_rad):
    turn = turned("z", yaw_rad)
    return [Block(turn @ block.centre + (x, y, 0), block.size, turn @ block.turn) for block in blocks]


def write_walk(folder, blocks, eyes, pitch_deg):
    """A video with poses, at 2 Hz, of a camera that looks along y from each place in turn."""
    random, cameras = np.random.default_rng(1), {}
    to_camera = turned("x", np.radians(90 + pitch_deg))
    (folder / "depth").mkdir(parents=True)
    for frame, eye in enumerate(np.array(eyes)):
        depth_mm = trace(blocks, eye, to_camera, random, walls_rad=0)
        Image.fromarray(depth_mm).save(folder / f"depth/{frame:06}.png", compress_level=1)
        cameras[frame] = camera_entry() | {
            "cam_R_w2c": list(to_camera.flat), "cam_t_w2c": list(-1000 * to_camera @ eye),
            "stamp": {"sec": 1 + frame // 2, "nanosec": frame % 2 * 500_000_000}}
    (folder / "scene_camera.json").write_text(json.dumps(cameras))


def apart_m(a, b):
    return np.linalg.norm(np.subtract(a["box3d"]["center"], b["box3d"]["center"]))


def axis(detection, index):
    return Rotation.from_quat(detection["box3d"]["orientation"]).as_matrix()[:, index]


def pair_up(truth, messages, within_m=0.2):
    """(label, detection) for each label that a detection lies near, and the count of other detections."""
    pairs = [(label, near[0]) for line, message in zip(truth, messages, strict=True)
             for label in line["detections"]
             if (near := [found for found in message["detections"]
                          if found["label"] == label["label"] and apart_m(found, label) < within_m])]
    return pairs, sum(len(message["detections"]) for message in messages) - len(pairs)
