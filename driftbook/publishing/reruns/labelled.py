"""A labelled table and a classifier, made ready for the chapters on the detector benchmark."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import all_estimators

from analysis.datasets import load
from analysis.studies.ensemble import grid
from analysis.studies.ensemble.testbed import Testbed, prepare
from driftbook.errors import InputError, require_names
from driftbook.publishing.reruns.cases import name_of
from driftbook.tables.headers import find
from driftbook.tables.pairing import pair
from driftbook.tables.reader import read_table

EXAMPLE, FOREST = "MagicTelescope", "RandomForestClassifier"


@dataclass(frozen=True)
class Labelled:
    """A reader's table, or else the example. The labels are in the last column unless named."""

    path: str | None
    label_column: str | None
    model: Any  # a classifier, or the name of one

    @property
    def name(self) -> str:
        return name_of(self.path, EXAMPLE)

    @property
    def dataset(self) -> str:
        """Its name in the results. That seeds the random numbers, so no file's name may set it."""
        return "your table" if self.path else EXAMPLE

    @cached_property
    def table(self) -> pd.DataFrame:
        return read_table(self.path) if self.path else load(EXAMPLE)

    @property
    def labels(self) -> pd.Series:
        return self.table[find([self.label_column or self.table.columns[-1]], self.table)[0]]

    @property
    def classes(self) -> list[str]:
        """In the order of their codes."""
        return list(map(str, sorted(self.labels.unique())))

    @cached_property
    def testbed(self) -> Testbed:
        features, half = self.table.drop(columns=self.labels.name), max(len(self.table) // 2, 1)
        unfit = pair(features[:half], features[-half:], independent=True).set_aside
        model = _classifier(self.model) if isinstance(self.model, str) else self.model
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # a black box
            features = features.drop(columns=list(unfit))
            return prepare(features, self.labels, model=model, name=self.dataset)

    def results(self, sizes: Sequence[int] | int, seeds: int) -> grid.Results:
        """The stored grid if every parameter is the paper's; otherwise a run on this table."""
        sizes = [sizes] if isinstance(sizes, int) else list(sizes)
        if (self, sizes, seeds) == (Labelled(None, None, FOREST), [*grid.SIZES], grid.SEEDS):
            return grid.stored()
        return grid.benchmark(self.testbed, sizes=sizes, seeds=seeds)


def _classifier(name: str) -> Any:
    known = dict(all_estimators("classifier"))
    require_names([name], known, "scikit-learn classifier")
    try:
        model = known[name]()
    except TypeError as error:
        raise InputError(f"{name} wraps other models, so it cannot be given by name.") from error
    return model if name == FOREST else make_pipeline(StandardScaler(), model)
