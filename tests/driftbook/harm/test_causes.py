"""Where a loss lies, why, and what can be said without labels."""

import numpy as np
import pandas as pd
import pytest

from analysis import Comparison, compare
from driftbook.harm import assess
from driftbook.tables.pairing import pair


def orders(rng, rows=4000, far=0.2):
    """Far orders are three times as hard to predict. `colour` and `noise` mean nothing."""
    table = pd.DataFrame(
        {
            "shop": rng.choice(["Leeds", "York", "Hull", "Bath", "Ely"], rows),
            "route": np.where(rng.random(rows) < far, "far", "near"),
            "weight": rng.gamma(4, 5, rows),
            "colour": rng.choice(["red", "blue"], rows),
            "noise": rng.normal(size=rows),
        }
    )
    table["p"] = 30 + table.weight
    return table.assign(y=table.p + rng.normal(0, np.where(table.route == "far", 6, 2)))


def spoilt(table, rows, factor=3):
    return table.assign(y=table.y.where(~rows, table.p + factor * (table.y - table.p)))


def harm(old, new):
    return assess(pair(old, new, target="y", score="p"), "y", ["p"])


def test_one_shop_is_named_unasked_and_when_asked():
    rng = np.random.default_rng(0)
    old, new = orders(rng), orders(rng)
    new = spoilt(new, new.shop == "Hull")
    result = compare(old, new, target="y", score="p", by="shop")
    [found] = result.harm.where
    assert repr(found) == "shop is Hull" and found.share > 0.85
    assert found.measure.current == pytest.approx((new.y - new.p)[new.shop == "Hull"].abs().mean())
    assert [s.values for s in result.harm.by if s.measure.worse] == [["Hull"]]
    assert len(result.harm.by) == 5 and "where shop is Hull" in result.verdict
    assert "shop is Hull" in result.advice[0] and "shop is Hull" in result._repr_html_()
    assert Comparison.from_json(result.to_json()).harm == result.harm


def test_two_segments_largest_first_and_one_of_two_columns():
    rng = np.random.default_rng(1)
    old, new = orders(rng, 10_000), orders(rng, 10_000)
    new = spoilt(spoilt(new, new.shop == "Ely", 4), (new.shop == "York") & (new.colour == "red"))
    found = harm(old, new).where
    assert [set(s.values) for s in found] == [{"Ely"}, {"York", "red"}]


def test_a_small_segment_counts_though_the_whole_is_no_worse():
    rng = np.random.default_rng(2)
    old, new = (orders(rng, 40_000) for _ in range(2))
    old.loc[:300, "shop"] = new.loc[:300, "shop"] = "Rye"
    result = compare(old, spoilt(new, new.shop == "Rye"), target="y", score="p")
    assert result.harm.answer == "no worse" and "worse where shop is Rye" in result.verdict
    assert result.action == "retrain"


def test_a_new_category_is_set_against_the_whole_reference():
    rng = np.random.default_rng(3)
    old, new = orders(rng), orders(rng)
    new.loc[:300, "shop"] = "Rye"
    [found] = harm(old, spoilt(new, new.shop == "Rye", 4)).where
    assert (found.values, found.rows_reference) == (["Rye"], 0)


@pytest.mark.slow
@pytest.mark.parametrize("factor", [1, 2])
def test_no_segment_is_named_without_a_loss_or_for_one_everywhere(factor):
    rng = np.random.default_rng(factor)
    sides = [(orders(rng, 3000), orders(rng, 600)) for _ in range(80)]
    named = [harm(old, spoilt(new, new.p > 0, factor)).where for old, new in sides]
    assert sum(map(bool, named)) <= 4


def test_a_segment_does_not_name_people():
    rng = np.random.default_rng(4)
    people = {
        "Leeds": "a@b.org",
        "York": "c@d.org",
        "Hull": "e@f.org",
        "Bath": "g@h.org",
        "Ely": "i@j.org",
    }
    old, new = (t.assign(shop=t.shop.map(people)) for t in (orders(rng), orders(rng)))
    result = compare(old, spoilt(new, new.shop == "e@f.org"), target="y", score="p")
    assert result.harm.where and "@" not in result.to_json()


@pytest.mark.slow
def test_the_split_is_that_of_the_closed_form_and_its_intervals_hold():
    # The mean absolute value of a normal error is 0.798 of its deviation.
    rng, arrivals = np.random.default_rng(5), 0.798 * (6 - 2) * (0.5 - 0.2)
    causes = [harm(orders(rng, 1500), orders(rng, 1500, far=0.5)).why for _ in range(100)]
    assert sum(c.arrivals.low < arrivals < c.arrivals.high for c in causes) >= 88
    assert sum(c.outcomes.low < 0 < c.outcomes.high for c in causes) >= 88
    assert sum(c.kind == "arrivals" and c.columns[0].name == "route" for c in causes) >= 90
    for c in causes:
        assert c.arrivals.size + c.outcomes.size == pytest.approx(c.current - c.reference)
        assert sum(part.size for part in c.columns) == pytest.approx(c.arrivals.size, abs=1e-4)


@pytest.mark.parametrize(
    ("far", "factor", "kind", "action"),
    [
        (0.6, 1, "arrivals", "get-labels"),
        (0.2, 1.5, "outcomes", "retrain"),
        (0.6, 1.4, "both", "retrain"),
    ],
)
def test_the_advice_follows_the_cause_and_idle_drift_is_harmless(far, factor, kind, action):
    rng = np.random.default_rng(6)
    old, new = orders(rng), orders(rng, far=far).eval("noise = noise + 6")
    result = compare(old, spoilt(new, new.p > 0, factor), target="y", score="p")
    assert (result.harm.why.kind, result.action) == (kind, action)
    assert result.harm.harmless == ["noise"] and not result.harm.where


def test_a_column_that_changed_its_meaning_is_not_harmless():
    rng = np.random.default_rng(7)
    new = orders(rng).eval("weight = weight + 4").eval("p = p + 4")
    found = compare(orders(rng), new, target="y", score="p").harm
    assert found.why.kind == "outcomes" and not found.harmless


def year(rng, swing):
    table = orders(rng, 7200).assign(day=np.arange(7200) // 20)
    level = np.exp(swing * rng.normal(size=18).cumsum()).repeat(400)
    table["y"] = table.p + level * (table.y - table.p)
    return table[:6800], table[6800:]


@pytest.mark.slow
def test_without_labels_the_interval_allows_for_past_mistakes():
    rng, held, widths = np.random.default_rng(8), [], {0: [], 0.15: []}
    for swing in [0, 0.15] * 50:
        old, new = year(rng, swing)
        [m] = harm(old, new.drop(columns="y")).measures
        held.append(m.low < (new.y - new.p).abs().mean() - m.reference < m.high)
        widths[swing].append((m.high - m.low) / m.current)
    assert min(np.mean(held[::2]), np.mean(held[1::2])) >= 0.88
    assert np.median(widths[0.15]) > 2 * np.median(widths[0])


def test_without_labels_or_a_past_there_is_an_estimate_and_no_interval():
    rng = np.random.default_rng(9)
    old, new = orders(rng), orders(rng, far=0.6)
    result = compare(old, new.drop(columns="y"), target="y", score="p")
    [m] = result.harm.measures
    assert m.current == pytest.approx((new.y - new.p).abs().mean(), rel=0.06)
    assert (m.low, m.high, result.harm.answer, result.action) == (
        None,
        None,
        "cannot tell",
        "get-labels",
    )
    assert "probably does worse" in result.verdict and "no interval" in result._repr_html_()
