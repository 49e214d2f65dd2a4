"""Divergences between histograms, along the last axis of their arrays."""

import math

import numpy as np

SMOOTHING = 1e-10  # added to each bin's share, so that it does not depend on the column's unit


def shares(counts: np.ndarray) -> np.ndarray:
    """Counts as shares of their last axis; all zeros stay zeros."""
    return counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)


def smoothed_shares(counts: np.ndarray) -> np.ndarray:
    """Shares of the bins that either sample occupies, none of them exactly zero."""
    return shares(shares(counts[:, counts.any(axis=0)]) + SMOOTHING)


def js_of_shares(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """Jensen-Shannon divergence in bits between probability vectors, along the last axis."""
    return np.maximum(js_terms(p, q).sum(axis=-1), 0)


def js_terms(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """What each bin adds to the Jensen-Shannon divergence."""
    middle = np.maximum((p + q) / 2, 1e-30)
    return (log_ratio_terms(p, middle) + log_ratio_terms(q, middle)) / math.log(4)


def log_ratio_terms(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """p log(p / q), where a `p` below 0 counts as 0. It is several times quicker than SciPy's."""
    p = np.maximum(p, 1e-30)
    terms = p / q
    return np.multiply(np.log(terms, out=terms), p, out=terms)
