"""Teaching and keeping models from the page, with the slips of hand that presenters make."""

import math
import signal

import pytest
from selenium.webdriver import Keys

from client_rig import table
from harness import wait_until

pytestmark = pytest.mark.heavy

STILL = "--source", "simulator:still", "--detectors", "objects", "--rate", 0.1
WALL = {"x": 260, "y": 10, "width": 30, "height": 30}


def teach(page, thing, name):
    page.wait_shown("#toolbar")
    page.drag(table().truth[thing]["box2d"])
    page.press(name, Keys.ENTER)


def paused_page(view, daemon):
    """At the first frame, so that a lesson sees the same noise each time."""
    page = view(daemon)
    page.press(" ")
    page.wait_text("#state", "paused")
    daemon.ask("seek", seconds=0)
    wait_until(lambda: page.frame() == daemon.status()["replay"]["position_s"] == 0, "the first frame")
    return page


def objects_of(daemon):
    models = daemon.status()["models"]
    return {model["label"]: model["revision"] for model in models if model["kind"] == "object"}


def name_typed(page):
    return page.find("#lesson-name").get_property("value")


def test_a_paused_frame_follows_each_change_of_models_and_settings(sandbox, view):
    daemon = sandbox.daemon(*STILL)
    page = paused_page(view, daemon)
    teach(page, "carton", "milk")
    page.wait_text("#notices", "Learned “milk” from 1 view")
    page.wait_found("milk")
    frame = page.frame()
    [found] = daemon.subscribe("detections.objects").receive()["detections"]
    assert math.dist(found["box3d"]["center"], table().truth["carton"]["box3d"]["center"]) < 0.06
    wait_until(lambda: page.execute_script("return models.querySelector('img')?.naturalWidth"), "a thumbnail")
    teach(page, "mug", "mug")
    page.wait_found("milk", "mug")

    page.wait_text("#models", "mug")
    forget = page.click("[aria-label='Forget milk']")
    page.wait_text("#models", "forgotten")
    page.click_at(forget, clicks=2)
    page.wait_found("mug")
    assert page.texts("#models .label") == ["milk", "mug"] and list(objects_of(daemon)) == ["mug"]
    page.click("[aria-label='Restore milk']")
    page.wait_found("milk", "mug")

    page.click("[aria-label='Rename milk']")
    page.press("carton", Keys.ENTER)
    page.wait_found("carton", "mug")

    daemon.ask("set", key="labels", value="mug")
    page.wait_found("mug")
    teach(page, "teapot", "pot")
    page.wait_text("#notices .bad", "'labels'")

    page.slide("#threshold", 1)
    page.wait_found()
    daemon.wait_status(lambda status: status["min_score"] == 1)
    page.slide("#threshold", 0.5)
    page.wait_found("mug")
    assert page.frame() == frame


def test_a_name_in_use_is_asked_about_and_the_answer_can_be_undone(sandbox, view):
    daemon = sandbox.daemon(*STILL)
    page = paused_page(view, daemon)
    teach(page, "mug", "mug")
    page.wait_found("mug")
    page.wait_text("#models", "mug")
    original = objects_of(daemon)

    teach(page, "carton", "mug")
    page.wait_shown("#in-use")
    page.press(Keys.ENTER)
    page.wait_shown("#in-use", False)
    assert name_typed(page) == "mug" and len(daemon.status()["jobs"]) == 1

    page.click("#lesson-begin")
    page.click("#in-use-add")
    page.wait_text("#notices .bad", "nothing like")
    assert objects_of(daemon) != original
    page.click("#notices .bad button:not(.quiet)")
    wait_until(lambda: objects_of(daemon) == original, "the earlier model")

    teach(page, "carton", "mug")
    page.click("#in-use-replace")
    page.wait_text("#notices", "Replaced “mug”")
    assert objects_of(daemon) != original
    page.refresh()
    page.click("[aria-label='Undo mug']")
    wait_until(lambda: objects_of(daemon) == original, "the earlier model")


def test_typing_is_the_name_and_only_escape_throws_it_away(sandbox, view):
    daemon = sandbox.daemon(*STILL, "--min-score", 0.5)
    page = paused_page(view, daemon)
    page.click_at(page.click("#teach"), clicks=2)
    before = page.find("#selection").rect
    page.press("cereal 2")
    assert name_typed(page) == "cereal 2"
    page.press(Keys.ESCAPE, "+", "+", "t", Keys.ARROW_RIGHT, "r")
    assert page.find("#selection").rect["x"] > before["x"] and name_typed(page) == "r"
    assert not daemon.wait_status(lambda status: status["min_score"] == 0.6)["recording"]["active"]

    page.press(Keys.BACKSPACE, " ", Keys.ENTER)
    page.wait_text("#notices", "The model name is empty.")
    page.press(Keys.ESCAPE)

    page.drag(WALL)
    chosen = page.find("#selection").rect
    page.press("paint", Keys.ENTER)
    page.wait_text("#notices .bad", "Learning “paint” failed.")
    page.wait_shown("#naming")
    assert name_typed(page) == "paint" and page.find("#selection").rect == chosen


def test_a_lesson_shows_its_outline_and_ends_by_cancel_done_or_a_crash(sandbox, view):
    daemon = sandbox.daemon(*STILL, "--learn-time", 300)
    page = view(daemon)
    box = table().truth["carton"]["box2d"]
    page.drag(box)
    page.press("milk")
    begin = page.click("#lesson-begin")
    page.wait_text("#lesson-title", "Learning “milk”: 1 view")
    page.click_at(begin, clicks=2)
    outline = wait_until(lambda: (drawn := page.execute_script(
        "return outline.firstElementChild.getBBox()"))["width"] and drawn, "the outline")
    assert all(abs(outline[key] - box[key]) < 12 for key in box), outline
    page.click("#lesson-cancel")
    page.wait_text("#notices", "cancelled")
    assert objects_of(daemon) == {} and not daemon.status()["recording"]["active"]

    teach(page, "carton", "milk")
    page.click("#lesson-done")
    page.wait_text("#notices", "Learned “milk”")

    teach(page, "mug", "mug")
    page.wait_text("#lesson-title", "Learning “mug”: 1 view")
    daemon.stop(signal.SIGKILL)
    page.wait_text("#trouble", "it was learning “mug”")
    sandbox.daemon(*STILL, runtime_dir=daemon.runtime_dir)
    page.wait_text("#notices .bad", "Learning “mug” failed.")
    assert name_typed(page) == "mug"


def test_a_click_on_an_unknown_thing_teaches_it(sandbox, view):
    daemon = sandbox.daemon(*STILL)
    page = paused_page(view, daemon)
    page.click("#unknown")
    wait_until(lambda: "+ Teach" in page.captions(), "unknown things")
    carton = table().truth["carton"]
    box = carton["box2d"]
    page.click_at(page.place_of(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))
    page.press("milk", Keys.ENTER)
    page.wait_text("#found", "milk")
    [found] = daemon.subscribe("detections.objects").receive()["detections"]
    assert math.dist(found["box3d"]["center"], carton["box3d"]["center"]) < 0.06
    page.press("u")
    page.wait_found("milk")
