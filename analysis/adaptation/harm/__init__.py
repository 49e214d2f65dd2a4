"""Is the model worse? Start at `quality.py`."""

from analysis.adaptation.harm.quality import Harm, Measure, assess

__all__ = ["Harm", "Measure", "assess"]
