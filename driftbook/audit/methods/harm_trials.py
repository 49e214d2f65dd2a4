"""Where, why, and without labels: the answers of `compare` against known ones, on real tables.

Losses and causes are planted in shuffled rows. Estimates without labels are tried in real time.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, cycle
from typing import Any

import numpy as np
import pandas as pd

from analysis.studies import store
from analysis.studies.runner import run_tasks, seeded_rng
from driftbook.audit.methods.problems import PROBLEMS, as_matrix, make_model, rows_of
from driftbook.harm import Harm, Segment, assess
from driftbook.tables.pairing import pair

NAMES = [name for name in PROBLEMS if name not in ("gas", "insects")]  # two classes, or amounts
SIDE, REPEATS, OVERLAP = 4000, 15, 2 / 3
# How many times larger an amount's errors become, and the share of classes that are flipped.
STRENGTHS = {"none": (1, 0), "mild": (2, 0.15), "strong": (3, 0.3)}
CAUSES = ("arrivals", "outcomes", "both")
PERIODS, TRAINED, KNOWN, MOST_ROWS = 40, 8, 24, 60_000
LABELS = ("stop", "one period late")
Y, SCORE = "outcome", "score"


@dataclass(frozen=True)
class Trial:
    kind: str
    reference: pd.DataFrame
    current: pd.DataFrame
    columns: tuple[str, ...] = ()
    inside: Any = None  # flags for the current rows of a planted segment


def with_scores(name: str, features: pd.DataFrame, y: np.ndarray, trained: int) -> pd.DataFrame:
    """The later rows, scored by boosted trees that learnt from the first `trained`."""
    x, amount = as_matrix(features, trained), PROBLEMS[name].amount
    y = y if amount else pd.factorize(y, sort=True)[0]
    model = make_model("boosting", amount=amount).fit(x[:trained], y[:trained])
    scores = model.predict(x) if amount else model.predict_proba(x)[:, 1]
    return features.assign(**{Y: y, SCORE: scores})[trained:]


@cache
def shuffled(name: str) -> pd.DataFrame:
    features, y = rows_of(name, MOST_ROWS)
    order = seeded_rng("shuffle", name).permutation(len(y))
    return with_scores(name, features.iloc[order], y[order], min(len(y) // 4, 8000))


def harm_of(reference: pd.DataFrame, current: pd.DataFrame, **roles: Any) -> Harm:
    text = list(reference.select_dtypes(exclude="number"))
    data = pair(
        reference, current, target=Y, score=SCORE, categorical=text, independent=True, **roles
    )
    return assess(data, Y, [SCORE])


def _spoilt(
    name: str, table: pd.DataFrame, rows: Any, factor: float, flipped: float, rng: Any
) -> pd.DataFrame:
    y, s = table[Y], table[SCORE]
    worse = s + factor * (y - s) if PROBLEMS[name].amount else y ^ (rng.random(len(y)) < flipped)
    return table.assign(**{Y: np.where(rows, worse, y)})


def where_trials(name: str) -> Iterator[Trial]:
    """A loss in a random segment, of one column or two, that holds 5% to 25% of the rows."""
    table = shuffled(name)
    side = min(SIDE, len(table) // 2)
    for kind, strength in STRENGTHS.items():
        for repeat in range(REPEATS * (1 + (kind == "none"))):
            rng = seeded_rng("where", name, kind, repeat)
            drawn = table.sample(2 * side, random_state=rng)
            old, new, inside = drawn[:side], drawn[side:], np.zeros(side, bool)
            # Some tables have no such pair of columns.
            widths = chain([1 + repeat % 2] * 300, cycle([1]))
            while not 0.05 <= inside.mean() <= 0.25:
                columns = tuple(rng.choice(table.columns[:-2], next(widths), replace=False))
                parts = [_condition(new[column], rng) for column in columns]
                inside = np.all(parts, axis=0)
                # Each condition must narrow the segment, or there is no telling which is right.
                inside &= len(parts) == 1 or all(inside.sum() < 0.6 * part.sum() for part in parts)
            yield Trial(kind, old, _spoilt(name, new, inside, *strength, rng), columns, inside)


def _condition(cells: pd.Series, rng: np.random.Generator) -> np.ndarray:
    value = cells.dropna().sample(random_state=rng).iloc[0]
    if cells.dtype.kind not in "if" or cells.nunique() <= 4:
        return (cells == value).to_numpy()
    return (cells > value if rng.random() < 0.5 else cells <= value).to_numpy()


def rows_in(segment: Segment, table: pd.DataFrame) -> np.ndarray:
    """Read as a user would, from its words."""
    inside = np.ones(len(table), bool)
    for name, words in zip(segment.columns, segment.values, strict=True):
        cells = table[name]
        if words in ("missing", "present"):
            inside &= cells.isna() == (words == "missing")
        elif cells.dtype.kind not in "if":
            inside &= cells == words
        else:
            for way, number in re.findall(
                r"(above |at most |^)(-?[\d.e+-]+)", words.replace(",", "")
            ):
                value = float(number)
                inside &= {"above ": cells > value, "at most ": cells <= value}.get(
                    way, np.isclose(cells, value)
                )
    return np.asarray(inside)


def marked(trial: Trial, columns: list[str], inside: np.ndarray) -> dict[str, Any]:
    """A segment is right if it and the planted one share two thirds of the rows in either."""
    overlap = (inside & trial.inside).sum() / (inside | trial.inside).sum()
    same = set(columns) == set(trial.columns)
    return {
        "loss": trial.kind,
        "named": bool(columns),
        "right": overlap >= OVERLAP,
        "right_columns": same,
    }


def where(name: str) -> Iterator[dict[str, Any]]:
    for trial in where_trials(name):
        found = harm_of(trial.reference, trial.current).where
        first = (
            (found[0].columns, rows_in(found[0], trial.current))
            if found
            else ([], np.zeros(1, bool))
        )
        yield about(name) | marked(trial, *first)


def why_trials(name: str) -> Iterator[Trial]:
    """More rows from the hard part of the column that has one, or noisier outcomes, or both."""
    table = shuffled(name)
    side, losses = min(SIDE, len(table) // 4), (table[Y] - table[SCORE]).abs()
    hardness = {}
    for column in table.columns[:-2]:
        cells = table[column]
        many = cells.dtype.kind in "if" and cells.nunique() > 8
        groups = losses.groupby(cells.rank(pct=True) * 7.99 // 1 if many else cells, dropna=False)
        hardness[column] = groups.transform("mean").where(
            groups.transform("size") >= 50, losses.mean()
        )
    column = max(hardness, key=lambda each: hardness[each].std())
    tilt = np.exp(4 * hardness[column].rank(pct=True))
    for kind in CAUSES:
        for repeat in range(REPEATS // 2):
            rng = seeded_rng("why", name, kind, repeat)
            old = table.sample(side, random_state=rng)
            rest = table.drop(old.index)
            keys = rng.exponential(size=len(rest)) / (1 if kind == "outcomes" else tilt[rest.index])
            new = rest.iloc[np.argsort(np.asarray(keys))[:side]]
            yield Trial(
                kind, old, _spoilt(name, new, kind != "arrivals", 1.4, 0.08, rng), (column,)
            )


def as_classes(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{SCORE: (table[SCORE] > 0.5) * 1})


def why(name: str) -> Iterator[dict[str, Any]]:
    """Also from predicted classes alone, which is what whyshift takes."""
    for number, trial in enumerate(why_trials(name)):
        sides = {"scores": (trial.reference, trial.current)}
        if not PROBLEMS[name].amount:
            sides["classes"] = as_classes(trial.reference), as_classes(trial.current)
        for given, tables in sides.items():
            record = about(name) | {
                "trial": number,
                "given": given,
                "planted": trial.kind,
                "said": "not worse",
            }
            if cause := harm_of(*tables).why:
                absent = cause.outcomes if trial.kind == "arrivals" else cause.arrivals
                record |= {
                    "said": cause.kind,
                    "arrivals": cause.arrivals.size,
                    "outcomes": cause.outcomes.size,
                    "held": absent.low <= 0 <= absent.high,
                    "column_first": [part.name for part in cause.columns[:1]] == [*trial.columns],
                }
            yield record


@cache
def in_time(name: str) -> pd.DataFrame:
    """Equal periods, with a frozen model's scores. `row` gives the order in time."""
    features, y = rows_of(name, MOST_ROWS)
    size = len(y) // PERIODS
    table = with_scores(name, features, y, TRAINED * size)
    return table.assign(row=table.index, period=table.index // size).query("period < @PERIODS")


def errors_of(name: str, table: pd.DataFrame) -> pd.Series:
    return (table[Y] - (table if PROBLEMS[name].amount else as_classes(table))[SCORE]).abs()


def unlabelled(name: str) -> Iterator[dict[str, Any]]:
    """Each later period's error, when labels stop and when they come one period late."""
    table = in_time(name)
    for labels in LABELS:
        for period in range(KNOWN, PERIODS):
            old = table[table.period < (KNOWN if labels == "stop" else period)]
            new = table[table.period == period]
            [m] = harm_of(old, new.drop(columns=Y), time="row", ignore=["period"]).measures
            three = m.reference + np.array([m.current - m.reference, m.low, m.high], float)
            estimate, *ends = three if PROBLEMS[name].amount else 1 - three
            yield about(name) | {
                "labels": labels,
                "period": period,
                "actual": errors_of(name, new).mean(),
                "unchanged": errors_of(name, old).mean(),
                "estimate": estimate,
                "low": min(ends),
                "high": max(ends),
            }


def about(name: str) -> dict[str, Any]:
    return {"problem": name, "half": PROBLEMS[name].half, "amount": PROBLEMS[name].amount}


def run(jobs: int = 1, scheduler: str | None = None) -> None:
    for study in where, why, unlabelled:
        name = f"harm_{study.__name__}"
        found = run_tasks(
            study, [(each,) for each in NAMES], name=name, jobs=jobs, scheduler=scheduler
        )
        store.save(f"{name}.csv", found)
