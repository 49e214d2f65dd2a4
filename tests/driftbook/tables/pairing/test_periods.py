import pandas as pd
import pytest

from analysis import InputError
from driftbook.tables.pairing.periods import split_table


def table(periods, each=40):
    return pd.DataFrame({"when": pd.Series(periods).repeat(each)}).reset_index(drop=True)


@pytest.mark.parametrize(
    ("periods", "latest"),
    [
        ([2024, 2022, 2023], 2024),
        (["Q1 2024", "Q4 2023", "Q3 2023"], "Q1 2024"),
        (["week 10", "week 9"], "week 10"),
        (["May", "June", "April"], "June"),
        (["after", "before"], "after"),
        (["spring", "autumn"], "autumn"),
    ],
)
def test_few_periods_are_cut_before_the_latest(periods, latest):
    split = split_table(table(periods), "when")
    assert set(split.parts[1]["when"]) == {latest}
    assert len(split.parts[0]) == 40 * (len(periods) - 1)
    assert str(latest) in split.notes[0]


def test_a_last_period_that_has_barely_begun_is_joined_to_the_one_before():
    split = split_table(table([2022, 2023, 2024], [200, 200, 3]), "when")
    assert split.names == ("when 2022", "when 2023 to 2024")


def test_many_dates_are_halved_unless_told_and_undated_rows_are_counted():
    days = table([*pd.date_range("2024-01-01", periods=100), pd.NaT], 2)
    split = split_table(days, "when")
    assert list(map(len, split.parts)) == [100, 100]
    assert "2 of 202" in split.notes[1]
    assert len(split_table(days, "when", "2024-01-11").parts[0]) == 20


@pytest.mark.parametrize(
    ("periods", "at", "message"),
    [
        ([2024], None, "fewer than two"),
        ([2023, 2024], "2030", "one side empty"),
        ([2023, 2024], "soon", "must be a number"),
        (["Q1", "Q2"], "q2 ", "Did you mean 'Q2'"),
        (pd.date_range("2024-01-01", periods=50), "01/02/2024", "a date like"),
    ],
)
def test_impossible_splits(periods, at, message):
    with pytest.raises(InputError, match=message):
        split_table(table(periods), "when", at)
