"""Execute a notebook with papermill, in a fresh kernel of this very Python."""

import os
from collections.abc import Mapping
from tempfile import TemporaryDirectory
from typing import Any

import papermill
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbformat import NotebookNode
from traitlets.config import Config

from driftbook.errors import InputError

_USER_ERRORS = {"InputError", "SourceUnavailable", "SourceCorrupt"}


class ChapterError(InputError):
    """A cell of a chapter failed or warned."""


class _OwnKernel(AsyncKernelManager):
    """Ignores the user's kernels, which may belong to another environment."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def execute(name: str, notebook: NotebookNode, parameters: Mapping[str, Any]) -> NotebookNode:
    """The executed notebook. There is no limit on how long a cell may take."""
    with TemporaryDirectory() as folder:
        # Sockets in a private folder: parallel kernels cannot race for ports, nor others listen.
        sockets = {"transport": "ipc", "ip": f"{folder}/k"} if os.name == "posix" else {}
        try:
            return papermill.execute_notebook(
                notebook,
                None,
                dict(parameters),
                progress_bar=False,
                start_timeout=180,
                shutdown_kernel="immediate",
                kernel_manager_class=_OwnKernel,
                config=Config({"KernelManager": sockets}),
                # An empty folder, so that no file of the user's shadows an import.
                resources={"metadata": {"path": folder}},
            )
        except papermill.PapermillExecutionError as error:
            if error.ename in _USER_ERRORS:
                raise InputError(error.evalue) from error
            failure = ChapterError(describe(name, error.source, f"{error.ename}: {error.evalue}"))
            failure.add_note(error.source)
            raise failure from error


def describe(name: str, source: str, problem: str) -> str:
    """One line that names a cell and what went wrong in it."""
    start = source.strip().partition("\n")[0][:100]
    return f"Chapter {name!r} stopped at the cell that starts `{start}`: {problem.strip()}"
