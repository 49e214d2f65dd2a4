"""The book's chapters and their parameters."""

import ast
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

import jupytext
from nbformat import NotebookNode

from analysis.datasets import SOURCES
from analysis.paths import BOOK
from driftbook.errors import require_names
from driftbook.publishing import prose

ORIGINAL_ONLY = {"original-data", "exercise", "solution", "quiz"}
BOOK_ONLY_FROM = "## Summary"


@dataclass(frozen=True)
class Parameter:
    """One line of a `parameters` cell."""

    default: Any
    help: str


@dataclass(frozen=True)
class Chapter:
    """A page with code. Those with parameters can be rerun on other data."""

    name: str
    title: str
    sources: list[str]
    parameters: dict[str, Parameter]
    path: Path
    needs: list[str]  # columns that must be named or inferred, on a reader's table
    infers: list[str]  # columns that are inferred if they can be

    @property
    def downloads(self) -> list[str]:
        """The sources that a machine may lack. A chapter with any keeps a recorded run."""
        return [name for name in self.sources if not SOURCES[name].shipped]

    def notebook(self, own_data: bool = False) -> NotebookNode:
        """The unexecuted notebook, without the cells that would not be true of this run."""
        notebook = jupytext.read(self.path, fmt="py:percent")
        untrue = ORIGINAL_ONLY if own_data else {"own-data"}
        cells = takewhile(
            lambda c: not (own_data and c.source.startswith(BOOK_ONLY_FROM)), notebook.cells
        )
        notebook.cells = [cell for cell in cells if not prose.tags(cell) & untrue]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook.metadata = NotebookNode(kernelspec=NotebookNode(kernel))
        return notebook


def read(path: Path) -> Chapter:
    """The chapter in a jupytext py:percent file."""
    notebook = jupytext.read(path, fmt="py:percent")
    texts = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    heading = next(c.source for c in texts if "own-data" not in prose.tags(c)).splitlines()[0]
    code = "\n".join(cell.source for cell in notebook.cells if "parameters" in prose.tags(cell))
    sources, needs, infers = (
        list(notebook.metadata.get(k, [])) for k in ("sources", "needs", "infers")
    )
    return Chapter(path.stem, heading.lstrip("# "), sources, _parameters(code), path, needs, infers)


def _parameters(code: str) -> dict[str, Parameter]:
    found = {}
    for statement in ast.parse(code).body:
        if isinstance(statement, ast.Assign):
            line = code.splitlines()[(statement.end_lineno or 0) - 1]
            comment = line[statement.end_col_offset :].strip(" #")
            name = ast.unparse(statement.targets[0])
            found[name] = Parameter(ast.literal_eval(statement.value), comment)
    return found


def catalogue() -> list[Chapter]:
    """The chapters that can be rerun."""
    return [chapter for chapter in map(read, sorted(BOOK.glob("*.py"))) if chapter.parameters]


def find(name: str) -> Chapter:
    """The chapter with this name."""
    require_names([name], sorted(path.stem for path in BOOK.glob("*.py")), "chapter")
    return read(BOOK / f"{name}.py")
