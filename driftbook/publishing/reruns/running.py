"""Run a chapter with a reader's parameters."""

from collections.abc import Mapping
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from driftbook.publishing import prose
from driftbook.publishing.chapters import find
from driftbook.publishing.kernel import execute
from driftbook.publishing.reruns.checking import checked


def run(name: str, parameters: Mapping[str, Any] | None = None) -> NotebookNode:
    """Execute a chapter, and give a notebook whose text holds that run's values.

    What was inferred is stated under the answer, and kept in the metadata as `inferred`.
    """
    chapter = find(name)
    given, notes = checked(chapter, parameters or {})
    probed = prose.with_probes(chapter.notebook(own_data=bool(given)))
    notebook = prose.filled(execute(name, probed, given))
    if notes:
        stated = "> Not given, so read from the table: " + prose.as_text(" ".join(notes))
        notebook.cells.append(new_markdown_cell(stated, metadata={"tags": ["answer"]}))
    notebook.metadata["inferred"] = notes
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = prose.portable(cell.source)
    notebook.cells = prose.answer_first(notebook.cells, {"markdown"})
    return notebook
