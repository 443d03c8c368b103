"""The daemon decodes the Kinect's images itself. This holds the result to libfreenect's own."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from emulator import HEIGHT, NO_RAW_DEPTH, WIDTH, packed
from kinect_rig import Rig

LIBFREENECT_FRAME = """
import ctypes, sys
library, image, stamp = ctypes.CDLL("libfreenect_sync.so"), ctypes.c_void_p(), ctypes.c_uint32()
REGISTERED, RGB = 4, 0
for stream, mode, size in ("depth", REGISTERED, 2), ("video", RGB, 3):
    get = library["freenect_sync_get_" + stream]
    assert get(ctypes.byref(image), ctypes.byref(stamp), 0, mode) == 0
    sys.stdout.buffer.write(ctypes.string_at(image, 640 * 480 * size))
library.freenect_sync_stop()
"""


def capture(rig, disparities, mosaic, **switches):
    film, scene = rig.sandbox.new_path("film"), rig.sandbox.new_path("scene")
    film.write_bytes(packed(disparities).tobytes() + mosaic.tobytes())
    rig.add(film, **switches)
    rig.sandbox.run("kinectlab", "convert", "kinect", scene, "--end", 0.01, env=rig.env)
    return [np.array(Image.open(min((scene / kind).iterdir())), int) for kind in ("depth", "rgb")]


@pytest.mark.parametrize("start_lines", [0, 8])
def test_depth_and_colour_are_as_libfreenect_gives_them(sandbox, start_lines):
    rig, random = Rig(sandbox), np.random.default_rng(0)
    disparities = random.integers(0, 1060, (HEIGHT, WIDTH))
    disparities[random.random(disparities.shape) < 0.1] = NO_RAW_DEPTH
    depth_mm, rgb = capture(rig, disparities, random.integers(0, 256, (HEIGHT, WIDTH), np.uint8),
                            start_lines=start_lines)

    theirs = subprocess.run([sys.executable, "-c", LIBFREENECT_FRAME], env={**sandbox.env, **rig.env},
                            stdout=subprocess.PIPE, check=True, timeout=60).stdout
    their_depth_mm = np.frombuffer(theirs, "<u2", WIDTH * HEIGHT).reshape(HEIGHT, WIDTH)
    their_rgb = np.frombuffer(theirs, np.uint8, offset=their_depth_mm.nbytes).reshape(HEIGHT, WIDTH, 3)
    # libfreenect also keeps, in the first column, what falls less than a pixel to the left of it.
    assert depth_mm.any() and (depth_mm == their_depth_mm)[:, 1:].all()
    # It rounds both of two means down, and the daemon rounds them up.
    assert set(np.unique(rgb - their_rgb)) == {0, 1, 2}


def test_start_lines_never_wrap_the_picture_round(sandbox):
    """With these, libfreenect would move it sideways by a quarter, and write before the image's start."""
    disparities, mosaic = np.full((HEIGHT, WIDTH), 800), np.zeros((HEIGHT, WIDTH), np.uint8)
    plain, raised = (capture(Rig(sandbox), disparities, mosaic, start_lines=lines)[0] for lines in (0, 41))
    assert plain[:31].any() and (raised[:-31] == plain[31:]).all() and not raised[-31:].any()


def test_disparities_beyond_the_farthest_depth_are_holes(sandbox):
    disparities = np.resize(np.arange(1060, NO_RAW_DEPTH + 1), (HEIGHT, WIDTH))
    depth_mm, _ = capture(Rig(sandbox), disparities, np.zeros((HEIGHT, WIDTH), np.uint8))
    assert not depth_mm.any()
