"""kinectd_vision.h, for ctypes."""

import ctypes
import errno
import functools
import os
import struct
from ctypes import POINTER, Structure, c_bool, c_char_p, c_double, c_int, c_ssize_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from .messages import Box2D, Box3D, Detection, Plane, Pose

SONAME = "libkinectd-vision.so.1"
DETECTOR_BITS = {"objects": 1 << 0, "furniture": 1 << 2, "unknown": 1 << 3, "world": 1 << 4}
MOTIONS = {"auto": 0, "source": 1, "depth": 2, "none": 3}
UINT16, FLOAT32, RGB, BGR, GREY = range(1, 6)


class Options(Structure):
    _fields_ = [("detectors", ctypes.c_uint), ("min_score", c_double), ("stills", c_bool),
                ("odometry", c_int), ("threads", c_int), ("objects_range_m", c_double * 2),
                ("furniture_range_m", c_double * 2), ("cache_folder", c_char_p), ("reserved", c_uint64 * 16)]


class Camera(Structure):
    _fields_ = [("width", c_int), ("height", c_int),
                ("fx", c_double), ("fy", c_double), ("cx", c_double), ("cy", c_double)]


class Array(Structure):
    _fields_ = [("data", c_void_p), ("format", c_int), ("stride", c_ssize_t), ("pixel_stride", c_ssize_t),
                ("channel_stride", c_ssize_t)]


class Sensor(Structure):
    _fields_ = [("noise_m", c_double), ("noise_m_per_m2", c_double), ("baseline_m", c_double),
                ("shadow_side", c_int), ("blind_share", c_double)]


class Image(Structure):
    _fields_ = [("intrinsics", Camera), ("depth_mm", Array), ("rgb", Array), ("depth_scale", c_double),
                ("sensor", POINTER(Sensor)), ("up", POINTER(c_double)),
                ("camera_to_world", POINTER(c_double)), ("stamp_ns", ctypes.c_int64),
                ("reserved", c_uint64 * 16)]


class Result(Structure):
    _fields_ = [("count", c_int), ("detections", c_void_p), ("messages", c_void_p * 5),
                ("reserved", c_uint64 * 8)]


class Lesson(Structure):
    _fields_ = [("label", c_char_p), ("folder", c_char_p), ("mask", Array), ("box", POINTER(c_int)),
                ("add", c_bool), ("reserved", c_uint64 * 8)]


# struct kinectd_detection, without what only a mount or the world fills in. Going by JSON takes five times as
# long, which would be over a third of a millisecond for a table of things.
_DETECTION = struct.Struct("@65s d 4i 10d ?7d ?2d ?3i Qd7d 192x ?36d ??4d 144x")


def _detection(fields: tuple[Any, ...]) -> Detection:
    new = tuple.__new__  # spares each part a call of NamedTuple's own
    has_pose, has_fit, has_symmetry, track = fields[16], fields[24], fields[27], fields[31]
    has_covariance, position_from_plane, has_support = fields[40], fields[77], fields[78]
    return new(Detection, (
        fields[0].partition(b"\0")[0].decode(), fields[1], new(Box2D, fields[2:6]),
        new(Box3D, (fields[6:9], fields[9:12], fields[12:16])),
        new(Pose, (fields[17:20], fields[20:24])) if has_pose else None,
        new(Pose, (fields[33:36], fields[36:40])) if track else None,
        track or None, fields[32] if track else 0.0, *(fields[25:27] if has_fit else (None, None)),
        fields[28:31] if has_symmetry else None, None, fields[41:77] if has_covariance else None,
        position_from_plane, new(Plane, (fields[79:82], fields[82])) if has_support else None, None, None))


def detections(result: Result) -> list[Detection]:
    packed = ctypes.string_at(result.detections, result.count * _DETECTION.size)
    return list(map(_detection, _DETECTION.iter_unpack(packed)))


def _open() -> ctypes.CDLL:
    """The one that is named, or that of the checkout which this file is in, or else the installed one."""
    built = (Path(__file__).resolve().parent / "../../../build" / SONAME).resolve()
    try:
        return ctypes.CDLL(os.environ.get("KINECTD_LIBRARY") or (str(built) if built.exists() else SONAME))
    except OSError as cause:
        raise ImportError(f"kinectd.Detector needs {SONAME}: install it with 'meson install' and 'ldconfig', "
                          f"or set KINECTD_LIBRARY to its path ({cause})") from None


@functools.cache
def library() -> ctypes.CDLL:
    """Its functions raise an exception where they would return an errno."""
    opened = _open()

    def check(status: int, *_: object) -> int:
        if status < 0:
            text = opened.kinectd_vision_error().decode(errors="replace")
            raise ValueError(text) if -status in (errno.EINVAL, errno.ERANGE) else OSError(-status, text)
        return status

    signatures = {
        "error": (c_char_p, []),
        "defaults": (Options, []),
        "create": (c_int, [POINTER(Options), POINTER(c_void_p)]),
        "destroy": (None, [c_void_p]),
        "detect": (c_int, [c_void_p, POINTER(Image), POINTER(Result)]),
        "json": (c_char_p, [c_void_p]),
        "reset": (None, [c_void_p]),
        "add": (c_int, [c_void_p, c_char_p]),
        "remove": (c_int, [c_void_p, c_char_p]),
        "label": (c_char_p, [c_void_p, c_int]),
        "learn": (c_int, [c_void_p, POINTER(Image), POINTER(Lesson)]),
    }
    for name, (result, arguments) in signatures.items():
        function = getattr(opened, f"kinectd_vision_{name}")
        function.restype, function.argtypes = result, arguments
        if result is c_int:
            function.errcheck = check
    return opened
