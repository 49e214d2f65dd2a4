"""The domain classifier: a random forest that guesses which sample a row came from.

The benchmark needs some 65,000 of these forests, each used once. This one grows the trees of
scikit-learn's default `RandomForestClassifier` (bootstrap, a square root of the columns at each
node, Gini, full depth, thresholds midway between values) but stores none: the rows to be guessed
descend with the training rows, and a branch that none of them enters is not grown.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers
from sklearn.ensemble import RandomForestClassifier

from analysis.forests.compiled import compiled

TREES = 100
MAX_ROWS = 64 * 64  # ranks that a two-level bitmap of 64-bit words can hold
ONE, SIX, LOW_SIX = np.uint64(1), np.uint64(6), np.uint64(63)
# `packed` holds a row's two counts into one integer, so that one addition updates both: its
# bootstrap weight in the low 16 bits, and the same again above them if it is a target row.
SHIFT, WEIGHT = 16, 0xFFFF
trailing_zeros: Any = numbers.trailing_zeros  # its signature is the compiler's, not the caller's


def target_votes(
    train: np.ndarray, is_target: np.ndarray, held_out: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each held-out row, the share of the forest that calls it a target row."""
    seed = rng.integers(2**31)
    if len(train) > MAX_ROWS:
        forest = RandomForestClassifier(TREES, random_state=seed).fit(train, is_target)
        return forest.predict_proba(held_out)[:, 1]
    columns, guessed = (np.ascontiguousarray(x.T, dtype=np.float32) for x in (train, held_out))
    ranks, values = _rank(columns, columns.argsort(axis=1))
    return _forest(ranks, values, is_target.astype(np.int64), guessed, np.uint64(seed))


@compiled()
def _rank(columns: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's rank among its column's distinct values, and those values."""
    ranks, values = np.empty(columns.shape, np.uint16), np.empty(columns.shape)
    for column in range(len(columns)):
        rank = -1
        for row in order[column]:
            rank += rank < 0 or columns[column, row] > values[column, rank]
            ranks[column, row], values[column, rank] = rank, columns[column, row]
    return ranks, values


@compiled(inline="always")
def _draw(state: np.uint64, below: int) -> tuple[np.uint64, np.int64]:
    """Knuth's 64-bit congruential generator, read from its high bits: a draw costs a nanosecond."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, np.int64(((state >> np.uint64(32)) * np.uint64(below)) >> np.uint64(32))


@compiled(inline="always")
def _partition(rows: np.ndarray, start: int, end: int, values: np.ndarray, cut: float) -> int:
    """Move the rows at or below the cut to the front, without branching, and say where they end."""
    middle = np.uint64(start)
    for position in range(np.uint64(start), np.uint64(end)):
        row = rows[position]
        rows[position] = rows[middle]
        rows[middle] = row
        middle += np.uint64(values[row] <= cut)
    return int(np.int64(middle))


@compiled(error_model="numpy")
def _forest(
    ranks: np.ndarray, values: np.ndarray, labels: np.ndarray, guessed: np.ndarray, state: np.uint64
) -> np.ndarray:
    """Grow the trees of a random forest on ranked features, and sum their votes."""
    width, size = ranks.shape
    tries = max(1, int(np.sqrt(width)))
    votes = np.zeros(guessed.shape[1])
    columns, guests = np.arange(width), np.arange(len(votes)).astype(np.uint32)
    packed, by_rank = np.zeros(size, np.int32), np.zeros(size, np.int32)
    seen = np.zeros(64, np.uint64)
    for _ in range(TREES):
        packed[:] = 0
        for _ in range(size):
            state, row = _draw(state, size)
            packed[row] += 1 + (labels[row] << SHIFT)
        rows = np.flatnonzero(packed).astype(np.uint32)
        pending = [(0, len(rows), 0, len(guests), int(packed.sum()), 0)]
        while pending:
            # The first `known` of `columns` were found to be constant higher up the tree.
            start, end, first_guest, end_guest, total, known = pending.pop()
            weight, targets = total & WEIGHT, total >> SHIFT
            best, split, best_rank, best_left, above = -1.0, -1, 0, 0, 0
            drawn, idle, untried = 0, known, width
            while 0 < targets < weight and untried > known and (drawn < tries or split < 0):
                state, pick = _draw(state, idle + untried - known)
                drawn += 1
                if pick < idle:  # a constant column still uses up a try
                    idle -= 1
                    continue
                pick += known - idle
                column = columns[pick]

                # Count the rows by rank. A bitmap of the ranks seen stands in for a sort.
                words = np.uint64(0)
                for position in range(np.uint64(start), np.uint64(end)):
                    member = rows[position]
                    rank = np.uint64(ranks[column, member])
                    by_rank[rank] += packed[member]
                    seen[rank >> SIX] |= ONE << (rank & LOW_SIX)
                    words |= ONE << (rank >> SIX)
                left, previous, varies = 0, 0, False
                while words:
                    word = trailing_zeros(words)
                    bits = seen[word]
                    rank = (word << SIX) | trailing_zeros(bits)
                    seen[word] = bits = bits & (bits - ONE)
                    words &= words - np.uint64(bits == 0)
                    if left:
                        # For two classes, the fall in Gini impurity is proportional to this.
                        part = left & WEIGHT
                        excess = float((left >> SHIFT) * weight - targets * part)
                        gain = excess * excess / (part * (weight - part))
                        if gain > best:
                            best, split, best_left = gain, column, left
                            best_rank, above = previous, int(np.int64(rank))
                    varies = left > 0
                    left += by_rank[rank]
                    previous, by_rank[rank] = int(np.int64(rank)), 0

                if varies:
                    untried -= 1
                    columns[pick], columns[untried] = columns[untried], column
                else:
                    columns[pick], columns[known] = columns[known], column
                    known += 1

            if split < 0:
                for position in range(first_guest, end_guest):
                    votes[guests[position]] += targets / weight
                continue
            cut = (values[split, best_rank] + values[split, above]) / 2
            middle = _partition(rows, start, end, ranks[split], best_rank)
            middle_guest = _partition(guests, first_guest, end_guest, guessed[split], cut)
            if middle_guest > first_guest:
                pending.append((start, middle, first_guest, middle_guest, best_left, known))
            if middle_guest < end_guest:
                pending.append((middle, end, middle_guest, end_guest, total - best_left, known))
    return votes / TREES
