"""kinectlab eval: figures worked out by hand, bad labels, and agreement with the reference scorer."""
import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from harness import json_lines


def flat(x, label="mug", **more):
    return {"label": label, "box2d": {"x": x, "y": 0, "width": 30, "height": 30}, **more}


def solid(x, yaw_deg=0, lean_deg=0, **more):
    turn = Rotation.from_euler("zx", [yaw_deg, lean_deg], degrees=True).as_quat().tolist()
    return {"label": "chair", "box3d": {"center": [x, 0, 2], "size": [2, 0.5, 1], "orientation": turn},
            **more}


def as_lines(frames):
    return "".join(json.dumps({"frame": number, "detections": items}) + "\n" for number,
                   items in frames.items())


def evaluate(sandbox, scene, found, *options, run=None):
    path = sandbox.new_path("found")
    path.write_text(as_lines(found))
    if run:
        return run("kinectlab", "eval", scene, "--detections", path, *options)
    return json.loads(sandbox.run("kinectlab", "eval", scene, "--detections", path, "--json",
                                  *options).stdout)


def labelled(sandbox, text):
    scene = sandbox.new_path("scene")
    scene.mkdir()
    (scene / "truth.jsonl").write_bytes(text.encode())
    return scene


def test_boxes_are_ranked_matched_once_and_ignored_where_marked(sandbox):
    ignored = {"ignore": True, "box2d": flat(300)["box2d"]}
    truth = {0: [flat(0), flat(100), ignored], 1: [flat(0), flat(100), flat(200, "cup")]}
    found = {0: [flat(300, score=0.95), flat(5, score=0.9), flat(0, score=0.8), flat(110, score=0.7)],
             1: [flat(111, score=0.4), flat(0, score=0.4), flat(0, "spoon", score=1)]}
    figures = evaluate(sandbox, labelled(sandbox, as_lines(truth)), found)
    # In order: a hit, a double, a hit at exactly half overlap, a near miss, and a hit that ties with it.
    mug = (1 + 2 / 3 + 3 / 5) / 4
    assert figures["ap"] == {"cup": 0, "mug": round(mug, 3)} and figures["mean_ap"] == round(mug / 2, 3)
    assert figures["recall_at_0.1_fp"] == 0.2
    # The double and the spoon, which the scene never shows, are false.
    assert figures["published"] == {"recall": 0.4, "false_a_frame": 1, "found": {"cup": "0/1", "mug": "2/4"}}
    assert (figures["recall_at_threshold"], figures["fp_at_threshold"]) == (0.4, 1)


def test_the_threshold_decides_what_is_published(sandbox):
    scene, found = labelled(sandbox, as_lines({0: [flat(0)]})), {0: [flat(0, score=0.9), flat(50, score=0.3)]}
    for threshold, line in (0.2, "1 of 1 found (recall 1.000), and 1.000"), (0.99, "0 of 1 found"):
        table = evaluate(sandbox, scene, found, "--min-score", threshold, run=sandbox.run).stdout
        assert table.startswith(f"Published at score {threshold}: {line}")


def test_a_scene_of_empty_frames_counts_false_detections(sandbox):
    figures = evaluate(sandbox, labelled(sandbox, as_lines({0: [], 1: []})), {0: [flat(0, score=1)], 1: []})
    assert figures["published"] == {"false_a_frame": 0.5, "found": {}}


def test_spots_count_ids_and_ignore_one_label_only(sandbox):
    def spot(x, **more):
        return {"spot": {"center": [x, 0, 2], "radius": 0.3}, **more}

    things = [spot(0, label="chair", instance=0), spot(1, label="chair", instance=1),
              spot(2, ignore=True, only="chair"), spot(3, ignore=True, only="table")]
    found = {0: [solid(0.29, score=1, track=1), solid(1, score=1, track=2), solid(2, score=1)],
             1: [solid(0, score=1, track=4), solid(1, score=1, track=2), solid(3, score=1)],
             2: [solid(0, score=0.4, track=5), solid(1.31, score=1, track=6)]}
    figures = evaluate(sandbox, labelled(sandbox, as_lines(dict.fromkeys(found, things))), found)
    assert figures["published"] == {"recall": 0.667, "false_a_frame": 0.667, "most_ids": 2,
                                    "found": {"chair": "4/6"}}


def test_the_calibration_gap_is_that_of_the_worst_full_fifth(sandbox):
    truth = {frame: [flat(0)] * (frame < 12) for frame in range(30)}
    found = {frame: [flat(0, score=0.7)] + [flat(99, score=0.9)] * (frame > 0) for frame in truth}
    assert evaluate(sandbox, labelled(sandbox, as_lines(truth)), found)["calibration_gap"] == 0.3


@pytest.mark.parametrize("box, is_hit", [
    (solid(1.19), True), (solid(1.21), False), (solid(0, 180), True), (solid(0, 30), True), (solid(0, 90),
                                                                                             False),
    (solid(0, lean_deg=15), True), (solid(0, lean_deg=25), False)])
def test_solid_boxes_need_a_quarter_of_overlap_and_to_be_upright(sandbox, box, is_hit):
    scene = labelled(sandbox, as_lines({0: [solid(0)]}))
    assert evaluate(sandbox, scene, {0: [{**box, "score": 1}]})["mean_ap"] == is_hit


def test_poses_are_measured_on_the_mesh_and_forgive_symmetry(sandbox):
    scene = sandbox.new_path("scene")
    sandbox.run("kinectlab", "convert", "simulator:still,160x120", scene, "--end", "0.03")
    found = json_lines((scene / "truth.jsonl").read_text())[0]["detections"]
    for item in (item for item in found if "pose" in item):
        item["pose"]["position"][0] += 0.003
        if item["label"] in ("bottle", "mug"):
            turned = Rotation.from_quat(item["pose"]["orientation"]) * Rotation.from_euler("z", 90,
                                                                                           degrees=True)
            item["pose"]["orientation"] = turned.as_quat().tolist()
    found = [{**item, "score": 1} for item in found]
    figures = evaluate(sandbox, scene, {0: found})
    assert (figures["right"], figures["objects"], figures["median_error_mm"]) == (3, 4, 3)
    assert figures["published"]["false_a_frame"] == 1 and figures["published"]["found"]["mug"] == "0/1"
    assert evaluate(sandbox, scene, {0: found}, "--labels", "mug")["right"] == 0


def test_a_run_of_the_detector_scores_as_its_printed_messages_do(sandbox):
    scene, plot = sandbox.new_path("scene"), sandbox.folder / "plot.svg"
    sandbox.run("kinectlab", "convert", "simulator:carton", scene, "--end", "0.1")
    sandbox.run("kinectlab", "learn", "carton", "--from", scene, "--object", "2")
    options = "--labels", "carton"
    figures = json.loads(sandbox.run("kinectlab", "eval", scene, "--json", *options).stdout)
    assert figures["mean_ap"] == 1 and figures.pop("median_ms")["objects"] > 0
    printed = {each["frame"]: each["detections"]
               for each in sandbox.detect(scene, "--min-score", "0", *options)}
    assert evaluate(sandbox, scene, printed, *options) == {**figures, "median_ms": {}}
    table = sandbox.run("kinectlab", "eval", scene, "--plot", plot, *options).stdout
    assert table.splitlines()[3].split()[:6] == ["carton", "3", "3", "0", "1.000", "1.000"]
    assert "already exists" in sandbox.refusal("kinectlab", "eval", scene, "--plot", plot)


def test_the_plot_keeps_labels_as_text(sandbox):
    label, plot = "<b>&'thé", sandbox.folder / "plot.svg"
    scene = labelled(sandbox, as_lines({0: [flat(0, label), flat(100, label)]}))
    evaluate(sandbox, scene, {0: [flat(0, label, score=1)]}, "--plot", plot)
    elements = list(ElementTree.parse(plot).iter())
    assert label in [element.text for element in elements]
    assert "M0,400H0.0V200.0H400" in [element.get("d") for element in elements]


@pytest.mark.parametrize("save", [
    lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n"), lambda text: text.replace("\n",
                                                                                                     "\r"),
    lambda text: text.replace("\n", " \n\n \n"), str.rstrip])
def test_labels_read_the_same_however_they_were_saved(sandbox, save):
    scene = labelled(sandbox, save(as_lines({0: [flat(0)], 1: [flat(0)]})))
    assert evaluate(sandbox, scene, {0: [flat(0, score=1)], 1: []})["mean_ap"] == 0.5


def test_an_accent_may_be_one_character_or_two(sandbox):
    scene = labelled(sandbox, as_lines({0: [flat(0, "the\u0301")]}))
    assert evaluate(sandbox, scene, {0: [flat(0, "th\u00e9", score=1)]})["mean_ap"] == 1


@pytest.mark.parametrize("text, cause", [
    ("", "no labels"), (as_lines({0: []}) + "{", "line 2"), (as_lines({0: [{"label": "mug"}]}), "no box2d"),
    (as_lines({0: [flat(0)]}) * 2, "twice"), (as_lines({7: [flat(0)]}), "frame 7"),
    (as_lines({0: [flat(0, "../mug")]}), "../mug")])
def test_bad_labels_are_refused_with_the_cause(sandbox, text, cause):
    assert cause in evaluate(sandbox, labelled(sandbox, text), {0: []}, run=sandbox.refusal)


def disturbed(item, labels, random):
    """A label as a sloppy detector would report it. Scores are coarse, so that some tie."""
    def turned(quaternion, deviations_rad):
        turn = Rotation.from_rotvec(random.normal(0, deviations_rad, 3))
        return (Rotation.from_quat(quaternion) * turn).as_quat()

    found = {"label": item["label"]
             if "label" in item and random.random() < 0.8 else str(random.choice(labels)),
             "score": round(random.random(), 2)}
    if "box2d" in item:
        found["box2d"] = {key: max(int(value + random.normal(0, 12)), 1) for key,
                          value in item["box2d"].items()}
    if box := item.get("box3d"):
        found["box3d"] = {"center": random.normal(box["center"], 0.15).tolist(),
                          "size": (box["size"] * random.uniform(0.7, 1.4, 3)).tolist(),
                          "orientation": turned(box["orientation"], (0.02, 0.02, 0.3)).tolist()}
    if spot := item.get("spot"):
        found["box3d"] = {**solid(0)["box3d"], "center": random.normal(spot["center"], 0.1).tolist()}
        found["track"] = int(random.integers(1, 200))
    if pose := item.get("pose"):
        found["pose"] = {"position": random.normal(pose["position"], 0.005).tolist(),
                         "orientation": turned(pose["orientation"], 0.08).tolist()}
    return found


@pytest.mark.parametrize("name", ["tabletop/test", "rooms/test", "poses/driller", "poses/ycb", "walk"])
def test_it_agrees_with_the_reference_scorer(sandbox, shared_data, name):
    if not (shared_data.parent / "tools/score.py").exists():
        pytest.skip("no reference scorer beside the data")
    scene, path, random = shared_data / name, sandbox.new_path("found"), np.random.default_rng(1)
    truth = {each["frame"]: each["detections"] for each in json_lines((scene / "truth.jsonl").read_text())}
    labels = sorted({item["label"] for items in truth.values() for item in items if "label" in item})
    found = {frame: [disturbed(item, labels, random) for item in items for _ in range(random.integers(3))]
             for frame, items in truth.items()}
    path.write_text(as_lines(found))
    theirs = json.loads(subprocess.check_output([sys.executable, shared_data.parent / "tools/score.py",
                                                 scene, path]))
    ours = evaluate(sandbox, scene, found)
    assert 0 < theirs.get("mean_ap", theirs.get("pose_recall")) < 1
    assert ours["published"].pop("found") == theirs["published"].pop("found")
    for key, value in theirs.items():
        assert ours[key] == pytest.approx(value, abs=0.0011), key
