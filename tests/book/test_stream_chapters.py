import re

import numpy as np
import pandas as pd
import pytest

from analysis.publishing import chapters

pytestmark = pytest.mark.chapter


@pytest.fixture
def orders(tmp_path):
    """Orders saved newest first, with text, gaps and an id. Baskets jump near the end."""
    rng, rows = np.random.default_rng(0), 900
    basket = rng.normal(40, 8, rows)
    table = pd.DataFrame(
        {
            "placed": pd.date_range("2031-03-01", periods=rows, freq="h"),
            "order_id": np.arange(rows),
            "$basket$ <b>": np.where(np.arange(rows) % 23, basket, np.nan),
            "shop": rng.choice(["north", "south"], rows),
            "returned": np.where(basket + rng.normal(0, 4, rows) > 42, "yes", "no"),
        }
    )
    table.loc[750:, "$basket$ <b>"] += 30
    table[::-1].to_csv(tmp_path / "orders.csv", index=False)
    return {"path": str(tmp_path / "orders.csv"), "time_column": "placed"}


def prose(name, parameters):
    cells = chapters.run(name, parameters).cells
    text = " ".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert not re.search(r"Victoria|\bwings|temperature|\bnan\b", text)
    return " ".join(text.replace("\\", "").split())


def test_watching(orders):
    text = prose("watching", orders)
    assert "looked every 75 rows" in text
    assert re.search(r"raises an alarm at [12] of the 8 looks", text)


@pytest.mark.parametrize(("name", "window"), [("harm", 112), ("retraining", 75)])
def test_labelled_chapters(name, window, orders):
    text = prose(name, orders | {"target_column": "returned"})
    assert f"900 rows into windows of {window}" in text
    assert "order_id is left out" in text


def test_why_worse_is_about_the_readers_table(orders):
    table = pd.read_csv(orders["path"])
    table["guess"] = table["$basket$ <b>"] + np.random.default_rng(1).normal(size=len(table))
    table.loc[(table.placed > "2031-03-20") & (table.shop == "north"), "guess"] += 9
    table.to_csv(orders["path"], index=False)
    roles = {"target_column": "$basket$ <b>", "score_column": "guess"}
    cells = chapters.run("why-worse", orders | roles).cells
    shown = str(
        [cell.get("outputs") or cell.source * (cell.cell_type == "markdown") for cell in cells]
    )
    assert "Where shop is north" in shown and not re.search("March|carrier|flight", shown)


def test_retraining_names_a_policy_for_an_amount(orders):
    assert "Use the policy" in prose("retraining", orders | {"target_column": "$basket$ <b>"})
