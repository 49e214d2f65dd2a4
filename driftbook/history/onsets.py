"""When a column that never wandered began to differ from its reference."""

import numpy as np

from driftbook.tables.pairing import Column

LATER = 9  # twice the log of how much likelier a late start must be than one at the first row


def time_of_change(column: Column, times: np.ndarray) -> float:
    """A CUSUM estimate of when the current rows, at these `times`, left the reference."""
    if column.categories is None:
        cuts = np.quantile(np.concatenate(column.quantile_sample()), np.linspace(0.1, 0.9, 9))
    else:
        cuts = np.arange(len(column.categories))
    old, new = (np.where(np.isnan(s), 0, 1 + cuts.searchsorted(s)) for s in column.sides)
    before, now = (np.bincount(s, minlength=len(cuts) + 2) / len(s) for s in (old, new))
    newness = np.divide(now, now + before, out=np.zeros_like(now), where=now > 0)
    latest_first = np.argsort(-times, kind="stable")
    excess = newness[new[latest_first]] - newness[old].mean()
    spread = max(newness[old].var(), excess.var())
    evidence = excess.cumsum().clip(0) ** 2 / np.arange(1, len(new) + 1)
    late = evidence.max() - evidence[-1] > LATER * spread
    return float(times[latest_first[evidence.argmax() if late else -1]])
