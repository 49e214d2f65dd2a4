"""The corrections on real tables, with a random forest as the frozen model.

The methods were designed on the simulated cohort. One threshold of the label-shift check, for use
without features, was then set after a failure on adult; `UNSEEN` played no part even in that.
"""

from functools import lru_cache

import numpy as np
lazy from sklearn.ensemble import RandomForestClassifier

from analysis.datasets import load_labelled
from analysis.studies.early_warning import trials
from analysis.studies.early_warning.study import save_parts
from analysis.studies.early_warning.terms import Term
from analysis.studies.early_warning.trials import Record
from analysis.studies.runner import run_tasks, seeded_rng
from driftbook.tables.pairing.encoding import as_matrices

UNSEEN = ("codrna", "electricity", "mozilla4", "phoneme")
DATASETS = ("adult", "Click_prediction_small", "higgs", "jm1", "MagicTelescope", *UNSEEN)
MULTICLASS = ("waveform_5000", "JapaneseVowels")
# Spreads added to the forest's two most important columns; the larger pair is the cohort's.
INFLATIONS = {"slightly inflated": (0.375, 0.1875), "inflated": (1.5, 0.75)}
REPETITIONS = 200
TRAINING_ROWS, TERM_ROWS, LABELS = 1500, 1500, 400


@lru_cache(maxsize=1)
def versions(name: str) -> dict[str, Term]:
    """The rows that the forest has not seen, as they are and with each inflation."""
    table, outcome = load_labelled(name)
    rows = seeded_rng("rows", name).permutation(len(table))[
        :20_000
    ]  # some tables are in time order
    table, outcome = table.iloc[rows], outcome.iloc[rows]
    training, unseen, names = as_matrices(table.iloc[:TRAINING_ROWS], table.iloc[TRAINING_ROWS:])
    # Commonest class first, so that class 1 of a two-class table is the rare event.
    codes = outcome.map({value: i for i, value in enumerate(outcome.value_counts().index)})
    known, labels = np.split(codes.to_numpy(int), [TRAINING_ROWS])
    forest = RandomForestClassifier(min_samples_leaf=5, random_state=0).fit(training, known)

    measured = np.array([len(np.unique(column)) > 2 for column in training.T])
    columns = np.argsort(-forest.feature_importances_ * measured)[:2]
    towards_commonest = np.sign(training[known == 0].mean(axis=0) - training.mean(axis=0))
    step = (towards_commonest * training.std(axis=0))[columns]
    terms = {}
    for regime, spreads in {"none": (0, 0), **INFLATIONS}.items():
        features = unseen.copy()
        features[:, columns] += step * spreads
        scores = forest.predict_proba(features).clip(1e-3)  # one 0 would swamp a log loss
        scores /= scores.sum(axis=1, keepdims=True)
        scores = scores if name in MULTICLASS else scores[:, 1]
        terms[regime] = Term(features, scores, labels, tuple(names))
    return terms


def repetition(name: str, number: int) -> list[Record]:
    """One trial: split the unseen rows in two, and try each correction on the newer part.

    That part is left alone, and is also shifted in three ways. As at the college, a part is called
    a term.
    """
    terms, rng = versions(name), seeded_rng("real", name, number)
    labels = terms["none"].labels
    before, after = np.split(rng.permutation(len(labels)), [TERM_ROWS])
    # Label shift, by rejection sampling: each class is admitted at a random rate of its own.
    odds = np.exp(rng.normal(0, 0.5, labels.max() + 1))
    admitted = after[rng.random(len(after)) < (odds / odds.max())[labels[after]]]
    new_terms = {regime: term[after[:TERM_ROWS]] for regime, term in terms.items()}
    new_terms["label"] = terms["none"][admitted[:TERM_ROWS]]
    records = []
    for regime, new in new_terms.items():
        key = {"dataset": name, "regime": regime, "repetition": number}
        found = trials.prior_corrections(terms["none"][before], new)
        records += [key | {"part": "priors"} | row for row in found]
        # Paired differences in log loss are steady, so a quarter of the repetitions is enough.
        if number < REPETITIONS // 4 and name in DATASETS:
            sample, test = new[:LABELS], new[LABELS:]
            frozen = {"method": "frozen", "labels": 0} | trials.quality(test.scores, test.labels)
            found = [frozen, *trials.updates(sample, test)]
            records += [key | {"part": "updates"} | row for row in found]
    return records


def run(jobs: int, scheduler: str | None) -> None:
    tasks = [(name, number) for name in DATASETS + MULTICLASS for number in range(REPETITIONS)]
    results = run_tasks(repetition, tasks, name="real-corrections", jobs=jobs, scheduler=scheduler)
    results = results.drop(columns=["rate", "true_rate", "condition", "precision"])
    save_parts("real-corrections", results, term_rows=TERM_ROWS, inflations=INFLATIONS)
