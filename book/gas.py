# ---
# jupyter:
#   sources: [gas]
# ---

# %% [markdown] tags=["original-data"]
# # Which sensors drifted?
#
# An electronic nose has 16 chemical sensors, and each gives eight numbers when it meets a gas. Sensors
# age. {cite:t}`vergara2012` recorded one such nose for three years, in ten batches, as it was exposed
# to six gases. Here, for once, we know that there is drift. The questions are where and when.
#
# {cite:t}`shakhovska2025` report that 93% of the 128 features have a significant
# {doc}`severity score <measuring>`. We reproduce that figure, fail to reproduce the table that
# follows it, and then ask whether the score has measured the sensors or something else.

# %% [markdown] tags=["own-data"]
# # Which columns drifted?
#
# A wide table can drift in many columns at once. This page ranks the numeric columns of yours by the
# severity score of {cite:t}`shakhovska2025`, follows them over time, and asks how much of the change
# comes from a different mix of rows.

# %% [markdown]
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

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import analysis
from analysis.experiments import store
from analysis.experiments.severity import case_studies as study
from analysis.experiments.severity.claims.gas import table_10
from analysis.inputs.datasets import load
from analysis.inputs.pairing.periods import rows_in
from analysis.publishing import ledger
from analysis.publishing.display import (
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
)
from analysis.scoring.score import column_scores

rng = np.random.default_rng(0)
features, period, group = study.wide(
    path or load("gas"),
    values=value_columns,
    period=period_column,
    group=group_column,
    like=reference_periods,
)
old = rows_in(features, period, reference_periods)
new = rows_in(features, period, current_periods)

# %% [markdown] tags=["original-data"]
# The paper does not say which batches it compared. Its figures come out exactly when batches 1 to 3,
# pooled, are set against batches 8 to 10, so those are our reference and current samples.

# %% [markdown]
# ## The obvious answer: score every column
#
# There are {{ old.shape[1] }} columns, with {{ len(old):, }} reference rows and {{ len(new):, }} current
# ones. One call scores them all.

# %%
result = analysis.severity(old, new).table.sort_values("score")
significant = result.paper_level == "significant"

# %% tags=["hide-input"]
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
# Chance scores {{ result.chance.median():.3f }} in the median column, against an observed
# {{ result.score.median():.3f }}. Our own level, which {doc}`allows for chance <london>`, is significant for
# {{ (result.level == "significant").sum() }} columns. These are the two ends of the ranking.

# %% tags=["hide-input"]
fig, axes = figure(1, 2, height=2.8, sharey=True)
for ax, name in zip(axes, result.index[[0, -1]], strict=True):
    for side, colour, line in ((old, BLUE, "-"), (new, ORANGE, "--")):
        ax.ecdf(side[name].dropna(), color=colour, ls=line)
    ax.set(title=f"Score {result.score[name]:.3f}", xlabel=name)
    low, high = pd.concat([old[name], new[name]]).quantile([0.01, 0.99])
    if low < high:
        ax.set_xlim(low, high)
    ax.locator_params(axis="x", nbins=4)
axes[0].set_ylabel("Share at or below")
axes[1].legend(["reference", "current"], loc="lower right")
show(
    fig,
    "Cumulative curves of the least and the most drifted column, without the outer 1% at each end.",
)

# %% tags=["original-data", "hide-input"]
printed = [ledger.rows("gas", start) for start in ("Table 9: f", "Features")]
caption = "The paper's Table 9 and its 93% reproduce to the printed digits."
table(pd.concat(printed), caption=caption)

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
# This is our version of the paper's Figure 6. Drift is everywhere, as the paper says, but it does not
# simply build up: the last batch has the fewest significant features, {{ counts.significant["10"] }}.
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
# The counts do not match, so we searched. We scored every batch against every run of other batches,
# and read the results in every way that gives five windows in a row: with a reference that is
# fixed, that grows, or that rolls along.

# %% tags=["original-data"]
baselines = store.load("gas_baselines.csv")
readings = study.closest_readings(baselines, paper.significant)

# %% tags=["original-data", "hide-input"]
fig, ax = figure()
tried = ax.plot(paper.index, np.stack(readings.significant).T, color=GREY)
for line in tried:
    line.set(alpha=0.25, linewidth=1)
tried[0].set(alpha=1, linewidth=2, color=GREEN, zorder=3, label="the nearest")
tried[1].set_label("readings tried")
ax.plot(paper.significant, "o--", color=BLACK, label="the paper")
ax.set(xlabel="Window", ylabel="Significant features", xticks=paper.index)
ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
show(fig, f"None of {len(readings)} readings follows the paper's Table 10.")

# %% [markdown] tags=["original-data"]
# The nearest reading misses one window by {{ readings.largest_miss.min() }} features. The table
# also has {{ paper["none"][1] }} and {{ paper["none"][2] }} features with *no* drift in its first
# two windows, while none of our {{ len(baselines) }} comparisons has more than
# {{ baselines["none"].max() }}. And it has hardly any in between, at the low level, which would be
# odd for scores that vary as smoothly as these. Its "Low" and "No" headings have probably been
# swapped, but that would not mend the significant counts.
#
# We record Table 10 as not reproduced. That matters, because the paper reads its nearly empty low
# column as a sign that sensors change abruptly.

# %% [markdown]
# ## Is it the measurements, or the mix?
#
# A column's distribution can change for two reasons. The same kind of thing may now give different
# numbers. Or we may be measuring different things. The score sees both alike, but only the first is a
# fault in the instrument. So look at what each sample is made of.

# %% tags=["hide-input"]
mix = pd.DataFrame(
    {
        name: group[side.index].value_counts(normalize=True)
        for name, side in (("reference", old), ("current", new))
    }
).fillna(0)
fig, ax = figure(height=2.8)
largest = 100 * mix.nlargest(12, "reference").sort_index()
largest.plot.bar(ax=ax, color=[BLUE, ORANGE], rot=0)
ax.tick_params(axis="x", rotation=0 if mix.index.str.len().max() < 5 else 45)
ax.set(xlabel=group_column or "No group_column was given", ylabel="Rows (%)")
moved = (mix.reference - mix.current).abs().sum() / 2
show(
    fig,
    f"To turn one mix into the other, {moved:.0%} of rows would have to change subgroup.",
)

# %% [markdown]
# How much would that alone score? We can build a sample with the current mix and no other change, by
# drawing *reference* rows with a weight for each subgroup.

# %%
kind = group[old.index]
weight = kind.map(mix.current / mix.reference)
drawn = rng.choice(len(old), len(new), p=weight / weight.sum())
mix_only = column_scores(old[result.index], old.iloc[drawn])

# %% [markdown]
# With no change in the measurements, the median column scores {{ mix_only.median():.3f }}. Of
# {{ len(mix_only) }} columns, {{ (mix_only >= 0.05).sum() }} are above none by the paper's
# thresholds, and {{ (mix_only >= 0.1).sum() }} are significant.
#
# The repair is to compare like with like: each subgroup with itself.

# %%
sides = (side.assign(subgroup=group) for side in (old, new))
within = analysis.severity(*sides, by="subgroup")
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
# The median effect is {{ pooled.median():.3f }} pooled and {{ like_for_like.median():.3f }} within subgroups.
# Pooling understates the drift in {{ (like_for_like[pooled.index] > pooled).sum() }} of {{ len(pooled) }} columns.
# Allowing for all {{ len(within.groups):, }} comparisons, at least one subgroup has drifted in
# {{ (within.summary.groups_drifted > 0).sum() }} of them.

# %% [markdown] tags=["original-data"]
# So the paper understates the drift. Different gases give such different readings that pooling them
# blurs the movement of each. The ranking changes as well: of the paper's five most drifted
# features, {{ len(set(result.index[-5:]) & set(like_for_like.nlargest(5).index)) or "none" }} are
# in the top five like for like.
#
# One doubt remains. The gases were given at varying concentrations, which our copy of the data does not
# record. A different mix of concentrations would pass for sensor drift here, just as the mix of gases might have.

# %% [markdown]
# None of this says whether a model would suffer. That question has {doc}`its own chapter <harm>`.
#
# ## Summary
#
# - One call ranks every column, and `chance` shows how much of each score to discount.
# - A score belongs to a pair of samples. Report the reference with it, or nobody can check it.
# - A change of mix moves a column without any change in the instrument, and pooling can also blur a real
#   change. Use `by` to compare like with like.

# %% [markdown] tags=["original-data"]
# We can now say how large a change is. The next part asks whether a change is real, beginning with
# {doc}`which shifts can be seen at all <five-shifts>`.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **A moving reference.** Compare each batch with the one before it, instead of with batch 1. Is there a
# batch in which most features are below significant?

# %% tags=["solution"]
steps = baselines.query("first == last and target == last + 1")
table(steps.set_index("target")[["none", "low", "significant"]])

# %% [markdown] tags=["solution"]
# These comparisons are among the stored ones. The calmest step leaves {{ steps.significant.min() }} of
# {{ len(result) }} features significant, and the median step {{ steps.significant.median():.0f }}. A rule that
# retrains on significant drift would hardly ever rest.

# %% [markdown] tags=["exercise"]
# **Sensors, not features.** Features f1 to f8 come from the first sensor, f9 to f16 from the second, and so
# on. Average `like_for_like` for each sensor. Which would you replace first?

# %% tags=["solution"]
sensor = (like_for_like.index.str[1:].astype(int) - 1) // 8 + 1
by_sensor = like_for_like.groupby(sensor).mean()

# %% [markdown] tags=["solution"]
# Sensor {{ by_sensor.idxmax() }} has the largest mean effect, {{ by_sensor.max():.2f }}. Even the steadiest, sensor
# {{ by_sensor.idxmin() }}, has {{ by_sensor.min():.2f }}, so replacing one would not be enough.
