"""Two hosts and a cable between them, as network namespaces that vanish with the test."""

import contextlib
import ctypes
import subprocess

CLONE_NEWNET = 0x40000000
_libc = ctypes.CDLL(None, use_errno=True)


def may_make_hosts():
    return subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode == 0


def _enter(namespace):
    if _libc.setns(namespace.fileno(), CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), "cannot enter the namespace")


class Host:
    def __init__(self):
        self.keeper = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "ip link set lo up && echo && read _"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.keeper.stdout.readline()

    @contextlib.contextmanager
    def entered(self):
        """Programs that start meanwhile run on this host. Their ipc sockets stay within our reach."""
        with open("/proc/thread-self/ns/net") as home, open(f"/proc/{self.keeper.pid}/ns/net") as here:
            _enter(here)
            try:
                yield
            finally:
                _enter(home)

    def ip(self, words):
        with self.entered():
            subprocess.run(["ip", *words.split()], check=True)

    def plug(self, plugged):
        self.ip(f"link set cable {'up' if plugged else 'down'}")


@contextlib.contextmanager
def two_hosts():
    """At 10.0.0.1 and 10.0.0.2."""
    hosts = Host(), Host()
    try:
        hosts[0].ip(f"link add cable type veth peer name cable netns {hosts[1].keeper.pid}")
        for number, host in enumerate(hosts, 1):
            host.ip(f"address add 10.0.0.{number}/24 dev cable")
            host.plug(True)
        yield hosts
    finally:
        for host in hosts:
            host.keeper.communicate()
