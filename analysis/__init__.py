"""Driftbook's library: how large a change in data is, whether it is real, and what to do.

A table passes through `inputs`, `scoring`, `detection` and `adaptation`, in that order.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # so that editors know the main ones
    from analysis.adaptation.comparison import compare as compare
    from analysis.detection.detect import detect as detect
    from analysis.detection.monitor import Monitor as Monitor
    from analysis.errors import InputError as InputError
    from analysis.inputs.tables import read_table as read_table
    from analysis.publishing.file_tracking import track as track
    from analysis.scoring.severity import severity as severity

# Imported on first use, so that `driftbook --help` does not wait for pandas.
_NAMES = {
    "adaptation.accuracy": "by_confidence by_importance",
    "adaptation.comparison": "compare Comparison",
    "adaptation.default_policy": "Default",
    "adaptation.label_shift": "correct_prior",
    "adaptation.next_step": "next_step",
    "adaptation.prior": "adjust_prior em_prior bbse_prior",
    "adaptation.quantile_map": "QuantileMap",
    "adaptation.recalibration": "recalibrate",
    "adaptation.refit": "refit anchored_refit",
    "adaptation.six_weeks": "six_week_rule",
    "adaptation.tracking.result": "Track",
    "detection.adaptive": "calibrate",
    "detection.detect": "detect",
    "detection.detectors": "check",
    "detection.early_warning": "psi_by_column domain_test score_mmd_test",
    "detection.monitor": "Monitor",
    "detection.panel": "fit_panel",
    "detection.result": "Detection",
    "errors": "InputError",
    "experiments.replay": "replay",
    "inputs.tables": "read_table",
    "publishing.file_tracking": "track",
    "scoring.distances": "ks wasserstein jensen_shannon kl psi anderson_darling energy mmd",
    "scoring.score": "paper_score first_score second_score scale_on_history",
    "scoring.severity": "severity",
    "scoring.severity_result": "Severity",
    "simulation.cohort": "cohort",
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'analysis' has no attribute {name!r}")
    return getattr(import_module(f"analysis.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
