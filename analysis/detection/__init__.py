"""Is the change more than chance? Start at `detect`, whose answer is in `result.py`.

`history` asks whether it is unusual for this table, or a fault. `monitor` asks both of a stream.
The papers' detectors are in `detectors`, `panel` and `adaptive`, and in `early_warning`.
"""
