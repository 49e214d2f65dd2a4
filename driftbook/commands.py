"""What each `driftbook` command does, given its options."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable
from hashlib import sha256
from itertools import chain, count
from json import dumps, loads
from pathlib import Path
from typing import Any

lazy import nbformat

from driftbook.console import complain, progress, say
from driftbook.errors import InputError, require_names
from driftbook.files import atomic
from driftbook.printing import printable
lazy from analysis.datasets import SOURCES, load
lazy from analysis.datasets.sources import available, folders
lazy from driftbook.api import tracking
lazy from driftbook.api.file_comparison import compare_files
lazy from driftbook.publishing import capstone, standalone
lazy from driftbook.publishing.chapters import catalogue, find
lazy from driftbook.publishing.demo import (
    FLIGHT_ROLES,
    compare_demo,
    demo_flights,
    example_files,
)
lazy from driftbook.publishing.reruns.parameters import from_yaml, typed
lazy from driftbook.publishing.reruns.running import run as run_chapter
lazy from driftbook.report.comparison_text import as_text as comparison_text
lazy from driftbook.report.track_text import as_text as track_text
lazy from driftbook.tables.reader import read_table

MARKS: dict[str | None, str] = {"point": ".", "comma": ","}


def compare(
    reference: str | None,
    current: str | None,
    demo: bool,
    json: bool,
    html: str | None,
    fail_on: str | None,
    decimal: str | None,
    **options: Any,
) -> bool:
    """Print the comparison, and say whether it reached the level to fail on."""
    paths = [path for path in (reference, current) if path is not None]
    if demo == bool(paths):
        raise InputError("Give one or two files, or --demo without any.")
    page = None if html is None else _output(html, paths)
    with progress() as stage:
        if demo:
            result = compare_demo(**options)
        else:
            result = compare_files(paths, decimal=MARKS.get(decimal), stage=stage, **options)
    _deliver(result, comparison_text, page, html, json=json)
    return fail_on is not None and _fails(fail_on, result.reaches(fail_on))


def track(
    data: list[str],
    demo: bool,
    json: bool,
    html: str | None,
    fail_on: str | None,
    new_only: bool,
    decimal: str | None,
    **options: Any,
) -> bool:
    """Print the track, and say whether it reached the level to fail on."""
    if new_only and fail_on is None:
        raise InputError("--new-only needs --fail-on.")
    if demo == bool(data or options["history"] is not None):
        raise InputError("Give some files or a --history, or --demo with neither.")
    page = None if html is None else _output(html, [*data, options["history"]])
    with progress() as stage:
        table: Any = data or None
        if demo:
            table = demo_flights(load("flights"))
            options |= {key: options[key] or value for key, value in FLIGHT_ROLES.items()}
        result = tracking.track(table, decimal=MARKS.get(decimal), stage=stage, **options)
    _deliver(result, track_text, page, html, json=json)
    return fail_on is not None and _fails(fail_on, result.reaches(fail_on, new_only=new_only))


def _fails(level: str, reached: bool | None) -> bool:
    if reached is None:
        complain(f"--fail-on {level} does not pass, since nothing could be tested for it.")
    return reached is not False


def _deliver(
    result: Any, as_text: Callable[[Any, int], str], page: Path | None, name: str | None, json: bool
) -> None:
    width = min(100, shutil.get_terminal_size((100, 24)).columns)
    if page:
        result.to_html(page)
    say(result.to_json() if json else as_text(result, width))
    if name:
        say(f"\nWrote {printable(name)}", sys.stderr if json else None)


def run(
    chapter: str, parameter: list[list[str]], parameters_file: str | None, output: str | None
) -> None:
    written = from_yaml(Path(parameters_file)) if parameters_file else {}
    written.update((name, value) for name, value in parameter)
    values = typed(find(chapter), written)
    inputs = [parameters_file, *(value for name, value in values.items() if name.endswith("path"))]
    name = output or f"{chapter}.html"
    page = _output(name, inputs)
    kept_name = str(Path(name).with_suffix(".ipynb"))
    kept = _output(kept_name, [*inputs, str(page)], ".ipynb")
    if kept.exists() and b'"driftbook": {' not in kept.read_bytes():
        raise InputError(f"{kept_name} is not a notebook that driftbook wrote. Choose another -o.")
    with progress() as stage:
        stage(f"Running {chapter}")
        notebook = run_chapter(chapter, values)
    notebook.metadata["driftbook"] = {"chapter": chapter, "written": _digest(notebook)}
    others = (kept.with_stem(f"{kept.stem}-{number}") for number in count(2))
    free = next(path for path in chain([kept], others) if not _holds_work(path))
    with atomic(page) as page_draft, atomic(free) as notebook_draft:
        page_draft.write_text(standalone.page(notebook), "utf-8")
        notebook_draft.write_text(nbformat.writes(notebook), "utf-8")
    spared = [f"{kept_name} may hold your edits, so it is left as it is."] if free != kept else []
    for line in *notebook.metadata["inferred"], *spared:
        say(printable(line))
    say(printable(f"Wrote {name} and {Path(kept_name).with_name(free.name)}"))


def _digest(notebook: Any) -> str:
    cells = [[cell["cell_type"], "".join(cell["source"])] for cell in notebook["cells"]]
    return sha256(dumps(cells).encode()).hexdigest()


def _holds_work(path: Path) -> bool:
    """Whether there is a file here other than a notebook whose cells are as `run` wrote them."""
    try:
        notebook = loads(path.read_bytes())
        return bool(notebook["metadata"]["driftbook"]["written"] != _digest(notebook))
    except OSError, ValueError, LookupError, TypeError:
        return os.path.lexists(path)


def _output(name: str, inputs: Iterable[str | None], suffix: str = ".html") -> Path:
    """Where to write, refused before any work if it would destroy an input or cannot be done."""
    path = Path(name).expanduser().resolve()
    for source in (Path(source).expanduser().resolve() for source in inputs if source):
        if path == source or (path.exists() and source.exists() and path.samefile(source)):
            raise InputError(f"Writing {name} would overwrite the input {source.name}.")
    if path.exists() and not path.is_file():
        raise InputError(f"{name} is a folder or a device; name a file.")
    # `--html old.csv new.csv` is an easy slip, and makes a data file the output.
    if path.exists() and path.suffix.lower() not in (suffix, ".htm"):
        raise InputError(f"{name} exists and is not {suffix}, so it will not be overwritten.")
    folder = next(parent for parent in path.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"Cannot write {name}: {folder} is not a writable folder.")
    return path


def chapters(chapter: str | None) -> None:
    blocks = []
    for each in catalogue() if chapter is None else [find(chapter)]:
        settings = {f"{name} = {p.default!r}": p.help for name, p in each.parameters.items()}
        width = min(36, max(map(len, settings), default=0))
        lines = [f"  {setting:{width}}  {meaning}" for setting, meaning in settings.items()]
        blocks.append("\n".join([f"{each.name}: {each.title}", *lines]))
    say("\n\n".join(blocks))


def data(action: str, names: list[str]) -> None:
    if action == "examples":
        return _write_examples(names)
    require_names(names, SOURCES, "data source")
    width, failures = max(map(len, names or SOURCES)), 0
    for name in names or SOURCES:
        state = "present" if available(name) else "absent"
        if action == "fetch" or (action == "verify" and (names or state == "present")):
            try:
                state = _verified(name, download=action == "fetch")
            except InputError as error:
                complain(str(error))
                state, failures = "failed", failures + 1
        say(f"{name:{width}}  {state:8}  {SOURCES[name].title}")
    say(f"\nLooked in {' and '.join(map(str, folders()))}")
    if failures:
        raise InputError(f"Could not {action} {failures} of the sources.")


def _write_examples(folders: list[str]) -> None:
    if len(folders) > 1:
        raise InputError("data examples takes one folder, or none for this one.")
    _write_new({Path(*folders, name): text for name, text in example_files().items()})


def _write_new(files: dict[Path, str]) -> None:
    """Write them all, unless one would replace a file that differs from it."""
    for path, text in files.items():
        if os.path.lexists(path) and path.read_bytes() != text.encode():
            raise InputError(f"{path} exists and differs, so nothing was written.")
    for path, text in files.items():
        with atomic(path) as draft:
            draft.write_bytes(text.encode())
    say(printable(f"Wrote {', '.join(map(str, files))}"))


def incident(action: str, seed: int, file: str | None) -> None:
    if seed < 0:
        raise InputError("The seed is a whole number from 0.")
    flights, truth = capstone.deal(load("flights"), seed)
    if action == "deal":
        year = Path(file or "incident.csv")
        table = flights.to_csv(index=False, lineterminator="\n", float_format="%.6g")
        _write_new({year: table})
    elif file is None:
        raise InputError("Name the file that holds your diagnosis.")
    else:
        say(str(capstone.mark(read_table(file), flights, truth)))


def _verified(name: str, *, download: bool) -> str:
    if not (download or available(name)):
        raise InputError(
            f"The data source {name!r} is not on this machine. {SOURCES[name].instructions}"
        )
    load(name)
    return "verified"
