"""Other people's implementations, which are installed into build-peers on first use."""

import fcntl
import shutil
import subprocess

import pytest

from harness import ROOT

PEERS, SCRIPTS = ROOT / "build-peers", ROOT / "tests/interop"
INSTALLERS = {
    "mcap": [
        "npm",
        "install",
        "--prefix",
        PEERS / "mcap",
        "--ignore-scripts",
        "--no-audit",
        "@mcap/core@2.2.2",
        "@foxglove/rosmsg@5.0.5",
        "@foxglove/rosmsg2-serialization@2.0.4",
    ],
    "rosbags": [
        "micromamba",
        "create",
        "--yes",
        "--prefix",
        PEERS / "rosbags",
        "--channel",
        "conda-forge",
        "rosbags=0.11.0",
    ],
}


def install(peer):
    installer, done = INSTALLERS[peer], PEERS / f"{peer}.installed"
    PEERS.mkdir(exist_ok=True)
    with open(PEERS / f"{peer}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if done.exists():
            return
        if not shutil.which(installer[0]):
            pytest.skip(f"{peer} is installed with {installer[0]}, which is absent")
        shutil.rmtree(PEERS / peer, ignore_errors=True)
        subprocess.run(installer, check=True, timeout=600)
        done.touch()
