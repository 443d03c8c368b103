"""The detectors in this process, on NumPy arrays. No daemon is needed."""

import ctypes
import itertools
import json
import math
import os
import threading
import warnings
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy.typing as npt

from . import _images, _vision
from .messages import Camera, Detection, Update, read_detection, read_update

Path = str | os.PathLike[str]
Intrinsics = Camera | npt.ArrayLike


class Sensor(NamedTuple):
    """A depth camera. A Kinect v1 is Sensor(0.0018, 0.0012, 0.075, -1, 0.016)."""

    noise_m: float
    noise_m_per_m2: float
    """The depth error at a distance z is noise_m + noise_m_per_m2 * z**2."""
    baseline_m: float = 0
    """From the projector to the camera; 0 for time of flight."""
    shadow_side: int = 0
    """Where an object's shadow falls in the image: -1 to its left, 1 to its right, 0 neither."""
    blind_share: float = 0
    """Of the image's width, at each side, that never has depth."""


def _text(name: str, value: Any) -> bytes:
    if not isinstance(value, (str, os.PathLike)):
        raise TypeError(f"{name} must be text or a path, not {type(value).__name__}")
    if b"\0" in (encoded := os.fsencode(value)):
        raise ValueError(f"{name} has a NUL in it")
    return encoded


def _choice(name: str, word: str, choices: dict[str, int]) -> int:
    if not isinstance(word, str) or word not in choices:
        raise ValueError(f"{name}: {word!r} is not one of {', '.join(choices)}")
    return choices[word]


def _several(name: str, values: Any) -> list[Any]:
    if isinstance(values, (str, os.PathLike)):
        return [values]
    if not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list, not {type(values).__name__}")
    return list(values)


def _sensor(sensor: Sensor) -> _vision.Sensor:
    if not isinstance(sensor, Sensor):
        raise TypeError(f"sensor must be a kinectd.Sensor, not {type(sensor).__name__}")
    for name, value in zip(sensor._fields, sensor):
        _images.number(f"sensor.{name}", value)
    _images.whole_number("sensor.shadow_side", sensor.shadow_side)
    return _vision.Sensor(*sensor)


def _destroy(handle: ctypes.c_void_p) -> None:
    _vision.library().kinectd_vision_destroy(handle)
    handle.value = None


class Detector:
    """Finds the shipped furniture, and the objects in `models`: folders of model files, or single files.

    Images are the frames of one video, so that things are followed from each to the next. With `stills`,
    each is taken alone. The options are the daemon's settings; None leaves one at its default. `detectors`
    may include "world". `cache_folder` keeps built templates, and "" turns that off.

    Calls release the GIL. Threads that share a Detector take turns; with one each, they run at once.
    """

    def __init__(self, models: Path | Iterable[Path] = (), min_score: float | None = None, *,
                 stills: bool = False, detectors: Iterable[str] | None = None, odometry: str = "auto",
                 threads: int = 1, objects_range_m: Sequence[float] | None = None,
                 furniture_range_m: Sequence[float] | None = None, sensor: Sensor | None = None,
                 cache_folder: Path | None = None) -> None:
        self._library = _vision.library()
        options = self._library.kinectd_vision_defaults()
        options.stills, options.threads = bool(stills), _images.whole_number("threads", threads)
        options.odometry = _choice("odometry", odometry, _vision.MOTIONS)
        if min_score is not None:
            options.min_score = _images.number("min_score", min_score)
        if detectors is not None:
            options.detectors = sum({_choice("detectors", word, _vision.DETECTOR_BITS)
                                     for word in _several("detectors", detectors)})
        for name, range_m in ("objects_range_m", objects_range_m), ("furniture_range_m", furniture_range_m):
            if range_m is not None:
                setattr(options, name, _images.doubles(name, range_m, (2,)))
        if cache_folder is not None:
            options.cache_folder = _text("cache_folder", cache_folder)
        self._sensor = None if sensor is None else ctypes.pointer(_sensor(sensor))
        self._handle, self._result, self._lock = ctypes.c_void_p(), _vision.Result(), threading.RLock()
        self._library.kinectd_vision_create(options, self._handle)
        self._finalizer = weakref.finalize(self, _destroy, self._handle)
        self._finalizer.atexit = False  # another thread may still be in a call
        for path in _several("models", models):
            self.add(path)

    def detect(self, depth_mm: npt.ArrayLike, rgb: npt.ArrayLike | None, intrinsics: Intrinsics, *,
               depth_scale: float | None = None, stamp_ns: int = 0, up: npt.ArrayLike | None = None,
               camera_to_world: npt.ArrayLike | None = None) -> list[Detection]:
        """What is in the image: objects, furniture and then unknown things, each best first.

        depth_mm: (height, width), of integers or floats. 0, NaN and infinity are no data.
        rgb: (height, width, 3) of uint8, registered to the depth; or RGBA, grey, or None.
        intrinsics: (fx, fy, cx, cy) in pixels, the 3 by 3 camera matrix, or a Camera.
        depth_scale: millimetres a step of depth_mm, if not 1. Give 1000 for metres.
        stamp_ns: on any clock. Without it, frames are a thirtieth of a second apart.
        up: against gravity, in the optical frame. Without it, the floor and walls tell.
        camera_to_world: 4 by 4, in metres. Without it, motion is estimated from the depth.
        """
        image = _images.image(depth_mm, rgb, intrinsics, depth_scale)
        image.sensor, image.stamp_ns = self._sensor, _images.whole_number("stamp_ns", stamp_ns, 63)
        if up is not None:
            image.up = _images.doubles("up", up, (3,))
        if camera_to_world is not None:
            image.camera_to_world = _images.doubles("camera_to_world", camera_to_world, (4, 4))
        with self._lock:
            self._library.kinectd_vision_detect(self._open_handle(), image, self._result)
            return _vision.detections(self._result)

    @property
    def updates(self) -> dict[str, Update]:
        """Each detector's whole message for the last image: its quality, the floor, and the world's list."""
        with self._lock:
            messages = json.loads(self._library.kinectd_vision_json(self._open_handle()))
        return {message["detector"]: read_update(message, list(map(read_detection, message["detections"])),
                                                 daemon=0, stale_after_s=math.inf)
                for message in messages}

    @property
    def labels(self) -> list[str]:
        """Those that are searched for."""
        with self._lock:
            labels = (self._library.kinectd_vision_label(self._open_handle(), n) for n in itertools.count())
            return [label.decode() for label in itertools.takewhile(bool, labels)]

    def add(self, models: Path) -> None:
        """A folder of model files, or one file. Its labels take the place of any that are already there."""
        with self._lock:
            self._library.kinectd_vision_add(self._open_handle(), _text("models", models))

    def remove(self, label: str) -> None:
        """Stops searching for it. No file is touched."""
        with self._lock:
            self._library.kinectd_vision_remove(self._open_handle(), _text("label", label))

    def learn(self, label: str, depth_mm: npt.ArrayLike, rgb: npt.ArrayLike | None, intrinsics: Intrinsics, *,
              folder: Path, mask: npt.ArrayLike | None = None, box: Sequence[int] | None = None,
              add: bool = False, depth_scale: float | None = None) -> None:
        """Teaches an object from one view, saves it as FOLDER/LABEL.kdm, and searches for it from now on.

        The object is under `mask`, or in `box` (x, y, width, height), or else stands on the surface ahead.
        With `add`, the view joins any that the file has, with a warning if it looks nothing like them.
        """
        image = _images.image(depth_mm, rgb, intrinsics, depth_scale)
        image.sensor = self._sensor
        outline = _vision.Array() if mask is None else _images.mask(mask, image.intrinsics)
        lesson = _vision.Lesson(_text("label", label), _text("folder", folder), outline, add=bool(add))
        if box is not None:
            if len(sides := _several("box", box)) != 4:
                raise ValueError("box must be (x, y, width, height)")
            lesson.box = (ctypes.c_int * 4)(*(_images.whole_number("box", side) for side in sides))
        with self._lock:
            if self._library.kinectd_vision_learn(self._open_handle(), image, lesson) > 0:
                warnings.warn(self._library.kinectd_vision_error().decode(errors="replace"), stacklevel=2)

    def reset(self) -> None:
        """The next image begins another video."""
        with self._lock:
            self._library.kinectd_vision_reset(self._open_handle())

    def close(self) -> None:
        with self._lock:
            self._finalizer()

    def _open_handle(self) -> ctypes.c_void_p:
        if not self._handle:
            raise ValueError("the Detector is closed")
        return self._handle

    def __enter__(self) -> "Detector":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
