"""Made-up data whose truth is known. Start at `cohort.py`, the college behind `demo`.

`shifts` and `attacks` change a table, in the settings of `scenarios`. `random_tables`
never drift, and `streams` do. `incidents` break one period of a real table.
"""
