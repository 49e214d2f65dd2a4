# ---
# jupyter:
#   sources: [insects]
# ---

# %% [markdown]
# # When should we retrain?
#
# A model left alone goes stale. A model retrained at every chance stays fresh, and runs up a
# bill. A **policy** is a rule that decides, each time new rows arrive, what to do about them. The
# best that we have found is a plain one: retrain on a schedule, and in between let a very small
# model correct the large one's recent mistakes.
#
# **You will learn**
#
# - how to test a policy by replaying a stream, without letting it see the future;
# - what the severity paper's three tiers save, and where they save nothing;
# - what a perfect choice of moments would gain;
# - how to build the correction, and when it is not worth its time.

# %% tags=["parameters"]
path = None  # your own labelled table; None reads the insects stream
target_column = None  # the class or amount; needed with your own table
time_column = None  # gives the order of the rows; None keeps the file's order
ignore_columns = []  # columns the model must not use
model_name = "linear"  # or "forest" or "boosting"
window_rows = 500  # rows in a window, at most a twelfth of the table
label_delay = 0  # how many windows late the labels arrive

# %%
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import analysis

# %% tags=["hide-input"]
from analysis.experiments import store
from analysis.experiments.methods import policy_study as study
from analysis.experiments.methods.problems import STREAMS, make_model
from analysis.experiments.replay import replay_each
from analysis.publishing import ledger
from analysis.publishing.display import (
    BLACK,
    GREEN,
    GREY,
    PINK,
    SKY,
    YELLOW,
    figure,
    show,
    slider,
    table,
)

stream = study.chapter_stream(
    path, target_column, time_column, ignore_columns, amounts=True
)
X, y, amounts = stream.features, stream.labels, study.are_amounts(stream.labels)
window = min(window_rows, len(y) // 12)
model = make_pipeline(
    SimpleImputer(keep_empty_features=True),
    make_model(model_name, amount=amounts),
)
names = [
    "never",
    "always",
    "every-2",
    "every-3",
    "every-4",
    "every-6",
    "paper",
    "default",
]
runs = replay_each(X, y, model, names, window=window, delay=label_delay)
results = study.against_always(study.summary(runs))
best = results.seconds[
    results.accuracy >= results.accuracy.max() - 0.01
].idxmin()

# %% [markdown] tags=["own-data"]
# ## The answer for your table
#
# Use the policy **{{ best }}**. Of those within a point of the highest accuracy, it takes the least
# time: {{ results.share[best]:.0% }} of that of always retraining. The policies are explained below.

# %% tags=["own-data", "remove-input"]
shown = results.assign(
    accuracy=100 * results.accuracy, share=100 * results.share
)
shown = shown[["accuracy", "share"]].set_axis(
    ["Accuracy (%)", "Time (% of always)"], axis=1
)
table(
    shown.sort_values("Accuracy (%)", ascending=False).rename_axis("Policy"),
    digits=1,
)

# %% [markdown] tags=["original-data"]
# We return to the insect sensor of {doc}`an earlier chapter <harm>`, where the temperature and the
# mix of insects both change {cite:p}`souza2020`.

# %% [markdown]
# ## Replaying a stream
#
# We cut the stream's {{ len(y):, }} rows into windows of {{ window:, }}, and train on the first
# two. {{ stream.notes }} From then on, the features of each window arrive and the model predicts.
# Only afterwards are that window's labels handed over. Retraining uses the last eight labelled
# windows, which we call the **history**. The simplest policy is a **fixed schedule**, which retrains
# after every so many windows.


# %%
def on_schedule(every):
    """Each window's rows, with the model that serves them."""
    for turn, start in enumerate(range(2 * window, len(y), window)):
        if turn % every == 0:
            history = slice(max(start - 8 * window, 0), start)
            fitted = clone(model).fit(X[history], y[history])
        yield slice(start, start + window), fitted


# %% tags=["original-data"]
served = list(on_schedule(4))
said = np.concatenate([fitted.predict(X[rows]) for rows, fitted in served])
library = analysis.replay(X, y, model, "every-4", window=window)
print(
    f"By hand: {np.mean(said == y[2 * window :]):.1%}. By replay: {library.accuracy:.1%}."
)

# %% [markdown]
# `replay` runs this loop for any policy. It also keeps a few old rows of any class that has gone
# quiet, so that the model does not forget it. **Accuracy** is the share of classes that are right.
# For an amount it is the share of the error that the model saves, compared with guessing the median.


# %% tags=["hide-input"]
def plot_accuracy(colours, caption):
    fig, ax = figure()
    for name, colour in colours.items():
        log = runs[name].log
        ax.plot(log.row, 100 * log.accuracy, color=colour, label=name)
    ax.set(xlabel="Row", ylabel="Accuracy (%)")
    fig.legend(loc="outside upper center", ncols=3)
    show(fig, caption)


plot_accuracy(
    {"never": GREY, "always": BLACK, "every-4": SKY},
    "Accuracy when we retrain never, always, or at every fourth window.",
)

# %% [markdown]
# Never retraining has an accuracy of {{ results.accuracy["never"]:.1% }}, always retraining
# {{ results.accuracy["always"]:.1% }}, and every fourth window {{ results.accuracy["every-4"]:.1% }}.
# A schedule needs no monitoring and cannot be fooled, so a cleverer policy has to beat the schedule
# *that takes as long*. We count processor time, with all the monitoring and predicting included,
# because that is what is paid for.
#
# ## Retrain when the data have drifted?
#
# The obvious improvement is to choose better moments. {cite:t}`shakhovska2025` propose to act on the
# {doc}`severity score <measuring>` of each new window against the history: do nothing below 0.05,
# make a small **incremental update** up to 0.1, and retrain above that. They never run this policy,
# and leave two choices to us. For the table's score we average over the columns. For an update we
# fit a copy of the model to the newest window alone, and average its forecasts with the old ones.

# %%
table(runs["paper"].log.action.value_counts().rename("windows"))

# %% tags=["original-data", "remove-input"]
everything = study.compared(store.load("policies.csv"))
usual = everything[everything.stream.isin(STREAMS)]
tiers = usual[usual.policy == "paper"]
held = study.held_out()
means = held.groupby("policy", sort=False).mean(numeric_only=True)

# %% [markdown]
# Here these three tiers, which we call `paper`, reach {{ results.accuracy["paper"]:.1% }}.

# %% [markdown] tags=["original-data"]
# We also replayed four public streams (gas, electricity, NOAA weather and insects), each with a
# linear model, a forest and boosted trees. On average the tiers stand at {{ tiers.gap.mean():+.1f }}
# points of accuracy against always retraining, in {{ tiers.share.mean():.0% }} of its time. The
# saving is an accident of where a stream's scores fall, and on gas the time is
# {{ tiers.share[tiers.stream == "gas"].mean():.0% }}. A score computed from features also cannot
# see {doc}`hidden shift <five-shifts>` at all.

# %% tags=["remove-input", "original-data"]
claims = ledger.rows("retraining")[["Ours", "Why"]]
table(claims, caption="The paper's statements, checked.")

# %% [markdown] tags=["original-data"]
# Would a better trigger help? We can find the limit by cheating. Once a stream is over, we can work
# out the best moments for a given number of retrainings {cite:p}`mahadevan2024`. No real trigger can
# beat this **hindsight optimum**. On the streams that we test below, retraining at every fourth
# window stands at {{ means.gap["every-4"]:+.1f }} points against always retraining, and the same
# number of retrainings at perfect moments stands at {{ means.gap["hindsight"]:+.1f }}. So the
# moments matter, but real triggers do not find them. On those streams the three tiers stand at
# {{ means.gap["paper"]:+.1f }}, and retraining when accuracy falls stands at
# {{ means.gap["error-triggered"]:+.1f }}, though both take longer than that schedule.

# %% [markdown]
# ## Learn from the latest mistakes
#
# So we keep the schedule, and use the new labels in another way. Write $f(x)$ for the large model's
# forecast for a row $x$, and $y$ for the perfect forecast. For classes, that is 1 for the right
# class and 0 for the others. The model's **mistake** is $y - f(x)$. We fit a small, quick model $g$
# to the latest mistakes, and serve
#
# $$f(x) + w \, g(x),$$
#
# where $w$ is a weight between 0 and 1. If the mistakes are pure noise, $g$ is near zero. If the
# world has moved since the last retraining, the mistakes have a pattern, and $g$ picks it up.

# %% tags=["original-data"]
ideal = pd.get_dummies(y).astype(float)
small = make_pipeline(StandardScaler(), Ridge(100))
corrected = []
for turn, (rows, fitted) in enumerate(served):
    forecast = pd.DataFrame(
        fitted.predict_proba(X[rows]), columns=fitted.classes_
    )
    forecast = forecast.reindex(columns=ideal.columns, fill_value=0).to_numpy()
    inputs = np.hstack([X[rows], forecast])
    expected = small.predict(inputs) if turn else 0
    corrected.extend(ideal.columns[(forecast + expected).argmax(axis=1)])
    small.fit(inputs, ideal[rows] - forecast)  # only now do the labels arrive

print(f"Corrected: {np.mean(corrected == y[2 * window :]):.1%}")

# %% [markdown] tags=["original-data"]
# That is a straight-line model of one window's mistakes, with a weight of 1.

# %% [markdown]
# Our policy, `default`, retrains at every fourth window. Its small model is a ridge regression on
# the last three windows, with some terms that let it bend. It also chooses the weight by its own
# record. If $g_i$ are the corrections that it lately proposed and $m_i$ the mistakes that were
# really made, the weight is the slope of one on the other, kept between 0 and 1:
#
# $$w = \frac{\sum_i g_i m_i}{\sum_i g_i^2}.$$
#
# A correction that has not been helping therefore fades out.

# %% tags=["hide-input"]
plot_accuracy(
    {"always": BLACK, "every-4": SKY, "default": GREEN},
    "The same schedule with and without the correction.",
)

# %% [markdown]
# It reaches {{ results.accuracy["default"]:.1% }}, against {{ results.accuracy["every-4"]:.1% }} for
# the schedule alone and {{ results.accuracy["always"]:.1% }} for always retraining.

# %% [markdown] tags=["original-data"]
# How can a cheaper policy be *more* accurate than always retraining? This stream moves quickly, so
# most of the history is out of date. Retraining treats all of it alike, while the correction heeds
# the newest rows.
#
# ## On streams that we had not tried
#
# We designed the policy on seven streams, and then ran it once on eight
# others: bicycle rentals, wages, salaries, house sales, train riders, employment and tests for
# covid. Half have classes and half have amounts. The models are scikit-learn's forest and boosted
# trees, each of 100 trees. Besides the schedules there are three more rivals:
#
# - `error-triggered` retrains when accuracy has fallen by 5 points;
# - `always-incremental` makes an update at every window, and never retrains;
# - `short-memory` retrains at every window, on only the newest 30% of the history.

# %% tags=["original-data", "hide-input"]
marks = {
    "default": ("*", GREEN, 17),
    "hindsight": ("o", BLACK, 7),
    "paper": ("s", PINK, 8),
    "always-incremental": ("^", SKY, 9),
    "short-memory": ("v", BLACK, 8),
    "error-triggered": ("P", YELLOW, 9),
}
views = {"all eight streams": means} | {
    name: rows.groupby("policy").mean(numeric_only=True)
    for name, rows in held.groupby("stream", sort=False)
}


def frontier(view):
    rows = views[view]
    fig, ax = figure(height=4.4)
    line = rows[rows.index.str.match("always$|every")].sort_values("share")
    ax.plot(100 * line.share, line.gap, ".-", color=GREY, label="schedules")
    for name, (shape, colour, size) in marks.items():
        point = 100 * rows.share[name], rows.gap[name]
        ax.plot(*point, shape, label=name, color=colour, markersize=size)
    ax.set(xlim=(0, None), xlabel="Time (% of always retraining)", title=view)
    ax.set_ylabel("Accuracy against always (points)")
    fig.legend(loc="outside lower center", ncols=3)
    return fig


slider(
    frontier,
    views,
    label="Stream",
    caption="A policy is worth its trouble only if it lies above the line of the schedules.",
)

# %% tags=["original-data", "remove-input"]
ours = held[held.policy == "default"]
worst = ours.loc[ours.gap.idxmin()]
late = study.held_out("policies_late.csv").query("policy == 'default'")
quick = everything.query("policy == 'default' and model == 'linear'")
design = (
    everything.query("policy == 'default' and model != 'linear'")
    .groupby("stream")
    .mean(numeric_only=True)
)
power = everything.query("stream == 'electricity' and policy == 'default'")
shown = ours.assign(share=100 * ours.share).groupby("stream", sort=False)
shown = shown[["share", "gap", "edge"]].mean().rename_axis("Stream")
table(
    shown.set_axis(["Time (%)", "Against always", "Against schedule"], axis=1),
    digits=1,
    caption="Our policy's time as a share of always retraining, and its lead in points over that "
    "and over the best schedule that takes no longer. Each row is the mean of two models.",
)

# %% [markdown] tags=["original-data"]
# On average it takes {{ ours.share.mean():.0% }} of the time of always retraining, and stands at
# {{ ours.gap.mean():+.1f }} points against it ({{ ours.gap.median():+.1f }} in the middle case). Against the best schedule of equal time it stands at
# {{ ours.edge.mean():+.1f }}, and is ahead in {{ (ours.edge > 0).sum() }} of the {{ len(ours) }}
# cases. Its weakest is {{ worst.stream }} with {{ worst.model }}, at {{ worst.gap:+.1f }} points
# against always retraining. With labels two windows late for every policy, its average is
# {{ late.gap.mean():+.1f }}.
#
# Three warnings go with this.
#
# - **A quick model needs no policy.** With a linear model ours takes {{ quick.share.mean():.0% }} of
#   the time of always retraining. Use it there only if it is more accurate.
# - **Sudden changes in the mix of classes defeat it**, because the last mistakes then say little of
#   the next. On the gas sensors, one of our design streams, it stands at
#   {{ design.gap["gas"]:+.1f }} points against always retraining.
# - **Check the plainest forecast first.** On the electricity stream, repeating the previous row's
#   label is right {{ power.previous_label.mean():.0% }} of the time, and our policy
#   {{ power.accuracy.mean():.0% }}. That forecast needs each label at once, which our replay does
#   not allow, but where labels are that quick it is the one to beat.
#
# ## What should I do this week?
#
# The policy needs only a log of what the model said and what happened, so you can ask it without a
# replay. Here is such a log for ten windows, in which the last has no labels yet.

# %% tags=["original-data"]
frozen, rows = served[-10][1], slice(served[-10][0].start, None)
chances = pd.DataFrame(frozen.predict_proba(X[rows]), X[rows].index)
chances.columns = [f"chance of {kind}" for kind in frozen.classes_]
log = X[rows].join(chances).assign(week=X[rows].index // window)
log["insect"] = pd.Series(y).where(log.week < log.week.max())
analysis.next_step(log, target="insect", score=list(chances), time="week")

# %% [markdown] tags=["original-data"]
# The result's `scores` hold the corrected probabilities for the rows that await their labels.

# %% [markdown]
# ## Summary
#
# - Retrain on a schedule, and correct the model in between by its latest mistakes. If the model is
#   quick to fit, simply retrain it every time.
# - Judge a policy by replay and by measured time, against the schedule that takes as long.
# - Thresholds on severity save work on some streams and none on others, and are blind to a change
#   that leaves the features alone.
# - Give a correction only the weight that its record has earned.

# %% [markdown] tags=["original-data"]
# That answers the last of our questions. {doc}`The next chapter <your-data>` asks them all of your
# own files, with one command.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict.** Shuffle the stream's rows, so that nothing drifts. Will the correction still help?
# Replay `"every-4"` and `"default"` to see.

# %% tags=["solution"]
order = np.random.default_rng(0).permutation(len(y))[:10_000]
for policy in "every-4", "default":
    still = analysis.replay(X.iloc[order], y[order], model, policy)
    print(f"{policy}: {still.accuracy:.1%}")

# %% [markdown] tags=["solution"]
# With no drift there is little to correct. Any gain that is left comes from the correction's curved
# terms, which a linear model lacks.

# %% [markdown] tags=["exercise"]
# **Code.** `analysis.Default(budget=0.1)` retrains at every tenth window. How much accuracy does
# that lose?

# %% tags=["solution"]
thrifty = analysis.replay(X, y, model, analysis.Default(budget=0.1))
print(f"{runs['default'].accuracy:.1%} becomes {thrifty.accuracy:.1%}")

# %% [markdown] tags=["exercise"]
# **Judge.** Your labels are four windows late. You have time either to adopt our policy or to get
# the labels at once. Which should you choose?

# %% tags=["solution"]
slow = analysis.replay(X, y, model, "default", delay=4)
print(f"Our policy, late labels: {slow.accuracy:.1%}")
print(f"A schedule, prompt labels: {runs['every-4'].accuracy:.1%}")

# %% [markdown] tags=["solution"]
# The correction lives on recent mistakes, and late labels are not recent. On a stream that moves
# this fast, quicker labels can be worth more than a cleverer policy.
