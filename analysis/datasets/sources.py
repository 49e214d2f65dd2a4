"""The register of public data sets, and where each one is on this machine."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from analysis.paths import DATA
from driftbook.errors import InputError


class SourceUnavailable(InputError):
    """A data source is neither on this machine nor downloadable."""


class NoNetwork(SourceUnavailable):
    """A download could not start: downloads are off, or the upstream does not answer."""


class SourceCorrupt(InputError):
    """A data source is on this machine, but its content is not the registered one."""


@dataclass(frozen=True)
class Source:
    """One entry of data/sources.toml, which explains the fields."""

    name: str
    title: str
    kind: str
    credit: str
    licence: str
    page: str
    files: list[str]
    shape: list[int]
    digest: str | None = None
    target: str | None = None
    shipped: bool = False
    header: bool = True
    time_ordered: bool = False
    subsample: bool = False
    note: str = ""
    url: str | None = None
    openml: int | None = None
    kaggle: list[str] | None = None
    drop: list[str] | None = None

    @property
    def instructions(self) -> str:
        """Where to get the source and where to put it."""
        if self.shipped:
            return "It is part of Driftbook, so install that again."
        files = self.files[0] + (f" to {self.files[-1]}" if len(self.files) > 1 else "")
        places = f"{folders()[0]} (or under the folder named by DRIFTBOOK_DATA)"
        return f"Get it from {self.page} and save it as {files} under {places}. {self.note}".strip()


SOURCES = {
    name: Source(name, **entry)
    for name, entry in tomllib.loads((DATA / "sources.toml").read_text("utf-8")).items()
}


def named(kind: str) -> list[str]:
    """The sources of one kind. Every time-ordered source also counts as a "stream"."""
    return [
        name
        for name, source in SOURCES.items()
        if source.kind == kind or (kind == "stream" and source.time_ordered)
    ]


def cache_folder() -> Path:
    """Where downloads are kept."""
    return user_cache_path("driftbook") / "data"


def folders() -> list[Path]:
    """The folders searched for data: the mirror, if there is one, then the cache."""
    mirror = os.environ.get("DRIFTBOOK_DATA")
    return [*([Path(mirror).expanduser().resolve()] if mirror else []), cache_folder()]


def locate(name: str) -> Path | None:
    """The first folder that holds all of a source's files."""
    source = SOURCES[name]
    roots = [DATA / "sets"] if source.shipped else folders()
    return next((root for root in roots if all((root / f).is_file() for f in source.files)), None)


def available(name: str) -> bool:
    """Whether a source can be read without a download."""
    return locate(name) is not None
