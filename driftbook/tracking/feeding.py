"""Store a delivery, and keep count of what that did."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from driftbook.tracking.delivery import Delivery
from driftbook.tracking.fragments import Slots, fragment_of
from driftbook.tracking.overlaps import Choices, steps_for

COUNTS = "added", "replaced", "replacements", "known", "forgotten", "outcomes", "outcomes_replaced"
# Summarises the delivery again: only the masked rows of some slots or, if told so, their outcomes.
Reread = Callable[[dict[int, np.ndarray], bool], Delivery]


@dataclass
class Receipt:
    """What a run did to the history."""

    changed: set[int] = field(default_factory=set)  # slots
    resent: set[int] = field(default_factory=set)  # slots, some of whose rows came again
    counts: Counter[str] = field(default_factory=Counter)


def feed(slots: Slots, delivery: Delivery, choices: Choices, reread: Reread) -> Receipt:
    """Raises `InputError`, with nothing stored, if it is not plain what the delivery means."""
    stored = {slot: slots.get(slot) for slot in sorted(delivery.reach)}
    steps, receipt = steps_for(stored, delivery, choices, slots.rows), Receipt()
    parts = {}
    for of_outcomes in (False, True):
        left_out = {slot: both[of_outcomes].left_out for slot, both in steps.items()}
        wanted = {slot: ~mask for slot, mask in left_out.items() if mask is not None}
        parts[of_outcomes] = reread(wanted, of_outcomes) if wanted else delivery
    for slot, both in steps.items():
        kept = [each for each in stored[slot] if each not in both[each.of_outcomes].dropped]
        for of_outcomes, step in zip((False, True), both, strict=True):
            receipt.counts.update(step.counts)
            if step.taken:
                source = delivery if step.left_out is None else parts[of_outcomes]
                kept.append(fragment_of(source, slot, of_outcomes=of_outcomes))
        if any(step.taken or step.dropped for step in both):
            slots.put(slot, kept)
        did = {key for step in both for key, count in step.counts.items() if count}
        if did - {"known"} or any(old.kinds != kept[-1].kinds for old in both[0].dropped):
            receipt.changed.add(slot)
        if did & {"known", "replaced"}:
            receipt.resent.add(slot)
    return receipt
