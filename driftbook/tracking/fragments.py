"""A time bin is stored as the fragments in which it came, since a day can straddle two files.

A fragment holds either rows or outcomes, so that one can change without the other.
"""

from dataclasses import dataclass, replace
from io import BytesIO

import numpy as np

from driftbook.history import ROWS, Kind, Summaries, merged
from driftbook.history.histograms import SparseHistogram
from driftbook.history.packing import pack, unpack
from driftbook.history.summaries import Links
from driftbook.tracking import quality
from driftbook.tracking.delivery import ALL_COUNTED, Columns, Delivery
from driftbook.tracking.fingerprints import NO_KEYS, Fingerprint
from driftbook.tracking.history_file import HistoryFile, decoding


@dataclass(frozen=True, eq=False)
class Fragment:
    of_outcomes: bool
    first: float  # times
    last: float
    kinds: dict[str, Kind]  # of the columns that were counted and hashed
    packed: bytes  # the summaries
    fingerprint: Fingerprint

    @property
    def count(self) -> int:
        return self.fingerprint.count

    @property
    def columns(self) -> Columns:
        return tuple(sorted(self.kinds))


def fragment_of(delivery: Delivery, time_bin: int, *, of_outcomes: bool) -> Fragment:
    summaries = delivery.summaries.between(time_bin, time_bin + 1)
    prints = delivery.fingerprints[time_bin, ALL_COUNTED]
    packed = pack(_parted(summaries)[of_outcomes])
    first, last = delivery.reach[time_bin]
    return Fragment(
        of_outcomes, first, last, summaries.kinds, packed, prints[of_outcomes].compact()
    )


def _parted(summaries: Summaries) -> tuple[Summaries, Summaries]:
    """Those of the rows, and those of the outcomes."""
    model = {key: t for key, t in summaries.histograms.items() if key[0] == quality.MODEL}
    rest = {key: t for key, t in summaries.histograms.items() if key not in model}
    return replace(summaries, histograms=rest), Summaries({}, model)


class TimeBins:
    """The time bins of a history. `book/stored.md` gives the layout of their `records`."""

    def __init__(self, history: HistoryFile) -> None:
        self.history, self.records = history, history.records("slots")
        with decoding():
            self.rows = {s: sum(int(each[0]) for each in r) for s, r in self.records.items()}
            if not all(self.rows.values()):
                raise ValueError("A time bin has no rows.")
            self.columns = {
                time_bin: {tuple(sorted(about["kinds"])) for each in record for about in each[4:]}
                for time_bin, record in self.records.items()
            }

    def latest(self, time_bin: int) -> float:
        return float(max(last for rows, _, last, *_ in self.records[time_bin] if rows))

    def get(self, time_bin: int) -> list[Fragment]:
        if time_bin not in self.records:
            return []
        found = []
        with decoding():
            stream = BytesIO(self.history.summaries(time_bin, time_bin + 1)[time_bin])
            for rows, first, last, size, *more in self.records[time_bin]:
                packed = stream.read(size)
                if not more:
                    found += _from_version_1(time_bin, rows, first, last, packed)
                    continue
                about, keys = more[0], NO_KEYS
                if about["size"]:
                    histogram = unpack(stream.read(about["size"])).histograms[ROWS, "keys"]
                    keys = histogram.cells.repeat(histogram.counts)
                kinds = {name: Kind(kind) for name, kind in about["kinds"].items()}
                fingerprint = Fingerprint(about["count"], about["checksum"], keys)
                found.append(Fragment(not rows, first, last, kinds, packed, fingerprint))
        return found

    def put(self, time_bin: int, fragments: list[Fragment]) -> None:
        record, parts = [], []
        for each in fragments:
            histogram = SparseHistogram(*np.unique(each.fingerprint.keys, return_counts=True))
            keys = pack(Summaries({}, {(ROWS, "keys"): histogram})) if len(histogram.cells) else b""
            about = {"kinds": each.kinds, "count": each.count, "size": len(keys)}
            about["checksum"] = each.fingerprint.checksum
            rows = 0 if each.of_outcomes else each.count
            record.append([rows, each.first, each.last, len(each.packed), about])
            parts += [each.packed, keys]
        self.records[time_bin] = record
        self.rows[time_bin] = sum(each.count for each in fragments if not each.of_outcomes)
        self.history.put("slots", time_bin, record, b"".join(parts))

    def forget(self, first: int, end: int) -> dict[int, int]:
        """Remove some time bins, and give the rows that each had."""
        gone = {time_bin: rows for time_bin, rows in self.rows.items() if first <= time_bin < end}
        for time_bin in gone:
            del self.records[time_bin], self.rows[time_bin], self.columns[time_bin]
        self.history.remove("slots", first, end)
        return gone

    def summaries(self, first: int, end: int, kinds: dict[str, Kind]) -> Summaries:
        """Of the columns in `kinds`, without what was counted while they had another kind."""
        parts = []
        with decoding():
            for time_bin, packed in self.history.summaries(first, end).items():
                stream = BytesIO(packed)
                for _, _, _, size, *more in self.records[time_bin]:
                    parts.append(_only(unpack(stream.read(size)), kinds))
                    stream.seek(sum(about["size"] for about in more), 1)
        found = merged(parts)
        return replace(found, kinds={name: k for name, k in kinds.items() if name in found.kinds})


def _only(summaries: Summaries, kinds: dict[str, Kind]) -> Summaries:
    kept = {name: kind for name, kind in summaries.kinds.items() if kinds.get(name) is kind}
    if not (dropped := summaries.kinds.keys() - kept.keys()):
        return summaries
    histograms = {
        key: histogram for key, histogram in summaries.histograms.items() if key[0] not in dropped
    }
    links = {}
    for time_bin, sums in summaries.links.items():
        if names := tuple(name for name in sums.names if name in kept):
            links[time_bin] = Links(names, sums.over(names))
    return Summaries(kept, histograms, links)


def _from_version_1(
    time_bin: int, rows: int, first: float, last: float, packed: bytes
) -> list[Fragment]:
    """That format kept rows and outcomes together, and no fingerprints."""
    summaries = unpack(packed)
    counts = rows, int(quality.model_measures(summaries, time_bin, time_bin + 1, None)["outcomes"])
    parts = zip((False, True), _parted(summaries), counts, strict=True)
    return [
        Fragment(flag, first, last, summaries.kinds, pack(part), Fingerprint(count, None, NO_KEYS))
        for flag, part, count in parts
        if count
    ]
