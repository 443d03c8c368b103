#!/usr/bin/python3
"""Inpainting on one thread, beside OpenCV's Telea: time on real and worst-case frames, and error."""
import subprocess
import tempfile
import time

import numpy as np

import opencv_peer as peer
from common import BUILD, dataset, median, print_table

DEFAULT_REACH = 16
SAME_RADIUS, USUAL_RADIUS = 1, 3  # OpenCV's: the first gives the window of 3 by 3 that kinectd has


def inpaint(frames, reach):
    """The filled frames, and the median milliseconds that one took."""
    frames = np.array(frames, np.uint16)
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as filled:
        frames.tofile(given)
        given.seek(0)
        command = [BUILD / "tests/time_inpaint", *map(str, (frames.shape[2], frames.shape[1], reach))]
        times = subprocess.run(command, stdin=given, stdout=filled, stderr=subprocess.PIPE, check=True).stderr
        filled.seek(0)
        return np.fromfile(filled, np.uint16).reshape(frames.shape), median(map(float, times.split()))


def duration_ms(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - start)


def depths(scene):
    return [depth for _, _, depth, _ in peer.frames(dataset(scene))]


def print_times():
    kitchen = depths("kitchen")[::5]
    random = np.random.default_rng(0)
    noise = random.integers(500, 4000, (3, 240, 320), np.uint16) * (random.random((3, 240, 320)) < 0.5)
    empty, one_pixel = np.zeros((2, 5, 480, 640), np.uint16)
    one_pixel[:, 0, 0] = 1000
    cases = {
        "kitchen": kitchen,
        "tabletop/test": depths("tabletop/test")[::3],
        "kitchen at 320x240": [depth[::2, ::2] for depth in kitchen],
        "kitchen at 1280x960": [depth.repeat(2, 0).repeat(2, 1) for depth in kitchen[::4]],
        "noise at 320x240, half of it holes": noise,
        "one measured pixel": one_pixel,
        "all holes": empty,
    }
    rows = []
    for name, frames in cases.items():
        theirs = median(duration_ms(peer.telea, frame, SAME_RADIUS) for frame in frames)
        ours = inpaint(frames, 0)[1]
        rows.append([name, theirs, ours, theirs / ours, inpaint(frames, DEFAULT_REACH)[1]])
    print_table(["Inpainting", f"OpenCV {peer.cv2.__version__}, radius {SAME_RADIUS}, ms", "No limit, ms",
                 "Times faster", f"Reach {DEFAULT_REACH}, ms"], rows)


def print_errors():
    rows = []
    for scene in "kitchen", "walk":
        cuts = peer.cut_frames(dataset(scene))
        rows.append([scene, peer.fill_error_mm(cuts, lambda _, cut: inpaint([cut], 0)[0][0]),
                     *(peer.fill_error_mm(cuts, lambda _, cut: peer.telea(cut, radius))
                       for radius in (SAME_RADIUS, USUAL_RADIUS))])
    print_table(["Mean error on cut holes, mm", "kinectd", f"OpenCV, radius {SAME_RADIUS}",
                 f"OpenCV, radius {USUAL_RADIUS}"], rows)


if __name__ == "__main__":
    peer.cv2.setNumThreads(1)
    print_times()
    print_errors()
