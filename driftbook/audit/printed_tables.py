"""The tables of Maggio and Dreyfus-Schmidt (2021), rebuilt and set beside the printed ones."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.simulation.scenarios import KIND_OF
from analysis.studies import store
from analysis.studies.ensemble import metrics
from analysis.studies.ensemble.grid import Results
from analysis.studies.ensemble.model_quality import CONFIGURED, PRINTED, degraded_accuracy
from analysis.studies.ensemble.ranks import rank

ROUNDING = 0.005
RATE_SIZE = 1000
PAPER_DATA_SETS = 21


def printed(number: int) -> pd.DataFrame:
    """A printed table's `value` and `spread`, indexed by row and column."""
    cells = store.published("ensemble_tables.csv")
    return cells[cells.table == number].set_index(["row", "column"])[["value", "spread"]]


def rebuilt(
    number: int, results: Results, *, released: bool = False, average_first: bool = False
) -> pd.Series:
    """Each cell on each data set, made as the paper says or as its `released` code does."""
    if number == 10:
        cells = _quality_table(results, released)
    else:
        detection = metrics.as_released(results) if released else results.detection
        detectors = printed(number).index.unique("column")
        detection = detection[detection.detector.isin(detectors)]
        if number in (4, 5, 6):
            ranks = rank(metrics.efficiency(detection), detectors)
            overall = ranks.groupby(["dataset", "detector"]).mean()
            cells = pd.concat([ranks, pd.concat({"All": overall}).swaplevel(0, 1)])
        else:
            rates = metrics.alarm_rates(detection, average_first=average_first)
            cells = (
                metrics.accuracy(rates) if number in (2, 8) else rates.xs(RATE_SIZE, level="size")
            )
    return cells.rename(str).rename_axis(["dataset", "row", "column"])


def beside_paper(number: int, results: Results) -> pd.DataFrame:
    """Each cell as `published`, and as `ours` with the `margin` of its mean over data sets.

    `released` is ours with the released code's choices; `averaged` also averages p-values first.
    """
    paper = printed(number)
    ours, released, averaged = (
        metrics.across_datasets(
            rebuilt(number, results, released=choice, average_first=first)
        ).reindex(paper.index)
        for choice, first in [(False, False), (True, False), (True, True)]
    )
    return pd.DataFrame(
        {
            "published": paper.value,
            "ours": ours["mean"],
            "margin": ours.margin,
            "released": released["mean"],
            "averaged": averaged["mean"],
        }
    )


def tolerances(number: int, results: Results, **how: bool) -> pd.Series:
    """Rounding, plus the 95% margin between two runs of the benchmark on the same data sets.

    Each run has the error of its five seeds, found by leaving one out at a time. Only the one data
    set that we lack adds any of the spread between data sets. `how` is passed to `rebuilt`.
    """

    def without(seed: int) -> pd.Series:
        kept = {name: getattr(results, name) for name in ("detection", "variants", "quality")}
        fewer = replace(results, **{k: v[v.seed != seed] for k, v in kept.items()})
        return rebuilt(number, fewer, **how)

    left_out = pd.concat(map(without, results.detection.seed.unique()), axis=1)
    of_seeds = (left_out.var(axis=1, ddof=0) * (left_out.shape[1] - 1)).groupby(["row", "column"])
    between = left_out.mean(axis=1).groupby(["row", "column"]).var()
    variance = 2 * of_seeds.mean() / of_seeds.count() + between / PAPER_DATA_SETS**2
    return (ROUNDING + 1.96 * np.sqrt(variance)).reindex(printed(number).index)


def beside_released(detection: pd.DataFrame, released: pd.DataFrame) -> pd.DataFrame:
    """Our mean p-values beside the authors' released ones, and whether the verdicts `agree`.

    A released mean that was rounded to the level itself has no verdict, and is left out.
    """
    settings = released.drop_duplicates("shift")
    settings = settings.sort_values(["shift_type", "sample_fraction", "feature_fraction"])
    names = dict(zip(settings["shift"], sorted(KIND_OF, key=KIND_OF.__getitem__), strict=True))
    theirs = released[(released.status == "ok") & (released.p_mean != metrics.ALPHA)]
    ours = detection.groupby(metrics.CASE, as_index=False).p_value.mean()
    both = ours.merge(theirs.replace({"shift": names}), on=metrics.CASE)
    return both.assign(agree=(both.p_value < metrics.ALPHA) == (both.p_mean < metrics.ALPHA))


def _quality_table(results: Results, released: bool) -> pd.Series:
    rates = metrics.quality_rates(results.quality, released=released).unstack("quality")
    datasets = results.datasets.assign(kind="Mean accuracy").set_index(["dataset", "kind"])
    columns = {
        label: pd.concat([degraded_accuracy(datasets, quality), rates[quality]])
        for label, quality in zip(PRINTED, CONFIGURED if released else PRINTED, strict=True)
    }
    return pd.DataFrame(columns).stack()
