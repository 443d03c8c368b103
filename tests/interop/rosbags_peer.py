"""Reads and writes recordings with rosbags, and its copy of ROS 2's message definitions.

    rosbags_peer.py read BAG             prints each message as a line of JSON
    rosbags_peer.py write FILE OUT KIND  writes FILE's frames as another camera's bag, in 32FC1

KIND is a container (mcap, sqlite3 or ros1), a dash, and one of its kinds of compression.
"""

import json
import sys

import numpy as np
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

TYPES = get_typestore(Stores.ROS2_JAZZY)
OLD_TYPES = get_typestore(Stores.ROS1_NOETIC)


def messages_of(path):
    """Only vision_msgs, which is no part of ROS 2 itself, is decoded by the file's own schema."""
    with Reader(path) as reader:
        for connection in reader.connections:
            for name, (_, fields) in (
                stored := get_types_from_msg(connection.msgdef.data, connection.msgtype)
            ).items():
                if name.startswith("vision_msgs/"):
                    TYPES.register({name: stored[name]})
                assert fields == TYPES.fielddefs[name][1], name
        for connection, log_ns, data in reader.messages():
            yield connection, log_ns, TYPES.deserialize_cdr(data, connection.msgtype)


def plain(value):
    if isinstance(value, np.ndarray):
        return value.tobytes().hex() if value.dtype == np.uint8 else value.tolist()
    return vars(value)


def read(path):
    for connection, _, message in messages_of(path):
        print(json.dumps({"topic": connection.topic, **vars(message)}, default=plain))


def as_ros1(value):
    if not hasattr(value, "__msgtype__"):
        return value
    names = [name for name, _ in OLD_TYPES.fielddefs[value.__msgtype__][1]]
    return OLD_TYPES.types[value.__msgtype__](*(as_ros1(getattr(value, name.lower(), 0)) for name in names))


def make_writer(out, container, compression):
    if container == "ROS1":
        writer = rosbag1.Writer(out)
        if compression != "NONE":
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
        writer.chunk_threshold = 8000
        return writer, OLD_TYPES, lambda message, name: OLD_TYPES.serialize_ros1(as_ros1(message), name)
    writer = Writer(out, version=9, storage_plugin=StoragePlugin[container])
    writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    return writer, TYPES, TYPES.serialize_cdr


def write(path, out, kind):
    (writer, types, serialize), connections = make_writer(out, *kind.upper().split("-")), {}
    with writer:
        for old, log_ns, message in messages_of(path):
            if not old.msgtype.startswith("sensor_msgs/"):
                continue
            if old.topic not in connections:
                connections[old.topic] = writer.add_connection(
                    old.topic.replace("kinectd", "camera"), old.msgtype, typestore=types
                )
            if getattr(message, "encoding", "") == "16UC1":
                metres = message.data.view("<u2") / 1000
                message.data = np.where(metres > 0, metres, np.nan).astype("<f4").view(np.uint8)
                message.encoding, message.step = "32FC1", 2 * message.step
            writer.write(connections[old.topic], log_ns, serialize(message, old.msgtype))


if __name__ == "__main__":
    {"read": read, "write": write}[sys.argv[1]](*sys.argv[2:])
