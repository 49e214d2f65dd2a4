"""Is a period unusual for this table, or broken? Start at `judging.py`.

`summaries` reduces each time bin to mergeable `histograms`, and `windows` lays them out as past and
current periods. `unusual` sets each column against its `forecasts`. `column_faults`, `mix_ups`,
`joins` and `table_faults` name faults, many by `rate_scans` in a mark. `two_tables` does all this
for a `Pair`, with time bins from `calendars`. `packing` turns summaries into bytes.

Summaries in place of rows follow whylogs; judging them by their own past follows popmon, GATE
(Shankar et al., 2023) and Auto-Validate by-History (Tu et al., 2023).
"""

from driftbook.history.judging import Judgement, judge
from driftbook.history.summaries import ROWS, Kind, Summaries, Values, merged, summarise
from driftbook.history.two_tables import History, judge_pair
from driftbook.history.windows import Finding, Window

__all__ = [
    "ROWS",
    "Finding",
    "History",
    "Judgement",
    "Kind",
    "Summaries",
    "Values",
    "Window",
    "judge",
    "judge_pair",
    "merged",
    "summarise",
]
