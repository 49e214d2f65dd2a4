"""The ensemble paper. Start at `grid.py`, which runs the benchmark on each `testbed`.

`metrics` and `ranks` score it, and `model_quality` degrades the model behind BBSD.
"""
