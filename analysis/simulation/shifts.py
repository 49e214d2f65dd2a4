"""The ten shift types of Maggio and Dreyfus-Schmidt (2021), each a function of (rows, rng).

What their Table 1 leaves open, such as the size of the noise, follows their released code.
"""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import NearMiss
from numpy.random import Generator
from sklearn.ensemble import RandomForestClassifier

from analysis.forests.oracle import Oracle
from analysis.simulation.attacks import ATTACKS


@dataclass(frozen=True)
class Rows:
    """Encoded rows in random order, with their class codes and the model that will read them."""

    x: np.ndarray
    y: np.ndarray
    numeric: int  # the leading columns that hold numbers; the rest are one-hot
    oracle: Oracle
    attacked: Mapping[str, np.ndarray] = field(default_factory=dict)  # see `attack_ahead`

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, index: slice | np.ndarray) -> Rows:
        whole = {name: x[index] for name, x in self.attacked.items() if len(x) == len(self)}
        return replace(self, x=self.x[index], y=self.y[index], attacked=whole)


def knock_out(rows: Rows, rng: Generator, *, share: float) -> Rows:
    """Remove a share of the largest class."""
    largest = np.flatnonzero(rows.y == np.bincount(rows.y).argmax())
    return rows[np.delete(np.arange(len(rows)), _pick(largest, share, rng))]


def only_one(rows: Rows, rng: Generator, *, smallest: bool = True) -> Rows:
    """Keep the smallest class, or else the class of the first row, which is usually a large one."""
    classes, counts = np.unique(rows.y, return_counts=True)
    return rows[rows.y == (classes[counts.argmin()] if smallest else rows.y[0])]


def add_noise(rows: Rows, rng: Generator, *, scale: float, share: float, features: float) -> Rows:
    """Add Gaussian noise in raw units, keeping whole numbers whole and columns in their range."""
    chosen = _pick(np.arange(len(rows)), share, rng)
    columns = _pick(np.arange(rows.numeric), features, rng)
    before = rows.x[:, columns]
    noisy = before[chosen] + rng.normal(0, scale, (len(chosen), len(columns)))
    noisy = np.where((before == before.round()).all(axis=0), np.ceil(noisy), noisy)
    x = rows.x.copy()
    x[np.ix_(chosen, columns)] = noisy.clip(before.min(axis=0), before.max(axis=0))
    return replace(rows, x=x, attacked={})


def attack_ahead(
    rows: Rows, rng: Generator, *, share: float = 1.0, methods: Iterable[str] = ("zoo", "boundary")
) -> Rows:
    """Run the attacks on the leading rows now, so that every later `attack` is a copy.

    If all rows are attacked, any selection from the result keeps its attacked twins.
    """
    twins = {name: _twins(rows, ceil(share * len(rows)), name, rng) for name in methods}
    return replace(rows, attacked={**rows.attacked, **twins})


def attack(rows: Rows, rng: Generator, *, method: str, share: float) -> Rows:
    """Replace a share of the rows by attacked twins."""
    count = ceil(share * len(rows))
    twins = rows.attacked.get(method, rows.x[:0])[:count]
    if len(twins) < count:
        twins = _twins(rows, count, method, rng)
    x = np.vstack([twins, rows.x[count:]])
    return replace(rows, x=x, attacked={})[rng.permutation(len(rows))]


def _twins(rows: Rows, count: int, method: str, rng: Generator) -> np.ndarray:
    """The first rows after an attack.

    The released code attacks a second forest, fitted on the numbers of the rows that it leaves
    alone, and allows no negative value.
    """
    attacked, numeric = ATTACKS[method], rows.numeric
    if not method.endswith("released"):
        return attacked(rows.x[:count], rows.oracle, numeric=numeric, rng=rng)
    forest = RandomForestClassifier(random_state=rng.integers(2**31))
    forest.fit(rows.x[count:, :numeric], rows.y[count:])
    numbers = attacked(rows.x[:count, :numeric], Oracle(forest), numeric=numeric, rng=rng)
    return np.hstack([numbers.clip(0), rows.x[:count, numeric:]])


def subsample_jointly(rows: Rows, rng: Generator) -> Rows:
    """Keep a row with a probability that falls with its distance from the mean."""
    numbers = rows.x[:, : rows.numeric]
    distance = np.linalg.norm(numbers - numbers.mean(axis=0), axis=1)
    return rows[rng.random(len(rows)) < 0.5 ** (distance / (np.quantile(distance, 0.8) or 1))]


def subsample(rows: Rows, rng: Generator, *, floor: int = 1000) -> Rows:
    """Column by column, drop half the rows at or below the median, until `floor` rows remain."""
    kept, floor = np.arange(len(rows)), min(floor, len(rows) // 2)
    for column in rng.permutation(rows.numeric):
        values = rows.x[kept, column]
        dropped = np.flatnonzero((values <= np.median(values)) & (rng.random(len(kept)) < 0.5))
        kept = np.delete(kept, rng.permutation(dropped)[: len(kept) - floor])
    return rows[kept]


def under_sample(rows: Rows, rng: Generator, *, share: float, version: int = 3) -> Rows:
    """Keep a share of every class, chosen by NearMiss for lying near the smallest class."""
    if len(np.unique(rows.y)) < 2:
        return rows[:0]
    kept = [_near_miss(rows, label, share, version) for label in np.unique(rows.y)]
    return rows[rng.permutation(np.concatenate(kept))]


def over_sample(rows: Rows, rng: Generator, *, share: float, version: int = 3) -> Rows:
    """Under-sample, then restore each class's count with rows interpolated by SMOTE."""
    kept = under_sample(rows, rng, share=1 - share, version=version)
    before, after = np.bincount(rows.y), np.bincount(kept.y)
    wanted = {label: before[label] for label in np.unique(kept.y) if after[label] < before[label]}
    if not wanted:
        return rows[:0]
    neighbours = min(5, after[list(wanted)].min() - 1)
    smote = SMOTE(
        sampling_strategy=wanted, k_neighbors=neighbours, random_state=rng.integers(2**31)
    )
    x, y = smote.fit_resample(kept.x, kept.y)
    return replace(rows, x=x, y=y, attacked={})[rng.permutation(len(x))]


def _near_miss(rows: Rows, label: int, share: float, version: int) -> np.ndarray:
    """The rows of one class that NearMiss under-sampling keeps."""
    members = np.flatnonzero(rows.y == label)
    wanted = max(int(share * len(members)), 2)  # SMOTE needs two rows to draw a line between
    if wanted >= len(members):
        return members
    smallest = np.unique(rows.y, return_counts=True)[1].min()
    # Version 3 picks from a shortlist of the smallest class's neighbours, by default too short
    # to supply the share. Lengthen it until it does.
    shortlist = max(3, ceil(wanted / smallest))
    while True:
        sampler = NearMiss(
            sampling_strategy={label: wanted},
            version=version,
            n_neighbors=min(3, smallest),
            n_neighbors_ver3=min(shortlist, len(members)),
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of (the samples|unique classes)")
            sampler.fit_resample(rows.x, rows.y)
        kept = np.intersect1d(sampler.sample_indices_, members)
        if len(kept) >= wanted:
            return kept
        shortlist = ceil(1.5 * shortlist)


def _pick(items: np.ndarray, share: float, rng: Generator) -> np.ndarray:
    return rng.choice(items, ceil(share * len(items)), replace=False)
