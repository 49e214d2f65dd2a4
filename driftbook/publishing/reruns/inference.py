"""The parameters that a reader left out: settled from the table if it leaves only one choice."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from driftbook.errors import InputError
from driftbook.publishing import words
from driftbook.tables.headers import name_key
from driftbook.tables.pairing import holds_dates, pair
from driftbook.tables.pairing.periods import label, period_of
from driftbook.tables.pairing.roles import time_columns
from driftbook.two_sample.severity.subgroups import MOST_SUBGROUPS

OUTCOMES = {"target", "label", "outcome", "class", "y"}
SCORES = {"score", "prediction", "predicted", "pred", "probability", "proba", "risk", "forecast"}
MEANINGS = {
    "period_column": "dates or periods",
    "time_column": "dates or periods",
    "value_column": "numbers",
    "group_column": "categories",
    "text_column": "texts",
    "outcome_column": "two outcomes",
    "target_column": "outcomes",
    "score_column": "predictions",
}
LENGTHS = ("2000", "2000Q1", "2000-01", "2000-01-03/2000-01-09", "2000-01-01")  # longest first
MANY_TEXTS = 20  # distinct ones, of varied lengths, which sets them apart from categories and codes
WHOLE = 0.8  # of its neighbour's moments, for a first or last period to count as complete


def columns_for(
    table: pd.DataFrame, values: Mapping[str, Any], wanted: Collection[str], needed: Collection[str]
) -> tuple[dict[str, Any], list[str]]:
    """A column for each `wanted` parameter, and a sentence on each. `values` are the settled ones.

    Where there is no single choice, a `needed` parameter is asked for and any other is None.
    """
    found: dict[str, Any] = {}
    notes, missing, clocks = [], [], list(map(str, time_columns(table)))
    half = max(len(table) // 2, 1)
    usable = pair(table[:half], table[-half:], independent=True).columns
    for parameter in (name for name in MEANINGS if name in wanted):
        taken = [v for k, v in {**values, **found}.items() if k.endswith(("_column", "_columns"))]
        taken = [name for each in taken for name in (each if isinstance(each, list) else [each])]
        free = {str(c.name): c.categories for c in usable if c.name not in [*taken, *clocks]}
        options = _options(parameter, table, free, clocks)
        found[parameter] = options[0] if len(options) == 1 else None
        if len(options) == 1:
            why = f"the one column that looks like {MEANINGS[parameter]}"
            notes.append(f"{parameter} is {options[0]}, {why}.")
        elif parameter in needed:
            choices = f"one of: {words.names(options, 20)}"
            none = (
                f"a column of {MEANINGS[parameter]}; none is plain among {words.names(table, 20)}"
            )
            missing.append(f"Set the parameter {parameter} to {choices if options else none}.")
        elif options:
            notes.append(f"{parameter} is not set. It could be one of: {words.names(options)}.")
    if missing:
        raise InputError(" ".join(missing))
    return found, notes


def _options(
    parameter: str, table: pd.DataFrame, free: dict[str, tuple[str, ...] | None], clocks: list[str]
) -> list[str]:
    """The columns of the table that could serve as this parameter."""
    if parameter in ("period_column", "time_column"):
        return clocks
    if parameter == "group_column":
        return [name for name, kinds in free.items() if kinds and 1 < len(kinds) <= MOST_SUBGROUPS]
    if parameter == "text_column":
        phrases = table.drop(columns=clocks).select_dtypes("str").items()
        return [
            str(name)
            for name, cells in phrases
            if cells.nunique() > MANY_TEXTS and cells.str.len().std() > 1
        ]
    if parameter == "value_column":
        return [name for name, kinds in free.items() if kinds is None]
    names = [n for n in free if parameter != "outcome_column" or table[n].nunique() == 2]
    hints = SCORES if parameter == "score_column" else OUTCOMES
    return [name for name in names if name_key(name) in hints] or names


def periods_for(
    column: pd.Series, values: Mapping[str, Any], names: list[str]
) -> tuple[dict[str, Any], list[str]]:
    """The reference and the current period, by the `names` of their parameters, where not given."""
    given: list[Any] = [values.get(name) for name in names]
    if None not in given:
        return {}, []
    if given == [None, None]:
        sides, why = (
            [[period] for period in _whole_periods(column)[-2:]],
            "the last two whole periods",
        )
    else:
        late = int(given[0] is not None)  # the side that is left out
        known = list(period_of(column, given[1 - late]).cat.categories)
        named = given[1 - late] if isinstance(given[1 - late], list) else [given[1 - late]]
        places = [known.index(label(each)) for each in named if label(each) in known]
        at = (max(places) + 1 if late else min(places) - 1) if places else -1
        if not 0 <= at < len(known):
            raise InputError(f"Set {names[late]}: {column.name!r} runs {known[0]} to {known[-1]}.")
        sides, why = [[known[at]]] * 2, f"the period {'after' if late else 'before'} the one given"
    found = {
        name: side if name.endswith("s") else side[0]
        for name, side, value in zip(names, sides, given, strict=True)
        if value is None
    }
    said = " and ".join(f"{name} is {sides[names.index(name)][0]}" for name in found)
    return found, [f"{said}, {why}."]


def _whole_periods(column: pd.Series) -> list[str]:
    """The periods at the greatest length that gives two complete ones."""
    dated = holds_dates(column)
    for like in LENGTHS if dated else LENGTHS[:1]:
        moments = column.groupby(period_of(column, like), observed=True).nunique()
        partial = [
            moments.index[end]
            for end, inner in ((0, 1), (-1, -2))
            if len(moments) > 1 and moments.iloc[end] < WHOLE * moments.iloc[inner]
        ]
        if len(whole := moments.index.difference(partial, sort=False)) >= 2:
            return list(whole)
    raise InputError(f"{column.name!r} holds fewer than two periods, so there is none to compare.")
