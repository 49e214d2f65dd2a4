"""Alibi Detect's and NannyML's checks of whole rows, on the samples of the power study.

Run as `python -m bench.library_power`, since it takes five minutes.
"""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from analysis.studies import store
from bench.side_by_side import CHUNKS, Case, peer_answers
from driftbook.audit.methods import power
from driftbook.audit.methods.arrivals import ARRIVALS

SEEDS, SIZES = 2, power.SIZES[1::2]  # a part of the study's, since these checks are slow


def cases() -> Iterator[Case]:
    for name, kind, seed in product(power.TABLES, ARRIVALS, range(SEEDS)):
        bed = power.bed_of(name)
        rows = pd.DataFrame(bed.view.x).add_prefix("x")
        old, new, _ = power.arrivals(bed, seed, kind)
        for size in SIZES:
            yield (name, kind, seed, size), rows.iloc[old[: CHUNKS * size]], rows.iloc[new[:size]]


if __name__ == "__main__":
    found = peer_answers(cases(), ["NannyML", "Alibi Detect"], range(1, 3), jobs=2)
    found[power.CASE] = found.change.tolist()
    found["test"] = found.library + ", " + found.check
    alarms = found.pivot(index=power.CASE, columns="test", values="verdict").reset_index()
    versions = found.groupby("library").version.first().to_dict()
    store.save(power.LIBRARIES_FILE, alarms, libraries=versions)
