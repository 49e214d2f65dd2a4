"""What changed in a column, in words that give away no individual's value."""

from typing import Any

import numpy as np

from driftbook.printing import figures, shares
from driftbook.tables.pairing import Column, Sides
from driftbook.tables.pairing.privacy import FEWEST_ROWS, quoted, without_identities

MULTIPLES = {"significant": 5, "low": 2}  # of a rare value's share
RARE_OUTCOME = 1.2  # the multiple that is low for a target
RARE, LEAST_MOVE = 0.1, 0.001  # of rows
TAILS = [0.001, 0.01, 0.05, 0.95, 0.99, 0.999]


def describe(column: Column, kind: str, groups: Sides | None = None) -> str:
    """`kind` is what the test found: location, trend, spread, shape, categories or missingness."""
    sides = column.reference, column.current
    gaps = [float(np.isnan(side).mean()) for side in sides]
    emptied = kind == "missingness" or abs(gaps[1] - gaps[0]) >= 0.1
    parts = [f"missing {shares(*gaps)}"] if emptied else []
    old, new = column.quantile_sample()
    if kind != "missingness" and len(old) >= FEWEST_ROWS and len(new):
        shown = without_identities(column, groups)
        if shown.categories:
            parts.append(_categories(shown))
        elif len(new) >= FEWEST_ROWS:
            parts.append(_numbers(old, new, kind))
        else:
            parts.append(f"{'higher' if np.median(new) > np.median(old) else 'lower'}, in few rows")
    if any(infinite := [int(np.isinf(side).sum()) for side in sides]):
        parts.append(f"infinite values {infinite[0]:,} → {infinite[1]:,}")
    return "; ".join(parts) or "too few values to describe"


def _numbers(old: np.ndarray, new: np.ndarray, kind: str) -> str:
    """The most telling of several descriptions of two sorted samples."""
    a, b = (_quantiles(side, [0.1, 0.5, 0.9]) for side in (old, new))
    medians = "median {} → {}".format(*figures(a[1], b[1]))
    if new[0] == new[-1] and old[0] != old[-1]:
        return f"always {new[0]:z,g} now"
    marks = np.unique(np.concatenate([_quantiles(s, np.linspace(0, 1, 41)) for s in (old, new)]))
    rows = np.array([[len(old)], [len(new)]])
    upto = np.array([side.searchsorted(marks, "right") for side in (old, new)])
    tied = upto - [side.searchsorted(marks) for side in (old, new)]
    gap = np.abs(np.diff(upto / rows, axis=0)[0])
    # A spike, such as a default of 0 or -999, says more than a quantile does.
    is_common = tied.sum(axis=0) >= FEWEST_ROWS
    spike = np.where(is_common, np.abs(np.diff(tied / rows, axis=0)[0]), 0)
    j, trend = gap.argmax(), "a steady trend: " if kind == "trend" else ""
    if spike.max() > 0.7 * gap.max():
        j = np.flatnonzero(np.isclose(spike, spike.max()))[-1]  # of 0 and 1, speak of 1
        return f"{trend}rows equal to {marks[j]:z,g}: {shares(*(tied / rows)[:, j])}"
    if kind == "spread" and (a[0], a[-1]) != (b[0], b[-1]):
        low, high = figures(a[0], b[0]), figures(a[-1], b[-1])
        return f"middle 80% spans {low[0]} to {high[0]} → {low[1]} to {high[1]}"
    if kind in ("location", "trend") and a[1] != b[1]:
        return trend + medians
    return f"{trend}rows above {marks[j]:z,.5g}: {shares(*1 - (upto / rows)[:, j])}"


def _quantiles(ordered: np.ndarray, shares: Any) -> np.ndarray:
    return ordered[np.rint(np.asarray(shares) * (len(ordered) - 1)).astype(int)]


def _categories(column: Column) -> str:
    """In words, the one or two categories whose shares moved most."""
    labels = column.categories or ()
    old, new = column.counts()
    a, b = old / old.sum(), new / new.sum()
    shown = old + new >= FEWEST_ROWS
    moves = np.where(shown, np.abs(b - a), 0)
    parts = [
        f"{quoted(labels[j])} {shares(a[j], b[j])}" + ("" if old[j] else " (new)")
        for j in np.argsort(-moves, kind="stable")[: 1 if len(labels) == 2 else 2]
        if moves[j] > moves.max() / 3
    ]
    unseen = b[(old == 0) & ~shown].sum()
    if unseen > max(0.02, moves.max() / 3):
        parts.append(f"{unseen:.0%} of rows have rare values not seen before")
    return "; ".join(parts) or "the mix of many rare values changed"


def rare_change(column: Column, groups: Sides | None, *, outcome: bool) -> tuple[str, str]:
    """A level and words for a rare value or tail whose share has multiplied, or been divided.

    That matters, though the distances between the distributions hardly move.
    """
    shown, (old, new) = without_identities(column, groups), column.quantile_sample()
    if min(len(old), len(new)) < FEWEST_ROWS:
        return "none", ""
    if shown.categories:
        counts, subjects = shown.counts(), list(map(quoted, shown.categories))
        rows = counts.sum(axis=1, keepdims=True)
    else:
        cuts, rows = _quantiles(old, TAILS), np.array([[len(old)], [len(new)]])
        # Of 0 and 1, the rarer lies beyond a cut at the other.
        below = np.array([side.searchsorted(cuts[:3]) for side in (old, new)])
        above = rows - [side.searchsorted(cuts[3:], "right") for side in (old, new)]
        counts = np.hstack([below, above])
        subjects = [f"rows {'below' if i < 3 else 'above'} {c:z,.3g}:" for i, c in enumerate(cuts)]
    before, after = counts / rows
    multiple = np.abs(np.log((counts[1] + 0.5) / (counts[0] + 0.5) * rows[0] / rows[1]))
    # Where a value is absent on one side, the other's count says how sure that is.
    margin = np.sqrt((1 / (counts + 2)).sum(axis=0)) * (0 if outcome else 2)
    least = LEAST_MOVE * max(1, len(subjects) / len(TAILS))
    is_rare = (np.minimum(before, after) < RARE) | outcome
    telling = is_rare & (np.abs(after - before) >= least)
    telling &= counts.sum(axis=0) >= FEWEST_ROWS
    surely = np.where(telling, np.exp(multiple - margin), 0)
    j, bars = surely.argmax(), MULTIPLES | ({"low": RARE_OUTCOME} if outcome else {})
    level = next((level for level, bar in bars.items() if surely[j] >= bar), "none")
    return level, f"{subjects[j]} {shares(before[j], after[j])}"
