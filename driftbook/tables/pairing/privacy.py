"""Which of a column's values may appear in a report. In doubt a value is numbered, not named.

A value is named only if it is plainly a category: many rows and groups share it, and the column is
not about people. Among many values it must also be short, and unlike a person's name.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from driftbook.errors import option
from driftbook.printing import listed
from driftbook.tables.headers import Holds, held_by, names_subject
from driftbook.tables.pairing.columns import Column, Sides, codes
from driftbook.tables.pairing.roles import FEWEST_GROUPS
from driftbook.tables.pairing.vectors import holds_lists

FEWEST_ROWS = 10  # behind any value that is named or drawn
FEWEST_OWNERS = 3  # many rows about one customer are still one customer
FEW_VALUES = 30  # are categories however they are spelt
MOST_CATEGORIES, SMALLEST_SHARE = 100, 0.005  # among more values, a rare one could single out
LONG_NUMBER = 1e6  # telephone and identity numbers have seven digits or more

_FLAGS = {"0", "1", "true", "false", "yes", "no", "y", "n"}
_STREET = r"(?i:^\d+\w?,? [^\W\d].* (street|st|road|rd|avenue|ave|lane|drive|close|way)\b)"
_CONTACT = re.compile(r"\w@\w|://|(\D*\d){7}|\d\d \d\d \d\d|" + _STREET)
_ROUND_OR_DAY = re.compile(r"\b\d[\d,. ]*(000|001|999)\b|\b\d{4}-\d\d-\d\d\b|\b(19|20)\d\d\b")
_REMARK = re.compile(r"[!?\n]|[a-z]{4}\.$")
_GIVEN_NAMES = """
    aaron adam ahmed aisha alan alex alice amanda amy ana andrea andrew angela anna anne anthony
    barbara ben bob brian carlos carol catherine charles chen chris christopher claire daniel david
    dr elena elizabeth emily emma eric fatima hannah hans helen james jane jason jean jennifer
    jessica john jonathan jose joseph juan julia karen kate kevin laura linda lisa luis marco
    margaret maria marie martin mary matthew michael michelle mike mohammed mr mrs ms muhammad nancy
    olga oliver omar patricia paul peter pierre priya rachel raj rebecca richard robert ryan sam
    sandra sara sarah sophie stephen steven susan thomas tom wei william yuki
"""
_UNNAMED = re.compile(r"\(unnamed \d+\)")


def plain_categories(
    header: Hashable, values: Sequence[str], *, asked: bool = False, few: bool = False
) -> np.ndarray:
    """Which of a column's common values read as categories.

    `asked`: the user said that they are. `few`: the column has only a few values in all.
    """
    held = held_by(header)
    if {value.lower() for value in values} <= _FLAGS:
        return np.ones(len(values), bool)
    vouched = asked or held is Holds.THINGS
    if held in (Holds.PEOPLE, Holds.DETAILS) or (held is Holds.SERIALS and not asked):
        return np.zeros(len(values), bool)
    if not vouched and _names_of_people(values):
        return np.zeros(len(values), bool)
    plain = np.array([not _CONTACT.search(_ROUND_OR_DAY.sub("", v)) for v in values], bool)
    if not few:
        plain &= np.array([_looks_like_label(value, vouched) for value in values], bool)
    if not (few or vouched):
        # Leeds, York and New York are places; where most have two words, they may be people.
        phrases = np.array([_like_full_name(value) for value in values], bool)
        plain &= ~phrases | (2 * phrases.sum() < len(values))
    # The few plain values of a column of remarks are remarks too.
    return plain & (2 * plain.sum() >= len(values))


def _names_of_people(values: Sequence[str]) -> bool:
    """Mostly like "Surname, Name"; or a quarter with one of the few given names that we list."""
    given = set(_GIVEN_NAMES.split())
    found = sum(not given.isdisjoint(re.findall(r"[^\W\d_]+", value.lower())) for value in values)
    inverted = sum(bool(re.fullmatch(r"[^\W\d]+, [^\W\d]+", value)) for value in values)
    return found >= max(2, len(values) / 4) or inverted > 0.75 * len(values)


def _looks_like_label(value: str, vouched: bool) -> bool:
    """Whether a value is a few words and no sentence.

    It may be longer if the user or the header has `vouched` that the column holds categories.
    """
    if _REMARK.search(value):
        return False
    if vouched:
        return len(value) <= 60 and len(value.split()) <= 8
    return len(value) <= 30 and len(value.split()) <= 2 and sum(map(str.isdigit, value)) <= 4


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


def owners_of(
    before: pd.DataFrame, after: pd.DataFrame, groups: Iterable[Hashable]
) -> Sides | None:
    """A code for whom each row is about: by the coarsest of `groups` and of columns like customer.

    It holds even where the tests are told to ignore such a column.
    """
    named = [name for name in groups if name in before and name in after]
    subjects = [name for name in before if name in after and names_subject(name)]
    found = []
    for name in dict.fromkeys([*named, *subjects]):
        if holds_lists(before[name]) or holds_lists(after[name]):
            continue
        if before[name].is_unique and after[name].is_unique:
            continue
        old, new, values = codes(before[name], after[name])
        if name in named or len(values) >= FEWEST_GROUPS:
            found.append((len(values), (old, new)))
    return min(found, key=lambda each: each[0])[1] if found else None


def may_be_named(column: Column, owners: Sides | None = None, *, asked: bool = False) -> np.ndarray:
    """A mask of the column's categories. This is the one rule for every output."""
    names, asked = column.categories or (), asked or column.declared
    if column.revealed:
        return np.ones(len(names), bool)
    rows, counts = np.concatenate(column.sides), column.counts().sum(axis=0)
    shown = counts >= FEWEST_ROWS
    if owners is not None:
        everyone = np.concatenate(owners)
        # A sample clears the common values, and only the others need all their rows.
        step = len(rows) // 5000 + 1
        cleared = _owner_counts(rows[::step], everyone[::step], len(names)) >= FEWEST_OWNERS
        rest = np.isin(rows, np.flatnonzero(shown & ~cleared))
        shown &= cleared | (_owner_counts(rows[rest], everyone[rest], len(names)) >= FEWEST_OWNERS)
    if not asked and len(names) > MOST_CATEGORIES:
        shown &= counts >= SMALLEST_SHARE * len(rows)
    common = [names[code] for code in np.flatnonzero(shown)]
    shown[shown] = plain_categories(column.name, common, asked=asked, few=len(names) <= FEW_VALUES)
    return shown


def _owner_counts(rows: np.ndarray, owners: np.ndarray, categories: int) -> np.ndarray:
    """For each category. A row whose owner is not given counts as a new one."""
    pairs = pd.DataFrame({"code": rows, "owner": owners})
    distinct = pairs["code"][pairs["owner"].isna() | ~pairs.duplicated()].dropna()
    return np.bincount(distinct.to_numpy(np.intp), minlength=categories)


def shown_names(column: Column, owners: Sides | None = None, *, asked: bool = False) -> list[str]:
    """Each category as it is if it may be named, and otherwise numbered from the commonest."""
    numbered = _numbered(column.counts().sum(axis=0))
    choices = zip(
        column.categories or (), may_be_named(column, owners, asked=asked), numbered, strict=True
    )
    return [name if shown else number for name, shown, number in choices]


def unnamed(rank: int) -> str:
    return f"(unnamed {rank + 1})"


def _numbered(counts: np.ndarray) -> list[str]:
    return list(map(unnamed, np.argsort(-counts, kind="stable").argsort()))


def without_identities(column: Column, owners: Sides | None = None) -> Column:
    """The column as a report may describe it: values that cannot be named are numbered."""
    if column.categories is not None:
        return replace(column, categories=tuple(shown_names(column, owners)))
    sample = np.concatenate([side[:: len(side) // 5000 + 1] for side in column.sides])
    if column.revealed or not labels_people(column.name, sample):
        return column
    places = pd.factorize(np.concatenate(column.sides))[0]
    old, new = np.split(np.where(places < 0, np.nan, places), [len(column.reference)])
    return Column(column.name, old, new, tuple(_numbered(np.bincount(places[places >= 0]))))


def quoted(name: str) -> str:
    """A name from `shown_names` as it stands in a sentence."""
    return name if _UNNAMED.fullmatch(name) else repr(name)


def withheld_note(described: Iterable[tuple[str, object]]) -> list[str]:
    """One note, if what is said of any of these columns has a numbered value in it."""
    columns = list(dict.fromkeys(name for name, said in described if _UNNAMED.search(str(said))))
    note = f"Values of {listed(columns)} that could be private are numbered"
    return [f"{note}; {option('show', columns[0])} names them."] if columns else []
