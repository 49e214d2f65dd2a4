"""Every period of a table, each judged by those before it. Start at `following.py`.

A `plan` says what is counted of each column, and `times` dates the rows. A `delivery` holds those
counts, with the model's `quality` and the rows' `fingerprints`. `feeding` stores it as `fragments`,
once `matching` has found the rows stored already and `overlaps` has ruled on them. `about` keeps
the rest. `schedule` makes periods of the time bins, `records` keeps a record of each, `training`
measures slow drift, and `arrivals` reports what has not come. The `findings` hold it
all, and `gate` says whether they pass. `reading` takes files a piece at a time, and
`history_opening` locks the `history_file`.
"""
