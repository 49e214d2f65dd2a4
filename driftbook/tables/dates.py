"""Dates as people spell them, in a file or in a frame."""

from datetime import datetime

import polars as pl

DAYS = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %B %Y",
    "%d-%B-%y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
]
MONTHS = ["%Y-%m", "%Y/%m", "%m/%Y", "%m.%Y", "%B %Y", "%B-%Y", "%B-%y"]
TIMES = ["", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S%.f%#z", " %H:%M%#z"]
ORDERS = {
    "day-first": ["%d/%m/%y", "%d/%m/%Y", "%d-%m-%y", "%d-%m-%Y", "%d.%m.%y", "%d.%m.%Y"],
    "month-first": ["%m/%d/%y", "%m/%d/%Y", "%m-%d-%y", "%m-%d-%Y"],
}
NUMBER_FORMATS = {  # the range of each way to write a date as a number
    "spreadsheet": (1e4, 8e4),
    "yyyymmdd": (19e6, 21e6),
    "unix seconds": (1e9, 3e9),
    "unix milliseconds": (1e12, 3e12),
}
FURTHEST_AHEAD = 30  # years


def read_dates(text: pl.Series, *, births: bool = False) -> dict[str, pl.Series]:
    """Cells read as dates with the day first and with the month first; zones become UTC."""
    text = text.str.replace(r"(\d)T(\d)", "$1 $2").str.replace(r" ?(Z|UTC)$", "+00:00")
    text = text.str.replace(r"(?i)\bsept\b", "Sep")
    common = _first_fit(text, [day + time for time in TIMES for day in DAYS] + MONTHS)
    rest = text.set(common.is_not_null(), None)
    short_year = ~text.str.contains(r"^[^:]*\d{4}").fill_null(True)
    readings = {}
    for order, days in ORDERS.items():
        dates = common.fill_null(_first_fit(rest, [day + time for time in TIMES for day in days]))
        readings[order] = _in_their_century(dates, short_year, births)
    # A rare format can miss the sample that it is tried on, so what is left has another turn.
    day_first, month_first = readings.values()
    unread = text.set(day_first.is_not_null() | month_first.is_not_null(), None)
    if 0 < unread.count() < text.count():
        again = read_dates(unread, births=births)
        readings = {order: dates.fill_null(again[order]) for order, dates in readings.items()}
    return readings


def zone_offsets(cells: pl.Series) -> pl.Series:
    """How far each cell's clock is ahead of UTC; 0 where it has no zone."""
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        return (cells.dt.base_utc_offset() + cells.dt.dst_offset()).cast(pl.Duration("us"))
    minutes = pl.zeros(len(cells), pl.Int64, eager=True)
    if cells.dtype == pl.String and cells.str.contains(r":.*[+-]").any():
        parts = cells.str.extract_groups(r":[\d.]+ ?(?<sign>[+-])(?<h>\d\d):?(?<m>\d\d)?$").struct
        size = 60 * parts["h"].cast(pl.Int64) + parts["m"].cast(pl.Int64).fill_null(0)
        minutes = (size * (parts["sign"] + "1").cast(pl.Int64)).fill_null(0)
    return (minutes * 60 * 10**6).cast(pl.Duration("us"))


def _in_their_century(dates: pl.Series, short_year: pl.Series, births: bool) -> pl.Series:
    """The year 55 is 1955 among births, or in any column that plainly reaches so far back."""
    today = datetime.now()
    ahead, years = short_year & (dates > today).fill_null(False), dates.dt.year().drop_nulls()
    distant = (years < 2000) | (years > today.year + FURTHEST_AHEAD)
    if not (ahead.any() and (births or 10 * distant.sum() > len(years))):
        return dates
    return dates.dt.offset_by("-100y").zip_with(ahead, dates)


def _first_fit(text: pl.Series, formats: list[str]) -> pl.Series:
    """Parse each cell with the first format that fits it, and leave the rest null.

    A format is first tried on a sample of the unparsed cells, and skipped if it fits none.
    """
    dates = pl.repeat(None, len(text), dtype=pl.Datetime("us"), eager=True)
    for form in formats:
        rest = (dates.is_null() & text.is_not_null()).arg_true()
        if rest.is_empty():
            break
        trial = rest.gather_every(len(rest) // 200 + 1)
        if _parse(text.gather(trial), form).is_not_null().any():
            dates = dates.scatter(rest, _parse(text.gather(rest), form))
    return dates


def _parse(text: pl.Series, form: str) -> pl.Series:
    if "%d" not in form:
        text, form = "1|" + text, "%d|" + form
    dates = text.str.to_datetime(form, strict=False, time_unit="us").dt.replace_time_zone(None)
    # %Y would take the 31 of 31-01-24 for a year.
    return dates.set((dates.dt.year() < 1000).fill_null(False), None)


def number_format(low: float, high: float) -> str | None:
    """Which of `NUMBER_FORMATS` could give dates from `low` to `high`."""
    return next((name for name, (a, b) in NUMBER_FORMATS.items() if a <= low <= high <= b), None)


def from_numbers(numbers: pl.Series, form: str) -> pl.Series:
    """Floats in one of `NUMBER_FORMATS` as dates; null where they are none."""
    if form == "yyyymmdd":
        text = numbers.cast(pl.Int64, strict=False).cast(pl.String)
        return text.str.to_datetime("%Y%m%d", strict=False, time_unit="us")
    if form == "spreadsheet":
        numbers = ((numbers - 25_569) * 86_400).round()  # 1970 is day 25,569
    microseconds = numbers * (1e3 if form == "unix milliseconds" else 1e6)
    return microseconds.round().cast(pl.Int64, strict=False).cast(pl.Datetime("us"))
