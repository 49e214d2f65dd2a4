"""Summaries as bytes, for a saved monitor or a history file. `book/stored.md` gives the layout."""

import json
import zlib

import numpy as np

from driftbook.history.histograms import SparseHistogram
from driftbook.history.summaries import Kind, Links, Summaries


def pack(summaries: Summaries) -> bytes:
    header = {
        "kinds": summaries.kinds,
        "tallies": [
            [*key, len(histogram.cells)] for key, histogram in summaries.histograms.items()
        ],
        "links": [[time_bin, links.names] for time_bin, links in summaries.links.items()],
    }
    histograms = summaries.histograms.values()
    words = [np.concatenate([t.cells[:1], t.cells[1:] - t.cells[:-1]]) for t in histograms]
    words += [histogram.counts.astype(np.int64) for histogram in histograms]
    words += [links.sums.ravel().view(np.int64) for links in summaries.links.values()]
    # Every word's first byte, then every second one, and so on: the zeros then compress well.
    planes = np.concatenate([np.zeros(0), *words], dtype="<i8", casting="unsafe").view(np.uint8)
    return zlib.compress(json.dumps(header).encode() + b"\n" + planes.reshape(-1, 8).T.tobytes(), 2)


def unpack(packed: bytes) -> Summaries:
    """Raises `ValueError`, `KeyError` or `zlib.error` if the bytes are damaged."""
    line, planes = zlib.decompress(packed).split(b"\n", 1)
    header = json.loads(line)
    words = np.frombuffer(planes, np.uint8).reshape(8, -1).T.copy().view("<i8")[:, 0]
    sizes = [size for *_, size in header["tallies"]] * 2
    sizes += [4 * len(names) ** 2 for _, names in header["links"]]
    if sum(sizes) != len(words):
        raise ValueError("The counts do not match their header.")
    ends = np.cumsum(sizes).tolist()
    parts = (words[end - size : end] for size, end in zip(sizes, ends, strict=True))
    cells = {(name, aspect): next(parts).cumsum() for name, aspect, _ in header["tallies"]}
    histograms = {key: SparseHistogram(each, next(parts)) for key, each in cells.items()}
    links = {
        time_bin: Links(tuple(names), next(parts).view("<f8").reshape(4, len(names), len(names)))
        for time_bin, names in header["links"]
    }
    return Summaries(
        {name: Kind(kind) for name, kind in header["kinds"].items()}, histograms, links
    )
