"""Frames from a program, for a daemon on this machine that was started with `--source feed`."""

import json
import secrets
import time
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import zmq

from . import _images, link
from .link import Address, Refused
from .messages import Camera, Json, Pose, write_numbers, write_pose, write_time


class Feeder:
    """`sensor` names the camera in the daemon's messages. Give `source` for frames that are not live.

    It outlasts a restart of the daemon. Methods raise Refused or TimeoutError.
    """

    def __init__(self, address: Address = Address(), *, sensor: str = "feed", frame_id: str = "",
                 source: Literal["live", "replay", "simulator"] = "live",
                 timeout_s: float = link.TIMEOUT_S) -> None:
        try:
            self._endpoint = link.reported_endpoint(address, "feed")[0]
        except KeyError:
            raise Refused("unsupported", "the daemon takes no frames; start it with --source feed") from None
        self._header = {"version": link.PROTOCOL_VERSION, "run": secrets.token_hex(4), "sensor": sensor,
                        "source": source, "stretch": 0, "frame_id": frame_id}
        self._timeout_s = timeout_s
        self._socket: link.Socket | None = None
        self._frame = -1

    def send(self, depth_mm: npt.NDArray[np.uint16], rgb: npt.NDArray[np.uint8] | None,
             intrinsics: Any, *, stamp_ns: int | None = None, up: Sequence[float] | None = None,
             camera_to_world: Pose | npt.ArrayLike | None = None) -> int:
        """Returns once the daemon has the frame, with the number that its updates have in `capture.frame`.

        `rgb` and `intrinsics` are as for Detector.detect. The stamp is by default now, and `camera_to_world`
        is a Pose or a 4 by 4 matrix.
        """
        camera = _images.image(depth_mm, rgb, intrinsics, None).intrinsics
        depth_mm = np.asarray(depth_mm)
        if depth_mm.dtype != np.uint16:
            raise TypeError(f"depth_mm must be uint16 millimetres, not {depth_mm.dtype}")
        write_numbers("intrinsics", (camera.fx, camera.fy, camera.cx, camera.cy), 4)
        header: Json = {**self._header, "camera": {field: getattr(camera, field) for field in Camera._fields},
                        "stamp": write_time(time.time_ns() if stamp_ns is None else stamp_ns),
                        "depth": {"encoding": "16UC1", "bytes": depth_mm.nbytes}}
        if rgb is not None:
            channels = np.atleast_3d(rgb)[..., :3]
            header["grey"] = channels.shape[2] == 1
            rgb = np.broadcast_to(channels, (camera.height, camera.width, 3))
            header["colour"] = {"encoding": "rgb8", "bytes": rgb.nbytes}
        if up is not None:
            header["up"] = write_numbers("up", up, 3)
        if camera_to_world is not None:
            header["camera_to_world"] = write_pose("camera_to_world", camera_to_world)
        header["frame"] = header["seq"] = self._frame = self._frame + 1
        images = [np.ascontiguousarray(image).data for image in (depth_mm, rgb) if image is not None]
        self._deliver(b"".join([f"frames.raw {json.dumps(header)}\0".encode(), *images]))
        return self._frame

    def report_fault(self, reason: str) -> None:
        """Says what is wrong with the camera. The daemon's status shows it for the next few seconds."""
        self._deliver(f"fault {json.dumps({'version': link.PROTOCOL_VERSION, 'reason': reason})}".encode())

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def __enter__(self) -> "Feeder":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _deliver(self, message: bytes) -> None:
        """A socket whose request had no answer is closed, so that the frame is not delivered late."""
        opened, self._socket = self._socket or link.connect(zmq.REQ, self._endpoint, Address(), {}), None
        try:
            opened.send(message, copy=False)
            answer = link.receive(opened, self._timeout_s, f"no answer from {self._endpoint}")
        except BaseException:
            opened.close()
            raise
        self._socket = opened
        link.check_reply(answer)
