"""`detect` against the SciPy loops and each library's default check."""

from functools import partial
from typing import Any

import pandas as pd

from analysis import detect
from bench.severity import SHAPES, make_table, scipy_loop
from bench.side_by_side import LIBRARIES, answers
from bench.timing import best_of
from driftbook.audit.methods import rivals

# Rows and columns doubled, to show how the time grows.
GROWTH = [(100_000, 100), (2_000_000, 20)]
PEER_SHAPES = [(2000, 20), (100_000, 50)]


def measure() -> list[dict[str, Any]]:
    rows = []
    for shape in SHAPES + GROWTH:
        for mixed in (False, True) if shape in SHAPES else (False,):
            sides = [make_table(*shape, mixed, seed) for seed in (0, 1)]
            task = "detect, " + ("mixed types and ties" if mixed else "numeric")
            seconds = {"Driftbook": best_of(partial(detect, *sides), 3)}
            if shape in SHAPES:
                seconds["SciPy loop"] = best_of(partial(scipy_loop, *sides), 1)
                seconds["SciPy, KS only"] = best_of(partial(rivals.scipy_loop, *sides), 2)
            if shape in PEER_SHAPES and not mixed:
                seconds |= _peers(sides)
            setting = {"task": task, "size": "{:,} x {}".format(*shape)}
            rows += [setting | {"contender": name, "seconds": s} for name, s in seconds.items()]
    return rows


def _peers(sides: list[pd.DataFrame]) -> dict[str, float]:
    # A small pair goes first, to take imports off the clock.
    pairs = [("warm", sides[0][:500], sides[1][:500]), ("timed", sides[0], sides[1])]
    timed = answers(pairs, checks=1).query("change == 'timed'")
    return timed.groupby("library").seconds.first()[LIBRARIES].to_dict()
