"""Why is it worse? A rise in loss, split between who arrives and how outcomes follow from them.

The loss is regressed on the columns' bands and a flag for the current rows. The flag's coefficient
is the rise among like rows, where both sides have some; that is the middle term of Cai, Namkoong
and Yadlowsky (2023). Each column's part is its bands' coefficients times the change in their
shares, as in Oaxaca (1973). Together they make up the whole rise.
"""

import numpy as np

from driftbook.harm.bands import Banded, anova_z, one_hot, ridge_penalty
from driftbook.harm.chance import RowPair
from driftbook.harm.findings import Cause, Part

MOST_COLUMNS, ROWS_A_TERM = 25, 10
BEARS = 3  # standard errors
SMALL = 0.2  # of the two causes together: too little to be named
HARMLESS_PART, HARMLESS_RELIANCE = 0.05, 0.01  # of the reference's loss, and the scores' variance
ROWS_TO_ACQUIT = 300


def cause_of(
    name: str,
    losses: np.ndarray,
    levels: np.ndarray,
    columns: list[Banded],
    rows: RowPair,
    alpha: float,
) -> tuple[Cause, list[str]]:
    """Decompose the rise in loss, and list the columns whose drift would be harmless.

    `losses`, the model's scores `levels` and the columns' codes are those of `rows.both`.
    """
    is_new = np.arange(len(losses)) >= len(rows.old)
    contrast = np.where(is_new, 1 / len(rows.new), -1 / len(rows.old))

    def centred(values: np.ndarray) -> np.ndarray:
        return values - np.where(is_new, values[is_new].mean(), values[~is_new].mean())

    # A column that bears on neither the loss nor the scores explains nothing. Left in, it could
    # move so far that no rows are alike.
    signals = centred(losses), centred(levels)
    bearings = {c.name: max(anova_z(c, values) for values in signals) for c in columns}
    moves = {c.name: anova_z(c, is_new - is_new.mean()) for c in columns}
    used = sorted(
        (c for c in columns if bearings[c.name] > BEARS),
        key=lambda c: -min(moves[c.name], bearings[c.name]),
    )[:MOST_COLUMNS]
    used = used[
        : max(int(np.cumsum([c.size for c in used]).searchsorted(len(losses) / ROWS_A_TERM)), 1)
    ]

    terms = one_hot(used, np.ones(len(losses)), is_new * 1.0)
    inverse = np.linalg.inv((terms.T @ terms).toarray() + ridge_penalty(terms.shape[1], 2))
    slopes, score_slopes = (inverse @ (terms.T @ values) for values in (losses, levels))
    residuals = (losses - terms @ slopes) / np.sqrt(max(1 - len(slopes) / len(losses), 0.5))
    shifts = terms.T @ contrast

    def part(name: str, size: float, influence: np.ndarray) -> Part:
        margin = rows.margin(influence, alpha)
        return Part(name, float(size), float(size - margin), float(size + margin))

    among_like = terms @ inverse[-1] * residuals
    outcomes = part("outcomes", slopes[-1], among_like)
    arrivals = part("arrivals", contrast @ losses - slopes[-1], contrast * signals[0] - among_like)
    parts, start = [], 0
    harmless = [
        name for name in bearings if bearings[name] <= BEARS and rows.fewer >= ROWS_TO_ACQUIT
    ]
    was, now = float(losses[~is_new].mean()), float(losses[is_new].mean())
    for column in used:
        own = slice(start, start := start + column.size)
        influence = terms @ (inverse[:, own] @ shifts[own]) * residuals
        influence += contrast * centred(slopes[own][column.codes])
        parts.append(part(column.name, slopes[own] @ shifts[own], influence))
        # A column that the scores rest on may be what changed its meaning.
        idle = score_slopes[own][column.codes].var() <= HARMLESS_RELIANCE * levels.var()
        if parts[-1].high < HARMLESS_PART * was and (idle or outcomes.high < HARMLESS_PART * was):
            harmless.append(column.name)
    parts.sort(key=lambda each: -each.size)
    return Cause(_kind(arrivals, outcomes), name, was, now, arrivals, outcomes, parts), harmless


def _kind(arrivals: Part, outcomes: Part) -> str:
    """Which cause clearly dominates: arrivals, outcomes, both, or unclear."""
    rise = max(arrivals.size, 0) + max(outcomes.size, 0)
    named = [part for part in (arrivals, outcomes) if part.low > 0 and part.size >= SMALL * rise]
    if len(named) != 1:
        return "both" if named else "unclear"
    other = outcomes if named[0] is arrivals else arrivals
    return named[0].name if other.high < named[0].size else "unclear"
