# ---
# jupyter:
#   sources: []
# ---

# %% [markdown] tags=["original-data"]
# # Is there a test you can trust?
#
# Someone hands you two tables and asks whether anything changed. A good answer has to do three
# things. It must rarely say yes when nothing did. It must notice whatever did change, including
# things that you did not think to look for. And it must survive a real table, with its gaps,
# categories and ties. This chapter builds such a test, `analysis.detect`, and then tries to break
# it.

# %% [markdown] tags=["own-data"]
# # Did anything change?

# %% [markdown] tags=["original-data"]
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

# %%
import numpy as np
import pandas as pd
from scipy import stats

import analysis
from driftbook.audit.methods import random_tables as tables

rng = np.random.default_rng(0)

# %% tags=["hide-input"]
from analysis.studies import store
from driftbook.audit.methods import power
from driftbook.audit.methods.rivals import scipy_loop
from driftbook.publishing import display
from driftbook.publishing.display import BLUE, ORANGE, figure, show, table
from driftbook.publishing.reruns import cases

# %% [markdown] tags=["original-data"]
# ## The obvious answer: test every column
#
# Here are two samples of 300 rows and ten columns, all from one source. In the second, a join has
# gone wrong and column `x0` has landed on the wrong rows.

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
# The usual check runs a Kolmogorov–Smirnov (KS) or chi-squared test on each column, and
# multiplies the smallest p-value by the number of columns. It gives p =
# {{ column_by_column:.2f }}. More rows would not help: `x0` holds the same kind of values as
# before, and no test of one column can know whose they are.
#
# ## The repair: many features, one shuffle
#
# A **feature** here is any number computed for each row. If some feature has a different mean on
# the two sides, the tables differ. A column's own value shows a move, its distance from the
# middle shows a change of spread, and the product of two columns shows a change in their
# correlation.
#
# The one rule is to build the features from the pooled rows, *without looking at which side a row
# came from*.

# %% tags=["original-data"]
pooled = pd.concat([reference, current]).select_dtypes("number")
rank = pooled.rank(pct=True).to_numpy() - 0.5
i, j = np.triu_indices(rank.shape[1], k=1)

features = np.hstack([rank, np.abs(rank), rank[:, i] * rank[:, j]])
features = (features - features.mean(axis=0)) / features.std(axis=0)

# %% [markdown] tags=["original-data"]
# That makes {{ features.shape[1] }} features. Write a split of the rows as +1 for current and −1
# for reference. One matrix product then gives the difference in every feature, for the real split
# and 999 shuffled ones. We keep each split's largest difference.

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
# The p-value is {{ p_value:.3f }}. Why does it need no correction for having looked in so many
# places? Because every shuffled split got to look in the same places. If nothing changed, the
# real split is just one more shuffle, so it lands in the top 5% of them 5% of the time. That
# holds for any number of rows, any ties, and any features that obey the rule. There is nothing to
# calibrate. Comparing the largest of many statistics with its shuffled values is the method of
# {cite:t}`westfall1993`.
#
# ## Combining p-values
#
# The largest difference has a weakness. Our {{ rank.shape[1] }} numeric columns give
# {{ rank.shape[1] }} ranks but {{ len(i) }} products, so the products set the bar, and a plain
# move in one column must clear it. We would rather give each **family** of features a fixed share
# of our attention. So we turn each family's largest difference into a rough p-value $p_f$, and
# join them in one total,
#
# $$T = \sum_f \frac{w_f}{p_f},$$
#
# where the weights $w_f$ add up to 1 {cite:p}`wilson2019`. One tiny p-value is enough to make $T$
# large, and several small ones add up. The p-values may be rough because we never believe them:
# the shuffles say how unusual the total is.

# %% tags=["original-data"]
families = np.split(features, [rank.shape[1], 2 * rank.shape[1]], axis=1)
total = 0
for family in families:
    z = np.abs(splits @ family).max(axis=1) / np.sqrt(600)
    rough = 2 * family.shape[1] * stats.norm.sf(z)  # Bonferroni, within it
    total += (1 / len(families)) / rough

combined = np.mean(total >= total[0])

# %% [markdown] tags=["original-data"]
# The combined p-value is {{ combined:.3f }}. The library's fuller test, below, finds the change
# too.

# %% [markdown] tags=["own-data"]
# ## The method
#
# A **feature** is any number computed for each row. If some feature has a different mean on the
# two sides, the tables differ. We build many features from the pooled rows, without looking at
# which side a row came from, and join the evidence from all of them. Then we shuffle the rows
# between the sides and do it all again. The p-value is the share of shuffles whose evidence is as
# strong as the real tables'.

# %% [markdown]
# ## The whole test
#
# The function `detect` works in that way, with these families of features.
#
# | Features | What they notice |
# |---|---|
# | Ranks, their distance from the middle, quantile cuts | a change of location, spread or shape |
# | Whether a value is tied, whole, at a bound, or has far more decimals than its neighbours | noise, imputation, clipping, a new unit |
# | Categories, their rarity, gaps | a new mix, an unseen value, missingness |
# | Products of pairs; each column given the others | a broken relation |
# | Distances to the centre and to other rows | rows unlike any before |
# | Within zones of the table: their share, place, spread and correlations | a change in one cluster |
# | For up to three columns, waves over their ranks | fine ripples in the density |
# | A model's outputs, if you pass one | a new mix of classes; an attack |
#
# The **zones** come from halving the pooled rows again and again, cutting through the empty space
# between clusters where there is any. To stay fast on large tables, `detect` deals the rows into
# a few hundred random bundles and shuffles the bundles.

# %% tags=["own-data", "remove-input"]
reference, current = cases.two_tables(reference_path, current_path)

# %%
found = analysis.detect(
    reference, current, time=time_column, group=group_column
)
found

# %% [markdown] tags=["original-data"]
# ## Does it hold its level?
#
# An argument is no substitute for counting. We drew pairs of tables in which nothing had changed,
# as awkward as we could make them.

# %% tags=["hide-input", "original-data"]
counts = store.load("detect-level.csv").groupby("situation", sort=False).sum()
rates = counts.drop(columns=["seed", "runs"]).div(counts.runs, axis=0)
related = rates.index.str.contains("Series|Customers|Model|with a rare")


def false_alarms(rows):
    columns = {"detect": "detect", "scipy_loop": "Column by column"}
    shown = rates.loc[rows, list(columns)].rename(columns=columns)
    table(shown.map("{:.1%}".format).rename_axis("Nothing changed"))


false_alarms(~related)

# %% [markdown] tags=["original-data"]
# Each rate comes from {{ counts.runs.min() }} pairs, so it is uncertain by about
# {{ 196 * (0.0475 / counts.runs.min()) ** 0.5:.0f }} points either way. `detect` stays between
# {{ rates.detect[~related].min():.1% }} and {{ rates.detect[~related].max():.1% }}. Even an exact
# test would reach that in the worst of {{ (~related).sum() }} rows about
# {{ 1 - stats.binom.cdf(round(rates.detect[~related].max() * counts.runs.min()) - 1, counts.runs.min(), 0.05) ** (~related).sum():.0% }}
# of the time. The column-by-column check is usually too cautious, but reaches
# {{ rates.scipy_loop[~related].max():.0% }} when rare categories meet unequal sizes.
#
# ### Two ordinary mistakes
#
# **The reference is the training set.** A model is surer of rows that it has seen, so its scores
# differ between the sides although the data do not. `detect` tests the model's mean output, which
# memorising barely moves. It tests the model's confidence only when the reference is known to be
# new to the model: you can say so with `held_out=True`, and for a random forest it checks this
# itself.
#
# **The rows are not independent.** Today's value resembles yesterday's, and a customer's visits
# resemble each other, so shuffling single rows understates chance. Given a `group` column,
# `detect` shuffles whole groups. Given a `time` column, it measures how long each column
# remembers its past and shuffles stretches longer than that. In the series below, **memory** is
# the correlation between one row and the next. In the table's first two lines, the
# column-by-column check also tests the model's score.

# %% tags=["hide-input", "original-data"]
false_alarms(related)

# %% [markdown] tags=["original-data"]
# Stretches of time are only nearly independent, so for series the level is approximate. The worst
# rate among them is {{ rates.detect.filter(like="Series").max():.1% }}. Allowing for memory also
# costs power. A jump of two standard deviations is found in
# {{ rates.power["Series, memory 0.8, 300 rows"]:.0% }} of the series with memory 0.8, but in
# {{ rates.power["Series, memory 0.99, 200 rows"]:.0% }} of those with memory 0.99. A series that
# slow makes such moves by itself, and `detect` sets the column aside and says so.
#
# ## Against the strongest tests
#
# The strongest general tests that we know try many kernels at once: MMD-FUSE {cite:p}`biggs2023`
# and MMDAgg {cite:p}`schrab2023`. We wrote both from their papers, and added a test in which
# boosted trees try to tell the sides apart. First we meet them on their own made-up problems, and
# on two from {cite:t}`liu2020`. Each hides a change inside clusters or in fine ripples. For the
# mixture, the setting is one cluster's new spread, where 1 would be no change. For the others, a
# higher setting is a stronger change.

# %% tags=["hide-input", "original-data"]
made = store.load(power.MADE_FILE)
tests = ["detect", *power.TESTS]
own = 100 * made.groupby(["problem", "setting"], sort=False)[tests].mean()
released = 100 * store.published("kernel_tests.csv").set_index(
    ["problem", "setting"]
)
misses = (own[list(released)] - released).abs().stack().dropna()
behind = own[list(power.TESTS)].max(axis=1) - own.detect
table(
    own.rename("{:g}".format, level="setting").rename_axis(
        ["Problem", "Setting"]
    ),
    digits=0,
    caption="Power (%) in 100 runs each, with 360 or 500 rows a side.",
)

# %% [markdown] tags=["original-data"]
# Our versions of the two kernel tests differ from their authors' released figures by
# {{ misses.mean():.0f }} points on average, and each figure here is uncertain by up to 10.
# `detect` is level with the best rival or ahead of it in {{ (behind <= 0).sum() }} of the
# {{ len(own) }} settings. On its weakest, "{{ behind.idxmax()[0] }}", it is
# {{ say.points(-behind.max(), "ahead of", "behind") }} the best rival. We used these kinds of
# problem while designing the zones and the waves, so this table is not a held-out test. The next
# one is.
#
# ## How many rows does it need?
#
# We took eight real tables that had no part in the design, shuffled them, and changed who
# arrives. The current rows are real rows, drawn with unequal chances, so no altered digit gives
# them away. The chances depend on one column, on many, on the class, on a cluster, and so on. We
# add BBSDs+X (adapt), the winner of {doc}`the detector benchmark <benchmark>`, and give `detect`
# the same model that it uses. To show the limit, we also run the best test that could be made by
# someone who was told the change.

# %% tags=["hide-input", "original-data"]
alarms = store.load(power.FILE)
looks = {
    power.TOLD: (":", display.GREY),
    "detect": ("o-", display.BLACK),
    "MMD-FUSE": ("^--", display.PINK),
    "MMDAgg": ("v--", display.SKY),
    power.BASELINE: ("s--", display.GREEN),
    "Boosted classifier": ("D--", display.YELLOW),
}
curves = power.curves(alarms)
fig, ax = figure(height=4)
for test, (line, colour) in looks.items():
    ax.plot(100 * curves[test], line, color=colour, label=test, markersize=4)
ax.set(
    xlabel="Rows a side", ylabel="Mean power (%)", xscale="log", ylim=(0, 102)
)
ax.set_xticks(power.SIZES, power.SIZES)
ax.minorticks_off()
fig.legend(loc="outside lower center", ncols=3)
show(
    fig, "Power on eight held-out tables, averaged over seven kinds of change."
)
needed, savings = curves.apply(power.rows_needed), power.savings(alarms)
by_table = power.savings_by_table(alarms)

# %% [markdown] tags=["original-data"]
# To find a change four times in five, `detect` needs {{ needed["detect"]:.0f }} rows a side. The
# best rival, {{ savings.index[0] }}, needs **{{ savings.iloc[0]:.1f }} times as many**, and
# BBSDs+X (adapt) {{ savings[power.BASELINE]:.1f }} times. Our lead is smallest on the table
# called "{{ by_table.idxmin() }}", where the best rival needs {{ by_table.min():.1f }} times as
# many. The test that was told the change needs {{ needed[power.TOLD]:.0f }} rows. That gap is the
# price of not knowing where to look, and no general test can close all of it.
#
# An average can hide a blind spot, so here is each kind of change alone.

# %% tags=["hide-input", "original-data"]
kinds = 100 * power.by_kind(alarms).groupby("kind", sort=False).mean()
table(
    kinds[["detect", *power.RIVALS]].rename_axis("Change"),
    digits=0,
    caption="Alarms (%), averaged over the sizes. Those of the first row are false.",
)
lead = (kinds.detect - kinds[power.RIVALS].max(axis=1)).drop("No change")

# %% [markdown] tags=["original-data"]
# Against the best rival for each kind, `detect` does best on "{{ lead.idxmax() }}", where it is
# {{ say.points(lead.max(), "ahead of", "behind") }} that rival. It does worst on
# "{{ lead.idxmin() }}", where it is {{ say.points(lead.min(), "ahead of", "behind") }} it.

# %% [markdown] tags=["original-data"]
# ## Side by side with the libraries
#
# Two drift libraries have checks that look at whole rows. Alibi Detect has an MMD test. NannyML
# has a domain classifier, and **reconstruction**, which compresses each row and measures how
# badly it is rebuilt. We gave them a fifth of the same samples.

# %% tags=["original-data", "hide-input"]
beside = power.beside_libraries()
quiet = 100 * power.by_kind(beside).loc["No change"].mean()
shown = power.curves(beside).T.add_suffix(" rows") * 100
shown.insert(0, "No change", quiet)
table(
    shown.rename_axis("Check"),
    digits=0,
    caption="Alarms (%) on the held-out tables. The first column is false alarms, and the others "
    "are power. Reconstruction had up to ten times as many reference rows.",
)

# %% [markdown] tags=["original-data"]
# The nearest is Alibi Detect's MMD test. With 40 rows its power is
# {{ say.points(shown["40 rows"]["Alibi Detect, MMD"] - shown["40 rows"]["detect"]) }} ours, and
# with 160 it is
# {{ say.points(shown["160 rows"]["Alibi Detect, MMD"] - shown["160 rows"]["detect"]) }} ours.
# NannyML's two checks use thresholds and not tests, so they promise no rate of false alarms. Its
# classifier must reach a fixed AUC, which noise does less often as the rows grow.
#
# We also gave simulated tables to four libraries: 500 rows a side, and ten correlated columns of
# mixed types. Each cell is the share of pairs that raised an alarm, so the first column should be
# near 5% and the others high. There are 200 pairs in the first column and 100 in each of the
# others.

# %% tags=["hide-input", "original-data"]
peers = store.load("side-by-side.csv")
peers["Check"] = peers.library + " " + peers.version + ", " + peers.check
verdicts = peers.pivot_table("verdict", "Check", "change", sort=False)
table(verdicts.map("{:.0%}".format))

# %% [markdown] tags=["original-data"]
# "One column moved" is by 0.3 standard deviations, and "wider" is by a quarter. Evidently's own
# verdict waits for half the columns to drift, so we also show whether it flagged any. NannyML
# learns its thresholds from chunks of the reference, so it was given ten chunks of 500 rows.
# Frouros tests one column at a time, and we added Bonferroni's correction. Reconstruction and MMD
# look at whole rows. {doc}`The speed page <speed>` has the times.

# %% [markdown] tags=["original-data"]
# ## Where it loses
#
# - **When you know where to look.** Watching everything has a price. A test of the one column
#   that you suspect will beat it, and so can a test of the model's outputs alone when only the
#   mix of classes has changed.
# - **On time, against a bare KS test.** The shuffles cost more than one test of each column does,
#   on small tables.
# - **On very wide tables**, it looks for broken relations among only 600 columns and categories,
#   chosen at random. Zones are made from twelve columns, and from at most 20,000 rows.
# - **On anything that leaves the features alone.** No test of the features sees {doc}`hidden
#   shift <five-shifts>`.
# - **On size.** With enough rows it will find a change that nobody cares about. Read it beside
#   {doc}`severity <measuring>`.

# %% [markdown] tags=["original-data", "answer"]
# Yes, provided that you tell it which rows belong together. Shuffling lets one test look in
# hundreds of places and still keep its level. Ours raised false alarms on
# {{ rates.detect.mean():.0% }} of unchanged tables, over {{ len(rates) }} awkward kinds. On real
# tables that had no part in its design, it found changes with {{ needed["detect"]:.0f }} rows a
# side, and the best of its rivals needed {{ savings.iloc[0]:.1f }} times as many.

# %% tags=["own-data", "remove-input"]
changed = found.columns[found.columns.drift].sort_values(
    "p_value", kind="stable"
)
tested = found.columns.index.difference(found.undecided, sort=False)

# %% [markdown] tags=["own-data", "answer"]
# {{ "Yes." if found.drift else "No change was found." if len(tested) else "These rows cannot tell." }}
# {{ f"The p-value for the whole table is {say.p(found.p_value)}." if len(tested) else "" }}
# {{ f"The change shows in {say.of(len(changed), len(found.columns), 'column')}: {say.names(changed.index)}." if len(changed) else f"No one column stands out among {say.names(tested)}." if len(tested) else "" }}
# {{ f"There are too few independent rows to judge {say.names(found.undecided)}." if found.undecided else "" }}
# {{ f"Not compared: {say.names(f'{name} ({why})' for name, why in found.set_aside.items())}." if found.set_aside else "" }}

# %% tags=["own-data", "answer"]
shown = found.columns.sort_values("p_value", kind="stable").drop(
    found.undecided, errors="ignore"
)
shown = shown[["p_value", "change", "detail"]].set_axis(
    ["p-value", "Change", "Detail"], axis=1
)
table(
    shown.head(100).rename_axis("Column"),
    caption="Each p-value allows for the number of columns.",
)

# %% [markdown]
# ## Summary
#
# - A test of single columns cannot see a change in how they relate.
# - Features built without looking at the sides can be as many and as odd as you like. Shuffling
#   the sides keeps the false-alarm rate exact, so this is a test that you can trust.
# - Shuffle what is independent: rows, groups or stretches of time.
# - Do not trust a model's confidence on rows that it was trained on.
#
# {doc}`The next chapter <text>` carries the same rule over to columns of text.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **You add a thousand useless features to the test. What happens?**
# - [ ] False alarms rise. // Every shuffle gets the same features, so the level holds.
# - [x] Power falls. // The shuffles' largest difference grows, and a real change has a higher bar
#   to clear.
# - [ ] Nothing. // The level is unharmed, but looking in more places is never free.

# %% [markdown] tags=["quiz"]
# **Which of these features breaks the rule?**
# - [ ] Each row's distance from the mean of all the rows // It is the same however the rows are
#   split.
# - [ ] Each value's rank among all the rows // That too is made from the pooled rows.
# - [x] Each row's distance from the mean of the reference // The reference rows helped to make
#   that mean, so they are nearer to it even when nothing has changed.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Code: break the rule.** Draw two unchanged tables of 30 rows and 20 columns. Use as your one
# feature each row's projection on the difference between the two sides' means, and shuffle as
# above. How often is p at most 0.05?

# %% tags=["solution"]
side = np.repeat([-1, 1], 30)
shuffled = np.array([side] + [rng.permutation(side) for _ in range(199)])
cheats = []
for _ in range(200):
    x = rng.normal(size=(60, 20))
    gaps = np.abs(shuffled @ (x @ (side @ x)))
    cheats.append(np.mean(gaps >= gaps[0]) <= 0.05)

# %% [markdown] tags=["solution"]
# In {{ np.mean(cheats):.0% }} of unchanged tables. The feature was fitted to the real split, and
# the shuffled splits had no such help. To use a fitted feature you must fit it again for every
# shuffle, or fit it on other rows.

# %% [markdown] tags=["exercise"]
# **Predict: forget the clock.** `tables.series(600, rng)` makes three series that never drift.
# Compare the first half with the second, twenty times, with `time="time"` and with
# `ignore=["time"]`. How many alarms will each give?

# %% tags=["solution"]
timed = untimed = 0
for _ in range(20):
    series = tables.series(600, rng)
    halves = series[:300], series[300:]
    timed += analysis.detect(*halves, time="time").drift
    untimed += analysis.detect(*halves, ignore=["time"]).drift

# %% [markdown] tags=["solution"]
# There are {{ timed }} with the time column and {{ untimed }} without. The test is exact for
# independent rows, and only you know whether yours are.

# %% [markdown] tags=["exercise"]
# **Judge: a tiny p-value.** On two tables of 200,000 rows, `detect` gives its smallest possible
# p-value. A colleague opens an incident. Try it with a move of 0.03 standard deviations in one
# column, and decide what to check first.

# %% tags=["solution"]
a, b = rng.normal(size=(2, 200_000, 3))
b[:, 0] += 0.03
print(analysis.detect(a, b).p_value, analysis.severity(a, b).level)

# %% [markdown] tags=["solution"]
# Check the size. The change is real, but its level is none, so it is unlikely to matter to
# anyone.

# %% [markdown]
# ## Further reading
#
# {cite:t}`wilson2019` studies this way of combining p-values. {cite:t}`biggs2023` and
# {cite:t}`schrab2023` combine kernels in the same spirit, with proofs of their power.
