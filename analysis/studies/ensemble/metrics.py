"""From the benchmark's p-values to rates and scores, each with one value per data set."""

import numpy as np
import pandas as pd
from scipy import stats

from analysis.detection.detectors import ALPHA, RELEASED_BBSDH
from analysis.simulation.scenarios import KIND_OF, NO_SHIFT, RELEASED
from analysis.studies.ensemble.grid import ADAPT, Results, adaptive_levels

CASE = ["dataset", "shift", "size", "detector"]
UNSHIFTED = KIND_OF[NO_SHIFT]
# The released Subsampling put back every row it dropped from these: their released p-values at
# 2,000 rows equal those without shift.
NEVER_SUBSAMPLED = [
    "adult",
    "electricity",
    "homesite-quote-conversion",
    "otto-group-product-classification-challenge",
    "santander-customer-satisfaction",
]


def alarm_rates(detection: pd.DataFrame, *, average_first: bool = False) -> pd.Series:
    """The share of runs that raise an alarm, by data set, shift type, size and detector.

    On a shift this is the true positive rate. The paper's text averages the runs' p-values and
    then decides once (`average_first`), but the spreads in its tables need each run decided alone.
    With `average_first`, a rate is the share of a shift type's settings that raise an alarm.
    """
    runs = _averaged(detection) if average_first else detection
    rates = runs.assign(rate=runs.p_value < runs.level).groupby(CASE).rate.mean()
    return _by_kind(rates)


def accuracy(rates: pd.Series) -> pd.Series:
    """The share of right verdicts, with each shift type and no shift weighted equally."""
    right = rates.mask(rates.index.get_level_values("kind") == UNSHIFTED, 1 - rates)
    return right.groupby(["dataset", "size", "detector"]).mean()


def efficiency(detection: pd.DataFrame) -> pd.Series:
    """0 for a shift never found, 1 if the largest size is the first to find it, 2 if the next...

    A size finds a shift when the mean p-value of its runs is below the level.
    """
    runs = _averaged(detection[detection["shift"] != NO_SHIFT])
    points = runs["size"].rank(method="dense", ascending=False).where(runs.p_value < runs.level, 0)
    return _by_kind(runs.assign(score=points).groupby(["dataset", "shift", "detector"]).score.max())


def false_alarms(null: pd.DataFrame, *, guaranteed: bool = False) -> pd.DataFrame:
    """Alarm rates on fresh null runs at both levels, by data set, size and detector."""
    fresh = null[null.role == "fresh"].merge(
        adaptive_levels(null, guaranteed=guaranteed).reset_index()
    )
    alarms = fresh.assign(fixed=fresh.p_value < ALPHA, adaptive=fresh.p_value < fresh.level)
    return alarms.groupby(["dataset", "size", "detector"])[["level", "fixed", "adaptive"]].mean()


def across_datasets(values: pd.Series) -> pd.DataFrame:
    """The `mean`, `std` and `count` over data sets, and the `margin` of a 95% interval."""
    others = [name for name in values.index.names if name != "dataset"]
    summary = values.groupby(others).agg(["mean", "std", "count"])
    critical = stats.t.ppf(0.975, summary["count"] - 1)
    return summary.assign(margin=critical * summary["std"] / np.sqrt(summary["count"]))


def mean_interval(values: pd.Series) -> tuple[float, float, float]:
    """The mean of one value per data set, and the ends of its 95% interval."""
    margin = stats.t.ppf(0.975, values.count() - 1) * values.sem()
    return values.mean(), values.mean() - margin, values.mean() + margin


def as_released(results: Results) -> pd.DataFrame:
    """The detection table with the released code's shifts and its BBSDh in place of the paper's."""
    both = pd.concat([results.detection.assign(released=False), results.variants])
    both = both[both.released == both["shift"].isin(RELEASED)].drop(columns="released")
    both = both[~both.detector.isin(["BBSDh", "BBSDh" + ADAPT])]
    spared = both.dataset.isin(NEVER_SUBSAMPLED)
    unshifted = both[spared & (both["shift"] == NO_SHIFT)].assign(shift="subsampling")
    both = pd.concat([both[~spared | (both["shift"] != "subsampling")], unshifted])
    return both.replace({"detector": {RELEASED_BBSDH: "BBSDh"}}).reset_index(drop=True)


def quality_rates(quality: pd.DataFrame, *, released: bool = False) -> pd.Series:
    """The alarm rate of BBSDs at the fixed level, by data set, shift type and model quality."""
    runs = quality[quality.released == (released & quality["shift"].isin(RELEASED))]
    alarms = runs.assign(rate=runs.p_value < ALPHA)
    return _by_kind(alarms.groupby(["dataset", "shift", "quality"]).rate.mean())


def _averaged(detection: pd.DataFrame) -> pd.DataFrame:
    return detection.groupby(CASE, as_index=False)[["p_value", "level"]].agg(
        {"p_value": "mean", "level": "first"}
    )


def _by_kind(values: pd.Series) -> pd.Series:
    """Average a shift type's settings."""
    renamed = values.rename(KIND_OF, level="shift").rename_axis(index={"shift": "kind"})
    return renamed.groupby(renamed.index.names).mean()
