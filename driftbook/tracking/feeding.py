"""Store a delivery, and keep count of what that did."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from driftbook.tracking.delivery import Delivery
from driftbook.tracking.fragments import TimeBins, fragment_of
from driftbook.tracking.overlaps import Choices, steps_for

COUNTS = "added", "replaced", "replacements", "known", "forgotten", "outcomes", "outcomes_replaced"
# Summarises the delivery again: only the masked rows of some time bins or, if told so, their
# outcomes.
Reread = Callable[[dict[int, np.ndarray], bool], Delivery]


@dataclass
class Receipt:
    """What a run did to the history."""

    changed: set[int] = field(default_factory=set)  # time bins
    resent: set[int] = field(default_factory=set)  # time bins, some of whose rows came again
    counts: Counter[str] = field(default_factory=Counter)


def feed(time_bins: TimeBins, delivery: Delivery, choices: Choices, reread: Reread) -> Receipt:
    """Raises `InputError`, with nothing stored, if it is not plain what the delivery means."""
    stored = {time_bin: time_bins.get(time_bin) for time_bin in sorted(delivery.reach)}
    steps, receipt = steps_for(stored, delivery, choices, time_bins.rows), Receipt()
    parts = {}
    for of_outcomes in (False, True):
        left_out = {time_bin: both[of_outcomes].left_out for time_bin, both in steps.items()}
        wanted = {time_bin: ~mask for time_bin, mask in left_out.items() if mask is not None}
        parts[of_outcomes] = reread(wanted, of_outcomes) if wanted else delivery
    for time_bin, both in steps.items():
        kept = [each for each in stored[time_bin] if each not in both[each.of_outcomes].dropped]
        for of_outcomes, step in zip((False, True), both, strict=True):
            receipt.counts.update(step.counts)
            if step.taken:
                source = delivery if step.left_out is None else parts[of_outcomes]
                kept.append(fragment_of(source, time_bin, of_outcomes=of_outcomes))
        if any(step.taken or step.dropped for step in both):
            time_bins.put(time_bin, kept)
        did = {key for step in both for key, count in step.counts.items() if count}
        if did - {"known"} or any(old.kinds != kept[-1].kinds for old in both[0].dropped):
            receipt.changed.add(time_bin)
        if did & {"known", "replaced"}:
            receipt.resent.add(time_bin)
    return receipt
