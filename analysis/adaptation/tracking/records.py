"""A record for every period: kept up to the first that changed, and judged afresh from there."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

from analysis.adaptation.tracking import quality, training
from analysis.adaptation.tracking.feeding import loaded
from analysis.adaptation.tracking.following import SOUND_PAST, Memory, first_needed, follow
from analysis.adaptation.tracking.plan import Plan, Settings
from analysis.adaptation.tracking.schedule import Schedule
from analysis.errors import InputError
from analysis.inputs.history_file import HistoryFile

LOADED_AHEAD = 64  # periods, whose summaries are in memory at once
Record = dict[str, Any]


def still_valid(stored: dict[int, Record], schedule: Schedule, changed: list[int]) -> list[Record]:
    records = []
    for period, start in enumerate(schedule.edges[:-1].tolist()):
        end = schedule.edges[period + 1]
        if start not in stored or (changed and (end > min(changed) or stored[start]["unfinished"])):
            break
        records.append(stored[start])
    return records


def completed(
    records: list[Record],
    history: HistoryFile,
    schedule: Schedule,
    plan: Plan,
    settings: Settings,
    names: dict[str, dict[int, str]],
    stage: Callable[[str], None],
) -> list[Record]:
    """`records` and those of the later periods, which are stored too."""
    edges, label, records = schedule.edges.tolist(), plan.calendar.label, list(records)
    history.remove("periods", edges[len(records)] if records else -(2**62))
    memory = Memory(**deepcopy(records[-1]["memory"])) if records else Memory()
    reference, trained, slots, until = {}, (0, 0), history.records("slots"), 0
    if settings.training is not None:
        trained = training.training_slots(settings.training, plan.calendar)
        if not any(trained[0] <= slot < trained[1] for slot in schedule.rows):
            raise InputError(f"There are no rows in the training period {settings.training}.")
        reference = training.pooled(loaded(history, slots, *trained), *trained)
    for period in range(len(records), len(edges) - 1):
        stage(f"Judging, {10 * period // len(edges)}0%")
        if period >= until:
            until = min(period + LOADED_AHEAD, len(edges) - 1)
            first = max(min(first_needed(schedule, period, memory), period - SOUND_PAST), 0)
            summaries = loaded(history, slots, edges[first], edges[until])
            wanted = summaries.kinds.keys() - set(settings.ignore)
            summaries = replace(
                summaries, kinds={k: v for k, v in plan.kinds.items() if k in wanted}
            )
        start, end = edges[period : period + 2]
        record = follow(summaries, schedule, period, memory, settings.alpha, names, settings.accept)
        now = training.pooled(summaries, start, end) if reference and start >= trained[1] else {}
        record |= {
            "period": label(start),
            "findings": [found | {"since": label(found["since"])} for found in record["findings"]],
            "quality": quality.measured(summaries, start, end, plan.task) if plan.score else {},
            "drift": {
                name: round(training.distance(reference[name], now[name], plan.kinds[name]), 4)
                for name in now
                if name in reference
            },
        }
        history.put("periods", start, record)
        records.append(record)
    return records


def news(
    records: list[Record], stored: dict[int, Record], schedule: Schedule, done: dict[int, str]
) -> list[Record]:
    """The findings that start in this run; at a first run, only those of the latest period.

    The same rows sent again get the same answer again, so that a retry cannot pass a gate.
    """
    starts, found = schedule.edges[:-1].tolist(), []
    again = {slot for slot, how in done.items() if how in ("known", "replaced")}
    latest = len(records) - 1 - records[-1]["unfinished"]
    for period, (start, record) in enumerate(zip(starts, records, strict=True)):
        resent = not again.isdisjoint(schedule.members[period].tolist())
        if not stored and period < latest:
            continue
        # A file that grows sends every old period again, and those have been answered.
        retry = resent and (period >= latest or min(done) > min(schedule.rows))
        told = [] if retry else stored.get(start, {}).get("findings", [])
        old = {(each["column"], bool(each["fault"])) for each in told}
        found += [
            each | {"period": record["period"]}
            for each in record["findings"]
            if each["state"] == "new" and (each["column"], bool(each["fault"])) not in old
        ]
    return found
