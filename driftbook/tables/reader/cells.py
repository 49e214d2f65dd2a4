"""Numbers and dates as people spell them."""

from dataclasses import dataclass

import polars as pl

CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN)"
NUMBER = (
    rf"^(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{CURRENCY})? ?(?P<late>[-+(])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<power>[eE][-+]?[0-9]+)?(?P<minus>-)?"
    r" ?(?P<after>%|\p{Sc}|[\p{L}°][\p{L}/°23]{0,7})?(?P<close>\))?$"
)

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
