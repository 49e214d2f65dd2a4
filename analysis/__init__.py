"""What the chapters of Driftbook teach, as a map of the subject. `book/glossary.md` has the terms.

Data has drifted when new rows are distributed unlike the old ones. That raises three questions, and
the book reproduces a paper on each: the severity, the ensemble and the early-warning paper.

How large is the change? `scoring`
    Distances of one column: `ks`, `wasserstein`, `jensen_shannon`, `kl`, `psi`, `energy`, `mmd`
    and `anderson_darling`. The severity paper adds three of them into `paper_score`, after a
    `first_score` and a `second_score`, and may `scale_on_history`.

Is it more than chance? `detection`
    After `fit_panel`, `check` runs the ensemble paper's tests: of the features, of a model's
    outputs (black-box shift detection, BBSD), and of a classifier that tells old rows from new.
    `calibrate` adapts their significance level to a data set. `psi_by_column`, `domain_test` and
    `score_mmd_test` are the early-warning paper's tests.

What should be done? `adaptation`
    If the class shares moved (label shift): estimate them by `bbse_prior` or `em_prior`, and
    `adjust_prior`; `correct_prior` does both, if it is safe.
    If the features moved (covariate shift): `QuantileMap` them back, or estimate the accuracy
    `by_importance` or `by_confidence`.
    If outcomes follow them differently (concept drift): `recalibrate` the probabilities, `refit`
    or `anchored_refit`, perhaps by the `six_week_rule`.
    On a stream: `replay` a policy such as `Default`, or ask it for the `next_step`.

`simulation` makes data whose truth is known, such as a `cohort` of students, and `datasets` fetches
real data. `studies` repeats the papers' experiments, with the quick `forests` that they need.

`compare`, `track` and the rest of the drift checker come from the package `driftbook`. So does what
it shares with the book: `em_prior`, `adjust_prior`, `correct_prior` and `recalibrate`.
"""

# Lazy, so that `driftbook --help` does not wait for pandas.
lazy from analysis.adaptation.accuracy import by_confidence, by_importance
lazy from analysis.adaptation.default_policy import Default
lazy from analysis.adaptation.next_step import next_step
lazy from analysis.adaptation.prior import bbse_prior
lazy from analysis.adaptation.quantile_map import QuantileMap
lazy from analysis.adaptation.refit import anchored_refit, refit
lazy from analysis.adaptation.replay import replay
lazy from analysis.adaptation.six_weeks import six_week_rule
lazy from analysis.detection.adaptive import calibrate
lazy from analysis.detection.detectors import check
lazy from analysis.detection.early_warning import domain_test, psi_by_column, score_mmd_test
lazy from analysis.detection.panel import fit_panel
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
lazy from analysis.simulation.cohort import cohort
lazy from driftbook.api.comparing import compare
lazy from driftbook.api.tracking import track
lazy from driftbook.errors import InputError
lazy from driftbook.harm.label_shift import correct_prior
lazy from driftbook.harm.prior import adjust_prior, em_prior
lazy from driftbook.harm.recalibration import recalibrate
lazy from driftbook.monitor import Monitor
lazy from driftbook.report.comparison import Comparison
lazy from driftbook.report.track import Track
lazy from driftbook.tables.reader import read_table
lazy from driftbook.two_sample.detect import detect
lazy from driftbook.two_sample.detect.result import Detection
lazy from driftbook.two_sample.severity.result import Severity
lazy from driftbook.two_sample.severity.table_grades import severity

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
