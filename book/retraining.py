# ---
# jupyter:
#   sources: [insects]
# ---

# %% [markdown]
# # When should we retrain?
#
# A model left alone goes stale. A model retrained at every chance stays fresh, and runs up a
# bill. A **policy** is a rule that decides, each time new rows arrive, what to do about them. Is
# there one that keeps nearly all the accuracy of constant retraining for a third of the cost?
#
# **You will learn**
#
# - how to test a policy by replaying a stream, without letting it see the future;
# - what the severity paper's three tiers save, and where they save nothing;
# - how a policy can learn from its own record which remedy to use;
# - why a plain schedule is the rival to beat, and where it beats us.

# %% tags=["parameters"]
path = None  # your own labelled table; None reads the insects stream
target_column = None  # the class to predict; needed with your own table
time_column = None  # gives the order of the rows; None keeps the file's order
ignore_columns = []  # columns the model must not use
model_name = "linear"  # or "forest"
window_rows = 500  # rows in a window, at most a twelfth of the table
label_delay = 0  # how many windows late the labels arrive

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from analysis import Default, replay
from analysis.adaptation.default_policy import CORRECTIONS
from analysis.experiments import store
from analysis.experiments.methods.policy_study import (
    against_always,
    chapter_stream,
    compared,
    make_model,
    summary,
)
from analysis.experiments.methods.policy_tuning import strict_gap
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

stream = chapter_stream(path, target_column, time_column, ignore_columns)
window = min(window_rows, len(stream.labels) // 12)

# %% [markdown] tags=["original-data"]
# We return to the insect sensor of {doc}`an earlier chapter <harm>`, where the temperature and the
# mix of insects both change {cite:p}`souza2020`.

# %% [markdown]
# ## Replaying a stream
#
# We cut the stream's {{ len(stream.labels):, }} rows into windows of {{ window:, }}, and train on
# the first two. {{ stream.notes }} From then on, the features of each window arrive, the policy
# does what it likes, and the model predicts. Only afterwards are that window's labels handed over.
# Retraining uses the last eight labelled windows, which we call the **history**.
#
# We count the **cost** of a fit as its rows times the size of the model: its columns, times its
# trees if it has any. Unlike seconds, that is the same on every machine.

# %%
model = make_pipeline(
    SimpleImputer(keep_empty_features=True), make_model(model_name)
)
data = stream.features, stream.labels
schedules = ["never", "always", "every-2", "every-3", "every-4", "every-6"]
names = [*schedules, "paper", "default"]
runs = replay_each(*data, model, names, window=window, delay=label_delay)
results = against_always(summary(runs))


# %% tags=["hide-input"]
def plot_accuracy(ax, colours):
    for name, colour in colours.items():
        log = runs[name].log
        ax.plot(log.row, 100 * log.accuracy, color=colour, label=name)
    ax.set_ylabel("Accuracy (%)")
    ax.figure.legend(loc="outside upper center", ncols=3)


fig, ax = figure()
plot_accuracy(ax, {"never": GREY, "always": BLACK, "every-6": SKY})
ax.set_xlabel("Row")
show(fig, "Accuracy when we retrain never, always, or at every sixth window.")

# %% [markdown]
# Never retraining gets {{ results.accuracy["never"]:.1% }} of the rows right, and always
# retraining {{ results.accuracy["always"]:.1% }}. The obvious compromise is a **fixed schedule**.
# Retraining at every third window costs {{ results.share["every-3"]:.0% }} as much as always, for
# {{ results.accuracy["every-3"]:.1% }}. A schedule needs no monitoring and cannot be fooled, so a
# cleverer policy has to beat the schedule *of the same cost*.
#
# ## Three tiers of severity
#
# {cite:t}`shakhovska2025` propose to act on the {doc}`severity score <measuring>` of each new
# window against the history: do nothing below 0.05, make a small **incremental update** up to 0.1,
# and retrain above that. They never run this policy, and leave two choices to us. For the table's
# score we average over the columns. For an update we fit a copy of the model to the newest window
# alone and blend its probabilities with the old ones, which works for any classifier.

# %%
table(runs["paper"].log.action.value_counts().rename("windows"))

# %% tags=["remove-input"]
study = compared(store.load("policies.csv"))
means = study.groupby("policy", sort=False).mean(numeric_only=True)
by_stream = study.groupby(["policy", "stream"]).mean(numeric_only=True)

# %% [markdown]
# Here the tiers get {{ results.accuracy["paper"]:.1% }} for {{ results.share["paper"]:.0% }} of the
# cost. We also replayed four public streams (gas, electricity, NOAA weather and insects), each with
# a logistic regression and a forest of 25 trees. On average the tiers stand at
# {{ means.gap["paper"]:+.1f }} points against always retraining, for {{ means.share["paper"]:.0% }}
# of the cost, which is what the paper hoped. But the saving is an accident of where a stream's
# scores fall. On the paper's own gas data the cost is {{ by_stream.share["paper", "gas"]:.0% }}.
# And a score computed from features cannot see {doc}`hidden shift <five-shifts>` at all.

# %% tags=["remove-input", "original-data"]
claims = ledger.rows("retraining")[["Ours", "Why"]]
table(claims, caption="The paper's statements, checked.")

# %% [markdown]
# ## A policy that keeps a record
#
# Our policy, `default`, has more remedies to choose from, and tries them before it trusts them.
#
# 1. **Try the cheap corrections in the background.** If the predicted class shares move, it tries
#    {doc}`prior correction <without-labels>`. If the last labels show a lean towards some class,
#    it tries {doc}`recalibration <few-labels>`. If the features move and accuracy suffers, it tries
#    a {doc}`quantile map <salaries>`. When the labels arrive it marks each trial, and it uses a
#    correction only while that has been winning. Which one wins tells it the kind of change.
# 2. **Update when there is a reason:** accuracy has fallen or is {doc}`likely to <harm>`, the
#    severity is 0.1 or more, or recent updates have been helping. Their record also sets how much
#    weight they get. After three idle windows it updates anyway, to find out.
# 3. **Retrain from savings.** Each labelled window earns 30% of the cost of retraining. Updates
#    and trials are paid for out of that, and a stale model is retrained once enough is left over.

# %% tags=["hide-input"]
log = runs["default"].log
steps = ["nothing", "update", "retrain", *CORRECTIONS]
fig, (top, bottom) = figure(2, height=4.8, sharex=True, height_ratios=[3, 2])
plot_accuracy(top, {"always": BLACK, "default": GREEN})
for place, step in enumerate(steps):
    at = log.row[(log.action == step) | (log.correction == step)]
    bottom.plot(at, np.full(len(at), place), "s", color=GREEN, markersize=4)
bottom.set_yticks(range(len(steps)), steps)
bottom.set(xlabel="Row", ylim=(len(steps) - 0.5, -0.5))
show(fig, "Our policy's accuracy, and what it did at each window.")

# %% [markdown]
# It gets {{ results.accuracy["default"]:.1% }} for {{ results.share["default"]:.0% }} of the cost.
# That is {{ abs(results.edge["default"]):.1f }} points
# {{ "above" if results.edge["default"] >= 0 else "below" }} a schedule of the same cost. Every
# decision comes with its reason. Here is the first of each kind.

# %%
firsts = log.drop_duplicates(["action", "correction"])
table(firsts[["row", "action", "correction", "reason"]])

# %% [markdown] tags=["original-data"]
# How can a cheaper policy be *more* accurate than always retraining? This stream moves quickly,
# so most of the history is out of date. Retraining treats all of it alike, while updates favour
# the newest rows.

# %% [markdown]
# ## The retraining frontier
#
# Put every policy on one chart, with cost across and accuracy up. The fixed schedules trace a
# line, from retraining rarely to always. A policy is worth its complexity only if it lies above
# that line. We add four more rivals:
#
# - `error-triggered` retrains when accuracy has fallen by 5 points;
# - `always-incremental` makes an update at every window, and never retrains;
# - `short-memory` retrains at every window, on only the newest 30% of the history;
# - `paper-quantile` is the paper's variant, with a quantile map in place of the update.

# %% tags=["hide-input"]
marks = {
    "default": ("*", GREEN, 17),
    "paper": ("s", PINK, 8),
    "paper-quantile": ("D", PINK, 6),
    "always-incremental": ("^", SKY, 9),
    "short-memory": ("v", BLACK, 8),
    "error-triggered": ("P", YELLOW, 9),
}
views = {"all four streams": means} | {
    f"{name}, {kind}": rows.set_index("policy")
    for (name, kind), rows in study.groupby(["stream", "model"], sort=False)
}
floor = -12


def frontier(view):
    rows = views[view]
    fig, ax = figure(height=4.4)
    line = rows[rows.index.str.match("always$|never|every")].sort_values(
        "share"
    )
    ax.plot(100 * line.share, line.gap, ".-", color=GREY, label="schedules")
    ax.fill_between([0, 100 / 3], -1, 6, color=GREEN, alpha=0.1, linewidth=0)
    for name, (shape, colour, size) in marks.items():
        point = 100 * rows.share[name], max(rows.gap[name], floor)
        style = {"color": colour, "markersize": size, "clip_on": False}
        ax.plot(*point, shape, label=name, **style)
    ax.set(xlim=(0, 104), xlabel="Cost (% of always retraining)", title=view)
    ax.set(ylim=(floor, 6), ylabel="Accuracy against always (points)")
    fig.legend(loc="outside lower center", ncols=3)
    return fig


slider(
    frontier,
    views,
    label="Stream",
    caption="The retraining frontier. The shaded corner is our aim: within one "
    "point of always retraining, at a third of its cost. Marks on the bottom "
    "edge lie lower still.",
)

# %% tags=["hide-input"]
headings = {"gap": "Against always", "edge": "Against schedule"}
shown = means.assign(accuracy=100 * means.accuracy, share=100 * means.share)
shown = shown.loc[["never", "always", "every-3", *marks]]
table(
    shown[["accuracy", "share", "gap", "edge", "seconds"]]
    .rename(columns=headings | {"share": "Cost (%)"})
    .rename(columns=str.capitalize)
    .rename_axis("Policy"),
    digits=1,
    caption="Means over four streams and two models. Differences are in points, "
    "against always retraining and the schedule of equal cost. Seconds are "
    "processor time for one replay, with monitoring and predicting included.",
)

# %% tags=["remove-input"]
ours = study[study.policy == "default"].set_index(["stream", "model"])
simple = study[study.policy == "always-incremental"].set_index(ours.index.names)
repeats = store.load("policies_runs.csv")
late = compared(repeats[repeats.delay == 2]).groupby("policy").gap.mean()
always = repeats.query("policy == 'always' and delay == 0 and seed == 0")
tuning = store.load("policies_tuning.csv")
first_try = tuning[tuning.stream.isin(always.stream) & (tuning.rehearsal == 0)]
first_gap = 100 * (
    first_try.groupby("stream").accuracy.mean()
    - always.groupby("stream").accuracy.mean()
)
strictly = strict_gap()
unseen = compared(store.load("policies_unseen.csv"))
unseen_means = unseen.groupby("policy").mean(numeric_only=True)

# %% [markdown]
# ## Where we lose
#
# An average can hide a lot, so here is our policy case by case.

# %% tags=["hide-input"]
shown = ours[["gap", "edge"]].rename(columns=headings)
shown["Against incremental"] = ours.gap - simple.gap
table(
    shown.rename_axis(["Stream", "Model"]),
    digits=1,
    caption="Our accuracy less each rival's, in points. Negative is a loss.",
)

# %% [markdown]
# We are more than a point behind always retraining in {{ (ours.gap < -1).sum() }} of the
# {{ len(ours) }} cases, and behind the schedule of equal cost in {{ (ours.edge < 0).sum() }}.
# Always-incremental, at {{ means.share["always-incremental"] / means.share["default"]:.0% }} of our
# cost, is ahead of us in {{ (ours.gap < simple.gap).sum() }}. Outside gas our lead over it is at
# most {{ (ours.gap - simple.gap).drop("gas", level=0).max():.1f }} points. Against the schedule of
# its own cost it gains {{ means.edge["always-incremental"]:.1f }} points on average, to our
# {{ means.edge["default"]:.1f }}. If your classes arrive well mixed, that very simple policy may be
# all you need.
#
# Measured in seconds, the saving is smaller. We take
# {{ means.seconds["default"] / means.seconds["always"]:.0% }} of the time of always retraining,
# because scoring drift and predicting with several models are not free. If your model is quick to
# fit, just retrain it. When the labels are two windows late for every policy, we stand at
# {{ late["default"]:+.1f }} points against always retraining.
#
# ## How far to trust this
#
# Designing a policy is a kind of fitting, so it needs its own held-out test. We designed ours on
# streams made by adding drift to four benchmark tables, and only then ran it on the real ones. It
# **missed** our aim, at {{ first_gap.mean():+.1f }} points in its first run, because it stood at
# {{ first_gap["gas"]:+.1f }} on gas. There the gases are measured in long runs, so a window often
# holds only two of the six, and an update fitted to it forgets the others.
#
# The repair is **rehearsal**: when a window's class mix is unusual, its update also gets a sample
# of older rows. The figures above include it, so for gas they are no longer a held-out test. The
# other streams give no hint that it is needed. If we choose the amount of rehearsal for each
# stream using only the other three, the average is {{ strictly:+.1f }} points. By that
# strict reading we {{ "meet" if strictly >= -1 else "still miss" }} the aim.
#
# So we tested the repaired policy once more, on {{ unseen.stream.nunique() }} streams made with the
# same kinds of drift from two tables that played no part in the design. It stands at
# {{ unseen_means.gap["default"]:+.1f }} points against always retraining, at
# {{ unseen_means.share["default"]:.0% }} of the cost, and at
# {{ unseen_means.edge["default"]:+.1f }} against the schedule of equal cost. Its worst case there
# is {{ unseen.gap[unseen.policy == "default"].min():+.1f }}. The best test is a stream of your own.
#
# ## Summary
#
# - Judge a policy by replay, against the fixed schedule of the same cost.
# - Thresholds on severity save work on some streams and none on others, and are blind to a change
#   that leaves the features alone.
# - Frequent small updates often buy more than occasional large ones, provided that they do not
#   forget classes that have gone quiet.
# - Try a correction in the background before relying on it.

# %% [markdown] tags=["original-data"]
# That answers the last of our questions. {doc}`The next chapter <your-data>` asks them all of your
# own files, with one command.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **A tighter budget.** `Default(budget=0.15)` earns half as much. Replay the stream with it. What
# does it give up, updates or retraining, and how much accuracy does that lose?

# %% tags=["solution"]
thrifty = replay(*data, model, Default(budget=0.15), window=window)
both = summary({"30%": runs["default"], "15%": thrifty}).set_index("policy")
table(both[["accuracy", "updates", "retrains"]])

# %% [markdown] tags=["solution"]
# Retraining goes first, since it is paid for only out of what the updates leave over.

# %% [markdown] tags=["exercise"]
# **Late labels.** Replay `"always-incremental"` with labels that are 0 and 4 windows late. Which
# matters more on this stream, the choice of policy or the speed of the labels?

# %% tags=["solution"]
policy = "always-incremental"
accuracy = {
    delay: replay(*data, model, policy, window=window, delay=delay).accuracy
    for delay in (0, 4)
}
table(pd.Series(accuracy, name="Accuracy").rename_axis("Windows late"))

# %% [markdown] tags=["solution"]
# The delay costs {{ 100 * (accuracy[0] - accuracy[4]):.1f }} points, while our policy gains
# {{ results.gap["default"]:.1f }} over always retraining. Faster labels can be worth more than a
# cleverer policy.
