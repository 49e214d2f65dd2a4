"""Give a column one type in all the files that have it, from the evidence in all of them."""

import re

import polars as pl

from analysis.inputs.cells import (
    DOTTED_MONTH,
    DURATION,
    OTHER_THAN_DURATION,
    PADDED_DASH,
    read_dates,
    read_hours,
)
from analysis.inputs.numeric import accept_numbers, are_codes, mostly_numbers, read_as_numbers
from analysis.inputs.sides import Side, is_text
from analysis.inputs.spellings import BIRTH, DATE_LIKE, MISSING, NEVER_A_VALUE

SAMPLE = 2_000
TRUTH = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}
TRUTH |= {"1.0": True, "0.0": False}


def read_column(sides: list[Side], forced: str | None, notes: list[str]) -> None:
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
        trial = [Side(side.grid, side.name) for side in sides]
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


def _truths(sides: list[Side], samples: list[pl.Series]) -> bool:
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


def _durations(sides: list[Side], samples: list[pl.Series]) -> bool:
    """As categories, 8:30 would be no nearer to 8:31 than to midnight."""
    if not _all_match(samples, f"{DURATION}|^0$") or _all_match(samples, OTHER_THAN_DURATION):
        return False
    for side in sides:
        side.readings = {"": read_hours(side.cells.cast(pl.String).replace("0", "0:00"))}
    return not any(side.unread().any() for side in sides)


def _dates(sides: list[Side], samples: list[pl.Series]) -> bool:
    # 10.2024 could be a number, but not beside 09.2024.
    months = _all_match(samples, DOTTED_MONTH) and not _all_match(samples, "^1")

    def dated(cells: pl.Series) -> bool:
        if not is_text(cells):
            return cells.dtype == pl.Datetime
        return months or 2 * cells.str.contains(DATE_LIKE).sum() > len(cells)

    if not any(map(dated, samples)) or _financial_years(samples):
        return False
    for side, sample in zip(sides, samples, strict=True):
        if side.cells.dtype == pl.Datetime:
            side.readings = {"": side.cells}
        elif dated(sample):
            side.read_as(_by_distinct(side.cells, births=bool(re.search(BIRTH, side.name))))
        else:  # a spreadsheet's day count, or 20240131
            count = side.cells.cast(pl.Float64, strict=False)
            serial = ((count - 25_569) * 86_400).round().cast(pl.Int64, strict=False) * 10**6
            packed = count.cast(pl.Int64, strict=False).cast(pl.String)
            packed = packed.str.to_datetime("%Y%m%d", strict=False, time_unit="us")
            is_serial = count.is_between(10_000, 80_000).fill_null(False)
            side.readings = {"": serial.cast(pl.Datetime("us")).zip_with(is_serial, packed)}
    if all(2 * side.unread().sum() > side.cells.count() for side in sides):
        for side in sides:
            side.proves = None
        return False
    return True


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


def _text(sides: list[Side]) -> None:
    columns = [_clean(side.grid.as_written(side.name)) for side in sides]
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
    for side, cells in zip(sides, columns, strict=True):
        side.readings, side.proves = {"": cells}, None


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
