"""kinectlab doctor over the emulated USB. test_kinect.py holds its diagnoses to the daemon's."""

import math
import re

import pytest

from emulator import (AUDIO, CAMERA, DEPTH, KINECT_FOR_WINDOWS, MOTOR, REGISTRATION_START,
                      film_of_scene, up_of_scene)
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
    assert good.serial.decode() in second and "0 damaged, 0 lost" in second and "available" in second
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
    rig.kinect(lossy=DEPTH, loss_every=5, loss_first=100, loss_length=10)
    done = rig.doctor()
    assert done.returncode == 1 and "packet loss" in done.stdout and "USB controller" in done.stdout


def test_a_running_daemon_is_named_and_left_alone(sandbox):
    rig = Rig(sandbox)
    unit = rig.kinect()
    daemon = rig.daemon()
    daemon.wait_status(lambda status: status["state"] == "streaming")
    assert "in use by another program" in rig.doctor().stdout
    assert daemon.status()["state"] == "streaming" and unit.stream_starts == 1


def test_an_audio_device_that_is_away_after_its_reset_is_waited_for(sandbox):
    rig = Rig(sandbox)
    rig.kinect(1473, firmware=True, reset_away_ms=2800)
    assert "tilt, LED and gravity: available" in rig.doctor().stdout


def figure(report, pattern):
    return float(re.search(pattern.replace("#", r"([-+\d.]+)"), report)[1])


def test_the_report_measures_what_is_wrong_with_a_unit(sandbox):
    rig, scene = Rig(sandbox), sandbox.new_path("scene")
    sandbox.run("kinectlab", "convert", "simulator:still", scene, "--end", 0.01)
    x, y, z = up_of_scene(scene)
    cos, sin = math.cos(math.radians(6)), math.sin(math.radians(6))
    unit = rig.add(film_of_scene(scene, sandbox.new_path("film")), 1473,
                   up=(x, cos * y - sin * z, sin * y + cos * z), firmware=True, reset_ms=400, loss_ppm=1000,
                   registration_start=(REGISTRATION_START[0] + 5 * 256, REGISTRATION_START[1] - 3 * 256))
    done = rig.doctor("--report", "--seconds", 2)
    report = done.stdout
    assert done.returncode == 0 and "Kinect 1473" in report and unit.serial.decode() not in report
    assert figure(report, "open: # s") > 0.4
    assert "2002155 ticks apart" in report and "1997580 ticks apart" in report
    assert 0.03 < figure(report, "depth: .* #% of packets") < 0.3
    assert figure(report, "line by # ms rms") >= 0 and figure(report, "to frame: # ms median") > 30
    assert 0.3 < figure(report, "noise: # mm") / figure(report, "about # mm is usual") < 1.5
    assert figure(report, "rightwards: colour lies # px") == pytest.approx(-5, abs=1)
    assert figure(report, "downwards: colour lies # px") == pytest.approx(3, abs=1)
    assert figure(report, "gravity: # degrees") == pytest.approx(6, abs=0.7)


def test_the_report_says_what_the_scene_does_not_show_and_names_no_home(sandbox):
    rig = Rig(sandbox)
    rig.kinect(1473)
    (sandbox.folder / ".libfreenect").mkdir()
    (sandbox.folder / ".libfreenect/audios.bin").touch()
    report = rig.doctor("--report", "--seconds", 2).stdout
    assert "audios.bin is cut short" in report and str(sandbox.folder) not in report
    assert report.count("not measured") == 2 and "the accelerometer gave no reading" in report
    assert figure(report, "plane at # m") == pytest.approx(1.5, abs=0.01)
