"""The real programs, daemons on private sockets, and subscribers, for system tests and benchmarks."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import zmq

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("KINECTD_BUILD", ROOT / "build")).resolve()
DATA = Path(os.environ.get("KINECTD_DATA", ROOT.parent / "shared/data")).resolve()
DEADLINE_S = 60
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")


def program(name):
    """The path of a built program."""
    for folder in (BUILD, BUILD / "clients", BUILD / "clients/kinectctl"):
        if (folder / name).is_file():
            return folder / name
    raise FileNotFoundError(f"{name} is not built in {BUILD}")


def wait_until(condition, what="the condition", deadline_s=DEADLINE_S):
    """Returns the condition's first true value."""
    end = time.monotonic() + deadline_s
    while not (value := condition()):
        assert time.monotonic() < end, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def poor_disk(**switches):
    """The environment that gives a program a small or slow disk; see tests/disk/poor_disk.c."""
    return {
        "LD_PRELOAD": str(BUILD / "tests/disk/libpoor_disk.so"),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        **{f"POOR_DISK_{name.upper()}": str(value) for name, value in switches.items()},
    }


class Subscriber:
    """Receives from a publish or frames endpoint. Keywords are socket options, such as conflate=1."""

    def __init__(self, endpoint, *topics, **options):
        self.socket = zmq.Context.instance().socket(zmq.SUB)
        self.socket.linger = 0
        for name, value in options.items():
            setattr(self.socket, name, value)
        for topic in topics or ("",):
            self.socket.subscribe(topic)
        self.socket.connect(endpoint)

    def poll(self, timeout_s):
        """(topic, message, bytes after the NUL), or None if nothing came."""
        if not self.socket.poll(timeout_s * 1000):
            return None
        head, _, tail = self.socket.recv().partition(b"\0")
        topic, _, text = head.partition(b" ")
        return topic.decode(), json.loads(text), tail

    def receive(self, topic="", where=lambda message: True, deadline_s=DEADLINE_S):
        """The next message whose topic begins so and which meets the condition. Others are dropped."""
        end = time.monotonic() + deadline_s
        while (left_s := end - time.monotonic()) > 0:
            got = self.poll(left_s)
            if got and got[0].startswith(topic) and where(got[1]):
                return got[1]
        raise AssertionError(f"timed out waiting for a message on '{topic}'")

    def drain(self, quiet_s=0.3):
        """Every (topic, message) until a silence."""
        return [got[:2] for got in iter(lambda: self.poll(quiet_s), None)]

    def close(self):
        self.socket.close()


class Daemon:
    """A kinectd process. `process` is its Popen; `publish`, `frames` and `control` are its endpoints."""

    def __init__(self, sandbox, arguments, env, runtime_dir, state_dir, publish):
        self.sandbox, self.runtime_dir, self.state_dir = sandbox, runtime_dir, state_dir
        self.publish = publish or f"ipc://{runtime_dir}/publish"
        self.frames, self.control = f"ipc://{runtime_dir}/frames", f"ipc://{runtime_dir}/control"
        self.log_path = sandbox.new_path("log")
        command = [program("kinectd"), "--runtime-dir", runtime_dir, "--state-dir", state_dir,
                   "--publish", self.publish, *arguments]
        with open(self.log_path, "wb") as log:
            self.process = subprocess.Popen([str(part) for part in command], stdout=log, stderr=log,
                                            stdin=subprocess.DEVNULL, env={**sandbox.env, **(env or {})})
        self.pid = self.process.pid

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_ready(self):
        wait_until(lambda: "publishing on" in self.log or self.process.poll() is not None, "kinectd to start")
        assert "publishing on" in self.log, self.log

    def subscribe(self, *topics, **options):
        return self.sandbox.subscribe(self.publish, *topics, **options)

    def send(self, *parts):
        """Sends bytes to the control socket and returns the parsed reply."""
        with zmq.Context.instance().socket(zmq.REQ) as socket:
            socket.linger = 0
            socket.connect(self.control)
            socket.send_multipart(parts)
            assert socket.poll(DEADLINE_S * 1000), f"no reply; the log says:\n{self.log}"
            return json.loads(socket.recv())

    def request(self, command, **fields):
        """The reply, whether or not it is a refusal."""
        return self.send(json.dumps({"version": 1, "command": command, **fields}).encode())

    def ask(self, command, **fields):
        """The reply to a request that must succeed."""
        reply = self.request(command, **fields)
        assert reply["ok"], reply
        return reply

    def status(self):
        return self.ask("status")

    def wait_status(self, where, deadline_s=DEADLINE_S):
        return wait_until(lambda: where(status := self.status()) and status, "a status", deadline_s)

    def ctl(self, *arguments, **options):
        """Runs kinectctl against this daemon."""
        return self.sandbox.run("kinectctl", "--runtime-dir", self.runtime_dir, "--publish", self.publish,
                                *arguments, **options)

    def wait(self, deadline_s=DEADLINE_S):
        """The exit code, once the daemon has ended."""
        return self.process.wait(deadline_s)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.wait()


class Sandbox:
    """A private home for programs. Closing it stops its daemons and fails on their sanitizer reports."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="kd"))  # short, as ipc paths must be
        self.state_dir = self.folder / "state/kinectd"
        self.env = {name: value for name, value in os.environ.items()
                    if name not in ("NOTIFY_SOCKET", "JOURNAL_STREAM", "WATCHDOG_USEC")}
        self.env.update(HOME=str(self.folder), XDG_STATE_HOME=str(self.folder / "state"),
                        XDG_CONFIG_HOME=str(self.folder / "config"), XDG_RUNTIME_DIR=str(self.folder))
        self.env["TSAN_OPTIONS"] = f"suppressions={ROOT}/tests/system/support/thread_sanitizer.supp"
        # An empty file of the user's hides the machine's own configuration.
        self.config = self.folder / "config/kinectd/kinectd.conf"
        self.config.parent.mkdir(parents=True)
        self.config.touch()
        self.daemons, self.subscribers, self.paths_made = [], [], 0

    def new_path(self, stem):
        self.paths_made += 1
        return self.folder / f"{stem}{self.paths_made}"

    def run(self, name, *arguments, check=True, env=None, timeout=5 * DEADLINE_S, **options):
        """Runs a built program to its end and returns the CompletedProcess, with text output."""
        done = subprocess.run([program(name), *map(_text, arguments)], capture_output=True,
                              text=True, errors="replace", env={**self.env, **(env or {})}, timeout=timeout,
                              **options)
        assert not SANITIZER_REPORT.search(done.stderr), done.stderr
        assert done.returncode == 0 or not check, f"exit code {done.returncode}: {done.stderr}"
        return done

    def refusal(self, name, *arguments, **options):
        """The one line with which a program refuses."""
        done = self.run(name, *arguments, check=False, **options)
        assert done.returncode > 0 and len(done.stderr.splitlines()) == 1, done
        return done.stderr

    def detect(self, source, *arguments):
        """The messages of `kinectlab detect`."""
        return json_lines(self.run("kinectlab", "detect", source, *arguments).stdout)

    def daemon(self, *arguments, env=None, runtime_dir=None, state_dir=None, publish=None, wait=True):
        """Starts kinectd and, unless told not to, waits until its sockets are bound."""
        daemon = Daemon(self, arguments, env, runtime_dir or self.new_path("run"),
                        state_dir or self.state_dir, publish)
        self.daemons.append(daemon)
        if wait:
            daemon.wait_ready()
        return daemon

    def subscribe(self, endpoint, *topics, **options):
        self.subscribers.append(Subscriber(endpoint, *topics, **options))
        return self.subscribers[-1]

    def close(self):
        try:
            for subscriber in self.subscribers:
                subscriber.close()
            for daemon in self.daemons:
                daemon.stop()
                assert not SANITIZER_REPORT.search(daemon.log), daemon.log
        finally:
            for daemon in self.daemons:
                daemon.process.kill()
            shutil.rmtree(self.folder)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()


def _text(argument):
    return argument if isinstance(argument, bytes) else str(argument)
