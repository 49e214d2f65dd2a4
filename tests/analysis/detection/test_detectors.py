import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.svm import LinearSVC

from analysis.detection import detectors
from analysis.detection.adaptive import calibrate, level_from, null_p_values
from analysis.detection.detectors import DETECTORS, check, ks_bonferroni, p_values
from analysis.detection.panel import fit_panel
from driftbook.errors import InputError


def table(rows, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(shift, 1, (2, rows))
    features = pd.DataFrame({"a": a, "shop": rng.choice(["x", "y", None], rows), "b": b})
    return features, np.where(a + b + rng.normal(size=rows) > 0, "yes", "no")


@pytest.fixture(scope="module")
def panel():
    return fit_panel(*table(300, 0))


@pytest.fixture(scope="module")
def source(panel):
    return panel.view(table(4000, 1)[0])


@pytest.mark.filterwarnings("ignore:ks_2samp")
@given(st.integers(2, 300), st.sampled_from([0, 0, 7]), st.integers(1, 5), st.integers(0, 2))
def test_ks_equals_scipy_column_by_column(rows, extra, columns, decimals):
    rng = np.random.default_rng(rows)
    a = rng.normal(0, 1, (rows, columns)).round(decimals)
    b = rng.normal(0.4, 1, (rows + extra, columns)).round(decimals)
    expected = min(1, columns * stats.ks_2samp(a, b).pvalue.min())
    assert ks_bonferroni(a, b) == pytest.approx(expected, rel=1e-8)


def test_chi_squared_is_the_two_proportion_test_and_ignores_unused_classes():
    z = (0.5 - 0.3) / np.sqrt(0.4 * 0.6 * 2 / 100)
    found = detectors.chi_squared(np.repeat([0, 4], [70, 30]), np.repeat([0, 4], [50, 50]))
    assert found == pytest.approx(2 * stats.norm.sf(z))
    assert detectors.chi_squared(np.zeros(9, int), np.zeros(9, int)) == 1


def test_a_perfect_domain_classifier_gets_the_two_sided_binomial_p_value():
    found = detectors.domain_classifier(np.zeros((10, 1)), np.ones((30, 1)))
    assert found == pytest.approx(stats.binomtest(10, 10).pvalue)


def test_ensembles_double_the_smaller_p_value_whatever_else_is_asked(panel, source):
    target = panel.view(table(200, 2, shift=0.3)[0])
    p = p_values(source[:200], target)
    assert p["BBSDs+X"] == 2 * min(p["BBSDs"], p["Test_X"])
    assert p["BBSDs+DC"] == 2 * min(p["BBSDs"], p["DC"])
    assert p_values(source[:200], target, detectors=["DC*"]) == {"DC*": p["DC*"]}


@pytest.mark.parametrize("model", [None, LinearSVC()])
def test_every_detector_finds_a_large_shift(model):
    panel = fit_panel(*table(300, 0), model=model)
    result = check(panel.view(table(400, 1)[0]), panel.view(table(300, 2, shift=1)[0]))
    assert result.index.tolist() == DETECTORS
    assert result.drift.all()


@pytest.mark.slow
def test_no_detector_raises_too_many_false_alarms(source):
    alarms = (null_p_values(source, 60, runs=400) < 0.05).sum()
    assert (alarms <= stats.binom.ppf(0.999, 400, 0.05)).all()


@pytest.mark.slow
def test_the_adaptive_level_spends_the_false_alarms_that_bonferroni_wastes(panel, source):
    names = ["BBSDs+X"]
    level = calibrate(source, 400, detectors=names, runs=1000)
    fresh = null_p_values(panel.view(table(4000, 2)[0]), 400, detectors=names, runs=1000)
    assert (fresh < 0.05).mean().item() < 0.025 < (fresh < level).mean().item() < 0.075
    result = check(source[:400], source[400:800], detectors=names, level=level)
    assert result.level.item() == level.item()


def test_encoding_puts_numbers_first_fills_gaps_and_zeroes_unseen_text(panel):
    new = pd.DataFrame({"b": [np.nan, 2], "shop": ["new", "x"], "a": [1, 3]})
    encoded = pd.DataFrame(panel.view(new).x, columns=[name for _, name in panel.encoding.parts()])
    assert encoded.iloc[0].tolist() == pytest.approx([1, table(300, 0)[0].b.mean(), 0, 0, 0])
    assert encoded["shop = x"].tolist() == [0, 1]
    np.testing.assert_array_equal(panel.view(pl.from_pandas(new)).x, encoded)


def test_bad_input_is_refused_by_name(panel, source):
    features, labels = table(100, 0)
    cases = {
        "no column named 'b'": lambda: panel.view(features.drop(columns="b")),
        "'a' must hold finite numbers": lambda: panel.view(features.assign(a="text")),
        "'b' must hold finite numbers": lambda: panel.view(features.assign(b=np.inf)),
        "100 rows but 99 labels": lambda: fit_panel(features, labels[1:]),
        "repeated classes": lambda: fit_panel(features, features.a),
        "have no label": lambda: fit_panel(features, features.shop),
        "constant": lambda: fit_panel(np.ones((100, 2)), labels),
        "Did you mean 'BBSDs'": lambda: check(source, source, detectors=["BBSDss"]),
        "calibrated detector": lambda: check(source, source, level=pd.Series({"DC": 0.1})),
        "two rows": lambda: check(source, source[:1]),
        "runs or more": lambda: calibrate(source, 100, runs=5),
    }
    for message, call in cases.items():
        with pytest.raises(InputError, match=message):
            call()


def test_the_guaranteed_level_keeps_the_promise_that_the_quantile_breaks():
    null = np.random.default_rng(0).random((4000, 100))  # for uniform p-values, level is rate
    assert np.mean([level_from(p) for p in null]) == pytest.approx(5.95 / 101, abs=0.001)
    assert np.mean([level_from(p, guaranteed=True) for p in null]) == pytest.approx(
        5 / 101, abs=0.001
    )


def test_equal_rows_have_equal_projections_whatever_their_place_or_layout():
    x = np.random.default_rng(0).normal(size=(203, 37))
    panel = fit_panel(x, x[:, 0] > 0, model=LinearSVC())
    turned = panel.view_encoded(np.asfortranarray(x[::-1]))
    np.testing.assert_array_equal(turned.pca[::-1], panel.view(x).pca)
