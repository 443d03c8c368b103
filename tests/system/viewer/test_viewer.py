"""The viewer's page, in a real browser, against the real daemon."""

import itertools
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from selenium.webdriver import Keys

from browser import PHONE, Browser
from client_rig import SMALL, Viewer, table, table_daemon, teach_mug_as, truth_of
from harness import wait_until

pytestmark = pytest.mark.heavy

SLOWLY = ("--rate", 0.3)


@pytest.fixture(scope="module")
def chromium():
    with Browser() as browser:
        yield browser


@pytest.fixture
def page(chromium):
    yield chromium
    errors = chromium.script_errors()
    chromium.get("about:blank")
    assert errors == []


def assert_box_lies_on(page, thing, camera):
    """The true box's edges are painted, and those of one that stood a little aside are not."""
    box = thing["box3d"]
    corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * box["size"]
    middles = [(a + b) / 2 for a, b in itertools.combinations(corners, 2) if np.count_nonzero(a - b) == 1]
    points = Rotation.from_quat(box["orientation"]).apply(middles) + box["center"]
    pixels = points[:, :2] / points[:, 2:] * [camera["fx"], camera["fy"]] + [camera["cx"], camera["cy"]]
    on, aside = (page.count_painted(thing["label"], (pixels + shift).tolist()) for shift in (0, 12))
    assert on >= 9 and aside < on


def test_boxes_lie_on_the_objects_of_the_frame_that_is_sought(sandbox, page):
    daemon = table_daemon(sandbox, "--end", 20, *SLOWLY, source="simulator:room")
    with Viewer(sandbox, daemon) as viewer:
        page.show(viewer.url)
        page.press("a", " ")
        page.wait_text("#state", "paused")
        for seconds in 2, 6:
            page.execute_script("seek.value = arguments[0]; seek.dispatchEvent(new Event('input'))", seconds)
            wait_until(lambda: page.frame() == 30 * seconds and page.has_boxes(), "the frame and its boxes")
            for thing in truth_of(sandbox, "simulator:room", seconds)[1]:
                if thing["label"] in ("carton", "teapot"):
                    assert_box_lies_on(page, thing, daemon.status()["camera"])
        page.find("#step").click()
        wait_until(lambda: page.frame() == 181, "a step")
        page.press(Keys.ARROW_LEFT)
        wait_until(lambda: page.frame() < 160, "a second back")


def test_each_view_has_its_own_picture_and_the_layout_fits_a_phone_and_a_projector(sandbox, page):
    daemon = table_daemon(sandbox, *SLOWLY)
    with Viewer(sandbox, daemon) as viewer:
        page.show(viewer.url, PHONE)
        assert page.execute_script("return document.documentElement.scrollWidth") <= PHONE[0]
        daemon.ask("pause")
        page.wait_text("#state", "paused")
        in_colour = page.count_black_pixels()
        page.press("2")
        holes = wait_until(lambda: (count := page.count_black_pixels()) > in_colour + 200 and count, "holes")
        page.press("3")
        wait_until(lambda: page.count_black_pixels() < holes / 2, "filled holes")

        page.press("f")
        wait_until(lambda: not page.find("header").is_displayed(), "full screen")
        page.find("#leave-projector").click()
        wait_until(page.find("header").is_displayed, "the usual layout")


def test_an_object_is_taught_by_dragging_then_forgotten_and_restored(sandbox, page):
    daemon = sandbox.daemon(
        "--source", "simulator:still", "--detectors", "objects", "--learn-time", 0.5, *SLOWLY
    )
    carton = table().truth["carton"]
    with Viewer(sandbox, daemon) as viewer:
        page.show(viewer.url)
        page.drag(carton["box2d"])
        page.press("../milk", Keys.ENTER)
        page.wait_text("#toast", "may not hold '/'")
        page.find("#lesson-name").clear()
        page.find("#lesson-name").send_keys("milk", Keys.ENTER)
        page.wait_text("#found", "milk")
        found = daemon.subscribe("detections.").receive(where=lambda message: message["detections"])
        assert math.dist(found["detections"][0]["box3d"]["center"], carton["box3d"]["center"]) < 0.06

        page.wait_text("#models", "Forget")
        page.find("[aria-label='Forget milk']").click()
        page.wait_text("#models", "forgotten")
        assert "milk" not in [model["label"] for model in daemon.status()["models"]]
        page.find("[aria-label='Restore milk']").click()
        daemon.wait_status(lambda status: "milk" in [model["label"] for model in status["models"]])


def test_the_keyboard_alone_moves_the_box_sets_the_threshold_and_records(sandbox, page):
    daemon = table_daemon(sandbox, "--min-score", 0.5, *SLOWLY)
    with Viewer(sandbox, daemon) as viewer:
        page.show(viewer.url)
        page.press("t")
        before = page.find("#selection").rect
        page.press(Keys.ARROW_RIGHT)
        assert page.find("#selection").rect["x"] > before["x"]
        page.press(Keys.ESCAPE, "+", "+")
        assert not page.find("#lesson").is_displayed()
        daemon.wait_status(lambda status: status["min_score"] == 0.6)

        page.press("r")
        daemon.wait_status(lambda status: status["recording"].get("frames", 0) >= 3)
        page.wait_text("#record", "Stop")
        page.press("r")
        page.wait_text("#toast", "Saved")
    [recording] = daemon.ask("record_list")["recordings"]
    assert (
        len(sandbox.detect(Path(recording["file"]), "--models", table().models, "--detectors", "objects"))
        >= 3
    )


def test_markup_stays_text_and_the_page_outlives_a_restart(sandbox, page):
    label = "<img src=x onerror=alert(1)><b>\"'&amp;"
    teach_mug_as(sandbox, label)
    options = "--source", SMALL, "--detectors", "objects", *SLOWLY
    daemon = sandbox.daemon(*options)
    with Viewer(sandbox, daemon) as viewer:
        page.show(viewer.url)
        wait_until(
            lambda: label in page.texts("#found .label") and label in page.texts("#models .label"), label
        )
        assert page.texts("aside img, aside b") == []

        daemon.stop()
        page.wait_text("#trouble", "Waiting for the daemon")
        table_daemon(
            sandbox, *SLOWLY, runtime_dir=daemon.runtime_dir, publish=f"ipc://{sandbox.folder}/moved"
        )
        page.wait_text("#found", "teapot")
        wait_until(lambda: not page.find("#trouble").is_displayed(), "the warning to go")
    page.wait_text("#trouble", "The viewer has stopped")


def test_the_page_gives_the_advice_of_a_daemon_without_frames(sandbox, page):
    daemon = sandbox.daemon("--source", f"ipc://{sandbox.folder}/nobody")
    with Viewer(sandbox, daemon) as viewer:
        page.get(viewer.url)
        page.wait_text("#trouble", daemon.status()["reason"][1:])
