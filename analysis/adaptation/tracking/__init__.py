"""Every period of a table, each judged by those before it. Start at `following.py`.

A `plan` says what is counted of each column, with the model's `quality`, and `feeding` files the
counts by slot. `schedule` makes periods of the slots, `training` measures slow drift, and `records`
keeps a record of each period. The `result` is a `Track`, in the words of `wording`.
`publishing/file_tracking.py` joins these to files.
"""
