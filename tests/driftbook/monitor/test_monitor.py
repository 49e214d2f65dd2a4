import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import chi2_contingency

from analysis.scoring.score import paper_score
from analysis.simulation.streams import unchanged
from driftbook.audit.methods.monitor_study import awkward_columns, memory, summary_errors
from driftbook.errors import InputError
from driftbook.monitor import Monitor
from driftbook.monitor.alarms import CUTS, Dependence, likelihood_ratios, p_values, share_of_alpha
from driftbook.monitor.windows import QuantileSketch


def test_exact_scores_are_the_papers_on_the_trailing_windows():
    table = awkward_columns(1500)
    looks = Monitor(200, 600, step=100, exact=True).update(table)
    assert [look.row for look in looks] == list(range(800, 1501, 100))
    for look in looks:
        long, short = table[look.row - 800 : look.row - 200], table[look.row - 200 : look.row]
        expected = [paper_score(long[name], short[name]).score for name in table]
        assert look.scores == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("short", [1500, 20_000])
def test_summaries_stay_within_the_stated_error(short):
    errors = [row["error"] for row in summary_errors(short)]
    assert 0 < max(errors) < 0.01


@pytest.mark.slow
def test_memory_is_flat_and_below_the_exact_monitors():
    bounded, exact = (pd.DataFrame(memory(e, 900_000)).mb for e in (False, True))
    assert bounded[8] < 1.05 * bounded[4]
    assert bounded[8] < exact[8] / 2


@pytest.mark.parametrize("exact", [False, True])
def test_batches_make_no_difference(exact):
    table = awkward_columns(12_000).iloc[:, [1, 4, 9]]
    whole, pieces = (Monitor(2400, 2400, step=1200, exact=exact, adapt=True) for _ in range(2))
    whole.update(table)
    pieces.add(table.iloc[0].to_dict())
    pieces.add(table.iloc[1, ::-1])
    pieces.update(table.iloc[2:1199, ::-1])
    pieces.update(table.iloc[:0])
    for row in table[1199:1300].to_numpy():
        pieces.add(row)
    pieces.update(pl.from_pandas(table[1300:7777]))
    pieces.update(table[7777:].to_numpy())
    pd.testing.assert_frame_equal(whole.log, pieces.log, check_exact=True)
    assert whole.log.alarm.any()


def test_the_looks_never_spend_more_than_alpha():
    assert 0.7 < sum(map(share_of_alpha, range(1, 20_000))) < 1


def test_a_change_in_missingness_gets_the_likelihood_ratio_p_value():
    long, short = [QuantileSketch(np.ones(900))], [QuantileSketch(np.ones(160))]
    expected = chi2_contingency([[900, 100], [160, 40]], correction=False, lambda_=0).pvalue
    found = p_values(likelihood_ratios(long, short, (1000, 200)), Dependence())
    assert found == pytest.approx([expected * (len(CUTS) + 1)])


@pytest.mark.slow
@pytest.mark.parametrize("noise", ["normal", "ties", "missing", "autocorrelated", "volatile"])
def test_false_alarms_do_not_pile_up(noise):
    streams = (unchanged(noise, 6000, 2, rng=seed) for seed in range(900, 920))
    raised = [any(look.alarm for look in Monitor(200).update(rows)) for rows in streams]
    assert sum(raised) <= 2  # 1 expected at the stated rate


def test_ignoring_dependence_does_raise_false_alarms():
    rows = unchanged("autocorrelated", 6000, 2)
    assert any(look.alarm for look in Monitor(200, independent=True).update(rows))


@pytest.mark.parametrize(
    ("change", "action"),
    [
        (lambda x: x + 1, "retrain"),
        (lambda x: 1.6 * x + 0.3, "retrain"),
        (lambda x: np.where(np.arange(len(x)) % 3, x, np.nan), "check-data"),
        (lambda x: x * np.nan, "check-data"),
        (lambda x: x + np.inf, "check-data"),
    ],
)
def test_a_change_raises_an_alarm_that_names_its_column(change, action):
    rows = unchanged("normal", 5000, 3)
    rows[4500:, 1] = change(rows[4500:, 1])
    *before, last = Monitor(500).update(pd.DataFrame(rows, columns=list("abc")))
    assert not any(look.alarm for look in before)
    assert (last.alarm, last.column, last.action) == (True, "b", action)


def test_a_constant_is_quiet_until_it_changes():
    looks = Monitor(50).update(np.r_[np.ones(1000), np.full(50, 2)])
    assert [look.alarm for look in looks] == [False] * 16 + [True]


def test_a_real_but_tiny_change_calls_for_no_action():
    rows = unchanged("normal", 300_000)
    rows[250_000:] += 0.06
    look = Monitor(50_000).update(rows)[-1]
    assert (look.alarm, look.action) == (True, "nothing")


@pytest.mark.slow
def test_thresholds_adapt_to_a_noisy_history():
    fixed, adaptive = Monitor(50), Monitor(50, adapt=True)
    for monitor in fixed, adaptive:
        monitor.update(unchanged("normal", 15_000))
    assert (fixed.log.tier != "nothing").mean() > 0.8
    assert (adaptive.log.tier[50:] != "nothing").mean() == pytest.approx(0.2, abs=0.07)


@pytest.mark.parametrize(
    "batch",
    [np.ones((5, 3)), pd.DataFrame({"a": [1], "c": [1]}), pd.DataFrame({"a": ["x"], "b": [1]})],
)
def test_a_bad_batch_is_refused_and_leaves_the_monitor_as_it_was(batch):
    monitor = Monitor(50)
    monitor.add({"a": 1, "b": None})
    with pytest.raises(InputError):
        monitor.update(batch)
    assert monitor.rows == 1


@pytest.mark.parametrize(
    "options", [{"short": 5}, {"long": 10}, {"step": 33}, {"alpha": 5}, {"thresholds": (2, 1)}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError):
        Monitor(**options)
