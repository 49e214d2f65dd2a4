import numpy as np
import pandas as pd
import pytest

from analysis.detection.detectors import DETECTORS
from analysis.simulation.scenarios import RELEASED, SCENARIOS
from analysis.studies.ensemble import grid
from analysis.studies.ensemble.metrics import as_released
from analysis.studies.ensemble.testbed import prepare
from analysis.studies.runner import run_tasks
from driftbook.errors import InputError


@pytest.fixture(scope="module")
def stored():
    return grid.stored()


@pytest.fixture(scope="module")
def testbed():
    rng = np.random.default_rng(0)
    features = pd.DataFrame({"row": np.arange(300.0), "size": rng.normal(size=300)})
    return prepare(features, pd.Series(np.where(np.arange(300) == 7, "rare", features["size"] > 0)))


def test_source_and_target_share_no_row_and_training_holds_every_class(testbed):
    source, target = testbed.split(0)
    assert len(source) == len(target) == 99
    assert not set(source.x[:, 0]) & set(target.x[:, 0])
    assert len(testbed.panel.oracle.model.classes_) == 3


def test_a_small_table_is_run_at_the_sizes_it_can_fill(testbed):
    results = grid.benchmark(testbed, sizes=[20, 500], seeds=1, runs=20)
    assert set(results.detection["size"]) == {20}
    assert set(results.detection["shift"]) == set(SCENARIOS)
    with pytest.raises(InputError, match="sizes from 2 to 99"):
        grid.benchmark(testbed, sizes=[500])


def test_the_stored_grid_is_whole(stored):
    detection, sets = stored.detection, len(stored.datasets)
    assert sets >= 20
    assert not detection.duplicated(["dataset", "shift", "size", "seed", "detector"]).any()
    assert detection.p_value.between(0, 1).all()
    assert set(detection["size"]) == set(grid.SIZES)
    smallest = detection[(detection["size"] == 10) & ~detection["shift"].str.contains("only|_samp")]
    assert len(smallest) == sets * 17 * grid.SEEDS * 2 * len(DETECTORS)
    assert len(stored.null) == sets * 2 * grid.NULL_RUNS * len(grid.SIZES) * len(DETECTORS)


def test_stored_levels_are_quantiles_of_the_calibration_runs(stored):
    case = "dataset == 'adult' and size == 500"
    null = stored.null.query(f"{case} and role == 'calibration' and detector == 'BBSDs'").p_value
    levels = stored.detection.query(case).groupby("detector")["level"].unique()
    assert levels["BBSDs"].tolist() == [0.05]
    assert levels["BBSDs (adapt)"].tolist() == pytest.approx([np.quantile(null, 0.05)])


def test_the_released_table_differs_only_where_the_released_code_does(stored):
    both = stored.detection.merge(
        as_released(stored), on=["dataset", "shift", "size", "seed", "detector"], validate="1:1"
    )
    changed = both[both.p_value_x != both.p_value_y]
    assert set(changed[changed.detector != "BBSDh"]["shift"]) == {*RELEASED, "subsampling"}
    assert set(changed[changed["shift"] == "no_shift"].detector) == {"BBSDh"}


@pytest.mark.needs("phoneme")
def test_a_slice_recomputed_from_the_raw_data_matches_every_stored_table(stored):
    fresh = grid.assemble(grid.run_task("phoneme", 3, runs=10))
    for name in grid.FILES:
        # Levels need all 100 null runs, and are checked against the stored runs above.
        new = getattr(fresh, name).drop(columns="level", errors="ignore")
        numbers = list(
            new.columns.intersection(["p_value", "success", "move", "accuracy", "minority"])
        )
        keys = list(new.columns.difference(numbers))
        old = new[keys].merge(getattr(stored, name), how="left")
        assert len(new)
        np.testing.assert_allclose(new[numbers], old[numbers], rtol=1e-6, err_msg=name)


@pytest.mark.needs("phoneme")
def test_the_results_do_not_depend_on_the_number_of_workers(tmp_path):
    tasks = [("phoneme", seed, (10, 40), 2) for seed in range(2)]
    one, two = (
        run_tasks(grid.run_task, tasks, name=str(jobs), jobs=jobs, folder=tmp_path)
        for jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(one.drop(columns="seconds"), two.drop(columns="seconds"))
