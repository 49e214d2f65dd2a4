"""The figures that the severity paper prints, shared by its three topics."""

from collections.abc import Callable, Mapping

import pandas as pd

from analysis.studies import store
from driftbook.audit.claim import Claim, description, figure

PAPER = "severity"


def printed(chapter: str) -> pd.DataFrame:
    """By item: the `value`, and its `rounding`, half a unit of the last printed digit."""
    rows = store.published("severity.csv").query("chapter == @chapter").set_index("item")
    return rows.assign(rounding=0.5 * 10.0 ** -rows["decimals"])


def set_against(
    chapter: str, ours: Mapping[str, float], excuse: Callable[[str], tuple[str, str | None]]
) -> list[Claim]:
    """A claim for every printed figure. `excuse` gives an item's reason and any fixed status."""
    cells = [
        figure(
            PAPER, chapter, str(item), row.value, ours[str(item)], row.rounding, *excuse(str(item))
        )
        for item, row in printed(chapter).iterrows()
    ]
    return [description(c) if c.item.startswith(("Data", "Table 2: rows")) else c for c in cells]
