"""How large is the change in each column? Start at `table_grades.py`.

To take chance out, `count_tables` reduces a column to a few counts, `shuffles` permutes them,
`effect` judges them, and `grading` makes the column's row. `subgroups` repeats that in segments.
"""
