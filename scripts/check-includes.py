#!/usr/bin/python3
"""Checks that includes point one way, and that each library stays behind its seam."""
import re
import sys
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parents[1]
STACK = ["protocol", "base", "vision", "formats", "sources", "pipeline"]
SEES = {layer: STACK[:place + 1] for place, layer in enumerate(STACK)} | {
    "service": STACK + ["service"],
    "main.c": STACK + ["service"],
    "lab": STACK + ["lab"],
    "library": STACK[:STACK.index("sources")] + ["library"],
    "ros2": ["protocol", "clients", "base", "formats", "ros2"],
    "clients": ["protocol", "clients"],
}
# Vision takes arrays and gives detections: it knows no sockets, JSON or files.
VISION_SEES_OF_PROTOCOL = {"protocol/detection.h", "protocol/error.h", "protocol/message.h"}
# Each part of vision sees those before it. Teaching comes last, as it runs the detector to check a lesson.
VISION = ["findings.h", "sensor", "render", "models", "objects", "furniture", "world", "teach", "detector.h",
          "detector.c"]
SEAMS = {
    "assimp": ("daemon/lab/",),
    "dds": ("daemon/ros2/dds/",),
    "libfreenect": ("daemon/sources/kinect",),
    "libusb": ("daemon/sources/kinect",),
    "microhttpd": ("clients/",),
    "zmq": ("protocol/", "clients/", "daemon/service/", "daemon/sources/remote", "daemon/sources/feed"),
}


def faults(path: Path) -> Iterator[str]:
    layer = path.parts[1] if path.parts[0] == "daemon" else path.parts[0]
    for header in re.findall(r'^#include ["<](.+)[">]', (ROOT / path).read_text(), re.MULTILINE):
        target = header.split("/")[0]
        if target in SEES and target not in SEES[layer]:
            yield f"{path} includes {header}, but {layer} may not see {target}"
        if layer == "vision" and target == "protocol" and header not in VISION_SEES_OF_PROTOCOL:
            yield f"{path} includes {header}, but vision knows only detections and errors"
        if layer == target == "vision" and VISION.index(header.split("/")[1]) > VISION.index(path.parts[2]):
            yield f"{path} includes {header}, which comes after it in vision"
        for library, homes in SEAMS.items():
            if header.startswith(library) and not str(path).startswith(homes):
                yield f"{path} includes {header}, which belongs in {', '.join(homes)}"


def main() -> None:
    paths = [path.relative_to(ROOT) for top in ("protocol", "daemon", "clients")
             for path in sorted((ROOT / top).rglob("*.[ch]"))]
    sys.exit("\n".join(fault for path in paths for fault in faults(path)) or None)


if __name__ == "__main__":
    main()
