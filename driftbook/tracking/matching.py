"""Which of the delivered rows, or outcomes, a history already has."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from driftbook.history import ROWS
from driftbook.history.histograms import KEY
from driftbook.history.packing import unpack
from driftbook.history.summaries import SAMPLED_ROWS
from driftbook.tracking.delivery import ALL_COUNTED, Delivery
from driftbook.tracking.fingerprints import NO_KEYS, Fingerprint, twins
from driftbook.tracking.fragments import Fragment

COINCIDENCE = 0.001  # the chance at which we stop taking equal rows for the same rows
FEWEST_IDENTICAL = 10
MANY_TWINS = 0.05  # of the rows; with more, a partial overlap cannot be measured


@dataclass(frozen=True)
class Match:
    """One time bin's delivered rows, against the stored fragments that they overlap in time."""

    delivered: Fingerprint
    contained: list[Fragment]  # whose every row has come again
    others: list[Fragment]
    known: np.ndarray  # a mask of the delivered rows that are in one of the `others`

    @property
    def overlapping(self) -> list[Fragment]:
        return self.contained + self.others

    @property
    def stored(self) -> int:
        return sum(each.count for each in self.overlapping)

    @property
    def found(self) -> int:
        return sum(each.count for each in self.contained) + int(self.known.sum())

    @property
    def fresh(self) -> int:
        return self.delivered.count - self.found

    @property
    def is_subset(self) -> bool:
        """Whether nothing is new, and some stored rows have not come."""
        return bool(self.others) and not self.fresh

    def as_new(self) -> Match:
        return Match(self.delivered, [], [], NO_KEYS)

    def as_coincidence(self) -> Match:
        return Match(self.delivered, [], self.overlapping, np.zeros_like(self.known))


def match(
    delivery: Delivery,
    time_bin: int,
    fragments: list[Fragment],
    *,
    of_outcomes: bool,
    any_outcome: bool = False,
) -> Match:
    """Find one time bin's delivered rows, or outcomes, in the stored fragments that overlap.

    With `any_outcome`, a row matches even if its outcome has changed.
    """
    delivered = delivery.fingerprints[time_bin, ALL_COUNTED][of_outcomes]
    first, last = delivery.reach[time_bin]
    overlapping = [
        each
        for each in fragments
        if each.of_outcomes == of_outcomes and each.first <= last and first <= each.last
    ]
    free = np.ones(delivered.count if overlapping else 0, bool)

    def found_in(fragment: Fragment) -> np.ndarray:
        if fragment.fingerprint.checksum is None:
            return np.empty(0, int)
        keys = delivery.fingerprints[time_bin, fragment.columns][of_outcomes].keys[free]
        return np.flatnonzero(free)[fragment.fingerprint.among(keys, any_outcome=any_outcome)]

    contained, others, unplaced = [], [], 0
    # A retry is one fragment exactly, so those of its size choose their rows first.
    for each in sorted(overlapping, key=lambda each: each.count != delivered.count):
        if len(rows := found_in(each)) == each.count:
            contained.append(each)
            free[rows] = False
        elif each.count <= free.sum() - unplaced and _sample_recurs(each, delivery, time_bin):
            contained.append(each)
            unplaced += each.count
        else:
            others.append(each)
    known = np.zeros_like(free)
    for each in others:
        rows = found_in(each)[: free.sum() - unplaced]
        known[rows], free[rows] = True, False
    return Match(delivered, contained, others, known)


def _sample_recurs(fragment: Fragment, delivery: Delivery, time_bin: int) -> bool:
    """Rows from a history of version 1 are known only by the sample in their summaries."""
    if fragment.of_outcomes or fragment.fingerprint.checksum is not None:
        return False
    old = unpack(fragment.packed).histograms[ROWS, "contents"]
    new = delivery.summaries.histograms[ROWS, "contents"].between(time_bin, time_bin + 1)
    if np.array_equal(old.cells, new.cells) and np.array_equal(old.counts, new.counts):
        return True
    old = old[old.keys <= (new.keys[-1] if len(new.keys) == SAMPLED_ROWS else KEY)]
    distinctive = 2 * np.count_nonzero(old.counts == 1) > old.counts.sum()
    return bool(distinctive and np.isin(old.keys, new.keys).all())


def beyond_coincidence(matches: Collection[Match], least_chance: float = 0) -> bool:
    """Whether equal rows are the same rows. In a table of few values they need not be.

    The chance that a new row equals a stored one is the share of rows that have a twin, which is
    Good and Turing's estimate. The number of such matches is then binomial.
    """
    compared = [each for each in matches if each.stored and each.delivered.count]
    trials = sum(min(each.stored, each.delivered.count) for each in compared)
    identical = sum(each.found for each in compared if not (each.fresh or each.known.any()))
    delivered = sum(each.delivered.count for each in matches)
    if not trials or identical >= max(trials / 2, min(FEWEST_IDENTICAL, delivered)):
        return True
    found, chance = sum(each.found for each in compared), twin_share(compared) + least_chance
    if not found or (found < trials and chance > MANY_TWINS):
        return False
    return bool(bdtrc(found - 1, trials, min(chance, 1)) < COINCIDENCE)


def twin_share(matches: Collection[Match]) -> float:
    """The share of rows that have an exact copy in their time bin, on the side that has more."""
    delivered = [each.delivered.keys for each in matches]
    stored = [
        np.concatenate([NO_KEYS, *(f.fingerprint.keys for f in m.overlapping)]) for m in matches
    ]
    return max(sum(map(twins, side)) / max(sum(map(len, side)), 1) for side in (delivered, stored))
