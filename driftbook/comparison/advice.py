"""From findings to a verdict, an action, and the limits of both."""

from dataclasses import replace

from driftbook.comparison.anomalies import ABSENT
from driftbook.comparison.findings import Findings
from driftbook.errors import option
from driftbook.harm import Harm
from driftbook.harm.findings import NO_WORSE, WORSE
from driftbook.harm.measures import BIAS, ERROR, LEVELS
from driftbook.harm.wording import culprits, labels_wanted
from driftbook.history import ROWS
from driftbook.printing import listed, shortened
from driftbook.tables.pairing import Aside

FEW_ROWS = 200
LOCAL = 1 / 3  # of the rows


def advised(result: Findings, *, labelled: bool, dependent: bool) -> Findings:
    """`labelled`: the current rows have outcomes. `dependent`: time or groups were allowed for."""
    # Retraining on a broken export would teach the model the fault.
    steps = [("check-data", _check_data(result))] if result.broken else _tend_model(result)
    if result.harm and result.harm.basis == "estimated" and steps[0][0] in ("none", "monitor"):
        steps.append(("get-labels", _UNSEEN))
    return replace(
        result,
        verdict=_verdict(result),
        action=steps[0][0],
        advice=[sentence for _, sentence in steps],
        blind_spots=_blind_spots(result, labelled, dependent),
    )


def _verdict(result: Findings) -> str:
    """The worst answer first: broken, then a worse model, then moved or unusual."""
    faults = [_fault(name, fault) for name, fault in result.broken.items()]
    more = f"; and {len(faults) - 2} more" if len(faults) > 2 else ""
    sentences = [f"Broken: {'; '.join(faults[:2])}{more}."] if faults else []
    odd = [name for name in result.unusual if name not in result.broken]
    unusual = [f"Unusual for this table: {listed(odd)}."] if odd else []
    model = _of_model(result.harm, drift=result.drift) if result.harm else []
    if result.harm and result.harm.worse_anywhere:
        sentences, model = sentences + model, []
    if result.level != "none" or not (faults or odd):
        sentences.append(_movement(result))
    sentences += unusual + model
    if result.differences and (result.drift or faults or odd):
        sentences.append(f"{_differs(result)}, perhaps by its usual wandering.")
    elif result.undecided and result.drift:
        sentences.append(f"Undecided for {listed(result.undecided)}.")
    return " ".join(sentences)


def _of_model(harm: Harm, *, drift: bool) -> list[str]:
    """The verdict's sentences on the model."""
    where = f"where {shortened(repr(harm.hurt[0]), 80)}" if harm.hurt else ""
    if harm.answer == WORSE:
        start = harm.measures[-1].since  # measures of the latest rows alone come last
        since = f" since {start}" if start else ""
        above_all = f", above all {where}" if _local(harm) else ""
        return [f"The model does worse{since}{above_all}."]
    if harm.hurt:
        return [f"The model does worse {where}."]
    if harm.basis != "measured":
        return ["The model probably does worse."] if any(m.worse for m in harm.measures) else []
    if harm.answer == NO_WORSE:
        return ["The model is no worse."] if drift else []
    return ["Cannot tell whether the model is worse."]


def _local(harm: Harm) -> bool:
    """Whether a few rows bear most of the loss."""
    rows = sum(segment.share_of_rows for segment in harm.where)
    return rows < LOCAL and sum(segment.share for segment in harm.where) > 0.5


def _fault(name: str, fault: str) -> str:
    if fault == ABSENT:
        return f"the current data lacks {shortened(name)}"
    return f"{'the rows' if name == ROWS else shortened(name)} {fault}"


def _differs(result: Findings) -> str:
    name, words = next(iter(result.differences.items()))
    return f"The column {shortened(name)} differs widely ({words})"


def _movement(result: Findings) -> str:
    """The verdict's sentence on drift."""
    count = len({*(column.column for column in result.columns), *result.undecided})
    matter = [column.column for column in result.changed if column.level != "none"]
    within = [group.group for group in result.groups if group.columns]
    size = "Significant drift" if result.level == "significant" else "Low drift"
    if result.undecided and not result.drift:
        calm = " Nothing is unusual for this table." if result.past else ""
        if result.differences:
            return f"{_differs(result)}; undecided whether that is drift or its wandering.{calm}"
        names = listed(result.undecided)
        return f"Undecided: there are too few independent rows to judge {names}.{calm}"
    if not result.drift:
        return "No drift found: the differences are no larger than chance would give."
    if result.level == "none":
        if result.harm and result.harm.worse_anywhere:
            return "Negligible drift in the columns."
        return "Negligible drift: the change is real, but too small to be likely to matter."
    if matter:
        columns = f"{len(matter)} of {count} columns" if count > 1 else "the one column"
        enough = " enough to matter" if len(matter) < len(result.changed) else ""
        return f"{size}: {columns} changed{enough} ({listed(matter)})."
    if within:
        return f"{size} within {result.by} {listed(within)}, though not in the rows as a whole."
    return f"{size} or more: the table changed as a whole, though no one column stands out."


def _check_data(result: Findings) -> str:
    names = listed(["the rows" if name == ROWS else name for name in result.broken], 8)
    return (
        f"Check the data at its source, starting with {names}, and compare again before changing "
        "any model. If the change is intended, use a reference that has it."
    )


def _tend_model(result: Findings) -> list[tuple[str, str]]:
    """The action and the advice that the model's results call for."""
    harm = result.harm
    name_them = f" With {option('score')} and {option('target')}, this check does the measuring."
    worse = {measure.name for measure in harm.measures if measure.worse} if harm else set()
    if harm and harm.basis == "measured":
        if harm.answer != NO_WORSE or harm.hurt:
            return _remedies(harm)
        if result.level != "none":
            return [("monitor", _KEEP)]
    elif harm and harm.label_shift and result.drift:
        return [("correct-prior", _CORRECT)]
    elif worse or result.level == "significant":
        return [("get-labels", _LABEL if harm else _LABEL + name_them)]
    elif result.unusual:
        return [("check-data", _EXPLAIN.format(listed(result.unusual)))]
    elif result.level == "low":
        located = result.changed or any(group.columns for group in result.groups)
        return [("monitor", _WATCH if located else _UNLOCATED)]
    if result.undecided:
        gather = _LARGE if result.past and result.differences else _GATHER
        return [("monitor", gather.format(option("independent", True)))]
    few = _FEW if min(result.rows) < FEW_ROWS and not result.drift else ""
    return [("none", "The values compared call for no action. Check the next data too." + few)]


def _remedies(harm: Harm) -> list[tuple[str, str]]:
    """For a model that is worse, or may be. The remedy follows the cause."""
    places = ", and where ".join(map(repr, (harm.where or harm.hurt)[:3]))
    if harm.answer != WORSE:
        doubt = _UNSURE.format(labels_wanted(harm))
        return [("retrain", _LOCAL.format(places)) if places else ("get-labels", doubt)]
    judged = [m for m in harm.measures if m.since == harm.measures[-1].since]
    # A bias raises the error too, so there it is the spread that says whether more is wrong.
    biased = any(m.name == BIAS and m.worse for m in judged)
    core = {m.answer for m in judged if m.name not in (*LEVELS, *([ERROR] if biased else []))}
    if harm.why and harm.why.kind == "arrivals":
        names = listed([part.name for part in culprits(harm.why)]) or "the columns that moved"
        return [("get-labels", _HARDER.format(names))]
    if _local(harm):
        return [("retrain", _LOCAL.format(places))]
    if WORSE in core:
        return [
            (
                "retrain",
                (_RELEARN if harm.why is not None and harm.why.kind != "unclear" else "")
                + _RETRAIN,
            )
        ]
    if core == {NO_WORSE}:
        return [("recalibrate", _SHIFT if biased else _RECALIBRATE)]
    return [("get-labels", _LEVEL_OFF.format(labels_wanted(harm)))]


_RECALIBRATE = (
    "Recalibrate the scores on recent labelled rows. Their level is off, but the model orders "
    "cases about as well as before, and recalibration needs far fewer labels than retraining."
)
_SHIFT = (
    "Correct the predictions by their recent bias. Their level is off, but their errors are spread "
    "no more widely than before."
)
_RELEARN = "The old rows no longer teach the right answers. "
_RETRAIN = (
    "Retrain on recent labelled rows, and confirm on held-out ones that the new model is better. "
    "If the reference rows trained the model, compare again with rows that did not."
)
_LOCAL = (
    "Find out what changed where {}. If those rows are sound, retrain with recent ones among the "
    "training rows, and confirm on that segment that the new model is better."
)
_HARDER = (
    "Label more rows of the kinds that have become common (see {}), or give them more weight in "
    "training. They were always hard for this model, so retraining alone may not help."
)
_UNSURE = "Get more labels before deciding anything about the model: {}."
_UNSEEN = "That does not vouch for the model: label a random sample of current rows to measure it."
_LEVEL_OFF = (
    "The level of the predictions is off, and these labels cannot tell whether more is wrong. "
    "Before choosing a remedy, get {}."
)
_KEEP = "Keep the model: a loss that matters is ruled out. Check again with the next labels."
_CORRECT = (
    "The rows look like the old classes in new proportions. Correct the scores for the new "
    "proportions, which needs no labels, and confirm when labels arrive."
)
_LABEL = (
    "If a model uses these columns, label a random sample of current rows and measure it before "
    "retraining: a large change can be harmless."
)
_WATCH = "Watch the next data for a trend. A change of this size seldom justifies retraining."
_UNLOCATED = (
    "Check the next data too. The change may lie in how several columns go together, where its "
    "size cannot be measured, so test any model that uses them on current rows."
)
_GATHER = (
    "Compare more rows, more groups or a longer reference period. Where time or groups were "
    "allowed for, {} asks only whether these two sets of rows differ."
)
_EXPLAIN = "Find out what happened to {}: the cause may be in the world or in the pipeline."
_LARGE = (
    "No fault was found. A model trained on the reference alone still meets different "
    "values now, as in another season, so measure it on current rows. {} asks only whether these "
    "two sets of rows differ."
)
_FEW = " With this few rows only a large change would show, so gather more if it matters."


def _blind_spots(result: Findings, labelled: bool, dependent: bool) -> list[str]:
    """Sentences on what this comparison could not have seen."""
    largest = max((c.effect_high for c in result.columns if not c.drift), default=0)
    spots = {
        "A change in how outcomes follow from the columns. Without current outcomes, "
        "a model can fail while every column looks the same.": not labelled,
        "The cause. A new season, a new kind of customer and a broken export can look alike.": True,
        "Whether the reference was right. A fault in both tables is no change.": True,
        "Rows that belong together. Each row was taken as a separate case; several rows for one "
        f"customer or one day make alarms too frequent unless {option('group')} or "
        f"{option('time')} names the column.": not dependent,
        "A change confined to a small part of the rows, or opposite changes that cancel. Look "
        f"within segments with {option('by')}.": result.by is None,
        "Moderate changes in the columns reported as unchanged: there are too few independent "
        "rows to rule them out.": largest >= 0.1,
        "Whether a change is usual for this table. That takes dates, and a reference that is "
        "earlier and covers at least seven periods.": not result.past,
        "Changes in the columns that were set aside, other than missing values, a new length of "
        "text or a shifted clock.": any(why != Aside.TOO_SLOW for why in result.set_aside.values()),
    }
    return [spot for spot, applies in spots.items() if applies]
