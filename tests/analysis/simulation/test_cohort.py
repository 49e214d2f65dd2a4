import numpy as np
import pytest
from scipy.stats import ks_2samp

from analysis.adaptation.refit import refit
from analysis.simulation.cohort import FEATURES, FITTED, OUTCOME, REGIMES, cohort
from driftbook.errors import InputError

OLD = cohort(60_000, rng=1)


def same_features(a, b):
    return min(ks_2samp(a[f], b[f], method="asymp").pvalue for f in FEATURES) > 0.001 / 7


def same_within_classes(a, b):
    return all(same_features(a[a[OUTCOME] == y], b[b[OUTCOME] == y]) for y in (0, 1))


def log_odds_model(term):
    """Weights per spread, and the log-odds of the old term's average student."""
    model = refit(term[list(FEATURES)], term[OUTCOME])
    centre, spread = OLD[list(FEATURES)].mean(), OLD[list(FEATURES)].std()
    return model.weights[:, 0] * spread.to_numpy(), (centre @ model.weights + model.intercepts)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("regime", "p_x", "p_x_given_y", "weights", "intercept"),
    [
        ("none", True, True, True, True),
        ("label", False, True, True, False),
        ("hidden", True, False, True, False),
        ("intake", False, False, True, True),
        ("hardship", True, False, False, False),
        ("covariate", False, False, False, False),
        ("concept", False, False, False, False),
    ],
)
def test_each_regime_keeps_exactly_what_its_definition_keeps(
    regime, p_x, p_x_given_y, weights, intercept
):
    new = cohort(60_000, regime, strength=2, rng=2)
    (old_weights, old_level), (new_weights, new_level) = log_odds_model(OLD), log_odds_model(new)
    assert same_features(OLD, new) == p_x
    assert same_within_classes(OLD, new) == p_x_given_y
    # 0.11 is about four standard errors of either difference.
    assert (np.abs(new_weights - old_weights).max() < 0.11) == weights
    assert (abs(new_level - old_level) < 0.11) == intercept


def test_label_and_hidden_shift_add_up_in_the_intercept():
    _, level = log_odds_model(cohort(60_000, {"label": 1, "hidden": 0.5}, rng=2))
    rise = FITTED.label_odds + 0.5 * FITTED.hidden_odds
    assert level - log_odds_model(OLD)[1] == pytest.approx(rise, abs=0.11)


@pytest.mark.parametrize("regime", REGIMES)
def test_zero_strength_is_no_change(regime):
    assert cohort(200, regime, strength=0, rng=3).equals(cohort(200, rng=3))


def test_a_term_has_the_size_asked_for_and_plausible_values():
    term = cohort(777, {"label": 3, "intake": 3, "concept": 3})
    assert list(term) == [*FEATURES, OUTCOME] and len(term) == 777
    assert term.min().min() >= 0 and term.attendance.max() <= 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"regime": "hiden"}, "Did you mean 'hidden'"),
        ({"regime": "label", "strength": -1}, "between 0 and"),
        ({"regime": {"label": float("nan")}}, "between 0 and"),
        ({"regime": {"label": "high"}}, "must be a number"),
        ({"students": 0}, "positive whole number"),
    ],
)
def test_bad_requests_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        cohort(**{"students": 10} | arguments)
