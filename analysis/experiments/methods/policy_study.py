"""Every policy on four real streams, with a linear model and a forest."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from analysis.errors import InputError, require_names
from analysis.experiments import store
from analysis.experiments.replay import POLICIES, Replay, replay_each
from analysis.experiments.runner import run_tasks
from analysis.inputs.datasets import SOURCES, load, load_labelled
from analysis.inputs.pairing.encoding import Stream, as_stream
from analysis.inputs.tables import read_table

STREAMS = ("gas", "electricity", "noaa", "insects")
MODELS = ("linear", "forest")
SEEDS = {"linear": [0], "forest": [0, 1, 2]}  # the linear model has no randomness
DELAYS = (0, 2)
SCHEDULES = [f"every-{windows}" for windows in (2, 3, 4, 6, 10)]
FEWEST_ROWS, MOST_CLASSES = 240, 50
NAMES = [*POLICIES, *SCHEDULES]


def make_model(name: str, seed: int = 0) -> Any:
    require_names([name], MODELS, "model")
    if name == "forest":
        return RandomForestClassifier(25, random_state=seed)
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


def load_stream(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Electricity's `date` is left out: it only counts time."""
    features, labels = load_labelled(name)
    return features.drop(columns="date", errors="ignore"), labels.to_numpy()


def chapter_stream(
    path: str | None, target: str | None, time: str | None, ignore: Iterable[str]
) -> Stream:
    """A reader's labelled table or, without a path, the insects stream."""
    if path and target is None:
        raise InputError("Set target_column to the column that the model should predict.")
    table = read_table(path) if path else load("insects")
    target = target or SOURCES["insects"].target
    stream = as_stream(table, target=target, time=time, ignore=ignore)
    if len(stream.labels) < FEWEST_ROWS:
        raise InputError(f"The table needs at least {FEWEST_ROWS} labelled rows.")
    if not 2 <= len(set(stream.labels)) <= MOST_CLASSES:
        raise InputError(f"The column {target!r} must hold from 2 to {MOST_CLASSES} classes.")
    return stream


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

    `share` is the cost over that of `always`, and `gap` the accuracy above it, in points. `edge` is
    the accuracy above a fixed schedule of the same cost, interpolated between those that were run.
    """
    table = results.set_index("policy")
    schedules = table[table.index.str.match("always$|never|every-")].sort_values("cost")
    return table.assign(
        share=table.cost / table.cost["always"],
        gap=100 * (table.accuracy - table.accuracy["always"]),
        edge=100 * (table.accuracy - np.interp(table.cost, schedules.cost, schedules.accuracy)),
    )


def compared(results: pd.DataFrame) -> pd.DataFrame:
    """`against_always` within every stream and model."""
    groups = results.groupby(["stream", "model"], sort=False)
    return groups[results.columns.drop(["stream", "model"])].apply(against_always).reset_index()


def one_run(stream: str, model: str, seed: int) -> pd.DataFrame:
    data, frames = load_stream(stream), []
    for delay in DELAYS if seed == 0 else DELAYS[:1]:
        replays = replay_each(*data, make_model(model, seed), NAMES, delay=delay)
        frames.append(summary(replays).assign(delay=delay))
    return pd.concat(frames).assign(stream=stream, model=model, seed=seed)


def run(jobs: int = 1, scheduler: str | None = None) -> None:
    how: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler}
    settings = {"window": 500, "history": 4000, "initial": 1000, "trees": 25}
    cases = [(stream, model) for stream in STREAMS for model in MODELS]
    tasks = [(stream, model, seed) for stream, model in cases for seed in SEEDS[model]]
    runs = run_tasks(one_run, tasks, name="policies", **how)
    store.save("policies_runs.csv", runs, **settings)
    means = runs[runs.delay == 0].groupby(["stream", "model", "policy"], sort=False).mean()
    store.save("policies.csv", means.drop(columns=["delay", "seed"]).reset_index(), **settings)
