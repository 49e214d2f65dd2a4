"""What `severity` returns, and how it prints."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd

from driftbook.printing import MOST_SHOWN, Printed, plain, some
from driftbook.two_sample.levels import LEVELS

FIELDS = [
    *("kind", "ks", "wasserstein", "js", "score", "paper_level", "chance"),
    *("effect", "effect_low", "effect_high", "p_value", "level", "cause"),
    *("missing_reference", "missing_current", "unseen", "unseen_share"),
    *("infinite_reference", "infinite_current"),
]


@dataclass(frozen=True, repr=False, eq=False)
class Severity(Printed):
    """How much each column changed.

    `table` has a row for each column:

    - `ks`, `wasserstein` (scaled), `js`, `score` and `paper_level` are the paper's, on the
      values present. For categories the first two are the share of rows that must change category.
    - `chance` is the average `score` when rows are shuffled between the two sides.
    - `effect`, with its 95% interval `effect_low` to `effect_high`, estimates the score that
      unlimited rows would give, on a scale that an outlier cannot block.
    - `level` is none if chance can explain the change (`p_value` above 0.04) or the whole
      interval is below the first threshold. Otherwise it is significant if `effect` reaches the
      second threshold, and low if not. It is above none for at most 5% of unchanged columns.
      With `time` that is approximate, since the series' memory has to be estimated.
    - `cause` says what changed: the values, the missingness, or the non-modal values of a
      column that is mostly one value.
    - The rest count missing values, infinities, and categories `unseen` in the reference.

    `set_aside` gives the reason for each column left out, and `notes` what was assumed.
    The result's own `level` is the worst that survives allowing for the number of comparisons.
    The smallest p-value is 0.002, or 0.01 with so many rows or subgroups that 99 shuffles do.
    With `by`, `groups` has a row for each column and subgroup, `summary` joins them with the
    pooled result, and `mix` is the row of the `by` column itself. The p-values and levels in
    `groups` and `summary` allow for all columns and subgroups together; `p_alone` does not.
    """

    table: pd.DataFrame
    level: str
    sizes: tuple[int, int]
    set_aside: dict[Hashable, str]
    notes: list[str]
    groups: pd.DataFrame | None = None
    summary: pd.DataFrame | None = None
    mix: pd.Series | None = None

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def _blocks(self) -> list[str | pd.DataFrame]:
        table = self.table.assign(rank=self.table["level"].map(LEVELS.index))
        table = table.sort_values(["rank", "effect_low"], ascending=False, kind="stable")
        drifted, shown = int((table["rank"] > 0).sum()), table.iloc[:MOST_SHOWN]
        pooled = "" if self.mix is None else " when pooled"
        blocks: list[str | pd.DataFrame] = [
            f"Severity: {self.level}, on {self.sizes[0]:,} and {self.sizes[1]:,} rows.",
            f"Columns above none{pooled}: {drifted} of {len(table)}.",
            _readable(shown),
        ]
        if len(table) > len(shown):
            blocks.append(f"... and {len(table) - len(shown)} more columns in .table")
        if drifted and self.level == "none":
            blocks.append("Among this many comparisons, chance could give these levels.")
        notes = [(name, _note(row)) for name, row in shown.iterrows()]
        blocks += [f"{plain(name)}: {note}" for name, note in notes if note]
        if self.summary is not None and self.mix is not None:
            blocks.append(f"By {plain(self.mix.name)} (change in its mix: {self.mix['level']}):")
            blocks.append(_readable_summary(self.summary))
            if note := _note(self.mix):
                blocks.append(f"{plain(self.mix.name)}: {note}")
        aside = [f"{plain(name)} ({why})" for name, why in self.set_aside.items()]
        return blocks + ([f"Set aside: {some(aside)}"] if aside else []) + self.notes


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    text = table[["score", "chance", "effect", "effect_low", "effect_high"]].map("{:.3f}".format)
    shown = text[["score", "chance", "effect"]].assign(
        interval=text["effect_low"] + " to " + text["effect_high"],
        p=table["p_value"].map("{:.3f}".format),
        level=table["level"],
    )
    return shown.set_axis([plain(name) for name in table.index])


def _readable_summary(summary: pd.DataFrame) -> pd.DataFrame:
    summary = summary.sort_values("level", key=lambda s: -s.map(LEVELS.index), kind="stable")
    shown = pd.DataFrame(
        {
            "pooled": summary["pooled_level"],
            "subgroups": summary["groups_drifted"].astype(str)
            + " of "
            + summary["groups"].astype(str),
            "worst": summary["worst_group"].map(plain),
            "level": summary["level"],
        }
    )
    return shown.set_axis([plain(name) for name in summary.index]).iloc[:MOST_SHOWN]


def _note(row: pd.Series) -> str:
    notes = []
    missing = f"{row['missing_reference']:.1%}", f"{row['missing_current']:.1%}"
    if (
        row["cause"] == "missingness"
        or abs(row["missing_reference"] - row["missing_current"]) > 0.02
    ):
        notes.append(f"missing share {missing[0]} to {missing[1]}")
    if row["cause"] == "non-modal values":
        notes.append("the change is among the values other than the commonest")
    if row["level"] == "none" and row["p_value"] <= 0.01 and row["effect_low"] > 0:
        notes.append("the change looks real, but is below the thresholds")
    if row["unseen"]:
        unseen = some([plain(name) for name in row["unseen"][:4]], 3, len(row["unseen"]))
        notes.append(f"unseen {unseen} in {row['unseen_share']:.1%} of rows")
    if row["infinite_reference"] or row["infinite_current"]:
        notes.append(f"infinities {row['infinite_reference']} to {row['infinite_current']}")
    return "; ".join(notes)
