import numpy as np
import pytest

from analysis.simulation.cohort import FEATURES, cohort
from analysis.studies.early_warning.terms import from_tables, load_terms
from analysis.studies.early_warning.trials import decide
from driftbook.errors import InputError

OLD, NEW = cohort(1000, rng=1), cohort(300, rng=2)


def test_training_rows_and_the_outcome_stay_out_of_the_terms():
    old, new = from_tables(OLD, NEW, outcome="departed")
    assert (len(old), len(new), old.names) == (500, 300, FEATURES)
    assert new.labels.sum() == NEW.departed.sum()


def test_ignored_columns_are_not_features():
    assert from_tables(OLD, NEW, outcome="departed", ignore=["attendance"])[0].names == FEATURES[1:]


def test_new_outcomes_may_be_partly_or_wholly_unknown():
    partly = NEW.assign(departed=NEW.departed.where(NEW.index < 100))
    assert len(from_tables(OLD, partly, outcome="departed")[1].labelled) == 100
    assert len(from_tables(OLD, NEW[list(FEATURES)], outcome="departed")[1].labelled) == 0


def test_named_outcomes_follow_the_scores_when_there_are_any():
    old, new = (
        t.assign(departed=np.where(t.departed, "left", "stayed"), p=0.9 - 0.2 * t.departed)
        for t in (OLD, NEW)
    )
    assert from_tables(old, new, outcome="departed")[1].labels.mean() < 0.2
    _, term = from_tables(old, new, outcome="departed", score="p")
    assert term.labels.mean() > 0.8 and "p" not in term.names


def test_outcomes_of_one_kind_call_for_more_labels():
    old, _ = from_tables(OLD, NEW, outcome="departed")
    assert decide(old[old.labels == 0], students=1000, alarm=True).action == "collect labels"
    assert decide(old, students=1000, alarm=True).action == "recalibrate"


def test_unusable_terms_are_named():
    with pytest.raises(InputError, match="two outcomes"):
        from_tables(OLD, NEW, outcome="attendance")
    with pytest.raises(InputError, match="that the old one lacks"):
        from_tables(OLD, NEW.assign(departed="left"), outcome="departed")
    with pytest.raises(InputError, match="both old_path and new_path"):
        load_terms("old.csv")
