"""Colour and depth, as NumPy arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import zmq

from . import link
from .link import Address
from .messages import Capture, Pose, read_capture, read_pose

QUEUED_FRAMES = 8
MM_PER_M = 1000

# In the order in which they are sent: the type of a sample, and the shape of a pixel.
_IMAGES = {"depth": ("<u2", ()), "filled": ("<u2", ()), "colour": ("u1", (3,))}


@dataclass(frozen=True, eq=False)
class Frame:
    """Images are read-only, indexed [row, column], on the camera's pixel grid."""

    capture: Capture
    seq: int
    depth_mm: npt.NDArray[np.uint16]
    """As measured; 0 is no data."""
    filled_mm: npt.NDArray[np.uint16] | None
    rgb: npt.NDArray[np.uint8] | None
    camera_to_world: Pose | None = None
    """Where the source knows it."""

    def points(self) -> npt.NDArray[np.float32]:
        """Each pixel's x, y and z in the optical frame; NaN where nothing was measured."""
        camera = self.capture.camera
        rows, columns = np.indices(self.depth_mm.shape, sparse=True)
        z = np.where(self.depth_mm > 0, self.depth_mm / MM_PER_M, np.nan)
        x, y = (columns - camera.cx) / camera.fx * z, (rows - camera.cy) / camera.fy * z
        return np.dstack((x, y, z)).astype(np.float32)


def _read_frame(received: bytes) -> Frame:
    offset = received.index(b"\0") + 1
    header = link.parse(received[:offset - 1].partition(b" ")[2])
    capture = read_capture(header)
    grid = capture.camera.height, capture.camera.width
    images: dict[str, npt.NDArray[Any]] = {}
    for name, (sample, pixel) in _IMAGES.items():
        if name in header:
            image = memoryview(received)[offset:offset + header[name]["bytes"]]
            images[name] = np.frombuffer(image, sample).reshape(*grid, *pixel)
            offset += len(image)
    return Frame(capture, header["seq"], images["depth"], images.get("filled"), images.get("colour"),
                 read_pose(header["camera_to_world"]) if "camera_to_world" in header else None)


class Frames:
    """Iterate over it, or call receive(). The address may be a frames endpoint.

    `filled` adds inpainted depth. Without `newest_only`, a few frames queue.
    """

    def __init__(self, address: Address | str = Address(), *, filled: bool = False,
                 newest_only: bool = True) -> None:
        address = Address(frames=address) if isinstance(address, str) else address
        self._socket = link.connect(zmq.SUB, link.private_endpoint(address, "frames"), address, {
            zmq.CONFLATE: int(newest_only), zmq.RCVHWM: QUEUED_FRAMES,
            zmq.SUBSCRIBE: b"frames.filled " if filled else b"frames.raw "})

    def receive(self, timeout_s: float | None = None) -> Frame:
        """The next frame. Raises TimeoutError after that long a silence."""
        received = link.receive(self._socket, timeout_s, "no frame came")
        try:
            return _read_frame(received)
        except (KeyError, TypeError, ValueError) as cause:
            raise link.ProtocolError(f"cannot read the frame: {cause}") from cause

    def close(self) -> None:
        self._socket.close()

    def __iter__(self) -> Iterator[Frame]:
        while True:
            yield self.receive()

    def __enter__(self) -> "Frames":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
