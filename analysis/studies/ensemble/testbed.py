"""A labelled table made ready for the detector benchmark: split, encoded, with a fitted model."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import load_labelled
from analysis.detection.panel import Panel, View, fit_panel, require_classes
from analysis.simulation.shifts import Rows
from analysis.studies.runner import seeded_rng
from driftbook.errors import InputError

TRAINING_ROWS = 1000
POOL_ROWS = 10_000  # on each side: enough to leave a full sample after most shifts
FEWEST_ROWS = 60


@dataclass(frozen=True)
class Testbed:
    """The fitted panel, and the rows it has not seen, both ready to shift and ready to test."""

    __test__ = False  # whatever pytest makes of the name

    name: str
    panel: Panel
    rows: Rows
    view: View
    facts: dict[str, float]  # the whole table's rows, features, classes and minority share

    def rng(self, *purpose: object) -> np.random.Generator:
        """This data set's random numbers for one purpose."""
        return seeded_rng(self.name, *purpose)

    def split(self, seed: int) -> tuple[View, Rows]:
        """Halve the unseen rows at random into a source, and a target that is not yet shifted."""
        order, half = self.rng("split", seed).permutation(len(self.rows)), len(self.rows) // 2
        return self.view[order[:half]], self.rows[order[half : 2 * half]]

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.view.probabilities.argmax(axis=1) == self.rows.y))


def prepare(
    features: pd.DataFrame, labels: pd.Series, *, model: Any = None, name: str = "table"
) -> Testbed:
    """Train on 1,000 rows, or a third of a smaller table, and hold out up to 20,000 others."""
    require_classes(np.asarray(labels), len(features))
    if len(features) < FEWEST_ROWS:
        raise InputError(f"The benchmark needs {FEWEST_ROWS} rows or more, not {len(features)}.")
    rng = np.random.default_rng(0)
    y = pd.factorize(np.asarray(labels), sort=True)[0]
    training = _stratified(y, min(TRAINING_ROWS, len(y) // 3), rng)
    unseen = rng.permutation(np.delete(np.arange(len(y)), training))[: 2 * POOL_ROWS]
    panel = fit_panel(features.iloc[training], y[training], model=model, rng=rng)
    view = panel.view(features.iloc[unseen])
    rows = Rows(view.x, y[unseen], len(panel.encoding.fills), panel.oracle)
    facts = {"rows": len(y), "features": features.shape[1], "classes": y.max() + 1}
    return Testbed(name, panel, rows, view, facts | {"minority": np.bincount(y).min() / len(y)})


@cache
def load_testbed(name: str) -> Testbed:
    """A registered data set with the paper's random forest."""
    return prepare(*load_labelled(name), name=name)


def _stratified(y: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Evenly spaced rows of a list sorted by class, and at least one row of every class."""
    order = np.lexsort((rng.random(len(y)), y))
    spaced = order[np.arange(count) * len(y) // count]
    firsts = order[np.searchsorted(y[order], np.setdiff1d(y, y[spaced]))]
    return rng.permutation(np.r_[spaced, firsts])
