#!/usr/bin/python3
"""The jitter of a still object under simulated noise, how long ids last on kitchen, the camera's path on
walk, and the world at its end."""
import numpy as np

from common import dataset, print_table
from harness import Sandbox
from real_objects import TRIALS, Trials
from tracks import jitter, judge_world, path_error_m, teach_from_meshes, tracks_of

LABELS = ["mug", "carton", "bottle", "teapot"]
SETTLING_FRAMES = 30


def raw_pose(detection):
    box = detection["box3d"]
    return detection.get("pose", {"position": box["center"], "orientation": box["orientation"]})


def still_rows(sandbox, models, how):
    messages = sandbox.detect("simulator:still", "--end", 10, "--models", models, "--detectors", "objects")
    for label in LABELS:
        tracks = tracks_of(messages, label)
        longest = max(tracks.values(), key=len)[SETTLING_FRAMES:]
        yield [f"{label}, {how}", len(tracks), *jitter(list(map(raw_pose, longest))),
               *jitter([each["smoothed"] for each in longest])]


def print_walk(sandbox):
    walk = dataset("walk")
    world = Trials(sandbox).detect(TRIALS["walk"], "--detectors", "objects,furniture,world")[-1]
    print_table(["The world at the end of walk", "From its label, m", "Sides, m"],
                [[label, "false" if distance_m is None else distance_m,
                  " x ".join(f"{side:.2f}" for side in sides)]
                 for label, distance_m, sides in judge_world(walk, world)])
    messages = sandbox.detect(walk, "--detectors", "furniture", "--odometry", "depth", "--threads", 1)
    print_table(["Odometry from the frames of walk", "Figure"],
                [["error of the path, RMS, m", path_error_m(walk, messages)],
                 ["frames lost", sum(message["world"]["odometry"] == "lost" for message in messages)],
                 ["mean time, ms", float(np.mean([each["timing_ms"]["odometry"] for each in messages]))]])


def main():
    with Sandbox() as sandbox:
        shown = sandbox.new_path("shown")
        for label in LABELS:
            sandbox.run("kinectlab", "learn", label, "--from", f"simulator:{label}", "--end", 12, "--models",
                        shown)
        print_table(["Still object, RMS over 9 s", "Ids", "Raw, mm", "Raw, degrees", "Smoothed, mm",
                     "Smoothed, degrees"],
                    [*still_rows(sandbox, teach_from_meshes(sandbox, LABELS), "from its mesh"),
                     *still_rows(sandbox, shown, "shown")])

        messages = sandbox.detect(dataset("kitchen"), "--detectors", "furniture")
        labels = sorted({each["label"] for message in messages for each in message["detections"]})
        print_table(["Furniture on kitchen", "Id", "First frame", "Last frame", "Frames seen"],
                    [[label, number, track[0]["frame"], track[-1]["frame"], len(track)]
                     for label in labels for number, track in tracks_of(messages, label).items()])
        print_walk(sandbox)


if __name__ == "__main__":
    main()
