#!/usr/bin/python3
"""The object detectors: accuracy, and each stage's time beside OpenCV's LINEMOD from the same run."""
import argparse
import time

import numpy as np
from PIL import Image

import common
import score as scorer
from harness import Sandbox, program
from real_objects import accepted_a_frame, at_threshold, search, teach_meshes, teach_views

STAGES = ["ground", "inpaint", "features", "match", "align", "verify", "total"]
PASSES = 5  # over a short scene, each in a new process


def timed(sandbox, scene, models, *options):
    return [message for _ in range(PASSES) for message in search(sandbox, scene, models, *options)]


def stage_times(messages):
    return [common.median_ms(messages, stage) for stage in STAGES]


def summary(figures):
    if "right" in figures:
        return f"{figures['right']} of {figures['objects']} poses, {figures['median_error_mm']} mm"
    return f"mean AP {figures['mean_ap']}, recall {figures['recall_at_0.1_fp']}"


def beside_peer(sandbox, name, models, *lesson):
    scene = common.dataset(name)
    theirs, ours = common.peer(*lesson, scene), timed(sandbox, scene, models)
    their_ms = common.median_ms(theirs)
    return [name, *stage_times(ours), their_ms, their_ms / common.median_ms(ours),
            summary(common.score(scene, ours[:len(theirs)])), summary(common.score(scene, theirs))]


def compare(sandbox, tabletop, with_ycb):
    rows = [beside_peer(sandbox, "tabletop/test", tabletop, "views", common.dataset("tabletop/teach"))]
    for name in ["poses/driller"] + ["poses/ycb"] * with_ycb:
        meshes = common.dataset(name) / "meshes"
        rows.append(beside_peer(sandbox, name, teach_meshes(sandbox, meshes.glob("*.ply")), "meshes", meshes))
    common.print_table(["One thread, median ms", *STAGES, "OpenCV", "Times faster", "Accuracy",
                        "OpenCV's"], rows)


def thresholds(sandbox, tabletop):
    scene = common.dataset("tabletop/test")
    rows = []
    for detector in "objects", "parts":
        elsewhere = [accepted_a_frame(search(sandbox, common.dataset(name), tabletop, detector=detector))
                     for name in ("rooms/test", "kitchen")]
        messages = search(sandbox, scene, tabletop, detector=detector)
        rows.append([detector, *at_threshold(scorer, scene, messages), *elsewhere])
    common.print_table(["Default threshold", "tabletop/test: recall", "False a frame",
                        "rooms/test: false a frame", "kitchen: false a frame"], rows)


def mixed(sandbox, tabletop):
    """Every real object at once, with colour and without."""
    meshes, rows = teach_meshes(sandbox, common.dataset("poses").glob("*/meshes/*.ply")), []
    for name in "tabletop/test", "poses/driller", "poses/ycb":
        messages = search(sandbox, common.dataset(name), tabletop, "--models", meshes)
        rows.append([name, summary(common.score(common.dataset(name), messages)), common.median_ms(messages)])
    common.print_table(["All 22 objects", "Accuracy", "Median ms"], rows)


def experiments(sandbox, tabletop):
    scene = common.dataset("tabletop/test")
    variants = {"brute force": ("--exhaustive",), "root filter": (), "Hough voting": ("--detectors", "parts"),
                **{f"{name} alone": ("--modalities", name) for name in ("gradient", "depth", "hue")}}
    rows = []
    for title, options in variants.items():
        messages = search(sandbox, scene, tabletop, *options)
        figures = common.score(scene, messages)
        rows.append([title, figures["mean_ap"], figures["recall_at_0.1_fp"], common.median_ms(messages)])
    common.print_table(["tabletop/test", "Mean AP", "Recall at 0.1 false a frame", "Median ms"], rows)


def stretched(sandbox, meshes, count):
    """Different objects: the meshes as they are, and then in other proportions."""
    random, paths = np.random.default_rng(0), []
    for number in range(count):
        points, faces, _ = scorer.read_mesh(meshes[number % len(meshes)])
        points = 1000 * points * (random.uniform(0.7, 1.4, 3) if number >= len(meshes) else 1)
        copy = number // len(meshes) or ""
        paths.append(sandbox.folder / f"{meshes[number % len(meshes)].stem}{copy}.obj")
        with paths[-1].open("w") as file:
            common.write_obj(file, points, faces)
    return paths


def start_and_peak(sandbox, scene, models):
    """Seconds and megabytes for one frame, with the caches warm."""
    return common.time_and_peak([program("kinectlab"), "detect", scene, "--models", models, "--end", 0.01,
                                 "--detectors", "objects"], sandbox.env)


def by_threads(sandbox, scene, models):
    """Median milliseconds on one thread and on two. They take turns, so that both meet the same machine."""
    one, two = [], []
    for _ in range(2 * PASSES):
        one += search(sandbox, scene, models)
        two += search(sandbox, scene, models, "--threads", 2)
    return common.median_ms(one), common.median_ms(two)


def many_objects(sandbox):
    ycb = common.dataset("poses/ycb")
    meshes = stretched(sandbox, sorted(ycb.glob("meshes/*.ply")), 100)
    costs, times = [], []
    for count in 1, 10, 100:
        start = time.monotonic()
        models = teach_meshes(sandbox, meshes[:count])
        costs.append([count, (time.monotonic() - start) / count, *start_and_peak(sandbox, ycb, models),
                      common.score(ycb, search(sandbox, ycb, models))["right"]])
        for name in "poses/ycb", "poses/driller", "tabletop/test":
            one_ms, two_ms = by_threads(sandbox, common.dataset(name), models)
            times.append([name, count, one_ms, two_ms, one_ms / two_ms])
    common.print_table(["Meshes", "Teaching, s each", "Start, s", "Peak MB", "Right ycb poses"], costs)
    common.print_table(["Frames", "Meshes", "One thread, ms", "Two, ms", "Times faster"], sorted(times))


def spoilt(sandbox, scene, depth_mm):
    """A copy of a scene's first frames with this depth, and noise for colour."""
    copy = sandbox.new_path("scene")
    sandbox.run("kinectlab", "convert", scene, copy, "--end", 0.1)
    for path in copy.glob("depth/*"):
        Image.fromarray(depth_mm.astype(np.uint16)).save(path)
    for path in copy.glob("rgb/*"):
        Image.fromarray(np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)).save(path)
    return copy


def other_frames(sandbox, tabletop):
    scenes = {"kitchen": common.dataset("kitchen")}
    for variant in "room,320x240", "room", "room,1280x960", "room,2048x1536", "wall", "clutter":
        source = f"simulator:{variant}"
        scenes[source] = sandbox.new_path("scene")
        sandbox.run("kinectlab", "convert", source, scenes[source], "--end", 0.1)
    noise = np.random.default_rng(0).integers(0, 2000, (480, 640))
    for title, depth_mm in {"all holes": 0 * noise, "dense texture on a wall": 1000 + noise // 500,
                            "noise": 500 + noise, "noise, half holes": (500 + noise) * (noise % 2)}.items():
        scenes[title] = spoilt(sandbox, scenes["simulator:wall"], depth_mm)
    common.print_table(["11 objects, median ms", *STAGES],
                       [[title, *stage_times(timed(sandbox, scene, tabletop, "--end", 1))]
                        for title, scene in scenes.items()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="add poses/ycb, which OpenCV is slow to learn")
    parser.add_argument("--experiments", action="store_true", help="only repeat the paper's experiments")
    arguments = parser.parse_args()
    with Sandbox() as sandbox:
        tabletop = teach_views(sandbox, common.dataset("tabletop/teach"))
        experiments(sandbox, tabletop)
        if not arguments.experiments:
            compare(sandbox, tabletop, arguments.long)
            thresholds(sandbox, tabletop)
            mixed(sandbox, tabletop)
            other_frames(sandbox, tabletop)
            many_objects(sandbox)


if __name__ == "__main__":
    main()
