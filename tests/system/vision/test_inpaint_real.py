"""Inpainting's error where the holes of one real frame are cut, mirrored, into another."""
import subprocess

import numpy as np
import pytest
from PIL import Image

from harness import BUILD


@pytest.mark.parametrize("scene, figure_mm", [("kitchen", 32.5), ("walk", 40.3)])
def test_error_on_cut_holes(shared_data, scene, figure_mm):
    paths = sorted((shared_data / scene / "depth").iterdir())
    half = len(paths) // 2
    wholes, others = (np.array([np.array(Image.open(path), np.uint16) for path in part[:half:10]])
                      for part in (paths, paths[half:]))
    cuts = wholes * (others[..., ::-1] > 0)
    done = subprocess.run([BUILD / "tests/time_inpaint", "640", "480", "0"], input=cuts.tobytes(),
                          capture_output=True, check=True)
    errors_mm = abs(np.frombuffer(done.stdout, np.uint16).reshape(cuts.shape) - wholes.astype(int))
    assert np.mean(errors_mm.mean((1, 2), where=cuts != wholes)) < 1.02 * figure_mm
