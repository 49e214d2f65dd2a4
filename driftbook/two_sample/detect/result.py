"""What `detect` returns: the verdict, and what changed in each column."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftbook.printing import MOST_SHOWN, Printed, plain, some
from driftbook.tables.pairing import Column

FIELDS = ["p_value", "drift", "change", "detail", "unseen", "infinite"]
CHANGES = {"missing": "missingness", "pairs": "relation", "rarity": "categories"}
# Surprises, as minus the log of a p-value: a plain cause, a general change, and their ratio.
PLAIN, GENERAL, LEAST_SHARE = 7, 9, 0.3
HEAPING = {"ties", "whole", "decimals", "ends"}
DIRECTIONS = {
    "location": ("lower", "higher"),
    "spread": ("narrower", "wider"),
    "trend": ("falling", "rising"),
}


@dataclass(frozen=True, repr=False, eq=False)
class Detection(Printed):
    """Whether two tables differ by more than chance.

    - `p_value` is for the whole table, and `drift` says whether it is at most `alpha`.
    - `columns` has a row for each column. Its `p_value` allows for all the columns tested, and
      `drift` is judged on it. For those that drifted, `change` is location, spread, shape,
      trend, categories, missingness or relation, and `detail` says more. `unseen` lists categories
      that the reference lacks, and `infinite` counts infinities on both sides.
    - `set_aside` gives the reason for each column that was not tested.
    - `undecided` names the columns whose rows were too few, or too dependent, to show anything.
    - `notes` says what was assumed.

    A table can drift although no single column does, when many change a little.
    """

    p_value: float
    drift: bool
    alpha: float
    columns: pd.DataFrame
    sizes: tuple[int, int]
    set_aside: dict[Hashable, str]
    notes: list[str]
    undecided: list[Hashable]

    def to_frame(self) -> pd.DataFrame:
        return self.columns.copy()

    def _blocks(self) -> list[str | pd.DataFrame]:
        changed = self.columns[self.columns["drift"]].sort_values("p_value", kind="stable")
        tested = len(self.columns.index.difference(self.undecided))
        answer = "Drift" if self.drift else "No drift found" if tested else "Cannot tell"
        blocks: list[str | pd.DataFrame] = [
            f"{answer} (p = {self.p_value:.3g}). "
            f"{len(changed)} of {len(self.columns)} columns changed; "
            f"{self.sizes[0]:,} reference and {self.sizes[1]:,} current rows."
        ]
        if len(changed):
            shown = changed[["p_value", "change", "detail"]].iloc[:MOST_SHOWN]
            blocks.append(shown.set_axis([plain(name) for name in shown.index]))
        elif self.drift:
            blocks.append("The change is spread over the columns; none stands out alone.")
        rows = list(zip(map(plain, self.columns.index), self.columns.itertuples(), strict=True))
        lists = {
            "Unseen categories": [
                f"{name} ({some([plain(c) for c in row.unseen[:3]], 3, len(row.unseen))})"
                for name, row in rows
                if row.unseen
            ],
            "Infinities": [f"{name} ({row.infinite:,})" for name, row in rows if row.infinite],
            "Set aside": [f"{plain(name)} ({why})" for name, why in self.set_aside.items()],
        }
        return blocks + [f"{k}: {some(names)}" for k, names in lists.items() if names] + self.notes


def column_row(
    column: Column, p_value: float, alpha: float, signs: dict[str, tuple[float, float]]
) -> list[Any]:
    """A column's row of `Detection.columns`. `signs` is its part of `Evidence.signs`."""
    sides = column.reference, column.current
    names, infinite = column.categories or (), 0
    unseen: tuple[str, ...] = ()
    if names:
        old, new = (side / max(side.sum(), 1) for side in column.counts())
        unseen = tuple(names[i] for i in np.flatnonzero((old == 0) & (new > 0)))
    else:
        infinite = sum(int(np.isinf(side).sum()) for side in sides)
    change = _change(signs) if p_value <= alpha else ""
    detail = ""
    if change in DIRECTIONS:
        detail = DIRECTIONS[change][signs[change][1] > 0]
    elif change == "missingness":
        detail = "missing from {:.1%} to {:.1%}".format(*(np.isnan(side).mean() for side in sides))
    elif change == "categories":
        i = int(np.argmax((new - old) ** 2 / (new + old + 1e-12)))
        detail = f"'{plain(names[i], 24)}' from {old[i]:.1%} to {new[i]:.1%}"
    elif change == "shape":
        heaped = max(signs, key=lambda name: signs[name][0]) in HEAPING
        detail = "repeated or rounded values" if heaped else "the share of some values"
    elif change == "relation":
        detail = "how it varies with other columns"
    return [p_value, p_value <= alpha, change, detail, unseen, infinite]


def _change(signs: dict[str, tuple[float, float]]) -> str:
    """The plainest description that the evidence supports."""
    strength = {name: value for name, (value, _) in signs.items()}
    best = max(strength, key=strength.__getitem__)
    if best in ("missing", "categories", "rarity", "trend"):
        return CHANGES.get(best, best)
    # Cuts and cells also move with location and spread, and a column's pairs with all of them.
    general = max(strength.get(name, 0) for name in ("cuts", "cells"))
    simple = max(("location", "spread"), key=lambda name: strength.get(name, 0))
    if best == simple or strength.get(simple, 0) > max(PLAIN, LEAST_SHARE * general):
        return simple
    if best == "pairs" and strength.get("categories", 0) > PLAIN:
        return "categories"
    return "relation" if best == "pairs" and general < GENERAL else "shape"
