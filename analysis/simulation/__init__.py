"""Made-up data whose truth is known. Start at `cohort.py`, the college behind `demo`.

`shifts` and `attacks` change a table, in the settings of `scenarios`, and `arrivals` only chooses
among its rows. `random_tables` and `streams` never drift. `kernel_problems` are the usual trials of
kernel tests, and `incidents` break one period of a real table.
"""
