"""The whole check on two tables. Start at `whole_check.py`.

`column_findings` joins the test to the sizes, with words from `changes` and `relations` and plots
from `profiles`. `anomalies` lists what is unusual or broken. `advice` turns the `findings` into a
verdict.
"""

from driftbook.comparison.whole_check import check_pair

__all__ = ["check_pair"]
