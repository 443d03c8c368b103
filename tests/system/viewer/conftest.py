import contextlib

import pytest

from browser import DESKTOP, Browser
from client_rig import Viewer

TIMEOUT_S = 10  # a request to a daemon that is then killed holds up the viewer's exit for this long


@pytest.fixture(scope="session")
def chromium():
    with Browser() as browser:
        yield browser


@pytest.fixture
def view(sandbox, chromium):
    """Opens a daemon's viewer, and gives the page. Unless told not to, it waits for a picture."""
    with contextlib.ExitStack() as viewers:
        def open_page(daemon, size=DESKTOP, wait=True):
            chromium.viewer = viewers.enter_context(Viewer(sandbox, daemon, "--timeout", TIMEOUT_S))
            chromium.show(chromium.viewer.url, size, wait)
            return chromium

        yield open_page
        errors = chromium.script_errors()
        chromium.get("about:blank")
        chromium.set_network()
    assert errors == []
