#!/usr/bin/python3
"""The daemon as a subscriber sees it: rates, latency, CPU, memory, the time to start, and idling."""
import argparse
import json
import os
import threading
import time
from pathlib import Path

import common
from harness import Sandbox
from kinect_rig import thread_times_s
from real_objects import teach_views

WARM_UP_S = 0.7
SIMULATED_OBJECTS = {1: "mug", 2: "carton", 3: "bottle", 4: "teapot"}


def film(sandbox, variant, seconds):
    """A recording, so that the simulator's rendering is not timed with the daemon."""
    path = sandbox.new_path("film").with_suffix(".mcap")
    sandbox.run("kinectlab", "convert", f"simulator:{variant}", path, "--end", seconds)
    return path


def cpu_s(daemon):
    return sum(ran_s for _, ran_s, _ in thread_times_s(daemon.pid).values())


def peak_mb(daemon):
    fields = dict(line.split(":", 1) for line in Path(f"/proc/{daemon.pid}/status").read_text().splitlines())
    return int(fields["VmHWM"].split()[0]) * 1024 / 1e6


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


def stream(sandbox, title, source, models, seconds, viewed=False):
    daemon = sandbox.daemon("--source", source, "--loop", "--models", models)
    viewer = view(sandbox, daemon) if viewed else None
    subscriber = daemon.subscribe("detections.")
    listen(subscriber, WARM_UP_S)
    before_s = cpu_s(daemon)
    latencies_ms = listen(subscriber, seconds)
    objects, furniture = latencies_ms["objects"], latencies_ms.get("furniture", [])
    row = [title, len(objects) / seconds, common.median(objects), common.percentile(objects, 99),
           len(furniture) / seconds, common.percentile(furniture, 99) if furniture else "",
           (cpu_s(daemon) - before_s) / seconds, peak_mb(daemon)]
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
    before_s = cpu_s(daemon)
    time.sleep(seconds)
    percent = 100 * (cpu_s(daemon) - before_s) / seconds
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

        rows = [stream(sandbox, "kitchen, 11 objects", kitchen, tabletop, 12 * scale),
                stream(sandbox, "the same, with frames subscribed", kitchen, tabletop, 4 * scale,
                       viewed=True)]
        rows += [stream(sandbox, f"simulated {variant}, 4 objects", film(sandbox, variant, 0.3), simulated,
                        3 * scale)
                 for variant in ("room,320x240", "room,1280x960", "wall", "clutter")]
        common.print_table(["Two cores, both lanes", "Objects, Hz", "Median latency, ms", "p99, ms",
                            "Furniture, Hz", "p99, ms", "Cores used", "Peak MB"], rows)

        starts_s, stops_s = zip(*(start_and_stop_s(sandbox, lessons, tabletop) for _ in range(5)))
        common.print_table(["With 11 objects", "Figure"],
                           [["start to first detection, caches warm, slowest of 5, s", max(starts_s)],
                            ["SIGTERM to exit, slowest of 5, s", max(stops_s)],
                            ["idle with no sensor, % of a core", idle_percent(sandbox, tabletop, 5 * scale)]])


if __name__ == "__main__":
    main()
