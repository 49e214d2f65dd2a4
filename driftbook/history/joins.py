"""A column on the wrong rows has its usual values, and none of its usual correlations."""

from collections.abc import Collection

import numpy as np

from driftbook.history.summaries import Summaries
from driftbook.history.windows import Finding, Window

MISJOINED = "may be joined to the wrong rows"
STRONG = 0.25  # a correlation that every past block has reached
NARROWER = 3  # times, in variance
FEWEST_PAIRS, BLOCKS = 20, 12


def misjoined(
    summaries: Summaries, window: Window, left_out: Collection[int], sound: Collection[str]
) -> list[Finding]:
    """Only `sound` columns are asked."""
    spoilt = {time_bin for time_bin in left_out if time_bin < window.start}
    time_bins = np.array(
        sorted(s for s in summaries.links if window.first <= s < window.end and s not in spoilt)
    )
    if not len(time_bins) or not time_bins[0] < window.start <= time_bins[-1]:
        return []
    names = summaries.links[time_bins[-1]].names
    asked = np.isin(names, list(sound))
    starts = np.linspace(
        window.start, window.end, 9 if window.size > window.split + window.period else 3
    )

    def lost_from(since: int, length: int) -> list[tuple[int, int]]:
        last = time_bins[time_bins < max(window.start, since - length)][-1]
        now = (time_bins >= since) & (time_bins < since + length)
        blocks = np.where(now, 0, 1 + (last - time_bins) // length)
        wanted = now | ((time_bins <= last) & (blocks <= BLOCKS))
        sums = np.zeros((blocks[wanted].max() + 1, 4, len(names), len(names)))
        for time_bin, block in zip(time_bins[wanted], blocks[wanted], strict=True):
            sums[block] += summaries.links[time_bin].over(names)
        # Over an unseen block of time a modest link can simply fade.
        return _lost(*correlations_of(sums), asked, STRONG * (2 if window.sudden else 3))

    for since in np.unique(np.floor(starts[:-1]).astype(int)).tolist():
        # The loss is sudden, so a long current table is judged on a little of it at a time.
        length = min(window.end - since, max(window.period, window.watched // BLOCKS))
        lost = lost_from(since, length)
        # A link that has only weakened can vanish by chance in one block, but seldom in two.
        # After a gap nothing was seen to break, so the link must be gone to the end.
        longer = 2 * length if window.sudden else window.end - since
        if lost and (since + 2 * length > window.end or lost_from(since, longer)):
            words = "no longer goes with {}, as it always did"
            return [
                Finding(names[i], "join", words.format(names[j]), since, 1, MISJOINED)
                for i, j in lost
            ]
    return []


def _lost(
    rows: np.ndarray,
    correlations: np.ndarray,
    variances: np.ndarray,
    asked: np.ndarray,
    least: float,
) -> list[tuple[int, int]]:
    """The columns to blame, each with its closest lost partner. The first block is current.

    A column's lost correlations must add up to at `least` this much.
    """
    now, earlier = correlations[0], np.where(rows[1:] >= FEWEST_PAIRS, correlations[1:], np.nan)
    low, high = np.fmin.reduce(earlier), np.fmax.reduce(earlier)
    weakest = np.where(low > 0, low, np.where(high < 0, high, 0))
    strong = (np.abs(weakest) > STRONG) & (rows[0] >= FEWEST_PAIRS) & np.outer(asked, asked)
    # A flag that seldom varies within a block has shown too few correlations to go by.
    strong &= np.isfinite(earlier).sum(axis=0) > (rows[1:] >= FEWEST_PAIRS).sum(axis=0) / 2
    np.fill_diagonal(strong, False)
    noise = np.sqrt(1 / np.maximum(rows[0], 1) + 1 / np.maximum(rows[1:].sum(axis=0), 1))
    fall = np.abs(np.arctanh(weakest)) - np.arctanh(now) * np.sign(weakest)
    scatter = np.arctanh(high) - np.arctanh(low)
    half, nothing = np.abs(weakest) / 2, 0.05 + 3 * noise
    lost = strong & (np.abs(now) < np.minimum(half, nothing))
    errors = np.sqrt(16 + 4 * np.log(max(asked.sum() / 20, 1)))  # more pairs, more chances
    lost &= fall > np.maximum(errors * noise, 0.75 * scatter)
    # A link that rested on a few far values goes when they do, which is no fault of a join.
    narrowed = variances[0] < np.fmin.reduce(variances[1:]) / NARROWER
    lost &= ~(narrowed | narrowed.T)
    # A column on the wrong rows loses all its links; its partners lose only that one.
    losses = lost.sum(axis=1) * ~(strong & (np.abs(now) > np.maximum(half, nothing))).any(axis=1)
    losses *= (np.abs(weakest) * lost).sum(axis=1) > least
    blamed = np.flatnonzero(losses == max(losses.max(), 1))
    return [(int(i), int(np.argmax(np.abs(weakest[i]) * lost[i]))) for i in blamed]


def correlations_of(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairwise row counts, Pearson correlations and variances, each (blocks, columns, columns).

    `sums` holds the `Links.sums` of each block.
    """
    rows, x, squares, products = np.moveaxis(sums, 1, 0)
    count = np.maximum(rows, 1)
    spread = squares - x**2 / count
    spread = np.where(spread > 1e-10 * squares, spread, np.nan)
    shared = products - x * x.swapaxes(1, 2) / count
    correlations = shared / np.sqrt(spread * spread.swapaxes(1, 2))
    return rows, correlations.clip(-0.995, 0.995), spread / count
