"""Batches of a stream as floats: a category becomes its hash, and a date its seconds."""

from typing import Any

import numpy as np
import pandas as pd

from driftbook.errors import InputError
from driftbook.history import Kind
from driftbook.history.column_values import as_values, basic_kind
from driftbook.history.histograms import category_keys
from driftbook.tables.pairing import as_frame, as_moments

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
    """One column as floats, and its kind. A batch may be one row, so its type alone decides."""
    found = basic_kind(column)
    if kind is Kind.GAPS or (kind is None and found is Kind.HOUR):
        if (moments := as_moments(column)) is None:
            raise InputError(f"Write the dates in {column.name!r} year first, like 2024-01-31.")
        return moments, Kind.GAPS
    if kind is Kind.NUMBER and found is not kind:
        raise InputError(f"The column {column.name!r} held numbers, and now it is not numeric.")
    if found in (Kind.VECTOR, Kind.LENGTH):
        raise InputError(f"The column {column.name!r} holds lists or records; drop it.")
    values = as_values(str(column.name), column, kind or found)
    if values.kind is Kind.CATEGORY:
        return category_keys(values.numbers, values.categories), Kind.CATEGORY
    return values.numbers, kind or (None if np.isnan(values.numbers).all() else Kind.NUMBER)
