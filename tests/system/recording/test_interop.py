"""Recordings against two independent implementations, which are installed into build-peers on first use."""

import json
import os
import subprocess

import pytest

from harness import json_lines
from peers import PEERS, SCRIPTS, install
from stored import (
    FIXTURE,
    NS_PER_S,
    assert_same_frames,
    frames_of,
    matrix,
    new_mcap,
    random_frames,
    recording_of,
)

COMMANDS = {
    "mcap": ["node", SCRIPTS / "mcap_peer.cjs"],
    "rosbags": [PEERS / "rosbags/bin/python", SCRIPTS / "rosbags_peer.py"],
}
FRAMES = random_frames(5, 37, 23)
pytestmark = pytest.mark.heavy


def run_peer(peer, *arguments):
    install(peer)
    return subprocess.run(
        [*COMMANDS[peer], *arguments],
        env={**os.environ, "NODE_PATH": PEERS / "mcap/node_modules"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        timeout=300,
    ).stdout


def read_topics(peer, path):
    topics = {}
    for message in json_lines(run_peer(peer, "read", path)):
        topics.setdefault(message["topic"].removeprefix("/kinectd/"), []).append(message)
    return topics


def assert_holds(topics, frames):
    assert [image["data"] for image in topics["depth/image_raw"]] == [
        frame.depth_mm.tobytes().hex() for frame in frames
    ]
    assert [image["data"] for image in topics["rgb/image_raw"]] == [
        frame.rgb.tobytes().hex() for frame in frames
    ]
    for image, calibration, frame in zip(
        topics["depth/image_raw"], topics["depth/camera_info"], frames, strict=True
    ):
        stamp = image["header"]["stamp"]
        assert stamp["sec"] * NS_PER_S + stamp["nanosec"] == frame.stamp_ns
        assert (image["height"], image["width"], image["encoding"]) == (*frame.depth_mm.shape, "16UC1")
        assert calibration["k"] == matrix(frame.intrinsics)


@pytest.mark.parametrize("peer", COMMANDS)
def test_they_read_finished_and_repaired_recordings(sandbox, peer):
    recording, repaired = recording_of(sandbox, FRAMES), new_mcap(sandbox)
    assert_holds(read_topics(peer, recording), FRAMES)
    recording.write_bytes(recording.read_bytes()[:recording.stat().st_size * 3 // 5])
    sandbox.run("kinectlab", "repair", recording, repaired)
    assert_holds(read_topics(peer, repaired), FRAMES[:3])


@pytest.mark.parametrize("peer", COMMANDS)
def test_they_read_gravity_and_detections(sandbox, peer):
    recording = new_mcap(sandbox)
    sandbox.run("kinectlab", "convert", FIXTURE, recording)  # so that today's encoder is what is tested
    topics, frames = read_topics(peer, recording), frames_of(sandbox, recording)
    assert_holds(topics, frames)
    acceleration = topics["imu"][0]["linear_acceleration"]
    assert [acceleration[axis] / 9.80665 for axis in "xyz"] == pytest.approx(frames[0].up)
    assert topics["/tf"][0]["transforms"][0]["child_frame_id"] == topics["imu"][0]["header"]["frame_id"]
    published = json.loads(topics["detections/objects"][0]["data"])["detections"][0]
    found, (_, box, label, *_) = (
        topics["boxes/objects"][0]["detections"][0],
        topics["markers/objects"][0]["markers"],
    )
    assert found["results"][0]["hypothesis"]["class_id"] == label["text"] == published["label"]
    for position in found["bbox"]["center"]["position"], box["pose"]["position"]:
        assert [position[axis] for axis in "xyz"] == published["box3d"]["center"]


def test_rosbags_takes_a_split_recording_as_one_bag(sandbox):
    frames, path = random_frames(9, 320, 240), sandbox.new_path("l'étage: 2")
    options = "--rate", 0, "--detectors", "none", "--record", f"{path}.mcap", "--record-split", 1
    assert sandbox.daemon("--source", recording_of(sandbox, frames), *options).wait() == 0
    assert len(list(path.glob("*.mcap"))) > 2
    assert_holds(read_topics("rosbags", path), frames)
    assert_same_frames(frames_of(sandbox, path), frames)


KINDS = "mcap-none mcap-storage mcap-file mcap-message sqlite3-none sqlite3-file sqlite3-message".split()
KINDS += "ros1-none ros1-bz2 ros1-lz4".split()


@pytest.mark.parametrize(
    "peer, compression", [("mcap", "zstd"), ("mcap", "lz4"), *(("rosbags", kind) for kind in KINDS)]
)
def test_we_read_what_they_write(sandbox, peer, compression):
    theirs = sandbox.new_path("theirs")
    run_peer(peer, "write", recording_of(sandbox, FRAMES), theirs, compression)
    assert_same_frames(frames_of(sandbox, theirs), FRAMES)
    assert_same_frames(frames_of(sandbox, theirs, "--start", 0.1), FRAMES[3:])
