"""Which kinds of shift two labelled terms point to."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from analysis.detection.early_warning import FOLDS, domain_test
from analysis.studies.early_warning.terms import Term

FEATURES = "Have the features changed?"
WITHIN = "Have they changed among rows with the same outcome?"
LEVEL = "Have the odds changed for like rows?"
WEIGHTS = "Do the features bear on the outcome in a new way?"
LEVEL_OF_EACH = 0.05 / 4
SHUFFLES = 399  # enough for half of that level to be reached


def evidence(old: Term, new: Term) -> pd.Series:
    """A p-value for each question. All but the first need ten new rows of each outcome."""
    found = {FEATURES: domain_test(old.features, new.features, shuffles=SHUFFLES).p_value}
    new = new.labelled
    if np.bincount(new.labels, minlength=2).min() >= 2 * FOLDS:
        within = [
            domain_test(
                *(side.features[side.labels == y] for side in (old, new)), shuffles=SHUFFLES
            )
            for y in (0, 1)
        ]
        found[WITHIN] = min(1, 2 * min(test.p_value for test in within))
        found[LEVEL], found[WEIGHTS] = _nested_tests(old, new)
    return pd.Series(found)


def _nested_tests(old: Term, new: Term) -> list[float]:
    """Likelihood-ratio tests of a logistic model that gains a new intercept, then new weights."""
    scores = logit(np.concatenate([old.scores, new.scores]).clip(1e-4, 1 - 1e-4))
    x = np.column_stack([np.vstack([old.features, new.features]), scores])
    x = (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0), x.std(axis=0), 1)
    y, is_new = np.concatenate([old.labels, new.labels]), np.arange(len(x))[:, None] >= len(old)
    deviances, ranks = [], []
    for design in x, np.hstack([x, is_new]), np.hstack([x, is_new, x * is_new]):
        model = LogisticRegression(C=100, solver="newton-cholesky").fit(design, y)
        deviances.append(2 * log_loss(y, model.predict_proba(design), normalize=False))
        spread = np.linalg.svd(design - design.mean(axis=0), compute_uv=False)
        ranks.append((spread > 1e-3 * spread[0]).sum())
    return stats.chi2.sf(-np.diff(deviances), np.diff(ranks).clip(1)).tolist()


def kinds(p_values: pd.Series) -> str:
    """What the answers point to. A shift that these rows are too few to show is not named."""
    yes = p_values <= LEVEL_OF_EACH
    if LEVEL not in yes:
        return "a shift in the features, of a kind not yet known" if yes[FEATURES] else "no shift"
    if yes[WEIGHTS]:
        return (
            "concept shift, with a shift in the features too" if yes[FEATURES] else "concept shift"
        )
    if not yes[LEVEL]:
        return "covariate shift" if yes[FEATURES] else "no shift"
    return {
        (True, False): "prior shift",
        (False, True): "hidden shift",
        (False, False): "prior or hidden shift",
        (True, True): "covariate shift together with prior or hidden shift",
    }[yes[FEATURES], yes[WITHIN]]
