"""Run the named benchmarks, or all of them, and store the timings."""

import os
import pkgutil
import platform
import sys
from importlib import import_module

import pandas as pd

import bench
from analysis.studies import store

FILE = "speed.csv"


def main(topics: list[str]) -> None:
    names = topics or [m.name for m in pkgutil.iter_modules(bench.__path__) if m.name[0] != "_"]
    for name in names:
        module = import_module(f"bench.{name}")
        if not hasattr(module, "measure"):
            continue
        print(f"Timing {name} ...", flush=True)
        timings = pd.DataFrame(module.measure())
        print(timings.to_string(index=False, na_rep=""), end="\n\n")
        kept = [store.load(FILE).query("topic != @name")] if (store.RESULTS / FILE).exists() else []
        table = pd.concat([*kept, timings.assign(topic=name).round(4)])
        store.save(FILE, table, cores=os.cpu_count(), machine=platform.machine())


if __name__ == "__main__":
    main(sys.argv[1:])
