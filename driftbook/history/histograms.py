"""Counts of values by time bin, which merge to the same result however the rows were divided.

A value becomes a 32-bit key that keeps its order. A bin is a key cut short, with a 1 after the bits
that remain, so every key says how coarse it is. A time bin with too many bins loses more bits.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np

KEY = 0xFFFFFFFF
FINEST = 1 << 6  # the marker of a bin that keeps five digits of a number
ROUGH = 1 << 13
LARGEST = 1e38
TimeBins = np.ndarray | np.int64  # one for each row, or one for all


def number_keys(values: np.ndarray) -> np.ndarray:
    """Floats as 32-bit keys in the same order, through single precision."""
    bits = (np.clip(values, -LARGEST, LARGEST).astype(np.float32) + np.float32(0)).view(np.int32)
    return (bits ^ ((bits >> 31) | np.int32(-(1 << 31)))).view(np.uint32)


def numbers_of(keys: np.ndarray) -> np.ndarray:
    """The inverse of `number_keys`."""
    flipped = keys.astype(np.uint32).view(np.int32)
    values = (flipped ^ ((~flipped >> 31) | np.int32(-(1 << 31)))).view(np.float32).astype(float)
    return np.where(np.abs(values) < 1 / LARGEST * 1e6, 0, values)


def scrambled(keys: np.ndarray) -> np.ndarray:
    """A hash that is the same in every release. The constants are MurmurHash3's."""
    keys = keys * np.uint32(0x85EBCA6B)
    keys ^= keys >> np.uint32(15)
    keys *= np.uint32(0xC2B2AE35)
    return keys ^ (keys >> np.uint32(16))


def text_keys(texts: Iterable[str]) -> np.ndarray:
    """A 32-bit hash of each string."""
    return scrambled(np.array([crc32(t.encode(errors="replace")) for t in texts], np.uint32))


def category_keys(codes: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Each row's key as a float, NaN where its code into `names` is."""
    return np.append(text_keys(names), np.nan)[np.fmin(codes, len(names)).astype(np.intp)]


def binned(keys: np.ndarray, marker: np.ndarray | int = FINEST) -> np.ndarray:
    """The bin of each key: its bits above `marker`, a power of two, followed by that bit."""
    return (keys.astype(np.int64, copy=False) & -(2 * marker)) | marker


def run_starts(ordered: np.ndarray) -> np.ndarray:
    """The index at which each run of equal values begins."""
    return np.flatnonzero(np.concatenate([[len(ordered) > 0], ordered[1:] != ordered[:-1]]))


def run_lengths(starts: np.ndarray, total: int) -> np.ndarray:
    """The length of each run, from their `starts` and the `total` length."""
    return np.concatenate([starts[1:], [total]])[: len(starts)] - starts


@dataclass(frozen=True)
class SparseHistogram:
    """Counts by time bin and value bin, with only the occupied cells stored.

    `cells` are sorted and distinct. Each is the time bin times 2³², plus the value's key.
    """

    cells: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, time_bins: TimeBins, keys: TimeBins, counts: np.ndarray | None = None) -> Self:
        """Count rows by time bin and key. `counts` gives them weights."""
        cells = np.asarray((time_bins << 32) | keys)
        if counts is None:
            cells.sort()
            starts = run_starts(cells)
            return cls(cells[starts], run_lengths(starts, len(cells)))
        order = cells.argsort()
        return cls._summed(cells[order], counts[order])

    @classmethod
    def pooled(cls, keys: np.ndarray, counts: np.ndarray) -> Self:
        """All in time bin 0. Each key shares a word with its count, which sorts faster."""
        words = np.sort(keys << 31 | counts)
        return cls._summed(words >> 31, words & (KEY >> 1))

    @classmethod
    def _summed(cls, cells: np.ndarray, counts: np.ndarray) -> Self:
        starts = run_starts(cells)
        return cls(cells[starts], np.add.reduceat(counts, starts) if len(starts) else counts)

    @classmethod
    def joined(cls, histograms: Iterable[Self]) -> Self:
        """The sum of several histograms."""
        cells, counts = map(
            np.concatenate, zip(*((t.cells, t.counts) for t in histograms), strict=True)
        )
        in_turn = (cells[1:] > cells[:-1]).all()
        return cls(cells, counts) if in_turn else cls.of(cells >> 32, cells & KEY, counts)

    @property
    def time_bins(self) -> np.ndarray:
        return self.cells >> 32

    @property
    def keys(self) -> np.ndarray:
        return self.cells & KEY

    def __getitem__(self, which: slice | np.ndarray) -> Self:
        return type(self)(self.cells[which], self.counts[which])

    def between(self, first: int, end: int) -> Self:
        """The time bins from `first` up to, and not including, `end`."""
        return self[slice(*self.cells.searchsorted([int(first) << 32, int(end) << 32]))]

    def dense(self, first: int, end: int, keys: int) -> np.ndarray:
        """A row for each time bin and a column for each of a few small keys."""
        part = self.between(first, end)
        table = np.zeros((end - first, keys))
        table[part.time_bins - first, part.keys] = part.counts
        return table

    def by_time_bin(self, key: int) -> Self:
        """Each time bin's total, under one key."""
        return self._summed(self.cells & ~KEY | key, self.counts)

    def coarsened(self, most: int, *, fresh: bool = False) -> Self:
        """Merge neighbouring value bins until each time bin has at most `most`.

        The keys of a `fresh` histogram are not yet bins.
        """
        if not len(self.cells):
            return self
        if fresh:  # most of the work is saved if rough bins are still too many in every time bin
            rough = self._summed(binned(self.cells, ROUGH), self.counts)
            enough = run_lengths(run_starts(rough.time_bins), len(rough.cells)).min() > most
            return (rough if enough else self._summed(binned(self.cells), self.counts)).coarsened(
                most
            )
        starts = run_starts(self.time_bins)
        sizes = run_lengths(starts, len(self.cells))
        markers = np.maximum.reduceat(self.cells & -self.cells, starts)
        if sizes.max() > most:
            # Neighbours stay in different bins until their highest differing bit is cut off.
            bits = np.frexp((self.cells[1:] ^ self.cells[:-1]).astype(float))[1]
            places = np.repeat(np.arange(len(starts)) * 34, sizes)[1:] + np.minimum(bits, 33)
            parted = np.bincount(places, minlength=34 * len(starts)).reshape(-1, 34)[:, :33]
            bins = 1 + parted[:, ::-1].cumsum(axis=1)[:, ::-1]
            markers = np.maximum(markers, 1 << ((bins > most).sum(axis=1) - 2).clip(0))
        return self._summed(binned(self.cells, np.repeat(markers, sizes)), self.counts)

    def lowest(self, most: int) -> Self:
        """Each time bin's `most` smallest keys. Of hashes, that is a bottom-k sample."""
        starts = run_starts(self.time_bins)
        places = np.arange(len(self.cells)) - np.repeat(
            starts, run_lengths(starts, len(self.cells))
        )
        return self[places < most]
