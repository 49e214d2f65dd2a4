"""The stored trials of harm, summed up over the held-out problems beside their rivals."""

import numpy as np
import pandas as pd

from analysis.studies import store
from driftbook.audit.methods.problems import HELD_OUT

OURS = "Driftbook"


def held_out(study: str) -> pd.DataFrame:
    rows = store.load(f"harm_{study}.csv")
    rows = rows[rows.half == HELD_OUT]
    return rows.assign(outcome=np.where(rows.amount, "amounts", "classes"))


def where() -> pd.DataFrame:
    """By method and kind of outcome: how often a segment is named, and the right one first."""
    both = {OURS: held_out("where"), "sliceline": held_out("where_rivals")}
    rows = pd.concat(both, names=["method"]).reset_index("method")
    figures = rows.pivot_table(["named", "right", "right_columns"], ["method", "outcome"], "loss")
    wanted = {"false": ("named", "none"), "mild": ("right", "mild"), "strong": ("right", "strong")}
    wanted["columns"] = "right_columns", "strong"
    return pd.DataFrame({name: figures[key] for name, key in wanted.items()})


def misplaced() -> pd.Series:
    """The median share of a rise in the error rate that is put down to a cause that is absent."""
    ours = held_out("why").query("given == 'classes' and planted != 'both'").dropna()
    both = ours.merge(
        held_out("why_rivals"), on=["problem", "trial", "planted"], suffixes=("", " w")
    )
    rise, errors = both.arrivals + both.outcomes, {}
    for method, end in (OURS, ""), ("whyshift", " w"):
        absent = both[f"outcomes{end}"].where(both.planted == "arrivals", both[f"arrivals{end}"])
        errors[method] = (absent / rise).abs().median()
    return pd.Series(errors)


def unlabelled() -> pd.DataFrame:
    """By when labels come and by problem: coverage, and errors against NannyML's."""
    keys = ["labels", "problem", "period"]
    ours, theirs = (held_out(name).set_index(keys) for name in ("unlabelled", "unlabelled_rivals"))
    actual, frozen = ours.actual, theirs.estimate["stop"].reindex(ours.index.droplevel(0))
    rows = pd.DataFrame(
        {
            "held": actual.between(ours.low, ours.high),
            "their_held": actual.between(theirs.low, theirs.high),
            "width": (ours.high - ours.low) / actual,
            "error": (ours.estimate - actual).abs(),
            "their_error": (theirs.estimate - actual).abs(),
            "frozen_error": np.abs(frozen.to_numpy() - actual),
            "unchanged_error": (ours.unchanged - actual).abs(),
        }
    )
    means = rows.groupby(keys[:2], sort=False).mean()
    return means.assign(
        ratio=means.error / means.their_error, to_frozen=means.error / means.frozen_error
    )
