"""The manual's accuracy figures, each measured again on the real sensor data."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

from harness import DATA, ROOT, Sandbox, json_lines
from real_objects import HEADINGS, TRIALS, Trials, evaluate

pytestmark = pytest.mark.heavy

TOLERANCE = 0.02
EVERY_RUN = {"household", "tabletop", "clips-textured", "clips-textured-video", "clips-bare", "driller",
             "driller-colourless", "household-in-kitchen", "walk"}


@pytest.fixture(scope="module")
def trials(shared_data):
    with Sandbox() as sandbox:
        yield Trials(sandbox)


def documented(name):
    """The trial's row of docs/figures.md, as `scripts/bench objects accuracy` prints it."""
    rows = [line.split("|")[2:] for line in (ROOT / "docs/figures.md").read_text().splitlines()
            if line.startswith(f"| `{name}` |")]
    assert len(rows) == 1, f"docs/figures.md needs one row for `{name}`"
    return {heading: float(cell) if cell.strip() else None for heading, cell in zip(HEADINGS, rows[0])}


@pytest.mark.parametrize("name", [name if name in EVERY_RUN else pytest.param(name, marks=pytest.mark.long)
                                  for name in TRIALS])
def test_it_is_as_accurate_as_the_manual_says(trials, name):
    expected = documented(name)
    measured = trials.figures(TRIALS[name], trials.detect(TRIALS[name]))
    assert dict(zip(HEADINGS, measured)) == pytest.approx(expected, abs=TOLERANCE)


def truth_of(scene):
    return json_lines((DATA / scene / "truth.jsonl").read_text())


def squared_mahalanobis(found, true_pose):
    pose = found["pose"]
    turn = Rotation.from_quat(true_pose["orientation"]) * Rotation.from_quat(pose["orientation"]).inv()
    error = np.r_[np.subtract(true_pose["position"], pose["position"]), turn.as_rotvec()]
    return error @ np.linalg.solve(np.reshape(found["covariance"], (6, 6)), error)


def test_the_true_pose_mostly_lies_in_the_stated_95_percent_region(trials):
    poses = {(frame["frame"], each["label"]): each["pose"]
             for frame in truth_of("poses/clips") for each in frame["detections"] if "pose" in each}
    distances = [squared_mahalanobis(found, poses[key]) for message in trials.detect(TRIALS["clips-textured"])
                 for found in message["detections"]
                 if found["score"] >= 0.5 and (key := (message["frame"], found["label"])) in poses]
    share = np.mean(np.array(distances) < chi2.ppf(0.95, 6))
    print(f"within the region: {share:.3f} of {len(distances)}")
    assert 0.85 <= share <= 0.99


def test_unknown_boxes_most_household_things_with_no_models(trials):
    sandbox, frames = trials.sandbox, truth_of("household/test")
    for frame in frames:
        frame["detections"] = [each | {"label": "unknown"} for each in frame["detections"] if "label" in each]
    scene = sandbox.new_path("relabelled")
    scene.mkdir()
    (scene / "truth.jsonl").write_text("\n".join(map(json.dumps, frames)))
    messages = sandbox.detect(DATA / "household/test", "--detectors", "unknown", "--stills")
    published = evaluate(sandbox, scene, messages)["published"]
    print("unknown:", published)
    assert published["recall"] >= 0.8 and published["false_a_frame"] < 1
