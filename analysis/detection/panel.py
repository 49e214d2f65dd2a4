"""What the detectors of Maggio and Dreyfus-Schmidt (2021) learn from the training rows."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.random_projection import SparseRandomProjection

from analysis.forests.oracle import Oracle
from driftbook.errors import InputError, require_names
from driftbook.tables.pairing import as_frame, as_numbers
from driftbook.tables.pairing.encoding import Encoding

COMMONEST = 100  # text values of one column that get a 0/1 column each
VARIANCE_KEPT = 0.8


@dataclass(frozen=True)
class View:
    """One sample as the detectors see it."""

    x: np.ndarray
    probabilities: np.ndarray
    pca: np.ndarray
    srp: np.ndarray

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: slice | np.ndarray) -> View:
        return View(self.x[rows], self.probabilities[rows], self.pca[rows], self.srp[rows])


@dataclass(frozen=True)
class Panel:
    """The encoding, the primary model and the two projections, each a matrix."""

    encoding: Encoding
    oracle: Oracle
    pca: np.ndarray
    srp: np.ndarray

    def view(self, features: Any) -> View:
        """View a table with the training table's columns."""
        table = as_frame(features)
        require_names(self.encoding.order, table.columns, "column")
        return self.view_encoded(self.encoding.encode(_typed(table, self.encoding.fills)))

    def view_encoded(self, x: np.ndarray) -> View:
        # Equal rows must stay tied. `@` can round by position, and `einsum` by memory layout.
        x = np.ascontiguousarray(x)
        pca, srp = (np.einsum("rd,kd->rk", x, axes) for axes in (self.pca, self.srp))
        return View(x, self.oracle.probabilities(x), pca, srp)


def fit_panel(
    features: Any, labels: ArrayLike, *, model: Any = None, rng: int | np.random.Generator = 0
) -> Panel:
    """Fit a copy of `model`, by default a random forest, and the projections on training rows.

    The result's `view(table)` gives a sample in the form that `check` and `calibrate` take.

    Args:
        features, labels: The training rows and their classes.
        rng: A seed or generator.
    """
    table, labels = as_frame(features), np.asarray(labels)
    require_classes(labels, len(table))
    table = _typed(table, [name for name in table if as_numbers(table[name]) is not None])
    encoding = Encoding.learn(table, fill=np.mean, most=COMMONEST)
    x = encoding.encode(table)
    if not np.ptp(x, axis=0).any():
        raise InputError("Every feature is constant in the training rows.")
    seed = int(np.random.default_rng(rng).integers(2**31))
    model = RandomForestClassifier() if model is None else clone(model)
    unseeded = [k for k, v in model.get_params().items() if "random_state" in k and v is None]
    model.set_params(**dict.fromkeys(unseeded, seed)).fit(x, labels)
    pca = PCA(VARIANCE_KEPT, svd_solver="full").fit(x).components_
    srp = SparseRandomProjection(len(pca), random_state=seed).fit(x).components_
    return Panel(
        encoding, Oracle(model), pca, csr_array(srp).toarray()
    )  # one column gives a dense one


def require_classes(labels: np.ndarray, rows: int) -> None:
    """Refuse labels that no classifier can learn from."""
    if labels.shape != (rows,):
        raise InputError(f"There are {rows:,} rows but {labels.size:,} labels.")
    if pd.isna(labels).any():
        raise InputError(f"{pd.isna(labels).sum():,} rows have no label.")
    classes = len(pd.unique(labels))
    if not 2 <= classes <= min(100, rows / 2):
        raise InputError(f"The labels must be 2 to 100 repeated classes, not {classes:,} values.")


def _typed(table: pd.DataFrame, numeric: Collection[Hashable]) -> pd.DataFrame:
    """As the paper has them: numbers first, then text, in which a gap is one more category."""
    columns = {name: as_numbers(table[name]) for name in numeric}
    for name, numbers in columns.items():
        if numbers is None or np.isinf(numbers).any():
            raise InputError(f"Column {name!r} must hold finite numbers or gaps.")
    text = table.drop(columns=list(numeric)).items()
    words = {name: column.astype("str").str.strip().fillna("").array for name, column in text}
    return pd.DataFrame(columns | words)
