"""Runs in a peer's environment, and prints its answers to the cases saved in a folder."""

import json
import sys
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

Y, SCORE = "outcome", "score"


def features(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns=[Y, SCORE, "row", "period"], errors="ignore")


def sliceline(reference: pd.DataFrame, current: pd.DataFrame) -> dict:
    """As in its examples: numbers in five bins, and the current rows' errors. It has no test."""
    from sliceline.slicefinder import Slicefinder

    binned = features(current).apply(
        lambda cells: (
            pd.qcut(cells, 5, duplicates="drop")
            if cells.dtype.kind in "if" and cells.nunique() > 5
            else cells
        )
    )
    codes = binned.apply(lambda cells: pd.factorize(cells)[0])
    errors = (current[Y] - current[SCORE]).abs() ** (1 if current[Y].nunique() > 2 else 2)
    finder = Slicefinder(alpha=0.95, max_l=2, min_sup=30, verbose=False)
    slices = finder.fit(codes.to_numpy(), errors.to_numpy()).top_slices_
    first = dict(zip(codes, slices[0], strict=True)) if len(slices) else {}
    chosen = {name: code for name, code in first.items() if code is not None}
    inside = np.all([codes[name] == code for name, code in chosen.items()], axis=0)
    return {"columns": list(chosen), "rows": np.flatnonzero(inside * bool(chosen)).tolist()}


class Right:
    """whyshift calls a model. Given whether each prediction was right, this one always says so."""

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows))

    def score(self, _: np.ndarray, right: np.ndarray) -> float:
        return right.mean()


def whyshift(reference: pd.DataFrame, current: pd.DataFrame) -> dict:
    from whyshift import degradation_decomp

    np.random.seed(0)  # noqa: NPY002 (it draws from the global generator)
    both = pd.get_dummies(features(pd.concat([reference, current]))).to_numpy(float)
    right = [(side[Y] == (side[SCORE] > 0.5)).to_numpy(float) for side in (reference, current)]
    old, new = np.split(both, [len(reference)])
    was, now, shared_was, shared_now = degradation_decomp(old, right[0], new, right[1], Right())
    outcomes = shared_was - shared_now
    return {"arrivals": was - now - outcomes, "outcomes": outcomes}


def nannyml(reference: pd.DataFrame, current: pd.DataFrame) -> dict:
    """CBPE for classes and DLE for amounts, with a chunk for each period."""
    import nannyml as nml

    common = {"y_true": Y, "chunk_size": int((current.period == current.period.min()).sum())}
    if amount := reference[Y].nunique() > 2:
        names = list(features(reference))
        estimator = nml.DLE(names, y_pred=SCORE, metrics=["mae"], **common)
    else:
        reference, current = (
            side.assign(said=(side[SCORE] > 0.5) * 1) for side in (reference, current)
        )
        task = {"metrics": ["accuracy"], "problem_type": "classification_binary"}
        estimator = nml.CBPE(y_pred="said", y_pred_proba=SCORE, **task, **common)
    result = estimator.fit(reference).estimate(current.drop(columns=Y)).filter(period="analysis")
    found = result.to_df()["mae" if amount else "accuracy"]
    three = found[["value", "lower_confidence_boundary", "upper_confidence_boundary"]].to_numpy()
    return {"periods": (three if amount else 1 - three[:, [0, 2, 1]]).tolist()}


def main(library: str, folder: str) -> None:
    answers = []
    if hasattr(pd.options.future, "infer_string"):  # NannyML needs text as objects
        pd.options.future.infer_string = False
    for path in sorted(Path(folder).glob("*-reference")):
        sides = pd.read_parquet(path), pd.read_parquet(str(path).replace("-reference", "-current"))
        sides = [t.astype(dict.fromkeys(t.select_dtypes(exclude="number"), object)) for t in sides]
        start = time.perf_counter()
        answer = globals()[library](*sides)
        answers.append(
            answer | {"seconds": time.perf_counter() - start, "version": version(library)}
        )
    print(json.dumps(answers))


if __name__ == "__main__":
    main(*sys.argv[1:])
