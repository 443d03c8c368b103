#!/usr/bin/python3
"""The jitter of a still object under simulated noise, and how long ids last on kitchen."""
from common import dataset, print_table
from harness import Sandbox
from tracks import jitter, teach_from_meshes, tracks_of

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


if __name__ == "__main__":
    main()
