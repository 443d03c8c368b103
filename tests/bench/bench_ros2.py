#!/usr/bin/python3
"""Times kinectd-ros2 against Fast DDS on loopback, and frames from a program."""
import time

from common import median, percentile, print_table

import bags
from client_rig import fed_daemon, scene_frames
from harness import Sandbox
from ros2_rig import Graph, camera_messages, decoded, send_until
from stored import NS_PER_S

import kinectd

SIZES = "640x480", "1280x720"
FRAME_COUNT, RATE_HZ = 120, 30
BOXES = "/kinectd/boxes/objects"


def ns_of(stamp):
    return stamp["sec"] * NS_PER_S + stamp["nanosec"]


def paced():
    began_s = time.monotonic()
    for number in range(FRAME_COUNT):
        time.sleep(max(began_s + number / RATE_HZ - time.monotonic(), 0))
        yield time.time_ns()


def time_bridge(sandbox, size):
    """The way in includes the peer's own serialising, and the way out its deserialising."""
    messages = camera_messages(scene_frames(sandbox, size)[1][0])
    with Graph(sandbox) as graph:
        daemon, peer = fed_daemon(sandbox), graph.peer()
        graph.bridge(daemon.runtime_dir, "--depth-topic", bags.DEPTH, "--colour-topic", bags.COLOUR)
        peer.subscribe(BOXES, "vision_msgs/msg/Detection3DArray")
        subscriber = daemon.subscribe("detections.objects")
        send_until(peer, messages, lambda: len(peer.heard("sample")) > 10)
        subscriber.drain()
        before = daemon.status()["capture"]["frames"]
        for stamp_ns in paced():
            for message in messages:
                peer.send(message, stamp_ns)
        published = [message for _, message in subscriber.drain()]
        fed = daemon.status()["capture"]["frames"] - before
        samples = peer.heard("sample")
    heard_ns = {
        ns_of(boxes["header"]["stamp"]): one["at_ns"] for one, boxes in zip(samples, decoded(samples))
    }
    in_ms = [(ns_of(one["sent"]) - ns_of(one["stamp"])) / 1e6 - one["latency_ms"] for one in published]
    out_ms = [(heard_ns[ns_of(one["stamp"])] - ns_of(one["sent"])) / 1e6 for one in published]
    return [size, fed, len(published), median(in_ms), median(out_ms), percentile(out_ms, 99)]


def time_feeder(sandbox, size):
    [frame], times_ms = scene_frames(sandbox, size)[1], []
    with kinectd.Feeder(kinectd.Address(runtime_dir=fed_daemon(sandbox).runtime_dir)) as feeder:
        for stamp_ns in paced():
            feeder.send(frame.depth_mm, frame.rgb, frame.intrinsics)
            times_ms.append((time.time_ns() - stamp_ns) / 1e6)
    return [size, median(times_ms), percentile(times_ms, 99)]


def rows_of(measure):
    for size in SIZES:
        with Sandbox() as sandbox:
            yield measure(sandbox, size)


if __name__ == "__main__":
    print_table(
        [
            f"{FRAME_COUNT} frames at {RATE_HZ} Hz",
            "reach the daemon",
            "searched",
            "publisher to daemon, ms",
            "daemon to subscriber, ms",
            "its p99",
        ],
        list(rows_of(time_bridge)),
    )
    print_table(["Feeder.send", "median ms", "p99 ms"], list(rows_of(time_feeder)))
