"""Weigh every family of features into evidence of drift, for the table and for each column."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from driftbook.parallel import threaded
from driftbook.tables.pairing import Column
from driftbook.two_sample.detect.bundles import Bundling
from driftbook.two_sample.detect.joint import Joint, joint
from driftbook.two_sample.detect.local import local_features
from driftbook.two_sample.detect.marginal import Marginal, marginal
from driftbook.two_sample.detect.model import Outputs, model_features
from driftbook.two_sample.detect.surprise import SILENT, log_weighted_sum, surprise, z_scores
from driftbook.two_sample.permutation import permutation_p_value

# Each family's share of the false alarms: for its most changed column, for the sum of its squared
# changes, and for changes that all point the same way. Power hardly depends on the exact figures.
WEIGHTS = {
    "location": (10, 3, 2),
    "spread": (4, 2, 1),
    "cuts": (3, 1, 1),
    "cells": (3, 1, 0),
    "ties": (1, 2, 2),
    "whole": (3, 3, 6),
    "decimals": (3, 3, 6),
    "ends": (1, 2, 1),
    "missing": (4, 1, 1),
    "categories": (8, 2, 0),
    "rarity": (1, 0, 1),
    "pairs": (4, 4, 0),
    "residuals": (3, 2, 0),
    "mahalanobis": (3, 0, 0),
    "isolation": (5, 0, 0),
    "zone shares": (2, 4, 0),
    "zone places": (2, 3, 0),
    "zone spreads": (4, 2, 0),
    "zone pairs": (3, 3, 0),
    "waves": (2, 70, 0),
    "model": (20, 4, 0),
    "confidence": (10, 0, 0),
}
BATCH = 8


@dataclass(frozen=True)
class Evidence:
    """`families[name]` and each row of `columns` hold a value per split, the real one first.

    `signs[i]` maps each family of column i to its surprise and z-score in the real split.
    """

    families: dict[str, np.ndarray]
    columns: np.ndarray
    signs: list[dict[str, tuple[float, float]]]

    def p_value(self) -> float:
        """The permutation p-value of the whole table, with all families combined."""
        nothing = np.full(self.columns.shape[1], SILENT, float)
        table = np.logaddexp.reduce([nothing, *self.families.values()]).astype(np.float32)
        return float(permutation_p_value(table[0], table[1:]))

    def column_p_values(self) -> np.ndarray:
        """Each column against the most changed one of every shuffle (Westfall and Young, 1993)."""
        return permutation_p_value(self.columns[:, 0], self.columns[:, 1:].max(0, initial=SILENT))


def gather(
    columns: list[Column],
    outputs: Outputs | None,
    bundling: Bundling,
    permutations: int,
    rng: Generator,
) -> Evidence:
    """Compute every family's evidence for the observed split and `permutations` random ones."""
    splits = bundling.splits(permutations, rng)
    cells = len(bundling.rows) * len(columns)
    marginals = threaded(lambda column: marginal(column, bundling), columns, cells=cells)
    rows = joint(marginals, bundling, rng)

    summaries: dict[str, list[np.ndarray]] = defaultdict(list)
    per_column = np.full((len(columns), len(splits)), SILENT)
    signs: list[dict[str, tuple[float, float]]] = [{} for _ in columns]
    batches = _batches(marginals)
    work = len(columns) * splits.size // 100
    scored = threaded(lambda b: _score_batch(b[0], b[2], bundling, splits), batches, cells=work)
    for (name, owners, _), (own, summary, firsts) in zip(batches, scored, strict=True):
        summaries[name].append(summary)
        per_column[owners] = np.logaddexp(per_column[owners], own + np.log(WEIGHTS[name][0]))
        for owner, value, first in zip(owners, own[:, 0], firsts, strict=True):
            signs[owner][name] = float(value), float(first)

    features = dict(rows.features)
    if outputs is not None:
        features |= model_features(outputs, marginals, rows, bundling, splits[:1])
    for name, sums_of_rows in features.items():
        z = z_scores(sums_of_rows, bundling, splits)
        squares = z**2
        largest = squares.max(axis=0)
        summaries[name].append(np.array([surprise(largest), squares.sum(axis=0), z.sum(axis=0)]))
        if name == "pairs":
            own = _blame_pairs(squares, rows, per_column)
            per_column = np.logaddexp(per_column, own + np.log(WEIGHTS[name][0]))
            for owner, value in enumerate(own[:, 0]):
                signs[owner][name] = float(value), 0.0
    families = {name: _combine_family(name, np.array(found)) for name, found in summaries.items()}
    scales = defaultdict(list)
    for name, sums_of_rows in local_features(columns, marginals, bundling, rng):
        squares = z_scores(sums_of_rows, bundling, splits) ** 2
        scales[name].append([squares.max(axis=0), squares.sum(axis=0)])
    for name, found in scales.items():
        weights = np.tile(WEIGHTS[name][:2], len(found)) / len(found)
        families[name] = log_weighted_sum(surprise(np.vstack(found)), weights)
    return Evidence(families, per_column, signs)


def _batches(marginals: list[Marginal]) -> list[tuple[str, list[int], list[np.ndarray]]]:
    """A family's sums for a few columns at a time: enough for speed, too few to fill memory."""
    batches = []
    for name in WEIGHTS:
        owners = [index for index, found in enumerate(marginals) if name in found.features]
        for start in range(0, len(owners), BATCH):
            some = owners[start : start + BATCH]
            batches.append((name, some, [marginals[index].features[name] for index in some]))
    return batches


def _score_batch(
    name: str, sums: list[np.ndarray], bundling: Bundling, splits: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Score one family's features for a few columns. `sums` has (features, bundles) for each.

    Returns each column's -log p, (columns, splits); their maximum, the sum of squared z and the sum
    of z, (3, splits); and each column's first observed z.
    """
    z = z_scores(np.vstack(sums), bundling, splits)
    squares, parts = z**2, np.cumsum([0, *map(len, sums)])
    own = _per_column(name, squares, parts)
    return own, np.array([own.max(axis=0), squares.sum(axis=0), z.sum(axis=0)]), z[parts[:-1], 0]


def _per_column(name: str, squares: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Each column's -log p, (columns, splits), from its largest and its summed squared z.

    `squares` is (features, splits), and `parts` gives where each column's features start.
    """
    if len(squares) == len(parts) - 1:
        return surprise(squares)
    blocks = np.split(squares, parts[1:-1])
    largest = surprise(np.array([block.max(axis=0) for block in blocks]))
    if name == "cuts":
        return largest
    summed = surprise(np.array([block.sum(axis=0) for block in blocks]))
    return np.logaddexp(largest, summed) - np.float32(np.log(2))


def _combine_family(name: str, found: np.ndarray) -> np.ndarray:
    """One -log p for each split, from the batches' summaries: (batches, 3, splits)."""
    largest = found[:, 0].max(axis=0)
    # The worst of many columns is less surprising than one; fit its own tail.
    largest = np.maximum(largest - np.median(largest) + 0.5, 0)
    statistics = np.array([largest, found[:, 1].sum(axis=0), found[:, 2].sum(axis=0) ** 2])
    weights = np.array(WEIGHTS[name], float)
    return log_weighted_sum(surprise(statistics[weights > 0]), weights[weights > 0])


def _blame_pairs(squares: np.ndarray, rows: Joint, alone: np.ndarray) -> np.ndarray:
    """Each column's -log p for changes in its correlations: shape (columns, splits).

    `squares` holds the squared z of each pair, and `alone` each column's marginal evidence. In the
    observed split, a changed pair is charged only to the column likelier to have caused it.
    """
    ends = rows.pairs.T
    member = np.zeros((len(alone), len(squares)), np.float32)
    member[ends, np.arange(len(squares))] = 1
    totals = member @ squares
    # A column that changed by itself disturbs its pairs; otherwise suspect the one with the most.
    changed = alone[:, 0] > np.quantile(alone.max(axis=0), 0.9)
    excess = member @ np.maximum(squares[:, 0] - 4, 0)
    innocent = ~changed[ends] & (changed[ends[::-1]] | (excess[ends] < 0.7 * excess[ends[::-1]]))
    member[ends[innocent], np.nonzero(innocent)[1]] = 0
    totals[:, 0] = member @ squares[:, 0]
    largest = np.zeros_like(totals)
    for column in np.unique(ends):
        largest[column] = squares[(ends == column).any(axis=0)].max(axis=0)
    largest[:, 0] = (member * squares[:, 0]).max(axis=1)
    return np.logaddexp(surprise(totals), surprise(largest)) - np.float32(np.log(2))
