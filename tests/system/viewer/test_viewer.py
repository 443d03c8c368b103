"""The viewer's picture, lists and layout, in a real browser, against the real daemon."""

import itertools
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation
from selenium.webdriver import Keys

from browser import DESKTOP, PHONE
from client_rig import OBJECTS, SMALL, table_daemon, truth_of
from harness import wait_until

pytestmark = pytest.mark.heavy

SLOWLY = ("--rate", 0.3)
PATH_COLOUR = "#79b8ff"


def assert_box_lies_on(page, thing, camera):
    """The true box's edges are painted, and those of one that stood a little aside are not."""
    box = thing["box3d"]
    corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * box["size"]
    middles = [(a + b) / 2 for a, b in itertools.combinations(corners, 2) if np.count_nonzero(a - b) == 1]
    points = Rotation.from_quat(box["orientation"]).apply(middles) + box["center"]
    pixels = points[:, :2] / points[:, 2:] * [camera["fx"], camera["fy"]] + [camera["cx"], camera["cy"]]
    on, aside = (page.count_painted(thing["label"], (pixels + shift).tolist()) for shift in (0, 12))
    assert on >= 9 and aside < on


def test_boxes_lie_on_the_objects_of_the_frame_that_is_sought(sandbox, view):
    daemon = table_daemon(sandbox, "--end", 20, *SLOWLY, source="simulator:room")
    page = view(daemon)
    page.press("a", " ")
    page.wait_text("#state", "paused")
    for seconds in 2, 6:
        page.slide("#seek", seconds)
        wait_until(lambda: page.frame() == 30 * seconds and page.has_boxes(), "the frame and its boxes")
        for thing in truth_of(sandbox, "simulator:room", seconds)[1]:
            if thing["label"] in ("carton", "teapot"):
                assert_box_lies_on(page, thing, daemon.status()["camera"])
    page.click("#step")
    wait_until(lambda: page.frame() == 181, "a step")
    page.press(Keys.ARROW_LEFT)
    wait_until(lambda: page.frame() < 160, "a second back")


def snapshot(sandbox, daemon, kind):
    path = sandbox.new_path("depth").with_suffix(".png")
    daemon.ctl("snapshot", kind, path)
    return np.array(Image.open(path)).astype(int)


def test_the_distance_is_that_of_the_very_pixel_by_mouse_touch_and_keys(sandbox, view):
    daemon = table_daemon(sandbox, *SLOWLY)
    page = view(daemon)
    page.press(" ")
    page.wait_text("#state", "paused")
    measured, filled = snapshot(sandbox, daemon, "--depth"), snapshot(sandbox, daemon, "--filled")

    def expect(x, y, depth=measured, remark=""):
        reading = re.compile(rf"{x}, {y} · ([\d.]+) m{remark}")
        match = wait_until(lambda: reading.fullmatch(page.text("#readout")), f"the distance at {x}, {y}")
        assert abs(1000 * float(match[1]) - depth[y, x]) <= 5.01

    left, right = measured[:, :-1], measured[:, 1:]
    y, x = np.unravel_index(np.argmax(abs(left - right) * (left > 0) * (right > 0)), left.shape)
    assert abs(measured[y, x] - measured[y, x + 1]) > 300
    for column in x, x + 1:
        page.mouse("mouseMoved", page.place_of(column, y))
        expect(column, y)

    in_colour = page.count_black_pixels()
    page.press("2")
    holes = wait_until(lambda: (count := page.count_black_pixels()) > in_colour + 200 and count, "holes")
    page.wait_shown("#depth-key")
    assert page.texts("#depth-ramp span") == ["0.5 m", "1 m", "2 m", "4 m"]
    hole_y, hole_x = np.argwhere((measured == 0) & (filled > 0))[100]
    page.mouse("mouseMoved", page.place_of(hole_x, hole_y))
    page.wait_text("#readout", f"{hole_x}, {hole_y} · no depth")
    page.press("3")
    expect(hole_x, hole_y, filled, ", inpainted")
    wait_until(lambda: page.count_black_pixels() < holes / 2, "filled holes")

    page.press("d", Keys.ARROW_DOWN, Keys.ARROW_DOWN, Keys.SHIFT, Keys.ARROW_LEFT)
    expect(152, 136, filled, "(, inpainted)?")
    page.tap(100, 200)
    expect(100, 200, filled, "(, inpainted)?")


def colours_of(page):
    return page.execute_script(
        "return [...document.querySelectorAll('.chip, #models .thumbnail')]"
        ".map(found => [found.dataset.name ?? found.textContent, found.style.getPropertyValue('--colour')])"
    )


def test_things_are_told_apart_and_all_is_in_sight_on_each_screen(sandbox, view):
    daemon = table_daemon(sandbox, "--rate", 0.1, source="simulator:still", detectors="objects,furniture")
    page = view(daemon)
    page.press(" ")
    page.wait_text("#state", "paused")
    wait_until(lambda: len({row for row in page.texts("#found .label") if "chair #" in row}) == 2, "chairs")
    page.wait_text("#models", "teapot")
    colours = colours_of(page)
    assert len({colour for _, colour in colours}) == len(daemon.status()["models"]) > len(OBJECTS)
    for selector in "#plan", "#found li:last-child", "#threshold", "#models li:last-child", "#furniture":
        assert page.is_in_sight(selector), selector

    page.resize((DESKTOP[0], 500))
    page.wait_text("#in-view .more", "more")

    page.show(page.viewer.url, PHONE)
    wait_until(lambda: len(page.texts("#found li")) > len(OBJECTS), "objects and furniture")
    assert page.execute_script("return document.documentElement.scrollWidth") <= PHONE[0]
    assert page.is_in_sight("#found li:last-child") and page.text("#in-view .more") == ""
    assert wait_until(lambda: colours_of(page)) == colours

    page.resize(DESKTOP)
    page.press("f")
    page.wait_shown("#toolbar", False)
    assert page.is_in_sight("#source") and page.is_in_sight("#state")
    assert page.texts("#source, #state") == ["simulator", "paused"]
    wait_until(lambda: re.search(r"mug +\d+% · [\d.]+ m", " ".join(page.captions())), "a label")
    page.click("#leave-projector")
    page.wait_shown("#toolbar")

    page.press(" ")
    daemon.ask("set", key="rate", value=1)
    page.wait_shown("#dashed-key")


def test_a_source_without_colour_is_shown_as_depth(sandbox, view):
    scene, _ = truth_of(sandbox, SMALL)
    shutil.rmtree(scene / "rgb")
    page = view(sandbox.daemon("--source", scene, "--loop", "--detectors", "none", *SLOWLY))
    page.wait_shown("#depth-key")
    assert page.texts(".tabs [aria-pressed=true]") == ["Depth"]
    assert not page.find("[data-view=colour]").is_enabled()


def test_the_plan_keeps_what_is_out_of_view_and_the_path_that_led_there(sandbox, view):
    scene = sandbox.new_path("scene")
    sandbox.run("kinectlab", "convert", "simulator:room,320x240", scene, "--end", 2)
    for path in sorted((scene / "depth").iterdir())[-5:]:  # the lens is covered
        Image.fromarray(np.zeros((240, 320), np.uint16)).save(path)
    daemon = table_daemon(sandbox, "--rate", 0.03, source=scene)
    page = view(daemon)
    page.wait_found(*OBJECTS)
    page.wait_text("#models", "teapot")
    colours = [colour for label, colour in colours_of(page) if label in OBJECTS]
    filled = [page.count_on_plan(colour) for colour in colours]
    daemon.ask("set", key="rate", value=1)
    page.wait_text("#state", "ended")
    page.wait_found()
    page.wait_text("#world-state", f"{len(OBJECTS)} remembered")
    assert all(0 < page.count_on_plan(colour) < count for colour, count in zip(colours, filled))

    with_path = page.count_on_plan(PATH_COLOUR)
    page.refresh()
    page.wait_text("#world-state", f"{len(OBJECTS)} remembered")
    assert page.count_on_plan(PATH_COLOUR) < with_path
