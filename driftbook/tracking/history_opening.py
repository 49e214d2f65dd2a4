"""Open a history file so that a run changes it wholly or not at all."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from driftbook.errors import InputError
from driftbook.tracking.history_file import APPLICATION, TABLES, VERSION, HistoryFile, decoding

PATIENCE = 3600  # seconds to wait for another run


@contextmanager
def opened(name: str | os.PathLike[str] | None, *, changing: bool) -> Iterator[HistoryFile]:
    """Locked against other runs, and changed only if the block succeeds. None keeps nothing.

    A file that is read-only can be opened unless it is for `changing` the rows.
    """
    if name is not None and not os.fspath(name).strip():
        raise InputError("The history's name is empty.")
    path = None if name is None else Path(name).expanduser().absolute()
    if not (changing or (path and path.exists())):
        raise InputError("Give some data, or a history that exists.")
    try:
        created = path is not None and _create(path)
        in_place = changing or is_writable(name)
        with closing(_connect(path if in_place else None)) as connection:
            if path and not in_place:
                _copy(path, connection)
            _patiently(connection, "BEGIN IMMEDIATE")
            empty = _prepare(connection, name)
            try:
                yield HistoryFile(connection)
                _patiently(connection, "COMMIT")
            except BaseException:
                if path and created and empty:  # under the lock, so no other run has filled it
                    with suppress(OSError):
                        path.unlink()
                raise
    except sqlite3.OperationalError as error:
        raise InputError(f"Cannot use the history {name}: {error}. It is unchanged.") from None
    except sqlite3.DatabaseError:
        raise InputError(f"{name} is damaged, or is not a history file. It is unchanged.") from None


def is_writable(name: str | os.PathLike[str] | None) -> bool:
    """SQLite also writes a journal beside the file."""
    path = None if name is None else Path(name).expanduser().resolve()
    return path is None or all(os.access(each, os.W_OK) for each in (path, path.parent))


def _create(path: Path) -> bool:
    """Whether the file is new. If so, only its owner can read it."""
    try:
        path.touch(0o600, exist_ok=False)
    except FileExistsError:
        return False
    except OSError as error:
        raise sqlite3.OperationalError(error.strerror) from None
    return True


def _connect(path: Path | None) -> sqlite3.Connection:
    return sqlite3.connect(path or ":memory:", timeout=0.2, isolation_level=None)


def _copy(path: Path, memory: sqlite3.Connection) -> None:
    with closing(_connect(path)) as file:
        file.execute("BEGIN")
        _patiently(file, "PRAGMA schema_version")  # takes the lock for reading
        file.backup(memory)


def _patiently(connection: sqlite3.Connection, statement: str) -> None:
    """In short waits, since Ctrl-C cannot end SQLite's own."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            connection.execute(statement)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        else:
            return


def _prepare(connection: sqlite3.Connection, name: object) -> bool:
    """Check the file, or lay out an empty one. Says whether it was empty."""
    with decoding():
        application, version, tables, health = (
            connection.execute(f"PRAGMA {what}").fetchone()[0]
            for what in ("application_id", "user_version", "schema_version", "quick_check")
        )
    if not tables:
        connection.execute(f"PRAGMA application_id = {APPLICATION}")
        for table in TABLES:
            columns = "key INTEGER PRIMARY KEY, record BLOB NOT NULL, summaries BLOB"
            connection.execute(f"CREATE TABLE {table} ({columns})")
    elif application != APPLICATION or health != "ok":
        raise sqlite3.DatabaseError
    elif version > VERSION:
        raise InputError(f"{name} was written by a newer Driftbook; upgrade to use it.")
    connection.execute(f"PRAGMA user_version = {VERSION}")
    return not tables
