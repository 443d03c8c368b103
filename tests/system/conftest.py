import pytest

from harness import SHARED, Sandbox
from taught_room import TaughtRoom


@pytest.fixture
def sandbox():
    with Sandbox() as made:
        yield made


@pytest.fixture(scope="session")
def shared_data():
    """The folder of labelled sensor data, which is not part of the project."""
    if not (SHARED / "data").is_dir():
        pytest.skip("no sensor data beside the checkout")
    return SHARED / "data"


@pytest.fixture(scope="session")
def taught_room():
    with Sandbox() as sandbox:
        yield TaughtRoom(sandbox)
