"""One column's row of the severity table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from analysis.inputs.pairing import Column
from analysis.scoring import count_tables, presorted
from analysis.scoring.count_tables import Cells
from analysis.scoring.distances import shares
from analysis.scoring.effect import Verdict, judge
from analysis.scoring.score import LEVELS, Score, combine, level_of, level_of_change, score_sorted
from analysis.scoring.shuffles import Deal, shuffle_rows, shuffle_units

# The promise is 5% of unchanged columns. The rest is room for the approximations.
GATE = 0.04
MOST_CELLS_SHUFFLED_IN_FULL = 128
# A column's values get three times the error budget of each of its other aspects.
HANDICAP = np.log(3)


@dataclass(frozen=True)
class Graded:
    """What was measured in a column, and a verdict on each aspect of it that can change."""

    facts: dict[str, Any]
    aspects: dict[str, Verdict]

    @property
    def null(self) -> np.ndarray:
        return np.max([verdict.null for verdict in self.aspects.values()], axis=0)

    def handicapped(self, amount: float) -> "Graded":
        return Graded(self.facts, {k: _weaker(v, amount) for k, v in self.aspects.items()})

    def row(self, null: np.ndarray, thresholds: Sequence[float]) -> dict[str, Any]:
        """The level of the worst aspect that stands out from the family's shuffles, `null`."""
        options = []
        for cause, verdict in self.aspects.items():
            p_value = verdict.p_value(null)
            real = p_value <= GATE
            level = level_of_change(verdict.effect, verdict.high, thresholds) if real else "none"
            rank = LEVELS.index(level), verdict.effect if level != "none" else verdict.low
            options.append((rank, p_value, level, cause, verdict))
        _, _, level, cause, verdict = max(options, key=lambda option: option[0])
        return self.facts | {
            "paper_level": level_of(self.facts["score"], thresholds),
            "effect": verdict.effect,
            "effect_low": verdict.low,
            "effect_high": verdict.high,
            "p_value": min(option[1] for option in options),
            "level": level,
            "cause": "" if level == "none" else cause,
        }


def grade(
    column: Column,
    plan: Deal | None,
    draws: int,
    weights: Sequence[float],
    rng: np.random.Generator,
) -> Graded:
    """Score a column and set it against `draws` shuffles. `plan` is None for independent rows."""
    rows = len(column.reference), len(column.current)

    def shuffled(cells: Cells, cells_a_draw: int, fewest: int) -> np.ndarray:
        affordable = min(max(draws * cells_a_draw // cells.counts.shape[1], fewest), draws)
        if plan is None:
            return shuffle_rows(cells, affordable, rng)
        return shuffle_units(cells, (column.reference, column.current), plan, affordable)

    def verdict(cells: Cells) -> Verdict:
        if not _can_differ(cells):
            return Verdict(0, 0, 0, -np.inf, np.full(draws, -np.inf))
        return judge(cells, shuffled(cells, MOST_CELLS_SHUFFLED_IN_FULL, 16), draws, weights, rng)

    measured = _numbers(column, weights) if column.categories is None else _categories(column)
    present, score = measured.present, measured.score
    missing = count_tables.missing_cells(present, rows)
    # With no values to compare, the score is that of being missing.
    scored_on = measured.scored_on if measured.scored_on and min(present) else missing
    if score is None:
        ks, move, js = map(float, scored_on.parts(*shares(scored_on.counts)))
        score = Score(ks, move, js, combine(ks, move, js, weights=weights))
    chance = 0.0
    if _can_differ(scored_on):
        chance = float(scored_on.score(shuffled(scored_on, 60, 4), weights).mean())

    tables = measured.aspects | {"missingness": missing}
    aspects = {name: verdict(cells) for name, cells in tables.items()}
    aspects = {k: v if k == "values" else _weaker(v, HANDICAP) for k, v in aspects.items()}
    facts = vars(score) | {
        "chance": chance,
        "missing_reference": 1 - present[0] / rows[0],
        "missing_current": 1 - present[1] / rows[1],
    }
    return Graded(NOTHING_ODD | measured.facts | facts, aspects)


NOTHING_ODD = {"unseen": (), "unseen_share": 0.0, "infinite_reference": 0, "infinite_current": 0}


@dataclass(frozen=True)
class Measured:
    present: Sequence[int]  # rows with a value, on each side
    facts: dict[str, Any]
    aspects: dict[str, Cells] = field(default_factory=dict)
    scored_on: Cells | None = None  # cells that imitate the paper's score
    score: Score | None = None  # if it is not just that of those cells


def _numbers(column: Column, weights: Sequence[float]) -> Measured:
    a, b = column.sort()
    facts: dict[str, Any] = {"kind": "numeric"}
    for name, side in (("reference", a), ("current", b)):
        finite = side.searchsorted(np.inf) - side.searchsorted(-np.inf, "right")
        facts[f"infinite_{name}"] = int(len(side) - finite)
    if not (len(a) and len(b)):
        return Measured((len(a), len(b)), facts)
    edges = presorted.bin_edges(a, b)
    tables = {"values": count_tables.coarse_cells(a, b)}
    if off_mode := count_tables.cells_off_mode(a, b):
        tables["non-modal values"] = off_mode
    score = score_sorted(a, b, edges, weights)
    return Measured((len(a), len(b)), facts, tables, count_tables.fine_cells(a, b, edges), score)


def _categories(column: Column) -> Measured:
    names, counts = column.categories or (), column.counts()
    new = np.flatnonzero((counts[0] == 0) & (counts[1] > 0))
    facts = {
        "kind": "categorical",
        "unseen": tuple(names[code] for code in new[np.argsort(-counts[1, new], kind="stable")]),
        "unseen_share": counts[1, new].sum() / len(column.current),
    }
    tables = {"values": count_tables.category_cells(counts, merge_singles=True)}
    return Measured(counts.sum(axis=1).tolist(), facts, tables, count_tables.category_cells(counts))


def _can_differ(cells: Cells) -> bool:
    counts = cells.counts
    return bool(counts.shape[1] > 1 and counts.any(axis=0).all() and counts.any(axis=1).all())


def _weaker(verdict: Verdict, amount: float) -> Verdict:
    return replace(verdict, evidence=verdict.evidence - amount, null=verdict.null - amount)
