"""Judge the current periods of a table by its past: which columns are unusual, and which broken."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from driftbook.history import column_faults, joins, mix_ups, table_faults
from driftbook.history.summaries import ROWS, Kind, Summaries
from driftbook.history.unusual import Reading, unusual
from driftbook.history.windows import Finding, Series, Window
from driftbook.parallel import threaded


@dataclass(frozen=True)
class Judgement:
    """`findings` has at most one a column, the likeliest cause first."""

    findings: list[Finding]
    readings: dict[str, Reading] = field(default_factory=dict)  # of the columns with enough past
    beyond_past: set[str] = field(default_factory=set)  # unusual, whether or not also broken


def judge(
    summaries: Summaries,
    window: Window,
    alpha: float = 0.05,
    *,
    left_out: Mapping[str, Collection[int]] | None = None,
    names: Mapping[str, Mapping[int, str]] | None = None,
    overlapping: bool = False,
) -> Judgement:
    """`left_out` gives, by column, past time bins that must not pass for normal.

    `names` gives the categories that may be named. `overlapping`: the current rows are dated
    within the past's, so they may be a part of it delivered again.
    """
    left_out, names = left_out or {}, names or {}
    bad_rows, spoilt = set(left_out.get(ROWS, ())), set().union(*left_out.values())
    columns = [
        Series(summaries, name, window, left_out.get(name, ()), names.get(name))
        for name in summaries.kinds
    ]
    columns = [c for c in columns if c.rows[: window.split].any() and c.rows[window.split :].any()]
    compared = [series for series in columns if series.kind in (Kind.NUMBER, Kind.CATEGORY)]
    # Threads pay only where the columns have many bins.
    cells, dated = sum(len(series.keys) for series in compared), compared * window.dated
    results = threaded(lambda s: unusual(s, alpha / len(compared)), dated, cells=cells // 4)
    judged = {series.name: result for series, result in zip(dated, results, strict=True)}
    leads = {name: lead for name, (lead, _) in judged.items() if lead}
    readings = {name: reading for name, (_, reading) in judged.items() if reading}
    odd = {name: lead for name, lead in leads.items() if lead.strength > 1}

    faults = {found.column: found for found in map(column_faults.fault_in, columns) if found}
    if columns and all(fault.kind != "gaps" for fault in faults.values()):
        patterns = table_faults.new_patterns(summaries, window, spoilt)
        if strange := column_faults.strange_gaps(columns, patterns):
            faults.setdefault(strange.column, strange)
    suspects = []
    for series in compared:
        lead, fault = leads.get(series.name), faults.get(series.name)
        if series.name in readings and not (lead or fault):
            continue
        # The likeliest onset first.
        marked = [max(found.since - window.first, window.split) for found in (lead, fault) if found]
        suspects.append((series, onsets := list(dict.fromkeys([*marked, window.split]))))
        if series.kind is Kind.NUMBER and not (fault and fault.kind in ("gaps", "stuck")):
            # What lies out of range would lend its strength to any factor.
            strength = lead.strength if lead and not (fault and fault.kind == "range") else 0
            height = strength if series.name in readings else None
            conversions = (mix_ups.converted(series, since, height) for since in onsets)
            if unit := next(filter(None, conversions), None):
                faults[series.name] = unit
    faults |= {found.column: found for found in mix_ups.swapped(suspects)}
    sound = [series.name for series in compared if series.name not in faults]
    faults |= {found.column: found for found in joins.misjoined(summaries, window, spoilt, sound)}

    whole = table_faults.redelivered(
        summaries, window, bad_rows, whole=not (window.dated or overlapping)
    )
    # A column that has lost its variety makes rows alike.
    if not any(fault.kind in ("stuck", "default", "gaps", "rounded") for fault in faults.values()):
        whole = whole or table_faults.duplicated(summaries, window, bad_rows)
    whole = whole or (table_faults.collapsed(summaries, window, bad_rows) if window.dated else None)

    def rank(found: Finding) -> tuple[bool, float, float]:
        return bool(found.fault), found.strength, odd.get(found.column, found).strength

    findings = [*filter(None, [whole]), *(odd | faults).values()]
    return Judgement(sorted(findings, key=rank, reverse=True), readings, set(odd))
