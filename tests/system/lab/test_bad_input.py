"""Bad input gets one line that names the cause, and odd input is ordinary."""

import shutil
import socket

import numpy as np
import pytest

from taught_room import SMALL_ROOM, best, distance_m, edit_image, edit_json, labels

DEPTH, COLOUR, MASK = "depth/000000.png", "rgb/000000.png", "mask_visib/000000_000000.png"


def set_camera(scene, index, value):
    def change(entries):
        entries["0"]["cam_K"][index] = value
        return entries

    edit_json(scene / "scene_camera.json", change)


def truncate(path):
    path.write_bytes(path.read_bytes()[:path.stat().st_size // 2])


def daemon_refusal(sandbox, *arguments):
    return sandbox.refusal("kinectd", "--source", SMALL_ROOM, "--detectors", "none",
                           "--publish", f"ipc://{sandbox.new_path('publish')}", *arguments)


@pytest.mark.parametrize("spoil, named", [
    (lambda scene: (scene / DEPTH).unlink(), "depth"),
    (lambda scene: truncate(scene / DEPTH), DEPTH),
    (lambda scene: truncate(scene / COLOUR), COLOUR),
    (lambda scene: edit_image(scene / COLOUR, lambda pixels: pixels[:100]), "640x100"),
    (lambda scene: set_camera(scene, 0, 1e9), "absurd"),
    (lambda scene: set_camera(scene, 4, -525), "absurd"),
    (lambda scene: truncate(scene / "scene_camera.json"), "scene_camera.json"),
], ids=["missing", "cut depth", "cut colour", "sizes", "huge focal length", "negative focal length",
        "cut index"])
def test_a_spoilt_scene_is_named(sandbox, taught_room, spoil, named):
    scene = taught_room.copy(sandbox, frames=1)
    spoil(scene)
    assert named in sandbox.refusal("kinectlab", "detect", scene, *taught_room.objects)
    daemon = sandbox.daemon("--source", scene, *taught_room.objects, wait=False)
    assert daemon.wait() == 1
    assert named in daemon.log.splitlines()[-1]


@pytest.mark.parametrize("value", [0, 255], ids=["empty", "full"])
def test_a_useless_mask_loses_no_model(sandbox, taught_room, value):
    scene = taught_room.copy(sandbox, frames=1)
    models = shutil.copytree(taught_room.models, sandbox.new_path("models"))
    edit_image(scene / MASK, lambda pixels: np.full_like(pixels, value))
    assert "mask" in sandbox.refusal("kinectlab", "learn", "mug", "--replace", "--models", models,
                                     "--from", scene, "--object", 1)
    assert (models / "mug.kdm").read_bytes() == (taught_room.models / "mug.kdm").read_bytes()


def test_the_daemon_skips_a_damaged_model_and_runs_the_rest(sandbox, taught_room):
    models = shutil.copytree(taught_room.models, sandbox.new_path("models"))
    truncate(models / "carton.kdm")
    damaged = (models / "carton.kdm").read_bytes()
    (models / "empty.kdm").touch()
    arguments = ("--models", models, "--detectors", "objects")
    assert "carton.kdm" in sandbox.refusal("kinectlab", "detect", taught_room.scene, *arguments)
    daemon = sandbox.daemon("--source", taught_room.scene, "--loop", *arguments)
    assert labels(daemon.subscribe("detections.").receive()) == {"mug"}
    assert [model["name"] for model in daemon.status()["damaged"]] == ["carton", "empty"]
    assert daemon.log.count("carton.kdm") == 1
    assert (models / "carton.kdm").read_bytes() == damaged


def test_a_port_in_use_is_named(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        endpoint = f"tcp://127.0.0.1:{taken.getsockname()[1]}"
        assert f"{endpoint}: the port is in use" in daemon_refusal(sandbox, "--publish", endpoint)


def test_a_socket_never_replaces_a_file(sandbox):
    notes = sandbox.new_path("notes")
    notes.write_text("keep me")
    assert "not a socket" in daemon_refusal(sandbox, "--frames", f"ipc://{notes}")
    assert notes.read_text() == "keep me"


@pytest.mark.parametrize("arguments, cause", [
    (("--source", "no such folder"), "no such folder"),
    (("--models", "no such folder"), "no such folder"),
    (("--as-recorded",), "stores no detections"),
    (("--intrinsics", "1e5,1e5,0,0"), "focal"),
    (("--frames", "tcp://127.0.0.1:*"), "--client-keys"),
    (("--control", "tcp://127.0.0.1:*"), "--client-keys"),
    (("--publish", "tcp://127.0.0.1:*", "--secure-publish"), "--client-keys"),
    (("--control", "ipc://@open-to-all"), "permissions"),
    (("--control", "ipc:///" + "long" * 30), "107 bytes"),
])
def test_what_cannot_start_says_why(sandbox, arguments, cause):
    assert cause in daemon_refusal(sandbox, *arguments)


@pytest.mark.parametrize("image, quality", [(DEPTH, "no_depth"), (COLOUR, "dark")])
def test_blindness_is_not_an_empty_room(sandbox, taught_room, image, quality):
    scene = taught_room.copy(sandbox, frames=1)
    edit_image(scene / image, np.zeros_like)
    messages = sandbox.detect(scene, "--models", taught_room.models, "--detectors", "objects,furniture")
    assert [message["quality"] for message in messages] == [quality, "no_depth" if image == DEPTH else "ok"]


def test_depth_alone_sees_in_the_dark(sandbox, taught_room):
    scene = taught_room.copy(sandbox, frames=1)
    edit_image(scene / COLOUR, np.zeros_like)
    message, = sandbox.detect(scene, *taught_room.objects, "--modalities", "depth", "--min-score", 0)
    assert message["quality"] == "ok"
    assert distance_m(best(message, "mug"), taught_room.true(0, "mug")) < 0.03


@pytest.mark.parametrize("width, height", [(333, 347), (37, 23), (1, 1)])
def test_odd_sizes_and_cut_objects_are_ordinary(sandbox, taught_room, width, height):
    scene = taught_room.copy(sandbox, frames=1)
    for image in DEPTH, COLOUR:
        edit_image(scene / image, lambda pixels: pixels[:height, :width])
    if width < 320:
        for index, value in (0, width), (2, width / 2), (4, width), (5, height / 2):
            set_camera(scene, index, value)
    messages = sandbox.detect(scene, "--models", taught_room.models, "--detectors", "objects,furniture",
                              "--min-score", 0, "--pictures", sandbox.new_path("pictures"))
    assert messages[0]["camera"]["width"] == width
    for box in (found["box2d"] for message in messages for found in message["detections"]):
        assert 0 <= box["x"] <= width - box["width"] and 0 <= box["y"] <= height - box["height"]
    if width > 320:
        assert best(messages[0], "mug")["box2d"]["x"] == pytest.approx(283, abs=12)
