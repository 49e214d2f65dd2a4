"""A reader's table of predictions, made ready for a chapter's steps by hand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftbook.api.file_comparison import compare_files, split_column
from driftbook.errors import InputError
from driftbook.harm.bands import Banded, anova_z
from driftbook.harm.scored import read_task
from driftbook.report.comparison import Comparison
from driftbook.tables.headers import find
from driftbook.tables.pairing import pair
from driftbook.tables.pairing.periods import split_table
from driftbook.tables.pairing.privacy import without_identities
from driftbook.tables.reader import read_table

BANDS, OTHER = 5, "any other"


@dataclass(frozen=True)
class ScoredPeriods:
    """Each side has its rows' `loss`, and the `column` that bears most on it."""

    old: pd.DataFrame
    new: pd.DataFrame
    column: str
    result: Comparison


def scored_periods(
    path: str | None,
    target: str | None,
    score: str | None,
    time: str | None,
    at: Any,
    ignore: Sequence[str],
) -> ScoredPeriods:
    if path is None or target is None or score is None:
        raise InputError("Give path, target_column and score_column.")
    table = read_table(path)
    result = compare_files([path], target=target, score=score, split=time, at=at, ignore=ignore)
    if result.harm is None or result.harm.basis != "measured":
        raise InputError("This chapter needs 30 rows with a score and an outcome in each period.")
    (y, s), clock = find([target, score], table), split_column(table, time)
    old, new = split_table(table, clock, at).parts
    data = pair(old, new, target=y, score=s, period=clock, ignore=ignore, independent=True)
    both = pd.concat([old, new], ignore_index=True)
    scored = read_task(both[y], both[[s]])
    rows = np.flatnonzero(scored.known)
    is_old = rows < len(old)
    losses = scored.losses(rows[is_old])[rows]
    if not (columns := [without_identities(c) for c in data.columns if c.name not in (y, s)]):
        raise InputError("This chapter needs a column besides the time, the score and the outcome.")
    best = max(columns, key=lambda c: anova_z(Banded.of(c, rows), losses - losses.mean()))
    values = pd.Series(np.concatenate(best.sides)[rows])
    cells = values.map(dict(enumerate(best.categories))) if best.categories else values
    name = f"{best.name}{' ' if best.name == 'loss' else ''}"
    frame = pd.DataFrame({name: cells, "loss": losses})
    return ScoredPeriods(frame[is_old], frame[~is_old], name, result)


def bands_of(old: pd.Series) -> Callable[[pd.Series], pd.Categorical]:
    """A function that names each cell's band. Every band has reference rows."""
    if old.dtype.kind in "if" and old.nunique() > BANDS:
        cuts = np.unique(old.quantile(np.arange(1, BANDS) / BANDS, interpolation="lower"))
        cuts = cuts[cuts < old.max()]
        names = [*(f"to {cut:,.4g}" for cut in cuts), f"over {cuts.max(initial=old.min()):,.4g}"]

        def named(cells: pd.Series) -> pd.Series:
            return pd.Series(np.array(names)[cuts.searchsorted(cells)]).where(
                cells.notna().to_numpy()
            )
    else:
        names = list(map(str, old.value_counts().index[:BANDS]))

        def named(cells: pd.Series) -> pd.Series:
            return cells.astype(str).where(cells.astype(str).isin(names))

    # Rows of a kind that only the current period has join the last band.
    rest = OTHER if named(old).isna().any() else names[-1]
    order = list(dict.fromkeys([*names, rest]))
    return lambda cells: pd.Categorical(named(cells).fillna(rest), order)
