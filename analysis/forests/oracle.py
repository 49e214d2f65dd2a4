"""A classifier as an attacker meets it: rows go in and class probabilities come out.

One attack asks about a million questions, so a random forest is answered from flat arrays by
compiled code. The answers are those of its own `predict_proba`.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier

from analysis.forests.compiled import compiled

BLOCK = 512  # rows that descend a tree together, few enough to stay in the processor's cache
CELLS = 1_000_000  # values put to the model at once


class Nodes(NamedTuple):
    """Every node of a forest. A leaf is its own child."""

    roots: np.ndarray
    column: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    vote: np.ndarray


class Oracle:
    """Class probabilities from any fitted scikit-learn classifier, for rows with no gaps."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self._nodes = _flatten(model) if type(model) is RandomForestClassifier else None

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """The model's `predict_proba`: shape (rows, classes)."""
        if self._nodes is not None:
            return _vote(self._nodes, np.ascontiguousarray(x, dtype=np.float32))
        if not len(x):
            return np.empty((0, len(self.model.classes_)))
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(x)
        scores = self.model.decision_function(x)
        return softmax(np.c_[-scores, scores] if scores.ndim == 1 else scores, axis=1)

    def classes(self, x: np.ndarray) -> np.ndarray:
        """The position of each row's likeliest class."""
        return self.probabilities(x).argmax(axis=1)

    def nudged(self, x: np.ndarray, columns: int, step: float) -> np.ndarray:
        """Probabilities with each of the first `columns` columns moved by `step`, one at a time.

        The result has the shape (rows, columns, classes).
        """
        if self._nodes is not None:
            moved = (x[:, :columns] + step).astype(np.float32, order="C")
            return _vote_nudged(self._nodes, x.astype(np.float32, order="C"), moved)
        nudges = step * np.eye(columns, x.shape[1])
        batches = np.array_split(x, 1 + x.size * columns // CELLS)  # each call has a fixed cost
        answers = [
            self.probabilities((b[:, None] + nudges).reshape(-1, x.shape[1])) for b in batches
        ]
        return np.vstack(answers).reshape(len(x), columns, len(self.model.classes_))


def _flatten(forest: RandomForestClassifier) -> Nodes:
    """A scikit-learn forest's nodes as flat arrays, which compiled code can walk."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    counts = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *counts[:-1]])
    children = np.vstack([np.c_[tree.children_left, tree.children_right] for tree in trees])
    itself = np.arange(len(children))[:, None]
    children = np.where(children < 0, itself, children + np.repeat(roots, counts)[:, None])
    return Nodes(
        roots.astype(np.uint32),
        np.concatenate([tree.feature.clip(0) for tree in trees]).astype(np.uint32),
        np.concatenate([tree.threshold for tree in trees]),
        children.astype(np.uint32),
        np.vstack([tree.value[:, 0] for tree in trees]),
    )


@compiled()
def _vote(nodes: Nodes, x: np.ndarray) -> np.ndarray:
    """The forest's class probabilities for `x`: shape (rows, classes)."""
    roots, column, threshold, children, vote = nodes
    total = np.zeros((len(x), vote.shape[1]))
    at, moving = np.empty(BLOCK, np.uint32), np.empty(BLOCK, np.uint32)
    for start in range(0, len(x), BLOCK):
        block, sums = x[start : start + BLOCK], total[start : start + BLOCK]
        for root in roots:
            count = len(block)
            for row in range(count):
                at[row], moving[row] = root, row
            # One level at a time and without branches, so that the rows' look-ups overlap.
            while count:
                kept = np.uint64(0)
                for position in range(count):
                    index = moving[position]
                    node = at[index]
                    child = children[node, np.uint32(block[index, column[node]] > threshold[node])]
                    at[index], moving[kept] = child, index
                    kept += np.uint64(child != node)
                count = int(np.int64(kept))
            for row in range(len(block)):
                for label in range(vote.shape[1]):
                    sums[row, label] += vote[at[row], label]
    return total / len(roots)


@compiled()
def _vote_nudged(nodes: Nodes, x: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """A nudge matters to a tree only where it turns the row the other way, so walk each once."""
    roots, column, threshold, children, vote = nodes
    rows, columns = moved.shape
    change = np.zeros((rows, columns, vote.shape[1]))
    turned = np.full(columns, -1)
    walk = 0
    for root in roots:
        for row in range(rows):
            walk += 1
            leaf, node = -1, root
            while children[node, 0] != node:
                split = column[node]
                right = x[row, split] > threshold[node]
                if (
                    split < columns
                    and (moved[row, split] > threshold[node]) != right
                    and turned[split] != walk
                ):
                    turned[split] = walk
                    if leaf < 0:
                        leaf = _leaf(nodes, node, x[row], -1, 0.0)
                    other = _leaf(nodes, node, x[row], split, moved[row, split])
                    for label in range(vote.shape[1]):
                        change[row, split, label] += vote[other, label] - vote[leaf, label]
                node = children[node, np.uint32(right)]
    return _vote(nodes, x).reshape(rows, 1, vote.shape[1]) + change / len(roots)


@compiled()
def _leaf(nodes: Nodes, node: int, row: np.ndarray, replaced: int, value: float) -> int:
    """Walk a row from `node` to its leaf, with the column `replaced` set to `value`."""
    while nodes.children[node, 0] != node:
        split = nodes.column[node]
        right = (value if split == replaced else row[split]) > nodes.threshold[node]
        node = nodes.children[node, np.uint32(right)]
    return node
