"""The claims ledger: what each paper prints, what we get, and whether the two agree."""

import pkgutil
import sys
from dataclasses import asdict
from importlib import import_module

import numpy as np
import pandas as pd

from analysis.paths import DATA
from driftbook.audit import claims
from driftbook.audit.claims.ensemble_tables import WIDEST_RANK, WIDEST_RATE
from driftbook.errors import require_names
from driftbook.files import atomic

LEDGER = DATA / "results" / "claims.csv"


def topics() -> dict[str, str]:
    """The modules that list claims, by topic."""
    return {m.name: f"{claims.__name__}.{m.name}" for m in pkgutil.iter_modules(claims.__path__)}


def compute(topic: str) -> pd.DataFrame:
    """One topic's rows, computed now."""
    require_names([topic], topics(), "topic")
    found = import_module(topics()[topic]).claims()
    return pd.DataFrame(map(asdict, found)).assign(topic=topic)


def stored() -> pd.DataFrame:
    """The committed ledger."""
    return pd.read_csv(LEDGER).fillna({"reason": ""})


def moved(topic: str) -> list[str]:
    """The items of a topic whose recomputed row is not the stored one."""
    old = stored().loc[lambda ledger: ledger.topic == topic]
    both = old.merge(compute(topic), on=["chapter", "item"], how="outer", suffixes=("", "_now"))
    same = (both.status == both.status_now) & (both.reason == both.reason_now)
    for number in ("published", "ours", "tolerance"):
        same &= np.isclose(both[number], both[f"{number}_now"], rtol=1e-6, equal_nan=True)
    return both.item[~same].tolist()


def rows(chapter: str, prefix: str = "") -> pd.DataFrame:
    """A chapter's stored claims whose item starts with `prefix`, ready to show."""
    ledger = stored()
    return readable(ledger[(ledger.chapter == chapter) & ledger.item.str.startswith(prefix)])


def wrong_passes() -> float:
    """How often another detector's printed value, in the same row, would count as reproduced."""
    cells = stored().query("topic == 'ensemble_tables' and kind == 'result'")
    cells = cells.join(
        cells.item.str.extract(r"^(?P<row>Table (?P<table>[2-689]), [^,]+), ")
    ).dropna(subset="row")
    pairs = cells.merge(cells[["row", "published"]], on="row", suffixes=("", "_other"))
    widest = np.where(pairs.table.isin(list("456")), WIDEST_RANK, WIDEST_RATE)
    passes = ((pairs.published_other - pairs.ours).abs() <= pairs.tolerance) & (
        pairs.tolerance <= widest
    )
    return float(passes[pairs.published != pairs.published_other].mean())


def readable(ledger: pd.DataFrame) -> pd.DataFrame:
    """Ledger rows with findings in words, numbers rounded and empty columns left out."""
    is_finding = ledger.kind == "finding"
    verdict = ledger.ours.map({1: "holds", 0: "fails"})
    shown = pd.DataFrame(
        {
            "Claim": ledger.item,
            "Paper": ledger.published.map(_digits).mask(is_finding, ""),
            "Ours": ledger.ours.map(lambda x: _digits(x, 5 if abs(x) >= 1 else 4)).mask(
                is_finding, verdict.fillna("")
            ),
            "Status": ledger.status,
            "Why": ledger.reason,
        }
    )
    return shown.loc[:, (shown != "").any()].set_index("Claim")


def _digits(number: float, digits: int = 8) -> str:
    if np.isnan(number):
        return ""
    return f"{round(number, 2):,.10g}" if abs(number) >= 100 else f"{number:.{digits}g}"


def update(names: list[str]) -> None:
    """Recompute some topics and rewrite their rows."""
    fresh = [compute(topic) for topic in names]
    kept = [stored().loc[lambda ledger: ~ledger.topic.isin(names)]] if LEDGER.exists() else []
    ledger = pd.concat([*kept, *fresh]).sort_values(["paper", "topic"], kind="stable")
    with atomic(LEDGER) as draft:
        ledger.to_csv(draft, index=False, float_format="%.8g")


if __name__ == "__main__":
    update(sys.argv[1:] or list(topics()))
