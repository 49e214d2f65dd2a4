"""The paper's benchmark run afresh on the shipped flights.

The other ensemble claims read a stored grid, which needs downloads to make again. These are
recomputed from the rows by every test run, so they move as soon as a detector or a shift does.
"""

from analysis.datasets import load
from analysis.studies.ensemble import grid, metrics
from analysis.studies.ensemble.testbed import prepare
from driftbook.audit.claim import Claim, figure
from driftbook.audit.printed_tables import printed

SIZE, SEEDS = 100, 2
FEATURES = ["month", "sched_dep_time", "dep_delay", "air_time", "distance", "origin", "carrier"]
LATE = 15  # minutes, the US Department of Transportation's line


def claims() -> list[Claim]:
    flights = load("flights").dropna(subset="arr_delay")
    testbed = prepare(flights[FEATURES], flights.arr_delay >= LATE, name="flights")
    detection = grid.benchmark(testbed, sizes=[SIZE], seeds=SEEDS).detection
    accuracy = metrics.accuracy(metrics.alarm_rates(detection)).droplevel(["dataset", "size"])
    found = []
    for number in (2, 8):
        for name, published in printed(number).value[str(SIZE)].items():
            runs = detection[detection.detector == name]
            reason = (
                f"Run on flights, which the paper did not use: {len(runs)} comparisons with a "
                f"mean p-value of {runs.p_value.mean():.3f}, at a level of {runs.level.mean():.3f}."
            )
            item = f"Table {number} on flights, {SIZE} rows, {name}"
            cell = published, accuracy[name], 0, reason
            found.append(figure("ensemble", "benchmark", item, *cell, "substitute-data"))
    return found
