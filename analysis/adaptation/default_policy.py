"""Our policy: retrain on a schedule, and in between correct the model by its recent mistakes."""

import numpy as np
import pandas as pd

from analysis.adaptation.correction import Correction
from analysis.adaptation.policies import Decision
from analysis.adaptation.served_model import ServedModel
from driftbook.errors import InputError
from driftbook.tables.pairing.encoding import Encoding

BUDGET, REHEARSAL = 0.25, 2
CORRECTION = "recent mistakes"


class Default:
    """A policy that retrains at a share `budget` of the windows, and corrects the model at each.

    Give it to `replay` as the `policy`, a new one for each stream. The correction learns from the
    newest labelled window and from `rehearsal` older ones; 0 means none.
    """

    def __init__(self, budget: float = BUDGET, rehearsal: float = REHEARSAL) -> None:
        if not (budget > 0 and rehearsal >= 0):
            raise InputError("the budget must be above 0, and the rehearsal at least 0")
        self.budget, self.correction = budget, Correction(1 + int(np.ceil(rehearsal)))
        self.seen = 0
        self.encoding: Encoding | None = None

    def __call__(self, model: ServedModel, features: pd.DataFrame) -> Decision:
        if 0 < self.seen < model.seen:
            self.correction.learn(model.one_hot(model.labels[-model.window :]))
        self.seen = model.seen
        due, reason = self.schedule(model.unused // model.window)
        if due:
            model.retrain()
        self.encoding = self.encoding or Encoding.learn(model.features, fill=np.median)
        plain, weight = model.forecasts(features)[0], self.correction.weight(fresh=due)
        forecast = self.correction.applied(
            self.encoding.encode(features), plain, fresh=due, amounts=model.amounts
        )
        model.cost += sum(each.residuals.size for each in self.correction.marked)
        action = "retrain" if due else "nothing"
        return Decision(
            forecast, action, f"{reason}; {trust(weight)}", CORRECTION if weight > 0 else ""
        )

    def schedule(self, unused: int, unit: str = "window") -> tuple[bool, str]:
        """Whether retraining is due after so many windows of new labels, and why."""
        wanted = max(round(1 / self.budget), 1)
        have = f"{unused} {unit}{'s' if unused != 1 else ''} of new labels"
        return unused >= wanted, f"{have}, and retraining is due at {wanted}"


def trust(weight: float) -> str:
    if not weight:
        return "the correction has earned no weight"
    return f"the correction gets a weight of {weight:.2f}"
