"""Rows that are in a table twice. A test that counted both would take chance for drift."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from driftbook.tables.pairing.columns import Column, Sides

FEWEST_COPIES, LEAST_SHARE = 5, 0.02
MOST_COPIES = 10  # of one row; more is a default or a habit
BY_CHANCE = 0.1  # of the copies, at most, may have a chance explanation


def distinct_rows(columns: Sequence[Column], time: Sides | None) -> Sides | None:
    """Each side's rows without the copies; None if there are few, or if chance explains them.

    Chance does if rows recur across the sides too, or if they would with the columns unrelated.
    """
    if len(columns) < 2:
        return None
    sides = [[column.sides[side] for column in columns] for side in (0, 1)]
    if not any(map(_may_repeat, sides)):
        return None
    hashes = [row_hashes(side) for side in sides]
    recurring = np.isin(hashes[1], hashes[0]).mean()
    kept, rng = [], np.random.default_rng(0)
    for index, (side, contents) in enumerate(zip(sides, hashes, strict=True)):
        copies = _copies(contents if time is None else row_hashes([*side, time[index]]))
        unrelated = pd.Index(row_hashes([rng.permutation(values) for values in side])).duplicated()
        # A table delivered again recurs in full, and so does one with few possible rows.
        chance = max(unrelated.mean(), recurring)
        many = copies.sum() >= max(FEWEST_COPIES, LEAST_SHARE * len(copies))
        kept.append(np.flatnonzero(~(copies & many & (chance <= BY_CHANCE * copies.mean()))))
    return (kept[0], kept[1]) if sum(map(len, kept)) < sum(map(len, hashes)) else None


def _may_repeat(side: list[np.ndarray]) -> bool:
    """A quick look. If a fiftieth of the rows are copies, this sample holds about ten pairs."""
    rows, size = len(side[0]), int(24 * len(side[0]) ** 0.5)
    chosen = np.random.default_rng(0).choice(rows, size, replace=False) if rows > 10 * size else ...
    for some in (side[:3], side):
        ordered = np.sort(row_hashes([values[chosen] for values in some]))
        if (ordered[1:] != ordered[:-1]).all():
            return False
    return True


def row_hashes(side: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """Of rows that are given column by column."""
    mixed = np.zeros(len(side[0]), np.uint64)
    for values in side:
        mixed ^= np.where(np.isnan(values), np.nan, values).astype(float).view(np.uint64)
        mixed ^= mixed >> np.uint64(31)
        mixed *= np.uint64(0x9E3779B97F4A7C15)
    return mixed


def _copies(hashes: np.ndarray) -> np.ndarray:
    codes = pd.factorize(hashes)[0]
    return pd.Index(codes).duplicated() & (np.bincount(codes)[codes] <= MOST_COPIES)
