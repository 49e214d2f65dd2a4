# ---
# jupyter:
#   sources: [london]
#   needs: [period_column, value_column, group_column]
# ---

# %% [markdown] tags=["original-data"]
# # Did 44 of 45 areas drift?
#
# {cite:t}`shakhovska2025` compare London's house prices in 2010 and 2011 and find a paradox.
# Taken together, the prices show no drift. Taken area by area, 44 of the 45 areas show
# significant drift. They conclude that pooling hides local change.
#
# Pooling can do that. But each area has only twelve prices a year, one a month. What would the
# {doc}`severity score <measuring>` say about twelve numbers if nothing had changed at all?

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - how to find what chance alone would score, by shuffling;
# - why fixed thresholds raise false alarms in small samples, and how to stop them;
# - how to look at many subgroups without multiplying false alarms;
# - why rows that follow one another in time are worth less than they seem.

# %% tags=["parameters"]
path = None  # your own table; None reads the London prices
value_column = "average_price"  # the numbers to compare
period_column = "date"  # says which period a row is from; may hold dates
group_column = "area"  # names the subgroups
reference_period = 2010  # a value of that column, or a year, quarter or month
current_period = 2011  # the period to compare with it
time_column = None  # orders the rows in time; None uses any dates above

# %% [markdown] tags=["own-data"]
# # In which subgroups did {{ value_column }} drift?

# %%
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis import paper_score, severity

rng = np.random.default_rng(0)

# %% tags=["hide-input"]
from analysis.datasets import load
from analysis.studies import case_studies as study
from analysis.studies import store
from driftbook.audit import ledger
from driftbook.publishing.display import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    figure,
    show,
    slider,
    table,
    wrap,
)
from driftbook.publishing.reruns import cases
from driftbook.two_sample.levels import level_of

source = path or load("london").assign(area=lambda t: t.area.str.title())
case = cases.periods(
    source,
    value_column,
    period_column,
    group_column,
    reference_period,
    current_period,
    time_column,
)
rows, old, new = case.tidy()

# %% [markdown] tags=["original-data"]
# The data are the paper's own: the average price in each area in each month, from the London
# Datastore. Of the {{ rows.group.nunique() }} areas,
# {{ source.area[source.borough_flag == 1].nunique() }} are boroughs. The others are regions and
# totals, such as Inner London and England, that overlap them. The paper keeps them all, and so do
# we.

# %% [markdown]
# ## The obvious answer
#
# The frames `old` and `new` hold the rows of {{ case.before }} and {{ case.after }}, each with
# its `value` and `group`. First pool the subgroups, and use the {term}`severity` score of
# {cite:t}`shakhovska2025` to compare {{ case.before }} with the periods around it. The paper
# calls a score low from 0.05, and significant from 0.1.

# %%
pooled = paper_score(old.value, new.value).score
by_period = dict(list(rows.groupby("period").value))
horizon = pd.Series(
    {p: paper_score(old.value, v).score for p, v in by_period.items()}
)

# %% tags=["hide-input"]
start = horizon.index.get_loc(str(reference_period))
near = horizon.iloc[max(0, start - 3) : start + 7]
fig, ax = figure(height=3)
ax.plot(near, "o-", color=GREEN)
for threshold, name in ((0.05, "low"), (0.1, "significant")):
    ax.axhline(threshold, color=GREY, ls=":", lw=1.5)
    ax.text(1.01, threshold, name, transform=ax.get_yaxis_transform(), size=9)
ax.set(xlabel=period_column, ylabel=f"Score against {reference_period}")
ax.tick_params(axis="x", rotation=30 if len(near.index[0]) > 4 else 0)
show(
    fig,
    f"Against {current_period}, the pooled score is {pooled:.3f}: level {level_of(pooled)}.",
)

# %% [markdown] tags=["original-data"]
# After 2010 the score grows with the years, as prices do. Three of these points are in the
# paper's Table 7.

# %% tags=["original-data", "hide-input"]
printed = ledger.rows("london", "Table 7: 2010").filter(like=", score", axis=0)
printed = printed.rename(lambda item: item.removeprefix("Table 7: "))
table(
    printed[["Paper", "Ours"]],
    caption="The scores reproduce, once ours are rounded as the paper's are.",
)

# %% [markdown] tags=["original-data"]
# > JS needs a tiny constant in each bin. To match the paper, this table adds it to each bin's
# > *density*. That makes the score depend slightly on the unit, so the library adds it to each
# > bin's *share*, and gets {{ pooled:.4f }} for 2011.

# %% [markdown]
# Now compare the same two periods within each subgroup.

# %%
before, after = (dict(list(s.groupby("group").value)) for s in (old, new))
pairs = {g: (before[g], after[g]) for g in before if g in after}
scores = pd.Series({g: paper_score(*pair).score for g, pair in pairs.items()})
alarms = (scores >= 0.1).sum()

# %% [markdown]
# By the paper's threshold, there is significant drift in
# {{ say.of(alarms, len(scores), "subgroup") }}.

# %% [markdown] tags=["original-data"]
# That is the paper's count, and its Table 8 reproduces too, as {doc}`the scorecard <scorecard>`
# shows. So the arithmetic is right. The question is what it means.

# %% [markdown]
# ## What would chance score?
#
# If the period made no difference, it would not matter which rows we called the reference. So
# pool a subgroup's rows, shuffle them, deal them into two samples of the original sizes, and
# score those. Any drift has been shuffled away, and what is left is chance. If $k$ of $B$
# shuffles score at least as high as the real rows, the p-value is
#
# $$p = \frac{1 + k}{1 + B}.$$
#
# Take the subgroup with the middle score.

# %%
typical = scores.sort_values().index[len(scores) // 2]
both = np.concatenate(pairs[typical])
cut = [len(before[typical])]
deals = (np.split(rng.permutation(both), cut) for _ in range(999))
shuffled = np.array([paper_score(*deal).score for deal in deals])
p_value = (1 + np.sum(shuffled >= scores[typical] - 1e-12)) / 1000

# %% tags=["hide-input"]
fig, ax = figure(height=3)
ax.hist(shuffled, bins=25, color=GREY, label="shuffled")
ax.axvline(0.1, color=BLACK, ls=":", label='the paper\'s "significant"')
ax.axvline(scores[typical], color=ORANGE, label="observed")
ax.set(xlabel="Score", ylabel="Shuffles", xlim=(0, None), title=typical)
ax.legend(ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.22))
show(
    fig,
    f"With no drift at all, {(shuffled >= 0.1).mean():.0%} of shuffles are called significant.",
)

# %% [markdown]
# Chance scores {{ shuffled.mean():.3f }} here on average, and we observed
# {{ scores[typical]:.3f }}. The p-value of this permutation test is {{ p_value:.3f }}. Now
# shuffle every subgroup.

# %%
chance = pd.DataFrame(
    {g: study.shuffled_scores(*pair, 2000, rng) for g, pair in pairs.items()}
)
expected = (chance >= 0.1).sum(axis=1).mean()

# %% [markdown]
# Chance alone makes **{{ expected:.1f }} of {{ len(scores) }}** significant on average, and we
# observed {{ alarms }}.
# {{ "The count tells us almost nothing about the data." if expected > 0.8 * alarms > 0 else "Only the difference between those two counts can be put down to drift." }}

# %% [markdown] tags=["original-data"]
# What chance scores depends on the sample size. Here are simulated columns in which nothing
# changed. Drag the slider to give them more rows.

# %% tags=["hide-input", "original-data"]
levels = store.load("severity_levels.csv")
equal = levels.query("reference_rows == current_rows <= 2000")
calm = equal.query("case == 'normal'").set_index("reference_rows")


def draw(size):
    fig, (spread, rate) = figure(1, 2, height=3)
    noise = study.shuffled_scores(*rng.normal(size=(2, size)), 1000, rng)
    bins = np.geomspace(0.004, 1, 45)
    spread.hist(noise, bins, color=GREY)
    spread.axvline(0.05, color=BLACK, ls=":")
    spread.set(xscale="log", xlabel="Score", ylabel="Shuffles", ylim=(0, 400))
    spread.set_xticks([0.01, 0.05, 0.2, 1], ["0.01", "0.05", "0.2", "1"])
    for column, name, style, colour in [
        ("paper_flags", "paper", "--", PINK),
        ("flags", "ours", "-", GREEN),
    ]:
        rate.plot(100 * calm[column], style, color=colour, label=name)
        rate.plot(size, 100 * calm[column][size], "o", color=colour, ms=9)
    rate.set(xscale="log", xlabel="Rows a side", ylabel="False alarms (%)")
    rate.set_xticks([10, 100, 1000], ["10", "100", "1,000"])
    rate.legend(loc="center left")
    return fig


caption = "Nothing changed, so every score right of the dotted line is a false alarm for the paper's levels."
slider(draw, calm.index.tolist(), label="Rows a side", caption=caption)

# %% [markdown] tags=["original-data"]
# ## A level that allows for chance
#
# At 100 rows a side the paper's level is above none for {{ calm.paper_flags[100]:.0% }} of
# unchanged columns. Higher thresholds would only miss real changes in large samples. The function
# `severity` keeps the thresholds, and asks two questions.
#
# 1. **Is there a change?** It shuffles the rows and tests for a change in position, spread or
#    shape. Unless the p-value is 0.04 or less, the level is none. (We use 0.04 and not 0.05,
#    because the shuffles are made fast by an approximation.)
# 2. **How large is it?** It finds the change that, with chance added, would give the score we
#    saw. That is the `effect`, and it comes with a 95% interval. The level is significant if the
#    effect reaches 0.1, none if the whole interval is below 0.05, and otherwise low.
#
# We measured the result on simulated columns, from {{ levels.reference_rows.min() }} to
# {{ levels.reference_rows.max():, }} rows a side and at unequal sizes.

# %% tags=["hide-input", "original-data"]
unchanged = levels.query("not changed")
rates = unchanged.groupby("case", sort=False).agg(
    **{"Paper, worst size": ("paper_flags", "max")},
    **{"Ours, worst size": ("flags", "max"), "Ours, mean": ("flags", "mean")},
)
caption = "False alarms, in per cent. Each small size is measured on 1,000 columns, which is good to about one point either way, so the worst of twelve sizes errs on the high side."
table(100 * rates.rename_axis("Unchanged column"), digits=1, caption=caption)

# %% tags=["hide-input", "original-data"]
changed = levels.query("changed and reference_rows == current_rows")
power = changed.pivot(index="case", columns="reference_rows", values="flags")
power = 100 * power[[12, 50, 200, 2000, 1_000_000]].rename(
    columns="{:,}".format
)
caption = (
    "Changed columns given a level above none, in per cent, by rows a side."
)
table(power.rename_axis("Change"), digits=0, caption=caption)
covered = levels.covered[levels["columns"] >= 200]

# %% [markdown] tags=["original-data"]
# Real changes are found more often as the rows grow, while a negligible one nearly always stays
# at none. The interval is approximate. It held the true effect {{ covered.mean():.0% }} of the
# time on average, and {{ covered.min():.0% }} in the worst setting.

# %% [markdown]
# ## The subgroups again
#
# Testing each subgroup at the 5% level would raise a false alarm in one subgroup of every twenty.
# The remedy is to compare each subgroup with the *most extreme* result that any subgroup gives in
# each shuffle. First we put the subgroups on one scale, by asking how many standard deviations
# each score lies above its own shuffles.

# %%
spread = chance.std().clip(lower=1e-9)
surprise = (scores - chance.mean()) / spread
most_extreme = ((chance - chance.mean()) / spread).max(axis=1)
by_hand = surprise.index[surprise > most_extreme.quantile(0.95)]

# %% [markdown]
# That leaves {{ say.of(len(by_hand), len(scores), "subgroup") }}, and the chance that even one is
# a false alarm is about 5%. When its option `by` names the subgroups, `severity` does the same.
# It has a test of its own, and counts the pooled table among its comparisons, so its count can
# differ a little.

# %%
kept = ["value", "group"]
result = severity(old[kept], new[kept], by="group")
subgroups = result.groups.loc["value"]


# %% tags=["hide-input"]
def effects(found, caption):
    top = found.sort_values("effect").tail(45)
    names = [wrap(name, 28) for name in top.index]
    lines = 1 + max(name.count("\n") for name in names)
    fig, ax = figure(height=1.6 + 0.17 * lines * len(top))
    place, sure = np.arange(len(top)), (top.level != "none").to_numpy()
    ax.hlines(place, top.effect_low, top.effect_high, color=GREY, lw=1)
    dots = top.effect.to_numpy()
    ax.plot(dots[sure], place[sure], "o", color=GREEN, label="drifted")
    ax.plot(
        dots[~sure],
        place[~sure],
        "o",
        color=GREY,
        mfc="white",
        label="no drift shown",
    )
    ax.set_yticks(place, names, size=9)
    ax.set(xlabel="Effect, with its 95% interval", ylim=(-1, len(top)))
    fig.legend(loc="outside upper center", ncols=2)
    show(fig, caption)


# %% tags=["original-data", "remove-input"]
effects(
    subgroups,
    "The areas' effects, if rows are independent. Each interval is for that area alone.",
)

# %% [markdown]
# Tested alone, the p-value is 0.05 or less in
# {{ say.of((subgroups.p_alone <= 0.05).sum(), len(subgroups), "subgroup") }}. Allowing for their
# number, `severity` finds drift in
# **{{ say.of((subgroups.level != "none").sum(), len(subgroups), "subgroup") }}**. The level of
# the pooled table is "{{ result.table.level.item() }}".

# %% [markdown] tags=["original-data"]
# So if the rows are independent, the paper's lesson survives, though its count does not. Tested
# alone, far more areas show drift than the two or so that chance would give. They also move in
# both directions: of all {{ len(pairs) }}, prices rose in
# {{ sum(b.mean() > a.mean() for a, b in pairs.values()) }} and fell in the rest.

# %% [markdown]
# ## Are the rows independent?
#
# Shuffling assumes that any row could as well have come in any other place. Rows of a series
# break that assumption when each is close to the one before. Here is the subgroup with the
# highest score.

# %% tags=["hide-input"]
timed, series = case.time is not None, pd.concat([old, new])
one = series[series.group == scores.idxmax()].reset_index(drop=True)
fig, ax = figure(height=2.8)
for period, colour in ((case.before, BLUE), (case.after, ORANGE)):
    part = one.value[one.period == period].iloc[:: len(one) // 1000 + 1]
    ax.plot(part.index + 1, part, ".-", color=colour, lw=1, label=period)
ax.set(xlabel="Row, in time order" if timed else "Row", ylabel=value_column)
ax.yaxis.set_major_formatter("{x:,.9g}")
ax.set_title(scores.idxmax())
ax.legend()
show(fig, "Independent rows would jump about. Rows with memory wander.")
memory = study.lag_one(series.value, series.group).fillna(0).median()

# %% [markdown]
# The correlation of each value with the next, its **autocorrelation**, is {{ memory:.2f }} in the
# median subgroup. Independent rows would give about 0. Rows that resemble their neighbours are
# **dependent**, and we say that the series has **memory**. It wanders, so two stretches of it
# differ even when the process behind it has not changed.
#
# Given a `time` column, `severity` estimates how long the memory lasts and shuffles whole
# stretches of that length. Here are the readings side by side.

# %%
in_time = case.graded(by_group=True).groups.loc[value_column]
readings = {"rows independent": subgroups, "rows in time order": in_time}

# %% tags=["hide-input"]
tally = {"the paper's thresholds": [np.nan, alarms]}
for name, reading in list(readings.items())[: 1 + timed]:
    tally[name] = [reading.chance.mean(), (reading.level != "none").sum()]
heads = ["Mean chance score", "Subgroups that drifted"]
caption = "" if timed else "Give a time_column to allow for memory as well."
table(pd.DataFrame(tally, heads).T.rename_axis("Reading"), caption=caption)

# %% [markdown] tags=["original-data"]
# With memory allowed for, drift is shown in
# {{ say.of((in_time.level != "none").sum(), len(in_time), "area") }}. In
# {{ (in_time.p_alone == 1).sum() }} areas the stretch is the whole year, so the only shuffle left
# is to swap the two years. A year of such prices is worth about one independent observation, and
# no test can work with so few.
#
# That is not proof that nothing changed. It says that 24 months cannot tell a new market from the
# ordinary wandering of the old one. More history can: how does this pair of years compare with
# every other?

# %% tags=["original-data", "hide-input"]
cells = dict(list(rows.groupby(["period", "group"]).value))
years = [y for y, v in by_period.items() if len(v) >= len(old)]
history = pd.Series(
    {
        int(b): np.median(
            [paper_score(cells[a, g], cells[b, g]).score for g in pairs]
        )
        for a, b in pairwise(years)
    }
)
fig, ax = figure(height=3)
ax.bar(
    history.index, history, color=np.where(history.index == 2011, ORANGE, GREY)
)
ax.axhline(0.1, color=BLACK, ls=":")
ax.set(
    xlabel="Year, against the year before", ylabel="Score of the median area"
)
show(
    fig,
    "Every year passes the dotted threshold. The paper's year is in orange.",
)

# %% [markdown] tags=["original-data"]
# Of {{ len(history) }} yearly steps, {{ (history > history[2011]).sum() }} score higher than the
# paper's. So the year in which "44 of 45 areas drifted" was one of the calmest on record.

# %% [markdown] tags=["original-data", "answer"]
# The data do not show it. We reproduce the count of {{ alarms }}, but shuffled prices, in which
# nothing can have changed, give {{ expected:.0f }} on average. A fair test finds drift in
# {{ say.count((subgroups.level != "none").sum(), "area") }} if the months are independent. They
# are not, and once we allow for that, two years of prices are too few to tell.

# %% tags=["own-data", "remove-input"]
drifted = in_time[in_time.level != "none"].sort_values(
    "effect", ascending=False
)
unsure = in_time[(in_time.level == "none") & (in_time.effect_high >= 0.1)]
lone = sorted(set(old.group) ^ set(new.group))

# %% [markdown] tags=["own-data", "answer"]
# From {{ case.before }} to {{ case.after }}, {{ value_column }} drifted in
# {{ say.of(len(drifted), len(in_time), "subgroup") }} of
# {{ group_column }}{{ ": " + say.names(drifted.index, 20) if len(drifted) else "" }}.
# {{ f"There are too few independent rows to rule out a large change in {say.names(unsure.index)}." if len(unsure) else "" }}
# {{ f"Only one period has rows for {say.names(lone)}." if lone else "" }} For all rows together,
# the change is {{ say.change(case.graded().table.iloc[0]) }}.

# %% tags=["own-data", "answer"]
effects(
    in_time, f"The change in {value_column} by {group_column}, from 0 to 1."
)

# %% [markdown]
# ## Summary
#
# - The 44 areas are mostly chance: shuffling gives {{ expected:.0f }}. A distance between small
#   samples is large even when nothing changed.
# - A level needs both evidence and size. On independent rows, `severity` grades at most about 5%
#   of unchanged columns above none.
# - Subgroups can show what pooling hides, if you allow for how many you looked at.
# - Rows with memory hold less evidence than their number suggests. Name the `time` column.
#
# So far we have scored one column. {doc}`The next chapter <gas>` scores a wide table.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **Why does nearly every area score as "significant" after its prices are shuffled?**
# - [ ] A shuffle keeps the same prices, so it cannot remove the drift. // After a shuffle, both
#   samples come from the same pool of prices, so no drift is left.
# - [x] Two samples of twelve numbers always look different. // The distances measure that noise,
#   and the threshold makes no allowance for it.
# - [ ] House prices have heavy tails. // Normal columns of twelve rows score about as high, as
#   the slider shows.

# %% [markdown] tags=["quiz"]
# **With memory allowed for, an area is graded none. What should you report?**
# - [ ] Its prices did not change. // The test had almost no power, so its silence shows very
#   little.
# - [ ] The first test was computed wrongly. // That test was right for independent rows. These
#   rows are not independent.
# - [x] Two years are too few to tell. // A longer history is needed.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict: a year against itself.** Compare the odd months of 2010 with its even months, area by
# area. How many areas will the paper's threshold call significant, and how many will `level` put
# above none?

# %% tags=["solution"]
odd = old.groupby("group").cumcount() % 2 == 0
itself = severity(old[odd][kept], old[~odd][kept], by="group").groups

# %% [markdown] tags=["solution"]
# The paper's threshold gives {{ (itself.paper_level == "significant").sum() }} and `level` gives
# {{ (itself.level != "none").sum() }}. Splitting a reference against itself is a cheap check on
# any drift monitor.

# %% [markdown] tags=["exercise"]
# **Code: memory without drift.** Simulate 200 series of 240 steps, each value being 0.8 times the
# last plus normal noise. Compare the first half with the second, with `time` and with
# `independent=True`. What share is flagged?

# %% tags=["solution"]
walks = rng.normal(size=(290, 200))
for step in range(1, len(walks)):
    walks[step] += 0.8 * walks[step - 1]
walks = pd.DataFrame(walks[50:]).add_prefix("x").assign(t=range(240))
flagged = [
    severity(walks[:120], walks[120:], **told).table.level != "none"
    for told in ({"independent": True}, {"time": "t"})
]

# %% [markdown] tags=["solution"]
# Taking the rows as independent, {{ flagged[0].mean():.0% }}; with `time`,
# {{ flagged[1].mean():.0% }}. The rule behind the series never changed, so all of these are false
# alarms. With `time` the 5% is only approximate, because the memory has to be estimated from the
# same rows.

# %% [markdown] tags=["exercise"]
# **Judge: raise the threshold?** A colleague proposes to stop the false alarms by calling a score
# significant only from 0.4. What would that do in a table of 100,000 rows whose values have all
# moved by one standard deviation?

# %% tags=["solution"]
large = paper_score(*rng.normal([[0], [1]], 1, (2, 100_000))).score

# %% [markdown] tags=["solution"]
# That change scores {{ large:.2f }}, so it would be missed, although it is large and beyond all
# doubt. Chance depends on the number of rows, so no one threshold can suit both tables.

# %% [markdown]
# ## Further reading
#
# Comparing each test with the most extreme one in every shuffle is the method of
# {cite:t}`westfall1993`. {cite:t}`kunsch1989` showed how to resample a series in stretches, so
# that its memory is kept.
