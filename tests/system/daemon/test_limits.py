"""Input past a stated limit is refused by name, within a cap on memory and on CPU time."""

import resource
import struct
import zlib

import pytest

from harness import ROOT
from stored import random_frames, write_scene

pytestmark = pytest.mark.heavy  # the sanitizer reserves more than the cap

CAP_BYTES, CAP_CPU_S = 200 << 20, 5
GIGABYTE = 1 << 30
BOTTLE = ROOT / "tests/fixtures/objects-v1/bottle.kdm"


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_CPU_S, CAP_CPU_S))


def refusal(sandbox, *arguments):
    return sandbox.refusal("kinectlab", *arguments, preexec_fn=cap)


def make_huge(path):
    with open(path, "ab") as file:
        file.truncate(GIGABYTE)


def claim_a_huge_image(path):
    png = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 60000, 60000) + png[24:29]
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


@pytest.fixture
def scene(sandbox):
    return write_scene(sandbox.new_path("scene"), random_frames(1))


@pytest.mark.parametrize("name, spoil, limit", [
    ("depth/000000.png", claim_a_huge_image, "4096"),
    ("depth/000000.png", make_huge, f"limit of {160 << 20}"),
    ("scene_camera.json", make_huge, f"limit of {256 << 20}"),
    ("scene_camera.json", lambda path: path.write_text("[" * 100 + "]" * 100), "nested"),
    ("scene_camera.json", lambda path: path.write_text("[" * 10**6 + "]" * 10**6), "nested"),
])
def test_a_scene(sandbox, scene, name, spoil, limit):
    spoil(scene / name)
    reason = refusal(sandbox, "detect", scene).replace(str(scene), "")
    assert name in reason and limit in reason


def test_a_mesh(sandbox):
    mesh = sandbox.folder / "huge.ply"
    mesh.write_text("ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
                    "property float z\nelement face 2000000000\nproperty list uchar int vertex_indices\n"
                    "end_header\n")
    assert "over 10000000 faces" in refusal(sandbox, "learn", "huge", "--mesh", mesh)
    make_huge(mesh)
    assert f"limit of {512 << 20}" in refusal(sandbox, "learn", "huge", "--mesh", mesh)


def test_a_settings_file(sandbox, scene):
    make_huge(sandbox.config)
    assert f"limit of {1 << 20}" in refusal(sandbox, "detect", scene)


def test_the_count_of_models(sandbox, scene):
    (models := sandbox.new_path("models")).mkdir()
    for number in range(2000):  # beside the shipped one
        (models / f"bottle{number}.kdm").symlink_to(BOTTLE)
    assert "2001, past the limit of 2000" in refusal(sandbox, "detect", scene, "--models", models)
