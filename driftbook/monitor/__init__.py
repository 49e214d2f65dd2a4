"""Watch a stream. Start at `watching.py`.

`intake` turns batches into numbers, `windows` keeps old rows as summaries, and `alarms` allows for
looking again and again. `past` asks `history` what is broken or unusual; `saving` keeps it all.
"""

from driftbook.monitor.saving import Monitor
from driftbook.monitor.watching import Look

__all__ = ["Look", "Monitor"]
