import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftbook.history import Kind, Values, Window, merged, summarise
from driftbook.history.histograms import number_keys, numbers_of
from driftbook.history.packing import pack, unpack
from driftbook.history.windows import Series


def summary(seed, rows=slice(None)):
    rng = np.random.default_rng(seed)
    amounts = np.where(rng.random(3000) < 0.1, np.nan, rng.standard_cauchy(3000))
    columns = [
        Values("amount", Kind.NUMBER, amounts[rows]),
        Values("town", Kind.CATEGORY, rng.integers(3, size=3000)[rows] * 1.0, list("abc")),
    ]
    return summarise(rng.integers(-2, 3, 3000)[rows], columns)


def assert_same(first, second):
    assert first.kinds == second.kinds and first.histograms.keys() == second.histograms.keys()
    for key, histogram in first.histograms.items():
        np.testing.assert_array_equal(histogram.cells, second.histograms[key].cells)
        np.testing.assert_array_equal(histogram.counts, second.histograms[key].counts)
    assert first.links.keys() == second.links.keys()
    for time_bin, links in first.links.items():
        np.testing.assert_allclose(links.sums, second.links[time_bin].sums)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.lists(st.sampled_from(range(50, 3000, 50)), max_size=3, unique=True))
def test_summaries_merge_to_the_same_however_the_rows_are_divided(seed, cuts):
    parts = np.split(np.random.default_rng(seed).permutation(3000), sorted(cuts))
    assert_same(summary(seed), merged(summary(seed, part) for part in parts))


def test_packing_loses_nothing():
    assert_same(summary(0), unpack(pack(summary(0))))


@settings(derandomize=True)
@given(st.lists(st.floats(-1e30, 1e30).filter(lambda x: abs(x) > 1e-30 or not x), min_size=1))
def test_keys_keep_order_and_six_digits(values):
    keys = number_keys(np.sort(values))
    assert (keys[1:] >= keys[:-1]).all()
    assert numbers_of(keys) == pytest.approx(np.sort(values), rel=1e-6)


def test_a_quantile_sample_gives_numpys_quantiles():
    values = np.random.default_rng(0).lognormal(size=50_000)
    summaries = summarise(np.arange(50_000) % 5, [Values("x", Kind.NUMBER, values)])
    quantile_sample = Series(summaries, "x", Window(np.arange(7), 5, 6)).past_quantile_sample
    shares = [0.05, 0.5, 0.95]
    assert np.quantile(quantile_sample, shares) == pytest.approx(
        np.quantile(values, shares), rel=0.04
    )
