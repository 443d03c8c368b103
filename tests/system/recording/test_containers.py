"""ROS 1, SQLite and compressed bags, and disks that fail."""

import pytest

import bags
from containers import write_ros1, write_sqlite, zstd
from harness import poor_disk
from stored import assert_same_frames, frames_and_log, frames_of, info, new_mcap, random_frames, refusal_of

FRAMES = random_frames(12)
MESSAGES = bags.messages_of(FRAMES)


def by_message(write):
    return lambda path, messages: write(path, [each._replace(data=zstd(each.data)) for each in messages])


def whole(write):
    def write_whole(path, messages):
        plain = write(path.with_suffix(""), messages)
        path.write_bytes(zstd(plain.read_bytes()))
        plain.unlink()
        return path

    return write_whole


WRITERS = {
    "plain.bag": write_ros1,
    "bz2.bag": lambda path, messages: write_ros1(path, messages, "bz2"),
    "plain.db3": write_sqlite,
    "message.db3": by_message(write_sqlite),
    "message.mcap": by_message(bags.write),
    "whole.db3.zstd": whole(write_sqlite),
    "whole.mcap.zstd": whole(bags.write),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_bag_in_parts_plays_and_seeks_and_is_left_as_it_was(sandbox, name):
    folder = sandbox.new_path("100% ?a=b#")
    folder.mkdir()
    parts = [WRITERS[name](folder / f"9_{name}", MESSAGES[:17])]
    parts += [WRITERS[name](folder / f"10_{name}", MESSAGES[17:])]
    assert_same_frames(frames_of(sandbox, folder), FRAMES)
    assert_same_frames(frames_of(sandbox, folder, "--start", 0.066, "--end", 0.25), FRAMES[2:8])
    facts = info(sandbox, folder, "--quick")
    assert (facts["frames"], facts["kind"]) == (len(FRAMES), f"ROS {1 if 'bag' in name else 2} bag")
    assert set(folder.iterdir()) == set(parts)


@pytest.mark.parametrize("name", ["plain.bag", "bz2.bag", "plain.db3"])
def test_damage_in_the_middle_costs_the_frames_that_it_hits(sandbox, name):
    path = WRITERS[name](sandbox.folder / name, MESSAGES)
    data, size = path.read_bytes(), path.stat().st_size
    path.write_bytes(data[:size // 2] + bytes(5000) + data[size // 2 + 5000:])
    frames, log = frames_and_log(sandbox, path)
    assert len(FRAMES) - 4 <= len(frames) < len(FRAMES) and "damaged" in log
    assert frames[-1].stamp_ns == FRAMES[-1].stamp_ns


def test_a_bag_that_cannot_be_unpacked_says_where(sandbox):
    path = whole(bags.write)(sandbox.folder / "whole.mcap.zstd", MESSAGES)
    refusal = sandbox.refusal("kinectlab", "info", path, env={"TMPDIR": str(sandbox.folder / "absent")})
    assert "TMPDIR" in refusal and "absent" in refusal


def test_what_is_no_bag_is_named(sandbox):
    path = write_sqlite(sandbox.folder / "other.db3", MESSAGES)
    assert "no MCAP file" in sandbox.refusal("kinectlab", "repair", path, new_mcap(sandbox))
    path.write_bytes(path.read_bytes().replace(b"messages", b"postings"))
    assert "no such table: messages" in refusal_of(sandbox, path)


@pytest.mark.parametrize("write", [bags.write, write_ros1, write_sqlite])
def test_a_read_that_fails_is_an_error_and_not_damage(sandbox, write):
    path = write(new_mcap(sandbox), MESSAGES)
    disk = poor_disk(bad_byte=path.stat().st_size // 2)
    commands = [("info", path), ("convert", path, new_mcap(sandbox)), ("repair", path, new_mcap(sandbox))]
    for command in commands[:3 if write is bags.write else 2]:
        done = sandbox.run("kinectlab", *command, env=disk, check=False)
        assert done.returncode > 0 and "Input/output error" in done.stderr.splitlines()[-1], done
