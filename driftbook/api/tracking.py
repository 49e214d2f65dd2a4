"""From a table or files, and perhaps a history, to a `Track`."""

from collections.abc import Callable, Iterable
from dataclasses import replace as updated
from functools import partial
from os import PathLike
from typing import Any

import pandas as pd

from driftbook.errors import InputError, option, require_alpha
from driftbook.history import ROWS
from driftbook.parallel import one_blas_thread
from driftbook.printing import listed
from driftbook.report.track import Track
from driftbook.tables.headers import find
from driftbook.tables.pairing.privacy import withheld_note
from driftbook.tracking import records
from driftbook.tracking.about import About
from driftbook.tracking.delivery import Delivery
from driftbook.tracking.feeding import COUNTS, Receipt, feed
from driftbook.tracking.fragments import TimeBins
from driftbook.tracking.history_opening import is_writable, opened
from driftbook.tracking.overlaps import Choices
from driftbook.tracking.plan import Plan, plan_for_table
from driftbook.tracking.reading import Reading, in_pieces
from driftbook.tracking.schedule import Schedule, usual_length, without_strays
from driftbook.tracking.training import named_time_bins


def track(
    table: Any,
    *,
    time: str | None = None,
    every: str | int | None = None,
    target: str | None = None,
    score: str | list[str] | None = None,
    history: str | PathLike[str] | None = None,
    append: bool = False,
    replace: bool = False,
    outcomes: bool = False,
    forget: str | int | None = None,
    training: str | int | None = None,
    ignore: Iterable[str] = (),
    accept: Iterable[str] = (),
    categorical: Iterable[str] = (),
    numeric: Iterable[str] = (),
    show: Iterable[str] = (),
    alpha: float | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    scheduler: str | None = None,
    stage: Callable[[str], None] = lambda _: None,
) -> Track:
    """Judge every period of a table by the periods before it, as `driftbook track` does.

    Args:
        table: A frame, the path of a file or folder, or a list of paths. Files are read a piece
            at a time. None only reports on the `history`.
        time: The column of dates or period numbers. A date index, or else an obvious column, is
            used unasked.
        every: The period: hour, day, week, month, quarter or year, or a number of steps.
        target: The outcome, which may arrive late.
        score: A model's prediction of the outcome, or a list with a probability for each class.
        history: A file that keeps the summaries, and these settings, from run to run.
        append: Where these rows overlap stored ones, add those that are new.
        replace: Where these rows overlap stored ones, take their place.
        outcomes: The table only brings outcomes, for rows that are stored.
        forget: A period to remove from the history first.
        training: The period to measure slow drift from, such as "2013Q1" or "2013-01..2013-04".
        ignore: Columns to leave out.
        accept: Columns whose findings pass the gate, and may become the new normal.
        categorical: Columns to count as categories, whatever they look like.
        numeric: Columns to count as numbers, and any other cell in them as missing.
        show: Columns whose values may all be named.
        alpha: The chance of a false alarm in each period; 0.05 unless it is given or stored.
        decimal: The decimal mark, as for `read_table`.
        dates: The order of day and month, as for `read_table`.
        sheet: The worksheet, as for `read_table`.
        encoding: That of text files, as for `read_table`.
        scheduler: The address of a Dask scheduler, whose workers then read the pieces.
        stage: A function that is told what is being done.
    """
    require_alpha(0.05 if alpha is None else alpha)
    if append and replace:
        raise InputError(f"Choose one of {option('append', True)} and {option('replace', True)}.")
    if history is None and (outcomes or forget is not None):
        raise InputError(f"{option('outcomes' if outcomes else 'forget')} needs a history.")
    lists = {"ignore": ignore, "accept": accept, "show": show}
    lists |= {"categorical": categorical, "numeric": numeric}
    asked: dict[str, Any] = {
        k: [v] if isinstance(v, str) else list(map(str, v)) for k, v in lists.items()
    }
    asked |= {"every": every and str(every).lower(), "training": training and str(training)}
    asked["alpha"] = alpha
    spelling = {"decimal": decimal, "dates": dates, "encoding": encoding}

    changing = table is not None or forget is not None
    with opened(history, changing=changing) as kept, one_blas_thread():
        before, time_bins, notes = About.of(kept), TimeBins(kept), list[str]()
        about, receipt = before.updated(asked, spelling), Receipt()
        forgotten = {} if forget is None else _forget(str(forget), time_bins, before)
        name, pieces, index = in_pieces(table, about.reading.get("encoding"))
        arrived, seen = set[int](), frozenset[str]()
        if pieces:
            stage("Reading")
            time = time or (None if about.plan else index)
            stored = None if history is None else time_bins.columns
            options = about.reading | {"sheet": sheet}
            reading = Reading.of(pieces, about.settings, options, about.spellings, stored)

            def plan_for(frame: pd.DataFrame) -> Plan:
                length, patient = about.settings.every, history is not None
                return plan_for_table(
                    frame, about.plan, time, target, score, length, patient=patient
                )

            delivery = reading.delivery(about.plan, time, plan_for, scheduler, stage)
            _require_usable(delivery, outcomes=outcomes)
            choices = Choices(append, replace, outcomes)
            receipt = feed(time_bins, delivery, choices, partial(reading.again, delivery.plan))
            about = about.after(delivery, reading.spellings, only_outcomes=outcomes)
            notes = list(dict.fromkeys(reading.notes + _notes(delivery)))
            arrived, seen = set(delivery.reach), delivery.columns
            del delivery, reading
        if forgotten and not time_bins.rows:
            raise InputError("That is all that the history holds. Delete its file to start again.")
        if about.plan is None:
            raise InputError("There are no rows to follow.")
        receipt.changed |= forgotten.keys()
        receipt.counts["forgotten"] = sum(forgotten.values())
        plan = about.plan
        schedule = _schedule(plan, time_bins, about.settings.every, notes, kept=history is not None)
        settings = updated(about.settings, every=schedule.every)
        settings = settings.spelt_as([*before.columns, *plan.columns, *seen, ROWS])

        earlier = records.stored(kept) if settings.every == before.settings.every else {}
        same_rules = settings == before.settings and not about.retyped(before)
        valid = records.still_valid(earlier, schedule, receipt.changed) if same_rules else []
        judged = records.judge_remaining(
            valid, time_bins, schedule, plan, settings, about.names, stage
        )
        news = records.news(judged, earlier, schedule, receipt)
        arrivals, judged, more_news = about.arrivals.reported_in(judged, schedule, plan)
        updated(about, settings=settings, arrivals=arrivals).save(kept)

    if retyped := about.retyped(before):
        notes.append(
            f"The past of {listed(retyped)} was counted under another type, and is left out. "
            "Send the earlier rows again to restore it."
        )
    if not is_writable(history):
        notes.append("The history is read-only, so it keeps nothing of this run.")
    described = [(each["column"], each["description"]) for r in judged for each in r["findings"]]
    notes += withheld_note(described)
    doubtful = time_bins.rows.keys() - schedule.rows.keys()
    if schedule.barely_begun:
        doubtful |= set(schedule.members[-1].tolist())
        period, rows = judged[-1]["period"], judged[-1]["rows"]
        notes.append(f"The period from {period} has too few rows ({rows}) to be judged yet.")
    return Track(
        name,
        settings.every,
        plan.unit != "step",
        [column for column in plan.kinds if column not in settings.ignore],
        judged,
        news + more_news,
        settings.training,
        notes,
        {key: receipt.counts[key] for key in COUNTS} if changing and history is not None else {},
        settings.accept,
        list(map(str, find(asked["accept"], settings.accept))),
        [plan.target, *plan.scores] if plan.target else [],
        tested=not (arrived and arrived <= doubtful),
    )


def _forget(period: str, time_bins: TimeBins, about: About) -> dict[int, int]:
    """The rows removed from each time bin. A period's first day stands for all of it."""
    if about.plan is None:
        raise InputError("The history holds nothing to forget.")
    calendar = about.plan.calendar
    first, end = named_time_bins(period, calendar, "forget")
    if calendar.label(first) == period:
        edges = Schedule(calendar, about.settings.every, {first: 1}, {}).edges
        end = int(edges[1]) if edges[0] == first else end
    if not (gone := time_bins.forget(first, end)):
        raise InputError(f"The history has no rows in {period}.")
    return gone


def _require_usable(delivery: Delivery, *, outcomes: bool) -> None:
    plan = delivery.plan
    if not delivery.reach:
        raise InputError(f"The time column {plan.time[0]!r} is empty.")
    if outcomes and not {plan.target, *plan.scores} <= delivery.columns:
        raise InputError("A table of outcomes needs the time, the target and the score.")


def _notes(delivery: Delivery) -> list[str]:
    notes = []
    if delivery.undated:
        notes.append(
            f"Rows with no {delivery.plan.time[0]!r} ({delivery.undated:,}) were left out."
        )
    if delivery.unread:
        notes.append(
            f"The outcomes ({delivery.unread:,}) were too few or too alike to show what the scores "
            "mean, and were left out. Send them again with more."
        )
    return notes


def _schedule(
    plan: Plan, time_bins: TimeBins, every: str, notes: list[str], *, kept: bool
) -> Schedule:
    rows = without_strays(time_bins.rows)
    if not every:
        every = usual_length(plan.calendar, rows, kept=kept)
        length = f"a {every}" if plan.unit != "step" else every
        notes.append(
            f"The time is {', '.join(plan.time)}, and a period is {length} "
            f"({option('time')} and {option('every')} change that)."
        )
    if strays := sum(time_bins.rows.values()) - sum(rows.values()):
        notes.append(f"Rows dated far from all the others ({strays:,}) were left out.")
    return Schedule(
        plan.calendar, every, rows, {time_bin: time_bins.latest(time_bin) for time_bin in rows}
    )
