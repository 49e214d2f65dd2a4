"""A record for every period: kept up to the first that changed, and judged afresh from there."""

from collections.abc import Callable
from copy import deepcopy
from itertools import pairwise
from typing import Any

from driftbook.errors import InputError
from driftbook.tracking import quality, training
from driftbook.tracking.feeding import Receipt
from driftbook.tracking.following import SOUND_PAST, Memory, first_needed, follow
from driftbook.tracking.fragments import TimeBins
from driftbook.tracking.history_file import HistoryFile, decoding
from driftbook.tracking.plan import Plan, Settings
from driftbook.tracking.schedule import Schedule

LOADED_AHEAD = 64  # periods, whose summaries are in memory at once
Record = dict[str, Any]
KEYS = ["period", "rows", "unfinished", "judged", "forecast", "findings", "ended", "readings"]
KEYS += ["memory", "quality", "drift"]


def stored(history: HistoryFile) -> dict[int, Record]:
    with decoding():
        return {
            start: {key: r[key] for key in KEYS} for start, r in history.records("periods").items()
        }


def outcome_shares(records: list[Record]) -> list[float]:
    """The share of each period's rows that have an outcome."""
    return [record["quality"].get("outcomes", 0) / max(record["rows"], 1) for record in records]


def latest_index(records: list[Record]) -> int:
    """The last period, or the one before if too little of it has come to be judged."""
    earlier = [index for index, record in enumerate(records[:-1]) if record["judged"]]
    return earlier[-1] if earlier and not records[-1]["judged"] else len(records) - 1


def still_valid(stored: dict[int, Record], schedule: Schedule, changed: set[int]) -> list[Record]:
    """The stored records of the periods before the first one that has changed."""
    records, first_change = [], min(changed, default=2**62)
    for period, (start, end) in enumerate(pairwise(schedule.edges.tolist())):
        record, rows = stored.get(start), sum(schedule.rows[s] for s in schedule.members[period])
        if record is None or end > first_change or record["rows"] != rows:
            break
        if record["unfinished"] != (schedule.seen_until(period) < end):
            break
        records.append(record)
    return records


def judge_remaining(
    records: list[Record],
    time_bins: TimeBins,
    schedule: Schedule,
    plan: Plan,
    settings: Settings,
    names: dict[str, dict[int, str]],
    stage: Callable[[str], None],
) -> list[Record]:
    """Judge the periods that follow `records`, store them, and return all the records."""
    edges, label, records = schedule.edges.tolist(), plan.calendar.label, list(records)
    time_bins.history.remove("periods", edges[len(records)] if records else -(2**62))
    memory = Memory(**deepcopy(records[-1]["memory"])) if records else Memory()
    reference, trained, until = {}, (0, 0), 0
    kinds = {name: kind for name, kind in plan.kinds.items() if name not in settings.ignore}
    if settings.training is not None:
        trained = training.named_time_bins(settings.training, plan.calendar, "training")
        if not any(trained[0] <= time_bin < trained[1] for time_bin in schedule.rows):
            raise InputError(f"There are no rows in the training period {settings.training}.")
        reference = training.pooled(time_bins.summaries(*trained, kinds), *trained)
    for period in range(len(records), len(edges) - 1):
        stage(f"Judging, {10 * period // len(edges)}0%")
        if period >= until:
            until = min(period + LOADED_AHEAD, len(edges) - 1)
            first = max(min(first_needed(schedule, period, memory), period - SOUND_PAST), 0)
            summaries = time_bins.summaries(edges[first], edges[until], kinds)
        start, end = edges[period : period + 2]
        record = follow(summaries, schedule, period, memory, settings.alpha, names, settings.accept)
        now = training.pooled(summaries, start, end) if reference and start >= trained[1] else {}
        record |= {
            "period": label(start),
            "findings": [found | {"since": label(found["since"])} for found in record["findings"]],
            "quality": quality.model_measures(summaries, start, end, plan.task)
            if plan.score
            else {},
            "drift": {
                name: round(training.distance(reference[name], now[name], plan.kinds[name]), 4)
                for name in now
                if name in reference
            },
        }
        time_bins.history.put("periods", start, record)
        records.append(record)
    return records


def news(
    records: list[Record], stored: dict[int, Record], schedule: Schedule, receipt: Receipt
) -> list[Record]:
    """The findings that start in this run; at a first run, only those of the latest period.

    The same rows sent again get the same answer again, so that a retry cannot pass a gate.
    """
    starts, found = schedule.edges[:-1].tolist(), []
    again = receipt.resent
    latest = len(records) - 1 - records[-1]["unfinished"]
    for period, (start, record) in enumerate(zip(starts, records, strict=True)):
        resent = not again.isdisjoint(schedule.members[period].tolist())
        if not stored and period < latest:
            continue
        # A file that grows sends every old period again, and those have been answered.
        retry = resent and (period >= latest or min(again) > min(schedule.rows))
        told = [] if retry else stored.get(start, {}).get("findings", [])
        old = {(each["column"], bool(each["fault"])) for each in told}
        found += [
            each | {"period": record["period"]}
            for each in record["findings"]
            if each["state"] == "new" and (each["column"], bool(each["fault"])) not in old
        ]
    return found
