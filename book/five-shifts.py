# ---
# jupyter:
#   sources: []
# ---

# %% [markdown]
# # Which shifts show in the features?
#
# In March 2020 teaching moved online, and models trained on years of classroom records kept
# running. Whether they still worked would not be known until the term ended. What could a college
# have learned in the first weeks, from the features alone?
#
# {cite:t}`eduplatter` put that question to three detectors, in a simulation. This chapter repeats
# that paper's experiment and extends it.
#
# **You will learn**
#
# - how the population stability index, a domain classifier and an MMD test work;
# - why a popular rule of thumb fails on small samples, and on large ones too;
# - which kinds of change each detector notices, and how many students it needs.

# %% tags=["parameters"]
old_path = None  # your old term, with outcomes; None simulates both terms
new_path = None  # your new term; outcomes not yet known may be blank
outcome_column = "departed"  # an outcome with two values
score_column = None  # your model's probabilities; None fits a logistic model
ignore_columns = []  # not features: the year, or anything known only later
regime = "covariate"  # none, label, covariate, concept, hidden, or a mix
strength = 1.0  # of the simulated regime, from 0 to 3

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import seaborn as sns

from analysis import domain_test, psi, psi_by_column, score_mmd_test
from analysis.detection.early_warning import PSI_ALARM
from analysis.experiments.early_warning.results import DETECTORS, grid, results
from analysis.experiments.early_warning.terms import load_terms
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
    slider,
    table,
)

# %% [markdown] tags=["own-data"]
# This run uses {{ "your two files" if old_path else f"the simulated regime {regime}, at strength {strength}" }}.
# Read "student" as a row, and "leaving" as outcome 1 (if your outcomes have names: the one that
# your scores predict or, without scores, the rarer). New outcomes are not used here.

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

# %% [markdown]
# ## The obvious check: PSI
#
# We have an old term, a new one, and a model that was trained earlier and then **frozen**, or left
# unchanged. Its **score** for a student is the probability of leaving (no relation to the severity
# score).

# %%
old, new = load_terms(
    old_path,
    new_path,
    outcome_column=outcome_column,
    score_column=score_column,
    ignore_columns=ignore_columns,
    regime=regime,
    strength=strength,
)

# %% [markdown]
# A common check in industry is the population stability index, which we
# {doc}`met briefly <measuring>`. Cut a feature into ten bins that each hold a tenth of the old
# students. If bin $b$ holds a share $p_b$ of the old and $q_b$ of the new, then
#
# $$\text{PSI} = \sum_b (q_b - p_b) \log \frac{q_b}{p_b}.$$
#
# The rule of thumb raises an alarm if any feature's PSI exceeds 0.25.

# %%
stability = psi_by_column(old.table, new.table).sort_values(ascending=False)
table(stability.head(10).rename_axis("Feature"))

# %% tags=["hide-input"]
moved = stability.index[0]
fig, axes = figure(1, 2, height=2.8)
for ax, name, sides in [
    (axes[0], moved, (old.table[moved], new.table[moved])),
    (axes[1], "Model's score", (old.scores, new.scores)),
]:
    bins = np.histogram_bin_edges(np.concatenate(sides), 30)
    for values, colour, term in zip(
        sides, (BLUE, ORANGE), ("old term", "new term"), strict=True
    ):
        weights = np.full(len(values), 100 / len(values))
        ax.hist(
            values, bins, weights=weights, color=colour, alpha=0.6, label=term
        )
    ax.set(xlabel=name, ylabel="Students (%)")
axes[1].legend()
show(fig, "The feature with the largest PSI, and the frozen model's scores.")

# %% [markdown]
# The largest PSI is {{ stability.max():.2f }}, so the rule
# {{ "fires" if stability.max() > PSI_ALARM else "stays silent" }}. That rests on
# {{ len(new):, }} new students. In its first week a college may have records for only a hundred.
#
# ## Where the rule fails
#
# Draw two small samples from the *old* term. Nothing has changed between them, so every alarm
# is false.

# %%
rng = np.random.default_rng(0)


def largest_psi(students):
    rows = old.features[rng.choice(len(old), 2 * students, replace=False)]
    return max(psi(x[:students], x[students:]) for x in rows.T)


sizes = np.unique(np.minimum([50, 100, 150, 250, 500, 1000], len(old) // 2))
by_chance = {n: np.array([largest_psi(n) for _ in range(200)]) for n in sizes}


# %% tags=["hide-input"]
def chance_psi(students):
    fig, ax = figure(height=2.7)
    values, bins = (
        by_chance[students],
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
    label="Students in each sample",
    caption="The largest PSI in 200 checks when nothing has changed. The rule fires to the right of the dotted line.",
)

# %% [markdown]
# With only a few students to a bin, chance alone moves the shares a long way. For samples of $n$
# and $m$ rows with no shift, a feature's PSI averages about $9\,(1/n + 1/m)$: that is 0.18 for 100
# a side, and the rule then takes the *largest* over the features. PSI is an effect size, and the
# rule uses it as a test. No fixed threshold can suit every sample size.
#
# ## Two real tests
#
# The repair is to compare a statistic with what shuffling gives at the same size. The paper uses
# two statistics.
#
# A **domain classifier** {cite:p}`rabanser2019` is a model trained to tell old students from new.
# We judge it on students it has not seen, by its **AUC**: the chance that it rates a random new
# student as "newer" than a random old one. An AUC of 0.5 is guessing. Ours is a linear model, so
# it notices features that move up or down, and not ones that only spread out.
#
# The maximum mean discrepancy, or MMD {cite:p}`gretton2012`, asks whether values are closer to
# others in their own sample than to those in the other. We apply it to the scores, so it asks the
# narrower question of whether anything changed *that the model responds to*.

# %%
students = None if old_path else 250  # all the rows of your own files
domain = domain_test(old.features[:students], new.features[:students])
discrepancy = score_mmd_test(old.scores[:students], new.scores[:students])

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
    f"Each statistic (orange) against 199 shuffles (grey), with {len(new[:students]):,} new students.",
)

# %% [markdown]
# At the 5% level the domain classifier {{ "fires" if domain.p_value <= 0.05 else "is silent" }},
# with an AUC of {{ domain.statistic:.2f }}, and MMD
# {{ "fires" if discrepancy.p_value <= 0.05 else "is silent" }}. With 199 shuffles, no p-value can
# be below 0.005.

# %% tags=["original-data", "remove-input"]
alarms, outcomes = results("alarms"), results("priors")
rate = alarms.groupby(["regime", "method", "size"]).alarm.mean()
repeats = alarms.groupby("regime").repetition.nunique()

# %% [markdown] tags=["original-data"]
# ## Which detector sees what
#
# One term proves little. The paper simulates 20 for each regime; we simulate
# {{ repeats["label"] }}, each with a fresh college and model, and {{ repeats["none"]:, }} with no
# shift. We also add two mixtures, since real change is seldom pure: *label + hidden* has half of
# each, and *a bit of each* adds a quarter of the concept regime to that.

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
# samples in hand needs no such threshold, and gives {{ rate["none", "domain classifier", 1000]:.1% }}.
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
#
# ## Against the paper
#
# We fitted the generator's eight constants to eight figures that describe the paper's set-up, and
# took the size of a term from its remark on noise. These rows agree by construction, so they are no
# evidence for the paper. (*Precision* is the share who leave among the 15% that the model ranks
# most at risk.)

# %% tags=["original-data", "remove-input"]
fitted = ledger.rows("five-shifts", "Set-up")[["Paper", "Ours"]]
table(fitted.rename(lambda item: item.removeprefix("Set-up: ")))

# %% [markdown] tags=["original-data"]
# Nothing was tuned to the paper's other figures. They come from one term, or from 20 for an alarm
# rate. We call a figure *reproduced* if our simulation could plausibly give it from so little.
# Since the generator is ours, a difference counts against our reconstruction as much as against the
# paper.

# %% tags=["original-data", "remove-input"]
claims = ledger.rows("five-shifts")
table(claims[claims.Status != "fitted"])

# %% [markdown]
# ## Summary
#
# - PSI measures size. With a fixed threshold it gives false alarms on small samples and misses
#   real changes in large ones.
# - A domain classifier or MMD, compared with shuffles, holds its level at any size.
# - Features that change meaning are easy to detect when their values move too. Prior shift is hard
#   to detect, and hidden shift is impossible.
# - Silence is therefore no reason to skip {doc}`collecting a few labels <few-labels>`.

# %% [markdown] tags=["original-data"]
# These were three detectors on one simulated table. {doc}`The next chapter <detectors>` turns to
# another paper, with nine detectors and real tables.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **A threshold that fits.** Use `by_chance` to find the PSI threshold that gives 5% false alarms
# at each sample size. At what size is 0.25 about right?

# %% tags=["solution"]
bars = pd.Series({n: np.quantile(v, 0.95) for n, v in by_chance.items()})
table(bars.rename("Threshold").rename_axis("Students a side"))

# %% [markdown] tags=["solution"]
# The threshold falls roughly as $1/n$. It is nearest to 0.25 at
# {{ (bars - 0.25).abs().idxmin() }} students a side, and at 1,000 it should be {{ bars[1000]:.2f }}.

# %% [markdown] tags=["exercise"]
# **Seeing prior shift.** Simulate the label regime at strength 2, and run both tests on the whole
# of both terms. Does either fire?

# %% tags=["solution"]
before, after = load_terms(regime="label", strength=2)
p_domain = domain_test(before.features, after.features).p_value
p_scores = score_mmd_test(before.scores, after.scores).p_value

# %% [markdown] tags=["solution"]
# The p-values are {{ p_domain:.3f }} and {{ p_scores:.3f }}. With {{ len(after):, }} students the
# faint trace shows. Under the hidden regime, no number of students would be enough.
