"""Running a chapter for the book: values in its text, failures, reuse and recorded runs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from papermill.clientwrap import PapermillNotebookClient

from analysis import InputError
from analysis.datasets import SOURCES
from analysis.datasets.sources import Source
from analysis.paths import ROOT
from driftbook.publishing import chapters, pages, prose, records, runs, standalone
from driftbook.publishing.reruns import running
from driftbook.publishing.reruns.checking import checked

pytestmark = pytest.mark.chapter

CHAPTER = """\
# ---
# jupyter:
#   sources: [toy]
# ---

# %% [markdown]
# # A toy

# %% tags=["parameters"]
path = None  # a table
value_column = "a"  # its numbers

# %%
import os
import pandas as pd
total = pd.read_csv(path or os.environ["DRIFTBOOK_DATA"] + "/toy.csv")[value_column].sum()

# %% [markdown]
# The total of {{ value_column }} is {{ total:.1f }}.

# %% [markdown] tags=["original-data"]
# So said the paper.

# %% [markdown] tags=["exercise"]
# **Double.** Double it.

# %% tags=["solution"]
print(2 * total)
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.setitem(SOURCES, "toy", Source("toy", "", "", "", "", "", ["toy.csv"], [2, 1]))
    monkeypatch.setenv("DRIFTBOOK_DATA", str(tmp_path))
    monkeypatch.setattr(chapters, "BOOK", tmp_path)
    monkeypatch.setattr(records, "RECORDS", tmp_path / "recorded")
    (tmp_path / "toy.csv").write_text("a\n1\n2\n")
    (tmp_path / "toy.py").write_text(CHAPTER)
    return tmp_path


def build(folder):
    notebook, how = runs.executed(chapters.read(folder / "toy.py"), folder / "runs")
    return notebook, how, " ".join(cell.source for cell in prose.filled(notebook).cells)


@pytest.mark.slow
def test_a_chapter_reruns_exactly_when_something_it_uses_changes(toy):
    assert build(toy)[1] == "ran"
    (toy / "other.csv").write_text("b\n1\n")
    (toy / "toy.csv").touch()
    assert build(toy)[1] == "unchanged"
    (toy / "toy.csv").write_text("a\n1\n5\n")
    _, how, text = build(toy)
    assert how == "ran" and "The total of a is 6.0." in text
    (toy / "toy.py").write_text(CHAPTER.replace(".sum()", ".max()"))
    assert "is 5.0." in build(toy)[2]


@pytest.mark.slow
def test_the_code_and_stored_results_that_a_chapter_used_are_watched(toy, monkeypatch):
    extra = "\n# %%\nfrom driftbook.audit import ledger\n_ = ledger.stored()\n"
    (toy / "toy.py").write_text(CHAPTER + extra)
    build(toy)
    real = runs.Path.read_bytes

    edited = {}
    monkeypatch.setattr(runs.Path, "read_bytes", lambda p: edited.get(p.name, real)(p))

    def after_editing(name, old=b"", new=b"#"):
        assert old in real(next(ROOT.glob(f"[ad]*/**/{name}")))
        edited[name] = lambda path: real(path).replace(old, new, 1) if old else real(path) + new
        return build(toy)[1]

    assert after_editing("watching.py") == "unchanged"
    # The ledger imports these metrics, and calls none of them.
    assert after_editing("metrics.py", b"    return ", b"    return 0, ") == "unchanged"
    assert after_editing("metrics.py", new=b"CONSTANT = 1") == "ran"
    assert after_editing("ledger.py") == "ran"
    assert after_editing("claims.csv") == "ran"


@pytest.mark.slow
@pytest.mark.parametrize("cell", ["1 / 0", "import warnings; warnings.warn('careful')"])
def test_a_cell_that_fails_or_warns_is_named(toy, cell):
    (toy / "toy.py").write_text(f"{CHAPTER}\n# %%\n{cell}\n")
    with pytest.raises(InputError, match=f"'toy' stopped at the cell that starts `{cell[:5]}"):
        build(toy)


@pytest.mark.slow
def test_a_cell_has_no_time_limit(toy, monkeypatch):
    limits, run = [], PapermillNotebookClient.execute

    def watched(client, **options):
        limits.append((client.timeout, client.timeout_func))
        return run(client, **options)

    monkeypatch.setattr(PapermillNotebookClient, "execute", watched)
    build(toy)
    assert limits == [(None, None)]


@pytest.mark.slow
def test_without_its_data_a_chapter_shows_its_record_under_a_notice(toy):
    records.refresh("toy", build(toy)[0])
    (toy / "toy.csv").write_text("a\n9\n")
    assert not records.is_current("toy", build(toy)[0])
    (toy / "toy.csv").unlink()
    notebook, how, text = build(toy)
    assert how == "recorded" and "is 3.0." in text
    page = pages.book_page(chapters.find("toy"), prose.filled(notebook), recorded=True)
    assert "recorded run" in page.cells[0].source
    (toy / "toy.py").write_text(CHAPTER.replace(".sum()", ".max()"))
    with pytest.raises(InputError, match="no recorded run of its present code"):
        build(toy)


@pytest.mark.slow
def test_on_other_data_nothing_about_the_original_survives(toy, monkeypatch):
    name = "<b>$x$ *y* {doc}`z`"
    (toy / "mine.csv").write_text(f"{name},b\n4,1\n6,2\n")
    monkeypatch.chdir(toy)
    html = standalone.page(running.run("toy", {"path": "mine.csv", "value_column": name}))
    assert "The total of &lt;b&gt;$x$ *y* {doc}`z` is 10.0." in html
    assert not any(text in html for text in ("the paper", "Double", "<b>", str(toy)))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"value_colum": "a"}, "Did you mean 'value_column'"),
        ({"path": "toy.csv", "value_column": "aa"}, "Did you mean 'a'"),
        ({"path": "nowhere.csv"}, "no file nowhere.csv"),
    ],
)
def test_a_misspelling_fails_before_the_run(toy, monkeypatch, given, message):
    monkeypatch.chdir(toy)
    with pytest.raises(InputError, match=message):
        checked(chapters.find("toy"), given)


def test_students_get_no_solutions_and_launch_links_need_an_address(toy):
    chapter = chapters.find("toy")
    notebook = chapter.notebook()
    teacher, student = (str(pages.download(notebook, solutions=s)) for s in (True, False))
    assert "2 * total" in teacher and "2 * total" not in student and "Double it" in student
    for url, linked in (("", False), ("https://example.org/owner/book", True)):
        page = pages.book_page(chapter, notebook, recorded=False, repository={"url": url})
        assert ("v2/gh/owner/book/main" in page.cells[0].source) == linked


@given(st.text("ab1 \\`*_{}[]()<>$#|~!&:@=-+%.", min_size=1).map(str.strip).filter(bool))
def test_any_value_stays_text(value):
    [inline] = MarkdownIt().parseInline(prose.as_text(value))
    assert [(token.type, token.content) for token in inline.children] == [("text", value)]


@pytest.mark.slow
def test_a_number_that_starts_a_line_starts_no_list(toy):
    (toy / "toy.py").write_text(
        CHAPTER.replace("is {{ total:.1f }}.", "is\n# {{ total // 2 }}. So it is.")
    )
    html = standalone.page(running.run("toy"))
    assert "1. So it is." in html and "<li>" not in html
