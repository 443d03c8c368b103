"""Track ids and smoothed poses, through the real programs."""
import pytest

from harness import Sandbox
from tracks import jitter, teach_from_meshes, tracks_of

LABELS = ["carton", "bottle"]  # the bottle is round, so its turn about its axis cannot be seen


@pytest.fixture(scope="module")
def options():
    with Sandbox() as own:
        yield "--models", teach_from_meshes(own,
                                            LABELS), "--state-dir", own.state_dir, "--detectors", "objects"


@pytest.mark.heavy
def test_still_objects_keep_one_id_and_a_steady_pose(sandbox, options):
    messages = sandbox.detect("simulator:still", "--end", 3, *options)
    for label in LABELS:
        (track,) = tracks_of(messages, label).values()
        assert len(track) > 0.9 * len(messages) and track[-1]["age_s"] > 2.8
        millimetres, degrees = jitter([each["smoothed"] for each in track[30:]])
        assert millimetres < 1 and degrees < 1
        raw_millimetres, raw_degrees = jitter([each["pose"] for each in track[30:]])
        assert millimetres < 0.75 * raw_millimetres and raw_degrees < 3


@pytest.mark.heavy
def test_the_smoothed_pose_follows_a_moving_camera(sandbox, options):
    messages = sandbox.detect("simulator", "--end", 3, *options)
    for label in LABELS:
        (track,) = tracks_of(messages, label).values()
        assert track[-1]["pose"]["position"] != pytest.approx(track[0]["pose"]["position"], abs=0.015)
        for each in track:
            assert each["smoothed"]["position"] == pytest.approx(each["pose"]["position"], abs=0.01)


def test_a_seek_gives_new_ids(sandbox, options):
    daemon = sandbox.daemon("--source", "simulator:still", *options)
    subscriber = daemon.subscribe("detections.objects")
    before = subscriber.receive(where=lambda message: message["detections"])
    daemon.ask("seek", seconds=0)
    after = subscriber.receive(where=lambda got: got["stretch"] != before["stretch"] and got["detections"])
    assert min(each["track"] for each in after["detections"]) > max(each["track"]
                                                                    for each in before["detections"])


@pytest.mark.heavy
def test_a_chair_keeps_its_id_as_a_real_camera_moves(sandbox, shared_data):
    messages = sandbox.detect(shared_data / "kitchen", "--detectors", "furniture")
    longest = max(tracks_of(messages, "chair").values(), key=len)
    assert len(longest) > 0.8 * len(messages)
    assert longest[-1]["box2d"]["x"] > longest[0]["box2d"]["x"] + 200
