"""Tilt, the LED and gravity, on each model of emulated Kinect."""

import random
import struct
import subprocess
import sys

import pytest

from emulator import AUDIO, COLOUR, KINECT_FOR_WINDOWS, MOTOR, REPORTED_WAYS
from harness import DEADLINE_S, wait_until
from kinect_rig import Rig, wait_frames, wait_state

UP = 0.1, -0.9, -0.424
GREEN, RED = 3, 4  # on later models

LIBFREENECT_UPLOAD = """
import ctypes
library, context, device = ctypes.CDLL("libfreenect.so"), ctypes.c_void_p(), ctypes.c_void_p()
AUDIO = 4
library.freenect_init(ctypes.byref(context), None)
library.freenect_select_subdevices(context, AUDIO)
library.freenect_open_device(context, ctypes.byref(device), 0)
"""


def start(sandbox, model, env=None, **switches):
    rig = Rig(sandbox)
    unit = rig.kinect(model, up=UP, **switches)
    daemon = rig.daemon(env=env)
    wait_state(daemon, "streaming")
    return unit, daemon, sandbox.subscribe(daemon.frames, "frames.raw", conflate=1)


def refusal(daemon, *arguments):
    done = daemon.ctl("--timeout", DEADLINE_S, *arguments, check=False)
    assert done.returncode > 0 and len(done.stderr.splitlines()) == 1, done
    return done.stderr


@pytest.mark.parametrize("model, red", [(1414, 2), (1473, RED), (KINECT_FOR_WINDOWS, RED)])
def test_tilt_led_and_gravity(sandbox, model, red):
    unit, daemon, frames = start(sandbox, model, firmware=True)
    assert frames.receive()["up"] == pytest.approx(UP, abs=0.005)
    assert "-31 to 31" in refusal(daemon, "tilt", 45)
    assert "blink-green" in refusal(daemon, "led", "purple")
    assert unit.tilt_commands == 0
    daemon.ctl("--timeout", DEADLINE_S, "tilt", -12)
    daemon.ctl("--timeout", DEADLINE_S, "led", "red")
    wait_until(lambda: (unit.tilt_half_deg, unit.led) == (-24, red))
    unit.point((0, -1, 0))
    frames.receive(where=lambda frame: frame["up"] == pytest.approx((0, -1, 0), abs=0.02))

    unit.unplug()
    unit.led = 0
    unit.plug()
    wait_until(lambda: unit.led == red, "the LED to be set again")
    assert unit.tilt_commands == 1


@pytest.mark.parametrize("model, switches, words", [
    (1473, {}, "audios.bin"),
    (1414, {"forbidden": MOTOR}, "plugdev"),
    (1414, {"mute": MOTOR}, "does not answer"),
])
def test_without_a_motor_frames_come_and_commands_say_why_not(sandbox, model, switches, words):
    unit, daemon, frames = start(sandbox, model, **switches)
    assert "up" not in frames.receive()
    wait_until(lambda: words in daemon.request("tilt", degrees=5).get("reason", ""), "a refusal")
    if model == 1414:
        assert words in refusal(daemon, "led", "red")
    else:
        daemon.ask("led", colour="red")
        wait_until(lambda: unit.led == RED, "the LED, which needs no firmware")
    assert wait_frames(daemon, 5)["state"] == "streaming" and unit.tilt_commands == 0


@pytest.mark.parametrize("ways", [{"reset_ms": 5500, "reset_away_ms": 1000},
                                  pytest.param(REPORTED_WAYS, marks=pytest.mark.long)])
def test_a_slow_reset_of_the_audio_device_is_waited_out(sandbox, ways):
    unit, daemon, frames = start(sandbox, KINECT_FOR_WINDOWS, firmware=True, **ways)
    frames.receive(where=lambda frame: "up" in frame)
    assert (unit.resets, unit.stream_starts) == (1, 1) and "no tilt" not in daemon.log


def test_a_kinect_keeps_its_serial_while_its_audio_device_is_away(sandbox):
    rig = Rig(sandbox)
    unit = rig.kinect(1473, firmware=True, reset_away_ms=600_000, silent=COLOUR)
    daemon = rig.daemon("--source", f"kinect:{unit.serial.decode()}")
    wait_until(lambda: unit.stream_starts == 2, "a reopening")
    unit.silent = 0
    assert wait_state(daemon, "streaming")["sensor"] == unit.serial.decode()
    assert "off the bus" in refusal(daemon, "tilt", 5)


def test_the_led_is_set_without_firmware_so_that_the_kinect_stays_on_the_bus(sandbox):
    unit, daemon, _ = start(sandbox, 1473, reset_away_ms=500, keep_alive_ms=2000)
    assert wait_frames(daemon, 75)["state"] == "streaming"
    assert (unit.led, unit.plugging, unit.stream_starts) == (GREEN, 0, 1)


def write_firmware(sandbox, kept_bytes=None):
    """Returns the environment in which it is found."""
    size = 40000
    # Magic, four parts of a version, base address, size and entry point.
    header = struct.pack("<I4H3I", 0xca77f00d, 0, 1, 0, 0, 0x80000, size, 0x80030)
    (sandbox.folder / "audios.bin").write_bytes((header + random.Random(0).randbytes(size))[:kept_bytes])
    return {"LIBFREENECT_FIRMWARE_PATH": str(sandbox.folder)}


@pytest.mark.parametrize("model", [1473, KINECT_FOR_WINDOWS])
def test_firmware_is_uploaded_as_libfreenect_does_it(sandbox, model):
    rig = Rig(sandbox)
    unit = rig.kinect(model)
    env = write_firmware(sandbox)
    subprocess.run([sys.executable, "-c", LIBFREENECT_UPLOAD], env={**sandbox.env, **rig.env, **env},
                   check=True, timeout=60)
    theirs = unit.upload_hash
    assert theirs and unit.firmware

    unit.set(firmware=False, upload_hash=0)
    daemon = rig.daemon(env=env)
    sandbox.subscribe(daemon.frames, "frames.raw").receive(where=lambda frame: "up" in frame)
    assert unit.upload_hash == theirs


def test_the_camera_is_opened_once_the_firmware_has_started(sandbox):
    unit, _, frames = start(sandbox, 1473, env=write_firmware(sandbox), boot_away_ms=800)
    assert "up" in frames.receive() and (unit.uploads, unit.opens_during_boot) == (1, 0)


@pytest.mark.parametrize("switches", [{"missing": AUDIO}, {"forbidden": AUDIO}, {"busy": AUDIO}])
def test_firmware_is_uploaded_when_the_audio_device_comes_late(sandbox, switches):
    unit, daemon, frames = start(sandbox, 1473, env=write_firmware(sandbox), **switches)
    assert "its audio device" in refusal(daemon, "tilt", 5)
    unit.set(**dict.fromkeys(switches, 0))
    frames.receive(where=lambda frame: "up" in frame)
    assert (unit.uploads, unit.stream_starts) == (1, 1)


def test_firmware_that_the_reset_wipes_is_uploaded_again(sandbox):
    unit, _, frames = start(sandbox, 1473, env=write_firmware(sandbox), reset_away_ms=300,
                            reset_loses_firmware=True)
    frames.receive(where=lambda frame: "up" in frame)
    assert (unit.uploads, unit.stream_starts) == (2, 1)


def test_firmware_is_taken_up_when_the_file_appears(sandbox):
    _, _, frames = start(sandbox, 1473, env={"LIBFREENECT_FIRMWARE_PATH": str(sandbox.folder)})
    write_firmware(sandbox)
    frames.receive(where=lambda frame: "up" in frame)


def test_firmware_that_does_not_start_is_given_up_and_named(sandbox):
    unit, daemon, _ = start(sandbox, 1473, env=write_firmware(sandbox), rejects_firmware=True)
    assert "has not started the firmware" in refusal(daemon, "tilt", 5) and unit.uploads == 3


@pytest.mark.parametrize("kept_bytes", [0, 10, 20000])
def test_damaged_firmware_is_named_and_not_sent(sandbox, kept_bytes):
    unit, daemon, _ = start(sandbox, 1473, env=write_firmware(sandbox, kept_bytes))
    assert "audios.bin is cut short" in refusal(daemon, "tilt", 5) and unit.upload_hash == 0
