"""Columns reduced to shares and quartiles that can be plotted without showing anyone's row."""

from typing import Any

import numpy as np
import pandas as pd

from driftbook.comparison.findings import ColumnFinding
from driftbook.tables.pairing import Column, Pair, Sides, codes
from driftbook.tables.pairing.periods import in_order, label
from driftbook.tables.pairing.privacy import FEWEST_ROWS, without_identities

MOST_PLOTS = 8
MOST_SKETCHES = 500
MOST_TIMELINES = 4
MOST_BARS = 6
MOST_PERIODS = 12  # a side


def plots(
    data: Pair, findings: list[ColumnFinding], odd: list[str], differing: list[str]
) -> dict[str, Any]:
    """The columns that are `odd`, changed or `differing`; failing those, the two nearest to it."""
    columns = {str(column.name): column for column in data.columns}
    matter = [found for found in findings if found.level != "none"] or findings
    changed = {f.column: f.change for f in matter if f.drift and f.change != "relation"}
    names = [name for name in dict.fromkeys([*odd, *changed, *differing]) if name in columns]
    names = names[:MOST_PLOTS] or [found.column for found in findings[:2]]
    chosen = [(name, changed.get(name, "")) for name in names]
    drawn = {
        n: profile(without_identities(columns[n], data.owners), change) for n, change in chosen
    }
    shapes: dict[str, Any] = {
        "profiles": {name: p for name, p in drawn.items() if p},
        "sketches": {f.column: _sketch(columns[f.column]) for f in findings[:MOST_SKETCHES]},
        "timeline": {},
    }
    if data.roles.period is not None:
        tracked = [(columns[name], change) for name, change in chosen[:MOST_TIMELINES]]
        old, new = (table[data.roles.period] for table in data.tables)
        shapes["timeline"] = timeline((old, new), tracked, data.owners)
    return shapes


def _sketch(column: Column) -> list[list[int]]:
    """Each side's percentages by bin or category, with no axis."""
    brief = (
        column if column.categories is not None else Column(column.name, *column.quantile_sample())
    )
    return [[round(100 * s) for s in side] for side in profile(brief, "").get("shares", ())]


def profile(column: Column, change: str) -> dict[str, Any]:
    """Each side's share of rows by `labels`, or between `edges`; empty if too few to hide in."""
    column = _as_categories(column)
    sides = column.reference, column.current
    if min(map(len, sides)) < FEWEST_ROWS:
        return {}
    if change == "missingness":
        axis: dict[str, Any] = {"labels": ["present", "missing"]}
        counts = [np.bincount(np.isnan(side), minlength=2) for side in sides]
    elif column.categories is not None:
        axis, counts = _bars(column)
    elif (edges := _edges(np.sort(np.concatenate(column.quantile_sample())))) is not None:
        axis = {"edges": edges.tolist()}
        counts = [
            np.histogram(side[~np.isnan(side)].clip(edges[0], edges[-1]), edges)[0]
            for side in sides
        ]
    else:
        return {}
    shares = [(count / len(side)).tolist() for count, side in zip(counts, sides, strict=True)]
    return axis | {"shares": shares, "missing": [float(np.isnan(side).mean()) for side in sides]}


def _as_categories(column: Column) -> Column:
    """A few distinct numbers, such as 0 and 1, are better drawn as categories."""
    both = np.concatenate([column.reference, column.current])
    if column.categories is not None or pd.Series(both[:1000]).nunique() > MOST_BARS:
        return column
    old, new, names = codes(pd.Series(column.reference), pd.Series(column.current))
    return Column(column.name, old, new, names) if len(names) <= MOST_BARS else column


def _edges(ordered: np.ndarray) -> np.ndarray | None:
    """Round edges that leave out the extremes, since a largest value is one row's."""
    if len(ordered) < 3 * FEWEST_ROWS:
        return None
    tail = max(FEWEST_ROWS // 2, len(ordered) // 100)
    low, high = ordered[tail], ordered[-tail - 1]
    if low == high:
        return None
    rough = (high - low) / min(30, len(ordered) // 15 + 3)
    power = 10 ** np.floor(np.log10(rough))
    step = next(multiple * power for multiple in (1, 2, 5, 10, 20) if multiple * power >= rough)
    if not (ordered % 1).any():
        step = max(step, 1)
    return np.arange(np.floor(low / step), np.floor(high / step) + 2) * step


def _bars(column: Column) -> tuple[dict[str, Any], list[np.ndarray]]:
    """The labels and each side's counts, for the categories that moved most and the rest."""
    names, sides = column.categories or (), (column.reference, column.current)
    counts = column.counts()
    rows = np.array([len(side) for side in sides])
    moves = np.abs(counts[1] / rows[1] - counts[0] / rows[0])
    kept = np.flatnonzero(counts.sum(axis=0) >= FEWEST_ROWS)
    kept = np.sort(kept[np.argsort(-moves[kept], kind="stable")[:MOST_BARS]])
    present = counts.sum(axis=1)
    bars = np.column_stack([counts[:, kept], present - counts[:, kept].sum(axis=1), rows - present])
    labels = [*(names[code] for code in kept), "(other values)", "(missing)"]
    used = np.flatnonzero(bars.any(axis=0))
    return {"labels": [labels[j] for j in used]}, list(bars[:, used])


def timeline(
    times: tuple[pd.Series, pd.Series], columns: list[tuple[Column, str]], groups: Sides | None
) -> dict[str, Any]:
    """Each column, given with its kind of change, summarised over equally full periods."""
    place, periods, _ = in_order(pd.concat(times, ignore_index=True))
    slices = [_slices(side) for side in np.split(place, [len(times[0])])]
    starts = [[first for first, _ in side] for side in slices]
    if sum(map(len, starts)) < 4 or not all(starts):
        return {}
    series = {}
    for column, change in columns:
        measure, sides = _timeline_values(column, change, groups)
        values = [
            [_summary(v[rows], measure) for _, rows in s]
            for v, s in zip(sides, slices, strict=True)
        ]
        series[str(column.name)] = {"measure": measure, "values": values}
    used = sorted({start for side in starts for start in side})
    return {
        "name": str(times[0].name),
        "labels": [label(periods[start]) for start in used],
        "positions": [[used.index(start) for start in side] for side in starts],
        "series": series,
    }


def _slices(place: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """The first period of each slice, and its rows."""
    dated = np.sort(place[place >= 0])
    count = min(MOST_PERIODS, len(dated) // (3 * FEWEST_ROWS))
    starts = np.unique(dated[np.arange(count) * len(dated) // max(count, 1)])
    if len(distinct := np.unique(dated)) <= count:
        starts = distinct
    member = starts.searchsorted(place, "right") - 1
    slices = [(int(start), np.flatnonzero(member == j)) for j, start in enumerate(starts)]
    return [(start, rows) for start, rows in slices if len(rows) >= FEWEST_ROWS]


def _timeline_values(column: Column, change: str, groups: Sides | None) -> tuple[str, Sides]:
    """What to plot over time, in words, and each side's values or flags for it."""
    column = _as_categories(without_identities(column, groups))
    old, new = column.reference, column.current
    if change != "missingness" and column.categories is None:
        return "median and quartiles", (old, new)
    if change != "missingness" and column.categories:
        a, b = column.counts()
        moves = np.where(a + b >= FEWEST_ROWS, np.abs(b / len(new) - a / len(old)), -1)
        code = np.flatnonzero(np.isclose(moves, moves.max()))[-1]  # of 0 and 1, follow 1
        if moves[code] >= 0:
            return f"share of {column.categories[code]}", (old == code, new == code)
    return "share missing", (np.isnan(old), np.isnan(new))


def _summary(values: np.ndarray, measure: str) -> list[float | None]:
    """A period's quartiles, or its share three times; None if its rows are too few to show."""
    if measure.startswith("share"):
        return [float(values.mean())] * 3
    values = values[np.isfinite(values)]
    return (
        np.quantile(values, [0.25, 0.5, 0.75]).tolist()
        if len(values) >= FEWEST_ROWS
        else [None] * 3
    )
