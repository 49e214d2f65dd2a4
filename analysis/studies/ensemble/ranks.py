"""Compare methods over data sets by rank: the Friedman and Nemenyi tests (Demšar, 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
lazy from scikit_posthocs import posthoc_nemenyi_friedman  # brings statsmodels and seaborn with it


@dataclass(frozen=True)
class RankTest:
    """Mean ranks, best first, and whether they differ by more than chance."""

    ranks: pd.Series
    friedman_p: float  # of the hypothesis that all methods are alike
    nemenyi_p: pd.DataFrame  # of each pair being alike, allowing for the number of pairs
    critical_difference: float  # the least gap in mean rank that Nemenyi's test accepts at 5%

    def beats(self, better: str, worse: str) -> bool:
        return bool(self.ranks[worse] - self.ranks[better] > self.critical_difference)


def rank(scores: pd.Series, detectors: Sequence[str]) -> pd.Series:
    """Rank `detectors` wherever all have a score. The highest score is 1, and ties share a rank."""
    wide = scores.unstack("detector")[list(detectors)].dropna()
    return wide.rank(axis=1, ascending=False).stack()


def compare_ranks(scores: pd.DataFrame) -> RankTest:
    """Test a table with a row for each data set and a column of scores for each method."""
    datasets, methods = scores.shape
    ranks = scores.rank(axis=1, ascending=False).mean().sort_values(kind="stable")
    all_tied = (scores.nunique(axis=1) == 1).all()
    friedman_p = 1.0 if all_tied else stats.friedmanchisquare(*scores.to_numpy().T).pvalue
    critical = stats.studentized_range.ppf(0.95, methods, np.inf)
    difference = critical * np.sqrt(methods * (methods + 1) / (12 * datasets))
    nemenyi_p = posthoc_nemenyi_friedman(scores.reset_index(drop=True))
    return RankTest(ranks, float(friedman_p), nemenyi_p, float(difference))
