#!/usr/bin/python3
"""Times the viewer, kinectctl and both libraries, a crowd of subscribers, and a cut link."""
import json
import subprocess
import time

import zmq

from common import median, percentile, print_table

from browser import Browser
from client_rig import SMALL, Publisher, Viewer, detections_message, table_daemon
from harness import DEADLINE_S, Sandbox, program
from namespaces import may_make_hosts, two_hosts
from usage import cpu_s

import kinectd

WINDOW_S = 4
SLEEP_S = 10
CUT_S = 6
COVARIANCE = [0.0001234567] * 36
COUNT_DRAWN = """
window.drawn = 0;
new MutationObserver(changes => drawn += changes.length).observe(picture, {attributeFilter: ["data-frame"]});
"""


def time_viewer(sandbox):
    daemon = table_daemon(sandbox, source="simulator", detectors="objects,furniture")
    daemon.subscribe("detections.").receive()

    def measure(name, viewer=None, page=None):
        def counters():
            return (
                time.monotonic(),
                page.execute_script("return drawn") if page else 0,
                daemon.status()["detectors"]["objects"]["messages"],
                100 * cpu_s(daemon.pid),
                100 * cpu_s(viewer.process.pid) if viewer else 0,
            )

        before = counters()
        time.sleep(WINDOW_S)
        elapsed_s, *counts = (after - first for after, first in zip(counters(), before))
        return [name, *(count / elapsed_s for count in counts)]

    rows = [measure("no viewer")]
    with Viewer(sandbox, daemon) as viewer:
        rows.append(measure("viewer, page closed", viewer))
        with Browser() as page:
            page.show(viewer.url)
            page.execute_script(COUNT_DRAWN)
            time.sleep(1)
            rows.append(measure("page open in headless Chromium", viewer, page))
    print_table(["simulator, 640x480", "page fps", "objects Hz", "daemon % of a core", "viewer %"], rows)


def time_status(sandbox):
    daemon = table_daemon(sandbox)
    times_ms = []
    for _ in range(100):
        began = time.perf_counter()
        subprocess.run(
            [program("kinectctl"), "--runtime-dir", daemon.runtime_dir, "status"],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        times_ms.append(1000 * (time.perf_counter() - began))
    print_table(
        ["start to exit", "median ms", "p99 ms"],
        [["kinectctl status", median(times_ms), percentile(times_ms, 99)]],
    )


def messages_per_second(publisher, messages, read_all):
    publisher.await_subscriptions(1)
    began = time.perf_counter()
    for message in messages:
        publisher.socket.send(message)
    read_all()
    return len(messages) / (time.perf_counter() - began)


def time_libraries(sandbox):
    rows = []
    for size, count in (1, 10_000), (5, 10_000), (80, 500):
        message = detections_message(labels=["mug"] * size)
        for found in message["detections"]:
            found["covariance"] = COVARIANCE
        messages = [
            f"detections.objects {json.dumps(message | {'seq': seq})}".encode() for seq in range(count)
        ]
        with Publisher(sandbox) as publisher, kinectd.Subscriber(
            publisher.endpoint, detectors="objects"
        ) as subscriber:
            in_python = messages_per_second(
                publisher, messages, lambda: all(subscriber.receive(DEADLINE_S) for _ in messages)
            )
        with Publisher(sandbox) as publisher, subprocess.Popen(
            [program("kinectctl"), "watch", "--json", "--count", str(count), "--publish", publisher.endpoint],
            stdout=subprocess.DEVNULL,
        ) as watch:
            rows.append([size, in_python, messages_per_second(publisher, messages, watch.wait)])
    print_table(["detections a message", "Python, messages/s", "C (kinectctl watch --json)"], rows)


def time_crowd(sandbox):
    daemon = table_daemon(sandbox)
    for _ in range(10):
        daemon.subscribe("detections.", rcvhwm=1)
    numbers = {daemon.subscribe("detections.").socket: [] for _ in range(90)}
    with kinectd.Subscriber(daemon.publish, newest_only=True) as sleeper:
        sleeper.receive(DEADLINE_S)
        end_s = time.monotonic() + SLEEP_S
        while time.monotonic() < end_s:
            for socket in zmq.select(list(numbers), [], [], 0.01)[0]:
                numbers[socket].append(json.loads(socket.recv().partition(b" ")[2])["seq"])
        age_ms = 1000 * sleeper.receive(DEADLINE_S).age_s
    lost = sum(got[-1] - got[0] + 1 - len(got) for got in numbers.values())
    print_table(
        ["90 readers beside 10 stalled: messages read", "lost", f"newest-only after {SLEEP_S} s: age ms"],
        [[sum(map(len, numbers.values())), lost, age_ms]],
    )


def time_cut_link(sandbox):
    key = sandbox.folder / "both"
    sandbox.run("kinectctl", "keygen", key)
    frames, own_key = "tcp://10.0.0.1:5571", ("--key", f"{key}.key_secret")
    with two_hosts() as hosts:
        with hosts[0].entered():
            sandbox.daemon(
                "--source",
                SMALL,
                "--detectors",
                "none",
                "--frames",
                frames,
                *own_key,
                "--client-keys",
                f"{key}.key",
            )
        with hosts[1].entered():
            worker = table_daemon(sandbox, *own_key, "--server-key", f"{key}.key", source=frames)
        subscriber, rows = worker.subscribe("detections."), []
        subscriber.receive()
        for cut_s in 1, CUT_S:
            hosts[0].plug(False)
            time.sleep(cut_s)
            subscriber.drain(0)
            hosts[0].plug(True)
            began = time.monotonic()
            subscriber.receive()
            rows.append([cut_s, time.monotonic() - began])
    print_table(["link cut for s", "detections again after s"], rows)


if __name__ == "__main__":
    for benchmark in [time_viewer, time_status, time_libraries, time_crowd] + [
        time_cut_link
    ] * may_make_hosts():
        with Sandbox() as made:
            benchmark(made)
