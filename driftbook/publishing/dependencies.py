"""Runs inside a chapter's kernel, to learn which code and data the chapter really uses."""

import json
import sys
from pathlib import Path
from typing import Any

from analysis.paths import DATA, PACKAGE

_opened: set[str] = set()


def watch() -> None:
    """Note every file opened from now on."""
    sys.addaudithook(_note)


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], str | Path):
        _opened.add(str(arguments[0]))


def report() -> None:
    """Print the package's imported modules and the project's data files that were opened."""
    modules = [getattr(module, "__file__", None) or "" for module in list(sys.modules.values())]
    code = [path for path in modules if Path(path).is_relative_to(PACKAGE)]
    data = [path for path in list(_opened) if Path(path).is_relative_to(DATA)]
    print(json.dumps(sorted({*code, *data})))
