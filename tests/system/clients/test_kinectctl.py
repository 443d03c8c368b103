import json
import os
import pty
import re
import subprocess

import numpy as np
import pytest
from PIL import Image

import schemas
from client_rig import OBJECTS, SMALL, Publisher, Running, table, table_daemon, teach_mug_as
from harness import json_lines, program
from kinect_rig import wait_frames


@pytest.fixture
def daemon(sandbox):
    return table_daemon(sandbox, "--rate", 0.5)


@pytest.mark.parametrize(
    "words, code, cause",
    [
        ("status", 3, "no daemon answers"),
        ("watch", 3, "no daemon answers"),
        ("view", 3, "no daemon answers"),
        ("snapshot a.png", 3, "no daemon answers"),
        ("tilt -10", 3, "no daemon answers"),
        ("", 2, "no command"),
        ("dance", 2, "unknown command"),
        ("record", 2, "record start NAME"),
        ("set min-score", 2, "set KEY VALUE"),
        ("pause now", 2, "usage"),
        ("status --purge", 2, "takes no --purge"),
        ("status --colour", 2, "unknown option --colour"),
        ("watch --count", 2, "needs a value"),
        ("watch --count 1.5", 2, "whole number"),
        ("watch --detectors cats", 2, "'cats' is not"),
        ("tilt nan", 2, "not a number"),
        ("learn a --box 1,2,3", 2, "not 4 numbers"),
        ("learn a --add --replace", 2, "not both"),
        ("snapshot a.jpg --depth", 2, "must end in .png"),
        ("view --listen 0.0.0.0", 2, "IPv4"),
        ("status --key k", 1, "both"),
    ],
)
def test_each_mistake_gets_one_line_and_its_exit_code(sandbox, words, code, cause):
    done = sandbox.run("kinectctl", "--runtime-dir", sandbox.folder, *words.split(), check=False)
    assert (done.returncode, len(done.stderr.splitlines()), done.stdout) == (code, 1, "")
    assert cause in done.stderr


def test_a_user_without_access_is_told_which_group_to_join(sandbox):
    folder = sandbox.new_path("run")
    folder.mkdir(0o010)
    without_privilege = ["setpriv", "--bounding-set=-all"] * (os.geteuid() == 0)
    done = subprocess.run(
        [*without_privilege, program("kinectctl"), "--runtime-dir", folder, "status"],
        capture_output=True,
        text=True,
    )
    folder.rmdir()
    assert done.returncode == 4 and f"join the group {sandbox.folder.group()}" in done.stderr


def test_it_finds_the_users_own_daemon_and_describes_it(sandbox):
    table_daemon(sandbox, runtime_dir=sandbox.folder / "kinectd").wait_status(
        lambda status: "camera" in status
    )
    text = sandbox.run("kinectctl", "status").stdout
    assert all(word in text for word in ("streaming", "simulator", "320x240", *OBJECTS))
    schemas.check("status", json.loads(sandbox.run("kinectctl", "status", "--json").stdout))
    assert re.search(r"^mug +object +given$", sandbox.run("kinectctl", "models").stdout, re.MULTILINE)
    assert re.search(r"objects +teapot +[01]\.\d\d", sandbox.run("kinectctl", "watch", "--count", 2).stdout)


def test_watch_prints_counted_and_filtered_json(daemon):
    messages = json_lines(daemon.ctl("watch", "--json", "--count", 3, "--labels", "teapot, carton").stdout)
    assert len(messages) == 3
    for message in messages:
        assert {found["label"] for found in schemas.check("detections", message)["detections"]} == {
            "teapot",
            "carton",
        }


def test_the_table_merges_daemons_by_sensor_and_keeps_labels_as_text(sandbox):
    terminal, program_side = pty.openpty()
    with Publisher(sandbox) as first, Publisher(sandbox) as second, Publisher(sandbox) as third:
        addresses = [word for one in (first, second, third) for word in ("--publish", one.endpoint)]
        with subprocess.Popen(
            [program("kinectctl"), "watch", "--count", "3", "--timeout", "60", *addresses],
            stdout=program_side,
            env=sandbox.env,
        ) as watch:
            for publisher, sensor, label in (
                (first, "north", "mug"),
                (second, "south", "a\x1b]0;b\x07"),
                (third, "north", "chair"),
            ):
                publisher.await_subscriptions(1)
                publisher.send(labels=[label], sensor=sensor)
    os.close(program_side)
    with open(terminal, "rb", buffering=0) as screen:
        last_table = re.split(r"\r\x1b\[\d+A", screen.read(1 << 16).decode())[-1]
    assert watch.returncode == 0
    assert re.findall(r"north|south|mug|chair|a\?\]0;b\?", last_table) == [
        "north",
        "mug",
        "chair",
        "south",
        "a?]0;b?",
    ]


def test_watch_tells_of_gaps_and_restarts_and_gives_up_on_silence(sandbox):
    with Publisher(sandbox) as publisher:
        with Running(
            sandbox, program("kinectctl"), "watch", "--timeout", 60, "--publish", publisher.endpoint
        ) as watch:
            publisher.await_subscriptions(1)
            publisher.send(1)
            publisher.send(5)
            publisher.send(1, [], run="two", quality="dark")
            watch.expect("dark")
        assert watch.process.returncode == 0
        assert watch.log.read_text() == "kinectctl: missed 3 messages\nkinectctl: the daemon has restarted\n"
        silent = sandbox.run(
            "kinectctl", "watch", "--publish", publisher.endpoint, "--timeout", 0.1, check=False
        )
        assert silent.returncode == 3 and publisher.endpoint in silent.stderr


def test_snapshots_hold_the_frame_and_overwrite_nothing_unasked(sandbox, daemon):
    daemon.ask("step")
    for name, options in ("c.png", []), ("c.JPG", []), ("d.png", ["--depth"]), ("f.png", ["--filled"]):
        daemon.ctl("snapshot", sandbox.folder / name, *options)
    colour, jpeg, depth, filled = (
        np.array(Image.open(sandbox.folder / name)).astype(int)
        for name in ("c.png", "c.JPG", "d.png", "f.png")
    )
    assert colour.shape == (240, 320, 3) and np.abs(colour - jpeg).mean() < 5
    assert (filled == 0).sum() < (depth == 0).sum() / 2
    carton = table().truth["carton"]
    row, column = (
        (carton["box2d"][at] + carton["box2d"][side] // 2) // 2
        for at, side in (("y", "height"), ("x", "width"))
    )
    assert depth[row, column] / 1000 == pytest.approx(carton["box3d"]["center"][2], abs=0.1)

    kept = sandbox.folder / "kept.png"
    kept.write_text("mine")
    assert "exists" in daemon.ctl("snapshot", kept, check=False).stderr and kept.read_text() == "mine"
    daemon.ctl("snapshot", kept, "--overwrite")
    assert Image.open(kept).size == (320, 240)


def test_a_refused_set_or_reload_changes_nothing(sandbox, daemon):
    daemon.ctl("set", "mount", "-0.5,0,1,0,0,0")
    daemon.ctl("set", "min-score", 0.25)
    assert daemon.ctl("get", "min-score").stdout == "0.25\n"
    before = daemon.ctl("get").stdout
    assert re.search(r"^mount +live +-0.5,", before, re.MULTILINE)
    sandbox.config.write_text("inpaint-reach = 3\nmin-score = many\n")
    for words in "set min-score 2", "set state-dir elsewhere", "set colour red", "reload":
        done = daemon.ctl(*words.split(), "--json", check=False)
        assert (
            done.returncode == 1 and schemas.check("reply", json.loads(done.stdout))["reason"] in done.stderr
        )
    assert daemon.ctl("get").stdout == before
    sandbox.config.write_text("inpaint-reach = 3\n")
    daemon.ctl("reload")
    assert daemon.ctl("get", "inpaint-reach").stdout == "3\n"


def test_replay_and_recording_commands(daemon):
    daemon.ctl("record", "start", "first try")
    daemon.wait_status(lambda status: status["recording"]["frames"] > 0)
    assert re.match(r"first try.*: [1-9]\d* frames", daemon.ctl("record", "stop").stdout)
    assert "first try.mcap" in daemon.ctl("record", "list").stdout
    for words, position_s in ("pause", None), ("seek 100", 100), ("step", 100 + 1 / 30):
        daemon.ctl(*words.split())
        daemon.wait_status(
            lambda status: status["replay"]["paused"]
            and (not position_s or abs(status["replay"]["position_s"] - position_s) < 0.01)
        )
    daemon.ctl("resume")
    daemon.wait_status(lambda status: status["replay"]["position_s"] > 100.1)
    assert daemon.ctl("led", "red", check=False).returncode == 1


@pytest.mark.heavy
def test_model_commands_wait_for_their_jobs(sandbox):
    teach_mug_as(sandbox, "tasse à thé")
    daemon = sandbox.daemon("--source", SMALL, "--detectors", "objects", "--learn-time", 0.3)
    wait_frames(daemon, 1)

    def taught():
        return {model["label"] for model in daemon.status()["models"] if model["origin"] == "taught"}

    daemon.ctl(
        "learn", "milk", "--box", ",".join(str(n // 2) for n in table().truth["carton"]["box2d"].values())
    )
    daemon.ctl("forget", "tasse à thé")
    assert taught() == {"milk"} and "tasse à thé" in daemon.ctl("models").stdout
    daemon.ctl("restore", "tasse à thé")
    daemon.ctl("forget", "milk", "--purge")
    assert taught() == {"tasse à thé"} and daemon.ctl("restore", "milk", check=False).returncode == 1


def test_keygen_keeps_the_secret_private_and_overwrites_nothing(sandbox):
    public = sandbox.run("kinectctl", "keygen", sandbox.folder / "robot").stdout.strip()
    secret = sandbox.folder / "robot.key_secret"
    assert "exists" in sandbox.refusal("kinectctl", "keygen", sandbox.folder / "robot")
    assert secret.stat().st_mode & 0o077 == 0 and len(public) == 40 and public in secret.read_text()
    assert "secret" not in (sandbox.folder / "robot.key").read_text()
    secret.chmod(0o644)
    assert "chmod 600" in sandbox.refusal(
        "kinectctl", "--runtime-dir", sandbox.folder, "status", f"--server-key={public}", "--key", secret
    )
