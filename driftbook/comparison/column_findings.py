"""What a comparison says of each column: the test's answer, the size, and the change in words."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from driftbook.comparison.changes import describe, rare_change
from driftbook.comparison.findings import ColumnFinding
from driftbook.comparison.relations import broken_pairs, relation_changes
from driftbook.parallel import threaded
from driftbook.tables.pairing import Column, Pair
from driftbook.two_sample.detect.result import Detection
from driftbook.two_sample.levels import LEVELS, rank_of_change
from driftbook.two_sample.severity.result import Severity
from driftbook.two_sample.severity.table_grades import grade_pair

_SIZES = ["score", "effect", "effect_low", "effect_high"]
_SHARES = ["missing_reference", "missing_current", "unseen_share"]


def column_findings(data: Pair, sizes: Severity, test: Detection) -> list[ColumnFinding]:
    """A finding for each column that was tested."""
    found = _columns(data, sizes, test.columns)
    if test.drift and all(column.level != "significant" for column in found):
        found = _with_broken_pairs(found, broken_pairs(data), test.p_value)
    return found


def plainly_moved(data: Pair, changes: dict[Hashable, tuple[str, float]]) -> list[ColumnFinding]:
    """Findings for columns that no shuffle could convict, but a trend or their own past has.

    `changes` gives each one's kind of change and p-value. Its size is that between the two sets
    of rows, since the wandering that a shuffle would take out is here the change itself.
    """
    if not (columns := [column for column in data.columns if column.name in changes]):
        return []
    rows = replace(data, columns=columns, time=None, group=None)
    tests = pd.DataFrame.from_dict(changes, "index", columns=["change", "p_value"])
    return _columns(rows, grade_pair(rows), tests.assign(drift=True))


def _columns(data: Pair, sizes: Severity, tests: pd.DataFrame) -> list[ColumnFinding]:
    """Join each column's test result to its effect size, and describe its change."""
    graded, tested = sizes.table.to_dict("index"), tests.to_dict("index")
    if sizes.mix is not None:
        graded[data.roles.by] = sizes.mix.to_dict()
    flagged = {name: row["change"] for name, row in tested.items() if row["drift"]}
    relations = relation_changes(data, [name for name in flagged if flagged[name] == "relation"])

    def finding(column: Column) -> ColumnFinding:
        row, kind = graded[column.name], flagged.get(column.name, "")
        level, words = relations.get(column.name, ("none", ""))
        if kind and not words:
            # The test has allowed for chance across all columns, so only the size is left to grade.
            level = LEVELS[rank_of_change(row["effect"], row["effect_high"])]
            words = describe(column, kind, data.owners)
        if kind not in ("", "relation") and level != "significant":
            rare = rare_change(column, data.owners, outcome=column.name == data.roles.target)
            level, words = max((level, words), rare, key=lambda found: LEVELS.index(found[0]))
        return ColumnFinding(
            column=str(column.name),
            level=level,
            drift=bool(kind),
            p_value=float(tested[column.name]["p_value"]),
            change=kind,
            description=words,
            suspect="",
            kind=row["kind"],
            **{name: float(row[name]) for name in _SIZES + _SHARES},
        )

    judged = [column for column in data.columns if column.name in tested]
    return threaded(finding, judged, cells=sum(data.sizes) * len(flagged))


def _with_broken_pairs(
    columns: list[ColumnFinding], broken: dict[str, tuple[str, str]], p_value: float
) -> list[ColumnFinding]:
    """Raise the level of the columns in `broken`, on the evidence of the whole table's test."""
    raised = []
    for found in columns:
        level, words = broken.get(found.column, ("none", ""))
        if LEVELS.index(level) > LEVELS.index(found.level) and (
            found.level == "none" or found.change == "relation"
        ):
            found = replace(
                found,
                level=level,
                drift=True,
                p_value=found.p_value if found.drift else p_value,
                change="relation",
                description=words,
            )
        raised.append(found)
    return raised


def large_differences(data: Pair, sizes: Severity, changed: set[str]) -> dict[str, str]:
    """Those that the test let pass only because the rows are not independent, largest first."""
    if data.time is None and data.group is None:
        return {}
    table = sizes.table
    gap = np.maximum(table["ks"], (table["missing_current"] - table["missing_reference"]).abs())
    columns = {c.name: c for c in data.columns if str(c.name) not in changed}
    # Twice the Kolmogorov-Smirnov critical value is far beyond chance for independent rows,
    # except among many categories, where chance grows with the root of their number.
    error = sum(1 / rows for rows in data.sizes) ** 0.5
    bars = {
        name: max(0.2, 2.7 * error, 0.6 * len(column.categories or ()) ** 0.5 * error)
        for name, column in columns.items()
    }
    return {
        str(name): describe(columns[name], "location", data.owners)
        for name, size in gap.sort_values(ascending=False).items()
        if size > bars.get(name, np.inf)
    }
