"""What `track` returns: its findings, and the forms that they can be had in."""

import json
from dataclasses import dataclass
from functools import cached_property
from os import PathLike

import pandas as pd

from driftbook.report import markup, track_text
from driftbook.report.track_page import TrackPage
from driftbook.tracking import gate
from driftbook.tracking.findings import CHANGE, FINDING, TrackFindings


@dataclass(frozen=True, repr=False)
class Track(TrackFindings):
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

    @cached_property
    def verdict(self) -> str:
        return track_text.verdict(self)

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

    def reaches(self, level: str, *, new_only: bool = False) -> bool | None:
        """Whether `--fail-on` this level would fail; None if nothing could be tested for it."""
        return gate.reaches(self, level, new_only=new_only)

    def __repr__(self) -> str:
        return track_text.as_text(self, width=74)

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
        subject = f"{self.name}, {self.unit} by {self.unit}"
        markup.write(path, "Drift track", subject, self.verdict, self._html())

    def _repr_html_(self) -> str:
        return markup.for_notebook(self._html())

    def _html(self, section: str = "whole") -> str:
        return TrackPage(self, self.verdict).section(section)
