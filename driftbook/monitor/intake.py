"""Batches of a stream as floats: a category becomes its hash, and a date its seconds."""

from typing import Any

import numpy as np
import pandas as pd

from driftbook.errors import InputError
from driftbook.history import Kind
from driftbook.history.histograms import category_keys
from driftbook.tables.pairing import as_frame, as_moments, as_numbers, codes, holds_dates

Kinds = list[Kind | None]  # None until a column has had a value; GAPS for dates


def as_rows(batch: Any, columns: pd.Index, kinds: Kinds) -> tuple[np.ndarray, pd.Index, Kinds]:
    """The rows, and the stream's columns and kinds as they stand after this batch."""
    if isinstance(batch, np.ndarray) and batch.dtype.kind in "fiub" and batch.ndim in (1, 2):
        values = batch.reshape(len(batch), -1)
        names = columns if len(columns) else pd.RangeIndex(values.shape[1])
        if 0 < values.shape[1] == len(names) and set(kinds) == {Kind.NUMBER}:
            return values, names, kinds
    table = as_frame(batch, "batch")
    if len(columns) and not isinstance(table.columns, pd.RangeIndex):
        if odd := table.columns.symmetric_difference(columns, sort=False).tolist():
            raise InputError(f"The column {odd[0]!r} is not in every batch.")
        table = table[columns]
    if not len(columns):
        columns, kinds = table.columns, [None] * table.shape[1]
    if table.shape[1] != len(columns):
        raise InputError(f"Rows need {len(columns)} columns, not {table.shape[1]}.")
    typed = [_typed(each, kind) for (_, each), kind in zip(table.items(), kinds, strict=True)]
    return np.array([values for values, _ in typed]).T, columns, [kind for _, kind in typed]


def _typed(column: pd.Series, kind: Kind | None) -> tuple[np.ndarray, Kind | None]:
    if kind is Kind.GAPS or (kind is None and holds_dates(column)):
        if (moments := as_moments(column)) is None:
            raise InputError(f"Write the dates in {column.name!r} year first, like 2024-01-31.")
        return moments, Kind.GAPS
    if kind is not Kind.CATEGORY and (numbers := as_numbers(column)) is not None:
        return numbers, kind or (None if np.isnan(numbers).all() else Kind.NUMBER)
    if kind is Kind.NUMBER:
        raise InputError(f"The column {column.name!r} held numbers, and now it is not numeric.")
    if isinstance(column.array[0], list | dict | np.ndarray):
        raise InputError(f"The column {column.name!r} holds lists or records; drop it.")
    places, _, names = codes(column, column.iloc[:0])
    return category_keys(places, names), Kind.CATEGORY
