"""The severity paper's three levels: none, low and significant."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from driftbook.errors import InputError

THRESHOLDS = (0.05, 0.1)
LEVELS = ("none", "low", "significant")
ACTIONS = ("nothing", "update", "retrain", "check-data")  # for each level, and for a fault


def level_of(score: float, thresholds: Sequence[float] = THRESHOLDS) -> str:
    """The level a score falls in; a score on a threshold takes the higher level."""
    if np.isnan(score):
        raise InputError("A missing score has no level.")
    return LEVELS[rank_of(score, thresholds)]


def rank_of(scores: Any, thresholds: Sequence[float] = THRESHOLDS) -> Any:
    """The position in `LEVELS` of a score, or of each of an array."""
    return np.searchsorted(thresholds, scores, "right")


def rank_of_change(effect: Any, high: Any, thresholds: Sequence[float] = THRESHOLDS) -> Any:
    """The position in `LEVELS` of a real change, whose interval ends at `high`.

    It is none only if its whole interval is below the first threshold.
    """
    return rank_of(np.maximum(effect, np.minimum(high, thresholds[0])), thresholds)


def action_for(score: float, thresholds: Sequence[float] = THRESHOLDS) -> str:
    """What the paper's policy does at a score's level."""
    return ACTIONS[LEVELS.index(level_of(score, thresholds))]


def worst(levels: Iterable[str]) -> str:
    return max(levels, key=LEVELS.index, default="none")


def check_thresholds(thresholds: Sequence[float]) -> None:
    two_numbers = np.shape(thresholds) == (2,) and np.asarray(thresholds).dtype.kind in "iuf"
    if not two_numbers or not 0 < thresholds[0] <= thresholds[1]:
        raise InputError(f"thresholds must be two positive numbers, low first, not {thresholds}.")
