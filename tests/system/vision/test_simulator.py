"""The simulator's variants, and the ground truth that kinectlab convert writes for them."""
import json

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from harness import json_lines

OBJECTS = {"mug", "carton", "bottle", "teapot"}


def convert(sandbox, variant, start_s=0):
    """The folder of one frame."""
    scene = sandbox.new_path("scene")
    sandbox.run("kinectlab", "convert", f"simulator:{variant}", scene, "--start", start_s, "--end",
                start_s + 0.03)
    return scene


def truth(scene):
    return json_lines((scene / "truth.jsonl").read_text())[0]["detections"]


@pytest.mark.parametrize("variant, labels", [
    ("room", OBJECTS | {"chair", "table"}), ("clutter", OBJECTS | {"chair", "table"}), ("turntable",
                                                                                        {"mug", "table"}),
    ("Teapot", {"teapot", "table"}), ("wall", set())])
def test_each_variant_shows_its_things(sandbox, variant, labels):
    assert {each["label"] for each in truth(convert(sandbox, variant + ",160x120"))} == labels


def test_masks_boxes_and_poses_agree_with_the_depth(sandbox):
    scene = convert(sandbox, "room", 2)
    depth_m = np.array(Image.open(scene / "depth/000060.png")) / 1000
    intrinsics = np.reshape(json.loads((scene / "scene_camera.json").read_text())["60"]["cam_K"], (3, 3))
    names = json.loads((scene / "objects.json").read_text())
    entries = json.loads((scene / "scene_gt.json").read_text())["60"]
    assert [names[str(entry["obj_id"])] for entry in entries] == [label["label"] for label in truth(scene)]
    for index, (entry, label) in enumerate(zip(entries, truth(scene))):
        y, x = np.nonzero(Image.open(scene / f"mask_visib/000060_{index:06}.png"))
        assert label["box2d"] == {"x": x.min(), "y": y.min(), "width": np.ptp(x) + 1, "height": np.ptp(y) + 1}
        points = ((np.linalg.inv(intrinsics) @ [x, y, np.ones_like(x)]) * depth_m[y, x]).T[depth_m[y, x] > 0]
        box = label["box3d"]
        in_box = Rotation.from_quat(box["orientation"]).inv().apply(points - box["center"])
        assert (np.abs(in_box) < np.array(box["size"]) / 2 + 0.01 * box["center"][2]).all(axis=1).mean() > 0.9
        own = (points - np.divide(entry["cam_t_m2c"], 1000)) @ np.reshape(entry["cam_R_m2c"], (3, 3))
        assert own[:, 2] == pytest.approx(in_box[:, 2] + box["size"][2] / 2, abs=0.001)


def test_a_frame_depends_on_its_number_alone(sandbox):
    run = sandbox.new_path("run")
    sandbox.run("kinectlab", "convert", "simulator:still,97x61", run, "--end", 0.13)
    alone = convert(sandbox, "still,97x61", 0.1)
    for name in "depth", "rgb":
        assert (alone / name / "000003.png").read_bytes() == (run / name / "000003.png").read_bytes()
        assert (run / name / "000002.png").read_bytes() != (run / name / "000003.png").read_bytes()


@pytest.mark.parametrize("variant, cause", [("kitchen", "no variant"), ("5000x100", "4096"), ("0x0", "0x0")])
def test_a_bad_variant_is_refused(sandbox, variant, cause):
    assert cause in sandbox.refusal("kinectlab", "convert", f"simulator:{variant}", sandbox.new_path("x"),
                                    "--end", 1)
