"""The tables of Maggio and Dreyfus-Schmidt (2021), rebuilt and set beside the printed ones."""

import numpy as np
import pandas as pd

from analysis.experiments import store
from analysis.experiments.ensemble import metrics
from analysis.experiments.ensemble.grid import Results
from analysis.experiments.ensemble.model_quality import CONFIGURED, PRINTED, degraded_accuracy
from analysis.experiments.ensemble.ranks import rank
from analysis.simulation.scenarios import KIND_OF

ROUNDING = 0.005
RATE_SIZE = 1000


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
    """Each cell as `published`, as `ours`, and with its `tolerance`.

    `released` is ours with the released code's choices; `averaged` also averages p-values first.
    The tolerance is rounding plus the 95% margin of a mean over data sets, from the spread between
    data sets: ours and the printed one pooled, or ours alone where none is printed.
    """
    paper = printed(number)
    ours, released, averaged = (
        metrics.across_datasets(
            rebuilt(number, results, released=choice, average_first=first)
        ).reindex(paper.index)
        for choice, first in [(False, False), (True, False), (True, True)]
    )
    variance = (ours["std"] ** 2 + paper.spread.fillna(ours["std"]) ** 2) / 2
    return pd.DataFrame(
        {
            "published": paper.value,
            "ours": ours["mean"],
            "margin": ours.margin,
            "released": released["mean"],
            "averaged": averaged["mean"],
            "tolerance": ROUNDING + 1.96 * np.sqrt(variance / ours["count"]),
        }
    )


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
