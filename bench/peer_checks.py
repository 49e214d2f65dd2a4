"""Each library's checks of two tables. Runs in that library's own environment.

A check gives one verdict or more, by name. A library's first check is its usual one.
"""

import json
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from typing import Any

import pandas as pd

Verdicts = dict[str, bool]


def evidently(reference: pd.DataFrame, current: pd.DataFrame) -> Verdicts:
    from evidently import Report
    from evidently.presets import DataDriftPreset

    count = Report([DataDriftPreset()]).run(current, reference).dict()["metrics"][0]
    return {
        "half the columns": count["value"]["share"] >= count["config"]["drift_share"],
        "any column": count["value"]["count"] > 0,
    }


def _alerts(calculator: Any, reference: pd.DataFrame, current: pd.DataFrame) -> bool:
    """NannyML learns its thresholds from the reference's chunks, each as large as the current."""
    fitted = calculator(list(reference), chunk_size=len(current)).fit(reference)
    result = fitted.calculate(current).filter(period="analysis").to_df()
    return result.xs("alert", axis=1, level=-1).any(axis=None)


def nannyml(reference: pd.DataFrame, current: pd.DataFrame) -> Verdicts:
    from nannyml import UnivariateDriftCalculator

    return {"any column": _alerts(UnivariateDriftCalculator, reference, current)}


def nannyml_rows(reference: pd.DataFrame, current: pd.DataFrame) -> Verdicts:
    from nannyml import DataReconstructionDriftCalculator

    return {"reconstruction": _alerts(DataReconstructionDriftCalculator, reference, current)}


def nannyml_classifier(reference: pd.DataFrame, current: pd.DataFrame) -> Verdicts:
    """Its thresholds are fixed, so one chunk of the reference will do."""
    from nannyml.drift.multivariate.domain_classifier import calculator as module

    one_thread = module.DEFAULT_LGBM_HYPERPARAMS | {"n_jobs": 1}
    calculator = partial(module.DomainClassifierCalculator, hyperparameters=one_thread)
    return {"classifier": _alerts(calculator, reference[: len(current)], current)}


def alibi_detect(reference: pd.DataFrame, current: pd.DataFrame) -> Verdicts:
    from alibi_detect.cd import TabularDrift

    both = pd.concat([reference, current])
    text = [i for i, name in enumerate(both) if both[name].dtype.kind == "O"]
    codes = {both.columns[i]: pd.factorize(both.iloc[:, i])[0] for i in text}
    x = both.assign(**codes).to_numpy(float)
    detector = TabularDrift(x[: len(reference)], categories_per_feature=dict.fromkeys(text))
    return {"columns": detector.predict(x[len(reference) :])["data"]["is_drift"]}


def alibi_rows(reference: pd.DataFrame, current: pd.DataFrame) -> Verdicts:
    from alibi_detect.cd import MMDDrift

    both = pd.get_dummies(pd.concat([reference, current])).astype(float)
    x = ((both - both.mean()) / both.std()).fillna(0).to_numpy("float32")
    detector = MMDDrift(x[: len(reference)], backend="pytorch")
    return {"MMD": detector.predict(x[len(reference) :])["data"]["is_drift"]}


def frouros(reference: pd.DataFrame, current: pd.DataFrame) -> Verdicts:
    """It tests one column at a time, so we add Bonferroni's correction."""
    from frouros.detectors.data_drift import ChiSquareTest, KSTest

    p_values = []
    for name in reference:
        test = ChiSquareTest() if reference[name].dtype.kind == "O" else KSTest()
        test.fit(X=reference[name].to_numpy())
        p_values.append(test.compare(X=current[name].to_numpy())[0].p_value)
    return {"columns": min(p_values) <= 0.05 / len(p_values)}


CHECKS = {
    "evidently": [evidently],
    "nannyml": [nannyml, nannyml_rows, nannyml_classifier],
    "alibi-detect": [alibi_detect, alibi_rows],
    "frouros": [frouros],
}


def main(library: str, folder: str, first: str, stop: str) -> None:
    """Print the answers of the checks from `first` up to `stop`, for every saved pair of tables."""
    answers = []
    for path in sorted(Path(folder).iterdir()):
        table = pd.read_parquet(path)
        reference, current = (table[table.side == s].drop(columns="side") for s in (0, 1))
        reference = reference if library == "nannyml" else reference[: len(current)]
        for check in CHECKS[library][int(first) : int(stop)]:
            start = perf_counter()
            found = check(reference.reset_index(drop=True), current.reset_index(drop=True))
            answers += [[path.stem, k, bool(v), perf_counter() - start] for k, v in found.items()]
    print(json.dumps({"version": version(library), "answers": answers}))


if __name__ == "__main__":
    main(*sys.argv[1:])
