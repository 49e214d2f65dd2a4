# ---
# jupyter:
#   sources: [insects]
#   needs: [target_column]
#   infers: [time_column]
# ---

# %% [markdown] tags=["original-data"]
# # When should we retrain?
#
# A model left alone goes stale. A model retrained at every chance stays fresh, and runs up a
# bill. A **policy** is a rule that decides, each time new rows arrive, what to do about them.
# Which policy gives the most accuracy for its time?

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - how to test a policy by replaying a stream, without letting it see the future;
# - what the severity paper's three tiers save, and where they save nothing;
# - what a perfect choice of moments would gain;
# - how to build the correction, and when it is not worth its time.

# %% tags=["parameters"]
path = None  # your own labelled table; None reads the insects stream
target_column = None  # the class or amount; needed with your own table
time_column = None  # gives the order of the rows; None finds any dates
ignore_columns = []  # columns the model must not use
model_name = "linear"  # or "forest" or "boosting"
window_rows = 500  # rows in a window, at most a twelfth of the table
label_delay = 0  # how many windows late the labels arrive

# %% [markdown] tags=["own-data"]
# # When should a model of {{ target_column or "the class" }} be retrained?

# %%
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import analysis
from analysis.adaptation.replay import replay_each

# %% tags=["hide-input"]
from analysis.studies import store
from driftbook.audit.methods import policy_study as study
from driftbook.audit.methods.problems import STREAMS, make_model
from driftbook.publishing.display import (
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
from driftbook.publishing.reruns import cases

stream = cases.stream(
    path, "insects", time_column, ignore_columns, target_column, amounts=True
)
X, y = stream.features, stream.labels
window = min(window_rows, len(y) // 12)
learner = make_model(model_name, amount=cases.are_amounts(y))
model = make_pipeline(SimpleImputer(keep_empty_features=True), learner)

# %% [markdown] tags=["original-data"]
# We return to the insect sensor of {doc}`an earlier chapter <harm>`, where the temperature and
# the mix of insects both change {cite:p}`souza2020`.

# %% [markdown]
# ## Replaying a stream
#
# We cut the stream's {{ len(y):, }} rows into windows of {{ window:, }}, and train on the first
# two. {{ stream.notes }} From then on, the features of each window arrive and the model predicts.
# Only afterwards are that window's labels handed over. Retraining uses the last eight labelled
# windows, which we call the **history**. Going through a finished stream in this way is a
# **replay**.

# %% [markdown] tags=["original-data"]
# In the loop below, a policy is a function that says whether retraining is `due`. The simplest is
# a **fixed schedule**, which retrains after every so many windows.


# %% tags=["original-data"]
def replay(due):
    """Each window's rows, with the model that serves them."""
    for turn, start in enumerate(range(2 * window, len(y), window)):
        history = slice(max(start - 8 * window, 0), start)
        rows = slice(start, start + window)
        if turn == 0 or due(turn, X[history], X[rows]):
            fitted = clone(model).fit(X[history], y[history])
        yield rows, fitted


def accuracy(served):
    said = np.concatenate([fitted.predict(X[rows]) for rows, fitted in served])
    return np.mean(said == y[2 * window :])


served = list(replay(lambda turn, history, new: turn % 4 == 0))

# %% [markdown] tags=["original-data"]
# Retraining at every fourth window is right on {{ accuracy(served):.1% }} of the rows.

# %% [markdown]
# The library's `replay` runs the loop for any policy. It also keeps a few old rows of any class
# that has gone quiet, so that the model does not forget it. **Accuracy** is the share of
# predictions that are right. When we predict an amount, it is how much smaller the error is than
# that of guessing the median, as a share. We replay eight policies, of which `every-4` retrains
# at every fourth window.

# %%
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


# %% tags=["hide-input"]
def plot_accuracy(colours, caption):
    fig, ax = figure()
    for name, colour in colours.items():
        log = runs[name].log
        ax.plot(
            stream.times.iloc[log.row],
            100 * log.accuracy,
            color=colour,
            label=name,
        )
    ax.set(xlabel=stream.times.name, ylabel="Accuracy (%)")
    fig.legend(loc="outside upper center", ncols=3)
    show(fig, caption)


plot_accuracy(
    {"never": GREY, "always": BLACK, "every-4": SKY},
    "Accuracy when we retrain never, always, or at every fourth window.",
)

# %% [markdown]
# Never retraining has an accuracy of {{ results.accuracy["never"]:.1% }}, always retraining
# {{ results.accuracy["always"]:.1% }}, and every fourth window
# {{ results.accuracy["every-4"]:.1% }}. A schedule needs no monitoring and cannot be fooled, so a
# cleverer policy has to beat the schedule *that takes as long*. We count processor time, with all
# the monitoring and predicting included, because that is what is paid for.
#
# ## Retrain when the data have drifted?
#
# The obvious improvement is to choose better moments. {cite:t}`shakhovska2025` propose to act on
# the {term}`severity` score of each new window against the history: do nothing below 0.05, make a
# small **incremental update** up to 0.1, and retrain above that. They never run this policy, and
# leave two choices to us. For the table's score we average over the columns. For an update we fit
# a copy of the model to the newest window alone, and average its forecasts with the old ones.

# %% [markdown] tags=["original-data"]
# Without the updates, that is a short policy for our loop.


# %% tags=["original-data"]
def drifted(turn, history, new):
    scores = [analysis.paper_score(history[c], new[c]).score for c in X]
    return np.mean(scores) >= 0.1


on_drift = list(replay(drifted))
fits = len({id(fitted) for _, fitted in on_drift})

# %% [markdown] tags=["original-data"]
# It fits {{ say.count(fits, "model") }} in {{ len(on_drift) }} windows, and is right on
# {{ accuracy(on_drift):.1% }} of the rows.

# %% tags=["original-data", "remove-input"]
everything = study.compared(store.load("policies.csv"))
usual = everything[everything.stream.isin(STREAMS)]
tiers = usual[usual.policy == "paper"]
held = study.held_out()
means = held.groupby("policy", sort=False).mean(numeric_only=True)

# %% [markdown]
# All three tiers together, which we call `paper`, reach {{ results.accuracy["paper"]:.1% }}, with
# {{ say.count(results.retrains["paper"], "retraining") }} and
# {{ say.count(results.updates["paper"], "update") }}.

# %% [markdown] tags=["original-data"]
# We also replayed four public streams (gas, electricity, NOAA weather and insects), each with a
# linear model, a forest and boosted trees. On average the accuracy of the tiers is
# {{ say.points(tiers.gap.mean()) }} that of always retraining, and they take
# {{ tiers.share.mean():.0% }} of its time. The saving is an accident of where a stream's scores
# fall, and on gas the time is {{ tiers.share[tiers.stream == "gas"].mean():.0% }}. A score
# computed from features also cannot see {doc}`hidden shift <five-shifts>` at all.

# %% [markdown] tags=["original-data"]
# Would a better trigger help? We can find the limit by cheating. Once a stream is over, we can
# work out the best moments for a given number of retrainings {cite:p}`mahadevan2024`. No real
# trigger can beat this **hindsight optimum**. On the streams that we test below, retraining at
# every fourth window is {{ say.points(means.gap["every-4"]) }} always retraining. The same number
# of retrainings at perfect moments is {{ say.points(means.gap["hindsight"]) }} it.
#
# So the moments matter, but real triggers do not find them. On those same streams, the three
# tiers are {{ say.points(means.gap["paper"]) }} always retraining, and a policy that retrains
# when accuracy falls is {{ say.points(means.gap["error-triggered"]) }} it. They take
# {{ means.share["paper"]:.0% }} and {{ means.share["error-triggered"]:.0% }} of its time, where
# the schedule takes {{ means.share["every-4"]:.0% }}.

# %% [markdown]
# ## Learn from the latest mistakes
#
# So we keep the schedule, and use the new labels in another way. Write $f(x)$ for the large
# model's forecast for a row $x$, and $y$ for the perfect forecast. For classes, that is 1 for the
# right class and 0 for the others. The model's **mistake** is $y - f(x)$. We fit a small, quick
# model $g$ to the latest mistakes, and serve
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
# Our policy, `default`, retrains at every fourth window. Its small model is a regression on the
# last three windows, with some curved parts and a penalty on large weights. It also chooses the
# weight by its own record. If $g_i$ are the corrections that it lately proposed and $m_i$ the
# mistakes that were really made, the weight is the slope of one on the other, kept between 0 and
# 1:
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
# It reaches {{ results.accuracy["default"]:.1% }}, against {{ results.accuracy["every-4"]:.1% }}
# for the schedule alone and {{ results.accuracy["always"]:.1% }} for always retraining.

# %% [markdown] tags=["original-data"]
# How can a cheaper policy be *more* accurate than always retraining? This stream moves quickly,
# so most of the history is out of date. Retraining treats all of it alike, while the correction
# heeds the newest rows.
#
# ## On streams that we had not tried
#
# We designed the policy on seven streams, and then ran it once on eight others. They are about
# bicycle rentals (twice), incomes, salaries, house sales, train riders, employment and tests for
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
# On average it takes {{ ours.share.mean():.0% }} of the time of always retraining, and its mean
# accuracy is {{ say.points(ours.gap.mean()) }} that policy's. The mean owes much to one stream,
# and the median case is {{ say.points(ours.gap.median()) }} always retraining. The worst case,
# {{ worst.stream }} with {{ worst.model }}, is {{ say.points(worst.gap) }} always retraining.
# With labels two windows late for every policy, the mean is {{ say.points(late.gap.mean()) }}
# always retraining.
#
# The fairer rival is the best schedule that takes no longer. There are
# {{ ours.stream.nunique() }} streams and two models, and our policy is ahead of that schedule in
# {{ say.of((ours.edge > 0).sum(), len(ours), "case") }}. On average it is
# {{ say.points(ours.edge.mean()) }} it.
#
# Three warnings go with this.
#
# - **A quick model needs no policy.** With a linear model ours takes {{ quick.share.mean():.0% }}
#   of the time of always retraining. Use it there only if it is more accurate.
# - **Sudden changes in the mix of classes defeat it**, because the last mistakes then say little
#   of the next. On the gas sensors, one of our design streams, it is
#   {{ say.points(design.gap["gas"]) }} always retraining.
# - **Check the plainest forecast first.** On the electricity stream, repeating the previous row's
#   label is right {{ power.previous_label.mean():.0% }} of the time, and our policy
#   {{ power.accuracy.mean():.0% }}. That forecast needs each label at once, which our replay does
#   not allow, but where labels are that quick it is the one to beat.
#
# ## What should I do this week?
#
# The policy needs only a log of what the model said and what happened, so you can ask it without
# a replay. Here is such a log for ten windows, in which the last has no labels yet.

# %% tags=["original-data"]
frozen, rows = served[-10][1], slice(served[-10][0].start, None)
chances = pd.DataFrame(frozen.predict_proba(X[rows]), X[rows].index)
chances.columns = [f"chance of {kind}" for kind in frozen.classes_]
log = X[rows].join(chances).assign(week=X[rows].index // window)
log["insect"] = pd.Series(y).where(log.week < log.week.max())
analysis.next_step(log, target="insect", score=list(chances), time="week")

# %% [markdown] tags=["original-data"]
# The **Brier score** is the mean squared error of the probabilities, so lower is better. The
# result's `scores` hold the corrected probabilities for the rows that await their labels.

# %% [markdown] tags=["original-data", "answer"]
# Retrain on a fixed schedule, and in between let a very small model correct the large one's
# recent mistakes. On {{ ours.stream.nunique() }} real streams that had no part in its design,
# that took {{ ours.share.mean():.0% }} of the time of retraining at every chance, with forests
# and boosted trees. It was about as accurate: typically {{ say.points(ours.gap.median()) }} such
# retraining, and {{ say.points(worst.gap) }} it at worst.

# %% tags=["own-data", "remove-input"]
good = results[results.accuracy >= results.accuracy.max() - 0.01]
best = "never" if "never" in good.index else good.seconds.idxmin()
meanings = {
    f"every-{n}": f"retrain after every {n * window:,} rows"
    for n in (2, 3, 4, 6)
}
meanings |= {
    "never": "keep the first model",
    "always": f"retrain after every {window:,} rows",
    "paper": "update or retrain when the features have drifted",
    "default": f"retrain after every {4 * window:,} rows, and correct the model in between",
}

# %% [markdown] tags=["own-data", "answer"]
# For a {{ model_name }} model of {{ target_column or "the class" }}, use the policy
# **{{ best }}**: {{ meanings[best] }}. Its accuracy is {{ results.accuracy[best]:.1% }}, against
# {{ results.accuracy["never"]:.1% }} for never retraining and
# {{ results.accuracy["always"]:.1% }} for always retraining. It is the cheapest policy that comes
# within a point of the best.

# %% tags=["own-data", "answer"]
shown = (100 * results[["accuracy", "share"]]).sort_values(
    "accuracy", ascending=False
)
shown.columns = ["Accuracy (%)", "Time (% of always)"]
table(shown.assign(Meaning=pd.Series(meanings)).rename_axis("Policy"), digits=1)

# %% [markdown]
# ## Summary
#
# - Retrain on a schedule, and correct the model in between by its latest mistakes. If the model
#   is quick to fit, simply retrain it every time.
# - Judge a policy by replay and by measured time, against the schedule that takes as long.
# - Thresholds on severity save work on some streams and none on others, and are blind to a change
#   that leaves the features alone.
# - Give a correction only the weight that its record has earned.
#
# That answers the last of our questions. {doc}`The next chapter <your-data>` asks them all of
# your own files, with one command.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **A clever policy retrains half as often as "always", and loses one point. Is it worth having?**
# - [ ] Yes, since it halves the cost. // So does retraining at every second window, with no
#   cleverness at all.
# - [x] Only if it beats the schedule that takes as long. // Its own monitoring must be counted in
#   that time.
# - [ ] No, since any loss is too much. // That depends on what a point is worth, and on what
#   retraining costs.

# %% [markdown] tags=["quiz"]
# **In a replay, why are a window's labels handed over only after it is predicted?**
# - [x] So that the policy cannot learn the answers first // Every policy would look better than it
#   could be in service.
# - [ ] To save time, since the policy then has fewer rows to learn from // The order does not
#   change the amount of work.
# - [ ] Because labels are often wrong // They may be, but that is another problem.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict: no drift.** Shuffle the stream's rows, so that nothing drifts. Will the correction
# still help? Replay `"every-4"` and `"default"` to see.

# %% tags=["solution"]
order = np.random.default_rng(0).permutation(len(y))[:10_000]
for policy in "every-4", "default":
    still = analysis.replay(X.iloc[order], y[order], model, policy)
    print(f"{policy}: {still.accuracy:.1%}")

# %% [markdown] tags=["solution"]
# With no drift there is little to correct. Any gain that is left comes from the correction's
# curved terms, which a linear model lacks.

# %% [markdown] tags=["exercise"]
# **Code: a smaller budget.** `analysis.Default(budget=0.1)` retrains at every tenth window. How
# much accuracy does that lose?

# %% tags=["solution"]
thrifty = analysis.replay(X, y, model, analysis.Default(budget=0.1))
print(f"{runs['default'].accuracy:.1%} becomes {thrifty.accuracy:.1%}")

# %% [markdown] tags=["exercise"]
# **Judge: late labels.** Your labels are four windows late. You have time either to adopt our
# policy or to get the labels at once. Which should you choose?

# %% tags=["solution"]
slow = analysis.replay(X, y, model, "default", delay=4)
print(f"Our policy, late labels: {slow.accuracy:.1%}")
print(f"A schedule, prompt labels: {runs['every-4'].accuracy:.1%}")

# %% [markdown] tags=["solution"]
# The correction lives on recent mistakes, and late labels are not recent. On a stream that moves
# this fast, quicker labels can be worth more than a cleverer policy.

# %% [markdown]
# ## Further reading
#
# {cite:t}`gama2014` survey ways to adapt a model to a stream, and {cite:t}`mahadevan2024` weigh
# the cost of retraining against that of a stale model.
