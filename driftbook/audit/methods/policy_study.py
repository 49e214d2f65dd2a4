"""Every policy on real streams, with three kinds of model, by accuracy and measured time."""

import numpy as np
import pandas as pd

from analysis.adaptation import policies
from analysis.adaptation.replay import POLICIES, Replay, SharedFits
from analysis.adaptation.served_model import accuracy
from analysis.studies import store
from analysis.studies.runner import run_tasks
from driftbook.audit.methods.hindsight import best_moments
from driftbook.audit.methods.problems import (
    HELD_OUT,
    MODELS,
    PROBLEMS,
    STREAMS,
    as_matrix,
    make_model,
    rows_of,
)

SCHEDULES = [f"every-{windows}" for windows in (2, 3, 4, 6, 10)]
NAMES = [*POLICIES, *SCHEDULES]
WINDOW, FEWEST_WINDOWS, MOST_ROWS, DELAY = 500, 25, 20_000, 2


def summary(replays: dict[str, Replay]) -> pd.DataFrame:
    """A row for each policy."""
    return pd.DataFrame(
        {
            "policy": name,
            "accuracy": result.accuracy,
            "cost": result.cost,
            "seconds": result.seconds,
            "retrains": (result.log.action == "retrain").sum(),
            "updates": (result.log.action == "update").sum(),
            "corrections": (result.log.correction != "").sum(),
        }
        for name, result in replays.items()
    )


def against_always(results: pd.DataFrame) -> pd.DataFrame:
    """One stream and model's results by policy, with three comparisons added.

    `share` is the time over that of `always`, and `gap` the accuracy above it, in points. `edge` is
    the accuracy above the best fixed schedule that takes no longer, or a mixture of two.
    """
    table = results.set_index("policy")
    schedules = table[table.index.str.match("always$|never|every-")].sort_values("seconds")
    best = np.interp(table.seconds, schedules.seconds, schedules.accuracy.cummax())
    return table.assign(
        share=table.seconds / table.seconds["always"],
        gap=100 * (table.accuracy - table.accuracy["always"]),
        edge=100 * (table.accuracy - best),
    )


def compared(results: pd.DataFrame) -> pd.DataFrame:
    """`against_always` within every stream and model."""
    groups = results.groupby(["stream", "model"], sort=False)
    return groups[results.columns.drop(["stream", "model"])].apply(against_always).reset_index()


def held_out(filename: str = "policies.csv") -> pd.DataFrame:
    """The streams that had no part in the design, with the models that are slow to fit."""
    results = compared(store.load(filename))
    return results[(results.half == HELD_OUT) & (results.model != "linear")]


def one_run(stream: str, model: str) -> pd.DataFrame:
    problem = PROBLEMS[stream]
    features, labels = rows_of(stream, None if stream in STREAMS else MOST_ROWS)
    window, shared = min(WINDOW, len(labels) // FEWEST_WINDOWS), SharedFits()
    data = as_matrix(features, 2 * window), labels, make_model(model, amount=problem.amount)
    runs = {name: shared.replay(*data, name, window=window) for name in NAMES}
    retrains = int((runs["default"].log.action == "retrain").sum())
    moments = best_moments(*data, retrains, window=window, fit=shared)
    runs["hindsight"] = shared.replay(*data, policies.at(moments), window=window)
    late = {
        name: shared.replay(*data, name, window=window, delay=DELAY)
        for name in ("never", "always", "default", *SCHEDULES)
    }
    served = labels[2 * window :]
    repeated = accuracy(labels[2 * window - 1 : -1], served, served if problem.amount else None)
    both = pd.concat([summary(runs).assign(delay=0), summary(late).assign(delay=DELAY)])
    return both.assign(
        stream=stream,
        model=model,
        half=problem.half,
        amount=problem.amount,
        previous_label=repeated,
    )


def run(jobs: int = 1, scheduler: str | None = None) -> None:
    tasks = [(stream, model) for stream in PROBLEMS for model in MODELS]
    runs = run_tasks(one_run, tasks, name="policies", jobs=jobs, scheduler=scheduler)
    for name, delay in ("policies.csv", 0), ("policies_late.csv", DELAY):
        store.save(
            name, runs[runs.delay == delay].drop(columns="delay"), window=WINDOW, delay=delay
        )
