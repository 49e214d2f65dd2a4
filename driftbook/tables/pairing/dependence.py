"""Which rows may be treated as independent: whole groups, or blocks of time."""

import numpy as np
import pandas as pd
from scipy.fft import dct
from scipy.special import fdtrc

from driftbook.parallel import threaded
from driftbook.tables.pairing.columns import Column, Sides
from driftbook.tables.pairing.pairs import Pair

# A reference this long shows the series' memory alone; a drift in progress would mimic memory.
LONG_REFERENCE = 100
MOST_POINTS = 8192
PLENTY = 8  # blocks a side
LONGEST = 3  # times its memory, that a block is made where there is room
# An autoregression's blocks are nearly independent at this many times rho / (1 - rho**2) rows.
FORGETTING = 9
EVIDENT = 3.2  # standard errors of autocorrelation
SLOWEST, WANDERING = 7, 0.05  # cosines, and the p-value at which they are too strong
FAR_APART = 8  # ranges of the reference, between medians that no wandering would explain
SUPPORT = 0.15  # the most by which the current rows can lower that p-value


def units(pair: Pair) -> Sides | None:
    """For each side, a label per row; rows with different labels are taken as independent.

    A group that appears on both sides has the same label on both. None means single rows.
    """
    if pair.group is not None and pair.follows_groups:
        return group_units(pair.group)
    if pair.time is not None:
        return time_units(pair.time, max(dependence_lengths(pair), default=1))
    return None


def group_units(group: Sides) -> Sides:
    """Group codes as labels. A row without a group stands alone."""
    codes = np.concatenate(group)
    codes = np.where(np.isnan(codes), -1 - np.arange(len(codes)), codes)
    labels = np.unique(codes, return_inverse=True)[1]
    return labels[: len(group[0])], labels[len(group[0]) :]


def block_length(memory: int, sizes: tuple[int, int]) -> int:
    """The length of permutation blocks: `memory` rows, or up to thrice that if there is room."""
    return max(memory, min(LONGEST * memory, min(sizes) // PLENTY)) if memory > 1 else 1


def time_units(time: Sides, length: int) -> Sides:
    """Cut each side, in time order, into near-equal blocks of at least `length` rows."""
    labels, first = [], 0
    for moments in time:
        count = max(1, len(moments) // length)
        label = np.empty(len(moments), np.intp)
        label[time_order(moments)] = first + np.arange(len(moments)) * count // len(moments)
        labels.append(label)
        first += count
    return labels[0], labels[1]


def blocks_of(times: np.ndarray, most: int) -> np.ndarray:
    """Each row's block of time, numbered from 0. A distinct time is never divided.

    There are at most `most` blocks, each with about as many distinct times.
    """
    places, moments = pd.factorize(times, sort=True)
    return places * min(most, len(moments)) // len(moments)


def time_order(moments: np.ndarray) -> np.ndarray:
    """Row numbers by time. Ties are scrambled, or a file's sort order would pass for memory."""
    scrambled = np.random.default_rng(len(moments)).permutation(len(moments))
    return scrambled[np.argsort(moments[scrambled], kind="stable")]


def dependence_lengths(pair: Pair) -> list[int]:
    """For each column, the block length at which consecutive blocks are about independent."""
    assert pair.time is not None
    if todo := [column for column in pair.columns if column.name not in pair.dependence_lengths]:
        orders = list(map(time_order, pair.time))
        found = threaded(
            lambda c: _dependence_length(c, orders), todo, cells=pair.sizes[0] * len(todo)
        )
        lengths, p_values = np.array(found).T
        # Benjamini and Hochberg's rule: strict with a lone column, and lenient where many wander.
        # By hand, since importing scipy.stats would slow every start.
        ordered = np.sort(p_values)
        passing = ordered[ordered <= WANDERING * np.arange(1, len(todo) + 1) / len(todo)]
        wanders = p_values <= passing.max(initial=-1)
        lengths[wanders] = np.maximum(lengths[wanders], pair.sizes[0] // 5)
        for column, length in zip(todo, lengths, strict=True):
            pair.dependence_lengths[column.name] = (
                1 if length > 1 and _far_apart(column) else int(length)
            )
    return [pair.dependence_lengths[column.name] for column in pair.columns]


def _dependence_length(column: Column, orders: list[np.ndarray]) -> tuple[int, float]:
    """A block length from the autocorrelation, and a p-value for slower variation."""
    old, new = (side[rows] for side, rows in zip(column.sides, orders, strict=True))
    values = [old] if len(old) >= LONG_REFERENCE else [old, new]
    series = [_bounded_series(side, column.categories is not None) for side in values]
    rows, levels = sum(map(len, values)), series[0][0]
    # 1. The block length that an AR(1) process with this autocorrelation would need.
    rho = np.clip(_autocorrelation(series)[0], 0, 1)
    rho = np.minimum(rho * (1 + np.sqrt((1 - rho**2) / rows)), 0.9999)  # with a margin for error
    length = max(1, int(np.max(FORGETTING * rho / (1 - rho**2))))
    # 2. A faint but slow component shows only in the means of longer and longer blocks.
    scale = 1
    while rows // scale >= 8:
        if _autocorrelation(series)[1].max() > EVIDENT:
            length = max(length, 4 * scale)
        series = [(s[:, : s.shape[1] - 1 : 2] + s[:, 1::2]) for s in series]
        scale *= 2
    # 3. Slower still, it shows only as excess power at the lowest frequencies.
    p_value = _low_frequency_p_value(levels, length)
    if p_value < WANDERING / SUPPORT and column.categories is None:
        # The current rows may bear out a hint in the reference, but not by one step of their own.
        again = _low_frequency_p_value(_without_step(_bounded_series(new, False)[0]), length)
        p_value *= np.clip(2 * again, SUPPORT, 1)
    return length, p_value


def _low_frequency_p_value(series: np.ndarray, memory: int) -> float:
    """F-test of the power at the lowest frequencies against that at higher ones.

    Under a short memory all slow cosines have one variance (Muller and Watson, 2008).
    """
    if len(series) < LONG_REFERENCE:
        return 1.0
    count, size = np.clip(len(series) // (2 * memory), 6 * SLOWEST, 256), len(series) // 1024 + 1
    power = dct(series[: len(series) // size * size].reshape(-1, size).sum(axis=1))[1:count] ** 2
    ratio = power[:SLOWEST].mean() / (power[SLOWEST:].mean() + 1e-9)
    return float(fdtrc(SLOWEST, len(power) - SLOWEST, ratio))


def _without_step(series: np.ndarray) -> np.ndarray:
    """The residuals after fitting one change in mean, placed by the standardised CUSUM."""
    left = np.arange(1, len(series))  # points before each possible change
    cusum = (series - series.mean()).cumsum()[:-1]
    at = 1 + np.argmax(cusum**2 / left / (len(series) - left)) if len(left) else 0
    return np.concatenate([part - part.mean() for part in np.split(series, [at]) if len(part)])


def _far_apart(column: Column) -> bool:
    """Whether the current values lie far beyond the reference's wandering, or are all gone."""
    before, after = (side[np.isfinite(side)] for side in (column.reference, column.current))
    if column.categories is not None or not len(before):
        return False
    if not len(after):
        return len(before) == len(column.reference)
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(abs(np.median(after) - np.median(before)) > FAR_APART * np.ptp(before) > 0)


def _bounded_series(values: np.ndarray, categorical: bool) -> np.ndarray:
    """Three bounded series, shape (3, rows), that follow level, spread and missingness.

    For categories, the first two flag the two commonest values.
    """
    missing = np.isnan(values)
    known = np.sort(values[~missing][:: 1 + len(values) // MOST_POINTS])
    if categorical:
        commonest = np.argsort(-np.bincount(known.astype(np.intp), minlength=2))[:2]
        return np.array([values == commonest[0], values == commonest[1], missing], np.float32)
    # Each value's mid-rank among some 64 quantiles, centred to run from -0.5 to 0.5.
    quantiles = known[:: 1 + len(known) // 64]
    twice_mid_rank = quantiles.searchsorted(values) + quantiles.searchsorted(values, "right")
    rank = np.where(missing, 0, twice_mid_rank / max(2 * len(quantiles), 1) - 0.5)
    return np.array([rank, np.abs(rank), missing], np.float32)


def _autocorrelation(series: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each series' bias-corrected lag-one autocorrelation, and its z-score.

    `series` has an array of shape (series, points) for each side, which is centred by itself.
    """
    centred = [side - side.mean(axis=1, keepdims=True) for side in series if side.shape[1] > 1]
    if not centred:
        return np.zeros(1), np.zeros(1)
    points = sum(side.shape[1] for side in centred)
    lagged = sum(np.einsum("ij,ij->i", side[:, 1:], side[:, :-1]) for side in centred)
    power = sum(np.einsum("ij,ij->i", side, side) for side in centred)
    varies = np.asarray(power) > 1e-6
    rho = np.where(varies, lagged / np.maximum(power, 1e-6), -1)  # a constant must never be largest
    # Centring a series of n points biases rho by -(1 + 4 rho) / n (Kendall, 1954).
    one_over_n = len(centred) / points
    corrected = np.where(varies, rho + (1 + 4 * rho) * one_over_n, rho)
    return corrected, (rho + one_over_n) * np.sqrt(points)
