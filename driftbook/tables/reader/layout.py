"""Where the table sits in a sheet of cells: its header, and the rows that are not data."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

import polars as pl

from driftbook.errors import InputError
from driftbook.tables.headers import name_key
from driftbook.tables.spellings import MISSING

MAX_COLUMNS = 5_000
MAX_CELLS = 250_000_000
NUMBER_OR_DATE = re.compile(r"[-+−(]?[$£€]?[.,]?\d[\d.,:/ \u00a0\u202fTeE+-]*[%)Z]?")
TOTAL = r"(?i)^\s*(grand |sub)?(totals?|sum|summe|gesamt|totaal|totale)\s*:?\s*$"


class NoRows(InputError):
    """A file holds no data."""


@dataclass(frozen=True)
class Grid:
    """One file's cells under their column names, before any column has its final type."""

    source: str
    cells: pl.DataFrame
    rows: pl.Series  # each row's position under the header, kept as other rows are dropped
    place: Callable[[int], str]  # such a position in the user's terms: "line 7"
    decimal: str | None = "."  # the decimal mark that the format implies, if any
    reread: Callable[[str], pl.Series] | None = None  # the text of a column parsed on the way in
    notes: list[str] = field(default_factory=list)

    def where(self, row: int) -> str:
        return f"{self.source}, {self.place(self.rows[row])}"

    def as_written(self, name: str) -> pl.Series:
        column = self.cells[name]
        if self.reread and column.dtype != pl.String:
            return self.reread(name).gather(self.rows)
        return column.cast(pl.String)


def check_size(source: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{source} has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} has {rows:,} rows of {columns:,} columns; the limit is {MAX_CELLS:,} cells. "
            "Take a random sample of its rows."
        )


def find_header(source: str, top: list[list[str]]) -> int:
    """The row of column names: the fullest row above the data, below any titles."""
    top = [[cell.strip() for cell in row] for row in top]
    filled = [index for index, row in enumerate(top) if any(row)]
    if not filled:
        raise NoRows(f"{source} is empty.")
    numbers = [{j for j, cell in enumerate(row) if NUMBER_OR_DATE.fullmatch(cell)} for row in top]
    used = [sum(map(bool, row)) for row in top]
    body = filled[len(filled) // 2 :]
    counts = Counter(j for index in body for j in numbers[index])
    numeric = {j for j, count in counts.items() if 2 * count > len(body)}
    usual = sorted(used[index] for index in body)[len(body) // 2]

    def is_data(index: int) -> bool:
        wide = used[index] >= min(usual, 3)
        return (
            wide
            and 2 * len(numbers[index] & numeric) > len(numeric)
            and (len(filled) < 2 or not _counts(top[index]) or _counts(top[filled[-1]]))
        )

    # "Exported, 2024-01-31" looks like data in a narrow table, but a gap and a header follow it.
    for index in filled[1:12]:
        after_gap = not used[index - 1] and used[index] >= max(used[:index])
        if after_gap and numeric and not numbers[index] and numeric <= _filled(top[index]):
            return index
    start = next((index for index in filled if is_data(index)), None)
    if start is None:
        return next(index for index in filled if used[index] >= min(usual, 3))
    above = [index for index in filled if index < start and used[index] >= min(usual, 2)]
    if not above and not numeric <= numbers[start]:
        return start
    if not above:
        raise InputError(f"{source} has no header: add a first row that names the columns.")
    # A data row with missing numbers can be as full as a header whose index column has no name.
    variety = {index: len(set(top[index][1:]) - {""}) for index in above}
    return max(above, key=variety.__getitem__)


def _filled(row: list[str]) -> set[int]:
    return {j for j, cell in enumerate(row) if cell}


def _counts(row: list[str]) -> bool:
    """Headers such as 0, 1, 2 (a saved array), 2023, 2024 or a run of months are not data."""
    numbers = [cell for cell in row if NUMBER_OR_DATE.fullmatch(cell)]
    if len(numbers) < 2:
        return False
    if all(re.fullmatch(r"\d{4}-\d\d(-01)?", cell) for cell in numbers):
        return numbers == sorted(set(numbers))
    if not all(re.fullmatch("[0-9]{1,4}", cell) for cell in numbers):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(numbers)}
    plausible = len(numbers) > 4 or row[0] == "0" or 1900 < int(numbers[0]) < 2100
    return plausible and len(steps) == 1 and (steps == {1} or (len(numbers) > 4 and min(steps) > 0))


def column_names(source: str, header: list[str]) -> list[str]:
    """A distinct name for each cell of the header."""
    names = [" ".join(unicodedata.normalize("NFC", name).split()) for name in header]
    names = [name or f"(column {j + 1})" for j, name in enumerate(names)]
    # Polars would take a name of these forms for a pattern.
    names = [f"({name})" if re.fullmatch(r"\*|\^.*\$", name) else name for name in names]
    seen: dict[str, int] = {}
    for j, name in enumerate(names, start=1):
        if (first := seen.setdefault(name.casefold(), j)) != j:
            raise InputError(
                f"{source}: columns {first} and {j} are both called {name!r}. Rename one of them."
            )
    return names


def named_like(grid: Grid, model: Grid) -> Grid:
    """The grid with the model's spelling of the names that they share."""
    theirs = {name_key(name): name for name in model.cells.columns if name not in grid.cells}
    ours = [name for name in grid.cells.columns if name not in model.cells]
    count = Counter(map(name_key, ours))
    renamed = {
        name: theirs[name_key(name)]
        for name in ours
        if name_key(name) in theirs and count[name_key(name)] == 1
    }
    original = {new: old for old, new in renamed.items()}
    reread = grid.reread
    return replace(
        grid,
        cells=grid.cells.rename(renamed),
        reread=(lambda name: reread(original.get(name, name)).alias(name)) if reread else None,
    )


def data_only(grid: Grid) -> Grid:
    """Without empty rows, repeated headers, totals, footnotes and nameless empty columns."""
    cells, notes = grid.cells, list(grid.notes)
    nameless = [name for name in cells.columns if re.fullmatch(r"\(column \d+\)", name)]
    cells = cells.drop([name for name in nameless if cells[name].null_count() == cells.height])
    keep = ~cells.select(pl.all_horizontal(pl.all().is_null())).to_series()
    if not keep.any():
        raise NoRows(f"{grid.source} has a header but no rows.")
    last = keep.arg_true()[-1]
    # In a narrow table with many gaps, an empty row is a record whose values are all missing.
    filled = int(keep.sum())
    gaps = [1 - column.count() / filled for column in cells]
    if cells.width == 1 or 0 < last + 1 - filled <= 10 * math.prod(gaps) * filled:
        keep = pl.int_range(cells.height, eager=True) <= last
    named = [column for column in cells if column.name not in nameless]
    if named and all(column.dtype == pl.String for column in named):
        header = pl.all_horizontal(pl.col(column.name) == column.name for column in named)
        repeats = cells.select(header.fill_null(False)).to_series()
        if repeats.any():
            notes.append(f"{grid.source}: repeats of the header among the rows were left out.")
            keep &= ~repeats
    if _units(cells, first := keep.arg_true()[0]):
        notes.append(f"{grid.where(first)} gives units and was left out.")
        keep = keep.scatter(first, False)
    for row in keep.arg_true().tail(5).reverse() if cells.width > 1 else ():
        if not (kind := _footer(cells, row)):
            break
        notes.append(f"{grid.where(row)} is {kind} and was left out.")
        keep = keep.scatter(row, False)
    if not keep.any():
        raise NoRows(f"{grid.source} has a header but no rows.")
    if keep.all():
        return replace(grid, cells=cells, notes=notes)
    return replace(grid, cells=cells.filter(keep), rows=grid.rows.filter(keep), notes=notes)


def _units(cells: pl.DataFrame, row: int) -> bool:
    """Words above columns of numbers, and nothing else but words in brackets."""
    values = {j: str(value) for j, value in enumerate(cells.row(row)) if value is not None}
    if cells.width < 2 or cells.height < row + 2 or any(map(NUMBER_OR_DATE.match, values.values())):
        return False
    below = cells.slice(row + 1, 20)
    above_numbers = [
        j
        for j, word in values.items()
        if below.to_series(j).count()
        and all(NUMBER_OR_DATE.fullmatch(str(cell)) for cell in below.to_series(j).drop_nulls())
    ]
    named = any(values[j].lower() not in MISSING for j in above_numbers)
    return named and all(j in above_numbers or values[j][0] in "([-" for j in values)


def _footer(cells: pl.DataFrame, row: int) -> str | None:
    values = {j: value for j, value in enumerate(cells.row(row)) if value is not None}
    words = {j: value for j, value in values.items() if isinstance(value, str)}
    once = [word for j, word in words.items() if (cells.to_series(j) == word).sum() == 1]
    labels = [word for word in words.values() if not NUMBER_OR_DATE.fullmatch(word)]
    if len(labels) <= 2 and any(re.search(TOTAL, word) for word in once):
        return "a row of totals"
    alone = list(values) == [0] and cells.width > 2 and labels and once
    if alone and re.search(r"^```|^#|^\(|\w+:? \S+ \S+|: ", once[0]):
        return "a footnote"
    return None
