"""The systemd units, and what the daemon tells systemd."""

import re
import signal
import socket
import subprocess
import time

import pytest

from harness import BUILD, DEADLINE_S, ROOT, program
from kinect_rig import Rig, wait_state

UNITS = {"kinectd.service": "kinectd.service", "kinectd@left.service": "kinectd@.service"}


def unit_text(name):
    return (BUILD / "systemd" / UNITS[name]).read_text()


def unit_values(name, key):
    return re.findall(rf"^{key}=(.*)$", unit_text(name), re.MULTILINE)


def analyze(*arguments):
    done = subprocess.run(["systemd-analyze", *arguments], text=True, capture_output=True)
    assert done.returncode == 0 and not done.stderr, done
    return done.stdout


def system_calls(group):
    """Those of a group such as @system-service."""
    names = [line.strip() for line in analyze("syscall-filter", group).splitlines()[1:] if "#" not in line]
    return {call for name in names for call in (system_calls(name) if name.startswith("@") else [name])}


class Systemd:
    """The notify socket, and the environment that points to it."""

    def __init__(self, sandbox):
        path = str(sandbox.new_path("notify"))
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(path)
        self.env = {"NOTIFY_SOCKET": path, "WATCHDOG_USEC": "400000"}

    def wait_for(self, beginning):
        end = time.monotonic() + DEADLINE_S
        self.socket.settimeout(DEADLINE_S)
        while not any(line.startswith(beginning) for line in self.socket.recv(4096).decode().splitlines()):
            assert time.monotonic() < end, f"timed out waiting for {beginning}"


@pytest.fixture
def systemd(sandbox):
    made = Systemd(sandbox)
    with made.socket:
        yield made


@pytest.mark.parametrize("name", UNITS)
def test_units_are_clean_and_confined(sandbox, name):
    unit = sandbox.folder / name
    unit.write_text(re.sub(r"(?<=ExecStart=)\S+", str(program("kinectd")), unit_text(name)))
    assert analyze("verify", "--man=no", unit) == ""
    exposure = re.search(r"exposure level for \S+ ([\d.]+)", analyze("security", "--offline=true", unit))
    assert float(exposure[1]) <= 2.0


def test_the_template_runs_a_daemon_for_each_kinect(sandbox):
    rig = Rig(sandbox)
    units = {"left": rig.kinect(), "right": rig.kinect(1473)}
    template, = unit_values("kinectd@left.service", "ExecStart")
    for instance, unit in reversed(units.items()):
        command = re.sub(r"\S+(?=/%i.conf)", str(sandbox.folder), template)
        for specifier, value in {"%i": instance, "%t": sandbox.folder, "%S": sandbox.folder / "lib"}.items():
            command = command.replace(specifier, str(value))
        arguments = command.split()[1:]
        refused = sandbox.run("kinectd", *arguments, env=rig.env, check=False)
        assert [str(refused.returncode)] == unit_values("kinectd@left.service", "RestartPreventExitStatus")
        assert f"{instance}.conf" in refused.stderr

        (sandbox.folder / f"{instance}.conf").write_text(f"source = kinect:{unit.serial.decode()}\n")
        daemon = rig.daemon(*arguments, runtime_dir=sandbox.folder / f"kinectd-{instance}")
        wait_state(daemon, "streaming")
        status = sandbox.run("kinectctl", "--timeout", DEADLINE_S, "--instance", instance, "status")
        assert unit.serial.decode() in status.stdout


def test_the_daemon_is_ready_and_alive_with_or_without_a_kinect(sandbox, systemd):
    rig = Rig(sandbox)
    daemon = rig.daemon(env=systemd.env)
    systemd.wait_for("READY=1")
    for _ in range(2):
        systemd.wait_for("WATCHDOG=1")
    rig.kinect()
    systemd.wait_for("STATUS=streaming")
    systemd.wait_for("WATCHDOG=1")
    daemon.process.send_signal(signal.SIGHUP)
    systemd.wait_for("RELOADING=1")
    systemd.wait_for("READY=1")
    daemon.process.terminate()
    systemd.wait_for("STOPPING=1")
    assert daemon.wait() == 0


@pytest.mark.heavy
def test_the_sandbox_admits_the_system_calls_of_capture_detection_and_recording(sandbox):
    allowed, refused = unit_values("kinectd.service", "SystemCallFilter")
    rig = Rig(sandbox)
    rig.kinect()
    daemon = [program("kinectd"), "--source", "simulator:320x240", "--end", "0.1", "--rate", "0", "--record",
              sandbox.folder / "room.mcap", "--publish", f"ipc://{sandbox.folder}/publish"]
    made = set()
    for command in daemon, [program("kinectlab"), "doctor"]:
        trace = sandbox.new_path("trace")
        subprocess.run(["strace", "-fqo", trace, *command], env={**sandbox.env, **rig.env}, check=True)
        made |= set(re.findall(r"^\d+ +(\w+)\(", trace.read_text(), re.MULTILINE))
    assert "bind" in made and made <= system_calls(allowed) - system_calls(refused.removeprefix("~"))


def test_the_udev_rules_cover_every_part_that_the_daemon_knows():
    known = set(re.findall(r"0x(02[a-f]\w)", (ROOT / "daemon/sources/kinect/bus.c").read_text()))
    kinect_v2 = {"02c4", "02d8"}
    rule = re.search(r'idProduct}=="([^"]+)", \\\n(.*)', (ROOT / "systemd/61-kinectd.rules").read_text())
    assert set(rule[1].split("|")) == known - kinect_v2
    assert 'MODE="0660"' in rule[2] and 'ATTR{power/control}="on"' in rule[2]
    assert f'GROUP="{unit_values("kinectd.service", "SupplementaryGroups")[0]}"' in rule[2]
