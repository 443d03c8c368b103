"""Which file is a label's model, and its versions."""

import shutil
import subprocess
import unicodedata

import pytest

import schemas
from harness import ROOT, program, wait_until
from taught_room import finished_job, labels, store_relabelled

FIXTURES = ROOT / "tests/fixtures/objects-v1"
COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))


@pytest.fixture
def folder(sandbox, taught_room):
    """The state folder's models, with a mug."""
    (sandbox.state_dir / "models").mkdir(parents=True)
    shutil.copy(taught_room.models / "mug.kdm", sandbox.state_dir / "models")
    return sandbox.state_dir / "models"


@pytest.fixture
def teach(sandbox, taught_room):
    def run(label, *options, frames=1, check=True):
        return sandbox.run("kinectlab", "learn", label, "--from", taught_room.scene, "--object", 1,
                           "--end", frames / 30 - 0.01, *options, check=check)
    return run


def start(sandbox, taught_room):
    return sandbox.daemon("--source", taught_room.scene, "--wait-for-subscriber", "--detectors", "objects",
                          "--loop", "--threads", 1)


def revisions(daemon):
    models = schemas.check("reply", daemon.ask("models"))["models"]
    return {model["label"]: model["revision"] for model in models if model["kind"] == "object"}


def obey(daemon, command, **fields):
    job = finished_job(daemon, daemon.ask(command, **fields))
    assert job["state"] == "done", job
    return job


def files(sandbox):
    return [path.name for path in sandbox.state_dir.rglob("*") if path.is_file()]


@pytest.mark.parametrize("move", [shutil.copy, shutil.move])
def test_a_copied_or_renamed_file_is_still_its_labels_model(sandbox, taught_room, folder, teach, move):
    move(folder / "mug.kdm", folder / "mug (copy).kdm")
    daemon = start(sandbox, taught_room)
    if move is shutil.copy:
        assert "mug (copy).kdm is not used" in daemon.log
        assert "mug (copy).kdm is not used" in daemon.ctl("status").stdout
    assert "already has a model" in teach("mug", check=False).stderr
    before = revisions(daemon)
    teach("mug", "--replace")
    obey(daemon, "reload")
    assert revisions(daemon).keys() == {"mug"} and revisions(daemon) != before
    assert daemon.status()["duplicates"] == []

    move(next(folder.glob("*.kdm")), folder / "another.kdm")
    daemon.ctl("forget", "mug", "--purge")
    assert revisions(daemon) == {} and files(sandbox) == []


def test_a_file_under_another_labels_name_is_left_alone(sandbox, taught_room, folder, teach):
    (folder / "mug.kdm").rename(folder / "cup.kdm")
    assert "cup (2).kdm" in teach("cup").stdout
    daemon = start(sandbox, taught_room)
    assert revisions(daemon).keys() == {"mug", "cup"}
    obey(daemon, "forget", name="cup")
    assert revisions(daemon).keys() == {"mug"}


def test_restore_reaches_every_version(sandbox, taught_room, teach):
    daemon = start(sandbox, taught_room)
    taught = []
    for frames in 1, 2, 3:
        teach("mug", "--replace", frames=frames)
        obey(daemon, "reload")
        taught.append(revisions(daemon))
    for expected in 2, 1, 3, 2:
        assert daemon.ctl("restore", "mug").stdout == f"restored version {expected}\n"
        assert revisions(daemon) == taught[expected - 1]
    versions = schemas.check("reply", daemon.ask("versions", name="mug"))["versions"]
    assert [(each["number"], each["in_use"]) for each in versions] == [(1, False), (2, True), (3, False)]
    assert "in use" in daemon.ctl("versions", "mug").stdout.splitlines()[1]

    teach("mug", "--add")
    obey(daemon, "restore", name="mug")  # undoes the lesson, whichever version it began from
    assert revisions(daemon) == taught[1]
    daemon.ctl("restore", "mug", "--number", 1)
    assert revisions(daemon) == taught[0]
    assert daemon.request("restore", name="mug", number=77)["error"] == "not_found"


def test_a_renamed_model_is_found_and_keeps_its_versions(sandbox, taught_room, folder, teach):
    teach("mug", "--replace")
    daemon = start(sandbox, taught_room)
    subscriber = daemon.subscribe("detections.objects")
    assert daemon.request("rename", name="mug", to="chair")["error"] == "exists"
    assert daemon.request("rename", name="chair", to="seat")["error"] == "invalid"
    daemon.ctl("rename", "mug", "my cup")
    subscriber.receive(where=lambda message: labels(message) == {"my cup"})
    renamed = revisions(daemon)
    obey(daemon, "restore", name="my cup")
    assert revisions(daemon).keys() == {"my cup"} and revisions(daemon) != renamed
    assert not [path for path in sandbox.state_dir.rglob("mug*")]


def test_an_object_cannot_take_the_name_of_a_class_of_furniture(sandbox, taught_room, teach):
    assert "class of furniture" in teach("chair", check=False).stderr
    daemon = start(sandbox, taught_room)
    assert "class of furniture" in daemon.request("learn", name="chair", mode="replace")["reason"]


def test_a_stored_object_with_a_furniture_name_is_reported_and_can_be_renamed(sandbox, taught_room):
    store_relabelled(FIXTURES / "carton.kdm", sandbox.state_dir / "models/chair.kdm", "chair")
    daemon = start(sandbox, taught_room)
    status = daemon.status()
    assert [model["kind"] for model in status["models"] if model["label"] == "chair"] == ["object"]
    assert "the 'chair' of" in status["duplicates"][0]["reason"]
    obey(daemon, "rename", name="chair", to="box")
    assert {"box", "chair"} <= {model["label"] for model in daemon.status()["models"]}


def test_both_spellings_of_an_accent_are_one_label(sandbox, taught_room, teach):
    for name in f"{DECOMPOSED}.kdm", f"trash/{DECOMPOSED}/000001.kdm":
        store_relabelled(FIXTURES / "carton.kdm", sandbox.state_dir / "models" / name, DECOMPOSED)
    (sandbox.state_dir / "cache").mkdir()
    (sandbox.state_dir / f"cache/{DECOMPOSED}.templates").write_text("as release 0.1.0 named it")
    assert "already has a model" in teach(COMPOSED, check=False).stderr
    daemon = start(sandbox, taught_room)
    assert revisions(daemon).keys() == {COMPOSED}
    obey(daemon, "set", key="labels", value=DECOMPOSED)
    assert labels(daemon.subscribe("detections.objects").receive()) == {COMPOSED}
    assert len(daemon.ask("versions", name=COMPOSED)["versions"]) == 2
    assert "out of date" in obey(daemon, "forget", name=COMPOSED, purge=True)["warning"]
    assert files(sandbox) == []


def test_a_purge_takes_what_killed_lessons_left(sandbox, taught_room, folder):
    mesh = sandbox.folder / "wedge.obj"
    mesh.write_text("v 0 0 0\nv 90 0 0\nv 0 70 0\nv 0 0 50\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    command = [program("kinectlab"), "learn", "mug", "--replace", "--mesh", mesh, "--threads", "1"]
    with subprocess.Popen(command, env=sandbox.env) as lesson:
        wait_until(lambda: list(folder.glob(".*.draft")) or lesson.poll() is not None, "the draft")
        lesson.kill()
    for name in ("models/.1-1.draft.2-3.part", "models/trash/mug/000009.kdm.2-3.part",
                 "cache/mug.templates.2-3.part"):
        (sandbox.state_dir / name).parent.mkdir(parents=True, exist_ok=True)
        (sandbox.state_dir / name).write_text("pictures")
    obey(start(sandbox, taught_room), "forget", name="mug", purge=True)
    assert files(sandbox) == []


def test_a_reload_reads_only_the_files_that_changed(sandbox, taught_room, folder):
    daemon = start(sandbox, taught_room)
    shutil.rmtree(sandbox.state_dir / "cache")  # whatever is loaded again leaves its templates here
    obey(daemon, "reload")
    shutil.copy(taught_room.models / "carton.kdm", folder)
    obey(daemon, "reload")
    assert [path.stem for path in (sandbox.state_dir / "cache").iterdir()] == ["carton"]


@pytest.mark.threads
def test_status_tells_how_far_the_first_load_is(sandbox, taught_room):
    for number in range(200):
        store_relabelled(FIXTURES / "carton.kdm", sandbox.state_dir / f"models/{number}.kdm", str(number))
    daemon = sandbox.daemon("--source", taught_room.scene, "--loop", wait=False)
    status = schemas.check("status", daemon.wait_status(lambda status: status.get("progress", 1) > 0))
    assert status["state"] == "loading" and " of 200" in status["reason"] and status["progress"] < 1
    daemon.process.kill()
