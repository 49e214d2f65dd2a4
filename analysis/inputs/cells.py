"""Numbers and dates as people spell them."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN)"
NUMBER = (
    rf"^(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{CURRENCY})? ?(?P<late>[-+(])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<power>[eE][-+]?[0-9]+)?(?P<minus>-)?"
    r" ?(?P<after>%|\p{Sc}|[\p{L}°][\p{L}/°23]{0,7})?(?P<close>\))?$"
)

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
DOTTED_MONTH = r"^(0[1-9]|1[0-2])\.(19|20)\d\d$"
_AMOUNT = r"\d+(?:\.\d+)?(?:e[-+]?\d+)?"
# 8:30 PM; 1 day, 2:03:04; 1.02:03:04; 1h 30m; 90 minutes; P1DT2H3M4S
DURATION = (
    rf"(?i)^(?P<minus>-)?P?(?:(?P<days>{_AMOUNT}) ?(?:d|(?P<word>days?)),? ?)?T?"
    r"(?:\+?(?:(?P<dotted>\d+)\.)?(?P<hour>\d{1,4}):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    rf"|(?:(?P<hours>{_AMOUNT}) ?h(?:ours?|rs?)?,? ?)?"
    rf"(?:(?P<minutes>{_AMOUNT}) ?m(?:inutes?|ins?)?,? ?)?"
    rf"(?:(?P<seconds>{_AMOUNT}) ?s(?:econds?|ecs?)?)?)$"
)
# Alone, 5m may be metres, 30s an age and 3D a film.
OTHER_THAN_DURATION = r"(?i)^-?P?[\d.]* ?[dms]?$|^P?T$"
PADDED_DASH = "\N{FIGURE DASH}"  # stands for " -  ", a spreadsheet's zero; a bare dash is a gap
ACCOUNTING_ZERO = rf"^(?:{CURRENCY} *-+|-+ *{CURRENCY}|{PADDED_DASH})$"
FURTHEST_AHEAD = 30  # years


@dataclass(frozen=True)
class Numbers:
    """Cells read as numbers under each decimal mark; null where a cell cannot be read so."""

    readings: dict[str, pl.Series]
    units: pl.Series


def read_numbers(text: pl.Series) -> Numbers:
    """Read currency signs, units, percentages, grouped digits and bracketed negatives."""
    plain = text.str.normalize("NFKC").str.replace_many(["−", "–", "’"], ["-", "-", "'"])
    zeroed = plain.str.replace(rf" *[-{PADDED_DASH}]+ *", "0")
    plain = zeroed.zip_with(plain.str.contains(ACCOUNTING_ZERO).fill_null(False), plain)
    parts = plain.str.extract_groups(NUMBER).struct.unnest()
    bracket = pl.col("open").is_not_null() | pl.col("late").eq_missing("(")
    negative = bracket | pl.any_horizontal(pl.col("sign", "late", "minus").eq_missing("-"))
    scale = pl.when(pl.col("after") == "%").then(pl.lit("e-2")).otherwise(pl.lit(""))
    infinite = plain.replace("∞", "inf").replace("-∞", "-inf").cast(pl.Float64, strict=False)
    readings = {}
    for mark, other in (".,", ",."):
        # Indian grouping, 12,34,567, has pairs before the last three digits.
        grouped = rf"[1-9]\d{{0,2}}([{other}' ]\d{{3}})+|[1-9]\d?(,\d\d)+[{other}]\d{{3}}"
        valid = pl.col("digits").str.contains(rf"^(\d*|{grouped})([{mark}]\d*)?$")
        digits = pl.col("digits").str.replace_all(f"[{other}' ]", "").str.replace(",", ".")
        value = (digits + pl.col("power").fill_null("") + scale).cast(pl.Float64, strict=False)
        signed = pl.when(negative).then(-value).otherwise(value)
        reading = parts.select(
            pl.when(valid & (bracket == pl.col("close").is_not_null())).then(signed)
        )
        readings[mark] = infinite.zip_with(
            infinite.is_infinite().fill_null(False), reading.to_series()
        )
    return Numbers(readings, parts.select(pl.coalesce("before", "after")).to_series())


def as_seconds_text(spans: pl.Series) -> pl.Series:
    """A format's own durations in a spelling that `read_hours` reads, so that all files agree."""
    return ((spans.dt.total_microseconds() / 1e6).cast(pl.String) + " seconds").alias(spans.name)


def read_hours(text: pl.Series) -> pl.Series:
    """Times of day and durations as hours."""
    parts = text.str.extract_groups(DURATION).struct.unnest()

    def amount(*names: str) -> pl.Expr:
        return pl.coalesce(names).cast(pl.Float64)

    half = pl.col("half").str.to_lowercase().replace_strict({"am": 0, "pm": 12}, default=None)
    hours = (amount("hour") % 12 + half).fill_null(amount("hour", "hours"))
    terms = [hours * 3600, amount("minute", "minutes") * 60, amount("second", "seconds")]
    days, within = amount("days", "dotted") * 86_400, pl.sum_horizontal(terms)
    sign = pl.when(pl.col("minus").is_null()).then(1).otherwise(-1)
    # Python writes an hour before nothing as "-1 day, 23:00:00".
    forward = pl.col("word").is_not_null() & pl.col("hour").is_not_null()
    seconds = sign * days.fill_null(0) + pl.when(forward).then(within).otherwise(sign * within)
    found = pl.when(pl.coalesce(days, *terms).is_not_null()).then(seconds.round(6) / 3600)
    return parts.select(found).to_series()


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
    return readings


def _in_their_century(dates: pl.Series, short_year: pl.Series, births: bool) -> pl.Series:
    """The year 55 is 1955 among births, or in any column that plainly reaches so far back."""
    today = datetime.now()
    ahead, years = short_year & (dates > today).fill_null(False), dates.dt.year().drop_nulls()
    distant = (years < 2000) | (years > today.year + FURTHEST_AHEAD)
    if not (ahead.any() and (births or 10 * distant.sum() > len(years))):
        return dates
    return dates.dt.offset_by("-100y").zip_with(ahead, dates)


def _first_fit(text: pl.Series, formats: list[str]) -> pl.Series:
    """Parse each layout of digits and letters once, with the first format that fits it."""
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
