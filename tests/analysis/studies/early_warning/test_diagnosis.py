import pytest

from analysis.studies.early_warning import diagnosis
from analysis.studies.early_warning.terms import load_terms


@pytest.mark.slow
@pytest.mark.parametrize(
    ("regime", "kind"),
    [
        ("none", "no shift"),
        ("label", "prior shift"),
        ("hidden", "hidden shift"),
        ("intake", "covariate shift"),
        ("hardship", "concept shift"),
        ("covariate", "concept shift, with a shift in the features too"),
    ],
)
def test_each_simulated_regime_is_named(regime, kind):
    terms = load_terms(regime=regime, strength=2.5)
    assert diagnosis.kinds(diagnosis.evidence(*terms)) == kind


@pytest.mark.slow
def test_unchanged_terms_are_seldom_accused():
    old, new = load_terms()
    parts = [slice(at, at + 400) for at in range(0, len(old), 400)]
    named = [diagnosis.kinds(diagnosis.evidence(old[part], new[part])) for part in parts]
    assert named.count("no shift") >= len(parts) - 4
