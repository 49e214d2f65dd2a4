"""Outcomes and a model's scores as numbers: what kind of prediction it is, and each row's loss."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from driftbook.errors import InputError
from driftbook.harm.probabilities import as_probabilities
from driftbook.tables.headers import name_key
from driftbook.tables.pairing import Column, as_numbers, codes
from driftbook.tables.pairing.privacy import quoted, shown_names

POSITIVE, NEGATIVE = {"1", "true", "yes", "y"}, {"0", "-1", "false", "no", "n"}
_MISMATCH = (
    "The score does not fit the target. Give a probability or rating for one of two outcomes, "
    "a column of probabilities for each class, a predicted class, or a predicted amount."
)
LOSSES = {"amount": "mean absolute error", "class": "error rate"}


@dataclass(frozen=True)
class Scored:
    """`task` is amount, class, probability, ranking, or probabilities with a column a class."""

    task: str
    outcomes: np.ndarray  # NaN where unknown
    scores: np.ndarray
    reading: str = ""  # any assumption made

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, outcomes=self.outcomes[rows], scores=self.scores[rows])

    @property
    def level(self) -> np.ndarray:
        """One number a row: the score, or among many classes the top probability."""
        return self.scores.max(axis=1) if self.scores.ndim > 1 else self.scores

    @property
    def known(self) -> np.ndarray:
        return np.isfinite(self.outcomes) & np.isfinite(self.level)

    @property
    def confidence(self) -> np.ndarray:
        return np.maximum(self.scores, 1 - self.scores) if self.scores.ndim == 1 else self.level

    @property
    def predicted(self) -> np.ndarray:
        if self.task == "probabilities":
            return self.scores.argmax(axis=1)
        return self.scores > 0.5 if self.task == "probability" else self.scores

    def errors(self) -> np.ndarray:
        """How far each prediction is off: for classes, 0 or 1."""
        if self.task == "amount":
            return np.abs(self.outcomes - self.scores)
        return (self.outcomes != self.predicted).astype(float)

    @property
    def loss_name(self) -> str:
        return LOSSES.get(self.task, "Brier score")

    def losses(self, reference: np.ndarray) -> np.ndarray:
        """The errors or, as those waste a probability, its squared error (Brier, 1950).

        A rating stands for the rate of the outcome among `reference` rows with one like it.
        """
        if self.task in LOSSES:
            return self.errors()
        if self.task == "probabilities":
            happened = self.outcomes[:, None] == np.arange(self.scores.shape[1])
            return ((happened - self.scores) ** 2).sum(axis=1) / 2
        chances = self.scores
        if self.task == "ranking":
            ordered = reference[np.argsort(self.scores[reference])]
            bands = np.array_split(ordered, min(10, len(ordered) // 15))
            rates = [(np.median(self.scores[b]), self.outcomes[b].mean()) for b in bands]
            chances = np.interp(self.scores, *np.transpose(rates))
        return (self.outcomes - chances) ** 2


def read_task(truth: pd.Series, said: pd.DataFrame) -> Scored:
    """Infer what kind of prediction the scores are, and code them and the outcomes as numbers."""
    if said.shape[1] == 1:
        return _of_one_score(truth, said.iloc[:, 0])
    y, _, classes = codes(truth, truth[:0])
    places, reading = named_columns(classes, list(said)), ""
    if places is None:
        places = in_sorted_order(classes, said.shape[1])
        reading = " The scores were taken to follow the outcomes in sorted order."
    y = np.append(places, np.nan)[np.fmin(y, len(classes)).astype(int)]
    scores = class_probabilities(said)
    if scores.shape[1] == 2:
        return Scored("probability", y.clip(0), scores[:, 1], reading)
    return Scored("probabilities", y, scores, reading)


def columns_by_name(classes: Sequence[str], names: Sequence[Hashable]) -> list[int]:
    """Each class's column, which names it as `p_cat` does; -1 for a class that has none."""
    keys, places = list(map(name_key, names)), []
    for word in (re.escape(name_key(each)) for each in classes):
        fits = [j for j, key in enumerate(keys) if re.search(rf"{word}\W*$|^{word}\b", key)]
        places.append(min(fits, key=lambda j: len(keys[j]), default=-1))
    return places


def named_columns(classes: Sequence[str], names: Sequence[Hashable]) -> list[int] | None:
    """Each class's column by name, or None unless the names settle them all."""
    places = columns_by_name(classes, names)
    found = [place for place in places if place >= 0]
    return places if len(set(found)) == len(found) == min(len(classes), len(names)) else None


def in_sorted_order(classes: Sequence[str], columns: int) -> list[int]:
    """Each class's column, as scikit-learn has them."""
    if len(classes) != columns:
        raise InputError(
            f"There are {columns} scores and {len(classes)} outcomes. Give a column of "
            "probabilities for each outcome, with a name that ends in that outcome."
        )
    numbers = as_numbers(pd.Series(classes))
    return np.argsort(np.argsort(classes if numbers is None else numbers)).tolist()


def class_probabilities(said: pd.DataFrame) -> np.ndarray:
    """The scores as a checked (rows, classes) matrix. A row with a gap is all NaN."""
    columns = [as_numbers(column) for _, column in said.items()]
    if any(column is None for column in columns):
        raise InputError(_MISMATCH)
    scores = np.column_stack(columns)  # type: ignore[arg-type]
    whole = np.isfinite(scores).all(axis=1)
    scores[~whole] = np.nan
    if whole.any():
        scores[whole] = as_probabilities(scores[whole])
    return scores


def _of_one_score(truth: pd.Series, said: pd.Series) -> Scored:
    """`read_task` for one column: an amount, a class, a probability or a rating."""
    outcomes, scores, kinds = as_numbers(truth), as_numbers(said), truth.nunique()
    if outcomes is not None and scores is not None and kinds > 2:
        few = kinds <= 10 and np.isin(scores[~np.isnan(scores)], outcomes).all()
        if not few:
            if np.nanmax(scores) <= 1 < np.nanmax(outcomes) and not (truth.dropna() % 1).any():
                raise InputError(_MISMATCH)
            return Scored("amount", outcomes, scores)
    if scores is None or kinds > 2 or said.nunique() <= 2:
        y, s, _ = codes(truth, said)
        if np.isin(s[~np.isnan(s)], y).mean() > 0.5:
            return Scored("class", y, s)
        if scores is None or kinds > 2:
            raise InputError(_MISMATCH)
    y, _, classes = codes(truth, truth[:0])
    words = [name.lower() for name in classes]
    if set(words) <= POSITIVE | NEGATIVE:
        positive, reading = next((j for j, w in enumerate(words) if w in POSITIVE), -1), ""
    else:
        positive = int(pd.Series(scores).groupby(y).mean().idxmax())
        outcome = shown_names(Column(truth.name, y, y[:0], classes), asked=True)[positive]
        reading = f" High scores were taken to mean {quoted(outcome)}."
    y = np.where(np.isnan(y), np.nan, y == positive)
    probability = np.nanmin(scores) >= 0 and np.nanmax(scores) <= 1
    return Scored("probability" if probability else "ranking", y, scores, reading)
