"""Public data sets as tables, verified by what they hold and not by their bytes."""

import hashlib
import lzma
import os
import zlib
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
lazy from sklearn.datasets import load_svmlight_file

from analysis.datasets.downloads import cause_of, download, unanswered
from analysis.datasets.sources import (
    SOURCES,
    NoNetwork,
    Source,
    SourceCorrupt,
    SourceUnavailable,
    cache_folder,
    locate,
)
from driftbook.errors import require_names


def load(name: str) -> pd.DataFrame:
    """A registered source, from the package, the mirror, the cache or else its upstream.

    Benchmark tables that are not time series come in a fixed shuffled order, so that a seed
    picks the same rows from every copy.
    """
    require_names([name], SOURCES, "data source")
    root = locate(name) or _fetch(SOURCES[name])
    stamps = tuple((root / file).stat().st_mtime_ns for file in SOURCES[name].files)
    return _remembered(name, root, stamps).copy(deep=False)


def load_labelled(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """The features and the labels of a classification source."""
    table = load(name)
    target = SOURCES[name].target
    return table.drop(columns=[target, "batch"], errors="ignore"), table[target]


@lru_cache(maxsize=4)
def _remembered(name: str, root: Path, stamps: tuple[int, ...]) -> pd.DataFrame:
    return _verified(SOURCES[name], root)


def _verified(source: Source, root: Path) -> pd.DataFrame:
    where = f"The data source {source.name!r} under {root}"
    try:
        table, digest = read(source, root)
    except (ValueError, KeyError, OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise SourceCorrupt(f"{where} cannot be read ({error}). {source.instructions}") from error
    if list(table.shape) != source.shape or source.digest not in (None, digest):
        raise SourceCorrupt(f"{where} does not hold the expected values. {source.instructions}")
    return table


def read(source: Source, root: Path) -> tuple[pd.DataFrame, str]:
    """Parse a source, unverified, and give the digest of its values."""
    paths = [root / file for file in source.files]
    if len(paths) > 1:
        table = pd.concat(
            map(_gas_batch, range(1, len(paths) + 1), paths, strict=True), ignore_index=True
        )
    elif source.header:
        table = pd.read_csv(paths[0], low_memory=False).copy()
    else:
        table = pd.read_csv(paths[0], header=None).add_prefix("f")
        table = table.rename(columns={table.columns[-1]: source.target})
    hashes = _row_hashes(table, source.target)
    if source.kind == "benchmark" and not source.time_ordered:
        order = np.argsort(hashes, kind="stable")
        table, hashes = table.iloc[order].reset_index(drop=True), hashes[order]
    return table, hashlib.sha256(hashes.astype("<u8").tobytes()).hexdigest()[:32]


def _gas_batch(batch: int, path: Path) -> pd.DataFrame:
    with lzma.open(path) as file:
        readings, gas = load_svmlight_file(file, zero_based=False)
    features = pd.DataFrame(readings.toarray()).rename(columns=lambda i: f"f{i + 1}")
    return pd.DataFrame({"batch": batch, "gas": gas.astype(int)}).join(features)


def _row_hashes(table: pd.DataFrame, target: str | None) -> np.ndarray:
    """Blind to headers, label spellings and printed precision, in which honest copies differ."""
    values = {
        name: pd.factorize(column, sort=True)[0]
        if name == target or not pd.api.types.is_numeric_dtype(column)
        else column.to_numpy(np.float32) + 0  # Adding zero turns -0.0 into 0.0.
        for name, column in sorted(table.items(), key=lambda item: item[0] == target)
    }
    return pd.util.hash_pandas_object(pd.DataFrame(values), index=False).to_numpy()


def _fetch(source: Source) -> Path:
    """Download a source into the cache, and keep it only if it verifies."""
    missing = f"The data source {source.name!r} is not on this machine"
    if os.environ.get("DRIFTBOOK_OFFLINE") == "1":
        raise NoNetwork(f"{missing} and downloads are off. {source.instructions}")
    if not (source.url or source.kaggle or source.openml):
        raise SourceUnavailable(f"{missing} and has no download. {source.instructions}")
    cache = cache_folder()
    cache.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache, prefix=".partial-") as folder:
        staging = Path(folder)
        try:
            download(source, staging)
            _verified(source, staging)
        except SourceCorrupt as error:
            problem = "its upstream holds other values than those registered"
            raise SourceUnavailable(f"{missing} and {problem}. {source.instructions}") from error
        except Exception as error:  # Three download libraries, each with errors of its own.
            failure = NoNetwork if unanswered(error) else SourceUnavailable
            problem = f"could not be downloaded ({cause_of(error)})"
            raise failure(f"{missing} and {problem}. {source.instructions}") from error
        for file in source.files:
            (cache / file).parent.mkdir(exist_ok=True)
            (staging / file).replace(cache / file)
    return cache
