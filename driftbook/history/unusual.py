"""Has a column moved more than its own past allows?

Each period is reduced to a few measures, and each measure is forecast from the periods before. A
period's score is its largest error in units of the past errors. It is unusual if that score lies
far beyond the scores of the past periods themselves, so a restless column sets a higher bar.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from driftbook.history.forecasts import FEWEST_ERRORS, JUDGED_ON, earlier, forecasts
from driftbook.history.histograms import binned, number_keys
from driftbook.history.summaries import Kind
from driftbook.history.windows import Finding, Series, onset
from driftbook.printing import figures

MOST_SHARES = 10  # the commonest categories, or values of a column with few
CUTS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
FLOOR = 0.025  # an error this small, in standard deviations of a row, is never remarkable
USUAL_SCATTER, SCATTER_WEIGHT = 0.3, 10  # of log scores; and how many periods that guess is worth
WILD = 4  # past errors count for at most this many typical ones
MARGIN = 1.1  # real tables have heavier tails than a few periods show
STRAYING = 2  # errors
NEARLY = 0.4  # of the bar: a change worth a look for a fault, though not unusual


@dataclass(frozen=True)
class Measure:
    """A mean over rows, from its sum in each slot."""

    kind: str
    subject: str  # in words
    sums: np.ndarray
    rows: np.ndarray
    as_written: Callable[[np.ndarray], np.ndarray] | None = None  # None for a share
    squares: np.ndarray | None = None
    with_spread: bool = False


@dataclass(frozen=True)
class Reading:
    """A column's main measure in the last period, and the range that was expected of it."""

    subject: str
    value: float
    low: float
    high: float
    is_share: bool


def unusual(series: Series, alpha: float) -> tuple[Finding | None, Reading | None]:
    """The finding, if any, and a reading; neither if the past is too short to judge by."""
    span, measures = series.span, measures_of(series)
    starts, ends, applies = _windows(series)
    rows = np.diff(np.append(0, series.rows.cumsum())[(span.edges - span.first).clip(0, span.size)])
    periods = np.flatnonzero(rows)
    past = int(periods.searchsorted(span.first_current))
    if past <= FEWEST_ERRORS or past == len(periods):
        return None, None
    values, noise, owners = _by_window(measures, starts[periods], ends[periods])
    windows = np.repeat(np.arange(starts.shape[1]), len(owners))
    owners = owners * starts.shape[1]

    cycles = (*span.cycles, *[span.year] * (span.year > 1))
    expected = forecasts(values, periods, past, cycles)
    allowed, scores = _scored(values - expected, noise, past)
    if (ahead := min(int(periods[past] - periods[past - 1]), past // 3)) > 1:
        # After a gap, the first period is judged as forecasts from that far off deserve.
        distant = forecasts(values, periods, past, cycles, ahead)
        further, its_scores = _scored(values - distant, noise, past)
        expected[past], allowed[past], scores[past] = distant[past], further[past], its_scores[past]
    for lag in range(span.year - 1, span.year + 2) if span.year > 2 else ():
        # What also happened about a year ago is the season, be it a jump or a level.
        again = [expected + earlier(values - expected, periods, lag)]
        again += [earlier(values, periods, lag)] * (lag == span.year or not span.cycles)
        scores = np.minimum(
            scores, np.fmin.reduce([scores, *np.abs(values - again) / allowed * 1.5])
        )
    # The very value of most past periods, such as no holiday, is never a surprise.
    recent = values[max(past - JUDGED_ON, 0) : past]
    scores[past:] *= (np.abs(values[past:, None] - recent) < FLOOR / 5).mean(axis=1) < 0.5
    scores[past:][~applies[periods[past:]][:, windows]] = np.nan

    largest = np.log1p(np.fmax.reduce(scores, axis=1))
    usual = largest[max(past - JUDGED_ON, 0) : past]
    usual = usual[~np.isnan(usual)]
    if len(usual) < FEWEST_ERRORS or np.isnan(largest[past:]).all():
        return None, None
    squares = usual.var() * len(usual) + USUAL_SCATTER**2 * SCATTER_WEIGHT
    scatter = np.sqrt(squares / (len(usual) + SCATTER_WEIGHT) * (1 + 1 / len(usual)))
    alpha /= len(periods) - past
    bar = MARGIN * np.expm1(
        usual.mean() - stdtrit(len(usual) + 2 * SCATTER_WEIGHT, alpha) * scatter
    )
    bar = max(bar, -ndtri(alpha / 2 / len(owners)))  # however calm the past, chance has its due

    def reading(row: int, place: int) -> Reading:
        measure, statistic = owners[place]
        reach = bar * allowed[row, place]
        three = np.array(
            [values[row, place], expected[row, place] - reach, expected[row, place] + reach]
        )
        if measure.as_written is None:
            eased, one_row = np.sin(three.clip(0, np.pi) / 2) ** 2, noise[row, place]
            value, low, high = (eased * (1 + 3 / 4 * one_row) - 3 / 8 * one_row).round(9).clip(0, 1)
        else:
            value, low, high = np.exp(three) if statistic == "spread" else measure.as_written(three)
            low = max(low, 0) if series.past_outline[0] >= 0 else low
        return Reading(measure.subject, value, low, high, measure.as_written is None)

    last = reading(
        len(periods) - 1, int(applies[periods[-1]].argmax()) * len(owners) // starts.shape[1]
    )
    heights = np.nan_to_num(np.expm1(largest[past:])) / bar
    if heights.max() <= NEARLY:
        return None, last
    row = past + int(np.argmax(heights > 1) if heights.max() > 1 else heights.argmax())
    # The plainest measure that is nearly as far out as any.
    far = np.nan_to_num(scores[row])
    place = min(
        np.flatnonzero(far >= min(max(bar, far.max() / 2), far.max())).tolist(),
        key=lambda p: (p % (len(owners) // starts.shape[1]), -far[p]),
    )
    (measure, statistic), seen = owners[place], reading(row, place)
    # Earlier periods that strayed the same way, though by less than the bar, are part of it.
    strayed, began = (values - expected)[:, place] / allowed[:, place], row
    while began > past and strayed[began - 1] * np.sign(strayed[row]) > STRAYING:
        began -= 1
    first, end = starts[periods[max(began - 1, past)], 0], ends[periods[row], windows[place]]
    last_slot = ends[periods[began], windows[place]]
    if statistic == "spread":
        since = first + _onset_of_spread(measure, first, last_slot, expected[began, place - 1])
    else:
        since = first + _onset(measure, first, last_slot, expected[began, place])
    words = _in_words(
        seen, statistic, seen.is_share or series.quotable(starts[periods[row], windows[place]], end)
    )
    kind = "spread" if statistic == "spread" else measure.kind
    return Finding(series.name, kind, words, span.first + int(since), float(far.max() / bar)), last


def measures_of(series: Series) -> list[Measure]:
    """All are fixed by the past alone. The first is the column's main one."""
    found, split = [], series.span.split
    if series.present[:split].any() and series.kind in (Kind.NUMBER, Kind.CATEGORY):
        found += _of_numbers(series) if series.kind is Kind.NUMBER else _of_categories(series)
    if not found or (series.present < series.rows).any():
        found.append(
            Measure("gaps", "the share missing", series.rows - series.present, series.rows)
        )
    return found


def _of_numbers(series: Series) -> list[Measure]:
    outline = series.past_outline
    low, centre, high = outline[(np.array([0.1, 0.5, 0.9]) * len(outline)).astype(int)]
    unit = (high - low) / 2.56 or outline.std() or abs(centre) / 100 or 1
    # Straight through the bulk, so that a trend stays one, and logarithmic in the tails.
    scaled = 2 * np.arcsinh((series.numbers - centre) / (2 * unit))
    # Where one value fills much of a column, its spread only repeats that value's share.
    varied = series.past.counts.max() < series.past.counts.sum() / 4
    sums, squares = series.by_slot(scaled), series.by_slot(scaled**2)

    def as_written(values: np.ndarray) -> np.ndarray:
        return centre + 2 * unit * np.sinh(values.clip(-200, 200) / 2)

    found = [
        Measure("location", "the typical value", sums, series.present, as_written, squares, varied)
    ]
    for cut in np.unique(outline[(CUTS * len(outline)).astype(int)]):
        edge = binned(number_keys(np.array([cut])), series.marker)[0]
        above = series.within(edge + 1)
        found.append(
            Measure("shape", f"the share above {series.label(edge)}", above, series.present)
        )
    return found


def _of_categories(series: Series) -> list[Measure]:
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
        Measure("categories", *both, series.present) for both in zip(subjects, sums, strict=True)
    ]


def _windows(series: Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each window of each period starts and ends, and whether it is one to judge.

    Besides a whole period there are its last parts, for a change that starts within it. An
    unfinished period is set against the same part of the others.
    """
    span = series.span
    edges = span.edges - span.first
    starts, ends, applies = [], [], []
    unfinished = np.arange(len(edges) - 1) == (len(edges) - 2 if span.size < edges[-1] else -1)
    for whole in (True, False):
        if (chosen := unfinished != whole)[span.first_current :].any():
            last = edges[1:] if whole else np.minimum(edges[:-1] + span.size - edges[-2], edges[1:])
            length = int(last[-1] - edges[-2])
            for size in sorted({length, (length + 1) // 2, (length + 3) // 4}, reverse=True):
                starts.append(edges[:-1] if size == length else np.maximum(last - size, edges[:-1]))
                ends.append(last)
                applies.append(chosen)
    return (
        np.array(starts).T.clip(0, span.size),
        np.array(ends).T.clip(0, span.size),
        np.array(applies).T,
    )


def _by_window(
    measures: list[Measure], starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[tuple[Measure, str]]]:
    """The statistics and their sampling variances: a row a period, and columns window by window."""
    slots = np.array(
        [[m.sums, m.rows, m.rows if m.squares is None else m.squares] for m in measures]
    )
    running = np.concatenate([np.zeros((*slots.shape[:2], 1)), slots.cumsum(axis=2)], axis=2)
    values, noise, owners = [], [], []
    for measure, (sums, rows, squares) in zip(
        measures, running[..., ends] - running[..., starts], strict=True
    ):
        rows = np.where(rows > 0, rows, np.nan)
        mean = sums / rows
        if measure.as_written is None:
            # Through the arcsine, a share's sampling variance is the same whatever the share.
            if measure.kind == "shape" and not _interior(mean[:, 0]):
                continue
            values.append(2 * np.arcsin(np.sqrt(((sums + 3 / 8) / (rows + 3 / 4)).clip(0, 1))))
            noise.append(1 / rows)
        else:
            variance = (squares / rows - mean**2).clip(0) * rows / np.maximum(rows - 1, 1)
            values.append(mean)
            noise.append(np.nanmedian(variance[:, 0]) / rows)
        owners.append((measure, "mean"))
        if measure.with_spread and np.nanmedian(rows[:, 0]) >= 20:
            # Far from the centre the scale squeezes values together, which is no change of spread.
            unsqueezed = variance * np.cosh(mean.clip(-50, 50) / 2) ** 2
            values.append(np.where(rows >= 10, np.log(unsqueezed + 0.01) / 2, np.nan))
            noise.append(1 / rows)
            owners.append((measure, "spread"))
    means, variances = (
        np.transpose(a, (1, 2, 0)).reshape(len(starts), -1) for a in (values, noise)
    )
    return means, variances, owners


def _interior(shares: np.ndarray) -> bool:
    """A share that its season pins to 0 or 1 makes no error there, and a huge one on leaving."""
    shares = shares[~np.isnan(shares)]
    return bool(np.mean((shares > 0) & (shares < 1)) > 0.8)


def _scored(errors: np.ndarray, noise: np.ndarray, past: int) -> tuple[np.ndarray, np.ndarray]:
    """The error to expect in each period, and its own in those units. No period sets its own."""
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


def _onset(measure: Measure, first: int, end: int, expected: float) -> int:
    level = np.sin(np.clip(expected, 0, np.pi) / 2) ** 2 if measure.as_written is None else expected
    return onset(measure.sums[first:end], measure.rows[first:end], level)


def _onset_of_spread(measure: Measure, first: int, end: int, centre: float) -> int:
    """By the squared distance from `centre`. A step within a period also widens its spread."""
    assert measure.squares is not None
    squares = measure.squares - 2 * centre * measure.sums + centre**2 * measure.rows
    within = measure.squares - measure.sums**2 / np.maximum(measure.rows, 1)
    usual = within[:first].sum() / max(np.maximum(measure.rows[:first] - 1, 0).sum(), 1)
    return onset(squares[first:end], measure.rows[first:end], usual)


def _in_words(seen: Reading, statistic: str, quotable: bool) -> str:
    above = seen.value > seen.high
    if statistic == "spread":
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
