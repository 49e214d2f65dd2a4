"""The book's public data. Start at `sources.py`, the register of `data/sources.toml`.

`loading` reads and verifies a source, and calls `downloads` for one that is not on this machine.
`released` parses the one source that is published as a page.
"""

from analysis.datasets.loading import load, load_labelled, read
from analysis.datasets.sources import SOURCES

__all__ = ["SOURCES", "load", "load_labelled", "read"]
