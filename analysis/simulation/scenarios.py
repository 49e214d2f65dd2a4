"""The benchmark's 20 scenarios: no shift, and ten shift types in 19 settings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import ceil

from numpy.random import Generator

from analysis.simulation import shifts
from analysis.simulation.shifts import Rows

NO_SHIFT = "no_shift"


@dataclass(frozen=True)
class Scenario:
    """One setting of one shift type."""

    kind: str
    shift: Callable[[Rows, Generator], Rows]
    intake: float = 1  # rows to put in for each row wanted, as some shifts discard most
    needs_numbers: bool = False
    attack: str | None = None

    def apply(self, rows: Rows, size: int, rng: Generator) -> Rows:
        """Up to `size` shifted rows: fewer if the shift leaves fewer, none if it cannot be made."""
        if self.needs_numbers and not rows.numeric:
            return rows[:0]
        intake = ceil(self.intake * size)
        return self.shift(rows[:intake] if len(rows) > intake else rows, rng)[:size]


def _attacks(name: str, method: str) -> dict[str, Scenario]:
    shift = partial(shifts.attack, method=method)
    return {
        f"{name.lower()}_{share:.0%}": Scenario(
            f"Adversarial {name}", partial(shift, share=share), attack=method, needs_numbers=True
        )
        for share in (0.25, 0.5)
    }


def _resampling(version: int) -> dict[str, Scenario]:
    under = partial(shifts.under_sample, share=0.5, version=version)
    over = partial(shifts.over_sample, share=0.5, version=version)
    return {
        "under_sampling": Scenario("Under-sampling", under, intake=2.05),
        "over_sampling": Scenario("Over-sampling", over),
    }


SCENARIOS = {
    NO_SHIFT: Scenario("No shift", lambda rows, rng: rows),
    "knock_out_25%": Scenario("Knock-Out", partial(shifts.knock_out, share=0.25), intake=2),
    "knock_out_40%": Scenario("Knock-Out", partial(shifts.knock_out, share=0.4), intake=2),
    "only_one": Scenario("Only-One", shifts.only_one, intake=5),
    **{
        f"{amount}_noise_{share:.0%}_{features:.0%}": Scenario(
            f"{amount.title()} Gaussian",
            partial(shifts.add_noise, scale=scale, share=share, features=features),
            needs_numbers=True,
        )
        for amount, scale in (("small", 1), ("medium", 10))
        for share in (0.5, 1)
        for features in (0.5, 1)
    },
    **_attacks("ZOO", "zoo"),
    **_attacks("Boundary", "boundary"),
    "joint_subsampling": Scenario("Joint Subsampling", shifts.subsample_jointly, 5, True),
    "subsampling": Scenario("Subsampling", shifts.subsample, 5, True),
    **_resampling(version=3),
}

# The same scenarios as the authors' released code builds them, where that departs from the paper.
RELEASED = {
    "only_one": Scenario("Only-One", partial(shifts.only_one, smallest=False), intake=5),
    **_attacks("ZOO", "zoo_released"),
    **_attacks("Boundary", "boundary_released"),
    **_resampling(version=2),
}

KIND_OF = {name: scenario.kind for name, scenario in SCENARIOS.items()}
SHIFT_TYPES = list(dict.fromkeys(KIND_OF.values()))[1:]
