"""The real kinectd and the real libfreenect over emulated Kinects: capture, and recovery from each fault."""

import re
import signal
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from emulator import (ALL_PARTS, AUDIO, CAMERA, COLOUR, DEPTH, HEIGHT, KINECT_FOR_WINDOWS, KINECT_V2,
                      NO_CONSTANTS, NO_REGISTRATION, TICKS_PER_FRAME, TICKS_PER_S, WIDTH, film_of_walls)
from harness import DEADLINE_S, Sandbox, wait_until
from kinect_rig import FRAME_PERIOD_S, Rig, Stopwatch, Table, resources, stamp_s, wait_frames, wait_state

MODELS = 1414, 1473, KINECT_FOR_WINDOWS
SKEWS_MS = list(zip(MODELS, (-11, 15.5, 3)))  # of colour after depth; nearly half a period is hardest
WALLS = (800, 40), (1200, 120), (1600, 200)
EVERY_FRAME_BROKEN = {"lossy": DEPTH, "loss_every": 1, "loss_first": 100, "loss_length": 10}


@pytest.fixture
def rig(sandbox):
    return Rig(sandbox)


@pytest.fixture(scope="module")
def table():
    with Sandbox() as sandbox:
        yield Table(sandbox)


def ticks(ms):
    return round(ms * TICKS_PER_S / 1000)


def assert_stops_in_time(daemon):
    stopwatch = Stopwatch(daemon)
    daemon.process.send_signal(signal.SIGTERM)
    while daemon.process.poll() is None:
        assert stopwatch.read_s() < 3
        time.sleep(0.01)
    assert daemon.process.returncode == 0, daemon.log


def watch_walls(frames, count, lossy=False):
    """The next frames' messages. Each must show one wall, the one that its number stands for, in depth and in
    colour. With loss, depth may lack rows, and colour may be that of another wall, or absent."""
    messages, phases = [], set()
    for _ in range(count):
        _, message, pixels = frames.poll(DEADLINE_S)
        depth_mm = np.frombuffer(pixels, "<u2", WIDTH * HEIGHT)
        rgb = np.frombuffer(pixels, np.uint8, offset=depth_mm.nbytes)
        measured_mm = depth_mm[depth_mm > 0]
        assert measured_mm.size > 0.75 * depth_mm.size and np.ptp(measured_mm) == 0, "damaged depth"
        [wall] = [wall for wall, (mm, _) in enumerate(WALLS) if abs(int(measured_mm[0]) - mm) < 10]
        assert rgb.size == 0 or np.ptp(rgb) == 0, "damaged colour"
        assert lossy or rgb[0] == WALLS[wall][1], "depth and colour of different moments"
        phases.add((message["frame"] - wall) % len(WALLS))
        messages.append({**message, "measured_px": measured_mm.size, "has_colour": rgb.size > 0})
    assert len(phases) == 1, "frames are misnumbered"
    return messages


def assert_full_rate(messages):
    """Frames come in order, a period apart. On a busy machine the subscriber may miss some."""
    steps = [(b["frame"] - a["frame"], stamp_s(b) - stamp_s(a)) for a, b in pairwise(messages)]
    assert all(frames > 0 and seconds > 0 for frames, seconds in steps)
    assert any(frames == 1 and abs(seconds - FRAME_PERIOD_S) < 1e-5 for frames, seconds in steps)


def start_on_walls(rig, **switches):
    unit = rig.add(film_of_walls(WALLS, rig.sandbox.new_path("film")), **switches)
    daemon = rig.daemon()
    return unit, daemon, rig.sandbox.subscribe(daemon.frames, "frames.raw")


@pytest.mark.parametrize("model", MODELS)
def test_objects_are_found_where_they_stand(rig, table, model):
    unit = rig.kinect(model, table)
    daemon = rig.daemon(*table.options, detectors="objects")
    subscriber = daemon.subscribe("detections.objects")
    messages = [subscriber.receive() for _ in range(15)]
    assert {(got["source"], got["sensor"]) for got in messages} == {("live", unit.serial.decode())}
    assert table.worst_error_m(messages) < 0.02
    assert_stops_in_time(daemon)
    assert unit.tilt_commands == 0 and unit.stream_starts == 1 and unit.webcam_driver


@pytest.mark.parametrize("model, skew_ms", SKEWS_MS)
def test_frames_are_paired_at_30_hz_while_the_device_clock_wraps(rig, model, skew_ms):
    unit, daemon, frames = start_on_walls(rig, model=model, first_ticks=-30 * TICKS_PER_FRAME,
                                          colour_skew_ticks=ticks(skew_ms))
    messages = watch_walls(frames, 45)
    assert unit.ticks > 0, "the clock has not wrapped"
    assert_full_rate(messages)
    assert len({message["stretch"] for message in messages}) == 1


def test_frames_stay_paired_while_the_streams_pass_each_other(rig):
    _, _, frames = start_on_walls(rig, colour_period_ticks=1_900_000)
    assert_full_rate(watch_walls(frames, 25))


@pytest.mark.parametrize("step_s", [3600, -3600])
def test_frames_stay_paired_and_in_order_when_the_wall_clock_steps(rig, step_s):
    unit, daemon, frames = start_on_walls(rig)
    messages = watch_walls(frames, 10)
    rig.board.wall_step_s = step_s
    while messages[-10]["stretch"] == messages[0]["stretch"]:
        messages += watch_walls(frames, 10)
        assert len(messages) < 1000
    before = [message for message in messages if message["stretch"] == messages[0]["stretch"]]
    after = messages[len(before):]
    assert_full_rate(before)
    assert_full_rate(after)
    assert stamp_s(after[0]) - stamp_s(before[-1]) == pytest.approx(step_s, abs=DEADLINE_S)
    assert after[0]["frame"] > before[-1]["frame"] and unit.stream_starts == 1


@pytest.mark.parametrize("model, skew_ms", SKEWS_MS)
def test_no_frame_is_lost_to_either_clock(rig, model, skew_ms):
    """The doctor counts what the USB gave, which a busy machine does not change."""
    unit = rig.kinect(model, first_ticks=-20 * TICKS_PER_FRAME, colour_skew_ticks=ticks(skew_ms))
    with ThreadPoolExecutor() as pool:
        doctor = pool.submit(rig.doctor)
        wait_until(lambda: unit.ticks > 0, "the device clock to wrap")
        rig.board.wall_step_s = -3600
        assert "60 frames, 0 damaged, 0 lost" in doctor.result().stdout


@pytest.mark.parametrize("switches, seconds", [
    ({"colour_skew_ticks": ticks(10), "colour_period_ticks": 1_990_000}, 2),  # colour gains 12 ms
    pytest.param({"loss_ppm": 1000}, 60, marks=pytest.mark.long),  # and a period every 14.6 s
])
def test_stamps_lie_on_a_line_and_mark_the_exposure(rig, switches, seconds):
    unit, daemon, frames = start_on_walls(rig, strict_bus=True, **switches)
    messages = [frames.receive()]
    while messages[-1]["frame"] - messages[0]["frame"] < 30 * seconds:
        messages.append(frames.receive())
    epoch_s = unit.epoch_ns / 1e9 + time.time() - time.monotonic()
    errors_s = [(stamp_s(message) - epoch_s + FRAME_PERIOD_S / 2) % FRAME_PERIOD_S - FRAME_PERIOD_S / 2
                for message in messages]
    # Within 1 ms of a line, and that within 2 ms of when each image began to be sent.
    assert np.ptp(errors_s) < 0.002 and abs(statistics.median(errors_s)) < 0.002


@pytest.mark.parametrize("options, intrinsics", [
    ([], [525, 525, 319.5, 239.5]),
    (["--intrinsics", "517.25,516.5,318.5,255.25"], [517.25, 516.5, 318.5, 255.25]),
])
def test_intrinsics_are_the_colour_cameras(rig, options, intrinsics):
    rig.kinect()
    camera = wait_frames(rig.daemon(*options), 1)["camera"]
    assert [camera[key] for key in ("fx", "fy", "cx", "cy")] == intrinsics


def test_with_no_kinect_the_daemon_publishes_status_alone_and_waits(rig, table):
    daemon = rig.daemon(*table.options, detectors="objects")
    subscriber = daemon.subscribe()
    wait_state(daemon, "absent")
    assert [subscriber.poll(DEADLINE_S)[0] for _ in range(2)] == ["status"] * 2
    assert daemon.log.count("no Kinect is plugged in") == 1
    assert "no Kinect" in daemon.request("tilt", degrees=5)["reason"]
    unit = rig.kinect(table=table, silent=DEPTH | COLOUR)
    wait_until(lambda: unit.stream_starts)
    assert daemon.status()["state"] != "streaming"
    unit.silent = 0
    assert subscriber.receive("detections.objects")["detections"]
    status = daemon.status()
    assert (status["state"], status["reason"], status["capture"]["reconnects"]) == ("streaming", "", 0)


def test_fifty_replugs(rig, table):
    unit = rig.kinect(table=table)
    daemon = rig.daemon(*table.options, "--labels", "carton", "--objects-rate", 10, detectors="objects")
    subscriber = daemon.subscribe("detections.objects")
    stretch, samples = subscriber.receive()["stretch"], []
    for replug in range(50):
        unit.unplug()
        # Now and then it stays away until the daemon's tries are at their rarest.
        time.sleep(1.6 if replug % 25 == 0 else 0.02)
        stopwatch = Stopwatch(daemon)
        unit.plug()
        resumed = subscriber.receive(where=lambda got: got["stretch"] > stretch and got["detections"])
        assert stopwatch.read_s() < 3
        stretch = resumed["stretch"]
        samples.append(resources(daemon.pid))
    assert daemon.status()["capture"]["reconnects"] == 50
    for count in "threads", "descriptors":
        assert min(sample[count] for sample in samples[-5:]) <= max(sample[count] for sample in samples[:5])
    # The address sanitizer holds freed memory back, and reports leaks itself when the daemon ends.
    if "libasan" not in Path(f"/proc/{daemon.pid}/maps").read_text():
        # The frame pool may grow by a frame now and then; a leak would show at most replugs.
        assert statistics.median(b["memory_kb"] - a["memory_kb"] for a, b in pairwise(samples)) <= 16
    assert_stops_in_time(daemon)


@pytest.mark.parametrize("streams, words", [(DEPTH, "no depth"), (COLOUR, "no colour"),
                                            (DEPTH | COLOUR, "no images")])
def test_a_silent_stream_is_noticed_and_reopened(rig, streams, words):
    unit = rig.kinect()
    daemon = rig.daemon()
    wait_state(daemon, "streaming")
    stopwatch = Stopwatch(daemon)
    unit.silent = streams
    wait_until(lambda: unit.stream_starts == 2, "a reopening")
    assert stopwatch.read_s() < 5
    status = daemon.status()
    assert status["state"] == "silent" and words in status["reason"] and status["reason"] in daemon.log
    unit.silent = 0
    status = wait_frames(daemon, 3)
    assert (status["state"], status["capture"]["reconnects"]) == ("streaming", 1)


def test_a_daemon_that_was_stopped_does_not_blame_the_kinect(rig):
    unit = rig.kinect()
    daemon = rig.daemon()
    wait_state(daemon, "streaming")
    daemon.process.send_signal(signal.SIGSTOP)
    time.sleep(2.5)
    daemon.process.send_signal(signal.SIGCONT)
    assert wait_frames(daemon, 10)["state"] == "streaming" and unit.stream_starts == 1


def test_a_camera_that_stops_answering_ends_the_process(rig):
    unit = rig.kinect()
    daemon = rig.daemon()
    wait_state(daemon, "streaming")
    unit.set(mute=CAMERA, silent=DEPTH | COLOUR)
    assert daemon.wait() == 1 and "stopped answering commands" in daemon.log


# libfreenect hands on an image that lacks up to five packets, and drops one that lacks more.
GAPS = [(DEPTH, 100, 1), (DEPTH, 0, 2), (DEPTH, 240, 4), (DEPTH, 241, 1), (DEPTH, 50, 10), (DEPTH, 20, 256),
        (COLOUR, 80, 3), (COLOUR, 160, 2), (COLOUR, 161, 5), (DEPTH | COLOUR, 7, 5)]


def test_packet_loss_passes_on_no_damaged_pixel(rig):
    unit, daemon, frames = start_on_walls(rig, loss_every=4)
    for streams, first, length in GAPS:
        count = "damaged" if length <= 5 else "lost"
        before = daemon.status()["capture"][count]
        unit.set(lossy=streams, loss_first=first, loss_length=length)
        watch_walls(frames, 8, lossy=True)
        while daemon.status()["capture"][count] == before:
            assert watch_walls(frames, 1, lossy=True)[0]["frame"] < 3000, "no loss was counted"
    unit.set(lossy=DEPTH, loss_first=50, loss_length=10)
    status = daemon.wait_status(lambda status: "packet loss" in status["reason"])
    assert status["state"] == "streaming" and unit.stream_starts == 1
    assert daemon.log.count("packet loss") == 1 and len(daemon.log.splitlines()) < 10
    assert_stops_in_time(daemon)


def test_one_lost_packet_in_a_thousand_costs_rows_and_no_frames(rig):
    _, daemon, frames = start_on_walls(rig, loss_ppm=1000)
    with Sandbox() as sandbox, ThreadPoolExecutor() as pool:
        # The doctor counts what the USB gave, which a busy machine does not change.
        other = Rig(sandbox)
        other.kinect(loss_ppm=1000)
        doctor = pool.submit(other.doctor)
        measured_px = [message["measured_px"] for message in watch_walls(frames, 60, lossy=True)]
        damaged = re.search(r"60 frames, (\d+) damaged, 0 lost", doctor.result().stdout)
    assert 10 < int(damaged[1]) < 35 and doctor.result().returncode == 0
    assert 0.95 < min(measured_px) / max(measured_px) < 0.995
    assert daemon.status()["reason"] == ""


def test_depth_goes_on_without_colour_while_no_colour_image_is_whole(rig):
    unit, daemon, frames = start_on_walls(rig, loss_every=1, loss_first=80, loss_length=1)
    watch_walls(frames, 3)
    unit.lossy = COLOUR
    wait_until(lambda: not watch_walls(frames, 1, lossy=True)[0]["has_colour"])
    assert daemon.wait_status(lambda status: "packet loss" in status["reason"])["state"] == "streaming"
    unit.lossy = 0
    wait_until(lambda: watch_walls(frames, 3, lossy=True)[0]["has_colour"])
    assert unit.stream_starts == 1


@pytest.mark.parametrize("name", ["scene", "recording.mcap"])
def test_frames_without_colour_are_recorded_among_the_others(rig, name):
    rig.kinect(lossy=COLOUR, loss_every=20, loss_first=10 * 162, loss_length=10 * 162)  # ten whole images
    path = rig.sandbox.folder / name
    rig.sandbox.run("kinectlab", "convert", "kinect", path, "--end", 0.7, env=rig.env)
    counts = re.search(r"(\d+) at .* (\d+) with colour", rig.sandbox.run("kinectlab", "info", path).stdout)
    assert 0 < int(counts[2]) < int(counts[1])


FAULTS = {
    "no permission": (1414, {"forbidden": ALL_PARTS}, "forbidden", "join the group plugdev"),
    "busy": (1414, {"busy": CAMERA}, "busy", "stop the other program"),
    "motor without camera": (1414, {"missing": CAMERA | AUDIO}, "unpowered", "12 V supply"),
    "hub without camera": (1473, {"missing": CAMERA | AUDIO}, "unpowered", "12 V supply"),
    "no constants": (1414, {"calibration": NO_CONSTANTS}, "uncalibrated", "calibration"),
    "no registration": (KINECT_FOR_WINDOWS, {"calibration": NO_REGISTRATION}, "uncalibrated", "calibration"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_diagnosed_and_outlived(rig, fault):
    model, switches, state, words = FAULTS[fault]
    unit = rig.kinect(model, **switches)
    doctor = rig.doctor()
    daemon = rig.daemon()
    status = wait_state(daemon, state)
    assert words in status["reason"] and status["capture"]["frames"] == 0
    assert doctor.returncode == 1 and f"{state}: {status['reason']}" in doctor.stdout
    wait_until(lambda: status["reason"] in daemon.log, "the diagnosis in the log")
    unit.set(**dict.fromkeys(switches, 0))
    assert wait_frames(daemon, 3)["state"] == "streaming"


STATES = {
    **{name: fault[:3] for name, fault in FAULTS.items()},
    "unplugged": (1414, {"missing": ALL_PARTS}, "absent"),
    "a Kinect v2": (KINECT_V2, {}, "unsupported"),
    "silent": (1414, {"silent": DEPTH}, "silent"),
    "every frame broken": (1414, EVERY_FRAME_BROKEN, "lossy"),
}


@pytest.mark.parametrize("name", STATES)
def test_sigterm_ends_the_daemon_in_any_state(rig, name):
    model, switches, state = STATES[name]
    rig.kinect(model, **switches)
    daemon = rig.daemon()
    assert wait_state(daemon, state)["capture"]["frames"] == 0
    assert_stops_in_time(daemon)


@pytest.mark.parametrize("at_start", [True, False])
def test_sigterm_ends_the_daemon_while_the_camera_does_not_answer(rig, at_start):
    unit = rig.kinect(mute=CAMERA if at_start else 0)
    daemon = rig.daemon()
    wait_until(lambda: unit.unanswered_polls if at_start else daemon.status()["state"] == "streaming")
    unit.mute = CAMERA
    assert_stops_in_time(daemon)


@pytest.mark.parametrize("model, unreadable", [(1414, 0), (1414, 1), (1473, 0)])
def test_of_two_units_only_the_one_asked_for_is_opened(rig, model, unreadable):
    units = [rig.kinect(model, firmware=True) for _ in range(2)]
    hidden, readable = units[unreadable], units[1 - unreadable]
    hidden.forbidden = ALL_PARTS
    waiting = rig.daemon("--source", f"kinect:{hidden.serial.decode()}")
    wait_state(waiting, "forbidden")
    assert readable.stream_starts == 0

    daemon = rig.daemon("--source", f"kinect:{readable.serial.decode()}")
    assert wait_state(daemon, "streaming")["sensor"] == readable.serial.decode()
    hidden.forbidden = 0
    assert wait_state(waiting, "streaming")["sensor"] == hidden.serial.decode()
    assert (hidden.stream_starts, readable.stream_starts) == (1, 1)

    daemon.ask("tilt", degrees=7)
    wait_until(lambda: readable.tilt_half_deg == 14)
    assert hidden.tilt_commands == 0


def test_an_unknown_serial_lists_those_that_are_there(rig):
    unit = rig.kinect()
    daemon = rig.daemon("--source", "kinect:B123")
    assert unit.serial.decode() in wait_state(daemon, "absent")["reason"] and unit.stream_starts == 0
    assert_stops_in_time(daemon)


def test_a_daemon_does_not_wander_to_the_kinect_beside_its_own(rig):
    first, second = rig.kinect(), rig.kinect()
    daemon = rig.daemon()
    wait_state(daemon, "streaming")
    first.unplug()
    daemon.wait_status(lambda status: second.serial.decode() in status["reason"])
    first.plug()
    assert wait_state(daemon, "streaming")["sensor"] == first.serial.decode() and second.stream_starts == 0


def test_a_lone_kinect_can_be_swapped_for_another(rig):
    old, new = rig.kinect(), rig.kinect(1473, missing=ALL_PARTS)
    daemon = rig.daemon()
    wait_state(daemon, "streaming")
    old.unplug()
    new.plug()
    daemon.wait_status(lambda status: status["sensor"] == new.serial.decode())
    assert wait_frames(daemon, 3)["state"] == "streaming"
