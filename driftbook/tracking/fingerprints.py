"""Hashes of rows, by which a history knows a row that it has seen. They never change by release.

A key is a row's 32-bit hash, and below it one byte for its outcome: 0 if it has none.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import polars as pl

from driftbook.history.hashing import splitmix64, text_numbers
from driftbook.history.histograms import text_keys
from driftbook.tables.headers import NAMELESS
from driftbook.tables.pairing import as_moments, as_numbers, holds_dates
from driftbook.tables.pairing.vectors import holds_lists
from driftbook.tables.spellings import MISSING

MOST_KEYS = 20_000  # beyond this only a checksum is kept, so that a history stays small
OUTCOME = 0xFF
NO_KEYS = np.empty(0, np.int64)


def cell_numbers(column: pd.Series) -> np.ndarray:
    """A float for each cell, NaN if empty, which is the same however the column was typed."""
    if column.dtype.kind in "fiubm" and (numbers := as_numbers(column)) is not None:
        return numbers
    if holds_lists(column):
        return cell_numbers(column.str[0].infer_objects())
    if holds_dates(column) and (moments := as_moments(column)) is not None:
        return moments
    places, distinct = pd.factorize(column.astype("str"))
    text = pl.Series(pl.from_pandas(distinct)).cast(pl.String)
    lower = text.str.to_lowercase()
    values = lower.replace({"true": "1", "false": "0"}).cast(pl.Float64, strict=False).to_numpy()
    values = np.where(np.isnan(values), text_numbers(distinct), values)
    values[lower.is_in(MISSING).to_numpy()] = np.nan
    return np.append(values, np.nan)[places]


def column_hashes(column: pd.Series) -> np.ndarray:
    """Of each cell together with the column's name; 0 where the cell is empty."""
    numbers = cell_numbers(column)
    bits = (numbers + 0.0).view(np.uint64)
    bits ^= text_keys([str(column.name)])
    hashes = splitmix64(bits).astype(np.uint32)
    hashes[np.isnan(numbers)] = 0
    return hashes


def row_hashes(table: pd.DataFrame, columns: Iterable[str]) -> np.ndarray:
    """A sum over the columns, so their order does not matter, and an absent one is as if empty.

    A saved index is left out, since each export numbers its rows afresh.
    """
    hashes = np.zeros(len(table), np.uint32)
    for name in (name for name in columns if name in table and name not in NAMELESS):
        hashes += column_hashes(table[name])
    return hashes


@dataclass(frozen=True)
class Fingerprint:
    """Of `count` rows. `keys` is empty if they were too many, and `checksum` None if unknown."""

    count: int
    checksum: int | None
    keys: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray) -> Self:
        return cls(len(keys), _checksum(keys), keys)

    def __add__(self, other: Self) -> Self:
        checksum = ((self.checksum or 0) + (other.checksum or 0)) % 2**64
        return type(self)(self.count + other.count, checksum, np.append(self.keys, other.keys))

    @property
    def lists_rows(self) -> bool:
        return len(self.keys) == self.count

    def compact(self) -> Self:
        if self.count <= MOST_KEYS:
            return self
        return type(self)(self.count, self.checksum, NO_KEYS)

    def among(self, keys: np.ndarray, *, any_outcome: bool = False) -> np.ndarray:
        """A mask of the `keys` that are these rows. A row that is here once is matched once."""
        found = np.zeros(len(keys), bool)
        if not self.lists_rows:
            # A checksum finds all of the rows or none: at the start or the end, as files grow.
            for part in (slice(self.count), slice(-self.count, None)):
                if len(keys) >= self.count and _checksum(keys[part]) == self.checksum:
                    found[part] = True
                    break
            return found
        own, keys = (each & ~OUTCOME if any_outcome else each for each in (self.keys, keys))
        own, order = np.sort(own), np.argsort(keys, kind="stable")
        ordered = keys[order]
        earlier_copies = np.arange(len(keys)) - ordered.searchsorted(ordered)
        found[order] = earlier_copies < own.searchsorted(ordered, "right") - own.searchsorted(
            ordered
        )
        return found


def twins(keys: np.ndarray) -> int:
    """The number of rows that have an exact copy, outcomes aside."""
    counts = np.unique_counts(keys & ~OUTCOME).counts
    return int(counts[counts > 1].sum())


def _checksum(keys: np.ndarray) -> int:
    # Squared, so that two rows which swap their outcomes change it.
    words = keys.view(np.uint64)
    return int((words * words).sum(dtype=np.uint64))
