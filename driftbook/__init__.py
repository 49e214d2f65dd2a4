"""Driftbook's checker: has a table drifted, is it broken, and is the model worse?

`compare` checks two tables, `track` every period of one, and `Monitor` a stream. They rest on
`tables`, `two_sample`, `history` and `harm`, in that order, and `report` gives their answers.

The checker never imports `analysis`, the book's package. `audit`, `publishing` and the command
(`cli`, `commands`) sit above both.
"""

# Lazy, so that `driftbook --help` does not wait for pandas.
lazy from driftbook.api.comparing import compare
lazy from driftbook.api.tracking import track
lazy from driftbook.errors import InputError
lazy from driftbook.monitor import Monitor
lazy from driftbook.report.comparison import Comparison
lazy from driftbook.report.track import Track
lazy from driftbook.tables.reader import read_table
lazy from driftbook.two_sample.detect import detect
lazy from driftbook.two_sample.detect.result import Detection
lazy from driftbook.two_sample.severity.result import Severity
lazy from driftbook.two_sample.severity.table_grades import severity

__version__ = "0.1.0"
__all__ = [
    "Comparison",
    "Detection",
    "InputError",
    "Monitor",
    "Severity",
    "Track",
    "__version__",
    "compare",
    "detect",
    "read_table",
    "severity",
    "track",
]
