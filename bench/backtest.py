"""Other libraries on the backtest's held-out cases: `python -m bench.backtest`. It can resume."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from analysis.studies import store
from analysis.studies.runner import run_tasks
from bench.peer_histories import PERIOD
from bench.peers import python_for
from driftbook.audit.methods.backtest import PAST, RIVALS_FILE, TABLES, cases, periods_of

LIBRARIES = ["popmon", "NannyML", "Evidently"]
HELD_OUT = [name for name, table in TABLES.items() if table.half == "held out"]


def alerts(library: str, name: str) -> list[dict[str, Any]]:
    """For each case, the most alerts in one column, and the share of columns with any."""
    (table, periods), time, every = periods_of(name), TABLES[name].time, list(cases(name))
    with TemporaryDirectory() as folder:
        table.drop(columns=time).assign(**{PERIOD: periods}).to_parquet(Path(folder, "table"))
        for number, case in enumerate(every):
            current = case.current.drop(columns=time).assign(**{PERIOD: case.period})
            current.to_parquet(Path(folder, f"{number:03}.parquet"))
        command = [python_for(library.lower()), "-W", "ignore", "-m", "bench.peer_histories"]
        printed = subprocess.check_output(
            [*command, library.lower(), folder, str(PAST)],
            cwd=Path(__file__).parents[1],
        )
    peer = json.loads(printed.splitlines()[-1])
    return [
        {"library": library, "version": peer["version"]}
        | case.labels(name)
        | {
            "most_alerts": max(counts.values()),
            "share_alerted": sum(map(bool, counts.values())) / len(counts),
            "column_first": max(counts, key=counts.get) in case.at_fault,
        }
        for case, counts in zip(every, peer["answers"], strict=True)
    ]


if __name__ == "__main__":
    for library in LIBRARIES:
        python_for(library.lower())
    tasks = [(library, name) for library in LIBRARIES for name in HELD_OUT]
    store.save(RIVALS_FILE, run_tasks(alerts, tasks, name="rivals", jobs=2), past_periods=PAST)
