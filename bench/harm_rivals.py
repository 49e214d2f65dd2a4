"""sliceline, whyshift and NannyML on the trials of harm: `python -m bench.harm_rivals`."""

import json
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from analysis.studies import store
from analysis.studies.runner import run_tasks
from bench.peers import python_for
from driftbook.audit.methods import harm_trials as trials
from driftbook.audit.methods.problems import PROBLEMS


def ask(library: str, cases: Iterable[tuple[pd.DataFrame, pd.DataFrame]]) -> list[dict[str, Any]]:
    with TemporaryDirectory() as folder:
        for number, sides in enumerate(cases):
            for name, side in zip(("reference", "current"), sides, strict=True):
                side.reset_index(drop=True).to_parquet(Path(folder, f"{number:03}-{name}"))
        command = [python_for(library), "-W", "ignore", "-m", "bench.peer_harm", library, folder]
        printed = subprocess.check_output(command, cwd=Path(__file__).parents[1])
    return json.loads(printed.splitlines()[-1])


def where(name: str) -> Iterator[dict[str, Any]]:
    cases = list(trials.where_trials(name))
    answers = ask("sliceline", ((case.reference, case.current) for case in cases))
    for case, said in zip(cases, answers, strict=True):
        inside = np.isin(np.arange(len(case.current)), said.pop("rows"))
        yield trials.about(name) | trials.marked(case, said.pop("columns"), inside) | said


def why(name: str) -> Iterator[dict[str, Any]]:
    cases = [] if PROBLEMS[name].amount else list(trials.why_trials(name))
    answers = ask("whyshift", ((case.reference, case.current) for case in cases))
    for number, (case, said) in enumerate(zip(cases, answers, strict=True)):
        yield trials.about(name) | {"trial": number, "planted": case.kind} | said


def unlabelled(name: str) -> Iterator[dict[str, Any]]:
    """With late labels it is fitted again on all of them, so it knows all that we do."""
    table, later = trials.in_time(name), range(trials.KNOWN, trials.PERIODS)
    cases = [(table[table.period < trials.KNOWN], table[table.period >= trials.KNOWN])]
    cases += [(table[table.period < period], table[table.period == period]) for period in later]
    answers = ask("nannyml", cases)
    rows = [(said, three) for said in answers for three in said["periods"]]
    keys = [(labels, period) for labels in trials.LABELS for period in later]
    for (labels, period), (said, three) in zip(keys, rows, strict=True):
        figures = dict(zip(("estimate", "low", "high"), three, strict=True))
        about = {"labels": labels, "period": period, "version": said["version"]}
        yield trials.about(name) | about | figures | {"seconds": said["seconds"]}


if __name__ == "__main__":
    for library in "sliceline", "whyshift", "nannyml":
        python_for(library)
    for study in where, why, unlabelled:
        name = f"harm_{study.__name__}_rivals"
        # One at a time: two LightGBMs that share the cores wait on each other for minutes.
        found = run_tasks(study, [(each,) for each in trials.NAMES], name=name)
        store.save(f"{name}.csv", found)
