"""What a daemon publishes, as typed values. docs/protocol.md explains each field."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

Json = dict[str, Any]
Vector = tuple[float, ...]  # x, y, z; or for a quaternion x, y, z, w

NS_PER_S = 1_000_000_000


class Pose(NamedTuple):
    position: Vector
    orientation: Vector


class Box2D(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Box3D(NamedTuple):
    center: Vector
    size: Vector
    orientation: Vector


class Camera(NamedTuple):
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float


class Plane(NamedTuple):
    """The points p with dot(normal, p) + offset = 0."""

    normal: Vector
    offset: float


class Base(NamedTuple):
    """The robot's frame, and the pose that takes the optical frame to it."""

    frame_id: str
    camera: Pose


class Place(NamedTuple):
    """Where a detection is, in the robot's frame."""

    box3d: Box3D
    pose: Pose | None
    smoothed: Pose | None


class Detection(NamedTuple):
    """One thing that was found, in the optical frame: x right, y down, z forward."""

    label: str
    score: float
    box2d: Box2D
    box3d: Box3D
    pose: Pose | None
    smoothed: Pose | None
    track: int | None
    age_s: float
    residual_mm: float | None
    visible: float | None
    symmetry: tuple[int, ...] | None
    base: Place | None


class Capture(NamedTuple):
    """Which frame is meant. `run`, `stretch` and `frame` together identify it."""

    run: str
    sensor: str
    source: str
    frame: int
    stamp_ns: int
    stretch: int
    frame_id: str
    camera: Camera
    up: Vector | None


@dataclass(slots=True)
class Update:
    """What one detector found in one frame."""

    capture: Capture
    detector: str
    seq: int
    quality: str
    detections: list[Detection]
    floor: Plane | None
    base: Base | None
    latency_ms: float
    json: Json
    """As it was published, before any filter."""
    born_s: float
    """The wall time of capture or, if not live, at which the daemon took the frame."""
    stale_after_s: float
    daemon: int
    """Which of the subscriber's addresses it came from."""
    missed: int = 0
    """Messages of this detector since the last that was read."""
    restarted: bool = False
    """The daemon is a new one, and so are its track ids."""

    @property
    def age_s(self) -> float:
        return time.time() - self.born_s

    @property
    def stale(self) -> bool:
        """Too old to act on by now, or the two machines' clocks disagree."""
        return abs(self.age_s) > self.stale_after_s


def _time_ns(json: Json) -> int:
    return int(json["sec"] * NS_PER_S + json["nanosec"])


def _pose(json: Json) -> Pose:
    return Pose(tuple(json["position"]), tuple(json["orientation"]))


def _place(json: Json) -> Place:
    box = json["box3d"]
    return Place(Box3D(tuple(box["center"]), tuple(box["size"]), tuple(box["orientation"])),
                 _pose(json["pose"]) if "pose" in json else None,
                 _pose(json["smoothed"]) if "smoothed" in json else None)


def read_detection(json: Json) -> Detection:
    box = json["box2d"]
    return Detection(json["label"], json["score"], Box2D(box["x"], box["y"], box["width"], box["height"]),
                     *_place(json), json.get("track"), json.get("age_s", 0.0), json.get("residual_mm"),
                     json.get("visible"), tuple(json["symmetry"]) if "symmetry" in json else None,
                     _place(json["base"]) if "base" in json else None)


def read_capture(json: Json) -> Capture:
    camera = Camera._make(json["camera"][field] for field in Camera._fields)
    return Capture(json["run"], json["sensor"], json["source"], json["frame"], _time_ns(json["stamp"]),
                   json["stretch"], json["frame_id"], camera, tuple(json["up"]) if "up" in json else None)


def read_update(json: Json, detections: list[Detection], daemon: int, stale_after_s: float) -> Update:
    capture, floor, base = read_capture(json), json.get("floor"), json.get("base")
    if capture.source == "live" or "sent" not in json:
        born_s = capture.stamp_ns / NS_PER_S
    else:
        born_s = _time_ns(json["sent"]) / NS_PER_S - json["latency_ms"] / 1000
    return Update(capture, json["detector"], json["seq"], json["quality"], detections,
                  Plane(tuple(floor["normal"]), floor["offset"]) if floor else None,
                  Base(base["frame_id"], _pose(base["camera"])) if base else None,
                  json["latency_ms"], json, born_s, stale_after_s, daemon)
