import pandas as pd
import pytest

from driftbook.errors import InputError
from driftbook.tables.pairing.periods import period_of, rows_in

DAYS = pd.Series(["2021-02-03", "2020-12-31", None, "2021-07-01"], name="when")


@pytest.mark.parametrize("column", [DAYS, pd.to_datetime(DAYS), pd.to_datetime(DAYS, utc=True)])
@pytest.mark.parametrize(("period", "rows"), [(2021, [0, 3]), ("2021Q1", [0]), ("2020-12", [1])])
def test_dates_are_grouped_to_the_length_of_the_period(column, period, rows):
    assert list(rows_in(column.to_frame(), period_of(column, period), period).index) == rows


def test_labels_are_in_natural_order_and_numbers_match_however_they_are_stored():
    assert list(period_of(pd.Series(["w10", "w2"]), "w2").cat.categories) == ["w2", "w10"]
    batch = pd.Series([1.0, 2.0, None, 10.0])
    assert list(rows_in(batch.to_frame(), period_of(batch, 1), [1, "10"]).index) == [0, 3]


def test_a_wrong_period_is_refused_with_the_choices():
    with pytest.raises(InputError, match="no period 2019; it has 2020, 2021"):
        rows_in(DAYS.to_frame(), period_of(DAYS, 2019), 2019)
    with pytest.raises(InputError, match="holds dates"):
        period_of(DAYS, "spring")
