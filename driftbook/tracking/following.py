"""Judge one period after another, and follow each finding until it ends.

A change is kept out of the past while it is new, so that it cannot excuse itself. If it lasts it is
let in, and becomes the new normal. A fault is never let in.
"""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from driftbook.history import ROWS, Finding, Judgement, Summaries, Window, judge
from driftbook.history.histograms import KEY, SparseHistogram
from driftbook.history.summaries import ALL, PRESENT
from driftbook.tables.pairing.privacy import FEWEST_ROWS
from driftbook.tracking.schedule import Schedule

SETTLING = 4  # periods after which a change is the new normal
SOUND_PAST = 16  # periods from before a fault that stay in view however long it lasts
MISSING = Finding(ROWS, "missing", "no rows at all", 0, 3, "are missing")


@dataclass
class Memory:
    """What one period hands on to the next. A range of time bins is its first and end."""

    open: dict[str, dict[str, Any]] = field(default_factory=dict)  # `since`, `age` and `fault`
    spoilt: dict[str, list[list[int]]] = field(default_factory=dict)

    def left_out(self, first: int, end: int) -> dict[str, set[int]]:
        """By column, the time bins in a range that must not count as normal."""
        ranges = {name: list(pairs) for name, pairs in self.spoilt.items()}
        for name, change in self.open.items():
            ranges.setdefault(name, []).append([change["since"], end])
        return {
            name: {time_bin for start, stop in pairs for time_bin in range(max(start, first), stop)}
            for name, pairs in ranges.items()
        }


def first_needed(schedule: Schedule, period: int, memory: Memory) -> int:
    """The earliest period whose summaries the judgement of `period` needs."""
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
    """Judge one period, and return its record. `memory` is brought up to date."""
    window, time_bins = (
        schedule.window(first_needed(schedule, period, memory), period),
        schedule.members[period],
    )
    judgement, judged = Judgement([]), window.first_current > 0 and window.end > window.start
    if not len(time_bins):
        judged = not schedule.usually_empty(period)
        judgement = Judgement([replace(MISSING, since=window.start)] if judged else [])
    elif judged:
        judgement = _judge_window(summaries, schedule, window, memory, alpha, names)

    findings, ended = [], {}
    now = {found.column: found for found in judgement.findings}
    for name in [*now, *(name for name in memory.open if name not in now)]:
        found, before = now.get(name), memory.open.get(name)
        if found is None:
            if judged and len(time_bins):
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
            "fault": found.kind if found.fault else before.get("fault", ""),
        }
        if before["age"] > SETTLING and not lasting:
            ended[name] = "normal"
            continue
        if lasting:
            start = max(found.since, window.start) if before["age"] == 1 else window.start
            spoilt = memory.spoilt.setdefault(name, [])
            start = spoilt.pop()[0] if spoilt and spoilt[-1][1] == start else start
            spoilt.append([start, int(window.edges[-1])])
        state = "new" if before["age"] == 1 else "continuing"
        findings.append(asdict(found) | {"since": before["since"], "state": state})
    for name in ended:
        del memory.open[name]
    rows = sum(schedule.rows[time_bin] for time_bin in time_bins)
    return {
        "rows": rows,
        "unfinished": bool(window.end < window.edges[-1]),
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


def _judge_window(
    summaries: Summaries,
    schedule: Schedule,
    window: Window,
    memory: Memory,
    alpha: float,
    names: Mapping[str, Mapping[int, str]],
) -> Judgement:
    """Run the judge on a window, leaving out the past that faults have spoilt."""
    left_out = memory.left_out(window.first, window.start)
    seen = _with_absent_as_missing(summaries.between(window.first, window.end))
    time_bins = np.unique(seen.rows.time_bins)
    periods = window.edges.searchsorted(time_bins, "right") - 1
    if window.period == 1 or window.end < window.edges[-1] or (np.diff(periods) == 0).any():
        return judge(seen, window, alpha, left_out=left_out, names=names)
    # With one date a period, the empty time bins between them say nothing.
    numbers = dict(zip(time_bins.tolist(), periods.tolist(), strict=True))
    histograms = {
        key: SparseHistogram(periods[time_bins.searchsorted(t.time_bins)] << 32 | t.keys, t.counts)
        for key, t in seen.histograms.items()
    }
    seen = Summaries(
        seen.kinds, histograms, {numbers[time_bin]: sums for time_bin, sums in seen.links.items()}
    )
    left_out = {name: {numbers[s] for s in gone if s in numbers} for name, gone in left_out.items()}
    plain = replace(window, edges=np.arange(len(window.edges)), end=len(window.edges) - 1, week=1)
    judgement = judge(seen, plain, alpha, left_out=left_out, names=names)
    return replace(
        judgement, findings=[replace(f, since=int(time_bins[-1])) for f in judgement.findings]
    )


def _with_absent_as_missing(summaries: Summaries) -> Summaries:
    """Absent is the same as empty. A column has every row from its first value, and none before."""
    histograms, rows, kinds = dict(summaries.histograms), summaries.rows, {}
    for name, kind in summaries.kinds.items():
        marks = histograms[name, "marks"]
        if len(filled := marks.time_bins[marks.keys == PRESENT]):
            kinds[name], own = kind, rows.between(filled[0], KEY >> 1)
            if not np.array_equal(own.counts, marks.counts[marks.keys == ALL]):
                histograms[name, "marks"] = SparseHistogram.joined([own, marks[marks.keys != ALL]])
    return replace(summaries, kinds=kinds, histograms=histograms)
