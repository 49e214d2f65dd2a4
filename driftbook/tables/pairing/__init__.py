"""Two tables as one `Pair`, which every check takes. Start at `pairs.py`.

`columns` types both sides alike and `roles` decides what each column is for. `dependence` and
`copies` say which rows are independent, `periods` cuts one table in two, `encoding` makes matrices
for models, and `privacy` says which values a report may name.
"""

from driftbook.tables.pairing.columns import (
    Column,
    Sides,
    as_moments,
    as_numbers,
    codes,
    holds_dates,
)
from driftbook.tables.pairing.pairs import Pair, as_frame, as_times, pair
from driftbook.tables.pairing.roles import Aside, Roles

__all__ = [
    "Aside",
    "Column",
    "Pair",
    "Roles",
    "Sides",
    "as_frame",
    "as_moments",
    "as_numbers",
    "as_times",
    "codes",
    "holds_dates",
    "pair",
]
