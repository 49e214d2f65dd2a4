import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from analysis.adaptation.quantile_map import QuantileMap
from driftbook.errors import InputError


def test_it_maps_average_ranks_to_reference_quantiles():
    rng = np.random.default_rng(0)
    reference, current = rng.normal(size=(300, 1)), rng.poisson(9, (200, 1))
    expected = np.quantile(reference, (stats.rankdata(current) - 0.5) / 200, method="hazen")
    assert QuantileMap().fit(reference).transform(current).ravel() == pytest.approx(expected)


def test_an_adapted_map_undoes_a_monotone_change_on_single_new_rows():
    rng = np.random.default_rng(1)
    mapper = QuantileMap().fit(rng.normal(size=(20_000, 1)))
    with pytest.raises(InputError, match="adapt"):
        mapper.transform([[1.0]])
    mapper.adapt(np.exp(rng.normal(size=(20_000, 1))))
    assert mapper.transform([[np.e]]).item() == pytest.approx(1, abs=0.05)


def test_it_rescues_a_pipeline_from_a_changed_unit():
    x = np.random.default_rng(2).normal(size=(1000, 2))
    y = x.sum(axis=1) > 0
    model = make_pipeline(QuantileMap(), LogisticRegression()).fit(x[:500], y[:500])
    assert model.score(x[500:] * [1000, 1] + 50, y[500:]) > 0.93


def test_names_missing_values_and_the_input_are_kept():
    reference = pd.DataFrame({"a": np.arange(20.0)})
    current = pd.DataFrame({"a": [np.nan, np.inf, *np.arange(100.0, 120)]})
    mapped = QuantileMap().set_output(transform="pandas").fit(reference).transform(current)
    np.testing.assert_allclose(mapped["a"], [np.nan, np.inf, *range(20)], atol=1e-9)
    assert current["a"].iloc[-1] == 119
