#!/usr/bin/python3
"""What the library and Python add to a frame's own time, for arrays of each form and size."""
import os
import sys
import time

import numpy as np
from PIL import Image

import common
from harness import Sandbox
from real_objects import Trials

sys.path.insert(0, str(common.ROOT / "clients/python"))
os.environ["KINECTD_LIBRARY"] = str(common.BUILD / "libkinectd-vision.so.1")
import kinectd  # noqa: E402

FRAMES, INTRINSICS = 30, np.array([525, 525, 319.5, 239.5])


def row(title, detector, depth, rgb, intrinsics=INTRINSICS, **options):
    """Python's share is the call less kinectd_vision_detect."""
    library, inner_s, calls = detector._library, [], []
    detect = library.kinectd_vision_detect

    def timed_detect(*arguments):
        start = time.perf_counter()
        detect(*arguments)
        inner_s.append(time.perf_counter() - start)

    library.kinectd_vision_detect = timed_detect
    for _ in range(FRAMES):
        start = time.perf_counter()
        found = detector.detect(depth, rgb, intrinsics, **options)
        whole_ms, inner_ms = 1000 * (time.perf_counter() - start), 1000 * inner_s[-1]
        search_ms = detector.updates["objects"].json["timing_ms"]["total"]
        calls.append((search_ms, inner_ms - search_ms, whole_ms - inner_ms))
    library.kinectd_vision_detect = detect
    return [title, len(found), *map(float, np.median(calls, axis=0))]


def rows(models, cache, depth, rgb):
    usual, everything = (kinectd.Detector(models, score, stills=True, detectors="objects", cache_folder=cache)
                         for score in (None, 0))
    yield row("uint16 and RGB", usual, depth, rgb)
    yield row("the same, at `min_score=0`", everything, depth, rgb)
    yield row("no colour", usual, depth, None)
    yield row("float32 metres", usual, np.float32(depth / 1000), rgb, depth_scale=1000)
    yield row("float64 metres", usual, depth / 1000, rgb, depth_scale=1000)
    yield row("a reversed view of BGR", usual, depth, rgb[..., ::-1].copy()[..., ::-1])
    yield row("flipped views", usual, *(image[:, ::-1].copy()[:, ::-1] for image in (depth, rgb)))
    yield row("channels first, transposed", usual, depth, rgb.transpose(2, 0, 1).copy().transpose(1, 2, 0))
    random = np.random.default_rng(0)
    yield row("random colour", usual, depth, random.integers(0, 256, rgb.shape, np.uint8))
    yield row("random depth", usual, random.integers(500, 2500, depth.shape, np.uint16), rgb)
    yield row("half the pixels holes", usual, depth * (random.random(depth.shape) < 0.5), rgb)
    yield row("all holes", usual, 0 * depth, rgb)
    for factor in 2, 3:
        large = (image.repeat(factor, 0).repeat(factor, 1) for image in (depth, rgb))
        yield row(f"{640 * factor}x{480 * factor}", usual, *large, factor * INTRINSICS)


def main():
    scene = common.dataset("tabletop/test")
    depth, rgb = (np.asarray(Image.open(sorted(scene.glob(f"{kind}/*"))[-1])) for kind in ("depth", "rgb"))
    with Sandbox() as sandbox:
        models = Trials(sandbox).catalogue("tabletop")
        common.print_table(["Median ms", "Detections", "Search", "The C call adds", "Python adds"],
                           rows(models, sandbox.state_dir / "cache", depth.astype(np.uint16), rgb))


if __name__ == "__main__":
    main()
