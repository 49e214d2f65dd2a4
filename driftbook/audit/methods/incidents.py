"""Things that go wrong with one period of a real table, each planted in a column that suits it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

ROWS = "(rows)"
MEASURED = 20  # distinct values, from which numbers are amounts and not codes


@dataclass(frozen=True)
class Scene:
    """The rows to be spoilt, those before them, and the column or columns chosen."""

    rows: pd.DataFrame
    past: pd.DataFrame
    time: str
    column: str
    other: str
    rng: Generator

    @property
    def values(self) -> pd.Series:
        return self.rows[self.column]

    def having(self, values: pd.Series | np.ndarray | float) -> pd.DataFrame:
        return self.rows.assign(**{self.column: values})

    def some(self, share: float) -> np.ndarray:
        """That share of the rows, and at least one."""
        return self.rng.permutation(len(self.rows)) < max(1, round(share * len(self.rows)))

    def common(self, rank: int) -> object:
        return self.past[self.column].value_counts().index[rank]


@dataclass(frozen=True)
class Incident:
    spoil: Callable[[Scene], pd.DataFrame]
    needs: str  # an amount, two amounts, a category, a clock, or only rows
    named: tuple[str, ...]  # the kinds of fault that describe it rightly
    gross: bool = True


def _unit(scene: Scene) -> pd.DataFrame:
    factor, offset = [(100, 0), (0.001, 0), (60, 0), (1.8, 32), (2.54, 0)][scene.rng.integers(5)]
    return scene.having(scene.values * factor + offset)


def _again(scene: Scene) -> pd.DataFrame:
    """The previous delivery, under the new dates."""
    times = scene.rows[scene.time]
    last = scene.past.sort_values(scene.time, kind="stable")
    previous = last[scene.time].drop_duplicates().iloc[-times.nunique() :]
    dates = dict(zip(previous, times.sort_values().unique(), strict=False))
    last = last[last[scene.time].isin(previous)]
    return last.assign(**{scene.time: last[scene.time].map(dates)})


def _later(scene: Scene) -> pd.DataFrame:
    times = scene.values
    return scene.having(times.dt.normalize() + pd.to_timedelta((times.dt.hour + 5) % 24, "h"))


def _spread(scene: Scene) -> float:
    return scene.past[scene.column].std()


def _rounded(scene: Scene) -> pd.DataFrame:
    return scene.having(scene.values.round(-int(np.floor(np.log10(_spread(scene))))))


INCIDENTS = {
    "unit": Incident(_unit, "amount", ("unit",)),
    "sign": Incident(lambda s: s.having(-s.values), "amount", ("sign",)),
    "zeros": Incident(lambda s: s.having(s.values.mask(s.some(0.3), 0)), "amount", ("default",)),
    "sentinel": Incident(
        lambda s: s.having(s.values.mask(s.some(0.05), -999)), "amount", ("default",)
    ),
    "stuck": Incident(lambda s: s.having(s.past[s.column].dropna().iloc[-1]), "amount", ("stuck",)),
    "out of range": Incident(
        lambda s: s.having(s.values + s.some(0.1) * 500 * _spread(s)), "amount", ("range",)
    ),
    "gaps": Incident(lambda s: s.having(s.values.mask(s.some(0.3))), "amount", ("gaps",)),
    "swapped": Incident(
        lambda s: s.having(s.rows[s.other]).assign(**{s.other: s.values}),
        "two amounts",
        ("swapped",),
    ),
    "renamed": Incident(
        lambda s: s.having(s.values.replace(s.common(0), "Other kind")), "category", ("renamed",)
    ),
    "vanished": Incident(
        lambda s: s.rows[s.values != s.common(1)], "category", ("vanished", "stuck")
    ),
    "stuck category": Incident(lambda s: s.having(s.common(0)), "category", ("stuck",)),
    "shifted clock": Incident(_later, "clock", ("clock",)),
    "duplicated": Incident(
        lambda s: pd.concat([s.rows, s.rows[s.some(0.5)]]), "rows", ("duplicated",)
    ),
    "collapsed": Incident(lambda s: s.rows[s.some(0.15)], "rows", ("rows",)),
    "delivered twice": Incident(_again, "rows", ("repeated",)),
    "shift": Incident(
        lambda s: s.having(s.values + np.ceil(_spread(s) * 5) / 10), "amount", (), False
    ),
    "scale": Incident(lambda s: s.having(s.values * 1.25), "amount", (), False),
    "noise": Incident(
        lambda s: s.having(s.values + s.rng.normal(0, 0.7 * _spread(s), len(s.rows))),
        "amount",
        (),
        False,
    ),
    "few zeros": Incident(
        lambda s: s.having(s.values.mask(s.some(0.07), 0)), "amount", ("default",), False
    ),
    "few gaps": Incident(
        lambda s: s.having(s.values.mask(s.some(0.05))), "amount", ("gaps",), False
    ),
    "rounded": Incident(_rounded, "amount", ("rounded",), False),
    "bad join": Incident(
        lambda s: s.having(s.rng.permutation(s.values.to_numpy())), "amount", ("join",), False
    ),
    "mix": Incident(
        lambda s: s.having(s.values.mask((s.values == s.common(0)) & s.some(0.3), s.common(1))),
        "category",
        (),
        False,
    ),
}


def candidates(needs: str, past: pd.DataFrame, time: str) -> list[tuple[str, str]]:
    """The columns that an incident would visibly change, judged on the past alone."""
    if needs in ("rows", "clock"):
        timed = past[time].dtype.kind == "M" and 1 < past[time].dt.hour.nunique() < 24
        return [(ROWS, "")] if needs == "rows" else ([(time, "")] if timed else [])
    shares = {
        name: past[name].value_counts(normalize=True, dropna=False) for name in past if name != time
    }
    full = [name for name in shares if past[name].notna().mean() > 0.5 and len(shares[name]) > 1]
    if needs == "category":
        words = [name for name in full if past[name].dtype == "str"]
        return [
            (name, "")
            for name in words
            if shares[name].iloc[1] > 0.015 and past[name].nunique() > 1
        ]
    numbers = [name for name in full if past[name].dtype.kind in "fi"]
    amounts = [
        name for name in numbers if len(shares[name]) > MEASURED and shares[name].iloc[0] < 0.5
    ]
    if needs == "amount":
        return [(name, "") for name in amounts]
    low, high = (past[amounts].quantile(q) for q in (0.25, 0.75))
    return [(a, b) for a in amounts for b in amounts if high[a] < low[b]]


def planted(
    name: str,
    past: pd.DataFrame,
    current: pd.DataFrame,
    time: str,
    rng: Generator,
    *,
    part: bool = False,
) -> tuple[pd.DataFrame, list[str]] | None:
    """The current rows after an incident, and the columns at fault; None if it cannot happen.

    With `part`, it starts halfway through the period.
    """
    incident, times = INCIDENTS[name], np.sort(current[time].unique())
    options = candidates(incident.needs, past, time)
    if not options or (part and len(times) < 2):
        return None
    column, other = options[rng.integers(len(options))]
    late = current[time] >= times[len(times) // 2 * part]
    spoilt = incident.spoil(Scene(current[late], past, time, column, other, rng))
    floats = dict.fromkeys(current.select_dtypes("number"), float)
    changed = not spoilt.astype(floats).equals(current[late].astype(floats))
    result = pd.concat([current[~late], spoilt], ignore_index=True)
    return (result, [column, *([other] if other else [])]) if changed else None
