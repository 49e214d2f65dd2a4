"""Fit the cohort's eight constants to the paper's eight set-up figures, and to nothing else.

`python -m driftbook.audit.cohort_fit` prints `cohort.Settings`.
"""

from dataclasses import replace

import numpy as np

from analysis.adaptation.refit import refit
from analysis.adaptation.scores import precision_at
from analysis.scoring.distances import psi
from analysis.simulation.cohort import FEATURES, FITTED, OUTCOME, Settings, cohort
from analysis.studies import store


def setup_figures(settings: Settings, *, students: int, rng: int) -> np.ndarray:
    """Our value for each row of the published set-up figures."""
    wanted = store.published("early-warning-setup.csv")
    old = cohort(students, rng=rng, settings=settings)
    model = refit(old[list(FEATURES)], old[OUTCOME])
    terms = {
        regime: cohort(students, regime, rng=rng + 1, settings=settings)
        for regime in wanted.regime.unique()
    }

    def figure(regime: str, measure: str) -> float:
        new = terms[regime]
        if measure == "departure rate":
            return new[OUTCOME].mean()
        if measure == "precision":
            return precision_at(model(new[list(FEATURES)]), new[OUTCOME])
        column = measure.removesuffix(" PSI")
        return psi(old[column], new[column])

    return np.array([figure(row.regime, row.measure) for row in wanted.itertuples()])


def fit(*, students: int = 400_000, rng: int = 0) -> dict[str, float]:
    """Newton's method on fixed random numbers, with slopes measured once on smaller terms."""
    wanted = store.published("early-warning-setup.csv")
    values = np.array([getattr(FITTED, name) for name in wanted.constant])

    def gaps(at: np.ndarray, size: int) -> np.ndarray:
        settings = replace(FITTED, **dict(zip(wanted.constant, at, strict=True)))
        return setup_figures(settings, students=size, rng=rng) - wanted.published.to_numpy()

    small, nudges = students // 8, 0.1 * np.eye(len(values))
    slopes = np.array([gaps(values + n, small) - gaps(values - n, small) for n in nudges]).T / 0.2
    for _ in range(4):
        values = values - np.linalg.solve(slopes, gaps(values, students))
    return dict(zip(wanted.constant, values.round(3).tolist(), strict=True))


if __name__ == "__main__":
    print(fit())
