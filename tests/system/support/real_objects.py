"""The trials on real sensor data, which the accuracy tests and the benchmarks share."""

import json
import os
import shutil
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from PIL import Image

from harness import DATA

CAD_TINT = 120, 150, 200
LIGHTS = {"dim": (0.6, 0.6, 0.6), "warm": (1, 0.9, 0.75)}  # gains on the stored red, green and blue
STRETCHES, LEAST_SIZE_M = (0.7, 1.4), 0.04
MESHES = {"textured": "poses/clips/textured/*.glb", "bare": "poses/clips/meshes/*.ply",
          "driller": "poses/driller/meshes/*.ply", "distractors": "meshes/*.glb"}
HEADINGS = "Recall", "False a frame", "Mean AP", "Calibration gap", "Most ids"


class Trial(NamedTuple):
    scene: str
    catalogues: str
    options: str = "--stills"
    light: str = ""
    is_absent: bool = False  # the scene shows none of the objects


TRIALS = {
    "household": Trial("household/test", "household"),
    "tabletop": Trial("tabletop/test", "tabletop"),
    "clips-textured": Trial("poses/clips", "textured"),
    "clips-bare": Trial("poses/clips", "bare"),
    "clips-textured-video": Trial("poses/clips", "textured", ""),
    "clips-bare-video": Trial("poses/clips", "bare", ""),
    "driller": Trial("poses/driller", "driller"),
    "driller-colourless": Trial("poses/driller", "colourless"),
    "driller-tinted": Trial("poses/driller", "tinted"),
    "tabletop-dim": Trial("tabletop/test", "tabletop", light="dim"),
    "tabletop-warm": Trial("tabletop/test", "tabletop", light="warm"),
    "household-in-rooms": Trial("rooms/test", "household", is_absent=True),
    "household-in-kitchen": Trial("kitchen", "household", is_absent=True),
    "bare-on-tabletop": Trial("tabletop/test", "bare", is_absent=True),
    "tabletop-beside-bare": Trial("tabletop/test", "tabletop bare"),
    "walk": Trial("walk", "walk", "--detectors objects,furniture"),
    "walk-depth-odometry": Trial("walk", "walk", "--detectors objects,furniture --odometry depth"),
}


def teach(sandbox, lessons, models=None, may_refuse=False):
    """Runs `kinectlab learn` on each (label, options...), on every core. Returns the folder of models."""
    models = models or sandbox.new_path("models")

    def learn(lesson):
        done = sandbox.run("kinectlab", "learn", *lesson, "--models", models, "--threads", 1, check=False)
        assert done.returncode == 0 or (may_refuse and done.returncode == 1), done.stderr
        if done.returncode:
            print(f"{lesson[0]} is not taught: {done.stderr.splitlines()[-1]}", file=sys.stderr)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(learn, lessons))
    return models


def mask_lessons(scene, objects=None):
    """`objects` has a label for each id; the default is all that the scene names."""
    objects = objects or json.loads((scene / "objects.json").read_text())
    return [(label, "--from", scene, "--object", number) for number, label in objects.items()]


def mesh_lessons(meshes):
    return [(mesh.stem, "--mesh", mesh) for mesh in sorted(meshes)]


def teach_views(sandbox, scene, objects=None):
    return teach(sandbox, mask_lessons(scene, objects))


def teach_meshes(sandbox, meshes):
    return teach(sandbox, mesh_lessons(meshes))


def taught_mesh(path):
    """A model file's points in metres, faces, and colours or None."""
    with zipfile.ZipFile(path) as model:
        return [np.frombuffer(model.read(name), kind).reshape(-1, 3) if name in model.namelist() else None
                for name, kind in (("mesh/vertices_m.f32", "<f4"), ("mesh/triangles.u32", "<u4"),
                                   ("mesh/colours.rgb", "u1"))]


def write_ply(path, points_mm, faces, colours=None):
    channels = () if colours is None else ("red", "green", "blue")
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points_mm)}",
              *(f"property float {axis}" for axis in "xyz"), *(f"property uchar {name}" for name in channels),
              f"element face {len(faces)}", "property list uchar uint vertex_indices", "end_header\n"]
    vertices = np.ascontiguousarray(points_mm, "<f4").view("u1")
    if channels:
        vertices = np.hstack([vertices, np.broadcast_to(colours, points_mm.shape).astype("u1")])
    path.write_bytes("\n".join(header).encode() + vertices.tobytes()
                     + np.insert(faces.astype("<u4").view("u1"), 0, 3, axis=1).tobytes())
    return path


def evaluate(sandbox, scene, messages):
    """The figures of `kinectlab eval --json` for these messages."""
    path = sandbox.new_path("detections")
    path.write_text("".join(json.dumps(message) + "\n" for message in messages))
    return json.loads(sandbox.run("kinectlab", "eval", scene, "--detections", path, "--json").stdout)


class Trials:
    """Teaches each catalogue when it is first needed, into the state folder. That may be one that is kept."""

    def __init__(self, sandbox, state_home=None):
        self.sandbox = sandbox
        if state_home:
            sandbox.env["XDG_STATE_HOME"] = str(state_home)
            sandbox.state_dir = state_home / "kinectd"

    def lessons(self, name):
        if name in ("household", "tabletop"):
            return mask_lessons(DATA / name / "teach")
        if name == "walk":
            shown = json.loads((DATA / "walk/lessons.json").read_text())
            return [(label, "--from", DATA / "walk", *(f"--{key}={value}" for key, value in options.items()))
                    for label, options in shown.items()]
        if name in ("colourless", "tinted"):
            points, faces, _ = taught_mesh(self.catalogue("driller") / "driller.kdm")
            path, colour = self.sandbox.folder / "driller.ply", CAD_TINT if name == "tinted" else None
            return mesh_lessons([write_ply(path, 1000 * points, faces, colour)])
        if name.startswith("copies"):
            return mesh_lessons(self.copies(int(name.removeprefix("copies"))))
        return mesh_lessons(DATA.glob(MESHES[name]))

    def copies(self, count):
        """The distractors in turn, stretched along each axis, with their colour channels mixed anew."""
        random, paths = np.random.default_rng(0), sorted(self.catalogue("distractors").glob("*.kdm"))
        originals = [(path.stem, *taught_mesh(path)) for path in paths]
        for number in range(count):
            label, points, faces, colours = originals[number % len(originals)]
            stretch = random.uniform(*STRETCHES, 3)
            order, gain = random.permutation(3), random.uniform(0.7, 1, 3)
            stretch *= max(1, LEAST_SIZE_M / (stretch * np.ptp(points, axis=0)).max())
            yield write_ply(self.sandbox.folder / f"{label}-{number}.ply", 1000 * stretch * points, faces,
                            None if colours is None else gain * colours[:, order])

    def catalogue(self, name):
        """The folder of its models. An object whose lesson is refused counts as missed."""
        models = self.sandbox.state_dir / "catalogues" / name
        if not models.exists():
            draft = models.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            teach(self.sandbox, self.lessons(name), draft, may_refuse=True).rename(models)
        return models

    def options(self, catalogues):
        return [word for name in catalogues.split() for word in ("--models", self.catalogue(name))]

    def scene(self, trial):
        if not trial.light:
            return DATA / trial.scene
        copy = self.sandbox.new_path("scene")
        (copy / "rgb").mkdir(parents=True)
        for name in "depth", "scene_camera.json":
            (copy / name).symlink_to(DATA / trial.scene / name)
        levels = np.minimum(np.outer(LIGHTS[trial.light], range(256)), 255).round().astype(int).ravel()
        for path in (DATA / trial.scene / "rgb").iterdir():
            Image.open(path).point(levels.tolist()).save(copy / f"rgb/{path.stem}.png", compress_level=1)
        return copy

    def detect(self, trial, *options):
        """The messages, with detections of any score. One thread, unless the options say otherwise."""
        return self.sandbox.detect(self.scene(trial), *self.options(trial.catalogues), "--min-score", 0,
                                   "--detectors", "objects", "--threads", 1, *trial.options.split(), *options)

    def figures(self, trial, messages):
        """Under HEADINGS. None where the scene has no such figure."""
        scene = DATA / trial.scene
        if trial.is_absent:
            scene = self.sandbox.new_path("empty")
            scene.mkdir()
            empty = {json.dumps({"frame": message["frame"], "detections": []}) for message in messages}
            (scene / "truth.jsonl").write_text("\n".join(empty))
        all_figures = evaluate(self.sandbox, scene, messages)
        published = all_figures["published"]
        return [published.get("recall"), published["false_a_frame"], all_figures.get("mean_ap"),
                None if trial.is_absent else all_figures["calibration_gap"], published.get("most_ids")]
