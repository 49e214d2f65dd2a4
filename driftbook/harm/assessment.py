"""Has a model got worse? Measured where the current rows have outcomes, and estimated where not."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from driftbook.harm import measures, wording
from driftbook.harm.bands import Banded
from driftbook.harm.chance import RowPair
from driftbook.harm.findings import CANNOT_TELL, NO_WORSE, WORSE, Harm, Measure, gravest
from driftbook.harm.label_shift import correct_prior
from driftbook.harm.measures import FEWEST_LABELS, RANKING
from driftbook.harm.scored import Scored, read_task
from driftbook.harm.unlabelled import estimate_error
from driftbook.harm.where import asked_segments, segments_of_loss
from driftbook.harm.why import cause_of
from driftbook.tables.pairing import Column, Pair, holds_dates
from driftbook.tables.pairing.privacy import shown_names

MOST_ROWS_SEARCHED, MOST_ROWS_FOR_PRIOR = 100_000, 20_000  # a side
LATEST = (0.25, 0.08)  # shares of the current moments that are also judged alone
ALPHA_OF_LATEST = 0.15  # each


def assess(
    data: Pair,
    target: Hashable,
    scores: Sequence[Hashable],
    alpha: float = 0.05,
    drifted: Collection[str] = (),
) -> Harm:
    """Judge a model on two tables: measured if there are current outcomes, else estimated.

    `scores` names one column, or one for each class. Columns in `drifted` may be called harmless.
    """
    truth = pd.concat(
        [t.get(target, pd.Series(np.nan, t.index)) for t in data.tables], ignore_index=True
    )
    said = pd.concat([table[list(scores)] for table in data.tables], ignore_index=True)
    is_old = np.arange(len(truth)) < data.sizes[0]
    too_few = Harm(
        "unknown", f"Fewer than {FEWEST_LABELS} reference rows have a score and an outcome."
    )
    if (truth.notna() & said.notna().all(axis=1) & is_old).sum() < FEWEST_LABELS:
        return too_few
    scored = read_task(truth, said)
    rows = RowPair.of(data, *(np.flatnonzero(scored.known & side) for side in (is_old, ~is_old)))
    if len(rows.old) < FEWEST_LABELS:
        return too_few
    if scored.task in ("probability", "ranking") and not np.ptp(scored.outcomes[rows.old]):
        return Harm("unknown", "All the reference rows have the same outcome.")
    features = [column for column in data.columns if column.name not in (target, *scores)]
    if len(rows.new) >= FEWEST_LABELS:
        return _measured(data, scored, features, rows, alpha, drifted)
    rows = replace(rows, new=np.flatnonzero(np.isfinite(scored.level) & ~is_old))
    if len(rows.new) < FEWEST_LABELS:
        return Harm("unknown", f"Fewer than {FEWEST_LABELS} current rows have a score.")
    if scored.task == "ranking":
        return Harm("unknown", "Without current outcomes, a rating allows no estimate.")
    return _estimated(data, scored, features, rows.sampled(MOST_ROWS_SEARCHED), alpha)


def _measured(
    data: Pair,
    scored: Scored,
    features: list[Column],
    rows: RowPair,
    alpha: float,
    drifted: Collection[str],
) -> Harm:
    """Compare each measure, in all current rows and the latest; then find where and why."""
    before, latest = measures.estimates(scored[rows.old]), _latest(data, rows)
    found = measures.compare_measures(
        scored, rows, alpha * (1 - ALPHA_OF_LATEST * len(latest)), before
    )
    if not found:
        return Harm("unknown", "One of the two outcomes is too rare to judge the ranking by.")
    answers, blamed = {measure.answer for measure in found}, rows
    if scored.task not in ("amount", "class") and RANKING not in (m.name for m in found):
        answers.add(CANNOT_TELL)
    for since, part in latest.items() if WORSE not in answers else ():
        late = measures.compare_measures(scored, part, alpha * ALPHA_OF_LATEST, before)
        if any(measure.worse for measure in late):
            found += [replace(measure, since=since) for measure in late]
            answers, blamed = {WORSE}, part
            break
    answer = gravest(answers)

    every_loss, blamed = scored.losses(rows.old), blamed.sampled(MOST_ROWS_SEARCHED)
    losses = every_loss[blamed.both]
    columns = [Banded.of(column, blamed.both, data.owners) for column in features]
    harm = Harm(
        "measured",
        "",
        found,
        answer=answer,
        where=segments_of_loss(scored, losses, columns, blamed, alpha),
    )
    for column in (each for each in features if each.name == data.roles.by):
        codes, names = (
            np.concatenate(column.sides)[rows.both],
            shown_names(column, data.owners, asked=True),
        )
        by = asked_segments(
            scored, every_loss[rows.both], str(column.name), codes, names, rows, alpha
        )
        harm = replace(harm, by=by)
    if answer == NO_WORSE and not harm.hurt:
        harm = replace(
            harm, harmless=[name for name in drifted if name in [c.name for c in columns]]
        )
    elif columns and (harm.worse_anywhere or drifted):
        levels = scored[blamed.both].level
        why, idle = cause_of(scored.loss_name, losses, levels, columns, blamed, alpha)
        suspects = {name for segment in harm.hurt for name in segment.columns}
        harmless = [name for name in drifted if name in idle and name not in suspects]
        harm = replace(harm, why=why if answer == WORSE else None, harmless=harmless)
    return replace(harm, summary=wording.measured(harm, len(rows.new)) + scored.reading)


def _latest(data: Pair, rows: RowPair) -> dict[str, RowPair]:
    """The last parts of the current rows, by when they start."""
    if rows.time is None:
        return {}
    times, cells, parts = rows.time[rows.new], data.tables[1][data.roles.time], {}
    moments = np.sort(pd.unique(times))
    for share in LATEST:
        late = times >= (start := moments[-max(round(share * len(moments)), 1)])
        if FEWEST_LABELS <= late.sum() < len(times):
            cell = cells.iloc[rows.new[np.argmax(times == start)] - data.sizes[0]]
            since = pd.Timestamp(start, unit="s").date() if holds_dates(cells) else cell
            parts[str(since)] = rows.kept(slice(None), late)
    return parts


def _estimated(
    data: Pair, scored: Scored, features: list[Column], rows: RowPair, alpha: float
) -> Harm:
    """Estimate the error or accuracy without outcomes, and check for label shift."""
    columns = [Banded.of(column, rows.both, data.owners) for column in features]
    guess = estimate_error(scored, columns, rows, alpha)
    name, was, now = measures.ERROR, float(scored[rows.old].errors().mean()), guess.error
    highest = np.inf
    if scored.task != "amount":
        name, was, now, highest = measures.ACCURACY, 1 - was, max(1 - now, 0), 1
    matters = measures.loss_that_matters(name, was)
    worse = (
        measures.non_inferiority(name, was, now, guess.margin or guess.sampling, matters)[0]
        == WORSE
    )
    low = high = None
    if guess.margin is not None:
        low, high = max(now - guess.margin, 0) - was, min(now + guess.margin, highest) - was
    measure = Measure(f"{name} (estimated)", was, now, low, high, worse, matters=matters)
    summary = wording.estimated(measure, guess.trials, cut=scored.task == "probability")
    rates = _moved_rate(data, scored, features, rows) if scored.task == "probability" else None
    if rates:
        summary += " The outcome's rate seems to go from {:.1%} to {:.1%}.".format(*rates)
    return Harm("estimated", summary + scored.reading, [measure], bool(rates))


def _moved_rate(
    data: Pair, scored: Scored, features: list[Column], rows: RowPair
) -> tuple[float, float] | None:
    """The outcome's old and new rates, if the rows look like the old classes in new proportions."""
    rows, names = rows.sampled(MOST_ROWS_FOR_PRIOR), [column.name for column in features]
    before, after = (
        table[names].iloc[places] if names else None
        for table, places in zip(data.tables, (rows.old, rows.new - data.sizes[0]), strict=True)
    )
    old, new = scored[rows.old], scored[rows.new]
    fix = correct_prior(
        old.scores, old.outcomes, new.scores, old_features=before, new_features=after
    )
    rates = fix.old_prior[1], fix.prior[1]
    moved = fix.applied and abs(rates[1] - rates[0]) > max(0.01, 2 * fix.check.standard_error[1])
    return rates if moved else None
