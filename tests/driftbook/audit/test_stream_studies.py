"""A seeded slice of each stored stream result, computed again."""

import numpy as np
import pandas as pd
import pytest

from analysis.studies import store
from driftbook.audit.methods import harm_study, harm_trials, monitor_study, policy_study


def assert_same(found, stored, columns, tolerance=1e-6):
    found = pd.DataFrame(found)
    np.testing.assert_allclose(found[columns], stored[columns], atol=tolerance)


@pytest.mark.parametrize(
    "stream", ["temperatures", pytest.param("noaa", marks=pytest.mark.needs("noaa"))]
)
def test_policies(stream):
    stored = store.load("policies.csv").query("stream == @stream and model == 'linear'")
    found = policy_study.one_run(stream, "linear").query("delay == 0")
    assert_same(found, stored, ["accuracy", "cost", "retrains", "updates", "corrections"])


def test_a_schedule_of_equal_time_is_interpolated_and_never_a_worse_one():
    names, seconds = ["never", "every-2", "always", "ours", "slow"], [10, 50, 100, 30, 90]
    accuracy = [0.5, 0.7, 0.6, 0.75, 0.75]
    found = policy_study.against_always(
        pd.DataFrame({"policy": names, "seconds": seconds, "accuracy": accuracy})
    )
    assert found.loc["ours", ["share", "gap", "edge"]].tolist() == pytest.approx([0.3, 15, 15])
    assert found.edge["slow"] == pytest.approx(5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "columns"),
    [
        ("where", ["named", "right"]),
        ("why", ["arrivals", "outcomes"]),
        ("unlabelled", ["estimate", "low"]),
    ],
)
def test_harm_trials(study, columns):
    stored = store.load(f"harm_{study}.csv").query("problem == 'temperatures'")
    found = pd.DataFrame(getattr(harm_trials, study)("temperatures"))
    assert_same(found[columns] * 1.0, stored[columns] * 1.0, columns, 1e-4)


@pytest.mark.needs("noaa")
def test_harm_on_streams():
    stored = store.load("harm_streams.csv").query("data == 'noaa' and model == 'linear'")
    found = harm_study.on_stream("noaa", "linear", starts=1)
    assert_same(
        found, stored.query("start == 0"), ["score", "actual", "confidence", "importance_low"]
    )


def test_harm_on_students():
    stored = store.load("harm_students.csv").query("data == 'hidden'")
    assert_same(
        harm_study.on_students("hidden", 2), stored[:2], ["actual", "confidence", "importance"]
    )


@pytest.mark.slow
def test_false_alarms():
    # A case whose rates lie between 0 and 1.
    stored = store.load("monitor_false_alarms.csv").query("short == 100 and first == 0")
    found = monitor_study.false_alarms("slow wander", 100, 0)
    assert_same(found, stored, ["paper", "each look", "independent", "monitor"])


@pytest.mark.slow
@pytest.mark.parametrize("detector", ["ADWIN", "monitor"])
def test_delays(detector):
    pytest.importorskip("river")
    stored = store.load("monitor_delays.csv").query("detector == @detector")
    stored = stored[stored.change == "mean up 1"]
    found = monitor_study.delay(detector, stored.setting.iloc[0], "mean up 1")
    assert_same([found], stored, ["found", "delay"])


@pytest.mark.slow
def test_summary_errors():
    assert_same(
        monitor_study.summary_errors(2000),
        store.load("monitor_errors.csv").query("short == 2000"),
        ["error"],
    )
