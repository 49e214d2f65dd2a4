"""A stream's earlier short windows, by which `history` judges the newest."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from driftbook.history import Finding, Kind, Summaries, Values, Window, judge, merged, summarise
from driftbook.history.joins import correlations_of
from driftbook.history.summaries import links_of
from driftbook.monitor.intake import Kinds
from driftbook.tables.pairing.copies import row_hashes

REMEMBERED = 40  # short windows
MOST_WAITING = 10_000  # rows, which are quicker to summarise together
SAMPLED_ROWS = 500  # rows


@dataclass
class Past:
    """Each window is a time bin. Those `waiting` are the latest, and are not yet in `summaries`."""

    windows: int = 0
    summaries: Summaries = field(default_factory=Summaries)
    waiting: list[np.ndarray] = field(default_factory=list)
    spoilt: dict[str, list[int]] = field(default_factory=dict)  # by column, the faulty windows
    chunks: list[Summaries] = field(default_factory=list)
    # Of the last window: a sample of its rows' hashes, and its columns' correlations.
    hashes: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    correlations: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def add(self, window: np.ndarray, names: Sequence[str], kinds: Kinds) -> None:
        self.waiting.append(window.copy())
        self.windows += 1
        if len(self.waiting) * window.shape[1] >= MOST_WAITING:
            self.settle(names, kinds, fully=len(self.chunks) >= REMEMBERED // 5)

    def settle(self, names: Sequence[str], kinds: Kinds, *, fully: bool = True) -> None:
        """Summarise the waiting windows. If `fully`, also merge all, and drop the oldest."""
        if self.waiting:
            self.chunks.append(summarise(*_as_values(self.waiting, self.windows, names, kinds)))
            self.waiting = []
        if fully and self.chunks:
            first = self.windows - REMEMBERED
            self.summaries = merged([self.summaries, *self.chunks]).between(first, self.windows)
            self.spoilt = {
                k: [s for s in time_bins if s >= first] for k, time_bins in self.spoilt.items()
            }
            self.chunks = []

    def judge(
        self, newest: np.ndarray | None, names: Sequence[str], kinds: Kinds, alpha: float
    ) -> list[Finding]:
        """Judge the last window or, in its place, `newest` rows that overlap it."""
        self.settle(names, kinds)
        first, last, summaries = max(self.windows - REMEMBERED, 0), self.windows - 1, self.summaries
        if newest is not None:
            now = summarise(*_as_values([newest], self.windows, names, kinds))
            summaries = merged([summaries.between(first, last), now])
        periods = Window(np.arange(first, last + 2), last - first, last + 1)
        found = judge(summaries, periods, alpha, left_out=self.spoilt).findings
        for each in found:
            if each.fault and newest is None:
                self.spoilt.setdefault(each.column, []).append(last)
        return found

    def rows_changed(self, window: np.ndarray, kinds: Kinds) -> bool:
        """A quick check for what no one column shows: repeated rows, and lost correlations."""
        timeless = window[[kind is not Kind.GAPS for kind in kinds]]
        if not len(timeless):
            return False
        hashes = np.sort(row_hashes(timeless))[:SAMPLED_ROWS]
        names = list(map(str, range(len(kinds))))
        links = links_of(*_as_values([window[:, -SAMPLED_ROWS:]], 1, names, kinds))
        correlations = (
            np.nan_to_num(correlations_of(links[0].sums[None])[1]).ravel() if links else np.zeros(1)
        )
        before, self.hashes = self.hashes, hashes
        was, self.correlations = self.correlations, correlations
        if was.shape != correlations.shape:
            return False
        old, new = (np.count_nonzero(each[1:] == each[:-1]) for each in (before, hashes))
        copied = new > 2 * old + 5 or (
            2 * old < len(before) and np.isin(hashes, before).mean() > 0.9
        )
        return bool(
            copied or (np.abs(was) - np.abs(correlations)).max() > 0.1 + 4 / len(hashes) ** 0.5
        )


def _as_values(
    windows: list[np.ndarray], end: int, names: Sequence[str], kinds: Kinds
) -> tuple[np.ndarray, list[Values]]:
    """Each row's time bin, and the columns. Windows are (columns, rows), and stop at `end`."""
    time_bins = np.repeat(np.arange(end - len(windows), end), windows[0].shape[1])
    columns = [
        Values(name, kind, values * 0, identity=values)
        if kind is Kind.GAPS
        else Values(name, kind or Kind.NUMBER, values)
        for name, kind, values in zip(names, kinds, np.hstack(windows), strict=True)
    ]
    return time_bins, columns
