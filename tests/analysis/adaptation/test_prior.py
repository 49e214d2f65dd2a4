import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from analysis.adaptation.prior import bbse_prior
from analysis.studies.early_warning.terms import load_terms
from driftbook.errors import InputError
from driftbook.harm.label_shift import check_label_shift, correct_prior
from driftbook.harm.prior import adjust_prior, em_prior

OLD, NEW = np.array([0.5, 0.3, 0.2]), np.array([0.2, 0.2, 0.6])


def posterior(features, prior):
    return softmax(1.5 * features + np.log(prior), axis=1)


def draw(rows, prior, rng):
    """Three normal classes, scored by the exact posterior under the old prior."""
    labels = rng.choice(3, rows, p=prior)
    features = 1.5 * np.eye(3)[labels] + rng.normal(size=(rows, 3))
    return features, posterior(features, OLD), labels


def test_adjusting_gives_the_exact_posterior_under_the_new_prior():
    features, scores, _ = draw(50, OLD, np.random.default_rng(0))
    assert np.allclose(adjust_prior(scores, OLD, NEW), posterior(features, NEW))


def test_certain_scores_survive_even_a_prior_that_contradicts_them():
    assert adjust_prior([0, 0.1, 1], 0.1, 0.5) == pytest.approx([0, 0.5, 1])
    assert adjust_prior([0, 1], 0.1, 0).tolist() == [0, 0]


def test_em_finds_the_maximum_of_the_likelihood():
    scores = np.random.default_rng(0).beta(1, 3, 500)
    best = minimize_scalar(
        lambda q: -np.log(q * scores / 0.2 + (1 - q) * (1 - scores) / 0.8).sum(), bounds=(0, 1)
    )
    assert em_prior(scores, 0.2)[1] == pytest.approx(best.x, abs=1e-4)


def test_every_estimator_recovers_three_class_shares():
    rng = np.random.default_rng(0)
    (_, old, labels), (_, new, _) = draw(20_000, OLD, rng), draw(20_000, NEW, rng)
    estimates = [bbse_prior(old, labels, new, soft=soft).prior for soft in (False, True)]
    # Overconfident scores would mislead plain EM; `correct_prior` calibrates them first.
    sharp_old, sharp_new = (softmax(3 * np.log(s), axis=1) for s in (old, new))
    estimates += [em_prior(new, OLD), correct_prior(sharp_old, labels, sharp_new).prior]
    assert np.abs(np.array(estimates) - NEW).max() < 0.02


def test_hard_bbse_is_the_rogan_gladen_correction():
    labels = np.repeat([0, 1], 10)
    scores = np.repeat([0.1, 0.9, 0.1, 0.9], [9, 1, 3, 7])
    estimate = bbse_prior(scores, labels, np.repeat([0.1, 0.9], [6, 4]))
    assert estimate.prior[1] == pytest.approx((0.4 - 0.1) / (0.7 - 0.1))
    assert estimate.condition == pytest.approx(np.linalg.cond([[0.9, 0.3], [0.1, 0.7]]))
    with pytest.raises(InputError, match="never predicted"):
        bbse_prior(scores / 2, labels, scores / 2)


def test_the_check_holds_its_level_and_its_standard_error_is_honest():
    rng, checks, errors = np.random.default_rng(0), [], []
    for _ in range(150):
        (a, old, labels), (b, new, _) = draw(400, OLD, rng), draw(400, NEW, rng)
        checks.append(check_label_shift(old, labels, new, old_features=a, new_features=b))
        errors.append(bbse_prior(old, labels, new, soft=True).solution - NEW)
    assert np.mean([check.p_value < 0.05 for check in checks]) <= 0.08
    stated = np.mean([check.standard_error for check in checks], axis=0)
    assert stated == pytest.approx(np.std(errors, axis=0), rel=0.25)


@pytest.mark.parametrize("strength", [0.25, 1])
def test_a_collapse_is_refused_and_the_scores_come_back_untouched(strength):
    old, new = load_terms(regime="covariate", strength=strength)
    assert em_prior(new.scores, old.scores.mean())[1] < 0.02
    result = correct_prior(old.scores, old.labels, new.scores)
    assert not result.applied and np.array_equal(result.scores, new.scores)
    named = correct_prior(
        old.scores, old.labels, new.scores, old_features=old.table, new_features=new.table
    )
    assert "lms_hours" in named.reason


def test_a_well_recognised_class_may_really_vanish():
    rng = np.random.default_rng(0)
    (_, old, labels), (_, new, _) = draw(3000, OLD, rng), draw(3000, [0, 0.5, 0.5], rng)
    result = correct_prior(old, labels, new)
    assert result.applied and result.prior[0] < 0.03


def test_scores_of_exactly_zero_and_one_are_counted():
    labels = np.repeat([0, 1], [150, 50])
    result = correct_prior(labels, labels, np.repeat([0, 1], 500))
    assert result.applied and result.prior[1] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("old", "labels", "rows", "reason"),
    [
        (np.full(100, 0.3), np.arange(100) % 2, 100, "do not tell the classes apart"),
        (np.linspace(0, 1, 100), np.zeros(100), 100, "class 1 has 0 old rows"),
        (np.linspace(0, 1, 100), np.arange(100) > 50, 5, "too few"),
    ],
)
def test_what_cannot_be_checked_is_refused(old, labels, rows, reason):
    result = correct_prior(old, labels, old[:rows])
    assert not result.applied and reason in result.reason
