import numpy as np
import pytest

from analysis.publishing import chapters, standalone
from analysis.simulation import random_tables


@pytest.mark.chapter
def test_the_chapter_runs_on_two_other_files(tmp_path):
    series = random_tables.series(400, np.random.default_rng(0), memory=0.3)
    series.columns = ["flow", "heat", "load", "hour"]
    paths = {name: tmp_path / f"{name}.csv" for name in ("reference_path", "current_path")}
    series[:250].to_csv(paths["reference_path"], index=False)
    series[250:].eval("heat = heat + 2").to_csv(paths["current_path"], index=False)
    page = standalone.page(chapters.run("trusted-test", paths | {"time_column": "Hour"}))
    assert "1 of 3 columns changed" in page and "heat" in page
    assert "a join has gone wrong" not in page
