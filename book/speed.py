# %% [markdown]
# # Speed

# %% tags=["remove-input"]
from analysis.studies import store
from driftbook.publishing.display import table

timings = store.load("speed.csv").fillna({"size": "no data"})
machine = store.provenance("speed.csv")["settings"]


def times(topic):
    """Seconds for each contender, and how many times ours that is."""
    for task, rows in timings[timings.topic == topic].groupby(
        "task", sort=False
    ):
        ours = rows[rows.contender.str.startswith("Driftbook")]
        base = rows["size"].map(ours.groupby("size").seconds.min())
        ratio = (rows.seconds / base).map(lambda r: f" ({r:,.{int(r < 10)}f}×)")
        ratio[ours.index] = ""
        text = rows.seconds.map(lambda s: f"{s:.3g}" if s < 999 else f"{s:.0f}")
        grid = rows.assign(text=text + ratio).pivot_table(
            "text", "contender", "size", aggfunc="first", sort=False
        )
        table(grid.rename_axis(None), caption=f"Seconds: {task}.")


def peak(topic, size):
    rows = timings[(timings.topic == topic) & (timings["size"] == size)]
    return rows[rows.contender.str.startswith("Driftbook")].peak_mb.max()


# %% [markdown]
# `make bench` makes these timings, with each topic's contenders side by side in
# one run. They are wall-clock seconds at default settings on
# {{ machine["cores"] }} cores ({{ machine["machine"] }}), the best of a few calls
# where calls are quick. Sizes are rows × columns on each side. In brackets is
# the time as a multiple of Driftbook's, so below 1× we lose. An empty cell was
# not run.
#
# The other libraries are Evidently 0.7.23, NannyML 0.13.1, Alibi Detect 0.13.0
# and Frouros 0.9.0, each in an environment of its own.
#
# ## severity
#
# Every contender computes the KS, Wasserstein and Jensen–Shannon distances of
# every column. `severity` also gives the chance score, interval and level. Its
# extra memory at the largest size is {{ peak("severity", "1,000,000 x 20"):.0f }}
# MB. The loop over 2,000 segments is timed on a twentieth of them and scaled up.

# %% tags=["remove-input"]
times("severity")

# %% [markdown]
# ## detect
#
# "SciPy loop" computes the three distances above. "SciPy, KS only" runs one test
# a column, and the libraries run their default checks. None of those looks at
# relations between columns.

# %% tags=["remove-input"]
times("detect")

# %% [markdown]
# ## The command
#
# The whole process is timed, from starting Python to the last line printed.
# `compare` peaks at {{ peak("compare", "1,000,000 x 20") / 1000:.1f }} GB for a
# million rows a side, {{ peak("compare", "1,000,000 x 20, mixed types") / 1000:.1f }}
# GB with mixed types, and {{ peak("compare", "10,000,000 x 20") / 1000:.1f }} GB for
# ten million.

# %% tags=["remove-input"]
times("compare")

# %% [markdown]
# ## track
#
# popmon 1.4.12 computes its metrics against a rolling reference, and draws no
# report. The commands are timed as whole processes. Memory peaks at
# {{ peak("track", "10,000,000 x 20, Parquet"):.0f }} MB for ten million rows, and at
# {{ peak("track", "100,000,000 x 20, Parquet"):.0f }} MB for a hundred million. At a
# million rows a week, {{ timings[timings.topic == "track"].note.dropna().iloc[-1] }}.

# %% tags=["remove-input"]
times("track")

# %% [markdown]
# ## The monitor
#
# River's detectors keep windows of their own, and their times are scaled up
# from shorter streams.

# %% tags=["remove-input"]
times("monitor")

# %% [markdown]
# ## The benchmark grid
#
# One slice of the detector benchmark, against the same slice written as a plain
# loop over SciPy and scikit-learn.

# %% tags=["remove-input"]
times("grid")
