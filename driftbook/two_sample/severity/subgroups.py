"""A pair of tables cut into the subgroups that one or more columns name."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np

from driftbook.errors import InputError
from driftbook.tables.headers import find
from driftbook.tables.pairing import Aside, Column, Pair, codes

MOST_SUBGROUPS = 2000


def split_off(data: Pair, by: list[Hashable]) -> tuple[Pair, Column]:
    """The pair without the columns `by`, and each distinct row's subgroup. Gaps name one too."""
    before, after = data.tables
    names = find(by, [name for name in before if name in after])
    title = " / ".join(map(str, names))
    code, labels = np.zeros(sum(data.sizes), np.intp), [""]
    for name in names:
        *sides, values = codes(before[name], after[name])
        own = np.fmin(np.concatenate(sides), len(values)).astype(np.intp)
        values = (*values, "(missing)")
        used, code = np.unique(code * len(values) + own, return_inverse=True)
        if len(used) > MOST_SUBGROUPS:
            raise InputError(
                f"{title!r} makes {len(used):,} subgroups; the limit is {MOST_SUBGROUPS:,}."
            )
        labels = [f"{labels[at // len(values)]} / {values[at % len(values)]}" for at in used]
    reference, current = np.split(code.astype(float), data.sizes[:1])
    if data.distinct is not None:
        reference, current = reference[data.distinct[0]], current[data.distinct[1]]
    subgroups = Column(title, reference, current, tuple(label[3:] for label in labels))
    columns = [column for column in data.columns if column.name not in names]
    aside = data.set_aside | dict.fromkeys(names, Aside.SEGMENT)
    return replace(data, columns=columns, set_aside=aside), subgroups


def each_subgroup(data: Pair, by: Column) -> Iterator[tuple[str, Pair]]:
    """The rows of each subgroup that both sides have."""
    labels, members = by.categories or (), []
    for side in (by.reference, by.current):
        code = side.astype(np.int16)
        ends = np.bincount(code, minlength=len(labels)).cumsum()
        members.append(np.split(code.argsort(kind="stable"), ends[:-1]))
    shared = [found for found in zip(labels, *members, strict=True) if all(map(len, found[1:]))]
    if not shared:
        raise InputError(f"No value of {by.name!r} occurs in both tables.")
    return ((label, data.take(old, new)) for label, old, new in shared)
