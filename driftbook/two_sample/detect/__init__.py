"""One permutation test of a whole table. Start at `table_test.py`.

`bundles` says which rows are shuffled together. `marginal`, `joint`, `local` and `model` make
features that are blind to a row's side, `surprise` scores them, and `evidence` weighs the scores.
`slow` adds the trends and jumps of columns that are too slow to shuffle.
"""

from driftbook.two_sample.detect.table_test import detect, detect_in_pair

__all__ = ["detect", "detect_in_pair"]
