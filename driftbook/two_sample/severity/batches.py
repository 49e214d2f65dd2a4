"""Which columns are graded together.

Array operations on one small column cost more to start than to do, so a batch takes as many
columns, of as many subgroups, as keep its arrays small.
"""

from collections.abc import Sequence

import numpy as np

from driftbook.parallel import threaded
from driftbook.tables.pairing import Pair
from driftbook.tables.pairing.dependence import block_length, dependence_lengths, time_units, units
from driftbook.two_sample.severity.grading import Graded, grade, joined
from driftbook.two_sample.severity.numeric_cells import COARSE, FINE
from driftbook.two_sample.severity.shuffles import UnitPermutations, permute_units

MOST_SHUFFLED_CELLS, MOST_VALUES = 10_000 * FINE, 1_000_000  # in one batch


def grade_all(
    parts: Sequence[Pair], draws: int, weights: Sequence[float], rng: np.random.Generator
) -> Graded:
    """Grade every column of each pair in `parts`, as one family of tests."""
    columns = [column for part in parts for column in part.columns]
    plans: list[UnitPermutations | None] = [None]
    numbers = np.concatenate([_add_permutations(part, plans, draws, rng) for part in parts])
    alike = [np.flatnonzero(numbers == number) for number in np.unique(numbers)]
    most = min(_columns_per_batch(part, draws) for part in parts)
    batches = [batch for same in alike for batch in np.array_split(same, -(-len(same) // most))]

    def graded(job: tuple[np.ndarray, np.random.Generator]) -> Graded:
        own, plan = [columns[at] for at in job[0]], plans[numbers[job[0][0]]]
        return grade(own, plan, draws, weights, job[1])

    found = threaded(
        graded, zip(batches, rng.spawn(len(batches)), strict=True), cells=_cell_count(parts)
    )
    return joined(found, np.concatenate(batches).argsort())


def grade_subgroups(
    parts: Sequence[Pair], draws: int, weights: Sequence[float], rng: np.random.Generator
) -> Graded:
    """Grade each column within each subgroup. The result is ordered by column.

    Only a few subgroups' permutations are held in memory at once.
    """
    width = len(parts[0].columns)
    by_size = np.argsort([sum(part.sizes) for part in parts], stable=True)
    bundles: list[list[int]] = []
    for at in by_size:
        if not bundles or (len(bundles[-1]) + 1) * width > _columns_per_batch(parts[at], draws):
            bundles.append([])
        bundles[-1].append(at)
    found = threaded(
        lambda job: grade_all([parts[at] for at in job[0]], draws, weights, job[1]),
        zip(bundles, rng.spawn(len(bundles)), strict=True),
        cells=_cell_count(parts),
    )
    return joined(found, (by_size.argsort() * width + np.arange(width)[:, None]).ravel())


def _add_permutations(
    data: Pair, plans: list[UnitPermutations | None], draws: int, rng: np.random.Generator
) -> list[int]:
    """Append the pair's block or group permutations to `plans`.

    Returns each column's index into `plans`, which is 0 where single rows are permuted.
    """
    # One slow column must not cost the others their power, so each gets its own blocks of time.
    if data.time is not None and not data.follows_groups:
        lengths = [block_length(memory, data.sizes) for memory in dependence_lengths(data)]
        labels = {length: time_units(data.time, length) for length in sorted({*lengths} - {1})}
    else:
        lengths, groups = [1] * len(data.columns), units(data)
        labels = {} if groups is None else {1: groups}
    places = {length: place for place, length in enumerate(labels, len(plans))}
    plans += [permute_units(sides, draws, rng) for sides in labels.values()]
    return [places.get(length, 0) for length in lengths]


def _columns_per_batch(data: Pair, draws: int) -> int:
    """How many columns of this length fit in a batch."""
    rows = sum(data.sizes)
    cells = min(max(rows, 2 * COARSE), FINE)
    return max(1, min(MOST_SHUFFLED_CELLS // (draws * cells), MOST_VALUES // rows))


def _cell_count(parts: Sequence[Pair]) -> int:
    return sum(sum(part.sizes) * len(part.columns) for part in parts)
