"""Computed values in a chapter's text: `{{ expression }}` is evaluated where it stands."""

import json
import re
from collections.abc import Collection
from copy import deepcopy
from functools import cache

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell
lazy from pybtex.database import parse_file

from analysis.paths import BOOK

FIELD = re.compile(r"\{\{ (.+?) \}\}")
WORDS = "from driftbook.publishing import words as say"
# A number that starts a line would start a list if a full stop or bracket followed it.
_WITH_STOP = re.compile(FIELD.pattern + r"([.)]?)")
CITATION = re.compile(r"\{cite:([tp])\}`([^`]+)`")
LINK = re.compile(r"\{(?:doc|term|ref)\}`([^`<]+?)(?:\s*<[^`>]+>)?`")


def tags(cell: NotebookNode) -> set[str]:
    """The tags of a cell."""
    return set(cell.metadata.get("tags", []))


def with_probes(notebook: NotebookNode) -> NotebookNode:
    """A copy in which each text cell with fields follows a code cell that prints their values."""
    probed = deepcopy(notebook)
    cells, probed.cells = probed.cells, []
    for cell in cells:
        if cell.cell_type == "markdown" and (fields := FIELD.findall(cell.source)):
            strings = ", ".join(f'f"""{{ {field.strip()}}}"""' for field in fields)
            code = f"{WORDS}\nprint(__import__('json').dumps([{strings}]))"
            probed.cells.append(new_code_cell(code, metadata={"tags": ["probe"]}))
        probed.cells.append(cell)
    return probed


def filled(notebook: NotebookNode) -> NotebookNode:
    """A copy of an executed notebook with the values in its text and the probes gone."""
    result = deepcopy(notebook)
    cells, result.cells = result.cells, []
    values: list[str] = []
    for cell in cells:
        if "probe" in tags(cell):
            printed = "".join(o.text for o in cell.outputs if o.get("name") == "stdout")
            values.extend(json.loads(printed))
            continue
        if cell.cell_type == "markdown":
            cell.source = _WITH_STOP.sub(lambda field: _inserted(values.pop(0), field), cell.source)
        result.cells.append(cell)
    return result


def _inserted(value: str, field: re.Match[str]) -> str:
    opens_line = not field.string[: field.start()].rpartition("\n")[2].strip(" ->")
    return (
        as_text(value)
        + ("\\" if opens_line and value.isdigit() and bool(field[2]) else "")
        + field[2]
    )


def answer_first(cells: list[NotebookNode], kinds: Collection[str]) -> list[NotebookNode]:
    """Answers are worked out last. Those in cells of these `kinds` move up to follow the title."""
    title = next(cell for cell in cells if cell.cell_type == "markdown")

    def place(cell: NotebookNode) -> tuple[bool, bool]:
        return cell is not title, not ("answer" in tags(cell) and cell.cell_type in kinds)

    return sorted(cells, key=place)


def as_text(value: str) -> str:
    """Markdown that reads as `value` and means nothing more. Numbers are left fit for formulas."""
    if re.fullmatch(r"[-+]?\d[\d,.]*(e[-+]?\d+)?%?", value):
        return value
    line = " ".join(value.splitlines())
    return re.sub(r"[\\`*_{}\[\]<>$#|~!&:@=]|^[-+%]", r"\\\g<0>", line)


def portable(markdown: str) -> str:
    """Text without the book's citations and links, for a notebook or a page that stands alone."""
    return LINK.sub(r"\1", CITATION.sub(_citation, markdown))


def _citation(match: re.Match[str]) -> str:
    works = [_works()[key.strip()] for key in match[2].split(",")]
    if match[1] == "t":
        return ", ".join(f"{authors} ({year})" for authors, year in works)
    return "(" + "; ".join(f"{authors}, {year}" for authors, year in works) + ")"


@cache
def _works() -> dict[str, tuple[str, str]]:
    works = {}
    for key, entry in parse_file(BOOK / "references.bib").entries.items():
        names = [" ".join(person.last_names).strip("{}") for person in entry.persons["author"]]
        authors = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
        works[key] = authors, entry.fields["year"]
    return works
