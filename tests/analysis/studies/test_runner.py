import subprocess
import sys

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import LocalCluster

from analysis.studies.runner import run_tasks

TASKS = [(seed,) for seed in range(6)]
KILLED = """
import os, pathlib, sys
from analysis.studies.runner import run_tasks
folder = pathlib.Path(sys.argv[1])
def step(i):
    if i == 3 and not (folder / "log").read_text().endswith("!"):
        print("!", end="", file=open(folder / "log", "a"), flush=True)
        os._exit(9)
    print(i, end="", file=open(folder / "log", "a"), flush=True)
    return [{"i": i}]
print(*run_tasks(step, [(i,) for i in range(5)], name="n", folder=folder)["i"])
"""


@pytest.mark.slow
def test_the_result_is_the_same_on_any_workers(tmp_path):
    def draw(seed):
        return [{"seed": seed, "x": np.random.default_rng(seed).random()}]

    alone = run_tasks(draw, TASKS, name="one", folder=tmp_path)
    assert alone["seed"].tolist() == list(range(6))
    pd.testing.assert_frame_equal(
        run_tasks(draw, TASKS, name="two", jobs=2, folder=tmp_path), alone
    )
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        address = cluster.scheduler_address
        spread = run_tasks(draw, TASKS, name="dask", scheduler=address, folder=tmp_path)
    pd.testing.assert_frame_equal(spread, alone)


@pytest.mark.slow
def test_a_killed_run_resumes_with_nothing_lost_or_repeated(tmp_path):
    command = [sys.executable, "-c", KILLED, str(tmp_path)]
    assert subprocess.run(command, capture_output=True).returncode == 9
    assert subprocess.check_output(command, text=True).split() == list("01234")
    assert (tmp_path / "log").read_text() == "012!34"


def test_finished_tasks_are_redone_after_a_change_of_code(tmp_path, monkeypatch):
    def result(value):
        return run_tasks(lambda _: [{"x": value}], TASKS[:1], name="n", folder=tmp_path).x[0]

    assert (result(1), result(2)) == (1, 1)
    monkeypatch.setattr("analysis.studies.runner._code_digest", lambda: "edited")
    assert result(3) == 3


@pytest.mark.slow
def test_a_killed_run_leaves_no_workers(tmp_path):
    script = """
import pathlib, sys, time
from analysis.studies.runner import run_tasks
def step(i):
    print(i, flush=True)
    time.sleep(600)
run_tasks(step, [(0,), (1,)], name="n", jobs=2, folder=pathlib.Path(sys.argv[1]))
"""
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        workers = psutil.Process(run.pid).children()
        run.kill()
        run.wait()
        try:
            run.communicate(timeout=60)  # the pipe stays open while any worker lives
        finally:
            for worker in psutil.wait_procs(workers, timeout=0)[1]:
                worker.kill()
    assert len(workers) >= 2
