# ---
# jupyter:
#   sources: [salaries]
#   needs: [period_column, value_column]
#   infers: [group_column]
# ---

# %% [markdown] tags=["original-data"]
# # Did salaries drift?
#
# A model that suggests a salary for a data job was trained on 2023. Is it out of date in 2024?
# {cite:t}`shakhovska2025` develop their severity score on this question, and then offer a cheap
# cure: bend the new salaries back into the shape of the old.
#
# > **This chapter uses substitute data.** The paper merges six salary surveys into a file that we
# > could not obtain. We use the public ai-jobs.net survey for the same years. Our figures therefore
# > cannot match the paper's. We can check its arithmetic, and whether its conclusions carry over.

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - why a table of p-values cannot rank changes;
# - how the severity score behaves on real data;
# - how a quantile map works, and why it must be judged on rows that it has not seen.

# %% tags=["parameters"]
path = None  # your own table; None reads the salary survey
value_column = "salary_in_usd"  # the numbers to compare
period_column = "work_year"  # says which period a row is from; may hold dates
group_column = "experience_level"  # names subgroups; None for no subgroups
reference_period = 2023  # a value of that column, or a year, quarter or month
current_period = 2024  # the period to compare with it

# %% [markdown] tags=["own-data"]
# # Did {{ value_column }} drift?

# %%
from itertools import pairwise, product

import numpy as np
import pandas as pd

from analysis import QuantileMap, ks, severity

rng = np.random.default_rng(0)

# %% tags=["hide-input"]
import seaborn as sns

from analysis.datasets import load
from analysis.studies import case_studies as study
from driftbook.audit import ledger
from driftbook.publishing.display import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PALETTE,
    PINK,
    figure,
    show,
    table,
    wrap,
)
from driftbook.publishing.reruns import cases
from driftbook.two_sample.levels import level_of

source = path or load("salaries").query(f"salary_in_usd <= {study.SALARY_CUT}")
case = cases.periods(
    source,
    value_column,
    period_column,
    group_column,
    reference_period,
    current_period,
)
rows, old, new = case.tidy()
# Figures have room for eight periods and the four largest shared subgroups.
periods = list(rows.period.cat.categories)
ends = [side.period.iloc[0] for side in (old, new)]
periods = periods[: max(map(periods.index, ends)) + 1][-8:]
recent = rows[rows.period.isin(periods)].astype({"period": str})
by_period = dict(list(rows.groupby("period").value))
shared = new.group[new.group.isin(old.group)].value_counts().index[:4]
groups = list(rows.groupby("group").value.median()[shared].sort_values().index)

# %% [markdown] tags=["original-data"]
# The paper drops some rows without saying which. Its scaled distances imply a cut at about
# \${{ study.SALARY_CUT:, }}, so we make the same cut. Each job has one of four ranks: entry (EN),
# middle (MI), senior (SE) or executive (EX). The next four figures redraw the paper's Figures 2
# to 5.

# %% [markdown]
# ## Look first
#
# There are {{ len(rows):, }} rows. The frames `old` and `new` hold those of {{ case.before }} and
# {{ case.after }}, and each row has its `value`, `period` and `group`. The smallest period shown
# has {{ say.count(recent.period.value_counts().min(), "row") }}, and the largest has
# {{ recent.period.value_counts().max():, }}.

# %% tags=["hide-input", "answer"]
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
if len(groups) > 1:
    fig, ax = figure(height=3.8)
    boxes = {"order": periods, "hue_order": groups, "showfliers": False}
    boxes |= {"palette": PALETTE[2 : 2 + len(groups)], "ax": ax}
    sns.boxplot(recent, x="period", y="value", hue="group", **boxes)
    ax.set(xlabel=period_column, ylabel=value_column)
    ax.yaxis.set_major_formatter("{x:,.9g}")
    ax.tick_params(axis="x", rotation=30 if len(periods[0]) > 5 else 0)
    ax.get_legend().remove()
    fig.legend(loc="outside upper center", ncols=2)
    show(
        fig,
        f"The values by {group_column}. Each box holds the middle half of the rows.",
    )

# %% [markdown]
# Now take the two periods that we care about, {{ reference_period }} and {{ current_period }},
# and draw their cumulative curves. A curve that lies to the right has higher values.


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
        curves(ax, *sides, name)
    axes.flat[0].legend(loc="lower right")
    axes.flat[-1].set_visible(len(groups) % 2 == 0)
    fig.supxlabel(wrap(value_column, 60), size=11)
    fig.supylabel("Share at or below", size=11)
    show(fig, "The same curves within each subgroup.")
overall = study.ks_p_value(old.value, new.value)

# %% [markdown] tags=["original-data"]
# Each rank of job moved more than all of them together. Pay rose within each rank, but the share
# of entry and middle jobs rose too, from {{ old.group.isin(["EN", "MI"]).mean():.0% }} to
# {{ new.group.isin(["EN", "MI"]).mean():.0% }}, and the two changes partly cancel.

# %% [markdown]
# ## The obvious answer: test it
#
# The **KS test** turns that gap into a p-value. For all rows together it is {{ say.p(overall) }}.
# Here it is from each period to the next, for the largest subgroups.

# %%
samples = dict(list(recent.groupby(["group", "period"]).value))
tests = pd.DataFrame(columns=groups, dtype=float)
for group, (a, b) in product(groups, pairwise(periods)):
    sides = samples.get((group, a), []), samples.get((group, b), [])
    tests.loc[f"{a} v {b}", group] = study.ks_p_value(*sides)
table(tests, digits=4, caption="P-values of the KS test, to four decimals.")

# %% [markdown]
# The p-value is below 0.05 in
# {{ say.of((tests < 0.05).sum().sum(), tests.count().sum(), "test") }}. But a {term}`p-value`
# depends on the number of rows as much as on the change, so the table cannot tell us which change
# to worry about.

# %% [markdown] tags=["original-data"]
# This is our version of the paper's Table 1. The small p-values sit in the late years, which have
# the most rows. The paper's text says that senior pay did not drift from 2020 to 2021, although
# its own table gives p =
# {{ ledger.stored().set_index("item").published["Table 1: 2020 v 2021, SE p-value"] }}.

# %% [markdown]
# ## Measure it
#
# So we turn from evidence to size, with the {term}`severity` score of {cite:t}`shakhovska2025`.
# Each other period is compared with {{ current_period }}.

# %%
earlier = [p for p in [ends[0], *periods[::-1]] if p != ends[1]] or ends
samples = {period: by_period[period] for period in earlier}
scores = pd.DataFrame(
    {p: study.all_scores(sample, new.value) for p, sample in samples.items()}
).T.rename_axis("Period")
final = scores[["KS", "scaled Wasserstein", "JS", "score"]]
final = final.assign(level=final.score.map(level_of))
table(final, caption="The paper's final score, and its three parts.")

# %% [markdown] tags=["original-data"]
# The paper's two earlier scores fail here as they did on {doc}`made-up data <measuring>`. The
# first calls {{ say.of((scores["first score"] >= 0.15).sum(), len(scores), "period") }}
# significant, because it grows with the number of rows. The second reaches
# {{ scores["second score"].max():,.0f }}, because it is in dollars.
#
# The table above is our version of the paper's Table 6. The paper grades 2023, 2022 and 2021 as
# none, low and significant, and we get
# {{ "the same" if list(final.level[:3]) == ["none", "low", "significant"] else ", ".join(final.level[:3]) }}.
# The scores themselves differ, as they must on another survey.

# %% tags=["original-data", "hide-input"]
ours = ledger.rows("salaries", "Table 6").filter(like=", score", axis=0)
table(ours[["Paper", "Ours"]], caption="The paper's survey and the substitute.")
sums = ledger.rows("salaries", "Arithmetic").Status

# %% [markdown] tags=["original-data"]
# One check needs no data. The paper prints the parts of each score, so we can add them up again.
# We find that {{ say.of((sums == "reproduced").sum(), len(sums), "sum") }} agree to within
# rounding; {doc}`the scorecard <scorecard>` lists them.

# %% [markdown]
# Periods with few rows get part of their score from chance. The function `severity` says how
# much, and gives an interval for the effect that is left. Here it takes the rows to be
# independent.

# %%
graded = pd.concat(
    {p: severity(s, new.value).table for p, s in samples.items()}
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
# map** replaces each current value with the reference value at the same percentile: the new
# median becomes the old median, and so on. With $G$ and $F$ the current and reference cumulative
# curves,
#
# $$x \mapsto F^{-1}(G(x)).$$
#
# Here $F^{-1}$ turns a share back into a value, which is what `np.quantile` does. Tied values
# take the middle of their ranks.

# %%
percentile = (new.value.rank() - 0.5) / len(new)
by_hand = np.quantile(old.value, percentile, method="inverted_cdf")

mapper = QuantileMap(min_rows=1).fit(old[["value"]])
mapped = mapper.transform(new[["value"]]).ravel()
samples = {"None": new.value, "By hand": by_hand, "QuantileMap": mapped}
repair = pd.Series({name: ks(old.value, v) for name, v in samples.items()})
table(repair.rename("KS against the reference").rename_axis("Map"))

# %% [markdown] tags=["original-data"]
# The library's `QuantileMap` is a scikit-learn transformer, so it can sit in a pipeline in front
# of a model. The paper's Table 12 shows the same fall, and offers it as evidence that the map
# works.

# %% [markdown]
# Be suspicious of this table. The map was built to make *these* rows match *those* rows, and we
# then measured whether they match. It would succeed on any two samples; what remains is due to
# tied values and to the finite number of rows.
#
# The fair test fits the map on some rows and measures it on others. We **hold out**, or set
# aside, half of each period, fit on more and more of the other half, and average over ten random
# splits.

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
# Fitted on the whole of that other half, the map takes the held-out KS from {{ unmapped:.3f }} to
# {{ trials["held-out rows"].iloc[-1]:.3f }}, where scoring on the same rows would claim
# {{ trials["same rows"].iloc[-1]:.3f }}. Fitted on {{ say.count(sizes[0], "row") }}, it leaves
# {{ trials["held-out rows"].iloc[0]:.3f }}: a map learns the noise of its sample along with the
# drift.
# {{ f"Of the sizes tried, the smallest that helps is {helps[0]:,} rows." if len(helps) else "It helps at none of these sizes." }}
#
# Even a perfect map only makes a column *look* as it used to. That is right when an instrument
# has drifted and the world has not. When the values really have changed, the map hides the truth
# from the model. Only the model's accuracy can decide.

# %% tags=["remove-input"]
pooled = case.graded().table.iloc[0]
within = (
    case.graded(by_group=True)
    .groups.loc[value_column]
    .sort_values("effect", ascending=False)
)
drifted = within.index[within.level != "none"]

# %% [markdown] tags=["original-data", "answer"]
# Overall, too little to count. From 2023 to 2024 the median salary in dollars
# {{ say.moved(old.value.median(), new.value.median()) }}. With chance allowed for, that is
# {{ pooled.effect:.3f }} on the severity scale, whose lowest level starts at 0.05. But pay moved
# more within each rank of job, and {{ say.of(len(drifted), len(within), "rank") }} reach that
# level. The paper's cure looks perfect because it is judged on the rows that it was fitted to. On
# other rows it gains less.

# %% [markdown] tags=["own-data", "answer"]
# From {{ case.before }} to {{ case.after }}, the median of {{ value_column }}
# {{ say.moved(old.value.median(), new.value.median()) }}. The change is {{ say.change(pooled) }}.
# {{ f"Looking at each {group_column} alone, a change was shown in {say.of(len(drifted), len(within), 'subgroup')}{': ' + say.names(drifted) if len(drifted) else ''}." if case.grouped else "" }}

# %% [markdown]
# ## Summary
#
# - Salaries drifted by {{ pooled.effect:.3f }} overall, and by up to
#   {{ within.effect.max():.3f }} within a rank of job.
# - A p-value mixes the size of a change with the number of rows. To rank changes, measure them.
# - A quantile map always looks good on the rows it was fitted to. On new rows it gains less, and
#   with too few rows it does harm.
#
# Here the subgroups moved more than the whole. {doc}`The next chapter <london>` asks when to
# believe such a result.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **The p-values are smallest in the latest years. What does that show?**
# - [ ] Salaries changed faster in those years than in any of the earlier ones. // A smaller p-value
#   can come from a larger change or from more rows, and those years have far more rows.
# - [x] The evidence for some change is strongest in those years. // To compare the sizes of the
#   changes, we need an effect size.
# - [ ] Nothing changed in the early years. // With so few rows, even a large change could have
#   been missed.

# %% [markdown] tags=["quiz"]
# **After a quantile map, KS on the mapped rows is nearly 0. What have you learnt?**
# - [ ] The model will work as it did. // The column looks as it did. Whether the predictions are
#   right depends on why it moved.
# - [ ] The drift was small. // The map gives the same result for a drift of any size.
# - [x] Next to nothing. // The map was built to make those very rows match.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict: a cure for nothing.** Split the 2024 salaries at random into two halves, so that
# there is no drift. If a map is fitted to 200 rows of each, what will it do to KS on those rows,
# and on other rows? Check with `study.map_trial`.

# %% tags=["solution"]
halves = np.array_split(rng.permutation(new.value), 2)
placebo = study.map_trial(*halves, 200, rng)

# %% [markdown] tags=["solution"]
# On its own rows the map leaves a KS of {{ placebo["same rows"]:.3f }}. On held-out rows it takes
# KS from {{ placebo["no map"]:.3f }} to {{ placebo["held-out rows"]:.3f }}. It has created a
# drift.

# %% [markdown] tags=["exercise"]
# **Code: who moved?** Pooled, 2023 against 2024 has the level none. Use `severity` with
# `by="group"` to see whether that is true of every rank of job.

# %% tags=["solution"]
kept = ["value", "group"]
split = severity(old[kept], new[kept], by="group")
table(split.groups.loc["value", ["score", "chance", "effect", "level"]])

# %% [markdown] tags=["solution"]
# {{ split.summary.groups_drifted.item() }} of the {{ split.summary.groups.item() }} subgroups are
# above none, and the worst is {{ split.summary.worst_group.item() }}. A pooled score can hide a
# subgroup.

# %% [markdown] tags=["exercise"]
# **Judge: map or retrain?** A thermometer starts to read two degrees high. Salaries rise by 5%
# with inflation, and your model predicts from a salary whether its earner can afford a fixed
# rent. In which case would you put a quantile map in front of the model?

# %% [markdown] tags=["solution"]
# Map the thermometer: the world is as it was, and the map restores the true temperature. Do not
# map the salaries. People really do earn more against the same rent, and the map would hide that
# from the model.

# %% [markdown]
# ## Further reading
#
# Quantile maps are routine for instruments whose scale drifts, and {cite:t}`bolstad2003` compare
# them with other ways to bring measurements into line. {cite:t}`bickel1975` give the classic case
# of subgroups that disagree with their total.
