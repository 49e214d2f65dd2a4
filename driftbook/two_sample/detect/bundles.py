"""Which rows change sides together when the sides are shuffled.

Shuffling single rows of a large table is slow, so rows are dealt at random into equal bundles
and the bundles are shuffled. That is as exact, and with hundreds of bundles as sensitive.
"""

from dataclasses import dataclass, replace
from math import comb

import numpy as np
from numpy.random import Generator

from driftbook.tables.pairing import Column, Pair, Sides
from driftbook.tables.pairing.dependence import (
    block_length,
    dependence_lengths,
    group_units,
    time_order,
)
from driftbook.two_sample.permutation import random_splits

BUNDLES = 300
FEWEST_BUNDLES = 100  # on the smaller side, before bundles may grow
# Beyond this many times the smaller side, more rows of the larger one add almost nothing.
LOPSIDED = 40


@dataclass(frozen=True)
class Bundling:
    """Rows of the stacked tables, listed bundle by bundle.

    `counts` gives the bundles that are only in the reference, only in the current data, and in
    both. Those in both come last, as all the reference halves and then all the current halves.
    """

    rows: np.ndarray
    sizes: np.ndarray
    counts: tuple[int, int, int]

    @property
    def starts(self) -> np.ndarray:
        return self.sizes.cumsum() - self.sizes

    def splits(self, permutations: int, rng: Generator) -> np.ndarray:
        """1 where a bundle is current: (1 + permutations, bundles), the observed split first."""
        free, swapped = random_splits(self.counts, permutations, rng)
        return np.hstack([free, swapped, 1 - swapped])


def of_rows(sizes: tuple[int, int], rng: Generator) -> Bundling:
    """Random bundles of rows, for rows that are independent."""
    before, after = _bundled(np.arange(sizes[0]), sizes[0] + np.arange(sizes[1]), rng)
    return _equal_bundling(before, after)


def of_blocks(time: Sides, length: int, rng: Generator) -> Bundling:
    """Bundles for a block permutation. Rows between blocks are left out, to separate them."""
    blocks, gap = [], min(length - 1, (length + 1) // 2)
    length = block_length(length, (len(time[0]), len(time[1])))
    for first, moments in zip((0, len(time[0])), time, strict=True):
        count = len(moments) // length
        rows = first + time_order(moments)[len(moments) - count * length :]
        blocks.append(rows.reshape(count, length)[:, gap:])
    return _equal_bundling(*_bundled(blocks[0], blocks[1], rng))


def of_groups(labels: Sides, rng: Generator) -> Bundling:
    """Bundles for a cluster permutation. A group on both sides swaps its two halves.

    Groups may only stand in for one another if their sizes do not give their side away, so
    rows are dropped at random until the sides' groups are alike in size.
    """
    groups = max(side.max() for side in labels) + 1
    sizes = np.array([np.bincount(side, minlength=groups) for side in labels])
    _unpair_some_groups(sizes, rng)
    both = np.flatnonzero(sizes.all(axis=0))
    only = [np.flatnonzero(sizes[1 - side] == 0) for side in (0, 1)]
    sizes[:, both] = sizes[:, both].min(axis=0)
    if len(only[0]) and len(only[1]):
        sizes[0, only[0]], sizes[1, only[1]] = _quantile_matched_sizes(
            sizes[0, only[0]], sizes[1, only[1]], rng
        )
        only = list(_bundled(only[0], only[1], rng))
    else:
        only = [np.empty((0, 1), np.intp)] * 2
    paired = _random_bundles(both, max(1, 2 * len(both) // BUNDLES), rng)

    bundle, first = np.full(sizes.shape, -1), 0
    for side, members in ((0, only[0]), (1, only[1]), (0, paired), (1, paired)):
        bundle[side, members] = first + np.arange(len(members))[:, None]
        first += len(members)
    of_row = np.concatenate(
        [
            np.where(_random_rank_in_group(side, rng) < sizes[index, side], bundle[index, side], -1)
            for index, side in enumerate(labels)
        ]
    )
    rows = np.argsort(of_row, kind="stable")[np.count_nonzero(of_row < 0) :]
    return Bundling(rows, np.bincount(of_row[rows]), (len(only[0]), len(only[1]), len(paired)))


def _unpair_some_groups(sizes: np.ndarray, rng: Generator) -> None:
    """Even out the numbers of unpaired groups, in place. `sizes` is (2, groups).

    New groups need unpaired ones to be exchanged with, so some paired groups lose one half.
    """
    both = np.flatnonzero(sizes.all(axis=0))
    alone = np.count_nonzero(sizes, axis=1) - len(both)
    wanted = min(abs(alone[0] - alone[1]), len(both) // 2)
    sizes[alone.argmax(), rng.permutation(both)[:wanted]] = 0


def _quantile_matched_sizes(
    first: np.ndarray, second: np.ndarray, rng: Generator
) -> list[np.ndarray]:
    """Cut each size down to the other side's size at the same quantile."""
    cut = []
    for own, other in ((first, second), (second, first)):
        quantile = (np.lexsort((rng.random(len(own)), own)).argsort() + 0.5) / len(own)
        cut.append(np.minimum(own, np.sort(other)[(quantile * len(other)).astype(np.intp)]))
    return cut


def _random_rank_in_group(labels: np.ndarray, rng: Generator) -> np.ndarray:
    """Number the rows of each group from 0, in random order."""
    order = np.argsort(labels + rng.random(len(labels)) / 2)
    sizes = np.bincount(labels)
    turn = np.empty(len(labels), np.intp)
    turn[order] = np.arange(len(labels)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return turn


def _bundled(first: np.ndarray, second: np.ndarray, rng: Generator) -> Sides:
    """Deal each side's units into bundles of one size: a row of the result for each bundle."""
    fewer = min(len(first), len(second))
    most = LOPSIDED * max(fewer, FEWEST_BUNDLES)
    total = min(len(first), most) + min(len(second), most)
    size = max(1, min(total // BUNDLES, fewer // FEWEST_BUNDLES))
    return _random_bundles(first, size, rng)[: most // size], _random_bundles(second, size, rng)[
        : most // size
    ]


def _random_bundles(units: np.ndarray, size: int, rng: Generator) -> np.ndarray:
    """Random bundles of `size` units each: (bundles, rows). Leftover units are dropped."""
    count = len(units) // size
    chosen = units[rng.permutation(len(units))[: count * size]]
    return chosen.reshape(count, size * int(np.prod(units.shape[1:])))


def _equal_bundling(before: np.ndarray, after: np.ndarray) -> Bundling:
    """From each side's row numbers, of shape (bundles, rows in a bundle)."""
    bundles = np.vstack([before, after])
    sizes = np.full(len(bundles), bundles.shape[1])
    return Bundling(bundles.ravel(), sizes, (len(before), len(after), 0))


@dataclass(frozen=True)
class Part:
    """Columns that are shuffled in the same way."""

    columns: list[Column]
    with_model: bool
    bundling: Bundling

    @property
    def smallest_p(self) -> float:
        """The least p-value that so few bundles allow."""
        before, after, both = (min(count, 10_000) for count in self.bundling.counts)
        # A split and its mirror image look equally drifted.
        return (2 if before == after else 1) / (comb(before + after, after) * 2**both)


def parts_of(
    data: Pair, outputs: np.ndarray | None, rng: Generator
) -> tuple[list[Part], list[Column]]:
    """How to shuffle which columns, and the columns that no shuffle could test."""
    if data.group is not None and data.follows_groups:
        return [Part(data.columns, True, of_groups(group_units(data.group), rng))], []
    if data.time is None:
        return [Part(data.columns, True, of_rows(data.sizes, rng))], []

    lengths, model_length = dependence_lengths(data), 0
    if outputs is not None:
        old, new = np.split(outputs.T, data.sizes[:1], axis=1)
        scores = list(map(Column, range(len(old)), old, new, strict=True))
        model_length = max(dependence_lengths(replace(data, columns=scores, dependence_lengths={})))
    # Where most columns have memory, one that seems to have none has probably hidden it.
    mostly_plain = lengths.count(1) >= 0.8 * len(lengths)

    def mixing_rate(length: int) -> str:
        """How freely a column with this dependence length can be permuted."""
        blocks = [size // length for size in data.sizes]
        if length == 1:
            return "plain" if mostly_plain else "quick"
        if min(blocks) < 1:
            return "too slow"
        if sum(blocks) >= 30:
            return "quick"
        return "slow" if comb(sum(blocks), blocks[0]) > 40 else "too slow"

    # Long blocks leave few to shuffle, so slow columns are tested apart from quicker ones.
    speeds, parts = list(map(mixing_rate, lengths)), []
    for kind in ("plain", "quick", "slow"):
        with_model = model_length > 0 and mixing_rate(model_length) == kind
        if (chosen := [i for i, found in enumerate(speeds) if found == kind]) or with_model:
            length = max([model_length if with_model else 1, *(lengths[i] for i in chosen)])
            bundling = of_blocks(data.time, length, rng)
            columns = [data.columns[i] for i in chosen]
            parts.append(Part(columns, with_model, bundling))
    too_slow = [c for c, found in zip(data.columns, speeds, strict=True) if found == "too slow"]
    return parts, too_slow
