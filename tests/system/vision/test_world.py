"""Memory, the camera's motion and the world, through the real programs."""
import shutil

import numpy as np
import pytest

from real_objects import TRIALS, Trials
from taught_room import edit_json, repeatable
from tracks import judge_world, path_error_m

ALL = "--detectors", "objects,furniture,world"
IDENTITY = [0, 0, 0, 1]


def detect(sandbox, room, *options, scene=None):
    return sandbox.detect(scene or room.scene, "--models", room.models, *ALL, *options)


def labels_of(message):
    return sorted(each["label"] for each in message["detections"])


def without_poses(scene):
    """Gravity goes too."""
    edit_json(scene / "scene_camera.json",
              lambda old: {key: {name: old[key][name] for name in ("cam_K", "depth_scale")} for key in old})
    return scene


@pytest.mark.parametrize("mode", [(), ("--odometry", "depth"), ("--stills",)])
def test_results_do_not_depend_on_the_number_of_threads(sandbox, taught_room, mode):
    one, three = (detect(sandbox, taught_room, "--min-score", 0, *mode, "--threads", threads)
                  for threads in (1, 3))
    assert {"mug", "chair"} <= {label for message in one for label in labels_of(message)}
    assert repeatable(one) == repeatable(three)


def test_a_still_is_a_function_of_its_frame_alone(sandbox, taught_room):
    whole, last = (sandbox.detect(taught_room.scene, "--models", taught_room.models, "--stills", *start)[-2:]
                   for start in ((), ("--start", 0.09)))
    for message, alone in zip(whole, last):
        assert message["detections"] and "world" not in message
        assert all("track" not in each for each in message["detections"])
        assert repeatable([{**message, "seq": 0, "stretch": 0}]) == repeatable([{**alone, "stretch": 0}])


def test_the_threshold_changes_only_what_is_reported(sandbox, taught_room):
    usual, weak = (detect(sandbox, taught_room, "--min-score", score) for score in (0.5, 0))
    assert [message["detections"] for message in usual] == [
        [each for each in message["detections"] if each["score"] >= 0.5] for message in weak]


def test_the_world_is_in_the_frame_of_the_source(sandbox, taught_room):
    world = detect(sandbox, taught_room, "--end", 0.3, scene="simulator")[-1]
    assert world["world"]["odometry"] == "source"
    (mug,) = (each for each in world["detections"] if each["label"] == "mug")
    assert mug["box3d"]["center"] == pytest.approx([-0.02, 0.86, 0.775], abs=0.03)
    assert mug["last_seen"] == world["stamp"] and mug["seen_by"] == "objects"


@pytest.mark.parametrize("odometry", ["depth", "none"])
def test_a_world_of_our_own_stands_on_the_floor(sandbox, taught_room, odometry):
    world = detect(sandbox, taught_room, "--odometry", odometry)[-1]
    assert world["world"]["odometry"] == odometry
    assert world["world"]["camera"]["position"] == pytest.approx([0, 0, 1.25], abs=0.04)
    (mug,) = (each for each in world["detections"] if each["label"] == "mug")
    assert mug["box3d"]["center"][2] == pytest.approx(0.775, abs=0.04)


def test_without_poses_from_the_source_odometry_is_lost_and_nothing_is_remembered(sandbox, taught_room):
    scene = without_poses(taught_room.copy(sandbox))
    *_, objects, _, world = detect(sandbox, taught_room, "--odometry", "source", scene=scene)
    assert objects["world"]["odometry"] == "lost" and "mug" in labels_of(objects)
    assert world["detections"] == []


@pytest.mark.parametrize("mount", ["0,0,1,0,80,0", "0,0,1,0,0.643,0,0.766"])
def test_the_mount_says_that_a_bare_plane_is_the_floor(sandbox, mount):
    scene = sandbox.new_path("plane")
    sandbox.run("kinectlab", "convert", "simulator:wall,320x240", scene, "--end", 0.01)
    (alone,) = sandbox.detect(without_poses(scene))
    (mounted,) = sandbox.detect(scene, "--mount", mount)
    assert alone["quality"] == "no_up" and mounted["quality"] == "ok"
    assert mounted["up"] == pytest.approx([0, 0, -1], abs=0.03)


def test_a_loop_begins_the_world_again(sandbox, taught_room):
    daemon = sandbox.daemon("--source", taught_room.scene, *taught_room.objects, "--loop", "--rate", 0)
    subscriber = daemon.subscribe("world")
    full = subscriber.receive(where=lambda message: "mug" in labels_of(message))
    begun = subscriber.receive(where=lambda message: message["stretch"] != full["stretch"])
    assert begun["detections"] == [] and begun["world"]["epoch"] != full["world"]["epoch"]
    again = subscriber.receive(where=lambda message: "mug" in labels_of(message))
    ids = [each["track"] for each in full["detections"] + again["detections"]]
    assert len(set(ids)) == len(ids)


def test_a_forgotten_label_and_a_stopped_detector_leave_the_world(sandbox, taught_room):
    shutil.copytree(taught_room.models, sandbox.state_dir / "models")
    daemon = sandbox.daemon("--source", "simulator:still", "--rate", 0)
    subscriber = daemon.subscribe("world")
    subscriber.receive(where=lambda message: {"mug", "carton", "chair"} <= set(labels_of(message)))
    assert "carton" in daemon.ctl("world").stdout
    daemon.ctl("forget", "mug")
    daemon.ctl("set", "detectors", "objects")
    subscriber.receive(where=lambda message: labels_of(message) == ["carton"])


def test_a_detector_that_starts_in_a_pause_searches_the_paused_frame(sandbox):
    daemon = sandbox.daemon("--source", "simulator:still", "--detectors", "none", "--rate", 0)
    frames, subscriber = sandbox.subscribe(daemon.frames, "frames"), daemon.subscribe("detections.")
    frames.receive()
    daemon.ask("pause")
    frames.drain()
    daemon.ctl("set", "detectors", "furniture")
    assert "chair" in labels_of(subscriber.receive())


def test_poses_from_a_client_place_the_world_and_are_recorded(sandbox, taught_room):
    recording = sandbox.new_path("posed").with_suffix(".mcap")
    daemon = sandbox.daemon("--source", taught_room.scene, *taught_room.objects, "--wait-for-subscriber",
                            "--rate", 0, "--record", recording, "--record-reserve", 0)
    start = sandbox.detect(taught_room.scene, *taught_room.objects, "--end", 0.01)[0]["stamp"]
    for x_m, nanosec in (5, 0), (5.02, 200_000_000):
        daemon.ask("pose", pose={"position": [x_m, 0, 0], "orientation": IDENTITY}, frame_id="odom",
                   stamp={"sec": start["sec"], "nanosec": nanosec})
    live = daemon.subscribe("detections.objects").receive(where=lambda message: message["frame"] == 3)
    assert live["world"]["frame_id"] == "odom" and live["world"]["odometry"] == "source"
    assert live["world"]["camera"]["position"] == pytest.approx([5.01, 0, 0], abs=1e-4)
    daemon.stop()
    replayed = sandbox.detect(recording, *taught_room.objects)[-1]
    assert replayed["world"] == live["world"] and replayed["detections"] == live["detections"]


@pytest.mark.heavy
def test_the_world_at_the_end_of_a_real_walk(sandbox, shared_data):
    world = Trials(sandbox).detect(TRIALS["walk"], *ALL)[-1]
    entries = list(judge_world(shared_data / "walk", world))
    assert all(distance_m is not None for _, distance_m, _ in entries)
    objects = {label: distance_m for label, distance_m, _ in entries if label not in ("chair", "table")}
    assert len(objects) == 5 and max(objects.values()) < 0.095
    (table,) = (sides for label, _, sides in entries if label == "table")
    assert sorted(table[:2]) == pytest.approx([0.9, 2.15], abs=0.2)
    assert sum(label == "chair" for label, _, _ in entries) >= 4


@pytest.mark.heavy
def test_unrelated_stills_do_not_suffer_from_memory(sandbox, shared_data):
    alone, as_video = (sandbox.detect(shared_data / "rooms/test", "--end", 2, *mode)
                       for mode in (("--stills",), ()))
    assert sum(len(message["detections"]) for message in alone) > 10
    assert [[(each["label"], each["score"]) for each in message["detections"]] for message in as_video] == [
        [(each["label"], each["score"]) for each in message["detections"]] for message in alone]


@pytest.mark.heavy
def test_depth_odometry_follows_a_real_walk(sandbox, shared_data):
    messages = sandbox.detect(shared_data / "walk", "--detectors", "furniture", "--odometry", "depth")
    assert {(each["world"]["odometry"], each["world"]["epoch"]) for each in messages} == {("depth", 1)}
    assert path_error_m(shared_data / "walk", messages) < 0.115
    heights_m = [message["world"]["camera"]["position"][2] - message["floor"]["offset"]
                 for message in messages if "floor" in message]
    assert np.percentile(np.abs(heights_m), 90) < 0.08
