"""Whether a mark on some rows, such as a gap, has become far commoner than it has ever been."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import rel_entr

from driftbook.history.windows import rolling_sum

EVIDENCE = 8  # the log of a likelihood ratio: about three in ten thousand
ODDS = 4  # times those of the worst earlier block
MOST_BLOCKS = 32  # into which the current time bins are cut, to find where a fault lies


@dataclass(frozen=True)
class RateRise:
    """An interval of time bins in which a rate is raised, beside what its past has shown."""

    first: int
    end: int
    rows: float  # as many independent ones as it is worth
    share: float
    usual: float  # over the whole past
    worst: float  # in any past block as long
    evidence: float
    scatter: float  # of the past

    def beyond(self, worst: float, least: float, evidence: float = EVIDENCE) -> bool:
        """Whether the share exceeds `worst` by `least`, by `ODDS`, and by more than chance."""
        far = self.share * (1 - worst) >= ODDS * worst * (1 - self.share)
        return (
            far
            and self.share >= worst + least
            and bernoulli_kl(self.share, worst) * self.rows >= evidence
        )


def bernoulli_kl(p: np.ndarray | float, p0: np.ndarray | float) -> np.ndarray:
    """KL divergence in nats between two rates; n times this is the log-likelihood ratio."""
    p0 = np.clip(p0, 1e-12, 1 - 1e-12)
    return rel_entr(p, p0) + rel_entr(1 - p, 1 - p0)


def _overdispersion(hits: np.ndarray, rows: np.ndarray) -> float:
    """Pearson's dispersion of binomial counts across time bins, and at least 1."""
    hits, rows = hits[rows > 0], rows[rows > 0]
    if np.count_nonzero(hits) <= 2 or (usual := hits.sum() / rows.sum()) == 1:
        return 1.0
    squares = ((hits - usual * rows) ** 2 / rows).sum()
    return max(1.0, float(squares / (len(rows) - 1) / (usual * (1 - usual))))


@lru_cache(256)
def candidate_intervals(first: int, end: int) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of all intervals on a coarse grid from `first` to `end`."""
    edges = np.unique(np.linspace(first, end, min(end - first, MOST_BLOCKS) + 1).astype(int))
    i, j = np.triu_indices(len(edges), 1)
    return edges[i], edges[j]


def scan_for_rise(hits: np.ndarray, rows: np.ndarray, split: int) -> RateRise | None:
    """A scan statistic: the interval after `split` where a rate most exceeds its past.

    `hits` and `rows` have a count for each time bin. None if there are no past rows or no current
    hits.
    """
    past_rows = rows[:split].sum()
    if not past_rows or not hits[split:].any():
        return None
    usual = hits[:split].sum() / past_rows
    smoothed = (hits[:split].sum() + 0.5) / (past_rows + 1)
    running = [np.append(0, each.cumsum()) for each in (hits, rows)]
    starts, ends = candidate_intervals(split, len(hits))
    block = (len(hits) - split) // MOST_BLOCKS + 1
    for _ in range(2):  # among blocks, and then among the time bins near the best ends
        marked, seen = (each[ends] - each[starts] for each in running)
        share = marked / np.maximum(seen, 1)
        evidence = np.where(share > smoothed, seen * bernoulli_kl(share, smoothed), 0)
        best = int(np.argmax(evidence - 1e-9 * (ends - starts)))
        first, end, near = int(starts[best]), int(ends[best]), np.arange(-block, block + 1)
        if block == 1:
            break
        starts, ends = (
            g.ravel().clip(split, len(hits)) for g in np.meshgrid(first + near, end + near)
        )
        starts, ends = starts[starts < ends], ends[starts < ends]
    length = end - first
    earlier, of = rolling_sum(hits[:split], length), rolling_sum(rows[:split], length)
    # A block with few rows can reach any share by chance, so it is padded with usual ones.
    padded = np.maximum(of, min(seen[best], of.max()) / 2)
    worst = max(((earlier + smoothed * (padded - of)) / np.maximum(padded, 1e-9)).max(), smoothed)
    # The hours of one calm day are not independent, so they count as fewer rows.
    scatter = _overdispersion(hits[:split], rows[:split])
    effective = 1 / (1 / max(seen[best], 1) + 1 / past_rows) / scatter
    found = first, end, effective, float(share[best])
    return RateRise(*found, float(usual), float(worst), float(evidence[best]), scatter)
