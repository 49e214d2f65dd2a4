"""A file of any supported format, or a folder of such files, as a grid of cells."""

import json
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import polars as pl

from driftbook.errors import InputError, option
from driftbook.tables.reader.cells import as_seconds_text
from driftbook.tables.reader.compressed import unpacked
from driftbook.tables.reader.delimited import read_delimited
from driftbook.tables.reader.folders import joined, parts_in
from driftbook.tables.reader.layout import Grid, NoRows, check_size, column_names, data_only
from driftbook.tables.reader.workbooks import read_workbook

STANDARD_INPUT = "-"
MAX_BYTES = 5_000_000_000
MAX_WORKBOOK_BYTES = 200_000_000
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
OTHER_FORMATS = {".xlsb", ".xml", ".html", ".pdf", ".pkl", ".npy", ".feather", ".docx"}
FORMATS = "CSV, TSV, JSON Lines, Parquet, .xlsx, .xlsm, .xls or .ods"


@dataclass(frozen=True)
class Opening:
    """What a user may have to say before a file can be opened."""

    sheet: str | None = None
    encoding: str | None = None
    rows: range | None = None  # of a Parquet file, to read in place of the whole


def read_grid(path: Path, source: str, scratch: Path, how: Opening) -> Grid:
    """`source` names the file in messages; `scratch` is a folder that outlives the grid."""
    try:
        if str(path) != STANDARD_INPUT and path.is_dir():
            return _read_folder(path, source, scratch, how)
        return data_only(_read(path, source, Path(mkdtemp(dir=scratch)), how))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except UnicodeError:
        advice = f"Name its encoding with {option('encoding')}, or save it as CSV UTF-8."
        raise InputError(f"{source} is not {how.encoding or 'UTF-8'} text. {advice}") from None


def _read_folder(folder: Path, source: str, scratch: Path, how: Opening) -> Grid:
    parts, grids = parts_in(folder, source), []
    _require_within(source, sum(part.stat().st_size for part in parts), MAX_BYTES)
    rows = 0
    for part in parts:
        name = part.relative_to(folder)
        with suppress(NoRows):  # writers leave empty parts behind
            grid = read_grid(part, f"{source}/{name.as_posix()}", scratch, how)
            grids.append((name, grid))
            check_size(source, rows := rows + grid.cells.height, grid.cells.width)
    if not grids:
        raise NoRows(f"{source} holds no rows.")
    return joined(grids, source)


def _read(path: Path, source: str, scratch: Path, how: Opening) -> Grid:
    suffix = path.suffix.lower()
    if suffix in OTHER_FORMATS:
        raise InputError(f"{source} is not in a supported format: {FORMATS}.")
    if str(path) == STANDARD_INPUT or not path.is_file():  # a pipe can be read only once
        pipe = nullcontext(sys.stdin.buffer) if str(path) == STANDARD_INPUT else path.open("rb")
        with pipe as stream, (path := scratch / f"piped{suffix}").open("wb") as copy:
            while copy.tell() <= MAX_BYTES and (block := stream.read(1 << 22)):
                copy.write(block)
    if how.rows is not None:
        return _read_parquet(path, source, how.rows)
    size = path.stat().st_size
    _require_within(source, size, MAX_WORKBOOK_BYTES if suffix in WORKBOOKS else MAX_BYTES)
    if not size:
        raise NoRows(f"{source} is empty.")
    if suffix in WORKBOOKS:
        return read_workbook(path, source, how.sheet)
    is_json = bool({".json", ".jsonl", ".ndjson"} & {end.lower() for end in path.suffixes[-2:]})
    path = unpacked(path, source, scratch)
    if _start(path).startswith(b"PAR1") or suffix in {".parquet", ".pq"}:
        return _read_parquet(path, source)
    if how.encoding is not None and not _is_utf8(path, how.encoding):
        path = _decoded(path, how.encoding, scratch / "decoded")
    if is_json or re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"[^"]*"\s*:', _start(path)):
        if re.search(rb"^\xef\xbb\xbf|\r[^\n]", _start(path)):  # Polars takes neither
            path = _decoded(path, "utf-8-sig", scratch / "plain")
        return _read_json_lines(path, source)
    return read_delimited(path, source, scratch)


def _require_within(source: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{source} is {size / 1e6:,.0f} MB; the limit is {limit / 1e6:,.0f} MB. "
            "Save it as Parquet, or take a random sample of its rows."
        )


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)


def _is_utf8(path: Path, encoding: str) -> bool:
    """One encoding is named for all files, and would garble those that do not need it."""
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"No encoding is named {encoding!r}. Try cp1252 or utf-16.") from None
    with suppress(UnicodeError), path.open(encoding="utf-8") as text:
        # UTF-16 and ISO 2022 can pass for UTF-8, but for their nulls and escapes.
        return not any("\0" in line or "\x1b" in line for line in text)
    return False


def _decoded(path: Path, encoding: str, copy: Path) -> Path:
    with path.open(encoding=encoding) as text, copy.open("w", encoding="utf-8", newline="") as out:
        shutil.copyfileobj(text, out)
    return copy


def _read_json_lines(path: Path, source: str) -> Grid:
    try:
        found = pl.scan_ndjson(path.open("rb"), infer_schema_length=None).collect_schema()
        # All else is read as text, and typed like the cells of a CSV file.
        kept = {n: t if t.is_float() or t.is_nested() else pl.String() for n, t in found.items()}
        return _typed_grid(pl.scan_ndjson(path.open("rb"), schema=kept), source, "record")
    except pl.exceptions.PolarsError as error:
        with path.open(encoding="utf-8") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip() and not _is_record(line):
                    raise InputError(
                        f"{source}, line {number} is not one whole JSON record. JSON Lines has a "
                        "{...} on each line, and null for a missing value."
                    ) from None
        cause = str(error).splitlines()[0]
        raise InputError(f"{source} has a field whose type changes: {cause}") from None


def _is_record(line: str) -> bool:
    try:  # int() refuses NaN and Infinity, which Python writes and JSON lacks
        return isinstance(json.loads(line, parse_constant=int), dict)
    except ValueError:
        return False


def parquet_shape(path: Path, source: str) -> tuple[int, int]:
    with _as_parquet(source):
        scan = pl.scan_parquet(path, glob=False)
        return scan.select(pl.len()).collect().item(), scan.collect_schema().len()


def _read_parquet(path: Path, source: str, rows: range | None = None) -> Grid:
    with _as_parquet(source):
        scan = pl.scan_parquet(path, glob=False)
        if rows is None:
            return _typed_grid(scan, source, "row")
        return _typed_grid(
            scan.slice(rows.start, len(rows)).collect().lazy(), source, "row", rows.start
        )


@contextmanager
def _as_parquet(source: str) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{source} is not a readable Parquet file: {cause}") from None


def _typed_grid(scan: pl.LazyFrame, source: str, row_word: str, first: int = 0) -> Grid:
    check_size(source, scan.select(pl.len()).collect().item(), scan.collect_schema().len())
    cells = scan.collect()
    cells.columns = column_names(source, cells.columns)
    odd = [
        c.name for c in cells if (c.dtype.is_nested() and not _vectors(c)) or c.dtype == pl.Binary
    ]
    notes = [f"{source}: {name!r} holds lists, records or bytes and was left out." for name in odd]
    if len(odd) == cells.width:
        raise InputError(f"{source} has no columns of numbers, text or dates.")
    nameless = [c for c in cells if re.fullmatch(r"__index_level_\d+__", c.name)]  # from pandas
    row_labels = [column.name for column in nameless if not column.dtype.is_temporal()]
    cells = pl.DataFrame([_plain(column) for column in cells.drop(odd + row_labels)])
    rows = pl.int_range(cells.height, dtype=pl.UInt32, eager=True)
    return Grid(source, cells, rows, lambda row: f"{row_word} {first + row + 1}", notes=notes)


def _vectors(column: pl.Series) -> bool:
    if not isinstance(column.dtype, pl.List | pl.Array):
        return False
    if column.dtype.inner != pl.String:
        return column.dtype.inner.is_float()
    items = pl.Series(column.to_arrow().flatten()).drop_nulls()  # some exports quote every number
    numbers = items.cast(pl.Float32, strict=False)
    return not numbers.has_nulls() and items.str.contains(".", literal=True).any()


def _plain(column: pl.Series) -> pl.Series:
    """Numbers, dates or text, as the other formats give; or vectors."""
    kind = column.dtype
    if kind.is_nested():  # all but vectors have been left out
        return column.cast(pl.List(pl.Float32))
    if isinstance(kind, pl.Decimal):  # a database's identifiers have no decimals, and many digits
        column = column.cast(pl.Float64 if kind.scale else pl.String)
    if kind == pl.Duration:
        return as_seconds_text(column)
    if isinstance(kind, pl.Datetime) and kind.time_zone:
        return column.dt.cast_time_unit("us")
    if kind in (pl.Date, pl.Datetime):
        return column.cast(pl.Datetime("us"))
    if column.dtype.is_numeric():
        return column.cast(pl.Float32) if kind == pl.Float16 else column
    return column.cast(pl.String).str.strip_chars().replace("", None)
