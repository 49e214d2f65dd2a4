"""Recorded runs: the outputs that the book shows when a chapter's data cannot be had."""

import base64
import hashlib
import json
import re
from pathlib import Path

from nbformat import NotebookNode

from analysis.paths import ROOT
from driftbook.errors import InputError
from driftbook.files import atomic

RECORDS = ROOT / "book" / "recorded"
PICTURE = re.compile(r"data:image/svg\+xml;base64,([A-Za-z0-9+/=]+)")
_DECIMAL = re.compile(r"-?\d+\.\d{3,}|(?<=[ ML])-?\d+(?:\.\d+)?(?=[ \n])")
_NAME = re.compile(r"[pm][0-9a-f]{10}")  # hashes of coordinates


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """The cells that have outputs."""
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def load(name: str, notebook: NotebookNode) -> list:
    """The recorded outputs of each code cell, provided that this code made them."""
    record = _stored(name)
    if record.get("code") != _code(notebook):
        raise InputError(
            f"Chapter {name!r} has no recorded run of its present code, and its data is missing. "
            "Get the data, then run `make records`."
        )
    return record["outputs"]


def is_current(name: str, notebook: NotebookNode) -> bool:
    """Whether the record shows what this executed notebook shows."""
    stored, fresh = (json.dumps(record) for record in (_stored(name), _record(notebook)))
    same_text = PICTURE.sub("", stored) == PICTURE.sub("", fresh)
    return same_text and all(
        map(_alike, PICTURE.findall(stored), PICTURE.findall(fresh), strict=True)
    )


def refresh(name: str, notebook: NotebookNode) -> None:
    """Rewrite the record, but only if the results changed."""
    if not is_current(name, notebook):
        with atomic(_path(name)) as draft:
            draft.write_text(json.dumps(_record(notebook), indent=1) + "\n", "utf-8")


def _path(name: str) -> Path:
    return RECORDS / f"{name}.json"


def _stored(name: str) -> dict:
    return json.loads(_path(name).read_text("utf-8")) if _path(name).exists() else {}


def _record(notebook: NotebookNode) -> dict:
    outputs = [_joined(cell.outputs) for cell in code_cells(notebook)]
    return json.loads(json.dumps({"code": _code(notebook), "outputs": outputs}, sort_keys=True))


def _joined(outputs: list) -> list:
    """A kernel cuts printed text into messages by the clock, which must not look like a change."""
    joined: list = []
    for output in outputs:
        if joined and "text" in output and "text" in joined[-1]:
            joined[-1] = {**output, "text": joined[-1]["text"] + output["text"]}
        else:
            joined.append(output)
    return joined


def _code(notebook: NotebookNode) -> str:
    sources = json.dumps([cell.source for cell in code_cells(notebook)])
    return hashlib.sha256(sources.encode()).hexdigest()


def _alike(first: str, second: str) -> bool:
    """Machines round coordinates differently; a moved line or point changes them by far more."""
    a, b = (_NAME.sub("", base64.b64decode(text).decode()) for text in (first, second))
    places = zip(_DECIMAL.findall(a), _DECIMAL.findall(b), strict=False)
    return _DECIMAL.sub("", a) == _DECIMAL.sub("", b) and all(
        abs(float(x) - float(y)) < 0.5 for x, y in places
    )
