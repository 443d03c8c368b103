"""Teaches the objects of the real scenes, and measures what is found in them."""

import json

DEFAULT_THRESHOLD = 0.5


def teach_views(sandbox, scene, objects=None):
    """`objects` has a label for each id; the default is all that the scene names."""
    models = sandbox.new_path("models")
    for number, label in (objects or json.loads((scene / "objects.json").read_text())).items():
        sandbox.run("kinectlab", "learn", label, "--models", models, "--from", scene, "--object", number)
    return models


def teach_meshes(sandbox, meshes):
    models = sandbox.new_path("models")
    for mesh in meshes:
        sandbox.run("kinectlab", "learn", mesh.stem, "--models", models, "--mesh", mesh, "--units", "mm")
    return models


def search(sandbox, scene, models, *options, detector="objects"):
    """Every candidate, on one thread unless the options say otherwise."""
    return sandbox.detect(scene, "--models", models, "--detectors", detector, "--min-score", 0,
                          "--threads", 1, *options)


def accepted(messages):
    return [{**message, "detections": [found for found in message["detections"]
                                       if found["score"] >= DEFAULT_THRESHOLD]} for message in messages]


def accepted_a_frame(messages):
    return sum(len(message["detections"]) for message in accepted(messages)) / len(messages)


def at_threshold(scorer, scene, messages):
    """The recall and the false detections a frame, by the scorer's own matching."""
    truth = scorer.read_frames(scene / "truth.jsonl")
    found = {message["frame"]: message["detections"] for message in accepted(messages)}
    labels = {detection["label"] for detections in found.values() for detection in detections}
    hits = [hit for label in labels for _, hit in scorer.judge(truth, found, label, scorer.iou_2d, 0.5)]
    wanted = sum("label" in true for frame in truth.values() for true in frame)
    return sum(hits) / wanted, (len(hits) - sum(hits)) / len(truth)
