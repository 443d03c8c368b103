"""Detections, frames and control from kinectd.

    for update in kinectd.Subscriber(labels=["mug"], newest_only=True):
        for mug in update.detections:
            print(mug.box3d.center)

Detector finds the same things in NumPy arrays, without a daemon.

Lengths are metres and times seconds. One thread at a time may use each Subscriber and each Frames.
"""

from .control import Control
from .detector import Detector, Sensor
from .feeder import Feeder
from .frames import Frame, Frames
from .labels import LabelWarning
from .link import Address, NoDaemon, ProtocolError, Refused
from .messages import Base, Box2D, Box3D, Camera, Capture, Detection, Place, Plane, Pose, Update, World
from .subscriber import Subscriber

__all__ = [
    "Address", "Base", "Box2D", "Box3D", "Camera", "Capture", "Control", "Detection", "Detector", "Feeder",
    "Frame", "Frames", "LabelWarning", "NoDaemon", "Place", "Plane", "Pose", "ProtocolError", "Refused",
    "Sensor", "Subscriber", "Update", "World",
]
