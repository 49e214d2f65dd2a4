"""A column's cells as the floats that summaries count, for `compare`, `track` and `Monitor`."""

import numpy as np
import pandas as pd

from driftbook.history.calendars import HOUR
from driftbook.history.hashing import text_numbers
from driftbook.history.summaries import Kind, Values
from driftbook.tables.pairing import as_moments, as_numbers, codes, holds_dates
from driftbook.tables.pairing.vectors import holds_lists, holds_vectors


def basic_kind(cells: pd.Series) -> Kind:
    """By the cells' type alone: dates, lists, numbers, or else categories."""
    if holds_dates(cells):
        return Kind.HOUR
    if holds_lists(cells):
        return Kind.VECTOR if holds_vectors(cells) else Kind.LENGTH
    return Kind.CATEGORY if as_numbers(cells) is None else Kind.NUMBER


def uncompared_kind(cells: pd.Series, *, period: bool = False) -> Kind:
    """What is still checked of an identifier, free text, a date or a `period`."""
    if holds_dates(cells):
        return Kind.HOUR
    if cells.dtype.kind in "fiub" or period:
        return Kind.GAPS
    return Kind.VECTOR if holds_vectors(cells) else Kind.LENGTH


def as_values(name: str, cells: pd.Series, kind: Kind) -> Values:
    """One float for each cell, NaN where it is empty or is not of this `kind`."""
    if kind is Kind.CATEGORY:
        numbers, _, categories = codes(cells, cells.iloc[:0])
        return Values(name, kind, numbers, categories)
    if kind is Kind.NUMBER:
        found = as_numbers(cells)
        numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float) if found is None else found
        return Values(name, kind, numbers)
    if holds_lists(cells):
        return Values(name, kind, cells.str.len().to_numpy(float, na_value=np.nan))
    if kind in (Kind.LENGTH, Kind.VECTOR):
        text = cells.astype("str")
        lengths = text.str.len().to_numpy(float, na_value=np.nan)
        return Values(
            name, kind, np.where(lengths > 0, lengths, np.nan), identity=text_numbers(text)
        )
    if holds_dates(cells) and (moments := as_moments(cells)) is not None:
        return Values(name, kind, np.floor(moments / HOUR) % 24, identity=moments)
    return Values(name, kind, np.where(cells.notna(), 0.0, np.nan), identity=as_numbers(cells))
