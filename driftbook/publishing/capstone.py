"""The capstone: a year of flights with hidden faults and a hidden shift, and its marking."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from driftbook.audit.methods.incidents import INCIDENTS, Scene
from driftbook.errors import InputError, require_names
from driftbook.printing import Printed
from driftbook.publishing.demo import flights_with_risk
from driftbook.tables.headers import find, name_key

SHIFT = "shift"
# Each kind of fault, and the columns that it may be planted in.
FAULTS = {
    "unit": ["distance", "air_time"],
    "sign": ["distance", "air_time"],
    "zeros": ["distance", "air_time", "dep_delay"],
    "stuck": ["distance", "air_time", "dep_delay"],
    "gaps": ["distance", "air_time", "dep_delay"],
    "renamed": ["origin", "dest"],
}
FIELDS = ["column", "kind", "since", "carrier"]
PLANTED, DAYS = 3, 17
NEAR_FAULT, NEAR_SHIFT = 3, 14  # days by which a date may be out
TURNED_LATE = 0.25  # of the chosen carrier's punctual flights


def deal(flights: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The spoilt year, and a row for each thing that was done to it. The first quarter is sound."""
    year, rng = flights_with_risk(flights), np.random.default_rng(seed)
    done: list[tuple[str, str, pd.Timestamp, str]] = []
    past = year[year.date < "2013-04-01"]
    starts = 100 + 80 * rng.permutation(PLANTED) + rng.integers(50, size=PLANTED)
    for kind, day in zip(rng.permutation(list(FAULTS)).tolist(), starts, strict=False):
        free = [name for name in FAULTS[kind] if name not in [each[0] for each in done]]
        column, since = str(rng.choice(free or FAULTS[kind])), year.date[0] + pd.Timedelta(days=day)
        during = year.date.between(since, since + pd.Timedelta(days=DAYS - 1))
        scene = Scene(year[during], past, "date", column, "", rng)
        year.loc[during, column] = INCIDENTS[kind].spoil(scene)[column]
        done.append((column, kind, since, ""))
    carrier = str(rng.choice(past.carrier.value_counts().index[:5]))
    since = year.date[0] + pd.Timedelta(days=rng.integers(130, 290))
    turned = (year.carrier == carrier) & (year.date >= since) & (year.late == 0)
    year.loc[turned & (rng.random(len(year)) < TURNED_LATE), "late"] = 1
    return year, pd.DataFrame([*done, ("late", SHIFT, since, carrier)], columns=FIELDS)


@dataclass(frozen=True, repr=False)
class Marks(Printed):
    """The `points` out of `possible`, and a line on each row of the diagnosis."""

    points: int
    possible: int
    lines: list[str]

    def _blocks(self) -> list[str | pd.DataFrame]:
        return [f"{self.points} of {self.possible} points.", *self.lines]


def mark(diagnosis: pd.DataFrame, year: pd.DataFrame, truth: pd.DataFrame) -> Marks:
    """Three points for each thing planted, and one off for each accusation that is false.

    A row is about a planted thing if it names its column, and has its kind or its date. The points
    are for finding it, for its date, and for its kind or, for the shift, its carrier.
    """
    left, points, lines = truth, 0, []
    for number, said in enumerate(_read(diagnosis, year).itertuples(), 1):
        shift = left.kind == SHIFT
        dated = (left.since - said.since).abs().dt.days <= np.where(shift, NEAR_SHIFT, NEAR_FAULT)
        named = (left.carrier == said.carrier).where(shift, left.kind == said.kind)
        meant = (left.column == said.column) & (dated | (left.kind == said.kind))
        if not meant.any():
            points -= 1
            lines.append(f"Row {number}: nothing more of the sort was planted (-1).")
            continue
        best = ((1 + dated + named.astype(int)) * meant).idxmax()
        checks = {"date": dated[best], "carrier" if shift[best] else "kind": named[best]}
        earned = 1 + int(sum(checks.values()))
        wrong = " and ".join(name for name, right in checks.items() if not right)
        lines.append(
            f"Row {number}: {f'found, with the wrong {wrong}' if wrong else 'right'} (+{earned})."
        )
        left, points = left.drop(best), points + earned
    missed = [f"Still hidden: {len(left)} of {len(truth)}."] if len(left) else []
    return Marks(max(points, 0), 3 * len(truth), lines + missed)


def _read(diagnosis: pd.DataFrame, year: pd.DataFrame) -> pd.DataFrame:
    """A misspelt name is refused, since it would otherwise cost points with no reason given."""
    table = diagnosis if "carrier" in map(name_key, diagnosis) else diagnosis.assign(carrier="")
    table = table[find(FIELDS, table)].set_axis(FIELDS, axis=1)
    text = table.astype("str").fillna("").apply(lambda cells: cells.str.strip().str.lower())
    require_names(text.kind, [*FAULTS, SHIFT], "kind")
    carrier = text.carrier.str.upper()
    require_names(filter(None, carrier), year.carrier.unique(), "carrier")
    since = pd.to_datetime(table.since, format="ISO8601", errors="coerce")
    if since.isna().any():
        raise InputError(f"Row {since.isna().argmax() + 1} needs a date like 2013-05-31 in since.")
    return text.assign(
        column=find(text.column, year), carrier=carrier, since=since.dt.tz_localize(None)
    )
