"""Driftbook's library: how large a change in data is, whether it is real, and what to do.

A table passes through `inputs`, `scoring`, `detection` and `adaptation`, in that order.
"""

# Lazy, so that `driftbook --help` does not wait for pandas.
lazy from analysis.adaptation.accuracy import by_confidence, by_importance
lazy from analysis.adaptation.comparison import Comparison, compare
lazy from analysis.adaptation.default_policy import Default
lazy from analysis.adaptation.label_shift import correct_prior
lazy from analysis.adaptation.next_step import next_step
lazy from analysis.adaptation.prior import adjust_prior, bbse_prior, em_prior
lazy from analysis.adaptation.quantile_map import QuantileMap
lazy from analysis.adaptation.recalibration import recalibrate
lazy from analysis.adaptation.refit import anchored_refit, refit
lazy from analysis.adaptation.six_weeks import six_week_rule
lazy from analysis.adaptation.tracking.result import Track
lazy from analysis.detection.adaptive import calibrate
lazy from analysis.detection.detect import detect
lazy from analysis.detection.detectors import check
lazy from analysis.detection.early_warning import domain_test, psi_by_column, score_mmd_test
lazy from analysis.detection.monitor import Monitor
lazy from analysis.detection.panel import fit_panel
lazy from analysis.detection.result import Detection
lazy from analysis.errors import InputError
lazy from analysis.experiments.replay import replay
lazy from analysis.inputs.tables import read_table
lazy from analysis.publishing.file_tracking import track
lazy from analysis.scoring.distances import (
    anderson_darling,
    energy,
    jensen_shannon,
    kl,
    ks,
    mmd,
    psi,
    wasserstein,
)
lazy from analysis.scoring.score import first_score, paper_score, scale_on_history, second_score
lazy from analysis.scoring.severity import severity
lazy from analysis.scoring.severity_result import Severity
lazy from analysis.simulation.cohort import cohort

__all__ = [
    "Comparison",
    "Default",
    "Detection",
    "InputError",
    "Monitor",
    "QuantileMap",
    "Severity",
    "Track",
    "adjust_prior",
    "anchored_refit",
    "anderson_darling",
    "bbse_prior",
    "by_confidence",
    "by_importance",
    "calibrate",
    "check",
    "cohort",
    "compare",
    "correct_prior",
    "detect",
    "domain_test",
    "em_prior",
    "energy",
    "first_score",
    "fit_panel",
    "jensen_shannon",
    "kl",
    "ks",
    "mmd",
    "next_step",
    "paper_score",
    "psi",
    "psi_by_column",
    "read_table",
    "recalibrate",
    "refit",
    "replay",
    "scale_on_history",
    "score_mmd_test",
    "second_score",
    "severity",
    "six_week_rule",
    "track",
    "wasserstein",
]
