"""Every chapter that takes a table, on two unlike tables, read as their owners would."""

import os
import re

import numpy as np
import pandas as pd
import papermill
import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbformat.v4 import new_code_cell
from scipy.special import expit

from analysis import InputError, paper_score
from driftbook.publishing import chapters, standalone
from driftbook.publishing.reruns import running

pytestmark = [pytest.mark.chapter, pytest.mark.browser]

BASKET = "Basket value before discounts and delivery, in $ <b> (客单价)"
REGION, EAST = "销售区域 (sales region)", "华东 Eastern wholesale and retail district"
WAIT, WARD = "Wartezeit für die Erstuntersuchung in Minuten", "Łóżka"
STORIES = re.compile(
    r"\b(students?(?!'s)|college|departed|terms?|leavers?|stayers?|advisers?|london|boroughs?|"
    r"salar\w+|gas(es)?|insects?|noaa|electricity|\w*telescope|flights?|primer|chapters?|scorecard|"
    r"nan|1 (columns|rows|subgroups|weeks|windows|looks|tests))\b|\{\{|\*\*",
    re.IGNORECASE,
)
# The page's text without its code, and the text of each figure that reaches past its edge.
READ = """async () => {
    document.querySelectorAll("details:has(> pre), math").forEach(part => part.remove());
    const page = document.querySelector("main").innerText, labels = [], clipped = [];
    const heading = document.querySelector("h2").innerText;
    const holder = document.body.appendChild(document.createElement("div"));
    for (const image of document.images) {
        const bytes = Uint8Array.from(atob(image.src.split(",")[1]), c => c.charCodeAt(0));
        holder.innerHTML = new TextDecoder().decode(bytes).replace(/^[^]*?<svg/, "<svg");
        const frame = holder.firstChild.getBoundingClientRect();
        for (const label of holder.querySelectorAll("text")) {
            const box = label.getBoundingClientRect();
            labels.push(label.textContent);
            const out = [frame.left - box.left, box.right - frame.right,
                         frame.top - box.top, box.bottom - frame.bottom];
            if (Math.max(...out) > 3) clipped.push(label.textContent);
        }
    }
    holder.remove();
    const wide = document.documentElement.scrollWidth > innerWidth;
    return {page, opening: page.split("\\n" + heading + "\\n")[0], labels, clipped, wide};
}"""


def orders():
    """Newest first, with an id, gaps and named outcomes. From July the east's baskets grow."""
    rng, rows = np.random.default_rng(0), 2184
    placed = pd.date_range("2031-01-01", periods=rows, freq="3h")
    region = rng.choice([EAST, "North", "South"], rows)
    basket, late = rng.normal(40, 8, rows), placed >= "2031-07-01"
    risk = expit((basket - 46) / 4)
    basket += 30 * (late & (region == EAST))
    things = rng.choice(["red kettle", "blue teapot", "oak table", "wool rug", "desk lamp"], rows)
    things = np.where(late & (rng.random(rows) < 0.4), "garden 帐篷 tent", things)
    table = {
        "placed": placed,
        "order_id": np.arange(rows),
        REGION: region,
        BASKET: np.where(np.arange(rows) % 23, basket.round(2), np.nan),
        "items": rng.poisson(3, rows),
        "note": [
            f"{thing}, {size} cm"
            for thing, size in zip(things, rng.integers(5, 12, rows), strict=True)
        ],
        "risk": expit((basket - 46) / 4).round(3),
        "status": np.where(rng.random(rows) < risk, "zurückgegeben", "kept"),
    }
    return pd.DataFrame(table)[::-1]


def visits():
    """One column of numbers and nothing that drifts."""
    rng, days = np.random.default_rng(1), pd.date_range("2030-01-01", "2030-06-30").repeat(3)
    wait = rng.gamma(4, 8, len(days)).round()
    seen = 1 * (rng.random(len(days)) < expit((wait - 35) / 8))
    return pd.DataFrame({"Tag": days, WAIT: wait, "Überwiesen": seen})


def owners():
    """Each table, and the columns that it gains for the chapters that need more."""
    shop, clinic = orders(), visits()
    notes = [
        f"{word} {n}" for word in ("Husten", "Fieber seit", "Rückenschmerz") for n in range(181)
    ]
    extras = {
        "london": {WARD: "Süd"},
        "text": {"Befund": np.random.default_rng(2).permutation(notes)},
        "why-worse": {"score": expit((clinic[WAIT] - 35) / 8)},
    }
    return {"shop": (shop, {}), "clinic": (clinic, extras)}


COLUMNS = {
    "shop": {"value": BASKET, "group": REGION, "text": "note", "target": "status", "score": "risk"},
    "clinic": {"value": WAIT, "group": WARD, "text": "Befund", "target": "Überwiesen"},
}
QUICK = {"size": 60, "sizes": [40], "seeds": 2, "model": "LogisticRegression"}
ABOUT_THE_OUTCOME = {"target_column", "outcome_column", "label_column"}
# What the shop's planted change must lead each answer to say. The clinic has no change.
ANSWERS = {
    "measuring": ("is more than chance", "not shown|too small"),
    "salaries": (f"1 of the 3 subgroups: {EAST}", "not shown|too small"),
    "london": (f"1 of the 3 subgroups of .*: {EAST}", "drifted in no subgroup"),
    "gas": ("there is drift in . of the 3", "drift in neither"),
    "five-shifts": ("concept shift", "show no shift, though"),
    "trusted-test": ("Yes.", "No change was found"),
    "text": ("Yes.*帐篷", "No change was found"),
    "own-past": ("2031-06-30|2031-07-07", "unusual in (none|1) of"),
    "every-week": ("unusual periods in|fault in", "finding in none of"),
    "classics": ("first alarm .* 2031-07", "None of three"),
    "watching": ("Yes.* 2031-07", "No change was found"),
    "harm": ("Yes.", "No loss was shown"),
    "why-worse": ("does worse", "Cannot tell|no worse|No drift"),
    "without-labels": ("do not correct", "no change in the rate"),
    "few-labels": ("the best update is", "no update was shown"),
    "six-weeks": ("A detector fired", "Silence does not"),
    "detectors": ('fewer rows of the class "kept"', 'fewer rows of the class "0"'),
    "benchmark": (r"40 rows, the most powerful detector is \S+.* It finds [1-9]\d?%",) * 2,
    "adaptive-level": (r"40 rows, the ensemble BBSDs\+X can use a level of 0\.\d+ in",) * 2,
    "model-quality": (r"right on [6-9]\d% of the held-out rows of path.csv",) * 2,
    "retraining": ("use the policy (?!never)", "use the policy"),
}
TAKE_A_TABLE = [c for c in chapters.catalogue() if any("path" in name for name in c.parameters)]


def parameters_for(chapter, owner, folder):
    table, extras = owners()[owner]
    table, columns = table.assign(**extras.get(chapter.name, {})), COLUMNS[owner]
    separator = ";" if owner == "clinic" else ","
    is_new = table.iloc[:, 0] >= ("2031-07-01" if owner == "shop" else "2030-04-01")
    parts = {"path": table, "old_path": table[~is_new], "new_path": table[is_new]}
    if "reference_path" in chapter.parameters:
        parts = {"reference_path": parts["old_path"], "current_path": parts["new_path"]}
    for name, part in parts.items():
        part.to_csv(folder / f"{name}.csv", index=False, sep=separator)
    given = {name: str(folder / f"{name}.csv") for name in parts} | QUICK
    given |= dict.fromkeys(ABOUT_THE_OUTCOME, columns["target"]) | {
        "value_column": columns["value"]
    }
    if owner == "shop":
        given |= {"score_column": "risk", "split_at": "2031-07-01"}
        given |= {"group_column": REGION} if "period_column" in chapter.parameters else {}
    elif chapter.name == "london":
        given["group_column"] = WARD
    elif chapter.name == "every-week":
        del given["target_column"]  # it takes an outcome only with a score
    return {name: value for name, value in given.items() if name in chapter.parameters}


def read(browser, notebook):
    tab = browser.new_page(viewport={"width": 375, "height": 740})
    tab.set_content(standalone.page(notebook))
    found = tab.evaluate(READ)
    tab.close()
    return found


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One kernel for many reruns, since importing the libraries takes half the time of each.

    It has none of the downloads, which a rerun must not need.
    """
    folder = str(tmp_path_factory.mktemp("empty"))
    manager = KernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), transport="ipc", ip=f"{folder}/k"
    )
    manager.client_class = "jupyter_client.asynchronous.AsyncKernelClient"
    manager.start_kernel(cwd=folder, env=os.environ | {"DRIFTBOOK_DATA": folder})
    yield manager
    manager.shutdown_kernel(now=True)


@pytest.fixture
def in_a_warm_kernel(kernel, monkeypatch):
    execute = papermill.execute_notebook

    def after_a_reset(notebook, *arguments, **options):
        notebook.cells.insert(0, new_code_cell("%reset -f"))
        done = execute(notebook, *arguments, km=kernel, **options)
        del done.cells[0]
        return done

    monkeypatch.setattr(papermill, "execute_notebook", after_a_reset)


@pytest.mark.usefixtures("in_a_warm_kernel")
@pytest.mark.parametrize("owner", COLUMNS)
@pytest.mark.parametrize("chapter", TAKE_A_TABLE, ids=lambda chapter: chapter.name)
def test_a_rerun_is_about_the_readers_table(chapter, owner, tmp_path, browser, monkeypatch):
    monkeypatch.setenv("DRIFTBOOK_DATA", str(tmp_path))  # it needs none of the downloads
    given = parameters_for(chapter, owner, tmp_path)
    found, columns = read(browser, running.run(chapter.name, given)), COLUMNS[owner]
    assert not STORIES.findall(" ".join([found["page"], *found["labels"]]))
    assert not found["clipped"] and not found["wide"]
    if chapter.name == "your-data":  # its page is the report, which has tests of its own
        assert columns["value"] in found["page"]
        return
    role = "target" if ABOUT_THE_OUTCOME & {*given} and chapter.name != "every-week" else "value"
    opening = " ".join(found["opening"].split())
    assert columns["text" if chapter.name == "text" else role] in opening
    assert re.search(ANSWERS[chapter.name][owner == "clinic"], opening), opening


def test_the_score_on_the_page_is_that_of_the_periods_named(tmp_path, browser):
    given = parameters_for(chapters.find("measuring"), "clinic", tmp_path)
    page = read(browser, running.run("measuring", given | {"current_period": "2030-03"}))["page"]
    table = visits()
    expected = paper_score(*(table[WAIT][table.Tag.dt.month == month] for month in (2, 3))).score
    assert f"score {expected:.3f}" in page and "reference_period is 2030-02" in page


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("measuring", 6, "has 3 values of Wartezeit.*needs 4"),
        ("watching", 100, "has 100 usable rows, and a stream needs 240"),
        ("own-past", 100, "At least 12 whole weeks"),
    ],
)
def test_too_few_rows_are_refused_in_words(name, rows, message, tmp_path):
    visits()[["Tag", WAIT]][:rows].to_csv(tmp_path / "few.csv", index=False)
    with pytest.raises(InputError, match=message):
        running.run(name, {"path": str(tmp_path / "few.csv")})


def test_a_mixed_regime_runs():
    notebook = running.run("six-weeks", {"regime": {"label": 0.5, "hidden": 1}, "labels": 100})
    assert "**collect labels**" in notebook.cells[1].source
