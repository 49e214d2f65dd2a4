import numpy as np
import pandas as pd
import pytest

from analysis.simulation.cohort import FITTED
from analysis.studies import store
from analysis.studies.early_warning import real_corrections, study
from analysis.studies.early_warning.results import gains, results, share
from driftbook.audit.cohort_fit import setup_figures


def assert_stored(prefix, records):
    for part, fresh in pd.DataFrame(records).groupby("part"):
        stored = store.load(f"{prefix}-{part}.parquet")
        keys = [key for key in ("dataset", "regime", "repetition") if key in stored]
        stored = stored.merge(fresh[keys].drop_duplicates())
        fresh = fresh[stored.columns].reset_index(drop=True).infer_objects()
        pd.testing.assert_frame_equal(fresh, stored, check_dtype=False, atol=2e-4)


@pytest.mark.slow
def test_a_slice_of_the_cohort_study_is_as_stored():
    assert_stored("early-warning", study.repetition(7, ("label", "concept")))


@pytest.mark.needs("phoneme")
def test_a_slice_of_the_real_study_is_as_stored():
    assert_stored("real-corrections", real_corrections.repetition("phoneme", 3))


@pytest.mark.slow
def test_the_fitted_constants_give_the_set_up_figures_on_fresh_students():
    printed = store.published("early-warning-setup.csv").published
    assert np.allclose(setup_figures(FITTED, students=100_000, rng=7), printed, rtol=0.05)


def test_both_tests_hold_their_level_at_every_size():
    runs = results("detection").query("regime == 'none'")
    rates = (runs[["domain_p", "mmd_p"]] <= 0.05).groupby(runs["size"]).mean()
    assert np.abs(rates.to_numpy() - 0.05).max() < 3 * np.sqrt(0.05 * 0.95 / 1000)


@pytest.mark.parametrize("study", ["early-warning", "real-corrections"])
def test_the_check_accepts_label_shift_and_refuses_collapses(study):
    runs = store.load(f"{study}-priors.parquet")
    em = runs[runs.method == "EM"].reset_index()
    for method in ("checked", "checked, scores only"):
        applied = runs[runs.method == method].reset_index().applied
        assert applied[em.regime == "label"].mean() > 0.95
        assert applied[em.collapsed & ~em.regime.isin(["label", "none"])].mean() < 0.01


def test_the_rule_calibrates_every_regime_and_refits_where_features_change_meaning():
    runs = gains(results("updates"), "precision").query("method == 'rule' and labels == 1000")
    assert runs.groupby("regime").calibration_error.mean().max() < 0.02
    assert runs.groupby("regime").gain.mean().min() > -0.005
    refits = (runs.action == "refit").groupby(runs.regime).mean()
    assert refits[["covariate", "concept"]].min() > 0.5
    assert refits[["none", "label", "hidden"]].max() < 0.05


def test_shares_carry_wilsons_interval():
    assert share(pd.Series([False] * 20)) == "0.0% (0.0–16.1)"
