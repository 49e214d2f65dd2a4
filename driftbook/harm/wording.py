"""What is found out about a model, in words."""

from driftbook.harm.findings import (
    CANNOT_TELL,
    NO_WORSE,
    WORSE,
    Cause,
    Harm,
    Measure,
    Part,
    Segment,
)
from driftbook.harm.measures import BIAS, ERROR, SPREAD
from driftbook.printing import listed

CAUSES = {
    "arrivals": "The cause is who arrives: the model does about as well as before on like rows, "
    "but more of the rows are hard ones.",
    "outcomes": "The cause is a change in how outcomes follow from the columns: the model does "
    "worse on rows that look as they did.",
    "both": "There are two causes: more of the rows are hard ones, and the model does worse on "
    "rows that look as they did.",
    "unclear": "These rows cannot tell whether the cause is who arrives, or how outcomes follow "
    "from the columns.",
}


def in_sentence(measure: Measure) -> str:
    return measure.name[0].lower() + measure.name[1:]


def figure(measure: Measure, value: float) -> str:
    if measure.name.startswith((ERROR, BIAS, SPREAD)):
        return f"{float(f'{value:.3g}'):z,.12g}"
    return f"{value:z.3f}"


def movement(measure: Measure) -> str:
    was, now = (figure(measure, value) for value in (measure.reference, measure.current))
    return f"{in_sentence(measure)} {was} → {now}"


def measured(harm: Harm, rows: int) -> str:
    whole = "; ".join(movement(measure) for measure in harm.measures if not measure.since)
    labelled = f"the {rows:,} current rows with outcomes"
    if late := [measure for measure in harm.measures if measure.since and measure.worse]:
        fall = "; ".join(map(movement, late))
        return f"The model does worse since {late[0].since}: {fall}. On all {labelled}: {whole}."
    overall = " overall" if harm.hurt else ""
    opening = {
        WORSE: "The model does worse",
        NO_WORSE: f"The model is no worse{overall}",
        CANNOT_TELL: f"Cannot tell whether the model is worse{overall}",
    }[harm.answer]
    return f"{opening} on {labelled}: {whole}.{_limits(harm)}"


def _limits(harm: Harm) -> str:
    main, doubts = harm.measures[0], [m for m in harm.measures if m.answer == CANNOT_TELL]
    if harm.answer == NO_WORSE and main.matters is not None:
        return f" A loss of {figure(main, main.matters)} in {in_sentence(main)} is ruled out."
    if harm.answer == WORSE:
        return ""
    if not doubts or doubts[0].possible is None:
        return " One of the outcomes is too rare to judge the ranking by."
    why = ", given how it wanders over time" if doubts[0].wanders else ""
    return (
        f" The loss in {in_sentence(doubts[0])} could be as large as "
        f"{figure(doubts[0], doubts[0].possible)}{why}; {labels_wanted(harm)} would settle it."
    )


def labels_wanted(harm: Harm) -> str:
    neediest = max(harm.measures, key=lambda measure: measure.labels_needed or 0)
    if not neediest.labels_needed:
        return "more labelled rows"
    return f"about {neediest.labels_needed:,} labelled rows a side" + (
        " from a longer time" if neediest.wanders else ""
    )


def estimated(measure: Measure, trials: int, *, cut: bool) -> str:
    name = in_sentence(measure).removesuffix(" (estimated)") + (" at a cut of 0.5" if cut else "")
    was, now = (figure(measure, value) for value in (measure.reference, measure.current))
    opening = (
        "Without current outcomes, nothing can show that the model is no worse. "
        f"Its {name} is estimated to go from {was} to {now}"
    )
    if measure.low is None or measure.high is None:
        return (
            f"{opening}. There is no interval: that takes a dated reference, recent and long "
            "enough to show how wrong such estimates have been."
        )
    low, high = (figure(measure, measure.reference + end) for end in (measure.low, measure.high))
    return (
        f"{opening} ({low} to {high}, by how wrong such estimates were in {trials} earlier "
        "stretches). A new kind of change could take it further."
    )


def segment_line(segment: Segment) -> str:
    share = f", {segment.share:.0%} of the loss" if segment.measure.worse else ""
    new = " (against all the reference, which has none)" if not segment.rows_reference else ""
    return (
        f"Where {segment} ({segment.rows_current:,} rows{share}): {segment.measure.answer}, "
        f"{movement(segment.measure)}{new}."
    )


def cause_lines(why: Cause) -> list[str]:
    def sized(part: Part) -> str:
        return f"{part.size:+z.3g} ({part.low:+z.2g} to {part.high:+z.2g})"

    split = (
        f"The {why.loss} went from {why.reference:.3g} to {why.current:.3g}: {sized(why.arrivals)} "
        f"from who arrives, and {sized(why.outcomes)} among like rows."
    )
    ranked = ", ".join(f"{part.name} {sized(part)}" for part in culprits(why))
    return [
        f"{CAUSES[why.kind]} {split}",
        *([f"Who arrives, by column: {ranked}."] if ranked else []),
    ]


def culprits(why: Cause) -> list[Part]:
    """The columns with a clear part in the rise, if who arrives has one."""
    least = why.arrivals.size / 20 if why.arrivals.low > 0 else float("inf")
    return [part for part in why.columns if part.low > 0 and part.size > least][:5]


def harmless_lines(harm: Harm) -> list[str]:
    return (
        [f"The drift in {listed(harm.harmless, 8)} is harmless to this model."]
        if harm.harmless
        else []
    )


def lines(harm: Harm) -> list[str]:
    """The answer, then where, then why."""
    segments = dict.fromkeys(map(segment_line, harm.hurt))
    return [
        harm.summary,
        *segments,
        *(cause_lines(harm.why) if harm.why else ()),
        *harmless_lines(harm),
    ]
