"""What the ensemble paper says in words about its detectors and shifts."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from analysis.detection.detectors import BASE
from analysis.simulation.scenarios import KIND_OF, SHIFT_TYPES
from analysis.studies.ensemble import grid, metrics
from analysis.studies.ensemble.grid import Results
from analysis.studies.ensemble.ranks import RankTest, compare_ranks
from driftbook.audit.claim import Claim, finding
from driftbook.audit.printed_tables import RATE_SIZE, ROUNDING, printed, rebuilt

said = partial(finding, "ensemble", "benchmark")
BEST = "BBSDs+X (adapt)"
BBSD = ["BBSDs", "BBSDh"]
Tests = dict[str, RankTest]


def claims() -> list[Claim]:
    results = grid.stored()
    return [*_ensembles(results), *_ranks(results), *_protocol(results)]


def _ensembles(results: Results) -> list[Claim]:
    accuracy = rebuilt(2, results).unstack("column")
    winners = accuracy.groupby("row").mean().idxmax(axis=1)
    overall = accuracy.groupby("dataset").mean()
    rates = metrics.alarm_rates(results.detection).xs(RATE_SIZE, level="size").unstack("detector")
    behind = [
        f"{member} on {kind}"
        for kind in SHIFT_TYPES
        for member in ("BBSDs", "Test_X")
        if metrics.mean_interval((rates[BEST] - rates[member]).xs(kind, level="kind"))[2] < 0
    ]
    gap, low, high = metrics.mean_interval(overall[BEST] - overall["DC* (adapt)"])
    return [
        said(
            "Section 5.1",
            "BBSDs+X (adapt) is the most accurate detector of Table 2",
            overall.mean().idxmax() == BEST,
            f"Its accuracy over all sizes is {overall[BEST].mean():.3f} against "
            f"{overall.drop(columns=BEST).mean().max():.3f} for the next; it leads at "
            f"{(winners == BEST).sum()} of {len(winners)} sizes.",
        ),
        said(
            "Section 3.6",
            "the ensemble keeps the strengths of both its members",
            not behind,
            f"At 1,000 rows it clearly trails {', '.join(behind) or 'neither, on any shift'}.",
        ),
        said(
            "Section 5.1",
            "DC* (adapt) does about as well as BBSDs+X (adapt)",
            low <= 0 <= high,
            f"Its accuracy is lower by {gap:.3f} (95% interval {low:.3f} to {high:.3f}).",
        ),
    ]


def _leaders(tests: Tests, kinds: list[str], pair: list[str]) -> tuple[bool, str]:
    best = {kind: tests[kind].ranks.index[:2] for kind in kinds}
    evidence = "; ".join(f"{kind}: {a} and {b} rank best" for kind, (a, b) in best.items())
    return all(set(two) == set(pair) for two in best.values()), evidence


def _wins(tests: Tests, kinds: list[str], better: list[str], worse: list[str]) -> tuple[bool, str]:
    won = [tests[kind].beats(a, b) for kind in kinds for a in better for b in worse]
    return all(won), f"Of {len(won)} contests, {' and '.join(better)} win {sum(won)} significantly"


def _friedman(tests: Tests) -> tuple[bool, str]:
    kept = [kind for kind, test in tests.items() if test.friedman_p >= metrics.ALPHA]
    return not kept, f"It rejects for {len(tests) - len(kept)} of {len(tests)} types"


def _overall(tests: Tests) -> tuple[bool, str]:
    ranks = pd.concat([test.ranks for test in tests.values()], axis=1).mean(axis=1)
    features, predictions = ranks.drop(BBSD).mean(), ranks[BBSD].mean()
    return features < predictions, f"Mean rank {features:.2f} against {predictions:.2f}"


def _boundary(tests: Tests) -> tuple[bool, str]:
    test = tests["Adversarial Boundary"]
    ranks = test.ranks[["BBSDs", "Test_X", "DC", "BBSDh"]]
    holds = all(ranks[name] < ranks.DC and test.beats(name, "BBSDh") for name in ranks.index[:2])
    return holds, "Mean ranks: " + ", ".join(f"{name} {rank:.2f}" for name, rank in ranks.items())


STATEMENTS: dict[tuple[str, str], Callable[[Tests], tuple[bool, str]]] = {
    (
        "Section 5.2",
        "detectors of features rank better overall than those of predictions",
    ): _overall,
    ("Section 5.2", "Friedman's test finds a difference on every shift type"): _friedman,
    ("Figure 3", "on Under-sampling, Test_PCA, Test_X and DC beat BBSDs and BBSDh"): partial(
        _wins, kinds=["Under-sampling"], better=["Test_PCA", "Test_X", "DC"], worse=BBSD
    ),
    ("Figure 4", "detectors of predictions are best on prior shift"): partial(
        _leaders, kinds=["Knock-Out", "Only-One"], pair=BBSD
    ),
    ("Figure 4", "DC and Test_X are best on Gaussian noise"): partial(
        _leaders, kinds=["Small Gaussian", "Medium Gaussian"], pair=["DC", "Test_X"]
    ),
    ("Figure 4", "on Boundary, BBSDs and Test_X lead DC and significantly beat BBSDh"): _boundary,
    (
        "Figure 4",
        "on selection bias, tests of features significantly beat tests of predictions",
    ): partial(_wins, kinds=SHIFT_TYPES[-3:], better=["Test_X", "Test_PCA"], worse=BBSD),
}


def _ranks(results: Results) -> list[Claim]:
    ours, theirs = (
        {
            kind: compare_ranks(scores.xs(kind, level="kind").unstack("detector")[BASE])
            for kind in SHIFT_TYPES
        }
        for scores in map(metrics.efficiency, (results.detection, metrics.as_released(results)))
    )
    found = []
    for (item, statement), judge in STATEMENTS.items():
        holds, evidence = judge(ours)
        if not holds:
            verdict = "holds" if judge(theirs)[0] else "still fails"
            evidence += f". With the released code's choices it {verdict}"
        found.append(said(item, statement, holds, f"{evidence}."))
    return found


def _protocol(results: Results) -> list[Claim]:
    def misfit(average_first: bool) -> float:
        ours = rebuilt(9, results, released=True, average_first=average_first)
        return (ours.groupby(["row", "column"]).mean() - printed(9).value).abs().mean()

    # Under that rule a type with one setting scores 0 or 1 on each data set, which fixes the
    # spread. Allow for the rounding of both printed numbers.
    lone = [kind for kind in SHIFT_TYPES if list(KIND_OF.values()).count(kind) == 1]
    cells = printed(9).loc[lone]
    nearest_end = (0.5 - (cells.value - 0.5).abs() - ROUNDING).clip(lower=0)
    impossible = cells.spread + ROUNDING < (nearest_end * (1 - nearest_end)) ** 0.5
    attacks = results.attacks.groupby(["attack", "dataset"])[["success", "move"]].mean()
    success, move = (
        attacks.success.groupby("attack").mean(),
        attacks.move.groupby("attack").median(),
    )
    return [
        said(
            "Section 4.3",
            "a shift counts as detected when the mean p-value of the runs is below the level",
            not impossible.any(),
            f"In Table 9, {impossible.sum()} of {len(cells)} spreads are too small for one verdict "
            f"per data set. Our means fit either way: that rule misses by {misfit(True):.3f} "
            f"on average, and deciding each run alone by {misfit(False):.3f}.",
        ),
        said(
            "Section 4.1",
            "the attacks make the model switch its prediction",
            success[["zoo", "boundary"]].min() > 0.5,
            f"Boundary does on {success.boundary:.0%} of rows, and ZOO on {success.zoo:.0%}.",
        ),
        said(
            "Section 4.1",
            "the attacks change the features only slightly",
            move[["zoo", "boundary"]].max() < 1,
            f"On the median data set a successful ZOO moves a row {move.zoo:.2f} standard "
            f"deviations, and Boundary {move.boundary:.1f} ({move.boundary_released:.1f} as the "
            "released code runs it).",
        ),
    ]
