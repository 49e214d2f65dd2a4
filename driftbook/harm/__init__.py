"""Is the model worse, where, and why? Start at `assessment.py`.

`scored` pairs predictions with outcomes, `measures` rates them, and `chance` gives their intervals.
`where` searches the `bands` of each column, `why` splits the loss, and `unlabelled` estimates it.
`label_shift` checks for new class shares, by `recalibration` and `prior`.
"""

from driftbook.harm.assessment import assess
from driftbook.harm.findings import Cause, Harm, Measure, Part, Segment

__all__ = ["Cause", "Harm", "Measure", "Part", "Segment", "assess"]
