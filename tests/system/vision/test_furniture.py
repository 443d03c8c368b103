"""The shipped furniture model, through kinectlab and the daemon."""

import json
import struct
import subprocess
import sys
from zipfile import ZipFile

import numpy as np
import pytest

import furniture_rig as rig
import schemas
from harness import ROOT, SHARED, json_lines

FURNITURE = "--detectors", "furniture"
HEIGHTS_M = 0.35, 0.6, 1, 1.4, 1.8, 2.3
EXEMPLAR_START = 36  # in the member "classes": after the evidence's weights, a bias and a count


def detections(messages):
    return [message["detections"] for message in messages]


@pytest.mark.parametrize("gravity", [True, False])
def test_chairs_and_tables_are_boxed_from_any_height(sandbox, gravity):
    scene = sandbox.new_path("rooms")
    truth = rig.write_rooms(scene, [rig.chair, rig.table], HEIGHTS_M, gravity=gravity)
    messages = sandbox.detect(scene, *FURNITURE)
    assert [message["floor"]["offset"] for message in messages] == pytest.approx(HEIGHTS_M, abs=0.04)
    pairs, others = rig.pair_up(truth, messages)
    assert len(pairs) >= 2 * len(HEIGHTS_M) - 1 and others <= 1
    assert all(rig.axis(found, 2) @ rig.axis(label, 2) > 0.999 for label, found in pairs)
    ratios = [np.sort(found["box3d"]["size"]) / np.sort(label["box3d"]["size"]) for label, found in pairs]
    errors = np.abs(np.log(ratios))
    assert np.median(errors) < 0.1 and errors.max() < 0.5
    facing = [rig.axis(found, 0) @ rig.axis(label, 0) > 0.8 for label, found in pairs
              if label["label"] == "chair"]
    assert sum(facing) >= len(facing) - 1


@pytest.mark.threads
def test_the_daemon_tracks_the_simulators_chairs_as_kinectlab_does(sandbox):
    options = *FURNITURE, "--end", 0.2
    daemon = sandbox.daemon("--source", "simulator", "--rate", 0, "--wait-for-subscriber", *options)
    subscriber = daemon.subscribe("detections.furniture")
    expected = sandbox.detect("simulator", *options)
    messages = [subscriber.receive() for _ in expected]
    assert detections(messages) == detections(expected)
    for message in messages:
        schemas.check("detections", message)
    chairs = [{found["track"] for found in frame if found["label"] == "chair"}
              for frame in detections(messages)]
    assert len(chairs[0]) == 2 and all(tracks == chairs[0] for tracks in chairs)


def test_every_vector_level_and_thread_count_finds_the_same(sandbox):
    options = "simulator", *FURNITURE, "--end", 0.02, "--min-score", 0
    expected = detections(sandbox.detect(*options))
    assert expected[0]
    for choice in ("--kernels", "reference"), ("--threads", 1), ("--threads", 8):
        assert detections(sandbox.detect(*options, *choice)) == expected


def test_one_label_is_found_as_it_is_among_all(sandbox):
    def chairs(*options):
        [message] = sandbox.detect("simulator", *FURNITURE, "--end", 0.02, *options)
        return [(found["score"], found["box3d"]) for found in message["detections"]
                if found["label"] == "chair"]

    assert chairs("--labels", "chair") == chairs() != []


def test_an_empty_room_has_no_furniture_and_a_bare_wall_has_no_up(sandbox):
    rig.write_rooms(room := sandbox.new_path("room"), [], HEIGHTS_M[::2])
    messages = sandbox.detect(room, *FURNITURE)
    assert [(message["quality"], message["detections"]) for message in messages] == [("ok", [])] * 3

    sandbox.run("kinectlab", "convert", "simulator:wall", wall := sandbox.new_path("wall"), "--end", 0.02)
    cameras = json.loads((wall / "scene_camera.json").read_text())
    del cameras["0"]["cam_R_w2c"]
    (wall / "scene_camera.json").write_text(json.dumps(cameras))
    [message] = sandbox.detect(wall, *FURNITURE)
    assert (message["quality"], message["detections"]) == ("no_up", [])


def with_fields(**fields):
    return lambda manifest: json.dumps({**json.loads(manifest), **fields}).encode()


def with_bytes(offset, new):
    return lambda member: member[:offset] + new + member[offset + len(new):]


def altered_model(sandbox, name, alter):
    folder = sandbox.new_path("models")
    folder.mkdir()
    with ZipFile(ROOT / "models/furniture.kdm") as whole, ZipFile(folder / "furniture.kdm", "w") as copy:
        for member in whole.namelist():
            copy.writestr(member, alter(whole.read(member)) if member == name else whole.read(member))
    return folder


@pytest.mark.parametrize("name, alter, cause", [
    ("manifest.json", with_fields(features=2), "version 2, newer"),
    ("manifest.json", with_fields(classes=[]), "1 to 15 classes"),
    ("manifest.json", with_fields(classes=["a/b"]), "class"),
    ("manifest.json", with_fields(classes=["chair"]), "'classes' is damaged"),
    ("network", lambda member: member[:-2], "'network' is damaged"),
    ("network", lambda member: b"\xff" * len(member), "'network' is damaged"),
    ("basis", with_bytes(4, struct.pack("f", np.nan)), "'basis' is damaged"),
    ("classes", lambda member: member[:len(member) // 2], "'classes' is damaged"),
    ("classes", with_bytes(EXEMPLAR_START, struct.pack("i", 1)), "'classes' is damaged"),
    ("classes", with_bytes(EXEMPLAR_START, struct.pack("i", 1 << 30)), "'classes' is damaged"),
])
def test_a_damaged_model_is_named_with_its_cause(sandbox, name, alter, cause):
    folder = altered_model(sandbox, name, alter)
    done = sandbox.run("kinectlab", "detect", "simulator:160x120", "--end", 0.02, "--models", folder,
                       check=False)
    [line] = done.stderr.splitlines()
    assert done.returncode >= 0 and str(folder / "furniture.kdm") in line and cause in line


def test_absurd_weights_still_give_valid_messages(sandbox):
    folder = altered_model(sandbox, "network", lambda member: b"\x47" * len(member))
    [message] = sandbox.detect("simulator:320x240", *FURNITURE, "--end", 0.02, "--models", folder,
                               "--min-score", 0)
    schemas.check("detections", message)


@pytest.mark.heavy
def test_accuracy_on_real_rooms(sandbox, shared_data):
    scene, found = shared_data / "rooms/test", sandbox.new_path("found")
    found.write_text(sandbox.run("kinectlab", "detect", scene, *FURNITURE, "--min-score", 0).stdout)
    [marks] = json_lines(subprocess.check_output([sys.executable, SHARED / "tools/score.py", scene, found],
                                                 text=True))
    assert marks["mean_ap"] >= 0.55
    assert min(marks["ap"][label] for label in ("chair", "table", "sofa", "bed")) >= 0.4
