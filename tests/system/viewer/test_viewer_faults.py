"""What the page says when the link, the daemon or the Kinect fails, and when a replay ends."""

import signal

import pytest
from selenium.webdriver import Keys

from client_rig import OBJECTS, SMALL, table_daemon, teach_mug_as
from emulator import ALL_PARTS, AUDIO, CAMERA
from harness import wait_until
from kinect_rig import Rig

pytestmark = pytest.mark.heavy

SLOWLY = ("--rate", 0.3)


def assert_nothing_passes_for_live(page, words):
    page.wait_text("#trouble", words)
    assert page.is_stale() and not page.has_boxes() and page.text("#state") != "streaming"
    page.wait_found()


def assert_recovers(page):
    page.wait_found(*OBJECTS)
    page.wait_shown("#trouble", False)
    page.wait_text("#state", "streaming")


def test_boxes_go_when_the_link_stalls_and_each_cause_is_named(sandbox, view):
    page = view(table_daemon(sandbox, *SLOWLY))
    assert_recovers(page)
    page.viewer.process.send_signal(signal.SIGSTOP)
    try:
        assert_nothing_passes_for_live(page, "No answer")
    finally:
        page.viewer.process.send_signal(signal.SIGCONT)
    assert_recovers(page)

    page.set_network(blocked=["*/scenes?*"])
    assert_nothing_passes_for_live(page, "The picture has stalled")
    page.set_network(offline=True)
    assert_nothing_passes_for_live(page, "This browser is offline")
    page.set_network()
    assert_recovers(page)

    page.viewer.process.terminate()
    assert_nothing_passes_for_live(page, "The viewer cannot be reached")


def test_a_kinect_that_is_absent_unpowered_forbidden_or_unplugged_leaves_no_picture(sandbox, view):
    replay = table_daemon(sandbox, *SLOWLY)
    page = view(replay)
    assert_recovers(page)
    replay.stop()
    rig = Rig(sandbox)
    daemon = rig.daemon(runtime_dir=replay.runtime_dir)

    def assert_no_picture(state):
        assert_nothing_passes_for_live(page, f"No picture: {state}")
        wait_until(lambda: daemon.status()["reason"][1:] in page.text("#trouble"), "the daemon's advice")
        wait_until(lambda: page.count_black_pixels() == page.execute_script(
            "return picture.width * picture.height"), "a blank picture")

    assert_no_picture("absent")
    page.refresh()
    assert_no_picture("absent")
    unit = rig.kinect(missing=CAMERA | AUDIO)
    assert_no_picture("unpowered")
    unit.set(forbidden=ALL_PARTS, missing=0)
    assert_no_picture("forbidden")
    unit.forbidden = 0
    wait_until(lambda: not page.is_stale(), "a picture")
    assert page.text("#source") == "live"
    unit.unplug()
    assert_no_picture("absent")


def test_markup_stays_text_and_the_page_outlives_a_restart(sandbox, view):
    label = "<img src=x onerror=alert(1)><b>\"'&amp;"
    teach_mug_as(sandbox, label)
    daemon = sandbox.daemon("--source", SMALL, "--detectors", "objects", *SLOWLY)
    page = view(daemon)
    page.wait_found(label)
    assert label in page.texts("#models .label") and page.texts(".label *") == []

    daemon.stop()
    assert_nothing_passes_for_live(page, "Waiting for the daemon")
    table_daemon(sandbox, *SLOWLY, runtime_dir=daemon.runtime_dir, publish=f"ipc://{sandbox.folder}/moved")
    page.wait_text("#found", "teapot")
    page.wait_shown("#trouble", False)


def test_a_replay_waits_at_its_end_and_the_slider_reaches_each_end(sandbox, view):
    daemon = table_daemon(sandbox, "--end", 1, "--rate", 0.03)
    page = view(daemon)
    page.wait_text("#clock", "/ 0:0")
    page.press(" ")
    page.wait_text("#pause", "Play")
    page.find("#seek").send_keys(Keys.END)
    wait_until(lambda: page.frame() == 29, "the last frame")
    daemon.ask("set", key="rate", value=1)
    page.press(" ")
    page.wait_text("#trouble", "The replay has ended")
    assert page.text("#state") == "ended" and page.frame() == 29 and page.has_boxes()

    page.find("#seek").send_keys(Keys.HOME)
    wait_until(lambda: page.frame() == 0, "the first frame")
    page.wait_shown("#trouble", False)
    page.press(" ")
    page.wait_text("#state", "ended")
    daemon.ask("set", key="rate", value=0.1)
    page.click("#pause")
    wait_until(lambda: page.frame() < 29, "the replay to begin again")

    page.get("about:blank")
    daemon.ask("set", key="rate", value=1)
    assert daemon.wait() == 0
