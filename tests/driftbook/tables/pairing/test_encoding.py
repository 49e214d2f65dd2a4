import numpy as np
import pandas as pd
import pytest

from driftbook.errors import InputError
from driftbook.tables.pairing.encoding import as_stream


def test_rows_are_ordered_encoded_and_cleared_of_what_only_counts_time():
    table = pd.DataFrame(
        {
            "When": pd.date_range("2024-01-01", periods=40).astype(str),
            "id": range(40),
            "size": [np.inf, *np.arange(1, 40) / 2],
            "shop": ["north", "south"] * 20,
            "sold": ["yes", "no"] * 19 + ["yes", None],
        }
    )
    stream = as_stream(table.sample(frac=1, random_state=0), target="sold", time="when")
    assert list(stream.features) == ["size", "shop = north", "shop = south"]
    np.testing.assert_array_equal(stream.features["size"], [np.nan, *np.arange(1, 39) / 2])
    assert ((stream.labels == "yes") == stream.features["shop = north"]).all()
    assert (set(stream.set_aside), stream.unlabelled) == ({"When", "id"}, 1)


def test_a_table_with_nothing_to_watch_is_refused():
    with pytest.raises(InputError, match="no column"):
        as_stream(pd.DataFrame({"id": range(40)}))
