# ---
# jupyter:
#   sources: [insects]
# ---

# %% [markdown]
# # Does drift hurt?
#
# Suppose that {doc}`a monitor <watching>` has raised an alarm. The features have changed, and the
# labels that would tell us whether the model still works are weeks away. Can we say now how much
# **accuracy**, the share of predictions that are right, has been lost?
#
# **You will learn**
#
# - how well a severity score predicts a loss of accuracy;
# - two ways to estimate accuracy without labels, and how often real streams break them;
# - how to make an interval that allows for that;
# - why, once labels come, the question has three answers and not two.

# %% tags=["parameters"]
path = None  # your own labelled table; None reads the insects stream
target_column = None  # the class to predict; needed with your own table
time_column = None  # gives the order of the rows; None keeps the file's order
ignore_columns = []  # columns the model must not use
window_rows = 1000  # rows in a window, at most an eighth of the table

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from analysis import by_confidence, by_importance, cohort, compare
from analysis.experiments import store
from analysis.experiments.methods import harm_results
from analysis.experiments.methods.harm_study import by_level, errors, over_time
from analysis.experiments.methods.policy_study import chapter_stream
from analysis.experiments.methods.problems import make_model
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
from analysis.simulation.cohort import FEATURES

stream = chapter_stream(path, target_column, time_column, ignore_columns)
window = min(window_rows, len(stream.labels) // 8)

# %% [markdown] tags=["original-data"]
# Our example is an optical sensor that names a flying insect from the beat of its wings
# {cite:p}`souza2020`. Two things change along the stream: the temperature, which alters how
# fast wings beat, and the mix of the six kinds of insect, some of which are rare at the start.

# %% [markdown]
# ## A frozen model
#
# We cut the stream's {{ len(stream.labels):, }} rows into windows of {{ window:, }}.
# {{ stream.notes }} A logistic regression is trained on the first two and then frozen. The third
# window is the reference, where we measure its accuracy on rows that it has not seen. For each
# later window we take the {doc}`severity score <measuring>` against the reference, averaged over
# the columns. This stream is history, so we can also look up what really happened.

# %%
model = make_pipeline(
    SimpleImputer(keep_empty_features=True), make_model("linear")
)
later = over_time(
    stream.features, stream.labels, model, window=window, starts=1, ahead=20
)

# %% tags=["hide-input"]
fig, (top, bottom) = figure(2, height=4.2, sharex=True)
top.plot(later.row, later.score, color=GREY, marker=".")
top.set(ylabel="Mean severity", ylim=(0, None))
bottom.plot(later.row, 100 * later.actual, color=ORANGE, marker=".")
bottom.axhline(100 * later.reference[0], color=BLUE, label="On the reference")
bottom.set(xlabel="First row of the window", ylabel="Accuracy (%)")
bottom.legend()
show(fig, "The drift in each later window, and the frozen model's accuracy.")

# %% [markdown]
# Accuracy is {{ later.reference[0]:.0% }} on the reference, and afterwards runs between
# {{ later.actual.min():.0% }} and {{ later.actual.max():.0% }}.

# %% [markdown] tags=["original-data"]
# The two curves mirror each other, which suggests an easy answer: read the harm off the score.

# %% tags=["remove-input"]
streams = store.load("harm_streams.csv")
streams["fall"] = 100 * (streams.reference - streams.actual)
levels = by_level(streams)
agreement = streams.groupby("data").apply(
    lambda cases: cases.score.corr(cases.fall, method="spearman")
)

# %% [markdown]
# ## Is severity a measure of harm?
#
# {cite:t}`shakhovska2025` say that it is: below 0.05 no measurable loss, from 0.05 to 0.1 typically
# under 2 to 3 points of accuracy, and sharp declines beyond. They do not show the experiment, so we
# ran one.
#
# We repeated the steps above from up to ten starting points in each of four public streams, with a
# linear model and a random forest, looking six windows ahead. The streams are gas sensors
# {cite:p}`vergara2012`, an electricity market {cite:p}`harries1999`, NOAA weather records
# {cite:p}`elwell2011` and insects {cite:p}`souza2020`.

# %% tags=["hide-input"]
fig, axes = figure(2, 2, height=5, sharex=True, sharey=True)
for ax, (name, cases) in zip(axes.flat, streams.groupby("data"), strict=True):
    ax.axvspan(0.05, 0.1, color="#e4e4e4")
    ax.axhline(3, color=BLACK, linestyle="--", linewidth=1)
    ax.scatter(cases.score, cases.fall, s=12, color=ORANGE, alpha=0.7)
    ax.set_title(name)
fig.supxlabel("Mean severity", fontsize=11)
fig.supylabel("Fall in accuracy (points)", fontsize=11)
show(
    fig,
    "Each dot is one model on one later window. The paper expects dots in the "
    "grey band to lie under the dashed line, at 3 points.",
)

# %% [markdown]
# The rank correlation between score and harm, where 1 means the same order and 0 no relation, is
# {{ agreement.max():.2f }} on {{ agreement.idxmax() }} and {{ agreement.min():.2f }} on
# {{ agreement.idxmin() }}. In the grey band, {{ levels.over_3["low"]:.0% }} of cases lost 3 points
# or more, and the worst lost {{ levels.worst["low"]:.0f }}. Even below 0.05,
# {{ levels.over_3["none"]:.0% }} lost 3 points or more. The cases overlap, so these shares are
# rough.

# %% tags=["remove-input", "original-data"]
claims = ledger.rows("harm")[["Ours", "Why"]]
table(claims, caption="The paper's statements, checked.")

# %% [markdown]
# A higher score does mean more harm on average. But no threshold can suit every stream, because
# the score knows nothing of the model. A column that the model ignores can move a long way for
# free, and one that it leans on cannot.
#
# ## Ask the model
#
# A better estimate would use the model. To see how, we turn to the {doc}`simulated college
# <primer>`, where we control the change. Its next intake has more students with low entry grades.

# %%
training, old = cohort(10_000, rng=0), cohort(10_000, rng=1)
new = cohort(10_000, "intake", strength=3, rng=2)
inputs = list(FEATURES)
college = make_model("linear").fit(training[inputs], training.departed)


def predict(term):
    risk = college.predict_proba(term[inputs])[:, 1]
    return risk, (risk > 0.5) == term.departed


(old_risk, old_right), (new_risk, new_right) = predict(old), predict(new)

# %% [markdown]
# A prediction's **confidence** is the probability that the model gives to the class it picks.
# Models often overstate it, so we do not take it at its word. We sort the reference into bands of
# confidence and measure the accuracy in each. Then we see how the new students fill the same bands.

# %%
edges = [0.5, 0.8, 0.9, 0.95, 1]
old_band = pd.cut(np.maximum(old_risk, 1 - old_risk), edges)
new_band = pd.cut(np.maximum(new_risk, 1 - new_risk), edges)
bands = pd.DataFrame(
    {
        "Accuracy": old_right.groupby(old_band).mean(),
        "Old share": old_band.value_counts() / len(old),
        "New share": new_band.value_counts() / len(new),
    }
)
table(bands.rename(index=str).rename_axis("Confidence"))

# %% [markdown]
# More of the new students fall in the bands where the model is often wrong. Weighting each band's
# accuracy by its new share gives {{ bands["Accuracy"] @ bands["New share"]:.1% }}, and we have
# not used one new label. `by_confidence` does the same with finer bands, and adds an interval.
#
# **Importance weighting** {cite:p}`shimodaira2000` makes its bands from the features. A second
# classifier learns to tell new rows from old, and the old rows that look most like new ones count
# for most. Where new rows resemble no old row at all, `by_importance` admits that their accuracy
# could be anything, and widens its interval.

# %%
estimates = {
    "Confidence": by_confidence(old_risk, old.departed, new_risk),
    "Importance": by_importance(old[inputs], old_right, new[inputs]),
}

# %% tags=["hide-input"]
shown = pd.DataFrame(map(vars, estimates.values()), list(estimates))
shown = 100 * shown[["accuracy", "low", "high"]].rename(columns=str.capitalize)
table(shown, digits=1, caption="Estimates and 95% intervals, in per cent.")

# %% [markdown]
# The labels, when they come, show that accuracy fell from {{ old_right.mean():.1% }} to
# {{ new_right.mean():.1% }}.
#
# ## Where the estimates fail
#
# Both methods assume that *accuracy within a band stays as it was*. That is true under covariate
# shift, as with this intake. It is false when the same features come to mean a different risk, as
# they do under prior, hidden and concept shift. Here is {doc}`every regime <five-shifts>` of the
# simulated college.

# %% tags=["hide-input"]
students = store.load("harm_students.csv")
means = 100 * students.groupby("data").mean(numeric_only=True)
means = means.loc[(means.confidence - means.actual).sort_values().index[::-1]]
places = np.arange(len(means))
methods = {"confidence": GREEN, "importance": PINK}
fig, ax = figure(height=3.8)
for offset, (name, colour) in zip((0.15, -0.15), methods.items(), strict=True):
    ends = means[f"{name}_low"], means[f"{name}_high"]
    ax.hlines(places + offset, *ends, color=colour)
    ax.plot(means[name], places + offset, "o", color=colour, label=name.title())
ax.plot(means.actual, places, "X", color=BLACK, markersize=9, label="Truth")
ax.set_yticks(places, means.index)
ax.set_xlabel("Accuracy (%)")
fig.legend(loc="outside upper center", ncols=3)
show(
    fig,
    f"Estimates, intervals and the truth, each averaged over "
    f"{len(students) // len(means)} terms of 2,000 students.",
)
held = errors(students)

# %% [markdown]
# With no change the interval by confidence holds the truth in {{ held.confidence_held["none"]:.0% }}
# of terms, and with a new intake in {{ held.confidence_held["intake"]:.0% }}. Under hidden shift it
# does so in {{ held.confidence_held["hidden"]:.0% }}. No method could do better there: the features
# are exactly as they were, so anything computed from them must be too.
#
# The *covariate* and *concept* regimes, where teaching moves online, are worse. Inflated attendance
# makes the model surer that students will stay, just as more of them leave. The estimated accuracy
# *rises* while the real one falls.
#
# ## On real streams
#
# Real drift does not say which kind it is. Here are both estimates for the frozen model that we
# began with.

# %% tags=["hide-input"]
fig, axes = figure(1, 2, height=3.2, sharey=True)
for ax, (name, colour) in zip(axes, methods.items(), strict=True):
    ends = 100 * later[f"{name}_low"], 100 * later[f"{name}_high"]
    ax.fill_between(later.row, *ends, color=colour, alpha=0.2, linewidth=0)
    ax.plot(later.row, 100 * later[name], color=colour)
    ax.plot(later.row, 100 * later.actual, color=BLACK, linewidth=1.5)
    ax.set(title=f"By {name}", xlabel="First row of the window")
axes[0].set_ylabel("Accuracy (%)")
show(fig, "Each estimate with its interval, and the true accuracy in black.")
here, real = errors(later.assign(data="")).iloc[0], errors(streams)

# %% [markdown]
# The estimate by confidence is off by {{ here.confidence:.1f }} points on average, and that by
# importance by {{ here.importance:.1f }}. Simply assuming that nothing had changed would be off by
# {{ here.unchanged:.1f }}.

# %% [markdown] tags=["original-data"]
# Both estimates are highest just where the model is worst. That stretch is filled by an insect that
# the model has never met, and confidently mistakes for another.

# %% [markdown]
# Here are the errors on the four public streams, from the experiment that looked six windows ahead.

# %% tags=["hide-input"]
shown = real[["unchanged"]].rename(columns={"unchanged": "No change"})
for name in methods:
    coverage = real[f"{name}_held"].map(" ({:.0%})".format)
    shown[name.title()] = real[name].map("{:.1f}".format) + coverage
table(
    shown.rename_axis("Stream"),
    digits=1,
    caption="Mean error in points of accuracy and, in brackets, how often the "
    "95% interval held the truth.",
)
width = (streams.importance_high - streams.importance_low).groupby(streams.data)

# %% [markdown]
# Confidence beats the assumption of no change on {{ (real.confidence < real.unchanged).sum() }} of
# the {{ len(real) }} streams, but its interval holds the truth in only
# {{ real.confidence_held.min():.0% }} to {{ real.confidence_held.max():.0% }} of cases. An interval
# allows for sampling error, not for a broken assumption. Where the importance interval holds more
# often it does so by being wide: on gas its median width is {{ 100 * width.median()["gas"]:.0f }}
# points.
#
# ## An interval that has learnt from its mistakes
#
# We cannot know how the assumption will fail next. But we can look up how badly it has failed
# before. Take the estimates for the first half of the later windows, whose labels have since come,
# and let $e_1, \dots, e_k$ be their errors. For the following windows we use the margin
#
# $$t \sqrt{(e_1^2 + \dots + e_k^2) / k},$$
#
# where $t$ is Student's factor for a 95% interval, which is about 2 when $k$ is large.

# %%
past, future = later[: len(later) // 2], later[len(later) // 2 :]
misses = past.confidence - past.actual
margin = stats.t.ppf(0.975, len(past)) * np.sqrt((misses**2).mean())
widened = (future.confidence - future.actual).abs() <= margin
narrow = future.actual.between(future.confidence_low, future.confidence_high)

# %% [markdown]
# The margin is {{ 100 * margin:.0f }} points{{ ", more than the whole scale" * bool(margin > 1) }}. It holds the truth in {{ widened.sum() }} of the
# {{ len(future) }} following windows, where the interval for sampling alone holds it in
# {{ narrow.sum() }}. A wide interval is an answer too: it says that this stream needs labels.
#
# `compare` does this within a dated reference, for the accuracy of classes and for the mean
# absolute error of amounts. It also tries several estimates on those past stretches, some of which
# carry the latest mistake forward, and trusts each by its record. If the reference has no dates, or
# is too short or too old to supply a record, it gives no interval.

# %% tags=["original-data", "remove-input"]
trial = harm_results.unlabelled()
means = trial.groupby("labels", sort=False).median()
coverage = trial.groupby("labels", sort=False)[["held", "their_held"]].mean()
shown = pd.DataFrame(
    {
        "Ours held (%)": 100 * coverage.held,
        "NannyML held (%)": 100 * coverage.their_held,
        "Our error (% of NannyML's)": 100 * means.ratio,
    }
)
table(
    shown.rename_axis("Labels"),
    digits=0,
    caption="Sixteen later periods of each of eight real problems that had no part in the design. "
    "NannyML uses CBPE for classes and DLE for amounts, fitted to all the labels that we have. "
    "The error is that of the middle problem.",
)

# %% [markdown] tags=["original-data"]
# When the labels stop, our estimate is the closer on {{ (trial.ratio["stop"] < 1).sum() }} of the
# {{ len(trial.ratio["stop"]) }} problems, and at worst its error is
# {{ trial.ratio["stop"].max():.1f }} times NannyML's. When they come one period late it is the
# closer on {{ (trial.ratio["one period late"] < 1).sum() }}, and typically has
# {{ means.to_frozen["one period late"]:.0% }} of the error of a NannyML that is not fitted again. So
# the gain is in the interval more than in the estimate. Coverage has its price: with late
# labels our interval is typically {{ means.width["one period late"]:.0% }} as wide as the error
# that it estimates. On the worst problem it held in {{ trial.held.min():.0% }} of the periods.

# %% [markdown]
# ## When the labels come
#
# With labels we can measure the model, but the measurement has a margin too. It is tempting to ask
# only whether the fall is beyond chance, and to keep the model if it is not. With few labels,
# however, nothing is beyond chance, so that rule keeps every model that is poorly measured.
#
# The repair is to decide what loss would matter, and to ask where the interval lies.
#
# | The interval of the loss | The answer |
# |---|---|
# | Lies above zero, and the loss is not trivial | **Worse** |
# | Lies below the loss that matters | **No worse** |
# | Holds both zero and the loss that matters | **Cannot tell** |
#
# Here is the simulated college again, with 200 or 10,000 labels from a term like the last and from
# one with a hidden shift.

# %%
answers = {}
for regime in "none", "hidden":
    term = cohort(10_000, regime, rng=4)
    scored = term.assign(risk=predict(term)[0])
    for labelled in 200, 10_000:
        sides = old.assign(risk=old_risk), scored[:labelled]
        found = compare(*sides, target="departed", score="risk").harm
        answers[regime, labelled] = found
table(
    pd.Series(
        {k: v.answer for k, v in answers.items()}, name="Answer"
    ).rename_axis(["Shift", "Labels"])
)

# %% [markdown]
# "Cannot tell" comes with the largest loss that is still possible, and with the number of labels
# that would settle it. For the unchanged term with 200 labels, the report reads:
#
# > {{ answers["none", 200].summary }}
#
# Over time there is one more trap. A model has good and bad days, so the margin must allow for
# them. But if we measure that wandering in the current rows, a collapse in the last few days counts
# as wandering, and widens the very margin that should expose it. `compare` measures it in the
# reference alone, and also judges the last days by themselves.
#
# ## Summary
#
# - Drift may or may not hurt. Severity measures how far the features moved, and the same score can
#   cost nothing or a great deal.
# - Confidence and importance weighting estimate accuracy without labels, and work under pure
#   covariate shift. Real streams often change in other ways.
# - An honest interval is as wide as past estimates were wrong. Take a falling estimate as a
#   warning, and never take a steady one as an all-clear.
# - Only labels settle the matter, and only enough of them. "Cannot tell" is not "no worse".

# %% [markdown] tags=["original-data"]
# When the answer is "worse", {doc}`the next chapter <why-worse>` asks where and why.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **What are a few labels worth?** Draw a term of 10,000 students under `"hidden"` shift. Compare
# the error of `by_confidence` with the typical error from labelling 30, 100 or 300 students chosen
# at random.

# %% tags=["solution"]
risk, right = predict(cohort(10_000, "hidden", rng=3))
estimate = by_confidence(old_risk, old.departed, risk)
print(f"No labels: {100 * abs(estimate.accuracy - right.mean()):.1f} points")
for labelled in 30, 100, 300:
    samples = np.random.default_rng(0).choice(right, (1000, labelled))
    error = np.abs(samples.mean(axis=1) - right.mean()).mean()
    print(f"{labelled} labels: {100 * error:.1f} points")

# %% [markdown] tags=["solution"]
# The error from labels shrinks as we buy more. The error from a broken assumption stays the same
# however many unlabelled rows we have.

# %% [markdown] tags=["exercise"]
# **A reference the model has seen.** Fit `make_model("forest")` to `training`, and estimate its
# accuracy on `new` by confidence twice: with `training` as the reference, and with `old`. Which
# should you believe?

# %% tags=["solution"]
forest = make_model("forest").fit(training[inputs], training.departed)
scores = forest.predict_proba(new[inputs])
for name, term in ("training", training), ("old", old):
    seen = forest.predict_proba(term[inputs])
    print(f"{name}: {by_confidence(seen, term.departed, scores).accuracy:.1%}")
print(f"truth: {forest.score(new[inputs], new.departed):.1%}")

# %% [markdown] tags=["solution"]
# A forest all but memorises its training rows, so its accuracy there flatters it. The
# reference must be held out.
