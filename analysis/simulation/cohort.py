"""A simulated college cohort, and the ways its next term can differ.

The early-warning paper does not print its generator, so this one is a reconstruction from its
text. Only the constants in `Settings` were fitted to the paper; the rest were chosen once.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from driftbook.errors import InputError, require_names

OUTCOME = "departed"
REGIMES = ("none", "label", "covariate", "concept", "hidden")
# The paper's covariate and concept regimes each move both p(x) and p(y|x). These two move one:
# "intake" is covariate shift as textbooks define it, and "hardship" is concept shift alone.
TEXTBOOK_REGIMES = ("intake", "hardship")
MAX_STRENGTH = 3

# centre, spread, upper limit, decimals, loading on a student's engagement, and weight in the
# log-odds of leaving when teaching is in rooms and when it is online.
_COLUMNS = {
    "attendance": (76, 11, 100, 1, 0.7, -1.0, -0.2),  # % of classes
    "lms_hours": (5, 1.8, 60, 2, 0.4, -0.2, -1.0),  # a week, on the learning platform
    "submissions": (78, 12, 100, 0, 0.6, -0.6, -0.6),  # % of assignments
    "test_score": (58, 14, 100, 0, 0.5, -0.5, -0.5),  # % in the first class test
    "entry_grade": (68, 10, 100, 1, 0.3, -0.3, -0.3),  # % in school-leaving exams
    "fees_overdue": (0, 25, 180, 0, -0.2, 0.8, 0.8),  # days; half the students owe nothing
    "commute_km": (12, 6, 80, 1, -0.1, 0.2, 0.2),
}
FEATURES = tuple(_COLUMNS)
_CENTRE, _SPREAD, _LIMIT, _DECIMALS, _LOADING, _IN_ROOMS, _ONLINE = np.array(
    list(_COLUMNS.values())
).T
_GRADE, _FEES = FEATURES.index("entry_grade"), FEATURES.index("fees_overdue")


@dataclass(frozen=True)
class Settings:
    """The generator's fitted constants, each beside the published figure that fixes it."""

    intercept: float = -2.837  # 8.8% of students leave
    signal: float = 0.486  # precision 0.240 with no shift
    label_odds: float = 0.435  # 13.0% leave under label shift
    hidden_odds: float = 0.505  # 13.3% leave under hidden shift
    attendance_lift: float = 0.751  # attendance PSI 0.53
    lms_lift: float = 1.505  # learning-platform PSI 2.0
    online_odds: float = 0.709  # precision 0.333 under covariate shift
    hardship: float = 0.763  # precision 0.467 under concept shift


FITTED = Settings()
Regime = str | Mapping[str, float]


def cohort(
    students: int,
    regime: Regime = "none",
    *,
    strength: float = 1.0,
    rng: int | np.random.Generator = 0,
    settings: Settings = FITTED,
) -> pd.DataFrame:
    """One term of students: the seven `FEATURES`, and `departed` (1 for a student who left).

    `regime` is a name, or names with strengths such as `{"label": 0.5, "hidden": 1}`. A strength
    of 0 is no change and 1 is the paper's; `strength` multiplies them all.

    - `label`: more students leave, and leavers and stayers each look as they did.
    - `covariate`: teaching moves online. Attendance and platform hours are inflated, they swap
      roles as the sign of engagement, and more students leave.
    - `concept`: the move online, and overdue fees weigh more.
    - `hidden`: everyone's log-odds of leaving rise by one constant; the features do not move.
    - `intake`: more students arrive with low entry grades; risk given the features is unchanged.
    - `hardship`: overdue fees weigh more; the features do not move.

    Terms drawn with one seed share their students, so give independent terms different seeds.

    Args:
        students: The number of rows.
        rng: A seed or generator.
        settings: The generator's constants; by default those fitted to the paper.
    """
    if not isinstance(students, int | np.integer) or students < 1:
        raise InputError(f"Students must be a positive whole number, not {students!r}.")
    mix = _strengths(regime, strength)
    generator = np.random.default_rng(rng)
    batches, enrolled = [], 0
    while enrolled < students:
        batches.append(_enrol(students, mix, settings, generator))
        enrolled += len(batches[-1])
    rows = np.concatenate(batches)[:students]
    return pd.DataFrame(rows[:, :-1], columns=FEATURES).assign(**{OUTCOME: rows[:, -1].astype(int)})


def _strengths(regime: Regime, strength: float) -> dict[str, float]:
    """How strongly each kind of shift acts in a regime."""
    named = {regime: 1.0} if isinstance(regime, str) else dict(regime)
    known = REGIMES + TEXTBOOK_REGIMES
    require_names(list(named), known, "regime")
    for value in (strength, *named.values()):
        if not isinstance(value, int | float | np.number):
            raise InputError(f"A strength must be a number, not {value!r}.")
    mix = {name: strength * named.get(name, 0.0) for name in known}
    if not all(0 <= value <= MAX_STRENGTH for value in mix.values()):
        raise InputError(f"A strength must lie between 0 and {MAX_STRENGTH}.")
    return mix


def _enrol(
    applicants: int, mix: dict[str, float], settings: Settings, rng: np.random.Generator
) -> np.ndarray:
    """Rows of features and outcome for those applicants whom the regime lets in."""
    engagement = rng.standard_normal((applicants, 1))
    noise = rng.standard_normal((applicants, len(FEATURES)))
    standing = _LOADING * engagement + np.sqrt(1 - _LOADING**2) * noise
    usual = (_record(standing) - _CENTRE) / _SPREAD

    online = max(mix["covariate"], mix["concept"])
    weights = settings.signal * (_IN_ROOMS + min(online, 1) * (_ONLINE - _IN_ROOMS))
    weights[_FEES] += settings.hardship * max(mix["concept"], mix["hardship"])
    rise = online * settings.online_odds + mix["hidden"] * settings.hidden_odds
    departed = rng.random(applicants) < expit(settings.intercept + rise + usual @ weights)
    standing[:, :2] += online * np.array([settings.attendance_lift, settings.lms_lift])

    # Choosing by outcome alone keeps p(x|y); choosing by a feature alone keeps p(y|x).
    admitted = np.where(departed, 1, np.exp(-mix["label"] * settings.label_odds))
    admitted *= expit(-2 * usual[:, _GRADE]) ** mix["intake"]
    return np.column_stack([_record(standing), departed])[rng.random(applicants) < admitted]


def _record(standing: np.ndarray) -> np.ndarray:
    """Standard scores as a registry would write them down."""
    steps = 10**_DECIMALS
    return np.rint(np.clip(_CENTRE + _SPREAD * standing, 0, _LIMIT) * steps) / steps
