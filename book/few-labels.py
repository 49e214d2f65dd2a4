# ---
# jupyter:
#   sources: []
#   needs: [outcome_column]
# ---

# %% [markdown] tags=["original-data"]
# # What can a few labels repair?
#
# {doc}`Without labels <without-labels>` we could mend only prior shift. But some outcomes come
# early. A few weeks into the term, an adviser can confirm who has withdrawn from a sample of a
# few hundred students. That is far fewer than the model was trained on. Should we use them to
# train a new model, or to mend the old one?

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - how to tell wrong probabilities from a wrong ranking;
# - four ways to update a model, and how many labels each needs;
# - how to refit without throwing away what the old model knew;
# - when it matters which students you label.

# %% tags=["parameters"]
old_path = None  # your old table, with outcomes; None simulates both
new_path = None  # your new table; outcomes not yet known may be blank
outcome_column = "departed"  # an outcome with two values
score_column = None  # your model's probabilities; None fits a logistic model
ignore_columns = []  # not features: the year, or anything known only later
regime = "covariate"  # none, label, covariate, concept, hidden, or a mix
strength = 1.0  # of the simulated regime, from 0 to 3
labels = 400  # outcomes to update with; at most half of those known

# %% [markdown] tags=["own-data"]
# # What can a few labels of {{ outcome_column }} repair?

# %%
import numpy as np
import pandas as pd

# %% tags=["hide-input"]
import seaborn as sns
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit

from analysis import anchored_refit, recalibrate, refit
from analysis.adaptation.scores import reliability
from analysis.studies import store
from analysis.studies.early_warning.results import gains, grid, results
from analysis.studies.early_warning.terms import (
    STUDENTS,
    load_terms,
    split_labelled,
)
from analysis.studies.early_warning.trials import flagged, quality, updates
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

old, new = load_terms(
    old_path,
    new_path,
    outcome_column=outcome_column,
    score_column=score_column,
    ignore_columns=ignore_columns,
    regime=regime,
    strength=strength,
    students=2 * STUDENTS,
)

# %% [markdown] tags=["original-data"]
# We return to the {doc}`reconstructed college <five-shifts>` of {cite:t}`eduplatter`, in the term
# that moved online.

# %% [markdown]
# ## Two ways to be wrong
#
# The old model is **frozen**, or left unchanged, and its **score** is its probability for the
# outcome "{{ old.outcome }}". We keep half of the new outcomes as a test, and take a small random
# sample from the rest. The known outcomes must themselves be a random sample.

# %%
pool, test = split_labelled(new)
sample = pool.sample(labels)
was, now = quality(old.scores, old.labels), quality(test.scores, test.labels)

# %% [markdown]
# Scores are used in two ways, so we measure two things. To plan, we need the probabilities to be
# right. The **calibration error** is the average gap between the scores and the real rate among
# rows with such scores. To choose which rows to act on, we need the ranking to be right. We flag
# the 15% with the highest scores, and **precision** is the share of those that have the outcome.
#
# The frozen model's calibration error was {{ was["calibration_error"]:.3f }} on the old rows, and
# is {{ now["calibration_error"]:.3f }} now. Its precision was {{ was["precision"]:.3f }} and is
# {{ now["precision"]:.3f }}. Do not compare those two: when the outcome is commoner, *any* list
# holds more of it. A precision means something only beside another on the same rows.
#
# ## The smallest update
#
# The **log-odds** of a score $s$ are $\ell = \log(s / (1 - s))$, and the function $\sigma$, which
# is `expit` in the code, turns them back into a score. **Intercept recalibration** adds one
# constant $c$ to every row's log-odds. The best constant makes the sample's scores average to its
# rate of outcomes $y$:
#
# $$\frac1n \sum_i \sigma(\ell_i + c) = \frac1n \sum_i y_i.$$

# %%
log_odds = logit(sample.scores.clip(1e-6, 1 - 1e-6))
by_hand = brentq(
    lambda c: expit(log_odds + c).mean() - sample.labels.mean(), -30, 30
)

intercept = recalibrate(sample.scores, sample.labels)

# %% [markdown]
# By hand the constant is {{ by_hand:.2f }}, and `recalibrate` finds
# {{ intercept.intercepts[1]:.2f }}. It rests on {{ len(sample):, }} rows, and the outcome occurs
# in {{ sample.labels.sum() }} of them.

# %% tags=["hide-input"]
fig, ax = figure(height=3.3)
ax.axline((0, 0), slope=1, color=GREY, ls=":")
for scores, style, colour, name in [
    (test.scores, "o--", ORANGE, "frozen"),
    (intercept(test.scores), "s-", BLUE, "new intercept"),
]:
    points = 100 * reliability(scores, test.labels)
    ax.plot(
        points.predicted, points.observed, style, ms=4, color=colour, label=name
    )
ax.set(xlabel="Predicted (%)", ylabel=f"{old.outcome} (%)")
ax.legend()
show(
    fig,
    "The test rows in ten equal groups, by their scores. The diagonal is perfect calibration.",
)

# %% [markdown]
# ## Larger updates
#
# A constant cannot reorder the rows, so it cannot improve precision. {cite:t}`eduplatter` try
# three larger updates.
#
# - **Platt recalibration** also multiplies the log-odds by a slope. The order still stays.
# - A **refit** is a new logistic regression on the new labels alone. It learns afresh each
#   feature's **weight** in the log-odds.
# - A **stacked** refit also gets the old model's log-odds, as one more feature.

# %%
x, y, s = sample.features, sample.labels, sample.scores
updated = {
    "frozen": test.scores,
    "intercept": intercept(test.scores),
    "Platt": recalibrate(s, y, method="platt")(test.scores),
    "refit": refit(x, y)(test.features),
    "stacked": refit(x, y, scores=s)(test.features, test.scores),
}

# %% [markdown]
# A refit forgets everything that the old rows taught. Stacking looks like the cure, but it must
# still learn every weight from the small sample, the old model's among them.
#
# So we add an update of our own. The **anchored** refit starts from the recalibrated model, and
# learns a *correction* $v_j$ to the weight of each feature $x_j$, so that the score is
# $\sigma(\ell + c + \sum_j v_j x_j)$. It is judged by its **log loss**, which is minus the log of
# the probability that it gave to what happened. We minimise
#
# $$\sum_i \text{log loss}_i + \frac{\lambda}{2} \sum_j v_j^2.$$
#
# The second part is a penalty that pulls the corrections towards zero, and so towards the old
# model. We try a strength of $\lambda = 10$.

# %%
centre, spread = x.mean(axis=0), x.std(axis=0) + 1e-9


def anchored_log_odds(v, rows):
    start = logit(rows.scores.clip(1e-6, 1 - 1e-6))
    return start + v[0] + (rows.features - centre) / spread @ v[1:]


def cost(v):
    z = anchored_log_odds(v, sample)
    return np.sum(np.logaddexp(0, z) - y * z) + 10 / 2 * v[1:] @ v[1:]


v = minimize(cost, np.zeros(1 + x.shape[1]), method="L-BFGS-B").x
updated["anchored, by hand"] = expit(anchored_log_odds(v, test))

# %% [markdown]
# The library's `anchored_refit` lets the labels choose $\lambda$. If the old model's errors show
# no more pattern than chance would, the corrections stay small or vanish.

# %%
anchored = anchored_refit(x, y, scores=s)
updated["anchored"] = anchored(test.features, test.scores)

# %% tags=["remove-input", "answer"]
names = {
    "calibration_error": "Calibration error",
    "precision": "Precision",
    "log_loss": "Log loss",
}
marks = pd.DataFrame({m: quality(p, test.labels) for m, p in updated.items()}).T
table(
    marks[list(names)].rename(columns=names).rename_axis("Update"),
    caption=f"Each update from {len(sample):,} labels, judged on {len(test):,} other rows.",
)

# %% [markdown]
# The mean log loss judges calibration and ranking together, and lower is better. Small
# differences mean nothing, since another sample of labels would give others.
#
# ## How many labels?

# %% tags=["remove-input"]
colours = {
    "intercept": BLUE,
    "Platt": PINK,
    "refit": ORANGE,
    "stacked": BLACK,
    "anchored": GREEN,
}


def curves(ax, runs, measure, methods, legend=False):
    chosen = runs[runs.method.isin(methods)]
    sns.lineplot(
        chosen,
        x="labels",
        y=measure,
        hue="method",
        style="method",
        hue_order=methods,
        style_order=methods,
        palette=colours,
        markers=True,
        errorbar=("se", 1.96),
        legend=legend,
        ax=ax,
    )
    for name, line in ("frozen", ":"), ("oracle", "--"):
        if (runs.method == name).any():
            ax.axhline(
                runs[runs.method == name][measure].mean(),
                color=GREY,
                ls=line,
                lw=1.5,
                label=name,
            )
    ticks = chosen.labels.unique()
    ax.set(xscale="log", xlabel="Labels", ylabel=names[measure])
    ax.set_xticks(ticks, [f"{n:,}" for n in ticks])
    ax.minorticks_off()
    if legend:
        ax.get_legend().remove()
        ax.figure.legend(
            *ax.get_legend_handles_labels(), loc="outside upper center", ncols=3
        )


# %% tags=["own-data", "hide-input"]
rng = np.random.default_rng(0)
sizes = [n for n in (150, 400, 1000, 3000) if n <= len(pool)] or [len(pool)]
rows = [
    row
    for n in sizes
    for _ in range(10)
    for row in updates(pool[rng.permutation(len(pool))[:n]], test)
]
tried = pd.DataFrame(
    [
        *rows,
        {"method": "frozen", "labels": 0} | quality(test.scores, test.labels),
    ]
)
fig, axes = figure(1, 2, height=3.6)
curves(axes[0], tried, "calibration_error", list(colours), legend=True)
curves(axes[1], tried, "precision", list(colours))
show(
    fig,
    "Ten samples of each size. The bands leave out the noise of the one test set that they share.",
)

# %% tags=["original-data", "remove-input"]
runs = results("updates")
mean = runs.groupby(["regime", "method", "labels"])[list(names)].mean()
precision, error = mean.precision, mean.calibration_error

# %% [markdown] tags=["original-data"]
# We repeat the experiment on {{ runs.repetition.nunique() }} colleges for each regime. The
# **oracle** is a refit on {{ STUDENTS:, }} new labels, which is about as good as a model can be.
# First, the probabilities.


# %% tags=["original-data", "hide-input"]
def panels(measure, methods, caption, **options):
    fig, axes = figure(2, 2, height=5.4, sharex=True, **options)
    for ax, name in zip(
        axes.flat, ["none", "hidden", "covariate", "concept"], strict=True
    ):
        curves(
            ax,
            runs[runs.regime == name],
            measure,
            methods,
            legend=name == "none",
        )
        ax.set_title(name)
    show(fig, caption)


panels(
    "calibration_error",
    ["intercept", "Platt", "refit", "stacked"],
    "Calibration error, with 95% intervals. Each panel has its own scale.",
)

# %% [markdown] tags=["original-data"]
# **With few labels, the fewer numbers we estimate the better.** An intercept from 400 labels
# takes the error from {{ error["hidden", "frozen", 0]:.3f }} to
# {{ error["hidden", "intercept", 400]:.3f }} under hidden shift, which no detector could even
# see. With no shift it costs little: {{ error["none", "intercept", 400]:.3f }} against
# {{ error["none", "frozen", 0]:.3f }}. Only under the covariate regime does it level off well
# short of the oracle.
#
# Now the ranking. Both recalibrations lie on the frozen model's line, so we leave them out.

# %% tags=["original-data", "hide-input"]
panels(
    "precision",
    ["refit", "stacked", "anchored"],
    "Precision among the 15% flagged, with 95% intervals. The refit and the stacked refit coincide.",
)

# %% [markdown] tags=["original-data"]
# **A plain refit is a gamble.** Where the features have changed meaning it recovers the ranking,
# given several hundred labels. Where they have not, 150 labels take precision from
# {{ precision["none", "frozen", 0]:.3f }} down to {{ precision["none", "refit", 150]:.3f }}, and
# it needs thousands to climb back.
#
# **The anchored refit takes most of the risk out of it.** With no shift and the same 150 labels
# it keeps {{ precision["none", "anchored", 150]:.3f }}. Under the concept regime with 400 it
# reaches {{ precision["concept", "anchored", 400]:.3f }}, against the refit's
# {{ precision["concept", "refit", 400]:.3f }}. So in this simulation we need not know the regime
# to choose the update.
#
# ## Labelling only the flagged
#
# Advisers already meet the flagged students, so their outcomes come free. The paper warns against
# using them. Let us see why.

# %% tags=["original-data"]
convenient = flagged(pool)[:labels]
from_flagged = recalibrate(convenient.scores, convenient.labels)

# %% [markdown] tags=["original-data"]
# Of these students {{ convenient.labels.mean():.1% }} left, against {{ test.labels.mean():.1% }}
# of the whole term, so their raw rate is useless. Recalibration allows for their high scores, but
# it predicts {{ from_flagged(test.scores).mean():.1% }}. Is that miss bad luck, or bias? We
# repeat it over many terms.

# %% tags=["original-data", "hide-input"]
samples = {"intercept": "Random 400", "intercept, flagged": "Flagged 400"}
both = runs[runs.method.isin(list(samples)) & (runs.labels == 400)]
both = both.assign(
    bias=both.rate - both.true_rate, method=both.method.map(samples)
)
table(
    grid(both, "regime", "method", "bias"),
    caption="Predicted minus true departure rate after recalibration, with 95% margins.",
)

# %% [markdown] tags=["original-data"]
# Flagging selects by the features, which leaves $p(y \mid x)$ intact. So if the model is off by
# the same constant for everyone, as under prior and hidden shift, the flagged students reveal
# that constant as well as any. But when the weights have changed, the error among the flagged is
# not the error among the rest, and more labels will not cure the bias. (The concept regime
# escapes by luck: it combines the covariate and hardship changes, whose biases cancel.) We cannot
# know beforehand which case we are in, so the paper's advice stands: sample at random.

# %% tags=["original-data", "remove-input"]
real = gains(store.load("real-corrections-updates.parquet"), "log_loss")
change = real.groupby(["regime", "method"]).gain.mean()
per_table = real.pivot_table("gain", ["dataset", "regime"], "method")

# %% [markdown] tags=["original-data"]
# ## On real data
#
# The simulation is kind to a logistic refit, because its true model is logistic. So we repeat the
# updates on {{ real.dataset.nunique() }} real tables, where the frozen model is a random forest,
# with the shifts of {doc}`the last chapter <without-labels>` and 400 labels.

# %% tags=["original-data", "hide-input"]
shown = grid(real[real.method != "frozen"], "method", "regime", "gain")
table(
    shown,
    caption=f"Change in log loss from the frozen forest (lower is better), over {real.repetition.nunique()} terms a table, with 95% margins.",
)

# %% [markdown] tags=["original-data"]
# Replacing a forest with a small logistic model is costly: with no shift the refit adds
# {{ change["none", "refit"]:.3f }} to the log loss. Stacking now helps, because the forest's
# score holds something that a straight line cannot. There are {{ real.dataset.nunique() }} tables
# and {{ real.regime.nunique() }} shifts. Of those {{ len(per_table) }} cases, the anchored refit
# beats the stacked one in {{ (per_table.anchored < per_table.stacked).sum() }} and the intercept
# in {{ (per_table.anchored < per_table.intercept).sum() }}. It beats Platt in only
# {{ (per_table.anchored < per_table.Platt).sum() }}: a forest's probabilities sit too close to
# the middle, and one slope is the cheapest cure for that.
#
# ## Against the paper
#
# Our copy of the paper does not say how far its weights moved. We had to guess, so our gains from
# refitting differ from the paper's, although its findings hold. We also had to choose the bins
# for calibration error. {doc}`The scorecard <scorecard>` has each figure.

# %% [markdown] tags=["original-data", "answer"]
# A few hundred labels repair the probabilities, and it takes more to repair the ranking. With 400
# labels, one new constant cuts the calibration error under hidden shift from
# {{ error["hidden", "frozen", 0]:.3f }} to {{ error["hidden", "intercept", 400]:.3f }}. Training
# a new model on so few is a gamble. It is safer to start from the old model, and change only as
# much as the labels support.

# %% tags=["own-data", "remove-input"]
losses = {
    m: -np.log(np.where(test.labels, p, 1 - p).clip(1e-6))
    for m, p in updated.items()
}
best = marks.log_loss.drop("anchored, by hand").idxmin()
saved = losses["frozen"] - losses[best]
sure = saved.mean() > 2.6 * saved.std() / np.sqrt(len(saved))

# %% [markdown] tags=["own-data", "answer"]
# {{ f'With {len(sample):,} new labels of {old.outcome}, the best update is "{best}".' if sure else f"With {len(sample):,} new labels of {old.outcome}, no update was shown to beat the old model." }}
# {{ f"On {len(test):,} other rows its calibration error {say.moved(now['calibration_error'], marks.calibration_error[best])}, and its precision {say.moved(now['precision'], marks.precision[best])}." if sure else f"The test has {len(test):,} rows, so a small gain would not show." }}
# The updates and the measures are explained below.

# %% [markdown]
# ## Summary
#
# - Calibration and ranking break separately, and are mended separately.
# - A new intercept from a few hundred labels mends most of the calibration, and cannot harm the
#   ranking.
# - Only new weights mend a ranking. A plain refit on few labels can do harm; one anchored to the
#   old model is much safer.
# - Label a random sample, not the students whom the model chose.
#
# {doc}`The next chapter <six-weeks>` joins the detectors and these repairs into one plan.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **Precision has risen since last term. Is the model ranking better?**
# - [ ] Yes, that is what precision measures. // It also depends on how common the outcome is.
# - [x] Not necessarily, since more students may be leaving. // Compare it only with other lists
#   of the same students.
# - [ ] No, since precision has nothing to do with the ranking. // On the same students, a better
#   ranking does give a higher precision.

# %% [markdown] tags=["quiz"]
# **What does the anchored refit become as its penalty grows without limit?**
# - [ ] A plain refit // That is nearer to what it becomes with no penalty.
# - [ ] The frozen model, exactly as it was // Almost, but the constant is not penalised.
# - [x] Intercept recalibration // Every correction to a weight is forced to zero, and only the
#   constant is free.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Judge: when the help works.** Suppose that meeting an adviser keeps half of the flagged
# students who would have left. Recalibrate on the flagged sample's outcomes as they would then be
# recorded. What does the college conclude, and should it?

# %% tags=["solution"]
helped = np.random.default_rng(0).random(len(convenient)) < 0.5
misled = recalibrate(convenient.scores, convenient.labels * ~helped)

# %% [markdown] tags=["solution"]
# It forecasts {{ misled(test.scores).mean():.1% }} departures, where the rate without help is
# {{ test.labels.mean():.1% }}. The advisers' success reads as the model having been too gloomy.
# This is a second reason not to learn from the flagged alone, and it holds under every regime.

# %% [markdown] tags=["exercise"]
# **Predict: too good a sample.** Fit Platt recalibration to the scores 0.1, 0.2, 0.6 and 0.7,
# with labels 0, 0, 1 and 1. Which slope fits best? What will `recalibrate` return?

# %% tags=["solution"]
tiny = recalibrate([0.1, 0.2, 0.6, 0.7], [0, 0, 1, 1], method="platt")

# %% [markdown] tags=["solution"]
# The scores separate the classes perfectly, so a steeper slope always fits better and the best is
# infinite: certainty, from four students. `recalibrate` notices, sets `penalised` to
# {{ tiny.penalised }}, and pulls the fit towards no change, which gives a slope of
# {{ tiny.slope:.2f }}.

# %% [markdown] tags=["exercise"]
# **Code: recalibrate with a slope.** Fit Platt recalibration yourself, as a logistic regression
# of the sample's labels on its log-odds. Compare the slope with that of `recalibrate`.

# %% tags=["solution"]
from sklearn.linear_model import LogisticRegression

platt = LogisticRegression(C=1e6).fit(log_odds[:, None], y)

# %% [markdown] tags=["solution"]
# The slope is {{ platt.coef_.item():.2f }} by hand, and
# {{ recalibrate(s, y, method="platt").slope:.2f }} from the library. A slope below 1 means that
# the old probabilities are too extreme.

# %% [markdown]
# ## Further reading
#
# Doctors meet this problem whenever a risk model moves to a new hospital.
# {cite:t}`steyerberg2004` compare these updates at several sample sizes, including ones that are
# pulled towards the old model.
