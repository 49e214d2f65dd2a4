# ---
# jupyter:
#   sources: []
#   needs: [outcome_column]
# ---

# %% [markdown] tags=["original-data"]
# # Can we correct a model without labels?
#
# Suppose that more students are leaving than the model expects, so all its probabilities are too
# low. Outcomes will not arrive for months. It sounds impossible to learn the new departure rate
# before anyone has departed, yet two well-known methods do just that. They assume {doc}`prior
# shift <primer>`, also called label shift, and when that is wrong they can give a confident and
# absurd answer.

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - how Bayes' rule moves a model's scores to a new prior;
# - how EM and black-box shift estimation find that prior from unlabelled rows;
# - why both collapse when features change meaning;
# - how to test the assumption first, so that a harmful correction is refused.

# %% tags=["parameters"]
old_path = None  # your old table, with outcomes; None simulates both
new_path = None  # your new table; outcomes not yet known may be blank
outcome_column = "departed"  # an outcome with two values
score_column = None  # your model's probabilities; None fits a logistic model
ignore_columns = []  # not features: the year, or anything known only later
regime = "label"  # none, label, covariate, concept, hidden, or a mix
strength = 1.0  # of the simulated regime, from 0 to 3

# %% [markdown] tags=["own-data"]
# # Can the model of {{ outcome_column }} be corrected without labels?

# %%
import numpy as np
import pandas as pd

# %% tags=["hide-input"]
import seaborn as sns

from analysis import adjust_prior, bbse_prior, correct_prior, em_prior
from analysis.adaptation.scores import reliability
from analysis.studies import store
from analysis.studies.early_warning.real_corrections import UNSEEN
from analysis.studies.early_warning.results import grid, results, share
from analysis.studies.early_warning.terms import load_terms
from analysis.studies.early_warning.trials import prior_corrections
from driftbook.publishing.display import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    SKY,
    figure,
    show,
    slider,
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
)
old_rate, known = old.scores.mean(), new.labelled.labels

# %% [markdown] tags=["original-data"]
# We return to the {doc}`reconstructed college <five-shifts>` of {cite:t}`eduplatter`, starting
# with its *label* regime, which is pure prior shift.

# %% [markdown]
# A model's **score** for a row is its probability for the outcome "{{ old.outcome }}", and the
# **prior** is the rate of that outcome. Under **prior shift** the rate changes, while rows with
# each outcome look as they did.
#
# The obvious estimate of the new rate is the average score. That was {{ old_rate:.1% }} in the
# `old` rows and is {{ new.scores.mean():.1% }} now.
# {{ f"Among the new outcomes, which we look at only to mark our answers, the rate is {known.mean():.1%}." if len(known) else "There are no new outcomes to mark our answers against." }}
# Under prior shift the average score moves too little, because every score has the old rate built
# into it.
#
# ## If we knew the new rate
#
# By Bayes' rule, a row's odds of the outcome are the prior odds times the evidence in its
# features. Prior shift changes the first and not the second. So to move a score $s$ from an old
# rate $\pi$ to a new rate $\pi'$, we reweight each outcome by how much commoner it has become:
#
# $$s' = \frac{s\,\frac{\pi'}{\pi}}{s\,\frac{\pi'}{\pi} + (1 - s)\,\frac{1 - \pi'}{1 - \pi}}.$$


# %%
def adjust(scores, new_rate):
    yes = scores * new_rate / old_rate
    no = (1 - scores) * (1 - new_rate) / (1 - old_rate)
    return yes / (yes + no)


assert np.allclose(
    adjust(new.scores, 0.2), adjust_prior(new.scores, old_rate, 0.2)
)

# %% [markdown]
# ## Finding the rate: EM
#
# With the right rate, the adjusted scores would average to that same rate. So guess a rate,
# adjust the scores, take their average as the next guess, and repeat until nothing moves. This is
# the **expectation–maximisation** (EM) method of {cite:t}`saerens2002`.

# %%
guesses = [old_rate]
for _ in range(200):
    guesses.append(adjust(new.scores, guesses[-1]).mean())

estimate = em_prior(new.scores, old_rate)[1]

# %% [markdown]
# The guesses begin {{ ", ".join(f"{g:.1%}" for g in guesses[:4]) }} and reach
# {{ guesses[-1]:.1% }} after 200 steps. The library's `em_prior`, which runs until they settle,
# gives {{ estimate:.1% }}.

# %% [markdown] tags=["original-data"]
# To see what the correction does, we need a way to judge probabilities. Sort the students by
# score into ten equal groups, and plot the share of each group who left against its average
# score. This is a **reliability diagram**. A **calibrated** model lies on the diagonal, and the
# average distance from it is the **calibration error**. Below, we resample the old term to any
# departure rate you choose, and let EM find it from the scores alone.


# %% tags=["hide-input", "original-data"]
def prior_shift(percent):
    odds = np.where(
        old.labels,
        percent / old.labels.mean(),
        (100 - percent) / (1 - old.labels.mean()),
    )
    term = old[
        np.random.default_rng(0).choice(len(old), 50_000, p=odds / odds.sum())
    ]
    found = em_prior(term.scores, old_rate)[1]
    fig, (bars, ax) = figure(1, 2, height=3.1, width_ratios=[2, 3])
    rates = 100 * np.array([term.labels.mean(), term.scores.mean(), found])
    drawn = bars.bar(
        ["truth", "frozen", "EM"], rates, color=[GREY, ORANGE, GREEN]
    )
    bars.bar_label(drawn, fmt="%.1f")
    bars.set(ylim=(0, 70), ylabel="Departure rate (%)")
    ax.plot([0, 100], [0, 100], ":", color=GREY)
    for scores, style, colour, name in [
        (term.scores, "o--", ORANGE, "frozen"),
        (adjust(term.scores, found), "s-", GREEN, "corrected by EM"),
    ]:
        points = 100 * reliability(scores, term.labels)
        ax.plot(
            points.predicted,
            points.observed,
            style,
            ms=4,
            color=colour,
            label=name,
        )
    ax.set(
        xlim=(0, 100),
        ylim=(0, 100),
        xlabel="Predicted (%)",
        ylabel="Departed (%)",
    )
    ax.legend(loc="lower right")
    return fig


slider(
    prior_shift,
    [20, 25, 30, 35, 40, 45, 50, 55, 60],
    label="True departure rate (%)",
    caption="Prior shift and its correction: the estimated rate, and the reliability diagram before and after.",
)

# %% [markdown] tags=["original-data"]
# As the rate rises, the frozen model's average barely follows and its curve leaves the diagonal.
# EM brings it back without seeing one new label. The order of the students never changes, so the
# correction mends forecasts and budgets, and not the list of whom to call.

# %% [markdown]
# ## Finding the rate: BBSE
#
# EM trusts the scores to be calibrated. **Black-box shift estimation** {cite:p}`lipton2018` does
# not. Suppose that the model flags a share $a$ of the old rows that had the outcome, and a share
# $b$ of the others. If it flags a share $f$ of the new rows, then $f = \pi' a + (1 - \pi')\,b$,
# and so
#
# $$\pi' = \frac{f - b}{a - b}.$$
#
# *Hard* BBSE flags the scores above 0.5. *Soft* BBSE uses the average score in place of the share
# flagged. Either way we divide by $a - b$, and if that is small, noise in $f$ is magnified. The
# magnification is about $1 / (a - b)$. The **condition number** is a version of it that also
# works for more than two classes, and is somewhat larger.

# %%
a, b = (old.scores[old.labels == y].mean() for y in (1, 0))
soft = np.clip((new.scores.mean() - b) / (a - b), 0, 1)

# %% tags=["original-data"]
library = bbse_prior(old.scores, old.labels, new.scores, soft=True)
assert np.isclose(soft, library.prior[1])

# %% [markdown]
# Here $a - b$ is {{ a - b:.3f }}, and soft BBSE puts the rate at {{ soft:.1% }}. The table has
# every estimate. Where new outcomes are known, it also has the {term}`calibration` error of the
# corrected scores, which is 0 for perfect probabilities.

# %% tags=["remove-input", "answer"]
found = pd.DataFrame(prior_corrections(old, new)).set_index("method")
names = {
    "rate": "Estimated rate",
    "calibration_error": "Calibration error",
    "condition": "Condition number",
}
shown = found.loc[~found.index.str.startswith("checked"), list(names)].rename(
    columns=names
)
table(
    shown.round({"Condition number": 0})
    .dropna(axis=1, how="all")
    .rename_axis("Method")
)

# %% [markdown]
# The model scores {{ np.mean(old.scores > 0.5):.1% }} of the old rows above 0.5, and hard BBSE
# has only those to go on.


# %% tags=["remove-input"]
def ingredients(old, new, caption):
    fig, ax = figure(height=2.9)
    groups = [
        (old.scores[old.labels == 0], SKY, "old, without the outcome"),
        (old.scores[old.labels == 1], BLUE, f"old, {old.outcome}"),
        (new.scores, ORANGE, "all the new rows"),
    ]
    for (scores, colour, name), line in zip(
        groups, ["-", "-", "--"], strict=True
    ):
        levels = np.linspace(0, 100, 201)
        ax.plot(
            np.percentile(scores, levels),
            levels,
            line,
            color=colour,
            label=name,
        )
    ax.set(
        xlim=(0, np.quantile(groups[1][0], 0.95) or 1),
        xlabel="Score",
        ylabel="At or below this score (%)",
    )
    ax.legend(loc="lower right")
    show(
        fig,
        caption,
    )


# %% [markdown] tags=["original-data"]
# ## The collapse
#
# Now apply EM to the term that moved online, the *covariate* regime.

# %% tags=["original-data"]
_, online = load_terms(regime="covariate")
collapsed = em_prior(online.scores, old_rate)[1]
ingredients(
    old,
    online,
    "After the move online, the new scores lie outside both old curves.",
)

# %% [markdown] tags=["original-data"]
# EM announces that {{ collapsed:.1% }} of students will leave. The truth is
# {{ online.labels.mean():.1% }}.
#
# The figure shows why. Both methods assume that the new term is a mixture of old stayers and old
# leavers, and ask only for the proportions. But online attendance is inflated, so the new term
# looks safer than the old *stayers* did. No mixture gives that curve. The nearest is "all
# stayers", so that is the answer we get, and every score is corrected to zero.

# %% [markdown]
# ## Check first
#
# The assumption can be tested. Under prior shift, one mixture must explain the scores and every
# feature at once. If the scores say that the outcome has become commoner, then each feature must
# have moved by just the amount that this would move it.
#
# `correct_prior` tests that, at the 1% level, and takes three more precautions. It calibrates the
# scores on the old rows before running EM. It refuses to believe that a class has all but
# vanished unless the model recognises that class well. And it draws the estimate back towards the
# old rate by as much as the change might be noise.


# %%
def checked(rows):
    return correct_prior(
        old.scores,
        old.labels,
        rows.scores,
        old_features=old.table,
        new_features=rows.table,
    )


fix = checked(new)
ingredients(
    old,
    new,
    "Under prior shift, the dashed curve must lie between the two blue ones.",
)

# %% [markdown]
# Here the correction is **{{ "applied" if fix.applied else "refused" }}**: {{ fix.reason }}.
# {{ f"The estimated rate is {fix.prior[1]:.1%}, give or take {196 * fix.check.standard_error[1]:.1f} points." if fix.applied else "The scores are returned unchanged." }}

# %% [markdown] tags=["original-data"]
# For the online term it is **{{ "applied" if checked(online).applied else "refused" }}**, with
# the reason "{{ checked(online).reason }}".

# %% [markdown]
# Passing does not prove prior shift. A {term}`hidden shift` passes too, since it does not move
# the features, and the correction then leaves the model as wrong as it was.

# %% tags=["original-data", "remove-input"]
runs = results("priors")
accepted = runs[runs.method == "checked"].groupby("regime").applied
error = runs.groupby(["regime", "method"]).calibration_error.mean()

# %% [markdown] tags=["original-data"]
# ## Every regime, many times

# %% tags=["original-data", "hide-input"]
methods = ["frozen", "EM", "hard BBSE", "checked"]
fig, ax = figure(height=5)
sns.barplot(
    runs,
    y="regime",
    x="calibration_error",
    hue="method",
    hue_order=methods,
    palette=[GREY, ORANGE, SKY, GREEN],
    errorbar=("se", 1.96),
    err_kws={"lw": 1, "color": BLACK},
    saturation=1,
    ax=ax,
)
ax.set(xlabel="Calibration error (lower is better)", ylabel="")
ax.legend(loc="upper right")
show(
    fig,
    f"Calibration error over {runs.repetition.nunique()} terms for each regime, with 95% intervals.",
)

# %% [markdown] tags=["original-data"]
# Under prior shift EM cuts the error from {{ error["label", "frozen"]:.3f }} to
# {{ error["label", "EM"]:.3f }}, and the checked correction does nearly as well, at
# {{ error["label", "checked"]:.3f }}. Without prior shift, unchecked EM is useless or harmful.
# The worst case is one that the paper does not try: under *intake*, textbook covariate shift, EM
# takes a correct model to an error of {{ error["intake", "EM"]:.3f }}.
#
# The check refuses {{ 1 - accepted.mean()["label"]:.1% }} of the terms with true prior shift, and
# {{ 1 - accepted.mean()[["covariate", "concept", "intake", "a bit of each"]].mean():.0% }} of the
# terms in which EM does serious harm. Those are in the regimes covariate, concept, intake and a
# bit of each. It is not free: with no shift at all, estimating a rate that had not changed raises
# the error from {{ error["none", "frozen"]:.3f }} to {{ error["none", "checked"]:.3f }}.

# %% tags=["original-data", "remove-input"]
real = store.load("real-corrections-priors.parquet")
real["refused"] = ~real.applied.astype(bool)
term = ["dataset", "regime", "repetition"]
real = real.join(
    real[real.method == "EM"].set_index(term).collapsed.rename("em_collapsed"),
    on=term,
)
cases = {
    "true prior shift": real.regime == "label",
    "inflated, and EM collapses": real.regime.str.contains("inflated")
    & real.em_collapsed,
    "inflated": real.regime == "inflated",
    "slightly inflated": real.regime == "slightly inflated",
}
checks = pd.concat(real[rows].assign(case=name) for name, rows in cases.items())
checks = checks[checks.method.str.startswith("checked")]
later = checks[checks.dataset.isin(UNSEEN) & (checks.method != "checked")]
caught = share(later[later.case.str.endswith("collapses")].refused)

# %% [markdown] tags=["original-data"]
# ## On real data
#
# We designed the check on the simulation, so we test it on {{ real.dataset.nunique() }} real
# tables from {doc}`the benchmark <benchmark>`, two of them with more than two classes. The frozen
# model is a random forest, and each term has at most 1,500 rows. For prior shift we resample the
# classes. To imitate the move online, we inflate the forest's two most important columns, either
# as far as in the simulation or, *slightly*, a quarter as far.

# %% tags=["original-data", "hide-input"]
shifted = real[real.regime == "label"]
errors = shifted.pivot_table("error", "dataset", "method")[
    ["frozen", "EM", "soft BBSE", "checked"]
]
refusals = (
    shifted[shifted.method == "checked"].groupby("dataset").refused.mean()
)
table(
    (100 * errors)
    .assign(**{"Refused (%)": 100 * refusals})
    .rename_axis("Table"),
    digits=1,
    caption=f"Prior shift: mean error in the class shares, in points, over {real.repetition.nunique()} terms.",
)
table(
    grid(checks, "case", "method", "refused"),
    caption="Corrections refused over all the tables, with 95% intervals.",
)

# %% [markdown] tags=["original-data"]
# The checked correction beats the frozen model on {{ (errors.checked < errors.frozen).sum() }} of
# the {{ len(errors) }} tables, and it beats plain EM on {{ (errors.checked < errors.EM).sum() }};
# a forest's raw scores are not calibrated, which misleads EM. Soft BBSE does about as well, with
# a mean error of {{ 100 * errors["soft BBSE"].mean():.1f }} points against our
# {{ 100 * errors.checked.mean():.1f }}, but it never refuses. Our needless refusals are commonest
# on {{ refusals.idxmax() }}, where the model is so weak that noise can look like a collapse.
#
# **Give the check the features too.** From the scores alone, a slight inflation often looks just
# like a change of prior, and gets through. We set one threshold of the scores-only check after
# seeing the *adult* table, so the fair test is the {{ len(UNSEEN) }} tables first tried after
# that. There it refuses {{ caught }} of collapses.
#
# ## Against the paper
#
# The paper's findings on EM and BBSE hold in our reconstruction, and {doc}`the scorecard
# <scorecard>` sets each of its figures beside ours. Our figures are means over many terms and the
# paper's come from one, so hard BBSE, which varies a great deal between terms, agrees or differs
# mostly by luck.

# %% [markdown] tags=["original-data", "answer"]
# Yes, but only if the rate of the outcome is all that has changed. Then we can find the new rate
# from the scores alone: {{ estimate:.1% }}, where the truth is {{ known.mean():.1% }} and the
# model expected {{ new.scores.mean():.1% }}. When the features change too, the same method
# announces {{ collapsed:.1% }} for a true rate of {{ online.labels.mean():.1% }}. So test the
# assumption first, and refuse the correction if it fails.

# %% [markdown] tags=["own-data", "answer"]
# {{ f"No, do not correct the scores for {old.outcome}. {say.first(fix.reason)}. Label a random sample instead." if not fix.applied else f"Yes. The new rows look like the old ones in new proportions, and the rate of {old.outcome} is estimated to go from {fix.old_prior[1]:.1%} to {fix.prior[1]:.1%}." if abs(fix.prior[1] - fix.old_prior[1]) > 2 * fix.check.standard_error[1] else f"It could be, but no change in the rate of {old.outcome} was shown. Without labels these rows give the rate only to within {196 * fix.check.standard_error[1]:.0f} points either way." }}
# {{ f"Among the {len(known):,} new outcomes that are known, the rate is {known.mean():.1%}." if len(known) else "" }}
# {{ "That is far from the estimate, so something else has changed too: use the outcomes." if fix.applied and len(known) and abs(known.mean() - fix.prior[1]) > 3 * np.sqrt(fix.check.standard_error[1] ** 2 + known.var() / len(known)) else "" }}

# %% [markdown]
# ## Summary
#
# - Under prior shift we can correct a model without labels. EM or BBSE finds the new rate, and
#   Bayes' rule corrects the scores. A weak model needs thousands of rows for this.
# - Hard BBSE is unstable when few scores cross its threshold.
# - Under any other visible shift, these methods can be far worse than doing nothing.
#   `correct_prior` tests the assumption and refuses, with a reason.
# - Nothing done without labels mends hidden shift. For that we need {doc}`a few labels
#   <few-labels>`.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **After a correction for prior shift, which students are at the top of the list?**
# - [x] The same ones, in the same order // Every student's odds are multiplied by the same
#   number.
# - [ ] More of those with middling scores // Their scores rise, but so do all the others.
# - [ ] It depends on the new rate. // The rate moves the scores, and never their order.

# %% [markdown] tags=["quiz"]
# **EM says that almost nobody will leave this term. What is the likeliest explanation?**
# - [ ] The college has become far better at keeping its students. // A real change is seldom so
#   extreme.
# - [ ] EM needs more steps. // It has settled. The fault is in what it assumes.
# - [x] Some feature has moved for another reason. // EM must explain any fall in the scores by
#   fewer leavers, whatever its cause.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Code: a small college.** Split the new term into samples of 250 students, and run EM on each.
# How much do the estimates vary, compared with the change that we are trying to measure?

# %% tags=["solution"]
small = [em_prior(s, old_rate)[1] for s in new.scores.reshape(-1, 250)]

# %% [markdown] tags=["solution"]
# They run from {{ min(small):.1% }} to {{ max(small):.1% }}, with a standard deviation of
# {{ 100 * np.std(small):.1f }} points. The change itself is
# {{ 100 * (known.mean() - old_rate):.1f }} points. The labels of the same 250 students would give
# a standard deviation of {{ 100 * np.sqrt(known.var() / 250):.1f }}.

# %% [markdown] tags=["exercise"]
# **Predict: how little is too much?** Run EM and the check on the covariate regime at strengths
# 0.05, 0.1 and 0.2. Guess first: how weak a move online will halve the estimate, and will the
# check notice by then?

# %% tags=["solution"]
rows = {}
for weak in (0.05, 0.1, 0.2):
    _, slight = load_terms(regime="covariate", strength=weak)
    rows[str(weak)] = {
        "True rate": slight.labels.mean(),
        "EM": em_prior(slight.scores, old_rate)[1],
        "Refused": not checked(slight).applied,
    }
table(pd.DataFrame.from_dict(rows, orient="index").rename_axis("Strength"))

# %% [markdown] tags=["solution"]
# A small fraction of the move is enough, and the check objects before the damage is large.
# Leavers' scores differ so little from stayers' that EM must magnify any movement in the scores
# to explain it, whatever its real cause.

# %% [markdown] tags=["exercise"]
# **Judge: it passed the check.** Run `checked` on the hidden regime. The principal asks whether
# the forecast can now be trusted. What do you say?

# %% tags=["solution"]
_, hidden = load_terms(regime="hidden")
passed = checked(hidden)

# %% [markdown] tags=["solution"]
# The correction is {{ "applied" if passed.applied else "refused" }}, and the forecast is
# {{ passed.scores.mean():.1% }}, but {{ hidden.labels.mean():.1% }} leave. Passing shows only
# that the features do not contradict prior shift. Say that the forecast is unconfirmed until some
# outcomes are in.

# %% [markdown]
# ## Further reading
#
# {cite:t}`alexandari2020` show that EM is hard to beat once the scores are calibrated, and
# {cite:t}`garg2020` explain EM and BBSE within one theory.
