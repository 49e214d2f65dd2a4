"""Is the change more than chance? These are the papers' detectors.

The ensemble paper's are in `detectors`. They work on the views of a table that `panel` learns, at a
level that `adaptive` sets. The early-warning paper's are in `early_warning`.
"""
