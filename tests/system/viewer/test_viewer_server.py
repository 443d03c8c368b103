"""What `kinectctl view` serves, and to whom."""

import http.client
import io
import json
import os
from pathlib import Path

import pytest
from PIL import Image

from client_rig import Viewer, table_daemon
from harness import DEADLINE_S, wait_until

pytestmark = pytest.mark.threads

PAUSE = json.dumps({"command": "pause"})


def fetch(viewer, path, body=None, **headers):
    connection = http.client.HTTPConnection(viewer.host, timeout=DEADLINE_S)
    connection.request("POST" if body else "GET", path, body, headers)
    with connection.getresponse() as response:
        answer = response.status, response.read()
    connection.close()
    return answer


def next_scenes(viewer, query):
    body = io.BytesIO(wait_until(lambda: fetch(viewer, f"/{viewer.token}/scenes?{query}")[1], "a scene"))
    while length := body.read(4):
        text, _, rest = body.read(int.from_bytes(length, "little") - 4).partition(b"\0")
        scene = json.loads(text)
        grid_bytes = 2 * scene["grid"]["columns"] * scene["grid"]["rows"]
        yield scene, Image.open(io.BytesIO(rest[grid_bytes:]))


def test_only_its_own_page_with_the_token_is_served(sandbox):
    daemon = table_daemon(sandbox, "--rate", 0.1)
    with Viewer(sandbox, daemon) as viewer, Viewer(sandbox, daemon) as other:
        assert viewer.host.startswith("127.0.0.1:") and viewer.token != other.token
        for name, body in ("", None), ("scenes", None), ("request", PAUSE):
            path = f"/{viewer.token}/{name}"
            refused = [
                fetch(viewer, wrong, body)
                for wrong in (
                    f"/{name}",
                    f"/{other.token}/{name}",
                    f"/{viewer.token[:-1]}/{name}",
                    f"/{viewer.token}x/{name}",
                )
            ]
            refused += [
                fetch(viewer, path, body, Host=host) for host in ("other.example", "localhost.example", "")
            ]
            refused += [
                fetch(viewer, path, body, Origin=origin)
                for origin in (
                    "http://other.example",
                    "null",
                    f"http://{other.host}",
                    f"https://{viewer.host}",
                )
            ]
            assert {status for status, _ in refused} == {403}
        assert fetch(viewer, f"/{viewer.token}/../../etc/passwd")[0] == 404
        assert fetch(viewer, f"/{viewer.token}/request")[0] == 405
        assert fetch(viewer, f"/{viewer.token}/request", PAUSE + " " * 100_000)[0] == 400
        assert not daemon.status()["replay"]["paused"]

        assert b"<title>kinectd" in fetch(viewer, f"/{viewer.token}/", Host="localhost:8080")[1]
        assert fetch(viewer, f"/{viewer.token}/request", PAUSE, Origin=f"http://{viewer.host}")[0] == 200
        assert daemon.status()["replay"]["paused"]
        assert "cannot listen" in sandbox.refusal(
            "kinectctl", "--runtime-dir", daemon.runtime_dir, "view", "--port", viewer.host.split(":")[1]
        )


@pytest.mark.parametrize("options, view", [((), "colour"), ((), "filled"), (("--compact",), "depth")])
def test_a_picture_comes_with_its_own_detections(sandbox, options, view):
    daemon = table_daemon(sandbox, source="simulator:room,320x240")
    with Viewer(sandbox, daemon, *options) as viewer:
        tag, paired = 0, 0
        while paired < 5:
            for scene, image in next_scenes(viewer, f"view={view}&after={tag}"):
                assert scene["tag"] > tag and image.size == (320, 240)
                assert all(message["frame"] <= scene["frame"] for message in scene["messages"])
                paired += any(message["frame"] == scene["frame"] for message in scene["messages"])
                tag = scene["tag"]


def count_sockets(pid):
    links = []
    for path in Path(f"/proc/{pid}/fd").iterdir():
        try:
            links.append(os.readlink(path))
        except FileNotFoundError:
            continue
    return sum(link.startswith("socket:") for link in links)


def test_with_no_page_open_it_is_not_connected_to_the_daemon(sandbox):
    daemon = table_daemon(sandbox)
    alone = count_sockets(daemon.pid)
    with Viewer(sandbox, daemon) as viewer:
        wait_until(lambda: count_sockets(daemon.pid) == alone, "the first request to end")
        next(next_scenes(viewer, "view=colour"))
        assert count_sockets(daemon.pid) > alone
        wait_until(lambda: count_sockets(daemon.pid) == alone, "the viewer to leave")
