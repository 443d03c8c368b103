#!/usr/bin/python3
"""Runs kinectd on an emulated Kinect through replugs, lessons, reloads, recordings and subscribers that come
and go, with the ROS 2 node. It fails if memory, threads or descriptors grow, a lesson is lost, or
results come later and later."""

import argparse
import json
import os
import signal
import time
from pathlib import Path
from statistics import median_low

import numpy as np

from emulator import DEPTH
from harness import Sandbox, wait_until
from kinect_rig import Rig, Table, resources, stamp_s, wait_frames, wait_state
from ros2_rig import Graph

KEPT_LESSONS = 1
ROUNDS_TO_SETTLE = 3
SAMPLED_MESSAGES = 30
ROS_TOPICS = "/kinectd/boxes/objects", "/kinectd/boxes/world"

# What sums up a third of the run, and how far the last third may lie above the first. A busy machine can only
# add to a delay, so the least one shows a drift of the daemon's own.
MEASURES = {"memory_kb": (median_low, 16000), "threads": (median_low, 0), "descriptors": (median_low, 0),
            "latency_ms": (min, 5), "age_ms": (min, 10), "bridge_memory_kb": (median_low, 4000)}


class Soak:
    def __init__(self, sandbox, *options):
        self.sandbox, self.rig, self.table = sandbox, Rig(sandbox), Table(sandbox)
        self.unit = self.rig.kinect(table=self.table)
        self.arguments = [*self.table.options, "--learn-time", 0.3, *options]
        self.daemon = self.rig.daemon(*self.arguments, detectors="objects,furniture")
        self.lessons, self.rounds = [], 0
        wait_state(self.daemon, "streaming")

    def do(self, command, **fields):
        """Asks, and sees the job through if there is one."""
        job = self.daemon.ask(command, **fields).get("job")
        if job is not None:
            ended = wait_until(lambda: [each for each in self.daemon.status()["jobs"]
                                        if each["id"] == job and each["state"] != "running"], command, 300)
            assert ended[0]["state"] == "done", ended

    def check_lessons(self, daemon):
        taught = [model["label"] for model in daemon.ask("models")["models"] if model["origin"] == "taught"]
        assert sorted(taught) == sorted(self.lessons)

    def replug(self):
        self.daemon.ask("led", colour="green")
        reconnects = self.daemon.status()["capture"]["reconnects"]
        self.unit.unplug()
        wait_state(self.daemon, "absent")
        self.unit.plug()
        self.daemon.wait_status(lambda status: status["capture"]["reconnects"] > reconnects)

    def teach(self):
        """Between two reloads, neither of which may cost a lesson."""
        self.lessons.append(f"lesson{self.rounds}")
        self.daemon.process.send_signal(signal.SIGHUP)
        self.do("learn", name=self.lessons[-1], box=self.table.truth["carton"]["box2d"])
        if len(self.lessons) > KEPT_LESSONS:
            self.do("forget", name=self.lessons.pop(0), purge=True)
        self.do("reload")
        self.check_lessons(self.daemon)

    def record_through_faults(self):
        path = Path(self.daemon.ask("record_start", name=f"round{self.rounds}")["file"])
        self.unit.set(lossy=DEPTH, loss_every=5, loss_first=self.rounds % 242, loss_length=2)
        wait_frames(self.daemon, 10)
        self.unit.lossy = 0
        self.replug()
        self.daemon.wait_status(lambda status: status["recording"]["frames"] > 0)
        self.do("record_stop")
        self.sandbox.run("kinectlab", "info", path)
        path.unlink()

    def sample(self):
        """The least delays, and what the daemon holds."""
        subscriber = self.daemon.subscribe("detections.objects")
        delays_ms = []
        for _ in range(SAMPLED_MESSAGES):
            message = subscriber.receive()
            delays_ms.append((message["latency_ms"], 1000 * (time.time() - stamp_s(message))))
            assert "teapot" in {found["label"] for found in message["detections"]}
        held = resources(self.daemon.pid)
        subscriber.close()
        return dict(held, **dict(zip(("latency_ms", "age_ms"), np.min(delays_ms, axis=0).round(2))))

    def run_round(self):
        self.rounds += 1
        # Only the first is ever read.
        visitors = [self.sandbox.subscribe(self.daemon.frames, topic, rcvhwm=2)
                    for topic in ("frames.compact", "frames.filled")] + [self.daemon.subscribe(rcvhwm=2)]
        visitors[0].receive()
        self.record_through_faults()
        for visitor in visitors:
            visitor.close()
        self.teach()

    def finish(self):
        assert self.daemon.stop() == 0, self.daemon.log
        self.check_lessons(self.rig.daemon(*self.arguments))


def sample_bridge(bridge, peer):
    """Every topic must still arrive."""
    peer.events.clear()
    for topic in ROS_TOPICS:
        peer.wait(topic)
    return {"bridge_memory_kb": resources(bridge.process.pid)["memory_kb"]}


def judge(samples):
    """Prints the first and last thirds side by side, and returns the names of what grew."""
    settled = samples[ROUNDS_TO_SETTLE:]
    third = len(settled) // 3
    grown = []
    print("| Measure | First third | Last third |\n| --- | --- | --- |")
    for name, (sum_up, allowed) in MEASURES.items():
        early, late = (sum_up(sample[name] for sample in part)
                       for part in (settled[:third], settled[-third:]))
        print(f"| {name} | {early} | {late} |")
        grown += [name] * int(late > early + allowed)
    return grown


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--samples", type=argparse.FileType("w", 1), default=os.devnull,
                        help="write each round's readings here, as JSON Lines")
    options = parser.parse_args()
    with Sandbox() as sandbox, Graph(sandbox) as graph:
        soak, samples = Soak(sandbox), []
        bridge, peer = graph.bridge(soak.daemon.runtime_dir), graph.peer()
        for topic in ROS_TOPICS:
            peer.subscribe(topic, "vision_msgs/msg/Detection3DArray")
        end = time.monotonic() + 60 * options.minutes
        while time.monotonic() < end or len(samples) < 2 * ROUNDS_TO_SETTLE:
            soak.run_round()
            samples.append(soak.sample() | sample_bridge(bridge, peer))
            print(json.dumps(samples[-1]), file=options.samples)
        capture = soak.daemon.status()["capture"]
        soak.finish()
    print(f"{soak.rounds} lessons, none lost; {capture['reconnects']} replugs; {capture['frames']} frames\n")
    if grown := judge(samples):
        raise SystemExit(f"these grew: {', '.join(grown)}")


if __name__ == "__main__":
    main()
