"""The manual's accuracy figures, each measured again on the real sensor data."""

import pytest

from harness import ROOT, Sandbox
from real_objects import HEADINGS, TRIALS, Trials

pytestmark = pytest.mark.heavy

TOLERANCE = 0.02
EVERY_RUN = {"household", "tabletop", "clips-textured", "clips-textured-video", "clips-bare", "driller",
             "driller-colourless", "household-in-kitchen", "walk"}


@pytest.fixture(scope="module")
def trials(shared_data):
    with Sandbox() as sandbox:
        yield Trials(sandbox)


def documented(name):
    """The trial's row of docs/figures.md, as `scripts/bench objects accuracy` prints it."""
    rows = [line.split("|")[2:] for line in (ROOT / "docs/figures.md").read_text().splitlines()
            if line.startswith(f"| `{name}` |")]
    assert len(rows) == 1, f"docs/figures.md needs one row for `{name}`"
    return {heading: float(cell) if cell.strip() else None for heading, cell in zip(HEADINGS, rows[0])}


@pytest.mark.parametrize("name", [name if name in EVERY_RUN else pytest.param(name, marks=pytest.mark.long)
                                  for name in TRIALS])
def test_it_is_as_accurate_as_the_manual_says(trials, name):
    expected = documented(name)
    measured = trials.figures(TRIALS[name], trials.detect(TRIALS[name]))
    assert dict(zip(HEADINGS, measured)) == pytest.approx(expected, abs=TOLERANCE)
