"""kinectlab learn, and the model files that it writes."""

import json
import math
import shutil
import zipfile

import pytest
from PIL import Image

from furniture_rig import Block, write_meshes
from harness import ROOT
from real_objects import teach_meshes
from taught_room import best, labels

FIXTURES = ROOT / "tests/fixtures"
BRICK_CORNERS = [(x, y, z) for x in (0, 0.12) for y in (0, 0.08) for z in (0, 0.05)]
BRICK_FACES = "1 2 4 3, 5 7 8 6, 1 5 6 2, 3 4 8 7, 1 3 7 5, 2 6 8 4".split(", ")


@pytest.fixture
def brick(sandbox):
    """A mesh in metres."""
    path = sandbox.folder / "a brique é.OBJ"
    path.write_text("".join(f"v {x} {y} {z}\n" for x, y, z in BRICK_CORNERS)
                    + "".join(f"f {face}\n" for face in BRICK_FACES))
    return path


def objects(sandbox, scene, *options):
    return sandbox.detect(scene, "--detectors", "objects", "--end", 0.01, *options)[0]


def rewrite(path, change):
    """Changes a model's members, and leaves the zip file sound."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def in_manifest(change):
    def edit(members):
        manifest = json.loads(members["manifest.json"])
        change(manifest)
        members["manifest.json"] = json.dumps(manifest)
    return edit


def test_a_mesh_gives_the_pose_of_its_own_origin(sandbox, taught_room):
    sandbox.run("kinectlab", "learn", "teapot", "--mesh", taught_room.scene / "meshes/teapot.ply")
    found = best(objects(sandbox, taught_room.scene), "teapot")
    true = taught_room.true(0, "teapot")["pose"]
    assert math.dist(found["pose"]["position"], true["position"]) < 0.01
    assert abs(sum(a * b for a, b in zip(found["pose"]["orientation"], true["orientation"]))) > 0.998
    assert found["residual_mm"] < 6 and found["visible"] > 0.7


def test_the_only_plausible_unit_is_taken_and_a_wrong_one_refused(sandbox, brick):
    assert "try --units m" in sandbox.refusal("kinectlab", "learn", "brick", "--mesh", brick, "--units", "MM")
    said = sandbox.run("kinectlab", "learn", "brick", "--mesh", brick)
    assert "120 x 80 x 50 mm" in said.stdout and "symmetry 2,2,2" in said.stdout and "metres" in said.stderr


def test_what_is_left_out_of_a_mesh_is_named(sandbox, brick):
    stray = "v 0.6 0 0\nv 0.601 0 0\nv 0.6 0.001 0\nf 9 10 11\n"
    brick.write_text("mtllib paint.mtl\nusemtl red\n" + brick.read_text() + stray)
    lesson = "kinectlab", "learn", "brick", "--mesh", brick, "--replace"
    said = sandbox.run(*lesson)
    assert "120 x 80 x 50 mm" in said.stdout and "1 stray" in said.stderr and "paint.mtl" in said.stderr
    brick.with_name("PAINT.MTL").write_text("newmtl red\nKd 0.9 0.1 0.1\n")
    assert "one colour" in sandbox.run(*lesson).stderr
    brick.write_text(brick.read_text().replace("f 2 6 8 4", "usemtl blue\nf 2 6 8 4"))
    brick.with_name("PAINT.MTL").write_text("newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\n")
    assert "with colour" in sandbox.run(*lesson).stdout
    assert "without colour" in sandbox.run(*lesson, "--no-colour").stdout


def test_a_declared_symmetry_is_kept(sandbox, brick):
    said = sandbox.run("kinectlab", "learn", "brick", "--mesh", brick, "--units", "m", "--symmetry", "1,1,2")
    assert "symmetry 1,1,2" in said.stdout


@pytest.mark.parametrize("arguments, cause", [
    ([], "either --mesh"),
    (["--mesh", "x.ply", "--units", "furlong"], "furlong"),
    (["--mesh", "x.ply", "--symmetry", "1,1,2.5"], "2.5"),
    (["--mesh", "absent.ply"], "absent.ply"),
    (["--mesh", "x.ply", "--object", 1], "go with --from"),
    (["--from", "simulator", "--box", "1,2,0,4"], "no box"),
    (["--from", "simulator", "--add"], "no model"),
    (["--from", "simulator:wall,320x240", "--end", 0.1], "surface"),
])
def test_a_bad_request_is_named_and_stores_nothing(sandbox, arguments, cause):
    assert cause in sandbox.refusal("kinectlab", "learn", "thing", *arguments)
    assert not list(sandbox.folder.rglob("*.kdm"))


def test_a_lesson_is_added_to_or_replaced_only_when_asked(sandbox, taught_room):
    lesson = "kinectlab", "learn", "mug", "--from", taught_room.scene, "--object", 1
    assert f"from {taught_room.FRAMES} views" in sandbox.run(*lesson).stdout
    assert "--add or --replace" in sandbox.refusal(*lesson)
    assert f"from {2 * taught_room.FRAMES} views" in sandbox.run(*lesson, "--add").stdout
    assert f"from {taught_room.FRAMES} views" in sandbox.run(*lesson, "--replace").stdout
    assert len(list(sandbox.state_dir.glob("models/trash/mug/*.kdm"))) == 2


def test_views_of_another_thing_are_added_with_a_warning(sandbox, taught_room):
    lesson = "kinectlab", "learn", "mug", "--from", taught_room.scene, "--object"
    sandbox.run(*lesson, 1)
    assert "nothing like" not in sandbox.run(*lesson, 1, "--add").stderr
    assert "nothing like 'mug'" in sandbox.run(*lesson, 2, "--add").stderr


def test_a_lesson_that_is_not_found_in_its_own_frames_is_refused(sandbox, taught_room):
    scene = shutil.copytree(taught_room.scene, sandbox.new_path("scene"))
    mug = taught_room.true(0, "mug")["box2d"]
    for path in scene.glob("mask_visib/*_000000.png"):
        bare_table = Image.new("L", (640, 480))
        bare_table.paste(255, (mug["x"], mug["y"] + mug["height"] + 20,
                               mug["x"] + 50, mug["y"] + mug["height"] + 45))
        bare_table.save(path)
    assert "not found again" in sandbox.refusal("kinectlab", "learn", "mug", "--from", scene, "--object", 1)
    assert not list(sandbox.state_dir.glob("models/*.kdm"))


def test_an_object_is_taught_from_a_box_in_a_recording(sandbox, taught_room):
    recording = sandbox.folder / "room.mcap"
    sandbox.run("kinectlab", "convert", taught_room.scene, recording)
    true = taught_room.true(0, "carton")
    box = [true["box2d"][key] + margin for key, margin in dict(x=-6, y=-6, width=12, height=12).items()]
    sandbox.run("kinectlab", "learn", "carton", "--from", recording, "--box", ",".join(map(str, box)))
    found = best(objects(sandbox, taught_room.scene), "carton")
    assert math.dist(found["box3d"]["center"], true["box3d"]["center"]) < 0.02 and "pose" not in found


def test_the_cache_changes_nothing(sandbox, taught_room):
    built = objects(sandbox, taught_room.scene, *taught_room.objects)["detections"]
    cached = objects(sandbox, taught_room.scene, *taught_room.objects)["detections"]
    short, spoilt = sandbox.state_dir.rglob("*.templates")
    for path in short, spoilt:
        path.chmod(0o600)
    short.write_bytes(short.read_bytes()[:1000])
    spoilt.write_bytes(spoilt.read_bytes()[:4000] + bytes(4000) + spoilt.read_bytes()[8000:])
    rebuilt = objects(sandbox, taught_room.scene, *taught_room.objects)["detections"]
    assert built and built == cached == rebuilt


def test_models_of_the_first_version_still_work(sandbox, taught_room):
    found = objects(sandbox, taught_room.scene, "--models", FIXTURES / "objects-v1")
    for label in "bottle", "carton":
        true = taught_room.true(0, label)
        assert math.dist(best(found, label)["box3d"]["center"], true["box3d"]["center"]) < 0.02


@pytest.mark.parametrize("label, change, cause", [
    ("carton", in_manifest(lambda manifest: manifest.update(version=2)), "newer"),
    ("carton", in_manifest(lambda manifest: manifest["views"][0].update(width=7)), "damaged"),
    ("carton", in_manifest(lambda manifest: manifest["views"][0].update(intrinsics=[0] * 4)), "intrinsics"),
    ("carton", lambda members: members.pop("views/000-mask.png"), "mask"),
    ("bottle", lambda members: members.update({"mesh/triangles.u32": b"\xff" * 12}), "vertex"),
    ("bottle", lambda members: members.update({"mesh/colours.rgb": b"red"}), "colours"),
])
def test_a_spoilt_model_is_named(sandbox, taught_room, label, change, cause):
    models = shutil.copytree(FIXTURES / "objects-v1", sandbox.new_path("models"))
    rewrite(models / f"{label}.kdm", change)
    said = sandbox.run("kinectlab", "detect", taught_room.scene, "--models", models, "--labels", label,
                       check=False).stderr
    assert f"{label}.kdm" in said and cause in said


@pytest.mark.heavy
def test_colourless_meshes_do_not_crowd_out_coloured_objects(sandbox, taught_room):
    folder = write_meshes(sandbox.new_path("meshes"),
                          lambda random: [Block((0, 0, 0), random.uniform(40, 240, 3))], 8)
    blocks = teach_meshes(sandbox, folder.iterdir())
    alone = sandbox.detect(taught_room.scene, *taught_room.objects)
    mixed = sandbox.detect(taught_room.scene, *taught_room.objects, "--models", blocks)
    for message, beside_blocks in zip(alone, mixed, strict=True):
        assert labels(message) == set(taught_room.LABELS) <= labels(beside_blocks)
