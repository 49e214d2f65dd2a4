"""Watch a stream. Start at `watching.py`.

`windows` keeps old rows as summaries, and `alarms` allows for looking again and again.
"""

from analysis.detection.monitor.watching import Look, Monitor, action_for

__all__ = ["Look", "Monitor", "action_for"]
