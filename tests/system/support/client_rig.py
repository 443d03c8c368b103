"""What the clients' tests and benchmark share. Importing this makes the Python package importable."""

import atexit
import contextlib
import functools
import json
import re
import select
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import zmq

from harness import DEADLINE_S, ROOT, SANITIZER_REPORT, Sandbox, json_lines, program
from stored import frames_of

PACKAGE = ROOT / "clients/python"
sys.path.insert(0, str(PACKAGE))

OBJECTS = ("mug", "carton", "bottle", "teapot")
SMALL = "simulator:still,320x240"


def truth_of(sandbox, source, start_s=0.0):
    """The folder of one simulated frame, and the things in it."""
    scene = sandbox.new_path("scene")
    sandbox.run("kinectlab", "convert", source, scene, "--start", start_s, "--end", start_s + 0.02)
    return scene, json_lines((scene / "truth.jsonl").read_text())[0]["detections"]


@functools.cache
def table():
    """The simulator's still scene: `models` of its objects, their `meshes`, and the `things` in view."""
    sandbox = Sandbox()
    atexit.register(sandbox.close)
    scene, things = truth_of(sandbox, "simulator:still")
    made = SimpleNamespace(
        models=sandbox.new_path("models"),
        cache=sandbox.state_dir / "cache",
        meshes=scene / "meshes",
        things=things,
        truth={thing["label"]: thing for thing in things},
    )
    for label in OBJECTS:
        sandbox.run(
            "kinectlab", "learn", label, "--mesh", made.meshes / f"{label}.ply", "--models", made.models
        )
    return made


def table_daemon(sandbox, *arguments, source=SMALL, detectors="objects", **options):
    """Its templates are cached already, as making them takes longer than most tests."""
    shutil.copytree(table().cache, sandbox.state_dir / "cache", dirs_exist_ok=True)
    return sandbox.daemon(
        "--source", source, "--models", table().models, "--detectors", detectors, *arguments, **options
    )


def fed_daemon(sandbox, *arguments, **options):
    return table_daemon(sandbox, "--stills", *arguments, source="feed", **options)


def scene_frames(sandbox, size):
    """The folder of one simulated frame, and a list of that frame as arrays."""
    folder, _ = truth_of(sandbox, f"simulator:still,{size}")
    return folder, frames_of(sandbox, folder)


def sighted(message):
    return [(found["label"], found["score"], found["box3d"]) for found in message["detections"]]


def teach_mug_as(sandbox, label):
    sandbox.run("kinectlab", "learn", label, "--mesh", table().meshes / "mug.ply")


def detections_message(seq=1, labels=("mug",), age_s=0.0, **fields):
    """As a live daemon would publish it."""
    seconds, nanoseconds = divmod(time.time_ns() - round(age_s * 1e9), 10**9)
    pose = {"position": [0.03125, -0.04375, 1.09125], "orientation": [0.182574, 0.365148, 0.547723, 0.730297]}
    found = [
        {
            "label": label,
            "score": round(0.9 - i / 100, 2),
            "track": i + 1,
            "age_s": 1.5,
            "box2d": {"x": 272, "y": 122, "width": 113, "height": 112},
            "box3d": {
                "center": pose["position"],
                "size": [0.12, 0.09, 0.08],
                "orientation": pose["orientation"],
            },
            "pose": pose,
            "smoothed": pose,
            "residual_mm": 2.25,
            "visible": 0.875,
        }
        for i, label in enumerate(labels)
    ]
    return {
        "version": 1,
        "run": "one",
        "sensor": "A",
        "source": "live",
        "detector": "objects",
        "seq": seq,
        "frame": seq,
        "stamp": {"sec": seconds, "nanosec": nanoseconds},
        "stretch": 0,
        "frame_id": "optical",
        "camera": {"width": 640, "height": 480, "fx": 525, "fy": 525, "cx": 319.5, "cy": 239.5},
        "up": [0, -1, 0],
        "quality": "ok",
        "timing_ms": {"total": 6.0},
        "latency_ms": 6.4,
        "detections": found,
        **fields,
    }


class Publisher(contextlib.AbstractContextManager):
    """Stands in for a daemon's publish socket, to send what a daemon seldom would."""

    def __init__(self, sandbox):
        self.endpoint = f"ipc://{sandbox.new_path('publish')}"
        self.socket = zmq.Context.instance().socket(zmq.XPUB)
        self.socket.linger, self.socket.sndhwm, self.socket.rcvtimeo = 0, 0, DEADLINE_S * 1000
        self.socket.bind(self.endpoint)

    def await_subscriptions(self, count):
        for _ in range(count):
            self.socket.recv()

    def send(self, *arguments, **fields):
        message = detections_message(*arguments, **fields)
        topic = "world" if message["detector"] == "world" else f"detections.{message['detector']}"
        self.socket.send_string(f"{topic} {json.dumps(message)}")

    def __exit__(self, *exception):
        self.socket.close()


class Running(contextlib.AbstractContextManager):
    """A program whose output is read line by line, and which is stopped at the end."""

    def __init__(self, sandbox, *command, env=None, **options):
        self.log = sandbox.new_path("log")
        env = {**sandbox.env, "PYTHONPATH": str(PACKAGE), "PYTHONUNBUFFERED": "1", **(env or {})}
        with open(self.log, "wb") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                env=env,
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                **options,
            )

    def expect(self, pattern):
        """The match in the next line that has one."""
        end_s = time.monotonic() + DEADLINE_S
        while select.select([self.process.stdout], [], [], max(end_s - time.monotonic(), 0))[0]:
            line = self.process.stdout.readline().decode()
            if match := re.search(pattern, line):
                return match
            if not line or time.monotonic() > end_s:
                break
        raise AssertionError(f"no line with {pattern}; the log says:\n{self.log.read_text()}")

    def __exit__(self, *exception):
        self.process.terminate()
        self.process.communicate(timeout=DEADLINE_S)
        assert not SANITIZER_REPORT.search(self.log.read_text()), self.log.read_text()


class Viewer(Running):
    def __init__(self, sandbox, daemon, *arguments):
        super().__init__(
            sandbox,
            program("kinectctl"),
            "--runtime-dir",
            daemon.runtime_dir,
            "--timeout",
            DEADLINE_S,
            "view",
            *arguments,
        )
        self.url, self.host, self.token = self.expect(r"http://(.+)/(\w+)/").group(0, 1, 2)


def code_blocks(path, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / path).read_text(), re.DOTALL | re.MULTILINE)
