"""Daemons that feed each other, and the keys that guard them. The commands are those of docs/network.md."""

import json
import shlex
import subprocess
import sys

import pytest
import zmq.auth

import schemas
from client_rig import SMALL, Running, code_blocks, table, table_daemon
from harness import DEADLINE_S, program
from namespaces import may_make_hosts, two_hosts

import kinectd

MOVING = "simulator:room,320x240"
KEYGEN, LIST_KEYS, CAMERA, WORKER, CLIENT = code_blocks("docs/network.md", "sh")


def arguments_of(block):
    return shlex.split(block.replace("\\\n", ""))[1:]


def run_shell(sandbox, script):
    env = {**sandbox.env, "PATH": f"{program('kinectctl').parent}:{sandbox.env['PATH']}"}
    return subprocess.run(["sh", "-ec", script], env=env, check=True, capture_output=True, text=True).stdout


@pytest.fixture(autouse=True)
def keys(sandbox, monkeypatch):
    monkeypatch.chdir(sandbox.folder)
    run_shell(sandbox, f"{KEYGEN}{LIST_KEYS}kinectctl keygen stranger")


@pytest.fixture
def hosts():
    if not may_make_hosts():
        pytest.skip("this user may not make network namespaces")
    with two_hosts() as made:
        yield made


def start_pair(sandbox, hosts, *camera_arguments):
    with hosts[0].entered():
        camera = sandbox.daemon(*arguments_of(CAMERA), "--source", MOVING, *camera_arguments)
    with hosts[1].entered():
        worker = sandbox.daemon(
            *arguments_of(WORKER),
            "--models",
            table().models,
            "--detectors",
            "objects",
            "--stills",  # what is remembered depends on the frames that were skipped
            "--publish",
            f"ipc://{sandbox.folder}/worker",
        )
    return camera, worker, sandbox.subscribe(f"ipc://{sandbox.folder}/worker", "detections.")


def test_a_fed_daemon_finds_the_same_as_a_local_run_and_outlasts_a_cut_link(sandbox, hosts):
    local = sandbox.detect(
        MOVING, "--end", 0.5, "--models", table().models, "--labels", "mug,teapot", "--detectors", "objects",
        "--stills",
    )
    camera, worker, subscriber = start_pair(sandbox, hosts, "--end", 0.5, "--loop", "--rate", 0.5)

    def check_messages():
        for message in (subscriber.receive() for _ in range(8)):
            same = local[message["frame"]]
            assert message["detections"] == same["detections"] != []
            for key in "sensor", "source", "stamp", "camera":
                assert message.get(key) == same.get(key), key

    check_messages()
    hosts[0].plug(False)
    assert "10.0.0.1" in worker.wait_status(lambda status: status["state"] == "waiting")["reason"]
    subscriber.drain()
    hosts[0].plug(True)
    check_messages()
    assert worker.status()["capture"]["reconnects"] >= 1

    with hosts[1].entered():
        assert "simulator" in run_shell(sandbox, CLIENT)
    assert (sandbox.folder / "room.jpg").stat().st_size > 0


def test_one_subscriber_merges_daemons_that_share_a_camera(sandbox):
    camera = sandbox.daemon("--source", SMALL, "--detectors", "none", "--rate", 0.3)
    workers = [
        table_daemon(sandbox, "--labels", label, source=source)
        for label, source in (("teapot", camera.frames), ("carton", f"{camera.frames}?compact"))
    ]
    [code] = code_blocks("docs/network.md", "python")
    for number, worker in enumerate(workers, 2):
        code = code.replace(f"tcp://10.0.0.{number}:5570", worker.publish)
    with Running(sandbox, sys.executable, "-c", code) as script:
        assert script.expect(r"^(\S+) (?=.*teapot)(?=.*carton)")[1] == camera.status()["sensor"]


def test_a_fed_daemon_waits_for_its_camera_and_outlasts_nonsense(sandbox):
    runtime_dir = sandbox.new_path("run")
    runtime_dir.mkdir(0o700)
    worker = table_daemon(sandbox, source=f"ipc://{runtime_dir}/frames")
    assert worker.status()["state"] == "waiting"
    with zmq.Context.instance().socket(zmq.XPUB) as impostor:
        impostor.linger, impostor.rcvtimeo = 0, DEADLINE_S * 1000
        impostor.bind(f"ipc://{runtime_dir}/frames")
        impostor.recv()
        worker.wait_status(
            lambda status: impostor.send(b'frames.raw {"version": 2}\0') or "version" in status["reason"]
        )
    camera = sandbox.daemon("--source", SMALL, "--detectors", "none", runtime_dir=runtime_dir)
    assert worker.subscribe("detections.").receive()["detections"]
    for topic in "frames.raw ", "frames.filled ", "frames.compact ":
        schemas.check("frame", sandbox.subscribe(camera.frames, topic).receive())


def options_of(name):
    public, secret = zmq.auth.load_certificate(f"{name}.key_secret")
    server = zmq.auth.load_certificate("camera.key")[0]
    return {"curve_serverkey": server, "curve_publickey": public, "curve_secretkey": secret}


@pytest.mark.threads
def test_a_withdrawn_key_loses_its_open_links_and_no_other_does(sandbox):
    anywhere, listed = "tcp://127.0.0.1:*", sandbox.folder / "allowed.keys"
    kept_keys = listed.read_text()
    listed.write_text(kept_keys + (sandbox.folder / "stranger.key").read_text())
    daemon = sandbox.daemon("--source", "simulator:wall,80x60", "--detectors", "none", "--frames", anywhere,
                            "--control", anywhere, "--secure-publish", "--key", "camera.key_secret",
                            "--client-keys", listed, publish=anywhere)
    endpoints = daemon.status()["endpoints"]
    # Those that stay never connect again, so a cut would silence them.
    withdrawn, kept = ([sandbox.subscribe(endpoints[socket], **options_of(name), reconnect_ivl=interval_ms)
                        for socket in ("publish", "frames")]
                       for name, interval_ms in (("stranger", 100), ("laptop", -1)))
    for subscriber in withdrawn + kept:
        subscriber.receive()
    with zmq.Context.instance().socket(zmq.DEALER) as used, zmq.Context.instance().socket(zmq.DEALER) as idle:
        for control in used, idle:
            for name, value in {**options_of("stranger"), "linger": 0, "immediate": 1}.items():
                setattr(control, name, value)
            control.connect(endpoints["control"])
            assert control.poll(DEADLINE_S * 1000, zmq.POLLOUT)
        used.send(b'{"command": "status"}')
        assert used.poll(DEADLINE_S * 1000) and json.loads(used.recv())["ok"]

        listed.write_text(kept_keys)
        daemon.ask("reload")
        for control in used, idle:
            if control.poll(100, zmq.POLLOUT):
                control.send(b'{"command": "set", "key": "min-score", "value": 0.9}', zmq.DONTWAIT)
        now = daemon.status()
        kept[0].receive(where=lambda status: status["uptime_s"] > now["uptime_s"] + 1)
        kept[1].receive(where=lambda frame: frame["frame"] > now["capture"]["frames"] + 30)
        assert not used.poll(0) and not idle.poll(0) and daemon.status()["min_score"] == 0.5
    for _ in range(1000):
        for got in filter(None, (subscriber.poll(0) for subscriber in withdrawn)):
            assert got[1].get("uptime_s", 0) <= now["uptime_s"] + 0.1
            assert got[1].get("frame", 0) <= now["capture"]["frames"] + 1


def test_only_listed_keys_get_anything_over_tcp(sandbox):
    anywhere = "tcp://127.0.0.1:*"
    daemon = table_daemon(
        sandbox,
        "--frames",
        anywhere,
        "--control",
        anywhere,
        "--secure-publish",
        "--key",
        "camera.key_secret",
        "--client-keys",
        "allowed.keys",
        publish=anywhere,
    )
    endpoints = daemon.status()["endpoints"]

    outsiders = [
        sandbox.subscribe(endpoints[socket], **options)
        for socket in ("publish", "frames")
        for options in ({}, options_of("stranger"))
    ]
    control = "--control", endpoints["control"], "--server-key", "camera.key"
    assert sandbox.run("kinectctl", *control[:2], "pause", check=False).returncode == 4
    assert "lists yours" in sandbox.refusal(
        "kinectctl", *control, "--key", "stranger.key_secret", "pause", "--timeout", 0.5
    )

    listed = sandbox.run("kinectctl", *control, "--key", "laptop.key_secret", "watch", "--json", "--count", 1)
    assert json.loads(listed.stdout)["detections"]
    address = kinectd.Address(
        control=endpoints["control"], server_key="camera.key", key_file="laptop.key_secret"
    )
    with kinectd.Subscriber(address) as subscriber, kinectd.Frames(address) as frames:
        assert subscriber.receive(DEADLINE_S).detections and frames.receive(DEADLINE_S).depth_mm.any()
    assert not kinectd.Control(address).status()["replay"]["paused"]
    assert not any(outsider.poll(0) for outsider in outsiders)


@pytest.mark.parametrize("socket", ["--frames", "--control"])
def test_frames_and_control_are_not_offered_over_tcp_without_a_list_of_keys(sandbox, socket):
    for keys in [], ["--key", "camera.key_secret"]:
        daemon = sandbox.daemon("--source", SMALL, socket, "tcp://127.0.0.1:*", *keys, wait=False)
        assert daemon.wait() != 0 and "key" in daemon.log
