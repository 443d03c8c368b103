"""Measures tracks, for tests and benchmarks."""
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
