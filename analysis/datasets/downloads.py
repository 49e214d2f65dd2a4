"""Fetch a source from its upstream into the layout of the mirror."""

import gzip
import lzma
import shutil
import socket
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from urllib.error import HTTPError, URLError
from zipfile import ZipFile, is_zipfile

lazy import pooch
lazy import requests
lazy from sklearn.datasets import fetch_openml

from analysis.datasets.released import parse_released
from analysis.datasets.sources import Source

PATIENCE = 30  # seconds of silence from a server
KAGGLE_LIMIT = 600  # seconds in all, since its client cannot be told the other
_WRITERS: dict[str, Callable] = {".gz": gzip.open, ".xz": lzma.open}


def download(source: Source, folder: Path) -> None:
    """Write the source's files under `folder`. The caller verifies them."""
    scratch = folder / "scratch"
    scratch.mkdir()
    if source.url:
        fetched = _from_url(source.url, scratch)
    elif source.kaggle:
        fetched = _from_kaggle(source.kaggle, scratch)
    else:
        fetched = _from_openml(source, scratch)
    if source.kind == "published":
        parse_released(fetched.read_text("utf-8")).to_csv(fetched, index=False)
    contents = _unzipped(fetched, scratch / "unzipped")
    for file in source.files:
        target = folder / file
        target.parent.mkdir(exist_ok=True)
        part = contents[0] if len(source.files) == 1 else _named(contents, target.stem)
        with _WRITERS.get(target.suffix, open)(target, "wb") as output:
            output.write(part.read_bytes())


def unanswered(error: Exception) -> bool:
    """Whether no server replied, as opposed to one that refused."""
    silence = requests.ConnectionError, requests.Timeout, TimeoutError, URLError
    return isinstance(error, silence) and not isinstance(error, HTTPError)


def cause_of(error: Exception) -> str:
    """Why a download failed, on one line. Kaggle's own words say how to sign in."""
    if unanswered(error):
        return "no answer from the network"
    if isinstance(error, subprocess.CalledProcessError):
        return "Kaggle says: " + " ".join((error.stdout + error.stderr).split())
    return " ".join(str(error).split()) or type(error).__name__


def _from_url(url: str, folder: Path) -> Path:
    pooch.HTTPDownloader(timeout=PATIENCE)(url, folder / "download", None)
    return folder / "download"


def _from_kaggle(address: list[str], folder: Path) -> Path:
    # Kaggle's library signs in, and may exit, as it is imported; so run its command instead.
    kind, slug, file = address
    command = [sys.executable, "-m", "kaggle", kind, "download", slug, "-f", file, "-p", folder]
    subprocess.run(
        list(map(str, command)),
        check=True,
        capture_output=True,
        stdin=subprocess.DEVNULL,
        text=True,
        timeout=KAGGLE_LIMIT,
    )
    return next(folder.iterdir())


def _from_openml(source: Source, folder: Path) -> Path:
    usual = socket.getdefaulttimeout()
    socket.setdefaulttimeout(PATIENCE)  # the only time limit that fetch_openml heeds
    try:
        with warnings.catch_warnings(action="ignore"):  # about retrying
            # The pandas parser fails on categories that are spelt as numbers or booleans.
            bunch = fetch_openml(
                data_id=source.openml,
                as_frame=True,
                parser="liac-arff",
                data_home=folder,
                n_retries=1,
            )
    finally:
        socket.setdefaulttimeout(usual)
    labels = bunch.target.rename(source.target)
    table = bunch.data.drop(columns=source.drop or [], errors="ignore").join(labels)
    table.to_csv(folder / "table.csv", index=False)
    return folder / "table.csv"


def _unzipped(path: Path, folder: Path) -> list[Path]:
    """The files in an archive, or the file itself. Kaggle puts zips inside zips."""
    if not is_zipfile(path):
        return [path]
    with ZipFile(path) as archive:
        archive.extractall(folder)
    shutil.rmtree(folder / "__MACOSX", ignore_errors=True)
    members = sorted(member for member in folder.rglob("*") if member.is_file())
    return [file for member in members for file in _unzipped(member, Path(f"{member}.d"))]


def _named(paths: list[Path], name: str) -> Path:
    return {path.name: path for path in paths}[name]
