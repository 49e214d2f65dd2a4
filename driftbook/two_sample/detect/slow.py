"""Two changes in a slow column that its few blocks of time cannot show by being shuffled.

The rows are cut into blocks of time, and the blocks' means are taken to wander as a random walk
does. That steps down as readily as up, so steps in one direction are a trend. It also gets only so
far in a given time, so a much greater distance is a jump.
"""

import numpy as np
from scipy.special import stdtr

from driftbook.tables.pairing import Column, Sides
from driftbook.tables.pairing.dependence import blocks_of

BLOCKS, FEWEST_BLOCKS = 12, 8
MOST_ROWS = 25_000  # a side
FOR_JUMPS = 0.2  # of the false alarms; a jump that matters needs few
# Taking means makes neighbouring steps of a random walk correlate by a quarter (Working, 1960).
OVERLAP = 1.5


def slow_change(column: Column, time: Sides) -> tuple[float, dict[str, tuple[float, float]]]:
    """Test for a trend or a jump, against a random walk of block means.

    Returns the p-value, and the kind of change with its direction, as in `Evidence.signs`.
    """
    sides = []
    for values, moments in zip(column.sides, time, strict=True):
        rows = np.flatnonzero(np.isfinite(values))
        rows = rows[:: len(rows) // MOST_ROWS + 1]
        sides.append((values[rows].astype(float), moments[rows]))
    (old, then), (new, now) = sides
    if len(old) < FEWEST_BLOCKS or not len(new):
        return 1.0, {}
    # A trend: a t-test that the steps between blocks' mean ranks average zero.
    both = np.append(old, new)
    ordered = np.sort(both)
    ranks = ordered.searchsorted(both) + ordered.searchsorted(both, "right")
    steps = _block_mean_steps(ranks, np.append(then, now))
    trend = _t_test(steps.mean(), steps.var(ddof=1) / len(steps), len(steps) - 1)

    # A jump: the difference in winsorised means, against what the reference's random walk would
    # cover. The variance between two means of such a walk grows with a third of each one's length.
    ends = ordered[[len(both) // 200, -1 - len(both) // 200]]
    old, new = (side.clip(*ends) / (np.abs(ends).max() or 1) for side in (old, new))
    steps, block = _block_mean_steps(old, then), np.ptp(then) / BLOCKS
    jump, distance = 1.0, new.mean() - old.mean()
    # Less than a block may be one weekday, of which the blocks' means know nothing.
    if np.ptp(now) >= block > 0 and len(new) >= len(old) / BLOCKS:
        apart = (np.ptp(then) + np.ptp(now)) / 3 + max(now.min() - then.max(), 0)
        jump = _t_test(distance, np.mean(steps**2) * apart / block, len(steps))
    found = {"trend": trend / (1 - FOR_JUMPS), "location": jump / FOR_JUMPS}
    change = min(found, key=found.__getitem__)
    return min(found[change], 1), {change: (1, float(distance))}


def _block_mean_steps(values: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """First differences of the means in blocks of time; zeros if there are too few blocks."""
    blocks = blocks_of(moments, BLOCKS)
    if blocks.max() + 1 < FEWEST_BLOCKS:
        return np.zeros(2)
    return np.diff(np.bincount(blocks, values) / np.bincount(blocks))


def _t_test(distance: float, variance: float, freedom: int) -> float:
    """The two-sided p-value of an estimate with this variance and these degrees of freedom."""
    if freedom < FEWEST_BLOCKS - 2 or not distance:
        return 1.0
    return float(2 * stdtr(freedom, -abs(distance) / np.sqrt(OVERLAP * variance + 1e-300)))
