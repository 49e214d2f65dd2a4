"""Whether a column holds numbers, and what to make of the cells in it that do not."""

import re

import polars as pl

from analysis.errors import InputError
from analysis.inputs.cells import ACCOUNTING_ZERO, CURRENCY, read_numbers
from analysis.inputs.sides import Side, is_text
from analysis.inputs.spellings import EXACT

FEW = 12  # distinct values that are as well compared as categories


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


def are_codes(sides: list[Side]) -> bool:
    """Leading zeros, and more digits than a number can hold, mark a code."""
    text = [side.cells for side in sides if is_text(side.cells)]
    return any(cells.str.contains(r"^(0\d+|\d{19,})$").any() for cells in text) and not any(
        cells.str.contains(r"^-?\d+[.,]\d*[1-9]").any() for cells in text
    )


def read_as_numbers(side: Side) -> None:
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


def accept_numbers(sides: list[Side], forced: str | None, notes: list[str]) -> bool:
    """Decide about cells that are not numbers: categories, missing values, or a question."""
    name = sides[0].name
    if len(units := sorted({side.unit for side in sides if side.unit})) > 1 and not forced:
        raise InputError(
            f"Column {name!r} is in {units[0]!r} in one file and {units[1]!r} in the other. "
            "Convert one of them, or leave the column out with --ignore."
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
                    "--numeric to read such cells as missing, --categorical or --ignore."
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
