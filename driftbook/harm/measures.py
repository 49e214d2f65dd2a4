"""Is it worse? Measures of quality on both sides, each with one of three answers.

A measure is worse if its loss is beyond chance and at least half of one that matters. It is no
worse if its interval excludes a loss that matters. So enough labels always give an answer.
"""

from dataclasses import dataclass

import numpy as np

from driftbook.harm.chance import RowPair
from driftbook.harm.findings import CANNOT_TELL, NO_WORSE, WORSE, Measure
from driftbook.harm.scored import Scored
from driftbook.history.histograms import run_lengths, run_starts

FEWEST_LABELS, FEWEST_OF_A_CLASS = 30, 5
RANKING, ACCURACY = "Ranking (AUC)", "Accuracy"
CALIBRATION, OVERCONFIDENCE = "Outcome rate minus mean score", "Confidence minus accuracy"
ERROR, BIAS, SPREAD = "Mean absolute error", "Bias", "Spread of the errors"
LEVELS = CALIBRATION, OVERCONFIDENCE, BIAS  # best at zero, and mended without retraining
MOST_POINTS, LEAST_POINTS, OF_HEADROOM = 0.03, 0.005, 0.3
OF_ERROR, BIAS_OF_ERROR, OF_DEVIATION = 0.1, 0.25, 0.1


@dataclass(frozen=True)
class Estimate:
    value: float
    influence: np.ndarray  # what each row adds to its sampling error
    basis: float  # of the loss that matters
    one_row: float = 0  # the most that one row could move it


def loss_that_matters(name: str, basis: float) -> float:
    """The non-inferiority margin of a measure.

    `basis` is the reference's error for amounts, and otherwise the share that is measured.
    """
    if name in (ERROR, BIAS, SPREAD):
        return max(basis, 1e-300) * (BIAS_OF_ERROR if name == BIAS else OF_ERROR)
    if name in LEVELS:
        return max(OF_DEVIATION * float(np.sqrt(basis * (1 - basis))), LEAST_POINTS)
    # Near perfection a smaller fall matters: from 99% to 97% is three times the errors.
    return float(np.clip(OF_HEADROOM * (1 - basis), LEAST_POINTS, MOST_POINTS))


def loss_in(name: str, reference: float, current: float) -> float:
    """How much worse a measure has become; negative if it is better."""
    if name in LEVELS:
        return abs(current) - abs(reference)
    return reference - current if name.startswith((RANKING, ACCURACY)) else current - reference


def estimates(rows: Scored) -> dict[str, Estimate]:
    """Each measure that suits the task, with its influence function. The main one is first."""
    y, s = rows.outcomes, rows.scores
    if rows.task == "amount":
        errors = y - s
        scale = max(np.abs(errors).mean(), 1e-9 * np.abs(y).mean())
        return {
            ERROR: _mean_estimate(np.abs(errors), scale),
            BIAS: _mean_estimate(errors, scale),
            SPREAD: _mean_estimate(np.abs(errors - np.median(errors)), scale),
        }
    found, right = {}, 1 - rows.errors()
    if rows.task in ("class", "probabilities"):
        found[ACCURACY] = _mean_estimate(right, right.mean(), 1)
    if rows.task != "class":
        sides = [(y == 1, s)] if s.ndim == 1 else [(y == k, each) for k, each in enumerate(s.T)]
        if ranked := [_auc(*each) for each in sides if _both_occur(each[0])]:
            auc, influence, one_row = (np.mean(each, axis=0) for each in zip(*ranked, strict=True))
            found[RANKING] = Estimate(float(auc), influence, float(auc), float(one_row))
    if rows.task == "probability":
        found[CALIBRATION] = _mean_estimate(y - s, y.mean(), 1)
    # Where nearly all rows get one class, this would repeat the last.
    if rows.task == "probabilities" or (
        rows.task == "probability" and 0.05 < (s > 0.5).mean() < 0.95
    ):
        found[OVERCONFIDENCE] = _mean_estimate(rows.confidence - right, right.mean(), 1)
    return found


def compare_measures(
    scored: Scored, rows: RowPair, alpha: float, before: dict[str, Estimate] | None = None
) -> list[Measure]:
    """The measures that both sides allow. `before` saves working out the reference's again."""
    old, new = before or estimates(scored[rows.old]), estimates(scored[rows.new])
    names = [name for name in old if name in new]
    return [
        _compare_measure(name, old[name], new[name], rows, alpha / len(names)) for name in names
    ]


def non_inferiority(
    name: str, was: float, now: float, margin: float, matters: float
) -> tuple[str, float]:
    """Worse, no worse or cannot tell; and the largest loss that the interval allows.

    `margin` is half the interval's width, and `matters` the non-inferiority margin.
    """
    loss = loss_in(name, was, now)
    if abs(now - was) > margin and loss > matters / 2:
        return WORSE, loss + margin
    return NO_WORSE if loss + margin < matters else CANNOT_TELL, loss + margin


def gravest(measures: list[Measure]) -> Measure:
    """The first that is worse, and otherwise the main one."""
    return next((measure for measure in measures if measure.worse), measures[0])


def _compare_measure(
    name: str, old: Estimate, new: Estimate, rows: RowPair, alpha: float
) -> Measure:
    """One measure's change, with its interval, its answer and the labels still needed."""
    influence = np.concatenate([-old.influence, new.influence])
    # No error among a few rows is no proof that there are none.
    least = float(-np.log(alpha) * max(old.one_row, new.one_row))
    margin, sampling = (max(each.margin(influence, alpha), least) for each in (rows, rows.undated))
    matters = loss_that_matters(name, old.basis)
    answer, possible = non_inferiority(name, old.value, new.value, margin, matters)
    loss = possible - margin
    # A level moves with every day's luck, so it is enough that it is right in these rows.
    if name in LEVELS and answer == CANNOT_TELL and loss < min(matters / 2, matters - sampling):
        answer, possible = NO_WORSE, loss + sampling
    change, needed = new.value - old.value, None
    if answer == CANNOT_TELL:
        each = [float(side.influence @ side.influence) + 1e-300 for side in (old, new)]
        usual = np.average([len(rows.old), len(rows.new)], weights=each)
        enough = usual * (margin / max(loss, matters - max(loss, 0))) ** 2
        needed = int(float(f"{np.clip(enough, 1.5 * rows.fewer, 1e15):.2g}"))
    doubt = matters, possible, needed, margin > 1.5 * sampling
    return Measure(
        name,
        old.value,
        new.value,
        change - margin,
        change + margin,
        answer == WORSE,
        answer,
        *doubt,
    )


def _mean_estimate(values: np.ndarray, basis: float, reach: float = 0) -> Estimate:
    """A mean and its influence function. `reach` is the range of one value."""
    mean, count = float(values.mean()), len(values)
    return Estimate(mean, (values - mean) / count, float(basis), reach / count)


def _both_occur(positive: np.ndarray) -> bool:
    """Whether each outcome has enough rows for an AUC."""
    return bool(FEWEST_OF_A_CLASS <= positive.sum() <= len(positive) - FEWEST_OF_A_CLASS)


def _auc(positive: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray, float]:
    """The chance that a positive outranks a negative, DeLong's influences, and one row's reach."""
    order = np.argsort(scores)
    starts, positive = run_starts(scores[order]), positive[order]
    sizes = run_lengths(starts, len(order))
    yes = np.add.reduceat(positive.astype(float), starts)
    no = sizes - yes
    beats, beaten = (no.cumsum() - no / 2) / no.sum(), 1 - (yes.cumsum() - yes / 2) / yes.sum()
    auc, influence = float(beats @ yes / yes.sum()), np.empty(len(order))
    influence[order] = np.where(
        positive,
        np.repeat((beats - auc) / yes.sum(), sizes),
        np.repeat((beaten - auc) / no.sum(), sizes),
    )
    return auc, influence, 0.5 / min(yes.sum(), no.sum())
