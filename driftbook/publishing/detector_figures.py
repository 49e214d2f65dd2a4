"""The figures that the chapters on the detector benchmark share."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
lazy from scikit_posthocs import critical_difference_diagram

from analysis.studies.ensemble.ranks import RankTest
from driftbook.publishing.display import BLACK, figure


def heat_map(values: pd.DataFrame, label: str) -> Figure:
    """A table of rates between 0 and 1, darker where higher."""
    canvas, ax = figure(height=1.7 + 0.32 * len(values))
    centres = np.arange(values.shape[1]), np.arange(len(values))
    ax.pcolormesh(*centres, values, cmap="Blues", vmin=0, vmax=1.1, edgecolor="face")
    ax.invert_yaxis()
    for row, (_, cells) in enumerate(values.iterrows()):
        for column, value in enumerate(cells):
            text, colour = "–" if pd.isna(value) else f"{value:.2f}", "w" if value > 0.6 else "k"
            ax.text(column, row, text, color=colour, ha="center", va="center", size=10)
    ax.set_xticks(range(values.shape[1]), values.columns, rotation=40, ha="right")
    ax.set_yticks(range(len(values)), values.index)
    ax.set_title(label)
    ax.grid(False)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return canvas


def critical_difference(test: RankTest, title: str) -> Figure:
    """Methods on an axis of mean rank, with a bar joining those that cannot be told apart."""
    canvas, ax = figure(height=2.4)
    critical_difference_diagram(
        test.ranks,
        test.nemenyi_p,
        ax=ax,
        label_fmt_left="{label} ({rank:.2f}) ",
        label_fmt_right=" ({rank:.2f}) {label}",
        color_palette=dict.fromkeys(test.ranks.index, BLACK),
        label_props={"size": 10},
        elbow_props={"linewidth": 1},
        crossbar_props={"color": BLACK, "linewidth": 3},
    )
    ax.set_xlim(0.5, len(test.ranks) + 0.5)
    ax.grid(False)
    canvas.suptitle(f"{title}: mean rank, best on the left", size=11)
    # Fixed margins, so that the axis stays put between the frames of a slider.
    ax.set_position((0.24, 0.06, 0.52, 0.68))
    canvas.set_layout_engine("none")
    return canvas
