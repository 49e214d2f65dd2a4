"""Random forests compiled with numba, for studies that need millions of predictions or fits.

`oracle` answers for a fitted classifier, and `domain` grows the domain classifier.
"""
