"""A short form of soak.py, for the sanitizers."""

import pytest

from soak import KEPT_LESSONS, Soak


@pytest.mark.threads
def test_a_few_rounds_of_everything_at_once(sandbox):
    soak = Soak(sandbox, "--objects-rate", 3, "--furniture-rate", 0.5)
    for _ in range(KEPT_LESSONS + 1):
        soak.run_round()
    assert soak.daemon.status()["capture"]["reconnects"] == soak.rounds
    soak.finish()
