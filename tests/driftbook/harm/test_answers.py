"""Worse, no worse or cannot tell, for each kind of prediction."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

from analysis import Comparison, InputError, compare, track
from driftbook.cli import main
from driftbook.harm import assess
from driftbook.tables.pairing import pair

CLASSES = np.array(["cat", "cow", "dog"])
CHANCES = [f"p_{name}" for name in CLASSES]


def dates(start, days, rows):
    return pd.Timestamp(start) + pd.to_timedelta(np.arange(rows) * days // rows, "D")


def risks(rng, rows, blind=0.0):
    """A calibrated model, but for a share of rows whose scores are noise."""
    x = rng.normal(size=rows)
    p = expit(2.5 * x)
    said = np.where(rng.random(rows) < blind, expit(2.5 * rng.normal(size=rows)), p)
    return pd.DataFrame({"x": x, "p": said, "y": rng.binomial(1, p)})


def amounts(rng, rows, bias=0, noise=1):
    x = rng.normal(size=rows)
    return pd.DataFrame({"x": x, "p": 50 + 5 * x, "y": 50 + 5 * x + rng.normal(bias, noise, rows)})


def animals(rng, rows, blind=0.0):
    chances = softmax(2 * rng.normal(size=(rows, 3)), axis=1)
    y = (rng.random((rows, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    y = np.where(rng.random(rows) < blind, rng.integers(3, size=rows), y)
    return pd.DataFrame(chances, columns=CHANCES).assign(y=CLASSES[y])


def harm(old, new, **roles):
    return assess(pair(old, new, target="y", score="p", **roles), "y", ["p"])


def test_the_three_answers_and_their_advice():
    rng = np.random.default_rng(0)
    cases = {(60, 0.1): "get-labels", (30_000, 0): "none", (3000, 0.4): "retrain"}
    found = [
        compare(risks(rng, n), risks(rng, n, blind), target="y", score="p", ignore=["x"])
        for n, blind in cases
    ]
    assert [each.harm.answer for each in found] == ["cannot tell", "no worse", "worse"]
    assert [each.action for each in found] == list(cases.values())
    assert "Cannot tell" in found[0].verdict and "labelled rows a side" in found[0].harm.summary
    assert found[0].harm.measures[0].possible > 0.05


@pytest.mark.slow
def test_a_loss_that_matters_is_seldom_ruled_out_and_none_is_seldom_found():
    rng = np.random.default_rng(1)
    answers = {
        noise: [
            harm(amounts(rng, 2000), amounts(rng, 2000, noise=noise)).answer for _ in range(100)
        ]
        for noise in (1, 1.1)
    }
    assert answers[1.1].count("no worse") <= 5 and answers[1].count("worse") <= 5
    assert answers[1].count("no worse") > 70


def test_the_labels_asked_for_mostly_settle_it():
    rng = np.random.default_rng(2)
    asked = [
        harm(amounts(rng, 100), amounts(rng, 100)).measures[0].labels_needed for _ in range(30)
    ]
    rows = int(np.median([each for each in asked if each]))
    again = [harm(amounts(rng, rows), amounts(rng, rows)).measures[0].answer for _ in range(60)]
    assert 0.25 < again.count("no worse") / 60 < 0.9


def test_no_errors_in_a_few_rows_prove_nothing():
    table = pd.DataFrame({"y": list("ab") * 20, "p": list("ab") * 20})
    assert harm(table, table).answer == "cannot tell"


@pytest.mark.slow
def test_good_and_bad_days_are_no_loss():
    def month(rng, start):
        table = amounts(rng, 3000, noise=rng.lognormal(0, 0.4, 30).repeat(100))
        return table.assign(day=dates(start, 30, 3000))

    rng = np.random.default_rng(3)
    sides = [(month(rng, "2024-04-01"), month(rng, "2024-05-01")) for _ in range(100)]
    assert sum(harm(*each).answer == "worse" for each in sides) <= 10
    assert sum(harm(*each, independent=True).answer == "worse" for each in sides) > 20


@pytest.mark.parametrize("days", [2, 9])
def test_a_collapse_in_the_last_days_is_found(days):
    rng = np.random.default_rng(days)
    for _ in range(10):
        new = pd.concat([risks(rng, 100 * (30 - days)), risks(rng, 100 * days, blind=1)])
        old, new = (
            risks(rng, 3000).assign(day=dates("2024-04-01", 30, 3000)),
            new.assign(day=dates("2024-05-01", 30, 3000)),
        )
        assert harm(old, new).answer == "worse"


def test_a_late_fall_that_the_whole_hides_is_dated():
    rng = np.random.default_rng(4)
    old = amounts(rng, 6000).assign(day=dates("2024-04-01", 30, 6000))
    new = pd.concat([amounts(rng, 5600, noise=0.9), amounts(rng, 400, noise=1.7)])
    result = compare(old, new.assign(day=dates("2024-05-01", 30, 6000)), target="y", score="p")
    assert "does worse since 2024-05-2" in result.verdict


@pytest.mark.parametrize(
    ("change", "action"), [({"bias": 1}, "recalibrate"), ({"noise": 2}, "retrain")]
)
def test_amounts_have_an_error_a_bias_and_a_spread(change, action):
    rng = np.random.default_rng(5)
    old, new = amounts(rng, 5000), amounts(rng, 5000, **change)
    result, errors = compare(old, new, target="y", score="p"), new.y - new.p
    expected = errors.abs().mean(), errors.mean(), (errors - errors.median()).abs().mean()
    assert [m.current for m in result.harm.measures] == pytest.approx(expected)
    assert result.action == action


def test_a_bias_is_not_recalibrated_while_the_spread_is_in_doubt():
    rng = np.random.default_rng(6)
    result = compare(amounts(rng, 50), amounts(rng, 50, bias=3), target="y", score="p")
    assert (result.harm.answer, result.action) == ("worse", "get-labels")


def test_overconfidence_is_a_loss_though_the_order_and_the_mean_hold():
    rng = np.random.default_rng(7)
    new = risks(rng, 20_000)
    result = compare(risks(rng, 20_000), new.assign(p=expit(10 * new.x)), target="y", score="p")
    assert [m.worse for m in result.harm.measures] == [False, False, True]
    assert result.action == "recalibrate"


@pytest.mark.parametrize(
    "names", [CHANCES, ["Cat chance", "Cow chance", "Dog chance"], ["s1", "s2", "s3"]]
)
def test_a_probability_for_each_class(names):
    rng = np.random.default_rng(8)
    old, new = (animals(rng, 2000, blind).set_axis([*names, "y"], axis=1) for blind in (0, 0.3))
    order = names if names[0] == "s1" else names[::-1]
    found = compare(old, new, target="y", score=order).harm
    assert found.answer == "worse" and ("sorted order" in found.summary) == (names[0] == "s1")
    assert (
        found.measures[0].current == (CLASSES[new[names].to_numpy().argmax(axis=1)] == new.y).mean()
    )
    assert found.measures[1].current == pytest.approx(
        roc_auc_score(new.y, new[names], multi_class="ovr")
    )


def test_scores_that_are_not_the_classes_probabilities_are_refused():
    table = animals(np.random.default_rng(9), 200)
    with pytest.raises(InputError, match="add up to 1"):
        compare(table, table, target="y", score=CHANCES[:2])
    with pytest.raises(InputError, match="3 scores and 2 outcomes"):
        compare(*[table.assign(y=np.arange(200) % 2)] * 2, target="y", score=CHANCES)


def test_the_command_takes_a_score_for_each_class(tmp_path, capsys):
    rng = np.random.default_rng(10)
    for name, blind in ("old", 0), ("new", 0.5):
        animals(rng, 1000, blind).round(4).to_csv(tmp_path / f"{name}.csv", index=False)
    scores = [word for name in CHANCES for word in ("--score", name)]
    files = [str(tmp_path / f"{name}.csv") for name in ("old", "new")]
    assert main(["compare", *files, "--target", "y", "--json", *scores]) == 0
    printed = capsys.readouterr().out
    assert json.loads(printed)["harm"]["answer"] == "worse"
    assert Comparison.from_json(printed).to_json() == printed.strip()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["amounts", "classes", "numbered classes"])
def test_track_measures_as_compare_does_and_says_when_it_is_worse(kind):
    rng = np.random.default_rng(11)
    if kind == "amounts":
        score, old, new = "p", amounts(rng, 9000), amounts(rng, 1000, bias=1, noise=2)
    else:
        score, old, new = CHANCES, animals(rng, 9000), animals(rng, 1000, 0.5)
    if kind == "numbered classes":
        score = ["s1", "s2", "s3"]
        old, new = (side.set_axis([*score, "y"], axis=1) for side in (old, new))
    table = pd.concat([old, new]).assign(day=dates("2024-01-01", 70, 10_000))
    found = track(table, every="week", target="y", score=score)
    last = {name: found.periods[key].iloc[-1] for name, key in found.measures.items()}
    exact = {m.name: m.current for m in compare(old, new, target="y", score=score).harm.measures}
    assert last == pytest.approx(exact, abs=0.005)
    assert (found.periods.model == "worse").tolist() == [False] * 9 + [True]
    assert found.verdict.endswith("The model does worse in 2024-03-04.")
