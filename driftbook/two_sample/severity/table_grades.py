"""How large is the change in each column, and is it more than chance would give?"""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from driftbook.errors import InputError
from driftbook.tables.pairing import Pair, pair
from driftbook.two_sample.levels import THRESHOLDS, check_thresholds, worst
from driftbook.two_sample.score import WEIGHTS, check_weights
from driftbook.two_sample.severity.batches import grade_all, grade_subgroups
from driftbook.two_sample.severity.result import FIELDS, Severity
from driftbook.two_sample.severity.subgroups import each_subgroup, split_off

DRAWS = 499
# From this many independent rows a side, chance is far below any threshold and a rough
# measure of it will do.
MANY_ROWS, DRAWS_FOR_MANY = 20_000, 99
MANY_COMPARISONS = 2000  # the strongest of so many varies little from one shuffle to the next


def severity(
    reference: Any,
    current: Any,
    by: Hashable | list[Hashable] | None = None,
    rng: int | np.random.Generator | None = 0,
    *,
    time: Hashable | None = None,
    group: Hashable | None = None,
    independent: bool = False,
    ignore: Iterable[Hashable] = (),
    categorical: Iterable[Hashable] = (),
    weights: Sequence[float] = WEIGHTS,
    thresholds: Sequence[float] = THRESHOLDS,
) -> Severity:
    """Grade the change in every column of two frames or arrays as none, low or significant.

    Args:
        reference: The older table.
        current: The newer table.
        by: One or more columns whose subgroups are also compared one by one.
        rng: A seed or generator for the shuffles.
        time: The column that says when each row was made. An obvious one is used unasked.
        group: The column that says whom each row is about. An obvious one is used unasked.
        independent: Assume no such column, unless it is named.
        ignore: Columns to leave out.
        categorical: Columns to compare as categories, whatever they look like.
        weights: Those of KS, Wasserstein and JS in the score.
        thresholds: Where low and significant start.

    >>> import numpy as np
    >>> before, after = np.random.default_rng(0).normal(size=(2, 500, 2))
    >>> severity(before, after + [0, 1]).table["level"].tolist()
    ['none', 'significant']
    """
    check_weights(weights)
    check_thresholds(thresholds)
    segments = [] if by is None else by if isinstance(by, list) else [by]
    if by is not None and not (segments and all(isinstance(name, Hashable) for name in segments)):
        raise InputError("by takes the name of a column, or a list of names.")
    declared = [*([categorical] if isinstance(categorical, str) else categorical), *segments]
    roles: dict[str, Any] = {"time": time, "group": group, "independent": independent}
    data = pair(reference, current, ignore=ignore, categorical=declared, **roles)
    return grade_pair(data, segments or None, rng, weights, thresholds)


def grade_pair(
    data: Pair,
    by: list[Hashable] | None = None,
    rng: int | np.random.Generator | None = 0,
    weights: Sequence[float] = WEIGHTS,
    thresholds: Sequence[float] = THRESHOLDS,
) -> Severity:
    """`severity`, for tables that are already paired."""
    random = np.random.default_rng(rng)
    if by is not None:
        data, subgroups = split_off(data, by)
    sizes, data = data.sizes, data.without_copies()
    if not data.columns:
        reasons = "; ".join(f"{name!r}: {why}" for name, why in list(data.reasons().items())[:5])
        raise InputError(f"No column is left to compare ({reasons}).")

    names = pd.Index([column.name for column in data.columns], name="column", tupleize_cols=False)
    parts = {} if by is None else dict(each_subgroup(data, subgroups))
    plain = by is None and data.time is None and data.group is None
    many = (plain and min(data.sizes) >= MANY_ROWS) or len(parts) * len(names) >= MANY_COMPARISONS
    draws = DRAWS_FOR_MANY if many else DRAWS
    pooled = grade_all([data], draws, weights, random)
    table = pd.DataFrame(pooled.rows(None, thresholds), names, FIELDS)
    if by is None:
        level = worst(pooled.rows(pooled.null, thresholds)["level"].tolist())
        return Severity(table, level, sizes, data.reasons(), data.notes)

    each = grade_subgroups(list(parts.values()), draws, weights, random)
    # The subgroups together get as much of the error budget as the pooled comparison.
    within = each.less_evidence(math.log(len(parts)))
    null = np.maximum(pooled.null, within.null)
    index = pd.MultiIndex.from_product([names, list(parts)], names=["column", "group"])
    rows = np.tile([part.sizes for part in parts.values()], (len(names), 1))
    groups = pd.DataFrame(within.rows(null, thresholds), index, FIELDS)
    groups.insert(0, "rows_reference", rows[:, 0])
    groups.insert(1, "rows_current", rows[:, 1])
    groups["p_alone"] = within.p_alone.min(axis=0)
    overall = pd.DataFrame(pooled.rows(null, thresholds)).to_dict("records")
    of_column = (groups.iloc[at : at + len(parts)] for at in range(0, len(groups), len(parts)))
    summary = pd.DataFrame(map(_summary, overall, of_column, strict=True), names)
    mix = grade_all([replace(data, columns=[subgroups])], draws, weights, random)
    mix_row = pd.DataFrame(mix.rows(None, thresholds))[FIELDS].iloc[0].rename(subgroups.name)
    level = worst(summary["level"])
    return Severity(table, level, sizes, data.reasons(), data.notes, groups, summary, mix_row)


def _summary(pooled: dict[str, Any], groups: pd.DataFrame) -> dict[str, Any]:
    """One column's row of the summary: whether it drifted pooled, in subgroups, or both."""
    drifted = groups[groups["level"] != "none"]
    worst_group = drifted["effect"].idxmax()[1] if len(drifted) else ""
    where = [["nowhere", "subgroups only"], ["pooled only", "pooled and subgroups"]]
    return {
        "pooled_effect": pooled["effect"],
        "pooled_level": pooled["level"],
        "groups": len(groups),
        "groups_drifted": len(drifted),
        "share_drifted": drifted["rows_current"].sum() / groups["rows_current"].sum(),
        "worst_group": worst_group,
        "p_value": min(pooled["p_value"], groups["p_value"].min()),
        "level": worst([pooled["level"], *drifted["level"]]),
        "where": where[pooled["level"] != "none"][len(drifted) > 0],
    }
