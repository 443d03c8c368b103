"""What a daemon publishes, as typed values. docs/protocol.md explains each field."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

Json = dict[str, Any]
Vector = tuple[float, ...]  # x, y, z; or for a quaternion x, y, z, w

NS_PER_S = 1_000_000_000
RIGID_TOLERANCE = 0.01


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


class World(NamedTuple):
    """The world's frame, and the pose that takes the optical frame to it."""

    frame_id: str
    camera: Pose
    odometry: str
    """Where that pose comes from: "source", "depth" or "none"; or "lost"."""
    epoch: int
    """Changes when the world is forgotten and begins again."""


class Place(NamedTuple):
    """Where a detection is, in the robot's frame."""

    box3d: Box3D
    pose: Pose | None
    smoothed: Pose | None


class Detection(NamedTuple):
    """One thing that was found, in the optical frame: x right, y down, z forward.

    In an update of the world it is one thing that is remembered, in the world's frame.
    """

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
    covariance: Vector | None = None
    """36 numbers, row by row over x, y, z and the turns about those axes."""
    position_from_plane: bool = False
    support: Plane | None = None
    last_seen_ns: int | None = None
    seen_by: str | None = None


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
    """What one detector found in one frame or, from "world", what is remembered after it."""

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
    world: World | None = None

    @property
    def age_s(self) -> float:
        return time.time() - self.born_s

    @property
    def stale(self) -> bool:
        """Too old to act on by now, or the two machines' clocks disagree."""
        return abs(self.age_s) > self.stale_after_s


def _time_ns(json: Json) -> int:
    return int(json["sec"] * NS_PER_S + json["nanosec"])


# A message may hold a hundred detections, and this spares each of their parts a call of NamedTuple's __new__.
_new = tuple.__new__


def read_pose(json: Json) -> Pose:
    return _new(Pose, (tuple(json["position"]), tuple(json["orientation"])))


def _plane(json: Json) -> Plane:
    return _new(Plane, (tuple(json["normal"]), json["offset"]))


def _place(json: Json) -> tuple[Box3D, Pose | None, Pose | None]:
    box = json["box3d"]
    return (_new(Box3D, (tuple(box["center"]), tuple(box["size"]), tuple(box["orientation"]))),
            read_pose(json["pose"]) if "pose" in json else None,
            read_pose(json["smoothed"]) if "smoothed" in json else None)


def read_detection(json: Json) -> Detection:
    box, get = json["box2d"], json.get
    box3d, pose, smoothed = _place(json)
    return _new(Detection, (
        json["label"], json["score"], _new(Box2D, (box["x"], box["y"], box["width"], box["height"])),
        box3d, pose, smoothed, get("track"), get("age_s", 0.0), get("residual_mm"), get("visible"),
        tuple(json["symmetry"]) if "symmetry" in json else None,
        _new(Place, _place(json["base"])) if "base" in json else None,
        tuple(json["covariance"]) if "covariance" in json else None,
        get("position_from_plane", False),
        _plane(json["support"]) if "support" in json else None,
        _time_ns(json["last_seen"]) if "last_seen" in json else None,
        get("seen_by")))


def read_capture(json: Json) -> Capture:
    camera = Camera._make(json["camera"][field] for field in Camera._fields)
    return Capture(json["run"], json["sensor"], json["source"], json["frame"], _time_ns(json["stamp"]),
                   json["stretch"], json["frame_id"], camera, tuple(json["up"]) if "up" in json else None)


def read_update(json: Json, detections: list[Detection], daemon: int, stale_after_s: float) -> Update:
    capture, floor, base, world = read_capture(json), json.get("floor"), json.get("base"), json.get("world")
    if capture.source == "live" or "sent" not in json:
        born_s = capture.stamp_ns / NS_PER_S
    else:
        born_s = _time_ns(json["sent"]) / NS_PER_S - json["latency_ms"] / 1000
    if world:
        world = World(world["frame_id"], read_pose(world["camera"]), world["odometry"], world["epoch"])
    return Update(capture, json["detector"], json["seq"], json["quality"], detections,
                  _plane(floor) if floor else None,
                  Base(base["frame_id"], read_pose(base["camera"])) if base else None,
                  json["latency_ms"], json, born_s, stale_after_s, daemon, world=world)


def write_time(time_ns: int) -> Json:
    seconds, nanoseconds = divmod(int(time_ns), NS_PER_S)
    return {"sec": seconds, "nanosec": nanoseconds}


def write_numbers(name: str, values: Sequence[float], count: int) -> list[float]:
    try:
        numbers = [float(value) for value in values]
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise ValueError(f"{name} must be {count} finite numbers")
    return numbers


def _pose_of_matrix(name: str, rows: Any) -> Pose:
    """The quaternion is the leading eigenvector of a symmetric matrix made of the rotation (Bar-Itzhack)."""
    matrix = np.array([write_numbers(f"a row of {name}", row, 4) for row in rows])
    turn = matrix[:3, :3]
    is_rigid = np.allclose(turn @ turn.T, np.eye(3), atol=RIGID_TOLERANCE) and np.linalg.det(turn) > 0
    if not is_rigid or not np.allclose(matrix[3], (0, 0, 0, 1)):
        raise ValueError(f"{name} is no rigid motion")
    symmetric = np.zeros((4, 4))  # eigh reads the lower triangle alone
    symmetric[:3, :3] = turn + turn.T - np.trace(turn) * np.eye(3)
    symmetric[3] = *(turn - turn.T)[(2, 0, 1), (1, 2, 0)], np.trace(turn)
    return Pose(tuple(matrix[:3, 3]), tuple(np.linalg.eigh(symmetric)[1][:, -1]))


def write_pose(name: str, pose: Any) -> Json:
    """Of a Pose, or of a 4 by 4 matrix."""
    if len(pose) == 4:
        pose = _pose_of_matrix(name, pose)
    if len(pose) != 2:
        raise ValueError(f"{name} must be a position and a quaternion, or a 4 by 4 matrix")
    return {"position": write_numbers(f"the position of {name}", pose[0], 3),
            "orientation": write_numbers(f"the orientation of {name}", pose[1], 4)}
