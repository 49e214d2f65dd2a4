"""A model trained on the reference, and rows that are not independent."""

import numpy as np
import pytest
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from analysis import InputError, detect
from driftbook.audit.methods import random_tables
from driftbook.audit.methods.false_alarms import batch
from driftbook.two_sample.detect.model import never_saw


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def labelled(rows, rng, columns=5):
    x = random_tables.correlated(rows, columns, rng, 0)
    return x, (x.x0 + x.x1 + rng.normal(size=rows) > 1).to_numpy()


@pytest.mark.slow
@pytest.mark.parametrize(
    "situation",
    [
        "Series, memory 0.8, 300 rows",
        "Customers, all new",
        "Customers, all the same",
        "Customers, half new, fewer visits",
    ],
)
def test_related_rows_fool_the_plain_test_but_not_detect(situation):
    [counts] = batch(situation, seed=99, count=40)
    assert counts["detect"] <= stats.binom.ppf(0.999, 40, 0.05) < counts["scipy_loop"]
    # On 100 other draws the power is 84% for the short series, and 100% for the customers.
    assert counts["power"] >= (29 if situation.startswith("Series") else 36)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(15, class_weight="balanced", min_samples_leaf=2, random_state=0),
        KNeighborsClassifier(15, weights="distance"),
    ],
)
def test_a_model_that_memorised_the_reference_raises_no_false_alarm(model, rng):
    alarms = 0
    for _ in range(40):
        (before, y), (after, _) = labelled(300, rng), labelled(300, rng)
        alarms += detect(before, after, model.fit(before, y), rng=rng, permutations=99).drift
    assert alarms <= stats.binom.ppf(0.999, 40, 0.05)


@pytest.mark.slow
def test_a_model_sharpens_the_test_against_a_change_in_class_mix(rng):
    def sample(share):
        y = rng.random(300) < share
        return rng.normal(size=(300, 40)) + y[:, None] * np.tile([0.4, -0.4], 20), y

    model = LogisticRegression().fit(*sample(0.5))
    pairs = [(sample(0.5)[0], sample(0.37)[0]) for _ in range(30)]
    with_model, without = (
        sum(detect(*pair, m, permutations=199).drift for pair in pairs) for m in (model, None)
    )
    assert with_model > without


@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: make_pipeline(StandardScaler(), m)])
def test_a_forest_shows_whether_it_saw_the_rows(wrap, rng):
    x, y = labelled(800, rng)
    forest = wrap(RandomForestClassifier(random_state=0)).fit(x[:400], y[:400])
    verdicts = [never_saw(forest, r, forest.predict_proba(r)) for r in (x[400:], x[:400], x)]
    assert verdicts == [True, False, False]


@pytest.mark.parametrize("model", [LinearSVC(), LinearRegression(), LogisticRegression()])
@pytest.mark.parametrize("fit_on", [lambda x: x, lambda x: x.to_numpy()])
@pytest.mark.filterwarnings("error")
def test_any_model_gets_the_columns_it_was_fitted_on(model, fit_on, rng):
    (before, y), (after, _) = labelled(200, rng), labelled(200, rng)
    model.fit(fit_on(before), y)
    sides = before.assign(t=range(200)), after.assign(x0=after.x0 + 1, t=range(200))
    assert detect(*sides, model, time="t").drift


def test_a_function_serves_as_a_model_and_anything_else_is_refused(rng):
    before, after = random_tables.correlated(50, 2, rng), random_tables.correlated(50, 2, rng) + 2
    assert detect(before, after, lambda table: np.where(table.x0 > 0, "yes", "no")).drift
    with pytest.raises(InputError, match="fitted estimator"):
        detect(before, after, "forest")


def test_a_wandering_column_does_not_blind_the_others(rng):
    table = random_tables.series(400, rng, memory=0).assign(walk=rng.normal(size=400).cumsum())
    found = detect(table[:200], table[200:].assign(x0=table.x0 + 1), time="time")
    assert found.columns.loc["x0", "drift"]
    assert "slowly" in found.set_aside["walk"]


def test_a_leap_far_beyond_any_wandering_is_seen(rng):
    table = random_tables.series(400, rng).assign(walk=100 + rng.normal(size=400).cumsum())
    found = detect(table[:200], table[200:].assign(walk=table.walk * 100), time="time")
    assert found.columns.loc["walk", "drift"]


@pytest.mark.slow
def test_a_shock_shared_by_each_days_rows_is_not_drift(rng):
    alarms, day = 0, np.repeat(np.arange(80), 40)
    for _ in range(40):
        table = random_tables.correlated(3200, 2, rng).assign(day=day)
        table["x0"] += 0.5 * rng.normal(size=80)[day]
        alarms += detect(table[:1600], table[1600:], time="day", permutations=199).drift
    assert alarms <= stats.binom.ppf(0.999, 40, 0.05)


@pytest.mark.slow
def test_one_column_with_memory_costs_the_others_few_rows(rng):
    found = 0
    for _ in range(20):
        table = random_tables.series(600, rng, 0, columns=9).assign(
            slow=random_tables.series(600, rng, 0.6).x0
        )
        found += detect(table[:300], table[300:].assign(x0=table.x0 + 0.4), time="time").drift
    assert found >= 13
