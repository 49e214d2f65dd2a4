"""Has a column moved more than its own past allows?

Each period is reduced to a few statistics, and each of them is forecast from the periods before. A
period's score is its largest error in units of the past errors. It is unusual if that score lies
far beyond the scores of the past periods themselves, so a restless column sets a higher limit.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from driftbook.history.forecasts import FEWEST_ERRORS, JUDGED_ON, forecasts, lagged
from driftbook.history.histograms import binned, number_keys
from driftbook.history.summaries import Kind
from driftbook.history.windows import Finding, Series, change_point
from driftbook.printing import figures

MOST_SHARES = 10  # the commonest categories, or values of a column with few
CUTS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
FLOOR = 0.025  # an error this small, in standard deviations of a row, is never remarkable
USUAL_SCATTER, SCATTER_WEIGHT = 0.3, 10  # of log scores; and how many periods that guess is worth
WILD = 4  # past errors count for at most this many typical ones
MARGIN = 1.1  # real tables have heavier tails than a few periods show
STRAYING = 2  # errors
NEARLY = 0.4  # of the limit: a change worth a look for a fault, though not unusual


@dataclass(frozen=True)
class Statistic:
    """A mean over rows, from its sum in each time bin."""

    kind: str
    subject: str  # in words
    sums: np.ndarray
    rows: np.ndarray
    as_written: Callable[[np.ndarray], np.ndarray] | None = None  # None for a share
    squares: np.ndarray | None = None
    with_spread: bool = False


@dataclass(frozen=True)
class Reading:
    """A column's main statistic in the last period, and the range that was expected of it."""

    subject: str
    value: float
    low: float
    high: float
    is_share: bool


def unusual(series: Series, alpha: float) -> tuple[Finding | None, Reading | None]:
    """Test a column's current periods against forecasts from its past.

    Returns a finding if a period is near or beyond the limit, and the last period's reading. Both
    are None if the past is too short. Arrays here are (periods, statistics).
    """
    window, statistics = series.window, statistics_of(series)
    starts, ends, applies = _subperiods(series)
    rows = np.diff(
        np.append(0, series.rows.cumsum())[(window.edges - window.first).clip(0, window.size)]
    )
    periods = np.flatnonzero(rows)
    past = int(periods.searchsorted(window.first_current))
    if past <= FEWEST_ERRORS or past == len(periods):
        return None, None
    values, noise, owners = _statistics_by_subperiod(statistics, starts[periods], ends[periods])
    subperiod_of = np.repeat(np.arange(starts.shape[1]), len(owners))
    owners = owners * starts.shape[1]

    # 1. Forecast every statistic, and standardise the errors.
    cycles = (*window.cycles, *([window.year] if window.year > 1 else []))
    expected = forecasts(values, periods, past, cycles)
    allowed, scores = _standardised_errors(values - expected, noise, past)
    if (ahead := min(int(periods[past] - periods[past - 1]), past // 3)) > 1:
        # After a gap, the first period is judged as forecasts from that far off deserve.
        distant = forecasts(values, periods, past, cycles, ahead)
        further, its_scores = _standardised_errors(values - distant, noise, past)
        expected[past], allowed[past], scores[past] = distant[past], further[past], its_scores[past]
    for lag in range(window.year - 1, window.year + 2) if window.year > 2 else ():
        # What also happened about a year ago is the season, be it a jump or a level.
        again = [expected + lagged(values - expected, periods, lag)]
        again += [lagged(values, periods, lag)] if lag == window.year or not window.cycles else []
        scores = np.minimum(
            scores, np.fmin.reduce([scores, *np.abs(values - again) / allowed * 1.5])
        )
    # The very value of most past periods, such as no holiday, is never a surprise.
    recent = values[max(past - JUDGED_ON, 0) : past]
    equal = np.abs(values[past:, None] - recent) < FLOOR / 5  # (current, recent, statistics)
    is_modal = (equal.mean(axis=1) >= 0.5) & ~np.isnan(scores[past:])
    scores[past:][is_modal] = 0
    scores[past:][~applies[periods[past:]][:, subperiod_of]] = np.nan

    # 2. Set the limit: a t prediction bound on the log of each period's largest error.
    largest = np.log1p(np.fmax.reduce(scores, axis=1))
    usual = largest[max(past - JUDGED_ON, 0) : past]
    usual = usual[~np.isnan(usual)]
    if len(usual) < FEWEST_ERRORS or np.isnan(largest[past:]).all():
        return None, None
    squares = usual.var() * len(usual) + USUAL_SCATTER**2 * SCATTER_WEIGHT
    scatter = np.sqrt(squares / (len(usual) + SCATTER_WEIGHT) * (1 + 1 / len(usual)))
    alpha /= len(periods) - past
    limit = MARGIN * np.expm1(
        usual.mean() - stdtrit(len(usual) + 2 * SCATTER_WEIGHT, alpha) * scatter
    )
    limit = max(limit, -ndtri(alpha / 2 / len(owners)))  # however calm the past, chance has its due

    def reading(row: int, place: int) -> Reading:
        """One statistic in one period, with its prediction interval, in the column's own unit."""
        statistic, moment = owners[place]
        reach = limit * allowed[row, place]
        three = np.array(
            [values[row, place], expected[row, place] - reach, expected[row, place] + reach]
        )
        if statistic.as_written is None:
            eased, one_row = np.sin(three.clip(0, np.pi) / 2) ** 2, noise[row, place]
            value, low, high = (eased * (1 + 3 / 4 * one_row) - 3 / 8 * one_row).round(9).clip(0, 1)
        else:
            value, low, high = np.exp(three) if moment == "spread" else statistic.as_written(three)
            low = max(low, 0) if series.past_quantile_sample[0] >= 0 else low
        return Reading(statistic.subject, value, low, high, statistic.as_written is None)

    last = reading(
        len(periods) - 1, int(applies[periods[-1]].argmax()) * len(owners) // starts.shape[1]
    )
    # 3. Describe the first period beyond the limit, or else the nearest to it, and date it.
    heights = np.nan_to_num(np.expm1(largest[past:])) / limit
    if heights.max() <= NEARLY:
        return None, last
    row = past + int(np.argmax(heights > 1) if heights.max() > 1 else heights.argmax())
    # The plainest statistic that is nearly as far out as any.
    far = np.nan_to_num(scores[row])
    place = min(
        np.flatnonzero(far >= min(max(limit, far.max() / 2), far.max())).tolist(),
        key=lambda p: (p % (len(owners) // starts.shape[1]), -far[p]),
    )
    (statistic, moment), seen = owners[place], reading(row, place)
    # Earlier periods that strayed the same way, though by less than the limit, are part of it.
    strayed, began = (values - expected)[:, place] / allowed[:, place], row
    while began > past and strayed[began - 1] * np.sign(strayed[row]) > STRAYING:
        began -= 1
    first, end = starts[periods[max(began - 1, past)], 0], ends[periods[row], subperiod_of[place]]
    last_time_bin = ends[periods[began], subperiod_of[place]]
    if moment == "spread":
        since = first + _onset_of_spread(statistic, first, last_time_bin)
    else:
        since = first + _onset_of_mean(statistic, first, last_time_bin, expected[began, place])
    words = _in_words(
        seen,
        moment,
        seen.is_share or series.quotable(starts[periods[row], subperiod_of[place]], end),
    )
    kind = "spread" if moment == "spread" else statistic.kind
    return Finding(
        series.name, kind, words, window.first + int(since), float(far.max() / limit)
    ), last


def statistics_of(series: Series) -> list[Statistic]:
    """The statistics to follow, chosen from the past alone. The first is the main one."""
    found, split = [], series.window.split
    if series.present[:split].any() and series.kind in (Kind.NUMBER, Kind.CATEGORY):
        found += _of_numbers(series) if series.kind is Kind.NUMBER else _of_categories(series)
    if not found or (series.present < series.rows).any():
        found.append(
            Statistic("gaps", "the share missing", series.rows - series.present, series.rows)
        )
    return found


def _of_numbers(series: Series) -> list[Statistic]:
    """A robust mean, and the share of rows above each of five past quantiles."""
    quantile_sample = series.past_quantile_sample
    low, centre, high = quantile_sample[
        (np.array([0.1, 0.5, 0.9]) * len(quantile_sample)).astype(int)
    ]
    # A robust standard deviation: a normal's 10% and 90% points are 2.56 of them apart.
    unit = (high - low) / 2.56 or quantile_sample.std() or abs(centre) / 100 or 1
    # Straight through the bulk, so that a trend stays one, and logarithmic in the tails.
    scaled = 2 * np.arcsinh((series.numbers - centre) / (2 * unit))
    # Where one value fills much of a column, its spread only repeats that value's share.
    varied = series.past.counts.max() < series.past.counts.sum() / 4
    sums, squares = series.by_time_bin(scaled), series.by_time_bin(scaled**2)

    def as_written(values: np.ndarray) -> np.ndarray:
        return centre + 2 * unit * np.sinh(values.clip(-200, 200) / 2)

    found = [
        Statistic(
            "location", "the typical value", sums, series.present, as_written, squares, varied
        )
    ]
    for cut in np.unique(quantile_sample[(CUTS * len(quantile_sample)).astype(int)]):
        edge = binned(number_keys(np.array([cut])), series.marker)[0]
        above = series.within(edge + 1)
        found.append(
            Statistic("shape", f"the share above {series.label(edge)}", above, series.present)
        )
    return found


def _of_categories(series: Series) -> list[Statistic]:
    """The share of each common category, and of the rest together."""
    past = series.past
    common = past.keys[np.argsort(-past.counts, kind="stable")[:MOST_SHARES]]
    sums = [series.within(key, key) for key in common]
    subjects = [f"the share of {series.label(key)}" for key in common]
    if len(past.keys) > len(common) or (sum(sums) < series.present).any():
        sums, subjects = (
            [*sums, series.present - sum(sums)],
            [*subjects, "the share of rarer values"],
        )
    return [
        Statistic("categories", *both, series.present) for both in zip(subjects, sums, strict=True)
    ]


def _subperiods(series: Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The starts, the ends and a mask of those to judge, each (periods, subperiods).

    Besides a whole period there are its last parts, for a change that starts within it. An
    unfinished period is set against the same part of the others.
    """
    window = series.window
    edges = window.edges - window.first
    starts, ends, applies = [], [], []
    unfinished = np.arange(len(edges) - 1) == (len(edges) - 2 if window.size < edges[-1] else -1)
    for whole in (True, False):
        if (chosen := unfinished != whole)[window.first_current :].any():
            last = (
                edges[1:] if whole else np.minimum(edges[:-1] + window.size - edges[-2], edges[1:])
            )
            length = int(last[-1] - edges[-2])
            for size in sorted({length, (length + 1) // 2, (length + 3) // 4}, reverse=True):
                starts.append(edges[:-1] if size == length else np.maximum(last - size, edges[:-1]))
                ends.append(last)
                applies.append(chosen)
    return (
        np.array(starts).T.clip(0, window.size),
        np.array(ends).T.clip(0, window.size),
        np.array(applies).T,
    )


def _statistics_by_subperiod(
    statistics: list[Statistic], starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[tuple[Statistic, str]]]:
    """Values and sampling variances, each (periods, subperiods * statistics), and what each is."""
    time_bins = np.array(
        [[m.sums, m.rows, m.rows if m.squares is None else m.squares] for m in statistics]
    )
    running = np.concatenate(
        [np.zeros((*time_bins.shape[:2], 1)), time_bins.cumsum(axis=2)], axis=2
    )
    values, noise, owners = [], [], []
    for statistic, (sums, rows, squares) in zip(
        statistics, running[..., ends] - running[..., starts], strict=True
    ):
        rows = np.where(rows > 0, rows, np.nan)
        mean = sums / rows
        if statistic.as_written is None:
            # Anscombe's arcsine transform gives any share a sampling variance of 1 / rows.
            if statistic.kind == "shape" and not _seldom_0_or_1(mean[:, 0]):
                continue
            values.append(2 * np.arcsin(np.sqrt(((sums + 3 / 8) / (rows + 3 / 4)).clip(0, 1))))
            noise.append(1 / rows)
        else:
            variance = (squares / rows - mean**2).clip(0) * rows / np.maximum(rows - 1, 1)
            values.append(mean)
            noise.append(np.nanmedian(variance[:, 0]) / rows)
        owners.append((statistic, "mean"))
        if statistic.with_spread and np.nanmedian(rows[:, 0]) >= 20:
            # Far from the centre the scale squeezes values together, which is no change of spread.
            unsqueezed = variance * np.cosh(mean.clip(-50, 50) / 2) ** 2
            values.append(np.where(rows >= 10, np.log(unsqueezed + 0.01) / 2, np.nan))
            noise.append(1 / rows)
            owners.append((statistic, "spread"))
    means, variances = (
        np.transpose(a, (1, 2, 0)).reshape(len(starts), -1) for a in (values, noise)
    )
    return means, variances, owners


def _seldom_0_or_1(shares: np.ndarray) -> bool:
    """A share that its season pins to 0 or 1 makes no error there, and a huge one on leaving."""
    shares = shares[~np.isnan(shares)]
    return bool(np.mean((shares > 0) & (shares < 1)) > 0.8)


def _standardised_errors(
    errors: np.ndarray, noise: np.ndarray, past: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each period's forecast standard error, and its absolute error in those units.

    Arrays are (periods, statistics). The variance is sampling `noise` plus the excess in the first
    `past` periods, with outliers capped and a period's own error left out.
    """
    learnt = np.zeros(errors.shape, bool)
    learnt[max(past - JUDGED_ON, 0) : past] = True
    learnt &= ~np.isnan(errors)
    count = learnt.sum(axis=0)
    sizes = np.where(learnt, np.abs(errors), np.inf)
    typical = np.take_along_axis(np.sort(sizes, axis=0), (count * 3 // 4)[None], axis=0)
    cap = WILD * np.maximum(typical, np.sqrt(np.nan_to_num(noise)))
    excess = np.where(learnt, np.minimum(sizes, cap) ** 2 - noise, 0)
    wandering = (excess.sum(axis=0) - excess) / np.maximum(count - learnt, 1)
    allowed = np.sqrt(wandering.clip(0) + noise + FLOOR**2)
    return allowed, np.where(count >= FEWEST_ERRORS, np.abs(errors) / allowed, np.nan)


def _onset_of_mean(statistic: Statistic, first: int, end: int, expected: float) -> int:
    """When, counted from `first`, the statistic left its `expected` value."""
    level = (
        np.sin(np.clip(expected, 0, np.pi) / 2) ** 2 if statistic.as_written is None else expected
    )
    return change_point(statistic.sums[first:end], statistic.rows[first:end], level)


def _onset_of_spread(statistic: Statistic, first: int, end: int) -> int:
    """The likeliest change in a normal's mean and variance, counted from `first`.

    A step within a period widens that period's spread, so both are allowed to change. As many time
    bins from before `first` are included, so that the change may also lie at `first` itself.
    """
    assert statistic.squares is not None
    start = max(2 * first - end, 0)
    totals = np.array([statistic.rows, statistic.sums, statistic.squares])[:, start:end]
    before = (totals.cumsum(axis=1) - totals)[:, first - start :]  # (3, candidates)
    after = totals.sum(axis=1, keepdims=True) - before
    deviance = np.zeros(end - first)
    for rows, sums, squares in (before, after):
        count = np.maximum(rows, 1)
        deviance += rows * np.log((squares / count - (sums / count) ** 2).clip(0) + 0.01)
    return int(np.argmin(np.where(statistic.rows[first:end] > 0, deviance, np.inf)))


def _in_words(seen: Reading, moment: str, quotable: bool) -> str:
    """Describe a reading outside its interval. Its value is given only if `quotable`."""
    above = seen.value > seen.high
    if moment == "spread":
        return f"the values are spread {'more' if above else 'less'} widely than expected"
    if seen.is_share:
        low, high, value = (
            f"{100 * s:.{2 if s < 0.1 else 3}g}%" for s in (seen.low, seen.high, seen.value)
        )
    else:
        low, high = figures(seen.low, seen.high)
        value = figures(seen.high if above else seen.low, seen.value)[1]
    if not quotable:
        return f"{seen.subject} is {'above' if above else 'below'} the {low} to {high} expected"
    return f"{seen.subject} is {value}, where {low} to {high} was expected"
