"""A comparison as plain text, for a terminal or an email."""

import textwrap
from collections.abc import Sequence

from analysis.adaptation.comparison.findings import Findings
from analysis.printing import printable, some

MOST_LISTED = 15


def as_text(result: Findings, width: int = 100) -> str:
    """The verdict first. Every line passes through `printable`."""

    def wrap(text: str, first: str = "", rest: str | None = None) -> str:
        rest = " " * len(first) if rest is None else rest
        return textwrap.fill(
            printable(text),
            width,
            initial_indent=first,
            subsequent_indent=rest,
            break_on_hyphens=False,
            break_long_words=False,
        )

    def section(title: str, items: Sequence[str]) -> str:
        return (
            "\n".join([printable(title), *(wrap(item, "  - ") for item in items)]) if items else ""
        )

    shown = result.changed[:MOST_LISTED]
    names = [shortened(column.column, 28) for column in shown]
    pad = max(map(len, [*names, "column"]))
    ranking = [f"  {'column':{pad}}  {'severity':11}  what changed"]
    for name, column in zip(names, shown, strict=True):
        start = f"  {name:{pad}}  {severity_word(column.level):11}  "
        ranking.append(wrap(column.description, start, " " * min(len(start), width // 2)))
    if more := len(result.changed) - len(shown):
        ranking.append(f"  and {more:,} more: the JSON and the page list every column")
    groups = [f"{g.group} ({g.level}): {listed(g.columns)}" for g in result.groups if g.columns]
    if len(groups) > MOST_LISTED:
        groups[MOST_LISTED:] = [f"and {len(groups) - MOST_LISTED:,} more"]
    blocks = [
        wrap(result.verdict) + "\n" + wrap(basis(result)),
        "\n".join(ranking) if shown else "",
        wrap(f"No change found in {listed(result.steady, 8)}.") if result.steady else "",
        section(f"By {result.by}", groups),
        section("Harm", [result.harm.summary] if result.harm else []),
        section("What to do next", result.advice),
        section(
            "Set aside", [f"{listed(v, MOST_LISTED)}: {k}" for k, v in by_reason(result).items()]
        ),
        section("Assumed or left out", few_notes(result)),
    ]
    return "\n\n".join(filter(None, blocks))


def basis(result: Findings) -> str:
    """What was compared, and how strong the evidence is."""
    old, new = (
        f"{name} ({rows:,} rows)" for name, rows in zip(result.names, result.rows, strict=True)
    )
    return f"Compared {new} with {old}; {p_words(result.p_value)} for the table as a whole."


def p_words(p_value: float) -> str:
    return "p ≤ 0.001" if p_value <= 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"


def severity_word(level: str) -> str:
    """For a column that did change, "none" would read as a contradiction."""
    return "negligible" if level == "none" else level


def by_reason(result: Findings) -> dict[str, list[str]]:
    """The columns set aside for each reason."""
    aside = result.set_aside
    return {
        why: [name for name in aside if aside[name] == why] for why in dict.fromkeys(aside.values())
    }


def few_notes(result: Findings) -> list[str]:
    more = len(result.notes) - MOST_LISTED
    if more <= 0:
        return result.notes
    return [*result.notes[:MOST_LISTED], f"And {more:,} more: the JSON and the page list them."]


def listed(names: Sequence[str], most: int = 3) -> str:
    """The first few names; never "and 1 more"."""
    return some(list(map(shortened, names)), most + 1 if len(names) == most + 1 else most)


def shortened(text: str, most: int = 40) -> str:
    """Cut in the middle, since long names often differ only at one end."""
    text = printable(text)
    return text if len(text) <= most else text[: most // 2] + "…" + text[-((most - 1) // 2) :]
