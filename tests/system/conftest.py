import pytest

from harness import DATA, Sandbox
from taught_room import TaughtRoom


@pytest.fixture
def sandbox():
    with Sandbox() as made:
        yield made


@pytest.fixture(scope="session")
def shared_data():
    """The folder of labelled sensor data, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip(f"no sensor data in {DATA}; KINECTD_DATA names another folder")
    return DATA


@pytest.fixture(scope="session")
def taught_room():
    with Sandbox() as sandbox:
        yield TaughtRoom(sandbox)
