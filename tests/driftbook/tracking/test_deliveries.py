"""A delivery is counted rightly or refused, and a refusal changes nothing."""

import numpy as np
import pandas as pd
import pytest

from analysis import InputError, track
from analysis.datasets import load
from driftbook.history.hashing import text_numbers
from driftbook.tracking import fingerprints, reading

ROLES = {"every": "month", "target": "left", "score": "risk"}


def rows_of(result):
    return result.periods.rows.sum()


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.periods, second.periods)


def refusal(table, history, **options):
    content = history.read_bytes()
    with pytest.raises(InputError) as error:
        track(table, history=history, **options)
    assert history.read_bytes() == content
    return str(error.value)


def real_table(name):
    flights = load("flights").sort_values("time_hour", kind="stable")
    flights = flights[flights.month <= 2].iloc[::25].drop(columns=["year", "month", "day"])
    days = pd.to_datetime(flights.time_hour).dt.tz_localize(None).dt.floor("D")
    return {
        "flights": flights,
        "flights by day": flights.assign(time_hour=days),
        "few values": flights[["carrier", "origin"]].assign(day=days),
        "two values": pd.DataFrame({"day": days, "late": flights.dep_delay > 0}),
    }[name].reset_index(drop=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["flights", "flights by day", "few values", "two values"])
@pytest.mark.parametrize("seed", range(3))
def test_random_cuts_end_with_every_row_or_a_refusal(name, seed, history):
    table, rng = real_table(name), np.random.default_rng(seed)
    held, sent, taken = np.zeros(len(table), bool), [], 0
    for end in np.sort(rng.integers(50, len(table), 8)):
        after = np.flatnonzero(held).max(initial=-1) + 1
        rows = [
            np.arange(after, max(end, after + 1)),
            np.arange(max(after - rng.integers(1, 300), 0), end),
            np.arange(end),
            np.flatnonzero(rng.random(end) < 0.5),
            sent[rng.integers(len(sent))] if sent else np.arange(end),
        ][rng.integers(5)]
        sent.append(rows)
        try:
            result = track(table.iloc[rng.permutation(rows)], history=history, every="month")
        except InputError as error:
            assert "overlap" in str(error)
            result = track(None, history=history)
        else:
            held[rows], taken = True, taken + 1
        assert_same(result, track(table[held], every="month"))
    assert taken


@pytest.mark.slow
def test_a_second_shop_is_refused_with_the_days_the_counts_and_the_choices(shop, history):
    first, second = shop[shop.town != "Hull"], shop[shop.town == "Hull"]
    track(first, history=history, **ROLES)
    stored, sent = ((part.day == "2024-01-01").sum() for part in (first, second))
    message = refusal(second, history)
    assert f"in 140 days: 2024-01-01 ({stored} stored, {sent} sent, 0 in both)" in message
    assert "append=True" in message and "replace=True" in message
    for added in (len(second), 0):
        result = track(second, history=history, append=True)
        assert (result.stored["added"], result.stored["known"]) == (added, len(second) - added)
        assert_same(result, track(shop, **ROLES))


@pytest.mark.slow
@pytest.mark.parametrize("cells", [7000, 10**6])
def test_appending_an_overlap_counts_it_once(stamped, history, monkeypatch, cells):
    monkeypatch.setattr(reading, "MOST_CELLS", cells)
    track(stamped.iloc[:2020], history=history, **ROLES)
    rest = stamped.iloc[2010:].sample(frac=1, random_state=0)
    assert "(20 stored, 30 sent, 10 in both)" in refusal(rest, history)
    assert_same(track(rest, history=history, append=True), track(stamped, **ROLES))


def test_rows_that_are_equal_by_chance_are_not_taken_for_repeats(shop, history):
    table = shop[["day", "town", "left"]]
    track(table.iloc[::2], history=history)
    refusal(table.iloc[1::2].iloc[:-7], history)
    for _ in "ab":
        assert rows_of(track(table.iloc[1::2], history=history, append=True)) == len(table)


@pytest.mark.slow
def test_a_correction_needs_replace_and_spares_other_hours(stamped, history):
    wrong = stamped.assign(price=stamped.price.mask(np.arange(len(stamped)) >= 5590, 0))
    track(wrong.iloc[:5580], history=history, **ROLES)
    track(wrong.iloc[5580:], history=history)
    refusal(stamped.iloc[5580:], history)
    result = track(stamped.iloc[5580:], history=history, replace=True)
    assert "added 0 rows to the history and replaced 20 with 20" in " ".join(str(result).split())
    assert_same(result, track(stamped, **ROLES))


def test_replace_removes_duplicates(shop, history):
    track(pd.concat([shop, shop.loc[19]]), history=history, every="week")
    assert rows_of(track(shop.loc[19], history=history, replace=True)) == len(shop)


@pytest.mark.slow
def test_a_growing_file_is_known_in_any_format_and_as_columns_come_and_go(shop, history, tmp_path):
    shop = shop.assign(order=[f"A{row}" for row in range(len(shop))], paid=shop.age > 40)
    track(shop.iloc[:3010], history=history, every="week")
    shop.iloc[:4010].assign(more=1.5).to_csv(tmp_path / "a.csv", index=False)
    track(tmp_path / "a.csv", history=history)
    shop.assign(more=1.5).to_parquet(tmp_path / "a.parquet", index=False)
    result = track(tmp_path / "a.parquet", history=history, ignore=["age", "order", "paid"])
    assert (result.stored["added"], rows_of(result)) == (len(shop) - 4010, len(shop))


@pytest.mark.slow
def test_large_days_are_known_by_their_checksums(shop, history, monkeypatch):
    monkeypatch.setattr(fingerprints, "MOST_KEYS", 5)
    track(
        shop.iloc[:3010].assign(left=shop.left.iloc[:3010].mask(shop.age.iloc[:3010] > 45)),
        history=history,
        **ROLES,
    )
    refusal(pd.concat([shop.iloc[:3005], shop.iloc[3006:]]), history)
    assert_same(track(shop, history=history), track(shop, **ROLES))


def test_a_strings_hash_depends_on_all_of_it_and_on_nothing_else():
    texts = pd.Series(
        [("a" * place + "b").ljust(size, "a") for size in range(1, 40) for place in range(size)]
    )
    hashes = text_numbers(texts)
    assert len(set(hashes)) == len(texts)
    assert text_numbers(texts[5:][::-1]).tolist() == hashes[5:][::-1].tolist()
    assert text_numbers(texts[5:9]).tolist() == hashes[5:9].tolist()
    assert np.isnan(fingerprints.cell_numbers(pd.Series([None, None], dtype="str"))).all()


def test_hashes_are_the_same_in_every_release():
    table = pd.DataFrame({"id": ["A1", "é"], "x": [1.5, None], "day": pd.Timestamp("2024-01-01")})
    assert fingerprints.row_hashes(table, list(table)).tolist() == [2431195130, 2825105000]


@pytest.mark.slow
@pytest.mark.parametrize("choice", [{}, {"append": True}, {"replace": True}])
def test_late_outcomes_of_any_rows_are_counted_once(shop, history, choice):
    track(shop.assign(left=shop.left.mask(shop.index > 16)), history=history, **ROLES)
    rng, arrived = np.random.default_rng(0), np.asarray(shop.index <= 16)
    for size in (1, 100, 300, 300):
        rows = rng.choice(np.flatnonzero(shop.index > 16), size, replace=False)
        result, arrived[rows] = track(shop.iloc[rows], history=history, **choice), True
        assert_same(result, track(shop.assign(left=shop.left.where(arrived)), **ROLES))
    # Nor does a file without them take them away.
    assert_same(track(shop.drop(columns="left"), history=history, **choice), result)


@pytest.mark.slow
def test_a_changed_outcome_needs_replace(shop, history):
    track(shop.assign(left=shop.left.mask(shop.age > 40)), history=history, **ROLES)
    shop["left"] = (1 - shop.left).mask(shop.age > 40)
    assert "outcomes" in refusal(shop, history)
    assert_same(track(shop, history=history, replace=True), track(shop, **ROLES))


@pytest.mark.slow
def test_outcomes_may_come_without_the_other_columns(stamped, history):
    track(stamped.drop(columns="left"), history=history, **ROLES)
    brief = stamped[["day", "risk", "left"]]
    assert "outcomes=True" in refusal(brief, history)
    for part in (brief.iloc[::3], brief.iloc[::2], brief):
        result = track(part, history=history, outcomes=True)
    assert_same(result, track(stamped, **ROLES))
    assert_same(track(stamped, history=history), result)
    later = brief.assign(day=brief.day + pd.Timedelta(days=200))
    assert "0 rows" in refusal(later, history, outcomes=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("period", "days"),
    [("2024-05-13", 7), ("2024-05-15", 1), ("2024-05-13..2024-05-13", 1), ("2024-05", 19)],
)
def test_a_period_can_be_forgotten(shop, history, period, days):
    shop, weekly = shop.loc[14:], ROLES | {"every": "week"}
    track(shop, history=history, **weekly)
    result = track(None, history=history, forget=period)
    start = pd.Timestamp(period[:10])
    gone = shop.day.between(start, start + pd.Timedelta(days=days - 1))
    assert result.stored["forgotten"] == gone.sum()
    assert_same(result, track(shop[~gone], **weekly))
    assert "no rows in" in refusal(None, history, forget=period)
    assert_same(track(shop[gone], history=history), track(shop, **weekly))


def test_the_reading_options_are_remembered(shop, history, tmp_path):
    table = shop.assign(price=[f"{1000 + row % 900:,}".replace(",", ".") for row in range(5600)])
    table = table.assign(day=shop.day.dt.strftime("%d/%m/%Y"), town=shop.town + "é")[
        ["day", "price", "town"]
    ]
    options = {"decimal": ",", "dates": "day-first", "encoding": "cp1252"}
    for week in (0, 1):
        table.loc[week].iloc[:200].to_csv(tmp_path / "a.csv", index=False, encoding="cp1252")
        result = track(tmp_path / "a.csv", history=history, every="week", **options)
        options = {}
    assert result.periods.rows.tolist() == [200, 200] and not result.periods.broken.any()


@pytest.mark.slow
def test_an_order_of_dates_that_one_file_proved_holds_for_the_next(shop, history, tmp_path):
    for part in (shop.loc[:4], shop.loc[5]):  # 5 to 11 February could be read either way
        part.to_csv(tmp_path / "a.csv", index=False, date_format="%d/%m/%Y")
        result = track(tmp_path / "a.csv", history=history)
    assert rows_of(result) == 6 * 280


@pytest.mark.slow
def test_ignoring_adds_to_the_list_and_a_type_takes_off_it(shop, history):
    track(shop.loc[:9], history=history, ignore="Town")
    assert track(shop.loc[10], history=history, ignore="age").columns == [
        "day",
        "price",
        "risk",
        "left",
    ]
    assert "town" in track(shop.loc[11], history=history, categorical="town").columns


@pytest.mark.slow
def test_a_column_can_be_retyped(shop, history):
    shop["store"] = shop.town.map({"Leeds": 1, "York": 2, "Hull": 3})
    shop.loc[19, "store"] = 2
    track(shop.loc[:9], history=history, every="week")
    result = track(shop.loc[10:], history=history, categorical="store")
    assert "counted under another type" in " ".join(result.notes)
    assert result.changes.column.tolist() == ["store"] and "'2'" in result.changes.description[0]
    whole = track(shop, every="week", categorical="store")
    pd.testing.assert_frame_equal(track(shop, history=history).findings, whole.findings)


@pytest.mark.slow
@pytest.mark.parametrize("words", [(False, True), ("no", "yes"), ("stayed", "went")])
def test_respelt_outcomes_are_understood_or_refused(shop, history, words):
    track(shop.loc[:18], history=history, **ROLES)
    respelt = shop.loc[19].assign(left=shop.left[19].map(dict(enumerate(words))))
    if "went" in words:
        assert "not spelt as" in refusal(respelt, history)
    else:
        assert_same(track(respelt, history=history), track(shop, **ROLES))


@pytest.mark.slow
def test_outcomes_that_are_equal_by_chance_are_all_appended(shop, history):
    shop["risk"] = shop.risk.round(1)
    track(shop.assign(left=shop.left.mask(shop.index == 19)), history=history, **ROLES)
    brief = shop.loc[19, ["day", "risk", "left"]]
    for start in range(10):
        result = track(brief.iloc[start::10], history=history, outcomes=True, append=True)
    assert_same(result, track(shop, **ROLES))


@pytest.mark.slow
def test_replace_spares_the_morning_that_a_rolling_export_lacks(stamped, history):
    track(stamped.iloc[:5000], history=history, **ROLES)
    assert_same(track(stamped.iloc[4812:], history=history, replace=True), track(stamped, **ROLES))


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"outcomes": True}])
def test_one_corrected_outcome_cannot_replace_the_rest(shop, history, options):
    track(shop, history=history, **ROLES)
    row = shop.iloc[[-1]].assign(left=1 - shop.left.iloc[-1])
    assert "send all that each day has" in refusal(row, history, replace=True, **options)


def test_the_hour_that_the_clocks_repeat_is_new_in_time(history):
    times = pd.date_range("2024-10-26 22:00", periods=72, freq="5min", tz="Europe/London")
    table = pd.DataFrame({"at": times, "x": np.random.default_rng(0).normal(size=72)})
    for start in [0, 12, 24, 36, 48, 48, 60]:
        result = track(table[start : start + 12], history=history, every="hour")
    assert rows_of(result) == 72


def test_a_saved_index_does_not_hide_a_repeat(shop, history, tmp_path):
    for part in (shop.loc[:9], shop.loc[8:]):
        part.reset_index(drop=True).to_csv(tmp_path / "a.csv")
        result = track(tmp_path / "a.csv", history=history)
    assert rows_of(result) == len(shop)
