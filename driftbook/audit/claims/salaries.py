"""The salary case study: every figure on a substitute survey, and the paper's own arithmetic."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import anderson_ksamp

from analysis.datasets import load
from analysis.scoring import distances
from analysis.scoring.score import combine_first
from analysis.studies.case_studies import SALARY_CUT, all_scores, ks_p_value, map_trial, mapped
from driftbook.audit.claim import Claim, description, figure, finding
from driftbook.audit.printed_severity import PAPER, printed, set_against
from driftbook.two_sample.levels import LEVELS, level_of
from driftbook.two_sample.score import combine

SUBSTITUTE = "substitute-data"
SENIORITY = ["EN", "EX", "MI", "SE"]
AGAINST_2024 = [f"{year} v 2024" for year in (2023, 2022, 2021)]
SUCCESSIVE = [f"{year} v {year + 1}" for year in (2023, 2022, 2021)]
found = partial(finding, PAPER, "salaries")


def claims() -> list[Claim]:
    survey = load("salaries")
    ours = _figures(survey)
    figures = set_against("salaries", ours, lambda _: ("a different survey", SUBSTITUTE))
    return [*figures, *_arithmetic(), *_contradictions(), *_findings(survey, ours)]


def _pay(survey: pd.DataFrame, year: int, level: str | None = None) -> pd.Series:
    rows = survey[(survey.work_year == year) & (survey.salary_in_usd <= SALARY_CUT)]
    return (rows[rows.experience_level == level] if level else rows).salary_in_usd


def _figures(survey: pd.DataFrame) -> dict[str, float]:
    pay, everyone = partial(_pay, survey), survey.salary_in_usd
    ours = {
        "Data: rows": len(survey),
        "Data: mean salary": everyone.mean(),
        "Data: standard deviation": everyone.std(),
        "Data: smallest salary": everyone.min(),
    }
    for year in range(2020, 2025):
        ours[f"Data: rows in {year}"] = (survey.work_year == year).sum()
        ours[f"Table 2: rows in {year}"] = len(pay(year))
        for level in SENIORITY:
            p_value = ks_p_value(pay(year, level), pay(year + 1, level))
            ours[f"Table 1: {year} v {year + 1}, {level} p-value"] = round(p_value, 6)
    for level in SENIORITY:
        for name, value in _measures(pay(2023, level), pay(2024, level)).items():
            ours[f"Figure 5: {level}, {name}"] = ours[f"Section 3.1: {level}, {name}"] = value
    for years in {*AGAINST_2024, *SUCCESSIVE}:
        for name, value in _measures(pay(int(years[:4])), pay(int(years[-4:]))).items():
            ours |= {f"Table {number}: {years}, {name}": value for number in (2, 3, 5, 6)}
    old, new = pay(2023), pay(2024)
    for when, values in (("before", new), ("after", mapped(old, new, new))):
        ours[f"Table 12: {when}, KS"] = distances.ks(old, values)
        ours[f"Table 12: {when}, Wasserstein"] = distances.wasserstein(old, values)
    return ours | {"Figure 4: KS": distances.ks(old, new)}


def _measures(reference: pd.Series, current: pd.Series) -> dict[str, float]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # SciPy stops at 0.001, and so does the paper
        tails = anderson_ksamp([reference, current]).pvalue
    p_values = {"KS p-value": round(ks_p_value(reference, current), 6), "AD p-value": tails}
    return all_scores(reference, current) | p_values


def _arithmetic() -> list[Claim]:
    """Each printed score from its printed parts. The tolerance adds up their rounding."""
    paper, checks = printed("salaries"), []
    recipes = [
        ("Table 3", SUCCESSIVE, ["KS", "KL", "AD"], "first score"),
        ("Table 5", AGAINST_2024, ["KS", "Wasserstein", "JS"], "second score"),
        ("Table 6", AGAINST_2024, ["KS", "scaled Wasserstein", "JS"], "score"),
    ]
    for table, comparisons, names, score in recipes:
        for years in comparisons:
            parts = paper.loc[[f"{table}: {years}, {name}" for name in names]]
            rows = sum(paper.value[f"Table 2: rows in {year}"] for year in years.split(" v "))
            ours, slack = (
                combine_first(a, b, c, rows) if table == "Table 3" else combine(a, b, c)
                for a, b, c in (parts.value, parts.rounding)
            )
            total = paper.loc[f"{table}: {years}, {score}"]
            item = f"Arithmetic of {table}: {years}"
            checks.append(
                description(
                    figure(PAPER, "salaries", item, total.value, ours, slack + total.rounding)
                )
            )
    return checks


def _contradictions() -> list[Claim]:
    paper = printed("salaries").value
    senior = paper["Table 1: 2020 v 2021, SE p-value"]
    described, compared = paper["Data: rows in 2024"], paper["Table 2: rows in 2024"]
    return [
        found(
            "Text",
            "senior salaries did not drift from 2020 to 2021",
            senior >= 0.05,
            f"its own Table 1 gives p = {senior:g}",
        ),
        found(
            "Text",
            "the rows described are the rows compared",
            described == compared,
            f"{described:,.0f} rows in 2024 become {compared:,.0f} with no filter stated",
        ),
    ]


def _findings(survey: pd.DataFrame, ours: dict[str, float]) -> list[Claim]:
    first = [ours[f"Table 3: {years}, first score"] for years in SUCCESSIVE]
    second = [ours[f"Table 5: {years}, second score"] for years in AGAINST_2024]
    final = [ours[f"Table 6: {years}, score"] for years in AGAINST_2024]
    by_level = pd.Series({level: ours[f"Figure 5: {level}, KS"] for level in SENIORITY})
    rng, old, new = np.random.default_rng(0), _pay(survey, 2023), _pay(survey, 2024)
    trials = pd.DataFrame([map_trial(old, new, len(new), rng) for _ in range(20)]).mean()
    largest = survey.salary_in_usd.max()
    statements = [
        ("Data", "the largest salary exceeds $800,000", largest > 800_000, f"it is {largest:,}"),
        ("Table 3", "every comparison is significant", min(first) >= 0.15, _listed(first)),
        ("Table 5", "every comparison is significant", min(second) >= 0.15, _listed(second)),
        (
            "Table 6",
            "2023, 2022 and 2021 against 2024 are none, low and significant",
            tuple(map(level_of, final)) == LEVELS,
            _listed(final),
        ),
        (
            "Figure 5",
            "entry-level pay moved most and senior pay least",
            (by_level.idxmax(), by_level.idxmin()) == ("EN", "SE"),
            f"KS is largest for {by_level.idxmax()} and smallest for {by_level.idxmin()}",
        ),
        (
            "Table 12",
            "the quantile map brings the two years closer",
            trials["held-out rows"] < trials["no map"],
            f"mean KS {trials['no map']:.3f} with no map, {trials['same rows']:.3f} on the "
            f"rows it was fitted to, {trials['held-out rows']:.3f} on held-out rows",
        ),
    ]
    return [found(*statement, status=SUBSTITUTE) for statement in statements]


def _listed(scores: list[float]) -> str:
    return "scores " + ", ".join(f"{s:,.0f}" if s > 100 else f"{s:.3f}" for s in scores)
