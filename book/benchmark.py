# ---
# jupyter:
#   sources: [released]
# ---

# %% [markdown]
# # Which detector sees which shift?
#
# You can deploy one drift detector. Which should it be? {cite:t}`maggio2021` tried
# {doc}`nine detectors on ten types of shift <detectors>` and recommend an ensemble, BBSDs+X, with a
# level tuned to the data. This chapter runs their experiment again and asks where the ensemble's
# lead comes from.
#
# **You will learn**
#
# - why an average over shifts hides what you most need to know;
# - how to rank methods over many trials, and tell a real gap from luck;
# - how much an ensemble adds, once its rivals get the same level.

# %% tags=["parameters"]
path = None  # your own labelled table; None reads the stored 20-set benchmark
label_column = None  # the class to predict; None takes the last column
model = "RandomForestClassifier"  # the name of a scikit-learn classifier
sizes = [10, 100, 500, 1000, 2000]  # rows a side; [100, 500] is quick
seeds = 5  # runs of each comparison

# %% tags=["hide-input"]
import pandas as pd

from analysis.detection.detectors import BASE
from analysis.experiments.ensemble import metrics
from analysis.experiments.ensemble import printed_tables as paper
from analysis.experiments.ensemble.ranks import compare_ranks, rank
from analysis.inputs.datasets import SOURCES, load
from analysis.publishing import detector_pages as pages
from analysis.publishing import ledger
from analysis.publishing.display import (
    BLACK,
    GREEN,
    GREY,
    PINK,
    YELLOW,
    figure,
    show,
    slider,
    table,
)
from analysis.simulation.scenarios import SHIFT_TYPES

BEST = "BBSDs+X (adapt)"
STYLES = {
    "BBSDs": ("s", GREEN),
    "Test_X": ("^", PINK),
    "DC": ("D", YELLOW),
    BEST: ("o", BLACK),
}

# %% [markdown]
# ## The experiment
#
# For each data set we train a primary model, split the unseen rows into a source and a
# target, shift the target and ask every detector for a p-value. That is repeated for 19
# shift settings and no shift, at several sample sizes and with several random splits.
#
# A detector raises an alarm when its p-value is below its level. That is 0.05, except for detectors
# marked *(adapt)*, which learn theirs from the source. {doc}`The next chapter <adaptive-level>`
# explains how.

# %%
results = pages.results_for(path, label_column, model, sizes, seeds)
detection = results.detection
if len(results.datasets) == 1:  # one table: compare over seeds
    detection = detection.assign(dataset=detection.seed)

# %% tags=["original-data", "remove-input"]
subsamples = [n for n in results.datasets.dataset if SOURCES[n].subsample]

# %% [markdown] tags=["original-data"]
# We have {{ len(results.datasets) }} of the paper's 21 data sets, all but *homesite*. Of these,
# {{ len(subsamples) }} are subsamples: {{ ", ".join(subsamples) }}. In all we computed
# {{ len(detection) // 2:, }} p-values.
#
# Each model is a random forest trained on 1,000 rows. Shifts are applied to as many as 10,000 rows
# before a sample is cut, because the paper's 2,000 would leave too few after a shift that discards
# rows. Where too few remain even so, the comparison is left out. Every interval below is a 95%
# interval for a mean over data sets.

# %% [markdown] tags=["own-data"]
# This run uses one table. Every interval below is a 95% interval over its {{ seeds }}
# random splits. A shift that leaves too few rows for a sample is left out at that size.

# %% [markdown]
# ## The obvious answer: take the most accurate
#
# Treat each detector as a classifier of "shift" and "no shift". Its **accuracy** is the
# share of right verdicts, with each of the ten shift types and no shift counting equally.

# %%
rates = metrics.alarm_rates(detection)
accuracy = metrics.across_datasets(metrics.accuracy(rates))

# %% tags=["hide-input"]
fig, ax = figure()
for name, (marker, colour) in STYLES.items():
    line = accuracy.xs(name, level="detector")
    x, y = [f"{size:,}" for size in line.index], line["mean"]
    ax.plot(x, y, marker=marker, color=colour, label=name)
    ax.fill_between(
        x, y - line.margin, y + line.margin, color=colour, alpha=0.12, lw=0
    )
ax.set(xlabel="Rows in each sample", ylabel="Accuracy", ylim=(0, 1))
ax.legend(loc="lower right")
show(
    fig,
    "Accuracy by sample size, with 95% intervals: our version of the paper's Figure 1.",
)
size = min(detection["size"].unique(), key=lambda size: abs(size - 1000))
scores = accuracy["mean"][size]

# %% [markdown]
# At {{ size:, }} rows the ensemble scores {{ scores[BEST]:.2f }}, Test_X
# {{ scores.Test_X:.2f }}, DC {{ scores.DC:.2f }} and BBSDs {{ scores.BBSDs:.2f }}.
#
# Two things should make us wary. Ten of the eleven cases are shifts, so a detector that
# always raised the alarm would score {{ 10 / 11:.2f }}. And the average is over a mix of
# shifts that the authors chose, which need not be the mix you will meet.
#
# ## Look at each shift
#
# So we look at each detector's power on each type of shift.

# %%
at_size = rates.xs(size, level="size")
power = metrics.across_datasets(at_size)

# %% tags=["hide-input"]
grid = power["mean"].unstack().reindex([*SHIFT_TYPES, "No shift"])
show(
    pages.heat_map(grid[BASE], f"Power at {size:,} rows"),
    "The six base detectors at the level 0.05. The last row is their rate of false alarms.",
)

# %% [markdown] tags=["original-data"]
# No column is dark all the way down. The detectors of predictions lead on Knock-Out,
# where BBSDs has a power of {{ grid.BBSDs["Knock-Out"]:.2f }} and DC only
# {{ grid.DC["Knock-Out"]:.2f }}. On Over-sampling the order is reversed:
# {{ grid.BBSDs["Over-sampling"]:.2f }} against {{ grid.DC["Over-sampling"]:.2f }}. Test_PCA,
# weak on noise, is the best at Joint Subsampling. These opposite blind
# spots are the case for an ensemble.
#
# Read two rows with care. Only {{ power["count"]["Only-One", "DC"] }} data sets have enough rows of
# their smallest class for Only-One at this size. And the last row rests on just
# {{ seeds * len(results.datasets) }} runs; {doc}`the next chapter <adaptive-level>` measures false
# alarms properly.

# %% tags=["hide-input"]
fig, ax = figure(height=6)
for offset, (name, (marker, colour)) in enumerate(STYLES.items()):
    dots = power.xs(name, level="detector").reindex(SHIFT_TYPES)
    y = [row + 0.19 * (offset - 1.5) for row in range(len(dots))]
    ax.errorbar(
        dots["mean"],
        y,
        xerr=dots.margin,
        fmt=marker,
        color=colour,
        ms=5,
        lw=1,
        label=name,
    )
ax.set_yticks(range(len(dots)), SHIFT_TYPES)
ax.set(xlabel=f"Power at {size:,} rows", xlim=(-0.02, 1.02), ylim=(9.5, -0.5))
ax.hlines([row + 0.5 for row in range(9)], -1, 2, color="#dddddd", lw=1)
ax.grid(False, axis="y")
fig.legend(
    loc="outside upper right", ncols=4, columnspacing=1, handletextpad=0.2
)
show(
    fig,
    "The ensemble beside three base detectors, with 95% intervals: the paper's Figure 2.",
)

# %% [markdown]
# ## Rank them, and test the ranks
#
# Power at one size cannot separate detectors that all reach 100%. The paper's
# **efficiency score** asks how few rows a detector needs. It is 0 if no size finds the
# shift, 1 if only the largest does, 2 if the next does, and so on. A size finds a shift
# when the mean of its runs' p-values is below the level.
#
# Scores on different data sets are not comparable, but their order is. So we rank the
# detectors within each data set, with 1 for the best, and average the ranks
# {cite:p}`demsar2006`.

# %%
efficiency = metrics.efficiency(detection)
ranks = metrics.across_datasets(rank(efficiency, BASE))["mean"].unstack()

# %% tags=["own-data"]
table(
    ranks.reindex(SHIFT_TYPES)[BASE].rename_axis("Shift"),
    digits=2,
    caption="Mean ranks.",
)

# %% [markdown] tags=["original-data"]
# **Friedman's test** asks whether the mean ranks differ more than shuffled ranks would.
# If they do, **Nemenyi's test** gives a **critical difference**: two detectors whose mean
# ranks are closer than that cannot be told apart.

# %% tags=["original-data"]
by_kind = efficiency.unstack("detector")[BASE].swaplevel().sort_index()
tests = {kind: compare_ranks(by_kind.loc[kind]) for kind in SHIFT_TYPES}


# %% tags=["original-data", "hide-input"]
slider(
    lambda kind: pages.critical_difference(tests[kind], kind),
    sorted(SHIFT_TYPES, key=lambda kind: kind != "Under-sampling"),
    label="Shift",
    caption="Critical-difference diagrams, the paper's Figures 3 and 4. A thick bar joins detectors that cannot be told apart.",
)

# %% [markdown] tags=["original-data"]
# The bars are long. With {{ len(results.datasets) }} data sets the critical difference is
# {{ tests["Under-sampling"].critical_difference:.2f }} ranks, enough to separate families
# of detectors but seldom to pick one. Friedman's test finds a difference on
# {{ sum(test.friedman_p < 0.05 for test in tests.values()) }} of the
# {{ len(tests) }} types.

# %% [markdown]
# ## What does the ensemble buy?
#
# The paper's headline sets an ensemble *with* an adaptive level against base detectors
# *without* one. That changes two things at once. Let us change one at a time, starting from
# Test_X and measuring mean power over the shift types.

# %%
shifted = at_size.drop("No shift", level="kind")
mean_power = shifted.groupby(["dataset", "detector"]).mean().unstack()
steps = {
    "Add BBSDs only": mean_power["BBSDs+X"] - mean_power.Test_X,
    "Adapt the level only": mean_power["Test_X (adapt)"] - mean_power.Test_X,
    "Both, as the paper does": mean_power[BEST] - mean_power.Test_X,
}

# %% tags=["hide-input"]
gains = pd.DataFrame(
    map(metrics.mean_interval, steps.values()), steps, ["Gain", "From", "To"]
)
table(
    gains,
    caption=f"Gain in power over Test_X at {size:,} rows, with its 95% interval.",
)
_, level_only, both = gains.Gain

# %% [markdown]
# The two changes together move the power by {{ both:+.3f }}. Adapting the level of
# Test_X, with no ensemble and no model, moves it by {{ level_only:+.3f }}.

# %% [markdown] tags=["original-data"]
# So {{ level_only / both:.0% }} of the headline lead can be had from the level alone. The ensemble
# is still worth having, as insurance. With both levels adapted, it lifts the power on Knock-Out
# from {{ grid["Test_X (adapt)"]["Knock-Out"]:.2f }} to {{ grid[BEST]["Knock-Out"]:.2f }}, and on no
# shift type does it cost more than {{ (grid["Test_X (adapt)"] - grid[BEST]).max():.2f }}.
#
# ## Does the paper reproduce?
#
# So far we have built the shifts and tests as the paper's text describes them. The code
# released with it departs from that text in several places, so we ran the experiment that
# way too.

# %% tags=["original-data", "hide-input"]
cells = pd.concat(
    {number: paper.beside_paper(number, results) for number in (3, 9)}
)
cells = cells.droplevel(0).loc[lambda table: ~table.index.duplicated()]
fig, axes = figure(1, 2, sharex=True, sharey=True)
for ax, column, title in zip(
    axes,
    ["ours", "released"],
    ["As the text says", "As the code does"],
    strict=True,
):
    ax.axline((0, 0), slope=1, color=GREY, lw=1)
    ax.plot(cells.published, cells[column], "o", color=BLACK, ms=4, alpha=0.6)
    ax.set(title=title, xlabel="Power in the paper")
axes[0].set_ylabel("Our power")
show(
    fig,
    "Each point is one detector on one shift type, from the paper's Tables 3 and 9.",
)
misses = cells[["ours", "released"]].sub(cells.published, axis=0).abs().mean()

# %% [markdown] tags=["original-data"]
# Following the text, we miss the printed powers by {{ misses.ours:.2f }} on average.
# Following the code, by {{ misses.released:.2f }}. Here is what each departure does to one
# cell that it touches.

# %% tags=["original-data", "hide-input"]
departures = {
    ("Adversarial ZOO", "Test_X"): "Sets negative values of attacked rows to 0",
    ("Only-One", "BBSDs"): "Keeps a large class, not the smallest",
    ("Small Gaussian", "BBSDh"): "Tests BBSDh with KS, not chi-squared",
    ("Subsampling", "Test_X"): "Leaves some data sets unshifted",
    ("Under-sampling", "Test_SRP"): "Uses NearMiss 2, not 3",
    (
        "Adversarial Boundary",
        "Test_SRP",
    ): "Starts from one range for all columns",
}
effects = cells.loc[list(departures), ["ours", "released", "published"]]
effects.columns = ["As text", "As code", "Paper"]
effects.index = [
    f"{what} ({name} on {kind})" for (kind, name), what in departures.items()
]
table(
    effects.rename_axis("The released code"),
    digits=2,
    caption="Power at 1,000 rows.",
)

# %% [markdown] tags=["original-data"]
# The first row matters most. Much of what the paper reports as the
# detection of a ZOO attack is the detection of negative numbers being set to zero.
#
# The authors also released their mean p-values for each data set, which allows a finer
# check: do we reach the same verdict, case by case?

# %% tags=["original-data", "hide-input"]
released = load("released")
versions = {"As text": detection, "As code": metrics.as_released(results)}
pairs = {k: paper.beside_released(v, released) for k, v in versions.items()}
agreement = pd.DataFrame(
    {k: v.groupby("shift_type").agree.mean() for k, v in pairs.items()}
)
table(
    agreement.loc[SHIFT_TYPES].rename_axis("Shift"),
    digits=2,
    caption="Share of verdicts that agree with the released ones.",
)

# %% [markdown] tags=["original-data"]
# Over {{ len(pairs["As code"]):, }} cases we agree on
# {{ pairs["As text"].agree.mean():.0% }} following the text and
# {{ pairs["As code"].agree.mean():.0% }} following the code, with different training rows
# and different random splits. Agreement is lowest on
# {{ agreement["As code"].idxmin() }}. One departure that we did not copy may be the cause: the
# released code attacks a second forest, not the primary model.
#
# ## The paper's tables and findings
#
# For reference, here are the five tables as we find them when we follow the text. We depart from it
# in one way: the text averages five runs' p-values before deciding, and for accuracy and power we
# decide each run alone, as a detector in service must. The second exercise tries the other rule.
# {doc}`The scorecard <scorecard>` judges every cell, and gives the cause of a difference where we
# found one.

# %% tags=["original-data"]
for number in (2, 8, 3, 9, 4):
    pages.with_intervals(number, results)

# %% tags=["original-data", "hide-input"]
findings = pd.concat(
    [ledger.rows("benchmark", "Section"), ledger.rows("benchmark", "Figure")]
)
table(findings[["Ours", "Why"]], caption="The paper's statements, checked.")

# %% [markdown]
# ## Summary
#
# - An average over shifts depends on the mix of shifts. Look at power shift by shift, and
#   at false alarms beside it.
# - Ranks make data sets comparable, and the critical difference says which gaps to believe.
# - Compare methods at the same level. Otherwise the level gets mistaken for the method.

# %% [markdown] tags=["original-data"]
# - The paper's main conclusion stands: detectors of features and of predictions miss
#   different shifts, and BBSDs+X (adapt) is a sound single choice. Its figures for ZOO and
#   Only-One describe the released code, not the shifts in the text.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Your own mix of shifts.** Suppose that four in five of the shifts you meet are
# Knock-Out, and the rest are Small Gaussian. Which base detector has the most power at
# 1,000 rows? Is it the one with the best overall accuracy?

# %% tags=["solution"]
mine = (
    0.8 * grid.loc["Knock-Out", BASE] + 0.2 * grid.loc["Small Gaussian", BASE]
)
table(
    pd.DataFrame(
        {"Power on this mix": mine, "Overall accuracy": scores[BASE]}
    ).rename_axis("Detector"),
    digits=2,
)

# %% [markdown] tags=["solution"]
# On this mix the best is {{ mine.idxmax() }}; overall it is {{ scores[BASE].idxmax() }}.

# %% [markdown] tags=["exercise"]
# **Average first, decide later.** The paper's text averages five p-values and compares the
# mean with 0.05. What false-alarm rate does that give if each p-value is uniform? Use
# `average_first=True` to see what the rule does to the power of BBSDs.

# %% [markdown] tags=["solution"]
# Five uniform numbers sum to less than 0.25 with probability $0.25^5/5!$, about eight in a
# million. The rule is a far stricter test than it looks, and it cannot be used in service,
# where there is one batch and not five.

# %% tags=["solution"]
averaged = metrics.alarm_rates(detection, average_first=True)
rules = pd.DataFrame({"Each run alone": rates, "Averaged first": averaged})
rules = rules.xs((1000, "BBSDs"), level=["size", "detector"])
table(rules.groupby("kind").mean().rename_axis("Shift"), digits=2)
