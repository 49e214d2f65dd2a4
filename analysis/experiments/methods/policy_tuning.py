"""How the default policy's `rehearsal` was chosen, and how the policy does on unseen tables."""

from typing import Any

import pandas as pd

from analysis.adaptation.default_policy import Default
from analysis.experiments import store
from analysis.experiments.methods.policy_study import (
    MODELS,
    STREAMS,
    load_stream,
    make_model,
    summary,
)
from analysis.experiments.replay import replay, replay_each
from analysis.experiments.runner import run_tasks
from analysis.simulation.streams import DRIFTS, drifting

REHEARSALS = (0, 1, 2, 4)  # 0 is the policy as it was before it met a real stream
DESIGN_TABLES = ("MagicTelescope", "JapaneseVowels", "codrna", "artificial_characters")
UNSEEN_TABLES = ("optdigits", "phoneme")


def stream_of(name: str) -> tuple[Any, Any, int]:
    """Features, labels and window size for a real stream, or for a made one named `table: kind`."""
    table, _, kind = name.partition(": ")
    features, labels = load_stream(table)
    if not kind:
        return features, labels, 500
    rows = min(len(labels), 10_000)
    made = drifting(features.to_numpy(float), labels, kind, rows=rows, rng=DRIFTS.index(kind))
    return *made, rows // 33


def rehearsals(stream: str, model: str) -> list[dict]:
    features, labels, window = stream_of(stream)
    records = []
    for amount in REHEARSALS:
        policy = Default(rehearsal=amount)
        accuracy = replay(features, labels, make_model(model), policy, window=window).accuracy
        records.append(
            {"stream": stream, "model": model, "rehearsal": amount, "accuracy": accuracy}
        )
    return records


def unseen(stream: str, model: str) -> pd.DataFrame:
    features, labels, window = stream_of(stream)
    names = ["never", "always", "every-3", "every-4", "every-6", "always-incremental", "default"]
    replays = replay_each(features, labels, make_model(model), names, window=window)
    return summary(replays).assign(stream=stream, model=model)


def left_out(results: pd.DataFrame) -> pd.DataFrame:
    """Each real stream's accuracy under the setting that did best on the other three."""
    accuracy = results[results.stream.isin(STREAMS)].pivot_table("accuracy", "stream", "rehearsal")
    chosen = {stream: accuracy.drop(stream).mean().idxmax() for stream in STREAMS}
    scored = [accuracy.loc[stream, amount] for stream, amount in chosen.items()]
    return pd.DataFrame({"rehearsal": chosen, "accuracy": pd.Series(scored, STREAMS)})


def strict_gap() -> float:
    """Points of accuracy against always retraining, with no setting chosen on the scored stream."""
    runs = store.load("policies_runs.csv").query("policy == 'always' and delay == 0 and seed == 0")
    chosen = left_out(store.load("policies_tuning.csv"))
    return 100 * (chosen.accuracy.mean() - runs.accuracy.mean())


def run(jobs: int = 1, scheduler: str | None = None) -> None:
    how: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler}
    tasks = [(f"{table}: {kind}", "linear") for table in DESIGN_TABLES for kind in DRIFTS]
    tasks += [(stream, model) for stream in STREAMS for model in MODELS]
    store.save("policies_tuning.csv", run_tasks(rehearsals, tasks, name="policy-tuning", **how))
    tasks = [(f"{t}: {kind}", model) for t in UNSEEN_TABLES for kind in DRIFTS for model in MODELS]
    store.save("policies_unseen.csv", run_tasks(unseen, tasks, name="policy-unseen", **how))
