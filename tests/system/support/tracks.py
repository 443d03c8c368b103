"""Measures tracks, for tests and benchmarks."""
import json

import numpy as np
from scipy.spatial.transform import Rotation


def teach_from_meshes(sandbox, labels):
    """A folder of models of these objects of the simulator."""
    scene, models = sandbox.new_path("scene"), sandbox.new_path("models")
    sandbox.run("kinectlab", "convert", "simulator:still,160x120", scene, "--end", "0.03")
    for label in labels:
        sandbox.run("kinectlab", "learn", label, "--mesh", scene / f"meshes/{label}.ply", "--units", "mm",
                    "--models", models)
    return models


def tracks_of(messages, label):
    """The detections of a label, by track id."""
    tracks = {}
    for message in messages:
        for detection in message["detections"]:
            if detection["label"] == label:
                tracks.setdefault(detection["track"], []).append({**detection, "frame": message["frame"]})
    return tracks


def jitter(poses):
    """The root mean square distance of poses from their mean, in millimetres and in degrees."""
    positions = np.array([pose["position"] for pose in poses])
    turns = Rotation.from_quat([pose["orientation"] for pose in poses])
    return (float(1000 * np.sqrt(positions.var(axis=0).sum())),
            float(np.degrees(np.sqrt(np.mean((turns * turns.mean().inv()).magnitude() ** 2)))))


def true_cameras(scene):
    """Each frame's rotation and position in the scene's own world."""
    entries = json.loads((scene / "scene_camera.json").read_text())
    to_world = {int(frame): Rotation.from_matrix(np.reshape(entry["cam_R_w2c"], (3, 3))).inv()
                for frame, entry in entries.items()}
    return {frame: (turn, -turn.apply(entries[str(frame)]["cam_t_w2c"]) / 1000)
            for frame, turn in to_world.items()}


def path_error_m(scene, messages):
    """The root mean square error of the camera's path, with the two worlds joined at the first frame."""
    truth = true_cameras(scene)
    cameras = {message["frame"]: message["world"]["camera"] for message in messages}
    first = min(cameras)
    turn = truth[first][0] * Rotation.from_quat(cameras[first]["orientation"]).inv()
    errors = [turn.apply(np.subtract(camera["position"], cameras[first]["position"])) + truth[first][1]
              - truth[frame][1] for frame, camera in cameras.items()]
    return float(np.sqrt(np.mean(np.sum(np.square(errors), axis=1))))


def judge_world(scene, world):
    """For each entry of a world in the scene's own frame: its label, the distance to the nearest labelled
    spot of that label or None if it is in none, and its box's sides."""
    first = json.loads((scene / "truth.jsonl").read_text().splitlines()[0])  # it lists every spot
    turn, position = true_cameras(scene)[first["frame"]]
    spots = [(each.get("label") or each["only"], turn.apply(each["spot"]["center"]) + position,
              each["spot"]["radius"]) for each in first["detections"]]
    for entry in world["detections"]:
        distances = [distance for label, centre, radius in spots if label == entry["label"]
                     and (distance := float(np.linalg.norm(centre - entry["box3d"]["center"]))) < radius]
        yield entry["label"], min(distances, default=None), entry["box3d"]["size"]
