"""One test of whether two tables differ, which holds its false-alarm rate on any table."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from driftbook.errors import InputError
from driftbook.parallel import one_blas_thread
from driftbook.tables.pairing import Aside, Column, Pair, pair
from driftbook.tables.pairing.dependence import dependence_lengths
from driftbook.two_sample.detect.bundles import parts_of
from driftbook.two_sample.detect.evidence import gather
from driftbook.two_sample.detect.model import Outputs, model_outputs
from driftbook.two_sample.detect.result import FIELDS, Detection, column_row
from driftbook.two_sample.detect.slow import slow_change

MOST_PERMUTATIONS = 49_999


def detect(
    reference: Any,
    current: Any,
    model: Any = None,
    alpha: float = 0.05,
    rng: int | Generator | None = 0,
    *,
    time: Hashable | None = None,
    group: Hashable | None = None,
    independent: bool = False,
    ignore: Iterable[Hashable] = (),
    categorical: Iterable[Hashable] = (),
    held_out: bool = False,
    permutations: int | None = None,
) -> Detection:
    """Test whether two frames or arrays come from one distribution.

    Args:
        reference: The older table.
        current: The newer table.
        model: A fitted estimator or a function of a table. It sharpens the test against a change
            in the mix of classes, and may have been trained on the reference.
        alpha: The chance of a false alarm.
        rng: A seed or generator for the shuffles.
        time: The column that says when each row was made. An obvious one is used unasked.
        group: The column that says whom each row is about. An obvious one is used unasked.
        independent: Assume no such column, unless it is named.
        ignore: Columns to leave out.
        categorical: Columns to compare as categories, whatever they look like.
        held_out: The model was not trained on the reference, so its confidence is tested too.
            For a random forest this is worked out unasked.
        permutations: The number of shuffles: 999, or more for a small `alpha`. The p-value is
            never below 1 / (`permutations` + 1).

    >>> import numpy as np
    >>> before, after = np.random.default_rng(0).normal(size=(2, 300, 3))
    >>> found = detect(before, after * [1, 1, 2])
    >>> found.p_value, found.columns["change"].tolist()
    (0.001, ['', '', 'spread'])
    """
    roles: dict[str, Any] = {"time": time, "group": group, "independent": independent}
    data = pair(reference, current, ignore=ignore, categorical=categorical, **roles)
    outputs = None if model is None else model_outputs(model, data, held_out)
    return detect_in_pair(data, outputs, alpha, rng, permutations)


def detect_in_pair(
    data: Pair,
    outputs: Outputs | None = None,
    alpha: float = 0.05,
    rng: int | Generator | None = 0,
    permutations: int | None = None,
) -> Detection:
    """`detect`, for tables that are already paired."""
    permutations = _permutations(alpha, permutations)
    random = np.random.default_rng(rng)
    if outputs is not None and data.distinct is not None:
        kept = np.append(data.distinct[0], data.sizes[0] + data.distinct[1])
        outputs = replace(outputs, values=outputs.values[kept])
    sizes, data = data.sizes, data.without_copies()
    slow = _slow(data)
    parts, too_slow = parts_of(data, outputs.values if outputs else None, random)
    p_value, rows, notes = 1.0, {}, list(data.notes)
    undecided = [column.name for column in too_slow]
    # The parts and the slow changes share the false alarms, so each p-value is multiplied up.
    shares = len(parts) + bool(slow)
    for part in parts:
        if (best := part.smallest_p * shares) > alpha:
            undecided += [column.name for column in part.columns]
            notes.append(
                f"There are too few independent rows, groups or blocks of time to show drift "
                f"at {alpha:g} by shuffling them, which can give no p-value below "
                f"{min(best, 1):.2g}."
            )
        model = outputs if part.with_model else None
        with one_blas_thread():
            evidence = gather(part.columns, model, part.bundling, permutations, random)
        p_part = evidence.p_value() * shares
        # A column is only ever flagged in a table that is.
        p_columns = np.clip(evidence.column_p_values() * shares, p_part, 1)
        if len(part.columns) == 1 and model is None:  # there is no other to blame
            p_columns[:] = min(p_part, 1)
        p_value = min(p_value, float(p_part))
        for column, p, signs in zip(part.columns, p_columns, evidence.signs, strict=True):
            rows[column.name] = column_row(column, float(p), alpha, signs)
    for column in slow:
        assert data.time is not None
        p, signs = slow_change(column, data.time)
        p = max(p * len(slow) * shares, 1 / (permutations + 1))
        p_value = min(p_value, p)
        shuffled = rows[column.name][0] if column.name in rows else 1
        if p <= alpha and ("trend" in signs or shuffled > alpha):
            rows[column.name] = column_row(column, min(p, shuffled), alpha, signs)
    undecided = [name for name in undecided if name not in rows or rows[name][0] > alpha]
    too_slow = [column for column in too_slow if column.name not in rows]
    names = [column.name for column in data.columns if column.name in rows]
    if not names:
        notes.append("No column could be tested by shuffling the rows.")
    index = pd.Index(names, name="column", tupleize_cols=False)
    columns = pd.DataFrame([rows[name] for name in names], index, FIELDS)
    columns = columns.astype({"p_value": float, "drift": bool})
    aside = data.reasons() | {column.name: Aside.TOO_SLOW.value for column in too_slow}
    return Detection(p_value, p_value <= alpha, alpha, columns, sizes, aside, notes, undecided)


def _slow(data: Pair) -> list[Column]:
    """The columns of numbers that have a memory."""
    if data.time is None or data.follows_groups:
        return []
    lengths = zip(data.columns, dependence_lengths(data), strict=True)
    return [column for column, memory in lengths if memory > 1 and column.categories is None]


def _permutations(alpha: float, asked: int | None) -> int:
    """The number of permutations, checked against `alpha`, or chosen for it."""
    least = 10 / (MOST_PERMUTATIONS + 1)
    if not least <= alpha < 1:
        raise InputError(f"alpha must be at least {least:g} and below 1, not {alpha}.")
    if asked is None:
        return max(1000, ceil(10 / alpha)) - 1
    if not ceil(1 / alpha) - 1 <= asked <= MOST_PERMUTATIONS:
        raise InputError(
            f"permutations must be from {ceil(1 / alpha) - 1} (for this alpha) "
            f"to {MOST_PERMUTATIONS:,}, not {asked}."
        )
    return int(asked)
