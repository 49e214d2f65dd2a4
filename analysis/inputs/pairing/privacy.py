"""Which of a column's values may appear in a report. In doubt a value is numbered, not named.

A value is named only if it is plainly a category: many rows share it, it is short, and neither it
nor its header could be a person's name, number or words.
"""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.inputs.headers import Holds, held_by
from analysis.inputs.pairing.columns import Column, Sides

FEWEST_ROWS = 10  # behind any value that is named or drawn
FEWEST_OWNERS = 3  # many rows about one customer are still one customer
MOST_CATEGORIES, SMALLEST_SHARE = 100, 0.005  # among more values, a rare one could single out
LONG_NUMBER = 1e6  # telephone and identity numbers have seven digits or more

_FLAGS = {"0", "1", "true", "false", "yes", "no", "y", "n"}
_NEVER = re.compile(r"@|://|[!?\n]|[a-z]{4}\.$|(\D*\d){7}")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def plain_categories(header: Hashable, values: Sequence[str], *, asked: bool = False) -> np.ndarray:
    """Which of a column's common values read as categories. `asked`: the user said they are."""
    held = held_by(header)
    if {value.lower() for value in values} <= _FLAGS:
        return np.ones(len(values), bool)
    if held in (Holds.PEOPLE, Holds.DETAILS) or (held is Holds.SERIALS and not asked):
        return np.zeros(len(values), bool)
    vouched = asked or held is Holds.THINGS
    plain = np.array([_could_be_category(value, vouched) for value in values], bool)
    if not vouched:
        # Leeds, York and New York are places; where most have two words, they may be people.
        phrases = np.array([_like_full_name(value) for value in values], bool)
        plain &= ~phrases | (2 * phrases.sum() < len(values))
    # The few plain values of a column of remarks are remarks too.
    return plain & (2 * plain.sum() >= len(values))


def _could_be_category(value: str, vouched: bool) -> bool:
    if vouched:
        short = len(value) <= 60 and len(value.split()) <= 8
        return short and (not _NEVER.search(value) or bool(_DAY.fullmatch(value)))
    short = len(value) <= 30 and len(value.split()) <= 2 and sum(map(str.isdigit, value)) <= 4
    return short and not _NEVER.search(value)


def _like_full_name(value: str) -> bool:
    """Two words, however joined; or a script without capitals, whose names we cannot tell."""
    words = re.findall(r"[^\W\d_]{2,}|[^\W\d_]\.", value)
    return len(words) > 1 or any(c.isalpha() and c.lower() == c.upper() for c in value)


def labels_people(header: Hashable, values: np.ndarray) -> bool:
    """Whether numbers may each be somebody's, so that their median is a person and no amount."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not len(sizes) or (sizes % 1).any() or sizes.max() < 100:
        return False
    if held_by(header, numeric=True) in (Holds.PEOPLE, Holds.DETAILS, Holds.SERIALS):
        return True
    if not LONG_NUMBER <= sizes.min() <= sizes.max() < 20 * sizes.min() or not (sizes % 100).any():
        return False
    return bool(np.ptp(sizes) < sizes.min() / 100 or 2 * len(np.unique(sizes)) < len(sizes))


def shown_names(column: Column, groups: Sides | None = None, *, asked: bool = False) -> list[str]:
    """Each category as it is if it may be named, and otherwise numbered from the commonest."""
    names = column.categories or ()
    codes = np.concatenate([column.reference, column.current])
    counts = column.counts().sum(axis=0)
    shown = counts >= FEWEST_ROWS
    if groups is not None:
        owners = pd.DataFrame({"code": codes, "owner": np.concatenate(groups)}).drop_duplicates()
        owned = owners["code"].dropna().to_numpy(np.intp)
        shown &= np.bincount(owned, minlength=len(names)) >= FEWEST_OWNERS
    if not asked and len(names) > MOST_CATEGORIES:
        shown &= counts >= SMALLEST_SHARE * len(codes)
    common = [names[code] for code in np.flatnonzero(shown)]
    shown[shown] = plain_categories(column.name, common, asked=asked)
    return [n if ok else k for n, ok, k in zip(names, shown, _numbered(counts), strict=True)]


def _numbered(counts: np.ndarray) -> list[str]:
    return [f"(unnamed {rank + 1})" for rank in np.argsort(-counts, kind="stable").argsort()]


def without_identities(column: Column, groups: Sides | None = None) -> Column:
    """The column as a report may describe it: values that cannot be named are numbered."""
    if column.categories is not None:
        return replace(column, categories=tuple(shown_names(column, groups, asked=column.declared)))
    sides = column.reference, column.current
    if not labels_people(column.name, np.concatenate([s[:: len(s) // 5000 + 1] for s in sides])):
        return column
    codes = pd.factorize(np.concatenate(sides))[0]
    old, new = np.split(np.where(codes < 0, np.nan, codes), [len(column.reference)])
    return Column(column.name, old, new, tuple(_numbered(np.bincount(codes[codes >= 0]))))


def quoted(name: str) -> str:
    """A name from `shown_names` as it stands in a sentence."""
    return name if re.fullmatch(r"\(unnamed \d+\)", name) else repr(name)
