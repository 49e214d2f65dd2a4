"""From a table or files, and perhaps a history, to a `Track`."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from os import PathLike
from typing import Any

from analysis.adaptation.tracking import records
from analysis.adaptation.tracking.feeding import feed, feeding_notes
from analysis.adaptation.tracking.plan import Plan, Settings, delivered, planned
from analysis.adaptation.tracking.result import Track
from analysis.adaptation.tracking.schedule import Schedule, usual_length, without_strays
from analysis.detection.history import ROWS
from analysis.errors import InputError, option, require_alpha
from analysis.inputs import history_file
from analysis.inputs.headers import find
from analysis.parallel import one_blas_thread
from analysis.publishing.deliveries import in_pieces, read, with_the_rest


def track(
    table: Any,
    *,
    time: str | None = None,
    every: str | int | None = None,
    target: str | None = None,
    score: str | list[str] | None = None,
    history: str | PathLike[str] | None = None,
    append: bool = False,
    training: str | int | None = None,
    ignore: Iterable[str] = (),
    accept: Iterable[str] = (),
    categorical: Iterable[str] = (),
    alpha: float | None = None,
    scheduler: str | None = None,
    stage: Callable[[str], None] = lambda _: None,
    **spelling: Any,
) -> Track:
    """Judge every period of a table by the periods before it, as `driftbook track` does.

    Args:
        table: A frame, the path of a file or folder, or a list of paths. Files are read a piece
            at a time. None only reports on the `history`.
        time: The column of dates or period numbers. An obvious one is used unasked.
        every: The period: hour, day, week, month, quarter or year, or a number of steps.
        target: The outcome, which may arrive late.
        score: A model's prediction of the outcome, or a list with a probability for each class.
        history: A file that keeps the summaries, and these settings, from run to run.
        append: Add these rows to any that are stored for the same days.
        training: The period to measure slow drift from, such as "2013Q1" or "2013-01..2013-04".
        ignore: Columns to leave out.
        accept: Columns whose lasting faults may become the new normal.
        categorical: Columns to count as categories, whatever they look like.
        alpha: The chance of a false alarm in each period; 0.05 unless it is given or stored.
        scheduler: The address of a Dask scheduler, whose workers then read the pieces.
        stage: A function that is told what is being done.
        spelling: `numeric`, `decimal`, `dates`, `sheet` and `encoding`, as for `read_table`.
    """
    require_alpha(0.05 if alpha is None else alpha)
    lists = {"ignore": ignore, "accept": accept, "categorical": categorical}
    asked: dict[str, Any] = {
        k: [v] if isinstance(v, str) else list(map(str, v)) for k, v in lists.items()
    }
    asked |= {"every": every and str(every).lower(), "training": training and str(training)}
    asked["alpha"] = alpha
    name, pieces = in_pieces(table, spelling.get("encoding"))
    with history_file.opened(history, create=bool(pieces)) as kept, one_blas_thread():
        about, slots = kept.records("about").get(0, {}), kept.records("slots")
        before = Settings(**about.get("settings", {}))
        settings = replace(before, **{k: v for k, v in asked.items() if v})
        plan, done = Plan.of(about["plan"]) if about else None, {}
        notes: list[str] = []
        names = {column: dict(labels) for column, labels in about.get("names", {}).items()}
        if pieces:
            stage("Reading")
            how = spelling | {"ignore": settings.ignore, "categorical": settings.categorical}
            clock = plan.time if plan else [time] if time else []
            frame, notes = read(pieces[0], clock, plan.kinds if plan else {}, how)
            plan = planned(frame, plan, time, target, score, settings, patient=history is not None)
            delivery, frame = delivered(frame, plan), frame.iloc[:0].copy()
            delivery, more = with_the_rest(delivery, pieces[1:], how, scheduler, stage)
            plan, done = delivery.plan, feed(kept, slots, delivery, append=append)
            names |= {key: names.get(key, {}) | labels for key, labels in delivery.names.items()}
            notes = list(dict.fromkeys(notes + more + feeding_notes(done, plan.unit)))
            del delivery
        if plan is None:
            raise InputError("There are no rows to follow.")
        known = [*plan.kinds, *plan.ignore, ROWS]
        found: dict[str, Any] = {k: find(getattr(settings, k), known) for k in ("ignore", "accept")}
        schedule = _schedule(plan, slots, settings.every, notes, kept=history is not None)
        settings = replace(settings, every=schedule.every, **found)

        stored = kept.records("periods")
        changed = [slot for slot, how in done.items() if how != "known" and slot in schedule.rows]
        valid = records.still_valid(stored, schedule, changed) if settings == before else []
        every_record = records.completed(valid, kept, schedule, plan, settings, names, stage)
        pairs = {column: list(labels.items()) for column, labels in names.items()}
        kept.put("about", 0, {"settings": asdict(settings), "plan": asdict(plan), "names": pairs})
    columns = [column for column in plan.kinds if column not in settings.ignore]
    news = records.news(
        every_record, stored if settings.every == before.every else {}, schedule, done
    )
    dated = plan.unit != "step"
    return Track(name, settings.every, dated, columns, every_record, news, settings.training, notes)


def _schedule(
    plan: Plan, slots: dict[int, list], every: str, notes: list[str], *, kept: bool
) -> Schedule:
    counts = {slot: sum(rows for rows, *_ in parts) for slot, parts in slots.items()}
    rows = without_strays(counts)
    if not every:
        every = usual_length(plan.calendar, rows, kept=kept)
        length = f"a {every}" if plan.unit != "step" else every
        notes.append(
            f"The time is {', '.join(plan.time)}, and a period is {length} "
            f"({option('time')} and {option('every')} change that)."
        )
    if strays := sum(counts.values()) - sum(rows.values()):
        notes.append(f"Rows dated far from all the others ({strays:,}) were left out.")
    latest = {slot: max(last for _, _, last, _ in slots[slot]) for slot in rows}
    return Schedule(plan.calendar, every, rows, latest)
