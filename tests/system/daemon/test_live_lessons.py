"""Teaching the running daemon, and keeping what it has learnt."""

import base64
import io
import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from PIL import Image

import schemas
from harness import DEADLINE_S, ROOT, program
from taught_room import best, distance_m, finished_job, labels

MUG_BOX = {"x": 260, "y": 255, "width": 115, "height": 105}


def start(sandbox, source, *arguments):
    daemon = sandbox.daemon("--source", source, "--loop", "--detectors", "objects", *arguments)
    daemon.wait_status(lambda status: status["capture"]["frames"] > 0)
    return daemon


def install_mug(sandbox, taught_room):
    (sandbox.state_dir / "models").mkdir(parents=True)
    return shutil.copy(taught_room.models / "mug.kdm", sandbox.state_dir / "models/mug.kdm")


def taught(daemon):
    return [model["label"] for model in daemon.ask("models")["models"] if model["origin"] == "taught"]


def test_an_object_taught_through_kinectctl_is_found_and_outlives_a_restart(sandbox):
    daemon = start(sandbox, "simulator:mug", "--learn-time", 1, "--end", 0.3)
    subscriber = daemon.subscribe("detections.")
    daemon.ctl("learn", "my mug")
    before = best(subscriber.receive(where=labels), "my mug")
    assert daemon.stop() == 0

    daemon = start(sandbox, "simulator:mug", "--end", 0.3)
    assert distance_m(best(daemon.subscribe("detections.").receive(where=labels), "my mug"), before) < 0.02
    assert daemon.request("learn", name="my mug")["error"] == "exists"


@pytest.mark.threads
def test_a_lesson_reports_progress_and_leaves_no_gap(sandbox, taught_room):
    carton = sandbox.new_path("models")
    carton.mkdir()
    shutil.copy(taught_room.models / "carton.kdm", carton)
    daemon = start(sandbox, taught_room.scene, "--models", carton, "--learn-time", 1)
    subscriber = daemon.subscribe("detections.")
    messages = [subscriber.receive()]
    reply = daemon.ask("learn", name="mug", box=MUG_BOX)
    job = finished_job(daemon, reply)
    assert (job["state"], job["progress"], job["command"], job["name"]) == ("done", 1, "learn", "mug"), job
    while "mug" not in labels(messages[-1]):
        messages.append(subscriber.receive())
    assert [message["seq"] - messages[0]["seq"] for message in messages] == list(range(len(messages)))
    assert all("carton" in labels(message) for message in messages)
    assert distance_m(best(messages[-1], "mug"), taught_room.true(messages[-1]["frame"], "mug")) < 0.03
    for command in "learn", "forget":
        assert str(carton) in daemon.request(command, name="carton")["reason"]


def gathering(daemon):
    """The newest job, once it has a view."""
    status = daemon.wait_status(lambda status: status["jobs"] and status["jobs"][-1].get("views")
                                and status["jobs"][-1]["gathering"])
    return schemas.check("status", status)["jobs"][-1]


@pytest.mark.threads
def test_a_lesson_shows_its_outline_until_it_is_cancelled_or_done(sandbox, taught_room):
    daemon = start(sandbox, taught_room.scene, "--learn-time", 600, "--labels", "chair", "--rate", 0.3)
    assert daemon.request("learn_done")["error"] == "not_found"
    reply = daemon.ask("learn", name="mug", box=MUG_BOX)
    job = gathering(daemon)
    true, outline = taught_room.true(0, "mug")["box2d"], np.array(job["outline"])
    assert outline.min(axis=0) == pytest.approx([true["x"], true["y"]], abs=12)
    assert np.ptp(outline, axis=0) == pytest.approx([true["width"], true["height"]], abs=16)
    assert 500 < job["remaining_s"] <= 600
    daemon.ctl("lesson", "cancel")
    assert finished_job(daemon, reply)["state"] == "cancelled"
    assert not [path for path in sandbox.state_dir.rglob("*") if path.is_file()]

    daemon.ask("learn", name="mug", box=MUG_BOX)
    gathering(daemon)
    assert "leave it out of the search" in daemon.ctl("lesson", "done").stderr
    assert taught(daemon) == ["mug"]


@pytest.mark.parametrize("key, exit_code, state", [(b"\n", 0, "done"), (b"\x03", 1, "cancelled")])
def test_enter_ends_a_lesson_and_ctrl_c_cancels_it(sandbox, taught_room, key, exit_code, state):
    daemon = start(sandbox, taught_room.scene, "--learn-time", 600, "--rate", 0.3)
    keyboard, terminal = os.openpty()
    command = ["setsid", "--ctty", "--wait", program("kinectctl"), "--runtime-dir", daemon.runtime_dir,
               "learn", "mug", "--box", ",".join(map(str, MUG_BOX.values()))]
    with subprocess.Popen(command, stdin=terminal, env=sandbox.env) as client:
        gathering(daemon)
        os.write(keyboard, key)
        assert client.wait(DEADLINE_S) == exit_code
    os.close(keyboard)
    os.close(terminal)
    assert daemon.status()["jobs"][0]["state"] == state


def test_a_lesson_that_outlasts_its_replay_is_kept(sandbox, taught_room):
    daemon = sandbox.daemon("--source", taught_room.scene, "--detectors", "none", "--rate", 0.001)
    daemon.wait_status(lambda status: status["capture"]["frames"] > 0)
    daemon.ask("learn", name="mug", box=MUG_BOX)
    daemon.ask("set", key="rate", value=1)
    assert daemon.wait() == 0 and (sandbox.state_dir / "models/mug.kdm").exists()


@pytest.mark.threads
def test_every_change_searches_the_paused_frame_again(sandbox, taught_room):
    daemon = sandbox.daemon("--source", taught_room.scene, "--detectors", "objects", "--wait-for-subscriber")
    daemon.ask("step")
    subscriber = daemon.subscribe("detections.objects")
    daemon.wait_status(lambda status: status["capture"]["frames"] == 1)
    for request, expected in [({"command": "learn", "name": "mug", "box": MUG_BOX}, {"mug"}),
                              ({"command": "forget", "name": "mug"}, set()),
                              ({"command": "restore", "name": "mug"}, {"mug"}),
                              ({"command": "set", "key": "objects-range", "value": "2,3"}, set()),
                              ({"command": "reload"}, {"mug"})]:
        daemon.ask(**request)
        assert subscriber.receive(where=lambda message: labels(message) == expected)["frame"] == 0
        daemon.wait_status(lambda status: all(job["state"] == "done" for job in status["jobs"]))


@pytest.mark.threads
def test_a_thumbnail_shows_the_view_or_the_mesh(sandbox, taught_room):
    daemon = sandbox.daemon("--source", taught_room.scene, "--wait-for-subscriber", "--detectors", "none",
                            "--models", ROOT / "tests/fixtures/objects-v1")
    for label in "bottle", "carton":
        reply = schemas.check("reply", daemon.ask("thumbnail", name=label))
        pixels = np.array(Image.open(io.BytesIO(base64.b64decode(reply["png"], validate=True))))
        is_object = (pixels != pixels[0, 0]).any(axis=2)
        assert pixels.shape == (96, 96, 3) and is_object[48, 48] and 0.1 < is_object.mean() < 0.9
    assert daemon.request("thumbnail", name="chair")["error"] == "not_found"


def test_a_lesson_that_fails_says_why(sandbox):
    daemon = start(sandbox, "simulator:wall,320x240", "--learn-time", 0.2)
    job = finished_job(daemon, daemon.ask("learn", name="nothing"))
    assert job["state"] == "failed" and "surface" in job["message"]
    assert taught(daemon) == []


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_lesson_that_is_cut_short_leaves_the_earlier_model_whole(sandbox, taught_room, how):
    model = install_mug(sandbox, taught_room)
    daemon = start(sandbox, "simulator:teapot")
    daemon.ask("learn", name="mug", mode="replace")
    daemon.wait_status(lambda status: status["jobs"][0]["views"] > 0)
    assert daemon.request("learn", name="other")["error"] == "busy"
    daemon.stop(how)
    assert model.read_bytes() == (taught_room.models / "mug.kdm").read_bytes()
    assert labels(sandbox.detect(taught_room.scene, "--end", 0.01, "--detectors", "objects")[0]) == {"mug"}
    [job] = start(sandbox, taught_room.scene).status()["jobs"]
    assert (job["command"], job["name"], job["state"]) == ("learn", "mug", "failed")
    assert "teach it again" in job["message"] and start(sandbox, taught_room.scene).status()["jobs"] == []


@pytest.mark.heavy
@pytest.mark.parametrize("delay_s", [0, 0.01, 0.03, 0.06])
def test_a_kill_while_a_lesson_is_stored_loses_nothing(sandbox, taught_room, delay_s):
    earlier = install_mug(sandbox, taught_room).read_bytes()
    daemon = start(sandbox, taught_room.scene, "--learn-time", 0.1)
    daemon.ask("learn", name="mug", mode="add", box=MUG_BOX)
    while (job := daemon.status()["jobs"][0])["state"] == "running" and "building" not in job["message"]:
        continue
    time.sleep(delay_s)
    daemon.stop(signal.SIGKILL)
    assert earlier in [path.read_bytes() for path in (sandbox.state_dir / "models").rglob("*.kdm")]
    assert labels(sandbox.detect(taught_room.scene, "--end", 0.01, "--detectors", "objects")[0]) == {"mug"}


def test_forget_restore_and_purge(sandbox, taught_room):
    model = install_mug(sandbox, taught_room)
    daemon = start(sandbox, taught_room.scene)
    finished_job(daemon, daemon.ask("forget", name="mug"))
    assert (taught(daemon), daemon.ask("models")["forgotten"]) == ([], ["mug"])
    assert daemon.status()["detectors"] == {}

    finished_job(daemon, daemon.ask("restore", name="mug"))
    assert (taught(daemon), daemon.ask("models")["forgotten"]) == (["mug"], [])
    assert model.read_bytes() == (taught_room.models / "mug.kdm").read_bytes()
    assert labels(daemon.subscribe("detections.").receive()) == {"mug"}

    finished_job(daemon, daemon.ask("forget", name="mug", purge=True))
    assert daemon.request("restore", name="mug")["error"] == "not_found"
    assert [path for path in sandbox.state_dir.rglob("*") if path.is_file()] == []


def test_reload_takes_up_what_the_lab_taught(sandbox, taught_room):
    daemon = start(sandbox, taught_room.scene)
    sandbox.run("kinectlab", "learn", "bottle", "--from", taught_room.scene, "--object", 3)
    assert finished_job(daemon, daemon.ask("reload"))["state"] == "done"
    assert labels(daemon.subscribe("detections.").receive()) == {"bottle"}
