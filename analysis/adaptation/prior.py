"""Black-box shift estimation: new class shares from a model's predictions, with no new labels.

It assumes label shift, and fails silently without it. `correct_prior` checks that first, and uses
EM in its place; both are in `driftbook.harm`, since `compare` needs them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from driftbook.errors import InputError
from driftbook.harm.prior import SINGULAR, class_means
from driftbook.harm.probabilities import as_labelled, as_probabilities
from driftbook.printing import Printed


@dataclass(frozen=True, repr=False)
class BlackBoxEstimate(Printed):
    prior: np.ndarray  # `solution` with negative shares set to 0
    solution: np.ndarray
    condition: float  # of the confusion matrix: how far it can magnify a relative error

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"prior": self.prior, "solution": self.solution})


def bbse_prior(
    old_scores: ArrayLike, old_labels: ArrayLike, new_scores: ArrayLike, *, soft: bool = False
) -> BlackBoxEstimate:
    """Black-box shift estimation (Lipton et al.): which mix of classes gives these predictions?

    The old rows must be held out from training. Hard BBSE counts each row's most probable class;
    soft BBSE averages the probabilities. Neither needs calibrated scores.

    The result has the new `prior`, the raw `solution`, whose shares may be negative, and the
    `condition` number of the confusion matrix: the larger it is, the noisier the estimate.

    Args:
        old_scores, old_labels: Scores and labels of rows that the model was not trained on.
        new_scores: Its scores for the rows without labels.
        soft: Average the probabilities, and do not count the likeliest class.
    """
    old, truth = as_labelled(old_scores, old_labels)
    new = as_probabilities(new_scores, classes=old.shape[1])
    if not soft:
        old, new = (np.eye(old.shape[1])[each.argmax(axis=1)] for each in (old, new))
    confusion = class_means(old, truth, old.shape[1]).T
    condition = float(np.linalg.cond(confusion))
    if condition > SINGULAR:
        cause = "the scores do not tell the classes apart"
        if not confusion.any(axis=1).all():
            cause = "some class is never predicted" + ("" if soft else "; try soft=True")
        raise InputError(f"The confusion matrix cannot be inverted: {cause}.")
    solution = np.linalg.solve(confusion, new.mean(axis=0))
    return BlackBoxEstimate(solution.clip(0) / solution.clip(0).sum(), solution, condition)
