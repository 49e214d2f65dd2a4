"""The whole check on two tables: what is broken, unusual or moved, does it hurt, what to do."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from driftbook.comparison.advice import advised
from driftbook.comparison.anomalies import anomalies
from driftbook.comparison.column_findings import column_findings, large_differences, plainly_moved
from driftbook.comparison.findings import ColumnFinding, Findings, GroupFinding
from driftbook.comparison.profiles import plots
from driftbook.errors import option
from driftbook.harm import Harm, assess
from driftbook.history import History, judge_pair
from driftbook.parallel import one_blas_thread
from driftbook.tables.headers import find
from driftbook.tables.pairing import Column, Pair, codes
from driftbook.tables.pairing.privacy import shown_names, withheld_note
from driftbook.two_sample.detect import detect_in_pair
from driftbook.two_sample.detect.result import Detection
from driftbook.two_sample.levels import LEVELS, level_of, worst
from driftbook.two_sample.severity.result import Severity
from driftbook.two_sample.severity.table_grades import grade_pair

PLAIN_DRIFT = 0.002  # a p-value at the floor of the test, which a change of any size can give


def check_pair(
    data: Pair, scores: list[Hashable], alpha: float, names: Sequence[str], rng: int
) -> Findings:
    """Run every check on two aligned tables, and join the answers. `scores` name predictions."""
    roles = data.roles
    # The table and its segments share the chance of a false alarm.
    shares = 1 if roles.by is None else 2
    sizes = grade_pair(data, None if roles.by is None else [roles.by], rng)
    test = detect_in_pair(data, alpha=alpha / shares, rng=rng)
    history = judge_pair(data, alpha)
    columns, differences = _rank_columns(data, sizes, test, history)
    odd, unusual = anomalies(data, history, columns)
    broken = {each.column: each.fault for each in odd if each.fault}
    converted = {each.column: each.description for each in odd if each.kind in ("unit", "sign")}
    columns = [
        replace(
            c, suspect=broken.get(c.column, ""), description=converted.get(c.column, c.description)
        )
        for c in columns
    ]
    moved = {column.column for column in columns if column.drift}
    groups, group_p = _groups(data, roles.by, sizes, alpha / shares)
    levels = ["none", *(c.level for c in columns), *(g.level for g in groups)]
    if test.drift and not moved:
        # No column carries the change. It is negligible only if slight in each and in its evidence.
        slight = level_of(sizes.table["effect_high"].max()) == "none" and test.p_value > PLAIN_DRIFT
        levels.append("none" if slight else "low")
    p_value = min(1, shares * min(test.p_value, group_p), *([alpha] if moved else []))
    undecided = dict.fromkeys([*differences, *map(str, test.undecided)])
    result = Findings(
        verdict="",
        level=worst(levels),
        drift=bool(p_value <= alpha),
        p_value=float(p_value),
        alpha=alpha,
        names=list(names),
        rows=list(data.sizes),
        columns=columns,
        set_aside={str(n): why for n, why in test.set_aside.items() if str(n) not in moved},
        undecided=[name for name in undecided if name not in moved],
        broken=broken,
        notes=test.notes,
        by=None if roles.by is None else str(roles.by),
        groups=groups,
        harm=_harm(
            data,
            scores,
            alpha,
            [c.column for c in columns if c.drift and c.level != "none" and not c.suspect],
        ),
        plots=plots(data, columns, [each.column for each in odd], list(differences)),
        unusual=unusual,
        anomalies=odd,
        past=history.past,
        differences=differences,
    )
    result = replace(result, notes=result.notes + withheld_note(_descriptions(result)))
    labelled = any(column.name == roles.target for column in data.columns)
    labelled |= result.harm is not None and result.harm.basis == "measured"
    return advised(
        result, labelled=labelled, dependent=roles.time is not None or roles.group is not None
    )


def _descriptions(result: Findings) -> list[tuple[str, object]]:
    """Each column, with something that the report says of its values."""
    said: list[tuple[str, object]] = [(c.column, c.description) for c in result.changed]
    said += [(each.column, each.description) for each in result.anomalies]
    said += [*result.differences.items(), *result.plots["profiles"].items()]
    said += [(str(result.by), each.group) for each in result.groups]
    for segment in [*result.harm.where, *result.harm.by] if result.harm else ():
        said += zip(segment.columns, segment.values, strict=True)
    return said


def _rank_columns(
    data: Pair, sizes: Severity, test: Detection, history: History
) -> tuple[list[ColumnFinding], dict[str, str]]:
    """The columns, most severe first, and the large differences that stay undecided."""
    found = {column.column: column for column in column_findings(data, sizes, test)}
    large = large_differences(data, sizes, {name for name in found if found[name].drift})
    convicted = {each.column for each in history.judgement.findings} & set(large)
    changes: dict[Hashable, tuple[str, float]] = {}
    for column in data.columns:
        tested = found.get(name := str(column.name))
        if name in convicted:
            changes[column.name] = "categories" if column.categories else "location", test.alpha
        elif tested and tested.change == "trend":
            changes[column.name] = tested.change, tested.p_value
    found |= {column.column: column for column in plainly_moved(data, changes)}
    columns = sorted(
        found.values(), key=lambda c: (LEVELS.index(c.level), c.drift, c.effect), reverse=True
    )
    return columns, {name: words for name, words in large.items() if name not in convicted}


def _groups(
    data: Pair, by: Hashable, sizes: Severity, alpha: float
) -> tuple[list[GroupFinding], float]:
    """The segments, worst first, and the smallest of their jointly adjusted p-values."""
    if sizes.groups is None:
        return [], 1.0
    revealed = any(column.revealed for column in data.columns if column.name == by)
    segments = Column(by, *codes(*(table[by] for table in data.tables)), revealed=revealed)
    names = shown_names(segments, data.owners, asked=True)
    shown = dict(zip(segments.categories or (), names, strict=True))
    found = []
    for name, rows in sizes.groups.groupby("group", sort=False):
        moved = rows[(rows["p_value"] <= alpha) & (rows["level"] != "none")]
        found.append(
            GroupFinding(
                group=shown.get(name, name),
                rows_reference=int(rows["rows_reference"].iloc[0]),
                rows_current=int(rows["rows_current"].iloc[0]),
                level=worst(moved["level"]),
                columns=[str(c) for c, _ in moved.sort_values("effect", ascending=False).index],
            )
        )
    found.sort(key=lambda g: (LEVELS.index(g.level), len(g.columns), g.rows_current), reverse=True)
    return found, float(sizes.groups["p_value"].min())


def _harm(data: Pair, scores: list[Hashable], alpha: float, drifted: list[str]) -> Harm | None:
    """Judge the model if outcomes and scores are both named, and otherwise say what is missing."""
    roles = data.roles
    if roles.target is not None and roles.score is not None:
        shared = [name for name in data.tables[0] if name in data.tables[1]]
        with one_blas_thread():
            return assess(data, roles.target, find(scores, shared), alpha, drifted)
    if roles.score is not None:
        return Harm("unknown", f"Scores cannot be judged without outcomes ({option('target')}).")
    if roles.target is not None:
        return Harm("unknown", f"A model cannot be judged without predictions ({option('score')}).")
    return None
