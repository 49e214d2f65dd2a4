"""An executed notebook as one HTML file that needs no network and can make no request."""

from html import escape
from pathlib import Path
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

from analysis.publishing.markup import document
from analysis.publishing.prose import answer_first, tags

# The cells of parameters hold the defaults, which may not apply, and paths on the user's machine.
NO_CODE = {"hide-input", "remove-input", "parameters", "injected-parameters", "answer"}


def page(notebook: NotebookNode) -> str:
    """The text and results, with the code folded away and the answer's figure at the top."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    markdown.use(dollarmath_plugin, renderer=_mathml)
    parts = [
        markdown.render(cell.source) if cell.cell_type == "markdown" else _code(cell)
        for cell in answer_first(notebook.cells, {"markdown", "code"})
        if not tags(cell) & {"remove-cell", "quiz"}
    ]
    heading = next((p.partition("</h1>")[0][4:] for p in parts if p.startswith("<h1>")), "")
    return document(f"{heading} | Driftbook", "".join(parts), _settings(notebook))


def _mathml(latex: str, options: dict[str, Any]) -> str:
    return convert(latex, display="block" if options["display_mode"] else "inline")


def _code(cell: NotebookNode) -> str:
    folded = f"<details><summary>Code</summary><pre>{escape(cell.source)}</pre></details>"
    return ("" if tags(cell) & NO_CODE else folded) + "".join(map(_output, cell.outputs))


def _output(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return f'<div class="scrolls">{data["text/html"]}</div>'
    text = output.text if output.get("name") == "stdout" else data.get("text/plain")
    return f"<pre>{escape(text)}</pre>" if text else ""


def _settings(notebook: NotebookNode) -> str:
    given = notebook.metadata.get("papermill", {}).get("parameters", {})
    shown = [
        f"{name} = {Path(value).name if name.endswith('path') and value else value}"
        for name, value in given.items()
    ]
    return escape("Made with Driftbook. " + "; ".join(shown))
