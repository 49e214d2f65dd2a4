"""From a frame or files, a piece at a time, to one `Delivery` of summaries."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import pandas as pd

from analysis.adaptation.tracking.plan import Delivery, Plan, delivered
from analysis.detection.history import Kind, Summaries, merged
from analysis.errors import InputError
from analysis.inputs.headers import name_key
from analysis.inputs.pairing import as_frame
from analysis.inputs.tables import file_labels
from analysis.inputs.tables.pieces import MOST_CELLS, pieces_of, read_piece
from analysis.parallel import spread


def in_pieces(table: Any, encoding: str | None) -> tuple[str, list[Any]]:
    """A name for the input, and its pieces."""
    paths = [table] if isinstance(table, str | PathLike) else table
    if paths is None:
        return "the history", []
    if isinstance(paths, list | tuple) and paths and isinstance(paths[0], str | PathLike):
        first, *others = file_labels(paths)
        return first + f" and {len(others):,} more" * bool(others), pieces_of(paths, encoding)
    frame = as_frame(
        table.collect() if hasattr(table, "collect_schema") and hasattr(table, "collect") else table
    )
    step = max(MOST_CELLS // frame.shape[1], 1000)
    return "the table", [frame.iloc[start : start + step] for start in range(0, len(frame), step)]


def read(
    piece: Any, time: Sequence[str], kinds: dict[str, Kind], how: dict[str, Any]
) -> tuple[pd.DataFrame, list[str]]:
    """A piece's rows and notes. Known categories stay categories, even if they are all digits."""
    if isinstance(piece, pd.DataFrame):
        return piece, []
    categories = [*how["categorical"], *(name for name in kinds if kinds[name] is Kind.CATEGORY)]
    how = how | {"categorical": categories}
    frame, notes, unclear = read_piece(piece, **how)
    for name, why in unclear.items():
        if not time or name_key(name) in map(name_key, time):
            raise InputError(why)
    return frame, notes


def _summarised(piece: Any, plan: Plan, how: dict[str, Any]) -> tuple[Delivery | None, list[str]]:
    frame, notes = read(piece, plan.time, plan.kinds, how)
    return delivered(frame, plan) if len(frame) else None, notes


def with_the_rest(
    first: Delivery,
    pieces: list[Any],
    how: dict[str, Any],
    scheduler: str | None,
    stage: Callable[[str], None],
) -> tuple[Delivery, list[str]]:
    """The first piece has settled the plan, by which the others are counted side by side."""
    waiting, plan, notes = [first.summaries], first.plan, []
    reach, names = dict(first.reach), dict(first.names)
    results = spread(_summarised, [(piece, plan, how) for piece in pieces], scheduler)
    for number, (piece, (part, more)) in enumerate(zip(pieces, results, strict=True)):
        stage(f"Reading, {10 * number // len(pieces)}0%")
        if part is None:
            continue
        # Two pieces may each have been the first to meet a column, and have typed it differently.
        agreed = part.plan.kinds | plan.kinds == plan.kinds | part.plan.kinds
        if not agreed or (plan.task and part.plan.task != plan.task):
            part = _summarised(piece, plan, how)[0] or part
        plan = replace(plan, kinds=plan.kinds | part.plan.kinds, task=plan.task or part.plan.task)
        for slot, ends in part.reach.items():
            both = *ends, *reach.get(slot, ())
            reach[slot] = min(both), max(both)
        names |= {column: names.get(column, {}) | labels for column, labels in part.names.items()}
        notes += more
        waiting.append(part.summaries)
        if sum(map(_cells, waiting[1:])) > _cells(waiting[0]) / 2:
            waiting = [merged(waiting)]
    return Delivery(merged(waiting), reach, names, plan), notes


def _cells(summaries: Summaries) -> int:
    return sum(len(tally.cells) for tally in summaries.tallies.values())
