"""Columns that are right in themselves, but in another unit or under another name."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from driftbook.history.histograms import SparseHistogram
from driftbook.history.summaries import Kind
from driftbook.history.windows import Finding, Series
from driftbook.printing import figures
from driftbook.tables.pairing.privacy import FEWEST_ROWS
from driftbook.two_sample.presorted import ks_statistic

TEMPERATURE = "temp|celsius|fahrenheit|kelvin|dew"
LENGTH = (
    "height|length|width|depth|dist|altitude|elevation|speed|precip|rain|mile|inch|feet|met(re|er)"
    "|(?<![a-z])([kcm]?m|ft|[mk]ph)(?![a-z])"
)
WEIGHT, VOLUME = "weight|mass|pound|kilo|kg|lb", "volume|fuel|gallon|lit(re|er)"
# Prefixes, percentages and times; then inches, feet, miles, pounds and gallons.
FACTORS = dict.fromkeys((10, 100, 1000, 1e6, 12, 24, 60, 3600, 25.4), "")
FACTORS |= {2.54: LENGTH, 3.281: LENGTH, 1.609: LENGTH, 2.205: WEIGHT, 3.785: VOLUME}
# What turns the old values into the new: a factor, an offset, its words and the headers it suits.
CONVERSIONS = [
    *((f, 0, f"about {f:,.7g} times larger", suits) for f, suits in FACTORS.items()),
    *((1 / f, 0, f"about {f:,.7g} times smaller", suits) for f, suits in FACTORS.items()),
    (1.8, 32, "as from Celsius to Fahrenheit", TEMPERATURE),
    (1 / 1.8, -32 / 1.8, "as from Fahrenheit to Celsius", TEMPERATURE),
    (1, 273.15, "as from Celsius to kelvin", TEMPERATURE),
    (1, -273.15, "as from kelvin to Celsius", TEMPERATURE),
    (-1, 0, "a mirror image", ""),
]
PLAIN, SHEER = 1.2, 2  # heights: for a temperature or a sign, and for any other mild factor
MODEST = 70  # the largest factor that weather or growth is taken to reach
HOTTEST = 130  # degrees Fahrenheit; beyond it a column is probably no temperature
DECILES = np.linspace(0.1, 0.9, 9)
APART = 0.25  # the largest gap between two cumulative distributions, beyond chance
LIKE = 0.5  # of the distance from a column's own past
ENOUGH_ROWS, MOST_SUSPECTS = 20, 40


def _noise(*samples: np.ndarray) -> float:
    return float(np.sqrt(sum(1 / len(sample) for sample in samples)))


def _onset_end(series: Series, since: int) -> int:
    """A mix-up is sudden, so it is judged on the first period from `since`, or on enough rows."""
    enough = since + 1 + int(series.present[since:].cumsum().searchsorted(ENOUGH_ROWS))
    return min(max(since + series.window.period, enough), series.window.size)


def _alike_blocks(series: Series, since: int, end: int, without_zero: bool) -> list[np.ndarray]:
    """What some time bins should resemble: those before them, or the same season a year ago."""
    window, length = series.window, end - since
    # The period before a late onset may be spoilt in part.
    known = np.flatnonzero(series.present[: max(window.split, since - window.period)])
    if not len(known):
        return []
    ends = [known[-1] + 1 - turn * length for turn in range(6 if window.dated else 1)]
    blocks = [(last - length, last) for last in ends] + [(ends[0] - 6 * length, ends[0])]
    if window.year and (back := window.year * window.period) <= since:
        blocks.append((since - back, min(end - back, ends[0])))
    found = [series.quantile_sample(*block, without_zero=without_zero) for block in blocks]
    return [quantile_sample for quantile_sample in found if len(quantile_sample) >= 3]


def converted(series: Series, since: int, height: float | None) -> Finding | None:
    """Whether undoing a change of unit or sign, from `since` on, makes the column usual again.

    A holiday can halve a column, so such a factor needs a change of some `height`, in times the
    bar for being unusual. Where the past is too short to say, it needs a column that stood still.
    A column can also just grow that much, so it must be seen to jump, or its header must suit,
    or the factor must be a round one that fits closely.
    """
    fits, end = [], _onset_end(series, since)
    both_signs = (
        0.02
        < (series.past_quantile_sample < 0).sum() / max(len(series.past_quantile_sample), 1)
        < 0.98
    )
    sudden = series.window.sudden or since > series.window.split
    for scaling in (True, False):  # zero is the same in any unit without an offset
        new = series.quantile_sample(since, end, without_zero=scaling)
        olds = _alike_blocks(series, since, end, scaling)
        if len(new) < 3 or not olds or new[0] == new[-1]:
            continue
        if min(ks_statistic(old, new) - _noise(old, new) for old in olds) < APART / 2:
            continue
        now, before = _deciles(new), np.array(list(map(_deciles, olds)))
        after = series.quantile_sample(end, _onset_end(series, end), without_zero=scaling)
        later = _deciles(after) if len(after) >= 3 else now
        as_is = np.median(np.abs(now - before), axis=1).min()
        wandering = max(ks_statistic(olds[0], old) for old in olds)
        still = max(wandering, _noise(olds[0], new)) < APART / 2
        for factor, offset, words, suits in CONVERSIONS:
            mild = both_signs if factor == -1 else 0.2 < factor < 5 and abs(offset) < 100
            telling = factor < 0 or (offset and np.abs([now, before[0]]).max() < HOTTEST)
            named = suits and re.search(suits, series.name, re.IGNORECASE)
            modest = 1 / MODEST < abs(factor) < MODEST
            grown = modest and not (named or sudden or telling)
            if grown and (suits or _counts_of_one_thing(olds[0], new, factor)):
                continue
            # Adding 273 leaves the shape alone, so one side must look like degrees Celsius.
            coolest = min(np.abs(now).max(), np.abs(before[0]).max())
            if factor == 1 and not named and coolest > HOTTEST / 3:
                continue
            bold = still if height is None else height > (PLAIN if telling else SHEER)
            # A few rows, such as the wet days of one week, can be twelve times the usual ones.
            mild |= len(new) < FEWEST_ROWS and 1 / 50 < factor < 50 and not offset
            if scaling == bool(offset) or (mild and not bold):
                continue
            misfits = np.abs(np.sort((now - offset) / factor) - before).mean(axis=1)
            old, misfit = olds[misfits.argmin()], misfits.min()
            if modest and _passed(factor, offset, _deciles(old), later):
                continue
            if misfit < as_is / 3 and _undoes(factor, offset, old, new, wandering * (not grown)):
                # Over a narrow range any factor will do, so the header gets a say.
                misfit /= 5 if offset and named else 1
                medians = "median {} → {}, ".format(*figures(np.median(old), np.median(new)))
                fits.append((misfit, factor, medians * series.quotable(since, end) + words))
    if not fits:
        return None
    _, factor, words = min(fits)
    kind = "sign" if factor == -1 else "unit"
    fault = f"may have changed its {kind}"
    return Finding(series.name, kind, words, series.window.first + since, 2.5, fault)


def _deciles(ordered: np.ndarray) -> np.ndarray:
    return np.interp(DECILES * (len(ordered) - 1), np.arange(len(ordered)), ordered)


def _counts_of_one_thing(old: np.ndarray, new: np.ndarray, factor: float) -> bool:
    """Whether both sides are whole numbers, and the larger are not multiples of the factor."""

    def whole(values: np.ndarray) -> bool:
        return np.allclose(values, np.rint(values), rtol=1e-4, atol=1e-3)

    return whole(old) and whole(new) and not whole(new / factor if factor > 1 else old * factor)


def _passed(factor: float, offset: float, was: np.ndarray, later: np.ndarray) -> bool:
    """Whether the next period is back in the old unit, as it is after a storm."""
    return bool(np.abs(later - was).sum() < np.abs(np.sort((later - offset) / factor) - was).sum())


def _undoes(factor: float, offset: float, old: np.ndarray, new: np.ndarray, slack: float) -> bool:
    """Whether converting back gives the old shape and width, within the `slack` of wandering."""
    undone, noise = np.sort((new - offset) / factor), _noise(old, new)
    was, now, back = map(_deciles, (old, new, undone))
    if factor == -1 and was[0] < 0 < was[-1]:
        # Across zero a shift looks like a mirror image, unless the shape is lopsided.
        shifted = np.abs(now - was - np.mean(now - was)).mean()
        if shifted < 2 * np.abs(back - was).mean() + noise * np.ptp(was) / 2:
            return False
    ties = np.unique(old, return_counts=True)[1].max() / len(old)
    widths, drastic = sorted([np.ptp(was), np.ptp(back)]), not 0.11 < abs(factor) < 9
    # A unit scales every value alike, where a storm or a rush only adds large ones.
    positive = drastic and was[0] > 0 < back[0]
    if positive and np.abs(np.log(back / was)).max() > abs(np.log(factor)) / 2:
        return False
    alike = ks_statistic(old, undone * (1 + 1e-4)) < 0.04 + 1.5 * noise + slack + ties
    return bool(alike and widths[1] <= (1.2 + 2 * noise + slack + drastic) * widths[0])


def swapped(suspects: Sequence[tuple[Series, list[int]]]) -> list[Finding]:
    """Two columns that each look like the other's past. Each is given with its likely onsets."""
    moved = []
    for series, onsets in suspects:
        if not series.quotable(0, series.window.split):
            continue
        distance, since = max((_distance(series, series, since), -since) for since in onsets)
        sides = (
            series.present[: series.window.split],
            series.present[-since : _onset_end(series, -since)],
        )
        chance = np.sqrt(np.log(100 * len(suspects)) / 2 * sum(1 / max(s.sum(), 1) for s in sides))
        moved += [(distance, -since, series)] if distance > max(APART, chance) else []
    found = []
    for (from_a, a_since, a), (from_b, b_since, b) in combinations(moved[:MOST_SUSPECTS], 2):
        since = max(a_since, b_since)
        if a.kind is b.kind and _resembles(a, b, since, from_a) and _resembles(b, a, since, from_b):
            for one, other in ((a, b), (b, a)):
                words = f"its values are like those that {other.name} had"
                fault = f"may be swapped with {other.name}"
                found.append(
                    Finding(
                        one.name, "swapped", words, a.window.first + min(a_since, b_since), 3, fault
                    )
                )
    return found


def _resembles(now: Series, past: Series, since: int, from_own: float) -> bool:
    """Whether a column is far more like another's past than its own, and stays so."""
    later = _onset_end(now, since)
    return _distance(now, past, since) < from_own * LIKE and (
        not now.present[later:].any() or _distance(now, past, later) < _distance(now, now, later)
    )


def _distance(now: Series, past: Series, since: int) -> float:
    """From one column's current values to a column's past ones, between 0 and 1."""
    if not now.present[since:].any() or not past.present[: past.window.split].any():
        return 1.0
    end = _onset_end(now, since)
    if now.kind is Kind.NUMBER:
        new, olds = now.quantile_sample(since, end), _alike_blocks(past, since, end, False)
        return min((ks_statistic(old, new) for old in olds), default=1.0)
    new_counts, old_counts = now.pooled(since, end), past.past
    signed = [
        SparseHistogram(t.cells, sign * t.counts / t.counts.sum())
        for t, sign in ((new_counts, 1), (old_counts, -1))
    ]
    return float(np.abs(SparseHistogram.joined(signed).counts).sum() / 2)
