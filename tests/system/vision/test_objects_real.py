"""The object detectors' accuracy on real sensor data."""

import importlib
import json

import pytest

from harness import SHARED, Sandbox
from real_objects import accepted_a_frame, at_threshold, search, teach_meshes, teach_views

pytestmark = pytest.mark.heavy


@pytest.fixture
def scorer(shared_data, monkeypatch):
    monkeypatch.syspath_prepend(SHARED / "tools")
    return importlib.import_module("score")


@pytest.fixture(scope="module")
def tabletop_models(shared_data):
    with Sandbox() as sandbox:
        yield teach_views(sandbox, shared_data / "tabletop/teach")


def score(sandbox, scorer, scene, messages):
    path = sandbox.new_path("detections")
    path.write_text("\n".join(map(json.dumps, messages)))
    return scorer.score(scene, path)


def test_tabletop(sandbox, shared_data, scorer, tabletop_models):
    scene = shared_data / "tabletop/test"
    messages = search(sandbox, scene, tabletop_models)
    figures = score(sandbox, scorer, scene, messages)
    recall, false_a_frame = at_threshold(scorer, scene, messages)
    assert figures["mean_ap"] >= 0.70 and figures["recall_at_0.1_fp"] >= 0.55
    assert recall >= 0.45 and false_a_frame <= 0.1
    by_parts = search(sandbox, scene, tabletop_models, detector="parts")
    assert score(sandbox, scorer, scene, by_parts)["mean_ap"] >= 0.40


def test_tabletop_beside_colourless_meshes(sandbox, shared_data, scorer, tabletop_models):
    scene = shared_data / "tabletop/test"
    meshes = teach_meshes(sandbox, shared_data.glob("poses/ycb/meshes/*.ply"))
    messages = search(sandbox, scene, tabletop_models, "--models", meshes)
    assert score(sandbox, scorer, scene, messages)["mean_ap"] >= 0.70


@pytest.mark.parametrize("scene", ["rooms/test", "kitchen"])
def test_nothing_is_found_where_nothing_was_taught(sandbox, shared_data, tabletop_models, scene):
    assert accepted_a_frame(search(sandbox, shared_data / scene, tabletop_models)) <= 0.02


@pytest.mark.parametrize("name, least_right", [("driller", 5), ("ycb", 11)])
def test_poses(sandbox, shared_data, scorer, name, least_right):
    scene = shared_data / "poses" / name
    models = teach_meshes(sandbox, scene.glob("meshes/*.ply"))
    assert score(sandbox, scorer, scene, search(sandbox, scene, models))["right"] >= least_right
