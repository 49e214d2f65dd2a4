"""An executed chapter as a page of the book, and as the two notebooks that readers download."""

import random
import re
from copy import deepcopy
from itertools import groupby
from urllib.parse import quote, urlsplit

from markdown_it import MarkdownIt
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from driftbook.publishing.chapters import Chapter
from driftbook.publishing.prose import portable, tags
from driftbook.report.markup import macros

RECORDED = """:::{note}
This page shows a recorded run, because its data could not be had when the book was built.
{doc}`Get the data <data>` and rebuild to run it afresh.
:::"""


def book_page(
    chapter: Chapter, notebook: NotebookNode, *, recorded: bool, repository: dict | None = None
) -> NotebookNode:
    """Add the notice, download links, numbered exercises and folded solutions."""
    page = deepcopy(notebook)
    title, _, opening = page.cells[0].source.partition("\n")
    top = [title, _links(chapter, repository or {}) if chapter.parameters else ""]
    page.cells[0].source = "\n\n".join([*top, RECORDED if recorded else "", opening])
    cells, page.cells, number = page.cells, [], 0
    for is_solution, run in groupby(cells, lambda cell: "solution" in tags(cell)):
        if is_solution:
            start = f":::{{solution-start}} {chapter.name}-{number}\n:class: dropdown\n:::"
            end = ":::{solution-end}\n:::"
            page.cells += [new_markdown_cell(start), *run, new_markdown_cell(end)]
            continue
        for cell in run:
            if "exercise" in tags(cell):
                number += 1
                cell.source = _exercise(cell.source, f"{chapter.name}-{number}")
            if "quiz" in tags(cell):
                cell.source = _quiz(cell.source)
            if "answer" in tags(cell) and cell.cell_type == "markdown":
                cell.source = f":::{{admonition}} The answer\n:class: tip\n\n{cell.source}\n:::"
            if "parameters" in tags(cell) and "remove-input" not in tags(cell):
                cell.metadata.tags.append("hide-input")
                cell.metadata.mystnb = {"code_prompt_show": "Show this chapter's parameters"}
            page.cells.append(cell)
    return _numbered(page)


def download(notebook: NotebookNode, *, solutions: bool) -> NotebookNode:
    """The chapter as a plain notebook, ready to run. Students get an empty cell for each answer."""
    copy = deepcopy(notebook)
    cells, copy.cells = copy.cells, []
    for cell in cells:
        if "solution" in tags(cell) and not solutions:
            continue
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        else:
            cell.source = portable(_quiz(cell.source) if "quiz" in tags(cell) else cell.source)
        copy.cells.append(cell)
        if "exercise" in tags(cell) and not solutions:
            copy.cells.append(new_code_cell("# Your answer"))
    note = (
        "> The numbers in the text come from the book's run and do not follow your edits. "
        "To rewrite them for your own data, use `driftbook run`."
    )
    copy.cells.insert(1, new_markdown_cell(note))
    return _numbered(copy)


def _exercise(source: str, label: str) -> str:
    match = re.fullmatch(r"(?:\*\*(.+?)\.?\*\*)?\s*(.*)", source, re.DOTALL)
    assert match  # Both parts are optional.
    return f":::{{exercise}} {match[1] or ''}\n:label: {label}\n\n{match[2]}\n:::"


def choices(source: str) -> tuple[str, list[tuple[bool, str, str]]]:
    """A quiz's question, and for each choice whether it is right, its text and its explanation."""
    question, *items = re.split(r"\n- (?=\[[ x]\] )", source)
    parts = [" ".join(item[4:].split()).partition(" // ") for item in items]
    return question.strip(), [(i[1] == "x", p[0], p[2]) for i, p in zip(items, parts, strict=True)]


def _quiz(source: str) -> str:
    (question, options), inline = choices(source), MarkdownIt().renderInline
    # Neither a choice's place nor its full stop may give the answer away.
    random.Random(question).shuffle(options)
    shown = [(right, inline(text.removesuffix(".")), inline(why)) for right, text, why in options]
    return f"{question}\n\n{macros('chapter.html', 'driftbook.publishing').quiz(shown)}"


def _links(chapter: Chapter, repository: dict) -> str:
    links = [
        f"{{download}}`Notebook <downloads/{chapter.name}.ipynb>`",
        f"{{download}}`Without solutions <downloads/{chapter.name}-student.ipynb>`",
    ]
    if repository.get("url"):
        project = urlsplit(repository["url"]).path.strip("/")
        target = quote(f"notebooks/book/{chapter.name}.py?factory=Jupytext+Notebook", safe="")
        address = f"https://mybinder.org/v2/gh/{project}/{repository.get('branch', 'main')}"
        links.append(f"[Launch on Binder]({address}?urlpath={target})")
    return ":::{container} chapter-links\n" + " · ".join(links) + "\n:::"


def _numbered(notebook: NotebookNode) -> NotebookNode:
    """Random cell ids would make every build look like a change."""
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"
    return notebook
