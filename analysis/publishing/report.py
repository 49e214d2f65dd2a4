"""A comparison as HTML, section by section. A section with nothing to show is empty."""

from collections import Counter
from collections.abc import Callable
from os import PathLike
from typing import Any

lazy from IPython.display import HTML, display

from analysis.adaptation.comparison.findings import Findings
from analysis.adaptation.comparison.wording import (
    DIFFERENT,
    anomaly_lines,
    basis,
    by_reason,
    difference_lines,
    severity_word,
)
from analysis.adaptation.harm import Measure, Segment
from analysis.adaptation.harm import wording as model
from analysis.adaptation.harm.findings import CANNOT_TELL
from analysis.adaptation.harm.measures import BIAS, CALIBRATION, OVERCONFIDENCE, RANKING, SPREAD
from analysis.detection.history import ROWS
from analysis.errors import option
from analysis.printing import listed
from analysis.publishing import charts, markup
from analysis.publishing.charts import SIDES, Chart, card, text
from analysis.publishing.markup import Cell, paragraph, points
from analysis.scoring.score import LEVELS

LEGEND = dict(zip(SIDES, ("Reference", "Current"), strict=True))
MEANINGS = {
    RANKING: "It is 1 for a perfect order of cases, and 0.5 for guesses.",
    CALIBRATION: "Above 0, the outcome is commoner than the scores say.",
    OVERCONFIDENCE: "Above 0, the model is right less often than it claims.",
    BIAS: "Above 0, the amounts are larger than predicted.",
    SPREAD: "The mean error that is left once the typical one is taken out.",
}
LEVEL_MEANINGS = (
    "Size runs from 0 (the same) to 1 (nothing in common), with chance taken out. A change beyond "
    "chance is significant from 0.1, low from 0.05, and otherwise negligible."
)


def write(result: Findings, path: str | PathLike[str]) -> None:
    old, new = map(text, result.names)
    markup.write(path, "Drift report", f"{new} against {old}", text(result.verdict), _whole(result))


def inline(result: Findings) -> str:
    return markup.inline(_whole(result))


def show(section: Callable[[Any], str], result: Any, empty: str = "Nothing to show.") -> None:
    """Display one section in a chapter, or these words if it is `empty`."""
    display(HTML(markup.scoped(section(result) or paragraph(empty))))


def _whole(result: Findings) -> str:
    parts = {title: section(result) for title, section in SECTIONS.items()}
    if len(result.advice) == 1:  # the banner has it
        del parts["What to do"]
    sections = "".join(f"<h2>{title}</h2>{html}" for title, html in parts.items() if html)
    return verdict(result) + _tally(result) + sections


def _tally(result: Findings) -> str:
    """Each column is counted once, under the worst that is true of it."""
    states = {
        "broken": [name for name in result.broken if name != ROWS],
        "unusual": [name for name in result.unusual if name != ROWS],
        "moved": [column.column for column in result.changed],
        "undecided": result.undecided,
        "with no change found": result.steady,
        "not compared": list(result.set_aside),
    }
    worst = Counter({name: k for k in reversed(states) for name in states[k]}.values())
    counts = {state: worst[state] for state in states if worst[state]}
    return markup.tally({"column" + "s" * (worst.total() != 1): worst.total(), **counts})


def verdict(result: Findings) -> str:
    tone = "unsure" if result.undecided and not result.drift else result.level
    harm = result.harm
    worse = harm is not None and (harm.hurt or any(measure.worse for measure in harm.measures))
    if harm and harm.basis == "measured" and harm.answer == CANNOT_TELL and tone == "none":
        tone = "unsure"
    tone = "low" if result.unusual and tone != "significant" else tone
    tone = "significant" if result.broken or worse else tone
    return markup.banner(tone, result.verdict, result.advice[0], basis(result))


def broken(result: Findings) -> str:
    return points(anomaly_lines(result)["Broken"])


def unusual(result: Findings) -> str:
    lines = anomaly_lines(result)["Unusual"]
    meaning = "These moved more than their own trend, seasons and wandering allow."
    return paragraph(meaning) + points(lines) if lines else ""


def changes(result: Findings) -> str:
    lines = [f"{c.column} ({severity_word(c.level)}): {c.description}" for c in result.changed]
    steady = paragraph(f"No change found in {listed(result.steady, 8)}.") if result.steady else ""
    figures = []
    for name, shape in result.plots.get("profiles", {}).items():
        if "edges" in shape:
            caption = "Share of rows at each value. The end bins hold any more extreme ones."
            chart = charts.histogram(shape["edges"], shape["shares"], f"{name}, before and after")
            if max(shape["missing"]) > 0.005:
                caption += " Missing: {:.0%} → {:.0%}.".format(*shape["missing"])
        else:
            chart, caption = charts.bars(shape["labels"], shape["shares"]), "Share of rows."
        figures.append(card(name, chart, caption))
    if result.differences:
        steady = paragraph(DIFFERENT + ":") + points(difference_lines(result)) + steady
    if figures and not (result.drift or result.undecided or result.anomalies):
        steady += paragraph("These differ most, but by no more than chance would give.")
    return points(lines) + steady + (markup.cards(figures, LEGEND) if figures else "")


def over_time(result: Findings) -> str:
    line, figures = result.plots.get("timeline", {}), []
    for name, track in line["series"].items() if line else ():
        sides = [
            [(x, *values) for x, values in zip(xs, side, strict=True) if values[1] is not None]
            for xs, side in zip(line["positions"], track["values"], strict=True)
        ]
        if not (heights := [y for side in sides for _, *values in side for y in values]):
            continue
        chart = Chart([0, len(line["labels"]) - 1], heights)
        for kind, side in zip(SIDES, sides, strict=True):
            xs, lows, middles, highs = zip(*side, strict=True) if side else [()] * 4
            chart.band(xs, lows, highs, kind)
            chart.line(xs, middles, kind)
            chart.dots(xs, middles, kind)
        caption = f"The {track['measure']}, by {line['name']}."
        ticks, shares = charts.some_ticks(line["labels"]), track["measure"].startswith("share")
        figures.append(card(name, chart.svg(f"{name}: {caption}", ticks, shares=shares), caption))
    return markup.cards(figures, LEGEND) if figures else ""


def segments(result: Findings) -> str:
    if result.by is None:
        return ""
    changed = [group for group in result.groups if group.columns]
    return paragraph(
        f"By {result.by}, {len(changed):,} of the {len(result.groups):,} segments found on both "
        "sides changed. A small segment can hide a change that a large one shows."
    ) + points(
        f"{g.group} ({g.level}; {g.rows_current:,} rows now): {', '.join(g.columns)}"
        for g in changed
    )


def harm(result: Findings) -> str:
    if result.harm is None:
        return paragraph(
            "Not known. Drift need not hurt a model: to find out, add its predictions and the "
            f"outcomes to the data, and name them with {option('score')} and {option('target')}."
        )
    found = result.harm
    parts = {
        "Where": points(dict.fromkeys(map(model.segment_line, found.hurt))),
        "Why": points(
            [*(model.cause_lines(found.why) if found.why else ()), *model.harmless_lines(found)]
        ),
        f"By {result.by}": _quality_by(found.by) if found.by else "",
    }
    measures = points(map(_measure_line, found.measures)) if found.basis == "measured" else ""
    return (
        paragraph(found.summary)
        + measures
        + "".join(f"<h3>{text(k)}</h3>{html}" for k, html in parts.items() if html)
    )


def _measure_line(m: Measure) -> str:
    low, high = (model.figure(m, end or 0) for end in (m.low, m.high))
    return (
        f"{m.name}{f' since {m.since}' * bool(m.since)}: {m.answer}. Allowing for chance, it "
        f"changed by between {low} and {high}. {MEANINGS.get(m.name, '')}"
    )


def _quality_by(segments: list[Segment]) -> str:
    def row(segment: Segment) -> list[str | Cell]:
        measure, rows = segment.measure, segment.rows_current
        sides = (Cell(model.figure(measure, v), v) for v in (measure.reference, measure.current))
        return [segment.values[0], measure.answer, *sides, measure.name, Cell(f"{rows:,}", rows)]

    headers = ["Segment", "Answer", "Before", "Now", "Measure", "Rows"]
    return markup.table(headers, list(map(row, segments)))


def advice(result: Findings) -> str:
    return points(result.advice)


def every_column(result: Findings) -> str:
    found, odd = {c.column: c for c in result.columns}, {a.column: a for a in result.anomalies}
    sketches = result.plots.get("sketches", {})

    def row(name: str) -> list[str | Cell]:
        column = found.get(name)
        if column and column.drift:
            moved = Cell(severity_word(column.level), 2 + LEVELS.index(column.level))
        elif name in result.undecided:
            moved = Cell("cannot tell", 1)
        else:
            moved = Cell("no", 0) if column else Cell("not compared", -1)
        state = Cell("broken", 2) if name in result.broken else Cell("unusual", 1)
        words = column.description if column else result.set_aside.get(name, "")
        words = (name in odd and odd[name].description) or result.differences.get(name) or words
        size = column.effect if column else -1
        return [
            name,
            state if name in odd else Cell("", 0),
            moved,
            Cell(f"{size:.3f}" * bool(column), size),
            Cell(charts.sketch(sketches.get(name, [])), size),
            words,
        ]

    names = dict.fromkeys([*odd, *found, *result.undecided, *result.set_aside])
    headers = ["Column", "State", "Moved", "Size", "Shape", "What changed"]
    legend = markup.legend(LEGEND) if sketches else ""
    return paragraph(LEVEL_MEANINGS) + legend + markup.table(headers, list(map(row, names)))


def blind_spots(result: Findings) -> str:
    return points(result.blind_spots)


def small_print(result: Findings) -> str:
    aside = [f"Not compared: {', '.join(v)} ({why})." for why, v in by_reason(result).items()]
    rate = f"The check is set to raise a false alarm at most {result.alpha * 100:g}% of the time."
    return points([*aside, *result.notes, rate])


SECTIONS: dict[str, Callable[[Findings], str]] = {
    "Broken": broken,
    "Unusual": unusual,
    "What to do": advice,
    "What changed": changes,
    "Over time": over_time,
    "By segment": segments,
    "Does it hurt?": harm,
    "Every column": every_column,
    "What this check cannot see": blind_spots,
    "Assumed or left out": small_print,
}
