"""What the severity paper says of harm, its policy and its streaming variant, but never runs."""

from analysis.studies import store
from driftbook.audit.claim import Claim, finding
from driftbook.audit.methods.harm_study import by_level
from driftbook.audit.methods.policy_study import compared, held_out
from driftbook.audit.methods.problems import STREAMS
from driftbook.audit.printed_severity import PAPER

# The share of cases losing 3 points or more that each statement allows. With 1,000 rows a side,
# sampling alone gives such a loss in up to a tenth of cases; "typically" is read as "in most".
HARM = {
    "none": ("scores below 0.05 bring no measurable loss of accuracy", 0, 0.1),
    "low": ("scores from 0.05 to 0.1 typically cost under 2 to 3 points", 0, 0.5),
    "significant": ("scores of 0.1 or more go with sharp declines", 0.5, 1),
}


def claims() -> list[Claim]:
    return [*_harm(), *_policy(), _streaming()]


def _harm() -> list[Claim]:
    results = store.load("harm_streams.csv")
    found = []
    for level, (statement, least, most) in HARM.items():
        mean, worst = (by_level(results, score).loc[level] for score in ("score", "worst_score"))
        evidence = (
            f"{mean.over_3:.0%} of {mean.cases:.0f} cases on four streams lost 3 points or more "
            f"(median {mean['median']:.1f}, worst {mean.worst:.0f}); {worst.over_3:.0%} of "
            f"{worst.cases:.0f} when graded by the worst column instead of the mean"
        )
        holds = least <= mean.over_3 <= most
        found.append(finding(PAPER, "harm", "Section 2", statement, holds, evidence))
    return found


def _policy() -> list[Claim]:
    results = compared(store.load("policies.csv"))
    results = results[results.stream.isin(STREAMS)]
    tiers, mapped, frozen = (
        results[results.policy == name] for name in ("paper", "paper-quantile", "never")
    )
    others = held_out().query("policy == 'paper'")
    gas = tiers.share[tiers.stream == "gas"].mean()
    return [
        finding(
            PAPER,
            "retraining",
            "Abstract",
            "the three tiers reduce computation while preserving accuracy",
            tiers.gap.mean() > -1 and tiers.share.mean() < 0.9,
            f"{tiers.gap.mean():+.1f} points against always retraining, in "
            f"{tiers.share.mean():.0%} of its time ({gas:.0%} on the gas sensors); on eight other "
            f"streams, {others.gap.mean():+.1f} points in {others.share.mean():.0%}",
        ),
        finding(
            PAPER,
            "retraining",
            "Section 3.7",
            "a quantile map can delay retraining, though it cannot match it",
            frozen.gap.mean() < mapped.gap.mean() < 0 and mapped.share.mean() < tiers.share.mean(),
            "with a map in place of the update, the tiers stand at "
            f"{mapped.gap.mean():+.1f} points against always retraining in "
            f"{mapped.share.mean():.0%} of its time; a frozen model at {frozen.gap.mean():+.1f}",
        ),
        finding(
            PAPER,
            "retraining",
            "Section 3.7",
            "detection and a quantile map cost less than the ROSE ensemble",
            False,
            "the paper compares orders of growth, not times, and we have not run ROSE",
            "not-run",
        ),
    ]


def _streaming() -> Claim:
    error = store.load("monitor_errors.csv").error.max()
    held = store.load("monitor_memory.csv").groupby("exact").mb.max()
    statement = "the score can be computed from rolling summaries in less memory"
    evidence = f"largest error {error:.4f}; {held[False]:.1f} MB against {held[True]:.1f} MB"
    holds = error < 0.01 and held[False] < held[True]
    return finding(PAPER, "watching", "Section 3.7", statement, holds, evidence)
