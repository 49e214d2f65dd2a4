"""The gas-sensor case study: Table 9 reproduces, and no baseline gives Table 10."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.datasets import load
from analysis.scoring.score import column_scores
from analysis.studies import store
from analysis.studies.case_studies import BASELINES, closest_readings, count_levels, gas_levels
from driftbook.audit.claim import Claim, finding
from driftbook.audit.printed_severity import PAPER, printed, set_against
from driftbook.two_sample.levels import LEVELS

FEATURES = 128
found = partial(finding, PAPER, "gas")


def table_10() -> pd.DataFrame:
    """The paper's Table 10 as numbers of features, a row for each window."""
    paper = printed("gas").value
    shares = {
        level: {window: paper[f"Table 10: window {window}, % {level}"] for window in range(1, 6)}
        for level in LEVELS
    }
    return (pd.DataFrame(shares) * FEATURES / 100).round().astype(int)


def claims() -> list[Claim]:
    gas = load("gas")
    features = gas.drop(columns=["batch", "gas"])
    scores = column_scores(features[gas.batch <= 3], features[gas.batch >= 8])
    by_batch = pd.DataFrame([gas_levels(1, 1, batch)[0] for batch in range(2, 11)])
    percent = 100 * by_batch.set_index("target")[list(LEVELS)] / FEATURES
    ours = {
        "Data: rows": len(gas),
        "Data: batches": gas.batch.nunique(),
        "Data: gases": gas.gas.nunique(),
        "Data: features": features.shape[1],
        "Data: standard deviation of f1": gas.f1.std(),
        "Data: lowest concentration": np.nan,
        "Data: highest concentration": np.nan,
    }
    ours |= {f"Table 9: {name}": score for name, score in scores.items()}
    ours |= {f"Features: % {k}": 100 * n / FEATURES for k, n in count_levels(scores).items()}
    ours |= {f"Table 10: window {b - 1}, % {k}": v for (b, k), v in percent.stack().items()}

    def excuse(item: str) -> tuple[str, str | None]:
        if "concentration" in item:
            return "our copy of the data has no concentration column", "not-run"
        unstated = "unexplained: the baseline is not stated; ours is batch 1, and none tried fits"
        return unstated if item.startswith("Table 10") else "", None

    baselines = store.load(BASELINES)
    nearest = closest_readings(baselines, table_10()["significant"])
    ranked = scores.sort_values()
    named = [item[9:] for item in printed("gas").index if item.startswith("Table 9")]
    late = percent.loc[4:, "significant"]
    early = by_batch["significant"][:3].tolist()
    return [
        *map(_unless_lone, set_against("gas", ours, excuse)),
        found(
            "Data",
            "f1 runs from below -16,000 to above 670,000",
            gas.f1.min() < -16_000 and gas.f1.max() > 670_000,
            f"from {gas.f1.min():,.0f} to {gas.f1.max():,.0f}",
        ),
        found(
            "Table 9",
            "these are the five most and five least drifted features",
            [*ranked.index[:-6:-1], *ranked.index[:5]] == named,
            "with batches 1 to 3 against 8 to 10, which the paper does not state",
        ),
        found(
            "Table 10",
            "38% to 48% of features show no drift in the first two windows",
            baselines["none"].max() >= 0.38 * FEATURES,
            f"at most {baselines['none'].max()} of {FEATURES} do in {len(baselines)} comparisons, "
            "so the Low and No heads are probably swapped; even the significant counts are missed "
            f"by {nearest.largest_miss.min()} features in the nearest of {len(nearest)} readings",
        ),
        found(
            "Figure 6",
            "over 90% of features drift significantly in most later batches",
            (late > 90).mean() > 0.5,
            f"in {(late > 90).sum()} of batches 4 to 10, against batch 1",
        ),
        found(
            "Figure 6",
            "drift eases briefly in the second window",
            early[1] < min(early[0], early[2]),
            f"against batch 1, the first three windows have {early} significant features",
        ),
    ]


def _unless_lone(cell: Claim) -> Claim:
    if not (cell.item.startswith("Table 10") and cell.status == "reproduced"):
        return cell
    return replace(
        cell, status="inconclusive", reason="it agrees, but the rest of the table does not"
    )
