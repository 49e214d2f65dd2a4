"""Printing and progress for the commands."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from typing import TextIO

from driftbook.printing import printable

PATIENCE = 2.0  # seconds before progress is worth showing


def say(text: str, stream: TextIO | None = None) -> None:
    """Print in UTF-8, in which any name can be written."""
    stream = stream or sys.stdout
    if isinstance(stream, TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    print(text, file=stream, flush=True)


def complain(message: str) -> None:
    say(f"driftbook: {printable(message)}", sys.stderr)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Give a function that names the stage. Long work shows it on stderr with the time so far."""
    stages, done, start = ["Starting"], threading.Event(), time.monotonic()
    live = sys.stderr.isatty()

    def watch() -> None:
        shown = ""
        # A log gets a line for each stage, and only from work that is really long.
        done.wait(PATIENCE if live else 5 * PATIENCE)
        while not done.is_set():
            if live or stages[-1] != shown:
                shown = stages[-1]
                line = f"{shown}... {time.monotonic() - start:.0f} s"
                sys.stderr.write(f"\r{line:50}" if live else f"{line}\n")
                sys.stderr.flush()
            done.wait(0.5)
        if live and shown:
            print(f"\r{'':50}\r", end="", file=sys.stderr, flush=True)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield stages.append
    finally:
        done.set()
        watcher.join()
