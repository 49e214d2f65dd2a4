"""The six detectors and three ensembles of Maggio and Dreyfus-Schmidt (2021)."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

from analysis.detection.panel import View
from analysis.forests.domain import target_votes
from driftbook.errors import InputError, require_names
from driftbook.two_sample.presorted import ks_statistic

ALPHA = 0.05
BASE = ["BBSDs", "BBSDh", "Test_X", "Test_PCA", "Test_SRP", "DC"]
ENSEMBLES = ["BBSDs+X", "BBSDs+DC", "DC*"]
DETECTORS = [*BASE, *ENSEMBLES]
RELEASED_BBSDH = "BBSDh (KS)"  # the authors' code runs KS on class numbers, not chi-squared


def check(
    source: View,
    target: View,
    *,
    detectors: Sequence[str] = DETECTORS,
    level: float | pd.Series = ALPHA,
    rng: int | np.random.Generator = 0,
) -> pd.DataFrame:
    """One row per detector, with its `p_value`, its `level` and whether it finds `drift`.

    `source` and `target` are two samples from `Panel.view`, of rows the panel was not fitted on.
    `level` is one number, or the levels that `adaptive.calibrate` found.

    Args:
        detectors: The names of those to run; all by default.
        rng: A seed or generator.
    """
    if isinstance(level, pd.Series):
        require_names(detectors, level.index, "calibrated detector")
    found = pd.Series(p_values(source, target, detectors=detectors, rng=rng), name="p_value")
    table = found.rename_axis("detector").to_frame().assign(level=level)
    return table.assign(drift=table.p_value < table.level)


def p_values(
    source: View,
    target: View,
    *,
    detectors: Sequence[str] = DETECTORS,
    rng: int | np.random.Generator = 0,
) -> dict[str, float]:
    """Each detector's p-value, which does not depend on which others are asked for."""
    if min(len(source), len(target)) < 2:
        raise InputError("Each sample needs at least two rows.")
    seeds = np.random.default_rng(rng).integers(2**31, size=2)
    both = source, target
    tests = {
        "BBSDs": lambda: ks_bonferroni(source.probabilities, target.probabilities),
        "BBSDh": lambda: chi_squared(*(side.probabilities.argmax(axis=1) for side in both)),
        "Test_X": lambda: ks_bonferroni(source.x, target.x),
        "Test_PCA": lambda: ks_bonferroni(source.pca, target.pca),
        "Test_SRP": lambda: ks_bonferroni(source.srp, target.srp),
        "DC": lambda: domain_classifier(source.x, target.x, rng=seeds[0]),
        "BBSDs+X": lambda: min(1.0, 2 * min(p_value("BBSDs"), p_value("Test_X"))),
        "BBSDs+DC": lambda: min(1.0, 2 * min(p_value("BBSDs"), p_value("DC"))),
        "DC*": lambda: domain_classifier(
            np.c_[source.x, source.probabilities],
            np.c_[target.x, target.probabilities],
            rng=seeds[1],
        ),
        RELEASED_BBSDH: lambda: ks_bonferroni(
            *(side.probabilities.argmax(axis=1)[:, None] for side in both)
        ),
    }
    require_names(detectors, tests, "detector")
    found: dict[str, float] = {}

    def p_value(name: str) -> float:
        if name not in found:
            found[name] = tests[name]()
        return found[name]

    return {name: p_value(name) for name in detectors}


def ks_bonferroni(source: np.ndarray, target: np.ndarray) -> float:
    """The smallest of the columns' Kolmogorov-Smirnov p-values, times the number of columns."""
    sides = [np.array(side.T, dtype=float, order="C") for side in (source, target)]
    for side in sides:
        side.sort()
    gaps = np.array(list(map(ks_statistic, *sides, strict=True)))
    worst = gaps.argmax()  # all columns have the same sizes, so the largest gap has the least p
    if len(source) == len(target):
        smallest = _ks_equal_sizes(len(source), round(gaps[worst] * len(source)))
    else:
        smallest = float(stats.ks_2samp(source[:, worst], target[:, worst]).pvalue)
    return min(1.0, smallest * len(gaps))


def chi_squared(source: np.ndarray, target: np.ndarray) -> float:
    """The p-value of Pearson's chi-squared test that two samples of classes have one mix."""
    classes = max(source.max(), target.max()) + 1
    counts = np.array([np.bincount(side, minlength=classes) for side in (source, target)])
    seen = counts[:, counts.any(axis=0)]
    return float(stats.chi2_contingency(seen, correction=False).pvalue)


def domain_classifier(
    source: np.ndarray, target: np.ndarray, *, rng: int | np.random.Generator = 0
) -> float:
    """Train a forest on half of each sample, and test its score on the rest against a coin's."""
    rng = np.random.default_rng(rng)
    half = min(len(source), len(target)) // 2
    first, second = (side[rng.permutation(len(side))[: 2 * half]] for side in (source, target))
    train, held_out = np.r_[first[:half], second[:half]], np.r_[first[half:], second[half:]]
    is_target = np.repeat([False, True], half)
    correct = np.sum((target_votes(train, is_target, held_out, rng) > 0.5) == is_target)
    return min(1.0, 2 * float(stats.binom.cdf(min(correct, 2 * half - correct), 2 * half, 0.5)))


@cache
def _ks_equal_sizes(size: int, gap: int) -> float:
    """The exact chance of a gap of this many rows or more (Gnedenko and Korolyuk, 1951)."""
    if gap <= 1:
        return 1.0
    step = np.arange(1, size + 1)
    terms = np.cumprod((size + 1 - step) / (size + step))[gap - 1 :: gap]
    return min(1.0, 2 * float(terms[::2].sum() - terms[1::2].sum()))
