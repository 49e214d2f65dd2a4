# ---
# jupyter:
#   sources: [electricity]
#   infers: [time_column]
# ---

# %% [markdown] tags=["original-data"]
# # Has the stream changed yet?
#
# The classic detectors watch one number, and trust every row to be fresh evidence. A **monitor**
# for a model in service must watch every column of a stream that never ends. We could run a test
# every hour. But a test that is wrong one time in twenty would then wake somebody about once a
# day, and they would soon switch it off.

# %% [markdown] tags=["own-data"]
# # Has the stream changed?

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - how a short and a long window turn a stream into a series of comparisons;
# - why repeated looks and dependent rows both bring false alarms, and how to prevent them;
# - how soon a change is caught, beside two well-known detectors;
# - how to keep the memory small while barely changing the score.

# %% tags=["parameters"]
path = None  # your own table; None reads the electricity market stream
time_column = None  # gives the order of the rows; None finds any dates
ignore_columns = []  # columns not to watch
short_rows = 672  # the short window, at most a twelfth of the table

# %%
import numpy as np
import pandas as pd
from scipy import stats

from analysis import Monitor
from analysis.simulation.streams import unchanged
from analysis.studies import store

# %% tags=["hide-input"]
from driftbook.monitor.alarms import share_of_alpha
from driftbook.monitor.watching import SHORTEST
from driftbook.publishing import words
from driftbook.publishing.display import (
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
from driftbook.publishing.reruns import cases

stream = cases.stream(
    path, "electricity", time_column, ignore_columns, labelled=False
)
rows = stream.features
short = max(SHORTEST, min(short_rows, len(rows) // 12))

# %% [markdown] tags=["original-data"]
# Our stream is the electricity market of New South Wales {cite:p}`harries1999`, a row every half
# hour, with prices and demand there and in neighbouring Victoria. It holds one change that nobody
# could dispute: the Victorian columns are constant until row
# {{ rows.vicprice.ne(rows.vicprice[0]).idxmax():, }}, and then come alive.

# %% [markdown]
# ## Two windows
#
# The stream has {{ len(rows):, }} rows, with {{ say.count(rows.shape[1], "column") }} to watch.
# {{ stream.notes }}
#
# {cite:t}`shakhovska2025` keep two windows on it. The **short window** is the newest rows, and
# plays the current sample. The **long window** is the rows just before, and plays the reference.
# Each comparison of the two is a **look**. It gives every column a {term}`severity` score from 0
# to 1, and we follow the largest, since one broken column is enough to break a model.

# %%
monitor = Monitor(short=short, long=4 * short)
looks = monitor.update(rows)
log = monitor.log

# %% [markdown]
# We handed over all the rows at once. In service they would come in batches, or singly through
# `monitor.add(row)`, and the log would be the same. The monitor looked every {{ short:, }} rows.


# %% tags=["hide-input"]
def plot_scores(log, ax):
    at = stream.times.iloc[log.row - 1]
    ax.plot(at, log.score, ".-", color=BLACK, linewidth=1.5, label="Score")
    ax.plot(at, log.high, color=PINK, linestyle="--", label="Retrain")
    ax.plot(at, log.low, color=GREEN, linestyle=":", label="Update")
    ax.set(xlabel=at.name, ylabel="Largest score", ylim=(0, None))


fig, ax = figure()
plot_scores(log, ax)
fig.legend(loc="outside upper center", ncols=3)
show(fig, "The score at each look, and the paper's two thresholds for action.")

# %% [markdown]
# The paper ties an action to each level, in three **tiers**: nothing at first, a small update of
# the model from a score of 0.05, and retraining from 0.1. That would mean retraining at
# {{ say.of((log.tier == "retrain").sum(), len(log), "look") }}. Before acting on that, we should
# know how often chance alone would do the same.

# %% [markdown] tags=["original-data"]
# ## Looking again and again
#
# The obvious guard is a test at the 5% level at each look. Let us try that on 1,000 streams that
# never change, with 100 looks at each. For now the test compares only the two windows' means.


# %% tags=["original-data"]
def p_values(values, short=50):
    """One for each look at each column, against the 4 windows before it."""
    cuts = range(4 * short, len(values), short)
    windows = [(values[t - 4 * short : t], values[t : t + short]) for t in cuts]
    return np.array([stats.ttest_ind(*both).pvalue for both in windows])


p = p_values(unchanged("normal", 5200, columns=1000))
each_look = np.maximum.accumulate(p < 0.05).mean(axis=1)

# %% [markdown] tags=["original-data"]
# By the last look, {{ each_look[-1]:.0% }} of the streams have raised a false alarm. This is
# {doc}`multiple testing <primer>` again, with looks in place of columns.
#
# The repair is to treat the 5% as a budget for the monitor's whole life, and to give each look a
# share of it. This is called **alpha spending** {cite:p}`lan1983`. The shares must add up to 1
# however many looks there are, so they have to shrink. We give look $k$ the share
#
# $$s_k = \frac{\ln 10}{\ln (k + 9)} - \frac{\ln 10}{\ln (k + 10)}.$$
#
# The first fraction of $s_1$ is 1, and each later fraction cancels one before it, so the total
# can never pass 1. These shares shrink slowly, which leaves something for a change that comes
# late.

# %% tags=["original-data"]
k = np.arange(1, len(p) + 1)
shares = np.log(10) / np.log(k + 9) - np.log(10) / np.log(k + 10)
assert np.allclose(shares, [share_of_alpha(look) for look in k])

levels = 0.05 * shares[:, None]
shared = np.maximum.accumulate(p < levels).mean(axis=1)

# %% tags=["original-data", "hide-input"]
fig, ax = figure()
ax.plot(k, 100 * each_look, "--", color=PINK, label="5% at each look")
ax.plot(k, 100 * shared, color=GREEN, label="5% shared out")
ax.set(xlabel="Looks", ylabel="Streams with a false alarm (%)")
ax.legend()
show(fig, "Testing at 5% each time makes a false alarm all but certain.")

# %% [markdown] tags=["original-data"]
# Now {{ shared[-1]:.1% }} of the streams raise one. The first look needs a p-value under
# {{ levels[0, 0]:.4f }}, and the hundredth needs one under {{ levels[-1, 0]:.5f }}. That is less
# harsh than it seems, because p-values fall very fast as a change grows.
#
# `Monitor` spends its budget in this way, with a test that sees more than the mean. It cuts each
# column at nine quantiles of the long window, and asks whether the share of rows below any cut,
# or the share that is missing, differs between the windows.
#
# ## Rows with memory
#
# There is a second trap. A test assumes that each row is fresh evidence, but in most streams a
# row resembles the one before. They are autocorrelated, like {doc}`London's prices <london>`.
# Neither stream below ever changes its distribution.

# %% tags=["original-data"]
fresh = unchanged("normal", 1000)
sticky = unchanged("autocorrelated", 1000)

# %% tags=["hide-input", "original-data"]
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

# %% [markdown] tags=["original-data"]
# In the lower stream, a window holds only a handful of separate excursions, so two windows differ
# more than their size suggests. We can measure by how much. Among independent rows with variance
# $\sigma^2$, the mean of a block of $b$ rows has variance $\sigma^2 / b$. So the **inflation**
#
# $$f = \frac{\text{variance of the blocks' means}}{\sigma^2 / b}$$
#
# says how many of our rows are worth one independent row.

# %% tags=["original-data"]
long_run = unchanged("autocorrelated", 20_000)
blocks = long_run.reshape(-1, 200)
inflation = blocks.mean(axis=1).var() / (long_run.var() / 200)

watcher = Monitor(short=500)
watcher.update(long_run)
factor = watcher.dependence.inflation[0, 0]

# %% tags=["remove-input", "original-data"]
false_alarms = store.load("monitor_false_alarms.csv")
false_alarms = false_alarms.groupby(["short", "noise"], sort=False).mean()
usual, too_short = false_alarms.loc[500], false_alarms.loc[100].iloc[0]
settings = store.provenance("monitor_false_alarms.csv")["settings"]

# %% [markdown] tags=["original-data"]
# In this stream it takes about {{ inflation:.0f }} rows to give the evidence of one independent
# row. The monitor makes the same estimate for its counts as it goes, and gets {{ factor:.0f }}.
# It divides its test statistic by that.
#
# So this is the monitor's promise: **on an unchanged stream, the chance that it ever raises an
# alarm is at most about 5%**, provided that the dependence dies out within a short window.
#
# To check, we ran {{ settings["streams"] }} unchanged streams of each of {{ len(usual) }}
# kinds, each with {{ settings["columns"] }} columns and {{ settings["windows"] }} short windows
# of 500 rows. The missing values come in outages of ten rows, and the volatile stream has calm
# and wild spells. The first seven kinds guided the monitor's design, with other random numbers.

# %% tags=["hide-input", "original-data"]
rules = {
    "paper": "Score of 0.05",
    "each look": "5% a look",
    "independent": "5% shared",
    "monitor": "Monitor",
}
shown = 100 * usual[list(rules)].rename(columns=rules).rename_axis("Stream")
table(
    shown.map("{:.1f}".format),
    caption="Unchanged streams with a false alarm (%). The rules are: a score above 0.05, a 5% test at each look, alpha spending, and both repairs.",
)

# %% [markdown] tags=["original-data"]
# Sharing out the 5% is enough for independent rows, but not for dependent ones. With both
# repairs, the highest rate is {{ usual.monitor.max():.1% }}, on the stream called
# "{{ usual.monitor.idxmax() }}". Sampling moves a rate of 5% by about
# {{ 200 * (0.05 * 0.95 / settings["streams"]) ** 0.5:.0f }} points either way.
#
# The condition in the promise matters. The slow wander is noise around a mean that takes a few
# hundred rows to forget where it was. With a short window of only 100 rows, the monitor raised an
# alarm in {{ too_short.monitor:.0% }} of streams. Choose a short window longer than any swing
# that you regard as normal. The reverse holds too: a trend that has been there from the first row
# looks like dependence, and may never raise an alarm.

# %% [markdown]
# ## From alarm to action
#
# The monitor raises an **alarm** only if the two windows differ by more than chance, allowing for
# the number of looks and for rows that resemble their neighbours. Its log keeps the paper's
# `tier`, which follows the score alone, and an `action`. That needs an alarm, and goes by the
# size of the change in the columns that raised it, with chance taken out. After an alarm, the
# monitor compares only with rows from that window on. So one change raises one alarm, or two if
# it begins late in a window.
#
# A window that differs is also checked for the marks of a fault. That catches a dead sensor even
# in a column whose rows are too alike for the test to judge, and the action is then `check-data`.

# %%
alarms = log[log.alarm]

# %% tags=["hide-input", "answer"]
fig, ax = figure()
plot_scores(log, ax)
at = stream.times.iloc[alarms.row - 1]
ax.scatter(at, alarms.score, s=70, color=ORANGE, zorder=3, label="Alarm")
fig.legend(loc="outside upper center", ncols=4)
show(fig, "The largest score at each look, and the looks that raised an alarm.")
if len(alarms):
    first = alarms[["column", "score", "action"]].head(12)
    first = first.replace({"action": {"nothing": "note it: real, but small"}})
    first.index = [words.when(stream.times, row - 1) for row in alarms.row[:12]]
    table(first.rename(columns=str.capitalize).rename_axis("When"))

# %% [markdown]
# The monitor raises an alarm at {{ say.of(len(alarms), len(log), "look") }}.

# %% [markdown] tags=["original-data"]
# The Victorian columns come alive in the last rows of one window and fill the next, which
# accounts for the alarms there. The log cannot say what caused any other. Most other high scores
# pass without an alarm, because this market differs that much from one fortnight to the next all
# the time.
#
# The paper also suggests that the thresholds might adapt to past scores. With `adapt=True`, once
# there have been 20 looks, they rise to the 80th and 95th percentiles of recent scores.

# %% tags=["remove-input", "original-data"]
delays = store.load("monitor_delays.csv")
detectors = delays.groupby("detector", sort=False).first()
waits = delays.pivot_table("delay", "change", "detector", sort=False)
study = store.provenance("monitor_delays.csv")["settings"]

# %% [markdown] tags=["original-data"]
# ## How soon?
#
# A monitor that never raised an alarm would keep its promise too, so we must also measure its
# delay. We compare it with two detectors from River (version {{ study["river"] }}): {doc}`ADWIN
# <classics>`, and KSWIN, which runs a KS test at every row.
#
# Delays are comparable only at equal false alarms. So we gave each detector the most sensitive
# setting that raised an alarm on at most 5% of {{ study["streams"] }} unchanged normal streams of
# 2,500 rows. "Tuned" is our monitor set in the same way, which gives up its lifelong promise. Our
# monitor and KSWIN compare the last 100 rows with the 900 before, and ours looks every 20 rows.

# %% tags=["hide-input", "original-data"]
names = {"monitor": "Monitor", "monitor, tuned": "Tuned"}
cells = waits.map(lambda wait: f"{wait:.0f}" if wait < np.inf else "missed")
cells.loc["false alarms"] = detectors.false_alarms.map("{:.0%}".format)
cells.loc["if autocorrelated"] = detectors.autocorrelated.map("{:.0%}".format)
table(
    cells.rename(columns=names).rename_axis("Change"),
    caption=f"Median delay in rows over {study['repeats']} changes to noise "
    "of standard deviation 1. Missed: most were not found within 1,000 rows.",
)

# %% [markdown] tags=["original-data"]
# ADWIN is the quickest on
# {{ say.of((waits.filter(like="mean", axis=0).idxmin(axis=1) == "ADWIN").sum(), 4, "change") }}
# of the mean. That is what it was built for, and by trying windows of every length it finds small
# changes that our fixed window misses. If you watch the mean of independent values, use it.
#
# The tuned monitor is the quickest on
# {{ say.of((waits.filter(like="spread", axis=0).idxmin(axis=1) == "monitor, tuned").sum(), 2, "change") }}
# of spread.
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
# summaries, and that is what `Monitor` does unless told `exact=True`. Each stretch of new rows is
# sorted and cut into cells, at 512 even ranks and on a grid finer than the score's bins. One
# value and one count stand for each cell. When a stretch grows too old its summary is dropped
# whole, so errors cannot build up.

# %% tags=["hide-input", "original-data"]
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

# %% [markdown] tags=["original-data"]
# We compared the two versions on {{ errors.column.nunique() }} awkward kinds of column, with
# sudden jumps, heavy tails, counts, gaps and infinities. The largest difference in any score was
# {{ errors.error.max():.4f }}. The saving depends on the stretches being long: up to 1,024 rows
# they are kept as they are, and heavy tails need more cells than light ones.

# %% [markdown] tags=["original-data", "answer"]
# To know, compare the newest rows with those just before, and guard against two traps. A test at
# 5% that is repeated a hundred times raises a false alarm on {{ each_look[-1]:.0% }} of unchanged
# streams, and rows that resemble their neighbours make it worse. With both repaired, our monitor
# raises an alarm at {{ say.of(len(alarms), len(log), "look") }} at a real electricity market,
# where the paper's thresholds would retrain at {{ (log.tier == "retrain").sum() }}.

# %% tags=["own-data", "remove-input"]
sizes = pd.DataFrame(
    [look.scores for look in looks if look.alarm], columns=rows.columns
)
largest = sizes.max().astype(float).loc[lambda s: s >= 0.1].nlargest(5).index

# %% [markdown] tags=["own-data", "answer"]
# {{ f"Yes. There was an alarm at {say.of(len(alarms), len(log), 'look')}, first at {say.when(stream.times, alarms.row.iloc[0] - 1)}. The evidence was strongest in {say.names(alarms.column.unique())}." if len(alarms) else f"No change was found in {say.names(rows.columns)}, in {say.count(len(log), 'look')}." }}
# {{ f"At the alarms, the largest scores were in {say.names(largest)}." if len(largest) else "" }}
# Each look compares the latest {{ short:, }} rows with the {{ 4 * short:, }} before them, so the
# first {{ 4 * short:, }} rows are not judged, and a small or slow change can pass unseen.

# %% [markdown]
# ## Summary
#
# - A monitor compares a short window with the long one before it, again and again. On the
#   electricity market, ours raised {{ say.count(len(alarms), "alarm") }}.
# - A fixed threshold or a 5% test at each look will raise false alarms. Share one budget among
#   all the looks, and discount rows that depend on each other.
# - The short window sets what can be seen: a small change needs more rows in it, and any swing
#   that outlasts it counts as a change.
# - An alarm says that the features have changed. Whether that matters is the {doc}`next question
#   <harm>`.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **Why not divide the 5% equally among the looks, as Bonferroni would?**
# - [x] We do not know how many looks there will be. // Equal shares need a last look, and a
#   monitor has none.
# - [ ] The looks are not independent. // Bonferroni's correction holds whether or not they are.
# - [ ] Early changes matter more. // They may not. The shares shrink only because they must add
#   up to 1.

# %% [markdown] tags=["quiz"]
# **A column has an inflation of 20. What is a window of 1,000 of its rows worth?**
# - [ ] 20,000 independent rows // Memory makes rows repeat each other, so it takes evidence away.
# - [x] 50 independent rows // It takes 20 of these rows to give the evidence of one.
# - [ ] 1,000 rows, with 20 times the variance in each // Each value is as variable as ever. It is
#   their mean that varies more.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Judge: trust every row.** Watch the electricity stream with `independent=True`, which skips
# the allowance for dependence. At how many looks is there an alarm? Then shuffle the rows and try
# again. If the shuffled stream is quiet, does that show that the first alarms were real changes?

# %% tags=["solution"]
shuffled = rows.sample(frac=1, random_state=0)
for name, order in ("In order", rows), ("Shuffled", shuffled):
    found = Monitor(short, independent=True).update(order)
    print(name, sum(look.alarm for look in found), "of", len(found))

# %% [markdown] tags=["solution"]
# Shuffling removes the dependence and the real changes together. So a quiet shuffled stream does
# not show that the alarms on the ordered one were real changes.

# %% [markdown] tags=["exercise"]
# **Predict: a small change.** Make 60,000 independent normal rows and add 0.15 to the last
# 10,000. Which of the short windows 200, 1,000 and 5,000 will raise an alarm, and how long after
# the change?

# %% tags=["solution"]
values = unchanged("normal", 60_000)
values[50_000:] += 0.15
for size in 200, 1000, 5000:
    found = [look.row for look in Monitor(size).update(values) if look.alarm]
    print(size, f"after {found[0] - 50_000:,} rows" if found else "never")

# %% [markdown] tags=["solution"]
# A window too short to see a change does not see it later either, because the long window soon
# fills with changed rows and the change becomes the new normal.

# %% [markdown] tags=["exercise"]
# **Code: repair the test by hand.** Run `p_values` on 200 autocorrelated streams, and count the
# false alarms at the shared `levels`. Then turn each p-value into a normal score, divide that by
# the square root of `inflation`, and count again.

# %% tags=["solution"]
naive = p_values(unchanged("autocorrelated", 5200, columns=200))
z = stats.norm.isf(naive / 2) / np.sqrt(inflation)
repaired = 2 * stats.norm.sf(z)

# %% [markdown] tags=["solution"]
# False alarms fall from {{ (naive < levels).any(axis=0).mean():.0% }} of the streams to
# {{ (repaired < levels).any(axis=0).mean():.0% }}.

# %% [markdown]
# ## Further reading
#
# Alpha spending comes from clinical trials {cite:p}`lan1983`. {cite:t}`ramdas2023` survey newer
# tests that stay valid however often you look.
