import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.scoring.score import paper_score
from driftbook.monitor.windows import (
    QuantileSketch,
    compress,
    interquartile_range,
    merge_sketches,
    score_sketches,
)


def counted(values):
    distinct, counts = np.unique(values, return_counts=True)
    return QuantileSketch(distinct, counts.astype(float))


@pytest.mark.parametrize("tail", [0, 1e12, np.inf])
@pytest.mark.parametrize("zeros", [0, 0.9])
def test_counted_values_score_as_the_rows_they_stand_for(tail, zeros):
    rng = np.random.default_rng(0)
    pool = np.append(rng.standard_normal(300), tail)
    a, b = (np.where(rng.random(n) < zeros, 0, rng.choice(pool, n)) for n in (9000, 2000))
    b[:500] = np.abs(b[:500])
    # A value that lies on a bin's edge may round either way.
    expected = pytest.approx(paper_score(a, b).score, abs=2e-4)
    assert score_sketches(counted(a), counted(b)) == expected


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1025, 6000), st.integers(0, 3), st.floats(1e-3, 1e3))
def test_a_summary_keeps_the_count_the_extremes_and_every_share(rows, digits, width):
    values = np.sort(np.random.default_rng(rows).standard_cauchy(rows).round(digits))
    summary = compress(values, bin_width=width)
    assert summary.rows == rows
    assert summary.values[[0, -1]].tolist() == values[[0, -1]].tolist()
    assert (
        np.abs(summary.below(values) - QuantileSketch(values).below(values)).max() / rows < 0.0015
    )


def test_a_summary_is_far_smaller_than_its_rows():
    values = np.sort(np.random.default_rng(0).standard_normal(100_000))
    assert len(compress(values, bin_width=0.04).values) < 3000


def test_merging_mixes_compressed_and_plain_summaries():
    both = merge_sketches(
        [counted([1.0, 1.0, 5.0]), QuantileSketch(np.array([2.0])), QuantileSketch(np.empty(0))]
    )
    assert both.below(np.array([2.0])).tolist() == [2, 3]


def test_spread_looks_past_a_dominant_value():
    assert interquartile_range(np.r_[np.zeros(1000), np.arange(1.0, 9)]) == 4
    assert interquartile_range(np.ones(10)) == np.inf
