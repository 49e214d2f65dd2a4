import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from analysis.paths import ROOT
from driftbook.publishing.demo import demo_tables


@pytest.mark.wheel
def test_every_command_works_from_a_wheel_in_a_clean_environment(tmp_path):
    def uv(*arguments):
        command = [sys.executable, "-m", "uv", "--quiet", *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode and "Failed to fetch" in done.stderr:
            pytest.skip("Installing the wheel needs the network.")
        assert done.returncode == 0, done.stderr

    uv("build", "--out-dir", tmp_path / "dist", ROOT)  # the wheel is made from the source archive
    uv("venv", "--python", sys.executable, tmp_path / "env")
    [wheel] = (tmp_path / "dist").glob("*.whl")
    uv("pip", "install", "--python", tmp_path / "env", "-c", ROOT / "requirements.lock", wheel)

    folder = tmp_path / "some other földer"
    folder.mkdir()
    last, this = demo_tables(600)
    last.to_excel(folder / "last.xlsx", index=False)
    this.to_parquet(folder / "this.parquet")
    this.to_csv(folder / "this.csv.gz", index=False)
    (folder / "pandas.py").write_text("raise SystemExit('a file of the user was imported')")
    clean = {"PATH": os.defpath, "HOME": str(tmp_path), "DRIFTBOOK_OFFLINE": "1"}

    def driftbook(line, status=0):
        command = [tmp_path / "env/bin/driftbook", *line.split()]
        done = subprocess.run(command, cwd=folder, env=clean, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout

    carried = {path.name for path in (tmp_path / "env").glob("lib/*/*/analysis/**/*.xz")}
    assert carried == {"flights.csv.xz", "airport_weather.csv.xz"}
    assert "compare" in driftbook("--help")
    assert driftbook("--version").startswith("driftbook 0.")
    assert "current_path" in driftbook("chapters")
    assert "london" in driftbook("data")
    assert "failed" in driftbook("data fetch gas", status=2)
    assert driftbook("data verify airport_weather flights").count("verified") == 2
    assert "Significant drift" in driftbook("compare --demo")
    assert "distance may have changed its unit" in driftbook("track --demo")
    line = "compare last.xlsx this.parquet --json --html report.html --fail-on low"
    assert json.loads(driftbook(line, status=1))["verdict"] in (folder / "report.html").read_text()
    driftbook("run your-data -p path this.csv.gz")
    assert "Split by" in (folder / "your-data.html").read_text()
    assert (folder / "your-data.ipynb").exists()
    driftbook("run primer")  # citations, mathematics, sliders and scikit-learn
    assert "<math" in (folder / "primer.html").read_text()


@pytest.mark.slow
def test_the_detectors_work_where_numba_can_keep_no_cache(tmp_path):
    # Files stand where the cache folders would go, which stops even the superuser.
    copy = tmp_path / "analysis"
    shutil.copytree(ROOT / "analysis", copy, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [copy, *filter(Path.is_dir, copy.rglob("*"))]:
        (folder / "__pycache__").touch()
    script = """
import numpy as np
from analysis.detection import detectors
assert detectors.ks_bonferroni(np.zeros((50, 1)), np.ones((50, 1))) < 1e-9
print(detectors.__file__)
"""
    nowhere = {"HOME": str(copy / "__pycache__")}
    command = [sys.executable, "-c", script]
    assert str(copy) in subprocess.check_output(command, cwd=tmp_path, env=nowhere, text=True)


def test_make_keeps_no_environment_of_an_old_python(tmp_path):
    for name in ("Makefile", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    for old in (tmp_path / "old", tmp_path / ".venv/bin/python"):
        old.write_text("#!/bin/sh\nexit 1\n")  # as an old Python answers the version check
        old.chmod(0o755)
    done = subprocess.run(["make", "book", "PYTHON=./old"], cwd=tmp_path, capture_output=True)
    assert done.returncode and b"Python 3.15 or later" in done.stdout
    assert not (tmp_path / ".venv").exists()
