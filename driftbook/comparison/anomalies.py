"""What is unusual or broken in a comparison: by the table's past, and by what the tests found."""

from collections.abc import Hashable

import pandas as pd

from driftbook.comparison.findings import Anomaly, ColumnFinding
from driftbook.history import History
from driftbook.history.joins import MISJOINED
from driftbook.history.onsets import time_of_change
from driftbook.tables.headers import NAMELESS
from driftbook.tables.pairing import Aside, Pair

ABSENT = "is absent"


def anomalies(
    data: Pair, history: History, columns: list[ColumnFinding]
) -> tuple[list[Anomaly], list[str]]:
    """At most one a column, the likeliest cause first; and the names of the unusual ones."""
    found = [Anomaly(name, "absent", "", fault=ABSENT) for name in _lost(data)]
    found += [
        Anomaly(each.column, each.kind, each.description, history.when(each.since), each.fault)
        for each in history.judgement.findings
    ]
    beyond, start = set(history.judgement.beyond_past), history.when(history.window.start)
    forgetful = {str(name) for name, memory in data.dependence_lengths.items() if memory == 1}
    # Outcomes that follow the columns less closely are a model's loss, which is measured instead.
    judged = {str(name) for name in (data.roles.target, data.roles.score) if name is not None}
    # A fault, or a large move in any column's own values, changes its relations too.
    explained = any(each.fault for each in history.judgement.findings) or any(
        c.column in judged if c.change == "relation" else c.level == "significant" for c in columns
    )
    values = {str(column.name): column for column in data.columns}
    for column in columns:
        name, related = column.column, column.change == "relation"
        if related and column.level == "significant" and not explained and not history.past:
            found.append(Anomaly(name, "join", column.description, start, MISJOINED))
        # A column that has never wandered is allowed only chance, and the test has ruled that out.
        elif start and data.time and column.level != "none" and name in forgetful and not related:
            since = history.since(time_of_change(values[name], data.time[1]))
            found.append(Anomaly(name, column.change, column.description, since))
            beyond.add(name)
    first = {each.column: each for each in reversed(found)}
    found = [each for each in found if first[each.column] is each]
    return found, [each.column for each in found if each.column in beyond]


def _lost(data: Pair) -> list[str]:
    """The columns that the current table lacks. A column of row numbers is no loss."""
    absent = [name for name, why in data.set_aside.items() if why is Aside.LOST]
    return [str(name) for name in absent if not _row_numbers(name, data.tables[0][name])]


def _row_numbers(name: Hashable, values: pd.Series) -> bool:
    """An index that pandas or R saved with the table, under no name."""
    return name in NAMELESS and values.is_unique and values.astype("str").str.isdigit().all()
