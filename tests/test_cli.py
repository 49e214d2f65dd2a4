import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

from analysis import InputError
from analysis.paths import BOOK
from driftbook import cli, console
from driftbook.api import file_comparison
from driftbook.comparison import findings
from driftbook.harm import Harm, Measure
from driftbook.publishing import chapters
from driftbook.publishing.demo import demo_tables
from driftbook.publishing.reruns.parameters import from_yaml, typed

EXAMPLE = re.compile(r"```console\n(.*?)```", re.DOTALL)
PAGES = [BOOK / name for name in ("commands.md", "files.md", "your-data.py")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    last, this = demo_tables(900)
    last.to_csv("last.csv", index=False)
    this.to_csv("this.csv", index=False)
    pd.concat([last, this]).to_csv("both.csv", index=False)
    return tmp_path


@pytest.fixture
def driftbook(capsys):
    return lambda line: (cli.main(shlex.split(line)), *capsys.readouterr())


@pytest.mark.slow
def test_exit_status_tells_drift_from_failure(driftbook, monkeypatch):
    assert driftbook("compare last.csv this.csv")[0] == 0
    assert driftbook("compare last.csv this.csv --fail-on significant")[0] == 1
    assert driftbook("compare last.csv this.csv --fail-on unusual")[0] == 1
    assert driftbook("compare last.csv last.csv --fail-on any")[0] == 1  # delivered twice
    pd.read_csv("last.csv").drop(columns="risk").to_csv("less.csv", index=False)
    assert driftbook("compare last.csv less.csv --fail-on significant")[0] == 1
    assert driftbook("compare last.csv absent.csv --fail-on any")[0] == 2
    monkeypatch.setattr(file_comparison, "compare", lambda *_, **__: 1 / 0)
    assert driftbook("compare last.csv this.csv --fail-on any")[0] == 2


@pytest.mark.slow
def test_the_answer_does_not_depend_on_how_a_file_was_saved(driftbook):
    this = pd.read_csv("this.csv", parse_dates=["reviewed"])
    other = this.iloc[:, ::-1].rename(columns=lambda name: name.upper().replace("_", " "))
    other.to_csv("other.csv.gz", sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    other.to_excel("other.xlsx", index=False, startrow=2)
    other.to_parquet("other.parquet")
    clean, *others = (
        json.loads(driftbook(f"compare last.csv {name} --json")[1]) | {"names": None}
        for name in ("this.csv", "other.csv.gz", "other.xlsx", "other.parquet")
    )
    assert clean["drift"] and others == [clean] * 3


def test_one_file_is_split_at_its_date(driftbook):
    one = json.loads(driftbook("compare both.csv --json")[1])
    two = json.loads(driftbook("compare last.csv this.csv --json")[1])
    assert one["columns"] == two["columns"]
    assert "Split by 'reviewed': the current rows are 2024-09-04 to" in one["notes"][0]


def test_one_file_is_split_at_its_latest_year(driftbook):
    pay = np.random.default_rng(0).normal(size=400) + np.repeat([0, 0, 0, 1], 100)
    pd.DataFrame({"Year": np.repeat([2021, 2022, 2023, 2024], 100), "pay": pay}).to_csv("y.csv")
    result = json.loads(driftbook("compare y.csv --json")[1])
    assert (result["rows"], result["level"]) == ([300, 100], "significant")
    assert [column["column"] for column in result["columns"]] == ["pay"]


def test_ambiguous_dates_stop_only_an_answer_that_needs_them(driftbook, folder):
    rows = [
        f"0{day}/0{month}/2024,{day * month % 7}.5" for month in range(1, 9) for day in range(1, 9)
    ]
    (folder / "d.csv").write_text("\n".join(["day,x", *rows]))
    status, out, _ = driftbook("compare d.csv d.csv")
    assert status == 0 and "dates in 'day' are ambiguous" in out
    assert "line 3: '02/01/2024'" in driftbook("compare d.csv")[2]
    assert "2024-05-01 to 2024-08-08" in driftbook("compare d.csv --dates day-first")[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare", "one or two files"),
        ("compare last.csv --demo", "one or two files"),
        ("compare last.csv plain.csv", "no columns in common"),
        ("compare plain.csv", "--split"),
        ("compare last.csv this.csv --split reviewed", "exactly one"),
        ("compare last.csv this.csv --target departd", "Did you mean 'departed'"),
        ("compare last.csv this.csv --html this.csv", "overwrite the input"),
        ("compare last.csv this.csv --html link.html", "overwrite the input"),
        ("compare last.csv this.csv --html hard.html", "overwrite the input"),
        ("compare --html last.csv both.csv", "will not be overwritten"),
        ("compare --demo --html .", "folder"),
        ("compare --demo --html last.csv/report.html", "not a writable folder"),
        ("run your-dta", "Did you mean 'your-data'"),
        ("run your-data -p pth last.csv", "Did you mean 'path'"),
        ("run your-data -p path both.csv -p by_column campos", "Did you mean 'campus'"),
        ("run your-data -p path this.csv -o link.html", "overwrite the input"),
        ("run your-data -p path last.csv -o soft.html", "overwrite the input"),
        ("run your-data -o mine.html", "not a notebook that driftbook wrote"),
        ("run your-data -f plain.csv", "name: value"),
        ("run your-data -f absent.yaml", "absent.yaml"),
        ("data verify londn", "Did you mean 'london'"),
    ],
)
def test_mistakes_get_one_line_and_change_no_file(driftbook, folder, line, message):
    (folder / "plain.csv").write_text("a,b\n1,2\n")
    (folder / "mine.ipynb").write_text("{}")
    (folder / "link.html").symlink_to("this.csv")
    (folder / "soft.ipynb").symlink_to("last.csv")
    os.link("this.csv", "hard.html")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    status, out, err = driftbook(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_parameters_keep_the_spelling_of_names_and_codes(folder):
    defaults = {
        "by_column": None,
        "skip_columns": [],
        "area": "x",
        "code": None,
        "years": [1],
        "rate": 0.5,
        "quick": True,
    }
    parameters = {name: chapters.Parameter(value, "") for name, value in defaults.items()}
    chapter = chapters.Chapter("c", "C", [], parameters, folder, [], [])
    (folder / "p.yaml").write_text(
        "by_column: 2024\nskip_columns: 1, b\narea: NO\n"
        "code: 0123\nyears: [2023, Q1]\nrate: 1e-2\nquick: no"
    )
    values = ["2024", ["1", "b"], "NO", "0123", [2023, "Q1"], 0.01, False]
    assert list(typed(chapter, from_yaml(folder / "p.yaml")).values()) == values
    assert typed(chapter, {"area": "{label: 0.5}"}) == {"area": {"label": 0.5}}
    with pytest.raises(InputError, match="must be a number"):
        typed(chapter, {"rate": "half"})


def test_data_says_where_to_get_what_is_absent(driftbook, folder, monkeypatch):
    monkeypatch.setattr("analysis.datasets.sources.folders", lambda: [folder])
    assert re.search(r"flights +present(.|\n)*gas +absent", driftbook("data")[1])
    for action in ("verify", "fetch"):
        status, _, err = driftbook(f"data {action} gas")
        assert status == 2 and "Get it from" in err


def test_data_verifies(driftbook):
    assert driftbook("data verify flights")[1].startswith("flights  verified")


def test_long_work_shows_its_stage(monkeypatch, capsys):
    monkeypatch.setattr(console, "PATIENCE", 0)
    seen = ""
    with console.progress() as stage:
        stage("Sorting")
        while "Sorting" not in seen:
            out, err = capsys.readouterr()
            seen += err
            assert not out


def test_commands_import_only_what_they_need_and_survive_an_ascii_terminal():
    script = """
import sys
from driftbook import cli
cli.parser()
assert not {"numpy", "pandas", "polars"} & set(sys.modules)
assert cli.main(["compare", "last.csv", "this.csv", "--target", "departed", "--score", "risk"]) == 0
assert not {"scipy.stats", "sklearn", "numba", "matplotlib"} & set(sys.modules)
"""
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([sys.executable, "-c", script], env=ascii_only, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert " → " in done.stdout.decode()


def test_the_reference_names_every_option_and_field():
    [commands] = [a for a in cli.parser()._actions if isinstance(a, argparse._SubParsersAction)]
    names = {o for p in commands.choices.values() for a in p._actions for o in a.option_strings}
    records = [
        findings.Findings,
        findings.ColumnFinding,
        findings.GroupFinding,
        Harm,
        Measure,
    ]
    names |= {field.name for record in records for field in fields(record)}
    text = PAGES[0].read_text("utf-8")
    assert [name for name in names - {"-h"} if not re.search(f"`{name}[` ]", text)] == []


def examples():
    for page in PAGES:
        text = re.sub(r"(?m)^# ?", "", page.read_text("utf-8"))
        for block in EXAMPLE.findall(text):
            slow = "driftbook run" in block or "--html" in block
            yield pytest.param(block, marks=[pytest.mark.chapter] * slow, id=block.splitlines()[0])


@pytest.mark.slow
@pytest.mark.parametrize("block", list(examples()))
def test_documented_examples(driftbook, folder, block):
    """`cat` shows a file, which is made here; `...` stands for any text."""
    status = None
    for name in ["last.csv", "this.csv", "both.csv"] * ("data examples" in block):
        (folder / name).unlink()
    for step in re.split(r"(?m)^\$ ", block.replace("\\\n", ""))[1:]:
        line, _, shown = step.partition("\n")
        if line.startswith("cat "):
            (folder / line[4:]).write_text(shown, "utf-8")
        elif line == "echo $?":
            assert status == int(shown)
        else:
            status, out, err = driftbook(line.removeprefix("driftbook "))
            assert status != 2 or shown.startswith("driftbook: "), err
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("..."))
            assert re.match(pattern, " ".join((out or err).split())), out + err


@pytest.mark.slow
def test_a_gate_that_tested_nothing_does_not_pass(driftbook):
    last = pd.read_csv("last.csv").sort_values("reviewed")
    last[:-300].to_csv("a.csv", index=False)
    last[-300:].to_csv("b.csv", index=False)
    for level in "significant", "unusual":
        assert driftbook(f"compare a.csv b.csv --fail-on {level}")[0] == 0
    assert driftbook("compare a.csv b.csv --fail-on unusual --ignore reviewed")[0] == 1
    last[:2].to_csv("a.csv", index=False)
    last[2:4].to_csv("b.csv", index=False)
    assert driftbook("compare a.csv b.csv --fail-on significant")[0] == 1


def test_example_files_replace_nothing_of_the_users(driftbook, folder):
    mine = (folder / "this.csv").read_bytes()
    (folder / "last.csv").unlink()
    status, _, err = driftbook("data examples")
    assert status == 2 and "nothing was written" in err
    assert (folder / "this.csv").read_bytes() == mine and not (folder / "last.csv").exists()
    assert driftbook("data examples new")[0] == driftbook("data examples new")[0] == 0
    assert "entry_grade" in driftbook("compare new/last.csv new/this.csv")[1]
