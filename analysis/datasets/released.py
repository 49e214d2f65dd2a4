"""The p-values that the ensemble paper's authors released, from their Markdown to one table."""

import re

import numpy as np
import pandas as pd

SIZES = 10, 100, 500, 1000, 2000  # the rows a side, in the order of a cell's five entries
ENTRY = re.compile(r"(-?\d\.\d+) ± (\d\.\d+)")
COLUMNS = ["dataset", "shift", "shift_type", "sample_fraction", "feature_fraction"]
COLUMNS += ["detector", "size", "p_mean", "p_std"]
# The authors' name for each scenario: the paper's name, and the shares of rows and of columns.
SCENARIOS: dict[str, tuple[str, float | None, float | None]] = {
    **{
        f"{size}_gn_shift_{rows}_{columns}": (f"{size.title()} Gaussian", rows, columns)
        for size in ("small", "medium")
        for rows in (0.5, 1.0)
        for columns in (0.5, 1.0)
    },
    **{  # The number in these names is twice the share of rows attacked.
        f"adversarial_attack_shift_{attack.lower()}_{2 * rows}": (f"Adversarial {attack}", rows, 1)
        for attack in ("ZOO", "Boundary")
        for rows in (0.25, 0.5)
    },
    "under_sample_shift_0.5": ("Under-sampling", 0.5, None),
    "over_sample_shift_0.5": ("Over-sampling", 0.5, None),
    "subsample_feature_shift_1.0": ("Subsampling", None, 1),
    "subsample_joint_shift": ("Joint Subsampling", None, None),
    "ko_shift_0.25": ("Knock-Out", 0.25, None),
    "ko_shift_0.4": ("Knock-Out", 0.4, None),
    "oo_shift": ("Only-One", None, None),
    "no_shift": ("No shift", None, None),
}


def parse_released(markdown: str) -> pd.DataFrame:
    """A row for each data set, scenario, detector and size, with the mean p-value of five runs.

    The page has a heading and a table for each data set: scenarios down, detectors across.
    """
    records = []
    for section in markdown.split("\n## ")[1:]:
        dataset, *lines = map(str.strip, section.splitlines())
        table = [line.strip("|").split("|") for line in lines if line.startswith("|")]
        (_, *detectors), _, *rows = ([cell.strip() for cell in row] for row in table)
        for shift, *cells in rows:
            for detector, cell in zip(detectors, cells, strict=True):
                for size, (mean, std) in zip(SIZES, ENTRY.findall(cell), strict=True):
                    case = dataset, shift, *SCENARIOS[shift], detector, size
                    records.append((*case, float(mean), float(std)))
    found = pd.DataFrame(records, columns=COLUMNS)
    # A run that could not be built was averaged in as -1. The mean of p² - p is at most 0 for
    # p-values, and at least 0.2 if one of the five is -1.
    has_placeholder = found.p_std**2 + found.p_mean**2 - found.p_mean > 0.1
    status = np.select([found.p_mean == -1, has_placeholder], ["not_run", "partly_run"], "ok")
    return found.assign(status=status)
