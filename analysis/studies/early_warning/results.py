"""The stored early-warning results, and summaries of them with 95% intervals."""

import pandas as pd
from scipy.stats import binomtest

from analysis.detection.early_warning import PSI_ALARM
from analysis.studies import store
from analysis.studies.early_warning.trials import ALPHA

DETECTORS = ["PSI rule", "domain classifier", "MMD on scores"]
WHOLE_PSI = "PSI, whole old term"


def results(part: str) -> pd.DataFrame:
    """The cohort's `detection`, `priors` or `updates`, or its detectors' `alarms`."""
    if part != "alarms":
        return store.load(f"early-warning-{part}.parquet")
    runs = results("detection").set_index(["regime", "repetition", "size"])
    fired = [runs.psi > PSI_ALARM, runs.domain_p <= ALPHA, runs.mmd_p <= ALPHA]
    wide = pd.concat([*fired, runs.psi_whole > PSI_ALARM], axis=1, keys=[*DETECTORS, WHOLE_PSI])
    return wide.reset_index().melt(runs.index.names, var_name="method", value_name="alarm")


def share(events: pd.Series) -> str:
    """How often something happened, with Wilson's interval."""
    low, high = binomtest(int(events.sum()), len(events)).proportion_ci(method="wilson")
    return f"{events.mean():.1%} ({100 * low:.1f}–{100 * high:.1f})"


def average(values: pd.Series) -> str:
    """The mean of many repetitions, and its margin."""
    return f"{values.mean():z.3f} ±{1.96 * values.sem():.3f}"


def grid(runs: pd.DataFrame, rows: str, columns: str, measure: str) -> pd.DataFrame:
    """A table of one measure with intervals, in the order in which its keys first appear."""
    summary = share if runs[measure].dtype == bool else average
    cells = runs.groupby([rows, columns])[measure].agg(summary).unstack()
    return cells.loc[runs[rows].unique(), runs[columns].unique()].rename_axis(rows.capitalize())


def gains(runs: pd.DataFrame, measure: str, over: str = "frozen") -> pd.DataFrame:
    """Each run's `measure` less that of the method `over` on the same term, as `gain`."""
    term = [name for name in ("dataset", "regime", "repetition") if name in runs]
    baseline = runs[runs.method == over].set_index(term)[measure].rename("baseline")
    return runs.join(baseline, on=term).assign(gain=lambda r: r[measure] - r.baseline)
