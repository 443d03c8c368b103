"""The one table of settings: the file, the flags, the help, get, set and reload."""

import re
import signal
from pathlib import Path

import pytest

import schemas
from harness import ROOT, wait_until
from taught_room import SMALL_ROOM, finished_job, labels

CLEAN = "min-score = 0.7\nlabels = mug,café chair\nloop = yes\nmount = 0.1,0,1,0,20,0\n"


def effective(sandbox, *arguments):
    lines = sandbox.run("kinectd", "--print-config", *arguments).stdout.splitlines()
    return [tuple(part.strip() for part in line.split("=", 1)) for line in lines]


def values(daemon):
    return {row["key"]: row["value"] for row in schemas.check("reply", daemon.ask("get"))["settings"]}


def test_the_default_file_the_help_and_the_manual_follow_the_table(sandbox):
    table = sandbox.daemon("--source", SMALL_ROOM, "--wait-for-subscriber").ask("get")["settings"]
    shipped, manual = (ROOT / "config/kinectd.conf").read_text(), (ROOT / "docs/settings.md").read_text()
    help_text = sandbox.run("kinectd", "--help").stdout
    rows = {name: (default, live) for name, default, live in
            re.findall(r"^\| `([a-z-]+)[^`]*` \| `?([^`|]*)`? \| (yes|) \|", manual, re.M)}
    lines = dict(re.findall(r"^#([a-z-]+) = ?(.*)", shipped, re.M))
    assert {name: rows[name][1] == "yes" for name in rows} == {row["key"]: row["live"] for row in table}
    assert lines == {name: rows[name][0] for name in rows.keys() - {"config", "instance"}}
    for row in table:
        assert f"--{row['key']} " in help_text and row["help"] in help_text
        assert row["help"][1:] in manual and (row["help"][1:] in shipped or row["key"] not in lines)

    defaults = effective(sandbox)
    sandbox.config.write_text(re.sub(r"^#(?=[a-z])", "", shipped, flags=re.M))
    assert effective(sandbox) == defaults


def test_flags_override_the_file_and_the_result_reads_back(sandbox):
    sandbox.config.write_text(CLEAN + "models = mine\nmodels = '~/a # b'\n")
    settings = effective(sandbox, "--min-score", 0.25)
    assert {("min-score", "0.25"), ("labels", "mug,café chair"), ("models", f"{sandbox.config.parent}/mine"),
            ("models", f'"{sandbox.folder}/a # b"')} <= set(settings)
    saved = sandbox.new_path("résumé of settings")
    saved.write_text("".join(f"{name} = {value}\n" for name, value in settings))
    assert effective(sandbox, "--config", saved) == settings


def test_a_relative_state_folder_is_reported_whole(sandbox):
    assert ("state-dir", f"{Path.cwd()}/kept") in effective(sandbox, "--state-dir", "kept")


@pytest.mark.parametrize("text", [
    "\ufeff" + CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r").rstrip(),
    "[kinectd]\n\n; note\n  MIN_SCORE=0.70  # strict\n\tLabels : mug , café chair,\nloop = True\n"
    'mount = "0.1, 0, 1, 0, 20, 0"\n',
    "# " + "long " * 500 + "\n" + CLEAN,
    CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
], ids=["windows", "old mac", "as typed", "long comment", "pasted"])
def test_a_file_as_people_save_it_gives_the_clean_result(sandbox, text):
    sandbox.config.write_text(CLEAN)
    clean = effective(sandbox)
    sandbox.config.write_bytes(text.encode())
    assert effective(sandbox) == clean


@pytest.mark.parametrize("content, cause", [
    (b"\nmin-scor = 1", "line 2: unknown setting 'min-scor'"),
    (b"min-score = 0,7", "min-score: '0,7' is not a number"),
    (b"min-score = nan", "not a number"),
    (b"threads = 1000", "outside the range"),
    (b"loop", "expected 'name = value'"),
    (b"loop = yes\nloop = no", "set twice"),
    (b"[objects]\nrate = 2", "no sections"),
    (b"objects-range = 3,1", "a near and a farther depth"),
    (b"detectors = object", "not one of"),
    (b"detectors = objects,parts", "parts is gone"),
    (b"parts-rate = 5", "parts-rate is gone"),
    (b"odometry = wheels", "source, depth or none"),
    (b"mount = 0,0,1,0,20,0,1", "has length 20"),
    (b"mount = 0,0,1", "neither X,Y,Z,ROLL,PITCH,YAW nor"),
    (b"labels = caf\xe9", "UTF-8"),
    ("loop = yes".encode("utf-16"), "UTF-8"),
])
def test_a_wrong_file_is_refused_with_its_cause(sandbox, content, cause):
    sandbox.config.write_bytes(content)
    done = sandbox.run("kinectd", "--print-config", check=False)
    assert done.returncode == 2 and len(done.stderr.splitlines()) == 1
    assert cause in done.stderr and str(sandbox.config) in done.stderr


@pytest.mark.parametrize("arguments, cause", [
    (["--rate"], "needs a value"), (["--nonsense"], "unknown option"), (["extra"], "unexpected argument"),
    (["--config", "absent.conf"], "absent.conf"), (["--start", 2, "--end", 1], "must be after"),
    (["--instance", "../x"], "may not"), (["--publish", "5570"], "not an endpoint"),
])
def test_a_wrong_flag_is_refused_with_its_cause(sandbox, arguments, cause):
    assert cause in sandbox.refusal("kinectd", "--print-config", *arguments)


@pytest.mark.threads
def test_set_reaches_the_stream(sandbox, taught_room):
    daemon = sandbox.daemon("--source", taught_room.scene, "--loop", *taught_room.objects)
    subscriber = daemon.subscribe("detections.")
    assert labels(subscriber.receive()) == {"mug", "carton"}
    assert finished_job(daemon, daemon.ask("set", key="labels", value="carton"))["state"] == "done"
    subscriber.receive(where=lambda message: labels(message) == {"carton"})
    daemon.ask("set", key="labels", value="")
    subscriber.receive(where=lambda message: labels(message) == {"mug", "carton"})
    daemon.ask("set", key="min_score", value=1)
    subscriber.receive(where=lambda message: not labels(message))
    daemon.ask("set", key="detectors", value="none")
    daemon.wait_status(lambda status: not status["detectors"])


def test_a_quaternion_gives_the_same_mount_as_its_angles(sandbox):
    daemon = sandbox.daemon("--source", SMALL_ROOM, "--wait-for-subscriber", "--mount", "1,2,3,0,60,90")
    from_angles = daemon.status()["base"]["camera"]
    daemon.ask("set", key="mount", value="1, 2, 3, -0.354, 0.354, 0.612, 0.612")
    from_quaternion = daemon.status()["base"]["camera"]
    assert from_quaternion["position"] == [1, 2, 3]
    assert from_quaternion["orientation"] == pytest.approx(from_angles["orientation"], abs=1e-3)


def test_a_rejected_set_or_reload_changes_nothing(sandbox):
    sandbox.config.write_text("min-score = 0.6\n")
    daemon = sandbox.daemon("--source", SMALL_ROOM, "--wait-for-subscriber")
    before = values(daemon)
    for key, value in [("min-score", 2), ("min-score", [1]), ("min-score", None), ("threads", 2),
                       ("nothing", 1), ("state-dir", "elsewhere"), ("labels", "unicorn"), ("labels", "../x"),
                       ("mount", "1,2")]:
        assert not schemas.check("reply", daemon.request("set", key=key, value=value))["ok"], key
    for text, cause in [("min-score = 0.9\nbogus = 1\n", "line 2"),
                        ("labels = chiar\n", "'chiar' has no model"),
                        ("min-score = 0.9\nrecord-ring = 5\n", "restart")]:
        sandbox.config.write_text(text)
        assert cause in daemon.request("reload")["reason"]
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "not reloaded: record-ring" in daemon.log)
    assert values(daemon) == before


def test_reload_reads_the_file_undoes_sets_and_keeps_flags(sandbox):
    daemon = sandbox.daemon("--source", SMALL_ROOM, "--wait-for-subscriber", "--inpaint-reach", 4)
    daemon.ask("set", key="loop", value=True)
    sandbox.config.write_text("min-score = 0.9\ninpaint-reach = 30\n")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_status(lambda status: status["min_score"] == 0.9)
    assert (values(daemon)["loop"], values(daemon)["inpaint-reach"]) == ("no", "4")
    assert "not reloaded" not in daemon.log
