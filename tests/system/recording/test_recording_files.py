"""Recordings as files: convert, info and repair, damage, limits and versions."""

import hashlib
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest

import bags
from stored import (
    FIXTURE,
    NS_PER_S,
    assert_same_frames,
    assert_same_pixels,
    frames_and_log,
    frames_of,
    info,
    new_mcap,
    random_frames,
    recording_of,
    refusal_of,
    write_scene,
)

FRAMES = random_frames()


def chunk_offsets(data):
    return [offset for offset, opcode, _ in bags.records_of(data) if opcode == bags.CHUNK]


def file_of(sandbox, data):
    path = new_mcap(sandbox)
    path.write_bytes(data)
    return path


def flipped(data, offset):
    return data[:offset] + bytes([data[offset] ^ 0x10]) + data[offset + 1:]


def test_a_scene_folder_survives_the_round_trip(sandbox):
    frames = [
        replace(frame, number=7 + 3 * frame.number, up=(0.6, -0.8, 0) if frame.number % 2 else None)
        for frame in random_frames(3, 37, 23) + random_frames(6, 64, 48)[3:]
    ]
    recording = recording_of(sandbox, frames)
    got = frames_of(sandbox, recording)
    assert_same_frames(got, frames)
    assert [frame.up for frame in got] == [frame.up and pytest.approx(frame.up) for frame in frames]
    assert_same_frames(frames_of(sandbox, recording, "--start", 0.033, "--end", 0.1), frames[1:3])
    assert "past the last frame" in refusal_of(sandbox, recording, "--start", 1)


def test_real_frames_survive_the_round_trip(sandbox, shared_data):
    recording = new_mcap(sandbox)
    sandbox.run("kinectlab", "convert", shared_data / "kitchen", recording, "--end", 0.1)
    assert_same_frames(
        frames_of(sandbox, recording), frames_of(sandbox, shared_data / "kitchen", "--end", 0.1)
    )


def test_jpeg_touches_colour_alone(sandbox):
    frame = replace(
        FRAMES[0],
        rgb=np.broadcast_to(np.arange(32, dtype=np.uint8)[:, None] * [3, 1, 2], (24, 32, 3)).astype(np.uint8),
    )
    (got,) = frames_of(sandbox, recording_of(sandbox, [frame], "--jpeg", 90))
    assert np.array_equal(got.depth_mm, frame.depth_mm) and 0 < abs(got.rgb.astype(int) - frame.rgb).max() < 8


def test_stamps_that_repeat_leap_or_run_backwards_are_kept_and_do_not_hang_a_replay(sandbox):
    frames = [
        replace(frame, stamp_ns=seconds * NS_PER_S)
        for frame, seconds in zip(FRAMES, (9, 9, 8, 0, 2**31 - 1, 1))
    ]
    recording = recording_of(sandbox, frames)
    assert_same_frames(frames_of(sandbox, recording), frames)
    assert info(sandbox, recording)["duration_s"] < 1
    assert sandbox.daemon("--source", recording, "--detectors", "none").wait() == 0


def test_nothing_is_overwritten(sandbox):
    scene, taken = write_scene(sandbox.new_path("scene"), FRAMES), file_of(sandbox, b"precious")
    assert "exists" in sandbox.refusal("kinectlab", "convert", scene, taken)
    assert "exists" in sandbox.refusal("kinectlab", "repair", FIXTURE, taken)
    assert "exists" in sandbox.refusal("kinectlab", "convert", FIXTURE, scene)
    assert taken.read_bytes() == b"precious"
    assert_same_frames(frames_of(sandbox, scene), FRAMES)


def test_info_gives_duration_rate_gaps_streams_and_size(sandbox):
    frames = random_frames(20)
    recording = recording_of(sandbox, frames[:8] + frames[14:])
    facts = info(sandbox, recording)
    assert (facts["frames"], facts["duration_s"], facts["rate_hz"]) == (14, 0.633, 20.53)
    assert facts["gaps"] == [{"at_s": 0.233, "length_s": 0.233}] and facts["damage"] == []
    assert facts["bytes"] == recording.stat().st_size and facts["indexed"]
    assert {"topic": "/kinectd/rgb/image_raw", "type": "sensor_msgs/msg/Image", "messages": 14} in facts[
        "streams"
    ]
    assert info(sandbox, recording, "--quick").items() < facts.items()
    text = sandbox.run("kinectlab", "info", recording).stdout
    assert all(
        words in text for words in ("14 at 20.53 Hz", "0.233 s at 0.233 s", "2023-11-14", "Damage    none")
    )


@pytest.mark.parametrize(
    "spoil, kept, said",
    [
        (lambda data, at: data[:at[4] + 100], [0, 1, 2, 3], "cut short"),
        (lambda data, at: data[:at[4]], [0, 1, 2, 3], "cut short"),
        (lambda data, at: data[:at[4] + 100] + bytes(50000), [0, 1, 2, 3], "checksum|decompressed"),
        (lambda data, at: data[:-1], range(6), "cut short"),
        (lambda data, at: flipped(data, at[2] + 2000), [0, 1, 3, 4, 5], "checksum|decompressed"),
        (lambda data, at: flipped(data, at[0] + 2), [1, 2, 3, 4, 5], "record is damaged"),
        (lambda data, at: flipped(data, len(data) - 300), range(6), "index is damaged"),
        (lambda data, at: flipped(data, 1), range(6), "signature"),
        (lambda data, at: data[:at[1] + 500] + data[at[1] + 900:], [0, 2, 3, 4, 5], "skipped"),
        (
            lambda data, at: data[:at[1] - 20] + bytes(at[3] - at[1]) + data[at[3] - 20:],
            [0, 3, 4, 5],
            "skipped",
        ),
    ],
)
def test_a_damaged_file_gives_every_intact_frame_and_can_be_repaired(sandbox, spoil, kept, said):
    data = recording_of(sandbox, FRAMES).read_bytes()
    damaged, repaired = file_of(sandbox, spoil(data, chunk_offsets(data))), new_mcap(sandbox)
    frames, log = frames_and_log(sandbox, damaged)
    assert_same_frames(frames, [FRAMES[i] for i in kept])
    for report in (
        log,
        str(info(sandbox, damaged)["damage"]),
        sandbox.run("kinectlab", "repair", damaged, repaired).stdout,
    ):
        assert any(words in report for words in said.split("|")), report
    facts = info(sandbox, repaired)
    assert facts["indexed"] and facts["damage"] == [] and facts["sensor"].startswith("scene")
    assert_same_frames(frames_of(sandbox, repaired), frames)


def test_info_finds_damage_that_costs_no_frame(sandbox):
    data = recording_of(sandbox, FRAMES).read_bytes()
    facts = info(sandbox, file_of(sandbox, flipped(data, chunk_offsets(data)[2] - 3)))
    assert facts["frames"] == len(FRAMES) and "checksum" in facts["damage"][0]


@pytest.mark.parametrize("per_chunk", [0, 3])
def test_repair_keeps_all_that_another_program_wrote(sandbox, per_chunk):
    notes = bytes(16) + bags.counted("notes") + bags.counted("text/plain") + struct.pack("<Q", 5) + b"hello"
    attachment = bags.record(bags.ATTACHMENT, notes, struct.pack("<I", zlib.crc32(notes)))
    bag = bags.write(
        new_mcap(sandbox),
        bags.messages_of(FRAMES),
        per_chunk,
        summary=False,
        extra=attachment + attachment.replace(b"hello", b"jello"),
    )
    bag.write_bytes(bag.read_bytes()[:-1000])
    repaired = new_mcap(sandbox)
    assert "attachment is damaged" in sandbox.run("kinectlab", "repair", bag, repaired).stdout
    assert attachment in repaired.read_bytes() and b"jello" not in repaired.read_bytes()
    assert_same_frames(frames_of(sandbox, repaired)[:5], FRAMES[:5])


@pytest.mark.parametrize(
    "contents, kind",
    [
        (b"", "empty"),
        (b"#ROSBAG V2.0\n", "cut short"),
        (b"#ROSRECORD V1.2\n", "older than format 2.0"),
        (b"SQLite format 3\0", "SQLite"),
        (b"PK\3\4" + bytes(9), "zip"),
        (bags.encoded(FRAMES[0].rgb, "PNG"), "PNG image"),
        (b"some notes\n", "text file"),
        (bytes(99), "unknown kind"),
        (bags.MAGIC[:5], "cut short"),
        (bags.MAGIC + b"\1", "cut short"),
        (bags.MAGIC.replace(b"0", b"1") * 2, "newer version"),
    ],
)
def test_a_file_of_another_kind_is_named(sandbox, contents, kind):
    path = file_of(sandbox, contents)
    assert kind in refusal_of(sandbox, path) and kind in sandbox.refusal("kinectlab", "info", path)


def test_other_folders_and_paths_are_named(sandbox):
    folder = sandbox.new_path("bag")
    assert "No such file" in refusal_of(sandbox, folder)
    folder.mkdir()
    (folder / "bag_0.db3").touch()
    assert "bag_0.db3 is no recording or bag: it is empty" in refusal_of(sandbox, folder)
    assert "not a regular file" in refusal_of(sandbox, "/dev/null")


def test_lengths_past_the_limit_are_refused_before_they_are_allocated(sandbox):
    data = recording_of(sandbox, FRAMES[:1]).read_bytes()
    raw_size = chunk_offsets(data)[0] + 25
    bomb = file_of(sandbox, data[:raw_size] + struct.pack("<Q", 2**60) + data[raw_size + 8:])
    assert "limit of 256 MiB" in refusal_of(sandbox, bomb)
    crowd = [bags.Message(f"/topic{number}", 0, "std_msgs/msg/Empty", b"") for number in range(4200)]
    assert "limit of 4096 channels" in refusal_of(sandbox, bags.write(new_mcap(sandbox), crowd, 500))


def test_the_first_version_of_the_format_still_opens(sandbox):
    frames, facts = frames_of(sandbox, FIXTURE), info(sandbox, FIXTURE)
    pixels = hashlib.sha256(b"".join(frame.depth_mm.tobytes() + frame.rgb.tobytes() for frame in frames))
    assert pixels.hexdigest() == "8224f450da3f8e12159f8701ae46ee1aedd60264799e5ffb14c5e6e5987861d8"
    assert [frame.number for frame in frames] == [0, 1, 2] and all(frame.up for frame in frames)
    assert (facts["format_version"], facts["sensor"], facts["damage"]) == (1, "simulator", [])
    daemon = sandbox.daemon("--source", FIXTURE, "--as-recorded", "--wait-for-subscriber")
    subscriber = daemon.subscribe("detections.objects")
    messages = [subscriber.receive() for _ in frames]
    assert [message["frame"] for message in messages] == [0, 1, 2]
    assert all(message["detections"] and message["source"] == "replay" for message in messages)


def test_the_first_versions_parts_messages_are_played_and_copied(sandbox):
    original, copy = FIXTURE.with_stem("recording-v1-parts"), new_mcap(sandbox)
    sandbox.run("kinectlab", "convert", original, copy)
    for recording in original, copy:
        daemon = sandbox.daemon("--source", recording, "--as-recorded", "--wait-for-subscriber")
        subscriber = daemon.subscribe("detections.parts")
        messages = [subscriber.receive() for _ in range(2)]
        assert [(each["detector"], each["frame"]) for each in messages] == [("parts", 0), ("parts", 1)]
        assert all(message["detections"] for message in messages)


def test_a_newer_version_is_refused_by_name(sandbox):
    version = bags.counted("format_version")
    newer = file_of(
        sandbox, FIXTURE.read_bytes().replace(version + bags.counted("1"), version + bags.counted("2"))
    )
    refusal = refusal_of(sandbox, newer)
    assert newer.name in refusal and "newer kinectd, in format version 2" in refusal


def test_converting_a_recording_keeps_its_detections(sandbox):
    copy = new_mcap(sandbox)
    sandbox.run("kinectlab", "convert", FIXTURE, copy)
    assert sorted(map(str, info(sandbox, copy)["streams"])) == sorted(
        map(str, info(sandbox, FIXTURE)["streams"])
    )
    assert_same_pixels(frames_of(sandbox, copy), frames_of(sandbox, FIXTURE))
