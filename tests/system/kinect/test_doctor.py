"""kinectlab doctor over the emulated USB. test_kinect.py holds its diagnoses to the daemon's."""

import pytest

from emulator import AUDIO, CAMERA, DEPTH, KINECT_FOR_WINDOWS, MOTOR
from kinect_rig import Rig


def test_nothing_plugged_in(sandbox):
    assert "no Kinect is plugged in" in sandbox.refusal("kinectlab", "doctor", env=Rig(sandbox).env)


def test_each_unit_is_judged_by_itself(sandbox):
    rig = Rig(sandbox)
    rig.kinect(forbidden=CAMERA)
    good = rig.kinect()
    done = rig.doctor()
    first, second = done.stdout.split("\nKinect 1414 at ")
    assert "forbidden" in first and "plugdev" in first
    assert good.serial.decode() in second and "60 frames whole, 0 lost" in second and "available" in second
    assert done.returncode == 1 and "1 of 2" in done.stderr
    assert good.tilt_commands == 0


@pytest.mark.parametrize("model, switches, words", [
    (KINECT_FOR_WINDOWS, {}, "audios.bin"),
    (1414, {"forbidden": MOTOR}, "plugdev"),
    (1473, {"firmware": True, "mute": AUDIO}, "does not answer"),
])
def test_a_motor_problem_is_told_and_is_no_failure(sandbox, model, switches, words):
    rig = Rig(sandbox)
    rig.kinect(model, **switches)
    done = rig.doctor()
    assert done.returncode == 0 and "no tilt" in done.stdout and words in done.stdout


def test_packet_loss(sandbox):
    rig = Rig(sandbox)
    rig.kinect(lossy=DEPTH, loss_every=5, loss_first=100, loss_length=2)
    done = rig.doctor()
    assert done.returncode == 1 and "packet loss" in done.stdout and "USB controller" in done.stdout


def test_a_running_daemon_is_named_and_left_alone(sandbox):
    rig = Rig(sandbox)
    unit = rig.kinect()
    daemon = rig.daemon()
    daemon.wait_status(lambda status: status["state"] == "streaming")
    assert "in use by another program" in rig.doctor().stdout
    assert daemon.status()["state"] == "streaming" and unit.stream_starts == 1
