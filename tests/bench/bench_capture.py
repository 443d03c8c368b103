#!/usr/bin/python3
"""Capture over the emulator: rate and CPU under packet loss, times to recover, and the cost of waiting."""
import time

from common import median, print_table
from emulator import CAMERA, COLOUR, DEPTH, KINECT_FOR_WINDOWS
from harness import Sandbox, wait_until
from kinect_rig import Rig, Table, stamp_s, wait_state
from usage import cpu_s

MEASURED_FRAMES = 120
IDLE_S = 5

# The daemon's tries grow rarer over the first 1.5 s.
ABSENCES_S = 0.05, 0.05, 0.2, 0.4, 0.8, 1.6, 2.1


def duration_s(action):
    start = time.monotonic()
    action()
    return time.monotonic() - start


def start(sandbox, table, model=1414, **switches):
    rig = Rig(sandbox)
    unit = rig.kinect(model, table, firmware=True, **switches)
    daemon = rig.daemon(*table.options, detectors="objects")
    subscriber = daemon.subscribe("detections.objects")
    subscriber.receive()
    return unit, daemon, subscriber


def measure_model(table, model, loss_ppm=0):
    with Sandbox() as sandbox:
        _, daemon, subscriber = start(sandbox, table, model, loss_ppm=loss_ppm, strict_bus=True)
        first, before_s = subscriber.receive(), cpu_s(daemon.pid, "kinect")
        messages = [subscriber.receive() for _ in range(MEASURED_FRAMES)]
        spent_s, last = cpu_s(daemon.pid, "kinect") - before_s, messages[-1]
        return [model, f"{loss_ppm / 10000:g}", f"{len(messages) / (stamp_s(last) - stamp_s(first)):.2f}",
                1000 * spent_s / (last["frame"] - first["frame"]), table.worst_error_m(messages) * 1000]


def measure_recovery(sandbox, table):
    unit, daemon, subscriber = start(sandbox, table)
    resumes_s = []
    for absence_s in ABSENCES_S:
        unit.unplug()
        time.sleep(absence_s)
        subscriber.drain(0)
        unit.plug()
        resumes_s.append(duration_s(subscriber.receive))
    starts = unit.stream_starts
    unit.silent = DEPTH | COLOUR
    reopen_s = duration_s(lambda: wait_until(lambda: unit.stream_starts > starts))
    unit.silent = 0
    wait_state(daemon, "streaming")
    unit.mute = CAMERA
    return [["replug to detections, median", median(resumes_s)], ["the same, worst", max(resumes_s)],
            ["silence to reopening", reopen_s],
            ["SIGTERM to exit, camera not answering", duration_s(daemon.stop)]]


def measure_idling(sandbox):
    daemon = Rig(sandbox).daemon(detectors="objects,furniture")
    time.sleep(2)
    before_s = cpu_s(daemon.pid)
    time.sleep(IDLE_S)
    return 100 * (cpu_s(daemon.pid) - before_s) / IDLE_S


def main():
    with Sandbox() as sandbox:
        table = Table(sandbox)
        print_table(["Model", "Packets lost, %", "Detections, Hz",
                     "Capture thread with the emulator, ms of CPU a frame", "Worst position error, mm"],
                    [measure_model(table, model, loss_ppm)
                     for model, loss_ppm in ((1414, 0), (1473, 1000), (KINECT_FOR_WINDOWS, 10000))])
        print_table(["Recovery", "s"], measure_recovery(sandbox, table))
        print_table(["With no Kinect", "% of a core"], [["kinectd", measure_idling(sandbox)]])


if __name__ == "__main__":
    main()
