"""`compare`, for frames and arrays."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import pandas as pd

from driftbook.comparison import check_pair
from driftbook.errors import require_alpha
from driftbook.report.comparison import Comparison
from driftbook.tables.pairing import Roles, pair


def compare(
    reference: Any,
    current: Any,
    *,
    target: Hashable | None = None,
    score: Hashable | list[Hashable] | None = None,
    by: Hashable | None = None,
    time: Hashable | None = None,
    group: Hashable | None = None,
    period: Hashable | None = None,
    ignore: Iterable[Hashable] = (),
    categorical: Iterable[Hashable] = (),
    show: Iterable[Hashable] = (),
    independent: bool = False,
    alpha: float = 0.05,
    names: Sequence[str] = ("the reference", "the current data"),
    rng: int = 0,
) -> Comparison:
    """What `driftbook compare` does, for frames or arrays.

    Args:
        reference: The older table.
        current: The newer table.
        target: The outcome. The current table may lack it.
        score: A model's prediction of the outcome, or a list with a probability for each class.
        by: A column of segments to look within.
        time: The column that says when each row was made. A date index, or else an obvious
            column, is used unasked.
        group: The column that says whom each row is about. An obvious one is used unasked.
        period: A column that only dates the rows for the timeline.
        ignore: Columns to leave out.
        categorical: Columns to compare as categories, whatever they look like.
        show: Columns whose values may all be named, even if they could be private.
        independent: Assume no time or group column, unless it is named.
        alpha: The chance of a false alarm.
        names: What the text calls the two tables.
        rng: A seed for the shuffles.

    The result prints as the command's report, and its attributes are the fields of the JSON.
    It has `to_frame()`, `to_json()` and `to_html(path)`.

    >>> import numpy as np
    >>> before, after = np.random.default_rng(0).normal(size=(2, 500, 2))
    >>> compare(before, after + [0, 1]).verdict
    'Significant drift: 1 of 2 columns changed (1).'
    """
    require_alpha(alpha)
    scores = [] if score is None else list(score) if isinstance(score, list | pd.Index) else [score]
    named = vars(Roles(target, next(iter(scores), None), by, time, group, period))
    named |= {"ignore": ignore, "categorical": categorical, "show": show}
    data = pair(reference, current, independent=independent, **named)
    return Comparison(**vars(check_pair(data, scores, alpha, names, rng)))
