"""From file names to a comparison, and from a comparison to JSON or a page."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from analysis.adaptation.comparison import compare
from analysis.adaptation.findings import Comparison, restored
from analysis.errors import InputError
from analysis.inputs.guesses import time_columns
from analysis.inputs.pairing import find
from analysis.inputs.periods import FEW_PERIODS, split_table
from analysis.inputs.tables import as_pandas, file_labels, read_tables
from analysis.simulation import demo


def compare_files(
    paths: Sequence[str],
    *,
    split: str | None = None,
    at: Any = None,
    numeric: Sequence[str] = (),
    decimal: str | None = None,
    dates: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    stage: Callable[[str], None] = lambda _: None,
    **options: Any,
) -> Comparison:
    """Compare two files, the two parts of one, or with no files the demonstration.

    `options` go to `compare`. `stage` is told what is being done, for a display of progress.
    """
    options = {name: value for name, value in options.items() if value is not None}
    if len(paths) != 1 and (split is not None or at is not None):
        raise InputError("--split and --at divide one file; give exactly one.")
    if not paths:
        ignored = options.get("ignore", ())
        options = {role: name for role, name in demo.ROLES.items() if name not in ignored} | options
        names = "last year", "this year at a simulated college"
        return compare(*demo.demo_tables(), names=names, **options)
    stage("Reading")
    read = read_tables(
        paths,
        ignore=options.get("ignore", ()),
        target=options.get("target"),
        categorical=options.get("categorical", ()),
        numeric=numeric,
        decimal=decimal,
        dates=dates,
        sheet=sheet,
        encoding=encoding,
    )
    # Popping frees each Polars frame as soon as it has been copied.
    tables = [as_pandas(read.frames.pop(0)) for _ in paths]
    notes, labels = read.notes, file_labels(paths)
    if len(tables) == 1:
        split = _split_column(tables[0], split or options.get("time"))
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


def _split_column(table: pd.DataFrame, named: str | None) -> str:
    if named is not None:
        return str(find([named], table)[0])
    if len(found := time_columns(table)) == 1:
        return str(found[0])
    hint = f", such as --split {found[0]!r}" if found else ""
    raise InputError(f"Give a second file, or name the date or period column with --split{hint}.")


def as_json(result: Comparison) -> str:
    """Strict JSON in ASCII, so that no character in a name can act on a terminal."""
    return json.dumps(asdict(result), indent=2, allow_nan=False)


def from_json(path: str) -> Comparison:
    """A comparison saved by `as_json`."""
    try:
        return restored(json.loads(Path(path).read_text("utf-8")))
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is not the output of driftbook compare --json.") from None


def as_page(result: Comparison) -> str:
    """The chapter "Your data", given the finished comparison so that no file is read twice."""
    from analysis.publishing import chapters, standalone

    with TemporaryDirectory(prefix="driftbook-") as folder:
        saved = Path(folder, "comparison.json")
        saved.write_text(as_json(result), "utf-8")
        notebook = chapters.run("your-data", {"result_path": str(saved)})
    del notebook.metadata["papermill"]  # so that the footer names no temporary file
    return standalone.page(notebook)
