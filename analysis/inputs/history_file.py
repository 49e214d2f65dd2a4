"""The history file of `track`: packed records in SQLite, which makes a run all or nothing.

`book/stored.md` gives the layout.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import PathLike, fspath
from os.path import exists, expanduser
from typing import Any

from analysis.errors import InputError

APPLICATION, VERSION = int.from_bytes(b"Drft"), 1
PATIENCE = 3600  # seconds to wait for another run
TABLES = ("about", "slots", "periods")


class HistoryFile:
    """Each table maps a number to a JSON `record` and, for slots, some `summaries` as bytes."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def records(self, table: str) -> dict[int, Any]:
        rows = self._run(f"SELECT key, record FROM {table} ORDER BY key")
        return {key: json.loads(zlib.decompress(record)) for key, record in rows}

    def summaries(self, first: int, end: int) -> dict[int, bytes]:
        query = "SELECT key, summaries FROM slots WHERE key >= ? AND key < ? ORDER BY key"
        return dict(self._run(query, (int(first), int(end))))

    def put(self, table: str, key: int, record: Any, summaries: bytes | None = None) -> None:
        packed = zlib.compress(json.dumps(record).encode())
        self._run(f"REPLACE INTO {table} VALUES (?, ?, ?)", (int(key), packed, summaries))

    def remove(self, table: str, first: int) -> None:
        """The keys from `first` on."""
        self._run(f"DELETE FROM {table} WHERE key >= ?", (first,))


@contextmanager
def opened(path: str | PathLike[str] | None, *, create: bool) -> Iterator[HistoryFile]:
    """Locked against other runs, and changed only if the block succeeds. None keeps nothing."""
    name = ":memory:" if path is None else expanduser(fspath(path))
    if not (create or exists(name)):
        raise InputError("Give some data, or a history that exists.")
    try:
        with closing(sqlite3.connect(name, timeout=PATIENCE, isolation_level=None)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            _prepare(connection, name)
            yield HistoryFile(connection)
            connection.execute("COMMIT")
    except sqlite3.OperationalError as error:
        raise InputError(f"Cannot use the history {name}: {error}. It is unchanged.") from None
    except sqlite3.DatabaseError, zlib.error:
        raise InputError(f"{name} is damaged, or is not a history file. It is unchanged.") from None


def _prepare(connection: sqlite3.Connection, name: str) -> None:
    application, version, tables, health = (
        connection.execute(f"PRAGMA {what}").fetchone()[0]
        for what in ("application_id", "user_version", "schema_version", "quick_check")
    )
    if not tables:
        connection.execute(f"PRAGMA application_id = {APPLICATION}")
        connection.execute(f"PRAGMA user_version = {VERSION}")
        for table in TABLES:
            columns = "key INTEGER PRIMARY KEY, record BLOB NOT NULL, summaries BLOB"
            connection.execute(f"CREATE TABLE {table} ({columns})")
    elif application != APPLICATION or health != "ok":
        raise sqlite3.DatabaseError
    elif version > VERSION:
        raise InputError(f"{name} was written by a newer Driftbook; upgrade to use it.")
