"""A folder of parts as one grid, with the columns that its subfolders' names hold."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from driftbook.errors import InputError
from driftbook.tables.reader.layout import Grid, named_like

PART = re.compile(r"(?i)\.(parquet|pq|csv|tsv|jsonl|ndjson)(\.(gz|bz2|xz|zst|zip))?$")
NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def parts_in(folder: Path, source: str) -> list[Path]:
    """The data files, with part 2 before part 10. Names starting with . or _ are bookkeeping."""
    names = [path.relative_to(folder) for path in _files_under(folder)]
    found = {name: match[1].lower() for name in names if (match := PART.search(name.name))}
    if not found:
        raise InputError(f"{source} is a folder with no Parquet, CSV or JSON Lines files in it.")
    if len(kinds := sorted(set(found.values()))) > 1:
        raise InputError(
            f"{source} holds both .{kinds[0]} and .{kinds[1]} files, which may be the same rows "
            "twice. Name a folder with one kind."
        )
    padded = {name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name)) for name in found}
    return [folder / name for name in sorted(found, key=padded.__getitem__)]


def _files_under(folder: Path) -> Iterator[Path]:
    """Links are followed last, so that what can be reached twice is taken once, by its own name."""
    waiting, seen = deque([folder]), set()
    while waiting:
        if (path := waiting.popleft()).resolve() in seen:
            continue
        seen.add(path.resolve())
        if path.is_file():
            yield path
        for child in sorted(path.iterdir()) if path.is_dir() else ():
            if child.name[0] not in "._":
                (waiting.append if child.is_symlink() else waiting.appendleft)(child)


def joined(parts: list[tuple[Path, Grid]], source: str) -> Grid:
    """Each part comes with its path within the folder."""
    first, *others = (with_folder_columns(grid, path) for path, grid in parts)
    if not others:
        return first
    grids = [first, *(named_like(grid, first) for grid in others)]
    for grid in grids:
        shared = sum(name in first.cells for name in grid.cells.columns)
        if 2 * shared <= min(grid.cells.width, first.cells.width):
            raise InputError(f"{grid.source} and {first.source} are not parts of one table.")
    starts = [0, *accumulate(grid.cells.height for grid in grids)]
    notes = [note for grid in grids for note in grid.notes]

    def stacked(name: str, as_text: bool = True) -> pl.Series:
        pieces = [
            (grid.as_written(name) if as_text else grid.cells[name]).alias(name).to_frame()
            if name in grid.cells
            else pl.DataFrame({name: [None] * grid.cells.height})
            for grid in grids
        ]
        return pl.concat(pieces, how="vertical_relaxed").to_series()

    columns = []
    for name in dict.fromkeys(name for grid in grids for name in grid.cells.columns):
        having = [grid.cells[name] for grid in grids if name in grid.cells]
        kinds = {column.dtype.is_numeric() or column.dtype for column in having}
        columns.append(stacked(name, as_text=len(kinds) > 1))
        if len(having) < len(grids):
            notes.append(f"{source}: only {len(having)} of {len(grids)} parts have {name!r}.")

    def place(row: int) -> str:
        index = bisect_right(starts, row) - 1
        return grids[index].where(row - starts[index]).removeprefix(f"{source}/")

    marks = {grid.decimal for grid in grids}
    return Grid(
        source,
        pl.DataFrame(columns),
        pl.int_range(starts[-1], dtype=pl.UInt32, eager=True),
        place,
        decimal=marks.pop() if len(marks) == 1 else None,
        reread=stacked if first.reread else None,
        notes=notes,
    )


def with_folder_columns(grid: Grid, path: Path) -> Grid:
    """A part under shop=A/ has A in the column shop."""
    pairs = (map(unquote, step.split("=", 1)) for step in path.parent.parts if "=" in step)
    added = [
        pl.lit(None if value == NO_VALUE else value, pl.String).alias(name)
        for name, value in pairs
        if name not in grid.cells
    ]
    return replace(grid, cells=grid.cells.with_columns(added))
