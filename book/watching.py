# ---
# jupyter:
#   sources: [electricity]
# ---

# %% [markdown]
# # Has the stream changed yet?
#
# So far we have compared two tables, once. A model in service sees a **stream** of rows that never
# ends, and needs a **monitor** to watch it. We could run a test every hour. But a test that is
# wrong one time in twenty would then wake somebody about once a day, and they would soon switch it
# off.
#
# **You will learn**
#
# - how a short and a long window turn a stream into a series of comparisons;
# - why repeated looks and dependent rows both bring false alarms, and how to prevent them;
# - how soon a change is caught, beside two well-known detectors;
# - how to keep the memory small while barely changing the score.

# %% tags=["parameters"]
path = None  # your own table; None reads the electricity market stream
time_column = None  # gives the order of the rows; None keeps the file's order
ignore_columns = []  # columns not to watch
short_rows = 672  # the short window, at most a twelfth of the table

# %% tags=["hide-input"]
import numpy as np

import analysis
from analysis import InputError, Monitor
from analysis.detection.monitor.alarms import share_of_alpha
from analysis.detection.monitor.watching import SHORTEST
from analysis.experiments import store
from analysis.experiments.methods.problems import rows_of
from analysis.inputs.pairing.encoding import as_stream
from analysis.publishing import ledger
from analysis.publishing.display import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    figure,
    show,
    table,
)
from analysis.simulation.streams import unchanged

source = analysis.read_table(path) if path else rows_of("electricity")[0]
stream = as_stream(source, time=time_column, ignore=ignore_columns)
rows = stream.features
if len(rows) < 6 * SHORTEST:
    raise InputError(f"Watching a stream needs at least {6 * SHORTEST} rows.")
short = max(SHORTEST, min(short_rows, len(rows) // 12))

# %% [markdown] tags=["original-data"]
# Our stream is the electricity market of New South Wales {cite:p}`harries1999`, a row every half
# hour, with prices and demand there and in neighbouring Victoria. It holds one change that nobody
# could dispute: the Victorian columns are constant until row
# {{ rows.vicprice.ne(rows.vicprice[0]).idxmax():, }}, and then come alive.

# %% [markdown]
# ## Two windows
#
# The stream has {{ len(rows):, }} rows, with {{ rows.shape[1] }} numeric columns to watch.
# {{ stream.notes }}
#
# {cite:t}`shakhovska2025` keep two windows on it. The **short window** is the newest rows, and
# plays the current sample. The **long window** is the rows just before, and plays the reference.
# Each comparison of the two is a **look**. It gives every column the {doc}`severity score
# <measuring>`, and we follow the largest, since one broken column is enough to break a model.

# %%
monitor = Monitor(short=short, long=4 * short)
monitor.update(rows)
log = monitor.log

# %% [markdown]
# We handed over all the rows at once. In service they would come in batches, or singly through
# `monitor.add(row)`, and the log would be the same. The monitor looked every {{ short:, }} rows.


# %% tags=["hide-input"]
def plot_scores(log, ax):
    ax.plot(log.row, log.score, color=BLACK, linewidth=1.5, label="Score")
    ax.plot(log.row, log.high, color=PINK, linestyle="--", label="Retrain")
    ax.plot(log.row, log.low, color=GREEN, linestyle=":", label="Update")
    ax.set(xlabel="Rows seen", ylabel="Largest score", ylim=(0, None))


fig, ax = figure()
plot_scores(log, ax)
fig.legend(loc="outside upper center", ncols=3)
show(fig, "The score at each look, and the paper's two thresholds for action.")

# %% [markdown]
# The paper ties an action to each level, in three **tiers**: nothing at first, a
# {doc}`small update <retraining>` of the model from a score of 0.05, and retraining from 0.1. That
# would mean retraining at {{ (log.tier == "retrain").sum() }} of the {{ len(log) }} looks. Before
# acting on that, we should know how often chance alone would do the same.
#
# ## Looking again and again
#
# The obvious guard is a test at the 5% level at each look. But this is
# {doc}`multiple testing <primer>` again: over $k$ independent looks at a stream that never changes,
# the chance of at least one false alarm is $1 - 0.95^k$.
#
# The repair is to treat the 5% as a budget for the monitor's whole life, and give each look a
# share of it. This is called **alpha spending**. The shares must add up to 1 however many looks
# there are, so they have to shrink. Ours shrink slowly, to leave something for later.

# %%
looks = np.arange(1, 1001)
levels = 0.05 * np.array([share_of_alpha(look) for look in looks])

# %% tags=["hide-input"]
fig, ax = figure()
ax.plot(looks, 100 * (1 - 0.95**looks), color=PINK, label="5% at each look")
ax.plot(looks, 100 * levels.cumsum(), color=GREEN, label="5% shared out")
ax.set(xscale="log", xlabel="Looks", ylabel="Chance of a false alarm (%)")
ax.set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1,000"])
ax.legend()
show(fig, "Testing at 5% each time makes a false alarm all but certain.")

# %% [markdown]
# The first look needs a p-value under {{ levels[0]:.4f }}, and the thousandth one under
# {{ levels[-1]:.7f }}. That is less harsh than it seems, because p-values fall very fast as a
# change grows.
#
# The p-value itself comes from simple counts. The monitor cuts each column at nine quantiles of
# the long window, and asks whether the share of rows below any cut, or the share that is
# missing, differs between the windows.
#
# ## Rows with memory
#
# There is a second trap. A test assumes that each row is fresh evidence, but in most streams a row
# resembles the one before. They are autocorrelated, like {doc}`London's prices <london>`. Neither
# stream below ever changes its distribution.

# %%
fresh = unchanged("normal", 1000)
sticky = unchanged("autocorrelated", 1000)

# %% tags=["hide-input"]
fig, axes = figure(2, height=3.8, sharex=True, sharey=True)
panels = {"Independent rows": fresh, "Autocorrelated rows": sticky}
for ax, (title, values) in zip(axes, panels.items(), strict=True):
    ax.plot(values[:800], color=BLUE, linewidth=0.7)
    ax.plot(range(800, 1000), values[800:], color=ORANGE, linewidth=0.7)
    ax.set(title=title, ylabel="Value")
ax.set_xlabel("Row")
show(
    fig,
    "A long window (blue) and a short one (orange) on two unchanged streams. "
    "The lower stream stays high or low for many rows at a time.",
)

# %% [markdown]
# In the lower stream, a window holds only a handful of separate excursions, so two windows
# differ more than their size suggests. The monitor measures this as it goes. It compares how
# much its counts vary from stretch to stretch with how much they would among independent rows,
# and discounts the evidence by that factor.

# %%
watcher = Monitor(short=500)
watcher.update(unchanged("autocorrelated", 20_000))
factor = watcher.dependence.inflation[0, 0]

# %% tags=["remove-input"]
false_alarms = store.load("monitor_false_alarms.csv")
usual = false_alarms[false_alarms.short == 500].set_index("noise")
too_short = false_alarms[false_alarms.short == 100].iloc[0]
settings = store.provenance("monitor_false_alarms.csv")["settings"]

# %% [markdown]
# It counts {{ factor:.0f }} of these rows as one.
#
# So this is the monitor's promise: **on an unchanged stream, the chance that it ever raises an
# alarm is at most about 5%**, provided that the dependence dies out within a short window.
#
# To check, we ran {{ usual.streams.iloc[0] }} unchanged streams of each of {{ len(usual) }} kinds,
# each with {{ settings["columns"] }} columns and {{ settings["windows"] }} short windows of 500
# rows. The missing values come in outages of ten rows, and the volatile stream has calm and wild
# spells. The first seven kinds guided the monitor's design, with other random numbers.

# %% tags=["hide-input"]
rules = {
    "paper": "Score of 0.05",
    "each look": "5% a look",
    "independent": "5% shared",
    "monitor": "Monitor",
}
shown = 100 * usual[list(rules)].rename(columns=rules).rename_axis("Stream")
table(
    shown.map("{:.1f}".format),
    caption="Percentage of unchanged streams with a false alarm. The monitor "
    "shares out its 5% and also allows for dependence.",
)

# %% [markdown]
# Sharing out the 5% is enough for independent rows, but not for dependent ones. With both repairs,
# the highest rate is {{ usual.monitor.max():.1% }}, on the stream called
# "{{ usual.monitor.idxmax() }}". Sampling moves a rate of 5% by about
# {{ 200 * (0.05 * 0.95 / usual.streams.iloc[0]) ** 0.5:.0f }} points either way.
#
# The condition in the promise matters. The slow wander is noise around a mean that takes a few
# hundred rows to forget where it was. With a short window of only 100 rows, the monitor raised an
# alarm in {{ too_short.monitor:.0% }} of streams. Choose a short window longer than any swing that
# you regard as normal. The reverse holds too: a trend that has been there from the first row looks
# like dependence, and may never raise an alarm.
#
# ## From alarm to action
#
# Back to the real stream. The log keeps the paper's `tier`, which follows the score alone, and
# an `action`, which follows it only when there is an alarm. One change raises one alarm: after it,
# the monitor compares only with rows that came later.
#
# A window that differs is also {doc}`judged by the stream's own past <own-past>`. That catches a
# dead sensor even in a column too slow for the test, and the action is then `check-data`.
#
# The paper also suggests that the thresholds might adapt to past scores. With `adapt=True`, once
# there have been 20 looks, they rise to the 80th and 95th percentiles of recent scores.

# %%
adaptive = Monitor(short=short, long=4 * short, adapt=True)
adaptive.update(rows)
alarms = adaptive.log[adaptive.log.alarm]

# %% tags=["hide-input"]
fig, ax = figure()
plot_scores(adaptive.log, ax)
ax.scatter(alarms.row, alarms.score, color=ORANGE, zorder=3, label="Alarm")
fig.legend(loc="outside upper center", ncols=4)
show(fig, "The same scores, with alarms and with thresholds that may adapt.")
if len(alarms):
    first = alarms[["row", "column", "score", "action"]].head(8)
    table(first.rename(columns=str.capitalize), caption="The first alarms.")

# %% [markdown]
# The monitor raises an alarm at {{ len(alarms) }} of the {{ len(log) }} looks. An alarm whose score
# is under both thresholds brings no action.

# %% [markdown] tags=["original-data"]
# The change that it catches is the Victorian columns coming alive. Most other high scores pass
# without an alarm, because this market differs that much from one fortnight to the next all the
# time.

# %% tags=["remove-input"]
delays = store.load("monitor_delays.csv")
detectors = delays.groupby("detector", sort=False).first()
waits = delays.pivot_table("delay", "change", "detector", sort=False)
study = store.provenance("monitor_delays.csv")["settings"]

# %% [markdown]
# ## How soon?
#
# A monitor that never raised an alarm would keep its promise too, so we must also measure its
# **delay**, the rows between a change and the alarm. We compare it with two detectors from the
# River library (version {{ study["river"] }}). ADWIN {cite:p}`bifet2007` compares the means on
# either side of many possible change points. KSWIN runs a KS test at every row.
#
# Delays are comparable only at equal false alarms. So we gave each detector the most sensitive
# setting that raised an alarm on at most 5% of {{ study["streams"] }} unchanged normal streams of
# 2,500 rows. "Tuned" is our monitor set in the same way, which gives up its lifelong promise. Our
# monitor and KSWIN compare the last 100 rows with the 900 before, and ours looks every 20 rows.

# %% tags=["hide-input"]
names = {"monitor": "Monitor", "monitor, tuned": "Tuned"}
cells = waits.map(lambda wait: f"{wait:.0f}" if wait < np.inf else "missed")
cells.loc["false alarms"] = detectors.false_alarms.map("{:.0%}".format)
cells.loc["if autocorrelated"] = detectors.autocorrelated.map("{:.0%}".format)
table(
    cells.rename(columns=names).rename_axis("Change"),
    caption=f"Median delay in rows over {study['repeats']} changes to noise "
    "of standard deviation 1. Missed: most were not found within 1,000 rows.",
)

# %% [markdown]
# For a change in the mean, ADWIN is the quickest in
# {{ (waits.filter(like="mean", axis=0).idxmin(axis=1) == "ADWIN").sum() }} of the 4 cases. That is
# what it was built for, and by trying windows of every length it finds small changes that our fixed
# window misses. If you watch the mean of independent values, use it.
#
# For a change in spread, the tuned monitor is the quickest in
# {{ (waits.filter(like="spread", axis=0).idxmin(axis=1) == "monitor, tuned").sum() }} of the 2.
#
# The last row of the table matters more. Give the same settings autocorrelated rows, and ADWIN
# raises a false alarm on {{ detectors.autocorrelated["ADWIN"]:.0% }} of streams, KSWIN on
# {{ detectors.autocorrelated["KSWIN"]:.0% }} and our monitor on
# {{ detectors.autocorrelated["monitor"]:.0% }}. Its caution has a price: on such rows it needs a
# much larger change to raise an alarm.
#
# ## In little memory
#
# The exact score needs every row of both windows. The paper sketches a version that keeps only
# summaries, and that is what `Monitor` does unless told `exact=True`. Each stretch of new rows
# is sorted and cut into cells, at 512 even ranks and on a grid finer than the score's bins. One
# value and one count stand for each cell. When a stretch grows too old its summary is dropped
# whole, so errors cannot build up.

# %% tags=["hide-input"]
memory = store.load("monitor_memory.csv")
errors = store.load("monitor_errors.csv")
fig, ax = figure(height=2.8)
for exact, name, colour in (True, "Exact", GREY), (False, "Summaries", GREEN):
    held = memory[memory.exact == exact]
    ax.plot(held.row / 1e6, held.mb, color=colour, label=name)
ax.set(xlabel="Rows seen (millions)", ylabel="Memory held (MB)", ylim=(0, None))
ax.legend()
show(
    fig,
    "Memory stops growing once the windows, here 10,000 and 200,000 rows of "
    "10 columns, are full. Only the log grows, and it stops at 10,000 looks.",
)

# %% [markdown]
# We compared the two versions on {{ errors.column.nunique() }} awkward kinds of column, with sudden
# jumps, heavy tails, counts, gaps and infinities. The largest difference in any score was
# {{ errors.error.max():.4f }}. The saving depends on the stretches being long: up to 1,024 rows
# they are kept as they are, and heavy tails need more cells than light ones.

# %% tags=["remove-input", "original-data"]
claims = ledger.rows("watching")[["Ours", "Why"]]
table(claims, caption="The paper's statement, checked.")

# %% [markdown]
# ## Summary
#
# - A monitor compares a short window with the long one before it, again and again.
# - A fixed threshold or a 5% test at each look will raise false alarms. Share one budget among
#   all the looks, and discount rows that depend on each other.
# - The short window sets what can be seen: small changes need a long one, and swings slower than
#   it count as changes.
# - An alarm says that the features have changed. Whether that matters is the {doc}`next question
#   <harm>`.

# %% [markdown] tags=["original-data"]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Trust every row.** Watch the electricity stream with `independent=True`, which skips the
# allowance for dependence. At how many looks is there an alarm? Then shuffle the rows and try
# again. What does the shuffle remove?

# %% tags=["solution"]
shuffled = rows.sample(frac=1, random_state=0)
for name, order in ("In order", rows), ("Shuffled", shuffled):
    found = Monitor(short, independent=True).update(order)
    print(name, sum(look.alarm for look in found), "of", len(found))

# %% [markdown] tags=["solution"]
# Shuffling removes the dependence and the real changes together. So a quiet shuffled stream does
# not show that the alarms on the ordered one were real changes.

# %% [markdown] tags=["exercise"]
# **A small change.** Make 60,000 independent normal rows and add 0.15 to the last 10,000. Which of
# the short windows 200, 1,000 and 5,000 raises an alarm, and how long after the change?

# %% tags=["solution"]
values = unchanged("normal", 60_000)
values[50_000:] += 0.15
for size in 200, 1000, 5000:
    found = [look.row for look in Monitor(size).update(values) if look.alarm]
    print(size, f"after {found[0] - 50_000:,} rows" if found else "never")

# %% [markdown] tags=["solution"]
# A window too short to see a change does not see it later either, because the long window soon
# fills with changed rows and the change becomes the new normal.
