# ---
# jupyter:
#   sources: [released]
# ---

# %% [markdown] tags=["original-data"]
# # Which detector sees which shift?
#
# You can deploy one drift detector. Which should it be? {cite:t}`maggio2021` tried {doc}`nine
# detectors on ten types of shift <detectors>` and recommend an ensemble, BBSDs+X, with a level
# tuned to the data. This chapter runs their experiment again and asks where the ensemble's lead
# comes from.

# %% [markdown] tags=["own-data"]
# # Which detector sees which shift in your table?

# %% [markdown] tags=["original-data"]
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

# %%
import numpy as np
import pandas as pd
from scipy import stats

from analysis.detection.detectors import BASE
from analysis.simulation.scenarios import KIND_OF, SHIFT_TYPES
from analysis.studies.ensemble import metrics

BEST = "BBSDs+X (adapt)"

# %% tags=["hide-input"]
from analysis.datasets import SOURCES, load
from analysis.studies.ensemble.ranks import compare_ranks
from driftbook.audit import printed_tables as paper
from driftbook.publishing.detector_figures import critical_difference, heat_map
from driftbook.publishing.display import (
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
from driftbook.publishing.reruns.labelled import Labelled

STYLES = {
    "BBSDs": ("s", GREEN),
    "Test_X": ("^", PINK),
    "DC": ("D", YELLOW),
    BEST: ("o", BLACK),
}
case = Labelled(path, label_column, model)
results = case.results(sizes, seeds)
detection = results.detection
if len(results.datasets) == 1:  # one table: compare over seeds
    detection = detection.assign(dataset=detection.seed)
size = min(detection["size"].unique(), key=lambda size: abs(size - 1000))

# %% [markdown]
# ## The experiment
#
# We train a classifier on some rows, and split the others into a source and a target. Then we
# shift the target, and ask every detector for a p-value. That is repeated for 19 shift settings
# and for no shift, at several sample sizes and with several random splits {cite:p}`maggio2021`.
# The frame `detection` has a row for each p-value.
#
# A detector raises an alarm when its p-value is below its level. That is 0.05, except for the
# detectors marked *(adapt)*, which learn an {term}`adaptive level` from the source.

# %% [markdown] tags=["own-data"]
# **Test_X** tests each column, and **Test_PCA** and **Test_SRP** test weighted sums of the
# columns. **BBSDs** and **BBSDh** test the model's probabilities and its predicted classes.
# **DC** is a second model that tries to tell the source from the target. A name with a plus is an
# **ensemble** of two detectors.
#
# Knock-Out and Only-One change the mix of classes. The Gaussian shifts add noise, and the
# adversarial ones move rows so as to fool the model. The other four select rows by their values.

# %% tags=["original-data"]
table(
    detection.sample(4, random_state=0)
    .drop(columns="seed")
    .reset_index(drop=True)
)

# %% tags=["original-data", "remove-input"]
subsamples = [n for n in results.datasets.dataset if SOURCES[n].subsample]

# %% [markdown] tags=["original-data"]
# We have {{ len(results.datasets) }} of the paper's 21 data sets, all but *homesite*. Of these,
# {{ len(subsamples) }} are subsamples: {{ ", ".join(subsamples) }}. In all we computed
# {{ len(detection) // 2:, }} p-values.
#
# Each model is a random forest trained on 1,000 rows. Shifts are applied to as many as 10,000
# rows before a sample is cut, because the paper's 2,000 would leave too few after a shift that
# discards rows. Where too few remain even so, the comparison is left out. Every interval below is
# a 95% interval for a mean over data sets.

# %% [markdown] tags=["own-data"]
# Every interval below is a 95% interval over {{ say.count(seeds, "random split") }} of
# {{ case.name }}. A shift that leaves too few rows for a sample is left out at that size.

# %% [markdown]
# ## The obvious answer: take the most accurate
#
# Treat each detector as a classifier of "shift" and "no shift". Its **accuracy** is the share of
# right verdicts, with each shift type and no shift counting equally. Write $r_k$ for its rate of
# alarms on the $k$-th of $K$ shift types, and $r_0$ for its rate when nothing has changed. Then
#
# $$\text{accuracy} = \frac{(1 - r_0) + r_1 + \dots + r_K}{1 + K}.$$

# %%
alarm = detection.p_value < detection.level
runs = detection.assign(alarm=alarm, kind=detection["shift"].map(KIND_OF))
keys = ["dataset", "kind", "size", "detector"]
rates = runs.groupby([*keys, "shift"]).alarm.mean().groupby(keys).mean()

unshifted = rates.index.get_level_values("kind") == "No shift"
right = rates.mask(unshifted, 1 - rates)
right = right.groupby(["dataset", "size", "detector"]).mean()
assert np.allclose(right, metrics.accuracy(metrics.alarm_rates(detection)))

# %% tags=["hide-input"]
accuracy = metrics.across_datasets(right)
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
    "Accuracy by sample size, with 95% intervals.",
)
scores = accuracy["mean"][size]

# %% [markdown]
# At {{ size:, }} rows the ensemble scores {{ scores[BEST]:.2f }}, Test_X {{ scores.Test_X:.2f }},
# DC {{ scores.DC:.2f }} and BBSDs {{ scores.BBSDs:.2f }}.
#
# Two things should make us wary. Ten of the eleven cases are shifts, so a detector that always
# raised the alarm would score {{ 10 / 11:.2f }}. And the average is over a mix of shifts that the
# authors chose, which need not be the mix you will meet.
#
# ## Look at each shift
#
# So we look at each detector's power on each type of shift.

# %%
at_size = rates.xs(size, level="size")
power = metrics.across_datasets(at_size)

# %% tags=["hide-input", "answer"]
grid = power["mean"].unstack().reindex([*SHIFT_TYPES, "No shift"])
show(
    heat_map(grid[BASE], f"Power at {size:,} rows"),
    "The six base detectors at the level 0.05. The last row is their rate of false alarms.",
)

# %% [markdown] tags=["original-data"]
# No column is dark all the way down. The detectors of predictions lead on Knock-Out, where BBSDs
# has a power of {{ grid.BBSDs["Knock-Out"]:.2f }} and DC only {{ grid.DC["Knock-Out"]:.2f }}. On
# Over-sampling the order is reversed: {{ grid.BBSDs["Over-sampling"]:.2f }} against
# {{ grid.DC["Over-sampling"]:.2f }}. Test_PCA, weak on noise, is the best at Joint Subsampling.
# These opposite blind spots are the case for an ensemble.
#
# Read two rows with care. Only {{ power["count"]["Only-One", "DC"] }} data sets have enough rows
# of their smallest class for Only-One at this size. And the last row rests on just
# {{ seeds * len(results.datasets) }} runs; {doc}`the next chapter <adaptive-level>` measures
# false alarms properly.

# %% [markdown] tags=["original-data"]
# ## Rank them, and test the ranks
#
# Power at one size cannot separate detectors that all reach 100%. The paper's **efficiency
# score** asks how few rows a detector needs. It is 1 if only the largest size finds the shift, 2
# if the next smaller size does, and so on, or 0 if none does. Higher is better. A size finds a
# shift when the mean of its runs' p-values is below the level.
#
# Scores on different data sets are not comparable, but their order is. So we rank the detectors
# within each data set, with 1 for the best, and average the ranks {cite:p}`demsar2006`.

# %% tags=["original-data"]
efficiency = metrics.efficiency(detection).unstack("detector")[BASE]
by_kind = efficiency.swaplevel().sort_index()
ranks = by_kind.loc["Under-sampling"].rank(axis=1, ascending=False)
table(
    ranks.mean().sort_values().rename("Mean rank on Under-sampling"), digits=2
)

# %% [markdown] tags=["original-data"]
# **Friedman's test** asks whether the mean ranks differ more than shuffled ranks would. If they
# do, **Nemenyi's test** gives a **critical difference**: two detectors whose mean ranks are
# closer than that cannot be told apart. With $k$ detectors and $N$ data sets it is
#
# $$\text{CD} = q \sqrt{\frac{k (k + 1)}{12 N}},$$
#
# where $q$ comes from a table. Draw $k$ standard normal numbers: the largest minus the smallest
# exceeds $q$ only 5% of the time.

# %% tags=["original-data"]
n, k = ranks.shape
q = stats.studentized_range.ppf(0.95, k, np.inf)
difference = q * np.sqrt(k * (k + 1) / (12 * n))

tests = {kind: compare_ranks(by_kind.loc[kind]) for kind in SHIFT_TYPES}
assert np.isclose(difference, tests["Under-sampling"].critical_difference)

# %% tags=["original-data", "hide-input"]
slider(
    lambda kind: critical_difference(tests[kind], kind),
    sorted(SHIFT_TYPES, key=lambda kind: kind != "Under-sampling"),
    label="Shift",
    caption="Critical-difference diagrams, the paper's Figures 3 and 4. A thick bar joins detectors that cannot be told apart.",
)

# %% [markdown] tags=["original-data"]
# The bars are long. With {{ len(results.datasets) }} data sets the critical difference is
# {{ tests["Under-sampling"].critical_difference:.2f }} ranks, enough to separate families of
# detectors but seldom to pick one. Friedman's test finds a difference on
# {{ sum(test.friedman_p < 0.05 for test in tests.values()) }} of the {{ len(tests) }} types.

# %% [markdown]
# ## What does the ensemble buy?
#
# The headline of {cite:t}`maggio2021` sets an ensemble *with* an adaptive level against base
# detectors *without* one. That changes two things at once. Let us change one at a time, starting
# from Test_X and measuring mean power over the shift types.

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
    map(metrics.mean_interval, steps.values()),
    steps,
    ["Gain", "Interval from", "to"],
)
table(
    gains,
    caption=f"Gain in power over Test_X at {size:,} rows, with its 95% interval.",
)
_, level_only, both = gains.Gain

# %% [markdown]
# The two changes together move the power by {{ both:+.3f }}. Adapting the level of Test_X, with
# no ensemble and no model, moves it by {{ level_only:+.3f }}.

# %% [markdown] tags=["original-data"]
# So {{ level_only / both:.0% }} of the headline lead can be had from the level alone. The
# ensemble is still worth having, as insurance. With both levels adapted, it lifts the power on
# Knock-Out from {{ grid["Test_X (adapt)"]["Knock-Out"]:.2f }} to
# {{ grid[BEST]["Knock-Out"]:.2f }}, and on no shift type does it cost more than
# {{ (grid["Test_X (adapt)"] - grid[BEST]).max():.2f }}.
#
# ## Does the paper reproduce?
#
# So far we have built the shifts and tests as the paper's text describes them. The code released
# with it departs from that text in several places, so we ran the experiment that way too.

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
# Following the text, we miss the printed powers by {{ misses.ours:.2f }} on average. Following
# the code, by {{ misses.released:.2f }}. Here is what each departure does to one cell that it
# touches.

# %% tags=["original-data", "hide-input"]
departures = {
    (
        "Adversarial ZOO",
        "Test_X",
    ): "Attacks a separately trained forest, and sets negative values to 0",
    ("Only-One", "BBSDs"): "Keeps a large class, not the smallest",
    ("Small Gaussian", "BBSDh"): "Tests BBSDh with KS, not chi-squared",
    ("Subsampling", "Test_X"): "Leaves some data sets unshifted",
    ("Under-sampling", "Test_SRP"): "Uses another version of the NearMiss rule",
    (
        "Adversarial Boundary",
        "Test_SRP",
    ): "Attacks that forest, from one range for all columns",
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
# The first row matters most. Much of what the paper reports as the detection of a ZOO attack is
# the detection of negative numbers being set to zero.
#
# The authors also released their mean p-values for each data set, which allows a finer check: do
# we reach the same verdict, case by case?

# %% tags=["original-data", "remove-input"]
released = load("released")
versions = {"As text": detection, "As code": metrics.as_released(results)}
pairs = {k: paper.beside_released(v, released) for k, v in versions.items()}
agreement = pd.DataFrame(
    {k: v.groupby("shift_type").agree.mean() for k, v in pairs.items()}
)

# %% [markdown] tags=["original-data"]
# Over {{ len(pairs["As code"]):, }} cases we agree on {{ pairs["As text"].agree.mean():.0% }}
# following the text and {{ pairs["As code"].agree.mean():.0% }} following the code, with
# different training rows and different random splits. Agreement is lowest on
# {{ agreement["As code"].idxmin() }}.
#
# There is one more difference. The text averages five runs' p-values before deciding. We do that
# for the efficiency score, but for power and accuracy we decide each run alone, as a detector in
# service must. {doc}`The scorecard <scorecard>` has every cell of the paper's tables and each of
# its statements, with the cause of a difference where we found one.

# %% [markdown] tags=["original-data", "answer"]
# No one detector sees them all. Tests of the predictions are best when the mix of classes
# changes, and tests of the features are best when the values do. The paper's ensemble of the two
# is a sound single choice, with an accuracy of {{ scores[BEST]:.2f }} against
# {{ scores.Test_X:.2f }} for testing each column. But a more generous level alone, with no
# ensemble, gives {{ level_only / both:.0% }} of its lead in power.

# %% tags=["own-data", "remove-input"]
found = grid.drop("No shift").dropna(how="all")
leader = found.mean().idxmax()
blind = found.index[found[leader] < 0.5]

# %% [markdown] tags=["own-data", "answer"]
# For a model of {{ case.labels.name }}, with samples of {{ size:, }} rows, the most powerful
# detector is **{{ leader }}**. It finds {{ found[leader].mean():.0% }} of the shifts that we
# planted, where a plain test of each column finds {{ found.Test_X.mean():.0% }}.
# {{ f"It misses most runs of {say.names(blind, 10)}." if len(blind) else "It finds most runs of every type." }}
# With {{ say.count(seeds, "run") }} of each shift, small differences between detectors are
# chance.

# %% [markdown]
# ## Summary
#
# - Detectors of features and of predictions miss different shifts, so the paper's main conclusion
#   stands: BBSDs+X (adapt) is a sound single choice. Its figures for ZOO and Only-One describe
#   the released code, not the shifts in the text.
# - An average over shifts depends on the mix of shifts. Look at power shift by shift, and at
#   false alarms beside it.
# - Ranks make data sets comparable, and the critical difference says which gaps to believe.
# - Compare methods at the same level. Otherwise the level gets mistaken for the method.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **A detector scores an accuracy of 0.9 in this benchmark. Is it a good one?**
# - [ ] Yes, since it is right nine times in ten. // Ten of the eleven cases are shifts, so a
#   detector that always raised the alarm would do as well.
# - [x] We must see its false alarms first. // Accuracy here is mostly power, and power is easily
#   bought with false alarms.
# - [ ] No, since a good one would score 0.95. // Some of the shifts change almost nothing, so no
#   honest detector comes near that.

# %% [markdown] tags=["quiz"]
# **Two detectors' mean ranks differ by less than the critical difference. What follows?**
# - [ ] They are equally good on tables like those in this benchmark. // One may well be better.
#   These data sets are too few to show it.
# - [ ] They raise the same alarms. // Two detectors can have the same mean rank and win on
#   different data sets.
# - [x] This benchmark cannot say which is better. // More data sets would shrink the critical
#   difference.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Judge: your own mix of shifts.** Suppose that four in five of the shifts you meet are
# Knock-Out, and the rest are Small Gaussian. Which base detector has the most power at 1,000
# rows? Is it the one with the best overall accuracy?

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
# **Predict: average first, decide later.** The paper's text averages five p-values and compares
# the mean with 0.05. What false-alarm rate does that give if each p-value is uniform? Use
# `average_first=True` to see what the rule does to the power of BBSDs.

# %% [markdown] tags=["solution"]
# Five uniform numbers sum to less than 0.25 with probability $0.25^5/5!$, about eight in a
# million. The rule is a far stricter test than it looks, and it cannot be used in service, where
# there is one batch and not five.

# %% tags=["solution"]
averaged = metrics.alarm_rates(detection, average_first=True)
alone = metrics.alarm_rates(detection)
rules = pd.DataFrame({"Each run alone": alone, "Averaged first": averaged})
rules = rules.xs((1000, "BBSDs"), level=["size", "detector"])
table(rules.groupby("kind").mean().rename_axis("Shift"), digits=2)

# %% [markdown] tags=["exercise"]
# **Code: how many data sets?** Use the formula to find how many data sets would bring the
# critical difference for six detectors down to half a rank.

# %% tags=["solution"]
needed = np.ceil(q**2 * k * (k + 1) / 12 / 0.5**2)

# %% [markdown] tags=["solution"]
# It would take {{ needed:.0f }}. The critical difference shrinks only with the square root of
# their number, which is why benchmarks seldom separate close rivals.

# %% [markdown]
# ## Further reading
#
# {cite:t}`demsar2006` is the standard guide to comparing methods over many data sets.
# {cite:t}`rabanser2019` ran a benchmark like this one on images.
