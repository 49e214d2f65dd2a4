import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from analysis.adaptation.accuracy import by_confidence, by_importance
from driftbook.errors import InputError


def sample(rng, rows, centre=0.0, flip=0.0):
    """Features, an overconfident model's scores, and labels."""
    x = rng.standard_normal((rows, 2))
    x[:, 0] += centre
    labels = (rng.random(rows) < expit(2 * x[:, 0])) ^ (rng.random(rows) < flip)
    return x, expit(5 * x[:, 0]), labels.astype(int)


def right(scores, labels):
    return (scores > 0.5) == labels


@pytest.mark.parametrize(("rows", "centre"), [(60, 0.0), (1000, 0.0), (1000, 1.0)])
def test_confidence_interval_covers_the_accuracy_under_covariate_shift(rows, centre):
    rng, covered, errors = np.random.default_rng(0), [], []
    for _ in range(200):
        (_, old, labels), (_, new, truth) = sample(rng, rows), sample(rng, rows, centre)
        estimate, actual = by_confidence(old, labels, new), right(new, truth).mean()
        covered.append(estimate.low <= actual <= estimate.high)
        errors.append(estimate.accuracy - actual)
    assert 0.9 <= np.mean(covered) < 1
    assert abs(np.mean(errors)) < 0.015


def test_importance_weighting_follows_a_shift_that_the_plain_accuracy_misses():
    rng = np.random.default_rng(0)
    (x, old, labels), (z, new, truth) = sample(rng, 4000), sample(rng, 4000, centre=1.3)
    estimate, actual = by_importance(x, right(old, labels), z), right(new, truth).mean()
    assert estimate.low < actual < estimate.high
    assert estimate.reference_accuracy < estimate.low


def test_both_estimates_miss_hidden_shift():
    rng = np.random.default_rng(0)
    (x, old, labels), (z, new, truth) = sample(rng, 2000), sample(rng, 2000, flip=0.3)
    for estimate in by_confidence(old, labels, new), by_importance(x, right(old, labels), z):
        assert right(new, truth).mean() < estimate.low - 0.1


def test_rows_unlike_any_reference_row_widen_the_interval():
    rng = np.random.default_rng(0)
    (x, old, labels), (z, _, _) = sample(rng, 500), sample(rng, 500, centre=50)
    estimate = by_importance(x, right(old, labels), z)
    assert estimate.unmatched > 0.8
    assert estimate.high - estimate.low > 0.8


def test_importance_weighting_takes_text_and_missing_values():
    old = pd.DataFrame({"kind": ["easy", "hard"] * 300, "x": [1.0, np.nan, np.inf] * 200})
    new = old.assign(kind=["easy"] * 540 + ["hard"] * 60)
    assert by_importance(old, old.kind == "easy", new).accuracy == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(
    "call",
    [
        lambda: by_confidence([0.2, np.nan], [0, 1], [0.5]),
        lambda: by_confidence([0.2, 0.7], [0, 1], [[0.2, 0.3, 0.5]]),
        lambda: by_confidence([0.2, 0.7], [0, 1], [0.5], level=95),
        lambda: by_importance(np.eye(30), [1] * 29, np.eye(30)),
        lambda: by_importance(np.eye(5), [1] * 5, np.eye(5)),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(InputError):
        call()
