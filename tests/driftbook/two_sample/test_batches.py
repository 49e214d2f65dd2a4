"""Columns graded in a batch, against each column alone and against real shuffles."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import paper_score, severity
from driftbook.two_sample.severity.count_tables import category_cells
from driftbook.two_sample.severity.shuffles import shuffle_rows


def awkward(rows, rng):
    normal = rng.normal(size=rows)
    return pd.DataFrame(
        {
            "normal": normal,
            "rounded": rng.normal(size=rows).round(),
            "gaps": np.where(rng.random(rows) < 0.3, np.nan, rng.lognormal(size=rows)),
            "mostly zero": rng.normal(size=rows) * (rng.random(rows) < 0.15),
            "infinite": np.where(rng.random(rows) < 0.05, np.inf, rng.random(rows)),
            "outlier": np.append(rng.random(rows - 1), 1e9),
            "constant": 2.5,
        }
    )


@pytest.mark.slow
@pytest.mark.parametrize("rows", [7, 60, 128, 129, 700])
def test_every_subgroup_has_the_papers_own_score(rows):
    rng = np.random.default_rng(rows)
    old, new = (awkward(3 * rows, rng).assign(shop=list("abc") * rows) for _ in "ab")
    for (column, shop), row in severity(old, new, by="shop").groups.iterrows():
        alone = paper_score(*(side[column][side.shop == shop] for side in (old, new)))
        found = row[["ks", "wasserstein", "js", "score"]].tolist()
        assert found == pytest.approx(list(vars(alone).values()), abs=1e-7), column


@pytest.mark.slow
@pytest.mark.parametrize("roles", [{}, {"group": "customer"}, {"time": "day"}])
def test_subgroups_of_unlike_sizes_are_graded_as_each_would_be_alone(roles):
    rng, shops = np.random.default_rng(0), list("abcde")
    old, new = (
        awkward(2000, rng).assign(
            shop=rng.choice(shops, 2000, p=[0.5, 0.03, 0.3, 0.07, 0.1]),
            customer=np.arange(2000) // 4 + start,
            day=pd.date_range("2020", periods=4000, freq="h")[start:][:2000],
        )
        for start in (0, 2000)
    )
    new.loc[new.shop == "d", "normal"] += 2
    ignore = {"customer", "day"} - {*roles.values()}
    groups = severity(old, new, by="shop", ignore=ignore, **roles).groups
    assert groups.index[groups.level != "none"].tolist() == [("normal", "d")]
    for shop in shops:
        own = [side[side.shop == shop] for side in (old, new)]
        alone = severity(*own, ignore=[*ignore, "shop"], **roles).table
        found = groups.xs(shop, level="group").loc[alone.index]
        exact = ["score", "missing_reference", "missing_current"]
        assert found[exact].to_numpy() == pytest.approx(alone[exact].to_numpy(), abs=1e-9)
        assert found.chance.to_numpy() == pytest.approx(alone.chance.to_numpy(), rel=0.2)


@pytest.mark.parametrize("scale", [1, 30, 3000])
def test_shuffled_gaps_have_the_hypergeometric_moments(scale):
    counts = {0: np.array([[9, 1, 4], [3, 0, 30]]), 1: np.array([[20, 2], [1, 6]])}
    counts = {at: table * [scale, 1, scale][: table.shape[1]] for at, table in counts.items()}
    gaps = shuffle_rows(category_cells(counts), 20_000, np.random.default_rng(0))
    for table, own in zip(counts.values(), np.split(gaps, [3], axis=1), strict=True):
        n, m = table.sum(axis=1)
        spread = stats.multivariate_hypergeom(table.sum(axis=0), n).var() ** 0.5 * (1 / n + 1 / m)
        assert own.std(axis=0) == pytest.approx(spread, rel=0.05)
        assert (np.abs(own.mean(axis=0)) < 4 * spread / np.sqrt(len(own))).all()


@pytest.mark.slow
def test_thousands_of_comparisons_keep_their_level_and_find_the_one_change():
    rng, alarms = np.random.default_rng(0), 0
    for run in range(12):
        old, new = (
            pd.DataFrame(rng.normal(size=(1200, 50)))
            .add_prefix("x")
            .assign(shop=np.arange(1200) % 40)
            for _ in "ab"
        )
        new.loc[new.shop == 3, "x7"] += 2.5
        groups = severity(old, new, by="shop", rng=run).groups
        assert groups.level["x7", "3"] == "significant"
        alarms += (groups.level != "none").sum() > 1
    assert alarms <= 2
