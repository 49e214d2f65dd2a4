"""Build the book: run what changed, in parallel, then hand finished pages to Jupyter Book."""

import os
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor, as_completed
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter

import nbformat
import yaml

from analysis.datasets.sources import NoNetwork, SourceUnavailable, available
from analysis.paths import BOOK, BUILD, DATA, ROOT
from driftbook import report
from driftbook.errors import InputError
from driftbook.parallel import end_with
from driftbook.publishing import chapters, pages, prose, records, runs
lazy from analysis.datasets import load

SOURCE = BUILD / "source"


def chapter_files(path: Path, record: bool = False) -> tuple[dict[str, bytes], str]:
    """One chapter's files for Jupyter Book, by name, and a line of progress."""
    start = perf_counter()
    chapter = chapters.read(path)
    probed, how = runs.executed(chapter)
    if record and chapter.downloads and how != "recorded":
        records.refresh(chapter.name, probed)
    notebook = prose.filled(probed)
    notebook.cells = prose.answer_first(notebook.cells, {"markdown"})
    repository = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8")).get("repository")
    page = pages.book_page(chapter, notebook, recorded=how == "recorded", repository=repository)
    notebooks = {chapter.name: page}
    if chapter.parameters:
        notebooks[f"downloads/{chapter.name}"] = pages.download(notebook, solutions=True)
        notebooks[f"downloads/{chapter.name}-student"] = pages.download(notebook, solutions=False)
    files = {f"{name}.ipynb": nbformat.writes(nb).encode() for name, nb in notebooks.items()}
    took = f" in {perf_counter() - start:.0f} s" if how == "ran" else ""
    return files, f"{chapter.name}: {how}{took}"


def fixed_files() -> dict[str, bytes]:
    """The settings, the pages without code, the styles and MathJax."""
    mathjax = find_spec("sphinx-mathjax-offline")
    assert mathjax and mathjax.origin, "Install the `book` extra."
    paths = {name: ROOT / name for name in ("_config.yml", "_toc.yml")}
    paths |= {path.name: path for pattern in ("*.md", "*.bib") for path in BOOK.glob(pattern)}
    paths |= {f"_static/{path.name}": path for path in (BOOK / "style").iterdir()}
    styles = Path(report.__file__).with_name("templates")
    paths |= {f"_static/{name}": styles / name for name in ("report.css", "results.css")}
    # Copied as an extra file: Jupyter Book would load a static script a second time.
    script = Path(mathjax.origin).parent / "static/mathjax/tex-svg-full.js"
    paths["extra/_static/mathjax.js"] = script
    paths["extra/claims.csv"] = DATA / "results" / "claims.csv"
    return {name: path.read_bytes() for name, path in paths.items()}


def render(files: dict[str, bytes], source: Path = SOURCE, output: Path = ROOT) -> int:
    """Lay out the files, touching only what changed, and build them into `output`/_build/html."""
    for old in source.rglob("*"):
        if old.is_file() and old.relative_to(source).as_posix() not in files:
            old.unlink()
    for name, content in files.items():
        path = source / name
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    program = Path(sys.executable).with_name("jupyter-book")
    command = [program, "build", source, "--path-output", output, "-W", "--keep-going", "-q"]
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if result.returncode:
        print(result.stderr.partition("Traceback")[0] or result.stderr, file=sys.stderr)
        # Sphinx warns about a page only when it reads it, so make it read them all again.
        (output / "_build" / ".doctrees" / "environment.pickle").unlink(missing_ok=True)
    return result.returncode


def fetch_missing(names: Iterable[str]) -> None:
    """Download what can be had. Without a network, say so once and try no further."""
    missing = [name for name in dict.fromkeys(names) if not available(name)]
    for name in missing:
        try:
            load(name)
        except NoNetwork:
            absent = ", ".join(name for name in missing if not available(name))
            print(f"No network, or downloads are off: chapters on {absent} show recorded runs.")
            return
        except SourceUnavailable as error:
            print(error)


def build(record: bool = False) -> int:
    """Build the whole book, and give the exit status."""
    # Chapters take a core each; and a first use of Matplotlib would warn about its font cache.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    if not runs.RUNS.exists():
        import_module("matplotlib.font_manager")
    files, failed = fixed_files(), False
    paths = sorted(BOOK.glob("*.py"))
    fetch_missing(name for path in paths for name in chapters.read(path).downloads)
    with ProcessPoolExecutor(initializer=end_with, initargs=(os.getpid(),)) as pool:
        jobs = [pool.submit(chapter_files, path, record) for path in paths]
        for done, job in enumerate(as_completed(jobs), 1):
            try:
                made, progress = job.result()
                files |= made
            except InputError as error:
                progress, failed = f"FAILED: {error}", True
            print(f"[{done}/{len(jobs)}] {progress}", flush=True)
    if failed or render(files):
        return 1
    print(f"The book is in {BUILD / 'html' / 'index.html'}")
    return 0


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="refresh stale recorded runs")
    sys.exit(build(parser.parse_args().record))
