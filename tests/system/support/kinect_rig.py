"""What the tests, the soak and the benchmark of the Kinect source share."""

import math
import os
import time
from pathlib import Path

from emulator import Emulator, film_of_scene, film_of_wall, up_of_scene
from harness import json_lines
from usage import thread_times_s

FRAME_PERIOD_S = 0.03336925


class Rig(Emulator):
    """An emulated USB, and programs that see it."""

    def __init__(self, sandbox):
        super().__init__(sandbox.folder)
        self.sandbox = sandbox

    def kinect(self, model=1414, table=None, **switches):
        """One that looks at the table, or else at a wall."""
        if table:
            return self.add(table.film, model, table.up, **switches)
        return self.add(film_of_wall(self.sandbox.new_path("film")), model, **switches)

    def daemon(self, *arguments, detectors="none", env=None, **options):
        return self.sandbox.daemon("--detectors", detectors, *arguments, env={**self.env, **(env or {})},
                                   **options)

    def doctor(self, *arguments, env=None):
        return self.sandbox.run("kinectlab", "doctor", *arguments, env={**self.env, **(env or {})},
                                check=False)


class Table:
    """The simulator's table as a film, the truth about it, and models of the objects on it."""

    def __init__(self, sandbox):
        scene, models = sandbox.new_path("scene"), sandbox.new_path("models")
        sandbox.run("kinectlab", "convert", "simulator:still", scene, "--end", 0.1)
        self.film, self.up = film_of_scene(scene, sandbox.new_path("film")), up_of_scene(scene)
        things = json_lines((scene / "truth.jsonl").read_text())[0]["detections"]
        self.truth = {thing["label"]: thing for thing in things if "pose" in thing}
        # A daemon that is given these finds the models, and their caches warm.
        self.options = "--models", models, "--state-dir", sandbox.state_dir
        for label in self.truth:
            sandbox.run("kinectlab", "learn", label, "--mesh", scene / f"meshes/{label}.ply", *self.options)

    def worst_error_m(self, messages):
        """How far from its place any object's best detection lies. Every message must hold every object."""
        errors_m = []
        for message in messages:
            best = {found["label"]: found for found in reversed(message["detections"])}
            errors_m += [math.dist(best[label]["pose"]["position"], thing["pose"]["position"])
                         for label, thing in self.truth.items()]
        return max(errors_m)


def wait_state(daemon, state):
    return daemon.wait_status(lambda status: status["state"] == state)


def wait_frames(daemon, count):
    """The status once so many more frames have come."""
    goal = daemon.status()["capture"]["frames"] + count
    return daemon.wait_status(lambda status: status["capture"]["frames"] >= goal)


def stamp_s(message):
    return message["stamp"]["sec"] + message["stamp"]["nanosec"] / 1e9


def resources(pid):
    fields = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return {"memory_kb": int(fields["RssAnon"].split()[0]), "threads": int(fields["Threads"]),
            "descriptors": len(os.listdir(f"/proc/{pid}/fd"))}


class Stopwatch:
    """Wall time, less the time for which a daemon or this process was ready to run and had no CPU. On a quiet
    machine that is plain wall time, and a busy one cannot make the daemon miss a deadline."""

    def __init__(self, daemon):
        self.pids = daemon.pid, os.getpid()
        self.started_s = time.monotonic()
        self.first_waits_s = self._waits_s()
        self.waits_s = dict(self.first_waits_s)

    def _waits_s(self):
        return {thread: times[2] for pid in self.pids for thread, times in thread_times_s(pid).items()}

    def read_s(self):
        """A thread's waits count as far as they were read before it ended."""
        elapsed_s = time.monotonic() - self.started_s
        self.waits_s.update(self._waits_s())
        return elapsed_s - sum(self.waits_s.values()) + sum(self.first_waits_s.values())
