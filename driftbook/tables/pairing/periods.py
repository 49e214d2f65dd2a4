"""Put a column's periods in order, name them, and cut a table by them."""

import calendar
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftbook.errors import InputError, option, require_names
from driftbook.tables.pairing.columns import as_moments, as_numbers, holds_dates

FEW_PERIODS = 12
FEWEST_ROWS = 30
_MONTHS = [name.lower() for name in calendar.month_name]
_WORDS = [("before", "after"), ("pre", "post"), ("old", "new"), ("train", "test")]
_WORDS += [("reference", "current")]


@dataclass(frozen=True)
class Split:
    """The two parts, a name for each, and a sentence for each choice that was made."""

    parts: tuple[pd.DataFrame, pd.DataFrame]
    names: tuple[str, str]
    notes: list[str]


def split_table(table: pd.DataFrame, column: str, at: Any = None) -> Split:
    """Rows before `at` are the reference, and the rest are current.

    Without `at`, a few periods are cut before the latest, and many at the middle row.
    """
    place, periods, how = in_order(table[column])
    if len(periods) < 2:
        raise InputError(f"Column {column!r} has fewer than two values, so it splits nothing.")
    earlier = np.bincount(place[place >= 0]).cumsum()
    if at is not None:
        cut, why = _position(periods, at, column), "as asked"
    elif len(periods) <= FEW_PERIODS:
        enough = np.flatnonzero(earlier[-1] - earlier >= min(FEWEST_ROWS, earlier[-1] / 4))
        cut = int(enough[-1]) + 1 if len(enough) else 1
        why = "the latest period" if cut == len(periods) - 1 else "the latest periods"
    else:
        cut, why = int(np.abs(earlier[:-1] - earlier[-1] / 2).argmin()) + 1, "the later half"
    first, last = label(periods[0]), label(periods[-1])
    if not 0 < cut < len(periods):
        raise InputError(
            f"{option('at', at)} leaves one side empty: {column!r} runs {first} to {last}."
        )
    names = _span(first, label(periods[cut - 1])), _span(label(periods[cut]), last)
    hint = "" if at is not None else f" Choose another point with {option('at')}."
    notes = [f"Split by {column!r}{how}: the current rows are {names[1]} ({why}).{hint}"]
    if undated := int((place < 0).sum()):
        notes.append(f"Rows with no {column!r} were left out: {undated:,} of {len(table):,}.")
    before, after = table[(place >= 0) & (place < cut)], table[place >= cut]
    return Split((before, after), (f"{column} {names[0]}", f"{column} {names[1]}"), notes)


def in_order(column: pd.Series) -> tuple[np.ndarray, pd.Index, str]:
    """Each row's place (-1 if empty) among the distinct periods, and how these were ordered."""
    if column.dtype.kind in "Mfiub" or isinstance(column.dtype, pd.PeriodDtype):
        place, periods = pd.factorize(column, sort=True)
        return place, periods, ""
    if holds_dates(column) and (moments := as_moments(column)) is not None:
        return in_order(pd.Series(pd.to_datetime(moments, unit="s")))
    names = pd.Index(column.dropna().astype("str").unique())
    keys = [_calendar_key(name) for name in names]
    how = ", in order of first appearance"
    if _months_in_turn(names):
        how = ""
    elif all(keys) and len(set(keys)) == len(keys) and len(set(map(len, keys))) == 1:
        names, how = names[sorted(range(len(keys)), key=keys.__getitem__)], ""
    return names.get_indexer(column.astype("str")), names, how


def _months_in_turn(names: pd.Index) -> bool:
    """Months that follow one another as they appear may run into a new year: Nov, Dec, Jan."""
    numbers = {spelling: i for i, name in enumerate(_MONTHS) for spelling in (name, name[:3])}
    months = [numbers.get(name.lower()) for name in names[:13]]
    return all(months) and bool((np.diff(np.array(months)) % 12 == 1).all())


def _calendar_key(name: str) -> tuple[int, ...]:
    """Sorts "Q4 2023" before "Q1 2024", "week 9" before "week 10" and May before June."""
    words = re.findall(r"[a-z]+", name.lower())
    ranks = [pair.index(word) for pair in _WORDS for word in words if word in pair]
    ranks += [i for i, month in enumerate(_MONTHS) if {month, month[:3]} & set(words)]
    digits = re.findall(r"\d+", name)
    years = [int(number) for number in digits if len(number) == 4]
    others = [int(number) for number in digits if len(number) != 4]
    # In "Q1 24" and "01/02/2024" nothing says which of two numbers counts first.
    unclear = len(others) > 1 and not re.match(r"\d{4}", name)
    return () if unclear else (*years, *ranks, *others)


def _position(periods: pd.Index, at: Any, column: str) -> int:
    if periods.dtype.kind not in "Mfiu":
        names = list(map(str, periods))
        require_names([at], names, f"period in {column!r}")
        return names.index(str(at))
    dated = periods.dtype.kind == "M"
    try:
        if not dated:
            return int((periods < float(at)).sum())
        point = pd.to_datetime(str(at), format="ISO8601").tz_localize(None)
        return int((periods.tz_localize(None) < point).sum())
    except ValueError:
        kind = "a date like 2024-01-31" if dated else "a number"
        raise InputError(
            f"To split by {column!r}, {option('at')} must be {kind}, not {at!r}."
        ) from None


def label(period: Any) -> str:
    """A date without its midnight, or a number without its .0."""
    if isinstance(period, pd.Timestamp):
        return f"{period:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    return str(period).removesuffix(".0")


def _span(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"


def period_of(column: pd.Series, like: Any) -> pd.Series:
    """Each row's period as an ordered category.

    Dates are grouped to the length of the period `like`: 2010, "2010Q1", "2010-01" or a day.
    Other values stand for themselves.
    """
    if holds_dates(column):
        try:
            length = pd.Period(_names(like)[0]).freq
        except ValueError:
            raise InputError(
                f"{column.name!r} holds dates, so a period is like 2010, 2010Q1 or 2010-01, "
                f"not {like!r}."
            ) from None
        if (moments := as_moments(column)) is None:
            raise InputError(f"Write the dates in {column.name!r} year first, like 2024-01-31.")
        dates = pd.Series(pd.to_datetime(moments, unit="s"), column.index, name=column.name)
        column = dates.dt.to_period(length)
    place, periods, _ = in_order(column)
    names = pd.Categorical.from_codes(place, list(map(label, periods)), ordered=True)
    return pd.Series(names, column.index, name=column.name)


def rows_in(table: pd.DataFrame, periods: pd.Series, wanted: Any) -> pd.DataFrame:
    """The rows whose entry in `periods` is the period `wanted`, or one of a list of them."""
    known = list(periods.cat.categories)
    for name in _names(wanted):
        if name not in known:
            choices = ", ".join(known if len(known) < 8 else [*known[:3], "...", *known[-2:]])
            raise InputError(f"{periods.name!r} has no period {name}; it has {choices}.")
    return table[periods.isin(_names(wanted))]


def _names(periods: Any) -> list[str]:
    listed = periods if isinstance(periods, list | tuple | range) else [periods]
    if not listed:
        raise InputError("Name at least one period.")
    return [label(period) for period in listed]


def weekly(table: pd.DataFrame, time: str, value: str, fewest: int = 1) -> pd.DataFrame:
    """One column's numbers as `value`, with their `date` and `week`. Part weeks are left out."""
    moments, numbers = (
        holds_dates(table[time]) and as_moments(table[time]),
        as_numbers(table[value]),
    )
    if not isinstance(moments, np.ndarray) or numbers is None:
        raise InputError(f"{time!r} must hold dates, and {value!r} numbers.")
    rows = pd.DataFrame({"date": pd.to_datetime(moments, unit="s"), "value": numbers}).dropna()
    rows["week"] = rows.date.dt.to_period("W").dt.start_time
    rows = rows[rows.week.between(rows.week.min(), rows.week.max(), inclusive="neither")]
    if rows.week.nunique() < fewest:
        raise InputError(f"At least {fewest} whole weeks of {value!r} are needed.")
    return rows.sort_values("date", kind="stable", ignore_index=True)
