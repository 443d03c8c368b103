"""Writes the messages of bags.py as ROS 1 and SQLite bags. Run it to remake tests/fixtures/formats."""

import bz2
import ctypes
import sqlite3
import struct
from contextlib import closing

from PIL import Image

import bags
from bags import counted
from harness import ROOT
from stored import NS_PER_S, random_frames

MESSAGE, BAG_HEADER, INDEX, CHUNK, CHUNK_INFO, CONNECTION = range(2, 8)


def zstd(data):
    library, packed = ctypes.CDLL("libzstd.so.1"), ctypes.create_string_buffer(2 * len(data) + 99)
    sizes = map(ctypes.c_size_t, (len(packed), len(data)))
    size = library.ZSTD_compress(packed, next(sizes), data, next(sizes), 1)
    return packed.raw[:size]


def write_sqlite(path, messages, page_bytes=512):
    topics = {message.topic: message.type for message in messages}
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            f"PRAGMA page_size = {page_bytes}; PRAGMA synchronous = OFF;"
            "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format);"
            "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data)"
        )
        database.executemany("INSERT INTO topics VALUES(NULL, ?, ?, 'cdr')", topics.items())
        rows = [(list(topics).index(each.topic) + 1, each.log_ns, each.data) for each in messages]
        database.executemany("INSERT INTO messages VALUES(NULL, ?, ?, ?)", rows)
    return path


def _fields(**fields):
    return b"".join(counted(name.encode() + b"=" + value) for name, value in fields.items())


def _record(opcode, data, **fields):
    return counted(_fields(op=bytes([opcode]), **fields)) + counted(data)


def _u32(*values):
    return struct.pack("<" + "I" * len(values), *values)


def _connection(number, message):
    kind = message.type.replace("/msg/", "/").encode()
    return _record(CONNECTION, _fields(type=kind), conn=_u32(number), topic=message.topic.encode())


def write_ros1(path, messages, compression="none", per_chunk=3):
    data, connections = b"#ROSBAG V2.0\n" + _record(BAG_HEADER, b" " * 8), {}
    for first in range(0, len(messages), per_chunk):
        body, indexes = b"", {}
        for message in messages[first:first + per_chunk]:
            if message.topic not in connections:
                connections[message.topic] = _connection(len(connections), message)
                body += connections[message.topic]
            number, time = list(connections).index(message.topic), _u32(*divmod(message.log_ns, NS_PER_S))
            indexes[number] = indexes.get(number, b"") + time + _u32(len(body))
            body += _record(MESSAGE, message.ros1, conn=_u32(number), time=time)
        stored = bz2.compress(body, 1) if compression == "bz2" else body
        data += _record(CHUNK, stored, compression=compression.encode(), size=_u32(len(body)))
        data += b"".join(_record(INDEX, entries, conn=_u32(number)) for number, entries in indexes.items())
    path.write_bytes(data + b"".join(connections.values()) + _record(CHUNK_INFO, b""))
    return path


def write_fixtures(folder):
    """Three frames from a moving camera. The depth of frame N is 1000 + N everywhere."""
    folder.mkdir()
    messages, frames = [], random_frames(3, 8, 6)
    for frame in frames:
        frame.depth_mm[:] = 1000 + frame.number
        moved = bags.transform("/tf", frame.stamp_ns, "odom", "camera", (frame.number, 0, 0), bags.LEVEL)
        messages += [moved, *bags.messages_of([frame])]
    write_ros1(folder / "plain.bag", messages, per_chunk=4)
    write_ros1(folder / "bz2.bag", messages, "bz2", per_chunk=4)
    (folder / "whole.db3.zstd").write_bytes(zstd(write_sqlite(folder / "plain.db3", messages).read_bytes()))
    write_sqlite(folder / "by_message.db3", [each._replace(data=zstd(each.data)) for each in messages])
    Image.fromarray(frames[0].depth_mm).save(folder / "lzw.tif", compression="tiff_lzw")
    Image.fromarray(frames[0].depth_mm.astype("f4")).save(folder / "float.tif")
    Image.fromarray(frames[0].rgb).save(folder / "rgb.tif")


if __name__ == "__main__":
    write_fixtures(ROOT / "tests/fixtures/formats")
