"""NumPy arrays as a `struct kinectd_image`. Views are passed with their strides, uncopied."""

import ctypes
import numbers
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _vision
from .messages import Camera

Pixels = npt.NDArray[Any]


def number(name: str, value: Any) -> float:
    if not isinstance(value, (int, float, numbers.Real)):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    return float(value)


def whole_number(name: str, value: Any, bits: int = 31) -> int:
    """ctypes would wrap a larger one."""
    if not isinstance(value, (int, numbers.Integral)):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if abs(int(value)) >> bits:
        raise ValueError(f"{name} is out of range")
    return int(value)


def _array(name: str, value: Any) -> Pixels:
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as cause:
        raise TypeError(f"{name} must be an array of numbers: {cause}") from None
    if array.dtype.kind not in "buif":
        raise TypeError(f"{name} must be an array of numbers, not {type(value).__name__} of {array.dtype}")
    return array


def doubles(name: str, value: Any, shape: tuple[int, ...]) -> "ctypes.Array[ctypes.c_double]":
    array = _array(name, value)
    if array.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {array.shape}")
    return (ctypes.c_double * array.size)(*array.ravel().tolist())


def _plane(name: str, value: Any) -> Pixels:
    array = _array(name, value)
    array = array[..., 0] if array.shape[2:] == (1,) else array
    if array.ndim != 2 or array.size == 0:
        raise ValueError(f"{name} must have the shape (height, width), not {array.shape}")
    return array


def _described(array: Pixels, pixel_format: int) -> _vision.Array:
    """The description keeps the array alive."""
    if 0 in array.strides or 1 in array.shape[:2]:
        array = array.copy()
    described = _vision.Array(array.__array_interface__["data"][0], pixel_format, *array.strides)
    described.owner = array
    return described


def _depth(value: Any) -> tuple[_vision.Array, tuple[int, ...]]:
    depth = _plane("depth_mm", value.filled(0) if hasattr(value, "filled") else value)
    if depth.dtype == np.uint16:
        return _described(depth, _vision.UINT16), depth.shape
    if depth.itemsize == 1:
        raise TypeError(f"depth_mm is {depth.dtype}, too coarse for depth: read the image with all 16 bits")
    return _described(depth.astype(np.float32, copy=False), _vision.FLOAT32), depth.shape


def _colour(value: Any, grid: tuple[int, ...]) -> _vision.Array:
    rgb = _array("rgb", value)
    if rgb.shape[:2] != grid or rgb.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(f"rgb has the shape {rgb.shape}, but must be {(*grid, 3)}, registered to the depth")
    if rgb.dtype != np.uint8:
        raise TypeError(f"rgb must be uint8, from 0 to 255, not {rgb.dtype}")
    return _described(rgb, _vision.GREY if rgb.shape[2:] in ((), (1,)) else _vision.RGB)


def mask(value: Any, camera: _vision.Camera) -> _vision.Array:
    array, grid = _plane("mask", value), (camera.height, camera.width)
    if array.shape != grid:
        raise ValueError(f"mask has the shape {array.shape}, but the depth has {grid}")
    return _described(array != 0, _vision.GREY)


def _camera(intrinsics: Any, height: int, width: int) -> _vision.Camera:
    if isinstance(intrinsics, Camera):
        if intrinsics[:2] != (width, height):
            raise ValueError(f"intrinsics are for {intrinsics.width}x{intrinsics.height}, "
                             f"but the depth is {width}x{height}")
        intrinsics = intrinsics[2:]
    array = _array("intrinsics", intrinsics)
    values = array.ravel().tolist()
    if array.shape in ((3, 3), (9,)) and values[6:] == [0, 0, 1]:
        values = [values[0], values[4], values[2], values[5]]
    elif array.shape != (4,):
        raise ValueError("intrinsics must be (fx, fy, cx, cy), or a 3 by 3 matrix whose last row is 0 0 1")
    return _vision.Camera(width, height, *values)


def image(depth_mm: Any, rgb: Any, intrinsics: Any, depth_scale: float | None) -> _vision.Image:
    depth, grid = _depth(depth_mm)
    colour = _vision.Array() if rgb is None else _colour(rgb, grid)
    if depth_scale is not None and number("depth_scale", depth_scale) <= 0:
        raise ValueError("depth_scale must be above 0")
    made = _vision.Image(_camera(intrinsics, *grid), depth, colour, depth_scale or 0)
    made.owners = depth, colour
    return made
