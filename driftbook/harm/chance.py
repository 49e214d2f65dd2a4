"""How far a figure moves by chance between two sets of rows that may belong together.

Over time, the wandering is learnt from the reference alone. A model that collapses in the current
rows would otherwise widen its own interval, and hide in it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from driftbook.history.calendars import spacing
from driftbook.tables.pairing import Pair
from driftbook.tables.pairing.dependence import blocks_of, group_units

BLOCKS, LEAST_FREEDOM = 12, 4


@dataclass(frozen=True)
class RowPair:
    """Some rows of each side, by their places in the two tables end to end."""

    old: np.ndarray
    new: np.ndarray
    time: np.ndarray | None = None  # of all rows, like `group`
    group: np.ndarray | None = None

    @classmethod
    def of(cls, data: Pair, old: np.ndarray, new: np.ndarray) -> Self:
        time = None if data.time is None else np.concatenate(data.time)
        grouped = data.group is not None and data.follows_groups
        return cls(old, new, time, np.concatenate(group_units(data.group)) if grouped else None)  # type: ignore[arg-type]

    @cached_property
    def both(self) -> np.ndarray:
        return np.concatenate([self.old, self.new])

    @cached_property
    def undated(self) -> Self:
        return type(self)(self.old, self.new, None, self.group)

    @property
    def fewer(self) -> int:
        return min(len(self.old), len(self.new))

    def kept(self, old: np.ndarray | slice, new: np.ndarray | slice) -> Self:
        return type(self)(self.old[old], self.new[new], self.time, self.group)

    def among(self, chosen: np.ndarray) -> Self:
        """The rows in a mask over `both`."""
        return self.kept(chosen[: len(self.old)], chosen[len(self.old) :])

    def sampled(self, most: int) -> Self:
        """At most `most` rows a side, chosen at random but the same each time."""

        def some(rows: np.ndarray) -> np.ndarray | slice:
            rng = np.random.default_rng(len(rows))
            return np.sort(rng.choice(len(rows), most, False)) if len(rows) > most else slice(None)

        return self.kept(some(self.old), some(self.new))

    def margin(self, influence: np.ndarray, alpha: float) -> float:
        """Half the width of a t interval, from an estimate's influence function over `both`."""
        variance, freedom = self.variance(influence)
        return float(stdtrit(freedom, 1 - alpha / 2) * np.sqrt(variance))

    def variance(self, influence: np.ndarray) -> tuple[float, int]:
        """An estimate's variance and its degrees of freedom, from its influence function.

        It is robust to groups, and adds the variation between the reference's blocks of time.
        """
        variance, freedom = float(influence @ influence), max(self.fewer - 1, 1)
        if self.group is not None:
            variance, freedom = _cluster_robust_variance(influence, self._groups)
        if self.time is None:
            return variance, freedom
        blocks, ratio = self._blocks
        if not blocks.any():
            return variance, freedom
        own = influence[: len(blocks)]
        own = own - own.mean()
        between, few = _cluster_robust_variance(own, blocks)
        between_blocks = max(between - own @ own, 0) * (1 + ratio)
        in_time = float(influence @ influence + between_blocks), max(few, LEAST_FREEDOM)
        return max(in_time, (variance, freedom)) if self.group is not None else in_time

    @cached_property
    def _groups(self) -> np.ndarray:
        assert self.group is not None
        return pd.factorize(self.group[self.both])[0]

    @cached_property
    def _blocks(self) -> tuple[np.ndarray, float]:
        """Each reference row's block, and how many times longer the reference lasts."""
        assert self.time is not None
        old, new = self.time[self.old], self.time[self.new]
        if np.quantile(new, 0.25) < old.max() and np.quantile(old, 0.25) < new.max():
            # The sides share their good and bad days, which then cancel.
            return blocks_of(self.time[self.both], BLOCKS), 0
        ratio = duration(old, old) / duration(new, old)
        blocks = blocks_of(old, max(BLOCKS, int(np.ceil(min(ratio, len(old) / 5)))))
        return blocks, min(ratio, blocks.max() + 1)


def duration(times: np.ndarray, like: np.ndarray) -> float:
    """From the first moment to the end of the last, whose length is judged by those `like` it."""
    return float(np.ptp(times) + (spacing(like) or 1))


def _cluster_robust_variance(influence: np.ndarray, clusters: np.ndarray) -> tuple[float, int]:
    """The sandwich variance from summing within clusters, and its degrees of freedom."""
    sums = np.bincount(clusters, influence)
    freedom = max(len(sums) - 1, 1)
    return float(sums @ sums * len(sums) / freedom), freedom
