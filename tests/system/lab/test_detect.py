"""The pictures, explanations and progress bar of kinectlab detect."""

import os
import subprocess

import numpy as np
import pytest
from PIL import Image

from harness import json_lines, program
from taught_room import best


def test_pictures_mark_the_detections_and_nothing_else(sandbox, taught_room):
    folder = sandbox.new_path("pictures") / "new folder"
    messages = sandbox.detect(taught_room.scene, *taught_room.objects, "--labels", "mug", "--end", 0.05,
                              "--pictures", folder)
    assert sorted(path.name for path in folder.iterdir()) == [f"00000{n}-detections.png" for n in "01"]
    drawn, plain = (np.array(Image.open(path)) for path in (folder / "000001-detections.png",
                                                            taught_room.scene / "rgb/000001.png"))
    rows, columns = np.nonzero((drawn != plain).any(axis=2))
    box = best(messages[1], "mug")["box2d"]
    margins = (box["x"] - columns.min(), columns.max() + 1 - box["x"] - box["width"],
               box["y"] - rows.min(), rows.max() + 1 - box["y"] - box["height"])
    assert all(0 <= margin < 40 for margin in margins), margins


def test_explain_names_the_stage_that_rejected_an_object(sandbox, taught_room):
    folder = sandbox.new_path("pictures")
    done = sandbox.run("kinectlab", "detect", taught_room.scene, *taught_room.objects, "--end", 0.01,
                       "--min-score", 1, "--explain", "mug", "--pictures", folder)
    assert json_lines(done.stdout)[0]["detections"] == []
    assert "frame 0, objects: 0 of mug found; rejected at stage verify" in done.stderr
    subjects = {path.stem.removeprefix("000000-") for path in folder.iterdir()}
    assert {"gradient", "depth-orientation", "hue", "proposals", "rejected"} <= subjects


def test_explain_covers_the_whole_of_each_frame_of_a_video(sandbox, taught_room):
    options = "detect", "simulator:still", *taught_room.objects, "--end", 0.5, "--min-score", 1
    done = sandbox.run("kinectlab", *options, "--explain", "mug")
    assert done.stderr.count("rejected at stage verify") == len(json_lines(done.stdout)) > 8


@pytest.mark.parametrize("factor, words", [(1.2, "20% too large"), (0.8, "20% too small")])
def test_explain_blames_the_size_of_a_mesh(sandbox, taught_room, factor, words):
    sandbox.run("kinectlab", "learn", "teapot", "--mesh", taught_room.scene / "meshes/teapot.ply")
    done = sandbox.run("kinectlab", "detect", taught_room.scene, "--detectors", "objects", "--end", 0.01,
                       "--depth-scale", 1 / factor, "--explain", "teapot")
    assert words in done.stderr


def test_labels_without_a_model_are_refused(sandbox, taught_room):
    for option in "--explain", "--labels":
        assert "'mugg'" in sandbox.refusal("kinectlab", "detect", taught_room.scene, *taught_room.objects,
                                           option, "mugg")


def test_progress_is_shown_on_a_terminal_alone(sandbox, taught_room):
    arguments = ["detect", taught_room.scene, *taught_room.objects]
    assert sandbox.run("kinectlab", *arguments).stderr == ""
    screen, terminal = os.openpty()
    output = subprocess.check_output([program("kinectlab"), *arguments], stderr=terminal, env=sandbox.env,
                                     text=True)
    shown = os.read(screen, 1 << 16).decode()
    os.close(terminal)
    os.close(screen)
    assert "detecting [" in shown and "25%" in shown
    assert len(json_lines(output)) == taught_room.FRAMES
