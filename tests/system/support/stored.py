"""Frames as arrays, and the means to get them into and out of the programs."""

import json
from dataclasses import dataclass
from typing import Optional

import numpy as np
from PIL import Image

from harness import ROOT

FIXTURE = ROOT / "tests/fixtures/recording-v1.mcap"
NS_PER_S = 10**9
START_NS, PERIOD_NS = 1_700_000_000 * NS_PER_S, 33_333_333


@dataclass
class Frame:
    number: int
    stamp_ns: int
    intrinsics: tuple
    depth_mm: np.ndarray
    rgb: Optional[np.ndarray] = None
    up: Optional[tuple] = None
    entry: Optional[dict] = None  # in scene_camera.json, of a frame that was read


def random_frames(count=6, width=32, height=24, seed=0, colour=True):
    random = np.random.default_rng(seed)
    return [
        Frame(
            number,
            START_NS + number * PERIOD_NS,
            (width * 0.75, width * 0.8125, width / 2, height / 2),
            (random.integers(400, 5000, (height, width)) * (random.random((height, width)) < 0.9)).astype(
                "<u2"
            ),
            random.integers(0, 256, (height, width, 3), np.uint8) if colour else None,
        )
        for number in range(count)
    ]


def save_png(pixels, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, "PNG", compress_level=1)


def matrix(intrinsics):
    fx, fy, cx, cy = intrinsics
    return [fx, 0, cx, 0, fy, cy, 0, 0, 1]


def write_scene(folder, frames, depth_scale=1):
    cameras = {}
    for frame in frames:
        save_png(np.rint(frame.depth_mm / depth_scale).astype("<u2"), folder / f"depth/{frame.number:06}.png")
        if frame.rgb is not None:
            save_png(frame.rgb, folder / f"rgb/{frame.number:06}.png")
        cameras[frame.number] = {
            "cam_K": matrix(frame.intrinsics),
            "depth_scale": depth_scale,
            "stamp": dict(zip(("sec", "nanosec"), divmod(frame.stamp_ns, NS_PER_S))),
        }
        if frame.up:
            cameras[frame.number]["cam_R_w2c"] = [value for up in frame.up for value in (0, 0, up)]
    (folder / "scene_camera.json").write_text(json.dumps(cameras, indent=1))
    return folder


def read_scene(folder):
    frames = []
    for number, camera in json.loads((folder / "scene_camera.json").read_text()).items():
        depth, colour = (folder / kind / f"{int(number):06}.png" for kind in ("depth", "rgb"))
        frames.append(
            Frame(
                int(number),
                camera["stamp"]["sec"] * NS_PER_S + camera["stamp"]["nanosec"],
                tuple(camera["cam_K"][i] for i in (0, 4, 2, 5)),
                np.array(Image.open(depth), "<u2"),
                np.array(Image.open(colour)) if colour.exists() else None,
                tuple(camera.get("up", camera.get("cam_R_w2c", [])[2::3]) or ()) or None,
                camera,
            )
        )
    return frames


def pose_of(frame):
    """The camera's rotation and position in the world, or None."""
    if "cam_t_w2c" not in frame.entry:
        return None
    rotation = np.reshape(frame.entry["cam_R_w2c"], (3, 3)).T
    return rotation, -rotation @ frame.entry["cam_t_w2c"] / 1000


def corner_view(rotation, number=0, width=80, height=60):
    """A floor and two walls, from 1 m above the floor. `rotation` takes the camera's axes to the room's."""
    rows, columns = np.mgrid[:height, :width]
    rays = np.dstack([columns / width - 0.5, (rows - height / 2) / width, np.ones(rows.shape)]) @ rotation.T
    depth_m = np.min(np.array([2, 1.5, 1]) / np.maximum(rays * [1, 1, -1], 1e-9), axis=2)
    return Frame(number, START_NS + number * PERIOD_NS, (width, width, width / 2, height / 2),
                 np.rint(np.where(depth_m < 8, depth_m, 0) * 1000).astype("<u2"))


def frames_and_log(sandbox, source, *options):
    """What a source gives, and what is said about it."""
    folder = sandbox.new_path("frames")
    log = sandbox.run("kinectlab", "convert", source, folder, *options).stderr
    return read_scene(folder), log


def frames_of(sandbox, source, *options):
    """What a source gives without complaint."""
    frames, log = frames_and_log(sandbox, source, *options)
    assert log == ""
    return frames


def refusal_of(sandbox, source, *options):
    return sandbox.refusal("kinectlab", "convert", source, sandbox.new_path("frames"), *options)


def new_mcap(sandbox):
    return sandbox.new_path("file").with_suffix(".mcap")


def recording_of(sandbox, frames, *options):
    path = new_mcap(sandbox)
    sandbox.run("kinectlab", "convert", write_scene(sandbox.new_path("scene"), frames), path, *options)
    return path


def info(sandbox, source, *options):
    return json.loads(sandbox.run("kinectlab", "info", source, "--json", *options).stdout)


def assert_same_pixels(got, wanted):
    assert len(got) == len(wanted) > 0
    for ours, theirs in zip(got, wanted):
        assert np.array_equal(ours.depth_mm, theirs.depth_mm) and np.array_equal(ours.rgb, theirs.rgb)


def assert_same_frames(got, wanted):
    assert [(frame.number, frame.stamp_ns, frame.intrinsics) for frame in got] == [
        (frame.number, frame.stamp_ns, frame.intrinsics) for frame in wanted
    ]
    assert_same_pixels(got, wanted)


def seconds(stamp_ns):
    return "{}.{:09}".format(*divmod(stamp_ns, NS_PER_S))


def write_tum(folder, frames, steps_per_mm=5):
    """Colour comes 12 ms after its depth."""
    for kind, lag_ns in ("depth", 0), ("rgb", 12_000_000):
        lines = [f"# {kind} images", "# timestamp filename"]
        for frame in frames:
            name = f"{kind}/{seconds(frame.stamp_ns + lag_ns)}.png"
            save_png(frame.rgb if lag_ns else frame.depth_mm * steps_per_mm, folder / name)
            lines.append(f"{seconds(frame.stamp_ns + lag_ns)} {name}")
        (folder / f"{kind}.txt").write_text("\n".join(lines) + "\n")
    return folder
