"""What `compare` returns: its findings, and the forms that they can be had in."""

import json
from dataclasses import asdict, dataclass, fields
from os import PathLike
from typing import Self

import pandas as pd

from driftbook.comparison.findings import Anomaly, ColumnFinding, Findings, GroupFinding
from driftbook.errors import GATES, InputError, require_names
from driftbook.harm import Harm
from driftbook.report import markup
from driftbook.report.comparison_page import ComparisonPage
from driftbook.report.comparison_text import as_text


@dataclass(frozen=True, repr=False)
class Comparison(Findings):
    """A verdict on two tables. Its attributes are the fields of `driftbook compare --json`."""

    def __repr__(self) -> str:
        return as_text(self, width=74)

    def reaches(self, level: str) -> bool | None:
        """Whether `--fail-on` this level would fail; None if nothing could be tested for it."""
        require_names([level], GATES, "level")
        measured = self.harm is not None and self.harm.basis == "measured"
        worse = self.harm is not None and self.harm.worse_anywhere
        tested = bool(self.tested or self.past)
        reached, could_be = {
            "broken": (False, tested),
            "worse": (worse, measured),
            "unusual": (bool(self.unusual), bool(self.past)),
            "significant": (self.level == "significant", tested),
            "low": (self.level != "none", tested),
            "any": (self.drift or bool(self.unusual) or worse, tested),
        }[level]
        return True if reached or self.broken else False if could_be else None

    def to_frame(self) -> pd.DataFrame:
        """A row for each column compared, most severe first."""
        names = [field.name for field in fields(ColumnFinding)]
        return pd.DataFrame(map(asdict, self.columns), columns=names).set_index("column")

    def to_json(self) -> str:
        """Strict JSON in ASCII, so that no character in a name can act on a terminal."""
        return json.dumps(asdict(self), indent=2, allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Open `text` that `to_json` or the command wrote, in this release or an earlier one."""
        try:
            saved = json.loads(text)
            if harm := saved["harm"]:
                saved["harm"] = Harm.of(harm)
            saved["columns"] = [ColumnFinding(**column) for column in saved["columns"]]
            saved["groups"] = [GroupFinding(**group) for group in saved["groups"]]
            saved["anomalies"] = [Anomaly(**found) for found in saved.get("anomalies", ())]
            return cls(**saved)
        except ValueError, KeyError, TypeError:
            raise InputError("This is not the JSON of a comparison.") from None

    def to_html(self, path: str | PathLike[str]) -> None:
        """Write the report to `path`, as one page that needs no network."""
        old, new = self.names
        markup.write(path, "Drift report", f"{new} against {old}", self.verdict, self._html())

    def _repr_html_(self) -> str:
        return markup.for_notebook(self._html())

    def _html(self, section: str = "whole") -> str:
        return ComparisonPage(self).section(section)
