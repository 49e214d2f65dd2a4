"""What `track` finds. It holds summaries only, so all of it may be printed or forwarded."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from driftbook.harm.findings import CANNOT_TELL
from driftbook.tracking.quality import FIELDS, answers
from driftbook.tracking.records import Record, latest_index, outcome_shares
from driftbook.tracking.training import THRESHOLDS
from driftbook.two_sample.levels import level_of

FINDING = ["period", "column", "kind", "description", "since", "state", "fault"]
CHANGE = ["column", "kind", "description", "since", "last", "periods", "state", "fault"]


@dataclass(frozen=True, repr=False)
class TrackFindings:
    name: str
    every: str
    dated: bool
    columns: list[str]
    records: list[Record]
    news: list[dict[str, Any]]
    training: str | None
    notes: list[str]
    stored: dict[str, int] = field(default_factory=dict)
    accepted: list[str] = field(default_factory=list)  # columns
    accepted_now: list[str] = field(default_factory=list)  # those of them that this run named
    model: list[str] = field(default_factory=list)  # the columns of its target and scores
    tested: bool = True  # False if this run's rows were too few to stand as a period

    @property
    def unit(self) -> str:
        return self.every if self.dated else "period"

    @property
    def latest(self) -> Record:
        return self.records[latest_index(self.records)]

    @cached_property
    def model_answer(self) -> tuple[str, str]:
        """On the latest period that has most of its outcomes or is plainly worse; and its name."""
        shares = outcome_shares(self.records)
        for record, answer, share in list(zip(self.records, self.answers, shares, strict=True))[
            ::-1
        ]:
            if answer != CANNOT_TELL or (share > max(shares) / 2 and not record["unfinished"]):
                return answer, record["period"]
        return CANNOT_TELL, self.records[-1]["period"]

    @property
    def measures(self) -> dict[str, str]:
        """The measures of quality that some period has: their names, and their fields."""
        return {k: v for k, v in FIELDS.items() if any(v in r["quality"] for r in self.records)}

    @cached_property
    def answers(self) -> list[str]:
        return answers([record["quality"] for record in self.records])

    @cached_property
    def plain(self) -> dict[str, list[dict[str, Any]]]:
        """The four tables, as the JSON has them."""
        periods, findings, changes = [], [], []
        going: dict[str, dict[str, Any]] = {}
        for record, answer in zip(self.records, self.answers, strict=True):
            states = {key: record[key] for key in ("period", "rows", "unfinished", "judged")}
            faults = [bool(found["fault"]) for found in record["findings"]]
            quality = {k: v for k, v in record["quality"].items() if k != "rate"}
            periods.append(states | {"unusual": bool(faults), "broken": any(faults)} | quality)
            periods[-1] |= {"model": answer} if record["quality"] else {}
            for found in record["findings"]:
                findings.append({key: (found | states)[key] for key in FINDING})
                if found["state"] == "new" or found["column"] not in going:
                    going.get(found["column"], {})["state"] = "ended"
                    going[found["column"]] = {key: found.get(key, 0) for key in CHANGE}
                    changes.append(going[found["column"]])
                change = going[found["column"]]
                change |= {
                    "last": record["period"],
                    "periods": change["periods"] + 1,
                    "state": found["state"],
                }
            for name, how in record["ended"].items():
                going.pop(name, {})["state"] = how
        latest: dict[str, float] = next(
            (r["drift"] for r in reversed(self.records) if r["drift"]), {}
        )
        drift = [
            {"column": name, "distance": size, "level": level_of(size, THRESHOLDS)}
            for name, size in sorted(latest.items(), key=lambda item: -item[1])
        ]
        changes.sort(
            key=lambda c: (c["state"] in ("new", "continuing"), self._order[c["last"]]),
            reverse=True,
        )
        return {"periods": periods, "findings": findings, "changes": changes, "drift": drift}

    @cached_property
    def _order(self) -> dict[str, int]:
        return {record["period"]: index for index, record in enumerate(self.records)}
