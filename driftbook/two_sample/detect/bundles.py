"""Which rows change sides together when the sides are shuffled.

Shuffling single rows of a large table is slow, so rows are dealt at random into equal bundles
and the bundles are shuffled. That is as exact, and with hundreds of bundles as sensitive.
"""

from dataclasses import dataclass, replace
from math import comb

import numpy as np
from numpy.random import Generator

from driftbook.tables.pairing import Column, Pair, Sides
from driftbook.tables.pairing.dependence import group_units, memories, stretch_length, time_order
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
        """1 where a bundle is current: the real split in the first row, then shuffled ones."""
        free, swapped = random_splits(self.counts, permutations, rng)
        return np.hstack([free, swapped, 1 - swapped])


def of_rows(sizes: tuple[int, int], rng: Generator) -> Bundling:
    """For independent rows."""
    before, after = _bundled(np.arange(sizes[0]), sizes[0] + np.arange(sizes[1]), rng)
    return _even(before, after)


def of_stretches(time: Sides, length: int, rng: Generator) -> Bundling:
    """For rows in time. Rows between the stretches are left out, to part one from the next."""
    stretches, gap = [], min(length - 1, (length + 1) // 2)
    length = stretch_length(length, (len(time[0]), len(time[1])))
    for first, moments in zip((0, len(time[0])), time, strict=True):
        count = len(moments) // length
        rows = first + time_order(moments)[len(moments) - count * length :]
        stretches.append(rows.reshape(count, length)[:, gap:])
    return _even(*_bundled(stretches[0], stretches[1], rng))


def of_groups(labels: Sides, rng: Generator) -> Bundling:
    """For groups of related rows. A group on both sides swaps its two halves.

    Groups may only stand in for one another if their sizes do not give their side away, so
    rows are dropped at random until the sides' groups are alike in size.
    """
    groups = max(side.max() for side in labels) + 1
    sizes = np.array([np.bincount(side, minlength=groups) for side in labels])
    _share_out(sizes, rng)
    both = np.flatnonzero(sizes.all(axis=0))
    only = [np.flatnonzero(sizes[1 - side] == 0) for side in (0, 1)]
    sizes[:, both] = sizes[:, both].min(axis=0)
    if len(only[0]) and len(only[1]):
        sizes[0, only[0]], sizes[1, only[1]] = _alike(sizes[0, only[0]], sizes[1, only[1]], rng)
        only = list(_bundled(only[0], only[1], rng))
    else:
        only = [np.empty((0, 1), np.intp)] * 2
    paired = _dealt(both, max(1, 2 * len(both) // BUNDLES), rng)

    bundle, first = np.full(sizes.shape, -1), 0
    for side, members in ((0, only[0]), (1, only[1]), (0, paired), (1, paired)):
        bundle[side, members] = first + np.arange(len(members))[:, None]
        first += len(members)
    of_row = np.concatenate(
        [
            np.where(_turn(side, rng) < sizes[index, side], bundle[index, side], -1)
            for index, side in enumerate(labels)
        ]
    )
    rows = np.argsort(of_row, kind="stable")[np.count_nonzero(of_row < 0) :]
    return Bundling(rows, np.bincount(of_row[rows]), (len(only[0]), len(only[1]), len(paired)))


def _share_out(sizes: np.ndarray, rng: Generator) -> None:
    """Newcomers need someone to be compared with: lend the other side some shared groups."""
    both = np.flatnonzero(sizes.all(axis=0))
    alone = np.count_nonzero(sizes, axis=1) - len(both)
    wanted = min(abs(alone[0] - alone[1]), len(both) // 2)
    sizes[alone.argmax(), rng.permutation(both)[:wanted]] = 0


def _alike(first: np.ndarray, second: np.ndarray, rng: Generator) -> list[np.ndarray]:
    """Cut each size down to the other side's size at the same quantile."""
    cut = []
    for own, other in ((first, second), (second, first)):
        quantile = (np.lexsort((rng.random(len(own)), own)).argsort() + 0.5) / len(own)
        cut.append(np.minimum(own, np.sort(other)[(quantile * len(other)).astype(np.intp)]))
    return cut


def _turn(labels: np.ndarray, rng: Generator) -> np.ndarray:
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
    return _dealt(first, size, rng)[: most // size], _dealt(second, size, rng)[: most // size]


def _dealt(units: np.ndarray, size: int, rng: Generator) -> np.ndarray:
    count = len(units) // size
    chosen = units[rng.permutation(len(units))[: count * size]]
    return chosen.reshape(count, size * int(np.prod(units.shape[1:])))


def _even(before: np.ndarray, after: np.ndarray) -> Bundling:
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

    lengths, model_length = memories(data), 0
    if outputs is not None:
        old, new = np.split(outputs.T, data.sizes[:1], axis=1)
        scores = list(map(Column, range(len(old)), old, new, strict=True))
        model_length = max(memories(replace(data, columns=scores, memories={})))
    # Where most columns have memory, one that seems to have none has probably hidden it.
    mostly_plain = lengths.count(1) >= 0.8 * len(lengths)

    def speed(length: int) -> str:
        stretches = [size // length for size in data.sizes]
        if length == 1:
            return "plain" if mostly_plain else "quick"
        if min(stretches) < 1:
            return "too slow"
        if sum(stretches) >= 30:
            return "quick"
        return "slow" if comb(sum(stretches), stretches[0]) > 40 else "too slow"

    # Long stretches leave few to shuffle, so slow columns are tested apart from quicker ones.
    speeds, parts = list(map(speed, lengths)), []
    for kind in ("plain", "quick", "slow"):
        with_model = model_length > 0 and speed(model_length) == kind
        if (chosen := [i for i, found in enumerate(speeds) if found == kind]) or with_model:
            length = max([model_length if with_model else 1, *(lengths[i] for i in chosen)])
            bundling = of_stretches(data.time, length, rng)
            columns = [data.columns[i] for i in chosen]
            parts.append(Part(columns, with_model, bundling))
    too_slow = [c for c, found in zip(data.columns, speeds, strict=True) if found == "too slow"]
    return parts, too_slow
