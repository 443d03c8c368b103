"""kinectd-ros2 and a Fast DDS peer, in a network namespace that has loopback alone."""

import contextlib
import fcntl
import hashlib
import json
import shutil
import subprocess
import threading
import time

import pytest

import bags
from client_rig import Running
from harness import BUILD, DEADLINE_S, json_lines, wait_until
from namespaces import Host, may_make_hosts
from peers import PEERS, SCRIPTS, install
from stored import NS_PER_S

BRIDGE = BUILD / "kinectd-ros2"


def rosbags(*arguments, given=None):
    install("rosbags")
    return subprocess.run(
        [PEERS / "rosbags/bin/python", SCRIPTS / "ros2_types.py", *arguments],
        input=given,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


def ros_type(dds_name):
    return dds_name.replace("::dds_::", "::").replace("::", "/").removesuffix("_")


def dds_type(name):
    package, _, short = name.split("/")
    return f"{package}::msg::dds_::{short}_"


def decoded(samples, distribution="jazzy"):
    """As rosbags reads them."""
    lines = [json.dumps({"type": ros_type(sample["type"]), "cdr": sample["cdr"]}) for sample in samples]
    return json_lines(rosbags("decode", distribution, given="\n".join(lines)))


def built_peer():
    """It is compiled once for each version of its sources."""
    if not (BRIDGE.exists() and shutil.which("fastddsgen") and may_make_hosts()):
        pytest.skip("needs Cyclone DDS, Fast DDS and the right to make a network namespace")
    source = SCRIPTS / "fastdds_peer.cpp"
    version = hashlib.sha1(source.read_bytes() + (SCRIPTS / "ros2_types.py").read_bytes()).hexdigest()[:8]
    folder = PEERS / f"fastdds-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "peer").exists():
            (folder / "ros2.idl").write_text(rosbags("idl"))
            for command in (
                ["fastddsgen", "-cs", "-replace", "ros2.idl"],
                ["g++", "-w", "-I.", source, "-lfastrtps", "-lfastcdr", "-o", "peer"],
            ):
                subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder / "peer"


class Peer(contextlib.AbstractContextManager):
    """Topics and types have their ROS names."""

    def __init__(self, sandbox, domain):
        self.sandbox, self.events, self.files, self.advertised = sandbox, [], {}, set()
        self.process = subprocess.Popen(
            [built_peer(), str(domain)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        self.reader = threading.Thread(target=self._read)
        self.reader.start()

    def _read(self):
        for line in self.process.stdout:
            if line.startswith('{"event"') and line.endswith("}\n"):
                self.events.append(json.loads(line))

    def _tell(self, verb, topic, *words):
        print(
            verb,
            f"rt{topic}" if topic.startswith("/") else topic,
            *words,
            file=self.process.stdin,
            flush=True,
        )

    def subscribe(self, topic, name, qos="reliable"):
        self._tell("subscribe", topic, dds_type(name), qos)

    def advertise(self, topic, name, qos="reliable"):
        if topic not in self.advertised:
            self._tell("advertise", topic, dds_type(name), qos)
        self.advertised.add(topic)

    def send(self, message, stamp_ns=0, qos="reliable", raw=False):
        """A message of bags.py. A stamp replaces that of its header."""
        self.advertise(message.topic, message.type, qos)
        if message.data not in self.files:
            self.files[message.data] = self.sandbox.new_path("cdr")
            self.files[message.data].write_bytes(message.data)
        self._tell(
            "raw" if raw else "send", message.topic, self.files[message.data], *divmod(stamp_ns, NS_PER_S)
        )

    def heard(self, event, topic=None):
        return [
            one
            for one in list(self.events)
            if one["event"] == event and (not topic or one["topic"] in (topic, f"rt{topic}"))
        ]

    def wait(self, topic, event="sample", count=1):
        return wait_until(
            lambda: len(heard := self.heard(event, topic)) >= count and heard, f"{event} {topic}"
        )

    def wait_decoded(self, topic, where):
        """The first message that meets the condition."""
        return wait_until(
            lambda: next(filter(where, decoded(self.wait(topic))), None), f"a message on {topic}"
        )

    def __exit__(self, *exception):
        self.process.stdin.close()
        try:
            self.process.wait(DEADLINE_S)
        finally:
            self.process.kill()
            self.reader.join()


class Graph(contextlib.ExitStack):
    """Starts DDS programs in its namespace, and stops them at the end."""

    def __init__(self, sandbox):
        super().__init__()
        built_peer()
        self.sandbox, self.host = sandbox, Host()
        self.callback(self.host.keeper.communicate)
        for name in [name for name in sandbox.env if name.startswith(("ROS_", "CYCLONEDDS_"))]:
            del sandbox.env[name]

    def peer(self, domain=0):
        with self.host.entered():
            return self.enter_context(Peer(self.sandbox, domain))

    def bridge(self, runtime_dir, *arguments, wait=True, **env):
        with self.host.entered():
            bridge = Running(self.sandbox, BRIDGE, "--runtime-dir", runtime_dir, *arguments, env=env)
        self.push(lambda *_: None if bridge.process.stdout.closed else bridge.__exit__())
        if wait:
            wait_until(lambda: "joined" in bridge.log.read_text() or bridge.process.poll() is not None)
            assert bridge.process.poll() is None, bridge.log.read_text()
        return bridge


def camera_messages(frame):
    return [
        bags.calibration(frame),
        bags.calibration(frame, bags.COLOUR),
        bags.raw_colour(frame),
        bags.raw_depth(frame),
    ]


def send_until(peer, messages, condition, qos="reliable"):
    """Sends them again and again, stamped now, as a camera would. Returns the first true condition."""

    def attempt():
        stamp_ns = time.time_ns()
        for message in messages:
            peer.send(message, stamp_ns * ("tf2_msgs" not in message.type), qos)
        time.sleep(0.05)
        return condition()

    return wait_until(attempt)
