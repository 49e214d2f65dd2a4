"""Changes that lie in a part of the table, and leave each column much as it was."""

from functools import partial

import numpy as np
import pytest

from analysis import detect
from driftbook.audit.methods import kernel_problems as made
from driftbook.audit.methods.arrivals import ARRIVALS, STRENGTH, chosen, log_chances

CASES = {
    "mixture": (partial(made.mixture, 500), 1, 0.6),
    "ripples": (partial(made.perturbed, 500, columns=2), 0, 1),
    "blobs": (partial(made.blobs, 360), 0, 1),
    "wide mixture": (partial(made.wide_mixture, 2000), 0, 0.5),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_a_local_change_is_found_and_none_is_invented(name):
    draw, *settings = CASES[name]
    rng = np.random.default_rng(0)
    still, changed = (
        sum(detect(*draw(s, rng), permutations=199).drift for _ in range(30)) for s in settings
    )
    assert still <= 5 and changed >= 25


def test_one_cluster_among_many_rows():
    assert detect(*made.mixture(100_000, 0.9, np.random.default_rng(1))).drift


def test_the_only_column_takes_the_blame():
    found = detect(*made.perturbed(500, 0.6, np.random.default_rng(2)))
    assert found.drift and found.columns.p_value.tolist() == [found.p_value]


@pytest.mark.parametrize("kind", ARRIVALS[1:])
def test_arrivals_are_equally_strong_and_follow_their_chances(kind):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(20_000, 4))
    logs = log_chances(x, (x[:, 0] > 0.5) * 1, kind, rng)
    first = logs[chosen(logs, rng)[:1000]]
    assert logs.std() == pytest.approx(STRENGTH)
    assert first.mean() == pytest.approx(np.average(logs, weights=np.exp(logs)), abs=0.15)
