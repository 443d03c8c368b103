"""The control socket: its refusals, and the steering of a replay."""

import json
import random
import re
import shutil

import pytest
import zmq
import zmq.auth

import schemas
from harness import DEADLINE_S, wait_until
from taught_room import SMALL_ROOM, best, repeatable

TINY_WALL = "simulator:wall,80x60"
ORIGIN = {"position": [0, 0, 0], "orientation": [0, 0, 0, 1]}
REFUSED = [
    (b"", "invalid"), (b"status", "invalid"), (b"[]", "invalid"), (b"{}", "invalid"),
    (b'{"command": "status"} x', "invalid"), (b'{"command": "\xff"}', "invalid"), (b"[" * 5000, "invalid"),
    (b'{"command": "status"}' + b" " * 70000, "invalid"),
    (b'{"command": "tilt", "degrees": 1e999}', "invalid"),
    ({"command": "dance"}, "unknown_command"), ({"command": "status", "version": 2}, "version"),
    ({"command": "status", "verbose": True}, "invalid"), ({"command": "get", "key": "nothing"}, "not_found"),
    ({"command": "seek", "seconds": -1}, "invalid"), ({"command": "seek", "seconds": "1"}, "invalid"),
    ({"command": "tilt", "degrees": 5}, "unsupported"), ({"command": "led", "colour": "red"}, "unsupported"),
    ({"command": "forget", "name": "mug"}, "not_found"), ({"command": "restore", "name": "mug"}, "not_found"),
    ({"command": "rename", "name": "mug", "to": "cup"}, "not_found"),
    ({"command": "versions", "name": "mug"}, "not_found"), ({"command": "hold", "seconds": 601}, "invalid"),
    ({"command": "pose", "pose": {"position": [0, 0, 0], "orientation": [0, 0, 0, 0]}}, "invalid"),
    ({"command": "pose", "pose": {**ORIGIN, "position": [0, 0, 1e300]}}, "invalid"),
    ({"command": "pose", "pose": ORIGIN, "of": "base"}, "invalid"),
    ({"command": "learn", "name": "mug", "mode": "add"}, "not_found"),
    ({"command": "learn", "name": "mug", "mode": "merge"}, "invalid"),
    ({"command": "learn", "name": "mug", "box": {"x": 70, "y": 0, "width": 20, "height": 20}}, "invalid"),
    *(({"command": command, "name": name}, "invalid")
      for name in ("../x", "/", "", ".", "a\nb", "x" * 5000, 7)
      for command in ("learn", "forget", "restore", "record_start", "record_save")),
]


@pytest.fixture
def streaming(sandbox):
    daemon = sandbox.daemon("--source", TINY_WALL, "--detectors", "none", "--record-ring", 1)
    daemon.wait_status(lambda status: status["capture"]["frames"] > 0)
    return daemon


def test_bad_requests_are_refused_with_a_reason_and_write_nothing(streaming):
    for request, error in REFUSED:
        reply = streaming.send(request if isinstance(request, bytes) else json.dumps(request).encode())
        assert schemas.check("reply", reply).get("error") == error, (request, reply)
    for count in 2, 30:
        assert "one part" in streaming.send(*[b'{"command": "status"}'] * count)["reason"]
    assert not streaming.state_dir.exists()
    assert schemas.check("status", streaming.status())["jobs"] == []


def test_mangled_requests_always_get_a_reply(streaming):
    chance = random.Random(1)
    samples = [b'{"command": "get", "key": "rate"}', b'{"version": 1, "command": "seek", "seconds": 1.5}',
               b'{"command": "set", "key": "mount", "value": "0,0,1,0,20,0"}']
    with zmq.Context.instance().socket(zmq.REQ) as socket:
        socket.linger, socket.rcvtimeo, socket.req_correlate = 0, DEADLINE_S * 1000, True
        socket.connect(streaming.control)
        for _ in range(1000):
            request = bytearray(chance.choice(samples))
            for _ in range(chance.randint(1, 3)):
                request[chance.randrange(len(request))] = chance.choice(b'0123456789e-,"{}[]\\ \0\xc3')
            socket.send(request)
            reply = json.loads(socket.recv())
            assert reply["ok"] or reply["reason"]
    assert streaming.status()["state"] == "streaming"


@pytest.mark.threads
def test_pause_step_seek_and_resume(sandbox, taught_room):
    daemon = sandbox.daemon("--source", taught_room.scene, "--wait-for-subscriber", *taught_room.objects)
    daemon.subscribe("status").receive()
    assert (daemon.status()["state"], daemon.status()["capture"]["frames"]) == ("waiting", 0)
    daemon.ask("pause")
    subscriber = daemon.subscribe("detections.")
    daemon.ask("step")
    daemon.ask("step")
    first, second = subscriber.receive(), subscriber.receive()
    assert (first["frame"], second["frame"], daemon.status()["state"]) == (0, 1, "paused")

    assert "past the end" in daemon.request("seek", seconds=60)["reason"]
    daemon.ask("seek", seconds=0.1)
    last = subscriber.receive()
    assert (last["frame"], daemon.status()["replay"]["position_s"]) == (3, 0.1)
    assert last["stretch"] != second["stretch"]
    assert best(last, "mug")["track"] > best(second, "mug")["track"] == best(first, "mug")["track"]

    daemon.ask("step")  # past the end, which a paused replay outlives
    assert daemon.subscribe("detections.").receive() == last
    assert sandbox.subscribe(daemon.frames, "frames.compact").receive()["frame"] == 3
    daemon.ask("resume")
    assert daemon.wait() == 0


@pytest.mark.parametrize("part", [(), ("--end", 0.09)])
def test_a_held_replay_stands_at_its_end_and_can_go_back(sandbox, taught_room, part):
    last = 2 if part else 3
    daemon = sandbox.daemon("--source", taught_room.scene, "--wait-for-subscriber", "--detectors", "none",
                            *part)
    daemon.ask("hold", seconds=600)
    frames, statuses = sandbox.subscribe(daemon.frames, "frames.raw"), daemon.subscribe("status")
    status = schemas.check("status", statuses.receive(where=lambda status: status["state"] == "ended"))
    assert status["replay"]["ended"] and status["replay"]["paused"]
    for seconds, number in (0.03, 1), (status["replay"]["duration_s"], last):
        frames.drain(0.1)
        daemon.ask("seek", seconds=seconds)
        assert frames.receive(where=lambda message: message["frame"] == number)
        assert daemon.status()["state"] == "paused"
    daemon.ask("resume")
    daemon.wait_status(lambda status: status["state"] == "ended")
    daemon.ask("resume")
    frames.receive(where=lambda message: message["frame"] == 0)
    daemon.ask("hold", seconds=0)
    assert daemon.wait() == 0


def test_the_last_status_says_that_the_replay_ended(sandbox):
    daemon = sandbox.daemon("--source", TINY_WALL, "--end", 0.1, "--wait-for-subscriber",
                            "--detectors", "none")
    subscriber = daemon.subscribe("")
    assert daemon.wait() == 0 and subscriber.drain()[-1][1]["state"] == "ended"


@pytest.mark.threads
def test_the_world_is_given_on_request_in_a_clients_frame(sandbox, taught_room):
    daemon = sandbox.daemon("--source", taught_room.scene, "--wait-for-subscriber", *taught_room.objects,
                            "--mount", "0,0,1.25,0,21.8,0")
    assert daemon.request("world")["error"] == "busy"
    for message in sandbox.detect(taught_room.scene, *taught_room.objects):
        daemon.ask("pose", pose={**ORIGIN, "position": [10, 20, 0]}, stamp=message["stamp"], of="base",
                   frame_id="map")
        daemon.ask("step")
    daemon.subscribe("world").receive(where=lambda message: message["frame"] == taught_room.FRAMES - 1)
    world = schemas.check("detections", json.loads(daemon.ctl("world", "--json").stdout))
    assert (world["world"]["frame_id"], world["world"]["camera"]["position"]) == ("map", [10, 20, 1.25])
    assert best(world, "mug")["box3d"]["center"] == pytest.approx([11, 20, 0.8], abs=0.5)
    assert re.search(r"^mug .* now$", daemon.ctl("world").stdout, re.MULTILINE)
    daemon.ask("set", key="stills", value=True)
    assert "stills" in daemon.request("world")["reason"]


def test_a_loop_repeats_the_part_from_start_to_end(sandbox, taught_room):
    daemon = sandbox.daemon("--source", taught_room.scene, "--start", 0.03, "--end", 0.09, "--loop",
                            "--rate", 0, "--wait-for-subscriber", *taught_room.objects)
    subscriber = daemon.subscribe("detections.")
    messages = [subscriber.receive() for _ in range(6)]
    assert [message["frame"] for message in messages] == [1, 2] * 3
    assert len({message["stretch"] for message in messages}) == 3
    daemon.ask("set", key="loop", value=False)
    assert daemon.wait() == 0


def test_a_replay_never_runs_ahead_of_its_rate(sandbox):
    daemon = sandbox.daemon("--source", TINY_WALL, "--detectors", "none", "--rate", 0.25)
    status = daemon.wait_status(lambda status: status["capture"]["frames"] >= 5)
    assert status["capture"]["frames"] <= 30 * 0.25 * status["uptime_s"] + 2


@pytest.mark.threads
def test_a_recording_replays_as_it_was_published(sandbox, taught_room):
    daemon = sandbox.daemon("--source", SMALL_ROOM, "--end", 0.2, "--rate", 0, "--wait-for-subscriber",
                            "--record-reserve", 0, *taught_room.objects)
    recording = daemon.ask("record_start", name="a walk")["file"]
    assert [entry["file"] for entry in daemon.ask("record_list")["recordings"]] == [recording]
    subscriber = daemon.subscribe("detections.")
    published = [subscriber.receive() for _ in range(6)]
    assert daemon.wait() == 0

    replay = sandbox.daemon("--source", recording, "--as-recorded", "--wait-for-subscriber")
    subscriber = replay.subscribe("detections.")
    replayed = [subscriber.receive() for _ in published]
    assert replay.wait() == 0
    assert replayed[0]["run"] != published[0]["run"]
    expected = [{**message, "source": "replay", "stretch": replayed[0]["stretch"]} for message in published]
    assert repeatable(replayed) == repeatable(expected)


def test_a_live_source_cannot_be_paused(sandbox, streaming):
    fed = sandbox.daemon("--source", streaming.frames, "--detectors", "none")
    for request in {"command": "pause"}, {"command": "step"}, {"command": "seek", "seconds": 0}:
        assert fed.request(**request)["error"] == "unsupported"
    assert "replay" not in fed.wait_status(lambda status: status["capture"]["frames"] > 0)


def test_reload_admits_a_newly_listed_key(sandbox):
    for name in "daemon", "first", "second":
        sandbox.run("kinectctl", "keygen", name, cwd=sandbox.folder)
    listed = shutil.copy(sandbox.folder / "first.key", sandbox.folder / "listed")
    daemon = sandbox.daemon("--source", TINY_WALL, "--detectors", "none", "--frames", "tcp://127.0.0.1:*",
                            "--key", sandbox.folder / "daemon.key_secret", "--client-keys", listed)

    def subscribe(name):
        public, secret = zmq.auth.load_certificate(sandbox.folder / f"{name}.key_secret")
        server, _ = zmq.auth.load_certificate(sandbox.folder / "daemon.key")
        return sandbox.subscribe(daemon.status()["endpoints"]["frames"], "frames.raw", curve_publickey=public,
                                 curve_secretkey=secret, curve_serverkey=server)

    stranger = subscribe("second")
    wait_until(lambda: "refused a client at 127.0.0.1" in daemon.log)
    listed.write_text("")
    assert not daemon.request("reload")["ok"]
    subscribe("first").receive()
    assert stranger.poll(0) is None

    shutil.copy(sandbox.folder / "second.key", listed)
    daemon.ask("reload")
    subscribe("second").receive()
