"""Marks that a broken pipeline leaves on one column, and that the world does not.

Each is a fault only if the column has not done the like before.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from driftbook.history.histograms import SparseHistogram, binned, number_keys
from driftbook.history.rate_scans import EVIDENCE, RateRise, bernoulli_kl, scan_for_rise
from driftbook.history.summaries import DECIMALS, ROUND, Kind
from driftbook.history.windows import Finding, Series, change_point, rolling_sum
from driftbook.printing import figures, shares
from driftbook.tables.pairing.privacy import FEWEST_ROWS
from driftbook.two_sample.presorted import ks_statistic

NINES = [sign * (10.0**digits - 1) for digits in range(2, 10) for sign in (-1, 1)]
DEFAULTS = np.array([0, -1, *NINES, -99.9, 999.9, -999.9, -32768, 32767, 65535, 2**31 - 1])
FEW_VALUES = 12  # numbers with no more than this are also codes
STUCK = 0.98
LEAST = 0.04  # of rows
NEVER_BEFORE = 0.01, 5.5  # the share and the evidence that do for a column's first gaps
NEAR = 0.1  # of the past rows on either side of a value
DEFAULT = "may have gaps filled with a default"
FAR = 3  # times the distance from the middle to the extreme
LENGTHS = 0.7, 1.6  # the factors beyond which text is cut short or padded


def _fault(series: Series, kind: str, fault: str, words: str, since: int, size: float) -> Finding:
    return Finding(series.name, kind, words, series.window.first + int(since), 1 + size, fault)


def gaps(series: Series) -> Finding | None:
    found = scan_for_rise(series.rows - series.present, series.rows, series.window.split)
    if not (found and found.beyond(found.worst, *((LEAST,) if found.usual else NEVER_BEFORE))):
        return None
    restless = found.scatter > 3
    return _gaps(series, found) if found.share >= STUCK or not restless else None


def strange_gaps(columns: list[Series], strange: np.ndarray) -> Finding | None:
    """Gaps that come in waves are a fault only if they fall in a new way.

    `strange` counts, by time bin, the rows whose set of missing columns was never seen before.
    """
    rows, split = np.max([series.rows for series in columns], axis=0), columns[0].window.split
    if not (found := scan_for_rise(strange, rows, split)) or not found.beyond(
        found.worst, LEAST / 2
    ):
        return None
    during = slice(found.first, found.end)
    rises = {}
    for series in columns:
        missing = series.rows - series.present
        usual = missing[:split].sum() / series.rows[:split].sum()
        share = missing[during].sum() / max(series.rows[during].sum(), 1)
        if missing[:split].any() and share - usual > max(found.share / 2, LEAST, usual):
            rises[abs(share - usual - found.share)] = _gaps(
                series, replace(found, usual=usual, share=share)
            )
    return rises[min(rises)] if rises else None


def _gaps(series: Series, found: RateRise) -> Finding:
    fault = "is empty" if found.share == 1 else "has more missing values"
    return _fault(
        series,
        "gaps",
        fault,
        f"missing {shares(found.usual, found.share)}",
        found.first,
        found.share,
    )


def one_value(series: Series) -> Finding | None:
    """A value that has taken over all rows, as when a feed sticks, or some, as a default does."""
    split, size, past = series.window.split, series.window.size, series.past
    current = series.pooled(split, size)
    if len(past.keys) < 2 or not len(current.keys):
        return None
    excess = (
        current.counts / current.counts.sum() - _counts_of(current.keys, past) / past.counts.sum()
    )
    latest = series.pooled(series.time_bins[-1], size)
    for key in dict.fromkeys(
        [latest.keys[latest.counts.argmax()], *current.keys[np.argsort(-excess)[:2]]]
    ):
        hits = series.within(key, key)
        found = scan_for_rise(hits, series.present, split)
        if not found or found.evidence < EVIDENCE or found.share < found.usual + LEAST:
            continue
        # The time bin in which a fault starts has some sound rows too.
        settled = slice(found.first + (found.end - found.first > 2), found.end)
        others = 1 - hits[settled].sum() / max(series.present[settled].sum(), 1)
        stuck = others <= (1 - STUCK) * (1 - found.usual)
        if stuck:
            broken = (
                (found.end - found.first > 1 or series.present[found.first] >= FEWEST_ROWS)
                and found.beyond(found.worst, LEAST)
                and found.beyond(_commonest(series, found), 0, EVIDENCE / 2)
            )
        else:
            broken = (
                series.kind is Kind.NUMBER
                and found.usual < 0.5
                and _spike(series, key, hits, found)
            )
        if broken and not _out_of_season(series, key, found):
            words = (
                f"rows equal to {_written(series, key, found)}: {shares(found.usual, found.share)}"
            )
            kind, fault = ("stuck", "is stuck at one value") if stuck else ("default", DEFAULT)
            return _fault(series, kind, fault, words, found.first, found.share)
    return None


def _out_of_season(series: Series, key: int, found: RateRise) -> bool:
    """Whether zeros may only mean no snow, or no matches, in a season that the past has not seen.

    Such zeros were common before, and fall on whole days and not on single rows.
    """
    window, rows = series.window, series.present[: series.window.split]
    return bool(
        window.watched < window.year * window.period
        and key == binned(number_keys(np.zeros(1)), series.marker)[0]
        and found.usual > 0.2
        and rows[rows > 0].mean() < FEWEST_ROWS * found.scatter
    )


def _counts_of(keys: np.ndarray, histogram: SparseHistogram) -> np.ndarray:
    places = histogram.keys.searchsorted(keys).clip(max=len(histogram.keys) - 1)
    return histogram.counts[places] * (histogram.keys[places] == keys)


def _spike(series: Series, key: int, hits: np.ndarray, found: RateRise) -> bool:
    """Whether a value towers over those near it. A season or a shift brings its neighbours too."""
    past, now = series.past, series.pooled(found.first, found.end)
    at = int(now.keys.searchsorted(key))
    usual_default = key in binned(number_keys(DEFAULTS), series.marker)
    beside = np.delete(now.counts, at)[max(at - 1, 0) : at + 1].max(initial=0)
    if (len(past.keys) <= FEW_VALUES // 2 and found.usual) or now.counts[at] < (
        1.5 if usual_default else 3
    ) * beside:
        return False
    below = (past.counts.cumsum() - past.counts / 2) / past.counts.sum()
    place, reach = np.interp(key, past.keys, below), max(NEAR, 2 * found.usual)
    low, high = np.interp([place - reach, place + reach], below, past.keys, -np.inf, np.inf)
    near = series.within(min(low, key), max(high, key))
    local = scan_for_rise(hits, near, series.window.split)
    if usual_default:
        return local is not None and local.beyond(local.worst, 0)
    # Among many values one is bound to stand out a little, and a slow series dwells on some.
    evidence = EVIDENCE + np.log(len(now.keys))
    return (
        local is not None
        and local.beyond(local.worst, 0, evidence)
        and found.beyond(_commonest(series, found), 0, EVIDENCE / 2)
    )


def _commonest(series: Series, found: RateRise) -> float:
    """The largest share that any one value has had in a past block of this length."""
    if not series.window.dated:
        return found.worst
    past, length = series.entries(0, series.window.split), found.end - found.first
    block = (series.window.split - 1 - series.time_bins[past]) // length
    totals = np.bincount(block, series.counts[past])
    # A value that is always common says nothing of new spikes.
    usual = _counts_of(series.keys[past], series.past) / series.past.counts.sum()
    rare = (usual < found.share / 4) | (found.share > 0.8)
    histogram = SparseHistogram.of(block[rare], series.keys[past][rare], series.counts[past][rare])
    enough = totals[histogram.time_bins] >= min(found.rows, totals.max()) / 2
    return float((histogram.counts / totals[histogram.time_bins])[enough].max(initial=0))


def _written(series: Series, key: int, found: RateRise) -> str:
    if series.kind is not Kind.NUMBER:
        return series.label(key)
    if len(usual := DEFAULTS[binned(number_keys(DEFAULTS), series.marker) == key]):
        return f"{usual[0]:z,.10g}"
    rows = found.share * series.present[found.first : found.end].sum()
    return series.label(key) if rows >= FEWEST_ROWS else "one value"


def out_of_range(series: Series) -> Finding | None:
    """Sentinels such as -999, values far beyond any before, and a sign never seen."""
    split, numbers = series.window.split, series.numbers
    old, new = numbers[series.entries(0, split)], numbers[series.entries(split, series.window.size)]
    past_rows, rows = series.present[:split].sum(), series.present[split:].sum()
    if past_rows < 10 or not rows or old.min() <= new.min() <= new.max() <= old.max():
        return None
    low, middle, high = old.min(), np.median(series.past_quantile_sample), old.max()
    reach = np.maximum([middle - low, high - middle], (high - low) / 4 or np.inf)
    distance = np.maximum((middle - numbers) / reach[0], (numbers - middle) / reach[1])
    # Beyond its extreme, a column is taken to thin out as slowly as it did on the way there.
    shoulder = np.abs(np.quantile(series.past_quantile_sample, [0.1, 0.9]) - middle).max()
    thinning = np.clip(
        np.log(past_rows / 5) / np.log(1.1 + reach.max() / (shoulder or 1e-30)), 1, 3
    )
    negative = (low >= 0) & (numbers < -middle / 4)

    def marked(
        which: np.ndarray, kind: str, fault: str, what: str, telling: float = 0
    ) -> Finding | None:
        # Of rows drawn alike, each that tops the past's extreme is a current one by this chance.
        evidence = (
            np.log1p(past_rows / rows) + thinning * np.log(np.maximum(distance[which], 1)) + telling
        )
        if series.counts[which] @ evidence < EVIDENCE + 2:
            return None
        hits = series.by_time_bin(which)
        words = f"{hits.sum():,.0f} {'row is' if hits.sum() == 1 else 'rows are'} {what}"
        return _fault(series, kind, fault, words, hits.nonzero()[0][0], 0.5 + hits.sum() / rows / 2)

    outside, keys = (distance > 1.5) | negative, binned(number_keys(DEFAULTS), series.marker)
    for index in np.flatnonzero(np.isin(keys, series.keys[outside])):
        equal = outside & (series.keys == keys[index])
        alone = (
            2 * series.counts[equal].sum()
            > series.counts[outside & ((numbers < middle) == (DEFAULTS[index] < middle))].sum()
        )
        # In a narrow bin a row of nines is no accident, though a zero may be. The nearer
        # they lie to the column's own tail, the more easily that could have reached them.
        remote = 1 if negative[equal].any() else min((distance[equal].max() - 1) / FAR, 1)
        telling = EVIDENCE * remote * bool(series.marker < 1 << 14 and index)
        if alone and (
            found := marked(
                equal, "default", DEFAULT, f"equal to {DEFAULTS[index]:z,.10g}", telling
            )
        ):
            return found
    if len(series.past.keys) < 3:
        return None
    # Where a column has moved and left a trail of values, a stray must lie far beyond those too.
    beyond = distance > 1 + FAR
    trail = series.counts[(distance > 1.5) & ~beyond].sum() >= series.counts[beyond].sum() / 10
    strays = distance > (1 + FAR) * (FAR if trail else 1)
    far = marked(strays, "range", "has values far out of range", "far outside the earlier range")
    # A column stops at zero if it piles up there, keeps well clear of it, or trails far upwards.
    piled = np.quantile(series.past_quantile_sample, 0.01) <= middle / 20
    # One that slides through zero, as a temperature does in autumn, does not keep clear of it.
    clear = numbers[numbers >= 0].min(initial=high) > (high - low) / 10
    floor_at_zero = piled or clear or high > 5 * middle
    return far or (
        marked(negative, "sign", "has negative values, which it never had", "below 0")
        if floor_at_zero and series.counts[negative].sum() > rows / 100
        else None
    )


def rounding(series: Series) -> Finding | None:
    """Values cut to a step that is coarse beside their spread. Finer rounding is only storage."""
    split, quantile_sample = series.window.split, series.past_quantile_sample
    if len(quantile_sample) < 10:
        return None
    spread = np.ptp(np.quantile(quantile_sample, [0.1, 0.9]))
    for index, places in enumerate(DECIMALS):
        exact = series.marks[:, ROUND + index]
        if not spread / 40 < 10.0**-places or not (exact == series.present)[split:].any():
            continue
        found = scan_for_rise(exact, series.present, split)
        if (
            found
            and found.share == 1
            and found.beyond(found.worst, 0.2)
            and len(series.pooled(found.first, found.end).keys) > 1
        ):
            step = {
                0: "whole numbers",
                1: "one decimal",
                2: "two decimals",
                -1: "tens",
                -2: "hundreds",
            }[places]
            words = f"rows in {step}: {shares(found.usual, 1)}"
            return _fault(series, "rounded", f"has been rounded to {step}", words, found.first, 0.5)
    return None


def categories(series: Series) -> Finding | None:
    """A category that has been renamed, has vanished, or has come from nowhere."""
    split, past = series.window.split, series.past
    if not len(past.keys) or not series.present[split:].any():
        return None
    gone = _vanished(series)
    unseen = _counts_of(series.keys, past) == 0
    found = (
        scan_for_rise(series.by_time_bin(unseen), series.present, split)
        if series.kind is Kind.CATEGORY
        else None
    )
    bar = (LEAST / 4, 0) if gone else (LEAST, EVIDENCE)
    piling = split / series.window.watched  # new values also arrive while no one is looking
    if found and found.beyond(max(found.worst, min(_novelty(series, found) * piling, 1)), *bar):
        now = series.pooled(found.first, found.end)
        new = series.label(now.keys[np.argmax(now.counts * (_counts_of(now.keys, past) == 0))])
        lost = past.counts / past.counts.sum() - _counts_of(past.keys, now) / now.counts.sum()
        if lost.max() > min(0.8 * past.counts[lost.argmax()] / past.counts.sum(), 1) or gone:
            old = series.label(gone[0] if gone else past.keys[lost.argmax()])
            words = f"{old} has gone and {new} has come; new values are {found.share:.0%} of rows"
            return _fault(
                series, "renamed", "has categories under new names", words, found.first, found.share
            )
        words = f"values not seen before, such as {new}, are {found.share:.0%} of rows"
        return _fault(series, "new", "has new categories", words, found.first, found.share)
    if gone:
        key, since, share = gone
        words = f"{series.label(key)} {shares(share, 0)}"
        return _fault(series, "vanished", "has lost a category", words, since, share)
    return None


def _novelty(series: Series, found: RateRise) -> float:
    """The share of new values to expect: by the values seen only once, and as in the later past."""
    past, split = series.entries(0, series.window.split), series.window.split
    once = np.count_nonzero(series.past.counts == 1) / series.past.counts.sum()
    length, time_bins = found.end - found.first, series.time_bins[past]
    if not series.window.dated or (count := (split - split // 3) // length) < 1:
        return once
    # Blocks are numbered back from the last, so a value is born in its highest.
    blocks, places = (
        (split - 1 - time_bins) // length,
        series.past.keys.searchsorted(series.keys[past]),
    )
    born = np.zeros(len(series.past.keys), np.int64)
    np.maximum.at(born, places, blocks)
    young, rows = (
        np.bincount(blocks, series.counts[past] * which, count)[:count]
        for which in (born[places] == blocks, 1)
    )
    return max(once, (young / np.maximum(rows, found.rows / 2)).max())


def _vanished(series: Series) -> tuple[int, int, float] | None:
    """The commonest value that was always there and has stopped, since when, and its share."""
    split, size, past = series.window.split, series.window.size, series.past
    usual = past.counts / past.counts.sum()
    last = series.time_bins[-1]
    absent = _counts_of(past.keys, series.pooled(last, size)) == 0
    suspects = np.flatnonzero(
        absent & (usual >= LEAST / 4) & (usual * series.present[split:].sum() > 0.9)
    )
    for index in suspects[np.argsort(-usual[suspects])][:FEW_VALUES]:
        key = past.keys[index]
        hits = series.within(key, key)
        since = max(split, int(hits.nonzero()[0][-1]) + 1)
        since += int(series.present[since:].nonzero()[0][0])
        if series.kind is Kind.NUMBER:  # a number at either end may simply have drifted out
            left = series.keys[series.entries(since, size)]
            if not left.min() < key < left.max():
                continue
        seen, of = (
            rolling_sum(hits[:split], size - since),
            rolling_sum(series.present[:split], size - since),
        )
        rows = 1 / (1 / series.present[since:].sum() + 1 / past.counts.sum())
        rarest = (seen / np.maximum(of, 1))[of >= min(rows, of.max()) / 2].min()
        rarest *= past.counts.sum() / (past.counts.sum() + 2)  # a few rows prove no "always"
        # In a panel every member reports each time, and one absence is no accident.
        regular = (
            series.window.dated
            and np.count_nonzero(of) >= 12
            and seen[of > 0].var() < 0.1 * seen[of > 0].mean()
        )
        if (regular or rows * bernoulli_kl(0.0, rarest) >= 1.5 * EVIDENCE) and rarest > usual[
            index
        ] / 5:
            return int(key), since, float(usual[index])
    return None


def length(series: Series) -> Finding | None:
    """Text or identifiers that have been cut short or padded."""
    split, size = series.window.split, series.window.size
    sums = series.by_time_bin(series.numbers)
    for since in sorted({split, (split + size) // 2, size - 1}):
        old, new = series.past_quantile_sample, series.quantile_sample(since, size)
        if min(len(old), len(new)) < 5 or ks_statistic(old, new) < 0.3 + 2 * np.sqrt(
            1 / len(old) + 1 / len(new)
        ):
            continue
        rows = rolling_sum(series.present[:split], size - since)
        means = rolling_sum(sums[:split], size - since)[rows > 0] / rows[rows > 0]
        if not LENGTHS[0] * means.min() <= new.mean() <= LENGTHS[1] * means.max():
            fault = f"has much {'shorter' if new.mean() < old.mean() else 'longer'} values"
            since = split + change_point(sums[split:], series.present[split:], old.mean())
            now = series.quantile_sample(since, size).mean()
            words = "mean length {} → {}".format(*figures(old.mean(), now))
            return _fault(series, "length", fault, words, since, 0.5)
    return None


def dimensions(series: Series) -> Finding | None:
    """Vectors of a length that the past did not have, in more than the odd row."""
    split, size = series.window.split, series.window.size
    if not len(series.past_quantile_sample):
        return None
    usual = np.rint(np.median(series.past_quantile_sample))
    odd = series.by_time_bin(np.abs(series.numbers - usual) > 0.5)
    before = odd[:split].sum() / series.present[:split].sum()
    since = split + change_point(odd[split:], series.present[split:], before)
    if odd[since:].sum() <= max(2, (0.01 + 3 * before) * series.present[since:].sum()):
        return None
    now = series.quantile_sample(since, size)
    others = now[np.abs(now - usual) > 0.5]
    share = odd[since:].sum() / series.present[since:].sum()
    words = f"length {usual:,.0f} → {np.median(others):,.0f}, in {share:.0%} of the rows"
    return _fault(series, "length", "has vectors of a new length", words, since, 0.5)


def clock(series: Series) -> Finding | None:
    """The day's pattern of rows, moved by two hours or more. One hour is summer time."""
    split, size = series.window.split, series.window.size
    hours = np.zeros((size, 24))
    np.add.at(hours, (series.time_bins, np.rint(series.numbers).astype(int) % 24), series.counts)
    whole_days = 24 if series.window.week > 7 else 1  # time bins that are hours
    for since in sorted({split, (split + size) // 2}):
        end = since + (size - series.window.ragged - since) // whole_days * whole_days
        old, new = (
            hours[max(split - 28 * whole_days, 0) : split].sum(axis=0),
            hours[since:end].sum(axis=0),
        )
        old = old if old.any() else hours[:split].sum(axis=0)
        if min(old.sum(), new.sum()) < 5:
            continue
        gaps = np.array(
            [np.abs(np.roll(old / old.sum(), by) - new / new.sum()).sum() / 2 for by in range(24)]
        )
        noise = np.sqrt(np.count_nonzero(old) * (1 / old.sum() + 1 / new.sum())) * (
            np.count_nonzero(old) > 1
        )
        by = (int(gaps.argmin()) + 11) % 24 - 11
        if abs(by) >= 2 and gaps.min() < gaps[0] / 2 and gaps[0] - gaps.min() > max(0.1, noise / 2):
            words = (
                f"the day's pattern of rows is {abs(by)} hours {'later' if by > 0 else 'earlier'}"
            )
            return _fault(series, "clock", "may have a shifted clock", words, since, 0.5)
    return None


def fault_in(series: Series) -> Finding | None:
    """The first check that finds a fault names it."""
    checks: dict[Kind, list[Callable[[Series], Finding | None]]] = {
        Kind.NUMBER: [out_of_range, rounding, one_value],
        Kind.CATEGORY: [one_value, categories],
        Kind.LENGTH: [length],
        Kind.VECTOR: [dimensions],
        Kind.HOUR: [clock],
        Kind.GAPS: [],
    }
    if series.kind is Kind.NUMBER and len(series.past.keys) <= FEW_VALUES:
        checks[Kind.NUMBER].append(categories)
    return next(filter(None, (check(series) for check in [gaps, *checks[series.kind]])), None)
