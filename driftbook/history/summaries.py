"""A table reduced to counts and sums for each slot of time. They merge, and they hold no rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

import numpy as np

from driftbook.history.histograms import (
    Tally,
    binned,
    category_keys,
    number_keys,
    numbers_of,
    run_starts,
    scrambled,
    text_keys,
)
from driftbook.parallel import threaded

ROWS = "(rows)"  # stands for the whole table where a column's name would
MOST_BINS, MOST_CATEGORIES, SAMPLED_ROWS = 256, 2048, 256  # in one slot
MOST_LINKED, FEWEST_LINKED = 40, 3  # columns whose correlations are kept, and rows a slot
LINKED_ROWS = 5000  # of a slot, at a time, from which those are measured
DECIMALS = (-2, -1, 0, 1, 2)  # places to which values may have been rounded
# The keys of a column's "marks": its rows, those with a value, and those exact at each of DECIMALS.
ALL, PRESENT, ROUND = 0, 1, 2
MARKS = ROUND + len(DECIMALS)


class Kind(StrEnum):
    """What is counted of a column, besides its gaps."""

    NUMBER = "number"
    CATEGORY = "category"
    LENGTH = "length"  # of text, identifiers and lists
    VECTOR = "vector"  # its length, which must never change
    HOUR = "hour"  # of the day, for dates
    GAPS = "gaps"  # nothing more


@dataclass(frozen=True)
class Values:
    """One column, ready to be summarised: floats that are NaN where missing."""

    name: str
    kind: Kind
    numbers: np.ndarray
    categories: Sequence[str] = ()  # that the numbers index, unless they are `text_keys`
    identity: np.ndarray | None = None  # tells rows apart where `numbers` do not: an ID or a time


@dataclass(frozen=True)
class Links:
    """Sums from which two columns' correlation follows, over the rows that have both."""

    names: tuple[str, ...]
    sums: np.ndarray  # of 1, x, x squared and xy, each by x's column and y's

    def over(self, names: tuple[str, ...]) -> np.ndarray:
        if names == self.names:
            return self.sums
        places = [self.names.index(name) if name in self.names else -1 for name in names]
        return np.pad(self.sums, [(0, 0), (0, 1), (0, 1)])[:, places][:, :, places]

    def __add__(self, other: Self) -> Self:
        names = tuple(dict.fromkeys(self.names + other.names))
        return type(self)(names, self.over(names) + other.over(names))


@dataclass(frozen=True)
class Summaries:
    """`tallies` is keyed by column and aspect.

    A column has "marks" and "values". `ROWS` has "marks", "gaps" (which columns are missing
    together) and two samples of hashes: of "whole" rows, and of their "contents" without times.
    """

    kinds: dict[str, Kind] = field(default_factory=dict)
    tallies: dict[tuple[str, str], Tally] = field(default_factory=dict)
    links: dict[int, Links] = field(default_factory=dict)

    @property
    def rows(self) -> Tally:
        return self.tallies[ROWS, "marks"]

    def between(self, first: int, end: int) -> Self:
        tallies = {key: tally.between(first, end) for key, tally in self.tallies.items()}
        links = {slot: sums for slot, sums in self.links.items() if first <= slot < end}
        return replace(self, tallies=tallies, links=links)


def merged(parts: Iterable[Summaries]) -> Summaries:
    kinds: dict[str, Kind] = {}
    found: dict[tuple[str, str], list[Tally]] = {}
    links: dict[int, Links] = {}
    for part in parts:
        kinds |= part.kinds
        for key, tally in part.tallies.items():
            found.setdefault(key, []).append(tally)
        for slot, sums in part.links.items():
            links[slot] = links[slot] + sums if slot in links else sums

    def bounded(name: str, aspect: str) -> Tally:
        tally = Tally.joined(found[name, aspect])
        if aspect in ("whole", "contents"):
            return tally.lowest(SAMPLED_ROWS)
        return tally if aspect == "marks" else tally.coarsened(_most(kinds.get(name)))

    return Summaries(kinds, {key: bounded(*key) for key in found}, links)


def summarise(slots: np.ndarray, columns: Sequence[Values]) -> Summaries:
    """`slots` gives each row's."""
    rows = Tally.of(slots, np.int64(ALL))
    whole, contents, gaps = np.zeros((3, len(slots)), np.uint32)
    tallies = {(ROWS, "marks"): rows}
    for start in range(0, len(columns), 8):  # a few at a time, since each gives a hash a row
        some = columns[start : start + 8]
        found = threaded(lambda c: _counted(c, slots, rows), some, cells=len(slots) * len(some))
        for column, (values, marks, hashes) in zip(some, found, strict=True):
            tallies[column.name, "values"], tallies[column.name, "marks"] = values, marks
            if hashes is not None:
                (whole if column.identity is not None else contents)[:] += hashes
            if values.counts.sum() < len(slots):
                gaps += np.isnan(column.numbers) * text_keys([column.name])
    tallies[ROWS, "gaps"] = Tally.of(slots, binned(gaps)).coarsened(MOST_BINS)
    for aspect, hashes in (("whole", whole + contents), ("contents", contents)):
        tallies[ROWS, aspect] = Tally.of(slots, scrambled(hashes)).lowest(SAMPLED_ROWS)
    return Summaries({c.name: c.kind for c in columns}, tallies, links_of(slots, columns))


def _most(kind: Kind | None) -> int:
    return MOST_CATEGORIES if kind is Kind.CATEGORY else MOST_BINS


def _keys(column: Values) -> np.ndarray:
    if column.kind is not Kind.CATEGORY:
        return number_keys(column.numbers)
    keys = category_keys(column.numbers, column.categories) if column.categories else column.numbers
    return np.nan_to_num(keys).astype(np.uint32)


def _counted(
    column: Values, slots: np.ndarray, rows: Tally
) -> tuple[Tally, Tally, np.ndarray | None]:
    keys, known = _keys(column), ~np.isnan(column.numbers)
    exact = Tally.of(slots, keys) if known.all() else Tally.of(slots[known], keys[known])
    marks, exactly = [rows, exact.by_slot(PRESENT)], exact
    for key, places in (
        reversed(list(enumerate(DECIMALS, ROUND))) if column.kind is Kind.NUMBER else ()
    ):
        steps = np.abs(numbers_of(exactly.keys)) * 10.0**places
        exactly = exactly[np.abs(steps - np.rint(steps)) <= 1.5e-7 * steps]
        marks.append(exactly.by_slot(key))
    values = exact.coarsened(_most(column.kind), fresh=True)

    hashes = None
    if column.identity is not None:
        keys = np.bitwise_xor.reduce(
            column.identity.astype(float).view(np.uint32).reshape(-1, 2), 1
        )
    if column.identity is not None or column.kind in (Kind.NUMBER, Kind.CATEGORY):
        hashes = scrambled(keys ^ text_keys([column.name])) * known
    return values, Tally.joined(marks), hashes


def links_of(slots: np.ndarray, columns: Sequence[Values]) -> dict[int, Links]:
    """On a scale that needs no other rows: a signed logarithm, or a category's hash."""
    linked = [c for c in columns if c.kind in (Kind.NUMBER, Kind.CATEGORY)][:MOST_LINKED]
    order = np.argsort(slots, kind="stable")
    parts = np.split(order, run_starts(slots[order])[1:])
    # A row or two a slot would make the sums larger than the rows, and too few to judge by.
    if len(linked) < 2 or len(slots) < FEWEST_LINKED * len(parts):
        return {}
    keys = [text_keys(column.categories) for column in linked]

    def sums(rows: np.ndarray) -> np.ndarray:
        x = np.array([column.numbers[rows] for column in linked], float)
        for row, column, hashes in zip(x, linked, keys, strict=True):
            if column.kind is Kind.NUMBER:
                np.copysign(np.log1p(np.abs(row, dtype=np.float32)), row, out=row)
                continue
            if len(hashes):
                row[:] = np.append(hashes, np.nan)[np.fmin(row, len(hashes)).astype(np.intp)]
            row /= 2.0**32
        known = np.isfinite(x)
        if known.all():
            alone = np.array(
                [np.full(len(x), len(rows)), x.sum(axis=1), np.einsum("ij,ij->i", x, x)]
            )
            return np.concatenate([np.repeat(alone[:, :, None], len(x), axis=2), [x @ x.T]])
        x[~known], known = 0, known.astype(float)
        return np.array([known @ known.T, x @ known.T, x**2 @ known.T, x @ x.T])

    names = tuple(column.name for column in linked)
    with np.errstate(over="ignore"):
        return {
            int(slots[rows[0]]): Links(names, sums(rows[:: len(rows) // LINKED_ROWS + 1]))
            for rows in parts
        }
