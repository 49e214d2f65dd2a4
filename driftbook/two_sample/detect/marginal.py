"""Features of one column, made from the pooled rows without looking at their sides."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from driftbook.tables.pairing import Column
from driftbook.two_sample.detect.bundles import Bundling

STEPS = 1000  # ranks are exact up to this many rows, and this fine beyond
TAILS = np.array([1e-5, 1e-4, 1e-3, 0.01, 0.04, 0.1, 0.2, 0.35])
CUTS = np.concatenate([TAILS, [0.5], 1 - TAILS[::-1]])
MOST_CELLS = 40
JOINT_CATEGORIES = 6
SAMPLE = 2000
WRITTEN, COMPUTED = 7, 11  # significant digits: at most this many, and more than this many
LEAST_WRITTEN = 0.15


@dataclass(frozen=True)
class Marginal:
    """`features` maps a family to its sums: a row per feature and a column per bundle.

    `variables[:, codes]` is the column as standardised numbers, for the joint features.
    """

    features: dict[str, np.ndarray]
    codes: np.ndarray
    variables: np.ndarray


def marginal(column: Column, bundling: Bundling) -> Marginal:
    """Sum a column's features over each bundle."""
    values = _single_precision(column)[bundling.rows]
    if column.categories is None:
        codes, counts, lookups, cells, variables = _numeric(values)
    else:
        codes, counts, lookups, cells, variables = _categorical(values)
    # The last code means missing. Such rows sit at the mean of every other feature.
    present = counts[:-1] / max(counts[:-1].sum(), 1)
    varying = {name: lookup for name, lookup in lookups.items() if _varies(lookup, present)}
    features = {}
    if varying:
        table = _centred(np.array(list(varying.values()), float), present)
        sums = np.add.reduceat(table.T.copy().take(codes, axis=0), bundling.starts).T
        features = {name: row[None] for name, row in zip(varying, sums, strict=True)}

    if column.categories is None and (computed := computed_rows(column, bundling)) is not None:
        features["decimals"] = computed

    width, bundles = cells.max(initial=0) + 2, len(bundling.sizes)
    places = np.repeat(np.arange(0, bundles * width, width), bundling.sizes)
    places += np.append(cells, width - 1).take(codes)
    frequencies = np.bincount(places, minlength=bundles * width).reshape(bundles, width).T
    if 0 < counts[-1] < len(values):
        features["missing"] = frequencies[-1:]
    if width > 2:
        shares = np.bincount(cells, present)
        excess = frequencies[:-1] - shares[:, None] * (bundling.sizes - frequencies[-1])
        if column.categories is not None:
            features["categories"] = excess[1:] if width == 3 else excess
        elif width > 3:
            features["cuts"], features["cells"] = excess[:-1].cumsum(axis=0), excess

    scaled = _centred(variables[[_varies(row, present) for row in variables]], present)
    scaled /= np.sqrt(scaled**2 @ counts / len(values))[:, None]
    return Marginal(features, codes, scaled)


Coded = tuple[np.ndarray, np.ndarray, dict[str, np.ndarray], np.ndarray, np.ndarray]


def _numeric(values: np.ndarray) -> Coded:
    """Code a numeric column by fine quantile bins, with one last code for missing values.

    Returns each row's code; the rows in each code; each feature's value for each code; each code's
    coarse bin; and the normal scores, shape (1, codes).
    """
    order, ordered = _sorted(values)
    known = int(ordered.searchsorted(np.float32("nan")))
    step = 1 + known // STEPS
    marks = np.append(np.arange(0, known, step), (CUTS * known).astype(np.intp)[: 99 * known])
    marked = ordered[np.sort(marks)]
    bounds = np.sort(
        np.concatenate(
            [ordered.searchsorted(marked), ordered.searchsorted(marked, "right"), [0, known]]
        )
    )
    bounds = bounds[np.append(True, bounds[1:] > bounds[:-1])]
    counts = np.diff(bounds, append=len(values))
    codes = np.empty(len(values), np.uint16)
    codes[order] = np.repeat(np.arange(len(counts), dtype=np.uint16), counts)

    lowest, highest, rows = ordered[bounds[:-1]], ordered[bounds[1:] - 1], counts[:-1]
    rank = (bounds[:-1] + rows / 2) / max(known, 1)
    score = ndtri(rank)
    # In a large table only a common value counts as tied: a few decimals fewer is no change.
    tied = (lowest == highest) & (rows > step)
    lookups = {"location": score}
    if len(rows) > 2:
        centred = score - score @ rows / known
        ends = np.arange(len(rows)) % (len(rows) - 1) == 0
        lookups |= {
            "spread": np.abs(centred),
            "ties": np.log(np.where(tied, rows / step, 1)) ** 0.5,
            "whole": (lowest == np.rint(lowest)) & (tied | (step == 1)),
            "ends": ends & tied,
        }
    if len(rows) <= min(MOST_CELLS, known // 4):
        cells = np.arange(len(rows))
    else:
        cuts = CUTS[np.minimum(CUTS, 1 - CUTS) * known >= 4]
        cells = np.append(0, np.diff(cuts.searchsorted(rank)) > 0).cumsum()
    return codes, counts, lookups, cells, score[None]


def _categorical(values: np.ndarray) -> Coded:
    """As `_numeric`, with categories numbered from the commonest down."""
    missing = np.isnan(values)
    raw = np.where(missing, -1, values).astype(np.intp)
    frequencies = np.bincount(raw[~missing])
    commonest = np.argsort(-frequencies, kind="stable")[: np.count_nonzero(frequencies)]
    lookup = np.full(len(frequencies) + 1, len(commonest), np.int32)
    lookup[commonest] = np.arange(len(commonest))
    rows, place = frequencies[commonest], np.arange(len(commonest))
    # Rarer categories share cells in turn, so that a change among them still shows.
    own = 4 * MOST_CELLS
    cells = np.where(place < own, place, own + place % MOST_CELLS)
    lookups = {"rarity": np.log(rows)} if len(rows) > 2 else {}
    variables = place == place[: min(JOINT_CATEGORIES, max(len(rows) - 1, 0)), None]
    return lookup[raw], np.append(rows, missing.sum()), lookups, cells, variables.astype(float)


def _single_precision(column: Column) -> np.ndarray:
    """Seven digits are compared: of the values or, if those hardly vary, of their differences."""
    sides = column.reference, column.current
    with np.errstate(over="ignore", invalid="ignore"):
        low, high = np.fmin.reduce(sides[0]), np.fmax.reduce(sides[0])
        low, high = np.fmin(low, np.fmin.reduce(sides[1])), np.fmax(high, np.fmax.reduce(sides[1]))
        largest = np.fmax(abs(low), abs(high))
        if 0 < largest < 1e-30 or 1e38 < float(largest) < np.inf:  # out of range: keep the order
            values = np.concatenate(sides)
            places = np.unique(values, return_inverse=True)[1]
            return np.where(np.isnan(values), np.nan, places).astype(np.float32)
        if 1e-12 * abs(low) < high - low < 1e-4 * abs(low) and column.categories is None:
            sides = sides[0] - low, sides[1] - low
        return np.concatenate(sides, dtype=np.float32, casting="same_kind")


def _sorted(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorting order and the sorted values, NaN last.

    Each value and its row number share one integer, which sorts far faster than `argsort` runs.
    """
    bits = np.where(np.isnan(values), np.float32("nan"), values + np.float32(0)).view(np.int32)
    packed = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64) << 32
    packed |= np.arange(len(values))
    packed.sort()
    keys = (packed >> 32).astype(np.int32)
    packed &= 0xFFFFFFFF
    return packed, (keys ^ ((keys >> 31) & 0x7FFFFFFF)).view(np.float32)


def _varies(lookup: np.ndarray, present: np.ndarray) -> bool:
    """Whether a feature takes more than one value."""
    return len(present) > 1 and bool(lookup.min() != lookup.max())


def _centred(lookups: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Features less their means, with a last column of 0 for missing: (features, codes + 1)."""
    table = np.zeros((len(lookups), len(present) + 1), np.float32)
    table[:, :-1] = lookups - (lookups @ present)[:, None]
    return table


def computed_rows(column: Column, bundling: Bundling) -> np.ndarray | None:
    """Count the values with over 11 digits in each bundle: shape (1, bundles).

    Among values that were typed or rounded, those suggest imputation. None if there is no such mix.
    """
    sides = column.reference, column.current
    found = False
    for side in sides:
        sample = side[:: 1 + len(side) // SAMPLE]
        sample = sample[np.isfinite(sample) & (sample != 0)]
        if _longer_than(COMPUTED, sample).any():
            # A side with long values throughout was only saved differently. That is no change.
            if 1 - _longer_than(WRITTEN, sample).mean() < LEAST_WRITTEN:
                return None
            found = True
    if not found:
        return None
    computed = np.concatenate([_longer_than(COMPUTED, side) for side in sides])
    return np.add.reduceat(computed[bundling.rows], bundling.starts, dtype=float)[None]


def _longer_than(digits: int, values: np.ndarray) -> np.ndarray:
    """A mask of the values with more significant digits than this, float error aside."""
    sizes = np.abs(values, dtype=float)
    with np.errstate(all="ignore"):
        steps = sizes * 10 ** (digits - 1 - np.floor(np.log10(sizes)))
        return np.abs(steps - np.rint(steps)) > 1e-14 * steps
