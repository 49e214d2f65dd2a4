"""An old term and a new one, scored by a model that was frozen between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.adaptation.refit import Refit, refit
from analysis.simulation.cohort import FEATURES, OUTCOME, Regime, cohort
from driftbook.errors import InputError
from driftbook.harm.probabilities import as_probabilities
from driftbook.tables.headers import find, name_key
from driftbook.tables.pairing import as_frame
from driftbook.tables.pairing.encoding import as_matrices
from driftbook.tables.reader import read_table

STUDENTS = 12_000  # a term of this size gives the paper's "point or so" of noise in precision
UNKNOWN = -1
FEWEST_OF_EACH = 30
FEWEST_NEW_ROWS = 30
FEWEST_TO_SPLIT = 15


@dataclass(frozen=True)
class Term:
    """Rows in random order that the frozen model was not trained on. Index it to take rows."""

    features: np.ndarray
    scores: np.ndarray
    labels: np.ndarray  # UNKNOWN where the outcome is not in yet
    names: tuple[str, ...]  # of the columns of `features`
    outcome: str = OUTCOME  # what class 1 means

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Any) -> Term:
        return replace(
            self, features=self.features[rows], scores=self.scores[rows], labels=self.labels[rows]
        )

    def sample(self, rows: int) -> Term:
        """Up to `rows` of the rows, which are already in random order."""
        if not isinstance(rows, int) or rows < 0:
            raise InputError(f"A sample needs a whole number of rows, not {rows!r}.")
        return self[:rows]

    @property
    def labelled(self) -> Term:
        return self[self.labels != UNKNOWN]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.features, columns=self.names)


def frozen_model(rng: int | np.random.Generator = 0) -> Refit:
    """A logistic model of two simulated years; a third is held out as the old term."""
    history = cohort(2 * STUDENTS, rng=rng)
    return refit(history[list(FEATURES)], history[OUTCOME])


def scored(students: pd.DataFrame, model: Refit) -> Term:
    features = students[list(FEATURES)].to_numpy()
    return Term(features, model(features), students[OUTCOME].to_numpy(), FEATURES)


def load_terms(
    old_path: str | None = None,
    new_path: str | None = None,
    *,
    outcome_column: str = OUTCOME,
    score_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    regime: Regime = "none",
    strength: float = 1.0,
    students: int = STUDENTS,
    rng: int = 0,
) -> tuple[Term, Term]:
    """The old and new terms from two files or, without them, from the simulated cohort."""
    if (old_path is None) != (new_path is None):
        raise InputError("Give both old_path and new_path, or neither.")
    if old_path is not None and new_path is not None:
        tables = read_table(old_path), read_table(new_path)
        return from_tables(
            *tables, outcome=outcome_column, score=score_column, ignore=ignore_columns, rng=rng
        )
    generator = np.random.default_rng(rng)
    model = frozen_model(generator)
    old = cohort(STUDENTS, rng=generator)
    new = cohort(students, regime, strength=strength, rng=generator)
    return scored(old, model), scored(new, model)


def from_tables(
    old: Any,
    new: Any,
    *,
    outcome: str,
    score: str | None = None,
    ignore: Sequence[str] = (),
    rng: int = 0,
) -> tuple[Term, Term]:
    """Terms from two tables. The new one may lack some outcomes, or the whole column.

    `score` names a column of a model's probabilities, which for the old rows must be out of
    sample. Without it, half of the old rows train a logistic model and the rest are the old term.
    """
    old, new = as_frame(old, "old table"), as_frame(new, "new table")
    old = old.dropna(subset=find([outcome], old))
    if name_key(outcome) not in map(name_key, new):
        new = new.assign(**{outcome: np.nan})
    if len(new) < FEWEST_NEW_ROWS:
        raise InputError(f"The new table needs {FEWEST_NEW_ROWS} rows or more, not {len(new)}.")
    given = [] if score is None else [_probabilities(side, score) for side in (old, new)]
    labels, event = _outcomes(*(side[find([outcome], side)[0]] for side in (old, new)), *given[:1])
    unused = [outcome] if score is None else [outcome, score]
    *features, names = as_matrices(old, new, [*unused, *find(ignore, [*old, *new])], own_names=True)
    generator = np.random.default_rng(rng)
    rows = [generator.permutation(len(side)) for side in (old, new)]
    if not given:
        training, rows[0] = np.array_split(rows[0], 2)
        model = refit(features[0][training], labels[0][training])
        given = [model(side) for side in features]
    before, after = (
        Term(features[i], given[i], labels[i], tuple(names), event)[rows[i]] for i in (0, 1)
    )
    return before, after


def split_labelled(term: Term) -> tuple[Term, Term]:
    """The rows with outcomes, halved into a pool to learn from and a test."""
    known = term.labelled
    if np.bincount(known.labels, minlength=2).min() < FEWEST_TO_SPLIT:
        raise InputError(
            f"The new table needs at least {FEWEST_TO_SPLIT} known outcomes of each kind,"
            " to update a model and to test the update."
        )
    return known[: len(known) // 2], known[len(known) // 2 :]


def _probabilities(table: pd.DataFrame, column: str) -> np.ndarray:
    return as_probabilities(table[find([column], table)[0]])[:, 1]


def _outcomes(
    old: pd.Series, new: pd.Series, scores: np.ndarray | None = None
) -> tuple[list[np.ndarray], str]:
    """Each side's classes, and the name of class 1.

    That is the outcome that the scores predict or, without scores, 1 or the rarer outcome.
    """
    counts = old.value_counts()
    if len(counts) != 2:
        raise InputError(f"{old.name!r} must hold two outcomes, but has {len(counts)} values.")
    if counts.min() < FEWEST_OF_EACH:
        raise InputError(
            f"The old table needs {FEWEST_OF_EACH} rows of each outcome in {old.name!r}."
        )
    if set(counts.index) == {0, 1}:
        outcomes = [0, 1]
    elif scores is None:
        outcomes = list(counts.index)
    else:
        outcomes = sorted(counts.index, key=lambda value: scores[old == value].mean())
    codes = {value: code for code, value in enumerate(outcomes)}
    if not set(new.dropna()) <= set(codes):
        raise InputError(f"{old.name!r} has outcomes in the new table that the old one lacks.")
    sides = [np.array([codes.get(value, UNKNOWN) for value in side]) for side in (old, new)]
    return sides, f"{old.name} = {outcomes[1]}"
