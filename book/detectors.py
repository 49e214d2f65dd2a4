# ---
# jupyter:
#   sources: [MagicTelescope]
# ---

# %% [markdown] tags=["original-data"]
# # How does a drift detector work?
#
# A classifier is in service, and a new batch of rows has arrived without labels. Does the batch
# come from the same distribution as the rows the model was checked on? This chapter builds the
# nine detectors that {cite:t}`maggio2021` compare on that question, and the ten artificial shifts
# they are tried on. Three more chapters check that paper's results.

# %% [markdown] tags=["own-data"]
# # Which detector suits your model?

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - how to turn a test of one column into a test of a table;
# - why a model's own predictions, or a second model, can see what that test misses;
# - how two detectors are joined into an ensemble;
# - what each of the benchmark's ten shifts does to the data.

# %% tags=["parameters"]
path = None  # your own labelled table; None reads the MagicTelescope data
label_column = None  # the class to predict; None takes the last column
model = "RandomForestClassifier"  # the name of a scikit-learn classifier
size = 1000  # rows in each of the two samples
seeds = 40  # how many times each comparison is repeated

# %%
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import RandomForestClassifier

from analysis import check

# %% tags=["hide-input"]
from analysis.detection.detectors import BASE
from analysis.simulation.scenarios import NO_SHIFT, SCENARIOS
from analysis.studies import store
from analysis.studies.ensemble.testbed import prepare
from driftbook.publishing.detector_figures import heat_map
from driftbook.publishing.display import BLUE, ORANGE, figure, show, table
from driftbook.publishing.reruns.labelled import Labelled

case = Labelled(path, label_column, model)
testbed = case.testbed
panel = testbed.panel  # the model, and all else learnt in training
size = min(size, len(testbed.rows) // 4)
largest = np.bincount(testbed.rows.y).argmax()

# %% [markdown]
# ## A model and two samples
#
# We train a classifier, the **primary model**, on part of a labelled table. The rows it has not
# seen are halved at random into a **source**, which stands for the past, and a **target**, which
# stands for the new batch. These are the names that {cite:t}`maggio2021` give to the reference
# and the current sample. The halves differ only by chance until we shift the target ourselves, so
# we always know the right answer. In the code, `testbed` holds the unseen rows, `panel` holds the
# model, and `SCENARIOS` holds the shifts by name. The function `draw` gives a source and a
# shifted target.


# %%
def draw(shift, seed=0):
    source, pool = testbed.split(seed)
    rows = SCENARIOS[shift].apply(pool, size, testbed.rng(shift, seed))
    return source[:size], panel.view_encoded(rows.x)


# %% [markdown] tags=["original-data"]
# Our table, MagicTelescope, describes simulated flashes in a gamma-ray telescope, and the model
# must tell gamma rays from background. It is a **random forest**: many decision trees, each
# fitted to a random draw of the rows, that vote on the class.

# %% [markdown]
# The model chooses among {{ testbed.facts["classes"] }} classes, using
# {{ say.count(testbed.facts["features"], "feature") }}. It is right on {{ testbed.accuracy:.0% }}
# of unseen rows. Each sample will hold {{ size:, }} rows, with their features in `x` and the
# model's predictions in `probabilities`.
#
# ## The obvious detector: test every column
#
# Run the {term}`KS <Kolmogorov–Smirnov statistic>` test on each of $d$ columns, and there are $d$
# chances of a false alarm. The {term}`Bonferroni correction` divides the level by $d$. It comes
# to the same if we multiply the smallest of the columns' p-values, $p_1$ to $p_d$, by $d$:
#
# $$p = \min(1,\ d \cdot \min_j p_j).$$
#
# The paper calls this detector **Test_X**. We try it on a target that has lost 40% of the rows of
# its largest class, "{{ case.classes[largest] }}".


# %%
def test_columns(a, b):
    gaps = stats.ks_2samp(a, b, method="asymp").statistic
    worst = gaps.argmax()  # the largest gap has the smallest p-value
    smallest = stats.ks_2samp(a[:, worst], b[:, worst]).pvalue
    return min(1, len(gaps) * smallest)


source, target = draw("knock_out_40%")
by_hand = {"Test_X": test_columns(source.x, target.x)}

# %% [markdown]
# The p-value is {{ say.p(by_hand["Test_X"]) }}, so at the usual level of 0.05 Test_X
# {{ "raises the alarm" if by_hand["Test_X"] < 0.05 else "misses the shift" }}. Losing rows of one
# class is prior shift, which Test_X finds hard. Each column carries only part of the evidence
# about the class, and the test looks at one column at a time.
#
# ## Ask the model
#
# The primary model has already gathered that evidence into one number per class: its predicted
# probability. **Black-box shift detection** {cite:p}`lipton2018` tests the predictions in place
# of the columns. The *soft* form, **BBSDs**, runs KS on each class's probability, so it is our
# `test_columns` with other columns. The *hard* form, **BBSDh**, counts the predicted classes on
# each side, and a chi-squared test asks whether the counts are in the same proportions.

# %%
by_hand["BBSDs"] = test_columns(source.probabilities, target.probabilities)

predicted = np.r_[source.probabilities, target.probabilities].argmax(axis=1)
counts = pd.crosstab(np.arange(len(predicted)) < len(source), predicted)
by_hand["BBSDh"] = stats.chi2_contingency(counts, correction=False).pvalue

# %% tags=["hide-input"]
worst = stats.ks_2samp(source.x, target.x, method="asymp").statistic.argmax()
fig, (left, right) = figure(1, 2, sharey=True)
for name, view, colour in ("source", source, BLUE), ("target", target, ORANGE):
    left.ecdf(view.x[:, worst], color=colour, label=name)
    right.ecdf(view.probabilities[:, largest], color=colour)
left.set(title="Test_X sees", xlabel=panel.encoding.parts()[worst][1])
left.set_ylabel("Share of rows at or below")
right.set(title="BBSDs sees", xlabel=f"Probability of {case.classes[largest]}")
left.legend()
show(
    fig,
    "One prior shift, seen in the column that moved most and in the model's predictions.",
)

# %% [markdown]
# On the same two samples the p-value of BBSDs is {{ say.p(by_hand["BBSDs"]) }}, and that of BBSDh
# is {{ say.p(by_hand["BBSDh"]) }}. But the model's view has a blind spot: whatever the model
# ignores, BBSD ignores.

# %% [markdown]
# ## Use two at once
#
# In practice nobody tells us which kind of shift is coming. The paper's proposal is an
# **ensemble**, which pairs a detector of predictions with a detector of features. Two detectors
# have two chances of a false alarm, so we use Bonferroni's correction once more:
#
# $$p_\text{BBSDs+X} = \min(1,\ 2 \min(p_\text{BBSDs},\ p_\text{Test\_X})).$$
#
# The library's `check` runs any of the detectors, and it agrees with all four of ours.

# %%
by_hand["BBSDs+X"] = min(1, 2 * min(by_hand["BBSDs"], by_hand["Test_X"]))

library = check(source, target, detectors=list(by_hand))
assert np.allclose(library.p_value, list(by_hand.values()))

# %% [markdown]
# ## Compress the table
#
# With hundreds of columns, Bonferroni's factor is large. Two more detectors test a few weighted
# sums of the columns. **Test_PCA** uses the principal components, the directions of greatest
# variance, keeping enough for 80% of it. **Test_SRP** uses as many sparse random projections,
# sums with random weights that are mostly zero. Here each keeps {{ len(panel.pca) }} in place of
# {{ source.x.shape[1] }}. Nothing is rescaled first, so columns with large units dominate both.
#
# ## Train a second model to tell the samples apart
#
# Some shifts leave every column's distribution alone. Suppose that a faulty join shuffles each
# column separately. All the values are still there, but they no longer belong together.


# %%
def scrambled(seed=0):
    source, target = draw(NO_SHIFT, seed)
    shuffled = testbed.rng("scramble", seed).permuted(target.x, axis=0)
    return source, panel.view_encoded(shuffled)


# %% [markdown]
# No test of single columns can see that. A {term}`domain classifier` can, if it is flexible
# enough. For the paper's version, **DC**, label each row "source" or "target", train a random
# forest on half the rows, and let it guess the rest. If nothing has changed it does no better
# than a coin, and a binomial test says whether it did.

# %%
source, target = scrambled()
x, is_target = np.r_[source.x, target.x], np.repeat([False, True], size)
forest = RandomForestClassifier(random_state=0).fit(x[::2], is_target[::2])
votes = forest.predict_proba(x[1::2])[:, 1]
correct = np.sum((votes > 0.5) == is_target[1::2])
coin = stats.binomtest(int(correct), size).pvalue

# %% tags=["hide-input"]
fig, ax = figure(height=2.8)
for name, side, colour in ("source", False, BLUE), ("target", True, ORANGE):
    guesses = votes[is_target[1::2] == side]
    ax.hist(guesses, np.linspace(0, 1, 21), color=colour, alpha=0.6, label=name)
ax.set(xlabel='Share of trees that vote "target"', ylabel="Held-out rows")
ax.legend()
show(
    fig,
    f"The domain classifier places {correct:,} of {size:,} held-out rows correctly.",
)

# %% [markdown]
# The p-value, which is the chance of a coin straying that far from half, is {{ say.p(coin) }}.
#
# The domain classifier gives two more ensembles. **BBSDs+DC** pairs it with BBSDs, and **DC\***
# gives it the predicted probabilities as extra columns. That makes nine detectors.
#
# ## Try them all

# %% [markdown]
# One draw can be lucky, so we repeat each comparison {{ seeds }} times and count the alarms. On a
# real shift, their share is the detector's power, which the paper calls its true positive rate.

# %%
situations = {
    "No shift": lambda seed: draw(NO_SHIFT, seed),
    "Prior shift": lambda seed: draw("knock_out_40%", seed),
    "Scrambled": scrambled,
}
alarms = {
    name: sum(check(*samples(i), rng=i).drift for i in range(seeds))
    for name, samples in situations.items()
}
power = pd.DataFrame(alarms).T / seeds

# %% tags=["hide-input", "answer"]
show(
    heat_map(power, f"Share of {seeds} runs with an alarm"),
    f"The six detectors and three ensembles, on samples of {size:,} rows.",
)

# %% [markdown]
# On the prior shift BBSDs has a power of {{ power.BBSDs["Prior shift"]:.0% }}, Test_X
# {{ power.Test_X["Prior shift"]:.0% }} and DC {{ power.DC["Prior shift"]:.0% }}. On scrambled
# rows DC has {{ power.DC["Scrambled"]:.0% }} and Test_X {{ power.Test_X["Scrambled"]:.0% }}. The
# top row shows false alarms, and is rough with so few runs.

# %% [markdown] tags=["original-data"]
# Which detector is best depends on the shift, so a fair comparison needs many shifts.
#
# ## Ten ways to shift a table
#
# The paper uses ten types, in 19 settings of strength.
#
# Two change the mix of classes.
#
# - **Knock-Out** removes 25% or 40% of the largest class.
# - **Only-One** keeps only the smallest class.
#
# Four change the values in a row.
#
# - **Small Gaussian** and **Medium Gaussian** add noise with standard deviation 1 or 10, in raw
#   units, to half or all of the rows and columns. Values stay within their column's range.
# - **Adversarial ZOO** moves 25% or 50% of rows in small steps down the model's slope, hoping to
#   change the prediction.
# - **Adversarial Boundary** sends 25% or 50% of rows to a random point of another class, then
#   creeps back towards where they were.
#
# Four select rows by their values.
#
# - **Joint Subsampling** tends to drop rows far from the mean.
# - **Subsampling** tends to drop rows with low values, column by column.
# - **Under-sampling** keeps the half of each class that lies nearest to the smallest class (the
#   NearMiss rule).
# - **Over-sampling** does the same, then refills each class with points between neighbours (the
#   SMOTE method).
#
# They are easiest to see on a made-up table with two columns and two classes.

# %% tags=["hide-input", "original-data"]
rng = np.random.default_rng(0)
labels = pd.Series(rng.random(6000) < 0.3)
points = pd.DataFrame(rng.normal(np.outer(labels, [4, 3]), 1.6))
_, toy = prepare(points, labels).split(0)
strongest = {scenario.kind: scenario for scenario in SCENARIOS.values()}
del strongest["No shift"]
fig, axes = figure(5, 2, height=10, sharex=True, sharey=True)
for ax, (kind, scenario) in zip(axes.flat, strongest.items(), strict=True):
    ax.plot(*toy.x[:400].T, ".", color=BLUE, ms=4, alpha=0.5, label="before")
    after = scenario.apply(toy, 400, rng).x
    ax.plot(*after.T, "x", color=ORANGE, ms=3, mew=0.8, label="after")
    ax.set(title=kind, xticks=[], yticks=[])
fig.legend(
    *ax.get_legend_handles_labels(),
    loc="outside upper right",
    ncols=2,
    markerscale=2,
)
fig.supxlabel("First column", size=11)
fig.supylabel("Second column", size=11)
show(
    fig,
    "Each shift at its strongest setting, on made-up data. The larger class is at the lower left.",
)

# %% [markdown] tags=["original-data"]
# The shifts differ enormously in strength. Medium noise throws these points to the edges of their
# range, and the Boundary attack lines them up along the frontier between the classes. ZOO barely
# moves anything.
#
# ## Do the attacks work?
#
# ZOO {cite:p}`chen2017` and Boundary {cite:p}`brendel2018` are **black-box attacks**: they may
# query the model but not look inside it. An attack succeeds on a row if the predicted class
# changes. When it fails, the row stays as it was. The paper uses the Adversarial Robustness
# Toolbox, which attacks one row at a time; ours are the same two methods, written to move all
# rows at once.

# %% tags=["original-data", "hide-input"]
attacks = store.load("detection_attacks.csv")
success = attacks.groupby(["dataset", "attack"]).success.mean().unstack()
success = success.sort_values("zoo")
fig, ax = figure(height=5.4)
names = success.index.str.split("-").str[0]
ax.plot(success.zoo, names, "o", label="ZOO", color="k")
ax.plot(success.boundary, names, "s", label="Boundary", color="k", mfc="none")
ax.set_xlabel("Share of attacked rows whose prediction changed")
fig.legend(loc="outside upper right", ncols=2)
show(
    fig,
    f"Success of the two attacks on the forests of {len(success)} benchmark data sets.",
)

# %% [markdown] tags=["original-data"]
# Boundary succeeds on {{ success.boundary.mean():.0% }} of rows on average. It fails where random
# points almost all get one class, as when the other is very rare, so that no starting point turns
# up. ZOO succeeds on {{ success.zoo.mean():.0% }}, and on under 1% in
# {{ (success.zoo < 0.01).sum() }} of the {{ len(success) }} data sets. It looks for a slope by
# nudging each value by 0.01, and a forest's prediction is a staircase, flat almost everywhere. So
# on many tables the "ZOO shift" is no shift at all. That will matter in {doc}`the benchmark
# <benchmark>`.

# %% [markdown] tags=["original-data", "answer"]
# A detector chooses something to look at, and tests whether that differs between two samples.
# What it looks at decides what it misses. When one class becomes rarer, a test of the model's
# predictions notices in {{ power.BBSDs["Prior shift"]:.0% }} of our trials, and a test of each
# column in {{ power.Test_X["Prior shift"]:.0% }}. When the columns are scrambled, a second model
# that learns to tell the samples apart notices in {{ power.DC["Scrambled"]:.0% }}, and the test
# of each column in {{ power.Test_X["Scrambled"]:.0% }}.

# %% tags=["own-data", "remove-input"]
weakest = (
    power.drop("No shift").min().sort_values(ascending=False, kind="stable")
)

# %% [markdown] tags=["own-data", "answer"]
# We trained a model of {{ case.labels.name }} on {{ case.name }}, and planted two shifts in
# samples of {{ size:, }} rows: fewer rows of the class "{{ case.classes[largest] }}", and
# scrambled columns.
# {{ f"The safest choice is {weakest.index[0]}, which noticed even the harder of the two in {weakest.iloc[0]:.0%} of {seeds} runs." if weakest.iloc[0] >= 0.5 else "No detector noticed both in half of the runs, so samples of this size are too small to rely on any one." }}
# The best power is {{ power.loc["Prior shift"].max():.0% }} on the first shift, and
# {{ power.loc["Scrambled"].max():.0% }} on the second. The detectors are explained below.

# %% [markdown]
# ## Summary
#
# - Test_X tests each column and pays Bonferroni's price. It cannot see a change in how columns go
#   together. Test_PCA and Test_SRP test a few weighted sums instead.
# - BBSDs and BBSDh test the model's predictions, which gather the evidence of a prior shift and
#   discard whatever the model does not use.
# - A flexible domain classifier can learn almost any difference, given enough rows.
# - The ensembles BBSDs+X and BBSDs+DC run two detectors and double the smaller p-value.
#
# To use them on tables of your own, fit a panel on the training rows with
# `analysis.fit_panel(features, labels)`, and call `check(panel.view(source),
# panel.view(target))`. {doc}`The next chapter <benchmark>` tries every detector on every shift.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **A column that the model ignores starts to drift. Which detector cannot notice?**
# - [ ] Test_X // It tests every column, whether or not the model uses it.
# - [x] BBSDs // It sees only the predictions, and they have not moved.
# - [ ] The domain classifier // It learns from all the columns, with no regard to the primary
#   model.

# %% [markdown] tags=["quiz"]
# **Why does an ensemble double the smaller of its two p-values?**
# - [ ] To make it twice as sensitive // Doubling a p-value makes an alarm harder to raise.
# - [ ] Because its two detectors use twice as many rows as one // Both detectors see the same rows.
# - [x] Because it has two chances of a false alarm // Doubling keeps their total at or below the
#   level.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict: the fewest rows.** With five rows on each side, what is the smallest p-value that
# Test_X can give on a table of ten columns? How many rows does it need before it can raise an
# alarm at all on a table of 400 columns?

# %% [markdown] tags=["solution"]
# The strongest evidence is two samples that do not overlap. With $n$ rows a side that has
# probability $2 / \binom{2n}{n}$, which Bonferroni's correction multiplies by the number of
# columns.

# %% tags=["solution"]
rows = pd.Index(range(4, 11), name="Rows a side")
least = [stats.ks_2samp(range(n), range(n, 2 * n)).pvalue for n in rows]
floors = {f"{d} columns": np.minimum(1, d * np.array(least)) for d in (10, 400)}
table(pd.DataFrame(floors, rows), caption="The smallest possible p-value.")

# %% [markdown] tags=["exercise"]
# **Judge: hide a shift from the model.** Add half a standard deviation to the column that the
# forest finds least important (see `panel.oracle.model.feature_importances_`). Which detectors
# notice? Would you want an alarm?

# %% tags=["solution"]
source, target = draw(NO_SHIFT)
least_used = panel.oracle.model.feature_importances_.argmin()
x = target.x.copy()
x[:, least_used] += 0.5 * x[:, least_used].std()
table(check(source, panel.view_encoded(x), detectors=BASE))

# %% [markdown] tags=["solution"]
# Detectors that watch the features are at an advantage here. Whether the alarm is welcome depends
# on the question: the data have changed, which may reveal a broken sensor, but the predictions
# have hardly moved. {doc}`A later chapter <harm>` separates the two questions.

# %% [markdown] tags=["exercise"]
# **Code: a tenth detector.** Write a detector that reduces each row to one number, its distance
# from the source's mean in standard deviations, and tests that with `test_columns`. Does it
# notice scrambled columns, which Test_X cannot?


# %% tags=["solution"]
def test_distances(a, b):
    z = [(side - a.mean(axis=0)) / a.std(axis=0) for side in (a, b)]
    return test_columns(*(np.linalg.norm(s, axis=1, keepdims=True) for s in z))


far = test_distances(*(side.x for side in scrambled()))

# %% [markdown] tags=["solution"]
# Its p-value is {{ say.p(far) }}. In real rows the columns tend to be extreme together, and
# scrambling evens that out, so the distances bunch up.

# %% [markdown]
# ## Further reading
#
# {cite:t}`rabanser2019` set out this way of building detectors, which is to reduce the table and
# then test what is left. {cite:t}`lipton2018` introduced the test of a model's predictions.
