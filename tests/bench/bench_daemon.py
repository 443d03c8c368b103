#!/usr/bin/python3
"""The daemon as a subscriber sees it: rates, latency, CPU, memory, the time to start, and idling."""
import argparse
import json
import os
import threading
import time

import common
from harness import Sandbox
from real_objects import teach_views
from usage import cpu_s, peak_mb

WARM_UP_S = 0.7
SIMULATED_OBJECTS = {1: "mug", 2: "carton", 3: "bottle", 4: "teapot"}


def film(sandbox, variant, seconds):
    """A recording, so that the simulator's rendering is not timed with the daemon."""
    path = sandbox.new_path("film").with_suffix(".mcap")
    sandbox.run("kinectlab", "convert", f"simulator:{variant}", path, "--end", seconds)
    return path


def listen(subscriber, seconds):
    """For each detector, the time from each frame's arrival in the daemon to its message's arrival here."""
    latencies_ms, end = {}, time.monotonic() + seconds
    while (left_s := end - time.monotonic()) > 0 and subscriber.socket.poll(left_s * 1000):
        text, now_s = subscriber.socket.recv(), time.time()
        message = json.loads(text.partition(b" ")[2])
        transit_ms = 1000 * (now_s - message["sent"]["sec"] - message["sent"]["nanosec"] / 1e9)
        latencies_ms.setdefault(message["detector"], []).append(message["latency_ms"] + transit_ms)
    return latencies_ms


def view(sandbox, daemon):
    """Takes frames as the viewer does, until the daemon ends."""
    socket = sandbox.subscribe(daemon.frames, "frames.filled").socket

    def take():
        while socket.poll(500) or daemon.process.poll() is None:
            if socket.poll(0):
                socket.recv(copy=False)

    thread = threading.Thread(target=take)
    thread.start()
    return thread


def stream(sandbox, source, models, seconds, viewed=False):
    """The figures of a daemon that plays the source, by their headings."""
    daemon = sandbox.daemon("--source", source, "--loop", "--models", models)
    viewer = view(sandbox, daemon) if viewed else None
    subscriber = daemon.subscribe("detections.")
    listen(subscriber, WARM_UP_S)
    before_s = cpu_s(daemon.pid)
    latencies_ms = listen(subscriber, seconds)
    objects, furniture = latencies_ms["objects"], latencies_ms.get("furniture", [])
    row = {"Objects, Hz": len(objects) / seconds, "Median latency, ms": common.median(objects),
           "p99, ms": common.percentile(objects, 99), "Furniture, Hz": len(furniture) / seconds,
           "Its p99, ms": common.percentile(furniture, 99) if furniture else None,
           "Cores used": (cpu_s(daemon.pid) - before_s) / seconds, "Peak MB": peak_mb(daemon.pid)}
    daemon.stop()
    if viewer:
        viewer.join()
    return row


def start_and_stop_s(sandbox, source, models):
    """From the launch to the first detection of an object, and from SIGTERM to the exit."""
    start = time.monotonic()
    daemon = sandbox.daemon("--source", source, "--loop", "--models", models, wait=False)
    subscriber = daemon.subscribe("detections.objects", reconnect_ivl=2)
    subscriber.receive(where=lambda message: message["detections"])
    found = time.monotonic()
    daemon.stop()
    return found - start, time.monotonic() - found


def idle_percent(sandbox, models, seconds):
    daemon = sandbox.daemon("--source", "kinect:ABSENT", "--models", models)
    time.sleep(WARM_UP_S)
    before_s = cpu_s(daemon.pid)
    time.sleep(seconds)
    percent = 100 * (cpu_s(daemon.pid) - before_s) / seconds
    daemon.stop()
    return percent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="listen six times as long")
    scale = 6 if parser.parse_args().long else 1
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    lessons, kitchen = common.dataset("tabletop/teach"), common.dataset("kitchen")
    with Sandbox() as sandbox:
        tabletop = teach_views(sandbox, lessons)
        room = sandbox.new_path("room")
        sandbox.run("kinectlab", "convert", "simulator:room", room, "--end", 0.1)
        simulated = teach_views(sandbox, room, SIMULATED_OBJECTS)

        rows = {"kitchen, 11 objects": stream(sandbox, kitchen, tabletop, 12 * scale),
                "the same, frames subscribed": stream(sandbox, kitchen, tabletop, 4 * scale, viewed=True)}
        for variant in "room,320x240", "room,1280x960", "wall", "clutter":
            rows[f"simulated {variant}, 4 objects"] = stream(sandbox, film(sandbox, variant, 2), simulated,
                                                             3 * scale)
        common.print_table(["Two cores, both lanes", *next(iter(rows.values()))],
                           [[title, *row.values()] for title, row in rows.items()])

        starts_s, stops_s = zip(*(start_and_stop_s(sandbox, lessons, tabletop) for _ in range(5)))
        common.print_table(["With 11 objects", "Figure"],
                           [["start to first detection, caches warm, slowest of 5, s", max(starts_s)],
                            ["SIGTERM to exit, slowest of 5, s", max(stops_s)],
                            ["idle with no sensor, % of a core", idle_percent(sandbox, tabletop, 5 * scale)]])


if __name__ == "__main__":
    main()
