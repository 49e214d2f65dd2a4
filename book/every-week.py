# ---
# jupyter:
#   sources: [flights]
# ---

# %% [markdown] tags=["original-data"]
# # What happened, week by week?
#
# A check is seldom run once. It runs every week, for years, and somebody has to read it. That
# brings two new problems: the old rows pile up, and one fault rings the same bell week after
# week. This chapter solves both, by keeping counts in place of rows and by following each finding
# from its start to its end.

# %% [markdown] tags=["own-data"]
# # What happened, period by period?

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - why counts can stand in for rows, and why medians cannot;
# - what to keep out of the past, and for how long;
# - how to read a whole year of a table at a glance;
# - why slow drift needs a question of its own.

# %% tags=["parameters"]
path = None  # your own file or folder; None reads a year of flights
time_column = None  # the dates; None finds them
every = None  # day, week, month, quarter or year; None chooses
target_column = None  # the outcome
score_column = None  # a model's prediction of the outcome
training = None  # the period that the model was trained on, such as 2024Q1
ignore_columns = []  # columns to leave out

# %%
import numpy as np

import analysis

# %% tags=["hide-input"]
from analysis.datasets import load
from driftbook.publishing.demo import FLIGHT_ROLES, demo_flights
from driftbook.publishing.display import show_section, table

source = path or demo_flights(load("flights"))
given = {"target": target_column, "score": score_column, "training": training}
options = given if path else {k: v or FLIGHT_ROLES[k] for k, v in given.items()}
options |= {"time": time_column, "every": every, "ignore": ignore_columns}

# %% [markdown] tags=["original-data"]
# ## The obvious answer: a loop
#
# Our table is the {{ len(source):, }} flights that left New York in 2013. We have planted one
# fault: for three weeks from 9 October, `distance` is in kilometres. Each flight also has a
# simple model's `risk` of being late, which is the share of late flights at that airport and hour
# from January to March. The obvious plan is to {doc}`compare <own-past>` each week with the
# twelve before it.

# %% tags=["original-data"]
flights = source[["date", "distance"]]
week = flights.date.dt.to_period("W").dt.start_time
mondays = week.unique()
for number in range(40, 47):
    past = flights[week.isin(mondays[number - 12 : number])]
    found = analysis.compare(past, flights[week == mondays[number]])
    print(f"{mondays[number]:%d %b}", found.broken.get("distance", "no fault"))

# %% [markdown] tags=["original-data"]
# The loop has let the faulty weeks into its past. Once kilometres have a precedent, they are
# something that the column has done before, and the check falls silent while the fault is still
# there. The loop also needs every old row, every week.
#
# ## Counts in place of rows
#
# We would like to reduce each day to a small **summary** and throw its rows away. Days must then
# be joined into weeks, and parts of a day into a day. A summary is **mergeable** if the summary
# of two sets of rows follows from their two summaries. The median is not: the median of daily
# medians is not the median of the rows. Counts are. If $n_b(A)$ is the number of rows of $A$ in
# bin $b$, then for two separate sets
#
# $$
# n_b(A \cup B) = n_b(A) + n_b(B).
# $$
#
# The bins must be the same every day, and we cannot choose them from data that have yet to come.
# Bins of equal width on a logarithmic scale need no such knowledge. Here each is 1% wide.

# %% tags=["original-data"]
january = source[source.date < "2013-02"].dropna(subset="air_time")
bins = np.floor(np.log(january.air_time) / 0.01)
daily = bins.groupby(january.date).value_counts()
monthly = daily.groupby("air_time").sum()
middle = monthly.index[monthly.cumsum() >= monthly.sum() / 2][0]
estimate = np.exp((middle + 0.5) * 0.01)

# %% [markdown] tags=["original-data"]
# January's {{ len(january):, }} flights have become {{ len(monthly) }} counts. They give a median
# time in the air of {{ estimate:.1f }} minutes, and the rows give
# {{ january.air_time.median():.1f }}. A billion rows would need hardly more counts. Driftbook's
# summaries are of this kind, so a file can be read a piece at a time, and next week's run needs
# only next week's rows.
#
# ## What to keep out of the past
#
# Three rules turn a list of alarms into a story.
#
# - A finding is **new** in its first period, **continuing** while it lasts, and then **ended**.
#   Only a new one should wake anybody.
# - While a change lasts, its periods are kept out of the past. After four periods they are let
#   in, and the change is the new normal.
# - A fault is never let in, however long it lasts.

# %% [markdown]
# ## Every period at a glance
#
# The function `track` judges each period by the earlier ones only. A column is **unusual** in a
# period if it has changed more than its own past allows, and **broken** if it bears the mark of a
# fault, such as a new unit.

# %%
result = analysis.track(source, **options)

# %% tags=["remove-input", "answer"]
show_section(result, "period_map")

# %% tags=["hide-input", "original-data"]
found = result.findings.query("column == 'distance'")
table(
    found.assign(period=found.period.dt.strftime("%d %b"))[
        ["period", "state", "fault"]
    ]
    .rename(columns=str.capitalize)
    .reset_index(drop=True),
    caption="The findings for distance.",
)

# %% [markdown] tags=["original-data"]
# The fault is reported for {{ len(found) }} weeks, from {{ found.since.iloc[0].day }} October,
# and is new in only the first of them. Of all {{ len(result.periods) }} weeks,
# {{ result.periods.unusual.sum() }} have a finding.

# %% [markdown]
# ## Slow drift
#
# A forecast follows a slow change, so no period of it is unusual. A model does not follow: it
# stays where it was trained. So we ask separately how far each column has moved from a fixed
# **training period**, as the share of its rows that must change bins for the two histograms to
# match. {{ "" if result.training else "Set the parameter training to see that here." }}

# %% tags=["remove-input"]
show_section(result, "slow_drift", empty="")

# %% [markdown]
# ## The model
#
# Given a model's scores and the outcomes, each period also gets the model's quality, among the
# rows whose outcome has arrived.
# {{ "" if result.measures else "Set target_column and score_column to see that here." }}

# %% tags=["remove-input"]
show_section(result, "model", empty="")

# %% [markdown] tags=["original-data"]
# The share of late flights, minus the share that the model expected, swings from
# {{ result.periods.calibration.min():.2f }} to {{ result.periods.calibration.max():.2f }},
# because it knows nothing of the weather. None of that shows in the columns that it uses. Whether
# drift hurts is {doc}`a question of its own <harm>`.
#
# To run all this from a schedule, with a history file, see {ref}`the command <track>`.

# %% [markdown] tags=["original-data", "answer"]
# In a year of flights, the columns had a finding in
# {{ say.of(result.periods.unusual.sum(), len(result.periods), "week") }}. The one fault that we
# planted, distances in kilometres, is dated to {{ found.since.iloc[0].day }} October and
# announced only once. To get that right, a check must keep the faulty weeks out of the past that
# it learns from.

# %% tags=["own-data", "remove-input"]
runs = result.changes
broken = runs.column[runs.fault != ""].unique()
odd = runs.column[~runs.column.isin(broken)].unique()

# %% [markdown] tags=["own-data", "answer"]
# {{ result.verdict }} Over the whole table there was a finding in
# {{ say.of(result.periods.unusual.sum(), len(result.periods), "period") }}.
# {{ f"There were signs of a fault in {say.names(broken)}." if len(broken) else "" }}
# {{ f"There were unusual periods in {say.names(odd)}." if len(odd) else "" }}

# %% [markdown]
# ## Summary
#
# - The three-week fault touched {{ len(found) }} calendar weeks and raised one alarm. Report a
#   finding when it is new, and then only that it continues.
# - A check that learns from its past must keep faults out of it, or they become normal.
# - Counts in fixed bins merge, so they can replace the rows and be gathered in any order.
# - Measure slow drift against the training period, since no single period of it is unusual.
#
# Some data cannot wait for the end of the week. {doc}`The next chapter <classics>` checks after
# every row.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **You keep only one summary of each day. Which lets you work out the same thing for the week?**
# - [ ] The day's median // The median of the daily medians is not the week's median.
# - [ ] The number of distinct customers who came that day // A customer who came on two days would
#   be counted twice.
# - [x] The count of rows in each of some fixed bins // Counts in the same bins simply add up.

# %% [markdown] tags=["quiz"]
# **A fault has lasted for three months. Should the check now accept it as normal?**
# - [ ] Yes, or it will never stop ringing. // It rang once. Since then it has only been listed as
#   continuing.
# - [x] Only if someone says that it was intended. // Kilometres do not become miles by lasting. A
#   planned change of unit can be accepted by name.
# - [ ] Yes, since the model will have adapted. // A frozen model has not adapted, and a retrained
#   one has learnt from a mixture of units.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict: longer flights.** From July on, every flight is 60 miles longer. Is that a fault or a
# change, and for how many weeks will it be reported?

# %% tags=["solution"]
sound = flights[flights.date < "2013-10"]
longer = sound.distance + 60 * (sound.date >= "2013-07-01")
[change] = analysis.track(sound.assign(distance=longer)).changes.itertuples()
print(f"Fault: {change.fault or 'none'}. Now: {change.state}.")

# %% [markdown] tags=["solution"]
# No known conversion adds 60, so it is only a change. After {{ change.periods }} weeks it is
# taken as normal. Somebody had to read the first alarm.

# %% [markdown] tags=["exercise"]
# **Code: a quarter at a time.** Feed the year to a history file a quarter at a time. Are the
# findings those of one run?

# %% tags=["solution"]
from tempfile import TemporaryDirectory

with TemporaryDirectory() as folder:
    for _, quarter in flights.groupby(flights.date.dt.quarter):
        fed = analysis.track(quarter, history=f"{folder}/flights.history")
print(fed.findings.equals(analysis.track(flights).findings))

# %% [markdown] tags=["solution"]
# The quarters end in mid-week. Such a week is unfinished, and is judged again when the rest
# comes.

# %% [markdown] tags=["exercise"]
# **Judge: a missing week.** Drop the flights of the second week of May. Should a period with no
# rows be silent, since there is nothing in it to test?

# %% tags=["solution"]
gap = analysis.track(sound[~sound.date.between("2013-05-06", "2013-05-12")])
finding = gap.findings.iloc[0]
print(f"In the week of {finding.period:%d %B}, the rows {finding.fault}.")

# %% [markdown] tags=["solution"]
# No. An export that did not run is among the commonest faults, and silence would read as good
# news.

# %% [markdown]
# ## Further reading
#
# {cite:t}`masson2019` analyse summaries with logarithmic bins. {cite:t}`breck2019` describe
# checking data for a model in a large company, day after day.
