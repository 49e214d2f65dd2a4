"""From the names of one or two files to a comparison."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from driftbook.api.comparing import compare
from driftbook.errors import InputError
from driftbook.report.comparison import Comparison
from driftbook.tables.headers import find
from driftbook.tables.pairing.periods import FEW_PERIODS, split_table
from driftbook.tables.pairing.roles import time_columns
from driftbook.tables.reader import as_pandas, file_labels, read_tables

SPELLING = "numeric", "decimal", "dates", "sheet", "encoding"


def compare_files(
    paths: Sequence[str],
    *,
    split: str | None = None,
    at: Any = None,
    stage: Callable[[str], None] = lambda _: None,
    **options: Any,
) -> Comparison:
    """Compare two files, or the two parts of one.

    `options` go to the reader or to `compare`. `stage` is told what is being done.
    """
    options = {name: value for name, value in options.items() if value is not None}
    spelling = {name: options.pop(name) for name in SPELLING if name in options}
    if len(paths) != 1 and (split is not None or at is not None):
        raise InputError("--split and --at divide one file; give exactly one.")
    stage("Reading")
    roles = {name: options[name] for name in ("ignore", "target", "categorical") if name in options}
    read = read_tables(paths, local=True, **roles, **spelling)
    # Popping frees each Polars frame as soon as it has been copied.
    tables = [as_pandas(read.frames.pop(0)) for _ in paths]
    notes, labels = read.notes, file_labels(paths)
    if len(tables) == 1:
        split = split_column(tables[0], split or options.get("time"))
    for name in find(filter(None, [split, options.get("time")]), [c for t in tables for c in t]):
        if name in read.unclear_dates:
            raise InputError(read.unclear_dates[name])
    if len(tables) == 1:
        periods = tables[0][split].nunique()
        parts = split_table(tables.pop(), str(split), at)
        tables, labels, notes = list(parts.parts), list(parts.names), parts.notes + notes
        ignored = find(options.get("ignore", ()), tables[0])
        options["ignore"] = [name for name in ignored if name != split]
        # A few periods are the very things compared; many are a series with a memory.
        series = periods > FEW_PERIODS and not options.get("independent")
        if split not in find([options["time"]] if "time" in options else [], tables[0]):
            options["time" if series and "time" not in options else "period"] = split
    stage("Comparing")
    result = compare(*tables, names=labels, **options)
    if result.plots["timeline"].get("name") in read.unclear_dates:
        result.plots["timeline"] = {}
    notes += [
        f"Some dates in {name!r} are ambiguous or unreadable; --time {name!r} shows which."
        for name in read.unclear_dates
    ]
    return replace(result, notes=notes + result.notes)


def split_column(table: pd.DataFrame, named: str | None) -> str:
    if named is not None:
        return str(find([named], table)[0])
    if len(found := time_columns(table)) == 1:
        return str(found[0])
    hint = f", such as --split {found[0]!r}" if found else ""
    raise InputError(f"Give a second file, or name the date or period column with --split{hint}.")
