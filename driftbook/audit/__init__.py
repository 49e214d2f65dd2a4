"""Checks of what the papers and the book say. This is above `analysis`, and no part of the checker.

The `ledger` gathers the `claims`, each a `claim` against a paper's printed figures. `methods`
measures our own methods. `__main__` runs every study behind `data/results`.
"""
