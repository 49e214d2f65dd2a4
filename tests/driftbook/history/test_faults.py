"""Each kind of fault is named in its column, with and without dates, and habits are not."""

import numpy as np
import pandas as pd
import pytest

from analysis import Comparison, compare
from analysis.datasets import load
from driftbook.history import judge_pair
from driftbook.tables.pairing import pair


def orders(rng, start, days, each=150):
    rows = days * each
    size = rng.normal(size=rows)
    offsets = np.repeat(np.arange(days), each) * 24 + rng.normal(13, 2.5, rows).clip(0, 23.9)
    return pd.DataFrame(
        {
            "placed": pd.Timestamp(start) + pd.to_timedelta(offsets, "h").round("s"),
            "price": np.exp(3 + 0.4 * size + rng.normal(0, 0.2, rows)).round(2),
            "weight": np.exp(6 + 0.5 * size).round(),
            "volume": np.exp(1 + 0.5 * size + rng.normal(0, 0.3, rows)).round(3),
            "celsius": rng.normal(12, 5, rows).round(1),
            "shop": rng.choice(["Leeds", "York", "Hull", "Bath"], rows, p=[0.5, 0.3, 0.16, 0.04]),
            "note": [f"left by van {n}" for n in rng.integers(10**9, size=rows)],
            "items": [["a"] * n for n in rng.integers(1, 6, rows)],
        }
    )


def some(table, step):
    return table.index % step == 0


FAULTS = {
    "cents": (lambda t: t.eval("price = price * 100"), "price", "unit"),
    "pounds": (lambda t: t.eval("weight = weight * 2.205"), "weight", "unit"),
    "fahrenheit": (lambda t: t.eval("celsius = celsius * 1.8 + 32"), "celsius", "unit"),
    "sign": (lambda t: t.eval("price = -price"), "price", "sign"),
    "zeros": (lambda t: t.assign(celsius=t.celsius.mask(some(t, 6), 0)), "celsius", "default"),
    "mean": (lambda t: t.assign(price=t.price.mask(some(t, 5), 21.5)), "price", "default"),
    "sentinel": (lambda t: t.assign(price=t.price.mask(some(t, 200), -999)), "price", "default"),
    "stuck": (lambda t: t.assign(celsius=11.5), "celsius", "stuck"),
    "range": (lambda t: t.assign(price=t.price * (1 + 777 * some(t, 50))), "price", "range"),
    "gaps": (lambda t: t.assign(shop=t.shop.mask(some(t, 10))), "shop", "gaps"),
    "rounded": (lambda t: t.assign(price=t.price.round()), "price", "rounded"),
    "swapped": (lambda t: t.assign(price=t.weight, weight=t.price), "price", "swapped"),
    "join": (lambda t: t.assign(price=t.price.to_numpy()[::-1]), "price", "join"),
    "renamed": (lambda t: t.replace({"shop": {"York": "YORK"}}), "shop", "renamed"),
    "vanished": (lambda t: t[t.shop != "Bath"], "shop", "vanished"),
    "text gaps": (lambda t: t.assign(note=t.note.mask(some(t, 2))), "note", "gaps"),
    "text cut": (lambda t: t.assign(note=t.note.str[-7:]), "note", "length"),
    "lists": (lambda t: t.assign(items=[[]] * len(t)), "items", "length"),
    "duplicated": (lambda t: pd.concat([t, t[some(t, 3)]]), "(rows)", "duplicated"),
}
DATED_FAULTS = {
    "clock": (lambda t: t.assign(placed=t.placed + pd.Timedelta("5h")), "placed", "clock"),
    "collapsed": (lambda t: t[some(t, 8)], "(rows)", "rows"),
}


@pytest.fixture(scope="module")
def tables():
    rng = np.random.default_rng(0)
    return orders(rng, "2024-01-01", 42), orders(rng, "2024-02-12", 8)


def first_finding(old, new):
    history = judge_pair(pair(old, new))
    found = history.judgement.findings[0]
    return found.column, found.kind, history.when(found.since)


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_without_dates(tables, fault):
    spoil, column, kind = FAULTS[fault]
    old, new = (table.drop(columns="placed") for table in tables)
    assert first_finding(old, spoil(new)) == (column, kind, "")


@pytest.mark.slow
@pytest.mark.parametrize("since", ["2024-02-12", "2024-02-16"])
@pytest.mark.parametrize("fault", FAULTS | DATED_FAULTS)
def test_a_fault_is_named_with_the_day_it_began(tables, fault, since):
    (spoil, column, kind), (old, new) = (FAULTS | DATED_FAULTS)[fault], tables
    spoilt = pd.concat([new[new.placed < since], spoil(new[new.placed >= since])])
    *found, began = first_finding(old, spoilt)
    assert found == [column, kind]
    # A correlation needs several days, so its loss is dated only roughly.
    assert abs(pd.Timestamp(began) - pd.Timestamp(since)).days <= (kind == "join")


@pytest.mark.parametrize("redated", [False, True])
def test_the_same_delivery_twice(tables, redated):
    last = tables[0].tail(1200).drop(columns=["note", "items"])
    again = last.assign(placed=last.placed + pd.Timedelta(days=8 * redated))
    assert "twice" in compare(tables[0][list(last)], again).broken["(rows)"]


def test_a_fault_leads_the_verdict_and_is_the_only_advice(tables):
    result = compare(tables[0], tables[1].eval("price = price * 100"))
    assert result.verdict.startswith("Broken: price may have changed its unit.")
    assert (result.action, len(result.advice)) == ("check-data", 1)
    assert "since 2024-02-12" in str(result) and "since 2024-02-12" in result._repr_html_()
    assert Comparison.from_json(result.to_json()) == result


@pytest.mark.slow
def test_sound_tables_are_seldom_called_broken_or_unusual():
    found = []
    for seed in range(1, 41):
        rng = np.random.default_rng(seed)
        old, new = orders(rng, "2024-01-01", 30, 30), orders(rng, "2024-01-31", 7, 30)
        found += [judge_pair(pair(old, new)).judgement.findings]
        found += [judge_pair(pair(old, new, ignore=["placed"])).judgement.findings]
    assert sum(map(bool, found)) <= 4
    assert sum(any(each.fault for each in findings) for findings in found) <= 1


@pytest.mark.slow
def test_a_share_missing_that_always_varies_is_no_fault():
    weather = load("airport_weather")[["time_hour", "wind_gust", "pressure"]]
    week = pd.to_datetime(weather.time_hour).dt.day_of_year // 7
    for now in range(16, 52, 3):
        data = pair(weather[week.between(now - 16, now - 1)], weather[week == now])
        assert not any(found.fault for found in judge_pair(data).judgement.findings)


@pytest.mark.needs("london")
def test_growth_over_many_years_is_a_trend_and_no_change_of_unit():
    homes = load("london")[["date", "area", "average_price"]]
    result = compare(homes[homes.date < "2007-07"], homes[homes.date >= "2007-07"])
    [price] = result.changed
    assert (price.change, price.level, result.broken) == ("trend", "significant", {})


@pytest.mark.parametrize("change", [lambda x: x.astype("float32"), lambda x: x.round(6)])
def test_storage_precision_is_no_change(change):
    old, new = np.random.default_rng(0).normal(size=(2, 3000, 2))
    result = compare(old, change(new))
    assert not (result.drift or result.broken)


def test_a_shift_across_zero_is_no_change_of_sign():
    old, new = np.random.default_rng(0).normal(size=(2, 2000, 1))
    assert compare(old + 0.6, new - 0.6).broken == {}
