"""ROS 2's message types, from rosbags' copy of their definitions.

    ros2_types.py idl                   prints the types that the Fast DDS peer uses, as IDL
    ros2_types.py hashes                prints their type hashes, as JSON
    ros2_types.py decode DISTRIBUTION   turns lines of JSON with a `type` and hexadecimal `cdr` into messages
"""

import json
import sys

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

# vision_msgs 4, which is no part of ROS 2 itself.
DETECTION = "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox{} bbox\nstring id"
VISION = {
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
    "Point2D": "float64 x\nfloat64 y",
    "Pose2D": "Point2D position\nfloat64 theta",
    "BoundingBox2D": "Pose2D center\nfloat64 size_x\nfloat64 size_y",
    "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    "Detection2D": DETECTION.format("2D"),
    "Detection3D": DETECTION.format("3D"),
    "Detection2DArray": "std_msgs/Header header\nDetection2D[] detections",
    "Detection3DArray": "std_msgs/Header header\nDetection3D[] detections",
}
USED = [
    "diagnostic_msgs/msg/DiagnosticArray", "rmw_dds_common/msg/ParticipantEntitiesInfo",
    "sensor_msgs/msg/CameraInfo", "sensor_msgs/msg/CompressedImage", "sensor_msgs/msg/Image",
    "sensor_msgs/msg/PointCloud2", "std_msgs/msg/String", "tf2_msgs/msg/TFMessage",
    "vision_msgs/msg/Detection2DArray", "vision_msgs/msg/Detection3DArray",
    "visualization_msgs/msg/MarkerArray",
]
GID = "rmw_dds_common/msg/Gid"
IDL_NAMES = {"bool": "boolean", "byte": "octet", "char": "octet", "uint8": "octet", "float32": "float",
             "float64": "double"}


def store_of(distribution):
    store = get_typestore(Stores[f"ROS2_{distribution.upper()}"])
    for name, text in VISION.items():
        store.register(get_types_from_msg(text, f"vision_msgs/msg/{name}"))
    return store


def declare(store, name, done):
    """Prints a type after those that it uses, and returns its name as DDS knows it."""
    package, _, short = name.split("/")

    def spell(kind, detail):
        return declare(store, detail, done) if kind == Nodetype.NAME else IDL_NAMES.get(detail[0], detail[0])

    if name not in done:
        done.add(name)
        members = []
        for field, (kind, detail) in store.fielddefs[name][1]:
            if kind == Nodetype.ARRAY:
                members.append(f"{spell(*detail[0])} {field}_[{detail[1]}];")
            elif kind == Nodetype.SEQUENCE:
                members.append(f"sequence<{spell(*detail[0])}> {field}_;")
            else:
                members.append(f"{spell(kind, detail)} {field}_;")
        print(f"module {package} {{ module msg {{ module dds_ {{ struct {short}_ {{", *members, "}; }; }; };")
    return f"{package}::msg::dds_::{short}_"


def idl():
    store, done = store_of("jazzy"), set()
    for name in USED:
        declare(store, name, done)


def hashes():
    store = store_of("jazzy")
    # rosidl turns a .msg file's char into uint8 before it hashes the type.
    store.fielddefs[GID] = get_types_from_msg("uint8[16] data", GID)[GID]
    print(json.dumps({name: store.hash_rihs01(name) for name in USED}))


def plain(value):
    if isinstance(value, np.ndarray):
        return value.tobytes().hex() if value.dtype == np.uint8 else value.tolist()
    return vars(value)


def decode(distribution):
    store = store_of(distribution)
    for sample in map(json.loads, sys.stdin):
        message = store.deserialize_cdr(bytes.fromhex(sample["cdr"]), sample["type"])
        print(json.dumps(message, default=plain), flush=True)


if __name__ == "__main__":
    {"idl": idl, "hashes": hashes, "decode": decode}[sys.argv[1]](*sys.argv[2:])
