import numpy as np
import pandas as pd
import pytest

from analysis import InputError
from driftbook.tables.pairing import pair


def one(before, after, name="x", **options):
    return pair(pd.DataFrame({name: before}), pd.DataFrame({name: after}), **options)


def test_columns_match_whatever_their_order_case_or_spacing():
    data = pair(
        {"Net Pay": [1.5], "b": [2.5], "old": [0]}, {"b": [3.5], " net_pay": [4.5], "n": [0]}
    )
    assert [(c.name, c.current[0]) for c in data.columns] == [("Net Pay", 4.5), ("b", 3.5)]
    assert data.set_aside == {"old": "only in the reference", "n": "only in the current data"}


def test_numbers_held_as_text_stay_numbers():
    [column] = one([1.5, 2.5], ["n/a", " 3.5"]).columns
    assert column.categories is None
    np.testing.assert_array_equal(column.current, [np.nan, 3.5])


def test_a_code_is_the_same_as_a_number_or_as_text():
    [column] = one([1.0, 2.0, np.nan], ["2", "1", "x"]).columns
    assert column.categories == ("1", "2", "x")
    np.testing.assert_array_equal([column.reference, column.current], [[0, 1, np.nan], [1, 0, 2]])


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", np.arange(40), "running number"),
        ("n", np.delete(np.arange(44), [3, 9, 25, 30]), "running number"),
        ("orderId", np.arange(40) * 7919 % 1009, "identifier"),
        ("note", [f"text {i}" for i in range(40)], "identifier or free text"),
        ("day", pd.date_range("2020", periods=40).strftime("%Y-%m-%d"), "dates"),
        ("day", pd.date_range("2020", periods=40).date, "dates"),
        ("day", pd.date_range("2020", periods=4).repeat(10).strftime("%d/%m/%Y"), "dates"),
        ("day", pd.date_range("2020", periods=4).repeat(10).strftime("%b %d, %Y %H:%M"), "dates"),
        ("when", np.repeat([20230105, 20231230, 20240101, 20240609], 10), "a period"),
        ("Fiscal Year", np.repeat([2023, 2024], 20), "a period"),
        ("time", np.arange(40) / 8, "a period"),
        ("tags", [[1, 2]] * 40, "lists"),
        ("at", 1_700_000_000 + np.arange(40) ** 2, "a period"),
    ],
)
def test_columns_that_always_differ_are_set_aside(name, values, reason):
    assert reason in one(values[:20], values[20:], name, independent=True).set_aside[name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("salary", np.arange(40) ** 2 * 100),
        ("store_id", np.arange(40) % 4),
        ("paid", [1, 0] * 20),
        ("response_time", np.arange(40) / 8),
        ("version", ["1.2.10", "1.2.11"] * 20),
    ],
)
def test_sorted_amounts_and_repeated_codes_are_kept(name, values):
    assert not one(values[:20], values[20:], name).set_aside


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ({"a": [1]}, {"b": [1]}, "no columns in common"),
        ({"a": []}, {"a": [1]}, "no rows"),
        (np.ones((2, 2)), np.ones((2, 3)), "cannot be matched"),
        (np.ones((2, 2, 2)), np.ones((2, 2)), "rows and columns"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {"a": [1]}, "two columns named"),
        ("old.csv", "new.csv", "read_table"),
    ],
)
def test_bad_tables_get_one_clear_line(before, after, message):
    with pytest.raises(InputError, match=message):
        pair(before, after)


def test_an_ambiguous_time_is_refused():
    with pytest.raises(InputError, match="2024-01-31"):
        one(["01/02/2024"], ["03/02/2024"], time="x")


def test_a_flag_saved_as_0_and_1_is_the_same_flag():
    [column] = one([True, False], [1, 0]).columns
    np.testing.assert_array_equal(column.reference, column.current)
