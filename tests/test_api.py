"""The public names: where they are, what they return, and what release 0.1.0 promised."""

import inspect
import json
import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import analysis
from analysis.files import BOOK

RELEASED = {
    "adaptation.accuracy": "by_confidence by_importance",
    "adaptation.comparison": "compare",
    "adaptation.default_policy": "Default",
    "adaptation.label_shift": "correct_prior",
    "adaptation.prior": "adjust_prior em_prior bbse_prior",
    "adaptation.quantile_map": "QuantileMap",
    "adaptation.recalibration": "recalibrate",
    "adaptation.refit": "refit anchored_refit",
    "adaptation.six_weeks": "six_week_rule",
    "detection.adaptive": "calibrate",
    "detection.detect": "detect",
    "detection.detectors": "check",
    "detection.early_warning": "psi_by_column domain_test score_mmd_test",
    "detection.monitor": "Monitor",
    "detection.panel": "fit_panel",
    "detection.result": "Detection",
    "experiments.replay": "replay",
    "inputs.tables": "read_table",
    "scoring.distances": "ks wasserstein jensen_shannon kl psi anderson_darling energy mmd",
    "scoring.score": "paper_score first_score second_score scale_on_history",
    "scoring.severity": "severity",
    "scoring.severity_result": "Severity",
    "simulation.cohort": "cohort",
}


@pytest.mark.parametrize("home", RELEASED)
def test_released_names_are_where_they_were_and_have_a_short_form(home):
    for name in RELEASED[home].split():
        assert getattr(import_module(f"analysis.{home}"), name) is getattr(analysis, name)


@pytest.mark.parametrize("name", analysis.__all__)
def test_each_name_is_on_the_api_page_and_describes_its_arguments(name):
    public = getattr(analysis, name)
    assert f":: analysis.{name}" in (BOOK / "api.md").read_text("utf-8")
    if not hasattr(public, "to_frame") and name != "InputError":
        arguments, text = inspect.signature(public).parameters, inspect.getdoc(public)
        assert [
            a for a in arguments if not re.search(rf"`{a}\b|(?m:^ +(\w+, )*{a}[:,])", text)
        ] == []


def test_json_saved_by_the_first_release_opens_whole(tmp_path):
    text = (Path(__file__).parent / "samples/compare-0.1.0.json").read_text()
    result, saved = analysis.Comparison.from_json(text), json.loads(text)

    def kept(old, new):
        if isinstance(old, dict):
            return all(kept(value, new[key]) for key, value in old.items())
        if isinstance(old, list):
            return len(old) == len(new) and all(map(kept, old, new, strict=True))
        return old == new

    assert kept(saved, json.loads(result.to_json()))
    result.to_html(tmp_path / "report.html")
    assert saved["verdict"] in (tmp_path / "report.html").read_text("utf-8")
    assert str(result).startswith("Significant drift")


def test_results_behave_alike():
    rng = np.random.default_rng(0)
    old, new = rng.normal(size=(2, 200, 2))
    scores = 1 / (1 + np.exp(-3 * old[:, 0]))
    labels = rng.binomial(1, scores)
    results = [
        *(check(old, new) for check in (analysis.compare, analysis.detect, analysis.severity)),
        analysis.domain_test(old, new),
        analysis.paper_score(old[:, 0], new[:, 0]),
        *(f(scores, labels, scores) for f in (analysis.correct_prior, analysis.by_confidence)),
        analysis.bbse_prior(scores, labels, scores),
        analysis.recalibrate(scores, labels),
        analysis.refit(old, labels),
        analysis.replay(old, labels, LogisticRegression(), window=40),
        analysis.six_week_rule(students=10, detector_fired=False),
    ]
    for result in results:
        assert isinstance(result.to_frame(), pd.DataFrame) and result.to_frame().size
        assert result._repr_html_().endswith("</div>")
        assert not re.search(r"array\(|np\.|object at|--[a-z]", repr(result))
