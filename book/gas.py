# ---
# jupyter:
#   sources: [gas]
#   needs: [period_column]
#   infers: [group_column]
# ---

# %% [markdown] tags=["original-data"]
# # Which sensors drifted?
#
# An electronic nose has 16 chemical sensors, and each gives eight numbers when it meets a gas.
# Sensors age. {cite:t}`vergara2012` recorded one such nose for three years, in ten batches, as it
# was exposed to six gases. Here, for once, we know that there is drift. The questions are where
# and when.
#
# {cite:t}`shakhovska2025` report that 93% of the 128 features have a significant {doc}`severity
# score <measuring>`. We reproduce that figure, fail to reproduce the table that follows it, and
# then ask whether the score has measured the sensors or something else.

# %% [markdown] tags=["own-data"]
# # Which columns drifted?

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - how to rank many columns by severity and follow them over time;
# - how much the answer depends on the choice of reference;
# - how to tell a change in the measurements from a change in what was measured.

# %% tags=["parameters"]
path = None  # your own table; None reads the gas sensors
value_columns = None  # the numbers to compare; None takes every numeric column
period_column = "batch"  # says which period a row is from; may hold dates
group_column = "gas"  # says what kind of thing a row measures; None if unknown
reference_periods = [1, 2, 3]  # values of that column, or years or months
current_periods = [8, 9, 10]  # the periods to compare with them

# %%
import numpy as np
import pandas as pd

from analysis import paper_score, severity

rng = np.random.default_rng(0)

# %% tags=["hide-input"]
from analysis.datasets import load
from analysis.scoring.score import column_scores
from analysis.studies import case_studies as study
from analysis.studies import store
from driftbook.audit.claims.gas import table_10
from driftbook.publishing.display import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    YELLOW,
    figure,
    show,
    table,
    wrap,
)
from driftbook.publishing.reruns import cases

GASES = ["ethanol", "ethylene", "ammonia", "acetaldehyde", "acetone", "toluene"]
source = path or load("gas").assign(
    gas=lambda t: t.gas.map(dict(enumerate(GASES, 1)))
)
case = cases.periods(
    source,
    value_columns,
    period_column,
    group_column,
    reference_periods,
    current_periods,
)
features, period, group = case.numbers, case.period, case.group
old, new = case.old, case.new

# %% [markdown] tags=["original-data"]
# The paper does not say which batches it compared. Its figures come out exactly when batches 1 to
# 3, pooled, are set against batches 8 to 10, so those are our reference and current samples.
# Below, each batch is a period, and each of the six gases is a subgroup.

# %% [markdown]
# ## The obvious answer: score every column
#
# The frames `old` and `new` hold {{ say.count(old.shape[1], "numeric column") }}, with
# {{ len(old):, }} and {{ len(new):, }} rows. The first is of {{ period_column }}
# {{ case.before }}, and the second of {{ case.after }}. We give each column the {term}`severity`
# score of {cite:t}`shakhovska2025`, who call it low from 0.05 and significant from 0.1.

# %%
result = case.graded().table.sort_values("score")
significant = result.paper_level == "significant"

# %% tags=["original-data"]
by_hand = pd.Series(
    {name: paper_score(old[name], new[name]).score for name in old}
)
assert np.allclose(by_hand[result.index], result.score)

# %% tags=["hide-input", "original-data"]
fig, ax = figure(height=3)
place = np.arange(1, len(result) + 1)
ax.plot(place, result.score, ".", color=GREEN, label="score")
ax.plot(place, result.chance, "_", color=GREY, label="chance")
ax.axhline(0.1, color=BLACK, ls=":", lw=1.5, label="significant")
ax.set(xlabel="Columns, from the lowest score to the highest", ylabel="Score")
ax.set_ylim(0)
ax.locator_params(axis="x", integer=True)
ax.legend()
show(
    fig,
    f"By the paper's threshold, {significant.sum()} of {len(result)} columns, or {significant.mean():.0%}, drift significantly.",
)

# %% [markdown]
# The median score over the columns is {{ result.score.median():.3f }}, and chance alone would
# give {{ result.chance.median():.3f }}. The **effect** is the score that unlimited rows would
# give, on a range that ignores outliers, so it can be a little above the score or below it. Our
# level grades it if the change is more than chance. That level is significant for
# {{ say.of((result.level == "significant").sum(), len(result), "column") }}.

# %% tags=["hide-input", "answer"]
ranked = result.assign(before=old.median(), after=new.median())
ranked = ranked.sort_values("effect", ascending=False)
shown = ranked[["before", "after", "effect", "level"]].head(100 if path else 5)
heads = ["Median before", "Median after", "Effect", "Level"]
table(
    shown.set_axis(heads, axis=1).rename_axis("Column"),
    caption="The columns that changed most. The effect runs from 0 to 1.",
)

# %% tags=["hide-input"]
ends = result.index[(old.count() * new.count())[result.index] > 0][
    [0, -1]
].unique()
fig, axes = figure(1, len(ends), height=3, sharey=True, squeeze=False)
for ax, name in zip(axes.flat, ends, strict=True):
    for side, colour, line in ((old, BLUE, "-"), (new, ORANGE, "--")):
        ax.ecdf(side[name].dropna(), color=colour, ls=line)
    ax.set(title=f"Score {result.score[name]:.3f}", xlabel=name)
    low, high = pd.concat([old[name], new[name]]).quantile([0.01, 0.99])
    if low < high:
        ax.set_xlim(low, high)
    ax.locator_params(axis="x", nbins=4)
axes[0, 0].set_ylabel("Share at or below")
ax.legend([case.before, case.after], loc="lower right")
show(
    fig,
    "Cumulative curves at the two ends of the ranking, without the outer 1% of the values.",
)

# %% [markdown] tags=["original-data"]
# The paper's 93% and its Table 9 reproduce to the printed digits, as {doc}`the scorecard
# <scorecard>` shows.

# %% [markdown]
# ## When did it happen?
#
# Take the first period as the reference, and count the columns at each level in every later one.

# %%
first, *later = period.cat.categories
baseline = features.loc[period == first, result.index]
counts = {}
for name in later[-24:]:
    scores = column_scores(baseline, features[period == name])
    counts[name] = study.count_levels(scores)
counts = pd.DataFrame(counts).T

# %% tags=["hide-input"]
fig, ax = figure()
colours = {"significant": PINK, "low": YELLOW, "none": GREY}
bars = {"stacked": True, "width": 0.8, "edgecolor": "white", "ax": ax}
counts[list(colours)].plot.bar(color=colours, **bars)
ax.tick_params(axis="x", rotation=0 if len(first) < 3 else 90)
ax.set(xlabel=period_column, ylabel="Columns")
ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
show(
    fig, f"The paper's levels in each period, against {period_column} {first}."
)

# %% [markdown] tags=["original-data"]
# This is our version of the paper's Figure 6. Drift is everywhere, as the paper says, but it does
# not simply build up: the last batch has the fewest significant features,
# {{ counts.significant["10"] }}.
#
# ## A table that does not reproduce
#
# The paper's Table 10 gives such counts for five "windows" of one batch each, against a reference
# that it does not name. Batch 1 is the natural guess.

# %% tags=["original-data", "hide-input"]
paper = table_10()
ours = counts.iloc[:5].set_axis(paper.index)
both = paper.astype(str) + " (" + ours.astype(str) + ")"
caption = "Features at each level: the paper's percentages as counts, and ours in brackets."
table(both.rename_axis("Window"), caption=caption)

# %% [markdown] tags=["original-data"]
# The counts do not match, so we searched. We scored every batch against every run of other
# batches, and tried every way to choose five windows in a row: with a reference that is fixed,
# that grows, or that rolls along.

# %% tags=["original-data"]
baselines = store.load("gas_baselines.csv")
readings = study.closest_readings(baselines, paper.significant)

# %% tags=["original-data", "hide-input"]
fig, ax = figure()
tried = ax.plot(paper.index, np.stack(readings.significant).T, color=GREY)
for line in tried:
    line.set(alpha=0.25, linewidth=1)
tried[0].set(alpha=1, linewidth=2, color=GREEN, zorder=3, label="the nearest")
tried[1].set_label("choices tried")
ax.plot(paper.significant, "o--", color=BLACK, label="the paper")
ax.set(xlabel="Window", ylabel="Significant features", xticks=paper.index)
ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
show(
    fig,
    f"None of {len(readings)} ways to choose the windows follows the paper's Table 10.",
)

# %% [markdown] tags=["original-data"]
# The nearest choice misses one window by {{ readings.largest_miss.min() }} features. The table
# also has {{ paper["none"][1] }} and {{ paper["none"][2] }} features with *no* drift in its first
# two windows, while no comparison of batches that we made has more than
# {{ baselines["none"].max() }}. And it has hardly any in between, at the low level, which would
# be odd for scores that vary as smoothly as these. Both oddities would go if the paper had
# swapped its columns for none and low. The significant counts would still be wrong.
#
# We record Table 10 as not reproduced. That matters, because the paper reads its nearly empty low
# column as a sign that sensors change abruptly.

# %% [markdown]
# ## Is it the measurements, or the mix?
#
# A column's distribution can change for two reasons. The same kind of row may now give different
# numbers, or different kinds of row may be arriving. The score sees both alike. So look at what
# each sample is made of.

# %% tags=["hide-input"]
mix = pd.DataFrame(
    {
        name: group[side.index].value_counts(normalize=True)
        for name, side in (("reference", old), ("current", new))
    }
).fillna(0)
largest = 100 * mix.nlargest(12, "reference")[::-1].rename(wrap)
lines = 1 + largest.index.str.count("\n").max()
fig, ax = figure(height=1.6 + max(0.3, 0.18 * lines) * len(largest))
largest.plot.barh(ax=ax, color=[BLUE, ORANGE], legend=False)
fig.legend([case.before, case.after], loc="outside upper center", ncols=2)
ax.set(xlabel="Rows (%)", ylabel=group_column or "")
moved = (mix.reference - mix.current).abs().sum() / 2
show(
    fig,
    f"To turn one mix into the other, {moved:.0%} of rows would have to change subgroup.",
)

# %% [markdown]
# How much would that alone score? We can build a sample with the current mix and no other change,
# by drawing *reference* rows with a weight for each subgroup. If subgroup $g$ holds a share $p_g$
# of the reference and $q_g$ of the current rows, its weight is
#
# $$w_g = \frac{q_g}{p_g}.$$

# %%
kind = group[old.index]
weight = kind.map(mix.current / mix.reference) + 1e-12
drawn = rng.choice(len(old), len(new), p=weight / weight.sum())
mix_only = column_scores(old[result.index], old.iloc[drawn])

# %% [markdown]
# With no change but that of the mix, the median score is {{ mix_only.median():.3f }}, and the
# paper's threshold finds significant drift in
# {{ say.of((mix_only >= 0.1).sum(), len(mix_only), "column") }}.
#
# The repair is to compare like with like: each subgroup with itself.

# %%
sides = (side.assign(subgroup=group) for side in (old, new))
within = severity(*sides, by="subgroup")
effects = within.groups.effect.unstack()
like_for_like = effects.mean(axis=1)

# %% tags=["hide-input"]
pooled = within.table.effect
fig, ax = figure(height=3.8)
ax.plot(pooled, like_for_like[pooled.index], "o", color=GREEN, ms=4)
ax.axline((0, 0), slope=1, color=GREY, ls=":")
ax.set(xlabel="Pooled effect", ylabel="Mean effect within subgroups")
ax.set(xlim=(0, None), ylim=(0, None))
show(
    fig,
    "Each dot is a column. Above the dotted line, pooling understates its drift.",
)

# %% [markdown]
# The median effect is {{ pooled.median():.3f }} pooled and {{ like_for_like.median():.3f }}
# within subgroups. The effect is larger within subgroups for
# {{ say.of((like_for_like[pooled.index] > pooled).sum(), len(pooled), "column") }}. If the rows
# are independent, some subgroup has drifted in
# {{ say.of((within.summary.groups_drifted > 0).sum(), len(pooled), "column") }}, even after we
# allow for the number of comparisons.

# %% [markdown] tags=["original-data"]
# So the paper understates the drift. Different gases give such different readings that pooling
# them blurs the movement of each. The ranking changes as well: of the paper's five most drifted
# features, {{ len(set(result.index[-5:]) & set(like_for_like.nlargest(5).index)) or "none" }} are
# in the top five like for like.
#
# One doubt remains. The gases were given at varying concentrations, which our copy of the data
# does not record. A different mix of concentrations would pass for sensor drift here, just as the
# mix of gases might have.

# %% [markdown] tags=["original-data"]
# None of this says whether a model would suffer. That question has {doc}`its own chapter <harm>`.

# %% [markdown] tags=["original-data", "answer"]
# Nearly all of them. By the paper's threshold {{ significant.sum() }} of the {{ len(result) }}
# features drifted significantly, which is its 93%. The mix of gases changed too, but that is not
# the cause: comparing each gas with itself raises the typical effect from
# {{ pooled.median():.2f }} to {{ like_for_like.median():.2f }}. We could not reproduce the
# paper's account of when the drift happened.

# %% tags=["own-data", "remove-input"]
drifted = ranked.index[ranked.level != "none"]
unsure = ranked.index[(ranked.level == "none") & (ranked.effect_high >= 0.1)]

# %% [markdown] tags=["own-data", "answer"]
# Comparing {{ case.after }} with {{ case.before }} by {{ period_column }}, there is drift in
# {{ say.of(len(drifted), len(ranked), "numeric column") }}{{ ": " + say.names(drifted) if len(drifted) else "" }}.
# {{ f"There are too few independent rows to rule out a large change in {say.names(unsure)}." if len(unsure) else "" }}
# Each column is judged alone, so about one unchanged column in twenty is listed by chance.
# Columns of text are not compared here.

# %% [markdown]
# ## Summary
#
# - Nearly every sensor drifted, and by more than the pooled scores say.
# - A score belongs to a pair of samples. Report the reference with it, or nobody can check it.
# - A change of mix moves a column without any change in the instrument, and pooling can also blur
#   a real change. Use `by` to compare like with like.
#
# We can now say how large a change is. The next part asks whether a change is real, beginning
# with {doc}`which shifts can be seen at all <five-shifts>`.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **A column has drifted overall, but within each gas it has not. What changed?**
# - [x] The mix of gases // Each gas gives the readings that it always did, and some gases have
#   become commoner.
# - [ ] The sensor // An ageing sensor would also read differently for the same gas.
# - [ ] Nothing; it must be chance // A change of mix is a real change, and a model may meet more
#   of the cases that it finds hard.

# %% [markdown] tags=["quiz"]
# **Why could we not check the paper's Table 10 directly?**
# - [ ] The data that it used are not public. // They are public, and its Table 9 reproduces from
#   them.
# - [x] It does not name its reference. // A score compares two samples, so we had to try every
#   reference that we could think of.
# - [ ] The score is random. // The paper's score involves no random step.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict: a moving reference.** Compare each batch with the one before it, instead of with
# batch 1. Will there be a batch in which most features are below significant?

# %% tags=["solution"]
steps = baselines.query("first == last and target == last + 1")
table(steps.set_index("target")[["none", "low", "significant"]])

# %% [markdown] tags=["solution"]
# These comparisons are among the stored ones. The calmest step leaves
# {{ steps.significant.min() }} of {{ len(result) }} features significant, and the median step
# {{ steps.significant.median():.0f }}. A rule that retrains on significant drift would hardly
# ever rest.

# %% [markdown] tags=["exercise"]
# **Code: sensors, not features.** Features f1 to f8 come from the first sensor, f9 to f16 from
# the second, and so on. Average `like_for_like` for each sensor. Which would you replace first?

# %% tags=["solution"]
sensor = (like_for_like.index.str[1:].astype(int) - 1) // 8 + 1
by_sensor = like_for_like.groupby(sensor).mean()

# %% [markdown] tags=["solution"]
# Sensor {{ by_sensor.idxmax() }} has the largest mean effect, {{ by_sensor.max():.2f }}. Even the
# steadiest, sensor {{ by_sensor.idxmin() }}, has {{ by_sensor.min():.2f }}, so replacing one
# would not be enough.

# %% [markdown] tags=["exercise"]
# **Judge: the missing concentration.** Suppose that the later batches used stronger doses of
# every gas. Would `by="subgroup"` protect us from blaming the sensors? What would?

# %% [markdown] tags=["solution"]
# It would not, because stronger doses change the readings within each gas. We would need to
# record the dose, and to compare rows with the same gas and a like dose. Comparing like with like
# works only for the columns that you have.

# %% [markdown]
# ## Further reading
#
# {cite:t}`vergara2012` describe the sensors, and keep a classifier working on them by combining
# models trained on different batches.
