"""An executed notebook as one HTML file that needs no network and can make no request."""

from pathlib import Path
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

from driftbook.publishing.prose import answer_first, tags
from driftbook.report.markup import macros

# The cells of parameters hold the defaults, which may not apply, and paths on the user's machine.
NO_CODE = {"hide-input", "remove-input", "parameters", "injected-parameters", "answer"}


def page(notebook: NotebookNode) -> str:
    """The text and results, with the code folded away and the answer's figure at the top."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    markdown.use(dollarmath_plugin, renderer=_mathml)
    parts = [
        Markup(markdown.render(cell.source)) if cell.cell_type == "markdown" else _code(cell)
        for cell in answer_first(notebook.cells, {"markdown", "code"})
        if not tags(cell) & {"remove-cell", "quiz"}
    ]
    titles = (part.partition("</h1>")[0] for part in map(str, parts) if part.startswith("<h1>"))
    heading = Markup(next(titles, "")).striptags()
    return str(_macros().standalone(heading, parts, _settings(notebook)))


def _macros() -> Any:
    return macros("chapter.html", "driftbook.publishing")


def _mathml(latex: str, options: dict[str, Any]) -> str:
    return convert(latex, display="block" if options["display_mode"] else "inline")


def _code(cell: NotebookNode) -> str:
    folded = [] if tags(cell) & NO_CODE else [_macros().code(cell.source)]
    return Markup().join([*folded, *map(_output, cell.outputs)])


def _output(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return _macros().html_output(data["text/html"])
    text = output.text if output.get("name") == "stdout" else data.get("text/plain")
    return _macros().text_output(text) if text else ""


def _settings(notebook: NotebookNode) -> list[str]:
    given = notebook.metadata.get("papermill", {}).get("parameters", {})
    return [
        f"{name} = {Path(value).name if name.endswith('path') and value else value}"
        for name, value in given.items()
    ]
