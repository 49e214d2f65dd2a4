"""From findings to a verdict, an action, and the limits of both."""

from dataclasses import replace

from analysis.adaptation.comparison.findings import Findings
from analysis.adaptation.comparison.result import Comparison
from analysis.adaptation.comparison.wording import listed, shortened
from analysis.adaptation.harm.quality import CALIBRATION
from analysis.errors import option
from analysis.inputs.pairing import Aside

ABSENT = "is absent"
FEW_ROWS = 200


def advised(result: Comparison, *, labelled: bool, dependent: bool) -> Comparison:
    """`labelled`: the current rows have outcomes. `dependent`: time or groups were allowed for."""
    steps = _check_data(result) + _tend_model(result)
    return replace(
        result,
        verdict=_verdict(result),
        action=steps[0][0],
        advice=[sentence for _, sentence in steps],
        blind_spots=_blind_spots(result, labelled, dependent),
    )


def _verdict(result: Findings) -> str:
    count = len(result.columns)
    matter = [column.column for column in result.changed if column.level != "none"]
    within = [group.group for group in result.groups if group.columns]
    size = "Significant drift" if result.level == "significant" else "Low drift"
    if result.undecided and not result.drift:
        verdict = (
            "Undecided: there are too few independent rows to tell drift from chance in "
            f"{listed(result.undecided)}."
        )
    elif not result.drift:
        verdict = "No drift found: the differences are no larger than chance would give."
    elif result.level == "none":
        verdict = "Negligible drift: the change is real, but too small to be likely to matter."
    elif matter:
        columns = f"{len(matter)} of {count} columns" if count > 1 else "the one column"
        enough = " enough to matter" if len(matter) < len(result.changed) else ""
        verdict = f"{size}: {columns} changed{enough} ({listed(matter)})."
    elif within:
        verdict = f"{size} within {result.by} {listed(within)}, though not in the rows as a whole."
    else:
        verdict = f"{size} or more: the table changed as a whole, though no one column stands out."
    if result.harm and any(measure.worse for measure in result.harm.measures):
        sure = result.harm.basis == "measured"
        verdict += " The model does worse." if sure else " The model probably does worse."
    if result.undecided and result.drift:
        verdict += f" Undecided for {listed(result.undecided)}."
    if lost := [name for name in result.broken if result.set_aside.get(name) == Aside.LOST]:
        verdict += f" The current data lacks {listed(lost)}."
    return verdict


def _check_data(result: Findings) -> list[tuple[str, str]]:
    """A broken export comes first: retraining on it would teach the model the fault."""
    changed = {c.column: c.suspect for c in result.changed if c.suspect and c.level != "none"}
    suspects: dict[str, list[str]] = {}
    for name, fault in (result.broken | changed).items():
        suspects.setdefault(fault, []).append(name)
    faults = [
        f"{shortened(first)} {fault}" + (f" (likewise {listed(others)})" if others else "")
        for fault, (first, *others) in suspects.items()
    ]
    sentence = f"Check the data at its source before changing any model: {'; '.join(faults)}."
    return [("check-data", sentence)] if faults else []


def _tend_model(result: Findings) -> list[tuple[str, str]]:
    harm = result.harm
    name_them = f" With {option('score')} and {option('target')}, this check does the measuring."
    worse = {measure.name for measure in harm.measures if measure.worse} if harm else set()
    if harm and harm.basis == "measured":
        if worse == {CALIBRATION}:
            return [("recalibrate", _RECALIBRATE)]
        if worse:
            return [("retrain", _RETRAIN)]
        if result.level != "none":
            return [("monitor", _KEEP)]
    elif harm and harm.label_shift and result.drift:
        return [("correct-prior", _CORRECT)]
    elif worse or result.level == "significant":
        return [("get-labels", _LABEL if harm else _LABEL + name_them)]
    elif result.level == "low":
        located = result.changed or any(group.columns for group in result.groups)
        return [("monitor", _WATCH if located else _UNLOCATED)]
    if result.undecided:
        return [("monitor", _GATHER.format(option("independent", True)))]
    few = _FEW if min(result.rows) < FEW_ROWS and not result.drift else ""
    return [("none", "The values compared call for no action. Check the next data too." + few)]


_RECALIBRATE = (
    "Recalibrate the scores on recent labelled rows. Their level is off, but the model orders "
    "cases about as well as before, and recalibration needs far fewer labels than retraining."
)
_RETRAIN = (
    "Retrain on recent labelled rows, and confirm on held-out ones that the new model is better. "
    "If the reference rows trained the model, compare again with rows that did not."
)
_KEEP = "Keep the model: its quality has not measurably fallen. Check again with the next labels."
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
_FEW = " With this few rows only a large change would show, so gather more if it matters."


def _blind_spots(result: Findings, labelled: bool, dependent: bool) -> list[str]:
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
        "Anything in the columns that were set aside.": bool(result.set_aside),
    }
    return [spot for spot, applies in spots.items() if applies]
