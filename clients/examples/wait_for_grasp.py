#!/usr/bin/env python3
"""Waits until an object has held still, and prints its pose as JSON: in the robot's frame, given a mount."""

import argparse
import json
import math
import sys
import time

import kinectd

STEADY_S = 0.5
STEADY_M = 0.005
STEADY_RAD = math.radians(5)


def is_near(a: kinectd.Pose, b: kinectd.Pose) -> bool:
    alignment = abs(sum(p * q for p, q in zip(a.orientation, b.orientation)))
    return math.dist(a.position, b.position) < STEADY_M and alignment > math.cos(STEADY_RAD / 2)


def wait_for_pose(subscriber: kinectd.Subscriber, timeout_s: float,
                  rehearsing: bool) -> tuple[str, kinectd.Pose]:
    """Raises TimeoutError, with the cause, if no track keeps its pose for STEADY_S."""
    end_s = time.monotonic() + timeout_s
    resting: dict[int, tuple[float, kinectd.Pose]] = {}  # by track: its age when it came to rest, and where
    heard = fresh = seen = False
    while time.monotonic() < end_s:
        try:
            update = subscriber.receive(end_s - time.monotonic())
        except TimeoutError:
            break
        heard, fresh, seen = True, fresh or not update.stale, seen or bool(update.detections)
        before, resting = {} if update.restarted else resting, {}
        if update.capture.source != "live" and not rehearsing:
            sys.exit(f"the source is the {update.capture.source}, not a camera; give --rehearse to go on")
        if update.stale:
            continue
        for found in update.detections:
            pose = (found.base or found).smoothed
            if not found.track or not pose:
                continue
            since_s, first = before.get(found.track, (found.age_s, pose))
            resting[found.track] = (since_s, first) if is_near(first, pose) else (found.age_s, pose)
            if found.age_s - resting[found.track][0] >= STEADY_S:
                return (update.base or update.capture).frame_id, pose
    raise TimeoutError("no daemon looked for it" if not heard else "every message was stale" if not fresh
                       else "it never held still" if seen else "it was never in view")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("label")
    parser.add_argument("--publish", help="the daemon's endpoint")
    parser.add_argument("--timeout", type=float, default=30, help="in seconds")
    parser.add_argument("--rehearse", action="store_true", help="also accept a replay or the simulator")
    arguments = parser.parse_args()
    with kinectd.Subscriber(kinectd.Address(publish=arguments.publish), detectors="objects",
                            labels=arguments.label, newest_only=True) as subscriber:
        try:
            frame_id, pose = wait_for_pose(subscriber, arguments.timeout, arguments.rehearse)
        except TimeoutError as cause:
            sys.exit(f"no {arguments.label} to grasp within {arguments.timeout:g} s: {cause}")
    print(json.dumps({"frame_id": frame_id, **pose._asdict()}))


if __name__ == "__main__":
    main()
