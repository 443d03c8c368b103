#!/usr/bin/python3
"""Accuracy, time and memory of the furniture detector, on real rooms and on other inputs."""
import argparse
import json
import os
import shutil
import subprocess
import time
from collections import Counter

import numpy as np
from PIL import Image
from scipy import ndimage

from common import BUILD, DATA, ROOT, dataset, json_lines, median_ms, percentile, print_table, score
import furniture_rig as rig
import score as scorer
from harness import Sandbox, program

CLASSES = "chair", "table", "sofa", "bed", "toilet"
STAGES = "ground", "features", "match", "verify", "total"
DEFAULT_MIN_SCORE, LEAST_OVERLAP = 0.5, 0.25
EDGE_SHARE, EDGE_HOLE_PX, PATCHES, PATCH_RADII_PX = 0.04, 4, 10, (8, 35)


def detect(sandbox, source, *options):
    """The messages, and the peak memory in megabytes."""
    command = [program("kinectlab"), "detect", source, "--detectors", "furniture", "--threads", 1,
               "--min-score", 0,
               *options]
    with subprocess.Popen(map(str, command), stdout=subprocess.PIPE, env=sandbox.env) as process:
        messages = [json.loads(process.stdout.readline())]
        peak_kb = 0
        for line in process.stdout:
            messages.append(json.loads(line))
            with open(f"/proc/{process.pid}/status") as status:
                peak_kb = max([peak_kb] + [int(row.split()[1]) for row in status if row.startswith("VmHWM")])
    return messages, peak_kb / 1024


def at_threshold(scene, messages):
    """Precision and recall over all classes."""
    truth = scorer.read_frames(scene / "truth.jsonl")
    found = {message["frame"]: [one for one in message["detections"] if one["score"] >= DEFAULT_MIN_SCORE]
             for message in messages}
    labels = Counter(label["label"] for frame in truth.values() for label in frame)
    hits = [hit for label in labels for _,
            hit in scorer.judge(truth, found, label, scorer.iou_3d, LEAST_OVERLAP)]
    return sum(hits) / max(len(hits), 1), sum(hits) / labels.total()


def cut_holes(depth, random):
    """As a live Kinect has them: along every depth edge, and in patches."""
    step = ndimage.maximum_filter(depth, 3) - ndimage.minimum_filter(depth, 3)
    holes = ndimage.maximum_filter(step > EDGE_SHARE * depth, EDGE_HOLE_PX)
    y, x = np.ogrid[:depth.shape[0], :depth.shape[1]]
    for _ in range(PATCHES):
        (row, column), (down, across) = random.uniform(0, depth.shape), random.uniform(*PATCH_RADII_PX, 2)
        holes |= ((y - row) / down) ** 2 + ((x - column) / across) ** 2 < 1
    return np.where(holes, 0, depth).astype(np.uint16)


def altered(sandbox, scene, gravity=True, holes=False):
    copy, random = sandbox.new_path("scene"), np.random.default_rng(1)
    shutil.copytree(scene / "depth", copy / "depth", copy_function=shutil.copyfile)
    os.chmod(copy / "depth", 0o700)
    cameras = json.loads((scene / "scene_camera.json").read_text())
    for camera in () if gravity else cameras.values():
        del camera["cam_R_w2c"]
    (copy / "scene_camera.json").write_text(json.dumps(cameras))
    for path in sorted((copy / "depth").iterdir()) if holes else ():
        Image.fromarray(cut_holes(np.array(Image.open(path)), random)).save(path, compress_level=1)
    return copy


def noise(sandbox):
    """A scene of random depth, with gravity."""
    scene, random = sandbox.new_path("noise"), np.random.default_rng(1)
    rig.write_rooms(scene, [], [1.3] * 8)
    for path in sorted((scene / "depth").iterdir()):
        Image.fromarray(random.integers(500, 8000, (rig.HEIGHT, rig.WIDTH), np.uint16)).save(path)
    return scene


def time_row(name, messages, peak_mb):
    worst_ms = percentile((message["timing_ms"]["total"] for message in messages), 99)
    searched = [message for message in messages if "match" in message["timing_ms"]]
    return [name, *(median_ms(searched, stage) for stage in STAGES), worst_ms, peak_mb]


def print_figures(sandbox):
    scene, accuracy, times = dataset("rooms/test"), [], []
    for name, source in (("rooms/test", scene), ("without gravity", altered(sandbox, scene, gravity=False)),
                         ("with holes", altered(sandbox, scene, holes=True))):
        messages, peak_mb = detect(sandbox, source)
        marks = score(scene, messages)
        accuracy.append([name, *(marks["ap"][label] for label in CLASSES), marks["mean_ap"],
                         *at_threshold(scene, messages)])
        times.append(time_row(name, messages, peak_mb))
    print_table(["AP at 3D IoU 0.25", *CLASSES, "mean", "precision at 0.5", "recall at 0.5"], accuracy)
    times.append(time_row("kitchen", *detect(sandbox, dataset("kitchen"))))
    for variant in "320x240", "1280x960", "wall":
        times.append(time_row(f"simulator:{variant}", *detect(sandbox, f"simulator:{variant}", "--end", 0.5)))
    times.append(time_row("noise", *detect(sandbox, noise(sandbox))))
    print_table(["five classes, one thread: median ms", *STAGES, "p99", "peak MB"], times)


def print_new_class(sandbox):
    meshes, models = rig.write_meshes(sandbox.new_path("meshes"), rig.ladder, 10), sandbox.new_path("models")
    start = time.monotonic()
    sandbox.run("kinectlab", "train", "ladder", "--meshes", meshes, "--background", dataset("rooms/train"),
                "--models", models, "--threads", 2, timeout=3600)
    minutes, scene = (time.monotonic() - start) / 60, sandbox.new_path("rooms")
    rig.write_rooms(scene, [rig.ladder, rig.chair], np.linspace(0.5, 2.2, 40))
    messages, _ = detect(sandbox, scene, "--models", models)
    in_real_rooms, _ = detect(sandbox, dataset("rooms/test"), "--models", models)
    false_count = sum(found["label"] == "ladder" and found["score"] >= DEFAULT_MIN_SCORE
                      for message in in_real_rooms for found in message["detections"])
    print_table(["a sixth class", "minutes on two threads", "AP, unseen meshes",
                 "reports a frame in rooms/test",
                 "ms for six classes"],
                [["ladder", minutes, score(scene, messages)["ap"]["ladder"], false_count / len(in_real_rooms),
                  median_ms(in_real_rooms)]])


def print_ablations():
    scene, runs, messages = dataset("rooms/test"), [], []
    subprocess.run([ROOT / "scripts/train-furniture", "--data", DATA, "--build", BUILD, "--meshes-only"],
                   check=True)
    for line in json_lines(BUILD / "tests/ablate_furniture", ROOT / "models/furniture.kdm", scene,
                           BUILD / "furniture/meshes", dataset("rooms/train")):
        if "variant" in line:
            runs.append((line, messages))
            messages = []
        else:
            messages.append(line)
    all_windows, rows = max(line["windows"] for line, _ in runs), []
    for line, messages in runs:
        marks = score(scene, messages)
        rows.append([line["variant"], *(marks["ap"][label] for label in CLASSES), marks["mean_ap"],
                     f"{line['windows'] / all_windows:.0%}", median_ms(messages, "match")])
    print_table(["rooms/test", *CLASSES, "mean AP", "windows scored", "first stage, ms"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", action="store_true", help="instead, train a sixth class (minutes)")
    parser.add_argument("--ablations", action="store_true",
                        help="instead, leave out each part in turn (minutes)")
    options = parser.parse_args()
    with Sandbox() as sandbox:
        if options.ablations:
            print_ablations()
        elif options.train:
            print_new_class(sandbox)
        else:
            print_figures(sandbox)


if __name__ == "__main__":
    main()
