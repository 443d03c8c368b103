"""Teaching by showing, on a real Kinect's depth."""
import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image


def learn(sandbox, source, *options):
    """Each kept view, as its mask's pixels: x and y from the camera's centre."""
    models = sandbox.new_path("models")
    sandbox.run("kinectlab", "learn", "thing", "--from", source, "--models", models, *options)
    with zipfile.ZipFile(models / "thing.kdm") as model:
        views = json.loads(model.read("manifest.json"))["views"]
        return [np.argwhere(Image.open(io.BytesIO(model.read(f"views/{index:03}-mask.png"))))[:, ::-1]
                - view["intrinsics"][2:] for index, view in enumerate(views)]


def one_frame(sandbox, scene, number):
    folder = sandbox.new_path("frame")
    for name in f"depth/{number:06}.png", f"rgb/{number:06}.jpg":
        (folder / name).parent.mkdir(parents=True)
        shutil.copy(scene / name, folder / name)
    camera = json.loads((scene / "scene_camera.json").read_text())[str(number)]
    (folder / "scene_camera.json").write_text(json.dumps({number: camera}))
    return folder, np.array(camera["cam_K"])[[2, 5]]


@pytest.mark.parametrize("number", [4, 33, 36, 44])
def test_each_boxed_object_is_cut_out_as_its_mask_has_it(sandbox, shared_data, number):
    scene = shared_data / "tabletop/teach"
    folder, centre = one_frame(sandbox, scene, number)
    for path in sorted(scene.glob(f"mask_visib/{number:06}_*.png")):
        mask = np.argwhere(np.array(Image.open(path)))[:, ::-1]
        box = *(mask.min(axis=0) - 6), *(np.ptp(mask, axis=0) + 13)
        (view,) = learn(sandbox, folder, "--box", ",".join(map(str, box)))
        ours, theirs = set(map(tuple, np.rint(view + centre))), set(map(tuple, mask))
        assert len(ours & theirs) > 0.8 * len(ours | theirs), path


@pytest.mark.heavy
def test_pens_cutlery_and_cans_are_cut_out_from_tight_boxes(sandbox, shared_data):
    scene = shared_data / "household/teach"
    folder, centre = one_frame(sandbox, scene, 0)
    overlaps = []
    for path in sorted(scene.glob("mask_visib/000000_*.png")):
        mask = np.argwhere(np.array(Image.open(path)))[:, ::-1]
        box = *mask.min(axis=0), *(np.ptp(mask, axis=0) + 1)
        (view,) = learn(sandbox, folder, "--box", ",".join(map(str, box)))
        ours, theirs = set(map(tuple, np.rint(view + centre))), set(map(tuple, mask))
        overlaps.append(len(ours & theirs) / len(ours | theirs))
    assert min(overlaps) > 0.5 and np.mean(overlaps) > 0.75


@pytest.mark.heavy
def test_a_magazine_is_cut_out_whole(sandbox, shared_data):
    lesson = json.loads((shared_data / "walk/lessons.json").read_text())["magazine"]
    views = learn(sandbox, shared_data / "walk", *(f"--{key}={value}" for key, value in lesson.items()))
    assert len(views) >= 3 and np.median([len(view) for view in views]) > 11000  # it covers about 14000


def test_several_objects_ahead_are_refused(sandbox, shared_data):
    folder, _ = one_frame(sandbox, shared_data / "tabletop/teach", 36)
    assert "several objects" in sandbox.refusal("kinectlab", "learn", "thing", "--from", folder)


@pytest.mark.heavy
def test_a_mug_is_followed_until_the_camera_turns_away(sandbox, shared_data):
    views = learn(sandbox, shared_data / "kitchen")
    assert 3 <= len(views) <= 20 and views[-1][:, 0].mean() > views[0][:, 0].mean() + 100
    assert all(800 < len(view) < 2500 for view in views)
