"""A catalogue that is mapped from the cache, and not loaded."""

import shutil
from pathlib import Path

import pytest

from taught_room import store_relabelled

COPIES = 101  # one more than are loaded


@pytest.fixture
def cache(sandbox, taught_room):
    """Of a mug among many cartons."""
    for number in range(COPIES):
        store_relabelled(Path(__file__).parents[2] / "fixtures/objects-v1/carton.kdm",
                         sandbox.state_dir / f"models/copy{number}.kdm", f"copy{number}")
    shutil.copy(taught_room.models / "mug.kdm", sandbox.state_dir / "models")
    return sandbox.state_dir / "cache"


def test_the_mapped_cache_changes_nothing_and_may_be_lost(sandbox, taught_room, cache):
    def detect():
        messages = sandbox.detect(taught_room.scene, "--detectors", "objects", "--stills", "--end", 0.01)
        return messages[0]["detections"]

    built = detect()
    assert "mug" in [found["label"] for found in built] and detect() == built
    whole = (cache / "mug.templates").read_bytes()
    for damaged in whole[:len(whole) // 2], whole[:-9000] + bytes(4000) + whole[-5000:]:
        (cache / "mug.templates").unlink()
        (cache / "mug.templates").write_bytes(damaged)
        assert detect() == built and (cache / "mug.templates").stat().st_mode & 0o222 == 0

    daemon = sandbox.daemon("--source", taught_room.scene, "--loop", "--detectors", "objects", "--stills")
    assert str(cache / "mug.templates") in Path(f"/proc/{daemon.pid}/maps").read_text()
    (cache / "other").write_bytes(bytes(100))
    (cache / "other").replace(cache / "mug.templates")
    shutil.rmtree(cache)
    daemon.ask("forget", name="copy0")
    subscriber = daemon.subscribe("detections.objects")
    assert any(found["label"] == "mug" for _ in range(5) for found in subscriber.receive()["detections"])
