"""Frames from a program, through both client libraries."""

import socket

import numpy as np
import pytest
import zmq
from scipy.spatial.transform import Rotation

import schemas
from client_rig import fed_daemon, scene_frames, sighted, table
from harness import DEADLINE_S, wait_until

import kinectd

DEPTH, INTRINSICS = np.full((24, 32), 1000, np.uint16), (30, 30, 15.5, 11.5)


@pytest.fixture
def daemon(sandbox):
    return sandbox.daemon("--source", "feed", "--detectors", "none")


def address_of(daemon):
    return kinectd.Address(runtime_dir=daemon.runtime_dir)


def passed_on(frames, send):
    """Sends until the subscription has arrived."""

    def attempt():
        send()
        try:
            return frames.receive(0.2)
        except TimeoutError:
            return None

    return wait_until(attempt, "a frame")


@pytest.mark.threads
def test_fed_frames_give_the_detections_of_the_same_frames_in_a_folder(sandbox):
    daemon = fed_daemon(sandbox)
    with kinectd.Subscriber(daemon.publish) as subscriber, kinectd.Feeder(address_of(daemon)) as feeder:
        for size in "320x240", "427x241":
            folder, [frame] = scene_frames(sandbox, size)
            [expected] = sandbox.detect(
                folder, "--models", table().models, "--detectors", "objects", "--stills"
            )
            # Views that are not contiguous, as a camera's SDK may give.
            depth, rgb = np.asfortranarray(frame.depth_mm), frame.rgb[..., ::-1].copy()[..., ::-1]
            number = feeder.send(depth, rgb, frame.intrinsics, up=frame.up)
            update = subscriber.receive(DEADLINE_S)
            assert (update.capture.frame, update.capture.source, update.capture.sensor) == (
                number,
                "live",
                "feed",
            )
            assert sighted(update.json) == sighted(expected) != []
    assert update.capture.stretch == 1
    schemas.check("status", daemon.status())


def test_a_pose_and_a_replays_name_travel_with_the_frame(daemon):
    pose = kinectd.Pose((1, 2, 3), (0, 0.6, 0, 0.8))
    with kinectd.Frames(daemon.frames) as frames, kinectd.Feeder(
        address_of(daemon), source="replay"
    ) as feeder:
        frame = passed_on(
            frames, lambda: feeder.send(DEPTH, None, INTRINSICS, stamp_ns=7, camera_to_world=pose)
        )
    assert (frame.capture.source, frame.capture.stamp_ns, frame.rgb) == ("replay", 7, None)
    assert np.hstack(frame.camera_to_world) == pytest.approx(np.hstack(pose), abs=1e-6)


def test_a_matrix_gives_the_same_pose():
    half_turns = Rotation.from_rotvec(np.pi * np.eye(3))
    for turn in *Rotation.random(50, random_state=1), *half_turns:
        matrix = np.eye(4)
        matrix[:3] = np.column_stack([turn.as_matrix(), (1, 2, 3)])
        pose = kinectd.messages.write_pose("pose", matrix)
        assert pose["position"] == [1, 2, 3] and abs(np.dot(pose["orientation"], turn.as_quat())) > 1 - 1e-9


def test_the_c_library_feeds_and_names_what_it_refuses(sandbox, daemon):
    printed = []
    with kinectd.Frames(daemon.frames) as frames:
        frame = passed_on(
            frames, lambda: printed.append(sandbox.run("feed_frames", daemon.runtime_dir).stdout)
        )
    for line, word in zip(
        printed[0].splitlines(), ["ok", "depth_mm", "focal", "camera_to_world", "ok", "ok"], strict=True
    ):
        assert word in line
    assert frame.depth_mm.tolist() == [[1, 2, 3], [4, 5, 6]] and frame.camera_to_world.position == (1, 2, 3)
    assert frame.capture.sensor == "tiny"


def test_wrong_arguments_are_named(sandbox, daemon):
    good = {"depth_mm": DEPTH, "rgb": None, "intrinsics": INTRINSICS}
    with kinectd.Feeder(address_of(daemon)) as feeder:
        for name, value in [
            ("depth_mm", DEPTH / 1000),
            ("depth_mm", DEPTH[0]),
            ("rgb", np.zeros((48, 64, 3), np.uint8)),
            ("rgb", np.zeros((24, 32, 3))),
            ("intrinsics", np.eye(2)),
            ("intrinsics", (0.9, 0.9, 0.5, 0.5)),
            ("up", (0, 9.8, 0)),
            ("camera_to_world", 2 * np.eye(4)),
            ("camera_to_world", ((0, 0, 0), (0, 0, 0, 0))),
        ]:
            with pytest.raises((TypeError, ValueError, kinectd.Refused), match=name):
                feeder.send(**{**good, name: value})
        feeder.send(**good)
    other = sandbox.daemon("--source", "simulator:still,64x48", "--detectors", "none")
    with pytest.raises(kinectd.Refused, match="--source feed"):
        kinectd.Feeder(address_of(other))
    assert "--source feed" in sandbox.run("feed_frames", other.runtime_dir, check=False).stdout


@pytest.mark.threads
def test_a_malformed_or_stalled_feeder_harms_nothing_and_is_named(daemon):
    status = daemon.status()
    assert status["state"] == "waiting" and "no program has fed" in status["reason"]
    endpoint = status["endpoints"]["feed"]
    with zmq.Context.instance().socket(zmq.REQ) as raw, socket.socket(socket.AF_UNIX) as mute:
        mute.connect(endpoint.removeprefix("ipc://"))
        raw.linger, raw.rcvtimeo = 0, DEADLINE_S * 1000
        raw.connect(endpoint)
        for parts in [b""], [b"frames.raw {\0"], [b"fault []"], [b"frames.raw ", b"{}"]:
            raw.send_multipart(parts)
            assert not schemas.check("reply", raw.recv_json())["ok"]
        assert "refused" in daemon.status()["reason"]
        with kinectd.Feeder(address_of(daemon), sensor="wrist") as feeder:
            feeder.send(DEPTH, None, INTRINSICS)
            feeder.report_fault("the cable is loose")
            assert daemon.status()["reason"] == "the cable is loose"
            status = daemon.wait_status(lambda status: '"wrist" has stopped' in status["reason"])
            assert status["state"] == "waiting" and status["capture"]["frames"] == 1


def test_two_cameras_are_never_mixed_and_a_feeder_outlasts_a_restart(sandbox, daemon):
    with kinectd.Feeder(address_of(daemon), sensor="old") as old, kinectd.Feeder(
        address_of(daemon), sensor="new", timeout_s=DEADLINE_S
    ) as new:
        old.send(DEPTH, None, INTRINSICS)
        new.send(DEPTH, None, INTRINSICS)
        with pytest.raises(kinectd.Refused, match='"new" now feeds'):
            old.send(DEPTH, None, INTRINSICS)
        daemon.stop()
        again = sandbox.daemon("--source", "feed", "--detectors", "none", runtime_dir=daemon.runtime_dir)
        new.send(DEPTH, None, INTRINSICS)
        assert again.status()["sensor"] == "new"
