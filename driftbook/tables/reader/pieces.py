"""Files of any size as pieces that each fit in memory, and that any process can read."""

import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

import pandas as pd

from driftbook.errors import InputError
from driftbook.tables.headers import name_key
from driftbook.tables.reader.compressed import is_compressed
from driftbook.tables.reader.delimited import header_lines
from driftbook.tables.reader.folders import joined, parts_in
from driftbook.tables.reader.formats import (
    STANDARD_INPUT,
    WORKBOOKS,
    Opening,
    parquet_shape,
    read_grid,
)
from driftbook.tables.reader.layout import Grid, NoRows
from driftbook.tables.reader.reading import (
    FileName,
    Spellings,
    Tables,
    as_pandas,
    file_labels,
    typed_tables,
)

MOST_CELLS = 5_000_000  # of Parquet
MOST_BYTES = 32_000_000  # of text


@dataclass(frozen=True)
class Cut:
    """A file, or a run of its rows: counted in rows for Parquet, and otherwise in bytes."""

    path: Path
    label: str
    within: Path  # its folder, whose subfolders' names may hold columns
    weight: float  # as a share of a full piece
    rows: range | None = None
    header: int = 0  # bytes
    text: range | None = None


Piece = list[Cut]


def pieces_of(paths: Sequence[FileName], encoding: str | None = None) -> list[Piece]:
    """Small files are read together, so that one's dates can settle how another's are spelt."""
    pieces: list[Piece] = [[]]
    places = [Path(path).expanduser() for path in paths]
    if len({path.resolve() for path in places}) < len(places):
        raise InputError("A file is named twice, so its rows would be counted twice.")
    taken = set()
    for path, label in zip(places, file_labels(paths), strict=True):
        for file in parts_in(path, label) if path.is_dir() else [path]:
            if file.resolve() in taken:  # as when a folder and a file in it are both named
                continue
            taken.add(file.resolve())
            within = file.relative_to(path) if file != path else Path(file.name)
            name = label if file == path else f"{label}/{within.as_posix()}"
            for cut in _cuts(
                Cut(file.resolve() if file.is_file() else file, name, within, 0), encoding
            ):
                if pieces[-1] and cut.weight + sum(each.weight for each in pieces[-1]) > 1:
                    pieces.append([])
                pieces[-1].append(cut)
    # Pieces may be read twice.
    if len(pieces) > 1 and any(str(path) == STANDARD_INPUT or path.is_fifo() for path in places):
        raise InputError("A pipe cannot be read with large files. Save it as a file too.")
    return pieces


def _cuts(whole: Cut, encoding: str | None) -> Iterator[Cut]:
    path, suffix = whole.path, whole.path.suffix.lower()
    size = path.stat().st_size if path.is_file() else 0
    if size and suffix in (".parquet", ".pq"):
        rows, columns = parquet_shape(path, whole.label)
        step = max(MOST_CELLS // columns, 1000)
        for first in range(0, rows, step):
            part = range(first, min(first + step, rows))
            yield replace(whole, rows=part, weight=len(part) / step)
    elif size <= MOST_BYTES or suffix in WORKBOOKS or is_compressed(path) or encoding:
        yield replace(whole, weight=size / MOST_BYTES * (5 if is_compressed(path) else 1))
    else:
        yield from _text_cuts(whole, records=suffix in (".json", ".jsonl", ".ndjson"))


def _text_cuts(whole: Cut, *, records: bool) -> Iterator[Cut]:
    """At ends of lines that are not inside quotation marks."""
    with whole.path.open("rb") as file:
        above = 0 if records else header_lines(whole.path, whole.label)
        header, lines = sum(len(file.readline()) for _ in range(above)), 0
        while block := file.read(MOST_BYTES) + file.readline():
            start, open_quote = file.tell() - len(block), not records and block.count(b'"') % 2
            label = f"{whole.label} (add {lines:,} to the line)" if lines else whole.label
            lines += block.count(b"\n")
            # A lone mark, as for inches, is never closed, and must not take the rest of the file.
            while (
                open_quote and file.tell() < start + len(block) + 1e6 and (line := file.readline())
            ):
                open_quote, lines = (open_quote + line.count(b'"')) % 2, lines + 1
            yield replace(
                whole, label=label, weight=1, header=header, text=range(start, file.tell())
            )


def read_piece(
    piece: Piece,
    *,
    categorical: Collection[str] = (),
    numeric: Collection[str] = (),
    ignore: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    **spelling: Any,
) -> tuple[pd.DataFrame, Tables]:
    """The rows, and what was learnt in reading them. A named column need not be in every piece."""
    with tempfile.TemporaryDirectory(prefix="driftbook-") as scratch:
        grids = []
        for cut in piece:
            with suppress(NoRows):
                grids.append((cut.within, _grid(cut, Path(scratch), Opening(sheet, encoding))))
        if not grids:
            return pd.DataFrame(), Tables([], [], {}, {})
        grid = joined(grids, grids[0][1].source)
        have = set(map(name_key, grid.cells.columns))
        given = {"categorical": categorical, "numeric": numeric, "ignore": ignore}
        here: dict[str, Any] = {k: [n for n in v if name_key(n) in have] for k, v in given.items()}
        tables = typed_tables([grid], **here, **spelling)
    return as_pandas(tables.frames.pop()), tables


def proved(pieces: Sequence[Piece], **how: Any) -> Spellings:
    """What the cells of all the pieces prove. `how` is as for `read_piece`."""
    any_reading = how | {"decimal": "."}  # an option changes no proof, and leaves no doubt to raise
    return reduce(agreeing, (read_piece(piece, **any_reading)[1].spellings for piece in pieces), {})


def agreeing(earlier: Spellings, later: Spellings) -> Spellings:
    for name in earlier.keys() & later.keys():
        if earlier[name] != later[name]:
            raise InputError(
                f"Column {name!r} is written in two ways, {earlier[name]!r} and {later[name]!r}, "
                "so some of its cells could mean either. Write them all alike."
            )
    return earlier | later


def _grid(cut: Cut, scratch: Path, how: Opening) -> Grid:
    if cut.text is None:
        return read_grid(cut.path, cut.label, scratch, replace(how, rows=cut.rows))
    copy = Path(tempfile.mkdtemp(dir=scratch), cut.path.name)
    with cut.path.open("rb") as file:
        header = file.read(cut.header)
        file.seek(cut.text.start)
        copy.write_bytes(header + file.read(len(cut.text)))
    return read_grid(copy, cut.label, scratch, how)
