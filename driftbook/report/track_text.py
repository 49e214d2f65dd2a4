"""A track in words."""

from typing import Any

from driftbook.harm.findings import CANNOT_TELL, WORSE
from driftbook.history import ROWS
from driftbook.printing import listed, section, wrapped
from driftbook.tracking.findings import TrackFindings

STATES = {"new": "New", "continuing": "Continuing", "ended": "Ended", "normal": "Now normal"}


def verdict(track: TrackFindings) -> str:
    answer, period = track.model_answer
    of_model = {
        WORSE: f" The model does worse in {period}.",
        CANNOT_TELL: " Cannot tell whether the model is worse." if track.measures else "",
    }
    return _of_data(track) + of_model.get(answer, "")


def _of_data(track: TrackFindings) -> str:
    record = track.latest
    which = f"The {track.unit} {'of ' if track.dated else ''}{record['period']}" + (
        ", so far," if record["unfinished"] else ""
    )
    if not record["judged"]:
        return f"{which} has no past to be judged by yet."
    groups: dict[str, list[str]] = {"broken": [], "unusual": []}
    for found in record["findings"]:
        name = "the rows" if found["column"] == ROWS else found["column"]
        groups["broken" if found["fault"] else "unusual"].append(name)
    if not record["findings"]:
        short = "shows no fault. Its past is too short to say what is unusual"
        return f"{which} {'is as usual' if record['forecast'] else short}."
    parts = [f"{state} in {listed(names)}" for state, names in groups.items() if names]
    fresh = any(found["state"] == "new" for found in record["findings"])
    return f"{which} is {', and '.join(parts)}." + (" None of this is new." if not fresh else "")


def basis(track: TrackFindings) -> str:
    rows, first = sum(record["rows"] for record in track.records), track.records[0]["period"]
    count, odd = len(track.records), sum(bool(record["findings"]) for record in track.records)
    periods = f"{count:,} {track.unit}{'s' if count > 1 else ''}"
    return f"Followed {rows:,} rows over {periods} from {first}; {odd:,} had a finding." + _stored(
        track
    )


def _stored(track: TrackFindings) -> str:
    if not track.stored:
        return ""
    count = {key: f"{number:,}" for key, number in track.stored.items()}
    words = f" This run added {count['added']} rows to the history and replaced {count['replaced']}"
    clauses = {
        "replacements": " with {}",
        "known": "; it already had {}",
        "forgotten": ". It forgot {} rows",
        "outcomes": ". It stored {} outcomes",
        "outcomes_replaced": ". It dropped {} earlier outcomes",
    }
    return words + "".join(c.format(count[k]) for k, c in clauses.items() if track.stored[k]) + "."


def change_line(track: TrackFindings, change: dict[str, Any]) -> str:
    name = "The rows" if change["column"] == ROWS else change["column"]
    lasted = f"{change['periods']} {track.unit}s from" if change["periods"] > 1 else "from"
    when = "since" if change["state"] in ("new", "continuing") else lasted
    return (
        f"{name} {change['fault']}".strip() + f", {when} {change['since']}: {change['description']}"
    )


def change_lines(track: TrackFindings) -> dict[str, list[str]]:
    changes = track.plain["changes"]
    return {
        title: [change_line(track, change) for change in changes if change["state"] == state]
        for state, title in STATES.items()
    }


def drift_lines(track: TrackFindings) -> list[str]:
    if track.training is None:
        return []
    drift = track.plain["drift"]
    lines = [
        f"{row['column']} ({row['level']}): {row['distance']:.0%} of its rows have moved"
        for row in drift
        if row["level"] != "none"
    ]
    return lines or [
        "No column has moved by a tenth of its rows."
        if drift
        else "No later period can be compared yet."
    ]


def quality_lines(track: TrackFindings) -> list[str]:
    lines = []
    for name, key in track.measures.items():
        *earlier, last = (record for record in track.records if key in record["quality"])
        values = sorted(record["quality"][key] for record in earlier)
        before = f"; earlier from {values[0]:z.3g} to {values[-1]:z.3g}" if values else ""
        share = last["quality"]["outcomes"] / last["rows"]
        now = f"{last['quality'][key]:z.3g} in {last['period']}"
        lines.append(f"{name}: {now}, where {share:.0%} of the rows have an outcome{before}")
    answer, period = track.model_answer
    worse = [
        r["period"] for r, each in zip(track.records, track.answers, strict=True) if each == WORSE
    ]
    judged = [f"{period} (the latest with enough outcomes) against earlier {track.unit}s: {answer}"]
    judged += [f"Worse in {listed(worse[::-1], 6)}"] if worse not in ([], [period]) else []
    return judged + lines if lines else []


def as_text(track: TrackFindings, width: int = 100) -> str:
    sections = change_lines(track)
    sections[f"Slow drift from the training period, {track.training}"] = drift_lines(track)
    sections |= {"The model": quality_lines(track), "Assumed or left out": track.notes}
    head = wrapped(verdict(track), width) + "\n" + wrapped(basis(track), width)
    return "\n\n".join(filter(None, [head, *(section(k, v, width) for k, v in sections.items())]))
