"""What to do where a delivery overlaps the history. Unless that is plain, the user must say."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from driftbook.errors import InputError, option
from driftbook.tracking.delivery import Delivery
from driftbook.tracking.fragments import Fragment
from driftbook.tracking.matching import Match, beyond_coincidence, match

MOST_LISTED = 5  # slots in a refusal


@dataclass(frozen=True)
class Choices:
    append: bool = False
    replace: bool = False
    outcomes: bool = False  # the delivery has no new rows, and only brings outcomes


@dataclass(frozen=True)
class Step:
    """For one slot's rows or outcomes: what goes, and whether the delivery is taken."""

    counts: Counter[str] = field(default_factory=Counter)
    dropped: list[Fragment] = field(default_factory=list)
    taken: bool = False
    left_out: np.ndarray | None = None  # a mask of the delivered rows that other fragments keep


def steps_for(
    stored: dict[int, list[Fragment]], delivery: Delivery, choices: Choices, history_rows: int
) -> dict[int, tuple[Step, Step]]:
    """For each slot, a step for its rows and one for its outcomes; or an `InputError`."""
    rows = {slot: match(delivery, slot, old, of_outcomes=False) for slot, old in stored.items()}
    seen = history_rows + sum(each.delivered.count for each in rows.values())
    if not beyond_coincidence(rows.values(), least_chance=1 / seen):
        rows = {slot: each.as_coincidence() for slot, each in rows.items()}
    labelled = {
        slot: match(delivery, slot, old, of_outcomes=True, any_outcome=True)
        for slot, old in stored.items()
    }
    repeats_are_real = beyond_coincidence(labelled.values())

    steps, unclear_rows, unclear_outcomes = {}, {}, {}
    for slot, old in stored.items():
        had_rows = sum(each.count for each in old if not each.of_outcomes)
        unlabelled = had_rows - sum(each.count for each in old if each.of_outcomes)
        late = unlabelled > 0 and labelled[slot].delivered.count == rows[slot].delivered.count
        if (of_rows := _of_rows(rows[slot], choices, late=late)) is None:
            unclear_rows[slot] = rows[slot]
            continue
        did = of_rows.counts
        unlabelled += did["added"] + did["replacements"] - did["replaced"]
        outcomes = match(delivery, slot, old, of_outcomes=True)
        if did["replaced"] or (choices.replace and choices.outcomes):
            of_outcomes = _replacing_outcomes(outcomes, unlabelled)
        elif not (rows[slot].found or choices.outcomes):  # new rows have new outcomes
            of_outcomes = _adding_outcomes(outcomes.as_coincidence(), unlabelled)
        else:
            changed = labelled[slot].found > outcomes.found
            if rows[slot].others and not repeats_are_real:
                outcomes, changed = outcomes.as_coincidence(), False
            outcomes, unknown = _without_unknowns(outcomes, rows[slot], delivery)
            doubtful = outcomes.fresh and (changed or unknown) and not choices.append
            of_outcomes = None if doubtful else _adding_outcomes(outcomes, unlabelled)
            if of_outcomes is None and choices.replace:
                of_outcomes = _replacing_outcomes(outcomes, unlabelled)
        if of_outcomes is None:
            unclear_outcomes[slot] = outcomes, had_rows
        else:
            steps[slot] = of_rows, of_outcomes
    _refuse(delivery, unclear_rows, unclear_outcomes)
    return steps


def _of_rows(rows: Match, choices: Choices, *, late: bool) -> Step | None:
    """None if the user must choose. `late`: the rows may have come only for their outcomes."""
    if choices.outcomes:
        return Step()
    if choices.replace and rows.others and (rows.fresh or not late):
        counts = Counter(replaced=rows.stored, replacements=rows.delivered.count)
        return Step(counts, rows.overlapping, taken=True)
    if rows.others and not rows.fresh:
        return Step(Counter(known=rows.found))
    if rows.others and not choices.append:
        return None
    return _merging(rows, Counter(added=rows.fresh, known=rows.found))


def _without_unknowns(outcomes: Match, rows: Match, delivery: Delivery) -> tuple[Match, bool]:
    """The match, and whether some stored outcomes could come again without being recognised.

    Such outcomes give way if all of the slot's rows have come again, with at least as many.
    """
    unknown = [
        each
        for each in outcomes.others
        if not (each.fingerprint.lists_rows and each.kinds.keys() <= delivery.columns)
    ]
    all_rows = rows.contained and not rows.others
    if unknown and all_rows and outcomes.delivered.count >= outcomes.stored:
        return Match(outcomes.delivered, outcomes.overlapping, [], outcomes.known[:0]), False
    return outcomes, bool(unknown)


def _adding_outcomes(outcomes: Match, unlabelled: int) -> Step | None:
    """None if they are more than the rows that lack one."""
    if not outcomes.fresh:
        return Step()
    if outcomes.fresh > unlabelled:
        return None
    return _merging(outcomes, Counter(outcomes=outcomes.fresh))


def _replacing_outcomes(outcomes: Match, unlabelled: int) -> Step | None:
    """Rows that are sent without outcomes leave the stored ones alone, while those still fit."""
    count = outcomes.delivered.count
    if not count and unlabelled >= 0:
        return Step()
    if count > unlabelled + outcomes.stored:
        return None
    counts = Counter(outcomes=count, outcomes_replaced=outcomes.stored)
    return Step(counts, outcomes.overlapping, taken=count > 0)


def _merging(found: Match, counts: Counter[str]) -> Step:
    """The delivery stands in for the fragments that it contains, and repeats none of the others."""
    left_out = found.known if found.known.any() else None
    return Step(counts, found.contained, taken=True, left_out=left_out)


def _refuse(
    delivery: Delivery, rows: dict[int, Match], outcomes: dict[int, tuple[Match, int]]
) -> None:
    label, unit = delivery.plan.calendar.label, delivery.plan.unit
    append, replace = option("append", True), option("replace", True)
    if rows:
        listed = {
            slot: f"{each.stored:,} stored, {each.delivered.count:,} sent, {each.found:,} in both"
            for slot, each in rows.items()
        }
        what = "rows overlap stored ones"
        advice = f"Use {append} to add them, or {replace} to put them in place of the stored ones."
        if delivery.plan.target:
            advice += f" If they only bring outcomes, use {option('outcomes', True)}."
    elif outcomes:
        listed = {
            slot: f"{had:,} rows and {each.stored:,} outcomes stored, {each.delivered.count:,} sent"
            for slot, (each, had) in outcomes.items()
        }
        what = "outcomes outnumber the rows, or may repeat or change stored ones,"
        advice = (
            f"Send their rows first. Then use {append} if they are of other rows, "
            f"or {replace} to put them in place of the stored outcomes."
        )
    else:
        return
    some = "; ".join(f"{label(slot)} ({text})" for slot, text in list(listed.items())[:MOST_LISTED])
    if len(listed) > MOST_LISTED:
        some += f"; and {len(listed) - MOST_LISTED:,} more, up to {label(max(listed))}"
    where = f"{len(listed):,} {unit}{'s' * (len(listed) > 1)}"
    raise InputError(f"These {what} in {where}: {some}. The history is unchanged. {advice}")
