"""The README's figures are those of the stored results."""

import pytest

from analysis.paths import PACKAGE
from analysis.studies import store
from driftbook.audit.methods import backtest, harm_results, policy_study, power


def rows_saved():
    alarms = store.load(power.FILE)
    weakest = power.savings_by_table(alarms).min()
    return f"{power.savings(alarms).iloc[0]:.1f} times as many; {weakest:.1f} on our weakest table"


def false_alarms():
    counts = store.load("detect-level.csv").groupby("situation").sum()
    rates = counts.detect / counts.runs
    return f"{rates.mean():.0%}; {rates.max():.0%} at worst"


def dated_tables():
    cases = store.load(backtest.FILE).query("half == 'held out'")
    caught, calm = cases.alarm[cases.gross], cases.alarm[cases.incident == backtest.NOTHING]
    return f"Catches {caught.mean():.0%} of gross faults, and alarms in {calm.mean():.0%} of"


def segments():
    found = harm_results.where().loc[harm_results.OURS].mean()
    return f"{found.strong:.0%} of strong losses, and {found.mild:.0%} of mild ones"


def policy():
    ours = policy_study.held_out().query("policy == 'default'")
    worst = f"{ours.gap.min():+.1f}".replace("-", "\N{MINUS SIGN}")
    gain = f"{ours.gap.mean():+.1f} points of accuracy; {worst} at worst"
    return f"{ours.share.mean():.0%} of the time, for {gain}"


def seconds(task, contender):
    times = store.load("speed.csv").query("task == @task and contender == @contender")
    return times.seconds[times["size"].str.startswith("1,000,000 x 20")].iloc[0]


def speed():
    tasks = "severity, numeric", "detect, numeric"
    leads = (seconds(task, "SciPy loop") / seconds(task, "Driftbook") for task in tasks)
    return "{:.0f} and {:.0f} times the speed".format(*leads)


def speed_against_the_fastest():
    times = store.load("speed.csv").query("size == '1,000,000 x 20'")
    leads = (
        times[(times.task == task) & (times.contender != "Driftbook")].seconds.min()
        / seconds(task, "Driftbook")
        for task in ("severity, numeric", "detect, numeric")
    )
    return "{:.0f} and {:.0f} times that of the fastest rival".format(*leads)


def command():
    ours, theirs = (
        seconds("driftbook compare", who) for who in ("Driftbook", "pandas and Evidently")
    )
    return f"{ours:.0f} s, against {theirs:.0f} s"


@pytest.mark.parametrize(
    "words",
    [
        command,
        rows_saved,
        false_alarms,
        dated_tables,
        segments,
        policy,
        speed,
        speed_against_the_fastest,
    ],
)
def test_the_readme_has_the_stored_figure(words):
    assert words() in (PACKAGE.parent / "README.md").read_text("utf-8")
