"""The examples, the code in the docs and the demo, with both libraries installed outside the checkout."""

import json
import math
import shutil
import subprocess
import sys
import urllib.request

import pytest

from client_rig import (
    OBJECTS,
    PACKAGE,
    Publisher,
    Running,
    code_blocks,
    detections_message,
    table,
    table_daemon,
)
from harness import BUILD, DEADLINE_S, ROOT, program
from kinect_rig import Rig

pytestmark = pytest.mark.heavy

EXAMPLES = ROOT / "clients/examples"


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def python_env(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    shutil.copytree(PACKAGE, folder / "source")
    output_of(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--no-cache-dir",
        "--target",
        folder / "site",
        folder / "source",
    )
    assert (folder / "site/kinectd/py.typed").exists()
    return {"PYTHONPATH": str(folder / "site")}


@pytest.fixture
def usual_daemon(sandbox):
    """One that clients find with no address."""
    return table_daemon(sandbox, source="simulator:still", runtime_dir=sandbox.folder / "kinectd")


def test_the_code_in_the_docs_runs(sandbox, python_env, usual_daemon):
    for path in "README.md", "docs/getting-started.md", "docs/clients.md", "docs/protocol.md":
        code = code_blocks(path, "python")[0].replace("tcp://127.0.0.1:5570", usual_daemon.publish)
        with Running(sandbox, sys.executable, "-c", code, env=python_env, cwd=sandbox.folder) as script:
            script.expect("mug")
            if path == "docs/clients.md":
                assert script.process.wait(DEADLINE_S) == 0
    for line in code_blocks("docs/clients.md", "sh")[0].splitlines():
        sandbox.run(*line.split(), cwd=sandbox.folder)


def test_c_programs_build_against_the_installed_library(sandbox, usual_daemon):
    staging = sandbox.folder / "installed"
    output_of("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", staging)
    [description] = staging.rglob("kinectd.pc")
    env = {
        **sandbox.env,
        "PKG_CONFIG_LIBDIR": str(description.parent),
        "PKG_CONFIG_SYSROOT_DIR": str(staging),
        "LD_LIBRARY_PATH": str(description.parents[1]),
    }
    flags = output_of("pkg-config", "--cflags", "--libs", "kinectd", env=env).split()
    exported = output_of("nm", "-D", "--defined-only", "-j", description.parents[1] / "libkinectd.so").split()
    assert exported and all(name.startswith("kinectd_") for name in exported)
    # The structs of 0.1.0, whose soname ends in 1, had another layout.
    assert "[libkinectd.so.2]" in output_of("readelf", "-d", description.parents[1] / "libkinectd.so")

    manual = sandbox.folder / "mug.c"
    manual.write_text(code_blocks("docs/clients.md", "c")[0])
    for compiler, source, pattern in (
        (["cc", "-std=c11"], manual, r"a mug, ([\d.]+) m"),
        (["c++", "-std=c++11", "-x", "c++"], manual, r"a mug, ([\d.]+) m"),
        (["cc", "-std=c11"], EXAMPLES / "print_detections.c", r"^mug [\d.]+ at \S+ \S+ (\S+)"),
    ):
        output_of(*compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", source, *flags, "-o", staging / "a")
        with Running(sandbox, staging / "a", env=env) as example:
            assert float(example.expect(pattern)[1]) == pytest.approx(
                table().truth["mug"]["box3d"]["center"][2], abs=0.02
            )


def test_the_grasp_example_waits_for_a_steady_pose(sandbox, python_env, usual_daemon):
    command = sys.executable, EXAMPLES / "wait_for_grasp.py", "carton", "--publish", usual_daemon.publish
    with Running(sandbox, *command, "--rehearse", env=python_env) as example:
        pose = json.loads(example.expect("{.*}")[0])
    assert math.dist(pose["position"], table().truth["carton"]["pose"]["position"]) < 0.02
    with Running(sandbox, *command, env=python_env) as example:
        assert example.process.wait(DEADLINE_S) == 1 and "give --rehearse" in example.log.read_text()


def test_the_chair_example_turns_to_the_nearest_and_stops_when_blind(sandbox, python_env):
    [found] = detections_message(labels=["chair"])["detections"]
    chairs = [
        {**found, "base": {"box3d": {**found["box3d"], "center": place}}} for place in ([3, 1, 0], [2, -1, 0])
    ]
    fields = {
        "detector": "furniture",
        "detections": chairs,
        "base": {"frame_id": "base", "camera": found["pose"]},
    }
    with Publisher(sandbox) as publisher, Running(
        sandbox,
        sys.executable,
        EXAMPLES / "steer_to_chair.py",
        "--publish",
        publisher.endpoint,
        env=python_env,
    ) as example:
        publisher.await_subscriptions(1)
        for seq, (change, line) in enumerate(
            [
                ({}, r"forward 0.36 m/s, left -0.37 rad/s: chair at 2.24 m"),
                ({"source": "replay"}, r"0.00 .* not live"),
                ({"age_s": 60}, r"0.00 .* blind"),
            ]
        ):
            publisher.send(seq, **fields, **change)
            example.expect(line)
        example.expect(r"0.00 .* silent")


def test_the_chair_example_finds_the_simulators_chair(sandbox, python_env):
    daemon = table_daemon(
        sandbox, "--mount", "0,0,1.25,0,22,0", source="simulator:still", detectors="furniture"
    )
    with Running(
        sandbox,
        sys.executable,
        EXAMPLES / "steer_to_chair.py",
        "--publish",
        daemon.publish,
        "--rehearse",
        env=python_env,
    ) as example:
        turn, distance_m = map(float, example.expect(r"left (\S+) rad/s: chair at (\S+) m").groups())
    assert turn < 0 and distance_m == pytest.approx(math.hypot(0.83, 2.35), abs=0.25)


def run_demo(sandbox, rig):
    return Running(
        sandbox,
        ROOT / "scripts/demo",
        "--publish",
        f"ipc://{sandbox.folder}/demo",
        env={**rig.env, "KINECTD_BUILD": str(BUILD), "TMPDIR": str(sandbox.folder)},
    )


def test_the_demo_shows_objects_and_chairs_on_the_simulator_and_leaves_nothing(sandbox):
    with run_demo(sandbox, Rig(sandbox)) as demo:
        demo.expect("No Kinect .* SIMULATOR")
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            demo.expect(r"http://\S+")[0]
        ) as page:
            assert b"<title>kinectd" in page.read()
        subscriber, seen = sandbox.subscribe(f"ipc://{sandbox.folder}/demo", "detections."), set()
        subscriber.receive(
            where=lambda message: seen.update(found["label"] for found in message["detections"])
            or seen >= {"chair", *OBJECTS}
        )
    assert (
        demo.process.returncode == 0
        and not list(sandbox.folder.glob("tmp.*"))
        and not sandbox.state_dir.exists()
    )


def test_the_demo_uses_a_kinect_if_there_is_one(sandbox):
    rig = Rig(sandbox)
    rig.kinect()
    with run_demo(sandbox, rig) as demo:
        demo.expect("Using the Kinect")
        runtime_dir = demo.expect(r"--runtime-dir (\S+) watch")[1]
        assert (
            json.loads(output_of(program("kinectctl"), "--runtime-dir", runtime_dir, "status", "--json"))[
                "source"
            ]
            == "live"
        )
