"""Two black-box attacks that try to change a model's predicted class, on all rows at once.

Both move only the first `numeric` columns, and return a row unchanged when they fail. The
defaults are the settings of the code released with Maggio and Dreyfus-Schmidt (2021).
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from analysis.forests.oracle import CELLS, Oracle

ADAPT = 0.667  # the factor by which the Boundary attack shrinks or grows a step


def zoo(
    x: np.ndarray,
    oracle: Oracle,
    *,
    numeric: int,
    rng: np.random.Generator,
    searches: int = 10,
    iterations: int = 10,
    rate: float = 0.1,
    step: float = 0.01,
) -> np.ndarray:
    """Zeroth-order optimisation (Chen et al., 2017), with every coordinate updated together.

    Adam lowers `squared distance + weight * lead`, where the lead is that of the predicted class
    over the next and its slope comes from finite differences. A search finds each row's weight.
    Nothing is random: `rng` is there so that both attacks are called alike.
    """
    label = oracle.classes(x)

    def slope(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
        up, down = (_lead(oracle.nudged(points, numeric, h), label[rows]) for h in (step, -step))
        return (up - down) / (2 * step)

    first_slope = slope(x, np.arange(len(x)))
    best, shortest = x.copy(), np.full(len(x), np.inf)
    weight, low, high = np.full(len(x), 1e-3), np.zeros(len(x)), np.full(len(x), np.inf)
    for _ in range(searches):
        rows = np.flatnonzero(first_slope.any(axis=1))  # on a plateau no weight moves a row
        points, loss, won = x[rows], np.full(len(rows), np.inf), np.zeros(len(x), bool)
        mean = square = np.zeros((len(rows), numeric))
        for turn in range(1, iterations + 1):
            gradient = weight[rows, None] * (slope(points, rows) if turn > 1 else first_slope[rows])
            gradient += 2 * (points - x[rows])[:, :numeric]
            mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
            unbias = np.sqrt(1 - 0.999**turn) / (1 - 0.9**turn)
            points[:, :numeric] -= rate * unbias * mean / (np.sqrt(square) + 1e-8)

            answer, distance = oracle.probabilities(points), ((points - x[rows]) ** 2).sum(axis=1)
            flipped = answer.argmax(axis=1) != label[rows]
            won[rows[flipped]] = True
            better = flipped & (distance < shortest[rows])
            best[rows[better]], shortest[rows[better]] = points[better], distance[better]

            new_loss = distance + weight[rows] * _lead(answer[:, None], label[rows])[:, 0]
            falling = new_loss < 0.9999 * loss
            rows, points, loss = rows[falling], points[falling], new_loss[falling]
            mean, square = mean[falling], square[falling]
        low, high = np.where(won, low, weight), np.where(won, weight, high)
        weight = np.where(np.isfinite(high), (low + high) / 2, 10 * weight)
    return best


def _lead(probabilities: np.ndarray, label: np.ndarray) -> np.ndarray:
    """How far each row's `label` is ahead of every other class; 0 once it is not."""
    own = probabilities[np.arange(len(label)), :, label]
    rival = np.zeros_like(own)
    for other in range(probabilities.shape[2]):
        np.maximum(rival, probabilities[:, :, other], out=rival, where=(label != other)[:, None])
    return (own - rival).clip(0)


def boundary(
    x: np.ndarray,
    oracle: Oracle,
    *,
    numeric: int,
    rng: np.random.Generator,
    one_range: bool = False,
    starts: int = 100,
    iterations: int = 20,
    trials: int = 10,
    candidates: int = 20,
) -> np.ndarray:
    """The Boundary attack (Brendel et al., 2018), which sees predicted classes only.

    It starts from a random point of another class, within each column's range, and walks towards
    the original row by steps that keep the other class: sideways on a sphere, then inwards.
    With `one_range`, as in the released code, every column runs from 0 to the table's maximum.
    """
    label = oracle.classes(x)
    low, high = x[:, :numeric].min(axis=0), x[:, :numeric].max(axis=0)
    if one_range:
        low, high = np.zeros(numeric), np.full(numeric, max(high.max(), 0))

    def fools(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
        asked = np.empty((*points.shape[:2], x.shape[1]))
        asked[..., :numeric], asked[..., numeric:] = points, x[rows, None, numeric:]
        answers = oracle.classes(asked.reshape(-1, x.shape[1]))
        return answers.reshape(points.shape[:2]) != label[rows, None]

    best, waiting = x.copy(), np.arange(len(x))
    for _ in range(starts):
        points = rng.uniform(low, high, (len(waiting), 1, numeric))
        found = fools(points, waiting)[:, 0]
        best[waiting[found], :numeric], waiting = points[found, 0], waiting[~found]

    sideways, inwards = np.full(len(x), 0.01), np.full(len(x), 0.02)

    def advance(rows: np.ndarray) -> np.ndarray:
        """Try one step for each row, and return the rows that found none."""
        origin = x[rows, None, :numeric]
        offset = best[rows, None, :numeric] - origin
        points = (origin + _turn(offset, sideways[rows], candidates, rng)).clip(low, high)
        valid = fools(points, rows)
        sideways[rows] *= np.where(valid.mean(axis=1) < 0.2, ADAPT, 1 / ADAPT)
        stuck = ~valid.any(axis=1)
        failed = rows[stuck]
        rows, points, valid, origin = (part[~stuck] for part in (rows, points, valid, origin))
        for _ in range(trials):
            closer = points + inwards[rows, None, None] * (origin - points)
            kept = valid & fools(closer, rows)
            inwards[rows] *= np.where(kept.sum(axis=1) < 0.2 * valid.sum(axis=1), ADAPT, 1 / ADAPT)
            inwards[rows] = inwards[rows].clip(max=1)
            done = kept.any(axis=1)
            best[rows[done], :numeric] = closer[done, kept[done].argmax(axis=1)]
            rows, points, valid, origin = (part[~done] for part in (rows, points, valid, origin))
        return failed

    started = np.setdiff1d(np.arange(len(x)), waiting)
    for batch in np.array_split(started, 1 + len(started) * candidates * x.shape[1] // CELLS):
        for _ in range(iterations):
            rows = batch
            for _ in range(trials):
                rows = advance(rows) if len(rows) else rows
    return best


def _turn(offset: np.ndarray, size: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` random vectors as long as each offset, at an angle to it whose tangent is `size`."""
    length = np.linalg.norm(offset, axis=2, keepdims=True)
    direction = offset / length
    noise = rng.standard_normal((len(offset), count, offset.shape[2]))
    noise -= (noise @ direction.transpose(0, 2, 1)) * direction
    norm = np.sqrt(np.einsum("rcd,rcd->rc", noise, noise))[..., None]
    angle = np.arctan(size)[:, None, None]
    noise *= length * np.sin(angle) / norm.clip(1e-12)
    return noise + offset * np.cos(angle)


ATTACKS: dict[str, Callable[..., np.ndarray]] = {
    "zoo": zoo,
    "boundary": boundary,
    "zoo_released": zoo,
    "boundary_released": partial(boundary, one_range=True),
}
