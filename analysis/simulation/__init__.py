"""Made-up data whose truth is known. Start at `cohort.py`, a simulated college.

`shifts` and `attacks` change a table, in the settings of `scenarios`. `streams` never drift.
"""
