"""The public names: where they are, what they return, and what release 0.1.0 promised."""

import inspect
import json
import re
import subprocess
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import analysis
import driftbook
from analysis.paths import BOOK

RELEASED = {
    "adaptation.accuracy": "by_confidence by_importance",
    "adaptation.default_policy": "Default",
    "adaptation.prior": "bbse_prior",
    "adaptation.quantile_map": "QuantileMap",
    "adaptation.refit": "refit anchored_refit",
    "adaptation.six_weeks": "six_week_rule",
    "detection.adaptive": "calibrate",
    "detection.detectors": "check",
    "detection.early_warning": "psi_by_column domain_test score_mmd_test",
    "detection.panel": "fit_panel",
    "scoring.distances": "ks wasserstein jensen_shannon kl psi anderson_darling energy mmd",
    "scoring.score": "paper_score first_score second_score scale_on_history",
    "simulation.cohort": "cohort",
}


@pytest.mark.parametrize("home", RELEASED)
def test_released_names_are_where_they_were_and_have_a_short_form(home):
    for name in RELEASED[home].split():
        assert getattr(import_module(f"analysis.{home}"), name) is getattr(analysis, name)


def test_the_checkers_names_import_from_both_packages():
    assert driftbook.__version__ == version("driftbook")
    for name in set(driftbook.__all__) - {"__version__"}:
        assert getattr(driftbook, name) is getattr(analysis, name)


@pytest.mark.slow
def test_the_checker_works_beside_a_users_own_analysis_module(tmp_path):
    (tmp_path / "analysis.py").write_text("raise SystemExit('the wrong analysis')")
    script = """
import numpy as np, pandas as pd
from driftbook import *
from driftbook.cli import main
table = pd.DataFrame({"day": np.arange(400) // 40, "x": np.random.default_rng(0).random(400)})
compare(table[:200], table[200:]).to_html("a.html"), track(table).to_html("b.html")
Monitor(40).update(table)
table.to_csv("a.csv", index=False)
assert main(["track", "a.csv"]) == main(["compare", "a.csv"]) == 0
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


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
