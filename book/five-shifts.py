# ---
# jupyter:
#   sources: []
#   needs: [outcome_column]
# ---

# %% [markdown] tags=["original-data"]
# # Which shifts show in the features?
#
# In March 2020 teaching moved online, and models trained on years of classroom records kept
# running. Whether they still worked would not be known until the term ended. What could a college
# have learned in the first weeks, from the features alone?
#
# {cite:t}`eduplatter` put that question to three detectors, in a simulation. This chapter repeats
# that paper's experiment and extends it.

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - how the population stability index, a domain classifier and an MMD test work;
# - why a popular rule of thumb fails on small samples, and on large ones too;
# - which kinds of change each detector notices, and how many students it needs.

# %% tags=["parameters"]
old_path = None  # your old table, with outcomes; None simulates both
new_path = None  # your new table; outcomes not yet known may be blank
outcome_column = "departed"  # an outcome with two values
score_column = None  # your model's probabilities; None fits a logistic model
ignore_columns = []  # not features: the year, or anything known only later
regime = "covariate"  # none, label, covariate, concept, hidden, or a mix
strength = 1.0  # of the simulated regime, from 0 to 3

# %% [markdown] tags=["own-data"]
# # Which kind of shift has happened to {{ outcome_column }}?

# %%
import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale

import analysis

rng = np.random.default_rng(0)

# %% tags=["hide-input"]
import seaborn as sns

from analysis.detection.early_warning import PSI_ALARM
from analysis.studies.early_warning import diagnosis
from analysis.studies.early_warning.results import DETECTORS, grid, results
from analysis.studies.early_warning.terms import load_terms
from driftbook.audit import ledger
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
tested = None if old_path else 250  # the paper tests the first 250 rows
before, after = old[:tested], new[:tested]

# %% [markdown] tags=["original-data"]
# ## A reconstructed college
#
# Our copy of the paper has its text but not its generator, equations or tables, so **the
# simulation is our reconstruction**. It is the cohort from {doc}`the primer <primer>`, now with
# all seven features: attendance, hours on the learning platform (the LMS), assignments submitted,
# a test score, the entry grade, days of overdue fees and the commute.
#
# The next term follows a **regime**. The first five keep the paper's names, and we add the last
# two.
#
# | Regime | What happens | What moves |
# |---|---|---|
# | none | nothing | nothing |
# | label | prior shift: more leavers, who look as leavers always did | $p(y \mid x)$, and $p(x)$ a little |
# | covariate | teaching moves online | both |
# | concept | teaching moves online, and overdue fees matter more | both |
# | hidden | everyone's odds of leaving rise | $p(y \mid x)$ |
# | intake | weaker entry grades, and the old rules | $p(x)$ |
# | hardship | the same features, and overdue fees matter more | $p(y \mid x)$ |
#
# > **The paper's "covariate" regime is not the primer's covariate shift.** Its features change
# > *meaning*. Online, being logged in counts as attending, so attendance is inflated and says less
# > about who will leave, while platform hours rise and say more. Departures rise as well. Pure
# > covariate shift is our *intake*, and pure concept shift is our *hardship*.
#
# We begin with a new term that has moved online, which is that covariate regime.

# %% [markdown]
# ## The obvious check: PSI
#
# We have {{ len(old):, }} `old` rows and {{ len(new):, }} `new` ones. We also have a model that
# was trained earlier and then **frozen**, or left unchanged. Its **score** for a row is its
# probability for the outcome "{{ old.outcome }}".

# %% [markdown]
# A common check in industry is the **population stability index**, or PSI. Cut a feature into ten
# bins that each hold a tenth of the old rows. If bin $b$ holds a share $p_b$ of the old rows and
# $q_b$ of the new, then
#
# $$\text{PSI} = \sum_b (q_b - p_b) \log \frac{q_b}{p_b}.$$
#
# The rule of thumb raises an alarm if any feature's PSI exceeds 0.25.


# %% tags=["original-data"]
def psi(a, b):
    cuts = np.quantile(a, np.arange(1, 10) / 10, method="higher")
    p, q = (
        np.bincount(cuts.searchsorted(x, "right"), minlength=10) for x in (a, b)
    )
    p, q = p.clip(0.5) / len(a), q.clip(0.5) / len(b)  # no bin may be empty
    return np.sum((q - p) * np.log(q / p))


hours = old.table.lms_hours, new.table.lms_hours
assert np.isclose(psi(*hours), analysis.psi(*hours))

# %%
stability = analysis.psi_by_column(old.table, new.table).nlargest(10)
table(stability.rename_axis("Feature"))

# %% tags=["hide-input"]
moved = stability.index[0]
fig, axes = figure(1, 2, height=2.8)
for ax, name, sides in [
    (axes[0], moved, (old.table[moved], new.table[moved])),
    (axes[1], "Model's score", (old.scores, new.scores)),
]:
    bins = np.histogram_bin_edges(np.concatenate(sides), 30)
    for values, colour, term in zip(
        sides, (BLUE, ORANGE), ("old", "new"), strict=True
    ):
        weights = np.full(len(values), 100 / len(values))
        ax.hist(
            values, bins, weights=weights, color=colour, alpha=0.6, label=term
        )
    ax.set(xlabel=name, ylabel="Rows (%)")
axes[1].legend()
show(fig, "The feature with the largest PSI, and the frozen model's scores.")

# %% [markdown]
# The largest PSI is {{ stability.max():.2f }}, so the rule
# {{ "fires" if stability.max() > PSI_ALARM else "stays silent" }}. But samples are often far
# smaller than these.
#
# ## Where the rule fails
#
# Draw two small samples from the *old* rows. Nothing has changed between them, so every alarm is
# false.


# %%
def largest_psi(size):
    rows = old.features[rng.choice(len(old), 2 * size, replace=False)]
    return max(analysis.psi(x[:size], x[size:]) for x in rows.T)


sizes = np.unique(np.minimum([50, 100, 150, 250, 500, 1000], len(old) // 2))
by_chance = {n: np.array([largest_psi(n) for _ in range(200)]) for n in sizes}


# %% tags=["hide-input"]
def chance_psi(size):
    fig, ax = figure(height=2.7)
    values, bins = (
        by_chance[size],
        PSI_ALARM * 2 ** (np.arange(-25, 21) / 5),
    )
    for part, colour in (
        (values <= PSI_ALARM, GREY),
        (values > PSI_ALARM, ORANGE),
    ):
        ax.hist(values[part].clip(bins[0], bins[-1]), bins, color=colour)
    ax.axvline(PSI_ALARM, color="black", ls=":")
    ax.set(
        xscale="log",
        ylim=(0, 80),
        ylabel="Checks",
        xlabel="Largest PSI of any feature",
    )
    ax.set_xticks([0.01, 0.05, 0.25, 1, 4], ["0.01", "0.05", "0.25", "1", "4"])
    ax.set_title(f"False alarms: {np.mean(values > PSI_ALARM):.0%}")
    return fig


slider(
    chance_psi,
    sizes.tolist(),
    label="Rows in each sample",
    caption="The largest PSI in 200 checks when nothing has changed. The rule fires to the right of the dotted line.",
)

# %% [markdown]
# With only a few rows to a bin, chance alone moves the shares a long way. For samples of $n$ and
# $m$ rows with no shift, a feature's PSI averages about $9\,(1/n + 1/m)$: that is 0.18 for 100 a
# side, and the rule then takes the *largest* over the features. PSI is an effect size, and the
# rule uses it as a test. No fixed threshold can suit every sample size.
#
# ## A model that tells old from new
#
# The repair is to compare a statistic with what shuffling gives at the same size. We try two
# statistics, on {{ len(before):, }} old rows and {{ len(after):, }} new ones.
#
# A **domain classifier** {cite:p}`lopezpaz2017` is a model trained to tell old rows from new. We
# judge it on rows that it has not seen, by its **AUC**: the chance that it rates a random new row
# as "newer" than a random old one. An AUC of 0.5 is guessing. Ours is a linear model, so it
# notices features that move up or down, and not ones that only spread out.

# %%
x = scale(np.vstack([before.features, after.features]))
is_new = np.repeat([0, 1], [len(before), len(after)])
auc = cross_val_score(RidgeClassifier(), x, is_new, scoring="roc_auc").mean()

domain = analysis.domain_test(before.features, after.features)

# %% [markdown]
# By hand the AUC is {{ auc:.2f }}. The library's `domain_test` finds {{ domain.statistic:.2f }},
# and it also repeats the work on 199 shuffles of `is_new` to get a p-value.
#
# ## The maximum mean discrepancy
#
# The second statistic needs no training. A **kernel** says how alike two values are. We use
# $k(a, b) = e^{-|a - b| / h}$, which is 1 for equal values and fades to 0 as they part. The
# **bandwidth** $h$ sets how quickly it fades, and we take the interquartile range. Write $\bar k$
# for the kernel's mean over all pairs of rows. The **maximum mean discrepancy**, or MMD
# {cite:p}`gretton2012`, asks whether rows are more like those of their own sample than those of
# the other:
#
# $$\text{MMD}^2 = \bar k(\text{old}, \text{old}) + \bar k(\text{new}, \text{new}) - 2\, \bar k(\text{old}, \text{new}).$$
#
# We apply it to the scores, so it asks whether anything changed *that the model responds to*.


# %%
def mmd(a, b):
    h = np.ptp(np.quantile(np.r_[a, b], [0.25, 0.75])) or 1

    def alike(u, v):
        return np.exp(-np.abs(u[:, None] - v) / h).mean()

    return np.sqrt(max(alike(a, a) + alike(b, b) - 2 * alike(a, b), 0))


discrepancy = analysis.score_mmd_test(before.scores, after.scores)

# %% tags=["original-data"]
assert np.isclose(mmd(before.scores, after.scores), discrepancy.statistic)

# %% tags=["hide-input"]
fig, axes = figure(1, 2, height=2.6, sharey=True)
for ax, test, name in zip(
    axes, (domain, discrepancy), ("Domain AUC", "MMD on scores"), strict=True
):
    ax.hist(test.null, 15, color=GREY)
    ax.axvline(test.statistic, color=ORANGE)
    ax.set(xlabel=name, title=f"p = {test.p_value:.3f}")
axes[0].set_ylabel("Shuffles")
show(
    fig,
    "Each statistic (orange) against 199 shuffles (grey).",
)

# %% [markdown]
# At the 5% level the domain classifier {{ "fires" if domain.p_value <= 0.05 else "is silent" }},
# and MMD {{ "fires" if discrepancy.p_value <= 0.05 else "is silent" }}. With 199 shuffles, no
# p-value can be below 0.005.

# %% tags=["original-data", "remove-input"]
alarms, outcomes = results("alarms"), results("priors")
rate = alarms.groupby(["regime", "method", "size"]).alarm.mean()
repeats = alarms.groupby("regime").repetition.nunique()

# %% [markdown] tags=["original-data"]
# ## Which detector sees what
#
# One term proves little. The paper simulates 20 for each regime; we simulate
# {{ repeats["label"] }}, each with a fresh college and model, and {{ repeats["none"]:, }} with no
# shift. We also add two mixtures, since real change is seldom pure: *label + hidden* combines
# those two regimes, each at half strength, and *a bit of each* adds the concept regime at a
# quarter strength.

# %% tags=["original-data", "hide-input"]
fig, axes = figure(3, 2, height=6.2, sharex=True, sharey=True)
panels = ["none", "label", "covariate", "concept", "hidden", "a bit of each"]
for ax, name in zip(axes.flat, panels, strict=True):
    runs = alarms[(alarms.regime == name) & alarms.method.isin(DETECTORS)]
    sns.lineplot(
        runs.assign(alarm=100 * runs.alarm),
        x="size",
        y="alarm",
        hue="method",
        style="method",
        palette=[PINK, BLACK, GREEN],
        markers=True,
        errorbar=("se", 1.96),
        legend=name == "covariate",
        ax=ax,
    )
    ax.axhline(5, color=GREY, ls=":", lw=1)
    ax.set(
        title=name, xscale="log", xlabel="Students a side", ylabel="Alarms (%)"
    )
    ax.set_xticks([100, 250, 500, 1000], ["100", "250", "500", "1,000"])
    ax.minorticks_off()
axes[1, 0].legend(loc="lower right", bbox_to_anchor=(1, 0.1))
show(
    fig,
    "How often each detector fires, with 95% intervals. The dotted line is the 5% level.",
)

# %% [markdown] tags=["original-data"]
# **The move online is easy to see.** Every detector catches the covariate and concept regimes.
#
# **The PSI rule errs both ways.** With no shift and 100 students a side it fires in
# {{ rate["none", "PSI rule", 100]:.0% }} of terms. The paper warns of this. But a rate so high
# takes *two* small samples: against the whole old term, 100 new students give
# {{ rate["none", "PSI, whole old term", 100]:.0% }}. The last panel shows the opposite fault. The
# shift is real, and the more students we have the *less* the rule fires, because the noise that
# lifted PSI over 0.25 dies away.
#
# **The two tests keep their promise.** The paper's domain classifier raised false alarms in a
# quarter of its terms at 1,000 students, with a threshold set from only 40 draws. Shuffling the
# samples in hand needs no such threshold, and gives
# {{ rate["none", "domain classifier", 1000]:.1% }}.
#
# Now set the alarms beside what happened to the students.

# %% tags=["original-data", "hide-input"]
runs = alarms[(alarms["size"] == 1000) & alarms.method.isin(DETECTORS[1:])]
seen = grid(runs, "regime", "method", "alarm")
departures = outcomes.groupby("regime").true_rate.mean()
seen.insert(0, "Departed", departures.map("{:.1%}".format))
table(
    seen,
    caption="Departures, and alarms at 1,000 students a side with 95% intervals.",
)

# %% [markdown] tags=["original-data"]
# Under hidden shift, departures rise from {{ departures["none"]:.1% }} to
# {{ departures["hidden"]:.1% }} and the detectors fire about as often as with no shift. The same
# goes for *hardship*. Prior shift does move the features, but so little that a thousand students
# are far too few. Meanwhile *intake*, which leaves the model correct, sets off both tests nearly
# every time.

# %% [markdown]
# ## Once the outcomes come
#
# With new outcomes we can ask which kind of shift it was. Four questions separate the kinds, and
# we test each at a quarter of the 5% level. The first two use the domain classifier, with 399
# shuffles. The last two fit a logistic model to the old and new rows together. First we let all
# the new rows' odds move together, and ask whether the model fits better. Then we also let each
# feature's **weight**, its influence on the odds, change.
#
# | Kind of shift | Features | Features within an outcome | Odds for like rows | Weights |
# |---|---|---|---|---|
# | Covariate: other rows, the same rules | change | change | stay | stay |
# | Prior: more of one outcome | change a little | stay | change | stay |
# | Hidden: all the odds move | stay | change a little | change | stay |
# | Concept: new rules | may change | may change | may change | change |

# %% tags=["answer"]
evidence = diagnosis.evidence(old, new)
answers = np.where(evidence <= diagnosis.LEVEL_OF_EACH, "yes", "not shown")
table(
    pd.DataFrame(
        {"Answer": answers, "p-value": evidence.map(words.p)}
    ).rename_axis("Question")
)

# %% [markdown]
# The evidence points to {{ diagnosis.kinds(evidence) }}. Take that as a guide and not a proof. A
# small shift may not show, and where the logistic model is a poor fit, covariate shift can pass
# for concept shift.

# %% [markdown] tags=["original-data"]
# Here it is right. The paper calls this regime "covariate", but the move online changes the rules
# as well as the features.

# %% tags=["original-data", "remove-input"]
claims = ledger.rows("five-shifts").Status.value_counts()

# %% [markdown] tags=["original-data"]
# ## Against the paper
#
# We fitted the generator's eight constants to figures that describe the paper's set-up, so those
# agree by construction. Nothing was tuned to its other figures and statements. Of those,
# {{ claims["reproduced"] }} reproduce and {{ claims.get("differs", 0) }} differ, and {doc}`the
# scorecard <scorecard>` lists them. Since the generator is ours, a difference counts against our
# reconstruction as much as against the paper.

# %% [markdown] tags=["original-data", "answer"]
# Only the shifts that move the features, and those are not always the ones that matter. With a
# thousand students a side, a domain classifier notices the move online in
# {{ rate["covariate", "domain classifier", 1000]:.0% }} of simulated terms. It notices prior
# shift in {{ rate["label", "domain classifier", 1000]:.0% }}, and hidden shift in
# {{ rate["hidden", "domain classifier", 1000]:.0% }}, which is about its rate of false alarms.
# Yet hidden shift takes departures from {{ departures["none"]:.0% }} to
# {{ departures["hidden"]:.0% }}.

# %% [markdown] tags=["own-data", "answer"]
# {{ "These rows show" if diagnosis.kinds(evidence) == "no shift" else "The evidence points to" }}
# **{{ diagnosis.kinds(evidence) }}**{{ ", though a small one could pass unseen" * (diagnosis.kinds(evidence) == "no shift") }}.
# {{ f"The feature that moved most is {moved}." if evidence.iloc[0] <= diagnosis.LEVEL_OF_EACH else "No change in the features was shown." }}
# {{ f"The percentage of rows with {old.outcome} {say.moved(100 * old.labels.mean(), 100 * new.labelled.labels.mean())}, among {len(new.labelled):,} new outcomes." if len(evidence) > 1 else "There are too few new outcomes to look for hidden or concept shift, so neither is ruled out." }}

# %% [markdown]
# ## Summary
#
# - A harmful shift may leave the features alone. The move online is easy to detect, prior shift
#   is hard, and hidden shift is impossible.
# - PSI measures size. With a fixed threshold it gives false alarms on small samples and misses
#   real changes in large ones.
# - A domain classifier or MMD, compared with shuffles, holds its level at any size.
# - Silence is no reason to skip {doc}`collecting a few labels <few-labels>`.
#
# These were three detectors on one simulated table. {doc}`The next chapter <detectors>` turns to
# another paper, with nine detectors and real tables.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **With 100 rows a side, one feature has a PSI of 0.3. What should you conclude?**
# - [ ] The feature has shifted, since 0.3 is above 0.25. // At this size, the largest PSI of
#   several unchanged features is often that high.
# - [x] Very little, until you know what chance gives at this size. // Shuffle the rows to find
#   out.
# - [ ] The feature has not shifted. // It may have. So few rows cannot say.

# %% [markdown] tags=["quiz"]
# **A domain classifier has an AUC of 0.5 on rows that it has not seen. What does that mean?**
# - [ ] Half of the rows have changed. // The AUC is not a share of rows. Guessing at random gives
#   0.5.
# - [ ] The frozen model is as right on the new rows as on the old. // The classifier sees only the
#   features, and hidden shift leaves them alone.
# - [x] This classifier cannot tell old rows from new. // A more flexible one, or more rows,
#   might.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Code: a threshold that fits.** Use `by_chance` to find the PSI threshold that gives 5% false
# alarms at each sample size. At what size is 0.25 about right?

# %% tags=["solution"]
bars = pd.Series({n: np.quantile(v, 0.95) for n, v in by_chance.items()})
table(bars.rename("Threshold").rename_axis("Students a side"))

# %% [markdown] tags=["solution"]
# The threshold falls roughly as $1/n$. It is nearest to 0.25 at
# {{ (bars - 0.25).abs().idxmin() }} students a side, and at 1,000 it should be
# {{ bars[1000]:.3f }}.

# %% [markdown] tags=["exercise"]
# **Predict: seeing prior shift.** Simulate the label regime at strength 2, and run both tests on
# the whole of both terms. Will either fire?

# %% tags=["solution"]
past, present = load_terms(regime="label", strength=2)
p_domain = analysis.domain_test(past.features, present.features).p_value
p_scores = analysis.score_mmd_test(past.scores, present.scores).p_value

# %% [markdown] tags=["solution"]
# The p-values are {{ p_domain:.3f }} and {{ p_scores:.3f }}. With {{ len(present):, }} students
# the faint trace shows. Under the hidden regime, no number of students would be enough.

# %% [markdown] tags=["exercise"]
# **Judge: which alarm matters?** Diagnose the regimes `"intake"` and `"hardship"` with
# `diagnosis.kinds`. One of them sets off the detectors in the first week, and the other never
# does. In which should the college change its model?

# %% tags=["solution"]
for name in "intake", "hardship":
    print(
        name,
        "->",
        diagnosis.kinds(diagnosis.evidence(*load_terms(regime=name))),
    )

# %% [markdown] tags=["solution"]
# It should change the model under hardship, where the rules have changed and no detector fires.
# Under intake the detectors fire, but the old rules still hold.

# %% [markdown]
# ## Further reading
#
# {cite:t}`yurdakul2020` work out how PSI behaves when nothing has changed. {cite:t}`gretton2012`
# give the theory of MMD, and {cite:t}`lopezpaz2017` that of tests by classifier.
