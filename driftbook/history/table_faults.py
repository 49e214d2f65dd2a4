"""Faults of the rows as a whole: too few of them, the same ones twice, or a delivery again."""

from collections.abc import Collection

import numpy as np

from driftbook.history.histograms import KEY, Tally, run_starts
from driftbook.history.rate_scans import EVIDENCE, MOST_BLOCKS, runs, surge
from driftbook.history.summaries import ROWS, SAMPLED_ROWS, Summaries
from driftbook.history.windows import Finding, Span, rolling
from driftbook.printing import shares

COLLAPSE = 0.5  # of the fewest rows that any past stretch had, for its days of the week
LEAST_COPIED = 0.04
FRESH = 0.1  # of the new rows to be expected, that a repeated delivery may still have


def _kept(summaries: Summaries, aspect: str, span: Span, left_out: Collection[int]) -> Tally:
    tally = summaries.tallies[ROWS, aspect].between(span.first, span.end)
    gone = [slot for slot in left_out if slot < span.start]
    return tally[~np.isin(tally.slots, gone)] if gone else tally


def new_patterns(summaries: Summaries, span: Span, left_out: Collection[int]) -> np.ndarray:
    """In each slot, the rows whose missing columns had never been missing together before."""
    tally = _kept(summaries, "gaps", span, left_out)
    slots, keys = tally.slots - span.first, tally.keys
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    born = slots[first][inverse]
    # The earliest past has no past of its own, and every pattern is new to it.
    new = (born >= span.split) | ((born == slots) & (slots > span.split // 3))
    return np.bincount(slots[new], tally.counts[new], span.size)


def collapsed(summaries: Summaries, span: Span, left_out: Collection[int]) -> Finding | None:
    rows = summaries.rows.dense(span.first, span.end, 1)[:, 0]
    known = ~np.isin(np.arange(span.size) + span.first, list(left_out))[: span.split]
    seen = np.flatnonzero(rows[: span.split] * known)
    if len(seen) < 2 or span.size - span.ragged <= span.split:
        return None
    # The first and last slots of an extract are often cut short.
    places = np.flatnonzero(known)
    places = places[(places > seen[0]) & (places <= seen[-1])]
    if rows[span.split :].all():  # then the past's empty slots are no precedent for thin ones
        places = places[rows[places] > 0]
    latest = places[-8 * max(span.week, 2) :]
    guesses = [
        _usual_rows(rows, latest, week)
        for week in (1, span.week)
        if week == 1 or len(places) >= 3 * week
    ]
    expected = min(guesses, key=lambda guess: np.abs(rows - guess)[latest].sum())
    starts, ends = runs(span.split, span.size - span.ragged)
    had, due = (r[ends] - r[starts] for r in (np.append(0, a.cumsum()) for a in (rows, expected)))
    shortfall = np.where(
        had < COLLAPSE * due, due - had + had * np.log((had + 0.5) / (due + 0.5)), 0
    )
    best = int(np.argmax(shortfall - 1e-9 * (ends - starts)))
    if not shortfall[best]:
        return None
    length = int(ends[best] - starts[best])
    before, of = rolling(rows[places], length), rolling(expected[places], length)
    fewest = (before / np.maximum(of, 1e-9))[of >= min(due[best], of.max()) / 2].min()
    scatter = np.median((rows[latest] - expected[latest]) ** 2 / np.maximum(expected[latest], 1))
    if had[best] >= COLLAPSE * min(fewest, 1) * due[best] or shortfall[best] < EVIDENCE * np.clip(
        2 * scatter, 0.25, 1
    ):
        return None
    words = f"{had[best]:,.0f} rows, where about {due[best]:,.0f} were expected"
    return Finding(
        ROWS, "rows", words, span.first + int(starts[best]), 3, "are far fewer than usual"
    )


def _usual_rows(rows: np.ndarray, latest: np.ndarray, week: int) -> np.ndarray:
    """For every slot, the median of the `latest` ones on its day of the week."""
    usual = [rows[latest[latest % week == day]] for day in range(week)]
    return np.resize([np.median(day) if len(day) else 0 for day in usual], len(rows))


def duplicated(summaries: Summaries, span: Span, left_out: Collection[int]) -> Finding | None:
    rows = summaries.rows.dense(span.first, span.end, 1)[:, 0]
    for aspect in ("whole", "contents"):
        tally = _kept(summaries, aspect, span, left_out)
        slots = tally.slots - span.first
        # One very common row is a default or a habit, and not a table joined to itself.
        sampled = np.bincount(slots, np.minimum(tally.counts, 3), span.size)
        found = surge(sampled - np.bincount(slots, minlength=span.size), sampled, span.split)
        if not found:
            continue
        # Chance repeats grow with the rows in a slot.
        crowding = max(1, rows[found.first : found.end].max() / rows[: span.split].max())
        if found.usual < 0.2 and found.beyond(min(found.worst * crowding, 1), LEAST_COPIED):
            words = f"rows that copy another: {shares(found.usual, found.share)}"
            return Finding(
                ROWS, "duplicated", words, span.first + found.first, 3, "include duplicates"
            )
    return None


def redelivered(
    summaries: Summaries, span: Span, left_out: Collection[int], *, whole: bool
) -> Finding | None:
    """Whether the current rows are earlier ones again. If `whole`, they must be all of them."""
    tally = _kept(summaries, "contents", span, left_out)
    starts = run_starts(tally.slots)
    full = starts[np.diff(starts, append=len(tally.cells)) == SAMPLED_ROWS] + SAMPLED_ROWS - 1
    # Below this hash, every slot's sample holds all of its rows.
    tally = tally[tally.keys <= tally.keys[full].min(initial=KEY)]
    old = tally.between(span.first, span.start)
    known = Tally.pooled(old.keys, old.counts)
    chance = 1 - np.count_nonzero(known.counts == 1) / (known.counts.sum() + 1)  # of a repeat
    if chance > 0.8:
        return None
    new = tally.between(span.start, span.end)
    again = np.append(known.keys, -1)[known.keys.searchsorted(new.keys)] == new.keys
    for start in run_starts(new.slots)[:: -(-(span.size - span.split) // MOST_BLOCKS)]:
        copies = int(again[start:].sum())
        among = max(len(again) - start, len(known.keys) * whole)
        if copies >= max(5, among * (1 - FRESH * (1 - chance))) and chance**copies < 1e-4:
            words = f"{again[start:].mean():.0%} of the rows are copies of earlier ones"
            return Finding(
                ROWS,
                "repeated",
                words,
                int(new.slots[start]),
                3,
                "are the same data delivered twice",
            )
    return None
