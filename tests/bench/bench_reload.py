#!/usr/bin/python3
"""What a start, a reload and each change of one model cost, beside many copies of a model."""
import argparse
import time
from pathlib import Path

import common
from harness import ROOT, Sandbox, wait_until
from taught_room import finished_job, store_relabelled
from usage import cpu_s


def start(sandbox):
    began = time.monotonic()
    daemon = sandbox.daemon("--source", "simulator:mug", "--detectors", "objects", "--wait-for-subscriber",
                            wait=False)
    wait_until(lambda: "publishing on" in daemon.log, "the start", deadline_s=3600)
    return daemon, (time.monotonic() - began, cpu_s(daemon.pid))


def time_request(daemon, command, **fields):
    began, cpu_before_s = time.monotonic(), cpu_s(daemon.pid)
    reply = daemon.ask(command, **fields)
    assert "job" not in reply or finished_job(daemon, reply)["state"] == "done"
    return time.monotonic() - began, cpu_s(daemon.pid) - cpu_before_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--model", type=Path, default=ROOT / "tests/fixtures/objects-v1/carton.kdm")
    options = parser.parse_args()
    with Sandbox() as sandbox:
        for number in range(options.count):
            store_relabelled(options.model, sandbox.state_dir / f"models/copy{number}.kdm", f"copy{number}")
        figures = {}
        daemon, figures["cold start"] = start(sandbox)
        daemon.stop()
        daemon, figures["warm start"] = start(sandbox)
        figures["status"] = time_request(daemon, "status")
        figures["idle reload"] = time_request(daemon, "reload")
        figures["forget"] = time_request(daemon, "forget", name="copy0")
        figures["restore"] = time_request(daemon, "restore", name="copy0")
        figures["rename"] = time_request(daemon, "rename", name="copy0", to="other")
        daemon.ask("step")
        daemon.subscribe("detections.").receive()
        figures["learn, from a paused frame"] = time_request(daemon, "learn", name="mug")
        common.print_table([f"{options.count} objects, {daemon.status()['memory_mb']:.0f} MB", "s", "CPU s"],
                           [[name, *figure] for name, figure in figures.items()])


if __name__ == "__main__":
    main()
