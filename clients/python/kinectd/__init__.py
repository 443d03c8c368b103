"""Detections, frames and control from kinectd.

    for update in kinectd.Subscriber(labels=["mug"], newest_only=True):
        for mug in update.detections:
            print(mug.box3d.center)

Lengths are metres and times seconds. One thread at a time may use each Subscriber and each Frames.
"""

from .control import Control
from .feeder import Feeder
from .frames import Frame, Frames
from .labels import LabelWarning
from .link import Address, NoDaemon, ProtocolError, Refused
from .messages import Base, Box2D, Box3D, Camera, Capture, Detection, Place, Plane, Pose, Update, World
from .subscriber import Subscriber

__all__ = [
    "Address", "Base", "Box2D", "Box3D", "Camera", "Capture", "Control", "Detection", "Feeder", "Frame",
    "Frames", "LabelWarning", "NoDaemon", "Place", "Plane", "Pose", "ProtocolError", "Refused", "Subscriber",
    "Update", "World",
]
