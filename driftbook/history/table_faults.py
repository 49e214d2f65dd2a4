"""Faults of the rows as a whole: too few of them, the same ones twice, or a delivery again."""

from collections.abc import Collection

import numpy as np

from driftbook.history.histograms import KEY, SparseHistogram, run_starts
from driftbook.history.rate_scans import EVIDENCE, MOST_BLOCKS, candidate_intervals, scan_for_rise
from driftbook.history.summaries import ROWS, SAMPLED_ROWS, Summaries
from driftbook.history.windows import Finding, Window, rolling_sum
from driftbook.printing import shares

COLLAPSE = 0.5  # of the fewest rows that any past block had, for its days of the week
LEAST_COPIED = 0.04
FRESH = 0.1  # of the new rows to be expected, that a repeated delivery may still have


def _kept(
    summaries: Summaries, aspect: str, window: Window, left_out: Collection[int]
) -> SparseHistogram:
    histogram = summaries.histograms[ROWS, aspect].between(window.first, window.end)
    gone = [time_bin for time_bin in left_out if time_bin < window.start]
    return histogram[~np.isin(histogram.time_bins, gone)] if gone else histogram


def new_patterns(summaries: Summaries, window: Window, left_out: Collection[int]) -> np.ndarray:
    """In each time bin, the rows whose missing columns had never been missing together before."""
    histogram = _kept(summaries, "gaps", window, left_out)
    time_bins, keys = histogram.time_bins - window.first, histogram.keys
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    born = time_bins[first][inverse]
    # The earliest past has no past of its own, and every pattern is new to it.
    new = (born >= window.split) | ((born == time_bins) & (time_bins > window.split // 3))
    return np.bincount(time_bins[new], histogram.counts[new], window.size)


def collapsed(summaries: Summaries, window: Window, left_out: Collection[int]) -> Finding | None:
    rows = summaries.rows.dense(window.first, window.end, 1)[:, 0]
    known = ~np.isin(np.arange(window.size) + window.first, list(left_out))[: window.split]
    seen = np.flatnonzero(rows[: window.split] * known)
    if len(seen) < 2 or window.size - window.ragged <= window.split:
        return None
    # The first and last time bins of an extract are often cut short.
    places = np.flatnonzero(known)
    places = places[(places > seen[0]) & (places <= seen[-1])]
    if rows[window.split :].all():  # then the past's empty time bins are no precedent for thin ones
        places = places[rows[places] > 0]
    latest = places[-8 * max(window.week, 2) :]
    guesses = [
        _usual_rows(rows, latest, week)
        for week in (1, window.week)
        if week == 1 or len(places) >= 3 * week
    ]
    expected = min(guesses, key=lambda guess: np.abs(rows - guess)[latest].sum())
    starts, ends = candidate_intervals(window.split, window.size - window.ragged)
    had, due = (r[ends] - r[starts] for r in (np.append(0, a.cumsum()) for a in (rows, expected)))
    shortfall = np.where(
        had < COLLAPSE * due, due - had + had * np.log((had + 0.5) / (due + 0.5)), 0
    )
    best = int(np.argmax(shortfall - 1e-9 * (ends - starts)))
    if not shortfall[best]:
        return None
    length = int(ends[best] - starts[best])
    before, of = rolling_sum(rows[places], length), rolling_sum(expected[places], length)
    fewest = (before / np.maximum(of, 1e-9))[of >= min(due[best], of.max()) / 2].min()
    scatter = np.median((rows[latest] - expected[latest]) ** 2 / np.maximum(expected[latest], 1))
    if had[best] >= COLLAPSE * min(fewest, 1) * due[best] or shortfall[best] < EVIDENCE * np.clip(
        2 * scatter, 0.25, 1
    ):
        return None
    words = f"{had[best]:,.0f} rows, where about {due[best]:,.0f} were expected"
    return Finding(
        ROWS, "rows", words, window.first + int(starts[best]), 3, "are far fewer than usual"
    )


def _usual_rows(rows: np.ndarray, latest: np.ndarray, week: int) -> np.ndarray:
    """For every time bin, the median of the `latest` ones on its day of the week."""
    usual = [rows[latest[latest % week == day]] for day in range(week)]
    return np.resize([np.median(day) if len(day) else 0 for day in usual], len(rows))


def duplicated(summaries: Summaries, window: Window, left_out: Collection[int]) -> Finding | None:
    rows = summaries.rows.dense(window.first, window.end, 1)[:, 0]
    for aspect in ("whole", "contents"):
        histogram = _kept(summaries, aspect, window, left_out)
        time_bins = histogram.time_bins - window.first
        # One very common row is a default or a habit, and not a table joined to itself.
        sampled = np.bincount(time_bins, np.minimum(histogram.counts, 3), window.size)
        found = scan_for_rise(
            sampled - np.bincount(time_bins, minlength=window.size), sampled, window.split
        )
        if not found:
            continue
        # Chance repeats grow with the rows in a time bin.
        crowding = max(1, rows[found.first : found.end].max() / rows[: window.split].max())
        if found.usual < 0.2 and found.beyond(min(found.worst * crowding, 1), LEAST_COPIED):
            words = f"rows that copy another: {shares(found.usual, found.share)}"
            return Finding(
                ROWS, "duplicated", words, window.first + found.first, 3, "include duplicates"
            )
    return None


def redelivered(
    summaries: Summaries, window: Window, left_out: Collection[int], *, whole: bool
) -> Finding | None:
    """Whether the current rows are earlier ones again. If `whole`, they must be all of them."""
    histogram = _kept(summaries, "contents", window, left_out)
    starts = run_starts(histogram.time_bins)
    full = starts[np.diff(starts, append=len(histogram.cells)) == SAMPLED_ROWS] + SAMPLED_ROWS - 1
    # Below this hash, every time bin's sample holds all of its rows.
    histogram = histogram[histogram.keys <= histogram.keys[full].min(initial=KEY)]
    old = histogram.between(window.first, window.start)
    known = SparseHistogram.pooled(old.keys, old.counts)
    chance = 1 - np.count_nonzero(known.counts == 1) / (known.counts.sum() + 1)  # of a repeat
    if chance > 0.8:
        return None
    new = histogram.between(window.start, window.end)
    again = np.append(known.keys, -1)[known.keys.searchsorted(new.keys)] == new.keys
    for start in run_starts(new.time_bins)[:: -(-(window.size - window.split) // MOST_BLOCKS)]:
        copies = int(again[start:].sum())
        among = max(len(again) - start, len(known.keys) * whole)
        if copies >= max(5, among * (1 - FRESH * (1 - chance))) and chance**copies < 1e-4:
            words = f"{again[start:].mean():.0%} of the rows are copies of earlier ones"
            return Finding(
                ROWS,
                "repeated",
                words,
                int(new.time_bins[start]),
                3,
                "are the same data delivered twice",
            )
    return None
