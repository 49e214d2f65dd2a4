"""A model's quality in each period, from tallies of its scores that merge like any others."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from analysis.adaptation.harm.quality import CALIBRATION, RANKING, read_task
from analysis.detection.history import Summaries
from analysis.detection.history.tallies import Tally, binned, category_keys, number_keys, numbers_of
from analysis.inputs.pairing import as_numbers, codes

MODEL = "(model)"
BIN = 1 << 13  # keeps three digits
# Adding this to the log odds makes their bins of one width, about 0.06.
CENTRE, FURTHEST = 48, 15
FEWEST_OUTCOMES = 10
FIELDS = {
    RANKING: "auc",
    CALIBRATION: "calibration",
    "Accuracy": "accuracy",
    "Mean absolute error": "error",
}


def task_of(truth: pd.Series, said: pd.Series) -> list | None:
    """What the scores are, and the hash of the outcome that high ones mean; None if too few say."""
    known = truth.notna() & said.notna()
    if known.sum() < FEWEST_OUTCOMES or truth[known].nunique() < 2:
        return None
    y, _, task, _ = read_task(truth[known], said[known])
    return [task, int(_hashes(truth[known])[y.argmax()])]


def _hashes(cells: pd.Series) -> np.ndarray:
    places, _, names = codes(cells, cells.iloc[:0])
    return category_keys(places, names)


def counted(slots: np.ndarray, truth: pd.Series, said: pd.Series, task: list | None) -> Summaries:
    """Of the rows with an outcome: their losses, or their scores apart for the two outcomes."""
    known = (truth.notna() & said.notna()).to_numpy()
    if task is None or not known.any():
        return Summaries()
    (kind, positive), slots, truth, said = task, slots[known], truth[known], said[known]
    if kind == "class":
        parts = {"losses": (_hashes(truth) != _hashes(said)) * 1.0}
    elif (scores := as_numbers(said)) is None:
        return Summaries()
    elif kind == "amount":
        parts = {"losses": np.abs(pd.to_numeric(truth, errors="coerce").to_numpy(float) - scores)}
    else:
        if kind == "probability":
            scores = CENTRE + logit(scores.clip(0, 1)).clip(-FURTHEST, FURTHEST)
        happened = _hashes(truth) == positive
        parts = {
            "positives": np.where(happened, scores, np.nan),
            "negatives": np.where(happened, np.nan, scores),
        }
    finite = {aspect: np.isfinite(values) for aspect, values in parts.items()}
    keys = {
        aspect: binned(number_keys(parts[aspect][rows]), BIN) for aspect, rows in finite.items()
    }
    return Summaries({}, {(MODEL, a): Tally.of(slots[finite[a]], keys[a]) for a in parts})


def measured(summaries: Summaries, first: int, end: int, task: list | None) -> dict[str, float]:
    """The number of `outcomes` in some slots and, if they are enough, the model's measures."""
    pooled = {}
    for (name, aspect), tally in summaries.tallies.items():
        if name == MODEL:
            part = tally.between(first, end)
            pooled[aspect] = Tally.pooled(part.keys, part.counts)
    found: dict[str, float] = {"outcomes": sum(int(t.counts.sum()) for t in pooled.values())}
    if task is None or found["outcomes"] < FEWEST_OUTCOMES:
        return found
    if losses := pooled.get("losses"):
        sizes = numbers_of(losses.keys)
        if task[0] == "class":
            return found | {"accuracy": float(np.average(sizes < 0.5, weights=losses.counts))}
        return found | {"error": float(np.average(sizes, weights=losses.counts))}
    yes, no = pooled["positives"], pooled["negatives"]
    if min(yes.counts.sum(), no.counts.sum()) >= FEWEST_OUTCOMES / 2:
        running = np.append(0, no.counts.cumsum())
        beaten = (
            running[no.keys.searchsorted(yes.keys)]
            + running[no.keys.searchsorted(yes.keys, "right")]
        )
        found["auc"] = float(np.average(beaten, weights=yes.counts) / 2 / running[-1])
    if task[0] == "probability":
        said = sum(t.counts @ expit(numbers_of(t.keys) - CENTRE) for t in (yes, no))
        found["calibration"] = float((yes.counts.sum() - said) / found["outcomes"])
    return found
