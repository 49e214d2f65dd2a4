"""The early-warning paper's figures and findings, against the reconstructed cohort.

The paper reports one simulated term per regime, so a figure is reproduced if it lies within the
spread of our single terms (1.96 standard deviations). Its alarm rates come from 20 repetitions,
so they are reproduced if 20 repetitions at our rate could give them.
"""

from functools import cache
from typing import Any

import pandas as pd
from scipy.stats import betabinom, binom

from analysis.simulation.cohort import FITTED, REGIMES
from analysis.studies import store
from analysis.studies.early_warning import results as term_results
from analysis.studies.early_warning.results import DETECTORS, WHOLE_PSI
from driftbook.audit.claim import Claim, figure, finding
from driftbook.audit.cohort_fit import setup_figures

PAPER = "early-warning"
PAPER_REPETITIONS = 20
ROUNDING = 0.0005
SHIFTED = REGIMES[1:]


def claims() -> list[Claim]:
    printed = store.published("early-warning.csv").itertuples()
    return [*_setup(), *map(_figure, printed), *_detection(), *_priors(), *_updates(), *_rule()]


def coarse_null_chance() -> float:
    """Five or more false alarms in 20, when the bar is the third largest of 40 null draws.

    That is the largest draw at or below their 95th percentile. The share of the null above it is
    Beta(3, 38), whatever the statistic and the sample size.
    """
    return float(betabinom.sf(4, PAPER_REPETITIONS, 3, 38))


_results = cache(term_results.results)


def _values(part: str, measure: str, **where: Any) -> pd.Series:
    runs = _results(part)
    return runs.loc[(runs[list(where)] == pd.Series(where)).all(axis=1), measure]


def _alarms(regime: str, method: str, size: int) -> float:
    return _values("alarms", "alarm", regime=regime, method=method, size=size).mean()


def _prior(measure: str, regime: str, method: str) -> float:
    return _values("priors", measure, regime=regime, method=method).mean()


def _update(measure: str, regime: str, method: str, labels: int = 0) -> float:
    return _values("updates", measure, regime=regime, method=method, labels=labels).mean()


def _gain(regime: str, method: str, labels: int) -> float:
    return _update("precision", regime, method, labels) - _update("precision", regime, "frozen")


def _setup() -> list[Claim]:
    printed = store.published("early-warning-setup.csv")
    ours = setup_figures(FITTED, students=200_000, rng=100)
    rows = [
        (f"{row.measure}, {row.regime}", row.published, value)
        for row, value in zip(printed.itertuples(), ours, strict=True)
    ]
    noise = _values("updates", "precision", regime="none", method="frozen").std()
    rows.append(("noise in one term's precision", 0.01, noise))
    return [
        figure(
            PAPER,
            "five-shifts",
            f"Set-up: {item}",
            published,
            value,
            0,
            "the simulator was tuned to it",
            "fitted",
        )
        for item, published, value in rows
    ]


def _figure(row: Any) -> Claim:
    if row.part == "alarms":
        ours = _alarms(row.regime, row.measure, row.amount)
        ends = binom.interval(0.95, PAPER_REPETITIONS, ours)
        tolerance = abs(ends[int(row.published > ours)] / PAPER_REPETITIONS - ours)
    else:
        where = {"detection": {"size": row.amount}, "priors": {"method": row.method}}.get(
            row.part, {"method": row.method, "labels": row.amount}
        )
        values = _values(row.part, row.measure, regime=row.regime, **where)
        ours, tolerance = values.mean(), 1.96 * values.std() + ROUNDING
    cell = row.item, row.published, ours, tolerance, _reason(row)
    # One term's noise can be most of a small figure. A rate of alarms is judged on its whole scale.
    widest = 0.1 if row.part == "alarms" else max(abs(row.published) / 2, 2 * ROUNDING)
    return figure(PAPER, row.chapter, *cell, widest=widest)


def _reason(row: Any) -> str:
    if row.part == "alarms" and row.measure == "domain classifier":
        return (
            "our test is exact; the paper's null of 40 draws gives this many false alarms in up to"
            f" {coarse_null_chance():.0%} of studies"
        )
    if row.measure == "auc":
        return "our two inflated features, at the published PSIs, overlap too much for this AUC"
    if row.measure == "rate" and row.regime == "concept":
        return "both collapse; ours goes all the way to zero"
    if row.regime in ("covariate", "concept"):
        return "rests on this regime's weights, which we had to guess"
    return ""


def _findings(chapter: str, *rows: tuple[str, bool, str]) -> list[Claim]:
    return [finding(PAPER, chapter, "Finding", *row) for row in rows]


def _detection() -> list[Claim]:
    weakest = min(_alarms(r, d, 250) for r in ("covariate", "concept") for d in DETECTORS)
    hidden = max(_alarms("hidden", detector, 1000) for detector in DETECTORS)
    hardship = max(_alarms("hardship", detector, 1000) for detector in DETECTORS)
    small, large = _alarms("none", "PSI rule", 100), _alarms("none", "PSI rule", 250)
    noise = binom.ppf(0.99, 200, 0.05) / 200
    return _findings(
        "five-shifts",
        ("covariate and concept shift are easy to detect", weakest >= 0.95,
         f"the weakest detector fires in {weakest:.0%} of terms at 250 students"),
        ("no detector sees hidden shift", hidden <= noise,
         f"at most {hidden:.1%} alarms at 1,000 students, at a 5% level"),
        ("PSI's rule needs a large sample", small > 0.05 >= large,
         f"{small:.0%} false alarms at 100 students a side and {large:.1%} at 250; against the"
         f" whole old term, {_alarms('none', WHOLE_PSI, 100):.0%} at 100"),
        ("in the paper's regimes, features that change meaning also change distribution",
         weakest >= 0.95, "they do there, but need not: if only the weight of overdue fees"
         f" changes, which is pure concept shift, there are at most {hardship:.0%} alarms"),
    )  # fmt: skip


def _priors() -> list[Claim]:
    condition = _values("priors", "condition", regime="label", method="hard BBSE").median()
    errors = [_prior("error", "label", method) for method in ("hard BBSE", "EM")]
    bbse = {regime: _prior("rate", regime, "hard BBSE") for regime in ("hidden", "none")}
    spread = _values("priors", "rate", regime="hidden", method="hard BBSE").sem()
    cut = 1 - _prior("error", "hidden", "EM") / _prior("error", "hidden", "frozen")
    collapsed = min(
        _prior("collapsed", r, m) for r in ("covariate", "concept") for m in ("EM", "hard BBSE")
    )
    harm = [_prior("calibration_error", "covariate", method) for method in ("frozen", "EM")]
    return _findings(
        "without-labels",
        ("BBSE at a 0.5 threshold is badly conditioned", errors[0] > 2 * errors[1],
         f"median condition number {condition:.0f}; mean error {errors[0]:.3f}, against"
         f" {errors[1]:.3f} for EM"),
        ("EM does not help much under hidden shift", cut < 0.25,
         f"it removes {cut:z.0%} of the error in the rate"),
        ("BBSE does not help under hidden shift", bbse["hidden"] < bbse["none"] + 2 * spread,
         f"it averages {bbse['hidden']:.1%}, and {bbse['none']:.1%} with no shift; the fall in the"
         " paper's one term is within one term's noise"),
        ("both collapse under covariate and concept shift", collapsed >= 0.95,
         f"in {collapsed:.0%} of terms"),
        ("an unchecked correction is worse than none", harm[1] > harm[0],
         f"calibration error under covariate shift goes from {harm[0]:.3f} to {harm[1]:.3f}"),
    )  # fmt: skip


def _updates() -> list[Claim]:
    left = max(
        _update("calibration_error", r, "intercept", 400)
        / _update("calibration_error", r, "frozen")
        for r in SHIFTED
    )
    recalibrated = max(abs(_gain(r, m, 400)) for r in REGIMES for m in ("intercept", "Platt"))
    recovered = min(_gain(regime, "refit", 1000) for regime in ("covariate", "concept"))
    stacking = max(abs(_gain(r, "stacked", n) - _gain(r, "refit", n))
                   for r in REGIMES for n in (150, 400, 1000, 3000))  # fmt: skip
    short = [-_gain("none", "refit", labels) for labels in (1000, 3000)]
    return _findings(
        "few-labels",
        ("an intercept from 400 labels helps under every shift", left < 1,
         f"at most {left:.0%} of the calibration error remains"),
        ("recalibration never costs precision", recalibrated < ROUNDING,
         f"precision moves by at most {recalibrated:.3f}"),
        ("only a refit recovers ranking", recovered > 0.01 > recalibrated,
         f"1,000 labels add {recovered:.3f} or more to precision when features change meaning"),
        ("with no shift, a refit needs about 3,000 labels to catch up", short[0] > 0.005 > short[1],
         f"its precision is {short[0]:.3f} short at 1,000 labels and {short[1]:.3f} at 3,000"),
        ("stacking changes little", stacking < 0.005,
         f"precision differs from a plain refit by at most {stacking:.3f}"),
    )  # fmt: skip


def _rule() -> list[Claim]:
    def bias(regime: str) -> float:
        rate = _update("rate", regime, "intercept, flagged", 400)
        return rate - _update("true_rate", regime, "frozen")

    none, hardship = (_gain(regime, "refit", 1000) for regime in ("none", "hardship"))
    return [
        *_findings(
            "few-labels",
            ("labelling only flagged students biases the update", abs(bias("covariate")) > 0.005,
             f"the recalibrated rate is off by {bias('covariate'):+.3f} under covariate shift,"
             f" though by {bias('hidden'):+z.3f} under hidden shift"),
        ),
        *_findings(
            "six-weeks",
            ("when no detector fires, a small refit makes things worse", none < 0,
             f"1,000 labels change precision by {none:+.3f} with no shift, but by {hardship:+.3f}"
             " under a concept shift that leaves the features alone"),
        ),
    ]  # fmt: skip
