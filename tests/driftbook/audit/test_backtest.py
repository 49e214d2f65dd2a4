from pathlib import Path

import pandas as pd
import pytest

from analysis.studies import store
from driftbook.audit.methods import backtest

DEVELOPMENT = [name for name, table in backtest.TABLES.items() if table.half == "development"]


@pytest.mark.parametrize("name", [pytest.param(n, marks=pytest.mark.needs(n)) for n in DEVELOPMENT])
def test_the_stored_development_results_are_todays(name):
    """A fifth of each table's cases, starting at a different one in each."""
    some = slice(DEVELOPMENT.index(name) % 5, None, 5)
    stored = store.load(backtest.FILE).query("table == @name").iloc[some]
    again = pd.DataFrame(backtest.outcome(name, case) for case in list(backtest.cases(name))[some])
    pd.testing.assert_frame_equal(again, stored.reset_index(drop=True))


def test_the_rivals_met_the_same_cases():
    keys = ["table", "period", "incident", "part"]
    ours = store.load(backtest.FILE).query("half == 'held out'")[keys].to_numpy().tolist()
    for _, theirs in store.load(backtest.RIVALS_FILE).groupby("library"):
        assert theirs[keys].to_numpy().tolist() == ours


def test_a_threshold_in_hindsight():
    rival = pd.DataFrame(
        {"incident": ["untouched"] * 4 + ["unit"] * 4, "most_alerts": [0, 0, 1, 3, 0, 2, 3, 5]}
    ).assign(table="a", share_alerted=0, gross=lambda t: t.incident == "unit", column_first=True)
    assert backtest.at_rate(rival, 0.25)["all"] == 0.75
    assert backtest.at_rate(rival, 0.125)["all"] == 0.5


def test_the_readme_quotes_the_held_out_figures():
    held = backtest.rates(store.load(backtest.FILE).query("half == 'held out'"))
    words = f"Catches {held.gross:.0%} of gross faults, and alarms in {held.untouched:.0%} of"
    assert words in (Path(__file__).parents[3] / "README.md").read_text("utf-8")
