"""What a history remembers besides its time bins and periods."""

import sqlite3
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from driftbook.tracking.arrivals import Arrivals
from driftbook.tracking.delivery import Delivery, with_names
from driftbook.tracking.history_file import HistoryFile, decoding
from driftbook.tracking.plan import Plan, Settings


@dataclass(frozen=True)
class About:
    settings: Settings = field(default_factory=Settings)
    plan: Plan | None = None
    names: dict[str, dict[int, str]] = field(default_factory=dict)  # of categories, by their keys
    reading: dict[str, Any] = field(default_factory=dict)  # the options that files are read by
    spellings: dict[str, str] = field(default_factory=dict)  # by column, as files have proved them
    arrivals: Arrivals = field(default_factory=Arrivals)

    @classmethod
    def of(cls, history: HistoryFile) -> Self:
        if not (records := history.records("about")):
            if history.records("slots"):
                raise sqlite3.DatabaseError
            return cls()
        with decoding():
            stored = records[0]
            return cls(
                Settings(**stored["settings"]),
                Plan.of(stored["plan"]),
                {column: dict(labels) for column, labels in stored["names"].items()},
                stored.get("reading", {}),
                stored.get("spellings", {}),
                Arrivals(**stored.get("arrivals", {})),
            )

    def save(self, history: HistoryFile) -> None:
        names = {c: list(n.items()) for c, n in self.names.items() if c not in self.settings.ignore}
        history.put("about", 0, asdict(self) | {"names": names})

    @property
    def columns(self) -> list[str]:
        """All that the history has heard of."""
        named = [name for names in self.settings.lists.values() for name in names]
        return named + (self.plan.columns if self.plan else [])

    def updated(self, asked: Mapping[str, Any], reading: Mapping[str, Any]) -> Self:
        """With the options of this run."""
        return replace(
            self,
            settings=self.settings.updated(asked),
            plan=self.plan and self.plan.retyped(asked["categorical"], asked["numeric"]),
            reading=self.reading | {key: value for key, value in reading.items() if value},
        )

    def after(self, delivery: Delivery, spellings: dict[str, str], *, only_outcomes: bool) -> Self:
        if only_outcomes and self.plan:  # its other columns are not the table's
            return replace(self, plan=replace(delivery.plan, kinds=self.plan.kinds))
        rows = int(delivery.summaries.rows.counts.sum()) + delivery.undated
        return replace(
            self,
            plan=delivery.plan,
            names=with_names(self.names, delivery.names),
            spellings=self.spellings | spellings,
            arrivals=replace(self.arrivals, undated=delivery.undated, delivered=rows),
        )

    def retyped(self, before: Self) -> list[str]:
        """The columns whose kinds are no longer as they were."""
        old, new = (about.plan.kinds if about.plan else {} for about in (before, self))
        return [name for name, kind in old.items() if new.get(name) is not kind]
