"""How often each level is given: on unchanged columns, and on changes of known size."""

from collections.abc import Callable
from zlib import crc32

import numpy as np
import pandas as pd
from scipy import stats

from analysis.studies import store
from analysis.studies.runner import run_tasks
from driftbook.tables.pairing import Column, Pair
from driftbook.two_sample.severity.table_grades import grade_pair

FILE = "severity_levels.csv"
Draw = Callable[[np.random.Generator, int], np.ndarray]

# A kind whose name ends in "categories" is given to `severity` as codes of categories.
KINDS: dict[str, Draw] = {
    "normal": lambda rng, n: rng.normal(size=n),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n),
    "ties": lambda rng, n: rng.poisson(2, n),
    "95% zeros": lambda rng, n: rng.lognormal(size=n) * (rng.random(n) < 0.05),
    "30% missing": lambda rng, n: np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n)),
    "5 categories": lambda rng, n: rng.integers(5, size=n),
    "many rare categories": lambda rng, n: rng.zipf(1.2, n) % 5000,
}
# The kind of the reference, and the current sample.
CHANGES: dict[str, tuple[str, Draw]] = {
    "0.02 sd shift": ("normal", lambda rng, n: rng.normal(0.02, size=n)),
    "0.3 sd shift": ("normal", lambda rng, n: rng.normal(0.3, size=n)),
    "0.6 sd shift": ("normal", lambda rng, n: rng.normal(0.6, size=n)),
    "1 sd shift": ("normal", lambda rng, n: rng.normal(1, size=n)),
    "doubled spread": ("normal", lambda rng, n: rng.normal(0, 2, n)),
    "a new category": ("5 categories", lambda rng, n: rng.integers(6, size=n)),
}
EQUAL = [(n, n) for n in (5, 12, 25, 50, 100, 200, 500, 2000, 30_000, 1_000_000)]
UNEQUAL = [(2000, 50), (10, 5000)]


def columns_for(case: str, rows: int) -> int:
    """How many independent columns to measure on. A rate near 5% needs the most."""
    most = 400 if case in CHANGES else 1000
    return most if rows <= 10_000 else 200 if rows <= 100_000 else 20


def graded(kind: str, draw: Draw, sizes: tuple[int, int], count: int, seed: int) -> pd.DataFrame:
    """Severity of independent columns, with SciPy's KS p-value on small normal ones."""
    rng = np.random.default_rng(seed)
    names = tuple(map(str, range(5000))) if kind.endswith("categories") else None
    columns = [
        Column(at, KINDS[kind](rng, sizes[0]) * 1.0, draw(rng, sizes[1]) * 1.0, names)
        for at in range(count)
    ]
    table = grade_pair(Pair(columns, {}, sizes, (pd.DataFrame(), pd.DataFrame())), rng=rng).table
    if kind != "normal" or sum(sizes) > 10_000:
        return table.assign(ks_flags=np.nan)
    test = stats.ks_2samp([c.reference for c in columns], [c.current for c in columns], axis=1)
    return table.assign(ks_flags=test.pvalue < 0.05)


def measure(case: str, n: int, m: int) -> pd.DataFrame:
    kind, draw = CHANGES[case] if case in CHANGES else (case, KINDS[case])
    table = graded(kind, draw, (n, m), columns_for(case, n + m), crc32(f"{case} {n} {m}".encode()))
    truth = graded(kind, draw, (400_000, 400_000), 1, 0)["effect"].item() if case in CHANGES else 0
    means = {
        "score": table["score"],
        "chance": table["chance"],
        "effect": table["effect"],
        "covered": (table["effect_low"] <= truth) & (truth <= table["effect_high"]),
        "paper_flags": table["paper_level"] != "none",
        "paper_significant": table["paper_level"] == "significant",
        "flags": table["level"] != "none",
        "significant": table["level"] == "significant",
        "ks_flags": table["ks_flags"],
    }
    setting = {"case": case, "changed": case in CHANGES, "reference_rows": n, "current_rows": m}
    setting |= {"columns": len(table), "true_effect": truth}
    return pd.DataFrame([setting | {name: values.mean() for name, values in means.items()}])


def run(jobs: int, scheduler: str | None) -> None:
    tasks = [(case, *sizes) for case in [*KINDS, *CHANGES] for sizes in EQUAL + UNEQUAL]
    results = run_tasks(measure, tasks, name="severity-levels", jobs=jobs, scheduler=scheduler)
    store.save(FILE, results, seeds="CRC-32 of the case and sizes")
