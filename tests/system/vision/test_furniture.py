"""The shipped furniture model, through kinectlab and the daemon."""

import json
import struct
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image

import furniture_rig as rig
import schemas
from harness import ROOT
from real_objects import evaluate

FURNITURE = "--detectors", "furniture"
STILLS = *FURNITURE, "--stills"
HEIGHTS_M = 0.35, 0.6, 1, 1.4, 1.8, 2.3
EXEMPLAR_START = 36  # in the member "classes": after the score's weights, a bias and a count


def detections(messages):
    return [message["detections"] for message in messages]


def turned_scene(scene, copy, quarters, gravity):
    """Some of its frames, as a camera that is rolled clockwise by right angles sees them."""
    (copy / "depth").mkdir(parents=True)
    cameras = dict(list(json.loads((scene / "scene_camera.json").read_text()).items())[::16])
    for frame, camera in cameras.items():
        depth, k = np.array(Image.open(scene / f"depth/{int(frame):06}.png")), camera["cam_K"]
        rotation = np.reshape(camera.pop("cam_R_w2c"), (3, 3))
        for _ in range(quarters):
            k = [k[4], 0, k[5], 0, k[0], depth.shape[1] - 1 - k[2], 0, 0, 1]
            depth, rotation = np.rot90(depth), rig.turned("z", -np.pi / 2) @ rotation
        camera.update({"cam_K": k} | ({"cam_R_w2c": list(rotation.flat)} if gravity else {}))
        Image.fromarray(depth.astype(np.uint16)).save(copy / f"depth/{int(frame):06}.png", compress_level=1)
    (copy / "scene_camera.json").write_text(json.dumps(cameras))
    return copy


@pytest.mark.parametrize("gravity", [True, False])
def test_chairs_and_tables_are_boxed_from_any_height(sandbox, gravity):
    scene = sandbox.new_path("rooms")
    truth = rig.write_rooms(scene, [rig.chair, rig.table], HEIGHTS_M, gravity=gravity)
    messages = sandbox.detect(scene, *STILLS)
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


@pytest.mark.parametrize("roll_deg", [50, 180, -90])
@pytest.mark.parametrize("up_from", ["gravity", "mount", "depth"])
def test_a_rolled_camera_finds_the_same_furniture_or_says_no_up(sandbox, roll_deg, up_from):
    truth = rig.write_rooms(scene := sandbox.new_path("rooms"), [rig.chair, rig.table], [1.2, 1.6],
                            gravity=up_from == "gravity", roll_deg=roll_deg)
    options = ["--mount", f"0,0,1.3,{-roll_deg},0,0"] if up_from == "mount" else []
    messages = sandbox.detect(scene, *STILLS, *options)
    known = [pair for pair in zip(truth, messages) if pair[1]["quality"] != "no_up"]
    assert len(known) >= (1 if up_from == "depth" else 2)
    pairs, others = rig.pair_up(*zip(*known))
    assert (len(pairs), others) == (2 * len(known), 0)
    assert all(rig.axis(found, 2) @ rig.axis(label, 2) > 0.999 for label, found in pairs)


def test_a_table_top_that_hides_the_floor_is_not_published_as_one(sandbox):
    by_wall = [rig.Block((0, 4.1, 0.72), (2, 1, 0.05))]
    rig.write_walk(scene := sandbox.new_path("walk"), by_wall, [(0, 3.4, 1.3), (0, 1, 1.3)], pitch_deg=35)
    near, far = sandbox.detect(scene, *STILLS)
    assert not near.get("floor") and far["floor"]["offset"] == pytest.approx(1.3, abs=0.04)


def test_a_long_table_gets_its_whole_size_from_several_views(sandbox):
    blocks = rig.placed([*rig.legs(2.2, 0.9, 0.73), rig.Block((0, 0, 0.73), (2.2, 0.9, 0.05))], 0, 2, 0)
    for x in -0.5, 0.5:
        blocks += rig.placed(rig.chair(np.random.default_rng(1)), x, 2.3, -np.pi / 2)
    eyes = [(x, 1, 1.4) for x in np.linspace(-1, 1, 9)]
    rig.write_walk(scene := sandbox.new_path("walk"), blocks, eyes, pitch_deg=30)

    def lengths(*options):
        last = sandbox.detect(scene, *FURNITURE, *options)[-1]["detections"]
        return [max(found["box3d"]["size"]) for found in last if found["label"] == "table"]

    assert lengths() == [pytest.approx(2.2, abs=0.2)]
    assert max(lengths("--stills"), default=0) < 1.8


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
    messages = sandbox.detect(room, *STILLS)
    assert [(message["quality"], message["detections"]) for message in messages] == [("ok", [])] * 3

    sandbox.run("kinectlab", "convert", "simulator:wall", wall := sandbox.new_path("wall"), "--end", 0.02)
    cameras = json.loads((wall / "scene_camera.json").read_text())
    cameras["0"] = {key: cameras["0"][key] for key in ("cam_K", "depth_scale")}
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
    ("manifest.json", with_fields(networks=3), "networks"),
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
    scene = shared_data / "rooms/test"
    figures = evaluate(sandbox, scene, sandbox.detect(scene, *STILLS, "--min-score", 0))
    assert figures["mean_ap"] >= 0.66
    assert figures["published"]["recall"] >= 0.54 and figures["published"]["false_a_frame"] <= 0.3


@pytest.mark.heavy
def test_real_rooms_give_the_same_boxes_upside_down_and_sideways(sandbox, shared_data):
    def scores(quarters, *options, gravity=False):
        scene = turned_scene(shared_data / "rooms/test", sandbox.new_path("turned"), quarters, gravity)
        return [(message["quality"], sum(found["score"] for found in message["detections"]))
                for message in sandbox.detect(scene, *STILLS, "--min-score", 0.1, *options)]

    def differences(turned):
        return [abs(score - upright) for (quality, score), (_, upright) in zip(turned, control, strict=True)
                if quality == "ok"]

    control = scores(0, gravity=True)
    assert sum(score for _, score in control) > 10
    for quarters in 1, 2:
        mounted = differences(scores(quarters, "--mount", f"0,0,1.3,{90 * quarters},15,0"))
        for known in mounted, differences(scores(quarters, gravity=True)):
            assert len(known) == len(control) and np.mean(known) < 0.25
        unknown = differences(scores(quarters))
        assert len(unknown) > 0.7 * len(control) and np.mean(unknown) < 0.3


@pytest.mark.heavy
def test_a_real_walk_finds_the_tucked_in_chairs_and_the_whole_table(sandbox, shared_data):
    messages = sandbox.detect(shared_data / "walk", *FURNITURE)
    published = evaluate(sandbox, shared_data / "walk", messages)["published"]
    # Furniture is 71% of its labels.
    assert published["recall"] >= 0.69 and published["false_a_frame"] <= 0.05
    [table] = [found for found in messages[-1]["detections"] if found["label"] == "table"]
    assert sorted(table["box3d"]["size"][:2]) == pytest.approx([0.9, 2.15], abs=0.2)


@pytest.mark.heavy
def test_a_seat_under_a_real_table_is_not_the_floor(sandbox, shared_data):
    scene = shared_data / "walk"
    cameras = json.loads((scene / "scene_camera.json").read_text())
    messages = sandbox.detect(scene, *STILLS, "--start", 9, "--end", 12)
    floors = [(one["floor"]["offset"], cameras[str(one["frame"])]) for one in messages if one.get("floor")]
    assert len(floors) >= 5
    for offset, camera in floors:
        height = -np.reshape(camera["cam_R_w2c"], (3, 3))[:, 2] @ camera["cam_t_w2c"] / 1000
        assert offset == pytest.approx(height, abs=0.1)
