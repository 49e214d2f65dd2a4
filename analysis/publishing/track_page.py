"""A track as HTML: the latest verdict, and a map of periods by columns whose rows open."""

from os import PathLike
from typing import Any

from analysis.adaptation.harm.findings import WORSE
from analysis.adaptation.tracking import wording
from analysis.adaptation.tracking.result import Track
from analysis.detection.history import ROWS
from analysis.publishing import charts, markup
from analysis.publishing.charts import Chart, card, text
from analysis.publishing.markup import paragraph, points

MOST_QUIET = 25  # columns with no finding, beyond which they are folded
LEGEND = {
    "significant": "Broken (tall)",
    "reference": "Unusual (short)",
    "unsure": "Too little past",
}
Marks = dict[int, dict[str, Any]]  # findings, by the number of their period


def write(track: Track, path: str | PathLike[str]) -> None:
    title = f"{text(track.name)}, {wording.unit(track)} by {wording.unit(track)}"
    markup.write(path, "Drift track", title, text(track.verdict), _whole(track))


def inline(track: Track) -> str:
    return markup.inline(_whole(track))


def _whole(track: Track) -> str:
    changes = wording.change_lines(track)
    parts = {
        "Every period": period_map(track),
        "Earlier findings": points(changes["Ended"]),
        "Changes that became normal": points(changes["Now normal"]),
        "Slow drift from the training period": slow_drift(track),
        "The model": model(track),
        "Assumed or left out": points(track.notes),
    }
    return verdict(track) + "".join(f"<h2>{k}</h2>{html}" for k, html in parts.items() if html)


def verdict(track: Track) -> str:
    record, changes = wording.latest(track), wording.change_lines(track)
    faults = [found["fault"] for found in record["findings"]]
    calm = "none" if record["forecast"] else "unsure"
    lines = [f"{state}: {line}" for state in ("New", "Continuing") for line in changes[state]]
    grave = any(faults) or wording.model_answer(track)[0] == WORSE
    tone = "significant" if grave else "low" if faults else calm
    return markup.banner(tone, track.verdict, wording.basis(track)) + points(lines)


def period_map(track: Track) -> str:
    marks: dict[str, Marks] = {name: {} for name in [ROWS, *track.columns]}
    for number, record in enumerate(track.records):
        for found in record["findings"]:
            marks[found["column"]][number] = found
    unjudged = [number for number, record in enumerate(track.records) if not record["forecast"]]
    # The latest trouble first.
    order = sorted(track.columns, key=lambda name: -max(marks[name], default=-1))
    rows = {name: _row(track, name, marks[name], unjudged) for name in [ROWS, *order]}
    quiet = [name for name in order if not marks[name]]
    hidden = "".join(rows.pop(name) for name in quiet) if len(quiet) > MOST_QUIET else ""
    more = markup.folded(f"{len(quiet):,} columns with no finding", hidden) if hidden else ""
    ends = "".join(f"<span>{track.records[at]['period']}</span>" for at in (0, -1))
    axis = f'<div class="axis"><span></span><div>{ends}</div></div>'
    body = f'<div class="map">{axis}{"".join(rows.values())}{more}</div>'
    return (
        paragraph("Time runs to the right. Open a row for its series.")
        + markup.legend(LEGEND)
        + body
    )


def _row(track: Track, name: str, marks: Marks, unjudged: list[int]) -> str:
    def bars(kind: str, numbers: list[int], top: int) -> str:
        path = "".join(f"M{number},{top}h1V4h-1z" for number in numbers)
        return f'<path class="{kind}" d="{path}"/>' if path else ""

    broken = [number for number, found in marks.items() if found["fault"]]
    drawn = bars("unsure", unjudged, 0) + bars("reference", sorted({*marks} - {*broken}), 2)
    label = f"broken in {len(broken)} periods, unusual in {len(marks) - len(broken)}"
    frame = f'viewBox="0 0 {len(track.records)} 4" preserveAspectRatio="none"'
    drawn += bars("significant", broken, 0)
    strip = f'<svg {frame} role="img" aria-label="{label}">{drawn}</svg>'
    lines = [wording.change_line(track, c) for c in track.plain["changes"] if c["column"] == name]
    summary = f"<summary><span>{text(name)}</span>{strip}</summary>"
    return f"<details>{summary}<div>{series(track, name, marks)}{points(lines)}</div></details>"


def series(track: Track, name: str, marks: Marks | None = None) -> str:
    if name == ROWS:
        rows = dict(enumerate(record["rows"] for record in track.records))
        return _line(track, "Rows", rows, "The number of rows.", marks)
    readings = {
        n: r["readings"][name] for n, r in enumerate(track.records) if name in r["readings"]
    }
    if not readings:
        return paragraph("No series: that takes six earlier periods, and ten rows in each.")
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
    track: Track,
    title: str,
    values: dict[int, float],
    caption: str,
    marks: Marks | None = None,
    band: tuple[tuple[float, ...], ...] = (),
    *,
    shares: bool = False,
) -> str:
    xs, ys = list(values), list(values.values())
    chart = Chart([0, len(track.records) - 1], [*ys, *(y for edge in band for y in edge)])
    if band:
        chart.band(xs, band[0], band[1], "reference")
    chart.line(xs, ys, "reference")
    marked = [number for number in marks or () if number in values]
    chart.dots(marked, [values[number] for number in marked], "current")
    ticks = charts.some_ticks([record["period"] for record in track.records])
    caption += " Dots are findings." * bool(marked)
    return card(title, chart.svg(f"{title}: {caption}", ticks, shares=shares), caption)


def slow_drift(track: Track) -> str:
    if track.training is None:
        return ""
    figures = []
    for row in track.plain["drift"][:6]:
        name, caption = row["column"], "The share of rows that have moved, beyond chance."
        sizes = {n: r["drift"][name] for n, r in enumerate(track.records) if name in r["drift"]}
        figures += [_line(track, name, sizes, caption, shares=True)] * (row["level"] != "none")
    opening = paragraph(f"The latest {wording.unit(track)} against {track.training}.")
    return opening + points(wording.drift_lines(track)) + markup.cards(figures, {})


def model(track: Track) -> str:
    figures = []
    worse: Marks = {number: {} for number, each in enumerate(track.answers) if each == WORSE}
    for name, key in track.measures.items():
        values = {n: r["quality"][key] for n, r in enumerate(track.records) if key in r["quality"]}
        figures.append(_line(track, name, values, "Of the rows whose outcome has arrived.", worse))
    return points(wording.quality_lines(track)) + markup.cards(figures, {}) if figures else ""
