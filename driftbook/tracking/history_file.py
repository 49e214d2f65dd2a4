"""The history file of `track`: packed records in SQLite.

`book/stored.md` gives the layout.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

APPLICATION, VERSION = int.from_bytes(b"Drft"), 2
TABLES = ("about", "slots", "periods")


@contextmanager
def decoding() -> Iterator[None]:
    """Around code that takes stored records apart, where any surprise means damage."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, zlib.error) as error:
        raise sqlite3.DatabaseError from error


class HistoryFile:
    """Each table maps a number to a JSON `record` and, for time bins, some `summaries` as bytes."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def records(self, table: str) -> dict[int, Any]:
        rows = self._run(f"SELECT key, record FROM {table} ORDER BY key")
        with decoding():
            return {key: json.loads(zlib.decompress(record)) for key, record in rows}

    def summaries(self, first: int, end: int) -> dict[int, bytes]:
        query = "SELECT key, summaries FROM slots WHERE key >= ? AND key < ? ORDER BY key"
        return dict(self._run(query, (int(first), int(end))))

    def put(self, table: str, key: int, record: Any, summaries: bytes | None = None) -> None:
        packed = zlib.compress(json.dumps(record).encode())
        self._run(f"REPLACE INTO {table} VALUES (?, ?, ?)", (int(key), packed, summaries))

    def remove(self, table: str, first: int, end: int = 2**62) -> None:
        self._run(f"DELETE FROM {table} WHERE key >= ? AND key < ?", (int(first), int(end)))
