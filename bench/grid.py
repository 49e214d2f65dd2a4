"""A slice of the detector benchmark, against a plain SciPy and scikit-learn loop.

Both sides get the same shifted samples and fitted models, so the batched attacks, which a plain
loop would also be slower at, earn us nothing here.
"""

import warnings
from functools import partial

import numpy as np
from scipy import stats
from sklearn.ensemble import RandomForestClassifier

from analysis.datasets.sources import available
from analysis.detection.detectors import p_values
from analysis.detection.panel import Panel
from analysis.simulation.scenarios import SCENARIOS
from analysis.studies.ensemble.grid import SIZES
from analysis.studies.ensemble.testbed import load_testbed
from bench.timing import best_of

DATASETS = ["MagicTelescope", "adult"]
SHIFTS = ["no_shift", "knock_out_40%", "small_noise_50%_50%", "over_sampling"]


def ours(panel: Panel, source: np.ndarray, targets: list[np.ndarray]) -> None:
    before = panel.view_encoded(source)
    for after in map(panel.view_encoded, targets):
        for size in SIZES:
            p_values(before[:size], after[:size])


def plain(panel: Panel, source: np.ndarray, targets: list[np.ndarray]) -> None:
    for target in targets:
        for size in SIZES:
            x = source[:size], target[:size]
            soft = [panel.oracle.model.predict_proba(side) for side in x]
            for a, b in (x, soft, [s @ panel.pca.T for s in x], [s @ panel.srp.T for s in x]):
                min(stats.ks_2samp(a[:, j], b[:, j]).pvalue for j in range(a.shape[1]))
            domain = np.repeat([0, 1], size)
            hard = stats.contingency.crosstab(domain, np.vstack(soft).argmax(axis=1))
            stats.chi2_contingency(hard.count, correction=False)
            for rows in (np.vstack(x), np.c_[np.vstack(x), np.vstack(soft)]):
                forest = RandomForestClassifier(random_state=0).fit(rows[::2], domain[::2])
                stats.binomtest(int(np.sum(forest.predict(rows[1::2]) == domain[1::2])), size)


def measure() -> list[dict]:
    warnings.filterwarnings("ignore", "ks_2samp")  # on tied columns, where its p-value is 1
    rows = []
    for name in filter(available, DATASETS):
        testbed = load_testbed(name)
        source, pool = testbed.split(0)
        targets = [
            SCENARIOS[shift].apply(pool, SIZES[-1], testbed.rng(shift)).x for shift in SHIFTS
        ]
        samples = testbed.panel, source.x[: SIZES[-1]], targets
        case = {
            "task": "Detector benchmark",
            "size": f"{name}, {len(SHIFTS) * len(SIZES)} comparisons",
        }
        rows += [
            case | {"contender": "Driftbook", "seconds": best_of(partial(ours, *samples))},
            case
            | {
                "contender": "SciPy and scikit-learn loop",
                "seconds": best_of(partial(plain, *samples), 1),
            },
        ]
    return rows
