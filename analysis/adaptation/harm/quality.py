"""Has a model got worse? Measured where the current rows have outcomes, and estimated where not."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from analysis.adaptation.accuracy import by_confidence
from analysis.adaptation.label_shift import correct_prior
from analysis.errors import InputError
from analysis.inputs.pairing import Column, Pair, Sides, as_numbers, codes
from analysis.inputs.pairing.privacy import quoted, shown_names

FEWEST_LABELS = 30
MOST_ROWS_FOR_PRIOR = 20_000
CALIBRATION = "Outcome rate minus mean score"
RANKING = "Ranking (AUC)"
_POSITIVE, _NEGATIVE = {"1", "true", "yes", "y"}, {"0", "-1", "false", "no", "n"}
# A figure, and each row's contribution to its sampling error.
Estimate = tuple[float, np.ndarray]


@dataclass(frozen=True)
class Measure:
    """A model's quality on both sides. `low` to `high` is the interval of the change."""

    name: str
    reference: float
    current: float
    low: float
    high: float
    worse: bool


@dataclass(frozen=True)
class Harm:
    """`basis` is "measured" on current labels, "estimated" without them, or "unknown"."""

    basis: str
    summary: str
    measures: list[Measure] = field(default_factory=list)
    label_shift: bool = False


def assess(
    data: Pair, target: Hashable, score: Hashable, units: Sides | None, alpha: float
) -> Harm:
    """`units` labels the rows that belong together, which widens the intervals."""
    truth = [table.get(target, pd.Series(np.nan, table.index)) for table in data.tables]
    said = [table[score] for table in data.tables]
    known = [(a.notna() & b.notna()).to_numpy() for a, b in zip(truth, said, strict=True)]
    if known[0].sum() < FEWEST_LABELS:
        return Harm(
            "unknown", f"Fewer than {FEWEST_LABELS} reference rows have a score and an outcome."
        )
    y, s, task, reading = read_task(
        *(pd.concat(sides, ignore_index=True) for sides in (truth, said))
    )
    ys, ss = np.split(y, data.sizes[:1]), np.split(s, data.sizes[:1])
    known = [np.isfinite(a) & np.isfinite(b) for a, b in zip(ys, ss, strict=True)]
    if task in ("probability", "ranking") and len(set(ys[0][known[0]])) < 2:
        return Harm("unknown", "All the reference rows have the same outcome.")
    if known[1].sum() < FEWEST_LABELS:
        if task != "probability":
            return Harm(
                "unknown", "Without current outcomes, only probabilities allow an estimate."
            )
        return _estimated(data, ys[0], ss, known[0], {target, score}, reading)

    old, new = (_measures(a[k], b[k], task) for a, b, k in zip(ys, ss, known, strict=True))
    clusters = None if units is None else np.concatenate([units[0][known[0]], units[1][known[1]]])
    names = [name for name in old if name in new]
    measures = [_change(name, old[name], new[name], clusters, alpha / len(names)) for name in names]
    figures = "; ".join(
        f"{m.name[0].lower()}{m.name[1:]} {m.reference:z.3g} → {m.current:z.3g}"
        if task == "amount"
        else f"{m.name[0].lower()}{m.name[1:]} {m.reference:z.3f} → {m.current:z.3f}"
        for m in measures
    )
    found = "The model does worse" if any(m.worse for m in measures) else "No clear loss"
    summary = f"{found} on the {known[1].sum():,} current rows with outcomes: {figures}.{reading}"
    return Harm("measured", summary, measures)


def read_task(truth: pd.Series, said: pd.Series) -> tuple[np.ndarray, np.ndarray, str, str]:
    """Outcomes and scores as numbers, what the scores are, and any assumption made about them."""
    outcomes, scores = as_numbers(truth), as_numbers(said)
    if outcomes is not None and scores is not None and truth.nunique() > 2:
        few = truth.nunique() <= 10 and set(scores[~np.isnan(scores)]) <= set(truth.unique())
        if not few:
            if np.nanmax(scores) <= 1 < np.nanmax(outcomes) and not (truth.dropna() % 1).any():
                raise InputError(_MISMATCH)
            return outcomes, scores, "amount", ""
    if scores is None or said.nunique() <= 2 or truth.nunique() > 2:
        y, s, _ = codes(truth, said)
        if np.isin(s[~np.isnan(s)], y).mean() > 0.5:
            return y, s, "class", ""
        if scores is None or truth.nunique() > 2:
            raise InputError(_MISMATCH)
    y, _, classes = codes(truth, truth[:0])
    words = [name.lower() for name in classes]
    if set(words) <= _POSITIVE | _NEGATIVE:
        positive, reading = next((j for j, w in enumerate(words) if w in _POSITIVE), -1), ""
    else:
        positive = int(pd.Series(scores).groupby(y).mean().idxmax())
        outcome = shown_names(Column(truth.name, y, y[:0], classes), asked=True)[positive]
        reading = f" High scores were taken to mean {quoted(outcome)}."
    y = np.where(np.isnan(y), np.nan, y == positive)
    probability = np.nanmin(scores) >= 0 and np.nanmax(scores) <= 1
    return y, scores, "probability" if probability else "ranking", reading


_MISMATCH = (
    "The score does not fit the target. Give a probability or rating for one of two outcomes, "
    "a predicted class, or a predicted amount."
)


def _measures(y: np.ndarray, s: np.ndarray, task: str) -> dict[str, Estimate]:
    if task == "amount":
        return {"Mean absolute error": _mean(np.abs(y - s))}
    if task == "class":
        return {"Accuracy": _mean(y == s)}
    found = {RANKING: _auc(y == 1, s)} if 5 <= y.sum() <= len(y) - 5 else {}
    if task == "probability":
        found[CALIBRATION] = _mean(y - s)
    return found


def _mean(values: np.ndarray) -> Estimate:
    return float(values.mean()), (values - values.mean()) / len(values)


def _auc(positive: np.ndarray, scores: np.ndarray) -> Estimate:
    """The chance that a positive outranks a negative, with DeLong's contributions."""
    order = np.argsort(scores)
    scores, positive = scores[order], positive[order]
    influence = np.empty(len(scores))
    for rows, sign in ((~positive, -1), (positive, 1)):
        own, other = scores[rows], scores[~rows]
        beaten = (other.searchsorted(own) + other.searchsorted(own, "right")) / (2 * len(other))
        auc, contributions = _mean(beaten)
        influence[order[rows]] = sign * contributions
    return auc, influence


def _change(
    name: str, old: Estimate, new: Estimate, clusters: np.ndarray | None, alpha: float
) -> Measure:
    influence = np.concatenate([-old[1], new[1]])
    if clusters is not None:
        influence = np.bincount(pd.factorize(clusters)[0], influence)
    freedom = max(len(influence) - 2, 1)
    error = np.sqrt(influence @ influence * len(influence) / freedom)
    margin, change = float(stdtrit(freedom, 1 - alpha / 2) * error), new[0] - old[0]
    # Worse means beyond chance, and by at least a point or a twentieth of the error.
    if name == CALIBRATION:
        worse = abs(change) > margin and abs(new[0]) - abs(old[0]) > 0.01
    elif name == "Mean absolute error":
        worse = change > max(margin, 0.05 * old[0])
    else:
        worse = -change > max(margin, 0.01)
    return Measure(name, old[0], new[0], change - margin, change + margin, worse)


def _estimated(
    data: Pair, y: np.ndarray, scores: list[np.ndarray], known: np.ndarray, roles: set, reading: str
) -> Harm:
    old, new = np.flatnonzero(known), np.flatnonzero(np.isfinite(scores[1]))
    if len(new) < FEWEST_LABELS:
        return Harm("unknown", f"Fewer than {FEWEST_LABELS} current rows have a score.")
    guess = by_confidence(scores[0][old], y[old], scores[1][new])
    was = guess.reference_accuracy
    worse = guess.high < was and guess.drop > 0.01
    measure = Measure(
        "Accuracy (estimated)", was, guess.accuracy, guess.low - was, guess.high - was, worse
    )
    summary = (
        f"Judged by the scores alone, accuracy at a cut of 0.5 goes from {was:.1%} to about "
        f"{guess.accuracy:.1%} ({guess.low:.1%} to {guess.high:.1%}). This holds only if a score "
        f"means what it did, which only current outcomes can confirm.{reading}"
    )
    old, new = (rows[:: len(rows) // MOST_ROWS_FOR_PRIOR + 1] for rows in (old, new))
    names = [column.name for column in data.columns if column.name not in roles]
    before, after = (
        t[names].iloc[rows] if names else None
        for t, rows in zip(data.tables, (old, new), strict=True)
    )
    fix = correct_prior(
        scores[0][old], y[old], scores[1][new], old_features=before, new_features=after
    )
    moved = fix.applied and abs(fix.prior[1] - fix.old_prior[1]) > max(
        0.01, 2 * fix.check.standard_error[1]
    )
    if moved:
        summary += (
            f" The outcome's rate seems to go from {fix.old_prior[1]:.1%} to {fix.prior[1]:.1%}."
        )
    return Harm("estimated", summary, [measure], bool(moved))
