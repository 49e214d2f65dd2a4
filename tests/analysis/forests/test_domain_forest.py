import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from analysis.forests import domain as domain_forest
from analysis.forests.domain import TREES, target_votes

IS_TARGET = np.arange(240) % 2 == 1


def columns(kind, rng):
    x = rng.normal(0.4 * IS_TARGET[:, None], 1, (240, 9))
    if kind == "tied":
        return x[:, :4].round()
    return np.c_[x[:, :2], x[:, 2:] > 2, np.zeros((240, 16))] if kind == "sparse" else x


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["continuous", "tied", "sparse"])
def test_votes_differ_from_scikit_learns_only_by_the_chance_of_the_trees(kind):
    rng = np.random.default_rng(0)
    train, held_out, trees = columns(kind, rng), columns(kind, rng), 1000
    forest = RandomForestClassifier(trees, random_state=0).fit(train, IS_TARGET)
    each = np.array([tree.predict_proba(held_out)[:, 1] for tree in forest.estimators_])
    ours = [target_votes(train, IS_TARGET, held_out, rng) for _ in range(trees // TREES)]
    errors = (np.mean(ours, axis=0) - each.mean(axis=0)) / np.sqrt(2 * each.var(axis=0) / trees)
    assert np.sqrt(np.mean(errors**2)) < 1.3  # 1 for two scikit-learn forests


def test_the_threshold_lies_midway_between_the_two_samples():
    train, probes = 10.0 * IS_TARGET[:, None], np.array([[4.9], [5.0], [5.1]])
    assert target_votes(train, IS_TARGET, probes, np.random.default_rng(0)).tolist() == [0, 0, 1]


@pytest.mark.parametrize("rows", [domain_forest.MAX_ROWS, domain_forest.MAX_ROWS + 2])
def test_both_sides_of_the_row_limit_separate_what_can_be_separated(rows):
    x = np.arange(rows, dtype=float)[:, None]
    votes = target_votes(x, x[:, 0] >= rows / 2, x[[0, -1]], np.random.default_rng(0))
    assert votes.tolist() == [0, 1]
