"""Runs inside a chapter's kernel, to learn which code and data the chapter really uses."""

import json
import sys
from inspect import CO_NEWLOCALS
from pathlib import Path
from types import CodeType
from typing import Any

from analysis.paths import DATA, PACKAGES

_opened: set[str] = set()
_called: set[str] = set()  # the files of which some function has run


def watch() -> None:
    """Note every file opened, and every function called, from now on."""
    sys.addaudithook(_note_file)
    tool, event = sys.monitoring.PROFILER_ID, sys.monitoring.events.PY_START
    sys.monitoring.use_tool_id(tool, "driftbook")
    sys.monitoring.register_callback(tool, event, _note_call)
    sys.monitoring.set_events(tool, event)


def _note_file(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], str | Path):
        _opened.add(str(arguments[0]))


def _note_call(code: CodeType, _offset: int) -> object:
    if code.co_flags & CO_NEWLOCALS and code.co_name != "__annotate__":
        _called.add(code.co_filename)
    return sys.monitoring.DISABLE  # once is enough, and later calls then cost nothing


def report() -> None:
    """Print the project's files that were `used`, and its modules that were only `imported`."""
    modules = {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
    ours = {p for p in {*modules, *_opened} if any(map(Path(p).is_relative_to, [*PACKAGES, DATA]))}
    files = {path for path in ours - modules if "__pycache__" not in path}
    # Numba runs a function without Python seeing the call.
    used = files | {path for path in ours & modules if path in _called or "forests" in path}
    print(json.dumps({"used": sorted(used), "imported": sorted(ours & modules - used)}))
