"""New rows meet stored ones: are they later, late, or the same rows again?

A slot is stored as the fragments in which it came, since a day can straddle two files.
"""

from collections import Counter
from dataclasses import dataclass
from io import BytesIO

import numpy as np

from analysis.adaptation.tracking.plan import Delivery
from analysis.detection.history import ROWS, Summaries, merged
from analysis.detection.history.packing import pack, unpack
from analysis.inputs.history_file import HistoryFile

LATE, LATE_WITH_NEW = (
    0.1,
    0.5,
)  # of the stored rows: alone, and in a delivery that also has new ones
NARROWER = 0.9  # of the stored rows' span of time


@dataclass(frozen=True)
class Fragment:
    rows: int
    first: float  # times
    last: float
    packed: bytes


def fragments(record: list, packed: bytes) -> list[Fragment]:
    stream = BytesIO(packed)
    return [Fragment(rows, first, last, stream.read(size)) for rows, first, last, size in record]


def loaded(history: HistoryFile, slots: dict[int, list], first: int, end: int) -> Summaries:
    stored = history.summaries(first, end).items()
    return merged(
        unpack(f.packed) for slot, packed in stored for f in fragments(slots[slot], packed)
    )


def feed(
    history: HistoryFile, slots: dict[int, list], delivery: Delivery, *, append: bool
) -> dict[int, str]:
    """File a delivery, keeping `slots` up to date, and say what happened in each slot."""
    extends = max(delivery.reach) > max(slots, default=np.inf)
    late, done = np.inf if append else LATE_WITH_NEW if extends else LATE, {}
    for slot, reach in sorted(delivery.reach.items()):
        part = delivery.summaries.between(slot, slot + 1)
        new = Fragment(int(part.rows.counts.sum()), *reach, pack(part))
        old = (
            fragments(slots[slot], history.summaries(slot, slot + 1)[slot]) if slot in slots else []
        )
        done[slot], kept = _met(old, new, late)
        slots[slot] = [[f.rows, f.first, f.last, len(f.packed)] for f in kept]
        history.put("slots", slot, slots[slot], b"".join(f.packed for f in kept))
    return done


def _met(old: list[Fragment], new: Fragment, late: float) -> tuple[str, list[Fragment]]:
    met = [each for each in old if each.first <= new.last and new.first <= each.last]
    if not met:
        return "added", [*old, new]
    if any(each.packed == new.packed for each in met):
        return "known", old
    stored, fresh = merged(unpack(each.packed) for each in met), unpack(new.packed)
    ours, theirs = (side.tallies[ROWS, "contents"].keys for side in (stored, fresh))
    theirs = theirs[theirs <= ours.max()] if len(ours) < stored.rows.counts.sum() else theirs
    known = len(theirs) > 0 and np.isin(theirs, ours).mean() > 0.9
    span = max(each.last for each in met) - min(each.first for each in met)
    if known and new.last - new.first < NARROWER * span and late < np.inf:
        return "known", old
    if new.rows < late * sum(each.rows for each in met) and (late == np.inf or not known):
        return "late", [*old, new]
    return "replaced", [*(each for each in old if each not in met), new]


def feeding_notes(done: dict[int, str], unit: str) -> list[str]:
    words = {
        "replaced": "The new rows replaced the stored ones in {}.",
        "late": "Late rows were added to the stored ones in {}.",
        "known": "The history already had the rows of {}.",
    }
    counts = Counter(done.values())
    return [
        words[k].format(f"{counts[k]:,} {unit}{'s' * (counts[k] > 1)}") for k in words if counts[k]
    ]
