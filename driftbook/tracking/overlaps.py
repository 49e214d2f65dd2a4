"""What to do where a delivery overlaps the history. Unless that is plain, the user must say."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from driftbook.errors import InputError, option
from driftbook.history.calendars import clock_changes
from driftbook.tracking.delivery import Delivery
from driftbook.tracking.fragments import Fragment
from driftbook.tracking.matching import MANY_TWINS, Match, beyond_coincidence, match, twin_share

MOST_LISTED = 5  # time bins in a refusal


@dataclass(frozen=True)
class Choices:
    append: bool = False
    replace: bool = False
    outcomes: bool = False  # the delivery has no new rows, and only brings outcomes


@dataclass(frozen=True)
class Step:
    """For one time bin's rows or outcomes: what goes, and whether the delivery is taken."""

    counts: Counter[str] = field(default_factory=Counter)
    dropped: list[Fragment] = field(default_factory=list)
    taken: bool = False
    left_out: np.ndarray | None = None  # a mask of the delivered rows that other fragments keep


def steps_for(
    stored: dict[int, list[Fragment]],
    delivery: Delivery,
    choices: Choices,
    history_rows: dict[int, int],
) -> dict[int, tuple[Step, Step]]:
    """For each time bin, a step for its rows and one for its outcomes; or an `InputError`."""
    rows = _matched_rows(stored, delivery, history_rows)
    labelled = {
        time_bin: match(delivery, time_bin, old, of_outcomes=True, any_outcome=True)
        for time_bin, old in stored.items()
    }
    repeats_are_real = beyond_coincidence(labelled.values())
    many_twins = not repeats_are_real and twin_share(labelled.values()) > MANY_TWINS

    steps, unclear_rows, unclear_outcomes = {}, {}, {}
    for time_bin, old in stored.items():
        outcomes = match(delivery, time_bin, old, of_outcomes=True)
        changed = labelled[time_bin].found > outcomes.found
        had_rows = history_rows.get(time_bin, 0)
        unlabelled = had_rows - sum(each.count for each in old if each.of_outcomes)
        for_outcomes = outcomes.delivered.count == rows[time_bin].delivered.count
        innocent = (for_outcomes and (changed or unlabelled > 0)) or _starts_late(
            rows[time_bin], delivery.reach[time_bin][0]
        )
        if (of_rows := _of_rows(rows[time_bin], choices, innocent=innocent)) is None:
            unclear_rows[time_bin] = rows[time_bin]
            continue

        did = of_rows.counts
        unlabelled += did["added"] + did["replacements"] - did["replaced"]
        if did["replaced"]:
            of_outcomes = _replacing_outcomes(outcomes, unlabelled)
        elif not (rows[time_bin].found or choices.outcomes):  # new rows have new outcomes
            of_outcomes = _adding_outcomes(outcomes.as_coincidence(), unlabelled)
        else:
            doubtful = changed
            if rows[time_bin].others and not repeats_are_real:
                outcomes, doubtful = (
                    outcomes.as_coincidence(),
                    many_twins and labelled[time_bin].found > 0,
                )
            outcomes, unknown = _without_unknowns(outcomes, rows[time_bin], delivery)
            must_ask = outcomes.fresh and (doubtful or unknown) and not choices.append
            of_outcomes = None if must_ask else _adding_outcomes(outcomes, unlabelled)
            # Outcomes are stored as sums, so they can be replaced only all together.
            if not of_outcomes and choices.replace and outcomes.delivered.count >= outcomes.stored:
                of_outcomes = _replacing_outcomes(outcomes, unlabelled)
        if of_outcomes is None:
            unclear_outcomes[time_bin] = outcomes, had_rows
        else:
            steps[time_bin] = of_rows, of_outcomes
    _refuse(delivery, unclear_rows, unclear_outcomes)
    return steps


def _matched_rows(
    stored: dict[int, list[Fragment]], delivery: Delivery, history_rows: dict[int, int]
) -> dict[int, Match]:
    """Each time bin's match, without those that chance or a change of clocks explains."""
    rows = {
        time_bin: match(delivery, time_bin, old, of_outcomes=False)
        for time_bin, old in stored.items()
    }
    seen = sum(history_rows.values()) + sum(each.delivered.count for each in rows.values())
    if not beyond_coincidence(rows.values(), least_chance=1 / seen):
        rows = {time_bin: each.as_coincidence() for time_bin, each in rows.items()}
    # When the clocks go back, the next hour has the times of the last one.
    first = min(rows)
    if rows[first].others and not rows[first].found and first == max(history_rows):
        ends = delivery.reach[first][0], max(each.last for each in rows[first].others)
        if delivery.plan.unit != "step" and all("repeat" in clock_changes(end) for end in ends):
            rows[first] = rows[first].as_new()
    return rows


def _starts_late(rows: Match, start: float) -> bool:
    """Whether the stored rows that have not come are mostly from before the delivery's `start`.

    That is how an export of the last so many hours begins.
    """
    earlier = (
        f.count * (start - f.first) / (f.last - f.first) for f in rows.others if f.first < start
    )
    return sum(earlier) >= (rows.stored - rows.found) / 2


def _of_rows(rows: Match, choices: Choices, *, innocent: bool) -> Step | None:
    """None if the user must choose. `innocent`: sending only some rows need not disown the rest."""
    if choices.outcomes:
        return Step()
    if rows.is_subset and (innocent or not choices.replace):
        return Step(Counter(known=rows.found))
    if rows.others and choices.replace:
        counts = Counter(replaced=rows.stored, replacements=rows.delivered.count)
        return Step(counts, rows.overlapping, taken=True)
    if rows.others and not choices.append:
        return None
    return _merging(rows, Counter(added=rows.fresh, known=rows.found))


def _without_unknowns(outcomes: Match, rows: Match, delivery: Delivery) -> tuple[Match, bool]:
    """The match, and whether some stored outcomes could come again without being recognised.

    Such outcomes give way if all of the time bin's rows have come again, with at least as many.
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
    """Raise an `InputError` that lists the unclear time bins, if there are any."""
    label, unit = delivery.plan.calendar.label, delivery.plan.unit
    append, replace = option("append", True), option("replace", True)
    if rows:
        listed = {
            time_bin: f"{m.stored:,} stored, {m.delivered.count:,} sent, {m.found:,} in both"
            for time_bin, m in rows.items()
        }
        what = "rows overlap stored ones"
        advice = f"Use {append} to add them, or {replace} to put them in place of the stored ones."
        if delivery.plan.target:
            advice += f" If they only bring outcomes, use {option('outcomes', True)}."
    elif outcomes:
        listed = {
            time_bin: f"{had:,} rows and {m.stored:,} outcomes stored, {m.delivered.count:,} sent"
            for time_bin, (m, had) in outcomes.items()
        }
        what = "outcomes outnumber the rows, or may repeat or change stored ones,"
        advice = (
            f"If they are of other stored rows, use {append}. To correct outcomes, "
            f"send all that each {unit} has, with {replace}."
        )
    else:
        return
    some = "; ".join(
        f"{label(time_bin)} ({text})" for time_bin, text in list(listed.items())[:MOST_LISTED]
    )
    if len(listed) > MOST_LISTED:
        some += f"; and {len(listed) - MOST_LISTED:,} more, up to {label(max(listed))}"
    where = f"{len(listed):,} {unit}{'s' if len(listed) > 1 else ''}"
    raise InputError(f"These {what} in {where}: {some}. The history is unchanged. {advice}")
