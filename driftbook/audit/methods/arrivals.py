"""Changes in who arrives. Real rows are only chosen and never altered, so no digit gives them away.

A change is the log of each row's relative chance of being chosen.
"""

import numpy as np
from numpy.random import Generator
from scipy.cluster.vq import kmeans2
from scipy.special import ndtri
from scipy.stats import rankdata

from driftbook.errors import require_names

NO_CHANGE = "No change"
ARRIVALS = (
    NO_CHANGE,
    "One column",
    "Many columns",
    "Spread",
    "Relation",
    "Class mix",
    "Cluster mix",
    "Within a cluster",
)
STRENGTH = 0.8  # the standard deviation of the log chances, the same for every kind
CLUSTERS = 4


def log_chances(x: np.ndarray, y: np.ndarray, kind: str, rng: Generator) -> np.ndarray:
    """For rows `x` of the classes `y`. The columns that it rests on are drawn at random."""
    require_names([kind], ARRIVALS, "change")
    scores = ndtri(rankdata(x, axis=0) / (len(x) + 1))
    scores = scores[:, scores.std(axis=0) > 0.3]
    scores = (scores - scores.mean(axis=0)) / scores.std(axis=0)
    # The columns with most values, since a flag has no spread to change.
    values = np.array([len(np.unique(column)) for column in scores.T])
    rich = np.flatnonzero(values >= min(np.sort(values)[-2], 5))
    first, second = scores[:, rng.choice(rich, 2, replace=False)].T
    clusters = kmeans2(scores, CLUSTERS, minit="++", rng=rng)[1]
    inside = clusters == rng.choice(clusters)
    own = scores[inside][:, rich[rng.permutation(len(rich))]]
    own = own[:, (own.std(axis=0) > 0.3).argmax()]
    local = np.zeros(len(x))
    local[inside] = own - own.mean()
    pull = {
        NO_CHANGE: np.zeros(len(x)),
        "One column": first * rng.choice([-1, 1]),
        "Many columns": scores @ rng.standard_normal(scores.shape[1]),
        "Spread": -np.abs(first),
        "Relation": np.tanh(first * second) * rng.choice([-1, 1]),
        "Class mix": -1.0 * (y == np.bincount(y).argmax()),
        "Cluster mix": rng.standard_normal(CLUSTERS)[clusters],
        "Within a cluster": np.tanh(local),
    }[kind]
    return STRENGTH * pull / (pull.std() or 1)


def chosen(logs: np.ndarray, rng: Generator) -> np.ndarray:
    """The rows in the order of their arrival, each once."""
    return np.argsort(np.log(rng.exponential(size=len(logs))) - logs)
