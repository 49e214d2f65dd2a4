"""Run the studies behind data/results. A study that was stopped resumes where it was."""

import os
from argparse import ArgumentParser
from importlib import import_module

from driftbook.errors import InputError, require_names

STUDIES = {
    "detector_grid": "analysis.studies.ensemble.grid",
    "case_studies": "analysis.studies.case_studies",
    "severity_levels": "driftbook.audit.methods.severity_levels",
    "false_alarms": "driftbook.audit.methods.false_alarms",
    "backtest": "driftbook.audit.methods.backtest",
    "power": "driftbook.audit.methods.power",
    "early_warning": "analysis.studies.early_warning.study",
    "real_corrections": "analysis.studies.early_warning.real_corrections",
    "monitor_study": "driftbook.audit.methods.monitor_study",
    "harm_study": "driftbook.audit.methods.harm_study",
    "harm_trials": "driftbook.audit.methods.harm_trials",
    "policy_study": "driftbook.audit.methods.policy_study",
}


def main() -> None:
    parser = ArgumentParser(prog="python -m driftbook.audit", description=__doc__)
    add = parser.add_argument
    add("studies", nargs="*", help=f"all, or some of: {', '.join(STUDIES)}")
    add("--jobs", type=int, default=os.cpu_count() or 1, help="worker processes")
    add("--scheduler", help="the address of a Dask scheduler, to use its workers instead")
    options = parser.parse_args()
    try:
        require_names(options.studies, STUDIES, "study")
        for name in options.studies or STUDIES:
            study = import_module(STUDIES[name])
            study.run(options.jobs, options.scheduler)
    except InputError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
