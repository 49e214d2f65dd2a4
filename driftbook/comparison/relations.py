"""The size of a change between columns, which no distance on one column can give."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from driftbook.tables.pairing import Column, Pair
from driftbook.tables.pairing.dependence import units

MOST_CELLS = 2_000_000  # a side
LOW, SIGNIFICANT = 0.1, 0.2  # changes in a rank correlation, or shares of rows that change cell
BANDS = 8
MOST_GRIDS = 200  # columns; every two of them make a grid


def relation_changes(data: Pair, names: Sequence[Hashable]) -> dict[Hashable, tuple[str, str]]:
    """For each named column, a level and a description from the correlation that moved most."""
    if not names or len(data.columns) < 2:
        return {}
    most = min(50_000, MOST_CELLS // len(data.columns))
    views = [_rank_features(column, most) for column in data.columns]
    owner = np.repeat(np.arange(len(views)), [len(view[0]) for view in views])
    old, new = (_unit_length(np.vstack([view[side] for view in views])) for side in (0, 1))
    # The largest of many changes is large by chance alone.
    chance = np.sqrt(2 * np.log(len(old)) * (1 / old.shape[1] + 1 / new.shape[1]))
    found = {}
    for index, column in enumerate(data.columns):
        if column.name not in names:
            continue
        before, after = (side[owner == index] @ side.T for side in (old, new))
        moves = np.where(owner == index, 0, np.abs(after - before))
        mine, theirs = np.unravel_index(moves.argmax(), moves.shape)
        size, other = moves.max(), data.columns[owner[theirs]]
        level = "significant" if size - chance >= SIGNIFICANT else "low" if size >= LOW else "none"
        words = f"relates differently to {other.name}"
        first_views = mine == 0 and owner.searchsorted(owner[theirs]) == theirs
        if first_views and not (column.categories or other.categories):
            was, now = before[0, theirs], after[0, theirs]
            words = f"correlation with {other.name} {was:z.2f} → {now:z.2f}"
        found[column.name] = level, words
    return found


def _rank_features(column: Column, most: int) -> list[np.ndarray]:
    """For each side, (features, rows): ranks and their distance from 0.5, or category flags."""
    sides = [
        pd.Series(side[:: len(side) // most + 1]) for side in (column.reference, column.current)
    ]
    if column.categories is not None:
        common = sides[0].value_counts().index[:6].to_numpy()
        return [side.to_numpy() == common[:, None] for side in sides]
    ranks = [side.rank(pct=True).fillna(0.5).to_numpy() for side in sides]
    return [np.array([rank, np.abs(rank - 0.5)]) for rank in ranks]


def _unit_length(rows: np.ndarray) -> np.ndarray:
    """Rows centred and scaled to length 1, so that their dot products are correlations."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9)


def broken_pairs(data: Pair) -> dict[str, tuple[str, str]]:
    """A level and a description for columns whose relation has changed, whatever its shape.

    Two columns cut into bands make a grid. The size of a change is the share of rows that must
    move to another cell, beyond what chance and each column's own change explain.
    """
    columns = data.columns[:MOST_GRIDS]
    most = min(20_000, MOST_CELLS // (2 * len(columns)))
    bands = [_quantile_bins(column, most) for column in columns]
    sides = [np.array([each[side] for each in bands]) for side in (0, 1)]
    (old, old_excess), (new, new_excess) = map(_joint_shares, sides)
    rows = [side.shape[1] for side in sides]
    if (labels := units(data)) is not None:
        rows = [min(count, len(np.unique(side))) for count, side in zip(rows, labels, strict=True)]
    # The mean of chance's part, and a margin for the largest of many (McDiarmid's inequality).
    chance = 0.4 * np.sqrt(old / rows[0] + new / rows[1]).sum(axis=(1, 3))
    chance += np.sqrt(np.log(20 * len(columns) ** 2) * (1 / rows[0] + 1 / rows[1]) / 2)
    sizes = np.abs(new_excess - old_excess).sum(axis=(1, 3)) / 2 - chance
    np.fill_diagonal(sizes, 0)
    return {
        str(column.name): (
            "significant" if size.max() >= SIGNIFICANT else "low",
            f"relates differently to {columns[size.argmax()].name}",
        )
        for column, size in zip(columns, sizes, strict=True)
        if size.max() >= LOW
    }


def _quantile_bins(column: Column, most: int) -> list[np.ndarray]:
    """For each side, every row's band. Gaps and the rarer categories are in band `BANDS`."""
    sides = [side[:: len(side) // most + 1] for side in (column.reference, column.current)]
    pooled = pd.Series(np.concatenate(sides))
    shares = pooled.value_counts(normalize=True)
    if column.categories is not None or len(shares) <= BANDS:
        codes = shares.index[:BANDS].get_indexer(pooled)
        return np.split(np.where(codes < 0, BANDS, codes), [len(sides[0])])
    # Ranking each side alone takes out a shift, but could put a tied value in two bands.
    if shares.iloc[0] < 0.005:
        pooled = pd.concat(pd.Series(side).rank(pct=True) for side in sides)
    bands = np.ceil(BANDS * pooled.rank(pct=True)) - 1
    return np.split(bands.fillna(BANDS).to_numpy(int), [len(sides[0])])


def _joint_shares(bands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair's two-way table of shares, and its excess over independence.

    `bands` is (columns, rows). Both results are (columns, bins, columns, bins).
    """
    flags = bands[:, None] == np.arange(BANDS + 1)[:, None]
    shape = flags.shape[:2] * 2
    flags = flags.reshape(-1, bands.shape[1]).astype(np.float32)
    shares, alone = flags @ flags.T / bands.shape[1], flags.mean(axis=1)
    return shares.reshape(shape), (shares - np.outer(alone, alone)).reshape(shape)
