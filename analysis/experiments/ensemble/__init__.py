"""The ensemble paper. Start at `grid.py`, which runs the benchmark on each `testbed`.

`metrics`, `ranks` and `model_quality` score it, `printed_tables` sets it beside the paper, and
`claims` judges the result.
"""
