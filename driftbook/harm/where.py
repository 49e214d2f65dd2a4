"""Where is it worse? Segments, of one column or two, whose loss rose far more than the others'.

Every segment is tried, so the best must beat a bar that grows with their number. Half of alpha goes
to single columns and half to pairs, so a second column is named only if it adds much.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr, rel_entr

from driftbook.harm.bands import Banded
from driftbook.harm.chance import RowPair
from driftbook.harm.findings import Segment
from driftbook.harm.measures import FEWEST_LABELS, compare_measures, gravest
from driftbook.harm.scored import Scored

MOST_SEGMENTS = 3
LEADS, PARTNERS = 5, 30  # the best single columns are paired with this many others
CONCENTRATED = 2  # times the rise elsewhere
NARROWER = 0.85  # a second column must keep at most this share of the rows
REMIXED = 0.05  # of all rows
SURE = 0.02  # a smaller probability for what happened counts as this
WILD = 0.99  # the quantile beyond which a loss counts for no more


@dataclass(frozen=True)
class _Candidate:
    z: float
    rivals: float  # how many share alpha with it
    columns: list[Banded]
    chosen: list[np.ndarray]  # flags over each column's bands
    values: list[str]

    def log_p(self, widening: float = 1) -> float:
        """The log of its Bonferroni-corrected p-value, with the standard error widened."""
        return float(log_ndtr(-self.z / widening) + np.log(self.rivals))


def segments_of_loss(
    scored: Scored, losses: np.ndarray, columns: list[Banded], rows: RowPair, alpha: float
) -> list[Segment]:
    """Find, one after another, the segments whose loss rose most; the largest first.

    `losses` and the codes of `columns` are those of `rows.both`.
    """
    bounded = _bounded_losses(scored.task, losses)
    is_new, left = np.arange(len(losses)) >= len(rows.old), np.ones(len(losses), bool)
    found: list[tuple[Segment, float]] = []
    while columns and len(found) < MOST_SEGMENTS:
        best = min(_search(columns, bounded, is_new, left), key=_Candidate.log_p)
        inside = left.copy()
        for column, chosen in zip(best.columns, best.chosen, strict=True):
            inside &= chosen[column.codes]
        # A category that is new has only the whole reference to be set against.
        against = inside | (left & ~is_new) if not (inside & ~is_new).any() else inside
        part = rows.among(against)
        if best.log_p() > np.log(alpha) or best.log_p(
            _design_factor(part, bounded[against])
        ) > np.log(alpha):
            break
        left &= ~inside
        measures = compare_measures(scored, part, alpha)
        if not any(measure.worse for measure in measures):
            break
        sizes = int((inside & ~is_new).sum()), len(part.new)
        segment = Segment(
            [c.name for c in best.columns],
            best.values,
            *sizes,
            0,
            sizes[1] / len(rows.new),
            gravest(measures),
        )
        found.append((segment, _excess(losses[against], len(part.old))))
    return _with_shares(found, _excess(losses, len(rows.old)))


def asked_segments(
    scored: Scored,
    losses: np.ndarray,
    by: str,
    codes: np.ndarray,
    names: list[str],
    rows: RowPair,
    alpha: float,
) -> list[Segment]:
    """The quality in each segment with enough labels; `codes` are those of `rows.both`."""
    order, found = np.argsort(codes, kind="stable"), []
    edges = codes[order].searchsorted(np.arange(len(names) + 1))
    parts = {}
    for code, members in enumerate(np.split(order, edges[1:])[:-1]):
        old, new = np.split(members, [members.searchsorted(len(rows.old))])
        if min(len(old), len(new)) >= FEWEST_LABELS:
            parts[code] = members, rows.kept(old, new - len(rows.old))
    for code, (members, part) in parts.items():
        if measures := compare_measures(scored, part, alpha / len(parts)):
            segment = Segment(
                [by],
                [names[code]],
                len(part.old),
                len(part.new),
                0,
                len(part.new) / len(rows.new),
                gravest(measures),
            )
            found.append((segment, _excess(losses[members], len(part.old))))
    return sorted(
        _with_shares(found, _excess(losses, len(rows.old))), key=lambda s: not s.measure.worse
    )


def _bounded_losses(task: str, losses: np.ndarray) -> np.ndarray:
    """Losses put on a scale from 0 to 1, so that a few wild rows make no segment."""
    if task == "amount":
        return np.sqrt(np.minimum(losses / (np.quantile(losses, WILD) or losses.max() or 1), 1))
    return np.log(np.maximum(1 - np.sqrt(losses), SURE)) / np.log(SURE)


def _excess(losses: np.ndarray, old: int) -> float:
    """The current rows' loss beyond what as many reference rows would have."""
    return float(losses[old:].sum() - losses[:old].mean() * (len(losses) - old))


def _with_shares(found: list[tuple[Segment, float]], total: float) -> list[Segment]:
    """The segments, largest first, each with its share of the `total` excess loss."""
    whole = max(total, sum(max(excess, 0) for _, excess in found)) or 1
    ordered = sorted(found, key=lambda each: -each[1])
    return [replace(segment, share=max(excess, 0) / whole) for segment, excess in ordered]


def _design_factor(rows: RowPair, losses: np.ndarray) -> float:
    """The ratio of the true standard error to that for independent rows; at least 1."""
    old, new = np.split(losses, [len(rows.old)])
    influence = np.concatenate([(old.mean() - old) / len(old), (new - new.mean()) / len(new)])
    return float(np.sqrt(max(rows.variance(influence)[0] / (influence @ influence + 1e-300), 1)))


def _search(
    columns: list[Banded], losses: np.ndarray, is_new: np.ndarray, left: np.ndarray
) -> Iterator[_Candidate]:
    """The best segment of each column, and of each promising pair."""
    losses, is_new, squares = losses[left], is_new[left], losses[left] ** 2
    codes = [column.codes[left] for column in columns]

    def sums(cells: np.ndarray, size: int) -> np.ndarray:
        """Rows, losses and squares, by side and cell."""
        cells = cells + size * is_new
        return np.reshape(
            [np.bincount(cells, w, 2 * size) for w in (None, losses, squares)], (3, 2, size)
        )

    whole, singles = sums(np.zeros(len(losses), int), 1), []
    for column, cells in zip(columns, codes, strict=True):
        ways, words = column.conditions(ranges=True)
        z = _rise_z_scores(sums(cells, column.size) @ ways.T, whole, newcomers=not column.ordered)
        best, rivals = z.argmax(), 2 * len(columns) * max(np.isfinite(z).sum(), 1)
        singles.append(_Candidate(z[best], rivals, [column], [ways[best]], [words[best]]))
    yield from singles
    order = np.argsort([single.log_p() for single in singles])[:PARTNERS]
    halves = {j: columns[j].conditions(ranges=False) for j in order}
    for place, i in enumerate(order[:LEADS]):
        for j in order[place + 1 :]:
            (a, a_words), (b, b_words), size = halves[i], halves[j], columns[j].size
            table = sums(codes[i] * size + codes[j], columns[i].size * size).reshape(3, 2, -1, size)
            inside, rows = a @ table @ b.T, table[0].sum(axis=0)
            z = _rise_z_scores(inside.reshape(3, 2, -1), whole, newcomers=False)
            either = np.minimum.outer(a @ rows.sum(axis=1), b @ rows.sum(axis=0))
            z[(inside[0].sum(axis=0) > NARROWER * either).ravel()] = -np.inf
            first, second = divmod(int(z.argmax()), len(b))
            rivals = len(columns) * (len(columns) - 1) * max(np.isfinite(z).sum(), 1)
            words = [a_words[first], b_words[second]]
            yield _Candidate(
                z.max(), rivals, [columns[i], columns[j]], [a[first], b[second]], words
            )


def _rise_z_scores(inside: np.ndarray, whole: np.ndarray, *, newcomers: bool) -> np.ndarray:
    """A z-score for each segment's rise in loss, beyond what the other rows explain.

    `inside` is (3, 2, segments): rows, summed losses and summed squares, for each side. `whole` is
    the same for all rows. With `newcomers`, a category that the reference lacks is set against all
    of it.
    """
    rest, z = whole - inside, np.full(inside.shape[-1], -np.inf)
    if newcomers:
        unseen = (inside[0, 0] == 0) & (inside[0, 1] * whole[0, 0] > 10 * whole[0, 1])
        inside[:, 0, unseen] = whole[:, 0]
    fit = (inside[0].min(axis=0) >= FEWEST_LABELS) & (rest[0].min(axis=0) >= FEWEST_LABELS)
    (counts, sums, squares), (others, their_sums, _) = inside[..., fit], rest[..., fit]
    (was, now), (they_were, they_are) = sums / counts, their_sums / others
    # A rise everywhere, by a step or by a factor, singles out no segment.
    overall = np.diff(whole[1] / whole[0], axis=0)[0]
    # If the segment has grown or shrunk, the rest are other rows than they were.
    remixed = np.abs(np.diff(counts / whole[0], axis=0)[0]) > REMIXED
    elsewhere = np.maximum(they_are - they_were, overall * remixed).clip(0) * np.maximum(
        was / (they_were + 1e-9), 1
    )
    # The null hypothesis grants the segment `CONCENTRATED` times the rise elsewhere.
    means = np.array([np.minimum(was + CONCENTRATED * elsewhere, now), now]).clip(0, 1)
    # A binomial deviance, scaled to the losses' own variance, allows for their skew.
    pooled = ((means * counts).sum(axis=0) / counts.sum(axis=0)).clip(1e-9, 1 - 1e-9)
    deviance = 2 * (counts * (rel_entr(means, pooled) + rel_entr(1 - means, 1 - pooled))).sum(
        axis=0
    )
    mean, square = sums.sum(axis=0) / counts.sum(axis=0), squares.sum(axis=0) / counts.sum(axis=0)
    scale = (square - mean**2 + 1e-6) / (mean * (1 - mean) + 1e-6)
    z[fit] = np.sqrt(deviance.clip(0) / scale)
    return z
