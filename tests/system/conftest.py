import pytest

from harness import SHARED, Sandbox
from taught_room import TaughtRoom


def pytest_configure(config):
    config.addinivalue_line("markers", "threads: also run under the thread sanitizer")
    config.addinivalue_line("markers", "heavy: left out of the address sanitizer's run")
    config.addinivalue_line("markers", "long: left out of CI")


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
