"""`driftbook track` beside popmon, at scale, and from cron. It needs 6 GB of temporary disk."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from analysis import track
from analysis.datasets import load
from bench.compare import whole_process
from bench.peers import python_for
from bench.timing import best_of

COLUMNS = 20
POPMON = """
import sys, time, pandas, popmon
table = pandas.read_parquet(sys.argv[1])
start = time.perf_counter()
settings = popmon.Settings(time_axis="time_hour", reference_type="rolling")
popmon.df_stability_metrics(table, settings, time_width="1w", time_offset="2012-12-31")
print(time.perf_counter() - start)
"""


def write_weeks(folder: Path, weeks: range, rows: int) -> Path:
    """A Parquet file for each week: a date, amounts with two decimals, counts and categories."""
    folder.mkdir()
    for week in weeks:
        rng = np.random.default_rng(week)
        days = pl.Series(18_266 + 7 * week + np.arange(rows) * 7 // rows).cast(pl.Date)
        amounts = np.exp(3 + rng.standard_normal((12, rows), np.float32) / 2).round(2)
        codes = rng.integers(8, size=(COLUMNS - 13, rows), dtype=np.int16)
        words = pl.Series([f"kind {letter}" for letter in "abcdefgh"])
        columns = [*amounts, *codes[:4], *(words.gather(each) for each in codes[4:])]
        table = pl.DataFrame({"day": days} | {f"x{i}": c for i, c in enumerate(columns)})
        table.write_parquet(folder / f"{week}.parquet", compression="lz4", row_group_size=250_000)
    return folder


def flights(scratch: Path) -> list[tuple]:
    table = load("flights").astype({"time_hour": "str"})
    table["time_hour"] = table.time_hour.str[:19].astype("datetime64[ns]")
    table.to_parquet(scratch / "flights.parquet")
    command = [python_for("popmon"), "-W", "ignore", "-c", POPMON, scratch / "flights.parquet"]
    theirs = float(subprocess.check_output(command, stderr=subprocess.DEVNULL).split()[-1])
    ours, size = best_of(lambda: track(table, every="week"), 2), f"{len(table):,} x 19, by week"
    return [
        ("track", size, who, {"seconds": s}) for who, s in (("Driftbook", ours), ("popmon", theirs))
    ]


def at_scale(scratch: Path, weeks: int) -> list[tuple]:
    data, history = write_weeks(scratch / "data", range(weeks), 1_000_000), scratch / "history"
    cost = whole_process([COMMAND, "track", data, "--every", "week", "--history", history])
    share = history.stat().st_size / sum(part.stat().st_size for part in data.iterdir())
    cost |= {"note": f"the history is {share:.2%} of the data's size"}
    return [("driftbook track", f"{weeks * 10**6:,} x {COLUMNS}, Parquet", "Driftbook", cost)]


def one_more_week(scratch: Path) -> list[tuple]:
    history = scratch / "history"
    track(write_weeks(scratch / "old", range(261), 7000), every="week", history=history)
    new = write_weeks(scratch / "new", range(261, 262), 7000)
    cost = whole_process([COMMAND, "track", new, "--history", history])
    return [
        ("driftbook track --history", "a week of 7,000 rows, after five years", "Driftbook", cost)
    ]


COMMAND = Path(sys.executable).with_name("driftbook")


def measure() -> list[dict]:
    found = []
    for job, *sizes in (flights,), (one_more_week,), (at_scale, 10), (at_scale, 100):
        with TemporaryDirectory() as scratch:
            found += job(Path(scratch), *sizes)
    return [{"task": t, "size": size, "contender": who} | cost for t, size, who, cost in found]
