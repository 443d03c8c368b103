import contextlib
import math
import select
import time

import numpy as np
import pytest

import schemas
from client_rig import OBJECTS, Publisher, detections_message, scene_frames, table, table_daemon
from harness import DEADLINE_S, wait_until
from kinect_rig import wait_frames

import kinectd


@pytest.fixture
def publisher(sandbox):
    with Publisher(sandbox) as made:
        yield made


def test_the_stand_in_publishes_what_the_schema_allows():
    schemas.check("detections", detections_message())
    for wrong in {"source": "dream"}, {"detections": [{"label": "mug"}]}, {"up": [0, 1]}, {"version": 2}:
        assert not schemas.validator("detections").is_valid(detections_message(**wrong))


def test_filters_gaps_restarts_and_stale_data(publisher):
    with kinectd.Subscriber(publisher.endpoint, labels=["mug", "can"], min_score=0.885) as subscriber:
        publisher.await_subscriptions(5)
        publisher.send(7, ["mug", "chair", "can"])
        publisher.send(7)
        publisher.send(3, detector="furniture")
        publisher.send(10, ["chair"], age_s=-3600)
        publisher.send(50, run="two", age_s=3600)
        publisher.send(
            9,
            run="two",
            detector="furniture",
            source="replay",
            age_s=3600,
            sent={"sec": int(time.time()), "nanosec": 0},
        )
        updates = [subscriber.receive(DEADLINE_S) for _ in range(5)]
    assert [[found.label for found in update.detections] for update in updates[::2]] == [["mug"], [], ["mug"]]
    assert [update.missed for update in updates] == [0, 0, 2, 0, 0]
    assert [update.restarted for update in updates] == [False, False, False, True, False]
    assert [round(update.age_s / 3600) for update in updates] == [0, 0, -1, 1, 0]
    assert updates[2].stale and updates[3].stale


def test_a_label_is_heard_of_only_from_the_detector_that_looks_for_it(sandbox):
    daemon = table_daemon(sandbox, detectors="objects,furniture")
    with kinectd.Subscriber(daemon.publish, labels=["mug"], newest_only=True) as subscriber:
        furniture, updates = daemon.subscribe("detections.furniture", conflate=1), []
        for _ in range(4):
            furniture.receive()
            updates += [subscriber.receive(DEADLINE_S) for _ in range(2)]
    assert {update.detector for update in updates} == {"objects"}
    daemon.ask("set", key="min-score", value=1)
    with kinectd.Subscriber(daemon.publish, labels=["chair"]) as subscriber:
        while (update := subscriber.receive(DEADLINE_S)).detections:
            continue
        assert update.detector == "furniture"


@pytest.mark.filterwarnings("error::kinectd.LabelWarning")
def test_a_mistyped_label_is_named_and_never_passes_for_an_empty_room(sandbox):
    daemon = table_daemon(sandbox, detectors="objects,furniture")
    with kinectd.Subscriber(daemon.publish, labels=["Mug"]) as subscriber:
        with pytest.raises(kinectd.LabelWarning, match="'Mug'; did you mean 'mug'"):
            subscriber.receive(DEADLINE_S)
        with pytest.raises(TimeoutError, match="looks for 'Mug'"):
            subscriber.receive(0.2)
    assert 'looks for "Mug"' in daemon.ctl("watch", "--labels", "Mug", "--timeout", 60, check=False).stderr


def test_an_accent_matches_however_it_was_typed(publisher):
    with kinectd.Subscriber(publisher.endpoint, detectors="objects", labels="cafe\u0301") as subscriber:
        publisher.await_subscriptions(2)
        publisher.send(labels=["caf\u00e9"])
        assert subscriber.receive(DEADLINE_S).detections


def test_the_world_comes_only_to_those_who_ask(publisher):
    [found] = detections_message()["detections"]
    found |= {
        "last_seen": {"sec": 5, "nanosec": 6},
        "seen_by": "objects",
        "covariance": list(range(36)),
        "support": {"normal": [0, 0, 1], "offset": -0.7},
        "position_from_plane": True,
    }
    world = {"frame_id": "map", "camera": found["pose"], "odometry": "lost", "epoch": 2}
    with kinectd.Subscriber(publisher.endpoint) as sightings, kinectd.Subscriber(
        publisher.endpoint, detectors="world"
    ) as memory:
        publisher.await_subscriptions(5)
        publisher.send(detector="world", detections=[found], world=world)
        publisher.send(detector="unknown")
        assert sightings.receive(DEADLINE_S).detector == "unknown"
        update = memory.receive(DEADLINE_S)
    schemas.check("detections", update.json)
    [mug] = update.detections
    assert update.world == ("map", mug.pose, "lost", 2)
    assert mug[-5:] == (tuple(range(36)), True, ((0, 0, 1), -0.7), 5_000_000_006, "objects")


def test_a_damaged_or_newer_message_is_an_error_and_the_next_one_comes(publisher):
    with kinectd.Subscriber(publisher.endpoint, detectors="objects") as subscriber:
        publisher.await_subscriptions(1)
        publisher.socket.send(b"detections.objects [\xff")
        publisher.send(version=2)
        publisher.send(camera=None)
        publisher.send(4, field_of_a_later_release=True)
        for cause in "damaged", "version 2", "damaged":
            with pytest.raises(kinectd.ProtocolError, match=cause):
                subscriber.receive(DEADLINE_S)
        assert subscriber.receive(DEADLINE_S).seq == 4
        with pytest.raises(TimeoutError):
            subscriber.receive(0.01)


def test_the_descriptor_is_readable_for_as_long_as_messages_wait(publisher):
    with kinectd.Subscriber(publisher.endpoint, detectors="objects") as subscriber:
        publisher.await_subscriptions(1)
        for seq in range(20):
            publisher.send(seq)
        received = []
        while len(received) < 20:
            assert select.select([subscriber], [], [], DEADLINE_S)[0]
            try:
                received.append(subscriber.receive(0).seq)
            except TimeoutError:
                continue
        assert received == list(range(20)) and not select.select([subscriber], [], [], 0.05)[0]


def test_newest_only_keeps_the_last_message_of_each_detector(publisher):
    with kinectd.Subscriber(publisher.endpoint, newest_only=True) as subscriber:
        publisher.await_subscriptions(4)
        publisher.send(1, detector="furniture")
        for seq in range(1, 3001):
            publisher.send(seq)
        time.sleep(0.2)
        received = []
        while not {("objects", 3000), ("furniture", 1)} <= set(received):
            update = subscriber.receive(DEADLINE_S)
            received.append((update.detector, update.seq))
            time.sleep(0.05)
        assert len(received) < 30


def test_daemons_are_merged_by_sensor(sandbox, publisher):
    with Publisher(sandbox) as other, kinectd.Subscriber(
        publisher.endpoint, other.endpoint, stale_after_s=600
    ) as subscriber:
        publisher.await_subscriptions(4)
        other.await_subscriptions(4)
        publisher.send(1, ["old"])
        publisher.send(2, ["mug"])
        publisher.send(1, ["chair"], detector="furniture", sensor="B")
        other.send(1, ["can"], run="two")
        other.send(1, ["gone"], run="two", detector="furniture", age_s=3600)
        assert not any(subscriber.receive(DEADLINE_S).restarted for _ in range(5))
        assert {
            sensor: {update.detections[0].label for update in updates}
            for sensor, updates in subscriber.present().items()
        } == {"A": {"mug", "can"}, "B": {"chair"}}


def test_frames_detections_and_the_robots_frame_agree_with_the_truth(sandbox):
    address = kinectd.Address(runtime_dir=table_daemon(sandbox, "--mount", "1,2,3,0,0,90").runtime_dir)
    with kinectd.Subscriber(address, labels="carton") as subscriber, kinectd.Frames(
        address, filled=True
    ) as frames:
        update, frame = subscriber.receive(DEADLINE_S), frames.receive(DEADLINE_S)
    carton = update.detections[0]
    right, down, ahead = carton.box3d.center
    assert math.dist(carton.box3d.center, table().truth["carton"]["box3d"]["center"]) < 0.02
    assert update.base.frame_id == "base_link"
    assert carton.base.box3d.center == pytest.approx((1 + right, 2 + ahead, 3 - down), abs=1e-4)

    x, y, width, height = carton.box2d
    assert math.dist(frame.points()[y + height // 2, x + width // 2], carton.box3d.center) < 0.1
    assert frame.capture.camera == update.capture.camera and frame.rgb.shape == (240, 320, 3)
    assert np.count_nonzero(frame.filled_mm) > np.count_nonzero(frame.depth_mm)
    assert np.isnan(frame.points()[frame.depth_mm == 0]).all()


@pytest.mark.heavy
def test_control(sandbox):
    with pytest.raises(kinectd.NoDaemon):
        kinectd.Control(kinectd.Address(runtime_dir=sandbox.folder)).status()
    daemon = table_daemon(sandbox, "--learn-time", 0.3, "--record-ring", 1)
    wait_frames(daemon, 1)
    control = kinectd.Control(daemon.control, timeout_s=DEADLINE_S)
    control.set("min-score", 0.75)
    assert control.get("min-score") == "0.75"
    control.learn("milk", [number // 2 for number in table().truth["carton"]["box2d"].values()])
    assert {"milk", *OBJECTS} <= set(control.labels())
    control.forget("milk")
    assert "milk" not in control.labels()
    control.restore("milk")
    control.reload()
    assert "milk" in control.labels()
    files = {control.record_save("before"), control.record_start("after")}
    wait_until(lambda: control.status()["recording"]["frames"])
    assert not control.record_stop()["active"] and {one["file"] for one in control.record_list()} == files
    control.pause()
    control.seek(100)
    wait_until(lambda: control.status()["replay"]["position_s"] == 100)
    for refused, error in (lambda: control.tilt(5), "unsupported"), (
        lambda: control.forget("../x"),
        "invalid",
    ):
        with pytest.raises(kinectd.Refused) as refusal:
            refused()
        assert refusal.value.error == error


@pytest.mark.heavy
def test_the_world_is_given_in_the_frame_of_the_poses_that_a_client_sends(sandbox):
    daemon = table_daemon(sandbox, source="feed")
    control, [frame] = (
        kinectd.Control(daemon.control, timeout_s=DEADLINE_S),
        scene_frames(sandbox, "320x240")[1],
    )
    with kinectd.Feeder(kinectd.Address(runtime_dir=daemon.runtime_dir)) as feeder:

        def remembered():
            stamp_ns = time.time_ns()
            control.send_pose(stamp_ns, kinectd.Pose((10, 20, 30), (0, 0, 0, 1)), "map")
            feeder.send(frame.depth_mm, frame.rgb, frame.intrinsics, stamp_ns=stamp_ns)
            with contextlib.suppress(kinectd.Refused):
                return [found for found in control.world().detections if found.label == "carton"]

        [carton] = wait_until(remembered)
    assert control.world().world[::2] == ("map", "source")
    assert (
        math.dist(np.subtract(carton.box3d.center, (10, 20, 30)), table().truth["carton"]["box3d"]["center"])
        < 0.02
    )
    assert "map carton" in sandbox.run("feed_frames", "world", daemon.runtime_dir).stdout
