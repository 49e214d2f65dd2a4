"""The severity paper's comparisons, for its three chapters and their claims."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

from analysis.adaptation.quantile_map import QuantileMap
from analysis.datasets import load
from analysis.scoring import distances
from analysis.scoring.score import column_scores, first_score, paper_score, second_score
from analysis.studies import store
from analysis.studies.runner import run_tasks
from driftbook.two_sample.levels import LEVELS, level_of
from driftbook.two_sample.presorted import bin_edges
from driftbook.two_sample.score import WEIGHTS
from driftbook.two_sample.severity.numeric_cells import PooledQuantiles
from driftbook.two_sample.severity.shuffles import shuffle_rows

SALARY_CUT = 450_000  # the paper drops some rows unannounced; its scaled distances imply this cut
BASELINES = "gas_baselines.csv"


def lag_one(values: pd.Series, groups: pd.Series) -> pd.Series:
    """Within each group, the correlation of a value with the one before it."""
    centred = values - values.groupby(groups).transform("mean")
    products = centred * centred.groupby(groups).shift()
    return products.groupby(groups).sum() / (centred**2).groupby(groups).sum()


def all_scores(reference: pd.Series, current: pd.Series) -> dict[str, float]:
    """Everything the paper works out for two samples, including its three successive scores."""
    final = paper_score(reference, current)
    return {
        "KS": final.ks,
        "KL": distances.kl(reference, current),
        "AD": distances.anderson_darling(reference, current),
        "Wasserstein": distances.wasserstein(reference, current),
        "scaled Wasserstein": final.wasserstein,
        "JS": final.js,
        "first score": first_score(reference, current),
        "second score": second_score(reference, current),
        "score": final.score,
    }


def ks_p_value(reference: pd.Series, current: pd.Series) -> float:
    if min(len(reference), len(current)) < 2:
        return np.nan
    # SciPy's exact sum can overflow, with a warning, on thousands of rows.
    method = "exact" if max(len(reference), len(current)) < 500 else "asymp"
    return float(ks_2samp(reference, current, method=method).pvalue)


def mapped(reference: Any, seen: Any, values: Any) -> np.ndarray:
    """`values` after a quantile map that was fitted to take `seen` onto `reference`."""
    target, source, new = (np.reshape(np.asarray(v), (-1, 1)) for v in (reference, seen, values))
    return QuantileMap(min_rows=1).fit(target).adapt(source).transform(new).ravel()


def map_trial(
    reference: Any, current: Any, rows: int, rng: np.random.Generator
) -> dict[str, float]:
    """KS after a map fitted on up to `rows` rows a side: on those rows, and on a held-out half."""
    (old, old_test), (new, new_test) = (
        np.array_split(rng.permutation(side), 2) for side in (reference, current)
    )
    old, new = old[:rows], new[:rows]
    return {
        "no map": distances.ks(old_test, new_test),
        "same rows": distances.ks(old, mapped(old, new, new)),
        "held-out rows": distances.ks(old_test, mapped(old, new, new_test)),
    }


def shuffled_scores(
    reference: Any, current: Any, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """The paper's score each time the rows are shuffled between the two samples."""
    a, b = distances.sorted_samples(reference, current)
    cells = PooledQuantiles({0: (a, b)}).fine([bin_edges(a, b)])
    return cells.score(shuffle_rows(cells, draws, rng), WEIGHTS)[:, 0].astype(float)


def count_levels(scores: pd.Series) -> pd.Series:
    return scores.map(level_of).value_counts().reindex(LEVELS, fill_value=0)


def gas_levels(first: int, last: int, target: int) -> list[dict[str, int]]:
    """Features at each level in one batch, against the batches from `first` to `last`."""
    gas = load("gas")
    features = gas.drop(columns=["batch", "gas"])
    scores = column_scores(features[gas.batch.between(first, last)], features[gas.batch == target])
    return [{"first": first, "last": last, "target": target, **count_levels(scores)}]


def closest_readings(baselines: pd.DataFrame, significant: Any) -> pd.DataFrame:
    """Every way to read a run of counts as consecutive batches, the nearest first.

    The baseline is a fixed window of batches, or grows or rolls along just behind the target.
    """
    counts = baselines.set_index(["first", "last", "target"])["significant"].to_dict()
    readings = []
    for first, last, target in counts:
        moves = {"fixed": (0, 0)} | (
            {"growing": (0, 1), "rolling": (1, 1)} if last < target else {}
        )
        for kind, (tail, head) in moves.items():
            keys = [
                (first + i * tail, last + i * head, target + i) for i in range(len(significant))
            ]
            if all(key in counts for key in keys):
                found = [counts[key] for key in keys]
                miss = np.abs(np.subtract(found, significant)).max()
                readings.append((kind, first, last, target, found, miss))
    names = ["baseline", "first", "last", "target", "significant", "largest_miss"]
    return pd.DataFrame(readings, columns=names).sort_values("largest_miss", kind="stable")


def run(jobs: int, scheduler: str | None) -> None:
    """Score every gas batch against every run of other batches."""
    batches = range(1, 11)
    tasks = [
        (first, last, target)
        for first, last in combinations_with_replacement(batches, 2)
        for target in batches
        if not first <= target <= last
    ]
    levels = run_tasks(gas_levels, tasks, name="gas-baselines", jobs=jobs, scheduler=scheduler)
    store.save(BASELINES, levels)
