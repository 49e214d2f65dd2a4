import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from analysis.forests.oracle import Oracle
from analysis.simulation.attacks import ATTACKS, boundary, zoo


@pytest.fixture(scope="module")
def data():
    x, y = make_classification(900, 6, n_informative=4, n_classes=3, random_state=0)
    return x.round(1), y  # rounding puts values on the trees' thresholds


@pytest.fixture(scope="module")
def forest(data):
    return RandomForestClassifier(20, random_state=0).fit(data[0][:300], data[1][:300])


@pytest.fixture(scope="module")
def plane(data):
    return LogisticRegression().fit(data[0], data[1] == 0)


def distance_to(plane, x):
    return np.abs(plane.decision_function(x)) / np.linalg.norm(plane.coef_)


def test_the_compiled_forest_answers_as_scikit_learn_does(data, forest):
    np.testing.assert_array_equal(
        Oracle(forest).probabilities(data[0]), forest.predict_proba(data[0])
    )


@pytest.mark.parametrize("step", [0.01, -0.01, 0.7, -0.7])
def test_compiled_nudges_equal_asking_one_at_a_time(data, forest, step):
    asked = Oracle(make_pipeline(forest)).nudged(data[0], 4, step)
    np.testing.assert_allclose(Oracle(forest).nudged(data[0], 4, step), asked, atol=1e-12)
    assert np.ptp(asked, axis=1).any()


@pytest.mark.parametrize("classes", [2, 3])
def test_a_model_without_probabilities_keeps_its_predictions(data, classes):
    model = LinearSVC().fit(data[0], data[1] % classes)
    np.testing.assert_array_equal(Oracle(model).classes(data[0]), model.predict(data[0]))


@pytest.mark.parametrize("name", ATTACKS)
def test_a_row_moves_only_if_its_prediction_changes(data, forest, name):
    x = data[0][300:500]
    moved = ATTACKS[name](x, Oracle(forest), numeric=5, rng=np.random.default_rng(0))
    fooled = forest.predict(moved) != forest.predict(x)
    assert fooled.any()
    np.testing.assert_array_equal(fooled, (moved != x).any(axis=1))
    np.testing.assert_array_equal(moved[:, 5], x[:, 5])


def test_zoo_crosses_a_nearby_plane_by_a_short_path(data, plane):
    x = data[0][distance_to(plane, data[0]) < 0.5]
    moved = zoo(x, Oracle(plane), numeric=6, rng=np.random.default_rng(0))
    assert (plane.predict(moved) != plane.predict(x)).all()
    assert np.median(np.linalg.norm(moved - x, axis=1) / distance_to(plane, x)) < 2.5


@pytest.mark.slow
def test_boundary_converges_on_the_nearest_point_of_a_plane(data, plane):
    x = data[0][:60]
    moved = boundary(x, Oracle(plane), numeric=6, rng=np.random.default_rng(0), iterations=200)
    excess = np.linalg.norm(moved - x, axis=1) / distance_to(plane, x)
    assert np.median(excess) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("name", ATTACKS)
def test_a_model_that_never_changes_its_mind_leaves_every_row_alone(data, name):
    stubborn = RandomForestClassifier(3).fit(data[0], np.zeros(900))
    moved = ATTACKS[name](data[0][:20], Oracle(stubborn), numeric=6, rng=np.random.default_rng(0))
    np.testing.assert_array_equal(moved, data[0][:20])
