"""What chance does to a table of counts: the gaps in share after dealing the rows out again."""

from dataclasses import dataclass

import numpy as np

from analysis.inputs.pairing import Sides
from analysis.scoring.count_tables import Cells

CROWDED = 50  # rows that the smaller side expects in a cell before its count is taken as normal
MOST_DEALT = 1000  # units a side that are dealt out one by one
BUNDLES = 512


def shuffle_rows(cells: Cells, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Gaps for independent rows, at a cost that does not grow with their number."""
    total = cells.counts.sum(axis=0)
    n, m = cells.counts.sum(axis=1)
    few = int(min(n, m))
    crowded = total * few >= CROWDED * (n + m)
    lump = total[crowded].sum()
    dealt = np.empty((draws, len(total)))
    in_lump: np.ndarray | float = few
    if not crowded.all():
        colours = np.append(total[~crowded], lump).astype(np.int64)
        one_by_one = few < 12 * len(colours) and n + m < 100_000
        exact = rng.multivariate_hypergeometric(
            colours, few, draws, method="count" if one_by_one else "marginals"
        )
        dealt[:, ~crowded], in_lump = exact[:, :-1], exact[:, -1:]
    if lump:
        share = total[crowded] / lump
        noise = rng.standard_normal((draws, len(share))) * np.sqrt(share)
        noise -= noise.sum(axis=1, keepdims=True) * share
        spread = np.sqrt(in_lump * (lump - in_lump) / (lump - 1))
        dealt[:, crowded] = in_lump * share + spread * noise
    gaps = dealt * (1 / n + 1 / m) - total / (n + m - few)
    return gaps if n <= m else -gaps


@dataclass(frozen=True)
class Deal:
    """Shuffles of whole units, such as customers or blocks of time, shared by all columns.

    Each row has a slot. The first slots hold one unit each and are dealt between the sides.
    The others hold units seen on both sides, and any surplus; their gaps change sign at random.
    """

    slots: Sides
    to_reference: np.ndarray
    signs: np.ndarray


def deal(units: Sides, draws: int, rng: np.random.Generator) -> Deal:
    labels, inverse = np.unique(np.concatenate(units), return_inverse=True)
    rows = np.split(inverse, [len(units[0])])
    before, after = (np.bincount(side, minlength=len(labels)) > 0 for side in rows)
    alone = [
        rng.permutation(np.flatnonzero(only))[:MOST_DEALT]
        for only in (before & ~after, after & ~before)
    ]
    dealt = np.concatenate(alone)
    others = rng.permutation(np.setdiff1d(np.arange(len(labels)), dealt))
    slot = np.empty(len(labels), dtype=np.intp)
    slot[dealt] = np.arange(len(dealt))
    slot[others] = len(dealt) + np.arange(len(others)) % BUNDLES
    sides = np.tile(np.arange(len(dealt)) < len(alone[0]), (draws, 1))
    signs = rng.choice([-1.0, 1.0], (draws, min(len(others), BUNDLES)))
    return Deal((slot[rows[0]], slot[rows[1]]), rng.permuted(sides, axis=1).astype(float), signs)


def shuffle_units(cells: Cells, values: Sides, plan: Deal, draws: int) -> np.ndarray:
    """Gaps when rows of one unit must move together."""
    from scipy.sparse import csr_array

    to_reference, signs = plan.to_reference[:draws], plan.signs[:draws]
    dealt, pooled = to_reference.shape[1], cells.pooled
    tables = []
    for side, slots in zip(values, plan.slots, strict=True):
        cell = cells.locate(side)
        kept = cell >= 0
        shape = (dealt + signs.shape[1], len(pooled))
        tables.append(csr_array((np.ones(kept.sum()), (slots[kept], cell[kept])), shape))

    def excess(counts: np.ndarray) -> np.ndarray:
        return counts - counts.sum(axis=1, keepdims=True) * pooled

    n, m = cells.counts.sum(axis=1)
    movable = (tables[0] + tables[1])[:dealt]
    before = to_reference @ movable
    after = movable.sum(axis=0) - before
    new_n = (before.sum(axis=1, keepdims=True) + tables[0][dealt:].sum()).clip(1, n + m - 1)
    new_m = n + m - new_n
    # Units of unequal size can even out the sides, which must not make chance look smaller.
    widen = np.sqrt(np.maximum(1, new_n * new_m / (n * m)))
    gaps = (excess(before) / new_n - excess(after) / new_m) * widen
    return gaps + excess(signs @ (tables[0][dealt:] / n - tables[1][dealt:] / m))
