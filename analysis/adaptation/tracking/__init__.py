"""Every period of a table, each judged by those before it. Start at `following.py`.

A `plan` says what is counted of each column, and `times` dates the rows. A `delivery` holds those
counts, with the model's `quality` and the rows' `fingerprints`. `feeding` stores it as `fragments`,
once `matching` has found the rows stored already and `overlaps` has ruled on them. `about` keeps
the rest. `schedule` makes periods of the slots, `records` keeps a record of each, `training`
measures slow drift, and `arrivals` reports what has not come. The `result` is a `Track`, in the
words of `wording`, and `gate` says whether it passes. `publishing/file_tracking.py` joins these to
files.
"""
