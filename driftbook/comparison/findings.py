"""What `compare` finds. It holds summaries only, so all of it may be printed or forwarded."""

from dataclasses import dataclass, field
from typing import Any

from driftbook.harm import Harm


@dataclass(frozen=True)
class ColumnFinding:
    """One column. `p_value` allows for the number of columns; `effect` is the change's size."""

    column: str
    level: str
    drift: bool
    p_value: float
    change: str
    description: str
    suspect: str
    kind: str
    score: float
    effect: float
    effect_low: float
    effect_high: float
    missing_reference: float
    missing_current: float
    unseen_share: float


@dataclass(frozen=True)
class GroupFinding:
    """One value of the `by` column, and the columns that changed within it."""

    group: str
    rows_reference: int
    rows_current: int
    level: str
    columns: list[str]


@dataclass(frozen=True)
class Anomaly:
    """A column that is unusual or, with a `fault`, broken. `since` is empty without dates."""

    column: str
    kind: str
    description: str
    since: str = ""
    fault: str = ""


@dataclass(frozen=True, repr=False)
class Findings:
    """A verdict on two tables, the evidence for it, and what to do next."""

    verdict: str
    level: str
    drift: bool
    p_value: float
    alpha: float
    names: list[str]
    rows: list[int]
    columns: list[ColumnFinding]
    set_aside: dict[str, str]
    undecided: list[str]
    broken: dict[str, str]
    notes: list[str]
    by: str | None = None
    groups: list[GroupFinding] = field(default_factory=list)
    harm: Harm | None = None
    action: str = "none"
    advice: list[str] = field(default_factory=list)
    blind_spots: list[str] = field(default_factory=list)
    plots: dict[str, Any] = field(default_factory=dict)
    unusual: list[str] = field(default_factory=list)
    anomalies: list[Anomaly] = field(default_factory=list)
    past: str = ""  # the periods that `unusual` rests on; empty if it could not be judged
    differences: dict[str, str] = field(default_factory=dict)  # large, but `undecided`

    @property
    def changed(self) -> list[ColumnFinding]:
        """The columns that drifted, most severe first."""
        return [column for column in self.columns if column.drift]

    @property
    def steady(self) -> list[str]:
        """The names of the columns that were tested and showed no change."""
        noted = {*self.undecided, *self.unusual, *self.broken}
        return [c.column for c in self.columns if not c.drift and c.column not in noted]

    @property
    def tested(self) -> bool:
        """Whether any column could have been found to have moved."""
        return any(column.column not in self.undecided for column in self.columns)
