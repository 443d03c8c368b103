"""The real daemon, as subscribers see it."""

import json
import math
import os
import platform
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import schemas
from harness import program, wait_until
from taught_room import SMALL_ROOM, best, distance_m, labels, play_whole, repeatable

EVERY_DETECTOR = ("--detectors", "objects,furniture", "--min-score", 0)
FAST_LEVELS = ["sse2", "avx2", "avx512"] if platform.machine() == "x86_64" else ["neon", "dotprod"]
LEVELS = ["reference", *FAST_LEVELS]


def test_messages_meet_the_schemas_and_the_simulators_truth(sandbox, taught_room):
    messages = play_whole(sandbox, "simulator", "--end", taught_room.FRAMES / 30,
                          "--models", taught_room.models)
    for message in messages:
        schemas.check("detections", message)
        assert (message["source"], message["quality"]) == ("simulator", "ok")
        assert message["latency_ms"] >= message["timing_ms"]["total"] > 0
        assert message["floor"]["offset"] == pytest.approx(1.25, abs=0.03)
    objects = [message for message in messages if message["detector"] == "objects"]
    for counter in "seq", "frame":
        assert [message[counter] for message in objects] == list(range(taught_room.FRAMES))
    for label in taught_room.LABELS:
        for message in objects:
            assert distance_m(best(message, label), taught_room.true(message["frame"], label)) < 0.03
        assert len({best(message, label)["track"] for message in objects}) == 1
    chair = best([message for message in messages if message["detector"] == "furniture"][-1], "chair")
    assert min(distance_m(chair, true) for true in taught_room.truth[-1]["detections"]
               if true["label"] == "chair") < 0.3


@pytest.mark.threads
def test_the_daemon_and_the_lab_agree(sandbox, taught_room):
    arguments = ("--models", taught_room.models, *EVERY_DETECTOR, "--threads", 2)
    published = play_whole(sandbox, taught_room.scene, *arguments, "--objects-rate", 1)
    assert "objects" in {message["detector"] for message in published if message["detections"]}
    assert repeatable(published) == repeatable(sandbox.detect(taught_room.scene, *arguments))


@pytest.mark.heavy
def test_threads_and_vector_levels_change_nothing(sandbox, taught_room):
    def detect(*more):
        return repeatable(sandbox.detect(taught_room.scene, "--end", 0.05, "--models", taught_room.models,
                                         *EVERY_DETECTOR, *more))

    top = sandbox.daemon("--source", SMALL_ROOM, "--wait-for-subscriber").status()["kernels"]
    expected = detect("--threads", 1)
    assert all(message["detections"] for message in expected)
    for threads in 2, 8:
        assert detect("--threads", threads) == expected, threads
    for level in LEVELS[:LEVELS.index(top)]:
        assert detect("--kernels", level) == expected, level


def test_a_threshold_only_filters(sandbox, taught_room):
    weak = sandbox.detect(taught_room.scene, *taught_room.objects, "--min-score", 0)
    usual = sandbox.detect(taught_room.scene, *taught_room.objects)
    assert repeatable(weak) != repeatable(usual)
    for message in weak:
        message["detections"] = [found for found in message["detections"] if found["score"] >= 0.5]
    assert repeatable(weak) == repeatable(usual)


def test_labels_and_range_narrow_the_search(sandbox, taught_room):
    def found(*more):
        return labels(sandbox.detect(taught_room.scene, "--end", 0.01, *taught_room.objects, *more)[0])

    assert found() == {"mug", "carton"}
    assert found("--labels", "carton") == {"carton"}
    assert found("--objects-range", "0.3,1.1") == {"mug"}


def test_positions_are_repeated_in_the_robots_frame(sandbox, taught_room):
    # The simulator's camera is 1.25 m up and looks down; here the robot has it turned to its left.
    mount = f"0.2,0,1.25,0,{math.degrees(math.atan2(0.6, 1.5))},90"
    message = sandbox.detect(taught_room.scene, "--end", 0.01, *taught_room.objects, "--mount", mount,
                             "--base-frame", "rover")[0]
    schemas.check("detections", message)
    mug, camera = best(message, "mug"), message["base"]["camera"]
    assert message["base"]["frame_id"] == "rover"
    assert mug["base"]["box3d"]["center"] == pytest.approx([0.2, 0.86, 0.775], abs=0.03)
    moved = Rotation.from_quat(camera["orientation"]).apply(mug["box3d"]["center"]) + camera["position"]
    assert mug["base"]["box3d"]["center"] == pytest.approx(moved, abs=1e-3)


def test_status_counts_what_a_top_rate_skips(sandbox, taught_room):
    daemon = sandbox.daemon("--source", SMALL_ROOM, *taught_room.objects, "--objects-rate", 2)
    subscriber = daemon.subscribe("status")
    status = subscriber.receive(where=lambda status: status["detectors"]["objects"]["messages"] > 2)
    schemas.check("status", status)
    objects = status["detectors"]["objects"]
    assert objects["messages"] <= 2 * status["uptime_s"] + 2
    assert objects["skipped"] > 0
    assert 0 < objects["latency_ms"]["p50"] <= objects["latency_ms"]["p99"]
    assert (status["state"], status["reason"], status["camera"]["width"]) == ("streaming", "", 320)
    assert {model["label"] for model in status["models"] if model["active"]} == set(taught_room.LABELS)


@pytest.mark.threads
def test_frames_are_encoded_only_for_subscribers(sandbox, taught_room):
    daemon = sandbox.daemon("--source", taught_room.scene, "--loop", "--detectors", "none")
    daemon.wait_status(lambda status: status["capture"]["frames"] > 3)
    for topic in "frames.raw", "frames.filled":
        subscriber = sandbox.subscribe(daemon.frames, topic)
        _, header, pixels = wait_until(lambda: subscriber.poll(1))
        assert schemas.check("frame", header)["seq"] == 0
        stored = np.array(Image.open(taught_room.scene / f"depth/{header['frame']:06}.png")).ravel()
        assert np.array_equal(np.frombuffer(pixels, "<u2", stored.size), stored)
    filled = np.frombuffer(pixels, "<u2", stored.size, offset=2 * stored.size)
    assert np.array_equal(filled[stored > 0], stored[stored > 0])
    assert np.count_nonzero(filled) > np.count_nonzero(stored)


def test_a_stalled_subscriber_holds_nothing_up(sandbox, taught_room):
    daemon = sandbox.daemon("--source", "simulator:wall,160x120", "--rate", 0, *taught_room.objects)
    sandbox.subscribe(daemon.frames, "frames.raw", rcvhwm=1)
    subscriber = daemon.subscribe("detections.")
    numbers = [subscriber.receive()["seq"] for _ in range(60)]
    assert numbers == list(range(numbers[0], numbers[0] + 60))
    assert daemon.stop() == 0


@pytest.mark.parametrize("how", [pytest.param(signal.SIGTERM, marks=pytest.mark.threads), signal.SIGINT])
def test_a_signal_stops_it_cleanly(sandbox, taught_room, how):
    daemon = sandbox.daemon("--source", SMALL_ROOM, *taught_room.objects)
    daemon.subscribe("detections.").receive()
    assert daemon.stop(how) == 0
    assert [path.name for path in daemon.runtime_dir.iterdir()] == ["lock"]


def test_sockets_and_state_are_private(sandbox):
    earlier = os.umask(0)
    try:
        daemon = sandbox.daemon("--source", SMALL_ROOM, "--detectors", "none")
    finally:
        os.umask(earlier)
    recording = Path(daemon.ask("record_start", name="walk")["file"])
    for path in daemon.runtime_dir, *daemon.runtime_dir.iterdir(), recording, recording.parent:
        assert not path.stat().st_mode & stat.S_IRWXO, path


def test_a_second_daemon_leaves_the_first_alone(sandbox):
    first = sandbox.daemon("--source", SMALL_ROOM, "--detectors", "none")
    run = first.status()["run"]
    assert "already running" in sandbox.refusal("kinectd", "--runtime-dir", first.runtime_dir,
                                                "--source", SMALL_ROOM)
    assert "in use" in sandbox.refusal("kinectd", "--publish", first.publish, "--source", SMALL_ROOM)
    assert first.status()["run"] == first.subscribe("status").receive()["run"] == run

    first.stop(signal.SIGKILL)
    assert sandbox.daemon("--source", SMALL_ROOM, runtime_dir=first.runtime_dir).status()["run"] != run


def test_with_no_models_it_says_how_to_get_one(sandbox):
    daemon = sandbox.daemon("--source", SMALL_ROOM, "--detectors", "objects")
    assert "kinectctl learn" in daemon.log and "kinectctl learn" in daemon.status()["reason"]
    assert "kinectlab learn" in sandbox.refusal("kinectlab", "detect", SMALL_ROOM, "--detectors", "objects")


@pytest.mark.parametrize("program_folder, model_folder", [(".", "models"), ("bin", "share/kinectd/models")])
def test_shipped_models_are_found_from_the_program(sandbox, taught_room, program_folder, model_folder):
    prefix = sandbox.new_path("prefix")
    shutil.copytree(taught_room.models, prefix / model_folder)
    (prefix / program_folder).mkdir(exist_ok=True)
    link = sandbox.new_path("link")
    link.symlink_to(shutil.copy(program("kinectlab"), prefix / program_folder))
    output = subprocess.check_output([link, "detect", taught_room.scene, "--end", "0.01"], env=sandbox.env)
    assert labels(json.loads(output)) == set(taught_room.LABELS)
