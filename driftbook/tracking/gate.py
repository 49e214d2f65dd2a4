"""Whether a track has reached a level of `--fail-on`."""

from driftbook.errors import GATES, require_names
from driftbook.harm.findings import CANNOT_TELL, WORSE
from driftbook.tracking.findings import TrackFindings
from driftbook.tracking.quality import FEWEST_PERIODS
from driftbook.tracking.training import THRESHOLDS


def reaches(track: TrackFindings, level: str, *, new_only: bool) -> bool | None:
    """None if nothing could be tested for the level. Broken data reaches every level."""
    require_names([level], GATES, "level")
    latest = track.latest
    lasting = [] if new_only else latest["findings"]
    findings = [found for found in track.news if found["column"] not in track.accepted_now]
    findings += [found for found in lasting if found["column"] not in track.accepted]
    if any(found["fault"] for found in findings):
        return True
    unusual = bool(findings) if findings or latest["forecast"] or latest["findings"] else None
    if level == "broken":
        answers = [False if latest["judged"] or latest["findings"] else None]
    elif level == "worse":
        answers = [_worse(track, new_only)]
    elif level == "any":
        answers = [unusual, _worse(track, new_only) or None, _moved(track, "low", new_only) or None]
    elif level == "unusual" or track.training is None:
        answers = [unusual]
    else:
        answers = [_moved(track, level, new_only)]
    if any(answers):
        return True
    return False if False in answers and track.tested else None


def _worse(track: TrackFindings, new_only: bool) -> bool | None:
    """Whether the model fails the gate; None if it could not be measured."""
    if track.model_answer[0] == WORSE:
        known = [answer for answer in track.answers if answer != CANNOT_TELL]
        if set(track.model) & set(track.accepted_now):
            return False
        only_if_new = new_only or bool(set(track.model) & set(track.accepted))
        return not (only_if_new and known[-2:] == [WORSE, WORSE])
    measured = sum(len(record["quality"]) > 1 for record in track.records)
    late = [found for found in track.latest["findings"] if found["kind"] == "outcomes"]
    stopped = any(found["column"] not in track.accepted for found in late)
    return False if measured > FEWEST_PERIODS and not stopped else None


def _moved(track: TrackFindings, level: str, new_only: bool) -> bool | None:
    """Whether any column has drifted this far from the training period; None if unknown."""
    if not (drifts := [record["drift"] for record in track.records if record["drift"]]):
        return None
    bar = THRESHOLDS[level == "significant"]
    before = drifts[-2] if new_only and len(drifts) > 1 else {}
    sizes = {name: size for name, size in drifts[-1].items() if name not in track.accepted}
    return any(size >= bar > before.get(name, 0) for name, size in sizes.items())
