#!/usr/bin/python3
"""Accuracy, time and memory of the furniture detector, on real rooms and on other inputs."""
import argparse
import json
import os
import shutil
import subprocess
from collections import defaultdict

import numpy as np
from PIL import Image
from scipy import ndimage

from common import BUILD, ROOT, dataset, median_ms, percentile, print_table, run, score
import furniture_rig as rig
from harness import Sandbox, program

CLASSES = "chair", "table", "sofa", "bed", "toilet"
HEADINGS = "recall", "false a frame", "mean AP", *CLASSES
STAGES = "ground", "features", "match", "verify", "total"
DEFAULT_MIN_SCORE = 0.5
EDGE_SHARE, EDGE_HOLE_PX, PATCHES, PATCH_RADII_PX = 0.04, 4, 10, (8, 35)


def detect(sandbox, source, *options):
    """The messages, and the peak memory in megabytes."""
    usage = run([program("kinectlab"), "detect", source, "--detectors", "furniture", "--stills",
                 "--threads", 1, "--min-score", 0, *options], sandbox.env)
    return [json.loads(line) for line in usage.stdout.splitlines()], usage.peak_mb


def accuracy_row(name, scene, messages):
    figures = score(scene, messages)
    return [name, figures["published"]["recall"], figures["published"]["false_a_frame"], figures["mean_ap"],
            *(figures["ap"][label] for label in CLASSES)]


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


def print_figures(sandbox, options):
    scene, accuracy, times = dataset("rooms/test"), [], []
    for name, source in (("rooms/test", scene), ("without gravity", altered(sandbox, scene, gravity=False)),
                         ("with holes", altered(sandbox, scene, holes=True))):
        messages, peak_mb = detect(sandbox, source)
        accuracy.append(accuracy_row(name, scene, messages))
        times.append(time_row(name, messages, peak_mb))
    print_table(["at 3D IoU 0.25", *HEADINGS], accuracy)
    for level in options.kernels:
        times.append(time_row(f"rooms/test, {level}", *detect(sandbox, scene, "--kernels", level)))
    times.append(time_row("kitchen", *detect(sandbox, dataset("kitchen"))))
    for variant in "320x240", "1280x960", "wall":
        times.append(time_row(f"simulator:{variant}", *detect(sandbox, f"simulator:{variant}", "--end", 0.5)))
    times.append(time_row("noise", *detect(sandbox, noise(sandbox))))
    print_table(["five classes, one thread: median ms", *STAGES, "p99", "peak MB"], times)


def print_new_class(sandbox):
    meshes, models = rig.write_meshes(sandbox.new_path("meshes"), rig.ladder, 10), sandbox.new_path("models")
    usage = run([program("kinectlab"), "train", "ladder", "--meshes", meshes, "--background",
                 dataset("rooms/train"), "--models", models, "--threads", 2], sandbox.env)
    minutes, scene = usage.seconds / 60, sandbox.new_path("rooms")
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
    scene, variants = dataset("rooms/test"), defaultdict(list)
    command = BUILD / "tests/ablate_furniture", ROOT / "models/furniture.kdm", scene
    for line in subprocess.check_output(command, text=True).splitlines():
        name, message = line.split("\t")
        variants[name].append(json.loads(message))
    print_table(["rooms/test", "mean AP", *CLASSES, "median ms"],
                [[name, *accuracy_row(name, scene, messages)[3:], median_ms(messages)]
                 for name, messages in variants.items()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", action="store_true", help="instead, train a sixth class (minutes)")
    parser.add_argument("--ablations", action="store_true",
                        help="instead, leave out each stage in turn")
    parser.add_argument("--kernels", nargs="+", default=[], help="also time these vector levels")
    options = parser.parse_args()
    with Sandbox() as sandbox:
        if options.ablations:
            print_ablations()
        elif options.train:
            print_new_class(sandbox)
        else:
            print_figures(sandbox, options)


if __name__ == "__main__":
    main()
