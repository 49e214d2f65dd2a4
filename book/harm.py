# ---
# jupyter:
#   sources: [insects]
#   needs: [target_column]
#   infers: [time_column]
# ---

# %% [markdown] tags=["original-data"]
# # Does drift hurt?
#
# Suppose that {doc}`a monitor <watching>` has raised an alarm. The features have changed, and the
# labels that would tell us whether the model still works are weeks away. Can we say now how much
# **accuracy**, the share of predictions that are right, has been lost?

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - how well a severity score predicts a loss of accuracy;
# - two ways to estimate accuracy without labels, and how often real streams break them;
# - how to make an interval that allows for that;
# - why, once labels come, the question has three answers and not two.

# %% tags=["parameters"]
path = None  # your own labelled table; None reads the insects stream
target_column = None  # the class to predict; needed with your own table
time_column = None  # gives the order of the rows; None finds any dates
ignore_columns = []  # columns the model must not use
window_rows = 1000  # rows in a window, at most an eighth of the table

# %% [markdown] tags=["own-data"]
# # Does drift hurt a model of {{ target_column or "the class" }}?

# %%
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from analysis import by_confidence, by_importance, cohort, compare
from analysis.simulation.cohort import FEATURES

# %% tags=["hide-input"]
from analysis.studies import store
from driftbook.audit.methods import harm_results
from driftbook.audit.methods.harm_study import by_level, errors, over_time
from driftbook.audit.methods.problems import make_model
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
    path, "insects", time_column, ignore_columns, target_column
)
window = min(window_rows, len(stream.labels) // 8)
methods = {"confidence": GREEN, "importance": PINK}

# %% [markdown] tags=["original-data"]
# Our example is an optical sensor that names a flying insect from the beat of its wings
# {cite:p}`souza2020`. Two things change along the stream: the temperature, which alters how fast
# wings beat, and the mix of the six kinds of insect, some of which are rare at the start.

# %% [markdown]
# ## A frozen model
#
# We cut the stream's {{ len(stream.labels):, }} rows into windows of {{ window:, }}.
# {{ stream.notes }} A logistic regression is trained on the first two and then frozen. The third
# window is the reference, where we measure its accuracy on rows that it has not seen. For each
# later window we take the {term}`severity` score against the reference, averaged over the
# columns. The stream is history, so we can also look up the **accuracy**, the share of
# predictions that were right. `over_time` does this for up to twenty windows.

# %%
model = make_pipeline(
    SimpleImputer(keep_empty_features=True), make_model("linear")
)
later = over_time(
    stream.features, stream.labels, model, window=window, starts=1, ahead=20
)

# %% tags=["hide-input", "answer"]
starts = stream.times.iloc[later.row]
fig, (top, bottom) = figure(2, height=4.2, sharex=True)
top.plot(starts, later.score, color=GREY, marker=".")
top.set(ylabel="Mean severity", ylim=(0, None))
bottom.plot(starts, 100 * later.actual, color=ORANGE, marker=".")
bottom.axhline(100 * later.reference[0], color=BLUE, label="On the reference")
bottom.set(xlabel=f"Start of the window ({starts.name})", ylabel="Accuracy (%)")
bottom.legend()
show(fig, "The drift in each later window, and the frozen model's accuracy.")

# %% [markdown]
# Accuracy is {{ later.reference[0]:.0% }} on the reference, and afterwards runs between
# {{ later.actual.min():.0% }} and {{ later.actual.max():.0% }}.

# %% [markdown] tags=["original-data"]
# The two curves mirror each other, which suggests an easy answer: read the harm off the score.

# %% tags=["remove-input", "original-data"]
streams = store.load("harm_streams.csv")
streams["fall"] = 100 * (streams.reference - streams.actual)
levels = by_level(streams)
agreement = streams.groupby("data").apply(
    lambda rows: rows.score.corr(rows.fall, method="spearman")
)

# %% [markdown] tags=["original-data"]
# ## Is severity a measure of harm?
#
# {cite:t}`shakhovska2025` say that it is: below 0.05 no measurable loss, from 0.05 to 0.1
# typically under 2 to 3 points of accuracy, and sharp declines beyond. They do not show the
# experiment, so we ran one.
#
# We repeated the steps above from up to ten starting points in each of four public streams, with
# a linear model and a random forest, looking six windows ahead. The streams are gas sensors
# {cite:p}`vergara2012`, an electricity market {cite:p}`harries1999`, NOAA weather records
# {cite:p}`elwell2011` and insects {cite:p}`souza2020`.

# %% tags=["hide-input", "original-data"]
fig, axes = figure(2, 2, height=5, sharex=True, sharey=True)
for ax, (name, windows) in zip(axes.flat, streams.groupby("data"), strict=True):
    ax.axvspan(0.05, 0.1, color="#e4e4e4")
    ax.axhline(3, color=BLACK, linestyle="--", linewidth=1)
    ax.scatter(windows.score, windows.fall, s=12, color=ORANGE, alpha=0.7)
    ax.set_title(name)
fig.supxlabel("Mean severity", fontsize=11)
fig.supylabel("Fall in accuracy (points)", fontsize=11)
show(
    fig,
    "Each dot is one model on one later window. The paper expects dots in the "
    "grey band to lie under the dashed line, at 3 points.",
)

# %% [markdown] tags=["original-data"]
# The rank correlation between score and harm, where 1 means the same order and 0 no relation, is
# {{ agreement.max():.2f }} on {{ agreement.idxmax() }} and {{ agreement.min():.2f }} on
# {{ agreement.idxmin() }}. With a score from 0.05 to 0.1, which is the grey band,
# {{ levels.over_3["low"]:.0% }} of cases lost 3 points or more, and the worst lost
# {{ levels.worst["low"]:.0f }}. Even below 0.05, {{ levels.over_3["none"]:.0% }} lost 3 points or
# more. The cases overlap, so these shares are rough.

# %% [markdown] tags=["original-data"]
# A higher score does mean more harm on average. But no threshold can suit every stream, because
# the score knows nothing of the model. A column that the model ignores can move a long way for
# free, and one that it leans on cannot.
#
# ## Ask the model
#
# A better estimate would use the model. To see how, we turn to the {doc}`simulated college
# <primer>`, where we control the change. Its next intake has more students with low entry grades.

# %% tags=["original-data"]
training, old = cohort(10_000, rng=0), cohort(10_000, rng=1)
new = cohort(10_000, "intake", strength=3, rng=2)
inputs = list(FEATURES)
college = make_model("linear").fit(training[inputs], training.departed)


def predict(term):
    risk = college.predict_proba(term[inputs])[:, 1]
    return risk, (risk > 0.5) == term.departed


(old_risk, old_right), (new_risk, new_right) = predict(old), predict(new)

# %% [markdown] tags=["original-data"]
# A prediction's **confidence** is the probability that the model gives to the class it picks.
# Models often overstate it, so we do not take it at its word. We sort the reference into bands of
# confidence and measure the accuracy in each. Then we see how the new students fill the same
# bands.

# %% tags=["original-data"]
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

# %% [markdown] tags=["original-data"]
# More of the new students fall in the bands where the model is often wrong. Weighting each band's
# accuracy by its new share gives {{ bands["Accuracy"] @ bands["New share"]:.1% }}, and we have
# not used one new label.
#
# **Importance weighting** {cite:p}`shimodaira2000` uses the features in place of the confidence.
# A {term}`domain classifier` learns the chance $d(x)$ that a row with features $x$ is a new one.
# Each old row is then counted with the weight $w$, so that those which look most like new rows
# count for most. With $c_i$ equal to 1 if old row $i$ was predicted correctly, and 0 if not,
#
# $$w_i = \frac{d(x_i)}{1 - d(x_i)}, \qquad \text{estimated accuracy} = \frac{\sum_i w_i c_i}{\sum_i w_i}.$$

# %% tags=["original-data"]
both, is_new = pd.concat([old, new])[inputs], np.repeat([0, 1], 10_000)
d = make_model("linear").fit(both, is_new).predict_proba(old[inputs])[:, 1]
weighted = np.average(old_right, weights=d / (1 - d))

# %% [markdown] tags=["original-data"]
# That gives {{ weighted:.1% }}. The library's versions of both methods add an interval. Its
# `by_importance` also uses a more flexible classifier and pools the weights in bands, so its
# estimate differs from ours. Where new rows resemble no old row at all, `by_importance` admits
# that their accuracy could be anything, and widens it.

# %% tags=["original-data"]
estimates = {
    "Confidence": by_confidence(old_risk, old.departed, new_risk),
    "Importance": by_importance(old[inputs], old_right, new[inputs]),
}

# %% tags=["hide-input", "original-data"]
shown = pd.DataFrame(map(vars, estimates.values()), list(estimates))
shown = 100 * shown[["accuracy", "low", "high"]].rename(columns=str.capitalize)
table(shown, digits=1, caption="Estimates and 95% intervals, in per cent.")

# %% [markdown] tags=["original-data"]
# The labels, when they come, show that accuracy fell from {{ old_right.mean():.1% }} to
# {{ new_right.mean():.1% }}.
#
# ## Where the estimates fail
#
# Both methods assume that *the model is as accurate as before on rows that look the same*. That
# is true under covariate shift, as with this intake. It is false when the same features come to
# mean a different risk, as they do under prior, hidden and concept shift. Here is {doc}`every
# regime <five-shifts>` of the simulated college.

# %% tags=["hide-input", "original-data"]
students = store.load("harm_students.csv")
means = 100 * students.groupby("data").mean(numeric_only=True)
means = means.loc[(means.confidence - means.actual).sort_values().index[::-1]]
places = np.arange(len(means))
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

# %% [markdown] tags=["original-data"]
# With no change the interval by confidence holds the truth in
# {{ held.confidence_held["none"]:.0% }} of terms, and with a new intake in
# {{ held.confidence_held["intake"]:.0% }}. Under hidden shift it does so in
# {{ held.confidence_held["hidden"]:.0% }}. No method could do better there: the features are
# exactly as they were, so anything computed from them must be too.
#
# When teaching moves online, the estimate even moves the wrong way. (Those are the regimes that
# the paper calls *covariate* and *concept*. Neither is pure covariate shift.) Inflated attendance
# makes the model surer that students will stay, just as more of them leave. The estimated
# accuracy *rises* while the real one falls.

# %% [markdown] tags=["original-data"]
# ## On real streams
#
# Real drift does not say which kind it is. Here are both estimates for the frozen model that we
# began with.

# %% [markdown] tags=["own-data"]
# ## Could we have known without labels?
#
# There are two ways to estimate accuracy before the labels come. The estimate **by confidence**
# credits each new prediction with the accuracy of equally confident ones in the reference. The
# estimate **by importance** gives more weight to the reference rows that resemble the new ones.
# Both assume that like rows still have like outcomes.

# %% tags=["hide-input"]
fig, axes = figure(1, 2, height=3.2, sharey=True)
for ax, (name, colour) in zip(axes, methods.items(), strict=True):
    ends = 100 * later[f"{name}_low"], 100 * later[f"{name}_high"]
    ax.fill_between(starts, *ends, color=colour, alpha=0.2, linewidth=0)
    ax.plot(starts, 100 * later[name], color=colour)
    ax.plot(starts, 100 * later.actual, color=BLACK, linewidth=1.5)
    ax.set(title=f"By {name}", xlabel=starts.name)
axes[0].set_ylabel("Accuracy (%)")
show(fig, "Each estimate with its interval, and the true accuracy in black.")
here = errors(later.assign(data="")).iloc[0]

# %% [markdown]
# The estimate by confidence is off by {{ here.confidence:.1f }} points on average, and that by
# importance by {{ here.importance:.1f }}. Simply assuming that nothing had changed would be off
# by {{ here.unchanged:.1f }}.

# %% [markdown] tags=["original-data"]
# Both estimates are highest just where the model is worst. That stretch is filled by an insect
# that the model has never met, and confidently mistakes for another.

# %% [markdown] tags=["original-data"]
# Here are the errors on the four public streams, from the experiment that looked six windows
# ahead.

# %% tags=["hide-input", "original-data"]
real = errors(streams)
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

# %% [markdown] tags=["original-data"]
# Confidence beats the assumption of no change on {{ (real.confidence < real.unchanged).sum() }}
# of the {{ len(real) }} streams, but its interval holds the truth in only
# {{ real.confidence_held.min():.0% }} to {{ real.confidence_held.max():.0% }} of cases. An
# interval allows for sampling error, not for a broken assumption. Where the importance interval
# holds more often it does so by being wide: on gas its median width is
# {{ 100 * width.median()["gas"]:.0f }} points.

# %% [markdown]
# ## An interval that has learnt from its mistakes
#
# We cannot know how the assumption will fail next. But we can look up how badly it has failed
# before. Take the estimates for the first half of the later windows, whose labels have since
# come, and let $e_1, \dots, e_k$ be their errors. For the following windows we use the margin
#
# $$t \sqrt{(e_1^2 + \dots + e_k^2) / k},$$
#
# where $t$ is Student's factor for a 95% interval, which is about 2 when $k$ is large.


# %%
def learnt_margin(windows):
    past, future = windows[: len(windows) // 2], windows[len(windows) // 2 :]
    misses = past.confidence - past.actual
    margin = stats.t.ppf(0.975, len(past)) * np.sqrt((misses**2).mean())
    held = (future.confidence - future.actual).abs() <= margin
    narrow = future.actual.between(
        future.confidence_low, future.confidence_high
    )
    found = [margin, held.mean(), narrow.mean()]
    return 100 * pd.Series(
        found, ["Margin", "Held (%)", "Held, sampling only (%)"]
    )


# %% tags=["original-data"]
linear = streams[streams.model == "linear"].groupby("data")
margins = linear.apply(learnt_margin).rename_axis("Stream")
table(
    margins,
    digits=0,
    caption="The margin in points of accuracy, and how often it and the interval for sampling alone held the truth in the later half of the windows.",
)

# %% [markdown] tags=["original-data"]
# On {{ margins.Margin.idxmin() }} the margin is {{ margins.Margin.min():.0f }} points, which is
# narrow enough to use. On {{ margins.Margin.idxmax() }} it is {{ margins.Margin.max():.0f }}. So
# wide an interval is an answer too: it says that this stream needs labels.
#
# `compare` does this within a dated reference, for the accuracy of classes and for the mean
# absolute error of amounts. It also tries several estimates on those past stretches, some of
# which carry the latest mistake forward, and trusts each by its record. If the reference has no
# dates, or is too short or too old to supply a record, it gives no interval.
#
# We compared it with the library NannyML, which has an estimate for classes much like ours by
# confidence, and one for amounts that trains a second model to predict the errors. Each had to
# estimate sixteen later periods of eight real problems that had no part in our design. The labels
# either stopped, or came one period late.

# %% [markdown] tags=["own-data"]
# Here that margin is {{ min(100, learnt_margin(later).Margin):.0f }} points of accuracy either
# way, learnt from {{ say.count(len(later) // 2, "window") }}. If a loss of that size would
# matter, this stream needs labels.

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
    caption="How often each 95% interval held the truth, and our error on the middle problem.",
)

# %% [markdown] tags=["original-data"]
# When the labels stop, our estimate is the closer on {{ (trial.ratio["stop"] < 1).sum() }} of the
# {{ len(trial.ratio["stop"]) }} problems, and at worst its error is
# {{ trial.ratio["stop"].max():.1f }} times NannyML's. When they come one period late it is the
# closer on {{ (trial.ratio["one period late"] < 1).sum() }}, and its error is typically
# {{ means.ratio["one period late"]:.0% }} of NannyML's. If NannyML is not fitted again to the
# late labels, that becomes {{ means.to_frozen["one period late"]:.0% }}. So the gain is in the
# interval more than in the estimate. Holding so often has its price. With late labels, for a
# model whose error is 10, our interval typically spans
# {{ 10 * means.width["one period late"]:.0f }}. On the worst problem it held in
# {{ trial.held.min():.0% }} of the periods.

# %% [markdown] tags=["original-data"]
# ## When the labels come
#
# With labels we can measure the model, but the measurement has a margin too. It is tempting to
# ask only whether the fall is beyond chance, and to keep the model if it is not. With few labels,
# however, nothing is beyond chance, so that rule keeps every model that is poorly measured.
#
# The repair is to decide what loss would matter, say 3 points of accuracy, and to ask where the
# interval lies. The first row that fits gives the answer.
#
# | The interval of the loss | The answer |
# |---|---|
# | Lies above zero, and the loss is at least 1.5 points | **Worse** |
# | Lies below the loss that matters | **No worse** |
# | Holds both zero and the loss that matters | **Cannot tell** |
#
# Here is the simulated college again, with 200 or 10,000 labels from a term like the last and
# from one with a hidden shift.

# %% tags=["original-data"]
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

# %% [markdown] tags=["original-data"]
# "Cannot tell" comes with the largest loss that is still possible, and with the number of labels
# that would settle it. For the unchanged term with 200 labels, the report reads:
#
# > {{ answers["none", 200].summary }}
#
# Over time there is one more trap. A model has good and bad days, so the margin must allow for
# them. But if we measure that wandering in the current rows, a collapse in the last few days
# counts as wandering, and widens the very margin that should expose it. `compare` measures it in
# the reference alone, and also judges the last days by themselves.

# %% [markdown] tags=["original-data", "answer"]
# Sometimes, and the size of the drift does not say when. Among windows of real streams with the
# same low severity, the typical one lost {{ levels["median"]["low"]:.1f }} points of accuracy and
# the worst lost {{ levels.worst["low"]:.0f }}. We can estimate the loss without labels if only
# the mix of rows has changed, but real streams change in other ways too. Only labels settle the
# matter.

# %% tags=["own-data", "remove-input"]
fall = 100 * (later.reference - later.actual)
noise = (
    100
    * stats.norm.isf(0.05 / len(later))
    * np.sqrt(2 * later.reference * (1 - later.reference) / window)
)
hurt = later.row[fall > noise.clip(lower=1)]

# %% [markdown] tags=["own-data", "answer"]
# {{ "Yes." if len(hurt) else "No loss was shown." }} A linear model of
# {{ target_column or "the class" }}, trained on the first {{ 2 * window:, }} rows, is right on
# {{ later.reference[0]:.0% }} of the next {{ window:, }}. Its accuracy then falls by more than
# sampling explains in
# {{ say.of(len(hurt), len(later), "later window") }}{{ f", first in the one from {say.when(stream.times, hurt.iloc[0])}" if len(hurt) else f", though a fall of under {noise[0]:.0f} points would not show" }}.
# At its lowest it is {{ later.actual.min():.0% }}.

# %% [markdown]
# ## Summary
#
# - Drift may or may not hurt. Severity measures how far the features moved, and the same score
#   can cost nothing or a great deal.
# - Confidence and importance weighting estimate accuracy without labels, and work under pure
#   covariate shift. Real streams often change in other ways.
# - An honest interval is as wide as past estimates were wrong. Take a falling estimate as a
#   warning, and never take a steady one as an all-clear.
# - Only labels settle the matter, and only enough of them. "Cannot tell" is not "no worse".
#
# When the answer is "worse", {doc}`the next chapter <why-worse>` asks where and why.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **The estimate by confidence is steady. What does that show?**
# - [ ] The model is right about as often as it was before. // Under hidden shift the estimate is
#   steady while the accuracy falls.
# - [x] The model is as sure of itself as it was. // Whether it is still right to be so sure takes
#   labels.
# - [ ] The features have not drifted. // They can drift in ways that leave the model's confidence
#   alone.

# %% [markdown] tags=["quiz"]
# **With 40 labels, the fall in accuracy is not beyond chance. What should the report say?**
# - [ ] No worse // With so few labels even a large fall would not be beyond chance.
# - [ ] Worse // Nothing has shown that either.
# - [x] Cannot tell // The interval holds both no loss and a loss that matters.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Code: what are a few labels worth?** Draw a term of 10,000 students under `"hidden"` shift.
# Compare the error of `by_confidence` with the typical error from labelling 30, 100 or 300
# students chosen at random.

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
# **Judge: a reference the model has seen.** Fit `make_model("forest")` to `training`, and
# estimate its accuracy on `new` by confidence twice: with `training` as the reference, and with
# `old`. Which should you believe?

# %% tags=["solution"]
forest = make_model("forest").fit(training[inputs], training.departed)
scores = forest.predict_proba(new[inputs])
for name, term in ("training", training), ("old", old):
    seen = forest.predict_proba(term[inputs])
    print(f"{name}: {by_confidence(seen, term.departed, scores).accuracy:.1%}")
print(f"truth: {forest.score(new[inputs], new.departed):.1%}")

# %% [markdown] tags=["solution"]
# A forest all but memorises its training rows, so its accuracy there flatters it. The reference
# must be held out.

# %% [markdown] tags=["exercise"]
# **Predict: drift that helps.** Keep only the students of `new` whose attendance is above 90%.
# The features have now drifted a long way. Will the accuracy be higher or lower than on `old`?

# %% tags=["solution"]
keen = new[new.attendance > 90]

# %% [markdown] tags=["solution"]
# It is {{ predict(keen)[1].mean():.1% }}, against {{ old_right.mean():.1% }}. Keen students
# seldom leave, so they are easy to predict. Drift can move a model towards its easy cases as well
# as its hard ones.

# %% [markdown]
# ## Further reading
#
# {cite:t}`garg2022` estimate accuracy from confidence, and prove that no method can do so under
# every shift. {cite:t}`podkopaev2022` watch the loss itself as the labels arrive.
