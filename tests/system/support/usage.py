"""The CPU time and the peak memory of a process, while it runs or once it has ended."""

import ctypes
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

MB_PER_KIB = 1024 / 1e6


def thread_times_s(pid):
    """For each thread's id: its name, its CPU time, and the time for which it has waited for a CPU."""
    times = {}
    for task in Path(f"/proc/{pid}/task").glob("*"):
        try:
            ran_ns, waited_ns, _ = map(int, (task / "schedstat").read_text().split())
            times[task.name] = (task / "comm").read_text().strip(), ran_ns / 1e9, waited_ns / 1e9
        except (FileNotFoundError, ProcessLookupError):
            continue  # it has just ended
    return times


def cpu_s(pid, *threads):
    """Of the living threads that have these names, or else of all, living or ended."""
    if threads:
        return sum(ran_s for name, ran_s, _ in thread_times_s(pid).values() if name in threads)
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0, f"no process {pid}"
    return time.clock_gettime(clock.value)


def peak_mb(pid):
    fields = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(fields["VmHWM"].split()[0]) * MB_PER_KIB


class Usage(NamedTuple):
    seconds: float
    cpu_s: float
    peak_mb: float
    stdout: str


def run(command, env=None):
    """Through GNU time, because a child of Python starts with Python's own peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.monotonic()
        done = subprocess.run(["time", "-f", "%U %S %M", "-o", report.name, *map(str, command)], env=env,
                              capture_output=True, text=True)
        seconds = time.monotonic() - start
        assert done.returncode == 0, done.stderr
        user_s, system_s, peak_kib = map(float, report.read().split())
    return Usage(seconds, user_s + system_s, peak_kib * MB_PER_KIB, done.stdout)
