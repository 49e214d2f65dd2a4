"""A table reduced to counts and sums for each time bin. They merge, and they hold no rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

import numpy as np

from driftbook.history.histograms import (
    SparseHistogram,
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
MOST_BINS, MOST_CATEGORIES, SAMPLED_ROWS = 256, 2048, 256  # in one time bin
MOST_LINKED, FEWEST_LINKED = 40, 3  # columns whose correlations are kept, and rows a time bin
LINKED_ROWS = 5000  # of a time bin, at a time, from which those are measured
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
        """The sums for these columns in this order, (4, columns, columns); 0 for an unknown one."""
        if names == self.names:
            return self.sums
        places = [self.names.index(name) if name in self.names else -1 for name in names]
        return np.pad(self.sums, [(0, 0), (0, 1), (0, 1)])[:, places][:, :, places]

    def __add__(self, other: Self) -> Self:
        names = tuple(dict.fromkeys(self.names + other.names))
        return type(self)(names, self.over(names) + other.over(names))


@dataclass(frozen=True)
class Summaries:
    """`histograms` is keyed by column and aspect.

    A column has "marks" and "values". `ROWS` has "marks", "gaps" (which columns are missing
    together) and two samples of hashes: of "whole" rows, and of their "contents" without times.
    """

    kinds: dict[str, Kind] = field(default_factory=dict)
    histograms: dict[tuple[str, str], SparseHistogram] = field(default_factory=dict)
    links: dict[int, Links] = field(default_factory=dict)

    @property
    def rows(self) -> SparseHistogram:
        return self.histograms[ROWS, "marks"]

    def between(self, first: int, end: int) -> Self:
        histograms = {
            key: histogram.between(first, end) for key, histogram in self.histograms.items()
        }
        links = {time_bin: sums for time_bin, sums in self.links.items() if first <= time_bin < end}
        return replace(self, histograms=histograms, links=links)


def merged(parts: Iterable[Summaries]) -> Summaries:
    """The summaries of all the parts' rows together, cut back to their size limits."""
    kinds: dict[str, Kind] = {}
    found: dict[tuple[str, str], list[SparseHistogram]] = {}
    links: dict[int, Links] = {}
    for part in parts:
        kinds |= part.kinds
        for key, histogram in part.histograms.items():
            found.setdefault(key, []).append(histogram)
        for time_bin, sums in part.links.items():
            links[time_bin] = links[time_bin] + sums if time_bin in links else sums

    def bounded(name: str, aspect: str) -> SparseHistogram:
        histogram = SparseHistogram.joined(found[name, aspect])
        if aspect in ("whole", "contents"):
            return histogram.lowest(SAMPLED_ROWS)
        return histogram if aspect == "marks" else histogram.coarsened(_most(kinds.get(name)))

    return Summaries(kinds, {key: bounded(*key) for key in found}, links)


def summarise(time_bins: np.ndarray, columns: Sequence[Values]) -> Summaries:
    """Reduce columns to histograms and sums for each time bin. `time_bins` gives each row's."""
    rows = SparseHistogram.of(time_bins, np.int64(ALL))
    whole, contents, gaps = np.zeros((3, len(time_bins)), np.uint32)
    histograms = {(ROWS, "marks"): rows}
    for start in range(0, len(columns), 8):  # a few at a time, since each gives a hash a row
        some = columns[start : start + 8]
        found = threaded(
            lambda c: _counted(c, time_bins, rows), some, cells=len(time_bins) * len(some)
        )
        for column, (values, marks, hashes) in zip(some, found, strict=True):
            histograms[column.name, "values"], histograms[column.name, "marks"] = values, marks
            if hashes is not None:
                (whole if column.identity is not None else contents)[:] += hashes
            if values.counts.sum() < len(time_bins):
                gaps += np.isnan(column.numbers) * text_keys([column.name])
    histograms[ROWS, "gaps"] = SparseHistogram.of(time_bins, binned(gaps)).coarsened(MOST_BINS)
    for aspect, hashes in (("whole", whole + contents), ("contents", contents)):
        histograms[ROWS, aspect] = SparseHistogram.of(time_bins, scrambled(hashes)).lowest(
            SAMPLED_ROWS
        )
    return Summaries({c.name: c.kind for c in columns}, histograms, links_of(time_bins, columns))


def _most(kind: Kind | None) -> int:
    return MOST_CATEGORIES if kind is Kind.CATEGORY else MOST_BINS


def _keys(column: Values) -> np.ndarray:
    """Each row's 32-bit key: ordered for a number, and a hash for a category."""
    if column.kind is not Kind.CATEGORY:
        return number_keys(column.numbers)
    keys = category_keys(column.numbers, column.categories) if column.categories else column.numbers
    return np.nan_to_num(keys).astype(np.uint32)


def _counted(
    column: Values, time_bins: np.ndarray, rows: SparseHistogram
) -> tuple[SparseHistogram, SparseHistogram, np.ndarray | None]:
    """A column's histogram of values, its counts of "marks", and its part in each row's hash."""
    keys, known = _keys(column), ~np.isnan(column.numbers)
    exact = (
        SparseHistogram.of(time_bins, keys)
        if known.all()
        else SparseHistogram.of(time_bins[known], keys[known])
    )
    marks, exactly = [rows, exact.by_time_bin(PRESENT)], exact
    for key, places in (
        reversed(list(enumerate(DECIMALS, ROUND))) if column.kind is Kind.NUMBER else ()
    ):
        steps = np.abs(numbers_of(exactly.keys)) * 10.0**places
        exactly = exactly[np.abs(steps - np.rint(steps)) <= 1.5e-7 * steps]
        marks.append(exactly.by_time_bin(key))
    values = exact.coarsened(_most(column.kind), fresh=True)

    hashes = None
    if column.identity is not None:
        keys = np.bitwise_xor.reduce(
            column.identity.astype(float).view(np.uint32).reshape(-1, 2), 1
        )
    if column.identity is not None or column.kind in (Kind.NUMBER, Kind.CATEGORY):
        hashes = scrambled(keys ^ text_keys([column.name])) * known
    return values, SparseHistogram.joined(marks), hashes


def rows_by_time_bin(time_bins: np.ndarray) -> dict[int, np.ndarray]:
    """The row numbers in each time bin, in their order."""
    order = np.argsort(time_bins, kind="stable")
    parts = np.split(order, run_starts(time_bins[order])[1:])
    return {int(time_bins[rows[0]]): rows for rows in parts if len(rows)}


def links_of(time_bins: np.ndarray, columns: Sequence[Values]) -> dict[int, Links]:
    """For each time bin, the sums from which the columns' correlations follow.

    Values are put on a scale that needs no other rows: a signed logarithm, or a category's hash.
    """
    linked = [c for c in columns if c.kind in (Kind.NUMBER, Kind.CATEGORY)][:MOST_LINKED]
    parts = rows_by_time_bin(time_bins)
    # A row or two a time bin would make the sums larger than the rows, and too few to judge by.
    if len(linked) < 2 or len(time_bins) < FEWEST_LINKED * len(parts):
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
            time_bin: Links(names, sums(rows[:: len(rows) // LINKED_ROWS + 1]))
            for time_bin, rows in parts.items()
        }
