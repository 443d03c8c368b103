"""Writes ROS 2 bags of any shape, including wrong ones. It shares no code with the daemon's writer."""

import io
import struct
import zlib
from collections import Counter
from typing import NamedTuple

import numpy as np
from PIL import Image

from stored import NS_PER_S, matrix

MAGIC = b"\x89MCAP0\r\n"
HEADER, FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, MESSAGE_INDEX, CHUNK_INDEX, ATTACHMENT = range(1, 10)
STATISTICS, METADATA, DATA_END = 11, 12, 15
DEPTH, COLOUR = "/camera/depth/image_raw", "/camera/color/image_raw"
LEVEL = (-0.5, 0.5, -0.5, 0.5)  # an optical frame that looks along x, where z is up


class Message(NamedTuple):
    topic: str
    log_ns: int
    type: str
    data: bytes
    ros1: bytes = b""  # the same in ROS 1's encoding


class Cdr:
    def __init__(self, order="<"):
        self.order, self.body, self.ros1 = order, b"", b""

    def put(self, code, *values):
        if values:
            self.body += bytes(-len(self.body) % struct.calcsize(code))
        self.body += struct.pack(self.order + code * len(values), *values)
        self.ros1 += struct.pack("<" + code * len(values), *values)
        return self

    def blob(self, data, ending=b""):
        self.ros1 += counted(data)
        self.body += bytes(-len(self.body) % 4) + struct.pack(self.order + "I", len(data + ending))
        self.body += data + ending
        return self

    def text(self, text):
        return self.blob(text.encode(), b"\0")

    def header(self, stamp_ns, frame_id):
        self.ros1 += bytes(4)
        return self.put("I", *divmod(stamp_ns, NS_PER_S)).text(frame_id)

    def message(self, topic, log_ns, name):
        return Message(topic, log_ns, name, bytes([0, self.order == "<", 0, 0]) + self.body, self.ros1)


def image(topic, stamp_ns, pixels, encoding, frame_id="camera", lag_ns=0, padding=0, order="<"):
    rows = np.pad(
        np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding))
    )
    cdr = Cdr(order).header(stamp_ns, frame_id).put("I", *pixels.shape[:2]).text(encoding)
    cdr.put("B", pixels.dtype.byteorder == ">").put("I", rows.shape[1]).blob(rows.tobytes())
    return cdr.message(topic, stamp_ns + lag_ns, "sensor_msgs/msg/Image")


def encoded(pixels, kind, **options):
    with io.BytesIO() as file:
        Image.fromarray(np.ascontiguousarray(pixels)).save(file, kind, **options)
        return file.getvalue()


def rvl(depth):
    """Wilson's code for depth, after its width and height."""
    values, numbers, last = depth.ravel().astype(int), [], 0
    edges = np.flatnonzero(np.diff(np.r_[False, values > 0, False])).tolist() + [len(values)] * 2
    for before, start, end in zip([0] + edges[1::2], edges[::2], edges[1::2]):
        steps = np.diff(values[start:end], prepend=last)
        numbers += [start - before, end - start, *np.where(steps < 0, -2 * steps - 1, 2 * steps).tolist()]
        last += steps.sum()
    nibbles = [
        number >> shift & 7 | 8 * (number >> shift > 7)
        for number in numbers
        for shift in range(0, max(number.bit_length(), 1), 3)
    ]
    words = np.pad(nibbles, (0, -len(nibbles) % 8)).reshape(-1, 8) << np.arange(28, -1, -4)
    return struct.pack("<II", *depth.shape[::-1]) + words.sum(1).astype("<u4").tobytes()


def mosaic(rgb, order):
    rows, columns = np.indices(rgb.shape[:2])
    return rgb[rows, columns, np.array(["rgb".index(letter) for letter in order])[rows % 2 * 2 + columns % 2]]


def compressed_image(topic, stamp_ns, data, description):
    cdr = Cdr().header(stamp_ns, "camera").text(description).blob(data)
    return cdr.message(topic, stamp_ns, "sensor_msgs/msg/CompressedImage")


def camera_info(image_topic, stamp_ns, shape, intrinsics, frame_id="camera", rectified=None, lens=(0,) * 5,
                model="plumb_bob"):
    projection = np.pad(np.reshape(matrix(rectified or intrinsics), (3, 3)), ((0, 0), (0, 1)))
    cdr = Cdr().header(stamp_ns, frame_id).put("I", *shape[:2]).text(model).put("I", len(lens))
    cdr.put("d", *lens, *matrix(intrinsics), *np.eye(3).flat, *projection.flat).put("I", *[0] * 6)
    topic = image_topic.rpartition("/")[0] + "/camera_info"
    return cdr.put("B", 0).message(topic, stamp_ns, "sensor_msgs/msg/CameraInfo")


def transform(topic, stamp_ns, parent, child, position, quaternion=(0, 0, 0, 1)):
    cdr = Cdr().put("I", 1).header(stamp_ns, parent).text(child).put("d", *position, *quaternion)
    return cdr.message(topic, stamp_ns, "tf2_msgs/msg/TFMessage")


def imu(stamp_ns, frame_id, acceleration):
    cdr = Cdr().header(stamp_ns, frame_id).put("d", *[0] * 25, *acceleration, *[0] * 9)
    return cdr.message("/imu/data", stamp_ns, "sensor_msgs/msg/Imu")


def calibration(frame, topic=DEPTH, **options):
    return camera_info(topic, frame.stamp_ns, frame.depth_mm.shape, frame.intrinsics, **options)


def raw_depth(frame, **options):
    return image(DEPTH, frame.stamp_ns, frame.depth_mm, "16UC1", **options)


def raw_colour(frame, **options):
    return image(COLOUR, frame.stamp_ns, frame.rgb, "rgb8", **options)


def rvl_depth(frame):
    data = bytes(12) + rvl(frame.depth_mm)
    return compressed_image(DEPTH + "/compressedDepth", frame.stamp_ns, data, "16UC1; compressedDepth rvl")


def messages_of(frames, *makers):
    """What each maker gives for each frame: by default, a camera whose depth is registered."""
    return [make(frame) for frame in frames for make in makers or (calibration, raw_depth, raw_colour)]


def counted(data):
    data = data.encode() if isinstance(data, str) else data
    return struct.pack("<I", len(data)) + data


def record(opcode, *fields):
    return struct.pack("<BQ", opcode, sum(map(len, fields))) + b"".join(fields)


def records_of(data):
    """(offset, opcode, content) of each record of a sound file."""
    offset = len(MAGIC)
    while offset < len(data) - len(MAGIC):
        opcode, length = struct.unpack_from("<BQ", data, offset)
        yield offset, opcode, data[offset + 9:offset + 9 + length]
        offset += 9 + length


def _declaration(number, message):
    return record(
        SCHEMA, struct.pack("<H", number), counted(message.type), counted("ros2msg"), counted("")
    ) + record(
        CHANNEL, struct.pack("<HH", number, number), counted(message.topic), counted("cdr"), counted("")
    )


def _chunk(offset, body, places, indexed):
    """The chunk with its message indexes, and its entry in the summary."""
    times = struct.pack("<QQ", min(place[1] for place in places), max(place[1] for place in places))
    data = chunk = record(
        CHUNK,
        times,
        struct.pack("<QI", len(body), zlib.crc32(body)),
        counted(""),
        struct.pack("<Q", len(body)),
        body,
    )
    offsets = b""
    for number in sorted({place[0] for place in places if indexed}):
        offsets += struct.pack("<HQ", number, offset + len(data))
        entries = b"".join(struct.pack("<QQ", *place[1:]) for place in places if place[0] == number)
        data += record(MESSAGE_INDEX, struct.pack("<H", number), counted(entries))
    return data, record(
        CHUNK_INDEX,
        times,
        struct.pack("<QQ", offset, len(chunk)),
        counted(offsets),
        struct.pack("<Q", len(data) - len(chunk)),
        counted(""),
        struct.pack("<QQ", len(body), len(body)),
    )


def write(path, messages, per_chunk=4, indexed=True, summary=True, extra=b""):
    """With `per_chunk` 0 there are no chunks. `extra` is further records, which follow the header."""
    data = bytearray(MAGIC + record(HEADER, counted("ros2"), counted("tests")) + extra)
    numbers, declarations, chunk_indexes = {}, b"", []
    for first in range(0, len(messages), per_chunk or 1):
        body, places = b"", []
        for message in messages[first:first + (per_chunk or 1)]:
            if message.topic not in numbers:
                numbers[message.topic] = len(numbers) + 1
                body += _declaration(len(numbers), message)
                declarations += _declaration(len(numbers), message)
            places.append((numbers[message.topic], message.log_ns, len(body)))
            body += record(
                MESSAGE, struct.pack("<HIQQ", places[-1][0], 0, message.log_ns, message.log_ns), message.data
            )
        if per_chunk:
            body, index = _chunk(len(data), body, places, indexed)
            chunk_indexes.append(index)
        data += body
    data += record(DATA_END, bytes(4))
    start = len(data) if summary else 0
    if summary:
        counts = Counter(numbers[message.topic] for message in messages).items()
        statistics = record(
            STATISTICS, bytes(42), counted(b"".join(struct.pack("<HQ", *pair) for pair in counts))
        )
        data += declarations + statistics + b"".join(chunk_indexes)
    path.write_bytes(data + record(FOOTER, struct.pack("<QQI", start, 0, 0)) + MAGIC)
    return path
