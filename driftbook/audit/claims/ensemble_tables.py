"""Every cell of the ensemble paper's tables."""

from analysis.datasets import SOURCES
from analysis.studies import store
from analysis.studies.ensemble import grid
from analysis.studies.ensemble.grid import Results
from analysis.studies.ensemble.metrics import mean_interval
from analysis.studies.ensemble.model_quality import CONFIGURED, PRINTED
from driftbook.audit.claim import Claim, description, figure
from driftbook.audit.printed_tables import ROUNDING, beside_paper, printed, tolerances

CHAPTERS = dict.fromkeys([2, 3, 4, 8, 9], "benchmark") | {
    5: "adaptive-level",
    6: "adaptive-level",
    10: "model-quality",
}
WIDEST_RATE, WIDEST_RANK = 0.1, 0.5  # a tenth of the scale; agreement within more shows nothing
DEPARTURES = {
    "Only-One": "keeps a large class, not the smallest",
    "Adversarial ZOO": "attacks a second forest, and sets negative values to 0",
    "Adversarial Boundary": "attacks a second forest, from one range shared by all columns",
    "Subsampling": "left five data sets unshifted",
    "Under-sampling": "uses NearMiss 2, not 3",
    "Over-sampling": "uses NearMiss 2, not 3",
}


def claims() -> list[Claim]:
    results = grid.stored()
    cells = [claim for number in sorted(CHAPTERS) for claim in _cells(number, results)]
    return [*cells, *_datasets(results), _binary_level(results)]


def _cells(number: int, results: Results) -> list[Claim]:
    found = []
    cells = beside_paper(number, results).assign(
        tolerance=tolerances(number, results),
        # Another way of running has an error of its own: a class drawn at random adds much.
        released_tolerance=tolerances(number, results, released=True),
    )
    widest = WIDEST_RANK if number in (4, 5, 6) else WIDEST_RATE
    for (row, column), cell in cells.iterrows():
        reason = ""
        cause = _departure(number, row, column)
        if cause and abs(cell.released - cell.published) <= cell.released_tolerance:
            reason = f"The released code {cause}. Doing the same gives {cell.released:.2f}."
        elif abs(cell.averaged - cell.published) <= cell.released_tolerance:
            reason = (
                "We decide each run alone. Averaging p-values first, with the released code's "
                f"shifts and tests, gives {cell.averaged:.2f}."
            )
        elif (number, row) == (10, "Subsampling"):
            other = printed(9).value[row, "BBSDs"]
            reason = f"unexplained; for the untouched model the paper's Table 9 gives {other:.2f}"
        label = f"{row} rows" if row.isdigit() else row
        item = f"Table {number}, {label}, {column}"
        numbers = cell.published, cell.ours, cell.tolerance
        found.append(figure("ensemble", CHAPTERS[number], item, *numbers, reason, widest=widest))
    return found


def _departure(number: int, row: str, column: str) -> str:
    causes = [DEPARTURES[row]] if row in DEPARTURES else []
    if row.isdigit() or row == "All":
        causes.append("builds six shift types differently")
    if column == "BBSDh" or number == 4:  # one detector's rank moves all the others
        causes.append("tests BBSDh with KS, not chi-squared")
    if number == 10:
        causes = [] if row == "Subsampling" else causes
        quality = CONFIGURED[PRINTED.index(float(column))]
        if quality < 1:
            causes.append(f"runs this column at quality {quality:g}")
    return " and ".join(causes)


def _datasets(results: Results) -> list[Claim]:
    facts = results.datasets.set_index("dataset").assign(minority=lambda d: 100 * d.minority)
    found = []
    for (name, fact), value in printed(7).value.items():
        ours = facts[fact].get(name, float("nan"))
        tolerance = 0 if fact != "minority" else ROUNDING * (10 if value > 1 else 1)
        status, reason = None, ""
        if name not in facts.index:
            status, reason = "not-run", "We have no copy of this data set."
        elif SOURCES[name].subsample and abs(ours - value) > tolerance:
            status, reason = "substitute-data", "Our copy is a subsample."
        item = f"Table 7, {name}, {'minority class (%)' if fact == 'minority' else fact}"
        cell = figure("ensemble", "benchmark", item, value, ours, tolerance, reason, status)
        found.append(description(cell))
    return found


def _binary_level(results: Results) -> Claim:
    binary = results.datasets.dataset[results.datasets.classes == 2]
    levels = grid.adaptive_levels(results.null).xs("BBSDs", level="detector")
    # The paper sets it against 0.025, the level of each of the two tests, so ours is halved too.
    halves = levels.groupby("dataset").mean()[binary] / 2
    mean, low, _ = mean_interval(halves)
    reason = (
        f"On {(halves == 0.5).sum()} very imbalanced sets the level is at its cap. "
        f"Without them ours is {halves[halves < 0.5].mean():.3f}."
    )
    published = store.published("ensemble_text.csv").value.item()
    item = "Section 5.3, mean adaptive level of BBSDs on two classes"
    return figure(
        "ensemble", "adaptive-level", item, published, mean, mean - low + ROUNDING / 10, reason
    )
