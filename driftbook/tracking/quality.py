"""A model's quality in each period, from histograms of its scores that merge like any others."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from driftbook.errors import InputError
from driftbook.harm import measures, scored
from driftbook.harm.findings import CANNOT_TELL, WORSE, gravest
from driftbook.history import Summaries
from driftbook.history.histograms import (
    SparseHistogram,
    binned,
    category_keys,
    number_keys,
    numbers_of,
    text_keys,
)
from driftbook.tables.pairing import as_numbers, codes

MODEL = "(model)"
BIN = 1 << 13  # keeps three digits
# Adding this to the log odds makes their bins of one width, about 0.06.
CENTRE, FURTHEST = 48, 15
FEWEST_OUTCOMES = 10
FEWEST_PERIODS, MOST_PERIODS = 4, 12  # that a period's quality is set against
ALPHA = 0.05
FIELDS = {
    measures.RANKING: "auc",
    measures.CALIBRATION: "calibration",
    measures.ACCURACY: "accuracy",
    measures.OVERCONFIDENCE: "overconfidence",
    measures.ERROR: "error",
    measures.BIAS: "bias",
    measures.SPREAD: "spread",
}
Quality = dict[str, float]


def task_of(truth: pd.Series, said: pd.DataFrame) -> list | None:
    """The kind of prediction, and what its scores mean; None if too few outcomes show that.

    The meaning is the hash of the outcome that high scores predict. For several scores it is the
    hash of each one's outcome, or None if their names say.
    """
    known = truth.notna() & said.notna().all(axis=1)
    if known.sum() < FEWEST_OUTCOMES or truth[known].nunique() < 2:
        return None
    if said.shape[1] == 1:
        rows = scored.read_task(truth[known], said[known])
        return [rows.task, int(_hashes(truth[known])[rows.outcomes.argmax()])]
    classes = codes(truth, truth.iloc[:0])[2]
    if scored.named_columns(classes, list(said)):
        return ["probabilities", None]
    order = np.argsort(scored.in_sorted_order(classes, said.shape[1]))
    return ["probabilities", text_keys(classes)[order].tolist()]


def _hashes(cells: pd.Series) -> np.ndarray:
    places, _, names = codes(cells, cells.iloc[:0])
    return category_keys(places, names)


def outcome_histograms(
    time_bins: np.ndarray, truth: pd.Series, said: pd.DataFrame, task: list | None
) -> Summaries:
    """Histograms, by time bin, of the labelled rows' losses and of their scores by outcome."""
    known = (truth.notna() & said.notna().all(axis=1)).to_numpy()
    if task is None or not known.any():
        return Summaries()
    time_bins, parts = time_bins[known], _aspects(truth[known], said[known], *task)
    finite = {aspect: np.isfinite(values) for aspect, values in parts.items()}
    keys = {
        aspect: binned(number_keys(parts[aspect][rows]), BIN) for aspect, rows in finite.items()
    }
    return Summaries(
        {}, {(MODEL, a): SparseHistogram.of(time_bins[finite[a]], keys[a]) for a in parts}
    )


def _aspects(
    truth: pd.Series, said: pd.DataFrame, kind: str, meaning: int | list | None
) -> dict[str, np.ndarray]:
    """For each histogram to be kept, a value for every row; NaN where the row is not counted."""
    if kind == "probabilities":
        chances = scored.class_probabilities(said)
        if isinstance(meaning, list):
            outcomes = pd.Index(meaning).get_indexer(_hashes(truth))
        else:
            places, _, classes = codes(truth, truth.iloc[:0])
            outcomes = np.array(scored.columns_by_name(classes, list(said)))[places.astype(int)]
        parts = {
            "losses": (chances.argmax(axis=1) != outcomes).astype(float),
            "confidence": chances.max(axis=1),
        }
        for column, each in enumerate(chances.T):
            parts |= _by_outcome(_odds(each), outcomes == column, f" {column}")
        return parts
    if kind == "class":
        return {"losses": (_hashes(truth) != _hashes(said.iloc[:, 0])).astype(float)}
    if (scores := as_numbers(said.iloc[:, 0])) is None:
        return {}
    if kind == "amount":
        errors = pd.to_numeric(truth, errors="coerce").to_numpy(float) - scores
        return {"losses": np.abs(errors), "errors": errors}
    return _by_outcome(_odds(scores) if kind == "probability" else scores, _is(truth, meaning))


def _is(truth: pd.Series, outcome: int | list | None) -> np.ndarray:
    """A mask of the rows with the outcome that has this hash. 1, true and yes are one outcome."""
    hashes = _hashes(truth)
    found = hashes == outcome
    for words in (scored.POSITIVE, scored.NEGATIVE):
        spellings = text_keys(case(w) for w in words for case in (str.lower, str.title, str.upper))
        if outcome in spellings:
            found |= np.isin(hashes, spellings)
    if not found.any() and truth.nunique() > 1:
        raise InputError(f"The outcomes in {truth.name!r} are not spelt as the stored ones are.")
    return found


def _odds(chances: np.ndarray) -> np.ndarray:
    return CENTRE + logit(chances.clip(0, 1)).clip(-FURTHEST, FURTHEST)


def _by_outcome(scores: np.ndarray, happened: np.ndarray, which: str = "") -> dict[str, np.ndarray]:
    return {
        f"positives{which}": np.where(happened, scores, np.nan),
        f"negatives{which}": np.where(happened, np.nan, scores),
    }


def model_measures(summaries: Summaries, first: int, end: int, task: list | None) -> Quality:
    """The number of `outcomes` in some time bins and, if they are enough, the model's measures."""
    pooled = {}
    for (name, aspect), histogram in summaries.histograms.items():
        if name == MODEL:
            part = histogram.between(first, end)
            pooled[aspect] = SparseHistogram.pooled(part.keys, part.counts)
    rows = {aspect: int(histogram.counts.sum()) for aspect, histogram in pooled.items()}
    count = rows.get("losses", sum(rows.values()))
    found: Quality = {"outcomes": count}
    if task is None or count < FEWEST_OUTCOMES:
        return found
    values = {aspect: numbers_of(histogram.keys) for aspect, histogram in pooled.items()}

    def total(aspect: str, each: np.ndarray) -> float:
        return float(pooled[aspect].counts @ each / count)

    if task[0] == "amount":
        found["error"] = total("losses", values["losses"])
        if rows.get("errors") == count:  # time bins stored without them give no bias
            errors = values["errors"]
            median = errors[pooled["errors"].counts.cumsum().searchsorted(count / 2)]
            found |= {
                "bias": total("errors", errors),
                "spread": total("errors", np.abs(errors - median)),
            }
    elif "losses" in pooled:
        found["accuracy"] = total("losses", values["losses"] < 0.5)
    if "confidence" in pooled:
        found["overconfidence"] = total("confidence", values["confidence"]) - found["accuracy"]
    sides = [(a, a.replace("positives", "negatives")) for a in pooled if a.startswith("positives")]
    if enough := [(a, b) for a, b in sides if min(rows[a], rows[b]) >= measures.FEWEST_OF_A_CLASS]:
        found["auc"] = float(np.mean([_auc(pooled[a], pooled[b]) for a, b in enough]))
    if task[0] == "probability":
        found["rate"] = rows["positives"] / count
        found["calibration"] = found["rate"] - sum(
            total(a, expit(values[a] - CENTRE)) for a in pooled
        )
    return found


def _auc(yes: SparseHistogram, no: SparseHistogram) -> float:
    """The area under the ROC curve, from histograms of the positives' and negatives' scores."""
    running = np.append(0, no.counts.cumsum())
    beaten = sum(running[no.keys.searchsorted(yes.keys, side)] for side in ("left", "right"))
    return float(np.average(beaten, weights=yes.counts) / 2 / running[-1])


def answers(qualities: list[Quality]) -> list[str]:
    """Whether each period is worse than those before it. One that is never joins that past."""
    found, past = [], []  # type: ignore[var-annotated]
    for quality in qualities:
        fields = {name: key for name, key in FIELDS.items() if key in quality}
        each = {
            _answer(name, quality, past[-MOST_PERIODS:], ALPHA / len(fields)) for name in fields
        }
        each |= {CANNOT_TELL} if not fields.keys() - set(measures.LEVELS) else set()
        found.append(gravest(each))
        past += [quality] if bool(fields) and found[-1] != WORSE else []
    return found


def _answer(name: str, quality: Quality, past: list[Quality], alpha: float) -> str:
    """Worse, no worse or cannot tell, by a t prediction interval from the `past` periods."""
    past = [each for each in past if FIELDS[name] in each]
    if len(past) < FEWEST_PERIODS:
        return CANNOT_TELL
    usual = {key: float(np.mean([each.get(key, quality[key]) for each in past])) for key in quality}
    key = {measures.CALIBRATION: "rate", measures.OVERCONFIDENCE: "accuracy"}.get(
        name, FIELDS[name]
    )
    basis = usual.get("error", usual.get(key, 0.5))
    # A few periods may agree by luck, but not beyond what sampling allows.
    of_one_row = basis / 2 if "error" in usual else np.sqrt(basis * (1 - basis))
    scatter = max(
        np.std([each[FIELDS[name]] for each in past], ddof=1),
        of_one_row / np.sqrt(usual["outcomes"]),
    )
    # A period whose outcomes are still few is less sure than the others.
    scatter *= np.sqrt(max(usual["outcomes"] / quality["outcomes"], 1) + 1 / len(past))
    margin = stdtrit(len(past) - 1, 1 - alpha / 2) * scatter
    if "error" not in quality:  # the rule of three, for a rate that has shown no mistakes
        margin = max(margin, -np.log(alpha) / quality["outcomes"])
    matters = measures.loss_that_matters(name, basis)
    return measures.non_inferiority(
        name, usual[FIELDS[name]], quality[FIELDS[name]], margin, matters
    )[0]
