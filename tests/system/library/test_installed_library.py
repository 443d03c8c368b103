"""The library and the Python package as they are installed, under the examples and the manual's commands."""
import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from harness import BUILD, ROOT, Sandbox

EXAMPLES, MANUAL = ROOT / "daemon/library/examples", (ROOT / "docs/library.md").read_text()


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Installation:
    """A staged `meson install`, and a short film with what kinectlab finds in it."""

    def __init__(self, sandbox, room):
        stage = sandbox.folder / "stage"
        output("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage)
        self.library = next(stage.rglob("libkinectd-vision.so.1"))
        self.stage, self.models, self.scene = stage, room.models, room.copy(sandbox)
        self.env = {**sandbox.env, "LD_LIBRARY_PATH": str(self.library.parent),
                    "PKG_CONFIG_SYSROOT_DIR": str(stage),
                    "PKG_CONFIG_PATH": str(next(stage.rglob("kinectd-vision.pc")).parent)}
        self.env.pop("KINECTD_LIBRARY", None)
        # The examples pass on no stamps, gravity or poses.
        cameras = json.loads((self.scene / "scene_camera.json").read_text())
        (self.scene / "scene_camera.json").write_text(json.dumps(
            {frame: {"cam_K": camera["cam_K"], "depth_scale": 1} for frame, camera in cameras.items()}))
        self.expected = [(found["label"], found["score"], found["box3d"]["center"][2])
                         for message in sandbox.detect(self.scene, "--models", self.models)
                         if message["detector"] != "world" for found in message["detections"]]

    def assert_found(self, printed):
        lines = re.findall(r"(\w+), score ([\d.]+), ([\d.]+) m ahead", printed)
        assert {"mug", "carton", "chair"} <= {label for label, _, _ in lines}
        assert [(label, float(score), float(z)) for label, score, z in lines] == [
            (label, score, pytest.approx(z, abs=0.00051)) for label, score, z in self.expected]


@pytest.fixture(scope="module")
def installed(taught_room):
    with Sandbox() as sandbox:
        yield Installation(sandbox, taught_room)


@pytest.mark.heavy
@pytest.mark.parametrize("compiler", ["cc", "c++ -x c++"])
def test_the_c_example_finds_what_kinectlab_does(sandbox, installed, compiler):
    source = (EXAMPLES / "detect.c").read_text()
    assert len(source.splitlines()) <= 20 and source in MANUAL
    (sandbox.folder / "detect.c").write_text(source)
    command = re.search(r"^cc (detect\.c .*)", MANUAL, re.MULTILINE)[1]
    output("sh", "-c", f"{compiler} -Wall -Werror {command}", cwd=sandbox.folder, env=installed.env)
    with open(sandbox.folder / "frames", "w+b") as frames:
        for depth, rgb in zip(*(sorted(installed.scene.glob(f"{kind}/*")) for kind in ("depth", "rgb"))):
            frames.write(np.asarray(Image.open(depth)).astype("u2").tobytes() + Image.open(rgb).tobytes())
        frames.seek(0)
        installed.assert_found(output(sandbox.folder / "detect", installed.models, stdin=frames,
                                      env=installed.env))


@pytest.mark.heavy
def test_pip_installs_from_a_git_url_and_the_python_example_finds_the_same(sandbox, installed):
    checkout, site = sandbox.folder / "kinectd", sandbox.folder / "site"
    shutil.copytree(ROOT / "clients/python", checkout / "clients/python")
    output("sh", "-ec", "git init; git add .; git -c user.name=test -c user.email=test commit -m test",
           cwd=checkout, env=sandbox.env)
    command = re.search(r"pip install .*git\+file.*", MANUAL)[0]
    # The tests fetch nothing: setuptools, NumPy and pyzmq are the system's.
    offline = "--no-build-isolation --no-deps --no-index"
    output("sh", "-c", f"{sys.executable} -m {command} {offline} --target {site}",
           cwd=checkout, env={**sandbox.env, "PWD": str(checkout)})
    example = [sys.executable, EXAMPLES / "detect.py", installed.scene, installed.models]
    assert len(example[1].read_text().splitlines()) <= 20
    installed.assert_found(output(*example, env={**installed.env, "PYTHONPATH": str(site)}))
    absent = subprocess.run(example, capture_output=True, text=True,
                            env={**installed.env, "PYTHONPATH": str(site), "KINECTD_LIBRARY": os.devnull})
    assert "needs libkinectd-vision.so.1: install it" in absent.stderr


@pytest.mark.heavy
def test_the_library_has_no_sockets_or_devices_and_exports_only_its_calls(installed):
    assert not re.search("zmq|freenect|usb|inih|systemd", output("ldd", installed.library))
    used, exported = (set(re.findall(r" \w (\w+)", output("nm", "-D", option, installed.library)))
                      for option in ("--undefined-only", "--defined-only"))
    assert "pthread_create" in used and not used & {"socket", "connect", "ioctl", "exit", "puts"}
    header = next(installed.stage.rglob("kinectd_vision.h")).read_text()
    assert exported == set(re.findall(r"KINECTD_API [^(\n]*?(\w+)\([^(]", header))


@pytest.mark.heavy
def test_the_schemas_are_installed(installed):
    schemas = {path.name for path in (ROOT / "protocol/schemas").iterdir()}
    assert {path.name for path in installed.stage.rglob("share/kinectd/schemas/*")} == schemas


@pytest.mark.threads
def test_two_detectors_run_in_two_threads(sandbox):
    sandbox.run(BUILD / "tests/test_vision_library")
