"""Scene folders, TUM folders and fakenect dumps as sources."""

import json
import os
import shutil
import signal
import struct
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import emulator
from harness import program, wait_until
from stored import (
    NS_PER_S,
    START_NS,
    assert_same_frames,
    assert_same_pixels,
    frames_and_log,
    frames_of,
    info,
    random_frames,
    refusal_of,
    save_png,
    write_scene,
    write_tum,
)

FRAMES = random_frames(3)
TUM_OPTIONS = "--intrinsics", ",".join(map(str, FRAMES[0].intrinsics))
KINECT_SHAPE = emulator.HEIGHT, emulator.WIDTH


def as_windows_saves_it(path):
    """With a byte-order mark, CRLF, stray blanks, empty lines and a name in capitals."""
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \t\r\n\r\n  "))
    path.rename(path.with_name(path.name.upper()))


@pytest.fixture
def scene(sandbox):
    return write_scene(sandbox.new_path("scène à deux "), FRAMES)


@pytest.mark.parametrize(
    "width, height, colour, depth_scale", [(1, 1, True, 1), (37, 23, False, 0.1), (1280, 960, False, 0.5)]
)
def test_scenes_of_any_size_and_depth_scale(sandbox, width, height, colour, depth_scale):
    frames = random_frames(1, width, height, colour=colour)
    assert_same_frames(
        frames_of(sandbox, write_scene(sandbox.new_path("scene"), frames, depth_scale)), frames
    )


def test_a_scene_as_people_save_it(sandbox, scene):
    as_windows_saves_it(scene / "scene_camera.json")
    (scene / "rgb/000001.png").rename(scene / "rgb/1.PNG")
    (scene / "rgb").rename(scene / "RGB")
    for litter in "depth/Thumbs.db", "depth/._000000.png":
        (scene / litter).write_text("litter")
    assert_same_frames(frames_of(sandbox, f"{scene}/"), FRAMES)


@pytest.mark.parametrize(
    "kind, compression", [(">u2", "raw"), ("<u2", "tiff_lzw"), ("<i4", "raw"), ("<f4", "tiff_deflate")]
)
def test_a_scene_in_tiff_with_grey_pictures(sandbox, scene, kind, compression):
    shutil.rmtree(scene / "rgb")
    (scene / "gray").mkdir()
    for frame in FRAMES:
        (scene / f"depth/{frame.number:06}.png").unlink()
        for folder, pixels in ("depth", frame.depth_mm.astype(kind)), ("gray", frame.rgb[..., 1]):
            path = scene / f"{folder}/{frame.number:06}.tif"
            Image.fromarray(pixels).save(path, compression=compression, strip_size=500)
    assert_same_frames(frames_of(sandbox, scene), [replace(f, rgb=f.rgb[..., [1, 1, 1]]) for f in FRAMES])
    cut_in_half(scene / "depth/000001.tif")
    assert "000001.tif: the TIFF image is damaged" in refusal_of(sandbox, scene)


def test_a_scene_of_several_sensors(sandbox):
    scene, others = sandbox.new_path("scene"), random_frames(3, seed=1)

    def add_sensor(sensor, frames, pictures):
        own = write_scene(sandbox.new_path("own"), frames)
        (own / "depth").rename(scene / f"depth_{sensor}")
        (own / "rgb").rename(scene / f"{pictures}_{sensor}")
        (own / "scene_camera.json").rename(scene / f"scene_camera_{sensor}.json")

    scene.mkdir()
    add_sensor("xyz", FRAMES, "color")
    (scene / "scene_camera_cam0.json").write_text("{}")  # a camera without depth
    assert_same_frames(frames_of(sandbox, scene), FRAMES)
    add_sensor("realsense", others, "rgb")
    assert "--depth-topic: depth_realsense depth_xyz" in refusal_of(sandbox, scene)
    assert_same_frames(frames_of(sandbox, scene, "--depth-topic", "depth_realsense"), others)
    assert_same_frames(frames_of(sandbox, scene, "--depth-topic", "xyz"), FRAMES)


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[:path.stat().st_size // 2])


def set_camera(scene, **fields):
    cameras = json.loads((scene / "scene_camera.json").read_text())
    cameras["1"].update(fields)
    (scene / "scene_camera.json").write_text(json.dumps(cameras))


@pytest.mark.parametrize(
    "spoil, words",
    [
        (lambda scene: (scene / "depth/000001.png").unlink(), ("depth/000001.png", "missing")),
        (lambda scene: (scene / "rgb/000001.png").unlink(), ("rgb/000001", "missing")),
        (lambda scene: shutil.rmtree(scene / "depth"), ("depth/000000.png", "missing")),
        (lambda scene: cut_in_half(scene / "depth/000001.png"), ("depth/000001.png", "truncated")),
        (lambda scene: cut_in_half(scene / "rgb/000001.png"), ("rgb/000001.png", "truncated")),
        (lambda scene: cut_in_half(scene / "scene_camera.json"), ("scene_camera.json", "JSON")),
        (lambda scene: (scene / "scene_camera.json").unlink(), ("no scene_camera.json",)),
        (lambda scene: (scene / "scene_camera.json").write_text("{}"), ("no frames",)),
        (lambda scene: save_png(FRAMES[0].rgb[:9], scene / "rgb/000001.png"), ("32x9", "32x24")),
        (lambda scene: save_png(FRAMES[0].rgb, scene / "depth/000001.png"), ("16-bit",)),
        (lambda scene: save_png(np.zeros((1, 4097), "<u2"), scene / "depth/000001.png"), ("4097x1", "limit")),
        (lambda scene: set_camera(scene, cam_K=[0.5, 0, 16, 0, 0.5, 12, 0, 0, 1]), ("000001", "absurd")),
        (lambda scene: set_camera(scene, cam_K=[24, 0, 0, 0, 24, 0, 16, 12, 1]), ("cam_K",)),
        (lambda scene: set_camera(scene, depth_scale=0), ("depth_scale",)),
        (lambda scene: set_camera(scene, cam_R_w2c=[0] * 9), ("cam_R_w2c",)),
    ],
)
def test_a_bad_scene_is_refused_with_the_cause(sandbox, scene, spoil, words):
    spoil(scene)
    refusal = refusal_of(sandbox, scene)
    assert all(word in refusal for word in words), refusal


def test_inpainting_fills_every_hole_and_changes_nothing_measured(sandbox):
    frames = random_frames(2, 120, 90)
    frames[0].depth_mm[5:85, 5:115] = 0
    frames[1].depth_mm[:] = 0
    filled, empty = frames_of(sandbox, write_scene(sandbox.new_path("scene"), frames), "--inpaint")
    measured = frames[0].depth_mm > 0
    assert filled.depth_mm.all() and (filled.depth_mm == frames[0].depth_mm)[measured].all()
    assert np.array_equal(filled.rgb, frames[0].rgb) and not empty.depth_mm.any()


def test_a_tum_folder(sandbox):
    frames = [replace(frame, intrinsics=(525, 525, 319.5, 239.5)) for frame in random_frames(2, 640, 480)]
    assert_same_frames(frames_of(sandbox, write_tum(sandbox.new_path("tum"), frames)), frames)


def test_a_tum_folder_as_people_save_it(sandbox):
    folder = write_tum(sandbox.new_path("bureau à l'étage"), FRAMES)
    assert "--intrinsics" in refusal_of(sandbox, folder)
    (folder / "rgb.txt").write_text((folder / "rgb.txt").read_text().replace(" rgb/", "\trgb\\"))
    as_windows_saves_it(folder / "rgb.txt")
    as_windows_saves_it(folder / "depth.txt")
    assert_same_frames(frames_of(sandbox, folder, *TUM_OPTIONS), FRAMES)
    (folder / "RGB.TXT").unlink()
    assert frames_of(sandbox, folder, *TUM_OPTIONS)[0].rgb is None


def test_a_damaged_tum_folder(sandbox):
    folder = write_tum(sandbox.new_path("tum"), FRAMES)
    cut_in_half(min((folder / "depth").iterdir()))
    frames, log = frames_and_log(sandbox, folder, *TUM_OPTIONS)
    assert_same_frames(frames, FRAMES[1:])
    assert "skipped 1 frame" in log and "truncated" in log
    shutil.rmtree(folder / "depth")
    assert "no frame can be read" in refusal_of(sandbox, folder, *TUM_OPTIONS)
    listing = (folder / "depth.txt").read_text()
    (folder / "depth.txt").write_text(listing.replace(".", ",", 1))
    assert "depth.txt: line 3" in refusal_of(sandbox, folder)
    (folder / "depth.txt").write_text(listing, "utf-16")
    assert "UTF-8" in refusal_of(sandbox, folder)


def write_calibration(folder, **registers):
    """As newer versions of fakenect-record write it."""
    names = [f"{term}{axis}" for term in "abcd" for axis in "xy"]
    names += [f"{term}d{axis}_start" for term in ("", "dx", "dy", "dxdx", "dydx", "dydy") for axis in "xy"]
    plane = {
        "dcmos_emitter_distance": 7.5,
        "dcmos_rcmos_distance": 2.4,
        "reference_distance": 120,
        "reference_pixel_size": 0.1042,
    }
    (folder / "device.json").write_text(
        json.dumps(
            {
                "const_shift": 200,
                "reg_info": {**dict.fromkeys(names, 0), **registers, "zero_plane_info": plane},
            }
        )
    )


def write_dump(folder, count):
    """Walls at disparities of 600, 800 and so on. The host's times are uneven, and the ticks wrap."""
    folder.mkdir()
    names = []
    for number in range(count):
        ticks = (number - 1) * emulator.TICKS_PER_FRAME % 2**32
        for kind, suffix, contents in (
            ("d", "pgm", b"P5 640 480 65535\n" + np.full(KINECT_SHAPE, 600 + 200 * number, "<u2").tobytes()),
            ("r", "ppm", b"P6 640 480 255\n" + bytes([number]) * (640 * 480 * 3)),
            ("a", "dump", struct.pack("<3hbxi", 0, 655, -491, 0, 0)),
        ):
            names.append(f"{kind}-{START_NS // NS_PER_S + 0.05 * number**2:.6f}-{ticks}.{suffix}")
            (folder / names[-1]).write_bytes(contents)
    (folder / "INDEX.txt").write_text("\n".join(names) + "\n")
    return folder


def test_a_dump_without_calibration_plays_depth_alone_and_says_why(sandbox):
    dump = write_dump(sandbox.new_path("dump"), 3)
    as_windows_saves_it(dump / "INDEX.txt")
    frames, log = frames_and_log(sandbox, dump)
    assert [set(np.unique(frame.depth_mm)) for frame in frames] == [{705}, {1193}, {3864}]
    assert np.diff([frame.stamp_ns for frame in frames]) == pytest.approx(1e9 / 29.9677, rel=1e-4)
    assert frames[0].rgb is None and "not registered" in log and "device.json" in log
    assert frames[0].intrinsics[0] == pytest.approx(575.8, abs=0.1)
    assert frames[0].up == pytest.approx((0, -0.8, -0.6), abs=0.001)


def test_a_dump_that_was_cut_short(sandbox):
    dump = write_dump(sandbox.new_path("dump"), 3)
    write_calibration(dump)
    cut_in_half(max(dump.glob("d-*")))
    with open(dump / "INDEX.txt", "a") as index:
        index.write("d-17000")
    frames, log = frames_and_log(sandbox, dump)
    assert [frame.rgb.max() for frame in frames] == [0, 1] and "cut short" in log
    write_calibration(dump, ax="one")
    assert "device.json" in refusal_of(sandbox, dump)


def test_a_dump_by_fakenect_record_gives_the_frames_of_the_live_kinect(sandbox):
    scene, dump, usb = sandbox.new_path("scene"), sandbox.new_path("dump"), emulator.Emulator(sandbox.folder)
    sandbox.run("kinectlab", "convert", "simulator:still", scene, "--end", 0.01)
    usb.add(emulator.film_of_scene(scene, sandbox.new_path("film")), up=(0, -0.8, -0.6))
    with subprocess.Popen(
        ["fakenect-record", dump], env={**sandbox.env, **usb.env}, stdout=subprocess.DEVNULL
    ) as recorder:
        try:
            wait_until(lambda: min(len(list(dump.glob(kind))) for kind in ("d-*", "r-*")) >= 6, "a dump")
        finally:
            recorder.send_signal(signal.SIGINT)
    assert info(sandbox, dump, "--colour-topic", "none")["frames"] == len(list(dump.glob("d-*")))

    (across, down), slope = emulator.REGISTRATION_START, emulator.REGISTRATION_SLOPE % 2**21
    write_calibration(dump, dx_start=across, dy_start=down, dxdx_start=slope, dydy_start=slope)
    replayed = next(frame for frame in frames_of(sandbox, dump) if frame.rgb is not None and frame.up)
    live = sandbox.new_path("live").with_suffix(".mcap")
    sandbox.run("kinectlab", "convert", "kinect", live, "--end", 0.01, env=usb.env)
    live = frames_of(sandbox, live)[0]
    assert (
        live.depth_mm.any() and abs(live.rgb.astype(int) - replayed.rgb).max() <= 2
    )  # demosaicing rounds otherwise
    assert_same_pixels([replace(replayed, rgb=live.rgb)], [live])
    assert replayed.intrinsics == live.intrinsics and replayed.up == pytest.approx((0, -0.8, -0.6), abs=0.002)


def test_a_killed_conversion_leaves_a_folder_that_plays(sandbox):
    folder = sandbox.new_path("scene")
    command = [program("kinectlab"), "convert", "simulator:room,64x48", folder, "--end", "3000"]
    with subprocess.Popen(command, env=sandbox.env) as converter:
        try:
            wait_until((folder / "depth/000020.png").exists)
        finally:
            converter.kill()
    written = len(list((folder / "depth").iterdir()))
    assert written - os.cpu_count() <= info(sandbox, folder)["frames"] <= written


def test_nothing_is_converted_into_its_own_source(sandbox, scene):
    for out in scene, scene / "inner", scene / "depth/../copy.mcap":
        assert "lies within" in sandbox.refusal("kinectlab", "convert", scene, out)
    assert sorted(path.name for path in scene.iterdir()) == ["depth", "rgb", "scene_camera.json"]
