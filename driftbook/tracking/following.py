"""Judge one period after another, and follow each finding until it ends.

A change is kept out of the past while it is new, so that it cannot excuse itself. If it lasts it is
let in, and becomes the new normal. A fault is never let in.
"""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from driftbook.history import ROWS, Finding, Judgement, Span, Summaries, judge
from driftbook.history.histograms import KEY, Tally
from driftbook.history.summaries import ALL, PRESENT
from driftbook.tables.pairing.privacy import FEWEST_ROWS
from driftbook.tracking.schedule import Schedule

SETTLING = 4  # periods after which a change is the new normal
SOUND_PAST = 16  # periods from before a fault that stay in view however long it lasts
MISSING = Finding(ROWS, "missing", "no rows at all", 0, 3, "are missing")


@dataclass
class Memory:
    """What one period hands on to the next. Ranges of slots are given by their first and end."""

    open: dict[str, dict[str, Any]] = field(default_factory=dict)  # `since`, `age` and `fault`
    spoilt: dict[str, list[list[int]]] = field(default_factory=dict)

    def left_out(self, first: int, end: int) -> dict[str, set[int]]:
        ranges = {name: list(spans) for name, spans in self.spoilt.items()}
        for name, change in self.open.items():
            ranges.setdefault(name, []).append([change["since"], end])
        return {
            name: {slot for start, stop in spans for slot in range(max(start, first), stop)}
            for name, spans in ranges.items()
        }


def first_needed(schedule: Schedule, period: int, memory: Memory) -> int:
    since = min((change["since"] for change in memory.open.values()), default=np.inf)
    began = int(schedule.edges.searchsorted(since, "right")) - 1
    return max(
        min(schedule.first_of_past(period), began - SOUND_PAST),
        schedule.first_of_past(min(period, 2)),
    )


def follow(
    summaries: Summaries,
    schedule: Schedule,
    period: int,
    memory: Memory,
    alpha: float,
    names: Mapping[str, Mapping[int, str]],
    accept: Collection[str],
) -> dict[str, Any]:
    """The period's record. `memory` is brought up to date."""
    span, slots = (
        schedule.span(first_needed(schedule, period, memory), period),
        schedule.members[period],
    )
    judgement, judged = Judgement([]), span.first_current > 0 and span.end > span.start
    if not len(slots):
        judged = not schedule.usually_empty(period)
        judgement = Judgement([replace(MISSING, since=span.start)] * judged)
    elif judged:
        judgement = _judged(summaries, schedule, span, memory, alpha, names)

    findings, ended = [], {}
    now = {found.column: found for found in judgement.findings}
    for name in [*now, *(name for name in memory.open if name not in now)]:
        found, before = now.get(name), memory.open.get(name)
        if found is None:
            if judged and len(slots):
                ended[name] = "ended"
            continue
        # A new category may be a new product, so it can become normal like any other change.
        lasting = bool(found.fault) and found.kind != "new" and name not in accept
        if before is None or (
            found.fault and found.kind != before["fault"] and not before["fault"]
        ):
            before = memory.open[name] = {"since": found.since, "age": 0}
        before |= {
            "age": before["age"] + 1,
            "fault": found.kind * bool(found.fault) or before.get("fault", ""),
        }
        if before["age"] > SETTLING and not lasting:
            ended[name] = "normal"
            continue
        if lasting:
            start = max(found.since, span.start) if before["age"] == 1 else span.start
            spoilt = memory.spoilt.setdefault(name, [])
            start = spoilt.pop()[0] if spoilt and spoilt[-1][1] == start else start
            spoilt.append([start, int(span.edges[-1])])
        state = "new" if before["age"] == 1 else "continuing"
        findings.append(asdict(found) | {"since": before["since"], "state": state})
    for name in ended:
        del memory.open[name]
    rows = sum(schedule.rows[slot] for slot in slots)
    return {
        "rows": rows,
        "unfinished": bool(span.end < span.edges[-1]),
        "judged": judged,
        "forecast": bool(judgement.readings),
        "findings": findings,
        "ended": ended,
        "readings": {
            name: [r.subject, r.is_share, *(float(f"{x:.5g}") for x in (r.low, r.high, r.value))]
            for name, r in judgement.readings.items()
            if (rows >= FEWEST_ROWS or r.is_share) and np.isfinite([r.low, r.high, r.value]).all()
        },
        "memory": asdict(memory),
    }


def _judged(
    summaries: Summaries,
    schedule: Schedule,
    span: Span,
    memory: Memory,
    alpha: float,
    names: Mapping[str, Mapping[int, str]],
) -> Judgement:
    left_out = memory.left_out(span.first, span.start)
    seen = _aligned(summaries.between(span.first, span.end))
    slots = np.unique(seen.rows.slots)
    periods = span.edges.searchsorted(slots, "right") - 1
    if span.period == 1 or span.end < span.edges[-1] or (np.diff(periods) == 0).any():
        return judge(seen, span, alpha, left_out=left_out, names=names)
    # With one date a period, the empty slots between them say nothing.
    numbers = dict(zip(slots.tolist(), periods.tolist(), strict=True))
    tallies = {
        key: Tally(periods[slots.searchsorted(t.slots)] << 32 | t.keys, t.counts)
        for key, t in seen.tallies.items()
    }
    seen = Summaries(
        seen.kinds, tallies, {numbers[slot]: sums for slot, sums in seen.links.items()}
    )
    left_out = {name: {numbers[s] for s in gone if s in numbers} for name, gone in left_out.items()}
    plain = replace(span, edges=np.arange(len(span.edges)), end=len(span.edges) - 1, week=1)
    judgement = judge(seen, plain, alpha, left_out=left_out, names=names)
    return replace(
        judgement, findings=[replace(f, since=int(slots[-1])) for f in judgement.findings]
    )


def _aligned(summaries: Summaries) -> Summaries:
    """Absent is the same as empty. A column has every row from its first value, and none before."""
    tallies, rows, kinds = dict(summaries.tallies), summaries.rows, {}
    for name, kind in summaries.kinds.items():
        marks = tallies[name, "marks"]
        if len(filled := marks.slots[marks.keys == PRESENT]):
            kinds[name], own = kind, rows.between(filled[0], KEY >> 1)
            if not np.array_equal(own.counts, marks.counts[marks.keys == ALL]):
                tallies[name, "marks"] = Tally.joined([own, marks[marks.keys != ALL]])
    return replace(summaries, kinds=kinds, tallies=tallies)
