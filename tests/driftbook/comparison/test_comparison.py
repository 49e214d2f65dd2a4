import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from analysis import InputError
from driftbook.api.comparing import compare
from driftbook.harm import assess
from driftbook.publishing.demo import ROLES, demo_tables
from driftbook.report.comparison import Comparison
from driftbook.tables.pairing import pair


def shop(seed, rows=1500):
    rng = np.random.default_rng(seed)
    size = rng.normal(size=rows)
    return pd.DataFrame(
        {
            "weight": 50 + 10 * size,
            "price": np.exp(3 + 0.4 * size + rng.normal(0, 0.2, rows)),
            "age": rng.normal(40, 8, rows),
            "city": rng.choice(["Leeds", "York", "Hull"], rows),
        }
    )


def every(table, step):
    return table.index % step == 0


FAULTS = {
    "location": (lambda t: t.assign(age=t.age + 8), "age", "median 4", "get-labels"),
    "spread": (lambda t: t.assign(age=40 + (t.age - 40) * 2), "age", "middle 80%", "get-labels"),
    "unit": (lambda t: t.assign(price=t.price * 100), "price", "100 times larger", "check-data"),
    "gaps": (
        lambda t: t.assign(age=t.age.mask(every(t, 2))),
        "age",
        "missing 0% → 50%",
        "check-data",
    ),
    "emptied": (lambda t: t.assign(city=None), "city", "missing 0% → 100%", "check-data"),
    "default": (
        lambda t: t.assign(age=t.age.mask(every(t, 4), -999)),
        "age",
        "equal to -999: 0% → 25%",
        "check-data",
    ),
    "stuck": (lambda t: t.assign(age=40.0), "age", "always 40", "check-data"),
    "category": (
        lambda t: t.assign(city=t.city.mask(every(t, 5), "Bath")),
        "city",
        "'Bath' 0% → 20% (new)",
        "check-data",
    ),
    "case": (lambda t: t.assign(city=t.city.str.upper()), "city", "→", "check-data"),
    "join": (
        lambda t: t.assign(price=t.price.to_numpy()[::-1]),
        "price",
        "correlation with weight 0.",
        "check-data",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_kind_of_change_is_named_and_gets_its_advice(fault):
    spoil, name, words, action = FAULTS[fault]
    result = compare(shop(0), spoil(shop(1)))
    [found] = [column for column in result.changed if column.column == name]
    assert (result.level, result.action) == ("significant", action)
    assert words in found.description
    assert Comparison.from_json(result.to_json()) == result


def test_the_demonstration_finds_what_was_planted():
    result = compare(*demo_tables(), **ROLES)
    changed = {column.column for column in result.changed}
    assert {"attendance", "lms_hours", "entry_grade"} <= changed
    assert not changed & {"commute_km", "campus", "fees_overdue"}
    assert [g.group for g in result.groups if "entry_grade" in g.columns] == ["North"]


def test_a_tiny_change_in_many_rows_is_real_and_negligible():
    before, after = np.random.default_rng(0).normal(size=(2, 300_000, 1))
    result = compare(before, after + 0.02)
    assert (result.drift, result.level, result.action) == (True, "none", "none")
    assert result.verdict.startswith("Negligible")


def test_opposite_changes_in_two_segments_are_found_with_by():
    before, after = shop(0), shop(1)
    before["age"] += before.city.map({"Leeds": 6, "York": -6, "Hull": 0})
    after["age"] += after.city.map({"Leeds": -6, "York": 6, "Hull": 0})
    result = compare(before, after, by="City")
    assert {g.group: g.columns for g in result.groups} == {
        "Leeds": ["age"],
        "York": ["age"],
        "Hull": [],
    }
    assert result.level == "significant"


def dependent(kind, rng):
    if kind == "customers":
        values = rng.normal(size=80).repeat(10) + rng.normal(0, 0.3, 800)
        return pd.DataFrame({"Customer No": np.arange(800) // 10, "spend": values})
    values = lfilter([1], [1, -0.9], rng.normal(size=900))[100:]
    return pd.DataFrame({"day": pd.date_range("2020-01-01", periods=800), "spend": values})


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["customers", "days"])
def test_unnamed_dependence_gives_no_flood_of_false_alarms(kind):
    tables = [dependent(kind, np.random.default_rng(seed)) for seed in range(30)]
    results = [compare(t[:400], t[400:]) for t in tables]
    assert sum(result.drift for result in results) <= 4  # 98% of binomial(30, 0.05)
    assert "independent=True" in results[0].notes[0]
    assert sum(compare(t[:400], t[400:], independent=True).drift for t in tables[:10]) >= 5
    assert compare(tables[0][:400], tables[0][400:].eval("spend = spend + 5")).drift


def test_a_series_too_slow_to_test_is_undecided_but_faults_in_it_are_reported():
    prices = 5000.5 + 100 * np.sin(np.arange(400) / 64)
    table = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=400), "price": prices})
    before, after = table[:200], table[200:]
    result = compare(before, after)
    assert "differs widely (median 5,070 → 4,930); undecided" in result.verdict
    assert (result.drift, result.undecided, result.broken) == (False, ["price"], {})
    assert compare(before, after.assign(price=5100.0)).broken == {"price": "is stuck at one value"}
    assert "unit" in compare(before, after.eval("price = price * 100")).verdict


def test_nothing_that_identifies_a_row_is_reported():
    before, after = shop(0, 600), shop(1, 600)
    for side, table in enumerate((before, after)):
        table["customer_name"] = [f"Secret {side} {row // 30}" for row in range(600)]
        table["remark"] = [f"secret remark {side} {row}" for row in range(600)]
        table["contact"] = np.where(every(table, 2), f"secret{side}@example.org", "none given")
        table["job"] = [
            "clerk" if row % (2 + 3 * side) else f"secret job {row // 10}" for row in range(600)
        ]
    after.loc[:300, "age"] += 30
    after.loc[0, "age"] = 987654
    after.loc[1, "city"] = before.loc[1, "city"] = "Secret village"
    result = compare(before, after, by="city", independent=True)
    assert {"contact", "job", "age"} <= {column.column for column in result.changed}
    assert "secret" not in result.to_json().lower() and "98765" not in repr(result)
    assert max(result.plots["profiles"]["age"]["edges"]) < 200


def test_control_characters_do_not_reach_the_terminal():
    name = "a\x1b[2J\u202e\nb"
    result = compare(pd.DataFrame({name: ["x"] * 50}), pd.DataFrame({name: ["\x07y"] * 50}))
    assert result.drift
    assert not set("\x1b\x07\u202e") & set(repr(result) + result.to_json())


def test_polars_frames_and_columns_on_one_side():
    before, after = shop(0), shop(0).drop(columns="age").assign(extra=1).rename(columns=str.upper)
    result = compare(pl.from_pandas(before), pl.from_pandas(after))
    assert result.set_aside == {"age": "only in the reference", "EXTRA": "only in the current data"}
    assert "lacks age" in result.verdict and result.action == "check-data"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "prize"}, "Did you mean 'price'"),
        ({"by": "city", "ignore": ["city"]}, "two roles"),
        ({"alpha": 5}, "alpha"),
        ({"target": "city", "score": "age"}, "does not fit the target"),
        ({"ignore": ["weight", "price", "age", "city"]}, "No column is left"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        compare(shop(0, 100), shop(1, 100), **options)


def scored(seed, *, rows=4000, shift=0.0, slope=1.5, offset=0.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(shift, 1, rows)
    y = rng.random(rows) < expit(slope * x - 1 + offset)
    return pd.DataFrame({"x": x, "p": expit(1.5 * x - 1), "y": y.astype(int)})


@pytest.mark.parametrize(
    ("change", "action"),
    [
        ({}, "none"),
        ({"offset": 0.7}, "recalibrate"),
        ({"slope": 0.5}, "retrain"),
        ({"shift": -0.4}, "monitor"),
    ],
)
def test_advice_follows_the_kind_of_harm(change, action):
    before, after = scored(0), scored(1, **change)
    result = compare(before, after, target="y", score="p")
    assert result.action == action
    assert result.harm.measures[0].current == pytest.approx(roc_auc_score(after.y, after.p))


@pytest.mark.slow
def test_harm_intervals_cover_no_change():
    pairs = [pair(scored(2 * s, rows=300), scored(2 * s + 1, rows=300)) for s in range(200)]
    harms = [assess(data, "y", ["p"], 0.1) for data in pairs]
    missed = np.mean([[not m.low < 0 < m.high for m in harm.measures] for harm in harms])
    assert 0.025 < missed < 0.08  # each of two intervals gets half of alpha


def test_without_current_outcomes_label_shift_is_recognised_and_accuracy_estimated():
    before, pool = scored(0), scored(1, rows=10_000)
    after = pool[(pool.y == 1) | every(pool, 3)]
    result = compare(before, after.drop(columns="y"), target="y", score="p")
    assert (result.harm.basis, result.action) == ("estimated", "correct-prior")
    assert "lacks" not in result.verdict
    harder = scored(2, shift=0.7)
    [guess] = compare(before, harder.assign(y=np.nan), target="y", score="p").harm.measures
    assert guess.current == pytest.approx(((harder.p > 0.5) == harder.y).mean(), abs=0.03)


def test_outcomes_that_are_late_or_coded_1_and_2_raise_no_alarm():
    before, after = scored(0).eval("y = y + 1"), scored(1).eval("y = y + 1")
    result = compare(before, after.assign(y=after.y.where(every(after, 4))), target="y", score="p")
    assert not result.drift and "y" in result.set_aside and "25%" in result.notes[0]
    assert result.harm.measures[0].current > 0.7


def test_numbered_columns_and_dates_left_as_text():
    tables = (t.astype({"reviewed": str}).set_axis(range(12), axis=1) for t in demo_tables(500))
    result = compare(*tables, by=2)
    assert result.drift and result.set_aside["1"] == "gives the order in time"


def test_predicted_amounts_classes_and_worded_outcomes():
    before, after = (shop(seed).eval("guess = age + weight / 10 - 5") for seed in (0, 1))
    harm = compare(before, after.eval("guess = guess + 3"), target="age", score="guess").harm
    assert harm.measures[0].worse and harm.measures[0].current == pytest.approx(3, abs=0.1)
    harm = compare(
        before.assign(guess=before.city), after.assign(guess="York"), target="city", score="guess"
    ).harm
    assert harm.measures[0].current == (after.city == "York").mean()
    before, after = (t.assign(y=t.y.map({0: "stayed", 1: "left"})) for t in (scored(0), scored(1)))
    harm = compare(before, after, target="y", score="p").harm
    assert harm.measures[0].current > 0.7 and "'left'" in harm.summary


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_awkward_tables_give_a_finite_answer(seed):
    rng = np.random.default_rng(seed)

    def table(rows):
        odd = rng.choice([0, 0, 1, -1e300, np.inf, np.nan, 1e-9], rng.integers(1, 5))
        return pd.DataFrame(
            {
                "odd": rng.choice(odd, rows),
                "mixed": np.where(
                    rng.random(rows) < rng.random(), rng.choice(odd), rng.normal(size=rows)
                ),
                "flag": rng.random(rows) < rng.random(),
                "word": rng.choice(np.array(["a", "b", None])[: rng.integers(1, 4)], rows),
                "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 99, rows), "D"),
            }
        )

    result = compare(*map(table, rng.choice([1, 3, 12, 80, 400], 2)))
    assert json.loads(result.to_json())["drift"] == (result.p_value <= 0.05)
    assert all(column.description for column in result.changed)
