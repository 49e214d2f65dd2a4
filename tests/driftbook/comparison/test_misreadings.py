"""Tables on which a plausible check would say the wrong thing."""

import numpy as np
import pandas as pd
import pytest

from analysis import compare
from driftbook.api.file_comparison import compare_files
from driftbook.audit.methods import random_tables
from driftbook.comparison.relations import broken_pairs
from driftbook.tables.pairing import pair


def curve(shape, rng, rows=2000):
    x = rng.uniform(-3, 3, rows)
    return pd.DataFrame({"x": x, "y": shape(x) + rng.normal(0, 0.15, rows), "z": rng.random(rows)})


@pytest.mark.parametrize("shape", [np.square, np.cos, lambda x: np.sin(4 * x)])
def test_a_broken_relation_is_significant_whatever_its_shape(shape):
    rng = np.random.default_rng(0)
    before, after = curve(shape, rng), curve(shape, rng)
    result = compare(before, after.assign(y=rng.permutation(after.y)))
    assert (result.level, result.action) == ("significant", "check-data")
    assert {c.column for c in result.changed} == {"x", "y"}
    assert all(c.change == "relation" and c.p_value <= 0.05 for c in result.changed)


def test_a_change_among_three_columns_is_not_called_negligible():
    x, y, z = np.random.default_rng(0).normal(size=(3, 2, 2000))
    before = np.column_stack([x[0], y[0], np.abs(z[0]) * np.sign(x[0] * y[0])])
    result = compare(before, np.column_stack([x[1], y[1], z[1]]))
    assert result.verdict.startswith("Low drift or more") and "several columns" in result.advice[0]


@pytest.mark.parametrize("rows", [15, 200, 20_000])
def test_neither_chance_nor_a_shift_breaks_a_pair(rows):
    rng = np.random.default_rng(rows)
    for make in (random_tables.mixed, random_tables.ragged):
        assert not broken_pairs(pair(make(rows, rng), make(rows, rng)))
    before, after = (random_tables.correlated(rows, 2, rng, 0.999) for _ in range(2))
    assert not broken_pairs(pair(before, after + np.array([0, 0.3])))


def visits(seed):
    rng = np.random.default_rng(seed)
    days = pd.Timestamp(2020 + seed, 1, 1) + pd.to_timedelta(np.arange(300), "D")
    towns = [f"town {chr(0x100 + code)}" for code in rng.integers(200, size=300)]
    return pd.DataFrame({"day": days, "town": towns, "spend": rng.normal(size=300)})


def test_many_rare_categories_are_no_cause_for_doubt():
    assert compare(visits(0), visits(1)).undecided == []


def test_a_saved_index_is_not_a_lost_column(tmp_path):
    paths = [str(tmp_path / name) for name in ("old.csv", "new.csv")]
    visits(0).to_csv(paths[0])
    visits(1).drop(columns="town").to_csv(paths[1], index=False)
    assert list(compare_files(paths).broken) == ["town"]


@pytest.mark.parametrize("name", ["Ticket", "Order #", "Transaction No."])
def test_record_numbers_with_gaps_are_set_aside(name):
    numbers = np.sort(np.random.default_rng(0).choice(9000, 600, replace=False)) + 10_000
    before, after = visits(0).assign(**{name: numbers[:300]}), visits(1)
    assert name in compare(before, after.assign(**{name: numbers[300:]})).set_aside


def test_the_notes_name_only_the_dependence_that_was_allowed_for():
    before, after = (visits(seed).assign(customer=np.arange(300) % 50) for seed in (0, 1))
    [note] = compare(before, after, ignore=["town"]).notes
    assert "same 'customer'" in note


def test_a_target_that_only_the_reference_has_is_read_with_its_decimal_commas(tmp_path):
    table = visits(0).eval("forecast = spend + 0.5")
    paths = [str(tmp_path / name) for name in ("old.csv", "new.csv")]
    for path, part in zip(paths, (table, table.drop(columns="spend")), strict=True):
        part.to_csv(path, sep=";", decimal=",", index=False)
    result = compare_files(paths, target="Spend", score="forecast")
    assert result.harm.basis == "estimated"


@pytest.mark.parametrize(
    "periods", [["Nov", "Dec", "Jan", "Feb"], ["2009-10", "2010-11", "2011-12", "2012-13"]]
)
def test_the_latest_period_is_the_current_one(tmp_path, periods):
    path = str(tmp_path / "both.csv")
    visits(0).drop(columns="day").assign(period=np.repeat(periods, 75)).to_csv(path, index=False)
    assert compare_files([path]).names[1] == f"period {periods[-1]}"
