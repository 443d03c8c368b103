"""kinectlab train, on step ladders."""

import json
import signal
import subprocess
from zipfile import ZipFile

import pytest

import furniture_rig as rig
from harness import ROOT, Sandbox, program, wait_until

FEW_VIEWS = 480


class Workshop:
    def __init__(self, folder):
        self.meshes = rig.write_meshes(folder / "step ladders", rig.ladder, 10)
        self.background = folder / "background"
        rig.write_rooms(self.background, [rig.chair, rig.table], [0.8, 1.1, 1.3, 1.5, 1.7, 2])

    def command(self, models, *options, views=FEW_VIEWS):
        return ["train", "ladder", "--meshes", self.meshes, "--background", self.background, "--models",
                models,
                "--views", views, *options]


@pytest.fixture(scope="module")
def workshop():
    with Sandbox() as sandbox:
        yield Workshop(sandbox.folder)


@pytest.fixture(scope="module")
def trained(workshop):
    with Sandbox() as sandbox:
        models = sandbox.new_path("models")
        assert "Trained 'ladder'" in sandbox.run("kinectlab",
                                                 *workshop.command(models, "--threads", 2)).stdout
        yield models


@pytest.mark.heavy
def test_a_new_class_is_found_and_leaves_the_shipped_ones_alone(sandbox, trained):
    scene = sandbox.new_path("rooms")
    truth = rig.write_rooms(scene, [rig.ladder, rig.chair], [0.9, 1.2, 1.4, 1.6, 1.9], seed=2)
    with_ladder = sandbox.detect(scene, "--models", trained)
    pairs, others = rig.pair_up(truth, sandbox.detect(scene, "--models", trained, "--labels", "ladder"),
                                within_m=0.25)
    assert len(pairs) >= 4 and others <= 1

    def shipped(messages):
        return [[(found["label"], found["score"], found["box3d"]) for found in message["detections"]
                 if found["label"] != "ladder"] for message in messages]

    assert shipped(with_ladder) == shipped(sandbox.detect(scene))


@pytest.mark.heavy
def test_a_model_keeps_its_meshes_and_seed_and_is_not_overwritten(sandbox, workshop, trained):
    assert [path.name for path in trained.iterdir()] == ["ladder.kdm"]
    with ZipFile(trained / "ladder.kdm") as model, ZipFile(ROOT / "models/furniture.kdm") as shipped:
        assert json.loads(model.read("manifest.json"))["seed"] == 1
        assert sum(name.startswith("meshes/ladder/") for name in model.namelist()) == 10
        assert model.read("basis") == shipped.read("basis")
    assert "--replace" in sandbox.refusal("kinectlab", *workshop.command(trained))


@pytest.mark.heavy
def test_stopped_training_resumes_to_the_same_model_on_other_threads(sandbox, workshop, trained):
    models = sandbox.new_path("models")
    command = [str(word) for word in workshop.command(models, "--threads", 3)]
    with subprocess.Popen([program("kinectlab"), *command], env=sandbox.env, stderr=subprocess.PIPE,
                          text=True) as run:
        wait_until((models / "ladder.training").exists, "the first checkpoint")
        run.send_signal(signal.SIGINT)
        assert "resume" in run.stderr.read() and run.wait() == 1
    assert "resuming after" in sandbox.run("kinectlab", *command).stderr
    assert (models / "ladder.kdm").read_bytes() == (trained / "ladder.kdm").read_bytes()


@pytest.mark.threads
def test_a_model_that_fails_its_self_test_is_refused(sandbox, workshop):
    models = sandbox.new_path("models")
    models.mkdir()
    (models / "ladder.training").write_bytes(b"left by something else")
    done = sandbox.run("kinectlab", *workshop.command(models, "--from-scratch", "--threads", 2, views=8),
                       check=False)
    afresh, refusal = done.stderr.splitlines()
    assert done.returncode == 1 and "starting afresh" in afresh and "failed its self-test" in refusal
    assert not list(models.iterdir())


def overhanging(random):
    return [rig.Block((0, 0, 0.3), (0.1, 0.1, 0.6)), rig.Block((0.5, 0, 0.7), (1.2, 0.8, 0.2))]


@pytest.mark.parametrize("kind, style, options, cause", [
    (rig.ladder, {"scale": 1000}, [], "try --units mm"),
    (rig.ladder, {"scale": 100}, [], "try --units cm"),
    (rig.ladder, {}, ["--units", "mm"], "try --units m"),
    (rig.ladder, {"scale": 0.05}, [], "kinectlab learn"),
    (rig.ladder, {"up": "z"}, [], "z seems to be up"),
    (overhanging, {}, [], "would fall over"),
    (lambda random: [rig.Block((0, 0, 0), (1, 2, 0.01))], {}, [], "too flat"),
    (rig.ladder, {}, ["--units", "feet"], "--units is"),
    (rig.ladder, {}, ["--up", "x"], "--up is"),
    (rig.ladder, {}, ["--rival", "stool"], "no folder 'stool'"),
    # These meshes pass, and so the background's turn comes.
    (rig.ladder, {"scale": 100, "up": "z"}, ["--units", "CM", "--up", "Z"], "nowhere"),
])
def test_meshes_that_cannot_work_are_refused_with_the_reason(sandbox, kind, style, options, cause):
    meshes = rig.write_meshes(sandbox.new_path("meshes"), kind, 1, **style)
    assert cause in sandbox.refusal("kinectlab", "train", "thing", "--meshes", meshes, "--background",
                                    "nowhere", *options)


def test_missing_inputs_are_named(sandbox, workshop):
    def refusal(meshes, background):
        return sandbox.refusal("kinectlab", "train", "ladder", "--meshes", meshes, "--background", background)

    assert "--meshes" in sandbox.refusal("kinectlab", "train", "ladder")
    assert "holds no PLY" in refusal(workshop.background, workshop.background)
    rig.write_rooms(short := sandbox.new_path("short"), [], [1.2])
    assert "needs 2 frames" in refusal(workshop.meshes, short)
    (short / "classes.json").write_text('["ladder"]')
    assert "must give a name" in refusal(workshop.meshes, short)
    (short / "classes.json").write_text('{"1": "Ladder"}')
    assert "classes/000000.png" in refusal(workshop.meshes, short)


def test_a_class_from_the_first_release_is_still_found(sandbox):
    """The fixture is the ladder that these tests train, with its network's weights rounded to save space."""
    (models := sandbox.new_path("models")).mkdir()
    (models / "ladder.kdm").symlink_to(ROOT / "tests/fixtures/furniture-v1.kdm")
    truth = rig.write_rooms(scene := sandbox.new_path("rooms"), [rig.ladder], [1.2, 1.6], seed=2)
    pairs, others = rig.pair_up(truth, sandbox.detect(scene, "--models", models, "--labels", "ladder"))
    assert (len(pairs), others) == (2, 0)
