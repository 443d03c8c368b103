"""Frames whose units or intrinsics cannot be right."""

import json
from dataclasses import replace

import numpy as np
import pytest

import bags
from stored import (
    assert_same_frames,
    assert_same_pixels,
    frames_and_log,
    frames_of,
    new_mcap,
    random_frames,
    refusal_of,
    write_scene,
    write_tum,
)

FRAMES = [replace(frame, depth_mm=frame.depth_mm // 4 + 500 * (frame.depth_mm > 0).astype("<u2"))
          for frame in random_frames(3)]


def bag_in_steps(sandbox, steps_per_mm, kind="<u2", encoding="16UC1"):
    def depth(frame):
        return bags.image(bags.DEPTH, frame.stamp_ns, (frame.depth_mm * steps_per_mm).astype(kind), encoding)

    return bags.write(new_mcap(sandbox), bags.messages_of(FRAMES, bags.calibration, depth, bags.raw_colour))


def test_finer_steps_draw_a_warning_that_names_the_setting(sandbox):
    bag = bag_in_steps(sandbox, 4)
    assert "--depth-scale" in frames_and_log(sandbox, bag)[1]
    assert_same_frames(frames_of(sandbox, bag, "--depth-scale", 0.25), FRAMES)


@pytest.mark.parametrize("steps_per_mm", [0.001, 20])
def test_depth_that_no_camera_gives_is_refused_until_its_scale_is_given(sandbox, steps_per_mm):
    bag = bag_in_steps(sandbox, steps_per_mm)
    assert "--depth-scale" in refusal_of(sandbox, bag)
    assert len(frames_and_log(sandbox, bag, "--depth-scale", 1)[0]) == len(FRAMES)


def test_floats_in_millimetres_are_read_so(sandbox):
    frames, log = frames_and_log(sandbox, bag_in_steps(sandbox, 1, "<f4", "32FC1"))
    assert_same_frames(frames, FRAMES)
    assert "--depth-scale 1" in log


def test_a_tum_folder_in_millimetres_is_read_so(sandbox):
    frames = random_frames(1, 640, 480)
    folder = write_tum(sandbox.new_path("tum"), frames, steps_per_mm=1)
    got, log = frames_and_log(sandbox, folder)
    assert_same_pixels(got, frames)
    assert "read as millimetres" in log and "--depth-scale" in log
    assert frames_of(sandbox, folder, "--depth-scale", 2)[0].depth_mm.max() == 2 * frames[0].depth_mm.max()


def rewrite_cameras(scene, **members):
    cameras = json.loads((scene / "scene_camera.json").read_text())
    (scene / "scene_camera.json").write_text(json.dumps({n: {**cameras[n], **members} for n in cameras}))
    return scene


@pytest.mark.parametrize("true, written", [(1, 0.001), (0.1, 0.0001), (1, 1000), (0.2, 5000)])
def test_a_depth_scale_in_another_programs_units_is_converted(sandbox, true, written):
    scene = rewrite_cameras(write_scene(sandbox.new_path("scene"), FRAMES, true), depth_scale=written)
    frames, log = frames_and_log(sandbox, scene)
    assert_same_frames(frames, FRAMES)
    assert f"is read as {true}" in log


def test_the_setting_stands_in_for_a_missing_depth_scale(sandbox):
    scene = rewrite_cameras(write_scene(sandbox.new_path("scene"), FRAMES, 0.5), depth_scale=None)
    assert "--depth-scale" in refusal_of(sandbox, scene)
    assert_same_frames(frames_of(sandbox, scene, "--depth-scale", 0.5), FRAMES)


def test_the_largest_step_is_no_data_under_a_scale(sandbox):
    marked = [replace(f, depth_mm=np.where(f.depth_mm > 0, f.depth_mm, 6553.5)) for f in FRAMES]
    assert_same_frames(frames_of(sandbox, write_scene(sandbox.new_path("scene"), marked, 0.1)), FRAMES)


def test_intrinsics_for_another_size_are_refused_with_the_right_ones(sandbox):
    frames = [replace(frame, intrinsics=(525, 525, 319.5, 239.5)) for frame in random_frames(1, 320, 240)]
    scene = write_scene(sandbox.new_path("scene"), frames)
    refusal = refusal_of(sandbox, scene)
    assert "for 640x480" in refusal and "--intrinsics 262.5,262.5,159.5,119.5" in refusal
    assert_same_pixels(frames_of(sandbox, scene, "--intrinsics", "262.5,262.5,159.5,119.5"), frames)
    assert_same_pixels(frames_and_log(sandbox, scene, "--intrinsics", "525,525,319.5,239.5")[0], frames)
    rewrite_cameras(scene, cam_K=[525, 0, 240, 0, 525, 60, 0, 0, 1])
    assert "unless they were cropped" in frames_and_log(sandbox, scene)[1]
