"""What `templates/comparison.html` shows of a comparison."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from driftbook.comparison.findings import Findings
from driftbook.harm import Measure
from driftbook.harm import wording as model
from driftbook.harm.findings import CANNOT_TELL
from driftbook.harm.measures import BIAS, CALIBRATION, OVERCONFIDENCE, RANKING, SPREAD
from driftbook.history import ROWS
from driftbook.report import charts
from driftbook.report import comparison_text as words
from driftbook.report.charts import SIDES, Chart, card
from driftbook.report.markup import Cell, macros
from driftbook.two_sample.levels import LEVELS

MEANINGS = {
    RANKING: "It is 1 for a perfect order of cases, and 0.5 for guesses.",
    CALIBRATION: "Above 0, the outcome is commoner than the scores say.",
    OVERCONFIDENCE: "Above 0, the model is right less often than it claims.",
    BIAS: "Above 0, the amounts are larger than predicted.",
    SPREAD: "The mean error that is left once the typical one is taken out.",
}


@dataclass(frozen=True)
class ComparisonPage:
    result: Findings

    def section(self, name: str = "whole") -> str:
        """The HTML of one of the template's macros."""
        return getattr(macros("comparison.html"), name)(self)

    @property
    def basis(self) -> str:
        return words.basis(self.result)

    @property
    def anomalies(self) -> dict[str, list[str]]:
        return words.anomaly_lines(self.result)

    @property
    def differences(self) -> list[str]:
        return words.difference_lines(self.result)

    @property
    def changes(self) -> list[str]:
        changed = self.result.changed
        return [f"{c.column} ({words.severity_word(c.level)}): {c.description}" for c in changed]

    @property
    def tone(self) -> str:
        """The banner's colour: a level, or "unsure"."""
        result, harm = self.result, self.result.harm
        worse = harm is not None and (harm.hurt or any(measure.worse for measure in harm.measures))
        if result.broken or worse:
            return "significant"
        tone = "unsure" if result.undecided and not result.drift else result.level
        if harm and harm.basis == "measured" and harm.answer == CANNOT_TELL and tone == "none":
            tone = "unsure"
        return "low" if result.unusual and tone != "significant" else tone

    @property
    def counts(self) -> dict[str, int]:
        """Each column is counted once, under the worst that is true of it."""
        result = self.result
        states = {
            "broken": [name for name in result.broken if name != ROWS],
            "unusual": [name for name in result.unusual if name != ROWS],
            "moved": [column.column for column in result.changed],
            "undecided": result.undecided,
            "with no change found": result.steady,
            "not compared": list(result.set_aside),
        }
        worst = Counter({name: k for k in reversed(states) for name in states[k]}.values())
        total = {"column" if worst.total() == 1 else "columns": worst.total()}
        return total | {state: worst[state] for state in states if worst[state]}

    @cached_property
    def profiles(self) -> list[str]:
        """A figure of each drawn column, before and after."""
        figures = []
        for name, shape in self.result.plots.get("profiles", {}).items():
            if "edges" in shape:
                caption = "Share of rows at each value. The end bins hold any more extreme ones."
                description = f"{name}, before and after"
                chart = charts.histogram(shape["edges"], shape["shares"], description)
                if max(shape["missing"]) > 0.005:
                    caption += " Missing: {:.0%} → {:.0%}.".format(*shape["missing"])
            else:
                chart, caption = charts.bars(shape["labels"], shape["shares"]), "Share of rows."
            figures.append(card(name, chart, caption))
        return figures

    @cached_property
    def timelines(self) -> list[str]:
        """A figure of each followed column, period by period."""
        line, figures = self.result.plots.get("timeline", {}), []
        for name, series in line["series"].items() if line else ():
            sides = [
                [(x, *values) for x, values in zip(xs, side, strict=True) if values[1] is not None]
                for xs, side in zip(line["positions"], series["values"], strict=True)
            ]
            if not (heights := [y for side in sides for _, *values in side for y in values]):
                continue
            chart = Chart([0, len(line["labels"]) - 1], heights)
            for colour, side in zip(SIDES, sides, strict=True):
                xs, lows, middles, highs = zip(*side, strict=True) if side else [()] * 4
                chart.band(xs, lows, highs, colour)
                chart.line(xs, middles, colour)
                chart.dots(xs, middles, colour)
            caption = f"The {series['measure']}, by {line['name']}."
            ticks, shares = charts.some_ticks(line["labels"]), series["measure"].startswith("share")
            picture = chart.svg(f"{name}: {caption}", ticks, shares=shares)
            figures.append(card(name, picture, caption))
        return figures

    @property
    def segments(self) -> list[str]:
        return [
            f"{g.group} ({g.level}; {g.rows_current:,} rows now): {', '.join(g.columns)}"
            for g in self.result.groups
            if g.columns
        ]

    @property
    def measures(self) -> list[str]:
        return list(map(_measure_line, self.result.harm.measures)) if self.result.harm else []

    @property
    def harm_lines(self) -> dict[str, list[str]]:
        if (harm := self.result.harm) is None:
            return {}
        causes = model.cause_lines(harm.why) if harm.why else []
        return {
            "Where": list(dict.fromkeys(map(model.segment_line, harm.hurt))),
            "Why": [*causes, *model.harmless_lines(harm)],
        }

    @property
    def quality_rows(self) -> list[list[str | Cell]]:
        rows: list[list[str | Cell]] = []
        for segment in self.result.harm.by if self.result.harm else ():
            measure, count = (
                segment.measure,
                Cell(f"{segment.rows_current:,}", segment.rows_current),
            )
            sides = (
                Cell(model.figure(measure, v), v) for v in (measure.reference, measure.current)
            )
            rows.append([segment.values[0], measure.answer, *sides, measure.name, count])
        return rows

    @property
    def column_rows(self) -> list[list[str | Cell]]:
        result = self.result
        found, odd = {c.column: c for c in result.columns}, {a.column: a for a in result.anomalies}
        sketches = result.plots.get("sketches", {})

        def row(name: str) -> list[str | Cell]:
            column = found.get(name)
            if column and column.drift:
                moved = Cell(words.severity_word(column.level), 2 + LEVELS.index(column.level))
            elif name in result.undecided:
                moved = Cell("cannot tell", 1)
            else:
                moved = Cell("no", 0) if column else Cell("not compared", -1)
            state = Cell("broken", 2) if name in result.broken else Cell("unusual", 1)
            said = column.description if column else result.set_aside.get(name, "")
            said = (name in odd and odd[name].description) or result.differences.get(name) or said
            size = column.effect if column else -1
            return [
                name,
                state if name in odd else Cell("", 0),
                moved,
                Cell(f"{size:.3f}" if column else "", size),
                Cell(charts.sketch(sketches.get(name, [])), size),
                said,
            ]

        return list(map(row, dict.fromkeys([*odd, *found, *result.undecided, *result.set_aside])))

    @property
    def small_print(self) -> list[str]:
        reasons, percent = words.by_reason(self.result), self.result.alpha * 100
        aside = [f"Not compared: {', '.join(names)} ({why})." for why, names in reasons.items()]
        rate = f"The check is set to raise a false alarm at most {percent:g}% of the time."
        return [*aside, *self.result.notes, rate]


def _measure_line(measure: Measure) -> str:
    low, high = (model.figure(measure, end or 0) for end in (measure.low, measure.high))
    since = f" since {measure.since}" if measure.since else ""
    return (
        f"{measure.name}{since}: {measure.answer}. Allowing for chance, it "
        f"changed by between {low} and {high}. {MEANINGS.get(measure.name, '')}"
    )
