"""What the chapters on the detector benchmark share: their parameters' meaning and displays."""

import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import all_estimators

from analysis.errors import InputError, require_names
from analysis.experiments.ensemble import grid
from analysis.experiments.ensemble.printed_tables import beside_paper
from analysis.experiments.ensemble.ranks import RankTest
from analysis.experiments.ensemble.testbed import Testbed, load_testbed, prepare
from analysis.inputs.datasets import load
from analysis.inputs.tables import read_table
from analysis.publishing.display import BLACK, figure, table

EXAMPLE, OWN = "MagicTelescope", "your table"
FOREST = "RandomForestClassifier"


def open_testbed(path: str | None, label_column: str | None, model: Any) -> Testbed:
    """A reader's table, or else the example, with a classifier or the name of one.

    The labels are in the last column unless named.
    """
    if path is None and label_column is None and model == FOREST:
        return load_testbed(EXAMPLE)
    table = load(EXAMPLE) if path is None else read_table(path)
    label = table.columns[-1] if label_column is None else label_column
    require_names([label], table.columns, "column")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # any model will do as a black box
        return prepare(
            table.drop(columns=label),
            table[label],
            model=_classifier(model) if isinstance(model, str) else model,
            name=EXAMPLE if path is None else OWN,
        )


def results_for(
    path: str | None,
    label_column: str | None,
    model: Any,
    sizes: Sequence[int] | int,
    seeds: int,
) -> grid.Results:
    """The stored grid if every parameter is the paper's; otherwise a run on one table, made now."""
    sizes = [sizes] if isinstance(sizes, int) else list(sizes)
    if (path, label_column, model, sizes, seeds) == (None, None, FOREST, [*grid.SIZES], grid.SEEDS):
        return grid.stored()
    return grid.benchmark(open_testbed(path, label_column, model), sizes=sizes, seeds=seeds)


def _classifier(name: str) -> Any:
    known = dict(all_estimators("classifier"))
    require_names([name], known, "scikit-learn classifier")
    try:
        model = known[name]()
    except TypeError as error:
        raise InputError(f"{name} wraps other models, so it cannot be given by name.") from error
    return model if name == FOREST else make_pipeline(StandardScaler(), model)


def with_intervals(number: int, results: grid.Results) -> None:
    """Show one of the paper's tables as we find it, with the printed values beneath."""
    cells = beside_paper(number, results)
    # One ordinary space, so that each cell folds into our line and the paper's.
    cell = "{0.ours:.2f}\u202f±\u202f{0.margin:.2f} paper\xa0{0.published:.2f}"
    text = cells.apply(cell.format, axis=1)
    wide = text.unstack().loc[text.index.unique("row"), text.index.unique("column")]
    corner, subject = ("Rows", "accuracy") if number in (2, 8) else ("Shift", "mean rank")
    subject = "power at 1,000 rows" if number in (3, 9) else subject
    caption = f"Table {number}, {subject}: ours ± its 95% margin."
    table(wide.rename_axis(corner), caption=caption)


def heat_map(values: pd.DataFrame, label: str) -> Figure:
    """A table of rates between 0 and 1, darker where higher."""
    canvas, ax = figure(height=1.7 + 0.32 * len(values))
    ax.imshow(values, cmap="Blues", vmin=0, vmax=1.1, aspect="auto")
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
    from scikit_posthocs import critical_difference_diagram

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
