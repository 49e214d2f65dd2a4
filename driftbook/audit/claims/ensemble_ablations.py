"""What the ensemble paper says in words about the adaptive level and about model quality."""

from functools import partial

import numpy as np

from analysis.detection.detectors import ALPHA
from analysis.simulation.scenarios import SHIFT_TYPES
from analysis.studies.ensemble import grid, metrics, model_quality
from analysis.studies.ensemble.grid import ADAPT, Results
from driftbook.audit.claim import Claim, finding
from driftbook.audit.printed_tables import beside_paper, rebuilt

on_levels = partial(finding, "ensemble", "adaptive-level")
on_quality = partial(finding, "ensemble", "model-quality")
RARE = 0.0075  # the minority share below which the paper calls a data set very imbalanced


def claims() -> list[Claim]:
    results = grid.stored()
    return [*_null_runs(results), *_gains(results), *_quality(results), _eigenvalue()]


def _null_runs(results: Results) -> list[Claim]:
    facts = results.datasets.set_index("dataset")
    alarms = metrics.false_alarms(results.null)
    bbsds = alarms.xs("BBSDs", level="detector").groupby("dataset").mean()
    binary, _, binary_high = metrics.mean_interval(bbsds.fixed[facts.classes == 2])
    # The promise is made for every detector, so it is judged on the mean over all of them.
    rate, low, high = metrics.mean_interval(alarms.adaptive.groupby("dataset").mean())
    by_detector = alarms.adaptive.groupby("detector").mean()
    by_size = alarms.adaptive.groupby("size").mean()
    null = results.null[results.null.detector == "BBSDs"]
    ones = (null.p_value == 1).groupby(null.dataset).mean()
    rare = facts.minority < RARE
    values = results.null.groupby(["dataset", "detector", "size"]).p_value.nunique()
    distinct = values.groupby("size").median()
    return [
        on_levels(
            "Section 3.4",
            "on two classes BBSDs raises false alarms at half its level or less",
            binary <= ALPHA / 2,
            f"The rate is {binary:.1%} (95% interval up to {binary_high:.1%}).",
        ),
        on_levels(
            "Section 5.3",
            "the adaptive level of BBSDs is consistently above the fixed one",
            (bbsds.level > ALPHA).all(),
            f"Averaged over sizes, it is on {(bbsds.level > ALPHA).sum()} of {len(bbsds)} sets.",
        ),
        on_levels(
            "Section 3.5",
            "the adaptive level keeps false alarms below 5%",
            rate <= ALPHA,
            f"On fresh null runs the rate is {rate:.1%} (95% interval {low:.1%} to {high:.1%}), "
            f"from {by_detector.min():.1%} for {by_detector.idxmin()} to {by_detector.max():.1%} "
            f"for {by_detector.idxmax()}. At {by_size.idxmax():,} rows it is {by_size.max():.1%}.",
            "inconclusive" if low <= ALPHA < high else None,
        ),
        on_levels(
            "Section 3.5",
            "on very imbalanced sets the null p-values of BBSDs pile up at 1",
            ones[rare].min() > ones[~rare].max(),
            f"{ones[rare].mean():.0%} equal 1, against {ones[~rare].mean():.0%} elsewhere.",
        ),
        on_levels(
            "Section 3.5",
            "small samples allow only a few different p-values",
            distinct.iloc[0] < distinct.iloc[-1] / 2,
            f"The null runs typically give {distinct.iloc[0]:.0f} at {distinct.index[0]} rows and "
            f"{distinct.iloc[-1]:.0f} at {distinct.index[-1]:,}.",
        ),
    ]


def _gains(results: Results) -> list[Claim]:
    found = []
    for number, group in (5, "base detector"), (6, "ensemble"):
        ranks = rebuilt(number, results).xs("All", level="row").groupby("column").mean()
        gains = {
            name: ranks[name] - ranks[name + ADAPT] for name in ranks.index if ADAPT not in name
        }
        evidence = "Ranks gained: " + ", ".join(f"{k} {v:.2f}" for k, v in gains.items()) + "."
        statement = f"the adaptive level improves every {group}"
        found.append(on_levels(f"Table {number}", statement, min(gains.values()) > 0, evidence))
        if number == 5:
            most = gains["BBSDs"] == max(gains.values())
            found.append(on_levels("Section 5.3", "BBSDs gains the most from it", most, evidence))
    return found


def _quality(results: Results) -> list[Claim]:
    rates = metrics.quality_rates(results.quality).drop(metrics.UNSHIFTED, level="kind")
    by_dataset = rates.groupby(["dataset", "quality"]).mean().unstack()
    by_kind = rates.groupby(["kind", "quality"]).mean().unstack()
    kept = by_kind[0.5] / by_kind[1.0]
    drop, low, _ = metrics.mean_interval(by_dataset[1.0] - by_dataset[0.5])
    accuracy = beside_paper(10, results).loc["Mean accuracy"]
    as_printed, as_run = (
        (accuracy[c] - accuracy.published).abs().max() for c in ("ours", "released")
    )
    return [
        on_quality(
            "Section 5.4",
            "the power of BBSDs falls with the model's quality",
            low > 0,
            f"From quality 1 to 0.5 it falls by {drop:.2f}, from {by_dataset[1.0].mean():.2f}.",
        ),
        on_quality(
            "Section 5.4",
            "the spread of that power between data sets falls too",
            by_dataset[0.5].std() < by_dataset[1.0].std(),
            f"The standard deviation is {by_dataset[1.0].std():.3f} at quality 1, "
            f"{by_dataset[0.5].std():.3f} at 0.5 and {by_dataset[0.1].std():.3f} at 0.1.",
        ),
        on_quality(
            "Section 5.4",
            "milder shifts need a better model",
            kept["Knock-Out"] < kept["Only-One"]
            and kept["Small Gaussian"] < kept["Medium Gaussian"],
            "Power kept at quality 0.5: "
            + ", ".join(f"{kind} {kept[kind]:.0%}" for kind in SHIFT_TYPES[:4])
            + ".",
        ),
        on_quality(
            "Section 5.4",
            "BBSDs misses some selection bias whatever the quality",
            by_kind.loc["Joint Subsampling"].max() < 0.5,
            f"Best power on Joint Subsampling: {by_kind.loc['Joint Subsampling'].max():.2f}.",
        ),
        on_quality(
            "Table 10",
            "the columns are qualities 0.5 to 1",
            as_printed < as_run,
            f"So read, our accuracies miss the printed ones by up to {as_printed:.2f}; read as "
            f"0, 0.1, 0.25, 0.5, 0.75 and 1, by up to {as_run:.2f}.",
        ),
    ]


def _eigenvalue() -> Claim:
    """Checked on random confusion matrices of 2 to 10 classes, as the proof is for any."""
    rng, errors = np.random.default_rng(0), []
    for classes in range(2, 11):
        matrix = (np.eye(classes) + rng.dirichlet(np.ones(classes), classes).T) / 2
        for quality in model_quality.QUALITIES:
            worse = model_quality.degraded_confusion(matrix, quality)
            expected = quality * model_quality.smallest_eigenvalue(matrix)
            errors.append(abs(model_quality.smallest_eigenvalue(worse) - expected))
    proportional = max(errors) < 1e-6
    return on_quality(
        "Appendix A.1",
        "the confusion matrix's smallest eigenvalue goes to 0 with the model's quality",
        proportional,
        f"It is proportional to quality in {np.less(errors, 1e-6).sum()} of {len(errors)} cases.",
    )
