"""The daemon as a recorder, and as the player of what it recorded."""

import random
import resource
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from emulator import film_of_scene, up_of_scene
from harness import json_lines, poor_disk, wait_until
from kinect_rig import Rig, stamp_s
from stored import (
    assert_same_frames,
    assert_same_pixels,
    frames_and_log,
    frames_of,
    info,
    new_mcap,
    random_frames,
    recording_of,
    write_scene,
)

FRAMES = random_frames(30, 64, 48)


def player(sandbox, *options, env=None):
    """A daemon that plays FRAMES and detects nothing."""
    scene = sandbox.folder / "scene"
    return sandbox.daemon(
        "--source",
        scene if scene.exists() else write_scene(scene, FRAMES),
        "--detectors",
        "none",
        "--record-reserve",
        0,
        *options,
        env=env,
    )


def wait_recording(daemon, where):
    return daemon.wait_status(lambda status: where(status["recording"]))["recording"]


def assert_goes_on(daemon):
    frames = daemon.status()["capture"]["frames"]
    daemon.wait_status(lambda status: status["capture"]["frames"] > frames + 3)


def findings(message):
    return message["stamp"], message["detections"]


@pytest.mark.parametrize("memory", [(), ("--stills",), ("--odometry", "depth")])
def test_detections_on_a_recording_equal_those_on_the_original(sandbox, taught_room, memory):
    recording = new_mcap(sandbox)
    sandbox.run("kinectlab", "convert", taught_room.scene, recording)
    original, replayed = (
        sandbox.detect(source, "--models", taught_room.models, "--min-score", 0, *memory)
        for source in (taught_room.scene, recording)
    )
    assert any(message["detections"] for message in original)
    assert list(map(findings, replayed)) == list(map(findings, original))


@pytest.mark.heavy
def test_a_recording_of_a_kinect_replays_to_what_was_published_live(sandbox, taught_room):
    rig, models = Rig(sandbox), (*taught_room.objects, "--stills")
    rig.add(film_of_scene(taught_room.scene, sandbox.new_path("film")), up=up_of_scene(taught_room.scene))
    daemon = rig.daemon("--models", taught_room.models, "--record-reserve", 0, "--stills",
                        detectors="objects")
    subscriber = daemon.subscribe("detections.objects")
    subscriber.receive()
    recording = daemon.ask("record_start", name="live")["file"]
    wait_recording(daemon, lambda recording: recording["frames"] > 0)
    begun_s = time.time()
    live = [subscriber.receive(where=lambda message: stamp_s(message) > begun_s) for _ in range(6)]
    assert daemon.stop() == 0 and all(
        message["detections"] and message["source"] == "live" for message in live
    )

    replayed = {message["frame"]: message for message in sandbox.detect(recording, *models)}
    facts, recorded = info(sandbox, recording), [message for message in live if message["frame"] in replayed]
    assert len(recorded) >= max(1, len(live) - facts["dropped"])
    assert [findings(replayed[message["frame"]]) for message in recorded] == list(map(findings, recorded))
    assert facts["sensor"] == live[0]["sensor"] == replayed[recorded[0]["frame"]]["sensor"]
    assert all(label in str(facts["models"]) for label in taught_room.LABELS) and "min-score" in str(
        facts["settings"]
    )

    again = sandbox.daemon("--source", recording, "--as-recorded", "--wait-for-subscriber", "--rate", 0)
    subscriber = again.subscribe("detections.objects")
    for message in live:
        stored = subscriber.receive(where=lambda stored: stored["frame"] == message["frame"])
        assert stored["source"] == "replay" and stored["detections"] == message["detections"]


@pytest.mark.threads
def test_an_unpaced_replay_is_recorded_whole(sandbox):
    recording = new_mcap(sandbox)
    assert player(sandbox, "--rate", 0, "--record", recording).wait() == 0
    assert_same_frames(frames_of(sandbox, recording), FRAMES)


def test_jpeg_on_request(sandbox):
    recording = new_mcap(sandbox)
    assert player(sandbox, "--rate", 0, "--record", recording, "--record-jpeg", 80).wait() == 0
    facts = info(sandbox, recording)
    assert facts["with_colour"] == len(FRAMES) and "CompressedImage" in str(facts["streams"])


@pytest.mark.threads
def test_start_stop_and_list(sandbox):
    daemon = player(sandbox, "--loop")
    assert "nothing is being recorded" in daemon.ctl("record", "stop", check=False).stderr
    for name in "first", "après-midi 2":
        daemon.ctl("record", "start", name)
        assert "stop that first" in daemon.ctl("record", "start", "other", check=False).stderr
        wait_recording(daemon, lambda recording: recording["frames"] >= 3)
        daemon.ctl("record", "stop")
        status = wait_recording(daemon, lambda recording: not recording["finishing"])
        facts = info(sandbox, status["file"])
        assert (facts["frames"], facts["indexed"], facts["damage"]) == (status["frames"], True, [])
    assert [entry["name"] for entry in daemon.ask("record_list")["recordings"]] == ["après-midi 2", "first"]
    assert "après-midi 2" in daemon.ctl("record", "list").stdout
    assert "already exists" in daemon.ctl("record", "start", "first", check=False).stderr
    assert not daemon.request("record_start", name="../escape")["ok"]
    assert "--record-ring" in daemon.ctl("record", "save", "past", check=False).stderr


def test_only_overwrite_replaces_a_file(sandbox):
    taken = new_mcap(sandbox)
    taken.write_text("precious")
    command = (
        "kinectd",
        "--source",
        "simulator",
        "--detectors",
        "none",
        "--publish",
        f"ipc://{sandbox.folder}/p",
        "--record",
        taken,
    )
    assert "already exists" in sandbox.refusal(*command) and taken.read_text() == "precious"
    assert player(sandbox, "--rate", 0, "--record", taken, "--overwrite").wait() == 0
    assert info(sandbox, taken)["frames"] == len(FRAMES)
    taken.rename(taken.with_suffix(".002.mcap"))
    assert ".002.mcap already exists" in sandbox.refusal(*command, "--record-split", 1, "--overwrite")


def test_no_input_is_ever_overwritten(sandbox):
    last, alias = sandbox.folder / "last.mcap", sandbox.folder / "alias.mcap"
    recording_of(sandbox, FRAMES[:2]).rename(last)
    alias.symlink_to(last)
    scene = write_scene(sandbox.new_path("scene"), FRAMES[:2])
    for source, record in [(last, last), (alias, last), (last.with_suffix(""), scene / "../last.mcap"),
                           (scene, scene / "scene_camera.json"), (last, sandbox.config)]:
        sandbox.config.write_text(f"record = {record}\noverwrite = yes\n")
        before = record.read_bytes()
        daemon = sandbox.daemon("--source", source, "--detectors", "none", wait=False)
        exit_code = daemon.wait()
        assert record.read_bytes() == before and exit_code == 2 and "also an input" in daemon.log


@pytest.mark.threads
@pytest.mark.parametrize("verb", ["save", "stop"])
def test_a_file_that_fails_after_the_reply_fails_its_job(sandbox, verb):
    stall = sandbox.new_path("stall")
    daemon = player(sandbox, "--loop", "--record-ring", 5, env=poor_disk(stall=stall))
    if verb == "stop":
        daemon.ask("record_start", name="late")
    stall.touch()
    frames = daemon.status()["capture"]["frames"]
    daemon.wait_status(lambda status: status["capture"]["frames"] > frames + 14)
    with ThreadPoolExecutor() as pool:
        client = pool.submit(daemon.ctl, "record", verb, *["late"] * (verb == "save"), check=False)
        daemon.wait_status(lambda status: status["jobs"])
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (60_000, 60_000))
        stall.unlink()
        assert client.result().returncode == 1 and "incomplete" in client.result().stderr
    assert daemon.status()["jobs"][0]["state"] == "failed"


def test_an_empty_recording_leaves_no_file_and_a_killed_one_is_listed_as_unfinished(sandbox):
    daemon = player(sandbox, "--loop", "--wait-for-subscriber")
    daemon.ask("record_start", name="empty")
    assert "nothing was recorded" in daemon.ctl("record", "stop").stdout
    daemon.subscribe()
    for name in "whole", "killed":
        daemon.ask("record_start", name=name)
        wait_recording(daemon, lambda recording: recording["frames"] > 0)
        daemon.ctl("record", "stop") if name == "whole" else daemon.stop(signal.SIGKILL)
    listed = player(sandbox, "--loop").ask("record_list")["recordings"]
    assert {entry["name"]: entry["complete"] for entry in listed} == {"whole": True, "killed": False}


@pytest.mark.heavy
def test_a_kill_loses_at_most_the_last_second(sandbox):
    """The stalls let frames pile up in the recorder's queue, which is all that a kill can take."""
    moments = random.Random(0)
    for _ in range(20):
        recording, stall = new_mcap(sandbox), sandbox.new_path("stall")
        daemon = player(sandbox, "--loop", "--rate", 5, "--record", recording, env=poor_disk(stall=stall))
        wait_recording(daemon, lambda recording: recording["frames"] > 0)
        time.sleep(moments.uniform(0, 0.15))
        if moments.random() < 0.3:
            stall.touch()
            time.sleep(moments.uniform(0, 0.15))
        status = daemon.status()
        daemon.stop(signal.SIGKILL)
        frames, log = frames_and_log(sandbox, recording)
        assert "cut short" in log
        assert len(frames) >= status["capture"]["frames"] - status["recording"]["dropped"] - 30
        source = {frame.stamp_ns: frame for frame in FRAMES}
        assert_same_pixels(frames, [source[frame.stamp_ns] for frame in frames])


@pytest.mark.threads
def test_a_slow_disk_drops_whole_frames_and_counts_them(sandbox):
    recording, stall = new_mcap(sandbox), sandbox.new_path("stall")
    daemon = player(sandbox, "--loop", "--rate", 3, "--record", recording, env=poor_disk(stall=stall))
    for goal in 10, 20:  # once in the middle, and once at the end
        stall.unlink(missing_ok=True)
        written = daemon.status()["recording"]["frames"]
        wait_recording(daemon, lambda recording: recording["frames"] > written + 20)
        stall.touch()
        dropped = daemon.status()["recording"]["dropped"]
        wait_recording(daemon, lambda recording: recording["dropped"] >= dropped + goal)
    assert daemon.ask("record_stop")["recording"]["finishing"]
    stall.unlink()
    status, facts = wait_recording(daemon, lambda recording: not recording["finishing"]), info(
        sandbox, recording
    )
    assert (facts["frames"], facts["dropped"], facts["damage"]) == (status["frames"], status["dropped"], [])
    assert facts["with_colour"] == facts["frames"] and facts["dropped"] >= 30
    recording.write_bytes(recording.read_bytes()[:-facts["bytes"] // 20])
    assert 10 <= info(sandbox, recording)["dropped"] < facts["dropped"]


@pytest.mark.parametrize(
    "disk, options, reason",
    [
        ({"bytes": 200_000}, (), "the disk is full"),
        ({"bytes": 200_000, "no_claims": 1}, (), "the disk is full"),
        ({"bytes": 2_200_000}, ("--record-reserve", 2), "reserve of 2 MB"),
    ],
)
def test_a_full_disk_ends_the_recording_with_a_valid_file(sandbox, disk, options, reason):
    recording = new_mcap(sandbox)
    daemon = player(sandbox, "--loop", "--record", recording, *options, env=poor_disk(**disk))
    status = wait_recording(daemon, lambda recording: "reason" in recording)
    assert not status["active"] and reason in status["reason"] and reason in daemon.log
    assert_goes_on(daemon)
    facts = info(sandbox, recording)
    assert facts["frames"] == status["frames"] > 5 and facts["damage"] == [] and facts["bytes"] <= 200_000
    assert facts["indexed"] and reason in facts["ended_because"]
    assert_same_frames(frames_of(sandbox, recording)[:5], FRAMES[:5])


def test_a_limit_on_the_size_of_files_ends_the_recording_and_not_the_daemon(sandbox):
    daemon = player(sandbox, "--loop")
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    recording = daemon.ask("record_start", name="limited")["file"]
    assert "too large" in wait_recording(daemon, lambda recording: "reason" in recording)["reason"]
    assert_goes_on(daemon)
    assert info(sandbox, recording)["damage"] == []


def test_parts_stand_alone_and_play_together(sandbox):
    assert (
        player(sandbox, "--rate", 0, "--record", sandbox.folder / "day.mcap", "--record-split", 0.15).wait()
        == 0
    )
    parts = [sandbox.folder / "day.mcap", *sorted(sandbox.folder.glob("day.0*.mcap"))]
    assert len(parts) >= 3 and all(part.stat().st_size <= 150_000 for part in parts)
    assert_same_frames([frame for part in parts for frame in frames_of(sandbox, part)], FRAMES)
    assert_same_frames(frames_of(sandbox, sandbox.folder / "day"), FRAMES)
    assert_same_frames(frames_of(sandbox, sandbox.folder / "day", "--start", 0.7), FRAMES[21:])


@pytest.mark.threads
@pytest.mark.parametrize("options, kept", [((0.35,), 11), ((9, "--record-ring-memory", 1), 8)])
def test_the_ring_keeps_the_last_seconds(sandbox, options, kept):
    played = random_frames(21, 176, 132)
    write_scene(sandbox.folder / "scene", played)
    daemon = player(sandbox, "--wait-for-subscriber", "--rate", 0, "--record-ring", *options)
    assert "nothing to save" in daemon.ctl("record", "save", "early", check=False).stderr
    daemon.ask("pause")
    daemon.subscribe()
    for _ in range(20):
        daemon.ask("step")
    daemon.wait_status(lambda status: status["capture"]["frames"] == 20)

    def save():
        name = sandbox.new_path("odd").name
        reply = daemon.request("record_save", name=name)
        wait_recording(daemon, lambda recording: not recording["saving"])
        frames = frames_of(sandbox, reply["file"]) if reply["ok"] else None
        return frames and frames[-1].number == 19 and (name, frames)

    name, frames = wait_until(save, "the last frame to reach the ring")
    assert_same_frames(frames, played[20 - kept:20])
    assert "already exists" in daemon.ctl("record", "save", name, check=False).stderr


@pytest.mark.threads
def test_pause_step_seek_and_loop_on_a_recording(sandbox):
    daemon = sandbox.daemon(
        "--source",
        recording_of(sandbox, FRAMES),
        "--detectors",
        "none",
        "--wait-for-subscriber",
        "--loop",
        "--start",
        0.1,
        "--end",
        0.9,
    )
    daemon.ctl("pause")
    frames = sandbox.subscribe(daemon.frames)
    for command, number in (
        (("step",), 3),
        (("step",), 4),
        (("seek", 0.7), 21),
        (("seek", 0.2), 6),
        (("seek", 0.866), 26),
        (("step",), 3),
    ):
        daemon.ctl(*command)
        assert frames.receive(where=lambda message: message["frame"] == number)["source"] == "replay"
        (status,) = json_lines(daemon.ctl("status", "--json").stdout)
        assert status["replay"]["position_s"] == pytest.approx(number / 30, abs=0.001)
    daemon.ctl("resume")
    frames.receive(where=lambda message: message["frame"] > 4)


def test_as_recorded_needs_stored_detections(sandbox):
    assert "stores no detections" in sandbox.refusal(
        "kinectd",
        "--source",
        recording_of(sandbox, FRAMES[:1]),
        "--as-recorded",
        "--publish",
        f"ipc://{sandbox.folder}/p",
    )
