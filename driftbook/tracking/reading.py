"""From a frame or files, a piece at a time, to one `Delivery` of summaries."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd

from driftbook.errors import InputError
from driftbook.history import Kind, Summaries, merged
from driftbook.history.summaries import rows_by_time_bin
from driftbook.parallel import dispatch
from driftbook.tables.headers import name_key
from driftbook.tables.pairing import as_frame
from driftbook.tables.pairing.pairs import with_date_index
from driftbook.tables.reader import file_labels
from driftbook.tables.reader.pieces import MOST_CELLS, agreeing, pieces_of, proved, read_piece
from driftbook.tables.reader.reading import Spellings, Unsettled
from driftbook.tracking.delivery import (
    Delivery,
    Stored,
    dated_rows,
    has_outcome,
    summarise_piece,
    summarise_rows,
)
from driftbook.tracking.plan import Plan, Settings


def in_pieces(table: Any, encoding: str | None) -> tuple[str, list[Any], str | None]:
    """A name for the input, its pieces, and the column that holds its date index if it had one."""
    paths = [table] if isinstance(table, str | PathLike) else table
    if paths is None:
        return "the history", [], None
    if isinstance(paths, list | tuple) and paths and isinstance(paths[0], str | PathLike):
        first, *others = file_labels(paths)
        name = first + (f" and {len(others):,} more" if others else "")
        return name, pieces_of(paths, encoding), None
    is_lazy = hasattr(table, "collect_schema") and hasattr(table, "collect")
    frame, index = with_date_index(as_frame(table.collect() if is_lazy else table))
    step = max(MOST_CELLS // frame.shape[1], 1000)
    return "the table", [frame.iloc[at : at + step] for at in range(0, len(frame), step)], index


@dataclass(frozen=True)
class Reader:
    """How the pieces of one run are read. It travels to a cluster's workers."""

    settings: Settings
    options: dict[str, Any]  # decimal, dates, sheet and encoding
    spellings: Spellings  # that other pieces, or earlier deliveries, have proved
    whole: bool  # no more can be learnt from other pieces
    stored: Stored | None

    def how(self, plan: Plan | None) -> dict[str, Any]:
        """Known categories stay categories, even if they are all digits."""
        kinds = plan.kinds if plan else {}
        categories = [name for name, kind in kinds.items() if kind is Kind.CATEGORY]
        return self.options | {
            "categorical": [*self.settings.categorical, *categories],
            "numeric": self.settings.numeric,
            "ignore": self.settings.ignore,
            "local": plan.local if plan else True,
        }

    def read(
        self, piece: Any, plan: Plan | None, time: Sequence[str] = ()
    ) -> tuple[pd.DataFrame, list[str], Spellings]:
        """A piece's rows, notes and proofs."""
        if isinstance(piece, pd.DataFrame):
            return piece, [], {}
        frame, found = read_piece(
            piece, elsewhere=self.spellings, partial=not self.whole, **self.how(plan)
        )
        time = plan.time if plan else time
        for name, why in found.unclear_dates.items():
            if not time or name_key(name) in map(name_key, time):
                raise InputError(why)
        return frame, found.notes, found.spellings

    def summarise(self, piece: Any, plan: Plan) -> tuple[Delivery, list[str], Spellings]:
        frame, notes, spellings = self.read(piece, plan)
        part = (
            summarise_piece(frame, plan, self.settings, self.stored)
            if len(frame)
            else Delivery(plan)
        )
        return part, notes, spellings


@dataclass
class Reading:
    """One run's input. If it is one piece, `first` keeps its rows: a pipe can be read only once."""

    pieces: list[Any]
    reader: Reader
    remembered: Spellings
    notes: list[str] = field(default_factory=list)
    spellings: Spellings = field(default_factory=dict)  # that this input proves
    first: pd.DataFrame | None = None

    @classmethod
    def of(
        cls,
        pieces: list[Any],
        settings: Settings,
        options: dict[str, Any],
        remembered: Spellings,
        stored: Stored | None,
    ) -> Self:
        whole = len(pieces) == 1
        reader = Reader(settings, options, remembered if whole else {}, whole, stored)
        return cls(pieces, reader, remembered)

    def delivery(
        self,
        plan: Plan | None,
        time: str | None,
        planned: Callable[[pd.DataFrame], Plan],
        scheduler: str | None,
        stage: Callable[[str], None],
    ) -> Delivery:
        """The first piece settles the plan, by which the others are counted side by side."""
        try:
            frame, self.notes, self.spellings = self.reader.read(
                self.pieces[0], plan, [time] if time else []
            )
            first = summarise_piece(frame, planned(frame), self.reader.settings, self.reader.stored)
            self.first = frame if len(self.pieces) == 1 else None
            del frame
            known = self.reader.spellings | self.spellings
            self.reader = replace(self.reader, spellings=known)
            return self._joined(self._parts(first, scheduler, stage))
        except Unsettled:
            stage("Settling how numbers and dates are spelt")
            found = proved(self.pieces, **self.reader.how(plan))
            self.reader = replace(self.reader, spellings=self.remembered | found, whole=True)
            return self.delivery(plan, time, planned, scheduler, stage)

    def _parts(
        self, first: Delivery, scheduler: str | None, stage: Callable[[str], None]
    ) -> Iterator[Delivery]:
        yield first
        plan, rest = first.plan, self.pieces[1:]
        del first
        results = dispatch(self.reader.summarise, [(piece, plan) for piece in rest], scheduler)
        for number, (piece, (part, notes, spellings)) in enumerate(zip(rest, results, strict=True)):
            stage(f"Reading, {10 * number // len(rest)}0%")
            # Two pieces may each have been the first to meet a column, and have typed it unalike.
            agreed = part.plan.kinds | plan.kinds == plan.kinds | part.plan.kinds
            if not agreed or (plan.task and part.plan.task != plan.task):
                part = self.reader.summarise(piece, plan)[0]
            plan = plan.joined(part.plan)
            self.notes += notes
            self.spellings = agreeing(self.spellings, spellings)
            yield part

    def _joined(self, parts: Iterable[Delivery]) -> Delivery:
        whole: Delivery | None = None
        waiting: list[Summaries] = []
        for part in parts:
            whole = (whole or Delivery(part.plan)).joined(part, self.reader.stored)
            waiting.append(part.summaries)
            if sum(map(_cells, waiting[1:])) > _cells(waiting[0]) / 2:
                waiting = [merged(waiting)]
        assert whole is not None
        return replace(whole, summaries=merged(waiting))

    def again(self, plan: Plan, wanted: dict[int, np.ndarray], of_outcomes: bool) -> Delivery:
        """Only the rows in some masks, each over one time bin's rows or its outcomes."""
        remaining, settings = dict(wanted), self.reader.settings

        def part(piece: Any) -> Delivery:
            frame = self.reader.read(piece, plan)[0] if self.first is None else self.first
            if frame.empty:
                return Delivery(plan)
            table, times = dated_rows(frame, plan)
            time_bins, chosen = plan.calendar.time_bins(times), np.zeros(len(table), bool)
            counted = np.flatnonzero(has_outcome(table, plan) | (not of_outcomes))
            for time_bin, places in rows_by_time_bin(time_bins[counted]).items():
                if time_bin in remaining:
                    chosen[counted[places]], remaining[time_bin] = np.split(
                        remaining[time_bin], [len(places)]
                    )
            return summarise_rows(table[chosen], times[chosen], plan, settings, {})

        return self._joined(map(part, self.pieces))


def _cells(summaries: Summaries) -> int:
    return sum(len(histogram.cells) for histogram in summaries.histograms.values())
