#!/usr/bin/env python3
"""Prints speeds that take a wheeled robot to the nearest chair. The daemon needs its --mount."""

import argparse
import math
import sys

import kinectd

STAND_OFF_M = 0.8
TOP_SPEED_M_S = 0.4
GAIN_PER_S = 0.8
SILENCE_S = 1.0


def drive(forward_m_s: float, left_rad_s: float, why: str) -> None:
    """A real robot sends these to its wheels."""
    print(f"forward {forward_m_s:.2f} m/s, left {left_rad_s:+.2f} rad/s: {why}", flush=True)


def steer(update: kinectd.Update, rehearsing: bool) -> tuple[float, float, str]:
    if update.capture.source != "live" and not rehearsing:
        return 0, 0, "the source is not live"
    if update.stale or update.quality != "ok":
        return 0, 0, "blind"
    chairs = [chair.base.box3d.center[:2] for chair in update.detections if chair.base]
    if not chairs:
        return 0, 0, "no chair in view"
    ahead_m, left_m = min(chairs, key=lambda place: math.hypot(*place))
    distance_m, bearing_rad = math.hypot(ahead_m, left_m), math.atan2(left_m, ahead_m)
    speed_m_s = min(GAIN_PER_S * max(distance_m - STAND_OFF_M, 0), TOP_SPEED_M_S)
    return speed_m_s * max(math.cos(bearing_rad), 0), GAIN_PER_S * bearing_rad, f"chair at {distance_m:.2f} m"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--publish", help="the daemon's endpoint")
    parser.add_argument("--rehearse", action="store_true", help="also steer by a replay or the simulator")
    arguments = parser.parse_args()
    with kinectd.Subscriber(kinectd.Address(publish=arguments.publish), detectors="furniture",
                            labels="chair", newest_only=True) as subscriber:
        while True:
            try:
                update = subscriber.receive(SILENCE_S)
            except TimeoutError:
                drive(0, 0, "the daemon is silent")
                continue
            if not update.base:
                sys.exit("start kinectd with --mount X,Y,Z,ROLL,PITCH,YAW")
            drive(*steer(update, arguments.rehearse))


if __name__ == "__main__":
    main()
