import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis import InputError, detect
from driftbook.audit.methods import random_tables

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def frames(before, after):
    return pd.DataFrame({"x": before}), pd.DataFrame({"x": after})


def flagged(found):
    return found.columns.loc[found.columns["drift"], "change"].to_dict()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "sizes"),
    [
        (random_tables.mixed, (10, 10)),
        (random_tables.ragged, (400, 15)),
        (random_tables.ragged, (900, 900)),
    ],
)
def test_p_values_are_uniform_when_nothing_changed(make, sizes, rng):
    p = [
        detect(*(make(size, rng) for size in sizes), rng=rng, permutations=99).p_value
        for _ in range(200)
    ]
    assert stats.binomtest(int(np.sum(np.less_equal(p, 0.05))), 200, 0.05).pvalue > 0.002
    assert stats.kstest(p, "uniform").pvalue > 0.002


def test_one_flag_gives_fishers_exact_test():
    before, after = frames(["a"] * 14 + ["b"] * 6, ["a"] * 7 + ["b"] * 13)
    exact = stats.fisher_exact([[14, 6], [7, 13]]).pvalue
    assert detect(before, after, permutations=19_999).p_value == pytest.approx(exact, abs=0.006)


@pytest.mark.parametrize(
    ("column", "change", "kind"),
    [
        ("x0", lambda x, rng: x + 0.4, "location"),
        ("x1", lambda x, rng: x * 1.6, "spread"),
        ("x2", lambda x, rng: rng.permutation(x.to_numpy()), "relation"),
        ("x3", lambda x, rng: x.mask(rng.random(len(x)) < 0.5), "missingness"),
        ("x4", lambda x, rng: x * np.nan, "missingness"),
        ("x5", lambda x, rng: x + 3, "location"),
        ("x8", lambda x, rng: x.replace("a", "b"), "categories"),
    ],
)
def test_the_changed_column_and_its_change_are_named(column, change, kind, rng):
    before, after = random_tables.mixed(600, rng), random_tables.mixed(600, rng)
    found = detect(before, after.assign(**{column: change(after[column], rng)}), alpha=0.01)
    assert found.drift
    assert flagged(found) == {column: kind}
    assert found.columns["p_value"].between(0, 1).all()


@pytest.mark.slow
def test_a_large_change_rarely_drags_in_other_columns(rng):
    wrong = 0
    for _ in range(60):
        before, after = (
            random_tables.correlated(200, 5, rng, 0.8),
            random_tables.correlated(200, 5, rng, 0.8),
        )
        found = detect(before, after.assign(x0=2 * after.x0 + 1), rng=rng, permutations=199)
        wrong += found.columns["drift"].iloc[1:].any()
    assert wrong <= stats.binom.ppf(0.999, 60, 0.05)


def test_a_correlation_that_changes_sign_is_seen_among_many_columns(rng):
    before, after = (pd.DataFrame(rng.normal(size=(1000, 60))) for _ in range(2))
    before[1], after[1] = 0.8 * before[0] + 0.6 * before[1], -0.8 * after[0] + 0.6 * after[1]
    assert flagged(detect(before, after)) == {0: "relation", 1: "relation"}


def test_gaps_do_not_hide_a_shift(rng):
    x = np.where(rng.random((2, 200)) < 0.05, np.nan, rng.normal(size=(2, 200)))
    assert flagged(detect(*frames(x[0], x[1] + 2))) == {"x": "location"}


def test_one_unseen_category_is_listed_but_is_not_drift():
    found = detect(*frames(["a"] * 50 + ["b"] * 50, ["a"] * 50 + ["b"] * 49 + ["c"]))
    assert not found.drift
    assert found.columns.loc["x", "unseen"] == ("c",)


def test_a_common_unseen_category_is_named():
    found = detect(*frames(["a", "b"] * 50, ["a", "b"] * 40 + ["new"] * 20))
    assert found.drift
    assert "'new' from 0.0% to 20.0%" in found.columns.loc["x", "detail"]


def test_constants():
    assert detect(*frames([1] * 30, [1] * 30)).p_value == 1
    assert detect(*frames([1] * 30, [2] * 30)).drift


def test_integer_codes_that_swap_frequencies(rng):
    shares = np.tile([3, 1], 6) / 24
    found = detect(*frames(rng.choice(12, 500, p=shares), rng.choice(12, 500, p=shares[::-1])))
    assert found.p_value == 0.001


def test_ids_and_dates_are_set_aside():
    table = pd.DataFrame({"row": range(200), "day": pd.date_range("2020", periods=200)})
    table["code"] = [f"u{i * 7919 % 1000}" for i in range(200)]
    found = detect(table[:100], table[100:])
    assert (found.p_value, found.drift, set(found.set_aside)) == (1, False, set(table))
    assert "running number" in repr(found)


@pytest.mark.parametrize(
    "draw", [lambda r: r.choice([1.1, 2.2, 3.3], 900), lambda r: r.random(9000)]
)
def test_storage_precision_is_not_a_change(draw, rng):
    values = draw(rng)
    assert detect(*frames(values, values.astype(np.float32))).p_value > 0.9
    assert detect(*frames(values, values.astype(np.float32).astype(float))).p_value > 0.9


@pytest.mark.parametrize(
    "saved",
    [lambda x: x.round(2), lambda x: x.round(12), lambda x: np.char.mod("%.4g", x).astype(float)],
)
@pytest.mark.parametrize("again", [lambda x: x, lambda x: x.round(8), lambda x: x.round(3)])
def test_saving_one_side_with_more_decimals_is_not_a_change(saved, again, rng):
    values = rng.normal(size=40) * (rng.random(40) < 0.7)
    assert not detect(saved(values), again(values)).drift


def test_computed_values_among_written_ones_are_seen_in_few_rows(rng):
    before, after = rng.normal(size=(2, 30)).round(2)
    after[:15] = rng.normal(size=15)
    assert detect(before, after).columns.loc[0, "change"] == "shape"


def test_power_keeps_growing_with_rows(rng):
    assert detect(rng.normal(size=500_000), rng.normal(0.02, size=500_000)).p_value == 0.001


def test_a_few_wild_rows_among_many_are_seen(rng):
    before, after = rng.normal(size=(2, 200_000))
    after[:60] = 50
    assert detect(before, after).drift


def test_an_outlier_or_an_infinity_hides_nothing(rng):
    before, after = rng.normal(size=(2, 100))
    before[:3] = 1e12, np.inf, -np.inf
    found = detect(*frames(before, after + 2))
    assert flagged(found) == {"x": "location"}
    assert found.columns.loc["x", "infinite"] == 2


def test_the_non_zero_part_of_a_sparse_column_counts(rng):
    before, after = rng.exponential(size=(2, 2000)) * (rng.random((2, 2000)) < 0.05)
    assert detect(before, 10 * after).drift


def test_small_differences_between_large_numbers_count(rng):
    before, after = 1e9 + rng.normal(size=(2, 100))
    assert detect(before, after + 1.5).drift


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_any_unit_will_do(unit, rng):
    before, after = unit * rng.normal(size=(2, 100))
    assert detect(before, 3 * after).drift


def test_the_p_value_is_never_zero(rng):
    assert detect(rng.normal(size=50), rng.normal(99, size=50), permutations=99).p_value == 0.01


def test_a_small_alpha_can_be_reached(rng):
    assert detect(rng.normal(size=50), rng.normal(99, size=50), alpha=0.0005).drift


def test_too_few_rows_are_pointed_out():
    found = detect([1.5, 2.5, 3.5], [7.5, 8.5, 9.5])
    assert not found.drift
    assert "below 0.1" in found.notes[0]


def test_frames_of_any_kind_agree_and_are_left_alone(rng):
    before, after = random_tables.mixed(80, rng), random_tables.mixed(90, rng)
    copy = after.copy()
    expected = detect(before, after).p_value
    assert detect(pl.from_pandas(before), pl.from_pandas(after)).p_value == expected
    assert detect(before, after.iloc[:, ::-1].rename(columns=str.upper)).p_value == expected
    pd.testing.assert_frame_equal(after, copy)


def test_names_stay_text_in_a_notebook_and_a_terminal():
    before, after = (pd.DataFrame({"<b>\x1b": [value] * 30}) for value in ("x", "<script>"))
    found = detect(before, after)
    assert "<b>" not in found._repr_html_() and "<script>" not in found._repr_html_()
    assert "\x1b" not in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"alpha": 5}, "alpha"), ({"permutations": 3}, "from 19"), ({"time": "y"}, "Did you mean")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        detect(*frames([1.5, 2], [3, 4.5]), **options)


cells = st.one_of(st.floats(), st.integers(0, 3), st.none())
rows = st.lists(st.tuples(cells, cells, st.sampled_from(["a", "b", None])), min_size=1, max_size=30)


@given(rows, rows, st.sampled_from([{}, {"group": "c"}, {"time": "t"}]))
def test_any_table_gets_a_coherent_answer(first, second, options):
    sides = [pd.DataFrame(r, columns=list("abc")).assign(t=range(len(r))) for r in (first, second)]
    found = detect(*sides, permutations=19, **options)
    assert 0.05 <= found.p_value <= 1
    assert (found.columns["p_value"] >= found.p_value).all()
