"""Features of neighbourhoods, which move when only a part of the table does.

The pooled rows are halved again and again, at gaps where they have any. At each scale, every zone
gives its share of the rows and, about its own centre, their place, spread and correlations. Sides
are never looked at.
"""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import sparse

from driftbook.tables.pairing import Column
from driftbook.two_sample.detect.bundles import Bundling
from driftbook.two_sample.detect.marginal import Marginal

MOST_ROWS, SHAPING_ROWS, ZONE_ROWS = 20_000, 800, 16
MOST_VARIABLES, MOST_HALVINGS = 12, 6
FEWEST_BUNDLES = 60  # with fewer to shuffle, these features would only drown the plainer ones
MOST_FEATURES = 96  # of one family at one scale
SMALLEST_SIDE = 0.2  # of a zone that is halved
AXIS_FIRST = 0.85  # a cut across the main direction must be this much better than a column's
WAVES = {1: (5, 9, 17), 2: (4, 6), 3: (3, 4)}  # for so many variables, the waves along each
WILD = 2.5  # standard deviations


def local_features(
    columns: list[Column], marginals: list[Marginal], bundling: Bundling, rng: Generator
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield a family's name and its sums, (features, bundles), at each depth of a tree.

    The tree is grown on the pooled rows without their sides, and its leaves are the zones.
    """
    kept = np.ceil(bundling.sizes * min(MOST_ROWS / len(bundling.rows), 1)).astype(np.intp)
    bundles = np.repeat(np.arange(len(kept)), kept)
    places = np.arange(len(bundles)) + (bundling.starts - kept.cumsum() + kept)[bundles]
    shaping = rng.permutation(len(places))[:SHAPING_ROWS]
    if len(kept) < FEWEST_BUNDLES or not len(
        x := _variables(columns, marginals, bundling.rows, places, shaping, rng)
    ):
        return
    if len(x) in WAVES:
        yield from (
            ("waves", np.add.reduceat(w, kept.cumsum() - kept, axis=1)) for w in _cosine_features(x)
        )
    sample = x[:, shaping]
    related = np.abs(sample @ sample.T)
    first, second = np.triu_indices(len(x), 1)
    order = np.argsort(-related[first, second], kind="stable")
    main = np.linalg.eigh(sample @ sample.T)[1][:, -1] * np.sqrt(AXIS_FIRST)
    axes, zones, everyone = (
        np.vstack([x, main.astype(np.float32) @ x]),
        np.zeros(len(places), np.intp),
        np.arange(len(places)),
    )
    deepest = MOST_HALVINGS - 2 if len(x) > 3 else MOST_HALVINGS
    halvings = min(deepest, int(np.log2(len(shaping) / ZONE_ROWS)) + 1)
    for count in (2 << halving for halving in range(halvings)):
        axis, cut = _best_splits(axes[:, shaping], zones[shaping], count // 2)
        zones = 2 * zones + (axes[axis[zones], everyone] > cut[zones])
        own = _standardised_by_zone(x, zones, count)
        pairs = order[: MOST_FEATURES // count]
        families = {
            "zone shares": np.ones((1, len(places)), np.float32),
            "zone places": own[: MOST_FEATURES // count],
            "zone spreads": (own**2).sum(axis=0, keepdims=True),
            "zone pairs": own[first[pairs]] * own[second[pairs]],
        }
        cells = sparse.csc_array(
            (
                np.ones(len(places), np.float32),
                zones * len(kept) + bundles,
                np.arange(len(places) + 1),
            ),
            (count * len(kept), len(places)),
        )
        sums = (cells @ np.vstack(list(families.values())).T).T.reshape(-1, count, len(kept))
        rows = sums[:1]
        # So that a change in a zone's share moves that feature alone.
        moments = sums[1:] - rows * sums[1:].sum(axis=2, keepdims=True) / np.maximum(
            rows.sum(axis=2, keepdims=True), 1
        )
        shares = rows - kept * rows.sum(axis=2, keepdims=True) / len(places)
        parts = np.split(
            np.vstack([shares, moments]), np.cumsum([len(f) for f in families.values()])[:-1]
        )
        yield from (
            (name, part.reshape(-1, len(kept)))
            for name, part in zip(families, parts, strict=True)
            if len(part)
        )


def _variables(
    columns: list[Column],
    marginals: list[Marginal],
    rows: np.ndarray,
    places: np.ndarray,
    shaping: np.ndarray,
    rng: Generator,
) -> np.ndarray:
    """Some columns standardised, shape (variables, rows), with outliers clipped.

    They are not ranked, since ranks would close the gaps between clusters.
    """
    found, rows = [], rows[places]
    usable = [index for index, marginal in enumerate(marginals) if len(marginal.variables)]
    for index in rng.permutation(usable)[:MOST_VARIABLES]:
        column, marginal = columns[index], marginals[index]
        if column.categories is not None:
            found.append(marginal.variables[0].take(marginal.codes[places]))
            continue
        old = len(column.reference)
        values = np.where(
            rows < old,
            column.reference.take(rows, mode="clip"),
            column.current.take(rows - old, mode="clip"),
        )
        known = np.sort(values[shaping][np.isfinite(values[shaping])]) / 2
        if len(known) and (reach := known[-1 - len(known) // 100] - known[len(known) // 100]) > 0:
            with np.errstate(over="ignore"):
                scaled = (values / 2 - known[len(known) // 100]) / reach
            found.append(np.nan_to_num(scaled.clip(0, 1), nan=-0.2))
    x = np.array(found, np.float32).reshape(-1, len(places))
    x -= x.mean(axis=1, keepdims=True)
    return x / (x.std(axis=1, keepdims=True) + np.float32(1e-6))


def _cosine_features(x: np.ndarray) -> Iterator[np.ndarray]:
    """Yield products of cosines of the ranks, (features, rows), at finer and finer scales.

    They are a Fourier basis, and see the ripples that a narrow kernel would.
    """
    ordered = np.sort(x, axis=1)
    ranks = [
        (o.searchsorted(v) + o.searchsorted(v, "right")) / (2 * len(v))
        for o, v in zip(ordered, x, strict=True)
    ]
    for count in WAVES[len(x)]:
        waves = np.ones((1, x.shape[1]), np.float32)
        for rank in ranks:
            along = np.cos(np.outer(np.pi * np.arange(count), rank).astype(np.float32))
            waves = (waves[:, None] * along).reshape(-1, len(rank))
        yield waves[1:] - waves[1:].mean(axis=1, keepdims=True)


def _best_splits(axes: np.ndarray, zones: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each zone, the axis and threshold that most reduce variance, as in a regression tree."""
    best, cuts = np.zeros(count, np.intp), np.full(count, np.inf)
    for zone in range(count):
        ordered = np.sort(axes[:, zones == zone], axis=1)
        rows = ordered.shape[1]
        if (least := int(SMALLEST_SIDE * rows)) < 1:
            continue
        running, below = ordered.cumsum(axis=1), np.arange(least, rows - least + 1)
        gain = (running[:, below - 1] - running[:, -1:] * (below / rows)) ** 2 / (
            below * (rows - below)
        )
        within_tie = ordered[:, below] == ordered[:, below - 1]
        gain[within_tie] = 0
        axis, place = divmod(int(gain.argmax()), len(below))
        if gain[axis, place] > 0:
            best[zone], cuts[zone] = (
                axis,
                ordered[axis, below[place] - 1 : below[place] + 1].sum() / 2,
            )
    return best, cuts


def _standardised_by_zone(x: np.ndarray, zones: np.ndarray, count: int) -> np.ndarray:
    """Each variable standardised within each zone."""
    members = (zones[:, None] == np.arange(count)).astype(np.float32)
    shares = members / np.maximum(members.sum(axis=0), 1)
    own = x - (x @ shares).take(zones, axis=1)
    return (own / (np.sqrt(own**2 @ shares) + np.float32(1e-3)).take(zones, axis=1)).clip(
        -WILD, WILD
    )
