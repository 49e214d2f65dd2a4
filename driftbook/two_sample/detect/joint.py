"""Features of whole rows, which move when the columns' relations do. Sides are never looked at."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from driftbook.parallel import threaded
from driftbook.two_sample.detect.bundles import Bundling
from driftbook.two_sample.detect.marginal import Marginal

SAMPLE = 4000  # rows from which the features are shaped; all rows are then scored
MOST_VARIABLES = 600
MOST_PAIRS = 300
MOST_DISTANCES = 5e7
FEWEST_ANCHORS, MOST_ANCHORS = 48, 1000
CHUNK = 8192


@dataclass(frozen=True)
class Joint:
    """Sums over bundles by family, and the two columns behind each feature in "pairs"."""

    features: dict[str, np.ndarray]
    pairs: np.ndarray


def joint(marginals: list[Marginal], bundling: Bundling, rng: Generator) -> Joint:
    """Sum over each bundle the features of whole rows, by family.

    They are products of pairs of columns, each column's residual from the others, the Mahalanobis
    distance from the mean, and the distance to the nearest of some anchor rows.
    """
    widths = np.array([len(found.variables) for found in marginals], np.intp)
    shuffled = rng.permutation(np.flatnonzero(widths))
    kept = np.sort(shuffled[widths[shuffled].cumsum() <= MOST_VARIABLES])
    if len(kept) < 2:
        return Joint({}, np.empty((0, 2), np.intp))
    owners, rows = np.repeat(kept, widths[kept]), len(bundling.rows)
    used = [marginals[index] for index in kept]

    def variables(index: slice | np.ndarray) -> np.ndarray:
        return np.vstack([m.variables.take(m.codes[index], axis=1) for m in used])

    chosen = rng.choice(rows, min(rows, SAMPLE), replace=False)
    sample = variables(chosen)
    correlation = (sample @ sample.T / len(chosen)).astype(float)
    ridge = 0.02 + (len(owners) / len(chosen)) ** 2
    precision = np.linalg.inv(correlation + ridge * np.eye(len(owners)))
    floor = 0.02 * float((precision * correlation).sum())
    precision = precision.astype(np.float32)
    first, second = _pairs(sample, correlation, owners)
    anchors = sample[:, : int(np.clip(MOST_DISTANCES / rows, FEWEST_ANCHORS, MOST_ANCHORS))]
    anchor_rows = chosen[: anchors.shape[1]]
    # Distances to the anchors are Mahalanobis distances.
    pulls = precision @ anchors
    lengths = (pulls * anchors).sum(axis=0)[:, None]

    def features(start: int) -> dict[str, np.ndarray]:
        """Each family's features for one chunk of rows: shape (features, rows)."""
        x = variables(slice(start, start + CHUNK))
        residuals = precision @ x
        remoteness = np.einsum("ij,ij->j", residuals, x)
        distances = (-2 * pulls.T) @ x
        distances += lengths
        # No row is its own neighbour.
        own = np.flatnonzero((anchor_rows >= start) & (anchor_rows < start + CHUNK))
        distances[own, anchor_rows[own] - start] = np.inf
        nearest = (distances.min(axis=0) + remoteness).clip(0)
        return {
            "pairs": x[first] * x[second],
            "residuals": residuals,
            "mahalanobis": np.log(remoteness.clip(0) + floor)[None],
            "isolation": np.log(nearest + floor)[None],
        }

    starts = bundling.starts

    def sums(start: int) -> tuple[int, dict[str, np.ndarray]]:
        """The first bundle that a chunk touches, and its features summed by bundle."""
        lowest = int(starts.searchsorted(start, "right")) - 1
        edges = (starts[lowest : starts.searchsorted(start + CHUNK)] - start).clip(0)
        return lowest, {k: np.add.reduceat(f, edges, axis=1) for k, f in features(start).items()}

    totals: dict[str, np.ndarray] = {}
    for lowest, parts in threaded(sums, range(0, rows, CHUNK), cells=rows * len(owners)):
        for name, part in parts.items():
            total = totals.setdefault(name, np.zeros((len(part), len(starts))))
            total[:, lowest : lowest + part.shape[1]] += part
    return Joint(totals, np.column_stack([owners[first], owners[second]]))


def _pairs(sample: np.ndarray, correlation: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """The indices of the most dependent pairs of variables, shape (2, pairs).

    Correlated absolute values count too, since they survive a correlation that changes its sign.
    """
    first, second = np.nonzero(owners[:, None] < owners)
    sizes = np.abs(sample) - np.abs(sample).mean(axis=1, keepdims=True)
    strength = np.abs(correlation) + 2 * np.abs(sizes @ sizes.T) / sample.shape[1]
    best = np.argsort(-strength[first, second], kind="stable")[:MOST_PAIRS]
    return np.array([first[best], second[best]])
