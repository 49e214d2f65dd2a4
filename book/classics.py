# ---
# jupyter:
#   sources: [flights]
#   needs: [value_column]
#   infers: [time_column]
# ---

# %% [markdown] tags=["original-data"]
# # When did the errors start to rise?
#
# A model makes one prediction after another, and we soon learn whether each was wrong. That gives
# a **stream** of ones and zeros. If the rate of errors rises, we want an alarm as soon as
# possible, and otherwise we want none. Factories have asked this of their production lines since
# the 1950s, and four of the answers are in every course on drift.

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - how CUSUM adds up small pieces of evidence;
# - how Page–Hinkley, DDM and ADWIN do without knowing the old rate;
# - why all four raise false alarms on real streams.

# %% tags=["parameters"]
path = None  # your own table; None simulates a model's errors
value_column = None  # the numbers to watch; needed with your own table
time_column = None  # gives the order of the rows; None finds any dates

# %% [markdown] tags=["own-data"]
# # When did {{ value_column }} change?

# %%
import numpy as np
import pandas as pd

# %% tags=["hide-input"]
from driftbook.publishing.display import (
    BLACK,
    GREY,
    ORANGE,
    figure,
    show,
    table,
)
from driftbook.publishing.reruns import cases

# %% [markdown] tags=["original-data"]
# ## The obvious answer: a moving average
#
# We simulate 4,000 predictions. The first 2,000 are wrong one time in ten, and the others one
# time in five. The obvious monitor is the error rate in the last 50 rows, with an alarm when it
# passes 20%.

# %% tags=["original-data"]
rng = np.random.default_rng(0)


def errors(later=0.2):
    return (rng.random(4000) < np.repeat([0.1, later], 2000)).astype(float)


x, times = errors(), pd.Series(range(1, 4001), name="row")
average = pd.Series(x).rolling(50).mean()

# %% tags=["original-data", "hide-input"]
fig, ax = figure(height=2.8)
ax.plot(times, 100 * average, color=BLACK, lw=1)
ax.axhline(20, color=ORANGE, ls="--", lw=1.5, label="alarm")
ax.axvline(2000, color=GREY, ls=":", label="the change")
ax.set(xlabel="Row", ylabel="Errors in the last 50 (%)")
ax.legend(loc="upper left", ncols=2)
show(fig, "A short window is noisy on both sides of the change.")

# %% [markdown] tags=["original-data"]
# Before the change, the average is wrongly above the line on
# {{ say.count((average[:2000] > 0.2).sum(), "row") }}. After it, the average is above the line on
# only {{ (average[2000:] > 0.2).mean():.0% }} of the rows. A longer window would be steadier, but
# slower. We need a method that does not have to choose.

# %% tags=["own-data", "remove-input"]
x, times = cases.series(path, value_column, time_column)

# %% [markdown]
# ## CUSUM
#
# The **cumulative sum**, or CUSUM {cite:p}`page1954`, keeps a running total of how far each value
# $x_t$ lies above the old mean $\mu$:
#
# $$S_t = \max(0,\ S_{t-1} + x_t - \mu - \delta).$$
#
# The **slack** $\delta$ makes the total sink while nothing has changed, and the floor at 0 stops
# a long calm spell from counting against a later rise. After a rise of more than $\delta$, the
# total climbs. We raise an alarm when it passes a **threshold** $h$.
#
# We learn $\mu$ and the standard deviation from the first quarter of the stream. The slack is
# usually half of the rise that you want to catch, and ours is a sixth of a standard deviation. A
# longer stream has more chances of a false alarm, so we let the threshold grow with the logarithm
# of its length. We will measure what that gives.

# %%
mean, sd = x[: len(x) // 4].mean(), x[: len(x) // 4].std() or 1
slack, threshold = sd / 6, 5 * np.log(len(x)) * sd


def cusum(x, mean=mean):
    totals = [0]
    for value in x:
        totals.append(max(0, totals[-1] + value - mean - slack))
    return np.array(totals[1:])


def first(alarms):
    """The number of the first row with an alarm."""
    return alarms.argmax() + 1 if alarms.any() else np.nan


# %% [markdown]
# ## Page–Hinkley
#
# Often we do not know the old mean. The **Page–Hinkley** test {cite:p}`hinkley1971` uses the mean
# of all the values so far, $\bar x_t$, in its place. It is usually written without the floor, as
# a total $m_t$ and its height above its own lowest point:
#
# $$m_t = \sum_{i \le t} (x_i - \bar x_i - \delta), \qquad PH_t = m_t - \min_{i \le t} m_i.$$


# %%
def page_hinkley(x):
    so_far = x.cumsum() / np.arange(1, len(x) + 1)
    total = (x - so_far - slack).cumsum()
    return total - np.minimum.accumulate(total)


# %% tags=["original-data", "hide-input"]
fig, ax = figure(height=3)
ax.plot(times, cusum(x), color=BLACK, lw=1.5, label="CUSUM")
ax.plot(times, page_hinkley(x), color=GREY, lw=1.5, label="Page–Hinkley")
ax.axhline(threshold, color=ORANGE, ls="--", lw=1.5, label="alarm")
ax.set(xlabel="Row", ylabel="Total", xlim=(0, 3000), ylim=(0, 5 * threshold))
ax.legend()
show(
    fig,
    "Both totals stay near 0 until the change at row 2,000, and then climb.",
)

# %% [markdown] tags=["original-data"]
# ## DDM
#
# The **drift detection method**, or DDM {cite:p}`gama2004`, is made for errors that are 0 or 1.
# After $t$ rows the error rate so far is $p_t$, and its standard error is
# $s_t = \sqrt{p_t (1 - p_t) / t}$. DDM remembers the $p_{\min}$ and $s_{\min}$ of the moment when
# their sum was lowest. It raises an alarm when
#
# $$p_t + s_t > p_{\min} + 3\, s_{\min}.$$


# %% tags=["original-data"]
def ddm(x, warm_up=30):
    best_p = best_s = np.inf
    rates = x.cumsum() / np.arange(1, len(x) + 1)
    for t, p in enumerate(rates[warm_up:], warm_up + 1):
        s = np.sqrt(p * (1 - p) / t)
        if p + s <= best_p + best_s:
            best_p, best_s = p, s
        if p + s > best_p + 3 * best_s:
            return t
    return np.nan


# %% [markdown]
# ## ADWIN
#
# **Adaptive windowing**, or ADWIN {cite:p}`bifet2007`, tries every way to cut the $n$ values so
# far into an earlier part of $n_0$ and a later part of $n_1$. It raises an alarm if the two
# parts' means differ by more than
#
# $$\varepsilon = \sqrt{2 r \sigma^2 L} + \tfrac23 r L, \qquad r = \frac{1}{n_0} + \frac{1}{n_1}, \qquad L = \ln \frac{2 \ln n}{\alpha}.$$
#
# The values must lie between 0 and 1. Here $\sigma^2$ is their variance, and $\alpha$ is the
# chance of a false alarm at one look. So there is no window to choose. A large change shows in a
# short later part, and a small change in a long one. We look after every 32 rows.


# %%
def adwin(x, alpha=0.002):
    sums, squares = x.cumsum(), (x**2).cumsum()
    for n in range(32, len(x) + 1, 32):
        n0 = np.arange(5, n - 4, 1 + n // 2000)
        gap = sums[n0 - 1] / n0 - (sums[n - 1] - sums[n0 - 1]) / (n - n0)
        variance = max(0, squares[n - 1] / n - (sums[n - 1] / n) ** 2)
        r, log = 1 / n0 + 1 / (n - n0), np.log(2 * np.log(n) / alpha)
        if any(abs(gap) > np.sqrt(2 * r * variance * log) + 2 / 3 * r * log):
            return n
    return np.nan


# %% [markdown] tags=["original-data"]
# After an alarm, the full method drops the earlier part and goes on. It also stores old values in
# ever larger buckets, so that it needs little memory, and cuts only between buckets.
#
# ## Against River
#
# River {cite:p}`montiel2021` is the usual Python library for streams. It has three of the four.
# Its Page–Hinkley test slowly forgets old evidence, which we turn off with `alpha=1`. That
# setting has nothing to do with the $\alpha$ above.

# %% tags=["original-data"]
from river import drift

by_hand = {
    "CUSUM": lambda x: first(cusum(x) > threshold),
    "Page–Hinkley": lambda x: first(page_hinkley(x) > threshold),
    "DDM": ddm,
    "ADWIN": adwin,
}
in_river = {
    "Page–Hinkley": drift.PageHinkley(1, slack, threshold, alpha=1, mode="up"),
    "DDM": drift.binary.DDM(),
    "ADWIN": drift.ADWIN(),
}


# %% tags=["original-data"]
def fed(detector):
    for row, value in enumerate(x, 1):
        detector.update(value)
        if detector.drift_detected:
            return row


ours = pd.Series({name: method(x) for name, method in by_hand.items()})
theirs = pd.Series({name: fed(each) for name, each in in_river.items()})
assert all(ours[name] == theirs[name] for name in ("Page–Hinkley", "DDM"))
table(
    pd.DataFrame({"By hand": 1.0 * ours, "River": theirs}).loc[ours.index],
    caption="The row of the first alarm.",
)

# %% [markdown] tags=["original-data"]
# Page–Hinkley and DDM agree with River to the row. River's ADWIN cuts only between its buckets,
# so it can differ from ours. Here it
# {{ 'agrees too' if ours.ADWIN == theirs.ADWIN else f'differs by {abs(ours.ADWIN - theirs.ADWIN):.0f} rows' }}.
#
# One stream proves little, so we make 200. An alarm before the change is false. For the other
# streams we measure the **delay**, which is the number of rows from the change to the alarm.

# %% tags=["original-data"]
streams = [errors() for _ in range(200)]
rows = pd.DataFrame({k: map(method, streams) for k, method in by_hand.items()})
false, delay = (rows <= 2000).mean(), (rows[rows > 2000] - 2000).median()
table(
    pd.DataFrame({"False alarms (%)": 100 * false, "Median delay": delay}),
    digits=0,
)

# %% [markdown] tags=["original-data"]
# Read the two columns together, because any detector can be made quicker at the price of more
# false alarms. DDM's false alarms come early, when a lucky run of right answers has set its best
# rate too low.
#
# ## On a real stream
#
# All four assume that each row is independent of the last. Here is whether each flight left New
# York more than 15 minutes late. We cut the year into stretches of 2,000 flights, about two days
# each, and run the two detectors that need no settings of ours. Then we shuffle each stretch, and
# run them again.

# %% tags=["original-data"]
from analysis.datasets import load

flights = load("flights").dropna(subset="dep_delay").sort_values("time_hour")
late = (flights.dep_delay > 15).to_numpy(float)[:300_000].reshape(-1, 2000)
orders = {"In order": late, "Shuffled": rng.permuted(late, axis=1)}
fired = pd.DataFrame(
    {
        order: {
            k: np.mean([by_hand[k](s) > 0 for s in stretches])
            for k in ("DDM", "ADWIN")
        }
        for order, stretches in orders.items()
    }
)
table(100 * fired, digits=0, caption="Stretches with an alarm (%).")

# %% [markdown] tags=["original-data"]
# ADWIN fires in {{ fired["In order"].ADWIN:.0% }} of the real stretches, and in
# {{ fired.Shuffled.ADWIN:.0% }} of the shuffled ones. DDM fires on {{ fired.Shuffled.DDM:.0% }}
# even of those, for the reason above. ADWIN is not mistaken: delays build up through every
# afternoon and clear overnight. But nobody wants an alarm each day for that. {doc}`The next
# chapter <watching>` builds a monitor that allows for such ordinary swings.

# %% [markdown] tags=["original-data", "answer"]
# Add up the evidence row by row, and raise an alarm when the total is too large for chance. When
# an error rate doubles from 10% to 20%, CUSUM typically notices after {{ delay.CUSUM:.0f }} rows,
# with a false alarm on {{ false.CUSUM:.0% }} of streams. ADWIN, which needs no tuning, takes
# {{ delay.ADWIN:.0f }} rows, with {{ false.ADWIN:.0% }}. But these methods assume independent
# rows. On real flights, ADWIN raises an alarm in {{ fired["In order"].ADWIN:.0% }} of ordinary
# two-day stretches.

# %% [markdown] tags=["own-data"]
# CUSUM and Page–Hinkley look only for a rise, so we also run them on minus the values. All three
# methods take the rows to be independent.

# %% tags=["own-data"]
totals = {
    "CUSUM": np.maximum(cusum(x), cusum(-x, -mean)),
    "Page–Hinkley": np.maximum(page_hinkley(x), page_hinkley(-x)),
}
alarms = {name: first(total > threshold) for name, total in totals.items()}
alarms["ADWIN"] = adwin((x - x.min()) / (np.ptp(x) or 1))
alarms = pd.Series(alarms).dropna().sort_values()
memory = np.mean((x[1:] - x.mean()) * (x[:-1] - x.mean())) / (x.var() or 1)

# %% [markdown] tags=["own-data", "answer"]
# {{ f"The first alarm on {value_column} is from {alarms.index[0]}, at {say.when(times, alarms.iloc[0] - 1)}. In all there is an alarm from {say.of(len(alarms), 3, 'detector')}." if len(alarms) else f"None of three detectors finds a change in the mean of {value_column}, over {len(x):,} rows." }}
# {{ "An alarm comes some rows after the change that caused it." if len(alarms) else "" }}
# {{ f"Each value has a correlation of {memory:.2f} with the next. A lasting change can cause that, but so can ordinary swings, which these detectors mistake for changes." if len(alarms) and memory > 0.2 else "" }}

# %% tags=["own-data", "answer"]
window, step = max(20, len(x) // 40), 1 + len(x) // 1000
fig, ax = figure()
ax.plot(
    times[::step],
    pd.Series(x).rolling(window).mean()[::step],
    color=BLACK,
    lw=1.5,
)
for (name, row), line in zip(alarms.items(), ["-", "--", ":"], strict=False):
    ax.axvline(times[int(row) - 1], color=ORANGE, ls=line, lw=1.5, label=name)
ax.set(xlabel=times.name, ylabel=value_column)
if len(alarms):
    fig.legend(loc="outside upper center", ncols=3)
show(fig, f"The mean of the last {window:,} rows, with any first alarms.")

# %% [markdown]
# ## Summary
#
# - CUSUM adds up how far the values lie above a known mean. It found our rise after about
#   {{ delay.CUSUM:.0f }} rows.
# - Page–Hinkley does the same with the mean so far. DDM watches the error rate so far against its
#   best value. ADWIN tries every cut of the stream.
# - Compare delays only at equal false alarms.
# - All four take rows to be independent, so on a real stream they also report its ordinary
#   swings.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **Why is the CUSUM total not allowed below 0?**
# - [ ] Because an error rate cannot be negative // The total is not a rate, and without the floor
#   it would sink steadily.
# - [x] So that a long calm spell does not delay a later alarm // Otherwise a rise would first
#   have to pay back all that the total had sunk.
# - [ ] So that a run of good luck cannot later set off a false alarm // The floor keeps the total
#   nearer to the threshold, so it allows more of them.

# %% [markdown] tags=["quiz"]
# **You double the threshold. What happens?**
# - [x] False alarms become far rarer, and the delay about doubles. // The total climbs at a
#   steady rate after a change, but its chance of getting there by luck falls exponentially.
# - [ ] False alarms halve, and the delay is the same. // The total has twice as far to climb.
# - [ ] Small changes can no longer be found. // Any rise of more than the slack is still found in
#   the end.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict: a fall.** The error rate falls from 10% to 2%. Which of the four detectors will raise
# an alarm after row 2,000?

# %% tags=["solution"]
falling = [errors(later=0.02) for _ in range(40)]
after = {
    k: np.mean([method(s) > 2000 for s in falling])
    for k, method in by_hand.items()
}
table(100 * pd.Series(after, name="Streams (%)"), digits=0)

# %% [markdown] tags=["solution"]
# ADWIN looks at the size of the gap, and not at its sign. The others look only for a rise. A
# sudden fall in errors deserves an alarm too, since it can mean that the labels have leaked into
# the features.

# %% [markdown] tags=["exercise"]
# **Code: when did it start?** An alarm comes late. Estimate the start of the change as the last
# row before the alarm at which the CUSUM total was 0.

# %% tags=["solution"]
start = np.flatnonzero(cusum(x)[: int(ours.CUSUM)] == 0)[-1] + 1

# %% [markdown] tags=["solution"]
# The alarm came at row {{ ours.CUSUM:,.0f }}, and this estimate is row {{ start:, }}. The truth
# is row 2,000.

# %% [markdown] tags=["exercise"]
# **Judge: an old model.** A model has run well for 50,000 rows. Would you trust DDM to notice
# quickly if its errors now doubled? Compare its delay with that of CUSUM.

# %% tags=["solution"]
old_age = (rng.random(56_000) < np.repeat([0.1, 0.2], [50_000, 6000])).astype(
    float
)
print("DDM:", ddm(old_age, warm_up=49_000) - 50_000)
print("CUSUM:", first(cusum(old_age[50_000:]) > threshold))

# %% [markdown] tags=["solution"]
# DDM watches the rate over the model's whole life, and new rows move that less and less. Its
# delay grows with the model's age, and CUSUM's does not.

# %% [markdown]
# ## Further reading
#
# {cite:t}`gama2014` survey these detectors and the many that followed. {cite:t}`page1954` is
# short and still worth reading.
