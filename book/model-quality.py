# ---
# jupyter:
#   sources: [MagicTelescope]
# ---

# %% [markdown] tags=["original-data"]
# # Can a poor model detect drift?
#
# {doc}`Black-box shift detection <detectors>` watches a model's predictions, so it sees only what
# the model sees. A model that guesses at random sees nothing. How good must it be?
# {cite:t}`maggio2021` answer with an experiment and a short proof, and we check both.

# %% [markdown] tags=["own-data"]
# # Is your model good enough to detect drift?

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - how the power of BBSDs falls as its model gets worse;
# - how one number in the confusion matrix predicts the loss;
# - how many more rows a poor model needs.

# %% tags=["parameters"]
path = None  # your own labelled table; None reads the stored 20-set benchmark
label_column = None  # the class to predict; None takes the last column
model = "RandomForestClassifier"  # the name of a scikit-learn classifier
sizes = [10, 100, 500, 1000, 2000]  # power is taken at the largest, or at 1,000
seeds = 5  # runs of each comparison

# %%
import numpy as np
import pandas as pd
from scipy import stats

from analysis.detection.detectors import chi_squared
from analysis.studies.ensemble import metrics
from analysis.studies.ensemble import model_quality as mq

rng = np.random.default_rng(0)

# %% tags=["hide-input"]
from analysis.simulation.scenarios import SHIFT_TYPES
from driftbook.audit import printed_tables as paper
from driftbook.publishing.display import (
    BLACK,
    GREEN,
    GREY,
    PINK,
    figure,
    show,
    slider,
)
from driftbook.publishing.reruns.labelled import Labelled

case = Labelled(path, label_column, model)
results, testbed = case.results(sizes, seeds), case.testbed
size = results.quality["size"].max()
classes, truth = np.unique(testbed.rows.y, return_inverse=True)
scores = testbed.view.probabilities[:, classes]

# %% [markdown]
# ## Spoil a model on purpose
#
# Keep each of the model's predictions with probability $q$, its **quality**, and otherwise
# replace it by a confident guess at a random class. At $q = 1$ the model is untouched, and at
# $q = 0$ it only guesses. We do this to the old and the new sample alike, and run {term}`BBSDs
# <BBSD>`, which tests the predictions, on ten types of planted shift {cite:p}`maggio2021`.

# %%
rates = metrics.quality_rates(results.quality).drop("No shift", level="kind")
power = rates.groupby(["kind", "quality"]).mean().unstack().reindex(SHIFT_TYPES)


# %% tags=["hide-input", "answer"]
def power_at(quality):
    fig, ax = figure(height=4)
    ax.barh(
        SHIFT_TYPES,
        power[1.0].fillna(0),
        color="#dddddd",
        label="untouched model",
    )
    ax.barh(
        SHIFT_TYPES,
        power[quality].fillna(0),
        0.45,
        color=BLACK,
        label="spoilt model",
    )
    accuracy = mq.degraded_accuracy(results.datasets, quality).mean()
    ax.set(
        title=f"Quality {quality:g}: accuracy {accuracy:.0%}",
        xlim=(0, 1),
        ylim=(9.6, -0.6),
    )
    ax.set_xlabel(f"Power of BBSDs at {size:,} rows")
    fig.legend(loc="outside lower center", ncols=2)
    return fig


slider(
    power_at,
    mq.QUALITIES[::-1],
    label="Quality",
    caption="Drag to spoil the model, and watch which shifts fade first.",
)

# %% [markdown]
# With each shift type counting equally, the mean power is {{ power[1.0].mean():.2f }} with the
# untouched model, {{ power[0.5].mean():.2f }} at quality 0.5 and {{ power[0.1].mean():.2f }} at
# 0.1.

# %% [markdown] tags=["original-data"]
# Gross shifts survive a good deal of damage, and mild ones do not. At quality 0.5 Medium Gaussian
# keeps {{ power[0.5]["Medium Gaussian"] / power[1.0]["Medium Gaussian"]:.0% }} of its power and
# Knock-Out {{ power[0.5]["Knock-Out"] / power[1.0]["Knock-Out"]:.0% }}.
#
# ## The paper's table says something worse
#
# In the paper's Table 10, the column for quality 0.5 shows a power of 0.00 on every shift. Half
# of the predictions are intact there, so how can nothing be found?
#
# The table also prints the accuracy of each spoilt model, which gives us a way to check. With $k$
# classes and an original accuracy $a$, it should be $qa + (1 - q)/k$. We try two readings of the
# columns: as labelled, from 0.5 to 1, and as the qualities that the authors' released code is set
# to run, which are 0, 0.1, 0.25, 0.5, 0.75 and 1.

# %% tags=["original-data"]
printed = paper.printed(10).value.unstack()
readings = {"as labelled": mq.PRINTED, "as in the code": mq.CONFIGURED}
accuracy = {
    reading: [
        mq.degraded_accuracy(results.datasets, q).mean() for q in qualities
    ]
    for reading, qualities in readings.items()
}

# %% tags=["original-data", "hide-input"]
fig, (left, right) = figure(1, 2, sharex=True, height=3.7)
labels = printed.columns
for (reading, qualities), colour in zip(
    readings.items(), [PINK, GREEN], strict=True
):
    line = "--" if colour == PINK else "-"
    left.plot(
        labels, accuracy[reading], line, color=colour, label=f"ours, {reading}"
    )
    right.plot(labels, power[list(qualities)].mean(), line, color=colour)
left.plot(labels, printed.loc["Mean accuracy"], "o", color=BLACK, label="paper")
right.plot(labels, printed.loc[SHIFT_TYPES].mean(), "o", color=BLACK)
left.set(xlabel="Column label", ylabel="Accuracy of the model")
right.set(xlabel="Column label", ylabel="Mean power of BBSDs")
fig.legend(loc="outside upper center", ncols=3)
show(
    fig,
    "Table 10 against our results, under the two readings of its column labels.",
)
misses = {
    k: (printed.loc["Mean accuracy"] - v).abs().max()
    for k, v in accuracy.items()
}

# %% [markdown] tags=["original-data"]
# Read as labelled, the accuracies are out by as much as {{ 100 * misses["as labelled"]:.0f }}
# percentage points. Read as in the code, the worst is out by
# {{ 100 * misses["as in the code"]:.1f }}. **The column headings are wrong.** The column headed
# 0.5 is a model that guesses at random, and the true quality 0.5 is the column headed 0.8. The
# paper is right that power falls with quality, but BBSDs is much sturdier than its table
# suggests.
#
# {doc}`The scorecard <scorecard>` has every cell of the table.

# %% [markdown]
# ## Why the power fades
#
# Take a prior shift, and hard predictions. The **confusion matrix** $C$ holds in column $j$ the
# shares of predictions among rows whose true class is $j$. A prior shift changes the class shares
# $p$ and leaves $C$ alone, and the shares of predictions are $Cp$. So when the classes move by
# $\delta$, the predictions move by $C\delta$. The detector sees the shift through $C$. We build
# it from the true classes of the held-out rows, `truth`, and the model's probabilities, `scores`.

# %%
predicted = pd.Categorical(scores.argmax(axis=1), range(len(classes)))
matrix = pd.crosstab(
    predicted, truth, normalize="columns", dropna=False
).to_numpy()
eigenvalue = np.abs(np.linalg.eigvals(matrix)).min()

assert np.allclose(matrix, mq.confusion(truth, scores.argmax(axis=1)))

# %% [markdown]
# An **eigenvector** of $C$ is a shift that $C$ only rescales, $C\delta = \lambda\delta$, and the
# factor $\lambda$ is its **eigenvalue**. The paper's appendix picks the smallest, which means the
# one nearest to zero. For the model of {{ case.name }} it is {{ eigenvalue:.2f }}: of a change of
# ten points in that direction, {{ 10 * eigenvalue:.1f }} reach the predictions.
#
# The appendix says that this eigenvalue tends to 0 as the model is spoilt. We can say how fast.
# Random guesses are the same whatever the class shares, so only the intact predictions carry the
# shift:
#
# $$\text{change in the predictions} = q\, C \delta = q \lambda\, \delta.$$
#
# The smallest eigenvalue is therefore exactly $q\lambda$. Let us check by spoiling real
# predictions.


# %%
def spoil(quality):
    guesses = rng.integers(len(classes), size=len(truth))
    kept = rng.random(len(truth)) < quality
    return np.where(kept, scores.argmax(axis=1), guesses)


qualities = np.linspace(0, 1, 6)
matrices = [mq.confusion(truth, spoil(q)) for q in qualities]
measured = [mq.smallest_eigenvalue(spoilt) for spoilt in matrices]

# %% [markdown]
# The same reasoning predicts the power. We move the class shares in the direction that the model
# sees least, draw samples, and test their predicted classes with a chi-squared test, as BBSDh
# does. In theory the chi-squared statistic on $n$ rows a side grows by about $n q^2 \lambda^2$
# times a constant.

# %%
direction, _ = mq.least_visible_shift(matrix)
before = np.full(len(matrix), 1 / len(matrix))
after = before + 0.2 * before[0] * direction / np.abs(direction).max()


# %%
def simulated_power(quality, rows=1000, runs=300):
    spoilt = mq.degraded_confusion(matrix, quality)
    a, b = (
        rng.choice(len(matrix), (runs, rows), p=spoilt @ p)
        for p in (before, after)
    )
    return np.mean(
        [chi_squared(*pair) < 0.05 for pair in zip(a, b, strict=True)]
    )


# %% tags=["hide-input"]
def predicted_power(quality, rows=1000):
    a, b = (mq.degraded_confusion(matrix, quality) @ p for p in (before, after))
    seen = a + b > 0
    growth = rows * np.sum((a - b)[seen] ** 2 / (a + b)[seen])
    freedom = max(1, seen.sum() - 1)
    return stats.ncx2.sf(stats.chi2.ppf(0.95, freedom), freedom, growth)


fig, (left, right) = figure(1, 2, sharex=True, height=3.6)
fine = np.linspace(0, 1, 41)
left.plot(fine, fine * eigenvalue, color=GREY, label="theory")
left.plot(qualities, measured, "o", color=BLACK, label="measured")
right.plot(fine, [predicted_power(q) for q in fine], color=GREY)
right.plot(qualities, [simulated_power(q) for q in qualities], "o", color=BLACK)
left.set(xlabel="Quality", ylabel="Smallest eigenvalue")
right.set(xlabel="Quality", ylabel="Power at 1,000 rows", ylim=(0, 1.03))
fig.legend(loc="outside upper center", ncols=2)
show(
    fig,
    f"Theory and measurement for the model of {case.name}, on its least visible prior shift.",
)

# %% [markdown]
# The curve on the right is the power that this theory predicts. Quality enters it squared, so
# half the quality needs about four times the rows.
#
# The argument has limits. It covers prior shift and hard predictions, while the experiment uses
# all shifts and probabilities. With more than two classes the algebra is harder, and
# `least_visible_shift` does it for us.

# %% [markdown] tags=["original-data", "answer"]
# Yes, if the shift is gross or the rows are many. With half of its predictions replaced by
# guesses, a model still finds {{ power[0.5].mean():.0% }} of the benchmark's shifts, against
# {{ power[1.0].mean():.0% }} when it is intact. The paper's table says that it finds none, but
# the table's columns are mislabelled. For prior shift, guessing half of the predictions means
# that we need four times the rows.

# %% [markdown] tags=["own-data", "answer"]
# A model of {{ case.labels.name }} is right on {{ testbed.accuracy:.0% }} of the held-out rows of
# {{ case.name }}. With samples of {{ size:, }} rows, a test of its predictions finds
# {{ power[1.0].mean():.0% }} of the shifts that we planted. If the class shares move by ten
# points in the direction that it sees least, its predictions move by {{ 10 * eigenvalue:.1f }}.
# {{ "That is so little that you should also test the features." if eigenvalue < 0.5 else "So its predictions are a fair guide to the mix of classes." }}

# %% [markdown]
# ## Summary
#
# - A poor model can detect drift, but it needs more rows. It shrinks the shift and not the noise,
#   and for prior shift, half the quality takes four times the rows.
# - For prior shift, the confusion matrix says how much gets through. Look at its smallest
#   eigenvalue, not at accuracy, before relying on BBSD.
# - Mild shifts vanish first. Pair BBSD with a detector that watches the features.
# - The paper's Table 10 is mislabelled. Its columns run from quality 0, not 0.5.
#
# Each of these detectors has a blind spot. {doc}`The next chapter <trusted-test>` builds one test
# to cover them.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **A model's confusion matrix has a smallest eigenvalue of 0. What does that mean for BBSDh?**
# - [x] It is blind to some change in the mix of classes. // No number of rows will show that
#   change.
# - [ ] The model is always wrong, so its predictions say nothing. // A model that is always wrong
#   between two classes has an eigenvalue of −1, and shows every prior shift in full.
# - [ ] It will raise many false alarms. // A poor model costs power. The test still keeps its
#   level.

# %% [markdown] tags=["quiz"]
# **What gave away the wrong headings in the paper's Table 10?**
# - [ ] The powers were lower than ours. // That could have had many causes, such as other data or
#   other shifts.
# - [x] The printed accuracies did not fit the qualities. // Accuracy follows from quality by a
#   formula, so it identifies each column.
# - [ ] The powers did not fall with quality. // They did fall, as the paper says.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Judge: accurate and blind.** One transaction in a hundred is fraud. A model flags 5% of the
# frauds and nothing else. What is its accuracy, and what is its smallest eigenvalue? Would you
# rely on its predictions to show that fraud had doubled?

# %% tags=["solution"]
timid = np.array([[1, 0.95], [0, 0.05]])
print(f"Accuracy: {timid.diagonal() @ [0.99, 0.01]:.2%}")
print(f"Smallest eigenvalue: {mq.smallest_eigenvalue(timid):.2f}")
print(
    f"Flagged: {timid[1] @ [0.99, 0.01]:.2%}, then {timid[1] @ [0.98, 0.02]:.2%}"
)

# %% [markdown] tags=["solution"]
# No. The share flagged moves by only one row in two thousand, which would take a very large
# sample to see. Accuracy mostly measures how rare fraud is, and the eigenvalue is the better
# guide.

# %% [markdown] tags=["exercise"]
# **Predict: four times the rows.** How many rows will a model of quality 0.5 need, to match the
# untouched model on 500? Check with `simulated_power`.

# %% tags=["solution"]
for quality, rows in (1, 500), (0.5, 500), (0.5, 1000), (0.5, 2000):
    print(
        f"Quality {quality}, {rows} rows: {simulated_power(quality, rows):.2f}"
    )

# %% [markdown] tags=["solution"]
# It needs about 2,000, which is four times as many.

# %% [markdown] tags=["exercise"]
# **Code: the eigenvalue for two classes.** Show with `matrix` that, for two classes, the smallest
# eigenvalue is the share of class 1 that is predicted as 1, minus the share of class 0 that is
# predicted as 1.

# %% tags=["solution"]
print(f"{matrix[1, 1] - matrix[1, 0]:.4f} and {eigenvalue:.4f}")

# %% [markdown] tags=["solution"]
# Each column of the matrix adds up to 1, so one eigenvalue is 1. The two eigenvalues add up to
# the sum of the diagonal, which leaves this difference for the other.

# %% [markdown]
# ## Further reading
#
# {cite:t}`lipton2018` show how the confusion matrix governs both the detection and the correction
# of prior shift. We use it for correction in {doc}`a later chapter <without-labels>`.
