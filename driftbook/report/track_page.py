"""What `templates/track.html` shows of a track."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from driftbook.harm.findings import WORSE
from driftbook.history import ROWS
from driftbook.report import charts
from driftbook.report import track_text as words
from driftbook.report.charts import Chart, card
from driftbook.report.markup import macros
from driftbook.tracking.findings import TrackFindings


@dataclass(frozen=True)
class MapRow:
    """One column of the table, which is a row of the map. Periods are given by their numbers."""

    name: str
    broken: list[int]
    unusual: list[int]
    series: str  # a figure, or nothing
    lines: list[str]

    @property
    def findings(self) -> list[int]:
        return self.broken + self.unusual


@dataclass(frozen=True)
class TrackPage:
    track: TrackFindings
    verdict: str

    def section(self, name: str = "whole") -> str:
        """The HTML of one of the template's macros."""
        return getattr(macros("track.html"), name)(self)

    @property
    def basis(self) -> str:
        return words.basis(self.track)

    @cached_property
    def changes(self) -> dict[str, list[str]]:
        return words.change_lines(self.track)

    @property
    def open_changes(self) -> list[str]:
        return [
            f"{state}: {line}" for state in ("New", "Continuing") for line in self.changes[state]
        ]

    @property
    def tone(self) -> str:
        """The banner's colour: a level, or "unsure"."""
        findings = self.track.latest["findings"]
        if any(found["fault"] for found in findings) or self.track.model_answer[0] == WORSE:
            return "significant"
        if findings:
            return "low"
        return "none" if self.track.latest["forecast"] else "unsure"

    @cached_property
    def unjudged(self) -> list[int]:
        return [
            number for number, record in enumerate(self.track.records) if not record["forecast"]
        ]

    @cached_property
    def rows(self) -> list[MapRow]:
        """The row counts, and then the columns with the latest trouble first."""
        track = self.track
        is_fault: dict[str, dict[int, bool]] = {name: {} for name in [ROWS, *track.columns]}
        for number, record in enumerate(track.records):
            for found in record["findings"]:
                is_fault.setdefault(found["column"], {})[number] = bool(found["fault"])
        order = sorted(list(is_fault)[1:], key=lambda name: -max(is_fault[name], default=-1))
        return [
            MapRow(
                name,
                [number for number, fault in is_fault[name].items() if fault],
                [number for number, fault in is_fault[name].items() if not fault],
                _series(track, name, is_fault[name]),
                [
                    words.change_line(track, c)
                    for c in track.plain["changes"]
                    if c["column"] == name
                ],
            )
            for name in [ROWS, *order]
        ]

    @property
    def drift_lines(self) -> list[str]:
        return words.drift_lines(self.track)

    @property
    def drift_figures(self) -> list[str]:
        moved = [row["column"] for row in self.track.plain["drift"][:6] if row["level"] != "none"]
        caption = "The share of rows that have moved, beyond chance."
        return [
            _line(self.track, name, self._by_period("drift", name), caption, shares=True)
            for name in moved
        ]

    @property
    def model_lines(self) -> list[str]:
        return words.quality_lines(self.track)

    @cached_property
    def model_figures(self) -> list[str]:
        worse = [number for number, answer in enumerate(self.track.answers) if answer == WORSE]
        caption = "Of the rows whose outcome has arrived."
        return [
            _line(self.track, name, self._by_period("quality", key), caption, worse)
            for name, key in self.track.measures.items()
        ]

    def _by_period(self, part: str, key: str) -> dict[int, float]:
        return {n: r[part][key] for n, r in enumerate(self.track.records) if key in r[part]}


def _series(track: TrackFindings, name: str, marks: Collection[int]) -> str:
    if name == ROWS:
        rows = dict(enumerate(record["rows"] for record in track.records))
        return _line(track, "Rows", rows, "The number of rows.", marks)
    readings = {
        n: r["readings"][name] for n, r in enumerate(track.records) if name in r["readings"]
    }
    if not readings:
        return ""
    subject, is_share, *_ = readings[max(readings)]
    xs, lows, highs, values = zip(
        *((n, *r[2:]) for n, r in readings.items() if r[0] == subject), strict=True
    )
    # One very wide band must not flatten the rest.
    reach = sorted(high - low for low, high in zip(lows, highs, strict=True))[len(xs) // 2]
    lows = tuple(max(low, min(values) - reach) for low in lows)
    highs = tuple(min(high, max(values) + reach) for high in highs)
    caption = f"{subject[0].upper()}{subject[1:]}, within the band that its past allowed."
    return _line(
        track,
        name,
        dict(zip(xs, values, strict=True)),
        caption,
        marks,
        (lows, highs),
        shares=is_share,
    )


def _line(
    track: TrackFindings,
    title: str,
    values: dict[int, float],
    caption: str,
    marks: Collection[int] = (),
    band: tuple[tuple[float, ...], ...] = (),
    *,
    shares: bool = False,
) -> str:
    xs, ys = list(values), list(values.values())
    chart = Chart([0, len(track.records) - 1], [*ys, *(y for edge in band for y in edge)])
    if band:
        chart.band(xs, band[0], band[1], "reference")
    chart.line(xs, ys, "reference")
    marked = [number for number in marks if number in values]
    chart.dots(marked, [values[number] for number in marked], "current")
    ticks = charts.some_ticks([record["period"] for record in track.records])
    if marked:
        caption += " Dots are findings."
    return card(title, chart.svg(f"{title}: {caption}", ticks, shares=shares), caption)
