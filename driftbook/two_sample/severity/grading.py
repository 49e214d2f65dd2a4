"""Columns set against shuffles, and their rows of the severity table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from driftbook.tables.pairing import Column
from driftbook.two_sample.levels import LEVELS, rank_of, rank_of_change
from driftbook.two_sample.permutation import permutation_p_value
from driftbook.two_sample.severity.count_tables import Cells
from driftbook.two_sample.severity.effect import debiased_score, log_evidence
from driftbook.two_sample.severity.measuring import ASPECTS, Measured
from driftbook.two_sample.severity.shuffles import (
    CROWDED,
    UnitPermutations,
    shuffle_rows,
    shuffle_units,
)

# The promise is 5% of unchanged columns. The rest is room for the approximations.
GATE = 0.04
MOST_CELLS_SHUFFLED_IN_FULL = 128
# `chance` is a mean, which needs fewer shuffles and rougher ones than a tail does.
MOST_CELLS_AVERAGED_IN_FULL, CROWDED_FOR_A_MEAN = 24, 3
# A column's values get three times the error budget of each of its other aspects.
LOG_WEIGHT_OF_VALUES = np.log(3)


@dataclass(frozen=True)
class Graded:
    """What was measured in some columns. Each array's last axis runs over them, but for `null`."""

    facts: dict[str, np.ndarray]
    effects: np.ndarray  # the effect and the ends of its interval, for each aspect
    evidence: np.ndarray  # roughly -log p, for each aspect
    p_alone: np.ndarray  # the same against that column's shuffles alone
    null: np.ndarray  # the strongest evidence in each shuffle

    def less_evidence(self, amount: float) -> Graded:
        """With `amount` taken from every -log p, which is a Bonferroni weight of exp(-amount)."""
        return replace(self, evidence=self.evidence - amount, null=self.null - amount)

    def rows(self, null: np.ndarray | None, thresholds: Sequence[float]) -> dict[str, np.ndarray]:
        """The severity table's fields, as arrays of shape (columns,).

        A column's level is that of its worst significant aspect. `null` is the permutation
        distribution of a family's largest evidence (Westfall and Young). With None, each column is
        a family of its own.
        """
        p_values = self.p_alone if null is None else permutation_p_value(self.evidence, null)
        effect, low, high = self.effects
        ranks = np.where(p_values <= GATE, rank_of_change(effect, high, thresholds), 0)
        aspect = np.argmax(2 * ranks + np.where(ranks > 0, effect, low), axis=0)
        worst, levels = (aspect, np.arange(len(aspect))), np.array(LEVELS)
        return self.facts | {
            "paper_level": levels[rank_of(self.facts["score"], thresholds)],
            "effect": effect[worst],
            "effect_low": low[worst],
            "effect_high": high[worst],
            "p_value": p_values.min(axis=0),
            "level": levels[ranks[worst]],
            "cause": np.where(ranks[worst] > 0, np.array(ASPECTS)[aspect], ""),
        }


def joined(parts: Sequence[Graded], order: np.ndarray) -> Graded:
    """The columns of all the parts as one family, taken in this `order`."""

    def join(arrays: Iterator[np.ndarray]) -> np.ndarray:
        return np.concatenate(list(arrays), axis=-1)[..., order]

    return Graded(
        {name: join(part.facts[name] for part in parts) for name in parts[0].facts},
        join(part.effects for part in parts),
        join(part.evidence for part in parts),
        join(part.p_alone for part in parts),
        np.max([part.null for part in parts], axis=0),
    )


def grade(
    columns: Sequence[Column],
    plan: UnitPermutations | None,
    draws: int,
    weights: Sequence[float],
    rng: np.random.Generator,
) -> Graded:
    """Score columns and set them against `draws` shuffles. `plan` is None for independent rows."""

    def shuffled(
        cells: Cells, most_in_full: int, fewest: int, crowded: int
    ) -> Iterator[tuple[Cells, np.ndarray]]:
        """Batches of tables, each with permuted differences in share: (draws, cells).

        A table of over `most_in_full` cells gets fewer draws, but at least `fewest`.
        """
        halvings = np.ceil(np.log2(cells.widths / most_in_full)).clip(0).astype(int)
        affordable = np.where(cells.widths > 1, np.maximum(draws >> halvings, fewest), 0)
        for count in sorted({*affordable.tolist()} - {0}):
            alike = cells.only(affordable == count)
            if plan is None:
                yield alike, shuffle_rows(alike, count, rng, crowded)
            else:
                yield alike, shuffle_units(alike, columns, plan, count)

    measured, chance = Measured(columns, weights), np.zeros(len(columns))
    for tables in measured.scored_on:
        for cells, gaps in shuffled(tables, MOST_CELLS_AVERAGED_IN_FULL, 4, CROWDED_FOR_A_MEAN):
            chance[cells.columns] = cells.score(gaps, weights).mean(axis=0)

    effects = np.zeros((3, len(ASPECTS), len(columns)))
    evidence = np.full((1 + draws, len(ASPECTS), len(columns)), -np.inf, np.float32)
    for name, tables in measured.aspects:
        aspect = ASPECTS.index(name)
        for cells, gaps in shuffled(tables, MOST_CELLS_SHUFFLED_IN_FULL, 16, CROWDED):
            effects[:, aspect, cells.columns] = debiased_score(
                cells, gaps[: 30 + draws // 6], weights
            )
            found = log_evidence(cells, gaps, draws, rng)
            if name != "values":
                found = found - LOG_WEIGHT_OF_VALUES
            evidence[:, aspect, cells.columns] = found
    null = evidence[1:].max(axis=1).T
    p_alone = permutation_p_value(evidence[0], null)
    facts = measured.facts | {"chance": chance}
    return Graded(facts, effects, evidence[0].copy(), p_alone, null.max(axis=0))
