import re
from html import unescape

import nbformat
import numpy as np
import pandas as pd
import pytest

from driftbook import cli

pytestmark = pytest.mark.chapter
HOSTILE = ["<script>alert(1)</script>", "$a_b$ {{ 1+1 }}", "=SUM(A1) {doc}`x`", "价格"]


def test_report_on_400_awkward_columns(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    names = [*HOSTILE, *(f"sensor {number}" for number in range(396))]
    for side, name in enumerate(("a.csv", "b.csv")):
        shift = side * np.r_[[3] * 4, [1] * 196, [0] * 200]
        table = pd.DataFrame(rng.normal(shift, 1, (200, 400)), columns=names)
        table["ticket"] = [f"private-{side}-{row}" for row in range(200)]
        table.to_csv(tmp_path / name, index=False)
    monkeypatch.chdir(tmp_path)
    assert cli.main(["compare", "a.csv", "b.csv", "--html", "report.html"]) == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    body = re.sub(r'"data:[^"]*"', "", page.partition("<body>")[2])
    words = unescape(re.sub(r"<[^>]*>", " ", body))
    assert (
        " ".join(words.split()).split(": ")[1].startswith("b.csv against a.csv. Significant drift")
    )
    assert all(name in words for name in HOSTILE)
    assert not re.search(r"<script|<math|<pre|https?:|private|student|/tmp", body)
    assert all(name in words for name in names) and len(page) < 500_000
    assert len(list(tmp_path.iterdir())) == 3


def test_run_splits_one_file_and_keeps_the_notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sales = np.random.default_rng(0).normal(np.repeat([10, 10, 10, 13], 90))
    quarters = np.repeat(["Q3 2023", "Q4 2023", "Q1 2024", "Q2 2024"], 90)
    table = pd.DataFrame({"Quarter": quarters, "sales": sales, "shop": ["A", "B"] * 180})
    table.to_excel("sales.xlsx", index=False)
    line = "run your-data -p path sales.xlsx -p by_column Shop -o out/sales.html"
    assert cli.main(line.split()) == 0
    page = (tmp_path / "out/sales.html").read_text("utf-8")
    assert "Quarter Q2 2024 (90 rows)" in page and "college" not in page
    assert page.count("<svg viewBox") == 2
    nbformat.validate(nbformat.read("out/sales.ipynb", 4))
