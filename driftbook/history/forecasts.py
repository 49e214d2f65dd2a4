"""What the next period should hold, by whichever simple rule has forecast a series best so far."""

import numpy as np

MEMORIES = (1, 3, 10, 10_000)  # periods that a rule averages
JUDGED_ON = 52  # the latest forecasts, on which a rule is chosen and its error measured
FEWEST_ERRORS = 5


def forecasts(
    values: np.ndarray, periods: np.ndarray, past: int, cycles: tuple[int, ...], ahead: int = 1
) -> np.ndarray:
    """One-step forecasts for `values`, (periods, series), each by its best simple rule.

    The rules are moving averages, linear trends and seasonal means. The one with the least mean
    absolute error in the first `past` rows is chosen. A forecast uses rows at least `ahead` before
    it. `periods` numbers the rows, and may skip some.
    """
    rules = [_moving_average(values, memory, ahead) for memory in MEMORIES]
    for memory in (1, 4):  # a level, carried along its slope
        level = _moving_average(values, memory, ahead)
        slope = _moving_average(np.diff(values, axis=0, prepend=np.nan), 4 * memory + 2, ahead)
        rules.append(level + slope * (ahead + (memory - 1) / 2))
    for cycle in cycles:
        if periods[past - 1] - periods[0] >= cycle + FEWEST_ERRORS:
            season = _mean([lagged(values, periods, turn * cycle) for turn in (1, 2, 3, 4)])
            rules += [
                season,
                *(season + _moving_average(values - season, m, ahead) for m in (1, 5)),
            ]
    stacked = np.array(rules)
    misses = np.abs(values - stacked)[:, max(past - JUDGED_ON, 0) : past]
    # Rules start at different times, so each is set against the simplest on its own periods.
    known = ~np.isnan(misses)
    own, plain = (np.where(known, np.nan_to_num(m), 0).sum(axis=1) for m in (misses, misses[:1]))
    tried = known.sum(axis=1)
    merit = (own + 1e-9) / (plain + 1e-9) * (1 + 1 / np.maximum(tried, 1))
    merit[(tried < FEWEST_ERRORS) | np.isnan(stacked[:, past])] = np.inf
    return np.take_along_axis(stacked, merit.argmin(axis=0)[None, None], axis=0)[0]


def lagged(values: np.ndarray, periods: np.ndarray, lag: int) -> np.ndarray:
    """The rows of `lag` periods before, NaN where there are none."""
    places = periods.searchsorted(periods - lag).clip(max=len(periods) - 1)
    return np.where((periods[places] == periods - lag)[:, None], values[places], np.nan)


def _mean(arrays: list[np.ndarray]) -> np.ndarray:
    """`np.nanmean` over a list of arrays, without its warning where all are NaN."""
    counts = np.sum(~np.isnan(arrays), axis=0)
    return np.nansum(arrays, axis=0) / np.where(counts, counts, np.nan)


def _moving_average(values: np.ndarray, memory: int, ahead: int) -> np.ndarray:
    """The mean of the last `memory` rows that are known `ahead` rows in advance."""
    known = ~np.isnan(values)
    running = np.zeros((2, len(values) + 1, values.shape[1]))
    np.cumsum([np.where(known, values, 0), known], axis=1, out=running[:, 1:])
    ends = np.maximum(np.arange(len(values)) + 1 - ahead, 0)
    sums, counts = running[:, ends] - running[:, np.maximum(ends - memory, 0)]
    return sums / np.where(counts, counts, np.nan)
