"""The daemon among many subscribers, slow ones, and requests that make no sense."""

import contextlib
import json
import random
import resource
import socket

import pytest
import zmq

import schemas
from client_rig import table_daemon
from harness import DEADLINE_S, ROOT, wait_until
from kinect_rig import wait_frames

import kinectd

TINY = "simulator:still,64x48"
NAMING_COMMANDS = "learn", "forget", "restore", "record_start", "record_save"


@pytest.mark.heavy
def test_ten_stalled_subscribers_cost_the_other_ninety_nothing(sandbox):
    """Frames come in steps, so that the readers set the pace however busy the machine is."""
    batch, filling_batches = 25, 28
    daemon = table_daemon(sandbox, "--rate", 0, "--wait-for-subscriber", source=TINY)
    daemon.ask("pause")
    stalled = [daemon.subscribe("detections.", rcvhwm=1) for _ in range(10)]
    stalled.append(sandbox.subscribe(daemon.frames, "frames.raw ", rcvhwm=1))
    readers = [daemon.subscribe("detections.", rcvtimeo=DEADLINE_S * 1000) for _ in range(90)]
    daemon.ask("step")
    assert all(subscriber.socket.poll(DEADLINE_S * 1000) for subscriber in readers + stalled)
    daemon.ask("step")
    [last_seq] = {reader.receive(where=lambda message: message["frame"] == 1)["seq"] for reader in readers}

    def read_batches(count):
        for _ in range(count):
            for _ in range(batch):
                daemon.ask("step")
            [messages] = {tuple(reader.socket.recv() for _ in range(batch)) for reader in readers}
            yield from (json.loads(message.partition(b" ")[2])["seq"] for message in messages)

    numbers = list(read_batches(filling_batches))
    full_mb = daemon.status()["memory_mb"]
    numbers += read_batches(filling_batches // 2)
    assert numbers == list(range(last_seq + 1, last_seq + 1 + len(numbers)))
    assert daemon.status()["memory_mb"] < full_mb + 1
    assert len(stalled[0].drain()) < batch * filling_batches, "the stalled queues were not yet full"


def test_a_newest_only_client_skips_what_came_while_it_slept(sandbox):
    daemon = table_daemon(sandbox, "--rate", 10, source=TINY)
    with kinectd.Subscriber(daemon.publish, newest_only=True) as sleeper:
        first = sleeper.receive(DEADLINE_S)
        daemon.subscribe("detections.").receive(where=lambda message: message["seq"] > first.seq + 200)
        # On a busy machine, some of those messages are still on their way to the sleeper.
        updates = [sleeper.receive(DEADLINE_S)]
        while updates[-1].seq <= first.seq + 200:
            updates.append(sleeper.receive(DEADLINE_S))
        assert sum(update.missed for update in updates) > 100


def test_each_command_of_the_schema_is_in_the_manual_and_known_to_the_daemon(sandbox):
    daemon = table_daemon(sandbox, source=TINY)
    manual = (ROOT / "docs/protocol.md").read_text()
    values = {"name": "a", "key": "min-score", "value": 0.5, "seconds": 1, "degrees": 0, "colour": "red",
              "to": "b", "pose": {"position": [0, 0, 0], "orientation": [0, 0, 0, 1]}}
    for form in schemas.validator("request").schema["oneOf"]:
        for command in form["properties"]["command"]["enum"]:
            fields = {field: values[field] for field in form["required"] if field != "command"}
            schemas.check("request", {"command": command, **fields})
            reply = schemas.check("reply", daemon.request(command, **fields))
            assert f"`{command}`" in manual and reply.get("error") != "unknown_command"
    for message in daemon.status(), daemon.subscribe("status").receive():
        assert [field for field in message if f"`{field}`" not in manual and field != "ok"] == []


def files_of(sandbox):
    return {path for path in sandbox.folder.rglob("*") if "cache" not in path.parts}


def test_hostile_names_and_numbers_are_refused_with_a_reason(sandbox):
    daemon = table_daemon(sandbox, "--record-ring", 1, source=TINY)
    wait_frames(daemon, 1)
    before = files_of(sandbox)
    names = [
        "../x",
        "/",
        str(sandbox.folder / "x"),
        "..",
        "",
        "a" * 5000,
        "a\nb",
        "a\0b",
        "\x1b[2J",
        "-x",
        "a\\b",
    ]
    requests = [
        json.dumps({"command": command, "name": name}).encode()
        for command in NAMING_COMMANDS
        for name in names
    ]
    requests += [b'{"command": "%s", "name": "\xff\xfe"}' % command.encode() for command in NAMING_COMMANDS]
    requests += [
        b'{"command": "tilt", "degrees": %s}' % number for number in (b"nan", b"NaN", b"1e999", b'"nan"')
    ]
    requests += [b"", b"[" * 60_000, b" " * 100_000]
    for request in requests:
        assert schemas.check("reply", daemon.send(request))["error"] == "invalid", request[:80]
    for name in "../x", "/", "a" * 5000, b"\xff\xfe":
        assert daemon.ctl("record", "start", name, check=False).returncode == 1
    assert files_of(sandbox) == before and "\x1b" not in daemon.log


def spoiled_requests(chance):
    """Random bytes, a request that is cut short, or a command with a field that it cannot take."""
    forms = schemas.validator("request").schema["oneOf"]
    while True:
        fields = chance.choice(forms)["properties"]
        request = {"command": chance.choice(fields["command"]["enum"])}
        for name in chance.sample(sorted(fields), chance.randrange(len(fields))):
            request.setdefault(name, chance.choice([1, -1e300, True, "", "../x", "\ud800", [], {"x": None}]))
        request[chance.choice([*fields, "extra"])] = chance.choice([[], [[0]], {"x": "y"}])
        text = json.dumps(request).encode()
        yield chance.choice(
            [chance.randbytes(chance.randrange(200)), text[: chance.randrange(len(text))], text, text]
        )


@pytest.mark.threads
def test_ten_thousand_random_requests_are_refused_while_the_stream_goes_on(sandbox):
    daemon = table_daemon(sandbox, source=TINY)
    subscriber = daemon.subscribe("detections.")
    first, settings = subscriber.receive(), daemon.ask("get")
    with zmq.Context.instance().socket(zmq.REQ) as control:
        control.linger, control.rcvtimeo = 0, DEADLINE_S * 1000
        control.connect(daemon.control)
        for _, request in zip(range(10_000), spoiled_requests(random.Random(7))):
            control.send(request)
            reply = control.recv_json()
            assert not reply["ok"] and reply["reason"], request
    last_seq = daemon.status()["detectors"]["objects"]["messages"] + 2
    assert last_seq > first["seq"] + 2
    for seq in range(first["seq"] + 1, last_seq):
        assert subscriber.receive()["seq"] == seq
    assert daemon.ask("get") == settings


@pytest.mark.threads
@pytest.mark.parametrize("leaked", ["publish", "frames", "control"])
def test_surplus_connections_are_turned_away_and_all_else_goes_on(sandbox, leaked):
    daemon = sandbox.daemon("--source", "simulator:wall,80x60", "--detectors", "none", "--record-reserve", 0)
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (256, 256))
    with contextlib.ExitStack() as links:
        for _ in range(300):
            links.enter_context(socket.socket(socket.AF_UNIX)).connect(f"{daemon.runtime_dir}/{leaked}")
        # connect() returns before the daemon has looked at the connection.
        wait_until(lambda: "for lack of descriptors" in daemon.ctl("status").stdout, "refusals in the status")
        wait_until(lambda: "turning connections away" in daemon.log, "refusals in the log")
        daemon.ctl("record", "start", "crowded")
        daemon.ctl("snapshot", sandbox.folder / "crowded.png")
        daemon.ctl("reload")
        wait_until(lambda: json.loads(daemon.ctl("status", "--json").stdout)["recording"]["frames"] > 0)
        assert " 0 dropped" in daemon.ctl("record", "stop").stdout
    assert daemon.subscribe("status").receive()["damaged"] == []
