"""The periods under judgement with those before them, and one column's summaries over them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftbook.history.histograms import (
    FINEST,
    KEY,
    SparseHistogram,
    binned,
    number_keys,
    numbers_of,
)
from driftbook.history.summaries import ALL, MARKS, PRESENT, ROUND, Kind, Summaries
from driftbook.tables.pairing.columns import in_half_precision, through
from driftbook.tables.pairing.privacy import FEWEST_ROWS, unnamed

QUANTILE_SAMPLE = 2000  # values that stand for a block


@dataclass(frozen=True)
class Window:
    """Consecutive periods, of which those from `first_current` are judged by the earlier ones.

    Two tables without dates are two periods of one time bin each.
    """

    edges: np.ndarray  # the time bin at which each period starts, and the one after the last
    first_current: int
    end: int  # the time bin after the last that has been seen; before the last edge if unfinished
    cycles: tuple[int, ...] = ()  # in periods: a week of days, say
    year: int = 0  # in periods, if they divide one
    week: int = 1  # in time bins: the cycle of the row counts
    ragged: bool = False  # the last time bin may be only partly there
    gap: int = 0  # in time bins, between the last earlier row and the first current one

    @property
    def dated(self) -> bool:
        return self.first_current > 1

    @property
    def sudden(self) -> bool:
        """Whether a difference between the past and the first current rows came all at once."""
        return self.dated and self.gap <= 2 * self.period

    @property
    def first(self) -> int:
        return int(self.edges[0])

    @property
    def period(self) -> int:
        """In time bins."""
        return int(self.edges[1] - self.edges[0])

    @property
    def start(self) -> int:
        """The first current time bin."""
        return int(self.edges[self.first_current])

    @property
    def split(self) -> int:
        """Counted, as all places within a window are, from its first time bin."""
        return self.start - self.first

    @property
    def watched(self) -> int:
        """The past's time bins, without the gap that follows them."""
        return max(self.split - self.gap, 1)

    @property
    def size(self) -> int:
        return self.end - self.first


@dataclass(frozen=True)
class Finding:
    """A column that is unusual or, with a `fault`, broken."""

    column: str
    kind: str
    description: str
    since: int  # a time bin
    strength: float  # above 1; larger is further beyond what the past allows
    fault: str = ""  # a clause that follows the column's name


class Series:
    """One column's counts over a window, on bins of one size. Past time bins can be `left_out`."""

    def __init__(
        self,
        summaries: Summaries,
        name: str,
        window: Window,
        left_out: Collection[int] = (),
        names: Mapping[int, str] | None = None,
    ) -> None:
        self.name, self.kind, self.window = name, summaries.kinds[name], window
        self.marks = summaries.histograms[name, "marks"].dense(window.first, window.end, MARKS)
        histogram = summaries.histograms[name, "values"].between(window.first, window.end)
        if gone := [
            time_bin - window.first
            for time_bin in left_out
            if 0 <= time_bin - window.first < window.split
        ]:
            self.marks[gone] = 0
            histogram = histogram[self.marks[histogram.time_bins - window.first, ALL] > 0]
        if self.kind is Kind.NUMBER and (rounded := _at_half_precision(histogram)):
            histogram, self.marks[:, ROUND:] = rounded, 0
        self.rows, self.present = self.marks[:, ALL], self.marks[:, PRESENT]
        self.time_bins, self.counts = histogram.time_bins - window.first, histogram.counts
        self.starts = self.time_bins.searchsorted(np.arange(window.size + 1))
        firsts = histogram.cells[self.starts[:-1][self.present > 0]]
        self.marker = int((firsts & -firsts).max(initial=FINEST))
        self._keys, self._names = histogram.keys, names or {}
        self.keys = binned(self._keys, self.marker)

    @cached_property
    def numbers(self) -> np.ndarray:
        return numbers_of(self._keys)

    def entries(self, first: int, end: int) -> slice:
        """The slice of the histogram's cells that lie in these time bins of the window."""
        return slice(self.starts[max(first, 0)], self.starts[max(end, 0)])

    def by_time_bin(self, weights: np.ndarray) -> np.ndarray:
        """The sum, in each time bin, of a value given for each entry."""
        sums = np.zeros(self.window.size)
        filled = self.present > 0
        sums[filled] = np.add.reduceat(self.counts * weights, self.starts[:-1][filled])
        return sums

    def within(self, low: float, high: float = KEY) -> np.ndarray:
        """Count each time bin's rows with keys from `low` to `high`: shape (time bins,)."""
        cells, running = self._running
        time_bins = np.arange(self.window.size) << 32
        low, high = int(np.ceil(max(low, 0))), int(min(high, KEY))
        return (
            running[cells.searchsorted(time_bins + high, "right")]
            - running[cells.searchsorted(time_bins + low)]
        )

    @cached_property
    def _running(self) -> tuple[np.ndarray, np.ndarray]:
        return self.time_bins << 32 | self.keys, np.append(0.0, self.counts.cumsum())

    def quantile_sample(self, first: int, end: int, *, without_zero: bool = False) -> np.ndarray:
        """A sorted, evenly spaced sample of the values in some time bins."""
        part = self.entries(first, end)
        numbers, counts = self.numbers[part], self.counts[part]
        running = (np.where(numbers != 0, counts, 0) if without_zero else counts).cumsum()
        total = int(running[-1]) if len(running) else 0
        # An irrational stride cannot keep step with time bins of equal size.
        places = np.arange(total) if total <= QUANTILE_SAMPLE else _SPREAD * total
        return np.sort(numbers[running.searchsorted(places, "right")])

    def pooled(self, first: int, end: int) -> SparseHistogram:
        """The counts of some time bins together."""
        part = self.entries(first, end)
        return SparseHistogram.pooled(self.keys[part], self.counts[part])

    @cached_property
    def past(self) -> SparseHistogram:
        return self.pooled(0, self.window.split)

    @cached_property
    def past_quantile_sample(self) -> np.ndarray:
        return self.quantile_sample(0, self.window.split)

    @cached_property
    def _ranks(self) -> dict[int, int]:
        """Of the keys, from the commonest."""
        counts = self.pooled(0, self.window.size)
        ordered = counts.keys[np.argsort(-counts.counts, kind="stable")].tolist()
        return {key: rank for rank, key in enumerate(ordered)}

    def label(self, key: int) -> str:
        """A category as a report may name it."""
        if self.kind is Kind.CATEGORY:
            return self._names.get(key) or unnamed(self._ranks.get(key, len(self._ranks)))
        return f"{float(numbers_of(np.array([key]))[0]):z,.4g}"

    def quotable(self, first: int, end: int) -> bool:
        """Whether these time bins have enough rows for their values to be quoted."""
        return bool(self.present[first:end].sum() >= FEWEST_ROWS)


def _at_half_precision(histogram: SparseHistogram) -> SparseHistogram | None:
    """All the numbers in half precision, if only some time bins at one end were stored so."""

    def halved(keys: np.ndarray) -> np.ndarray:
        return binned(number_keys(_halves(keys)), keys & -keys)

    time_bins = np.append(histogram.cells[:1], histogram.cells[-1:]) >> 32
    ends = (histogram.between(time_bin, time_bin + 1) for time_bin in time_bins)
    for keys in (end.keys for end in ends if end.cells[0] & FINEST):
        if (halved(keys) == keys).all() and in_half_precision(_halves(keys)):
            rounded = halved(histogram.keys)
            return (
                None
                if (rounded == histogram.keys).all()
                else SparseHistogram.of(histogram.time_bins, rounded, histogram.counts)
            )
    return None


def _halves(keys: np.ndarray) -> np.ndarray:
    return through(numbers_of(keys), np.float16)


_SPREAD = np.sort(np.arange(QUANTILE_SAMPLE) * (np.sqrt(5) - 1) / 2 % 1)


def rolling_sum(values: np.ndarray, length: int) -> np.ndarray:
    """The sum of every run of `length` time bins, along the first axis."""
    running = np.concatenate([np.zeros((1, *values.shape[1:])), values.cumsum(axis=0)])
    length = min(length, len(values))
    return running[length:] - running[: len(running) - length]


def change_point(sums: np.ndarray, rows: np.ndarray, level: float) -> int:
    """The likeliest start of a shift from the mean `level` that lasts to the end.

    `sums` and `rows` hold a total and a count for each time bin. This maximises the standardised
    CUSUM, taken backwards.
    """
    excess, seen = (each[::-1].cumsum()[::-1] for each in (sums - level * rows, rows))
    z = np.abs(excess) / np.sqrt(np.maximum(seen, 1))
    return int(np.argmax(np.where(rows > 0, z, 0)))
