"""The book's chapters, their parameters, and running one on other data."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jupytext
from nbformat import NotebookNode

from analysis.errors import InputError, require_names
from analysis.files import BOOK
from analysis.inputs.datasets import SOURCES
from analysis.publishing import prose

ORIGINAL_ONLY = {"original-data", "exercise", "solution"}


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

    @property
    def downloads(self) -> list[str]:
        """The sources that a machine may lack. A chapter with any keeps a recorded run."""
        return [name for name in self.sources if not SOURCES[name].shipped]

    def notebook(self, own_data: bool = False) -> NotebookNode:
        """The unexecuted notebook, without the cells that would not be true of this run."""
        notebook = jupytext.read(self.path, fmt="py:percent")
        untrue = ORIGINAL_ONLY if own_data else {"own-data"}
        notebook.cells = [cell for cell in notebook.cells if not prose.tags(cell) & untrue]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook.metadata = NotebookNode(kernelspec=NotebookNode(kernel))
        return notebook


def read(path: Path) -> Chapter:
    """The chapter in a jupytext py:percent file."""
    notebook = jupytext.read(path, fmt="py:percent")
    texts = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    heading = next(c.source for c in texts if "own-data" not in prose.tags(c)).splitlines()[0]
    code = "\n".join(cell.source for cell in notebook.cells if "parameters" in prose.tags(cell))
    sources = list(notebook.metadata.get("sources", []))
    return Chapter(path.stem, heading.lstrip("# "), sources, _parameters(code), path)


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


def checked(chapter: Chapter, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that differ from the defaults, with paths made absolute.

    A misspelt parameter or column is refused here, since papermill would only warn.
    """
    require_names(parameters, chapter.parameters, f"parameter of {chapter.name!r}")
    defaults = {name: parameter.default for name, parameter in chapter.parameters.items()}
    given = {name: value for name, value in parameters.items() if value != defaults[name]}
    values = defaults | given
    paths = [name for name in given if name.split("_")[-1] == "path" and given[name] is not None]
    for name in paths:
        given[name] = str(Path(str(given[name])).expanduser().resolve())
        if not Path(given[name]).exists():
            raise InputError(f"There is no file {parameters[name]} (parameter {name}).")
    # Defaults name columns of the book's data, so they are checked only against other files.
    names = [n for n in (values if paths else given) if n.endswith(("_column", "_columns"))]
    if any(values[name] not in (None, []) for name in names):
        headers = _headers([given[name] for name in paths], chapter.sources)
        for name in names:
            if headers and values[name] is not None:
                column = _spelt_as_in(headers, name, values[name])
                if column != defaults[name]:
                    given[name] = column
    return given


def _headers(paths: list[str], sources: list[str]) -> list[str]:
    from analysis.inputs.datasets import load
    from analysis.inputs.tables import read_names

    tables = map(read_names, paths) if paths else map(load, sources)
    return list(dict.fromkeys(column for table in tables for column in table))


def _spelt_as_in(headers: list[str], parameter: str, value: Any) -> Any:
    from analysis.inputs.headers import find as find_columns

    try:
        columns = find_columns(value if isinstance(value, list | tuple) else [value], headers)
    except InputError as error:
        raise InputError(f"{error} Set the parameter {parameter}.") from error
    return columns if parameter.endswith("_columns") else columns[0]


def run(name: str, parameters: Mapping[str, Any] | None = None) -> NotebookNode:
    """Execute a chapter, and give a notebook whose text holds that run's values."""
    from analysis.publishing.kernel import execute

    chapter = find(name)
    given = checked(chapter, parameters or {})
    probed = prose.with_probes(chapter.notebook(own_data=bool(given)))
    notebook = prose.filled(execute(name, probed, given))
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = prose.portable(cell.source)
    return notebook
