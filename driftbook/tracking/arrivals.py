"""Findings on what has not come: dates for the rows, and outcomes."""

from dataclasses import asdict, dataclass, field, replace
from typing import Self

import numpy as np

from driftbook.history import Finding
from driftbook.tracking.following import SETTLING
from driftbook.tracking.plan import Plan
from driftbook.tracking.records import Record, latest_index, outcome_shares
from driftbook.tracking.schedule import Schedule

LONG_WAIT = {"day": 14, "hour": 14 * 24, "step": 0}  # time bins, while the usual wait is unknown
KEPT_WAITS = 8


@dataclass(frozen=True)
class Arrivals:
    """What a history remembers of its deliveries."""

    undated: int = 0  # rows of the last delivery
    delivered: int = 0
    # In time bins: the end of the last period with outcomes, and how far the rows then ran beyond
    # it.
    labelled_until: int | None = None
    lag: int = 0
    waits: list[int] = field(default_factory=list)  # the lag before each time that more came
    reported: dict[str, str] = field(default_factory=dict)  # each open finding's first period

    def reported_in(
        self, records: list[Record], schedule: Schedule, plan: Plan
    ) -> tuple[Self, list[Record], list[Record]]:
        """What to remember now, the records with these findings, and those of them that are new."""
        now, at = self._with_outcomes(records, schedule), latest_index(records)
        period, found = records[at]["period"], []
        for each in now._no_dates(records, schedule, plan), now._no_outcomes(schedule, plan):
            if each is not None:
                state = "new" if self.reported.get(each.column, period) == period else "continuing"
                found.append(
                    asdict(each) | {"since": plan.calendar.label(each.since), "state": state}
                )
        reported = {each["column"]: period for each in found}
        reported |= {name: first for name, first in self.reported.items() if name in reported}
        others = [each for each in records[at]["findings"] if each["column"] not in reported]
        records = [*records[:at], records[at] | {"findings": others + found}, *records[at + 1 :]]
        news = [each | {"period": period} for each in found if each["state"] == "new"]
        return replace(now, reported=reported), records, news

    def _with_outcomes(self, records: list[Record], schedule: Schedule) -> Self:
        shares = np.array(outcome_shares(records))
        if not shares.any():
            return self
        last = np.flatnonzero(shares >= np.median(shares[shares > 0]) / 10)[-1]
        until, waits = int(schedule.edges[last + 1]), self.waits
        if self.labelled_until is not None and until > self.labelled_until:
            waits = [*waits, self.lag][-KEPT_WAITS:]
        lag = max(max(schedule.rows) + 1 - until, 0)
        return replace(self, labelled_until=until, lag=lag, waits=waits)

    def _no_dates(self, records: list[Record], schedule: Schedule, plan: Plan) -> Finding | None:
        """Rows with no date are checked in no period, so they must be too few to hide one."""
        half_a_period = np.median([record["rows"] for record in records]) / 2
        if self.undated <= max(np.clip(half_a_period, self.delivered / 50, self.delivered / 10), 2):
            return None
        words = f"{self.undated:,} of {self.delivered:,} rows have no time, and were not checked"
        since = int(schedule.edges[-2])
        return Finding(plan.time[0], "undated", words, since, 3, "has many missing values")

    def _no_outcomes(self, schedule: Schedule, plan: Plan) -> Finding | None:
        """Outcomes may be late by design. Only a history learns by how much."""
        if self.labelled_until is None or plan.target is None:
            return None
        period = int(np.diff(schedule.edges).max())
        words = f"none for the last {self.lag:,} {plan.unit}s of rows"
        if self.waits:
            usual = int(np.median(self.waits))
            allowed, fault = 1.5 * usual + period, "has stopped arriving"
            words += f", where the usual wait is {usual:,}"
        else:
            allowed, fault = max(SETTLING * period, LONG_WAIT[plan.unit]), ""
        late = Finding(plan.target, "outcomes", f"outcomes: {words}", self.labelled_until, 3, fault)
        return late if self.lag > allowed else None
