"""Parameters that are read from the table, and the files that a rerun may replace."""

import json
import stat

import numpy as np
import pandas as pd
import pytest

from analysis import InputError
from driftbook import cli
from driftbook.publishing import chapters, words
from driftbook.publishing.reruns.checking import checked
from driftbook.publishing.reruns.labelled import Labelled


@pytest.fixture
def table():
    rng, days = np.random.default_rng(0), pd.date_range("2030-01-01", "2031-02-10").repeat(2)
    columns = {"day": days, "sale_id": range(len(days)), "price": rng.normal(size=len(days))}
    return pd.DataFrame(columns).assign(shop=rng.choice(["a", "b", "c"], len(days)))


def settle(name, table, folder, **given):
    table.to_csv(folder / "t.csv", index=False)
    return checked(chapters.find(name), {"path": str(folder / "t.csv"), **given})


def test_single_choices_are_inferred_and_stated(table, tmp_path):
    given, notes = settle("london", table, tmp_path)
    expected = {"period_column": "day", "value_column": "price", "group_column": "shop"}
    expected |= {"reference_period": "2030Q3", "current_period": "2030Q4"}  # 2031 is unfinished
    assert given == expected | {"path": given["path"]}
    assert all(f"{name} is {value}" in " ".join(notes) for name, value in expected.items())


@pytest.mark.parametrize(
    ("given", "name", "value"),
    [
        ({"current_period": "2030-06"}, "reference_period", "2030-05"),
        ({"reference_period": 2030}, "current_period", "2031"),
    ],
)
def test_one_period_gives_its_neighbour(table, tmp_path, given, name, value):
    assert settle("london", table, tmp_path, **given)[0][name] == value


def test_several_choices_are_listed_and_none_is_guessed(table, tmp_path):
    more = table.assign(weight=table.price * 2, kind=np.resize(["x", "y"], len(table)))
    with pytest.raises(
        InputError, match=r"value_column to one of: price and weight.*shop and kind"
    ):
        settle("london", more, tmp_path)
    given, notes = settle("salaries", more, tmp_path, value_column="Price")
    assert given["group_column"] is None and "could be one of: shop and kind" in " ".join(notes)


def test_a_default_that_the_table_has_is_kept(table, tmp_path):
    table = table.assign(value=1.5 * table.price, period=np.resize([1, 2, 3], len(table)))
    assert list(settle("measuring", table, tmp_path)[0]) == ["path"]


def test_none_keeps_the_files_order(table, tmp_path):
    assert settle("watching", table, tmp_path)[0]["time_column"] == "day"
    assert "time_column" not in settle("watching", table, tmp_path, time_column=None)[0]


@pytest.mark.parametrize(
    ("label", "model", "message"),
    [
        ("shop", "RandomForest", "Did you mean 'RandomForestClassifier'"),
        ("shop", "VotingClassifier", "wraps other models"),
        ("price", "GaussianNB", "repeated classes"),
        (None, "GaussianNB", "have no label"),
    ],
)
def test_unusable_models_and_labels_are_refused_by_name(table, tmp_path, label, model, message):
    table.assign(town=np.resize(["Ayr", None], len(table))).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match=message):
        _ = Labelled(str(tmp_path / "t.csv"), label, model).testbed


@pytest.mark.chapter
def test_an_edited_notebook_is_spared_and_a_page_keeps_its_permissions(
    table, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    table.to_csv("t.csv", index=False)
    line, page, notebook = (
        ["run", "classics", "-p", "path", "t.csv"],
        tmp_path / "classics.html",
        tmp_path / "classics.ipynb",
    )
    assert cli.main(line) == 0
    page.chmod(0o600)
    assert cli.main(line) == 0 and len(list(tmp_path.glob("*.ipynb"))) == 1
    edited = json.loads(notebook.read_text("utf-8"))
    edited["cells"][0]["source"].append(" My own note.")
    notebook.write_text(mine := json.dumps(edited), "utf-8")
    assert cli.main(line) == 0
    assert notebook.read_text("utf-8") == mine and (tmp_path / "classics-2.ipynb").exists()
    assert stat.S_IMODE(page.stat().st_mode) == 0o600


def test_phrases_at_the_edges():
    assert [words.count(n, "row") for n in (0, 1, 1200)] == ["no rows", "one row", "1,200 rows"]
    shares = [(0, 1), (1, 1), (0, 2), (1, 2), (2, 2), (0, 5), (5, 5)]
    assert [words.of(*share, "test") for share in shares] == [
        *("no test", "the only test", "neither test", "1 of the 2 tests", "both tests"),
        *("none of the 5 tests", "all 5 tests"),
    ]
    assert [words.names("abcde"[:n], 2) for n in (0, 1, 3, 5)] == [
        "none",
        "a",
        "a, b and c",
        "a, b and 3 more",
    ]
    assert [words.p(p) for p in (1, 0.5, 0.00123, 1e-9)] == [
        "1",
        "0.5",
        "0.0012",
        "under one in a million",
    ]
    assert [words.points(gap) for gap in (-0.04, 1.26)] == ["level with", "1.3 points above"]
