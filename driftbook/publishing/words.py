"""Phrases that read as English for any value. A chapter's text has this module as `say`."""

from collections.abc import Iterable
from typing import Any

from driftbook.printing import figures, printable
from driftbook.tables.pairing.periods import label


def count(number: float, noun: str, plural: str = "") -> str:
    """ "no columns", "one column" or "1,200 columns"."""
    nouns = plural or noun + "s"
    return {0: f"no {nouns}", 1: f"one {noun}"}.get(int(number), f"{int(number):,} {nouns}")


def of(number: float, total: float, noun: str, plural: str = "") -> str:
    """ "3 of the 12 columns", with none, all, both and the only one put as people put them."""
    if total == 1:
        return f"the only {noun}" if number else f"no {noun}"
    nouns = plural or noun + "s"
    if total == 2 and number != 1:
        return f"both {nouns}" if number else f"neither {noun}"
    if number == total > 0:
        return f"all {int(total):,} {nouns}"
    return f"{f'{int(number):,}' if number else 'none'} of the {int(total):,} {nouns}"


def names(items: Iterable[object], most: int = 8) -> str:
    """ "a, b and c", with a count in place of those past the first few."""
    words = [printable(str(item)) for item in items]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or "none"


def first(phrase: str) -> str:
    """The phrase, at the start of a sentence."""
    return phrase[:1].upper() + phrase[1:]


def p(value: float) -> str:
    """A p-value, to follow "is"."""
    return (
        "under one in a million"
        if value < 1e-6
        else f"{float(f'{value:.2g}'):f}".rstrip("0").rstrip(".")
    )


def moved(before: float, after: float) -> str:
    """ "rose from 3.1 to 4.2", "fell from ..." or "stayed at 3.1"."""
    old, new = figures(before, after)
    verb = "rose" if after > before else "fell"
    return f"stayed at {old}" if old == new else f"{verb} from {old} to {new}"


def when(times: Any, row: int) -> str:
    """A row's entry in a stream's `times`: "2024-03-01" or "row 1,200"."""
    moment = times.iloc[min(int(row), len(times) - 1)]
    return label(moment) if times.dtype.kind == "M" else f"row {moment:,}"


def points(gap: float, ahead: str = "above", behind: str = "below") -> str:
    """ "1.4 points below" or "level with", for a gap in percentage points."""
    size = f"{abs(gap):.1f}"
    return "level with" if size == "0.0" else f"{size} points {ahead if gap > 0 else behind}"


def change(row: Any) -> str:
    """A row of a severity table, to follow "the change is"."""
    size = (
        f"On a scale of 0 to 1 its size is {row.effect:.3f}, with a 95% interval from "
        f"{row.effect_low:.3f} to {row.effect_high:.3f}"
    )
    if row.level != "none":
        return f"more than chance, and its level is {row.level}. {size}"
    if row.effect_high < 0.05:
        return f"too small to matter. {size}"
    return (
        "not shown to be more than chance. These rows cannot rule out a change of size "
        f"{row.effect_high:.2f} on a scale of 0 to 1, where 0.1 is large"
    )
