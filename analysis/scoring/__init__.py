"""How large is the change? Start at `severity.py`.

`distances` and `score` are the severity paper's measures, computed by `presorted`. To take chance
out, `count_tables` reduces a column to a few counts, `shuffles` deals them out again, `effect`
judges them, and `grading` makes the column's row. `subgroups` repeats that within segments.
"""
