"""What is found out about a model. It holds summaries only."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Self

from driftbook.printing import printable

WORSE, NO_WORSE, CANNOT_TELL = "worse", "no worse", "cannot tell"


def gravest(answers: Collection[str]) -> str:
    """One measure that is worse makes the model worse, and one in doubt leaves it in doubt."""
    return next(answer for answer in (WORSE, CANNOT_TELL, NO_WORSE) if answer in answers)


@dataclass(frozen=True)
class Measure:
    """A model's quality on both sides. `low` to `high` is the interval of the change, if any."""

    name: str
    reference: float
    current: float
    low: float | None
    high: float | None
    worse: bool
    answer: str = CANNOT_TELL
    matters: float | None = None  # the smallest loss that "no worse" rules out
    possible: float | None = None  # the largest loss within the interval
    labels_needed: int | None = None  # on each side, to turn "cannot tell" into an answer
    wanders: bool = False  # the doubt is mostly from good and bad blocks of time
    since: str = ""  # if it is of the latest rows alone


@dataclass(frozen=True, repr=False)
class Segment:
    """The rows that have these `values` in these `columns`, and their `share` of the loss."""

    columns: list[str]
    values: list[str]
    rows_reference: int
    rows_current: int
    share: float
    share_of_rows: float  # of the current ones with an outcome
    measure: Measure

    def __repr__(self) -> str:
        pairs = zip(self.columns, self.values, strict=True)
        return printable(" and ".join(f"{column} is {value}" for column, value in pairs))


@dataclass(frozen=True)
class Part:
    """Some of a rise in the mean loss, with its interval."""

    name: str
    size: float
    low: float
    high: float


@dataclass(frozen=True)
class Cause:
    """The rise in a mean `loss`, as `arrivals` plus `outcomes`. `columns` add up to `arrivals`.

    `kind` is "arrivals", "outcomes", "both" or "unclear".
    """

    kind: str
    loss: str
    reference: float
    current: float
    arrivals: Part
    outcomes: Part
    columns: list[Part]


@dataclass(frozen=True)
class Harm:
    """`basis` is "measured" on current labels, "estimated" without them, or "unknown"."""

    basis: str
    summary: str
    measures: list[Measure] = field(default_factory=list)
    label_shift: bool = False
    answer: str = CANNOT_TELL
    where: list[Segment] = field(default_factory=list)
    by: list[Segment] = field(default_factory=list)
    why: Cause | None = None
    harmless: list[str] = field(default_factory=list)  # of the columns that drifted

    @property
    def hurt(self) -> list[Segment]:
        """The segments in which the model is worse, whether found or asked for."""
        asked = [segment for segment in self.by if segment.measure.worse]
        if self.answer == WORSE and asked == self.by:  # a loss in all of them locates nothing
            asked = []
        return list({repr(segment): segment for segment in [*self.where, *asked]}.values())

    @property
    def worse_anywhere(self) -> bool:
        return self.answer == WORSE or bool(self.hurt)

    @classmethod
    def of(cls, saved: dict[str, Any]) -> Self:
        """From JSON. Before there were three answers, only "worse" had been shown."""

        def measure(fields: dict[str, Any]) -> Measure:
            shown = fields["worse"] and saved["basis"] == "measured"
            return Measure(**(fields | {"answer": WORSE} if shown else fields))

        parts: dict[str, Any] = {"measures": list(map(measure, saved["measures"]))}
        for key in "where", "by":
            parts[key] = [
                Segment(**each | {"measure": measure(each["measure"])})
                for each in saved.get(key, ())
            ]
        if why := saved.get("why"):
            halves = {key: Part(**why[key]) for key in ("arrivals", "outcomes")}
            parts["why"] = Cause(**why | halves | {"columns": [Part(**c) for c in why["columns"]]})
        if any(each.answer == WORSE for each in parts["measures"]):
            parts["answer"] = WORSE
        return cls(**saved | parts)
