"""Stored results, each with a note of what made it."""

import json
import platform
from importlib.metadata import version
from typing import Any

import pandas as pd

from analysis.paths import DATA
from driftbook.files import atomic

RESULTS = DATA / "results"
LIBRARIES = ["driftbook", "numpy", "scipy", "pandas", "scikit-learn"]


def save(filename: str, frame: pd.DataFrame, **settings: Any) -> None:
    """Write a CSV or Parquet file to data/results, and its settings beside it."""
    with atomic(RESULTS / filename) as draft:
        if filename.endswith(".parquet"):
            frame.to_parquet(draft, index=False, compression="zstd")
        else:
            frame.to_csv(draft, index=False, float_format="%.8g")
    versions = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
    note = {"rows": len(frame), "settings": settings, "versions": versions}
    with atomic(RESULTS / "provenance" / f"{filename}.json") as draft:
        draft.write_text(json.dumps(note, indent=1, default=str) + "\n", "utf-8")


def load(filename: str) -> pd.DataFrame:
    """A table from data/results."""
    # Opened here so that the book's build sees which chapter reads which file.
    with open(RESULTS / filename, "rb") as file:
        return pd.read_parquet(file) if filename.endswith(".parquet") else pd.read_csv(file)


def provenance(filename: str) -> dict[str, Any]:
    """The `settings` and library `versions` behind a stored table."""
    return json.loads((RESULTS / "provenance" / f"{filename}.json").read_text("utf-8"))


def published(filename: str) -> pd.DataFrame:
    """Figures that a paper prints, from data/published."""
    return pd.read_csv(DATA / "published" / filename)
