"""Give a column one type in all the files that have it, from the evidence in all of them."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from driftbook.errors import InputError, option
from driftbook.tables.dates import NUMBER_FORMATS, from_numbers, read_dates, zone_offsets
from driftbook.tables.headers import names_birth
from driftbook.tables.reader.cells import (
    ACCOUNTING_ZERO,
    CURRENCY,
    DOTTED_MONTH,
    DURATION,
    OTHER_THAN_DURATION,
    PADDED_DASH,
    read_hours,
    read_numbers,
)
from driftbook.tables.reader.layout import Grid
from driftbook.tables.spellings import EXACT, MISSING, NEVER_A_VALUE, are_dates

SAMPLE = 2_000
TRUTH = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}
TRUTH |= {"1.0": True, "0.0": False}
FEW = 12  # distinct values that are as well compared as categories


@dataclass
class FileColumn:
    """A column in one file. It has two readings until the file's habits settle which is meant."""

    grid: Grid
    name: str
    readings: dict[str, pl.Series] = field(default_factory=dict)
    proves: str | None = None  # a decimal mark or date order that its cells demonstrate
    unit: str | None = None

    @property
    def cells(self) -> pl.Series:
        return self.grid.cells[self.name]

    def quote(self, rows: pl.Series) -> str:
        row = int(rows.arg_true()[0])
        return f"{self.grid.where(row)}: {str(self.cells[row])[:40]!r} in column {self.name!r}"

    def read_as(self, readings: dict[str, pl.Series]) -> None:
        """Keep both readings only if they fit equally many cells and differ."""
        (first, a), (second, b) = readings.items()
        if a.null_count() != b.null_count() or not a.is_null().equals(b.is_null()):
            self.proves = first if a.null_count() <= b.null_count() else second
        single = readings[self.proves] if self.proves else a if a.equals(b) else None
        self.readings = readings if single is None else {"": single}

    def implied_decimal(self) -> str | None:
        """Between commas 1.234 has a decimal point, but a quoted "1,234" needs more evidence."""
        has = self.cells.str.contains
        # A writer that shortens 17,000 to 17 would also shorten 1,200 to 1,2: these are thousands.
        thousands = has(r"\d,\d\d0(\D|$)").any() and has(r"^\D*[1-9]\d{0,2}\D*$").any()
        dollars = self.unit in ("$", "£")
        return self.grid.decimal if thousands or dollars or not has(",").any() else None

    def unread(self) -> pl.Series:
        """Cells that hold something, but not the column's kind of value."""
        failed = next(iter(self.readings.values())).is_null() & self.cells.is_not_null()
        if failed.any() and self.cells.dtype == pl.String:
            failed &= ~self.cells.str.to_lowercase().is_in(MISSING)
        return failed


def is_text(cells: pl.Series) -> bool:
    return cells.dtype == pl.String


def read_column(sides: list[FileColumn], forced: str | None, notes: list[str]) -> None:
    """Fill in each side's readings. `forced` is "numeric", "categorical" or None."""
    samples = [_sample(side.cells) for side in sides]
    if forced != "numeric" and _truths(sides, samples):
        return
    if forced != "categorical" and _durations(sides, samples):
        notes.append(f"Times in {sides[0].name!r} were read as hours: 8:30 is 8.5.")
        return
    if forced is None and _dates(sides, samples):
        return
    if forced == "numeric" or (mostly_numbers(samples) and not are_codes(sides)):
        trial = [FileColumn(side.grid, side.name) for side in sides]
        for side in trial:
            read_as_numbers(side)
        # Named categories are read as numbers only so that 1 and 1.0 agree.
        clean = not any(
            side.unread().any() or side.unit or len(side.readings) > 1 for side in trial
        )
        if clean or (forced != "categorical" and accept_numbers(trial, forced, notes)):
            sides[:] = trial
            return
    _text(sides)
    if _spelt_twice([side.readings[""] for side in sides]):
        notes.append(
            f"Some values of {sides[0].name!r} differ only in case or a full stop. "
            "They count as different categories."
        )


def _sample(cells: pl.Series) -> pl.Series:
    cells = cells.drop_nulls() if cells.has_nulls() else cells
    cells = cells.gather_every(len(cells) // SAMPLE + 1)
    return cells.filter(~cells.str.to_lowercase().is_in(MISSING)) if is_text(cells) else cells


def _truths(sides: list[FileColumn], samples: list[pl.Series]) -> bool:
    """True and false in any case, which another file may spell 1 and 0, or yes and no."""
    words = {word.lower() for cells in samples if is_text(cells) for word in cells.head(50)}
    if not words & {"true", "false"} or not words <= set(TRUTH):
        return False
    for side in sides:
        text = side.cells.cast(pl.String).str.to_lowercase()
        side.readings = {"": text.replace_strict(TRUTH, default=None, return_dtype=pl.Boolean)}
    return not any(side.unread().any() for side in sides)


def _all_match(samples: list[pl.Series], pattern: str) -> bool:
    filled = [cells for cells in samples if len(cells)]
    return bool(filled) and all(is_text(c) and c.str.contains(pattern).all() for c in filled)


def _durations(sides: list[FileColumn], samples: list[pl.Series]) -> bool:
    """As categories, 8:30 would be no nearer to 8:31 than to midnight."""
    if not _all_match(samples, f"{DURATION}|^0$") or _all_match(samples, OTHER_THAN_DURATION):
        return False
    for side in sides:
        side.readings = {"": read_hours(side.cells.cast(pl.String).replace("0", "0:00"))}
    return not any(side.unread().any() for side in sides)


def _dates(sides: list[FileColumn], samples: list[pl.Series]) -> bool:
    # 10.2024 could be a number, but not beside 09.2024.
    months = _all_match(samples, DOTTED_MONTH) and not _all_match(samples, "^1")

    def dated(cells: pl.Series) -> bool:
        if not is_text(cells):
            return cells.dtype == pl.Datetime
        return months or are_dates(cells.to_list())

    if not any(map(dated, samples)) or _financial_years(samples):
        return False
    for side, sample in zip(sides, samples, strict=True):
        if side.cells.dtype == pl.Datetime:
            side.readings = {"": side.cells.dt.epoch("us").cast(pl.Datetime("us"))}  # UTC
        elif dated(sample):
            side.read_as(_by_distinct(side.cells, births=names_birth(side.name)))
        else:  # a spreadsheet's day count, or 20240131
            count = side.cells.cast(pl.Float64, strict=False)
            is_serial = count.is_between(*NUMBER_FORMATS["spreadsheet"]).fill_null(False)
            serial, packed = (from_numbers(count, form) for form in ("spreadsheet", "yyyymmdd"))
            side.readings = {"": serial.zip_with(is_serial, packed)}
    if all(2 * side.unread().sum() > side.cells.count() for side in sides):
        for side in sides:
            side.proves = None
        return False
    return True


def as_local_times(sides: list[FileColumn]) -> None:
    """From UTC to what the clock showed, unless the files keep the clocks of different zones."""
    if any(reading.dtype != pl.Datetime for side in sides for reading in side.readings.values()):
        return
    offsets = [zone_offsets(side.cells) for side in sides]
    usual = [each.dt.total_minutes().median() or 0 for each in offsets]
    if np.ptp(np.array(usual)) <= 60:  # summer time
        for side, offset in zip(sides, offsets, strict=True):
            side.readings = {order: dates + offset for order, dates in side.readings.items()}


def _financial_years(samples: list[pl.Series]) -> bool:
    """2010-11 and 2011-12 are years, not months."""
    if not _all_match(samples, r"^[0-9]{4}[-/][0-9]{2}$"):
        return False
    return all((int(cell[:4]) + 1) % 100 == int(cell[5:]) for cells in samples for cell in cells)


def _by_distinct(text: pl.Series, births: bool) -> dict[str, pl.Series]:
    distinct = text.drop_nulls().unique(maintain_order=True)
    return {
        order: text.replace_strict(distinct, dates, default=None)
        for order, dates in read_dates(distinct, births=births).items()
    }


def _text(sides: list[FileColumn]) -> None:
    columns = [side.grid.as_written(side.name) for side in sides]
    few = [
        c.unique(maintain_order=True) if c.head(SAMPLE).n_unique() < SAMPLE / 10 else c
        for c in columns
    ]
    for side, cells, before, after in zip(sides, columns, few, _tidied(few), strict=True):
        if before is not cells:  # the work was done on its distinct values
            after = cells if after.equals(before) else cells.replace_strict(before, after)
        side.readings, side.proves = {"": after}, None


def _tidied(columns: list[pl.Series]) -> list[pl.Series]:
    columns = list(map(_clean, columns))
    # Whole numbers with a gap among them get stored as 1234.0.
    whole = [cells.head(SAMPLE).str.contains(r"^-?\d+\.0$").all() for cells in columns]
    if not all(whole):
        columns = [
            c.str.strip_suffix(".0") if w else c for c, w in zip(columns, whole, strict=True)
        ]
    # A spreadsheet turns the code 01234 into 1234.
    padded = [cells.str.contains(r"^0\d+$").any() for cells in columns]
    if any(padded) and not all(padded):
        model = columns[padded.index(True)]
        widths = model.filter(model.str.contains(r"^\d+$")).str.len_bytes()
        for index, cells in enumerate(columns):
            if not padded[index] and widths.n_unique() == 1:
                digits = cells.str.extract(r"^(\d+)$")
                columns[index] = digits.str.zfill(widths[0]).fill_null(cells)
    return columns


def _spelt_twice(columns: list[pl.Series]) -> bool:
    values = pl.concat(columns)
    if values.head(SAMPLE).n_unique() > SAMPLE / 10:
        return False
    values = values.unique().str.normalize("NFKC")
    return values.str.to_lowercase().str.strip_chars_end(".").n_unique() < len(values)


def _clean(cells: pl.Series) -> pl.Series:
    if cells.str.contains(r"[^\x01-\x7f]").any():
        cells = cells.str.normalize("NFC").str.strip_chars("\0 ").replace(PADDED_DASH, "-")
    return cells.set(cells.str.to_lowercase().is_in([*NEVER_A_VALUE, ""]).fill_null(False), None)


def mostly_numbers(samples: list[pl.Series]) -> bool:
    """In any one file, so that a column which turned into text is still seen to have done so."""

    def numeric(cells: pl.Series) -> bool:
        if not is_text(cells):
            return cells.dtype.is_numeric()
        if 2 * cells.cast(pl.Float64, strict=False).count() > len(cells):
            return True
        if 2 * cells.str.contains(rf"\d|{ACCOUNTING_ZERO}").sum() <= len(cells):
            return False
        numbers = read_numbers(cells)
        read = max(reading.count() for reading in numbers.readings.values())
        units = numbers.units.drop_nulls()
        money = units.str.contains(f"^{CURRENCY}$").all()
        return 2 * read > len(cells) and (money or units.n_unique() <= 1)

    return any(map(numeric, samples)) or not any(map(len, samples))


def are_codes(sides: list[FileColumn]) -> bool:
    """Leading zeros, and more digits than a number can hold, mark a code."""
    text = [side.cells for side in sides if is_text(side.cells)]
    return any(cells.str.contains(r"^(0\d+|\d{19,})$").any() for cells in text) and not any(
        cells.str.contains(r"^-?\d+[.,]\d*[1-9]").any() for cells in text
    )


def read_as_numbers(side: FileColumn) -> None:
    cells = side.cells
    if not is_text(cells):
        side.readings = {"": cells}
        side.proves = "." if side.grid.reread else None
        return
    whole = cells.cast(pl.Int64, strict=False)
    side.readings = {"": whole}
    if not side.unread().any():
        return
    plain = cells.cast(pl.Float64, strict=False)
    side.readings = {"": plain}
    if not side.unread().any() and cells.str.contains(r"^-?0\.|\.(\d\d?|\d{4,})$|[eE]").any():
        side.proves = "."
        return
    numbers = read_numbers(cells)
    units = numbers.units.drop_nulls()
    side.unit = units.mode().sort()[0] if len(units) else None
    # A currency sign may be left off some cells; 5k beside 800 is another matter.
    optional = bool(side.unit and re.fullmatch(r"[^\w%]+|[A-Z]{3}", side.unit))
    if side.unit and not optional and 2 * len(units) < numbers.readings["."].count():
        side.unit = None
    other_unit = numbers.units.ne_missing(side.unit) & (
        numbers.units.is_not_null() | (not optional)
    )
    readings = {
        mark: r.set(other_unit & r.ne_missing(0), None) for mark, r in numbers.readings.items()
    }
    side.read_as(readings)
    if (whole.abs() > EXACT).any() and whole.count() == next(iter(side.readings.values())).count():
        side.readings = {"": whole}


def accept_numbers(sides: list[FileColumn], forced: str | None, notes: list[str]) -> bool:
    """Decide about cells that are not numbers: categories, missing values, or a question."""
    name = sides[0].name
    if len(units := sorted({side.unit for side in sides if side.unit})) > 1 and not forced:
        raise InputError(
            f"Column {name!r} is in {units[0]!r} in one file and {units[1]!r} in the other. "
            f"Convert one of them, or leave the column out with {option('ignore')}."
        )
    odd = [(side, rows) for side in sides if (rows := side.unread()).any()]
    if odd and not forced:
        words = pl.concat([side.cells.filter(rows).cast(pl.String) for side, rows in odd])
        values = pl.concat([next(iter(s.readings.values())).cast(pl.Float64) for s in sides])
        values = values.drop_nulls()
        whole = (values == values.round()).all()
        if whole and values.n_unique() <= FEW and (len(words) > 2 or len(values) > 2 * FEW):
            return False  # 0, 1, 2, 3+
        with_digits = words.str.contains(r"\d")
        code = words.filter(with_digits).str.contains(r"^[A-Za-z]+[-_/.]?\d+\w*$|^\d+[A-Z]{1,2}$")
        if (
            whole
            and with_digits.any()
            and (code.all() or words.n_unique() > len(values) / 10 + FEW)
        ):
            return False  # 536365, C536379
        for side, rows in odd:
            if (rows := rows & side.cells.cast(pl.String).str.contains(r"\d")).any():
                raise InputError(
                    f"{side.quote(rows)} is not a number like the others. Correct it, or use "
                    f"{option('numeric')} to read such cells as gaps, or {option('categorical')}."
                )
    for side, rows in odd:
        notes.append(
            f"{side.grid.where(rows.arg_true()[0])}: text among the numbers in {name!r} counts as "
            f"missing ({rows.sum():,} of {len(rows):,} cells)."
        )
    if units and not all(side.unit for side in sides):
        how = (
            "15% was read as 0.15" if units[0] == "%" else "the numbers were compared as they stand"
        )
        notes.append(f"Only one file writes a unit in {name!r}; {how}.")
    return True
