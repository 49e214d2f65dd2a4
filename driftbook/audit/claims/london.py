"""The London housing case study: Tables 7 and 8, and what chance alone would give."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import binom

from analysis.datasets import load
from analysis.scoring.score import paper_score
from analysis.studies.case_studies import count_levels, shuffled_scores
from driftbook.audit.claim import Claim, finding
from driftbook.audit.printed_severity import PAPER, printed, set_against
from driftbook.two_sample import divergences
from driftbook.two_sample.levels import LEVELS, level_of
from driftbook.two_sample.score import combine
from driftbook.two_sample.severity.table_grades import severity

found = partial(finding, PAPER, "london")


def claims() -> list[Claim]:
    homes = load("london")
    year, price = homes.date.str[:4].astype(int), homes.average_price
    ours = {
        "Data: rows": len(homes),
        "Data: first year": year.min(),
        "Data: last year": year.max(),
        "Data: areas": homes.area.nunique(),
        "Data: mean price": price.mean(),
        "Data: standard deviation of price": price.std(),
        "Data: largest price, millions": price.max() / 1e6,
        "Data: mean houses sold": homes.houses_sold.mean(),
        "Data: most houses sold, thousands": homes.houses_sold.max() / 1e3,
        "Data: mean crimes": homes.no_of_crimes.mean(),
        "Data: standard deviation of crimes": homes.no_of_crimes.std(),
        "Data: mean borough flag": homes.borough_flag.mean(),
    }
    for later in (2011, 2012, 2015):
        parts = _as_printed(price[year == 2010], price[year == later])
        ours |= {f"Table 7: 2010 v {later}, {name}": value for name, value in parts.items()}
    old, new = (homes.loc[year == y, ["date", "area", "average_price"]] for y in (2010, 2011))
    areas = {
        area: (rows.average_price, new.average_price[new.area == area])
        for area, rows in old.groupby("area")
    }
    scores = pd.Series({area: paper_score(*sides).score for area, sides in areas.items()})
    named = [item[9:] for item in printed("london").index if item[9:].lower() in scores]
    ours |= {f"Table 8: {area}": scores[area.lower()] for area in named}
    ours |= {f"Table 8: areas {level}": count for level, count in count_levels(scores).items()}

    horizons = [ours[f"Table 7: 2010 v {later}, score"] for later in (2011, 2012, 2015)]
    ranked = scores.sort_values(ascending=False).index
    extremes = [*ranked[:3], *ranked[-3:]]
    rng = np.random.default_rng(0)
    by_chance = sum((shuffled_scores(*sides, 2000, rng) >= 0.1).mean() for sides in areas.values())
    graded = [severity(old, new, by="area", time=t, independent=True) for t in (None, "date")]
    confirmed = [(found.groups["level"] != "none").sum() for found in graded]  # type: ignore[index]
    alone = (graded[0].groups.p_alone <= 0.05).sum()  # type: ignore[union-attr]
    return [
        *map(_with_formula, set_against("london", ours, lambda _: ("", None))),
        found(
            "Table 7",
            "one, two and five years on are none, low and significant",
            tuple(map(level_of, horizons)) == LEVELS,
            "scores " + ", ".join(f"{score:.4f}" for score in horizons),
        ),
        found(
            "Table 8",
            "these are the three strongest and three weakest areas",
            extremes == [area.lower() for area in named],
            "ours, in order: " + ", ".join(extremes),
        ),
        found(
            "Text",
            "Tables 7 and 8 use the thresholds in Table 7's caption, 0.05 and 0.15",
            (scores >= 0.15).sum() == printed("london").value["Table 8: areas significant"],
            f"0.15 makes {(scores >= 0.15).sum()} areas significant; Table 8 needs 0.1",
        ),
        found(
            "Text",
            "almost every area has significant drift",
            confirmed[0] > len(scores) / 2,
            f"shuffled months alone make {by_chance:.1f} of {len(scores)} areas significant; "
            f"{confirmed[0]} stand out from chance, and {confirmed[1]} once months are not "
            "taken as independent. Section 3.4 grants that limited samples make the score unstable",
        ),
        found(
            "Section 3.4",
            "areas drift though the pooled prices look stable",
            binom.sf(alone - 1, len(scores), 0.05) < 0.05,
            f"{alone} of {len(scores)} areas pass a test of their own, against "
            f"{0.05 * len(scores):.1f} expected by chance, if months are taken as independent",
        ),
    ]


def _with_formula(cell: Claim) -> Claim:
    if not (cell.item.startswith("Table 7") and cell.item.endswith(("JS", "score"))):
        return cell
    return replace(
        cell,
        reason="only if densities are smoothed; paper_score smooths shares, "
        "which moves JS in the fourth decimal",
    )


def _as_printed(reference: pd.Series, current: pd.Series) -> dict[str, float]:
    """The paper smooths bin densities, not shares, which moves JS in the fourth decimal."""
    edges = np.histogram_bin_edges(pd.concat([reference, current]), "fd")
    densities = np.array([np.histogram(s, edges, density=True)[0] for s in (reference, current)])
    js = float(divergences.js_of_shares(*divergences.shares(densities + divergences.SMOOTHING)))
    ours = paper_score(reference, current)
    score = combine(ours.ks, ours.wasserstein, js)
    return {"KS": ours.ks, "scaled Wasserstein": ours.wasserstein, "JS": js, "score": score}
