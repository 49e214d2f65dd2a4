"""The whole check on two tables. Start at `whole_check.py`.

`column_findings` joins the test to the sizes, with words from `changes` and `relations` and plots
from `profiles`. `anomalies` lists what is unusual or broken. `advice` turns the `findings` into a
verdict, and `wording` into text.
"""

from analysis.adaptation.comparison.result import Comparison
from analysis.adaptation.comparison.whole_check import compare
from analysis.adaptation.comparison.wording import as_text

__all__ = ["Comparison", "as_text", "compare"]
