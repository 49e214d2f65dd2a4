"""The periods under judgement with those before them, and one column's summaries over them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftbook.history.histograms import FINEST, KEY, Tally, binned, number_keys, numbers_of
from driftbook.history.summaries import ALL, MARKS, PRESENT, ROUND, Kind, Summaries
from driftbook.tables.pairing.columns import in_half_precision, through
from driftbook.tables.pairing.privacy import FEWEST_ROWS, unnamed

OUTLINE = 2000  # values that stand for a stretch


@dataclass(frozen=True)
class Span:
    """Consecutive periods, of which those from `first_current` are judged by the earlier ones.

    Two tables without dates are two periods of one slot each.
    """

    edges: np.ndarray  # the slot at which each period starts, and the one after the last
    first_current: int
    end: int  # the slot after the last that has been seen; before the last edge if unfinished
    cycles: tuple[int, ...] = ()  # in periods: a week of days, say
    year: int = 0  # in periods, if they divide one
    week: int = 1  # in slots: the cycle of the row counts
    ragged: bool = False  # the last slot may be only partly there
    gap: int = 0  # in slots, between the last earlier row and the first current one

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
        """In slots."""
        return int(self.edges[1] - self.edges[0])

    @property
    def start(self) -> int:
        """The first current slot."""
        return int(self.edges[self.first_current])

    @property
    def split(self) -> int:
        """Counted, as all places within a span are, from its first slot."""
        return self.start - self.first

    @property
    def watched(self) -> int:
        """The past's slots, without the gap that follows them."""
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
    since: int  # a slot
    strength: float  # above 1; larger is further beyond what the past allows
    fault: str = ""  # a clause that follows the column's name


class Series:
    """One column's counts over a span, on bins of one size. Past slots can be `left_out`."""

    def __init__(
        self,
        summaries: Summaries,
        name: str,
        span: Span,
        left_out: Collection[int] = (),
        names: Mapping[int, str] | None = None,
    ) -> None:
        self.name, self.kind, self.span = name, summaries.kinds[name], span
        self.marks = summaries.tallies[name, "marks"].dense(span.first, span.end, MARKS)
        tally = summaries.tallies[name, "values"].between(span.first, span.end)
        if gone := [slot - span.first for slot in left_out if 0 <= slot - span.first < span.split]:
            self.marks[gone] = 0
            tally = tally[self.marks[tally.slots - span.first, ALL] > 0]
        if self.kind is Kind.NUMBER and (rounded := _at_half_precision(tally)):
            tally, self.marks[:, ROUND:] = rounded, 0
        self.rows, self.present = self.marks[:, ALL], self.marks[:, PRESENT]
        self.slots, self.counts = tally.slots - span.first, tally.counts
        self.starts = self.slots.searchsorted(np.arange(span.size + 1))
        firsts = tally.cells[self.starts[:-1][self.present > 0]]
        self.marker = int((firsts & -firsts).max(initial=FINEST))
        self._keys, self._names = tally.keys, names or {}
        self.keys = binned(self._keys, self.marker)

    @cached_property
    def numbers(self) -> np.ndarray:
        return numbers_of(self._keys)

    def entries(self, first: int, end: int) -> slice:
        return slice(self.starts[max(first, 0)], self.starts[max(end, 0)])

    def by_slot(self, weights: np.ndarray) -> np.ndarray:
        """The sum, in each slot, of a value given for each entry."""
        sums = np.zeros(self.span.size)
        filled = self.present > 0
        sums[filled] = np.add.reduceat(self.counts * weights, self.starts[:-1][filled])
        return sums

    def within(self, low: float, high: float = KEY) -> np.ndarray:
        """The rows of each slot whose keys lie from `low` to `high`, without a pass over them."""
        cells, running = self._running
        slots = np.arange(self.span.size) << 32
        low, high = int(np.ceil(max(low, 0))), int(min(high, KEY))
        return (
            running[cells.searchsorted(slots + high, "right")]
            - running[cells.searchsorted(slots + low)]
        )

    @cached_property
    def _running(self) -> tuple[np.ndarray, np.ndarray]:
        return self.slots << 32 | self.keys, np.append(0.0, self.counts.cumsum())

    def outline(self, first: int, end: int, *, without_zero: bool = False) -> np.ndarray:
        """Sorted numbers, spread evenly through the rows of some slots."""
        part = self.entries(first, end)
        numbers, counts = self.numbers[part], self.counts[part]
        running = (counts * (numbers != 0) if without_zero else counts).cumsum()
        total = int(running[-1]) if len(running) else 0
        # An irrational stride cannot keep step with slots of equal size.
        places = np.arange(total) if total <= OUTLINE else _SPREAD * total
        return np.sort(numbers[running.searchsorted(places, "right")])

    def pooled(self, first: int, end: int) -> Tally:
        """The counts of some slots together."""
        part = self.entries(first, end)
        return Tally.pooled(self.keys[part], self.counts[part])

    @cached_property
    def past(self) -> Tally:
        return self.pooled(0, self.span.split)

    @cached_property
    def past_outline(self) -> np.ndarray:
        return self.outline(0, self.span.split)

    @cached_property
    def _ranks(self) -> dict[int, int]:
        """Of the keys, from the commonest."""
        counts = self.pooled(0, self.span.size)
        ordered = counts.keys[np.argsort(-counts.counts, kind="stable")].tolist()
        return {key: rank for rank, key in enumerate(ordered)}

    def label(self, key: int) -> str:
        """A category as a report may name it."""
        if self.kind is Kind.CATEGORY:
            return self._names.get(key) or unnamed(self._ranks.get(key, len(self._ranks)))
        return f"{float(numbers_of(np.array([key]))[0]):z,.4g}"

    def quotable(self, first: int, end: int) -> bool:
        return bool(self.present[first:end].sum() >= FEWEST_ROWS)


def _at_half_precision(tally: Tally) -> Tally | None:
    """All the numbers in half precision, if the first or last slot was stored so and others not."""

    def halved(keys: np.ndarray) -> np.ndarray:
        return binned(number_keys(_halves(keys)), keys & -keys)

    slots = np.append(tally.cells[:1], tally.cells[-1:]) >> 32
    ends = (tally.between(slot, slot + 1) for slot in slots)
    for keys in (end.keys for end in ends if end.cells[0] & FINEST):
        if (halved(keys) == keys).all() and in_half_precision(_halves(keys)):
            rounded = halved(tally.keys)
            return (
                None
                if (rounded == tally.keys).all()
                else Tally.of(tally.slots, rounded, tally.counts)
            )
    return None


def _halves(keys: np.ndarray) -> np.ndarray:
    return through(numbers_of(keys), np.float16)


_SPREAD = np.sort(np.arange(OUTLINE) * (np.sqrt(5) - 1) / 2 % 1)


def rolling(values: np.ndarray, length: int) -> np.ndarray:
    """The sum of every run of `length` slots, along the first axis."""
    running = np.concatenate([np.zeros((1, *values.shape[1:])), values.cumsum(axis=0)])
    length = min(length, len(values))
    return running[length:] - running[: len(running) - length]


def onset(sums: np.ndarray, rows: np.ndarray, level: float) -> int:
    """The start of the last slots whose rows together stray furthest from `level`."""
    excess, seen = (each[::-1].cumsum()[::-1] for each in (sums - level * rows, rows))
    return int(np.argmax(np.abs(excess) / np.sqrt(np.maximum(seen, 1)) * (rows > 0)))
