"""Made-up tables that never drift, each awkward in its own way."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.simulation.streams import autoregression


def correlated(rows: int, columns: int, rng: Generator, correlation: float = 0.5) -> pd.DataFrame:
    """Standard normal columns x0, x1, ..., every pair equally correlated."""
    shared, own = rng.normal(size=(rows, 1)), rng.normal(size=(rows, columns))
    return pd.DataFrame(correlation**0.5 * shared + (1 - correlation) ** 0.5 * own).add_prefix("x")


def mixed(rows: int, rng: Generator, columns: int = 10) -> pd.DataFrame:
    """Correlated columns of which six in ten are normal, and the rest skewed, counts or text."""
    table = correlated(rows, columns, rng)
    for index, name in enumerate(table):
        x = table[name].to_numpy()
        if index % 10 == 6:
            table[name] = np.exp(x)
        elif index % 10 == 7:
            table[name] = np.floor(np.exp(1 + x / 2))
        elif index % 10 >= 8:
            labels = pd.array(list("abcde"), dtype="str")
            table[name] = labels.take(np.digitize(x, [-0.8, 0, 0.6, 1.3]))
    return table


def ragged(rows: int, rng: Generator) -> pd.DataFrame:
    """Gaps, heavy tails, a column of nearly all zeros, a rare flag and many rare categories."""
    return pd.DataFrame(
        {
            "gappy": np.where(rng.random(rows) < 0.3, np.nan, rng.normal(size=rows)),
            "heavy": rng.standard_cauchy(rows),
            "zeros": rng.exponential(size=rows) * (rng.random(rows) < 0.05),
            "flag": rng.random(rows) < 0.01,
            "rating": rng.integers(1, 6, rows),
            "town": [f"t{code}" for code in rng.zipf(1.5, rows).clip(max=200)],
        }
    )


def series(rows: int, rng: Generator, memory: float = 0.8, columns: int = 3) -> pd.DataFrame:
    """Stationary series of unit variance, in which each row keeps `memory` of the one before."""
    table = pd.DataFrame(autoregression(rng.normal(size=(rows, columns)), memory)).add_prefix("x")
    return table.assign(time=np.arange(rows))


def customers(names: np.ndarray, habits: np.ndarray, visits: float, rng: Generator) -> pd.DataFrame:
    """About `visits` rows for each named customer, scattered round that customer's `habits`."""
    who = np.repeat(names, 1 + rng.poisson(visits - 1, len(names)))
    mood = rng.normal(size=habits.shape)  # shared by a customer's rows in this period only
    x = 0.7 * habits[who] + 0.5 * mood[who] + 0.5 * rng.normal(size=(len(who), habits.shape[1]))
    return pd.DataFrame(x).add_prefix("x").assign(customer=who)
