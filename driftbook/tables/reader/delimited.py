"""CSV and TSV files as grids."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO

import polars as pl
lazy import pyarrow
lazy from pyarrow import csv as arrow

from driftbook.errors import InputError
from driftbook.tables.reader.cells import DOTTED_MONTH, PADDED_DASH
from driftbook.tables.reader.layout import Grid, NoRows, check_size, column_names, find_header
from driftbook.tables.spellings import MISSING

TOP_ROWS = 60
# A number whose point cannot be a thousands separator.
PLAINLY_DECIMAL = re.compile(
    r"-?(0\.\d+|([1-9]\d*)\.(\d\d?|\d{4,})|[1-9]\d{3,}\.\d+)([eE][-+]?\d+)?"
)


def header_lines(path: Path, source: str) -> int:
    """The lines down to the end of the header."""
    *_, top, at = _top(path, source)
    return top[at][0]


def _top(path: Path, source: str) -> tuple[str, str, list[tuple[int, list[str]]], int]:
    """The first text, the separator, the first rows, and which of them is the header."""
    with _open(path) as file:
        start = file.read(1 << 20)
    separator = _separator(start)
    with _open(path) as file:
        top = list(islice(_records(file, separator, source), TOP_ROWS))
    return start, separator, top, find_header(source, [row for _, row in top])


def read_delimited(path: Path, source: str, scratch: Path) -> Grid:
    """Read a CSV or TSV file as a grid, finding its separator and its header."""
    start, separator, top, at = _top(path, source)
    header_end, header = top[at]
    sample = [row for _, row in top[at + 1 :] if any(map(str.strip, row))]
    if not sample:
        raise NoRows(f"{source} has a header but no rows.")
    if separator == "," and len(header) == 1 and any(len(row) > 1 for row in sample):
        raise InputError(f"{source} has one column name but commas in its rows. Quote the values.")
    names = column_names(source, header)
    check_size(source, 0, len(names))
    decimals = [name for j, name in enumerate(names) if _plainly_decimal(sample, j)]

    def scan(file: Path, skip: int) -> pl.LazyFrame:
        schema = dict.fromkeys(names, pl.String)
        return pl.scan_csv(
            file, has_header=False, separator=separator, skip_lines=skip, schema=schema, glob=False
        )

    try:
        # Polars misreads a bare carriage return, and a space before an opening quote.
        if re.search(rf'\r[^\n]|{re.escape(separator)} +"', start):
            raise pl.exceptions.ComputeError
        text = scan(path, header_end)
        if path.stat().st_size > 250_000_000:
            check_size(source, text.select(pl.len()).collect().item(), len(names))
        cells = _collect(text, decimals)
        if len(names) > 1 and cells[names[-1]].has_nulls():
            _require_full_rows(path, separator, header_end, names)
    except pl.exceptions.PolarsError:
        text = scan(_tidy(path, source, separator, at, len(names), scratch / "tidy"), 0)
        cells = _collect(text, decimals)
    check_size(source, cells.height, cells.width)

    def place(row: int) -> str:
        with _open(path) as file:
            line, _ = next(islice(_records(file, separator, source), at + row, None))
        return f"line {line + 1}"

    return Grid(
        source,
        cells,
        pl.int_range(cells.height, dtype=pl.UInt32, eager=True),
        place,
        decimal="." if separator == "," else None,
        reread=lambda name: text.select(name).collect().to_series(),
    )


def _open(path: Path) -> IO[str]:
    return path.open(encoding="utf-8-sig", newline="")


def _records(file: IO[str], separator: str, source: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of the line on which it ends."""
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
    line = 0
    try:
        for row in reader:
            yield (line := reader.line_num), row
    except csv.Error:
        raise InputError(
            f"{source}, line {line + 1} has a quotation mark that is never closed, "
            f"or a cell of over {csv.field_size_limit():,} characters."
        ) from None


def _separator(start: str) -> str:
    """The one that splits most rows alike; commas lose ties, as they also occur in numbers."""

    def regularity(separator: str) -> int:
        lines = io.StringIO(start[: csv.field_size_limit()], newline="")
        rows = islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), TOP_ROWS)
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    name, *lines = start[:2000].splitlines()[:TOP_ROWS] or [""]
    numbers = all(re.fullmatch(r"-?[\d.]*(,\d*)?", line) for line in lines)
    if numbers and "," not in name and "," in "".join(lines):
        return ";"  # one column, with decimal commas
    best = max("\t;|,", key=regularity)
    return best if regularity(best) else ","


def _plainly_decimal(sample: list[list[str]], column: int) -> bool:
    cells = [row[column] for row in sample if column < len(row)]
    if all(re.match(DOTTED_MONTH, cell) for cell in cells if cell):
        return False
    return 4 * sum(bool(PLAINLY_DECIMAL.fullmatch(cell)) for cell in cells) > len(cells)


def _collect(text: pl.LazyFrame, decimals: list[str]) -> pl.DataFrame:
    """Parse decimal columns while streaming, so that a large file is never in memory as text."""
    names = text.collect_schema().names()
    numbers = {name: pl.col(name).cast(pl.Float64, strict=False) for name in decimals}
    gaps = [form for word in MISSING for form in (word, word.upper())]
    # Column names have no spaces around them, so these names are free.
    failed = {
        f" {name}": number.is_null() & ~pl.col(name).is_in(gaps) for name, number in numbers.items()
    }
    cells = text.with_columns(**numbers, **failed).collect(engine="streaming")
    if again := [name for name in decimals if cells[f" {name}"].any()]:
        cells = cells.with_columns(text.select(again).collect())
    blank = [name for name in names if cells[name].dtype == pl.String]
    tidy = pl.col(blank).str.replace("^ - +$", PADDED_DASH).str.strip_chars().replace("", None)
    return cells.select(names).with_columns(tidy)


def _require_full_rows(path: Path, separator: str, skip: int, names: list[str]) -> None:
    """Polars fills a short row with missing values, which would hide a file cut off part-way."""
    try:
        for _ in arrow.open_csv(
            str(path),
            arrow.ReadOptions(skip_rows=skip, column_names=names),
            arrow.ParseOptions(delimiter=separator, newlines_in_values=True),
            arrow.ConvertOptions(include_columns=names[:1], column_types={names[0]: "binary"}),
        ):
            pass
    except pyarrow.ArrowInvalid:
        raise pl.exceptions.ComputeError from None


def _tidy(path: Path, source: str, separator: str, header: int, width: int, copy: Path) -> Path:
    """A strictly regular copy of the rows, or the line at which they stop making sense."""
    with _open(path) as file, copy.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, delimiter=separator, quoting=csv.QUOTE_MINIMAL)
        records = _records(file, separator, source)
        previous, _ = next(islice(records, header, None))
        alone = 0  # the first line of a run of lone cells, which only a footnote may be
        for line, row in records:
            blank = not any(map(str.strip, row))
            lone = len(row) == 1 and width > 1 and not blank and line == previous + 1
            if alone and not (blank or lone):
                raise _ragged(source, alone, 1, width, separator)
            if lone and re.search(r"^```|^#|^\(|\s", row[0].strip()):
                alone = alone or line
            elif not blank and (len(row) < width or any(map(str.strip, row[width:]))):
                raise _ragged(source, previous + 1, len(row), width, separator)
            writer.writerow((row + [""] * width)[:width])
            previous = line
    return copy


def _ragged(source: str, line: int, found: int, width: int, separator: str) -> InputError:
    cause = (
        f"Put quotation marks around values that hold {separator!r}."
        if found > width
        else "The file may be cut short, or a quotation mark left open."
    )
    return InputError(
        f"{source}, line {line} has {found} cells, but the header has {width}. {cause}"
    )
