"""One row of the ledger: a figure or a finding of a paper, beside ours."""

from dataclasses import dataclass, replace

import numpy as np

from driftbook.errors import require_names

STATUSES = ["reproduced", "differs", "inconclusive", "substitute-data", "fitted", "not-run"]


@dataclass(frozen=True)
class Claim:
    """One row of the ledger. A finding in words is published as 1; ours is 1 if it holds.

    `kind` is "finding", "result" or "description".
    """

    paper: str
    chapter: str
    kind: str
    item: str
    published: float
    ours: float
    tolerance: float
    status: str
    reason: str


def figure(
    paper: str,
    chapter: str,
    item: str,
    published: float,
    ours: float,
    tolerance: float,
    reason: str = "",
    status: str | None = None,
    widest: float = np.inf,
) -> Claim:
    """A printed result. Unless `status` is given, it is reproduced if within the tolerance.

    Agreement within a tolerance of more than `widest` is inconclusive.
    """
    if status is None:
        agrees = abs(ours - published) <= tolerance * (1 + 1e-9)
        status = "reproduced" if agrees else "differs"
        reason = "" if agrees else reason or "unexplained"
        if agrees and tolerance > widest:
            status, reason = (
                "inconclusive",
                f"within a tolerance of {tolerance:.2g}, which is too wide to tell",
            )
    require_names([status], STATUSES, "status")
    numbers = float(published), float(ours), float(tolerance)
    return Claim(paper, chapter, "result", item, *numbers, status, reason)


def description(claim: Claim) -> Claim:
    """A claim that only describes the data, or adds up the paper's own numbers."""
    return replace(claim, kind="description")


def finding(
    paper: str,
    chapter: str,
    item: str,
    statement: str,
    holds: bool,
    evidence: str,
    status: str | None = None,
) -> Claim:
    """A statement in words, with the computed evidence for or against it."""
    status = status or ("reproduced" if holds else "differs")
    ours = np.nan if status == "not-run" else float(holds)
    return Claim(paper, chapter, "finding", f"{item}: {statement}", 1, ours, 0, status, evidence)
