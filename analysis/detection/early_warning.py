"""Three detectors for a new term: the PSI rule, a domain classifier, and MMD on scores."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.scoring.distances import psi, squared_mmd
from driftbook.errors import InputError
from driftbook.printing import Printed
from driftbook.tables.pairing import pair
from driftbook.tables.pairing.encoding import as_matrices
from driftbook.two_sample.permutation import permutation_p_value

PSI_ALARM = 0.25
FOLDS = 5
BATCH_CELLS = 100_000  # shuffles are handled in batches that stay in the processor's cache


@dataclass(frozen=True, repr=False)
class PermutationTest(Printed):
    statistic: float
    null: np.ndarray = field(repr=False)  # the statistic after each shuffle of old and new

    def _fields(self) -> dict[str, Any]:
        return {"statistic": self.statistic, "p_value": self.p_value}

    @property
    def p_value(self) -> float:
        """The observed split counts as one of the shuffles, which makes the test exact."""
        return float(permutation_p_value(self.statistic, self.null))


def psi_by_column(reference: Any, current: Any) -> pd.Series:
    """Each numeric column's PSI from `reference` to `current`. The rule fires above 0.25."""
    values = {
        column.name: psi(column.reference, column.current)
        for column in pair(reference, current, independent=True).columns
        if column.categories is None
        and not (np.isnan(column.reference).all() or np.isnan(column.current).all())
    }
    return pd.Series(values, name="PSI", dtype=float)


def domain_test(
    reference: Any, current: Any, *, shuffles: int = 199, rng: int | np.random.Generator = 0
) -> PermutationTest:
    """The cross-validated AUC of a linear classifier that tells current rows from reference rows.

    The classifier is a least-squares discriminant: its fit is linear in the labels, so all the
    shuffles are fitted by one matrix product. It sees changes in means, not in spreads.

    The result has the AUC as `statistic`, its `p_value`, and the `null` AUC of each shuffle.

    Args:
        reference, current: The two tables.
        shuffles, rng: How many shuffles to make, and their seed or generator.
    """
    old, new, _ = as_matrices(reference, current)
    if min(len(old), len(new)) < 2 * FOLDS:
        raise InputError(f"The domain classifier needs {2 * FOLDS} rows on each side.")
    generator = np.random.default_rng(rng)
    is_new = np.repeat([0.0, 1.0], [len(old), len(new)])
    dealt = np.lexsort((generator.random(len(is_new)), is_new))
    folds = [dealt[fold::FOLDS] for fold in range(FOLDS)]
    pooled = np.vstack([old, new])
    pooled = (pooled - pooled.mean(axis=0)) / np.where(np.ptp(pooled, axis=0), pooled.std(0), 1)
    rows = [pooled[fold] for fold in folds]
    gram = pooled.T @ pooled + np.eye(pooled.shape[1])
    solvers = [np.linalg.solve(gram - held.T @ held, held.T) for held in rows]

    aucs, tie_break = [], 1e-12 * generator.random(len(pooled))
    # Shuffling within folds keeps each fold's balance, and so keeps the test exact.
    for labels in _shuffled([is_new[fold] for fold in folds], shuffles, generator):
        pulls = [(side - is_new.mean()) @ held for side, held in zip(labels, rows, strict=True)]
        total = np.sum(pulls, axis=0)
        guesses = [(total - pull) @ solver for pull, solver in zip(pulls, solvers, strict=True)]
        order = (np.hstack(guesses) + tie_break).argsort(axis=1)
        rank_sum = np.take_along_axis(np.hstack(labels), order, axis=1) @ np.arange(len(pooled))
        aucs.append((rank_sum / len(new) - (len(new) - 1) / 2) / len(old))
    auc = np.concatenate(aucs)
    return PermutationTest(float(auc[0]), auc[1:])


def score_mmd_test(
    reference: ArrayLike,
    current: ArrayLike,
    *,
    shuffles: int = 199,
    rng: int | np.random.Generator = 0,
) -> PermutationTest:
    """The maximum mean discrepancy (`distances.mmd`) between two samples of a model's scores.

    With a column for each class, the squared discrepancies of the columns are added. The
    reference scores must come from rows that the model was not trained on.

    The result has the discrepancy as `statistic`, its `p_value`, and each shuffle's as `null`.

    Args:
        reference, current: The model's scores for the two samples.
        shuffles, rng: How many shuffles to make, and their seed or generator.
    """
    old, new = (np.asarray(side, dtype=float) for side in (reference, current))
    if not (np.isfinite(old).all() and np.isfinite(new).all()):
        raise InputError("Scores must be finite numbers, with none missing.")
    if old.ndim not in (1, 2) or old.shape[1:] != new.shape[1:] or not (old.size and new.size):
        raise InputError("Both samples need rows of scores, with the same columns.")
    weight = np.repeat([1 / len(old), -1 / len(new)], [len(old), len(new)])
    columns = []
    for values in np.concatenate([old, new]).reshape(len(weight), -1).T:
        order = values.argsort(kind="stable")
        bandwidth = np.ptp(np.quantile(values, [0.25, 0.75])) or np.ptp(values) or 1.0
        columns.append((values[order] / bandwidth, order))
    squares = [
        sum(squared_mmd(places, weights[:, order]) for places, order in columns)
        for (weights,) in _shuffled([weight], shuffles, np.random.default_rng(rng))
    ]
    distances = np.sqrt(np.hstack(squares).round(12))  # the root would magnify rounding error
    return PermutationTest(float(distances[0]), distances[1:])


def _shuffled(
    blocks: list[np.ndarray], shuffles: int, rng: np.random.Generator
) -> Iterator[list[np.ndarray]]:
    """The blocks as they are, and then batches with each block shuffled, a shuffle to a row."""
    if shuffles < 1:
        raise InputError(f"A permutation test needs at least one shuffle, not {shuffles}.")
    yield [block[None] for block in blocks]
    batch = max(8, BATCH_CELLS // sum(map(len, blocks)))
    for done in range(0, shuffles, batch):
        count = min(batch, shuffles - done)
        yield [rng.permuted(np.tile(block, (count, 1)), axis=1) for block in blocks]
