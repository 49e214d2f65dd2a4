import numpy as np
import pandas as pd
import pytest

from analysis import compare, track
from driftbook import cli
from driftbook.errors import GATES

MODEL = {"target": "left", "score": "risk"}


@pytest.fixture
def status(history, tmp_path):
    def run(part, *words):
        part.to_csv(tmp_path / "new.csv", index=False)
        command = [
            "track",
            tmp_path / "new.csv",
            "--history",
            history,
            "--fail-on",
            "broken",
            *words,
        ]
        return cli.main(list(map(str, command)))

    return run


@pytest.mark.slow
def test_the_gate_stays_shut_until_the_data_is_mended(shop, status):
    sound = shop.copy()
    shop.loc[[8, 14, 15, 16], "price"] *= 100
    assert [status(shop.loc[weeks]) for weeks in (slice(13), 14, 15, 16)] == [0, 1, 1, 1]
    assert status(sound.loc[14:16], "--replace") == 0


@pytest.mark.slow
def test_or_accepted_which_does_not_pass_a_later_fault(shop, status):
    shop.loc[12:, "price"] *= 100
    shop.loc[19, "price"] = np.nan
    assert [status(shop.loc[:12]), status(shop.loc[12], "--accept", "PRICE")] == [1, 0]
    assert [status(shop.loc[week]) for week in range(13, 20)] == [0] * 6 + [1]


@pytest.mark.slow
def test_new_only_fails_once_and_on_a_retry(shop, status):
    shop.loc[[8, 14, 15], "price"] *= 100
    weeks = slice(12), 13, 14, 14, 15, slice(16)
    assert [status(shop.loc[each], "--new-only") for each in weeks] == [0, 0, 1, 1, 0, 0]


def test_what_was_not_tested_does_not_pass(shop, status, capsys):
    assert status(shop.loc[0]) == 1 and "nothing could be tested" in capsys.readouterr().err
    assert [status(shop.loc[1:9]), status(shop.loc[10].head(2))] == [0, 1]


def both(table, **options):
    return track(table, **options), compare(table.loc[:18], table.loc[19], **options)


@pytest.mark.slow
def test_both_commands_take_every_level(shop):
    for result in both(shop, **MODEL):
        assert [result.reaches(level) for level in GATES] == [False] * len(GATES)
    for result in both(shop):
        assert result.reaches("worse") is None
    shop.loc[19, "age"] = np.nan
    for result in both(shop):
        assert all(result.reaches(level) for level in GATES)


@pytest.mark.slow
def test_a_worse_model_reaches_worse_and_any(shop):
    shop.loc[18:, "left"] = np.random.default_rng(1).permutation(shop.left.loc[18:].to_numpy())
    for result in both(shop, **MODEL):
        assert [result.reaches(level) for level in ("broken", "worse", "any")] == [
            False,
            True,
            True,
        ]
    assert not track(shop, **MODEL).reaches("worse", new_only=True)
    assert track(shop.loc[:18], **MODEL).reaches("worse", new_only=True)


@pytest.mark.slow
def test_a_worse_model_can_be_accepted(shop):
    shop.loc[19, "left"] = 1 - shop.left[19]
    assert track(shop, **MODEL).reaches("worse")
    assert track(shop, accept="risk", **MODEL).reaches("worse") is False


def test_a_date_in_9999_is_no_date(shop):
    shop.iloc[7, 0] = pd.Timestamp("9999-12-31")
    assert track(shop).periods.rows.sum() == len(shop) - 1


def test_outcomes_that_stop_are_a_finding(shop):
    result = track(shop.assign(left=shop.left.mask(shop.index > 12)), **MODEL)
    assert result.verdict.startswith("The week of 2024-05-13 is unusual in left")
    assert result.reaches("any") and result.reaches("worse") is None


@pytest.mark.slow
@pytest.mark.parametrize("lag", [0, 6])
def test_a_history_learns_how_late_outcomes_come(shop, history, lag):
    broken = []
    for week in range(8, 20):
        known = shop.index <= min(week, 12) - lag
        result = track(
            shop.assign(left=shop.left.where(known)).loc[:week],
            history=history,
            every="week",
            **MODEL,
        )
        broken.append("has stopped arriving" in set(result.findings.fault))
        assert week not in (10, 11, 12) or "left" not in set(result.findings.column)
    assert broken.index(True) + 8 == {0: 14, 6: 17}[lag] and broken[-1]


@pytest.mark.slow
@pytest.mark.parametrize("days", [[1], [6], [9], [3, 20, 45, 46], [60] * 15, range(1, 80, 4)])
@pytest.mark.parametrize("faulty", [False, True])
def test_stray_dates_never_decide_the_latest_period(shop, days, faulty):
    if faulty:
        shop.loc[19, "price"] = np.nan
    shop.iloc[100 : 100 + len(days), 0] = shop.day.max() + pd.to_timedelta(list(days), "D")
    result = track(shop)
    assert result.verdict.startswith("The week of 2024-05-13 is")
    assert result.reaches("broken") is faulty


def test_a_collapse_of_the_rows_is_no_stray(shop):
    assert track(pd.concat([shop.loc[:18], shop.loc[19].iloc[::40]])).reaches("broken")


def test_nor_is_a_quiet_spell_after_a_holiday(shop):
    table = pd.concat([shop.loc[:18], shop.loc[19].iloc[80::8]])
    assert track(table).periods.rows.sum() == len(table)


@pytest.mark.slow
def test_rows_without_a_date_are_left_out_and_many_are_a_fault(shop, status):
    assert status(shop.loc[:17]) == 0
    assert status(shop.loc[18].assign(day=shop.day[18].mask(np.arange(280) % 50 == 0))) == 0
    assert status(shop.loc[19].assign(day=shop.day[19].mask(np.arange(280) % 4 == 0))) == 1
    assert track(shop.assign(day=shop.day.mask(shop.index == 19))).reaches("broken")


@pytest.mark.slow
def test_merged_cells_date_the_rows_under_them(shop):
    merged = shop.assign(day=shop.day.mask(shop.day.duplicated()))
    pd.testing.assert_frame_equal(track(merged).periods, track(shop).periods)


@pytest.mark.slow
def test_the_order_of_rows_changes_nothing(shop):
    rng = np.random.default_rng(0)
    shop.loc[19, "price"] *= 100
    shop.insert(0, "joined", shop.day - pd.to_timedelta(rng.integers(2000, size=5600), "D"))
    shop["shipped"] = shop.day + pd.to_timedelta(rng.integers(3, size=5600), "D")
    shop["line"], shop["day"] = np.arange(5600), shop.day.mask(rng.random(5600) < 0.005)
    result = track(shop).to_json()
    assert "The time is day" in result
    for other in (shop.iloc[::-1], shop.sample(frac=1, random_state=0), shop.sort_values("town")):
        assert track(other).to_json() == result
