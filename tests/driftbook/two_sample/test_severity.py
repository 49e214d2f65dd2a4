import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis import InputError, severity
from analysis.scoring.score import paper_score


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def one(reference, current, **options):
    result = severity(pd.DataFrame({"x": reference}), pd.DataFrame({"x": current}), **options)
    assert not result.table.isna().any().any()
    return result.table.loc["x"]


def flagged(result):
    return (result.table["level"] != "none").mean()


def at_most_five_percent(share, trials):
    return stats.binom.sf(round(share * trials) - 1, trials, 0.05) > 0.01


def test_missing_values_do_not_hide_a_shift(rng):
    a, b = np.where(rng.random((2, 500)) < 0.05, np.nan, rng.normal(size=(2, 500)))
    row = one(a, b + 2)
    assert (row.level, row.cause) == ("significant", "values")
    assert row.score == paper_score(a, b + 2).score


@pytest.mark.parametrize("share", [0.5, 1])
@pytest.mark.parametrize("text", [False, True])
def test_missingness_is_named_and_other_columns_are_still_scored(rng, share, text):
    a, b = (pd.DataFrame(rng.normal(size=(400, 2)), columns=["x", "y"]) for _ in "ab")
    if text:
        a, b = (side.assign(x=np.where(side.x > 0, "up", "down")) for side in (a, b))
    table = severity(a, b.assign(x=b.x.mask(b.index < share * 400), y=b.y + 1)).table
    assert table["level"].tolist() == ["significant"] * 2
    assert table["cause"].tolist() == ["missingness", "values"]
    assert table.loc["x", "missing_current"] == share
    assert not table.isna().any().any()


def test_one_unseen_row_is_listed_but_is_not_drift():
    row = one(["a"] * 50 + ["b"] * 50, ["a"] * 50 + ["b"] * 49 + ["c"])
    assert (row.level, row.unseen, row.unseen_share) == ("none", ("c",), 0.01)


def test_a_fifth_of_rows_in_an_unseen_category_is_drift():
    result = severity(pd.Series(["a", "b"] * 250), pd.Series(["a", "b"] * 200 + ["new"] * 100))
    assert result.level == "significant"
    assert "unseen new in 20.0% of rows" in repr(result)


def test_rows_that_move_to_many_unseen_categories_are_drift(rng):
    a, b = rng.integers(1000, size=(2, 20_000))
    assert one(a, np.where(b < 300, b + 1000, b), categorical=["x"]).level == "significant"
    assert one(a, b, categorical=["x"]).level == "none"


def test_constants():
    same, moved = one([1] * 50, [1] * 50), one([1] * 50, [2] * 50)
    assert (same.score, same.p_value, same.level) == (0, 1, "none")
    assert (moved.score, moved.level) == (pytest.approx(1), "significant")


def test_integer_codes_whose_frequencies_swap_in_pairs(rng):
    shares = np.tile([2, 1], 6) / 18
    a, b = (rng.choice(12, 500, p=p) for p in (shares, shares[::-1]))
    assert one(a, b).level == "significant"


def test_row_numbers_ids_and_dates_are_set_aside():
    def extract(start):
        rows = np.arange(start, start + 200)
        dates = pd.Timestamp("2020") + pd.to_timedelta(rows, "D")
        return pd.DataFrame({"n": rows, "who": [f"u{i}" for i in rows], "on": dates, "x": rows % 5})

    result = severity(extract(0), extract(200))
    assert list(result.set_aside) == ["n", "who", "on"]
    assert (result.level, list(result.table.index)) == ("none", ["x"])


def test_storage_precision_is_not_a_change(rng):
    a = rng.choice([1.1, 2.2, 3.3], 900)
    assert one(a, a.astype(np.float32)).score == 0


def test_a_negligible_change_in_a_huge_sample_is_real_but_none(rng):
    result = severity(rng.normal(size=500_000), rng.normal(0.02, size=500_000))
    row = result.table.iloc[0]
    assert row.p_value <= 0.01 and row.level == "none"
    assert 0 < row.effect_low < row.effect_high < 0.01
    assert "real, but is below the thresholds" in repr(result)


@pytest.mark.parametrize("outlier", [1e12, -1e12, 1.7e308])
def test_one_outlier_costs_no_memory_and_hides_nothing(rng, outlier):
    a, b = rng.normal(size=(2, 5000))
    tracemalloc.start()
    rows = [one(np.append(a, outlier), b + shift) for shift in (0, 0.5, 2)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [row.level for row in rows] == ["none", "significant", "significant"]
    assert rows[1].effect == pytest.approx(one(a, b + 0.5).effect, abs=0.005)
    assert peak < 20e6


def test_the_non_zero_part_of_a_mostly_zero_column_counts(rng):
    a, b = rng.lognormal(size=(2, 4000)) * (rng.random((2, 4000)) < 0.05)
    row = one(a, 4 * b)
    assert (row.level, row.cause) == ("significant", "non-modal values")
    assert row.js > 1.5 * one(a, b).js > 0


def test_infinities_are_counted_and_can_be_the_change(rng):
    a, b = rng.normal(size=(2, 500))
    row = one(np.append(a, -np.inf), np.append(b, [np.inf] * 2))
    assert (row.infinite_reference, row.infinite_current, row.level) == (1, 2, "none")
    assert one(a, np.append(b, [np.inf] * 200)).level == "significant"


def test_far_apart_samples_never_get_a_p_value_of_zero(rng):
    assert one(rng.normal(size=50), rng.normal(100, size=50)).p_value == 1 / 500


@pytest.mark.slow
@pytest.mark.parametrize("sizes", [(5, 5), (12, 12), (100, 100), (2000, 50)])
def test_unchanged_columns_are_rarely_flagged(rng, sizes):
    def table(n):
        kinds = rng.standard_cauchy((n, 100)), rng.poisson(1, (n, 100)), rng.normal(size=(n, 100))
        return np.hstack(kinds)

    result = severity(*map(table, sizes))
    assert at_most_five_percent(flagged(result), 300)
    assert result.table["chance"].mean() == pytest.approx(result.table["score"].mean(), rel=0.07)


def test_a_real_shift_gets_its_level_at_modest_sizes(rng):
    a, b = rng.normal(size=(2, 500, 60))
    assert (severity(a[:60], b[:60] + 1).table["level"] == "significant").mean() > 0.9
    table = severity(a, b + 0.3).table
    assert (table["level"] == "low").mean() > 0.8
    truth = one(rng.normal(size=300_000), rng.normal(0.3, size=300_000)).score
    assert ((table["effect_low"] < truth) & (truth < table["effect_high"])).mean() > 0.85


@pytest.mark.parametrize("sizes", [(12, 12), (300, 40), (3000, 3000)])
def test_chance_is_the_mean_score_of_shuffled_rows(rng, sizes):
    pooled = rng.lognormal(size=sum(sizes)).round(2)
    scores = [paper_score(*np.split(rng.permutation(pooled), sizes[:1])).score for _ in range(300)]
    assert one(*np.split(pooled, sizes[:1])).chance == pytest.approx(np.mean(scores), rel=0.1)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_unit_does_not_matter(rng, unit):
    a, b = rng.normal(size=(2, 300))
    numbers = ["score", "chance", "effect", "p_value"]
    assert list(one(a * unit, (b + 0.3) * unit)[numbers]) == pytest.approx(
        list(one(a, b + 0.3)[numbers])
    )


VALUES = st.lists(st.floats() | st.sampled_from([0.0, 1.0]), min_size=1, max_size=40)


@given(VALUES, VALUES)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_floats_give_ordered_numbers_between_zero_and_one(a, b):
    row = one([0.5, *a], [0.5, *b])
    assert 0 <= row.effect_low <= row.effect <= row.effect_high <= 1
    assert 0 <= row.score <= 1 + 1e-9 and 0 <= row.chance <= 1 + 1e-9 and 0 < row.p_value <= 1


def customers(rng, count, rows, first=0):
    who = np.repeat(np.arange(count), rows)
    values = rng.normal(size=(count, 100))[who] + 0.3 * rng.normal(size=(len(who), 100))
    return pd.DataFrame(values).add_prefix("x").assign(who=who + first)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(40, 10), (8, 50)])
def test_rows_of_one_customer_are_not_evidence(rng, shape):
    a, b = customers(rng, 40, 10), customers(rng, *shape, first=100)
    naive, grouped = severity(a, b, ignore="who"), severity(a, b, group="who")
    assert flagged(naive) > 0.4
    assert at_most_five_percent(flagged(grouped), 100)
    assert grouped.table["chance"].mean() > 1.5 * naive.table["chance"].mean()


def test_the_same_customers_on_both_sides_are_compared_with_themselves(rng):
    both = customers(rng, 40, 10)
    a, b = both[::2], both[1::2]
    assert at_most_five_percent(flagged(severity(a, b, group="who")), 100)
    assert flagged(severity(a, (b + 0.4).assign(who=b.who), group="who")) > 0.9


@pytest.mark.slow
def test_a_slow_series_is_not_drift_and_does_not_blind_other_columns(rng):
    series = pd.DataFrame(rng.normal(size=(1300, 100))).ewm(alpha=0.1).mean()[100:].add_prefix("x")
    series = series.assign(t=series.index, jump=rng.normal(size=1200) + (series.index >= 700))
    a, b = series[:600], series[600:]
    assert flagged(severity(a, b, independent=True)) > 0.5
    levels = severity(a, b, time="t").table["level"]
    assert levels.pop("jump") == "significant"
    assert at_most_five_percent((levels != "none").mean(), 100)


def shops(rng, shifts, rows=60):
    shop = np.repeat(np.arange(len(shifts)), rows)
    return pd.DataFrame({"shop": shop, "x": rng.normal(np.take(shifts, shop))})


def test_subgroups_show_what_pooling_hides(rng):
    result = severity(shops(rng, [0, 2, 1, 1]), shops(rng, [2, 0, 1, 1]), by="shop")
    summary = result.summary.loc["x"]
    assert list(result.table["level"]) == ["none"]
    assert list(result.groups["level"]) == ["significant", "significant", "none", "none"]
    assert (summary["where"], summary.share_drifted) == ("subgroups only", 0.5)
    assert result.level == "significant"


def test_a_changed_mix_is_pooled_drift_only(rng):
    a, b = shops(rng, [0, 3], 400), shops(rng, [0, 3], 400)[:480]
    result = severity(a, b, by="shop")
    assert (result.summary.loc["x", "where"], result.mix["level"]) == ("pooled only", "significant")


def test_subgroups_of_two_columns_with_gaps(rng):
    a, b = (shops(rng, [0, 0]).assign(till=["left", None] * 60) for _ in "ab")
    b.loc[(b.shop == 1) & b.till.isna(), "x"] += 3
    summary = severity(a, b, by=["shop", "till"]).summary.loc["x"]
    assert (summary.groups, summary.groups_drifted) == (4, 1)
    assert summary.worst_group == "1 / (missing)"


@pytest.mark.slow
def test_many_subgroups_do_not_multiply_false_alarms(rng):
    alarms = [
        severity(shops(rng, range(20), 10), shops(rng, range(20), 10), "shop", rng).level != "none"
        for _ in range(60)
    ]
    assert at_most_five_percent(np.mean(alarms), 60)


def test_weights_and_thresholds(rng):
    a, b = rng.normal(size=(2, 2000, 1))
    table = severity(a, b + 1, weights=(1, 0, 0), thresholds=(0.2, 0.9)).table
    assert table["score"].item() == pytest.approx(stats.ks_2samp(a, b + 1).statistic.item())
    assert (table["paper_level"].item(), table["level"].item()) == ("low", "low")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": (1, 1, 1)}, "add up to 1"),
        ({"thresholds": (0.2, 0.1)}, "low first"),
        ({"by": "shpo"}, "Did you mean 'shop'"),
        ({"by": "x"}, "the limit is"),
        ({"ignore": ["x", "shop"]}, "No column is left"),
    ],
)
def test_bad_options_are_refused(rng, options, message):
    with pytest.raises(InputError, match=message):
        severity(shops(rng, [0, 1], 600), shops(rng, [0, 1], 600), **options)


def test_users_text_stays_text():
    name = "<b>\x1b[2J"
    result = severity(pd.DataFrame({name: ["a"] * 30}), pd.DataFrame({name: ["<img>"] * 30}))
    page = result._repr_html_()
    assert "<b>" not in page and "<img>" not in page and "&lt;img&gt;" in page
    assert "\x1b" not in repr(result)
