#!/usr/bin/python3
"""Inpainting on one thread, beside OpenCV's Telea: time on real and worst-case frames, and error."""
import subprocess
import tempfile
import time

import numpy as np

from common import BUILD, dataset, median, print_table

DEFAULT_REACH = 16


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


def duration_ms(function, argument):
    start = time.perf_counter()
    function(argument)
    return 1000 * (time.perf_counter() - start)


def main():
    kitchen_folder = dataset("kitchen")
    import opencv_peer as peer
    peer.cv2.setNumThreads(1)

    kitchen = [depth for _, _, depth, _ in peer.frames(kitchen_folder)][::5]
    random = np.random.default_rng(0)
    noise = random.integers(500, 4000, (5, 480, 640), np.uint16) * (random.random((5, 480, 640)) < 0.5)
    empty, one_pixel = np.zeros((2, 5, 480, 640), np.uint16)
    one_pixel[:, 0, 0] = 1000
    cases = {
        "kitchen": kitchen,
        "tabletop/test": [depth for _, _, depth, _ in peer.frames(dataset("tabletop/test"))][::3],
        "kitchen at 320x240": [depth[::2, ::2] for depth in kitchen],
        "kitchen at 1280x960": [depth.repeat(2, 0).repeat(2, 1) for depth in kitchen[::4]],
        "noise, half of it holes": noise,
        "one measured pixel": one_pixel,
        "all holes": empty,
    }
    rows = []
    for name, frames in cases.items():
        theirs, ours = median(duration_ms(peer.telea, frame) for frame in frames), inpaint(frames, 0)[1]
        rows.append([name, theirs, ours, theirs / ours, inpaint(frames, DEFAULT_REACH)[1]])
    print_table(["Inpainting", "OpenCV, ms", "No limit, ms", "Times faster", f"Reach {DEFAULT_REACH}, ms"],
                rows)

    cuts = peer.cut_frames(kitchen_folder)
    print_table(["Mean error on holes cut into kitchen", "mm"],
                [["OpenCV", peer.fill_error_mm(cuts, lambda _, cut: peer.telea(cut))],
                 ["kinectd", peer.fill_error_mm(cuts, lambda _, cut: inpaint([cut], 0)[0][0])]])


if __name__ == "__main__":
    main()
