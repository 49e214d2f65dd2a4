"""What changed in a column, in words that give away no individual's value."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.inputs.pairing import Column, Sides
from analysis.inputs.pairing.privacy import FEWEST_ROWS, quoted, without_identities

# Factors that a changed unit gives: prefixes, percentages, times, inches, feet, pounds and miles.
_UNITS = np.array([10, 100, 1000, 1e6, 12, 24, 60, 3600, 2.54, 3.281, 2.205, 1.609])


@dataclass(frozen=True)
class Change:
    """A description, and the fault in the data that it suggests, if any."""

    words: str
    suspect: str = ""


def describe(column: Column, kind: str, groups: Sides | None = None) -> Change:
    """`kind` is what the test found: location, spread, shape, categories or missingness."""
    sides = column.reference, column.current
    gaps = [float(np.isnan(side).mean()) for side in sides]
    emptied = kind == "missingness" or abs(gaps[1] - gaps[0]) >= 0.1
    suspect = "has more missing values" if emptied and gaps[1] > gaps[0] else ""
    parts = [f"missing {_shares(*gaps)}"] if emptied else []
    old, new = column.outline()
    if kind != "missingness" and min(len(old), len(new)) >= FEWEST_ROWS:
        shown = without_identities(column, groups)
        change = _categories(shown, column) if shown.categories else _numbers(old, new, kind)
        parts, suspect = [*parts, change.words], change.suspect or suspect
    if any(infinite := [int(np.isinf(side).sum()) for side in sides]):
        parts.append(f"infinite values {infinite[0]:,} → {infinite[1]:,}")
    return Change("; ".join(parts) or "too few values to describe", suspect)


def _numbers(old: np.ndarray, new: np.ndarray, kind: str) -> Change:
    """The most telling of several descriptions of two sorted samples."""
    a, b = (_quantiles(side, [0.1, 0.25, 0.5, 0.75, 0.9]) for side in (old, new))
    medians = "median {} → {}".format(*_pair(a[2], b[2]))
    if new[0] == new[-1] and old[0] != old[-1]:
        return Change(f"always {new[0]:z,g} now", "is stuck at one value")
    if scaling := _scaling(a, b):
        return Change(f"{medians}, about {scaling}", "may have changed its unit")
    marks = np.unique(np.concatenate([_quantiles(s, np.linspace(0, 1, 41)) for s in (old, new)]))
    rows = np.array([[len(old)], [len(new)]])
    upto = np.array([side.searchsorted(marks, "right") for side in (old, new)])
    tied = upto - [side.searchsorted(marks) for side in (old, new)]
    gap = np.abs(np.diff(upto / rows, axis=0)[0])
    # A spike, such as a default of 0 or -999, says more than a quantile does.
    spike = np.abs(np.diff(tied / rows, axis=0)[0]) * (tied.sum(axis=0) >= FEWEST_ROWS)
    if spike.max() > 0.7 * gap.max():
        j = np.flatnonzero(np.isclose(spike, spike.max()))[-1]  # of 0 and 1, speak of 1
        was, now = (tied / rows)[:, j]
        filled = was < 0.002 and now > 0.05 and len(marks) > 20
        words = f"rows equal to {marks[j]:z,g}: {_shares(was, now)}"
        return Change(words, "may have gaps filled with a default" if filled else "")
    if kind == "spread" and (a[0], a[-1]) != (b[0], b[-1]):
        low, high = _pair(a[0], b[0]), _pair(a[-1], b[-1])
        return Change(f"middle 80% spans {low[0]} to {high[0]} → {low[1]} to {high[1]}")
    if kind == "location" and a[2] != b[2]:
        return Change(medians)
    j = gap.argmax()
    return Change(f"rows above {marks[j]:z,.5g}: {_shares(*1 - (upto / rows)[:, j])}")


def _scaling(before: np.ndarray, after: np.ndarray) -> str:
    """Whether every quantile was multiplied by the factor between two units."""
    if np.count_nonzero(before) < 3 or before[0] == before[-1]:
        return ""
    for factor in _UNITS:
        slack = 0.25 if factor >= 60 else 0.05
        for small, large, word in ((before, after, "larger"), (after, before, "smaller")):
            if np.allclose(large / factor, small, rtol=slack, atol=0):
                return f"{round(factor, 1):,.7g} times {word}"
    return ""


def _quantiles(ordered: np.ndarray, shares: Any) -> np.ndarray:
    return ordered[np.rint(np.asarray(shares) * (len(ordered) - 1)).astype(int)]


def _categories(column: Column, written: Column) -> Change:
    """`column` has the names that may be shown, and `written` those in the table."""
    labels = column.categories or ()
    names = np.array(written.categories or labels, dtype=object)
    old, new = column.counts()
    a, b = old / old.sum(), new / new.sum()
    shown = old + new >= FEWEST_ROWS
    moves = np.abs(b - a) * shown
    parts = [
        f"{quoted(labels[j])} {_shares(a[j], b[j])}" + ("" if old[j] else " (new)")
        for j in np.argsort(-moves, kind="stable")[: 1 if len(names) == 2 else 2]
        if moves[j] > moves.max() / 3
    ]
    unseen = b[(old == 0) & ~shown].sum()
    if unseen > max(0.02, moves.max() / 3):
        parts.append(f"{unseen:.0%} of rows have rare values not seen before")
    spellings = {re.sub(r"[\W_]", "", name.casefold()) for name in names[old > 0]}
    fresh = np.flatnonzero(old == 0)
    respelt = sum(b[j] for j in fresh if re.sub(r"[\W_]", "", names[j].casefold()) in spellings)
    suspect = "has new categories" if b[fresh][shown[fresh]].sum() > 0.05 else ""
    if respelt > np.abs(b - a).sum() / 4:
        suspect = "has the old categories in another case or spelling"
    return Change("; ".join(parts) or "the mix of many rare values changed", suspect)


def rare_class_moved(column: Column) -> bool:
    """A rare outcome can grow by a fifth, which matters, while the distances hardly move."""
    old, new = (side[~np.isnan(side)] for side in (column.reference, column.current))
    if not len(new) or len(classes := np.unique(old)) != 2:
        return False
    before, after = min(((old == c).mean(), (new == c).mean()) for c in classes)
    return bool(abs(after - before) >= before / 5)


def _shares(before: float, after: float) -> str:
    digits = 0 if abs(after - before) >= 0.03 else 1 if abs(after - before) >= 0.003 else 2
    return f"{before:.{digits}%} → {after:.{digits}%}"


def _pair(before: float, after: float) -> tuple[str, str]:
    """Two numbers to three figures, or as many more as it takes to show how they differ."""
    for figures in range(3, 16):
        a, b = (float(f"{value:.{figures}g}") for value in (before, after))
        if abs((b - a) - (after - before)) <= abs(after - before) / 10:
            break
    return f"{a:z,.15g}", f"{b:z,.15g}"
