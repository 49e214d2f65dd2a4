"""What `track` returns. It holds summaries only, so all of it may be printed or forwarded."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any

import pandas as pd

from analysis.adaptation.tracking import gate, wording
from analysis.adaptation.tracking.quality import FIELDS, answers
from analysis.adaptation.tracking.training import THRESHOLDS
from analysis.scoring.score import level_of
lazy from analysis.publishing import track_page

FINDING = ["period", "column", "kind", "description", "since", "state", "fault"]
CHANGE = ["column", "kind", "description", "since", "last", "periods", "state", "fault"]


@dataclass(frozen=True, repr=False)
class Track:
    """Every period of a table, each judged by those before it.

    - `periods` has a row for each: its first day, `rows`, whether it is `unfinished`, `judged`,
      `unusual` and `broken`, and with a model its `outcomes` so far, its quality, and in `model`
      whether that is worse than in the periods before, no worse, or we cannot tell.
    - `findings` has a row for each unusual or broken period and column. Its `state` is new in
      the first period and continuing in the later ones.
    - `changes` has a row for each run of findings, latest first. Its `state` is new, continuing,
      ended, or normal if it lasted and became the new normal.
    - `drift` has a row for each column, on the distance from the `training` period.
    - `verdict` is on the latest period, and `news` lists the findings that are new in this run.
    - `stored` counts the rows that this run `added` to the history, `replaced`, and so on.
    """

    name: str
    every: str
    dated: bool
    columns: list[str]
    records: list[dict[str, Any]]
    news: list[dict[str, Any]]
    training: str | None
    notes: list[str]
    stored: dict[str, int] = field(default_factory=dict)
    accepted: list[str] = field(default_factory=list)  # columns
    accepted_now: list[str] = field(default_factory=list)  # those of them that this run named
    tested: bool = True  # False if this run's rows were too few to stand as a period

    @cached_property
    def verdict(self) -> str:
        return wording.verdict(self)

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

    def _frame(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        frame = pd.DataFrame(self.plain[name], columns=columns)
        convert = pd.to_datetime if self.dated else pd.to_numeric
        return frame.assign(
            **{k: convert(frame[k]) for k in ("period", "since", "last") if k in frame}
        )

    @property
    def periods(self) -> pd.DataFrame:
        return self._frame("periods")

    @property
    def findings(self) -> pd.DataFrame:
        return self._frame("findings", FINDING)

    @property
    def changes(self) -> pd.DataFrame:
        return self._frame("changes", CHANGE)

    @property
    def drift(self) -> pd.DataFrame:
        return self._frame("drift", ["column", "distance", "level"])

    @property
    def measures(self) -> dict[str, str]:
        """The measures of quality that some period has: their names, and their fields."""
        return {k: v for k, v in FIELDS.items() if any(v in r["quality"] for r in self.records)}

    def reaches(self, level: str, *, new_only: bool = False) -> bool | None:
        """Whether `--fail-on` this level would fail; None if nothing could be tested for it."""
        return gate.reaches(self, level, new_only=new_only)

    def __repr__(self) -> str:
        return wording.as_text(self, width=74)

    def to_frame(self) -> pd.DataFrame:
        """The findings."""
        return self.findings

    def to_json(self) -> str:
        """Strict JSON in ASCII."""
        about = {"verdict": self.verdict, "every": self.every, "training": self.training}
        rest = {
            "news": [{key: found[key] for key in FINDING} for found in self.news],
            "stored": self.stored,
            "notes": self.notes,
        }
        return json.dumps(about | self.plain | rest, indent=2, allow_nan=False)

    def to_html(self, path: str | PathLike[str]) -> None:
        """Write the map of periods and columns to `path`, as one page that needs no network."""
        track_page.write(self, path)

    def _repr_html_(self) -> str:
        return track_page.inline(self)
