"""Is the change more than chance? Start at `detect`, whose answer is in `result.py`.

`monitor` asks the same of a stream. The papers' detectors are in `detectors`, `panel` and
`adaptive` (the ensemble paper), and in `early_warning`.
"""
