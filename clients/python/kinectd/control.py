"""Requests to a daemon."""

import base64
import time
from typing import Literal

import numpy.typing as npt

from . import link
from .link import Address, Refused
from .messages import Box2D, Json, Pose, Update, read_detection, read_update, write_pose, write_time

JOB_POLL_S = 0.05
STALE_AFTER_S = 1.0


class Control:
    """Safe from any thread. Methods raise Refused, NoDaemon, PermissionError or TimeoutError.

    Each returns when its work is done. To leave a job running, use request().
    """

    def __init__(self, address: Address | str = Address(), *, timeout_s: float = link.TIMEOUT_S) -> None:
        self._address = Address(control=address) if isinstance(address, str) else address
        self._timeout_s = timeout_s

    def request(self, command: str, **fields: object) -> Json:
        """The reply to any command of the protocol."""
        return link.request(self._address, {"command": command, **fields}, self._timeout_s)

    def wait(self, reply: Json) -> Json:
        """Returns the reply, once the job that it names, if any, is done."""
        while "job" in reply:
            job = next((job for job in self.status()["jobs"] if job["id"] == reply["job"]), None)
            if job is None or job["state"] in ("failed", "cancelled"):
                raise Refused("failed", job["message"] if job else "the daemon no longer knows the job")
            if job["state"] == "done":
                break
            time.sleep(JOB_POLL_S)
        return reply

    def status(self) -> Json:
        return self.request("status")

    def world(self) -> Update:
        """What is remembered now."""
        json = self.request("world")
        return read_update(json, [read_detection(found) for found in json["detections"]], 0, STALE_AFTER_S)

    def get(self, key: str) -> str:
        return str(self.request("get", key=key)["settings"][0]["value"])

    def set(self, key: str, value: str | float | bool) -> None:
        self.wait(self.request("set", key=key, value=value))

    def reload(self) -> None:
        self.wait(self.request("reload"))

    def labels(self) -> list[str]:
        return [model["label"] for model in self.request("models")["models"]]

    def learn(self, name: str, box: tuple[int, int, int, int] | None = None,
              mode: Literal["new", "add", "replace"] = "new") -> None:
        """Teaches the object ahead, or the one in the box of x, y, width and height."""
        where = {"box": Box2D(*box)._asdict()} if box else {}
        self.wait(self.request("learn", name=name, mode=mode, **where))

    def learn_done(self) -> None:
        """Ends a lesson's gathering, and keeps its views."""
        self.wait(self.request("learn_done"))

    def learn_cancel(self) -> None:
        self.request("learn_cancel")

    def forget(self, name: str, purge: bool = False) -> None:
        self.wait(self.request("forget", name=name, purge=purge))

    def versions(self, name: str) -> list[Json]:
        return list(self.request("versions", name=name)["versions"])

    def restore(self, name: str, number: int | None = None) -> None:
        """Brings back that version, or the one before the present."""
        self.wait(self.request("restore", name=name, **({} if number is None else {"number": number})))

    def rename(self, name: str, to: str) -> None:
        self.wait(self.request("rename", name=name, to=to))

    def thumbnail(self, name: str) -> bytes:
        """A PNG file."""
        return base64.b64decode(self.request("thumbnail", name=name)["png"])

    def record_start(self, name: str) -> str:
        """Returns the file's path on the daemon's machine."""
        return str(self.request("record_start", name=name)["file"])

    def record_stop(self) -> Json:
        return dict(self.wait(self.request("record_stop"))["recording"])

    def record_save(self, name: str) -> str:
        """Keeps the last seconds from the ring buffer, and returns the file's path."""
        return str(self.wait(self.request("record_save", name=name))["file"])

    def record_list(self) -> list[Json]:
        return list(self.request("record_list")["recordings"])

    def pause(self) -> None:
        self.request("pause")

    def resume(self) -> None:
        self.request("resume")

    def step(self) -> None:
        self.request("step")

    def seek(self, seconds: float) -> None:
        self.request("seek", seconds=seconds)

    def hold(self, seconds: float) -> None:
        """For that long, a replay that ends stays open at its last frame."""
        self.request("hold", seconds=seconds)

    def send_pose(self, stamp_ns: int, camera_to_world: Pose | npt.ArrayLike,
                  frame_id: str | None = None) -> None:
        """Where the camera was at a time on the clock of the frames' stamps. `frame_id` names the world."""
        named = {"frame_id": frame_id} if frame_id else {}
        self.request("pose", stamp=write_time(stamp_ns), pose=write_pose("camera_to_world", camera_to_world),
                     **named)

    def tilt(self, degrees: float) -> None:
        self.request("tilt", degrees=degrees)

    def led(self, colour: str) -> None:
        self.request("led", colour=colour)
