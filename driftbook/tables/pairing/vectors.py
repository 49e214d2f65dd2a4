"""A column of vectors, such as embeddings, as one column of categories: each vector's cluster.

The clusters come from the pooled vectors, without a look at which side each is from. Shuffling
rows between the sides therefore still gives an exact test.
"""

import warnings
from collections.abc import Hashable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
lazy from sklearn.cluster import KMeans
lazy from sklearn.utils.extmath import randomized_svd

from driftbook.tables.pairing.columns import Column

MOST_CLUSTERS, DIRECTIONS, LEARNT_FROM = 32, 16, 5000
ROWS_A_CLUSTER = 10  # of the smaller side
USUAL = 0.9  # of the vectors, that must have one length
PIECE = 20_000  # rows whose vectors are unpacked at once


def holds_lists(column: pd.Series) -> bool:
    if column.dtype.kind != "O" or column.dtype == "str":
        return False
    return any(isinstance(cell, list | dict | np.ndarray) for cell in column.dropna().iloc[:20])


def holds_vectors(column: pd.Series) -> bool:
    """Whether nearly all cells are lists of floats of one length."""
    lengths = column.str.len() if holds_lists(column) else pd.Series()
    usual = lengths == lengths.median()
    if not usual.sum() > USUAL * lengths.count() or lengths.median() < 2:
        return False
    return _matrix(column[usual].iloc[:20]) is not None


def as_clusters(name: Hashable, before: pd.Series, after: pd.Series) -> Column | None:
    """None unless both sides hold vectors of one length. The odd other one counts as missing."""
    cells = pd.concat([before, after], ignore_index=True)
    lengths = cells.str.len()
    usual = (lengths == lengths.median()).to_numpy()
    sides = np.split(usual, [len(before)]), (before, after)
    if lengths.median() < 2 or any(
        a.sum() < USUAL * b.count() for a, b in zip(*sides, strict=True)
    ):
        return None
    rng, known = np.random.default_rng(0), np.flatnonzero(usual)
    sample = _matrix(cells.iloc[rng.permutation(known)[:LEARNT_FROM]])
    if sample is None or len(sample := sample[np.isfinite(sample).all(axis=1)]) < 4:
        return None
    centre, scale = sample.mean(axis=0), sample.std() or 1
    axes = randomized_svd((sample - centre) / scale, DIRECTIONS, random_state=0)[2].T
    count = int(np.clip(min(len(before), len(after)) // ROWS_A_CLUSTER, 2, MOST_CLUSTERS))
    with warnings.catch_warnings(action="ignore"):  # about fewer distinct vectors than clusters
        clusters = KMeans(min(count, len(sample)), random_state=0).fit((sample - centre) @ axes)
    codes = np.full(len(cells), np.nan)
    for rows in np.array_split(known, len(known) // PIECE + 1):
        if (vectors := _matrix(cells.iloc[rows])) is None:
            return None
        if (whole := np.isfinite(vectors).all(axis=1)).any():
            codes[rows[whole]] = clusters.predict((vectors[whole] - centre) @ axes)
    names = tuple(f"cluster {number + 1}" for number in range(count))
    return Column(name, codes[: len(before)], codes[len(before) :], names, vectors=True)


def _matrix(cells: pd.Series) -> np.ndarray | None:
    try:
        values = pc.list_flatten(pa.array(cells, from_pandas=True))
    except pa.ArrowException, TypeError:
        return None
    if not pa.types.is_floating(values.type):  # lists of whole numbers are usually of codes
        return None
    return values.to_numpy(zero_copy_only=False).astype(float).reshape(len(cells), -1)
