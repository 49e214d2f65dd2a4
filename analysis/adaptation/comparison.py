"""The whole check on two tables: is it real, how large, where, does it hurt, and what to do."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import pandas as pd

from analysis.adaptation.advice import ABSENT, advised
from analysis.adaptation.column_findings import column_findings, doubtful
from analysis.adaptation.findings import Comparison, GroupFinding, Harm
from analysis.adaptation.harm import assess
from analysis.adaptation.profiles import plots
from analysis.detection.detect import detect
from analysis.errors import require_alpha
from analysis.inputs.columns import Column, codes
from analysis.inputs.pairing import Pair
from analysis.inputs.privacy import shown_names
from analysis.inputs.roles import Roles, assign_roles
from analysis.scoring.dependence import follows_groups, units
from analysis.scoring.score import LEVELS, level_of
from analysis.scoring.severity import severity
from analysis.scoring.severity_result import Severity

PLAIN_DRIFT = 0.002  # a p-value at the floor of the test, which a change of any size can give


def compare(
    reference: Any,
    current: Any,
    *,
    target: Hashable | None = None,
    score: Hashable | None = None,
    by: Hashable | None = None,
    time: Hashable | None = None,
    group: Hashable | None = None,
    period: Hashable | None = None,
    ignore: Iterable[Hashable] = (),
    categorical: Iterable[Hashable] = (),
    independent: bool = False,
    alpha: float = 0.05,
    names: Sequence[str] = ("the reference", "the current data"),
    rng: int = 0,
) -> Comparison:
    """What `driftbook compare` does, for frames or arrays.

    `target` is the outcome and `score` a model's prediction of it. `by` names segments to look
    within. `time` and `group` name what ties rows together; an obvious date or customer column is
    used unasked, unless `independent` is set. `period` only dates the rows for the timeline.
    `ignore` and `categorical` name columns to leave out or retype, `alpha` is the chance of a false
    alarm, and `names` are what the text calls the two tables.

    The result prints as the command's report, and its attributes are the fields of the JSON.

    >>> import numpy as np
    >>> before, after = np.random.default_rng(0).normal(size=(2, 500, 2))
    >>> compare(before, after + [0, 1]).verdict
    'Significant drift: 1 of 2 columns changed (1).'
    """
    require_alpha(alpha)
    data, roles, notes = assign_roles(
        reference,
        current,
        Roles(target, score, by, time, group, period),
        ignore,
        categorical,
        independent,
    )
    notes = _assumed(data, roles, time=time, group=group) + notes
    # The table and its segments share the chance of a false alarm.
    shares = 1 if roles.by is None else 2
    sizes = severity(data, by=roles.by, rng=rng)
    test = detect(data, alpha=alpha / shares, rng=rng)
    columns = column_findings(data, sizes, test, roles)
    doubts = doubtful(data, sizes, {column.column for column in columns if column.drift})
    notes += test.notes
    notes += [f"Different, perhaps by chance: {name}, {c.words}." for name, c in doubts.items()]
    # A test with too few units says so in a note; one too slow to run sets the column aside.
    powerless = bool(test.notes) and not test.drift
    untested = [c.name for c in data.columns if powerless or c.name in test.set_aside]
    groups, group_p = _groups(data, roles.by, sizes, alpha / shares)
    levels = ["none", *(c.level for c in columns), *(g.level for g in groups)]
    if test.drift and not any(column.drift for column in columns):
        # No column carries the change. It is negligible only if slight in each and in its evidence.
        slight = level_of(sizes.table["effect_high"].max()) == "none" and test.p_value > PLAIN_DRIFT
        levels.append("none" if slight else "low")
    result = Comparison(
        verdict="",
        level=max(levels, key=LEVELS.index),
        drift=bool(test.drift or group_p <= alpha / shares),
        p_value=float(min(1, shares * min(test.p_value, group_p))),
        alpha=alpha,
        names=list(names),
        rows=list(data.sizes),
        columns=columns,
        set_aside={str(name): reason for name, reason in test.set_aside.items()},
        undecided=list(dict.fromkeys([*doubts, *map(str, untested)])),
        broken=dict.fromkeys(_lost(data), ABSENT)
        | {n: c.suspect for n, c in doubts.items() if c.suspect},
        notes=notes,
        by=None if roles.by is None else str(roles.by),
        groups=groups,
        harm=_harm(data, roles, alpha),
        plots=plots(data, roles, columns, list(doubts)),
    )
    labelled = any(column.name == roles.target for column in data.columns)
    labelled |= result.harm is not None and result.harm.basis == "measured"
    return advised(
        result, labelled=labelled, dependent=roles.time is not None or roles.group is not None
    )


def _assumed(data: Pair, roles: Roles, *, time: Hashable, group: Hashable) -> list[str]:
    """A note on the column that ties rows together, unless the user named it."""
    undo = "names another column; --independent turns this off"
    if follows_groups(data):
        note = f"Rows with the same {roles.group!r} were taken to belong together (--group {undo})."
        return [note] if group is None else []
    note = f"Rows close in {roles.time!r} were allowed to resemble each other (--time {undo})."
    return [note] if time is None and roles.time is not None else []


def _lost(data: Pair) -> list[str]:
    """The columns that the current table lacks. A column of row numbers is no loss."""
    absent = [name for name, why in data.set_aside.items() if why == "only in the reference"]
    return [str(name) for name in absent if not _row_numbers(name, data.tables[0][name])]


def _row_numbers(name: Hashable, values: pd.Series) -> bool:
    """An index that pandas or R saved with the table, under no name."""
    nameless = name in ("(column 1)", "Unnamed: 0")
    return nameless and values.is_unique and values.astype("str").str.isdigit().all()


def _groups(
    data: Pair, by: Hashable, sizes: Severity, alpha: float
) -> tuple[list[GroupFinding], float]:
    """The segments, worst first, and the smallest of their jointly adjusted p-values."""
    if sizes.groups is None:
        return [], 1.0
    segments = Column(by, *codes(*(table[by] for table in data.tables)))
    names = shown_names(segments, data.group, asked=True)
    shown = dict(zip(segments.categories or (), names, strict=True))
    found = []
    for name, rows in sizes.groups.groupby("group", sort=False):
        moved = rows[(rows["p_value"] <= alpha) & (rows["level"] != "none")]
        found.append(
            GroupFinding(
                group=shown.get(name, name),
                rows_reference=int(rows["rows_reference"].iloc[0]),
                rows_current=int(rows["rows_current"].iloc[0]),
                level=max(moved["level"], key=LEVELS.index, default="none"),
                columns=[str(c) for c, _ in moved.sort_values("effect", ascending=False).index],
            )
        )
    found.sort(key=lambda g: (LEVELS.index(g.level), len(g.columns), g.rows_current), reverse=True)
    return found, float(sizes.groups["p_value"].min())


def _harm(data: Pair, roles: Roles, alpha: float) -> Harm | None:
    if roles.target is not None and roles.score is not None:
        return assess(data, roles.target, roles.score, units(data), alpha)
    if roles.score is not None:
        return Harm("unknown", "Scores cannot be judged without the reference outcomes (--target).")
    if roles.target is not None:
        return Harm("unknown", "Outcomes cannot judge a model without its predictions (--score).")
    return None
