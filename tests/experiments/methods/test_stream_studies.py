"""A seeded slice of each stored stream result, computed again."""

import numpy as np
import pandas as pd
import pytest

from analysis.adaptation.default_policy import REHEARSAL
from analysis.experiments import store
from analysis.experiments.methods import harm_study, monitor_study, policy_study, policy_tuning
from analysis.experiments.replay import replay_each


def assert_same(found, stored, columns, tolerance=1e-6):
    found = pd.DataFrame(found)
    np.testing.assert_allclose(found[columns], stored[columns], atol=tolerance)


@pytest.mark.needs("noaa")
def test_policies():
    data, model = policy_study.load_stream("noaa"), policy_study.make_model("linear")
    found = policy_study.summary(replay_each(*data, model, policy_study.NAMES))
    stored = store.load("policies.csv").query("stream == 'noaa' and model == 'linear'")
    assert_same(found, stored, ["accuracy", "cost", "retrains", "updates", "corrections"])


def test_policies_are_the_means_of_the_runs():
    runs = store.load("policies_runs.csv").query("delay == 0")
    means = runs.groupby(["stream", "model", "policy"], sort=False).mean()
    assert_same(means, store.load("policies.csv"), ["accuracy", "retrains"])
    tuned = store.load("policies_tuning.csv").query(f"rehearsal == {REHEARSAL}")[-8:]
    assert_same(tuned, runs.query("seed == 0 and policy == 'default'"), ["accuracy"])


@pytest.mark.needs("phoneme")
def test_unseen_streams():
    stored = store.load("policies_unseen.csv").query("stream == 'phoneme: bursts'")
    stored = stored[stored.model == "linear"]
    assert_same(policy_tuning.unseen("phoneme: bursts", "linear"), stored, ["accuracy", "cost"])


def test_a_schedule_of_equal_cost_is_interpolated():
    names, costs = ["never", "every-2", "always", "ours"], [10, 50, 100, 30]
    results = pd.DataFrame({"policy": names, "cost": costs, "accuracy": [0.5, 0.7, 0.8, 0.75]})
    ours = policy_study.against_always(results).loc["ours"]
    assert [ours.share, ours.gap, ours.edge] == pytest.approx([0.3, -5, 15])


def test_a_stream_left_out_has_no_say_in_its_setting():
    rows = [
        (name, amount, 0.5 - amount / 100) for name in policy_study.STREAMS for amount in (0, 1)
    ]
    results = pd.DataFrame(rows, columns=["stream", "rehearsal", "accuracy"])
    results.loc[1, "accuracy"] = 1
    assert policy_tuning.left_out(results).rehearsal.tolist() == [0, 1, 1, 1]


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


def test_false_alarms():
    # Every stream is run again, in a case whose rates lie between 0 and 1.
    stored = store.load("monitor_false_alarms.csv").query("noise == 'slow wander' and short == 100")
    found = monitor_study.false_alarms("slow wander", 100)
    assert_same(found, stored, ["paper", "each look", "independent", "monitor"])


@pytest.mark.parametrize("detector", ["ADWIN", "monitor"])
def test_delays(detector):
    pytest.importorskip("river")
    stored = store.load("monitor_delays.csv").query("detector == @detector")
    stored = stored[stored.change == "mean up 1"]
    found = monitor_study.delay(detector, stored.setting.iloc[0], "mean up 1")
    assert_same([found], stored, ["found", "delay"])


def test_summary_errors():
    assert_same(
        monitor_study.summary_errors(2000),
        store.load("monitor_errors.csv").query("short == 2000"),
        ["error"],
    )
