"""Recording from the page: what it says of each outcome, and of where the files are."""

import json
import signal

import pytest
from selenium.webdriver import ActionChains, Keys

from client_rig import SMALL
from harness import poor_disk

pytestmark = pytest.mark.heavy

PLAIN = "--source", SMALL, "--detectors", "none", "--rate", 0.5


def wait_recording(daemon, where):
    return daemon.wait_status(lambda status: status["recording"]["active"] and where(status["recording"]))


def pasted(page):
    page.press("t", "x", Keys.BACKSPACE)
    ActionChains(page).key_down(Keys.CONTROL).send_keys("v").key_up(Keys.CONTROL).perform()
    text = page.find("#lesson-name").get_property("value")
    page.press(Keys.ESCAPE)
    return text


def test_space_pauses_a_recording_whose_path_can_then_be_copied(sandbox, view):
    daemon = sandbox.daemon(*PLAIN, "--record-ring", 1)
    page = view(daemon)
    page.click("#record")
    wait_recording(daemon, lambda recording: recording["frames"] >= 3)
    page.wait_text("#record", "Stop")
    page.press(" ")
    page.wait_text("#state", "paused")
    assert daemon.status()["recording"]["active"]

    page.press("r")
    page.wait_text("#notices", "Saved")
    page.click("#notices .path button")
    facts = json.loads(sandbox.run("kinectlab", "info", "--json", pasted(page)).stdout)
    assert f"Saved {facts['frames']} frames" in page.text("#notices")

    page.execute_script("Date.now = () => 0")  # for another name within the second
    page.press("s")
    page.wait_text("#notices", "Saved the last")
    page.press("l")
    page.wait_shown("#recordings")
    files = [recording["file"] for recording in daemon.ask("record_list")["recordings"]]
    assert sorted(page.texts("#recording-list code")) == sorted(files) and len(files) == 2


def test_an_empty_recording_dropped_frames_and_a_crash_are_told(sandbox, view):
    stall = sandbox.new_path("stall")
    daemon = sandbox.daemon(*PLAIN, env=poor_disk(stall=stall))
    page = view(daemon)
    page.press(" ")
    page.wait_text("#state", "paused")
    page.press("r")
    page.wait_text("#record", "Stop")
    page.press("r")
    page.wait_text("#notices .bad", "Nothing was recorded")

    daemon.ask("set", key="rate", value=2)
    daemon.ask("resume")
    daemon.ask("record_start", name="slow")
    wait_recording(daemon, lambda recording: recording["frames"] > 0)
    stall.touch()
    page.wait_text("#recording", "dropped")
    page.press("r")
    page.wait_text("#record", "Record")
    stall.unlink()
    page.wait_text("#notices .bad", "but dropped")
    assert f"but dropped {daemon.status()['recording']['dropped']}:" in page.text("#notices")

    daemon.ask("record_start", name="cut")
    wait_recording(daemon, lambda recording: recording["frames"] > 0)
    page.wait_text("#record", "Stop")
    daemon.stop(signal.SIGKILL)
    page.wait_text("#trouble", "it was recording “cut”")
    sandbox.daemon(*PLAIN, runtime_dir=daemon.runtime_dir)
    page.wait_text("#notices .bad", "The daemon stopped during the recording")
    page.press("l")
    page.wait_shown("#recordings")
    assert [row[:3] for row in page.texts("#recording-list li") if "cut short" in row] == ["cut"]
