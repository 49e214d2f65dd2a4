"""What every chapter must have, and that the recorded runs are fresh."""

import doctest
import re
import subprocess
import sys

import nbformat
import pytest

from analysis.paths import BOOK, BUILD
from driftbook.publishing import chapters, pages, records, runs
from driftbook.publishing.prose import tags

CHAPTERS = chapters.catalogue()
WITH_DATA = [
    chapter for chapter in map(chapters.read, sorted(BOOK.glob("*.py"))) if chapter.downloads
]


@pytest.mark.parametrize(
    "chapter", [pytest.param(c, id=c.name, marks=pytest.mark.needs(*c.sources)) for c in WITH_DATA]
)
def test_the_recorded_run_is_current(chapter):
    assert records.is_current(chapter.name, runs.executed(chapter)[0]), "Run `make records`."


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda chapter: chapter.name)
def test_a_chapter_is_fit_to_teach_from(chapter):
    cells = chapter.notebook().cells
    text = "\n".join(cell.source for cell in cells)
    ending = ["## Summary", "## Check yourself", "## Exercises", "## Further reading"]
    assert all(part in text for part in ["You will learn", *ending])
    assert "{cite:" in text.partition(ending[-1])[2]
    assert any("answer" in tags(cell) and cell.cell_type == "markdown" for cell in cells)
    exercises = [i for i, cell in enumerate(cells) if "exercise" in tags(cell)]
    kinds = {cells[i].source[2:].partition(":")[0] for i in exercises}
    assert kinds == {"Predict", "Code", "Judge"}
    assert all("solution" in tags(cells[i + 1]) for i in exercises)
    quizzes = [pages.choices(cell.source)[1] for cell in cells if "quiz" in tags(cell)]
    assert len(quizzes) >= 2
    for choices in quizzes:
        assert sum(right for right, *_ in choices) == 1 and all(why for *_, why in choices)
    assert all(parameter.help for parameter in chapter.parameters.values())


def test_guessing_the_longest_choice_does_not_pass_the_quizzes():
    cells = [cell for chapter in CHAPTERS for cell in chapter.notebook().cells]
    quizzes = [pages.choices(cell.source)[1] for cell in cells if "quiz" in tags(cell)]
    guesses = [max(choices, key=lambda choice: len(choice[1]))[0] for choices in quizzes]
    assert 0.15 < sum(guesses) / len(guesses) < 0.5


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda chapter: chapter.name)
def test_a_rerun_refers_to_no_other_page(chapter):
    if any("path" in name for name in chapter.parameters):
        assert "{doc}" not in str([cell.source for cell in chapter.notebook(own_data=True).cells])


@pytest.mark.chapter
@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda chapter: chapter.name)
def test_the_downloads_are_the_chapters_own_code(chapter):
    def code(notebook):
        return [cell.source for cell in notebook.cells if cell.cell_type == "code"]

    [file] = (BUILD / "html" / "_downloads").glob(f"*/{chapter.name}.ipynb")
    notebook = nbformat.read(file, as_version=4)
    nbformat.validate(notebook)
    assert code(notebook) == code(chapter.notebook())
    assert not re.search(r"\{\{ |\{(cite|doc)", "".join(cell.source for cell in notebook.cells))


@pytest.mark.chapter
def test_a_student_notebook_runs_as_it_is_from_any_folder(tmp_path):
    [file] = (BUILD / "html" / "_downloads").glob("*/primer-student.ipynb")
    command = [sys.executable, "-m", "papermill", file, "done.ipynb"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert "data:image/svg+xml" in (tmp_path / "done.ipynb").read_text("utf-8")


@pytest.mark.parametrize("page", ["api.md", "../README.md"])
def test_the_python_examples_give_what_they_show(page):
    blocks = re.findall(r"```pycon\n(.*?)```", (BOOK / page).read_text("utf-8"), re.DOTALL)
    example = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0)
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    assert result.attempted and not result.failed
