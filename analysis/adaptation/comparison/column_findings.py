"""What a comparison says of each column: the test's answer, the size, and the change in words."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.adaptation.comparison.changes import Change, describe, rare_class_moved
from analysis.adaptation.comparison.findings import ColumnFinding
from analysis.adaptation.comparison.relations import broken_pairs, relation_changes
from analysis.detection.result import Detection
from analysis.inputs.pairing import Column, Pair
from analysis.parallel import threaded
from analysis.scoring.score import LEVELS, level_of_change
from analysis.scoring.severity_result import Severity

_SIZES = ["score", "effect", "effect_low", "effect_high"]
_SHARES = ["missing_reference", "missing_current", "unseen_share"]


def column_findings(data: Pair, sizes: Severity, test: Detection) -> list[ColumnFinding]:
    """A finding for each column that was tested, most severe first."""
    found = _columns(data, sizes, test.columns)
    if test.drift and all(column.level != "significant" for column in found):
        found = _with_broken_pairs(found, broken_pairs(data), test.p_value)
    return sorted(found, key=lambda c: (LEVELS.index(c.level), c.drift, c.effect), reverse=True)


def _columns(data: Pair, sizes: Severity, tests: pd.DataFrame) -> list[ColumnFinding]:
    graded, tested = sizes.table.to_dict("index"), tests.to_dict("index")
    if sizes.mix is not None:
        graded[data.roles.by] = sizes.mix.to_dict()
    flagged = {name: row["change"] for name, row in tested.items() if row["drift"]}
    relations = relation_changes(data, [name for name in flagged if flagged[name] == "relation"])

    def finding(column: Column) -> ColumnFinding:
        row, kind = graded[column.name], flagged.get(column.name, "")
        # The test has allowed for chance across all columns, so only the size is left to grade.
        level = level_of_change(row["effect"], row["effect_high"]) if kind else "none"
        if (
            kind
            and level == "none"
            and column.name == data.roles.target
            and rare_class_moved(column)
        ):
            level = "low"
        if column.name in relations:
            level, words = relations[column.name]
            change = Change(words, _relation_suspect(level))
        else:
            change = describe(column, kind, data.group) if kind else Change("")
        return ColumnFinding(
            column=str(column.name),
            level=level,
            drift=bool(kind),
            p_value=float(tested[column.name]["p_value"]),
            change=kind,
            description=change.words,
            suspect=change.suspect,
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
                suspect=_relation_suspect(level),
            )
        raised.append(found)
    return raised


def _relation_suspect(level: str) -> str:
    return "may be joined to the wrong rows" if level == "significant" else ""


def doubtful(data: Pair, sizes: Severity, changed: set[str]) -> dict[str, Change]:
    """Large differences that the test let pass only because the rows are not independent."""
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
        str(name): describe(columns[name], "location", data.group)
        for name, size in gap.sort_values(ascending=False).items()
        if size > bars.get(name, np.inf)
    }
