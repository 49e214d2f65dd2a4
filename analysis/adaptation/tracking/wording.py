"""A track in words."""

from typing import Any

from analysis.adaptation.harm.findings import CANNOT_TELL, WORSE
from analysis.detection.history import ROWS
from analysis.printing import listed, section, wrapped
lazy from analysis.adaptation.tracking.result import Track

STATES = {"new": "New", "continuing": "Continuing", "ended": "Ended", "normal": "Now normal"}


def unit(track: Track) -> str:
    return track.every if track.dated else "period"


def latest(track: Track) -> dict[str, Any]:
    return track.records[latest_index(track.records)]


def latest_index(records: list[dict[str, Any]]) -> int:
    """The last period, or the one before if too little of it has come to be judged."""
    earlier = [index for index, record in enumerate(records[:-1]) if record["judged"]]
    return earlier[-1] if earlier and not records[-1]["judged"] else len(records) - 1


def verdict(track: Track) -> str:
    answer, period = model_answer(track)
    of_model = {
        WORSE: f" The model does worse in {period}.",
        CANNOT_TELL: " Cannot tell whether the model is worse." * bool(track.measures),
    }
    return _of_data(track) + of_model.get(answer, "")


def model_answer(track: Track) -> tuple[str, str]:
    """On the latest period that has most of its outcomes or is plainly worse, and that period."""
    shares = [r["quality"].get("outcomes", 0) / max(r["rows"], 1) for r in track.records]
    for record, answer, share in list(zip(track.records, track.answers, shares, strict=True))[::-1]:
        if answer != CANNOT_TELL or (share > max(shares) / 2 and not record["unfinished"]):
            return answer, record["period"]
    return CANNOT_TELL, track.records[-1]["period"]


def _of_data(track: Track) -> str:
    record = latest(track)
    which = (
        f"The {unit(track)} {'of ' * track.dated}{record['period']}"
        + ", so far," * record["unfinished"]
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
    return f"{which} is {', and '.join(parts)}." + " None of this is new." * (not fresh)


def basis(track: Track) -> str:
    rows, first = sum(record["rows"] for record in track.records), track.records[0]["period"]
    count, odd = len(track.records), sum(bool(record["findings"]) for record in track.records)
    periods = f"{count:,} {unit(track)}{'s' * (count > 1)}"
    return f"Followed {rows:,} rows over {periods} from {first}; {odd:,} had a finding." + _stored(
        track
    )


def _stored(track: Track) -> str:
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


def change_line(track: Track, change: dict[str, Any]) -> str:
    name = "The rows" if change["column"] == ROWS else change["column"]
    lasted = f"{change['periods']} {unit(track)}s from" if change["periods"] > 1 else "from"
    when = "since" if change["state"] in ("new", "continuing") else lasted
    return (
        f"{name} {change['fault']}".strip() + f", {when} {change['since']}: {change['description']}"
    )


def change_lines(track: Track) -> dict[str, list[str]]:
    changes = track.plain["changes"]
    return {
        title: [change_line(track, change) for change in changes if change["state"] == state]
        for state, title in STATES.items()
    }


def drift_lines(track: Track) -> list[str]:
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


def quality_lines(track: Track) -> list[str]:
    lines = []
    for name, key in track.measures.items():
        *earlier, last = (record for record in track.records if key in record["quality"])
        values = sorted(record["quality"][key] for record in earlier)
        before = f"; earlier from {values[0]:z.3g} to {values[-1]:z.3g}" if values else ""
        share = last["quality"]["outcomes"] / last["rows"]
        now = f"{last['quality'][key]:z.3g} in {last['period']}"
        lines.append(f"{name}: {now}, where {share:.0%} of the rows have an outcome{before}")
    answer, period = model_answer(track)
    worse = [
        r["period"] for r, each in zip(track.records, track.answers, strict=True) if each == WORSE
    ]
    judged = [
        f"{period} (the latest with enough outcomes) against earlier {unit(track)}s: {answer}"
    ]
    judged += [f"Worse in {listed(worse[::-1], 6)}"] * (worse not in ([], [period]))
    return judged + lines if lines else []


def as_text(track: Track, width: int = 100) -> str:
    sections = change_lines(track)
    sections[f"Slow drift from the training period, {track.training}"] = drift_lines(track)
    sections |= {"The model": quality_lines(track), "Assumed or left out": track.notes}
    head = wrapped(track.verdict, width) + "\n" + wrapped(basis(track), width)
    return "\n\n".join(filter(None, [head, *(section(k, v, width) for k, v in sections.items())]))
