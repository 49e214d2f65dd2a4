# ---
# jupyter:
#   sources: [flights]
#   needs: [target_column, score_column]
# ---

# %% [markdown] tags=["original-data"]
# # Why did the model get worse?
#
# A model's error can rise for two reasons. It may be given more of the cases that it always found
# hard, or it may have become worse at the same cases. The two look alike in a chart of the error,
# but they have different cures. This chapter tells them apart, and then finds the rows in which a
# loss lies.

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - why the columns that drifted are not a list of causes;
# - how importance weights split a rise in error into its two causes;
# - how to search for a failing segment without finding one by chance;
# - how often these answers are right on real tables.

# %% tags=["parameters"]
path = None  # your own table, with outcomes and predictions; None reads flights
target_column = None  # the outcome; needed with your own table
score_column = None  # the model's prediction; needed with your own table
time_column = None  # the dates or periods; None finds them
split_at = None  # the first current date or period; None chooses
ignore_columns = []  # columns to leave out

# %% [markdown] tags=["own-data"]
# # Is the model of {{ target_column }} worse, and why?

# %%
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

import analysis
from analysis.datasets import load

# %% tags=["hide-input"]
from driftbook.audit.methods import harm_results
from driftbook.publishing.display import (
    BLUE,
    GREY,
    ORANGE,
    figure,
    show,
    show_section,
    table,
    wrap,
)
from driftbook.publishing.reruns.scored import bands_of, scored_periods

# %% [markdown] tags=["original-data"]
# ## Two months with a larger error
#
# We predict how many minutes a flight from New York will spend in the air. The model learns from
# January and February 2013. A row's **loss** is how badly it was predicted, which here is the
# number of minutes by which the prediction missed.

# %% tags=["original-data"]
flights = load("flights").dropna(subset="air_time")
inputs = flights[["carrier", "origin", "hour", "distance"]]
inputs = inputs.astype({"carrier": "category", "origin": "category"})
winter = flights.month <= 2
model = HistGradientBoostingRegressor(random_state=0)
model.fit(inputs[winter], flights.air_time[winter])

log = inputs.assign(air_time=flights.air_time, guess=model.predict(inputs))
log["date"] = pd.to_datetime(flights[["year", "month", "day"]])
log["loss"] = (log.air_time - log.guess).abs()

# %% [markdown] tags=["original-data"]
# March is our reference, and July is a real later month. For contrast we also invent a month in
# which the airports have turned to long routes. We make it by drawing flights from April, with a
# chance that grows with their distance.

# %% tags=["original-data"]
old, april, new = (log[flights.month == month] for month in (3, 4, 7))
long_haul = april.sample(
    frac=1, replace=True, weights=april.distance**2, random_state=0
)
months = {"March": old, "July": new, "Long-haul April": long_haul}
table(
    pd.Series(
        {name: rows.loss.mean() for name, rows in months.items()},
        name="Mean error (minutes)",
    ),
    digits=1,
)

# %% tags=["original-data", "remove-input"]
column, unit = "distance", "mean error (minutes)"
views = months

# %% tags=["own-data", "remove-input"]
given = scored_periods(
    path, target_column, score_column, time_column, split_at, ignore_columns
)
old, new, column, result = given.old, given.new, given.column, given.result
unit = result.harm.why.loss if result.harm.why else "mean loss"
views = dict(zip(result.names, (old, new), strict=True))

# %% [markdown] tags=["own-data", "answer"]
# This compares {{ result.names[1] }} with {{ result.names[0] }}. {{ result.verdict }}

# %% tags=["own-data", "answer"]
show_section(result, "harm")

# %% [markdown] tags=["own-data"]
# The rest of this page works through the method on one column, {{ column }}, which is the one
# most closely tied to the model's loss. A row's **loss** is how badly it was predicted.

# %% [markdown] tags=["original-data"]
# The error is larger in both later months. The obvious next step is to see which columns have
# drifted, and to blame them.

# %% tags=["original-data"]
features = list(inputs)
sizes = {
    name: analysis.severity(old[features], rows[features]).table.effect
    for name, rows in list(months.items())[1:]
}
table(
    pd.DataFrame(sizes),
    digits=2,
    caption="The size of each column's change, from 0 to 1.",
)

# %% [markdown] tags=["original-data"]
# That fails in both directions. In July the error rose most, yet no column moved by more than
# {{ sizes["July"].max():.2f }}. In the long-haul month several columns moved, because long routes
# belong to particular carriers and airports, and nothing here says which of them matters. We need
# to ask about the loss itself.

# %% [markdown]
# ## Compare like with like
#
# Let us sort the rows into a few bands of {{ column }}. For each band we want two numbers from
# each period: its share of the rows, and its mean loss. The function `band_of` names each row's
# band.

# %%
band_of = bands_of(old[column])


def by_band(rows):
    groups = rows.loss.groupby(band_of(rows[column]), observed=False)
    return pd.DataFrame(
        {"share": groups.size() / len(rows), "loss": groups.mean()}
    )


# %% tags=["hide-input"]
before = by_band(old)
fig, axes = figure(1, 2, height=3.6, sharey=True)
places, width = np.arange(len(before)), 0.8 / len(views)
for offset, (name, rows) in enumerate(views.items()):
    bands, colour = by_band(rows), [BLUE, ORANGE, GREY][offset]
    at = places + width * (offset + 0.5) - 0.4
    axes[0].barh(at, 100 * bands.share, width, color=colour, label=name)
    axes[1].barh(at, bands.loss, width, color=colour)
axes[0].set_yticks(places, map(wrap, before.index))
axes[0].set(
    xlabel="Share of rows (%)", ylabel=column, ylim=(len(places) - 0.5, -0.5)
)
axes[1].set_xlabel(unit[0].upper() + unit[1:])
fig.legend(loc="outside upper center", ncols=3)
show(
    fig,
    "Who arrives, on the left, and how the model does on them, on the right.",
)

# %% [markdown] tags=["original-data"]
# Now the two months differ plainly. July has the same mix of flights as March, and a larger error
# within each band. The long-haul month has much the same errors within each band, and another
# mix.

# %% [markdown]
# ## Importance weights
#
# To put a number on each cause, we ask what the old loss would have been with the new mix of
# rows. Let $p(b)$ be the share of reference rows in band $b$, and $q(b)$ the share of current
# rows. A reference row in that band gets the **importance weight** {cite:p}`shimodaira2000`
#
# $$w = \frac{q(b)}{p(b)}.$$
#
# This is the usual weight for covariate shift, with bands in place of a classifier. If a band has
# become twice as common, each of its old rows counts twice. Write $L_\text{old}$ and
# $L_\text{new}$ for the mean losses of the two periods, and $L_w$ for the weighted mean of the
# old losses. Then the rise falls into two parts:
#
# $$L_\text{new} - L_\text{old} = \underbrace{L_w - L_\text{old}}_{\text{who arrives}} + \underbrace{L_\text{new} - L_w}_{\text{among like rows}}.$$
#
# The first part is the cost of covariate shift. The second is left when the mix is held fixed, so
# it comes from a change in how outcomes follow from the columns.


# %%
def split(old, new):
    ratio = by_band(new).share / by_band(old).share
    weights = ratio[band_of(old[column])]
    weighted = np.average(old.loss, weights=weights)
    return {
        "Who arrives": weighted - old.loss.mean(),
        "Among like rows": new.loss.mean() - weighted,
    }


# %% tags=["own-data"]
table(pd.Series(split(old, new), name="Rise in the mean loss"), digits=4)

# %% tags=["original-data"]
later = {"July": new, "Long-haul April": long_haul}
by_hand = pd.DataFrame({name: split(old, rows) for name, rows in later.items()})
table(by_hand, digits=1, caption="The rise in error, in minutes, by its cause.")

# %% [markdown]
# Weights have a limit. A kind of row that the reference lacks cannot be made up by counting old
# rows more often, and with many columns most combinations are lacking. `compare` therefore fits a
# regression of the loss on the bands of all the columns, with one more column that marks the
# current rows. The weight of that column is the rise among like rows, measured where both periods
# have such rows {cite:p}`cai2023`. What is left is shared among the columns, by how far each
# band's share moved and how much that band adds to the loss {cite:p}`oaxaca1973`.

# %% tags=["original-data"]
roles = {"target": "air_time", "score": "guess", "ignore": ["loss"]}
causes = {
    name: analysis.compare(old, rows, **roles).harm.why
    for name, rows in later.items()
}

# %% tags=["original-data", "hide-input"]
shown = {
    name: [
        f"{p.size:z.1f} ({p.low:z.1f} to {p.high:z.1f})"
        for p in (why.arrivals, why.outcomes)
    ]
    for name, why in causes.items()
}
table(
    pd.DataFrame(shown, by_hand.index),
    caption="The same from compare, with 95% intervals.",
)
first = causes["Long-haul April"].columns[0]

# %% [markdown] tags=["original-data"]
# The library agrees with our five bands on the main cause in
# {{ say.of(sum((by_hand[m].idxmax() == "Who arrives") == (w.arrivals.size > w.outcomes.size) for m, w in causes.items()), 2, "month") }}.
# In the long-haul month it puts {{ first.size:.1f }} minutes down to {{ first.name }}. The other
# columns moved along with that one, and together they account for
# {{ causes["Long-haul April"].arrivals.size - first.size:.1f }}.
#
# The cure follows the cause. Long flights were always hard to predict, so retraining alone will
# not remove that error. July's error comes from something that the table lacks. The likely
# culprit is the wind, since most long flights from New York head west, into a jet stream that is
# much weaker in summer. A model that learnt in winter needs recent rows, or a column for the
# season.
#
# ## Where is the loss?
#
# Some losses are local. Suppose that from April one carrier starts to record its air time with 30
# minutes of taxiing included. A **segment** is the set of rows with some value, or range of
# values, in one column or two. We can try every carrier, and measure the rise in its mean loss in
# standard errors.

# %% tags=["original-data"]
faulty = april.assign(air_time=april.air_time + 30 * (april.carrier == "MQ"))
faulty["loss"] = (faulty.air_time - faulty.guess).abs()


def rises(old, new, by):
    a, b = (rows.groupby(by, observed=True).loss for rows in (old, new))
    error = np.sqrt(a.sem() ** 2 + b.sem() ** 2)
    return ((b.mean() - a.mean()) / error).dropna()


table(
    rises(old, faulty, "carrier").nlargest(3).rename("Standard errors"),
    digits=1,
)

# %% [markdown] tags=["original-data"]
# That was easy, because we knew which column to try. If we try all of them, and their pairs,
# chance becomes a danger. Here are two random halves of March, between which nothing can have
# changed.

# %% tags=["original-data"]
half = old.sample(frac=0.5, random_state=0)
by_chance = rises(half, old.drop(half.index), ["carrier", "hour"])

# %% [markdown] tags=["original-data"]
# Of these {{ len(by_chance) }} segments, {{ (by_chance > 2).sum() }} have risen by more than two
# standard errors. `compare` searches thousands of segments, so it raises its bar with their
# number, by the {term}`Bonferroni correction`. It also asks that a segment's rise be at least
# twice that of the other rows, since a loss that is everywhere has no location.

# %% tags=["original-data"]
found = analysis.compare(old, faulty, **roles).harm
print("With the fault:", found.where)
print(
    "Two halves:",
    analysis.compare(half, old.drop(half.index), **roles).harm.where,
)

# %% tags=["original-data", "remove-input"]
where = harm_results.where()
why = harm_results.held_out("why").query("given == 'scores'")
explained = why[why.said != "not worse"]
single = explained[explained.planted != "both"]
misplaced = harm_results.misplaced()

# %% [markdown] tags=["original-data"]
# ## How often is it right?
#
# We took eight real prediction problems that had no part in the design, and fitted boosted trees
# to each. Then we planted a rise in error in a random segment that held 5% to 25% of up to 4,000
# rows. A strong one triples the errors of an amount, or flips 30% of the classes; a mild one
# doubles them, or flips 15%. The first segment named is right if it shares two thirds of its rows
# with the planted one.

# %% tags=["original-data", "remove-input"]
headings = {
    "false": "Named with no rise",
    "mild": "Right, mild",
    "strong": "Right, strong",
    "columns": "Right columns, strong",
}
table(
    (100 * where).rename(columns=headings).rename_axis(["Method", "Outcome"]),
    digits=0,
    caption="Per cent of trials.",
)

# %% [markdown] tags=["original-data"]
# No test finds every rise: a mild one is often missed, or drawn too roughly. The rival, sliceline
# {cite:p}`sagadeeva2021`, answers a different question: where the error is *high*, not where it
# has *risen*. It has no test, and its segments are single bins. So the last column judges the
# methods in another way, by whether they named exactly the planted columns.
#
# We also planted each cause, and both together. Where the model came out worse, `compare` named
# the planted cause in {{ (explained.said == explained.planted).mean():.0% }} of
# {{ len(explained) }} trials, and the opposite one in
# {{ ((single.said != single.planted) & single.said.isin(["arrivals", "outcomes"])).mean():.0% }}.
# Its interval for a cause that was absent included zero in {{ single.held.mean():.0% }}. For
# classifiers, it typically put {{ misplaced["Driftbook"]:.0% }} of the rise down to the cause
# that we had not planted, against {{ misplaced["whyshift"]:.0% }} for whyshift, the code of
# {cite:t}`cai2023`. The ranking of columns is the weakest part, because columns that move
# together can stand in for each other. The column that we had shifted came first in
# {{ explained[explained.planted != "outcomes"].column_first.mean():.0% }} of trials.

# %% [markdown] tags=["original-data", "answer"]
# Either harder rows have arrived, or like rows now have different outcomes. To tell which, weight
# the old rows to the new mix. A model of flight times that learnt in winter errs by
# {{ by_hand.July.sum():.0f }} minutes more in July. Of that rise,
# {{ min(1, by_hand.July["Among like rows"] / by_hand.July.sum()):.0% }} is among like flights, so
# it needs retraining. In a month of longer routes it errs by
# {{ by_hand["Long-haul April"].sum():.0f }} minutes more, and
# {{ by_hand["Long-haul April"]["Who arrives"] / by_hand["Long-haul April"].sum():.0% }} of that
# is due to the mix, which retraining would not cure.

# %% [markdown]
# ## Summary
#
# - A model gets worse because harder rows arrive, as in our long-haul month, or because outcomes
#   follow from the columns in a new way, as in July. The columns that drifted do not say which.
# - Weight the old rows to the new mix. The rise that this explains is due to who arrives, and the
#   rest is among like rows.
# - Retraining cures the second cause. For the first it may not be enough: the model needs better
#   columns or far more of the hard rows, or we need lower expectations.
# - "Like rows" means alike in the columns that you have. A cause that is not in the table shows
#   as a change in the outcomes.
# - A search of many segments needs a bar that rises with their number.
#
# The next part asks what to do about a model that has got worse, first {doc}`with no labels at
# all <without-labels>`.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **The error has risen overall, but in every band it is as it was. What changed?**
# - [x] Who arrives // The bands with large errors now hold more of the rows.
# - [ ] How outcomes follow from the columns // That would show as a change within the bands.
# - [ ] That is impossible. // An average can move because its weights do.

# %% [markdown] tags=["quiz"]
# **A band holds 5% of the old rows and 20% of the new. What weight does an old row in it get?**
# - [ ] 0.25 // That would turn the new rows into the old mix.
# - [x] 4 // The band has become four times as common, so each old row counts four times.
# - [ ] 15 // The weight is the ratio of the shares, and not their difference.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict: short hauls.** Make a short-haul month, by drawing April's flights with a chance of 1
# / distance². What sign will each part of the split have? Check with `split`.

# %% tags=["solution"]
short_haul = april.sample(
    frac=1, replace=True, weights=april.distance**-2.0, random_state=0
)
table(pd.Series(split(old, short_haul), name="Minutes"), digits=1)

# %% [markdown] tags=["solution"]
# Easier rows arrive, so the first part is negative. An easier mix can hide a real loss among like
# rows, which is a reason to look at the split even when the error is steady.

# %% [markdown] tags=["exercise"]
# **Code: wasted rows.** Uneven weights waste rows. The effective number of rows is
# $(\sum w)^2 / \sum w^2$. Work it out for the weights that turn March into the long-haul month.

# %% tags=["solution"]
w = (by_band(long_haul).share / before.share)[band_of(old.distance)]
print(f"{w.sum() ** 2 / (w**2).sum():,.0f} of {len(old):,} rows")

# %% [markdown] tags=["exercise"]
# **Judge: missing columns.** A colleague runs `compare` on the long-haul month with the columns
# `distance` and `carrier` left out, and advises retraining. Run it that way. Is the advice sound?

# %% tags=["solution"]
blind = roles | {"ignore": ["loss", "distance", "carrier"]}
why_blind = analysis.compare(old, long_haul, **blind).harm.why
print(why_blind.kind, f"{why_blind.outcomes.size:.1f} minutes among like rows")

# %% [markdown] tags=["solution"]
# It is not. Without those columns a long flight and a short one look alike, so a change of mix
# passes for a change in the outcomes. Give the check every column that the model uses.

# %% [markdown]
# ## Further reading
#
# {cite:t}`cai2023` give the split in full, and {cite:t}`oaxaca1973` used the same idea on the gap
# between men's and women's pay. {cite:t}`sagadeeva2021` search for segments with a high error.
