"""The early-warning paper's rule for the first six weeks of a new term."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analysis.adaptation.refit import refit
from analysis.adaptation.scores import log_loss
from driftbook.errors import InputError
from driftbook.harm.probabilities import as_labelled
from driftbook.harm.recalibration import recalibrate
from driftbook.printing import Printed

STUDENTS_TO_DETECT = 250
LABELS_TO_RECALIBRATE = 400
LABELS_TO_REFIT = 1000


@dataclass(frozen=True, repr=False)
class Step(Printed):
    action: str
    reason: str

    def __str__(self) -> str:
        return f"{self.action}: {self.reason}"


def six_week_rule(
    *,
    students: int,
    detector_fired: bool,
    labels: int = 0,
    random_sample: bool = True,
    label_shift_expected: bool = False,
    refit_won: bool | None = None,
) -> Step:
    """What to do today, and why.

    `students` have features so far, and `labels` of them have outcomes, from a `random_sample` or
    not. `detector_fired` is the answer of a test on those features. `label_shift_expected` needs a
    reason from outside the data. `refit_won` is the result of `refit_wins`, or None before that
    trial. During a trial the recalibrated model stays in use.

    The result has a `reason`, and an `action`: wait, collect labels, correct prior, recalibrate,
    trial refit or refit.
    """
    if not 0 <= labels <= students:
        raise InputError(f"Labels must lie between 0 and the {students} students, not {labels}.")
    if students < STUDENTS_TO_DETECT:
        return Step("wait", f"the detectors need {STUDENTS_TO_DETECT} rows, not {students}")
    if labels < LABELS_TO_RECALIBRATE or not random_sample:
        need = f"recalibration needs {LABELS_TO_RECALIBRATE} outcomes from a random sample"
        if label_shift_expected and not detector_fired:
            return Step("correct prior", f"label shift is expected and no detector fired; {need}")
        if labels and not random_sample:
            return Step("collect labels", f"chosen rows would bias the update; {need}")
        found = "a detector fired" if detector_fired else "silence does not rule out hidden shift"
        return Step("collect labels", f"{found}, and {need}")
    if not detector_fired:
        return Step("recalibrate", "no detector fired, so update the intercept and no more")
    if labels < LABELS_TO_REFIT:
        return Step(
            "recalibrate", f"a detector fired, but a refit needs {LABELS_TO_REFIT:,} outcomes"
        )
    if refit_won is None:
        return Step("trial refit", "a detector fired; compare a refit on held-out outcomes")
    if refit_won:
        return Step("refit", "a detector fired, and the refit won on held-out outcomes")
    return Step("recalibrate", "a detector fired, but the refit lost on held-out outcomes")


def refit_wins(
    features: ArrayLike, labels: ArrayLike, *, scores: ArrayLike, rng: int | np.random.Generator = 0
) -> bool:
    """Has a refit a lower log loss than the recalibrated old model on a held-out quarter?"""
    probabilities, truth = as_labelled(scores, labels)
    rows = np.asarray(features)
    if len(rows) != len(truth):
        raise InputError("The features and the scores must have the same rows.")
    # Every fourth row of each class, so that a rare class reaches both parts.
    order = np.lexsort((np.random.default_rng(rng).random(len(truth)), truth))
    held, used = order[3::4], np.delete(order, np.s_[3::4])
    challenger = refit(rows[used], truth[used])(rows[held])
    holder = recalibrate(probabilities[used], truth[used])(probabilities[held])
    return log_loss(challenger, truth[held]) < log_loss(holder, truth[held])
