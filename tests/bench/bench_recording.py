#!/usr/bin/python3
"""What recording costs the daemon, how fast stored frames decode, and how long files open and seek."""
import argparse
import json
import os
import random
import signal
import time

import numpy as np
from PIL import Image

from common import BUILD, dataset, json_lines, median, print_table

import bags
import containers
from harness import Sandbox
from real_objects import teach_views
from stored import frames_of, info, new_mcap, random_frames, write_scene
from usage import cpu_s

HZ, WATCH_S, SEEK_SECONDS = 30, 6, (0.5, 30.2, 30.9, 0.1)


def time_recording(sandbox, models, options):
    """With both lanes at work. `options` is None for a daemon that does not record."""
    daemon = sandbox.daemon("--source", dataset("kitchen"), "--loop", "--models", models, *(options or ()))
    daemon.wait_status(lambda status: status["capture"]["frames"] > HZ)
    path = options is not None and daemon.ask("record_start", name=sandbox.new_path("take").name)["file"]

    def counters():
        return (
            time.monotonic(),
            cpu_s(daemon.pid),
            cpu_s(daemon.pid, "recorder", "syncer"),
            daemon.status()["detectors"]["objects"]["messages"],
        )

    before = counters()
    time.sleep(WATCH_S)
    seconds, total_s, recorder_s, messages = (end - start for start, end in zip(before, counters()))
    daemon.stop()
    figures = [total_s / seconds, recorder_s / seconds, messages / seconds]
    if not path:
        return figures + ["", ""]
    facts = info(sandbox, path, "--quick")
    os.unlink(path)
    return figures + [facts["dropped"], facts["bytes"] // facts["frames"]]


def replay(source, frames, *seeks_s):
    return json_lines(BUILD / "tests/time_replay", source, frames, *seeks_s)[0]


def converted(sandbox, source, *options):
    path = new_mcap(sandbox)
    sandbox.run("kinectlab", "convert", source, path, *options, timeout=None)
    return path


def decoding_rates(sandbox):
    kitchen, frames = dataset("kitchen"), frames_of(sandbox, dataset("kitchen"), "--end", 1)

    def bag(*makers, first=()):
        return bags.write(new_mcap(sandbox), [*first, *bags.messages_of(frames, *makers)])

    def with_colour(encode, encoding):
        return bag(bags.calibration, bags.raw_depth,
                   lambda frame: bags.image(bags.COLOUR, frame.stamp_ns, encode(frame.rgb), encoding))

    messages, whole = bags.messages_of(frames), sandbox.new_path("whole")
    squeezed = [each._replace(data=containers.zstd(each.data)) for each in messages]
    whole.write_bytes(containers.zstd(bag().read_bytes()))
    tiffs = write_scene(sandbox.new_path("scene"), frames)
    for path in list(tiffs.glob("*/*.png")):
        pixels = np.array(Image.open(path), "<u2" if path.parent.name == "depth" else "u1")
        compression = "tiff_lzw" if pixels.ndim == 2 else None
        Image.fromarray(pixels).save(path.with_suffix(".tif"), compression=compression)
        path.unlink()
    link = bags.transform("/tf_static", 0, "camera", "infrared", (0.025, 0, 0))
    sources = {
        "recording": converted(sandbox, kitchen, "--end", 1),
        "recording with JPEG colour": converted(sandbox, kitchen, "--end", 1, "--jpeg", 90),
        "recording at 1280x960, simulated": converted(sandbox, "simulator:room,1280x960", "--end", 1),
        "bag, uncompressed": bag(),
        "ROS 1 bag": containers.write_ros1(sandbox.new_path("old"), messages),
        "ROS 1 bag, bzip2": containers.write_ros1(sandbox.new_path("old"), messages, "bz2"),
        "SQLite bag": containers.write_sqlite(sandbox.new_path("rows"), messages, page_bytes=4096),
        "bag compressed by message": bags.write(new_mcap(sandbox), squeezed),
        "bag compressed whole, once it is open": whole,
        "bag with RVL depth": bag(bags.calibration, bags.rvl_depth, bags.raw_colour),
        "bag with Bayer colour": with_colour(lambda rgb: bags.mosaic(rgb, "grbg"), "bayer_grbg8"),
        "bag with YUV colour": with_colour(lambda rgb: rgb[..., :2], "yuv422"),
        "bag whose lens must be undone": bag(
            lambda frame: bags.calibration(frame, lens=(-0.2, 0.1, 0, 0, 0)), bags.raw_depth, bags.raw_colour
        ),
        "bag whose depth must be registered": bag(
            lambda frame: bags.calibration(frame, frame_id="infrared"),
            lambda frame: bags.raw_depth(frame, frame_id="infrared"),
            lambda frame: bags.calibration(frame, bags.COLOUR),
            bags.raw_colour,
            first=[link],
        ),
        "scene folder with JPEG colour": kitchen,
        "scene folder with PNG colour": write_scene(sandbox.new_path("scene"), frames),
        "scene folder in TIFF": tiffs,
    }
    return [[name, replay(source, HZ - 1)["frames_per_cpu_s"]] for name, source in sources.items()]


def long_recording(sandbox, minutes, whole):
    """Kitchen over and over. Unless it is to be whole, it has tiny frames wherever nothing will be read."""
    kitchen, tiny = dataset("kitchen"), write_scene(sandbox.new_path("tiny"), random_frames(1, 32, 24))
    real = sorted(zip(sorted((kitchen / "depth").iterdir()), sorted((kitchen / "rgb").iterdir())))
    scene, cameras, count = sandbox.new_path("scene"), {}, minutes * 60 * HZ
    calibrations = [
        next(iter(json.loads((folder / "scene_camera.json").read_text()).values()))
        for folder in (tiny, kitchen)
    ]
    for kind in "depth", "rgb":
        (scene / kind).mkdir(parents=True)
    for number in range(count):
        is_real = (
            whole
            or number >= count - HZ
            or (number // HZ % 30 == 0 and number // HZ // 60 in (0, minutes - 1))
        )
        for path in real[number % len(real)] if is_real else tiny.glob("*/*.png"):
            (scene / path.parent.name / f"{number:06}{path.suffix}").symlink_to(path)
        cameras[number] = {"cam_K": calibrations[is_real]["cam_K"], "depth_scale": 1}
    (scene / "scene_camera.json").write_text(json.dumps(cameras))
    return converted(sandbox, scene)


def time_opening(path, minutes):
    """Each to the first decoded frame: with the file in the page cache, and with it dropped from there."""
    seeks_s = [seconds + 60 * minute for seconds in SEEK_SECONDS for minute in (minutes - 1, 0)]
    with open(path) as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    cold, *warm = (replay(path, HZ - 1, *seeks_s) for _ in range(4))
    return [
        path.stat().st_size / 1e6,
        median(run["open_ms"] for run in warm),
        cold["open_ms"],
        median(max(run["seeks_ms"]) for run in warm),
        max(cold["seeks_ms"]),
        warm[0]["peak_kb"] * 1024 / 1e6,
    ]


def frames_lost_to_a_kill(sandbox, after_s):
    path = new_mcap(sandbox)
    daemon = sandbox.daemon("--source", dataset("kitchen"), "--loop", "--detectors", "none", "--record", path)
    time.sleep(after_s)
    captured = daemon.status()["capture"]["frames"]
    daemon.stop(signal.SIGKILL)
    return captured - info(sandbox, path)["frames"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--long", action="store_true", help="write the long recordings whole (17 GB), and try kills"
    )
    parser.add_argument("--decoding", action="store_true", help="time only the decoding of each format")
    options = parser.parse_args()
    whole = options.long
    with Sandbox() as sandbox:
        print_table(["Decoding kitchen", "Frames a second on one core"], decoding_rates(sandbox))
        if options.decoding:
            return
        models = teach_views(sandbox, dataset("tabletop/teach"))
        print_table(
            [
                "Playing kitchen, 11 objects",
                "Daemon, cores",
                "Recorder, cores",
                "Objects, Hz",
                "Dropped",
                "Bytes a frame",
            ],
            [
                [name, *time_recording(sandbox, models, options)]
                for name, options in (
                    ("not recording", None),
                    ("lossless", ()),
                    ("JPEG colour at 90", ("--record-jpeg", 90)),
                )
            ],
        )
        rows = []
        for minutes in 1, 10:
            path = long_recording(sandbox, minutes, whole)
            rows.append([f"{minutes} min", *time_opening(path, minutes)])
        os.truncate(path, path.stat().st_size - 1)
        rows.append(["10 min, cut short", *time_opening(path, 10)])
        print_table(
            ["Recording", "MB", "Open, ms", "cold", "Slowest seek, ms", "cold", "Peak memory, MB"], rows
        )
        if whole:
            moments = random.Random(0)
            print_table(
                ["Kills", "Most frames lost"],
                [[20, max(frames_lost_to_a_kill(sandbox, moments.uniform(0.3, 1.5)) for _ in range(20))]],
            )


if __name__ == "__main__":
    main()
