"""Run the studies behind data/results. A study that was stopped resumes where it was."""

import os
from argparse import ArgumentParser
from importlib import import_module

from analysis.errors import InputError, require_names

STUDIES = {
    "detector_grid": "ensemble.grid",
    "case_studies": "severity.case_studies",
    "severity_levels": "methods.severity_levels",
    "false_alarms": "methods.false_alarms",
    "backtest": "methods.backtest",
    "power": "methods.power",
    "early_warning": "early_warning.study",
    "real_corrections": "early_warning.real_corrections",
    "monitor_study": "methods.monitor_study",
    "harm_study": "methods.harm_study",
    "harm_trials": "methods.harm_trials",
    "policy_study": "methods.policy_study",
}


def main() -> None:
    parser = ArgumentParser(prog="python -m analysis.experiments", description=__doc__)
    add = parser.add_argument
    add("studies", nargs="*", help=f"all, or some of: {', '.join(STUDIES)}")
    add("--jobs", type=int, default=os.cpu_count() or 1, help="worker processes")
    add("--scheduler", help="the address of a Dask scheduler, to use its workers instead")
    options = parser.parse_args()
    try:
        require_names(options.studies, STUDIES, "study")
        for name in options.studies or STUDIES:
            study = import_module(f"analysis.experiments.{STUDIES[name]}")
            study.run(options.jobs, options.scheduler)
    except InputError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
