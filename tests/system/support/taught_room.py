"""A short film of the simulator's room, and models of objects in it."""

import json
import math
import shutil
import zipfile

import numpy as np
from PIL import Image

from harness import json_lines

SMALL_ROOM = "simulator:room,320x240"
VARYING_FIELDS = {"run", "sent", "timing_ms", "latency_ms"}


class TaughtRoom:
    """`scene` is a folder of FRAMES frames, `truth` its labels, and `models` holds the LABELS. Tests
    share it, so they change only copies."""

    FRAMES = 4
    LABELS = {"mug": 1, "carton": 2}

    def __init__(self, sandbox):
        self.scene, self.models = sandbox.new_path("room"), sandbox.new_path("models")
        sandbox.run("kinectlab", "convert", "simulator:room", self.scene, "--end", self.FRAMES / 30)
        self.truth = json_lines((self.scene / "truth.jsonl").read_text())
        # The lessons are of other frames than the scene's.
        lessons = sandbox.new_path("lessons")
        sandbox.run("kinectlab", "convert", "simulator:room", lessons, "--start", 0.3, "--end", 0.35)
        for label, number in self.LABELS.items():
            sandbox.run("kinectlab", "learn", label, "--models", self.models, "--from", lessons,
                        "--object", number)
        self.objects = ("--models", self.models, "--detectors", "objects")

    def true(self, frame, label):
        return best(self.truth[frame], label)

    def copy(self, sandbox, frames=FRAMES):
        """The scene with its first frames alone."""
        scene = shutil.copytree(self.scene, sandbox.new_path("scene"))
        for number in range(frames, self.FRAMES):
            for image in scene.glob(f"*/{number:06}*"):
                image.unlink()
        for name in "scene_camera.json", "scene_gt.json":
            edit_json(scene / name, lambda old: {key: old[key] for key in old if int(key) < frames})
        return scene


def edit_json(path, change):
    path.write_text(json.dumps(change(json.loads(path.read_text()))))


def store_relabelled(model, path, label):
    """Copies a model file under any label, spelled as it is given."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(model) as old, zipfile.ZipFile(path, "w") as new:
        manifest = {**json.loads(old.read("manifest.json")), "label": label}
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "manifest.json" else old.read(name))


def edit_image(path, change):
    pixels = np.array(Image.open(path))
    pixels = pixels.astype(np.uint16) if pixels.itemsize > 1 else pixels
    Image.fromarray(np.ascontiguousarray(change(pixels))).save(path)


def best(message, label):
    return next((found for found in message["detections"] if found["label"] == label), None)


def labels(message):
    return {found["label"] for found in message["detections"]}


def distance_m(found, other):
    return math.dist(found["box3d"]["center"], other["box3d"]["center"])


def repeatable(messages):
    """Without the fields that differ from run to run, and in one order whichever lane was first."""
    kept = [{key: message[key] for key in message.keys() - VARYING_FIELDS} for message in messages]
    return sorted(kept, key=lambda message: (message["detector"], message["seq"]))


def play_whole(sandbox, source, *arguments):
    """Every detection message of a daemon that plays the source to its end."""
    daemon = sandbox.daemon("--source", source, "--rate", 0, "--wait-for-subscriber", *arguments)
    subscriber = daemon.subscribe("detections.")
    assert daemon.wait() == 0, daemon.log
    return [message for _, message in subscriber.drain()]


def finished_job(daemon, reply):
    def job_of(status):
        return next(job for job in status["jobs"] if job["id"] == reply["job"])

    return job_of(daemon.wait_status(lambda status: job_of(status)["state"] != "running"))
