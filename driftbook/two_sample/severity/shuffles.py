"""What chance does to a table of counts: the gaps in share after dealing the rows out again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.sparse import csr_array

from driftbook.tables.pairing import Column, Sides
from driftbook.two_sample.permutation import random_splits
from driftbook.two_sample.severity.count_tables import Cells

CROWDED = 50  # rows that the smaller side expects in a cell before its count is taken as normal
MOST_SHARING = 1000  # rows, up to which it is quicker to shuffle them all than to count by cells
MOST_DEALT = 1000  # units a side that are dealt out one by one
BUNDLES = 512


def shuffle_rows(
    cells: Cells, draws: int, rng: np.random.Generator, crowded_from: int = CROWDED
) -> np.ndarray:
    """The permutation distribution of the differences in share: shape (draws, cells).

    Rare cells are drawn from the multivariate hypergeometric distribution. Cells that expect
    `crowded_from` rows or more take its normal approximation, so the cost does not grow with the
    rows.
    """
    total, (n, m) = cells.counts.sum(axis=0), cells.rows
    few, scale = np.minimum(n, m), np.where(n <= m, 1, -1) * (1 / n + 1 / m)
    expected = total * cells.each(few / (n + m))
    crowded = expected >= crowded_from
    gaps = _hypergeometric_counts(cells, total * ~crowded, draws, rng)
    if crowded.any():
        lump = cells.sum(total * crowded).clip(1).astype(np.float32)
        share = (total * crowded / cells.each(lump)).astype(np.float32)
        in_lump = few.astype(np.float32) - cells.sum(gaps)
        spread = np.sqrt(in_lump * (lump - in_lump).clip(0) / (lump - 1).clip(1))
        noise = rng.standard_normal(gaps.shape, np.float32)
        noise *= np.sqrt(share) * cells.each(spread)
        # What the lump was expected to get is left out, so that a large count costs no precision.
        surplus = (cells.sum(expected * ~crowded) - cells.sum(gaps)).astype(np.float32)
        gaps += noise + cells.each(surplus - cells.sum(noise)) * share
    gaps -= (expected * ~crowded).astype(np.float32)
    gaps *= cells.each(scale).astype(np.float32)
    return gaps


def _hypergeometric_counts(
    cells: Cells, held: np.ndarray, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw how many of the rows `held` in each cell go to the smaller side: (draws, cells)."""
    held = held.astype(int)
    rows, few, wanted = cells.rows.sum(axis=0), cells.rows.min(axis=0), cells.sum(held)
    short = (wanted > 0) & (rows <= MOST_SHARING)
    dealt = np.zeros((len(held), draws), np.float32)
    if short.any():
        own = cells.each(short)
        dealt[own] = _permuted_counts(cells.only(short), held[own], draws, rng)
    for table in np.flatnonzero((wanted > 0) & ~short):
        own = cells.starts[table] + np.flatnonzero(
            held[cells.starts[table] :][: cells.widths[table]]
        )
        colours = np.append(held[own], int(rows[table]) - wanted[table])
        one_by_one = few[table] < 12 * len(colours) and rows[table] < 100_000
        dealt[own] = rng.multivariate_hypergeometric(
            colours, int(few[table]), draws, method="count" if one_by_one else "marginals"
        ).T[:-1]
    return np.ascontiguousarray(dealt.T)


def _permuted_counts(
    cells: Cells, held: np.ndarray, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """The same for short tables, by permuting their rows: shape (cells, draws).

    Tables of one size share their permutations, each with its rows in an order of its own.
    """
    rows, few = cells.rows.sum(axis=0).astype(int), cells.rows.min(axis=0)
    wanted, sides, taken = cells.sum(held), [], 0
    firsts, places = wanted.cumsum() - wanted, np.empty(wanted.sum(), int)
    for size, smaller in sorted({*zip(rows.tolist(), few.tolist(), strict=True)}):
        alike, order = np.flatnonzero((rows == size) & (few == smaller))[:, None], np.arange(size)
        sides.append(rng.permuted(np.broadcast_to(order < smaller, (draws, size)), axis=1))
        own = rng.permuted(np.broadcast_to(taken + order, (len(alike), size)), axis=1)
        used = order < wanted[alike]
        places[(firsts[alike] + order)[used]] = own[used]
        taken += size
    members = np.ones(len(places), np.float32), places, np.append(0, held.cumsum())
    return csr_array(members, (len(held), taken)) @ np.hstack(sides).T.astype(np.float32, "C")


@dataclass(frozen=True)
class UnitPermutations:
    """Shuffles of whole units, such as customers or blocks of time, shared by all columns.

    Each row belongs to a bundle. The first bundles hold one unit each, and are permuted between the
    sides. The others hold units seen on both sides, and any surplus; their gaps change sign at
    random.
    """

    units_of_rows: Sides
    to_reference: np.ndarray
    signs: np.ndarray


def permute_units(units: Sides, draws: int, rng: np.random.Generator) -> UnitPermutations:
    """Draw permutations of whole units. `units` labels each row of each side."""
    labels, inverse = np.unique(np.concatenate(units), return_inverse=True)
    rows = np.split(inverse, [len(units[0])])
    before, after = (np.bincount(side, minlength=len(labels)) > 0 for side in rows)
    alone = [
        rng.permutation(np.flatnonzero(only))[:MOST_DEALT]
        for only in (before & ~after, after & ~before)
    ]
    dealt = np.concatenate(alone)
    others = rng.permutation(np.setdiff1d(np.arange(len(labels)), dealt))
    unit_of = np.empty(len(labels), dtype=np.intp)
    unit_of[dealt] = np.arange(len(dealt))
    unit_of[others] = len(dealt) + np.arange(len(others)) % BUNDLES
    counts = len(alone[0]), len(alone[1]), min(len(others), BUNDLES)
    is_current, swapped = (each[1:].astype(float) for each in random_splits(counts, draws, rng))
    return UnitPermutations((unit_of[rows[0]], unit_of[rows[1]]), 1 - is_current, 1 - 2 * swapped)


def shuffle_units(
    cells: Cells, columns: Sequence[Column], plan: UnitPermutations, draws: int
) -> np.ndarray:
    """The permutation distribution of the differences in share, when units move whole.

    Returns shape (draws, cells). Unpaired units change sides, and paired ones flip their sign.
    """
    to_reference, signs = plan.to_reference[:draws], plan.signs[:draws]
    dealt, pooled = to_reference.shape[1], cells.pooled
    tables = []
    for side, units_of_rows in enumerate(plan.units_of_rows):
        cell = np.array([cells.locate(at, columns[at].sides[side]) for at in cells.columns])
        kept = cell >= 0
        places = (
            np.broadcast_to(units_of_rows, cell.shape)[kept],
            (cell + cells.starts[:, None])[kept],
        )
        shape = (dealt + signs.shape[1], len(pooled))
        tables.append(csr_array((np.ones(len(places[0])), places), shape))

    def excess(counts: np.ndarray) -> np.ndarray:
        """Observed less expected counts, under each table's pooled shares."""
        return counts - cells.each(cells.sum(counts)) * pooled

    n, m = cells.each(cells.rows)
    movable = (tables[0] + tables[1])[:dealt]
    before = to_reference @ movable
    after = movable.sum(axis=0) - before
    new_n = cells.each(cells.sum(before + tables[0][dealt:].sum(axis=0))).clip(1, n + m - 1)
    new_m = n + m - new_n
    # Units of unequal size can even out the sides, which must not make chance look smaller.
    widen = np.sqrt(np.maximum(1, new_n * new_m / (n * m)))
    gaps = (excess(before) / new_n - excess(after) / new_m) * widen
    flipped = signs @ (tables[0][dealt:] * (1 / n) - tables[1][dealt:] * (1 / m))
    return (gaps + excess(flipped)).astype(np.float32, order="C")
