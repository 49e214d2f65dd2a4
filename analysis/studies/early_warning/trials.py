"""One trial of each early-warning method on a pair of terms. The studies repeat them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from analysis.adaptation.prior import bbse_prior
from analysis.adaptation.refit import anchored_refit, refit
from analysis.adaptation.scores import calibration_error, log_loss, precision_at
from analysis.adaptation.six_weeks import Step, refit_wins, six_week_rule
from analysis.detection.early_warning import domain_test, psi_by_column, score_mmd_test
from analysis.studies.early_warning.terms import UNKNOWN, Term
from driftbook.errors import InputError
from driftbook.harm.label_shift import correct_prior
from driftbook.harm.prior import adjust_prior, em_prior
from driftbook.harm.probabilities import as_probabilities
from driftbook.harm.recalibration import recalibrate

ALPHA = 0.05
FLAG_RATE = 0.15
FEWEST_EVENTS = 4  # so that a held-out quarter has one
UPDATES = ("intercept", "Platt", "refit", "stacked", "anchored")
Record = dict[str, Any]
Rng = int | np.random.Generator


def detectors(old: Term, new: Term, *, rng: Rng = 0) -> Record:
    """The largest PSI, the domain classifier's AUC and p-value, and MMD's p-value."""
    domain = domain_test(old.features, new.features, rng=rng)
    return {
        "psi": psi_by_column(old.features, new.features).max(),
        "auc": domain.statistic,
        "domain_p": domain.p_value,
        "mmd_p": score_mmd_test(old.scores, new.scores, rng=rng).p_value,
    }


def fired(results: Record) -> bool:
    """The six-week rule's alarm: either test, each at 5%."""
    return min(results["domain_p"], results["mmd_p"]) <= ALPHA


def quality(scores: np.ndarray, labels: np.ndarray) -> Record:
    """Calibration error, log loss and (with two classes) precision, on the rows with outcomes."""
    scores, labels = scores[labels != UNKNOWN], labels[labels != UNKNOWN]
    if not len(labels):
        return dict.fromkeys(["calibration_error", "log_loss", "precision"], np.nan)
    return {
        "calibration_error": calibration_error(scores, labels),
        "log_loss": log_loss(scores, labels),
        "precision": precision_at(scores, labels, flag_rate=FLAG_RATE)
        if scores.ndim == 1
        else np.nan,
    }


def prior_corrections(old: Term, new: Term) -> list[Record]:
    """Each correction that uses no new labels; any that `new` has serve only to judge them.

    `error` is the share of rows that the estimate puts in the wrong class, and it has `collapsed`
    if it gives some class under a quarter of its true share. BBSE is left out where undefined.
    """
    expected = as_probabilities(old.scores).mean(axis=0)
    priors = {"EM": em_prior(new.scores, expected)}
    conditions = {}
    for method, soft in (("hard BBSE", False), ("soft BBSE", True)):
        with suppress(InputError):
            estimate = bbse_prior(old.scores, old.labels, new.scores, soft=soft)
            priors[method], conditions[method] = estimate.prior, estimate.condition
    results = [("frozen", as_probabilities(new.scores).mean(axis=0), new.scores, False)]
    results += [(m, p, adjust_prior(new.scores, expected, p), True) for m, p in priors.items()]
    features = {"old_features": old.features, "new_features": new.features}
    for method, extra in (("checked", features), ("checked, scores only", {})):
        fix = correct_prior(old.scores, old.labels, new.scores, **extra)  # type: ignore[arg-type]
        results.append((method, as_probabilities(fix.scores).mean(axis=0), fix.scores, fix.applied))

    known = new.labelled.labels
    truth = np.bincount(known, minlength=len(expected)) / (len(known) or np.nan)
    return [
        {
            "method": method,
            "applied": applied,
            "rate": prior[1],
            "true_rate": truth[1],
            "error": np.abs(prior - truth).sum() / 2,
            "collapsed": bool((prior < truth / 4).any()),
            "condition": conditions.get(method, np.nan),
        }
        | quality(scores, new.labels)
        for method, prior, scores, applied in results
    ]


def update(method: str, sample: Term) -> Callable[[Term], np.ndarray]:
    """Fit one of `UPDATES` to a labelled sample, and return a function that scores a term."""
    if method in ("intercept", "Platt"):
        recalibration = recalibrate(sample.scores, sample.labels, method=method.lower())
        return lambda term: recalibration(term.scores)
    if method == "anchored":
        model = anchored_refit(sample.features, sample.labels, scores=sample.scores)
    else:
        old_scores = {"refit": None, "stacked": sample.scores}[method]
        model = refit(sample.features, sample.labels, scores=old_scores)
    return lambda term: model(term.features, term.scores)


def updates(sample: Term, test: Term, methods: Iterable[str] = UPDATES) -> list[Record]:
    """The quality on `test` of each update that the sample's classes allow."""
    records = []
    for method in methods:
        with suppress(InputError):
            scores = update(method, sample)(test)
            record = {"method": method, "labels": len(sample), "rate": scores.mean()}
            records.append(record | quality(scores, test.labels))
    return records


def flagged(term: Term) -> Term:
    """The rows that the frozen model would send to an adviser, still in random order."""
    return term[term.scores >= np.quantile(term.scores, 1 - FLAG_RATE)]


def decide(sample: Term, *, students: int, alarm: bool, rng: Rng = 0, **beliefs: bool) -> Step:
    """`six_week_rule` on a labelled sample, with the refit's trial run if it is due."""
    evidence: Record = {"students": students, "detector_fired": alarm, "labels": len(sample)}
    evidence |= beliefs
    decision = six_week_rule(**evidence)
    rarer = np.bincount(sample.labels, minlength=2).min()
    if decision.action in ("recalibrate", "trial refit") and rarer < FEWEST_EVENTS:
        return Step("collect labels", f"the rarer outcome has only {rarer} rows so far")
    if decision.action != "trial refit":
        return decision
    won = refit_wins(sample.features, sample.labels, scores=sample.scores, rng=rng)
    return six_week_rule(**evidence, refit_won=won)
