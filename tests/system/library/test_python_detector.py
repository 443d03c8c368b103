"""kinectd.Detector, on arrays as notebooks and cameras' SDKs have them."""
import json
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from harness import BUILD, ROOT
from real_objects import teach_meshes

sys.path.insert(0, str(ROOT / "clients/python"))
import kinectd  # noqa: E402
from kinectd.messages import read_detection  # noqa: E402

pytestmark = pytest.mark.heavy  # Python cannot load a library that has a sanitizer
K = 525, 525, 319.5, 239.5


@pytest.fixture(autouse=True)
def built_library(monkeypatch, taught_room):
    monkeypatch.setenv("KINECTD_LIBRARY", str(BUILD / "libkinectd-vision.so.1"))
    monkeypatch.setenv("XDG_STATE_HOME", str(taught_room.models.parent / "state"))


def read(scene, pattern):
    return np.asarray(Image.open(next(scene.glob(pattern))))


def frames(scene):
    """The arguments and the options of `detect`, for each frame."""
    for key, camera in json.loads((scene / "scene_camera.json").read_text()).items():
        stamp = camera["stamp"]
        options = {"up": camera["up"], "stamp_ns": stamp["sec"] * 10 ** 9 + stamp["nanosec"]}
        yield (read(scene, f"depth/{key:0>6}.*"), read(scene, f"rgb/{key:0>6}.*"), camera["cam_K"]), options


@pytest.fixture
def first(taught_room):
    return next(frames(taught_room.scene))[0][:2]


@pytest.fixture
def detector(taught_room):
    with kinectd.Detector([taught_room.models], stills=True, detectors=["objects"]) as made:
        yield made


def labels(detections):
    return sorted(found.label for found in detections)


@pytest.mark.parametrize("options, flags", [
    ({}, "--odometry depth"), ({"stills": True, "min_score": 0, "threads": 2}, "--stills --min-score 0"),
    ({"detectors": ["objects", "unknown"], "odometry": "none", "objects_range_m": (0.4, 2)},
     "--detectors objects,unknown --odometry none --objects-range 0.4,2")])
def test_it_gives_the_detections_of_kinectlab(sandbox, taught_room, options, flags):
    meshes = teach_meshes(sandbox, [taught_room.scene / "meshes/bottle.ply"])
    printed = sandbox.detect(taught_room.scene, "--models", taught_room.models, "--models", meshes,
                             *flags.split())
    expected = [read_detection(found) for message in printed if message["detector"] != "world"
                for found in message["detections"]]
    detector = kinectd.Detector(models=[taught_room.models, meshes], cache_folder=sandbox.state_dir / "cache",
                                **options)
    found = [each for image, more in frames(taught_room.scene) for each in detector.detect(*image, **more)]
    assert {"mug", "carton", "bottle"} <= set(labels(found)) and found == expected


def test_the_world_is_in_the_frame_of_the_given_poses(taught_room, first):
    detector = kinectd.Detector(taught_room.models, detectors=["objects", "world"])
    to_world = np.array([[0, 0, 1, 5], [-1, 0, 0, 2], [0, -1, 0, 1], [0, 0, 0, 1]])
    for _ in range(5):
        detections = detector.detect(*first, K, camera_to_world=to_world)
    seen, kept = ({found.label: found.box3d.center for found in listed}
                  for listed in (detections, detector.updates["world"].detections))
    assert detector.updates["world"].world.odometry == "source"
    assert kept["mug"] == pytest.approx(to_world[:3] @ (*seen["mug"], 1), abs=0.02)


def inside(array):
    return np.pad(array, [(2, 3), (5, 1)] + [(0, 0)] * (array.ndim - 2))[2:-3, 5:-1]


@pytest.mark.parametrize("view", [
    inside, np.asfortranarray, lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    lambda array: array.repeat(2, 0).repeat(2, 1)[::2, ::2],
    lambda array: array.swapaxes(0, 1).copy().swapaxes(0, 1), Image.fromarray])
def test_views_of_the_same_pixels_give_the_same_detections(detector, first, view):
    expected = detector.detect(*first, K)
    assert labels(expected) == ["carton", "mug"] and detector.detect(*map(view, first), K) == expected


def test_other_types_of_the_same_image_give_the_same_detections(detector, first):
    depth, rgb = first
    expected, metres = detector.detect(depth, rgb, K), np.where(depth > 0, depth / 1000, np.nan)
    for same, scale in [(metres, 1000), (np.nan_to_num(metres, nan=np.inf).astype("f4"), 1000),
                        (depth.astype(">u2"), None), (depth.astype(int), None), (depth[..., None], None),
                        (depth.astype("u2") * 4, 0.25), (np.ma.masked_invalid(metres), 1000),
                        (np.where(depth > 0, depth, -1.0), None)]:
        assert detector.detect(same, rgb, K, depth_scale=scale) == expected
    rgba = np.dstack([rgb, rgb[..., 0]])
    for same in (rgb[..., ::-1].copy()[..., ::-1], rgba, rgba[..., :3], rgba[..., ::-1].copy()[..., ::-1],
                 rgb.transpose(2, 0, 1).copy().transpose(1, 2, 0)):
        assert detector.detect(depth, same, K) == expected
    for same in [[525, 0, 319.5], [0, 525, 239.5], [0, 0, 1]], np.float32(K), kinectd.Camera(640, 480, *K):
        assert detector.detect(depth, rgb, same) == expected
    assert detector.detect(depth, rgb[..., ::-1], K) != expected


def test_it_finds_furniture_unasked_at_any_size_and_without_colour(sandbox):
    detector = kinectd.Detector()
    for size in "1280x720", "320x240":
        scene = sandbox.new_path("scene")
        sandbox.run("kinectlab", "convert", f"simulator:room,{size}", scene, "--end", 0.03)
        (depth, _, intrinsics), _ = next(frames(scene))
        assert "chair" in labels(detector.detect(depth, None, intrinsics))
    assert detector.detect(0 * depth, None, intrinsics) == []
    assert detector.updates["furniture"].quality == "no_depth"


def test_a_video_has_ids_and_a_world_until_it_is_reset(taught_room):
    detector = kinectd.Detector(taught_room.models, detectors=["objects", "world"])
    images = [image for image, _ in frames(taught_room.scene)]
    ids = [{found.label: found.track for found in detector.detect(*image)} for image in images]
    assert ids[-1] == ids[-2] and all(ids[-1].values())
    assert {found.label: found.track for found in detector.updates["world"].detections} == ids[-1]
    detector.reset()
    assert not {found.track for found in detector.detect(*images[-1])} & set(ids[-1].values())


def test_models_come_and_go(sandbox, detector, first, taught_room):
    detector.remove("mug")
    detector.add(taught_room.models / "carton.kdm")
    assert labels(detector.detect(*first, K)) == detector.labels == ["carton"]
    folder = shutil.copytree(taught_room.models, sandbox.new_path("models"))
    (folder / "cut.kdm").write_bytes((folder / "mug.kdm").read_bytes()[:500])
    for path, cause in (folder, "cut.kdm"), (folder / "absent", "absent"), (taught_room.scene, "no model"):
        with pytest.raises(OSError, match=cause):
            detector.add(path)
    assert detector.labels == ["carton"]
    detector.add(taught_room.models)
    assert labels(detector.detect(*first, K)) == detector.labels == ["carton", "mug"]


def test_it_learns_by_mask_or_box_and_the_lab_reads_the_model(sandbox, taught_room, first):
    detector, folder = kinectd.Detector(stills=True, detectors="objects"), sandbox.new_path("models")
    mug, carton = (taught_room.true(0, label)["box2d"] for label in ("mug", "carton"))
    mask = read(taught_room.scene, "mask_visib/000000_000000.png")
    detector.learn("tasse à thé", *first, K, folder=folder, mask=mask)
    box = carton["x"] - 4, carton["y"] - 4, carton["width"] + 8, carton["height"] + 8
    detector.learn("carton", *first, K, folder=folder, box=box)
    with pytest.raises(FileExistsError, match="carton.kdm"):
        detector.learn("carton", *first, K, folder=folder, box=box)
    detector.add(folder)
    size = (folder / "carton.kdm").stat().st_size
    detector.learn("carton", *first, K, folder=folder, box=box, add=True)
    assert (folder / "carton.kdm").stat().st_size > 1.5 * size
    found = {each.label: each.box2d for each in detector.detect(*list(frames(taught_room.scene))[1][0])}
    assert found["tasse à thé"] == pytest.approx(tuple(mug.values()), abs=8) and "carton" in found
    printed = sandbox.detect(taught_room.scene, "--models", folder, "--detectors", "objects", "--stills")
    assert {each["label"] for each in printed[1]["detections"]} == set(found)
    with pytest.warns(UserWarning, match="nothing like 'carton'"):
        detector.learn("carton", *first, K, folder=folder, mask=mask, add=True)


def test_threads_may_share_one_and_a_closed_one_refuses(detector, first):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: detector.detect(*first, K), range(6)))
    assert results[0] and all(result == results[0] for result in results)
    detector.close()
    with pytest.raises(ValueError, match="closed"):
        detector.detect(*first, K)


DEPTH, RGB = np.full((480, 640), 900, "u2"), np.zeros((480, 640, 3), "u1")


@pytest.mark.parametrize("name, value, cause", [
    ("depth_mm", None, "numbers"), ("depth_mm", "depth.png", "numbers"), ("depth_mm", DEPTH.ravel(), "shape"),
    ("depth_mm", RGB, "shape"), ("depth_mm", DEPTH[:0], "shape"), ("depth_mm", DEPTH.astype("u1"), "16 bits"),
    ("depth_mm", DEPTH / 1000, "depth_scale to 1000"), ("depth_mm", [[1, 2], [3]], "numbers"),
    ("depth_mm", np.zeros((2, 5000), "u2"), "limit"),
    ("rgb", RGB[:240], "registered"), ("rgb", RGB / 255, "uint8"), ("rgb", RGB.transpose(2, 0, 1), "shape"),
    ("intrinsics", K[:3], "fx, fy"), ("intrinsics", (0, 0, 320, 240), "focal"),
    ("intrinsics", None, "numbers"), ("intrinsics", (525, 525, np.nan, 240), "centre"),
    ("intrinsics", kinectd.Camera(320, 240, *K), "320x240"),
    ("intrinsics", [[525, 0, 0], [0, 525, 0], [320, 240, 1]], "last row"),
    ("depth_scale", 0, "above 0"), ("depth_scale", np.nan, "outside"), ("depth_scale", "mm", "number"),
    ("depth_scale", 0.001, "millimetres a step"), ("depth_scale", 1000, "millimetres a step"),
    ("up", (0, 0, 0), "direction"), ("up", (0, 1), "shape"), ("stamp_ns", 1.5, "integer"),
    ("stamp_ns", 2 ** 64, "range"), ("camera_to_world", np.diag([1, 1, -1, 1]), "rotation"),
    ("camera_to_world", np.full((4, 4), np.nan), "rotation"), ("camera_to_world", np.eye(3), "shape")],
    ids=lambda value: value if isinstance(value, str) else "")
def test_a_wrong_argument_is_named(detector, name, value, cause):
    with pytest.raises((TypeError, ValueError), match=f"{name}.*{re.escape(cause)}"):
        detector.detect(**{"depth_mm": DEPTH, "rgb": None, "intrinsics": K, name: value})


@pytest.mark.parametrize("name, value", [
    ("min_score", 50), ("min_score", "high"), ("threads", 0), ("threads", 2 ** 32 + 1),
    ("detectors", ["parts"]), ("detectors", []), ("odometry", "wheels"), ("objects_range_m", (2, 1)),
    ("models", [3]), ("models", 3), ("sensor", "kinect"), ("cache_folder", "a\0b")])
def test_a_wrong_option_is_named(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        kinectd.Detector(**{name: value})


def test_the_sensor_reaches_the_search(taught_room, first):
    kinect = kinectd.Sensor(0.0018, 0.0012, 0.075, -1, 0.016)
    usual, same, noisy = (kinectd.Detector(taught_room.models, 0, sensor=sensor).detect(*first, K)
                          for sensor in (None, kinect, kinectd.Sensor(0.01, 0.01)))
    assert usual == same != noisy
