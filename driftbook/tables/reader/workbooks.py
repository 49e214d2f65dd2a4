"""Excel and OpenDocument workbooks as grids."""

import io
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any
from xml.etree import ElementTree
from xml.parsers import expat

import polars as pl
lazy import fastexcel

from driftbook.errors import InputError, option, require_names
from driftbook.tables.reader.cells import as_seconds_text
from driftbook.tables.reader.compressed import MAX_UNPACKED
from driftbook.tables.reader.delimited import TOP_ROWS
from driftbook.tables.reader.layout import Grid, check_size, column_names, find_header

# A sheet is loaded as one rectangle around all its cells. A large one must be a hundredth full.
SMALL_SHEET, EMPTIEST = 1_000_000, 100
FILLED_CELL = re.compile(rb"""<(?:\w+:)?c [^>]*?\br=["']([A-Z]+)(\d+)[^>]*[^/]><[^/]""")
DAMAGED = zipfile.BadZipFile, zlib.error, KeyError, ElementTree.ParseError, expat.ExpatError


@dataclass
class Extent:
    """How far a sheet's filled cells reach, and how many there are."""

    rows: int = 0
    columns: int = 0
    filled: int = 0
    visible: bool = True

    def require_compact(self, where: str) -> None:
        if self.rows * self.columns > max(SMALL_SHEET, EMPTIEST * self.filled):
            raise InputError(
                f"{where} has {self.filled:,} filled cells but reaches row {self.rows:,} and "
                f"column {self.columns:,}. Delete the stray cells beyond the table."
            )


def read_workbook(path: Path, source: str, sheet: str | None) -> Grid:
    """Read one sheet of an Excel or OpenDocument workbook as a grid."""
    try:
        extents = _extents(path, source) if zipfile.is_zipfile(path) else {}
        book = fastexcel.read_excel(
            _with_times_as_text(path) if path.suffix.lower() == ".ods" else path
        )

        def load(name: str, kind: Any) -> Any:
            return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)

        if sheet is not None:
            require_names([sheet], book.sheet_names, f"sheet of {source}")
        if not extents:  # .xls, whose sheets are too small to exhaust memory
            for name in book.sheet_names:
                page = load(name, "string")
                filled = page.height * page.width
                extents[name] = Extent(page.height, page.width, filled, page.visible == "visible")
        name = sheet or _main_sheet(extents, source)
        extents.get(name, Extent()).require_compact(f"Sheet {name!r} of {source}")
        page = load(name, "string")
        check_size(source, page.height, page.width)
        text, exact = page.to_polars(), load(name, "float").to_polars()
        if timed := [column.name for column in text if _only_times(column)]:
            spans = load(name, "duration").to_polars()[timed]
            text = text.with_columns(as_seconds_text(s).fill_null(text[s.name]) for s in spans)
    except (fastexcel.FastExcelError, *DAMAGED) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{source} is not a readable workbook: {cause}") from None
    top = [[cell or "" for cell in row] for row in text.head(TOP_ROWS).rows()]
    at = find_header(source, top)
    cells = pl.DataFrame([_unrounded(*both) for both in zip(text, exact, strict=True)])[at + 1 :]
    cells.columns = column_names(source, top[at])
    others = sheet is None and sum(e.visible and e.filled > 0 for e in extents.values()) > 1
    notes = (
        [f"{source} has several sheets; {name!r} was read (see {option('sheet')})."]
        if others
        else []
    )
    rows = pl.int_range(cells.height, dtype=pl.UInt32, eager=True)
    return Grid(source, cells, rows, lambda row: f"row {at + row + 2}", notes=notes)


def _main_sheet(extents: dict[str, Extent], source: str) -> str:
    """The first visible sheet that is not a cover page or a few lines of notes."""
    sizes = {name: extent.filled for name, extent in extents.items() if extent.visible}
    if not any(sizes.values()):
        raise InputError(f"{source} is empty.")
    return next(name for name, size in sizes.items() if 5 * size >= max(sizes.values()))


def _only_times(text: pl.Series) -> bool:
    """A spreadsheet keeps a time or a duration as a date at the very start of its calendar."""
    years = text.str.extract(r"^(\d{4})-\d\d-\d\d \d\d:").drop_nulls()
    return len(years) > 0 and bool((years <= "1904").all())


def _with_times_as_text(path: Path) -> bytes:
    """fastexcel leaves an OpenDocument's times and durations empty, but reads them as text."""
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(copy, "w") as out:
        for name in ("mimetype", "META-INF/manifest.xml", "content.xml"):
            part = archive.read(name).replace(b'value-type="time"', b'value-type="string"')
            out.writestr(name, part.replace(b" office:time-value=", b" office:string-value="))
    return copy.getvalue()


def _unrounded(text: pl.Series, exact: pl.Series) -> pl.Series:
    """Text keeps a code's leading zeros but rounds numbers to nine places, so use both."""
    rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
    return exact.cast(pl.String).zip_with(rounded, text).str.strip_chars().replace("", None)


def _extents(path: Path, source: str) -> dict[str, Extent]:
    """Measure each sheet without loading it: one far cell would make that abort the process."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            raise InputError(f"{source} unpacks to over {MAX_UNPACKED / 1e9:g} GB.")
        if "content.xml" in archive.namelist():
            extents = _open_document_extents(archive.open("content.xml"))
            for name, extent in extents.items():  # this format loads all its sheets at once
                extent.require_compact(f"Sheet {name!r} of {source}")
            return extents
        links = ElementTree.parse(archive.open("xl/_rels/workbook.xml.rels")).getroot()
        parts = {link.get("Id"): PurePosixPath("/xl", link.attrib["Target"]) for link in links}
        extents = {}
        for sheet in ElementTree.parse(archive.open("xl/workbook.xml")).iterfind(".//{*}sheet"):
            facts = {key.rpartition("}")[2]: value for key, value in sheet.items()}
            part = str(parts[facts["id"]]).removeprefix("/")
            extents[facts["name"]] = extent = _excel_extent(archive.open(part))
            extent.visible = facts.get("state", "visible") == "visible"
        return extents


def _excel_extent(xml: IO[bytes]) -> Extent:
    extent, rest = Extent(), b""
    while block := xml.read(1 << 24):
        whole, _, rest = (rest + block).rpartition(b"row>")
        extent.filled += whole.count(b"c>")
        if cells := FILLED_CELL.findall(whole):
            widest = max({letters for letters, _ in cells}, key=lambda word: (len(word), word))
            number = sum((letter - 64) * 26**power for power, letter in enumerate(widest[::-1]))
            extent.rows = max(extent.rows, *map(int, {row for _, row in cells}))
            extent.columns = max(extent.columns, number)
    return extent


def _open_document_extents(xml: IO[bytes]) -> dict[str, Extent]:
    extents: dict[str, Extent] = {}
    extent, hidden, style = Extent(), set(), ""
    row = column = 0

    def enter(tag: str, facts: dict[str, str]) -> None:
        nonlocal extent, style, row, column
        if tag == "style:style":
            style = facts.get("style:name", "")
        elif facts.get("table:display") == "false":
            hidden.add(style)
        elif tag == "table:table":
            extent, row = Extent(visible=facts.get("table:style-name") not in hidden), 0
            extents[facts["table:name"]] = extent
        elif tag == "table:table-row":
            row, column = row + int(facts.get("table:number-rows-repeated", 1)), 0
        elif tag.endswith("table-cell"):
            repeats = int(facts.get("table:number-columns-repeated", 1))
            column += repeats
            if "office:value-type" in facts:
                extent.filled += repeats
                extent.rows, extent.columns = row, max(extent.columns, column)

    parser = expat.ParserCreate()
    parser.StartElementHandler = enter
    parser.ParseFile(xml)
    return extents
