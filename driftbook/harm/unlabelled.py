"""A model's error on rows that have no outcomes yet, and how wrong such estimates have been.

Several rules carry the reference's errors over to new rows. Each is tried on the reference's own
blocks of time, from the earlier ones alone. Its record there sets its weight, and the record of
the blend sets the interval. Without such a record there is no interval.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import stdtrit

from driftbook.harm.bands import Banded, anova_z, one_hot, ridge_penalty
from driftbook.harm.chance import RowPair, duration
from driftbook.harm.scored import Scored
from driftbook.tables.pairing.dependence import blocks_of

FEWEST_BLOCKS, MOST_BLOCKS, FEWEST_TRIALS = 12, 36, 4
MOST_COLUMNS = 10
CARRIED = np.array([0, 0.5, 1])  # how much of the latest block's surprise is taken to last
SHARPNESS = 6  # a rule's weight falls with this power of its past error
FURTHEST = 2  # times the reference's length; beyond that its record says nothing


@dataclass(frozen=True)
class ErrorEstimate:
    error: float
    sampling: float  # the margin if nothing but the mix of rows has changed
    margin: float | None
    trials: int = 0


def estimate_error(
    scored: Scored, columns: list[Banded], rows: RowPair, alpha: float
) -> ErrorEstimate:
    """Estimate the model's error on unlabelled rows, by a blend of backtested regressions.

    The codes of `columns` are those of `rows.both`.
    """
    both, old = scored[rows.both], len(rows.old)
    errors = both.errors()[:old]
    blocks, ahead = _blocks(rows)
    count = int(blocks.max()) + 1
    sizes = np.bincount(blocks)
    actual = np.bincount(blocks, errors) / sizes
    periods = np.append(blocks, np.full(len(rows.new), count))
    fits = [_fits(*model, errors, periods) for model in _models(both, columns, errors)]

    def rules(known: int, period: int, fading: float = 1) -> np.ndarray:
        """Every rule's estimate for a period, from the blocks up to `known`."""
        return np.array(
            [
                f[known, period] + w * fading * (actual[known] - f[known, known])
                for f, w in product(fits, CARRIED)
            ]
        )

    sampling = float(
        stdtrit(old - 1, 1 - alpha / 2) * errors.std() * np.sqrt(1 / old + 1 / len(rows.new))
    )
    lag = min(max(round(ahead), 1), count // 3)
    origins = range(max(count // 4, 1), count - lag)
    if len(origins) < FEWEST_TRIALS or not lag:
        return ErrorEstimate(float(fits[1 + (both.task == "amount")][-1, -1]), sampling, None)
    misses = np.array([rules(k, k + lag) - actual[k + lag] for k in origins])
    record = np.abs(misses).mean(axis=0) + 1e-9 * errors.mean() + 1e-300
    weights = (record.min() / record) ** SHARPNESS
    weights /= weights.sum()
    further = max(ahead / lag, 1)  # than the record has been tried
    estimates = rules(count - 1, count, further**-2)
    error = float(weights @ estimates)
    if ahead > FURTHEST * count:
        return ErrorEstimate(error, sampling, None)
    # Rules that disagree now are a sign that these rows are unlike any past block.
    squared = (
        np.mean((misses @ weights) ** 2) * np.sqrt(further) + weights @ (estimates - error) ** 2
    )
    if both.task == "amount":  # larger errors are also less sure
        squared *= max(error / (errors.mean() or 1), 1) ** 2
    margin = stdtrit(len(origins) - 1, 1 - alpha / 2) * np.sqrt(squared)
    return ErrorEstimate(error, sampling, max(float(margin), sampling), len(origins))


def _blocks(rows: RowPair) -> tuple[np.ndarray, float]:
    """Each reference row's block, and how many blocks after the last the current rows are."""
    if rows.time is None or np.quantile(rows.time[rows.new], 0.25) < rows.time[rows.old].max():
        return np.zeros(len(rows.old), int), 0
    old, new = rows.time[rows.old], rows.time[rows.new]
    wanted = np.clip(round(duration(old, old) / duration(new, old)), FEWEST_BLOCKS, MOST_BLOCKS)
    blocks = blocks_of(old, max(min(int(wanted), len(old) // 10), 1))
    last = blocks.max()
    return blocks, float(
        (new.mean() - old[blocks == last].mean()) / duration(old, old) * (last + 1)
    )


def _models(
    scored: Scored, columns: list[Banded], errors: np.ndarray
) -> list[tuple[list[Banded], list[np.ndarray], np.ndarray]]:
    """Bands, numbers and a first guess for each regression: on nothing, the score, and all."""
    level, nothing = scored.level, np.zeros(len(scored.level))
    by_score, numbers, guess = [Banded.of_numbers("", level)], [nothing + 1], nothing
    if scored.task == "amount":
        numbers = [level / (np.abs(level).mean() or 1), *numbers]
    elif scored.task != "class":
        guess = 1 - scored.confidence
    if scored.task == "probabilities":
        by_score.append(Banded("", scored.predicted, [""] * scored.scores.shape[1], False))
    centred = errors - errors.mean()
    known = {c.name: Banded(c.name, c.codes[: len(errors)], c.labels, c.ordered) for c in columns}
    useful = sorted(columns, key=lambda c: -anova_z(known[c.name], centred))[:MOST_COLUMNS]
    return [
        ([], numbers[-1:], nothing),
        (by_score, numbers, guess),
        (by_score + useful, numbers, guess),
    ]


def _fits(
    columns: list[Banded],
    numbers: list[np.ndarray],
    guess: np.ndarray,
    errors: np.ndarray,
    periods: np.ndarray,
) -> np.ndarray:
    """Row k holds each period's expected error, by a regression on the blocks up to k."""
    terms = one_hot(columns, *numbers)
    members = [np.flatnonzero(periods == period) for period in range(periods.max() + 1)]
    parts = [terms[rows] for rows in members]
    means = np.array([part.mean(axis=0) for part in parts])
    guesses = np.bincount(periods, guess) / np.bincount(periods)
    squares, products, fits = ridge_penalty(terms.shape[1], 1), np.zeros(terms.shape[1]), []
    for part, rows in zip(parts[:-1], members, strict=False):
        squares += (part.T @ part).toarray()
        products += part.T @ (errors[rows] - guess[rows])
        fits.append(guesses + means @ np.linalg.solve(squares, products))
    return np.array(fits).clip(0)
