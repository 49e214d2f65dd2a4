"""Is the model worse, where, and why? Start at `assessment.py`."""

from analysis.adaptation.harm.assessment import assess
from analysis.adaptation.harm.findings import Cause, Harm, Measure, Part, Segment

__all__ = ["Cause", "Harm", "Measure", "Part", "Segment", "assess"]
