# ---
# jupyter:
#   sources: [flights, airport_weather]
#   needs: [time_column, value_column]
# ---

# %% [markdown] tags=["original-data"]
# # Is this week unusual, or is it broken?
#
# Nearly every real table has dates, and no two weeks of it are alike. So the question "could
# these two weeks be samples of one distribution?" has a dull answer: no. The useful questions are
# whether this week differs by more than weeks usually do, and whether it bears the marks of a
# broken pipeline. The table's own past answers both.

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - why a two-sample test fires on almost every real week;
# - how to forecast a week from those before it, and judge the error by the earlier errors;
# - how to find a fault that leaves the average alone;
# - how often this is right on tables that played no part in its design.

# %% tags=["parameters"]
path = None  # your own table; None reads a year of flights from New York
time_column = "time_hour"  # the dates
value_column = "dep_delay"  # the numbers to follow

# %% [markdown] tags=["own-data"]
# # Which weeks of {{ value_column }} were unusual?

# %%
import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

import analysis
from analysis.datasets import load

# %% tags=["hide-input"]
from analysis.studies import store
from driftbook.audit.methods import backtest
from driftbook.publishing import display
from driftbook.publishing.display import (
    BLACK,
    BLUE,
    ORANGE,
    figure,
    show,
    table,
)
from driftbook.tables.pairing.periods import weekly

source = analysis.read_table(path) if path else load("flights")
rows = weekly(source, time_column, value_column, fewest=12)
weeks = rows.week.unique()

# %% [markdown]
# There are {{ len(rows):, }} values of {{ value_column }} in {{ len(weeks) }} whole weeks. In the
# frame `rows`, each has its `value`, its `date` and the Monday of its `week`.

# %% [markdown] tags=["original-data"]
# They are the delays, in minutes, of the flights that left New York in 2013.

# %% [markdown]
# ## The obvious answer: test each week
#
# We test every week against the eight before it, with the {term}`KS <Kolmogorov–Smirnov
# statistic>` test at the 5% level. As a control, we do the same after dealing the values out to
# the weeks at random.


# %%
def share_that_alarm(values):
    alarms = []
    for first, now in zip(weeks, weeks[8:], strict=False):
        before = values[(rows.week >= first) & (rows.week < now)]
        alarms.append(ks_2samp(before, values[rows.week == now]).pvalue < 0.05)
    return np.mean(alarms)


shuffled = np.random.default_rng(0).permutation(rows.value)
real, control = share_that_alarm(rows.value), share_that_alarm(shuffled)

# %% [markdown]
# The test raises an alarm in {{ real:.0% }} of the real weeks, and in {{ control:.0% }} of the
# shuffled ones. To see why they differ, we reduce each week to its mean. The **standard error**
# of a mean, the standard deviation over the square root of the number of rows, is how far
# sampling alone would move it.

# %%
by_week = rows.groupby("week").value
means, sampling = by_week.mean(), by_week.sem()

# %% tags=["hide-input"]
fig, ax = figure()
reach = 2 * sampling.median()
ax.axhspan(
    means.mean() - reach,
    means.mean() + reach,
    color=BLUE,
    alpha=0.3,
    label="What sampling allows",
)
ax.plot(means, color=BLACK, marker=".", label="Weekly mean")
ax.set(xlabel="Week", ylabel=f"Mean of {value_column}")
display.date_axis(ax)
fig.legend(loc="outside upper center", ncols=2)
show(
    fig,
    "The weekly means, and two standard errors either side of their average.",
)

# %% [markdown]
# The means vary {{ means.std() / sampling.median():.1f }} times as much as sampling explains. The
# test takes sampling to be the only innocent cause of a difference, so it blames drift for
# anything more.

# %% [markdown] tags=["original-data"]
# The test is not wrong. A thunderstorm delays hundreds of flights at once, so these weeks really
# do differ. But an alarm that rings every week tells nobody anything.
#
# We could instead {doc}`shuffle whole stretches of time <trusted-test>`, which allows for the
# storms. That stops the alarms, and it stops them too well. This week and the eight before it
# make only nine weeks to shuffle, so the smallest possible p-value is 1/9. No fault, however
# large, could then reach 5%.

# %% [markdown]
# ## The repair: forecast, and learn from the errors
#
# A shuffle asks only where this week ranks. We also want to know how far out it lies. Write $m_t$
# for the mean of week $t$. We **forecast** it by the average $f_t$ of the three weeks before, and
# call $e_t = m_t - f_t$ the **error**. The yardstick for this week's error is the typical size
# $s_t$ of the $k$ earlier ones:
#
# $$
# z_t = \frac{e_t}{s_t}, \qquad
# s_t = \sqrt{\frac{1}{k} \sum_{u < t} e_u^2}.
# $$
#
# A week is **unusual** if $z_t$ is far from 0, say beyond 3. Both $f_t$ and $s_t$ use earlier
# weeks only. Otherwise a large change would widen its own allowance.


# %%
def judged(means):
    forecast = means.rolling(3).mean().shift(1)
    error = means - forecast
    typical = np.sqrt((error**2).expanding(5).mean().shift(1))
    return pd.DataFrame(
        {"forecast": forecast, "s": typical, "z": error / typical}
    )


found = judged(means).dropna()


# %% tags=["hide-input"]
def draw_band(means, name):
    band = judged(means).dropna()
    low, high = band.forecast - 3 * band.s, band.forecast + 3 * band.s
    odd = means[band.index[band.z.abs() > 3]]
    fig, ax = figure()
    ax.fill_between(
        band.index, low, high, color=BLUE, alpha=0.3, lw=0, label="Expected"
    )
    ax.plot(means, color=BLACK, marker=".", label="Weekly mean")
    ax.scatter(odd.index, odd, color=ORANGE, s=70, zorder=3, label="Unusual")
    ax.set(xlabel="Week", ylabel=name)
    display.date_axis(ax)
    fig.legend(loc="outside upper center", ncols=3)
    return fig


# %% tags=["remove-input", "answer"]
show(
    draw_band(means, f"Mean of {value_column}"),
    "The same means, with three typical errors either side of each forecast.",
)

# %% [markdown]
# This check raises an alarm in {{ say.of((found.z.abs() > 3).sum(), len(found), "week") }} that
# have enough past to judge by.

# %% [markdown] tags=["original-data"]
# Has the check merely gone deaf? The temperature at the same airports is a hard case, since it
# swings by some fifty degrees Fahrenheit in a year. We plant a fault: from the first of July the
# sensors report in Celsius. The false readings are ordinary numbers for March, so no fixed limit
# would notice them.

# %% tags=["original-data"]
weather = weekly(load("airport_weather"), "time_hour", "temp")
late = weather.week >= "2013-07-01"
weather.loc[late, "value"] = (weather.value[late] - 32) / 1.8
temperatures = weather.groupby("week").value.mean()
z = judged(temperatures).z

# %% tags=["hide-input", "original-data"]
show(
    draw_band(temperatures, "Mean temperature, as reported"),
    "The forecast keeps up with the seasons, but the switch to Celsius falls far outside its band.",
)

# %% [markdown] tags=["original-data"]
# The first faulty week has $z$ = {{ z["2013-07-01"]:.1f }}. Notice what happens next: the
# forecast learns the fault and the band widens for good. A check that runs every week must
# {doc}`keep faulty weeks out of its past <every-week>`.
#
# `analysis.compare` works in this way whenever the current rows follow the reference in time. It
# tries several forecasts, with trends and with weekly and yearly seasons, and keeps the one that
# has done best. Besides the mean it follows the spread, the tails, the common categories and the
# share missing. And in place of our limit of 3, it sets one from the earlier weeks' values of
# $z$.

# %% tags=["original-data"]
readings = weather[["date", "value"]].rename(columns={"value": "temp"})
first_week = late & (weather.week == "2013-07-01")
result = analysis.compare(readings[~late], readings[first_week])
print(result.unusual)
print(result.anomalies[0].description)

# %% [markdown] tags=["original-data"]
# It agrees, and it names the cause, because converting the values back makes the week ordinary.
#
# ## Marks that the world does not leave
#
# Many faults hardly move the mean. Suppose that from 22 November a failed lookup records a third
# of the delays as 0.

# %% tags=["original-data"]
autumn = rows[rows.week.between("2013-08-01", "2013-11-25")].copy()
failed = (autumn.date >= "2013-11-22") & (autumn.index % 3 == 0)
autumn.loc[failed, "value"] = 0
last_z = judged(autumn.groupby("week").value.mean()).z.iloc[-1]

# %% [markdown] tags=["original-data"]
# The last week's mean has $z$ = {{ last_z:.1f }}, which is quite ordinary. But weather moves
# neighbouring values together, whereas a default piles rows on to one value. So we count a
# **mark**: the share of each day's rows that are exactly 0.

# %% tags=["original-data"]
zeros = (autumn.value == 0).groupby(autumn.date.dt.floor("D")).mean()
worst_before = zeros[:"2013-11-21"].max()

# %% tags=["hide-input", "original-data"]
fig, ax = figure(height=2.8)
ax.plot(100 * zeros, color=BLACK, label="Each day")
ax.axhline(100 * worst_before, color=BLUE, ls="--", label="Worst earlier day")
ax.set(xlabel="Day", ylabel="Delays of exactly 0 (%)", ylim=(0, None))
display.date_axis(ax)
ax.legend()
show(fig, "The share of zeros jumps on the day that the fault begins.")

# %% [markdown] tags=["original-data"]
# No earlier day had more than {{ worst_before:.0% }} of zeros, and the last has
# {{ zeros.iloc[-1]:.0% }}. A column is **broken** when such a mark is far commoner than it has
# ever been. The comparison with the worst earlier day matters, because what a column often does
# is no fault. The library knows {ref}`a dozen or so marks <faults>`, and says when each began.

# %% tags=["original-data"]
delays = autumn[["date", "value"]].rename(columns={"value": "dep_delay"})
november = delays.date >= "2013-11-01"
fault = analysis.compare(delays[~november], delays[november]).anomalies[0]
print(f"{fault.column} {fault.fault},\nsince {fault.since}")

# %% [markdown] tags=["own-data"]
# ## The latest week
#
# The library's `compare` works in the same way, and it also follows the spread, the tails and the
# marks of a faulty pipeline. This is its verdict on the last whole week.

# %% tags=["own-data", "hide-input"]
series = rows[["date", "value"]].set_axis([time_column, value_column], axis=1)
latest = rows.week == weeks[-1]
result = analysis.compare(series[~latest], series[latest], time=time_column)
odd = found.index[found.z.abs() > 3].strftime("%Y-%m-%d")
print(result)

# %% [markdown]
# ## Three answers
#
# A comparison gives three answers, and any one can be yes without the others.
#
# | Answer | It means | What to do |
# |---|---|---|
# | Moved | The values differ from the reference | Measure the model |
# | Unusual | They changed more than the past allows | Find out why |
# | Broken | They bear the mark of a fault | Mend the data, and do not retrain on it |

# %% tags=["remove-input", "original-data"]
trials = store.load(backtest.FILE)
held = trials[trials.half == "held out"]
ours, design = backtest.rates(held), backtest.rates(trials.drop(held.index))
rivals = dict(
    list(store.load(backtest.RIVALS_FILE).groupby("library", sort=False))
)
matched = {k: backtest.at_rate(v, ours.untouched) for k, v in rivals.items()}
# Evidently alarms when half the columns drift, and the others on any alert.
bars = {"popmon": 0, "NannyML": 0, "Evidently": 0.4999}
as_set = {
    k: backtest.rates(v.assign(alarm=v.share_alerted > bars[k], named=False))
    for k, v in rivals.items()
}
clean = held.incident == backtest.NOTHING

# %% [markdown] tags=["original-data"]
# ## How often is it right?
#
# A **backtest** replays real history. We took {{ trials.table.nunique() }} dated tables, from one
# row a day to tens of thousands a period, and judged periods by the sixteen before them. Each
# period was either untouched or had one of {{ trials.incident.nunique() - 1 }} faults planted in
# it, throughout or from halfway. Most faults are *gross*, such as a new unit or a stuck value.
# The others are *subtle*, such as a shift of half a standard deviation.
#
# Half of the tables guided the design. The other half were run once, and gave {{ clean.sum() }}
# untouched periods and {{ (~clean).sum() }} faults. The checks have changed a little since, but
# we give the figures of that one run, because a second would flatter us.

# %% tags=["remove-input", "original-data"]
measures = {
    "untouched": "Untouched periods that alarm",
    "gross": "Gross faults caught",
    "column_first": "… with the right column first",
    "named": "… with the right fault named",
    "subtle": "Subtle faults caught",
}
both = pd.DataFrame({"Held out": ours, "Design": design}).loc[list(measures)]
table(
    both.rename(measures).rename_axis("Share of").map("{:.0%}".format),
    caption="compare with its defaults. An alarm is a broken or unusual column.",
)

# %% [markdown] tags=["original-data"]
# The aim was an alarm in at most 5% of untouched periods, and on the held-out tables it was
# {{ ours.untouched:.0% }}. Untouched does not mean sound: among those alarms are a dead column
# that comes alive, a month with new gaps, and the week of Christmas. But expect an alarm about
# one period in {{ 1 / ours.untouched:.0f }}, and expect holidays among them until the past covers
# a year.
#
# Three libraries ran on the same cases: popmon, NannyML and Evidently, each set up to judge one
# period by the earlier ones. As they come, they alarm far more often than we do. So we also
# adjusted each library's threshold afterwards, table by table, until it alarmed as often as ours.

# %% tags=["remove-input", "original-data"]
lines = {"Driftbook": [ours.untouched, ours["all"], ours["all"]]} | {
    name: [as_set[name].untouched, as_set[name]["all"], matched[name]["all"]]
    for name in rivals
}
heads = ["Untouched that alarm", "Faults caught", "Caught at our alarm rate"]
table(
    pd.DataFrame(lines, heads).T.rename_axis("Library").map("{:.0%}".format),
    caption="The held-out tables, with gross and subtle faults together.",
)

# %% [markdown] tags=["original-data"]
# At an equal alarm rate we miss {{ 1 - ours["all"]:.0% }} of the faults, and popmon misses
# {{ 1 - matched["popmon"]["all"]:.0% }}. We wrote both the faults and the checks, which favours
# us: your pipeline may break in a way that we did not imagine.

# %% [markdown] tags=["original-data", "answer"]
# Ask the table's own past. A two-sample test raises an alarm in {{ real:.0% }} of the weeks of
# New York's flight delays, because real weeks always differ. Judged by how much weeks usually
# differ, {{ say.of((found.z.abs() > 3).sum(), len(found), "week") }} stood out. A broken pipeline
# is another matter, and is best found by marks such as a pile of zeros. On tables kept out of its
# design, our check caught {{ ours.gross:.0% }} of gross faults, and raised an alarm in
# {{ ours.untouched:.0% }} of untouched periods.

# %% [markdown] tags=["own-data", "answer"]
# The mean of {{ value_column }} was unusual in {{ say.of(len(odd), len(found), "week") }} that
# could be judged{{ f", starting on {say.names(odd)}" if len(odd) else "" }}. For the last whole
# week, from {{ weeks[-1]:%Y-%m-%d }}, the full check says: {{ result.verdict }}

# %% [markdown]
# ## Summary
#
# - Real periods differ by far more than sampling explains, so a two-sample test nearly always
#   fires. A test that shuffles whole weeks can never flag a single week.
# - A week is unusual if it is far from its forecast, in units of the earlier forecasts' errors.
# - It is broken if it bears a mark, such as a pile of zeros. Those are far easier to see than
#   their effect on the mean.
# - Keep moved, unusual and broken apart, since each calls for a different action.
#
# {doc}`The next chapter <every-week>` runs this check week after week.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **Prices have risen by 1% every week for a year. What is the latest week?**
# - [x] Moved, and not unusual // It is far from the reference, and just where the forecast put
#   it.
# - [ ] Unusual, and not moved // It did what every week before it did.
# - [ ] Broken // A steady rise is no mark of a fault.

# %% [markdown] tags=["quiz"]
# **Why is this week's error left out of the yardstick that it is judged by?**
# - [ ] It is not yet known. // It is known as soon as the week ends.
# - [x] A large error would widen its own allowance. // With few earlier weeks, it could then
#   never reach the bar.
# - [ ] Including it would cause more false alarms than we promise. // Including it makes alarms
#   rarer, the true ones as well.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict: a creeping sensor.** A sensor starts to drift upwards by one degree a week. Will
# `judged` call any week unusual? Decide, and then try it on the true temperatures from July.

# %% tags=["solution"]
true = weekly(load("airport_weather"), "time_hour", "temp")
true = true.groupby("week").value.mean()
creeping = true + (true.index >= "2013-07-01").cumsum()
print((judged(creeping).z["2013-07":].abs() > 3).sum(), "unusual weeks")

# %% [markdown] tags=["solution"]
# The sensor ends {{ (creeping - true).iloc[-1]:.0f }} degrees out, but each step is small beside
# the weather, and the forecast follows it. Slow drift is never unusual. It shows only against a
# fixed reference, which is why we also ask whether a column has moved.

# %% [markdown] tags=["exercise"]
# **Code: keep faults out of the past.** Keep faulty weeks out of the past. Go through
# `temperatures` in order, and drop each unusual week before you judge the next. How many weeks
# are unusual now?

# %% tags=["solution"]
kept = temperatures.copy()
for week in temperatures.index:
    if abs(judged(kept).z[week]) > 3:
        kept = kept.drop(week)
print(len(temperatures) - len(kept), "of", len(temperatures))

# %% [markdown] tags=["solution"]
# The alarm now lasts as long as the fault, where before it rang in {{ (z.abs() > 3).sum() }}
# weeks. The price is that the forecast stands still, so it would also ring for ever after a real
# and lasting change.

# %% [markdown] tags=["exercise"]
# **Judge: November.** Compare November's flights with October's, using the columns `time_hour`,
# `hour` and `distance`. What is unusual, and should anyone mend the pipeline?

# %% tags=["solution"]
flights = source[["time_hour", "hour", "distance"]]
months = analysis.compare(
    flights[source.month == 10], flights[source.month == 11]
)
for each in months.anomalies:
    print(each.column, each.since, each.fault or "(no fault)")

# %% [markdown] tags=["solution"]
# The 28th was Thanksgiving, when few flights leave in the evening. That is unusual, and nothing
# is broken. Only someone who knows the calendar can close this alarm.

# %% [markdown]
# ## Further reading
#
# popmon {cite:p}`brugman2022` scores histograms against a rolling reference.
# {cite:t}`shankar2023` find broken partitions from their summaries, and {cite:t}`tu2023` choose
# checks from a pipeline's history under a budget of false alarms. {cite:t}`hyndman2021` teach
# forecasting properly.
