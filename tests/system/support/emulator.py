#!/usr/bin/python3
"""Drives the Kinect emulator of tests/emulator, which stands in for libusb under the real libfreenect.

    emulator = Emulator(folder)
    unit = emulator.add(film_of_scene(scene_folder, folder / "film"))
    daemon = sandbox.daemon(env=emulator.env)
    unit.unplug()

As a command, it runs a program over emulated Kinects:

    tests/system/support/emulator.py --scene simulator --model 1473 -- build/kinectlab doctor
"""

import argparse
import ctypes
import json
import mmap
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from harness import BUILD, Sandbox

WIDTH, HEIGHT = 640, 480
TICKS_PER_S, TICKS_PER_FRAME, COLOUR_PERIOD_TICKS = 60_000_000, 2_002_155, 1_997_580
COUNTS_PER_G = 819
LEVEL = 0, -1, 0
NO_RAW_DEPTH, FARTHEST_RAW_DEPTH = 2047, 1050

# Bits for `missing`, `forbidden`, `busy` and `mute`, and for `silent` and `lossy`; values for `calibration`.
HUB, CAMERA, AUDIO, MOTOR = 1, 2, 4, 8
ALL_PARTS = HUB | CAMERA | AUDIO | MOTOR
DEPTH, COLOUR = 1, 2
NO_CONSTANTS, NO_REGISTRATION = 1, 2
KINECT_V2, KINECT_FOR_WINDOWS = 2, 1517

# The depth camera's narrower view (f = 575.8) lies in the middle of the colour camera's (f = 525). Starts
# are in 1/256 pixel, and the slope in 1/32768.
REGISTRATION_START, REGISTRATION_SLOPE = (7086, 5303), -2890

# The worst that users report of later models. Tests shorten these times.
REPORTED_WAYS = {"reset_ms": 5000, "reset_away_ms": 10000, "boot_away_ms": 3000}


def _integers(*names, kind=ctypes.c_int32):
    return [(name, kind) for name in names]


class Unit(ctypes.Structure):
    """One Kinect's switches, as tests/emulator/board.h describes them."""

    _fields_ = [("serial", ctypes.c_char * 32), ("film_path", ctypes.c_char * 256),
                *_integers("model", "plugging", "missing", "forbidden", "busy", "mute", "webcam_driver",
                           "calibration"),
                ("registration_start", ctypes.c_int32 * 2), *_integers("registration_slope", "start_lines"),
                ("acceleration", ctypes.c_int32 * 3),
                *_integers("firmware", "reset_ms", "reset_away_ms", "reset_loses_firmware",
                           "rejects_firmware", "boot_away_ms", "keep_alive_ms"),
                *_integers("silent", "lossy", "loss_every", "loss_first", "loss_length", "loss_ppm",
                           "first_ticks", "colour_skew_ticks", "colour_period_ticks", "strict_bus"),
                *_integers("stream_starts", "unanswered_polls", "ticks", "tilt_commands", "tilt_half_deg",
                           "led", "uploads", "upload_hash", "resets", "opens_during_boot", "audio_plugging"),
                *_integers("audio_back_ns", "boot_end_ns", "led_deadline_ns", "epoch_ns",
                           kind=ctypes.c_int64)]

    def set(self, **switches):
        for name, value in switches.items():
            assert hasattr(self, name), name
            setattr(self, name, value)

    def unplug(self):
        self.missing = ALL_PARTS
        self.plugging += 1

    def plug(self):
        self.missing = 0

    def point(self, up):
        """Sets the accelerometer, whose axes are left, up and forward, from `up` in the optical frame."""
        self.acceleration[:] = [round(COUNTS_PER_G * value) for value in (-up[0], -up[1], up[2])]


class Board(ctypes.Structure):
    _fields_ = [("wall_step_s", ctypes.c_int64), ("units", Unit * 2)]


class Emulator:
    """A USB with nothing on it. A program sees it when run with `env` added to its environment."""

    def __init__(self, folder):
        path = Path(folder) / "board"
        path.write_bytes(bytes(ctypes.sizeof(Board)))
        with open(path, "r+b") as file:
            self.board = Board.from_buffer(mmap.mmap(file.fileno(), 0))
        self.env = {"LD_PRELOAD": str(BUILD / "tests/emulator/libkinect_emulator.so"),
                    "KINECT_EMULATOR_BOARD": str(path),
                    "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}

    def add(self, film, model=1414, up=LEVEL, **switches):
        """Plugs in a Kinect that plays the film in a loop. Keywords set its switches first."""
        index = sum(unit.model != 0 for unit in self.board.units)
        unit = self.board.units[index]
        unit.set(serial=f"A0036690123{index}".encode(), film_path=os.fsencode(film), webcam_driver=True,
                 registration_start=REGISTRATION_START, registration_slope=REGISTRATION_SLOPE,
                 colour_skew_ticks=-11 * TICKS_PER_S // 1000, colour_period_ticks=COLOUR_PERIOD_TICKS,
                 boot_away_ms=300)
        unit.set(**switches)
        unit.point(up)
        unit.model = model
        return unit


def _seen_by_depth_camera(depth_mm):
    """Undoes libfreenect's registration. The shift to the colour camera depends on the depth that is sought,
    so this follows it to a fixed point; where there is none, only the depth camera sees the surface."""
    scale = 1 + REGISTRATION_SLOPE / 32768
    columns = np.arange(WIDTH) * scale + 1 + REGISTRATION_START[0] / 256
    rows = (np.arange(1, HEIGHT + 1) * scale + REGISTRATION_START[1] / 256).astype(int)
    in_rows = depth_mm[rows].astype(np.float32)
    found_mm = np.full((HEIGHT, WIDTH), 1200, np.float32)
    for _ in range(4):
        guess_mm = np.where(found_mm > 0, found_mm, 1200)
        shifted = (columns + 11.516 * (1 - 1200 / guess_mm) + 0.375).astype(int)
        found_mm = np.take_along_axis(in_rows, shifted.clip(0, WIDTH - 1), axis=1)
    return np.where(abs(found_mm - guess_mm) < 0.05 * guess_mm, found_mm, 0)


def _disparities(depth_mm):
    raw = np.rint(800 + 4 * ((7.5 - 9000 / np.maximum(depth_mm, 1)) / 0.1042 + 0.375))
    return np.where((raw >= 0) & (raw <= FARTHEST_RAW_DEPTH), raw, NO_RAW_DEPTH)


def packed(disparities):
    """Eleven bits each, high bits first."""
    return np.packbits(np.unpackbits(disparities.astype(">u2").view(np.uint8)).reshape(-1, 16)[:, 5:])


def _bayer(rgb):
    mosaic = rgb[..., 1].copy()
    mosaic[0::2, 1::2] = rgb[0::2, 1::2, 0]
    mosaic[1::2, 0::2] = rgb[1::2, 0::2, 2]
    return mosaic


def film_of_frames(frames, path):
    """Writes pairs of registered depth (mm) and RGB, at 640x480, as a Kinect would send them."""
    with open(path, "wb") as film:
        for depth_mm, rgb in frames:
            film.write(packed(_disparities(_seen_by_depth_camera(depth_mm))).tobytes())
            film.write(_bayer(rgb).tobytes())
    return path


def film_of_scene(scene, path, count=None):
    """From the first frames of a scene folder whose depth is in millimetres."""
    def read(depth_path):
        colour_path = next((Path(scene) / "rgb").glob(depth_path.stem + ".*"))
        return [np.array(image.resize((WIDTH, HEIGHT), Image.NEAREST))
                for image in (Image.open(depth_path), Image.open(colour_path).convert("RGB"))]

    return film_of_frames(map(read, sorted((Path(scene) / "depth").glob("*.png"))[:count]), path)


def up_of_scene(scene):
    """Against gravity in a scene folder's first frame; that of a level camera if the folder does not say."""
    first = next(iter(json.loads((Path(scene) / "scene_camera.json").read_text()).values()))
    return first["cam_R_w2c"][2::3] if "cam_R_w2c" in first else LEVEL


def film_of_walls(walls, path):
    """A frame for each pair of distance (mm) and shade of grey."""
    return film_of_frames([(np.full((HEIGHT, WIDTH), mm), np.full((HEIGHT, WIDTH, 3), grey, np.uint8))
                           for mm, grey in walls], path)


def film_of_wall(path):
    return film_of_walls([(1500, 128)], path)


def main():
    parser = argparse.ArgumentParser(description="Runs a program over emulated Kinects.")
    parser.add_argument("--scene", default="simulator", help="a scene folder, or a source to make one from")
    parser.add_argument("--seconds", type=int, default=2, help="how much of it is played, in a loop")
    parser.add_argument("--model", type=int, choices=(1414, 1473, KINECT_FOR_WINDOWS), action="append")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    with Sandbox() as sandbox:
        scene = Path(options.scene)
        if not scene.is_dir():
            scene = sandbox.folder / "scene"
            sandbox.run("kinectlab", "convert", options.scene, scene, "--end", options.seconds)
        film = film_of_scene(scene, sandbox.folder / "film", 30 * options.seconds)
        emulator = Emulator(sandbox.folder)
        for model in options.model or [1414]:
            emulator.add(film, model, up_of_scene(scene), **REPORTED_WAYS)
        process = subprocess.Popen(options.command, env={**os.environ, **emulator.env})
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the program gets it too, and decides
        return process.wait()


if __name__ == "__main__":
    sys.exit(main())
