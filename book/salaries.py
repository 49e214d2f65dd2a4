# ---
# jupyter:
#   sources: [salaries]
# ---

# %% [markdown] tags=["original-data"]
# # Did salaries drift?
#
# A model that suggests a salary for a data job was trained on 2023. Is it out of date in 2024?
# {cite:t}`shakhovska2025` develop their severity score on this question, and then offer a cheap cure:
# bend the new salaries back into the shape of the old.
#
# > **This chapter uses substitute data.** The paper merges six salary surveys into a file that we
# > could not obtain. We use the public ai-jobs.net survey for the same years. Our figures therefore
# > cannot match the paper's. We can check its arithmetic, and whether its conclusions carry over.

# %% [markdown] tags=["own-data"]
# # Did the values drift?
#
# This page follows one column of your table from period to period. It measures the change with
# the severity score of {cite:t}`shakhovska2025`, and then tries their cure: bend the new values back
# into the shape of the old.

# %% [markdown]
# **You will learn**
#
# - why a table of p-values cannot rank changes;
# - how the paper's three scores behave on real data;
# - how a quantile map works, and why it must be judged on rows that it has not seen.

# %% tags=["parameters"]
path = None  # your own table; None reads the salary survey
value_column = "salary_in_usd"  # the numbers to compare
period_column = "work_year"  # says which period a row is from; may hold dates
group_column = "experience_level"  # names subgroups; None for no subgroups
reference_period = 2023  # a value of that column, or a year, quarter or month
current_period = 2024  # the period to compare with it

# %% tags=["hide-input"]
from itertools import pairwise, product

import numpy as np
import pandas as pd
import seaborn as sns

import analysis
from analysis import QuantileMap, ks, wasserstein
from analysis.experiments.severity import case_studies as study
from analysis.inputs.datasets import load
from analysis.inputs.pairing.periods import rows_in
from analysis.publishing import ledger
from analysis.publishing.display import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PALETTE,
    PINK,
    figure,
    show,
    table,
)
from analysis.scoring.score import level_of

rng = np.random.default_rng(0)
source = path or load("salaries").query(f"salary_in_usd <= {study.SALARY_CUT}")
columns = {"value": value_column, "period": period_column}
rows = study.tidy(source, **columns, group=group_column, like=reference_period)
old = rows_in(rows, rows.period, reference_period)
new = rows_in(rows, rows.period, current_period)
# Figures have room for eight periods and the four largest shared subgroups.
periods = list(rows.period.cat.categories)
ends = [side.period.iloc[0] for side in (old, new)]
periods = periods[: max(map(periods.index, ends)) + 1][-8:]
recent = rows[rows.period.isin(periods)].astype({"period": str})
by_period = dict(list(recent.groupby("period").value))
shared = new.group[new.group.isin(old.group)].value_counts().index[:4]
groups = list(rows.groupby("group").value.median()[shared].sort_values().index)

# %% [markdown] tags=["original-data"]
# The paper drops some rows without saying which. Its scaled distances imply a cut at about
# \${{ study.SALARY_CUT:, }}, so we make the same cut. Each job has one of four ranks: entry (EN),
# middle (MI), senior (SE) or executive (EX). The next four figures redraw the paper's Figures 2 to
# 5.

# %% [markdown]
# ## Look first
#
# There are {{ len(rows):, }} rows. The periods shown hold from
# {{ min(map(len, by_period.values())):, }} to {{ max(map(len, by_period.values())):, }} each.

# %% tags=["hide-input"]
middle = recent.groupby("period").value.quantile([0.25, 0.5, 0.75]).unstack()
middle, means = middle.loc[periods], [by_period[p].mean() for p in periods]
fig, ax = figure(height=3)
band = {"color": GREY, "alpha": 0.2, "lw": 0, "label": "middle half"}
ax.fill_between(periods, middle[0.25], middle[0.75], **band)
ax.plot(periods, middle[0.5], "o-", color=GREEN, label="median")
ax.plot(periods, means, "s--", color=PINK, label="mean")
ax.set(xlabel=period_column, ylabel=value_column)
ax.yaxis.set_major_formatter("{x:,.9g}")
ax.tick_params(axis="x", rotation=30 if len(periods[0]) > 5 else 0)
ax.legend()
show(
    fig,
    f"The median goes from {middle[0.5].iloc[0]:,.6g} in {periods[0]} to {middle[0.5].iloc[-1]:,.6g} in {periods[-1]}.",
)

# %% tags=["hide-input"]
fig, ax = figure()
boxes = {"order": periods, "hue_order": groups, "showfliers": False, "ax": ax}
colours = PALETTE[2 : 2 + len(groups)]
sns.boxplot(
    recent, x="period", y="value", hue="group", palette=colours, **boxes
)
ax.set(xlabel=period_column, ylabel=value_column)
ax.yaxis.set_major_formatter("{x:,.9g}")
ax.tick_params(axis="x", rotation=30 if len(periods[0]) > 5 else 0)
ax.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1))
show(fig, "The same by subgroup. Each box holds the middle half of the rows.")

# %% [markdown]
# Now take the two periods that we care about, {{ reference_period }} and {{ current_period }}, and draw
# their cumulative curves. A curve that lies to the right has higher values.


# %% tags=["hide-input"]
def curves(ax, before, after, title):
    ax.ecdf(before, color=BLUE, label=str(reference_period), lw=1.5)
    ax.ecdf(after, color=ORANGE, label=str(current_period), lw=1.5, ls="--")
    ax.set_title(f"{title}: KS {ks(before, after):.3f}")
    ax.locator_params(axis="x", nbins=4)
    ax.xaxis.set_major_formatter("{x:,.9g}")


fig, ax = figure(height=3)
curves(ax, old.value, new.value, "All rows")
ax.set(xlabel=value_column, ylabel="Share at or below")
ax.legend(loc="lower right")
show(fig, "The two periods' cumulative curves. KS is their largest gap.")

# %% tags=["hide-input"]
if len(groups) > 1:
    fig, axes = figure((len(groups) + 1) // 2, 2, sharex=True, sharey=True)
    for ax, name in zip(axes.flat, groups, strict=False):
        sides = [side.value[side.group == name] for side in (old, new)]
        curves(ax, *sides, name[:16])
    axes.flat[0].legend(loc="lower right")
    axes.flat[-1].set_visible(len(groups) % 2 == 0)
    fig.supxlabel(value_column, size=11)
    fig.supylabel("Share at or below", size=11)
    show(fig, "The same curves within each subgroup.")
overall = study.ks_p_value(old.value, new.value)

# %% [markdown] tags=["original-data"]
# Each rank of job moved more than all of them together. Pay rose within each rank, but the share of
# entry and middle jobs rose too, from {{ old.group.isin(["EN", "MI"]).mean():.0% }} to
# {{ new.group.isin(["EN", "MI"]).mean():.0% }}, and the two changes partly cancel.

# %% [markdown]
# ## The obvious answer: test it
#
# The **KS test** turns that gap into a p-value. For all rows together it is
# {{ f"{overall:.4f}" if overall >= 0.0001 else "below 0.0001" }}. Here it is for each subgroup,
# from each period to the next.


# %%
samples = dict(list(recent.groupby(["group", "period"]).value))
tests = pd.DataFrame(columns=groups, dtype=float)
for group, (a, b) in product(groups, pairwise(periods)):
    sides = samples.get((group, a), []), samples.get((group, b), [])
    tests.loc[f"{a} v {b}", group] = study.ks_p_value(*sides)
table(tests, digits=4, caption="P-values of the KS test, to four decimals.")

# %% [markdown]
# Of these {{ tests.count().sum() }} tests, {{ (tests < 0.05).sum().sum() }} fall below 0.05. But
# {doc}`a p-value <primer>` depends on the number of rows as much as on the change, so the table
# cannot tell us which change to worry about.

# %% [markdown] tags=["original-data"]
# This is our version of the paper's Table 1. The small p-values sit in the late years, which have
# the most rows. The paper's text says that senior pay did not drift from 2020 to 2021, although its
# own table gives p = {{ ledger.stored().set_index("item").published["Table 1: 2020 v 2021, SE p-value"] }}.

# %% [markdown]
# ## Measure it
#
# So we turn from evidence to size, with {doc}`the paper's three scores <measuring>`. Each other
# period is compared with {{ current_period }}.

# %%
earlier = [p for p in [ends[0], *periods[::-1]] if p != ends[1]] or ends
samples = {p: rows_in(rows, rows.period, p).value for p in earlier}
scores = pd.DataFrame(
    {p: study.all_scores(sample, new.value) for p, sample in samples.items()}
).T.rename_axis("Period")
table(scores[["KS", "KL", "AD", "first score"]], caption="The first try.")

# %% [markdown]
# The paper calls a first score significant from 0.15, and {{ (scores["first score"] >= 0.15).sum() }} of these
# {{ len(scores) }} are. Its AD part grows with the number of rows, so in a large table any change passes.

# %%
second = scores[["KS", "Wasserstein", "JS", "second score"]]
table(second, caption="The second try.")

# %% [markdown]
# The second score reaches {{ second["second score"].max():,.2f }}. Its Wasserstein part is in the column's
# unit, so no fixed threshold can apply to it. Dividing that part by the range gives the final score.

# %%
final = scores[["KS", "scaled Wasserstein", "JS", "score"]]
final = final.assign(level=final.score.map(level_of))
table(final, caption="The final score.")

# %% [markdown] tags=["original-data"]
# These three tables are our versions of the paper's Tables 2, 3, 5 and 6, except that its Table 3
# compares successive years. The paper grades 2023, 2022 and 2021 as none, low and significant, and
# we get
# {{ "the same" if list(final.level[:3]) == ["none", "low", "significant"] else ", ".join(final.level[:3]) }}.
# The scores themselves differ, as they must on another survey.

# %% tags=["original-data", "hide-input"]
ours = ledger.rows("salaries", "Table 6").filter(like=", score", axis=0)
table(ours[["Paper", "Ours"]], caption="The paper's survey and the substitute.")
sums = ledger.rows("salaries", "Arithmetic").Status

# %% [markdown] tags=["original-data"]
# One check needs no data. The paper prints the parts of each score, so we can add them up again. Of
# its {{ len(sums) }} sums, {{ (sums == "reproduced").sum() }} agree to within rounding;
# {doc}`the scorecard <scorecard>` lists them.

# %% [markdown]
# Periods with few rows get part of their score from chance. `analysis.severity` says how much, and
# gives an interval for the effect that is left.

# %%
graded = pd.concat(
    {p: analysis.severity(s, new.value).table for p, s in samples.items()}
).droplevel("column")

# %% tags=["hide-input"]
effect = "{0.effect:.3f} ({0.effect_low:.3f} to {0.effect_high:.3f})".format
shown = {
    "rows": [f"{len(sample):,}" for sample in samples.values()],
    "chance": graded.chance,
    "effect (95% interval)": graded.apply(effect, axis=1),
    "level": graded.level,
}
table(pd.DataFrame(shown).rename_axis("Period"))

# %% [markdown]
# ## Undo it: the quantile map
#
# For a small drift the paper suggests repairing the inputs and keeping the model. A **quantile
# map** replaces each current value with the reference value at the same percentile: the new median
# becomes the old median, and so on. With $G$ and $F$ the current and reference cumulative curves,
#
# $$x \mapsto F^{-1}(G(x)).$$
#
# `QuantileMap` is a scikit-learn transformer, so it can sit in a pipeline in front of a model.

# %%
mapper = QuantileMap(min_rows=1).fit(old[["value"]])
mapped = mapper.transform(new[["value"]]).ravel()
repair = {
    name: {"KS": ks(old.value, v), "Wasserstein": wasserstein(old.value, v)}
    for name, v in {"before": new.value, "after": mapped}.items()
}
table(pd.DataFrame(repair).T.rename_axis("Mapping"))

# %% [markdown] tags=["original-data"]
# The paper's Table 12 shows the same fall, and offers it as evidence that the map works.

# %% [markdown]
# Be suspicious of this table. The map was built to make *these* rows match *those* rows, and we then
# measured whether they match. It would succeed on any two samples; what remains is due to tied values
# and to the finite number of rows.
#
# The fair test fits the map on some rows and measures it on others. We **hold out**, or set aside,
# half of each period, fit on more and more of the other half, and average over ten random splits.

# %%
half = max(len(old), len(new)) // 2
sizes = np.unique(np.geomspace(min(10, half), half, 8).astype(int))
trials = pd.DataFrame(
    {"rows": size} | study.map_trial(old.value, new.value, size, rng)
    for size in np.repeat(sizes, 10)
)
trials = trials.groupby("rows").mean()

# %% tags=["hide-input"]
fig, ax = figure()
ax.plot(
    trials["held-out rows"], "o-", color=PINK, label="mapped, held-out rows"
)
ax.plot(trials["same rows"], "s--", color=GREEN, label="mapped, same rows")
unmapped = trials["no map"].mean()
ax.axhline(unmapped, color=GREY, ls=":", label="no map, held-out rows")
ax.set(xscale="log", ylim=(0, None), ylabel="KS against the reference")
ax.set_xlabel("Rows a side used to fit the map (at most)")
ax.xaxis.set_major_formatter("{x:,.0f}")
ax.xaxis.set_minor_formatter("")
ax.legend()
show(fig, "The map helps only where the solid line is below the dotted one.")
helps = trials.index[trials["held-out rows"] < unmapped]

# %% [markdown]
# With all the rows, the map takes the held-out KS from {{ unmapped:.3f }} to
# {{ trials["held-out rows"].iloc[-1]:.3f }}, where scoring on the same rows would claim
# {{ trials["same rows"].iloc[-1]:.3f }}. Fitted on {{ sizes[0] }} rows, it leaves
# {{ trials["held-out rows"].iloc[0]:.3f }}: a map learns the noise of its sample along with the drift.
# {{ f"Of the sizes tried, the smallest that helps is {helps[0]:,} rows." if len(helps) else "It helps at none of these sizes." }}
#
# Even a perfect map only makes a column *look* as it used to. That is right when an instrument has
# drifted and the world has not. When the values really have changed, the map hides the truth from the
# model. Only the model's accuracy can decide, which is the subject of {doc}`a later chapter <retraining>`.
#
# ## Summary
#
# - A p-value mixes the size of a change with the number of rows. To rank changes, measure them.
# - Of the paper's three scores, only the last can be read against fixed thresholds.
# - A quantile map always looks good on the rows it was fitted to. On new rows it gains less, and with
#   too few rows it does harm.

# %% [markdown] tags=["original-data"]
# Here the subgroups moved more than the whole. {doc}`The next chapter <london>` asks when to
# believe such a result.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **A cure for nothing.** Split the 2024 salaries at random into two halves, so that there is no
# drift. Run `study.map_trial` on them with 200 rows. What would a table like Table 12 report, and
# what really happened?

# %% tags=["solution"]
halves = np.array_split(rng.permutation(new.value), 2)
placebo = study.map_trial(*halves, 200, rng)

# %% [markdown] tags=["solution"]
# On its own rows the map leaves a KS of {{ placebo["same rows"]:.3f }}. On held-out rows it takes KS from
# {{ placebo["no map"]:.3f }} to {{ placebo["held-out rows"]:.3f }}. It has created a drift.

# %% [markdown] tags=["exercise"]
# **Who moved?** Pooled, 2023 against 2024 has the level none. Use `analysis.severity` with
# `by="group"` to see whether that is true of every rank of job.

# %% tags=["solution"]
kept = ["value", "group"]
split = analysis.severity(old[kept], new[kept], by="group")
table(split.groups.loc["value", ["score", "chance", "effect", "level"]])

# %% [markdown] tags=["solution"]
# {{ split.summary.groups_drifted.item() }} of the {{ split.summary.groups.item() }} subgroups are
# above none, and the worst is {{ split.summary.worst_group.item() }}. A pooled score can hide a
# subgroup.
