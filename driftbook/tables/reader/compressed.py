"""Compressed files, known by their endings."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

lazy import pyarrow

from driftbook.errors import InputError

MAX_UNPACKED = 2_000_000_000


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _OPENERS


def unpacked(path: Path, source: str, scratch: Path) -> Path:
    """The file itself or, if it is compressed, its contents in the scratch folder."""
    if (opener := _OPENERS.get(path.suffix.lower())) is None:
        return path
    try:
        with opener(path) as stream, (scratch / "unpacked").open("wb") as out:
            while block := stream.read(1 << 22):
                out.write(block)
                if out.tell() > MAX_UNPACKED:
                    raise InputError(
                        f"{source} unpacks to more than the limit of {MAX_UNPACKED / 1e9:g} GB. "
                        "Unpack it first, or save it as Parquet."
                    )
    except (EOFError, OSError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as e:
        raise InputError(f"{source} could not be unpacked: {e}") from None
    return scratch / "unpacked"


def _open_zstandard(path: Path) -> IO[bytes]:
    return pyarrow.input_stream(str(path), compression="zstd")


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX", name)]
        if len(names) != 1:
            raise InputError(f"{path.name} holds {len(names)} files. Unpack it and name one.")
        return archive.open(names[0])


_OPENERS: dict[str, Callable] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstandard,
    ".zip": _open_zip,
}
