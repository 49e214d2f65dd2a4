import pandas as pd
import pytest

from analysis import InputError
from analysis.datasets import load
from driftbook.publishing import capstone
from driftbook.publishing.demo import flights_with_risk


@pytest.fixture(scope="module")
def dealt():
    return capstone.deal(load("flights"), 3)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_a_year_differs_from_the_real_one_only_where_the_truth_says(seed):
    real, (year, truth) = flights_with_risk(load("flights")), capstone.deal(load("flights"), seed)
    changed = (year != real) & (year.notna() | real.notna())
    for each in truth.itertuples():
        during = year.date.between(each.since, each.since + pd.Timedelta(days=16))
        if each.kind == "shift":
            during = (year.date >= each.since) & (year.carrier == each.carrier)
        assert changed[each.column][during].mean() > 0.01
        changed.loc[during, each.column] = False
    assert not changed.any(axis=None) and truth.since.min() > pd.Timestamp("2013-03-31")
    assert truth.equals(capstone.deal(load("flights"), seed)[1])


def test_marks_follow_the_stated_rules(dealt):
    truth = dealt[1]

    def points(diagnosis):
        return capstone.mark(diagnosis, *dealt).points

    assert points(truth) == points(truth.rename(columns=str.upper)[::-1]) == 12
    assert points(truth.assign(since=truth.since + pd.Timedelta(days=3))) == 12
    assert points(truth.assign(since=truth.since + pd.Timedelta(days=4))) == 9
    assert points(truth.assign(carrier="ha")) == 11
    assert points(truth[:3].drop(columns="carrier")) == 9
    assert points(pd.concat([truth, truth[:2]])) == 10  # nothing is found twice


def test_accusing_everything_earns_nothing(dealt):
    every = [(c, k, "2013-07-01") for k, columns in capstone.FAULTS.items() for c in columns]
    assert capstone.mark(pd.DataFrame(every, columns=capstone.FIELDS[:3]), *dealt).points == 0


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"kind": "zero"}, "Did you mean 'zeros'"),
        ({"column": "airtime"}, "Did you mean 'air_time'"),
        ({"carrier": "EV."}, "Did you mean 'EV'"),
        ({"since": "spring"}, "Row 1 needs a date"),
    ],
)
def test_a_slip_of_the_pen_is_refused_in_words(dealt, slip, message):
    with pytest.raises(InputError, match=message):
        capstone.mark(dealt[1].assign(**slip), *dealt)
