"""Read users' files as typed tables."""

import os
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl

from driftbook.errors import InputError, option
from driftbook.tables.dates import ORDERS
from driftbook.tables.headers import find
from driftbook.tables.reader.column_types import FileColumn, as_local_times, read_column
from driftbook.tables.reader.formats import STANDARD_INPUT, Opening, read_grid
from driftbook.tables.reader.layout import Grid, named_like
from driftbook.tables.spellings import EXACT, TYPED

FileName = str | os.PathLike[str]
Spellings = dict[str, str]  # by column: the decimal mark or date order that its cells prove


class Unsettled(Exception):
    """Part of a table cannot be read until the rest has shown how its cells are spelt."""


@dataclass(frozen=True)
class Tables:
    """Files read together, so that a column has one name and one type in all of them."""

    frames: list[pl.DataFrame]
    notes: list[str]  # what was left out or assumed
    unclear_dates: dict[str, str]  # column: why its dates cannot be trusted
    spellings: Spellings


def read_table(
    path: FileName,
    *,
    columns: Sequence[str] | None = None,
    categorical: Collection[str] = (),
    numeric: Collection[str] = (),
    decimal: str | None = None,
    dates: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a file as numbers, dates, booleans and text.

    `path` may also be a folder of parts, or "-" for standard input.
    `columns` reads only those; `categorical` and `numeric` fix a column's type. A spelling that
    the other cells do not settle raises `InputError`: then give `decimal` ("." or ",") or `dates`
    ("day-first" or "month-first"). `sheet` names a workbook's sheet, and `encoding` that of text.

    Returns a pandas frame, whose `.attrs["notes"]` lists what was left out or assumed.
    """
    types: dict[str, Any] = {"categorical": categorical, "numeric": numeric}
    spelling: dict[str, Any] = {"decimal": decimal, "dates": dates, "encoding": encoding}
    tables = read_tables([path], columns=columns, sheet=sheet, **types, **spelling)
    if tables.unclear_dates:
        raise InputError(next(iter(tables.unclear_dates.values())))
    frame = as_pandas(tables.frames[0])
    frame.attrs["notes"] = tables.notes
    return frame


def read_tables(
    paths: Sequence[FileName],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    **types: Any,
) -> Tables:
    """Like `read_table`, for files to be compared. `types` go to `typed_tables`."""
    if list(map(str, paths)).count(STANDARD_INPUT) > 1:
        raise InputError("Standard input (-) can stand for only one of the files.")
    with tempfile.TemporaryDirectory(prefix="driftbook-") as scratch:
        grids = [
            read_grid(Path(path).expanduser(), source, Path(scratch), Opening(sheet, encoding))
            for path, source in zip(paths, file_labels(paths), strict=True)
        ]
        return typed_tables(grids, **types)


def typed_tables(
    grids: list[Grid],
    *,
    columns: Sequence[str] | None = None,
    ignore: Collection[str] = (),
    target: str | None = None,
    categorical: Collection[str] = (),
    numeric: Collection[str] = (),
    decimal: str | None = None,
    dates: str | None = None,
    local: bool = False,
    elsewhere: Spellings | None = None,
    partial: bool = False,
) -> Tables:
    """Give each column its type.

    Columns to `ignore` are left as written, and so are those in only one grid, except a `target`
    in the first. Times with a zone become UTC or, if `local`, what the clock showed.
    `elsewhere` is what other parts of the table have proved. If `partial`, some parts are still
    unread, and a spelling that is not proved raises `Unsettled`.
    """
    if decimal not in (None, ".", ",") or dates not in (None, *ORDERS):
        raise InputError('decimal is "." or ",", and dates is "day-first" or "month-first".')
    grids[1:] = [named_like(grid, grids[0]) for grid in grids[1:]]
    known = list(dict.fromkeys(name for grid in grids for name in grid.cells.columns))
    wanted = known if columns is None else find_columns(columns, known)
    forced = dict.fromkeys(find_columns(categorical, known), "categorical")
    forced |= dict.fromkeys(find_columns(numeric, known), "numeric")
    skipped = find_columns(ignore, known)
    outcomes = find_columns([] if target is None else [target], known)
    notes = [note for grid in grids for note in grid.notes]
    table = {}
    for name in wanted:
        sides = [FileColumn(grid, name) for grid in grids if name in grid.cells]
        needed = len(sides) == len(grids) or (name in outcomes and name in grids[0].cells)
        if needed and name not in skipped and not any(s.cells.dtype.is_nested() for s in sides):
            read_column(sides, forced.get(name), notes)
            if local:
                as_local_times(sides)
            table[name] = sides
    unclear: dict[str, str] = {}
    proved = elsewhere or {}
    frames = []
    for index, grid in enumerate(grids):
        present = [sides for sides in table.values() if index < len(sides)]
        habits = {sides[index].proves for sides in present}
        typed = []
        for sides in present:
            own = proved.get(sides[0].name)
            proofs: list[set[str | None]] = [{decimal, dates}, habits, {own}, {*proved.values()}]
            typed.append(_settle(sides, index, proofs, unclear, partial=partial))
        frame = grid.cells.with_columns(typed)
        frames.append(frame if columns is None else frame.select(dict.fromkeys(wanted).keys()))
    spellings = {name: sides[0].proves for name, sides in table.items() if sides[0].proves}
    return Tables(frames, notes, unclear, spellings)


def as_pandas(frame: pl.DataFrame) -> pd.DataFrame:
    """The frame in pandas. Whole numbers with gaps become floats, unless that costs digits."""
    table = frame.to_pandas()
    table.attrs[TYPED] = True
    for column in frame:
        if column.dtype.is_integer() and column.has_nulls() and (column.abs() > EXACT).any():
            kind = "UInt64" if column.dtype.is_unsigned_integer() else "Int64"
            table[column.name] = pd.array(column.to_list(), kind)
    return table


def read_names(path: FileName) -> list[str]:
    """A file's column names, whatever its cells hold."""
    with tempfile.TemporaryDirectory(prefix="driftbook-") as scratch:
        grid = read_grid(Path(path).expanduser(), Path(path).name, Path(scratch), Opening())
    return grid.cells.columns


def file_labels(paths: Sequence[FileName]) -> list[str]:
    """Short names for messages and reports: the folder is added only to tell files apart."""
    names = [Path(path).name or str(path) for path in paths]
    names = ["standard input" if name == STANDARD_INPUT else name for name in names]
    if len(set(names)) == len(names):
        return names
    return ["/".join(Path(path).parts[-2:]) for path in paths]


def find_columns(names: Collection[str], known: Sequence[str]) -> list[str]:
    return [str(name) for name in find(names, known)]


def _settle(
    sides: list[FileColumn],
    index: int,
    proofs: list[set[str | None]],
    unclear: dict[str, str],
    *,
    partial: bool,
) -> pl.Series:
    """Choose between two readings: by the first of the `proofs` that can, then by the format."""
    side = sides[index]
    options = set(side.readings)
    # The other file is a witness only if it too is text, and in the same style.
    style = (side.grid.decimal, bool(side.grid.reread))
    alike = {s.proves for s in sides if (s.grid.decimal, bool(s.grid.reread)) == style}
    implied = side.implied_decimal() if "." in options else None
    evidence = [options, *(options & each for each in [*proofs, alike])]
    if partial and all(len(found) != 1 for found in evidence):
        raise Unsettled
    evidence.append(options & {implied})
    choice = next((str(*found) for found in evidence if len(found) == 1), None)
    first, *_ = side.readings.values()
    if choice is None:
        a, b = side.readings.values()
        differs = (a != b).fill_null(False)
        x, y = a.filter(differs)[0], b.filter(differs)[0]
        if a.dtype != pl.Datetime:
            raise InputError(
                f"{side.quote(differs)} could be {x:.10g} or {y:.10g}. "
                f"Name the decimal mark with {option('decimal', '.')} or {option('decimal', ',')}."
            )
        unclear[side.name] = (
            f"{side.quote(differs)} could be {x.day} {x:%B} or {y.day} {y:%B}. Write dates as "
            f"{x:%Y-%m-%d}, or use {' or '.join(option('dates', order) for order in ORDERS)}."
        )
    elif first.dtype == pl.Datetime and (unread := side.unread()).any():
        unclear[side.name] = f"{side.quote(unread)} is not a date like the others. Correct it."
    values = (first if choice is None else side.readings[choice]).alias(side.name)
    return values.fill_nan(None) if values.dtype.is_float() and values.is_nan().any() else values
