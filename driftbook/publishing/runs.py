"""A chapter's outputs for the book: reused, run afresh or, without its data, as recorded."""

import ast
import hashlib
import json
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_code_cell

from analysis.datasets import SOURCES
from analysis.datasets.sources import available, locate
from analysis.paths import BUILD
from driftbook.files import atomic
from driftbook.publishing import prose, records
from driftbook.publishing.chapters import Chapter
lazy from driftbook.publishing.kernel import ChapterError, describe, execute

RUNS = BUILD / "runs"
LIBRARIES = ["matplotlib", "numpy", "pandas", "scikit-learn", "scipy", "seaborn"]
_TRACKING = "__import__('driftbook.publishing.dependencies').publishing.dependencies"


def executed(chapter: Chapter, folder: Path = RUNS) -> tuple[NotebookNode, str]:
    """The chapter with its outputs, and how they came: "unchanged", "ran" or "recorded"."""
    notebook = prose.with_probes(chapter.notebook())
    if all(map(available, chapter.sources)):
        outputs, how = _outputs(chapter, notebook, folder / f"{chapter.name}.json")
    else:
        outputs, how = records.load(chapter.name, notebook), "recorded"
    for cell, shown in zip(records.code_cells(notebook), outputs, strict=True):
        cell.outputs = from_dict(shown)
    return notebook, how


def _outputs(chapter: Chapter, notebook: NotebookNode, kept: Path) -> tuple[list, str]:
    data = [(locate(n) or Path()) / file for n in chapter.sources for file in SOURCES[n].files]
    declared = _fingerprint([chapter.path, *data]) + "".join(map(version, LIBRARIES))
    if kept.exists():
        last = json.loads(kept.read_text("utf-8"))
        if "depends" in last and last["key"] == declared + _state_of(last["depends"]):
            return last["outputs"], "unchanged"
    outputs, depends = _run(chapter.name, notebook)
    key = declared + _state_of(depends)
    with atomic(kept) as draft:
        draft.write_text(json.dumps({"key": key, "depends": depends, "outputs": outputs}), "utf-8")
    return outputs, "ran"


def _run(name: str, notebook: NotebookNode) -> tuple[list, dict[str, list[str]]]:
    watch, report = (new_code_cell(f"{_TRACKING}.{step}()") for step in ("watch", "report"))
    tracked = from_dict({**notebook, "cells": [watch, *notebook.cells, report]})
    _, *cells, report = records.code_cells(execute(name, tracked, {}))
    for cell in cells:
        for output in cell.outputs:
            if output.get("name") == "stderr":
                raise ChapterError(describe(name, cell.source, output.text))
    return [cell.outputs for cell in cells], json.loads("".join(o.text for o in report.outputs))


def _state_of(depends: dict[str, list[str]]) -> str:
    """A digest of the files used. Of a module that was only imported, all but its functions."""
    constants = hashlib.sha256()
    for path in filter(Path.is_file, map(Path, depends["imported"])):
        constants.update(_without_functions(path.read_bytes()))
    return _fingerprint(map(Path, depends["used"])) + constants.hexdigest()


@cache
def _without_functions(source: bytes) -> bytes:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.body = []
    return ast.dump(tree).encode()


def _fingerprint(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(hashlib.sha256(path.read_bytes() if path.is_file() else b"gone").digest())
    return digest.hexdigest()
