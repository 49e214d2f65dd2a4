"""A comparison as plain text, for a terminal or an email."""

from driftbook.comparison.findings import Findings
from driftbook.harm import wording as harm_wording
from driftbook.history import ROWS
from driftbook.printing import MOST_LISTED, listed, section, shortened, wrapped

DIFFERENT = "Different, but the column's usual wandering could explain it"


def as_text(result: Findings, width: int = 100) -> str:
    """The verdict first."""
    shown = result.changed[:MOST_LISTED]
    names = [shortened(column.column, 28) for column in shown]
    pad = max(map(len, [*names, "column"]))
    ranking = [f"  {'column':{pad}}  {'severity':11}  what changed"]
    for name, column in zip(names, shown, strict=True):
        start = f"  {name:{pad}}  {severity_word(column.level):11}  "
        ranking.append(wrapped(column.description, width, start, " " * min(len(start), width // 2)))
    if more := len(result.changed) - len(shown):
        ranking.append(f"  and {more:,} more: the JSON and the page list every column")
    groups = [f"{g.group} ({g.level}): {listed(g.columns)}" for g in result.groups if g.columns]
    steady = f"No change found in {listed(result.steady, 8)}." if result.steady else ""
    later = {
        f"By {result.by}": groups,
        "Harm": harm_wording.lines(result.harm) if result.harm else [],
        f"The model by {result.by}": quality_by(result),
        "What to do next": result.advice,
        "Set aside": [f"{listed(v, MOST_LISTED)}: {k}" for k, v in by_reason(result).items()],
        "Assumed or left out": result.notes,
    }
    blocks = [
        wrapped(result.verdict, width) + "\n" + wrapped(basis(result), width),
        *(section(title, lines, width) for title, lines in anomaly_lines(result).items()),
        "\n".join(["Moved", *ranking]) if shown else "",
        section(DIFFERENT, difference_lines(result), width),
        wrapped(steady, width),
        *(section(title, lines, width) for title, lines in later.items()),
    ]
    return "\n\n".join(filter(None, blocks))


def basis(result: Findings) -> str:
    """What was compared, and how strong the evidence is."""
    old, new = (
        f"{name} ({rows:,} rows)" for name, rows in zip(result.names, result.rows, strict=True)
    )
    past = f" What is usual was learnt from {result.past}." if result.past else ""
    # With nothing to shuffle, a p-value of 1 would reassure about what was not tested.
    evidence = f"; {p_words(result.p_value, result.alpha)} for the table as a whole"
    return f"Compared {new} with {old}{evidence if result.tested else ''}.{past}"


def p_words(p_value: float, alpha: float) -> str:
    """At the floor of the test, or at `alpha` itself, only a bound is known."""
    if p_value <= 0.001 or p_value == alpha:
        return f"p ≤ {max(p_value, 0.001):g}"
    return f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"


def severity_word(level: str) -> str:
    """For a column that did change, "none" would read as a contradiction."""
    return "negligible" if level == "none" else level


def by_reason(result: Findings) -> dict[str, list[str]]:
    """The columns set aside for each reason."""
    aside = result.set_aside
    return {
        why: [name for name in aside if aside[name] == why] for why in dict.fromkeys(aside.values())
    }


def anomaly_lines(result: Findings) -> dict[str, list[str]]:
    """A line for each, under the titles Broken and Unusual."""
    lines: dict[str, list[str]] = {"Broken": [], "Unusual": []}
    for found in result.anomalies:
        name = "The rows" if found.column == ROWS else found.column
        since = f", since {found.since}" if found.since else ""
        line = f"{name} {found.fault}".strip() + since + f": {found.description}"
        lines["Broken" if found.fault else "Unusual"].append(line.removesuffix(": "))
    return lines


def difference_lines(result: Findings) -> list[str]:
    return [f"{name}: {words}" for name, words in result.differences.items()]


def quality_by(result: Findings) -> list[str]:
    """The segments asked for, but for those already reported as worse."""
    if result.harm is None:
        return []
    reported = set(map(repr, result.harm.hurt))
    return [harm_wording.segment_line(s) for s in result.harm.by if repr(s) not in reported]
