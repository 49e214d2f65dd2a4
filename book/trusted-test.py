# ---
# jupyter:
#   sources: []
# ---

# %% [markdown]
# # Is there a test you can trust?
#
# Someone hands you two tables and asks whether anything changed. A good answer
# has to do three things. It must rarely say yes when nothing did. It must
# notice whatever did change, including things that you did not think to look
# for. And it must survive a real table, with its gaps, text and ties. This
# chapter builds such a test, `analysis.detect`, and then tries to break it.
#
# **You will learn**
#
# - why testing columns one at a time misses a whole kind of change;
# - how to look in hundreds of places and still keep false alarms at 5%;
# - two ordinary mistakes that make any test cry wolf;
# - how `detect` compares with the papers and the libraries, and where it loses.

# %% tags=["parameters"]
reference_path = None  # your earlier table; None simulates a bad join
current_path = None  # your later table
time_column = None  # the order in time, if rows depend on earlier ones
group_column = None  # what ties rows together, such as a customer

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import analysis
from analysis.experiments import store
from analysis.experiments.methods import power
from analysis.experiments.methods.rivals import scipy_loop
from analysis.publishing import display
from analysis.publishing.display import BLUE, ORANGE, figure, show, table
from analysis.simulation import random_tables as tables

rng = np.random.default_rng(0)

# %% [markdown] tags=["original-data"]
# ## The obvious answer: test every column
#
# Here are two samples of 300 rows and ten columns, all from one source. In the
# second, a join has gone wrong and column `x0` has landed on the wrong rows.

# %% tags=["original-data"]
reference, current = tables.mixed(300, rng), tables.mixed(300, rng)
current["x0"] = rng.permutation(current["x0"].to_numpy())
column_by_column = scipy_loop(reference, current)

# %% tags=["hide-input", "original-data"]
fig, axes = figure(1, 2, height=3, sharex=True, sharey=True)
sides = [(reference, BLUE, "Reference"), (current, ORANGE, "Current")]
for ax, (side, colour, name) in zip(axes, sides, strict=True):
    ax.scatter(side.x0, side.x1, s=9, color=colour, alpha=0.6, lw=0)
    ax.set(title=name, xlabel="x0")
axes[0].set_ylabel("x1")
show(fig, "Each column looks as it did, but x0 no longer goes with x1.")

# %% [markdown] tags=["original-data"]
# The usual check runs a Kolmogorov–Smirnov (KS) or chi-squared test on each
# column, and multiplies the smallest p-value by the number of columns. It gives
# p = {{ column_by_column:.2f }}. More rows would not help: `x0`
# holds the same kind of values as before, and no test of one column can know
# whose they are.
#
# ## The repair: many features, one shuffle
#
# A **feature** here is any number computed for each row. If some feature has a
# different mean on the two sides, the tables differ. A column's own value shows
# a move, its distance from the middle shows a change of spread, and the product
# of two columns shows a change in their correlation.
#
# The one rule is to build the features from the pooled rows, *without looking
# at which side a row came from*.

# %% tags=["original-data"]
pooled = pd.concat([reference, current]).select_dtypes("number")
rank = pooled.rank(pct=True).to_numpy() - 0.5
i, j = np.triu_indices(rank.shape[1], k=1)

features = np.hstack([rank, np.abs(rank), rank[:, i] * rank[:, j]])
features = (features - features.mean(axis=0)) / features.std(axis=0)

# %% [markdown] tags=["original-data"]
# That makes {{ features.shape[1] }} features. Write a split of the rows as +1
# for current and −1 for reference. One matrix product then gives the difference
# in every feature, for the real split and 999 shuffled ones. We keep each
# split's largest difference.

# %% tags=["original-data"]
real = np.repeat([-1, 1], 300)
splits = np.array([real] + [rng.permutation(real) for _ in range(999)])

largest = np.abs(splits @ features).max(axis=1) / np.sqrt(600)
p_value = np.mean(largest >= largest[0])

# %% tags=["hide-input", "original-data"]
fig, ax = figure(height=2.6)
ax.hist(largest[1:], bins=30, color=display.GREY, label="shuffled splits")
ax.axvline(largest[0], color=ORANGE, label="the real split")
ax.set(xlabel="Largest difference (standard errors)", ylabel="Splits")
ax.legend(loc="upper center")
show(fig, "The real split against 999 shuffled ones.")

# %% [markdown] tags=["original-data"]
# The p-value is {{ p_value:.3f }}. Why does it need no correction for having
# looked in so many places? Because every shuffled split got to look in the same
# places. If nothing changed, the real split is just one more shuffle, so it
# lands in the top 5% of them 5% of the time. That holds for any number of rows,
# any ties, and any features that obey the rule. There is nothing to calibrate.
#
# ## The whole test
#
# `detect` is this idea with more features.
#
# | Features | What they notice |
# |---|---|
# | Ranks, their distance from the middle, quantile cuts | a change of location, spread or shape |
# | Whether a value is tied, whole, at a bound, or has far more decimals than its neighbours | noise, imputation, clipping, a new unit |
# | Categories, their rarity, gaps | a new mix, an unseen value, missingness |
# | Products of pairs; each column given the others | a broken relation |
# | Distances to the centre and to other rows | rows unlike any before |
# | A model's outputs, if you pass one | a new mix of classes; an attack |
#
# In each family it takes the largest difference, the sum of squares and the
# plain sum. It turns each into a rough p-value and adds up their weighted
# reciprocals, so that one tiny p-value is enough. The shuffles then say how
# unusual that total is. To stay fast on large tables, it deals the rows of each
# side into a few hundred random bundles and shuffles the bundles.

# %% tags=["own-data", "hide-input"]
if reference_path is None or current_path is None:
    raise analysis.InputError("Give both reference_path and current_path.")
reference, current = map(analysis.read_table, (reference_path, current_path))

# %% [markdown] tags=["own-data"]
# ## Your tables

# %%
analysis.detect(reference, current, time=time_column, group=group_column)

# %% [markdown] tags=["own-data"]
# The rest of this page measures the test on the book's own tables, not on
# yours.

# %% [markdown]
# ## Does it hold its level?
#
# An argument is no substitute for counting. We drew pairs of tables in which
# nothing had changed, as awkward as we could make them.

# %% tags=["hide-input"]
counts = store.load("detect-level.csv").groupby("situation", sort=False).sum()
rates = counts.drop(columns=["seed", "runs"]).div(counts.runs, axis=0)
related = rates.index.str.contains("Series|Customers|Model|with a rare")


def false_alarms(rows):
    columns = {"detect": "detect", "scipy_loop": "Column by column"}
    shown = rates.loc[rows, list(columns)].rename(columns=columns)
    table(shown.map("{:.1%}".format).rename_axis("Nothing changed"))


false_alarms(~related)

# %% [markdown]
# Each rate comes from {{ counts.runs.min() }} pairs, so it is uncertain by about
# {{ 196 * (0.0475 / counts.runs.min()) ** 0.5:.0f }} points either way. `detect`
# stays between {{ rates.detect[~related].min():.1% }} and
# {{ rates.detect[~related].max():.1% }}. The column-by-column check is usually
# too cautious, but reaches {{ rates.scipy_loop[~related].max():.0% }} when rare
# categories meet unequal sizes.
#
# ### Two ordinary mistakes
#
# **The reference is the training set.** A model is surer of rows that it has
# seen, so its scores differ between the sides although the data do not.
# `detect` tests the model's mean output, which memorising barely moves. It
# tests the model's confidence only when the reference is known to be new to the
# model: you can say so with `held_out=True`, and a random forest's own trees
# can prove it.
#
# **The rows are not independent.** Today's value resembles yesterday's, and a
# customer's visits resemble each other, so shuffling single rows understates
# chance. Given a `group` column, `detect` shuffles whole groups. Given a `time`
# column, it measures how long each column remembers its past and shuffles
# stretches longer than that. In the series below, **memory** is the correlation
# between one row and the next. In the first two rows, the column-by-column check
# also tests the model's score.

# %% tags=["hide-input"]
false_alarms(related)

# %% [markdown]
# Stretches of time are only nearly independent, so here the level is
# approximate: the worst rate is {{ rates.detect[related].max():.1% }}. Honesty
# also costs power. A jump of two standard deviations is found in
# {{ rates.power["Series, memory 0.8, 300 rows"]:.0% }} of the series with memory
# 0.8, but in {{ rates.power["Series, memory 0.99, 200 rows"]:.0% }} of those with
# memory 0.99. A series that slow makes such moves by itself, and `detect` sets
# the column aside and says so.
#
# ## How many rows does it need?
#
# The rival to beat is BBSDs+X (adapt), the winner of
# {doc}`the detector benchmark <benchmark>`. We add a kernel test, MMD at five
# bandwidths {cite:p}`gretton2012`, and the benchmark's domain classifier.
#
# Besides the benchmark's ten types of shift, we try five faults of real
# pipelines: noise of 0.3 standard deviations on every column, one column moved
# by as much, miles turned into kilometres, a bad join, and half the columns cut
# loose from the rest. We designed `detect` on ten of the benchmark's data sets,
# and on five tables from outside it. The results below come from the other ten.

# %% tags=["hide-input"]
alarms = power.stored()
held_out = alarms[alarms.half == "held out"]
paper, faults = (held_out[held_out.family == f] for f in ("paper", "faults"))
looks = {
    "detect": ("o-", display.BLACK),
    power.BASELINE: ("s--", display.GREEN),
    "MMD": ("^:", display.PINK),
    "Classifier test": ("D-.", display.YELLOW),
}
fig, axes = figure(1, 2, height=3.6, sharey=True)
titles = ["The paper's shifts", "Pipeline faults"]
for ax, trials, title in zip(axes, [paper, faults], titles, strict=True):
    for test, (line, colour) in looks.items():
        curve = 100 * power.curves(trials)[test]
        ax.plot(curve, line, color=colour, label=test, markersize=4)
    ax.set(title=title, xlabel="Rows a side", xscale="log", ylim=(0, 100))
    ax.set_xticks([10, 100, 1000], ["10", "100", "1,000"])
    ax.axhline(50, color=display.GREY, lw=1)
axes[0].set_ylabel("Mean power (%)")
fig.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)
show(fig, "Power on ten held-out data sets, each kind of shift counting once.")

# %% tags=["hide-input"]
needed = pd.DataFrame(
    {
        title: power.curves(trials)[list(looks)].apply(power.rows_needed)
        for title, trials in zip(titles, [paper, faults], strict=True)
    }
)
table(needed, digits=0, caption="Rows a side for 50% mean power.")
low, high = power.saving_interval(paper, rng)
developed = alarms[(alarms.half == "development") & (alarms.family == "paper")]

# %% [markdown]
# On the paper's shifts `detect` needs **{{ power.saving(paper):.1f }} times fewer
# rows** than the paper's best, and on the faults {{ power.saving(faults):.1f }}
# times fewer. We aimed for three. The figure depends a good deal on the tables:
# resampling the ten data sets gives a 95% interval of {{ low:.1f }} to
# {{ high:.1f }}, and on the ten used for design it is
# {{ power.saving(developed):.1f }}.
#
# Read it with one caution. We ran the held-out sets twice. The first run fell
# short, and we then added the feature that counts decimals, trying it on the
# design tables only. Without that feature the saving is
# **{{ power.saving(paper, "without decimals"):.1f }}**, and that is the strictly
# held-out figure.
#
# An average can hide a blind spot, so here is each kind of shift alone.

# %% tags=["hide-input"]
kinds = 100 * power.by_kind(held_out).groupby("kind").mean()
lead = (kinds.detect - kinds[power.BASELINE]).drop("No shift").sort_values()
fig, ax = figure(height=5.2)
for test, (line, colour) in reversed(looks.items()):
    ax.plot(kinds[test][lead.index], lead.index, line[0], c=colour, label=test)
ax.set(xlabel="Power, averaged over sizes (%)", xlim=(0, 102))
fig.legend(loc="outside lower center", ncols=2, reverse=True)
show(fig, "Power by kind of shift, ordered by detect's lead over BBSDs+X.")
beaten = (kinds[power.RIVALS].max(axis=1) - kinds.detect)[lead.index]

# %% [markdown]
# Against BBSDs+X (adapt), the lead runs from {{ lead.iloc[-1]:+.0f }} points on
# {{ lead.index[-1] }} to {{ lead.iloc[0]:+.1f }} on {{ lead.index[0] }}. Of the
# fifteen kinds, {{ (beaten > 0).sum() or "none" }} had a rival ahead, but a lead of
# a point or two is within noise. With no shift, `detect` raised an alarm in
# {{ kinds.detect["No shift"]:.1f }}% of these real comparisons, and BBSDs+X (adapt)
# in {{ kinds[power.BASELINE]["No shift"]:.1f }}%. Those rates come from only
# {{ held_out.groupby(["dataset", "seed"]).ngroups }} splits, each at eight sizes.
#
# ### Which features earn their place?

# %% tags=["hide-input"]
parts = ["detect", *(f"without {p}" for p in power.PARTS), "location alone"]
ablation = pd.DataFrame(
    {
        title: 100 * power.curves(trials)[parts].mean()
        for title, trials in zip(titles, [paper, faults], strict=True)
    }
)
table(ablation, digits=1, caption="Mean power (%) with features left out.")
loss = (ablation.iloc[0] - ablation.iloc[1:-1]).iloc[:, 0]

# %% [markdown]
# The families overlap, so most can be spared one at a time. On the paper's
# shifts the largest loss, {{ loss.max():.1f }} points, comes
# {{ loss.idxmax() }}. That says as much about the benchmark as about the test:
# adding noise or interpolating rows leaves marks in the digits, as a faulty
# pipeline does. A change in who arrives leaves none, and there our lead is
# small.
#
# ## Side by side with the libraries
#
# We gave the same tables to four drift libraries: 500 rows a side, ten
# correlated columns of mixed types, and each library's default check. Each cell
# is the share of pairs that raised an alarm, so the first column should be near
# 5% and the others high. There are 100 pairs in a cell, and 1,000 in the first
# column for all but the two slowest libraries.

# %% tags=["hide-input"]
peers = store.load("side-by-side.csv")
peers["Library"] = peers.library + " " + peers.version
verdicts = peers.pivot_table("verdict", "Library", "change", sort=False)
times = store.load("speed.csv").query("task == 'detect, numeric'")
seconds = times[times["size"] == "100,000 x 50"].set_index("contender").seconds
seconds = seconds.rename({"SciPy, KS only": "SciPy, Bonferroni"})
shown = verdicts.map("{:.0%}".format)
shown["Seconds"] = seconds[peers.library.unique()].to_numpy()
table(shown, digits=1)
flags = peers.set_index(["library", "change"]).any_column

# %% [markdown]
# "One column moved" is by 0.3 standard deviations, and "wider" is by a quarter.
# Evidently's verdict waits for half the columns to drift, though it flags some
# column in {{ flags["Evidently", "Nothing"]:.0% }} of unchanged tables. NannyML and
# Frouros give no verdict on the table, so we count any flagged column (for
# Frouros, by its KS and chi-squared tests at 5%); their
# high power has to be read beside their false alarms. Most of these libraries
# also offer multivariate methods that you can choose and set up, and we did not
# test those. The last column is the time for 100,000 rows a side and 50 columns;
# {doc}`the speed page <speed>` has more.
#
# ## Where it loses
#
# - **When you know where to look.** Watching everything has a price. A test of
#   the one column that you suspect will beat it, and so can a test of the
#   model's outputs alone when only the mix of classes has changed.
# - **On time, against a bare KS test.** On small tables the shuffles cost
#   several times what one test a column does, and on large tables of mixed
#   types a little more.
# - **On very wide tables**, relations are watched among 600 variables chosen at
#   random, and in their 300 most related pairs.
# - **On anything that leaves the features alone.** No test of the features sees
#   {doc}`hidden shift <five-shifts>`.
# - **On size.** With enough rows it will find a change that nobody cares about.
#   Read it beside {doc}`severity <measuring>`.
#
# ## Summary
#
# - A test of single columns cannot see a change in how they relate.
# - Features built without looking at the sides can be as many and as odd as you
#   like. Shuffling the sides keeps the false-alarm rate exact.
# - Shuffle what is independent: rows, groups or stretches of time.
# - Do not trust a model's confidence on rows that it was trained on.

# %% [markdown] tags=["original-data"]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Break the rule.** Draw two unchanged tables of 30 rows and 20 columns. Use as
# your one feature each row's projection on the difference between the two
# sides' means, and shuffle as above. How often is p at most 0.05?

# %% tags=["solution"]
side = np.repeat([-1, 1], 30)
shuffled = np.array([side] + [rng.permutation(side) for _ in range(199)])
cheats = []
for _ in range(200):
    x = rng.normal(size=(60, 20))
    gaps = np.abs(shuffled @ (x @ (side @ x)))
    cheats.append(np.mean(gaps >= gaps[0]) <= 0.05)

# %% [markdown] tags=["solution"]
# In {{ np.mean(cheats):.0% }} of unchanged tables. The feature was fitted to the
# real split, and the shuffled splits had no such help. To use a fitted feature
# you must fit it again for every shuffle, or fit it on other rows.

# %% [markdown] tags=["exercise"]
# **Forget the clock.** `tables.series(600, rng)` makes three series that never
# drift. Compare the first half with the second, twenty times, with
# `time="time"` and with `ignore=["time"]`. Count the alarms.

# %% tags=["solution"]
timed = untimed = 0
for _ in range(20):
    series = tables.series(600, rng)
    halves = series[:300], series[300:]
    timed += analysis.detect(*halves, time="time").drift
    untimed += analysis.detect(*halves, ignore=["time"]).drift

# %% [markdown] tags=["solution"]
# There are {{ timed }} with the time column and {{ untimed }} without. The test
# is exact for independent rows, and only you know whether yours are.
