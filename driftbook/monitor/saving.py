"""`Monitor`, saved as a ZIP archive of JSON and plain arrays. `book/stored.md` has the layout."""

import json
from dataclasses import asdict
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from driftbook.errors import InputError
from driftbook.files import atomic
from driftbook.history import Kind
from driftbook.history.packing import pack, unpack
from driftbook.monitor.watching import Look, Watcher
from driftbook.monitor.windows import QuantileSketch

FORMAT, VERSION = "driftbook monitor", 1
SETTINGS = "short", "long", "step", "exact", "alpha", "thresholds", "adapt", "independent"
STATE = "rows", "since", "advised", "faults", "unusual"


class Monitor(Watcher):
    """Every `step` rows, compare the newest `short` rows with the `long` rows before them.

    On an unchanged stream, the chance of ever raising an alarm is at most about `alpha`, over all
    columns and all looks. Rows may depend on each other, provided that dies out within a short
    window; `independent=True` skips that allowance. A window that differs is also judged by the
    last 40, as `compare` judges a period: is it broken, or unusual? One change raises one alarm,
    and another only if it grows to call for a stronger action.

    Columns may hold numbers, categories or dates, with gaps. Dates are checked only for those.

    `exact=False` keeps summaries of old rows, which move a score by less than 0.01. `adapt=True`
    lifts the two `thresholds` of the score to the 80th and 95th percentiles of recent scores.
    Nothing depends on how the rows are cut into batches.
    """

    def save(self, path: str | PathLike[str]) -> None:
        """Write all that the monitor knows to `path`, whole or not at all."""
        _save(self, path)

    @staticmethod
    def load(path: str | PathLike[str]) -> Monitor:
        """The monitor saved at `path`, which goes on as if it had never stopped."""
        return _load(path)


def _save(monitor: Monitor, path: str | PathLike[str]) -> None:
    past, dependence = monitor.past, monitor.dependence
    past.settle(monitor.names, monitor.kinds)
    summaries = [summary for subwindow in monitor.subwindows for summary in subwindow]
    about = {
        "format": FORMAT,
        "version": VERSION,
        "settings": {name: getattr(monitor, name) for name in SETTINGS},
        "state": {name: getattr(monitor, name) for name in STATE},
        "columns": monitor.columns.tolist(),
        "kinds": monitor.kinds,
        "spoilt": past.spoilt,
        "panes": [[len(s.values), s.counts is not None, s.categories] for s in summaries],
        "looks": [asdict(look) for look in monitor.looks],
    }
    arrays: dict[str, Any] = {
        "about": np.frombuffer(json.dumps(about, default=_plain).encode(), np.uint8),
        "past": np.frombuffer(pack(past.summaries), np.uint8),
        "hashes": past.hashes,
        "correlations": past.correlations,
        "buffer": monitor.buffer,
        "values": np.concatenate([[], *(summary.values for summary in summaries)]),
        "counts": np.concatenate([[], *(summary.weights for summary in summaries)]),
        "spreads": np.array(monitor.spreads),
        "within": np.array(dependence.within),
        "between": np.array(dependence.between),
        "inflation": dependence.inflation,
        "freedom": dependence.freedom,
    } | dict(zip(("cuts", "hits", "present"), dependence.previous or (), strict=False))
    with atomic(path) as draft, draft.open("wb") as file:
        draft.chmod(0o600)  # it holds values from the stream
        np.savez_compressed(file, **arrays)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _load(path: str | PathLike[str]) -> Monitor:
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            about = json.loads(arrays["about"].tobytes())
            if about["format"] == FORMAT and about["version"] > VERSION:
                raise InputError(f"{path} was saved by a newer Driftbook; upgrade to open it.")
            return _restored(about, arrays)
    except InputError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except Exception as error:  # ZIP and NumPy each have many ways to meet a changed byte
        raise InputError(f"{path} is not a saved monitor, or is damaged.") from error


def _restored(about: dict[str, Any], arrays: Any) -> Monitor:
    def name(saved: Any) -> Any:
        return tuple(saved) if isinstance(saved, list) else saved

    monitor = Monitor(**about["settings"])
    vars(monitor).update({key: about["state"][key] for key in STATE}, buffer=arrays["buffer"])
    monitor.columns = pd.Index(list(map(name, about["columns"])))
    monitor.kinds = [kind and Kind(kind) for kind in about["kinds"]]
    for look in about["looks"]:
        typed = {"column": name(look["column"]), "scores": np.array(look["scores"])}
        monitor.looks.append(Look(**look | typed))

    ends, width = np.cumsum([size for size, *_ in about["panes"]], dtype=int), len(monitor.kinds)
    cells = (np.split(arrays[key], ends) for key in ("values", "counts"))
    summaries = [
        QuantileSketch(values, counts if weighted else None, categories)
        for (_, weighted, categories), values, counts in zip(about["panes"], *cells, strict=False)
    ]
    monitor.subwindows.extend(
        summaries[at : at + width] for at in range(0, len(summaries), width or 1)
    )
    monitor.spreads.extend(arrays["spreads"].tolist())

    past, dependence = monitor.past, monitor.dependence
    past.windows, past.summaries = monitor.rows // monitor.short, unpack(arrays["past"].tobytes())
    past.spoilt, past.hashes = about["spoilt"], arrays["hashes"]
    past.correlations = arrays["correlations"]
    dependence.within.extend(arrays["within"])
    dependence.between.extend(arrays["between"])
    dependence.inflation, dependence.freedom = arrays["inflation"], arrays["freedom"]
    if "cuts" in arrays:
        dependence.previous = arrays["cuts"], arrays["hits"], arrays["present"]
    return monitor
