"""A user's model as features, safe even if it was trained on the reference."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftbook.errors import InputError
from driftbook.tables.headers import find
from driftbook.tables.pairing import Aside, Pair
from driftbook.two_sample.detect.bundles import Bundling
from driftbook.two_sample.detect.joint import Joint
from driftbook.two_sample.detect.marginal import Marginal
from driftbook.two_sample.detect.surprise import z_scores

UNSURE = 0.8
MOST_CHECKED = 100
LARGEST_TREE = 10_000  # rows; with more, some training row matches any pattern by chance
TOO_CONFIDENT = 3  # standard errors


@dataclass(frozen=True)
class Outputs:
    """A row of `values` for each row of the stacked tables."""

    values: np.ndarray
    held_out: bool  # known not to have been trained on the reference


def model_outputs(model: Any, data: Pair, held_out: bool = False) -> Outputs:
    """Ask the model about both tables."""
    others = [
        n for n, why in data.set_aside.items() if why in (Aside.TIME, Aside.GROUP, Aside.IGNORED)
    ]
    methods = [getattr(model, m, None) for m in ("predict_proba", "decision_function", "predict")]
    predict = next((method for method in [*methods, model] if callable(method)), None)
    if predict is None:
        raise InputError("The model must be a fitted estimator, or a function of a table.")
    inputs = [_inputs(model, table, others) for table in data.tables]
    values = np.concatenate([np.asarray(predict(side)) for side in inputs])
    if len(values) != sum(data.sizes):
        raise InputError("The model must give one prediction for each row.")
    if values.dtype.kind not in "biuf":
        values = pd.get_dummies(values.ravel()).to_numpy()
    values = values.reshape(len(values), -1).astype(float)
    if not np.isfinite(values).all():
        raise InputError("The model gave a missing or infinite prediction.")
    return Outputs(values, held_out or never_saw(model, inputs[0], values[: data.sizes[0]]))


def _inputs(model: Any, table: pd.DataFrame, others: list[Any]) -> Any:
    """The table in the form that the model was fitted on, without the `others` if need be."""
    if hasattr(model, "feature_names_in_"):
        names = list(model.feature_names_in_)
        if isinstance(table.columns, pd.RangeIndex) and len(names) == table.shape[1]:
            return table.set_axis(names, axis=1)
        return table[find(names, table.columns)].set_axis(names, axis=1)
    if hasattr(model, "n_features_in_"):
        extra = table.shape[1] > model.n_features_in_
        return table.drop(columns=others if extra else [], errors="ignore").to_numpy()
    return table.to_numpy() if isinstance(table.columns, pd.RangeIndex) else table


def never_saw(model: Any, rows: Any, probabilities: np.ndarray) -> bool:
    """Whether a random forest's own trees prove that it was not trained on these rows.

    Every tree that drew a training row gives that row's class some probability. A row on which
    the trees disagree is therefore new unless some training row's trees all back one class.
    """
    forest = model[-1] if hasattr(model, "steps") else model
    if type(forest).__name__ != "RandomForestClassifier" or not forest.bootstrap:
        return False
    unsure = np.flatnonzero(probabilities.max(axis=1) < UNSURE)
    if not len(unsure) or forest.estimators_[0].tree_.n_node_samples[0] > LARGEST_TREE:
        return False
    unsure = unsure[:: 1 + len(unsure) // MOST_CHECKED]
    x = rows.iloc[unsure] if hasattr(rows, "iloc") else rows[unsure]
    if forest is not model and len(model) > 1:
        x = model[:-1].transform(x)
    x = np.ascontiguousarray(x.toarray() if hasattr(x, "toarray") else x, np.float32)
    against = np.array([t.predict_proba(x, check_input=False) == 0 for t in forest.estimators_])
    samples = forest.estimators_samples_
    drew = np.zeros((max(sample.max() for sample in samples) + 1, len(samples)), np.float32)
    for tree, sample in enumerate(samples):
        drew[sample, tree] = 1
    objections = drew[drew.any(axis=1)] @ against.reshape(len(samples), -1).astype(np.float32)
    possible = (objections == 0).any(axis=0).reshape(len(x), -1).any(axis=1)
    return bool(possible.mean() <= 0.05)


def model_features(
    outputs: Outputs, marginals: list[Marginal], rows: Joint, bundling: Bundling, real: np.ndarray
) -> dict[str, np.ndarray]:
    """The outputs, and perhaps the model's confidence, summed over each bundle.

    A model is surer of its training rows, so its confidence is used only if the reference is
    known to be held out. Its mean output barely moves; but where it is clearly surer of the
    reference even that may be off, and is replaced by the part that the columns explain.
    """
    values = outputs.values[bundling.rows]
    sums = np.add.reduceat(values, bundling.starts).T
    if values.shape[1] > 1:
        second, first = np.sort(values, axis=1)[:, -2:].T
        margin = first - second
    else:
        margin = np.abs(values[:, 0] - values.mean())
    ordered = np.sort(margin)
    rank = (ordered.searchsorted(margin) + ordered.searchsorted(margin, "right")) / 2 / len(margin)
    confidence = np.add.reduceat([rank, np.log(rank)], bundling.starts, axis=1)
    if outputs.held_out:
        return {"model": sums, "confidence": confidence}
    # Of a rare class it is sure in few rows, which ranks overlook and the outputs' spread does not.
    spread = np.add.reduceat(((values - values.mean(axis=0)) ** 2).sum(axis=1), bundling.starts)
    if z_scores(np.array([confidence[0], spread]), bundling, real).min() > -TOO_CONFIDENT:
        return {"model": sums}
    families = [m.features for m in marginals] + [rows.features]
    names = "location", "spread", "categories", "pairs"
    found = [family[name] for family in families for name in names if name in family]
    return {"model": _ridge_predictions(sums, np.vstack(found), bundling, real[0])} if found else {}


def _ridge_predictions(
    sums: np.ndarray, x: np.ndarray, bundling: Bundling, side: np.ndarray
) -> np.ndarray:
    """The part of the model's output `sums` that the features `x` predict.

    This is leave-one-out ridge regression across bundles. `sums` and the result are (outputs,
    bundles), and `x` is (features, bundles).
    """
    x = x - x.sum(axis=1, keepdims=True) * bundling.sizes / len(bundling.rows)
    x = x / (x.std(axis=1, keepdims=True) + 1e-9)
    # Fitted within the sides, so that it cannot learn the side from the model's sureness.
    y, within = sums / bundling.sizes, x.copy()
    for members in (side == 0, side == 1):
        y[:, members] -= y[:, members].mean(axis=1, keepdims=True)
        within[:, members] -= within[:, members].mean(axis=1, keepdims=True)
    inverse = np.linalg.inv(within.T @ within + len(x) * np.eye(len(side)))
    dual, similarity = y @ inverse, within.T @ x
    own_pull = np.einsum("ij,ji->i", inverse, similarity) / np.diag(inverse)
    return dual @ similarity - dual * own_pull
