# ---
# jupyter:
#   sources: []
# ---

# %% [markdown] tags=["original-data"]
# # Is the adaptive level free power?
#
# A test at the level 0.05 is allowed one false alarm in twenty. A test that uses less of that
# allowance misses shifts it could have found. {cite:t}`maggio2021` propose to learn the level
# from the source (their name for the reference), and promise more power with false alarms still
# below 5%. They measure the power. This chapter measures both.

# %% [markdown] tags=["own-data"]
# # Which level should your detector use?

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - why Bonferroni's correction makes a detector stricter than it says;
# - how to set a level from source data alone;
# - what false-alarm rate that really gives, and how to guarantee it.

# %% tags=["parameters"]
path = None  # your own labelled table; None reads the stored 20-set benchmark
label_column = None  # the class to predict; None takes the last column
model = "RandomForestClassifier"  # the name of a scikit-learn classifier
sizes = [10, 100, 500, 1000, 2000]  # rows a side; [100, 500] is quick
seeds = 5  # runs of each comparison

# %%
import numpy as np
import pandas as pd
from scipy import stats

from analysis.detection.adaptive import level_from
from analysis.detection.detectors import DETECTORS
from analysis.simulation.scenarios import SHIFT_TYPES
from analysis.studies.ensemble import metrics

# %% tags=["hide-input"]
from analysis.studies.ensemble.grid import ADAPT, adaptive_levels
from analysis.studies.ensemble.ranks import compare_ranks
from driftbook.publishing.detector_figures import critical_difference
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
from driftbook.publishing.reruns.labelled import Labelled

case = Labelled(path, label_column, model)
results = case.results(sizes, seeds)
null, size = results.null, results.null["size"].max()
calibration = null[null.role == "calibration"]
chosen = "dataset == @case.dataset and size == @size and detector == 'BBSDs'"

# %% [markdown]
# ## P-values when nothing has changed
#
# A **null run** compares two random samples of the same rows. An exact test's p-value is then
# uniform: below 0.05 one time in twenty, below 0.5 half the time. We made 100 null runs for each
# size and detector, using only the older rows, which are called the source. (A source too short
# for two full samples is split in half.) The figure shows four detectors: {term}`BBSDs <BBSD>`
# tests a model's probabilities, Test_X tests each column, BBSDs+X joins those two, and DC is a
# {term}`domain classifier`.

# %% tags=["hide-input"]
fig, axes = figure(2, 2, sharex=True, sharey=True)
smallest = null["size"].min()
for ax, name in zip(
    axes.flat, ["BBSDs", "Test_X", "BBSDs+X", "DC"], strict=True
):
    ax.axline((0, 0), slope=1, color=GREY, lw=1, ls=":", label="exact test")
    for rows, colour in {smallest: PINK, size: BLACK}.items():
        runs = calibration.query("detector == @name and size == @rows")
        ax.ecdf(runs.p_value, color=colour, label=f"{rows:,} rows")
    ax.set(title=name, xlim=(0, 1.02))
axes[0, 0].legend()
fig.supxlabel("P-value", size=11)
fig.supylabel("Share of null runs at or below", size=11)
show(
    fig,
    "Null p-values. A curve below the diagonal belongs to a test that is stricter than it claims.",
)

# %% [markdown]
# A test whose curve sags below the diagonal is **conservative**. There are two causes.
# Bonferroni's correction charges for every column as if it were a separate chance of a false
# alarm, but columns are correlated. With two classes, BBSDs tests a probability and one minus
# that probability, which is the same test twice, and pays double. And small or heavily tied
# samples allow only a few different p-values, so the curve climbs in steps.
#
# ## The repair: let the null runs set the level
#
# If 5% of null p-values fall below some number, use that number as the level. This is the
# **adaptive level** of {cite:t}`maggio2021`. Sort the 100 null p-values, and call the $k$-th
# smallest $p_{(k)}$. Their 5% quantile lies between the fifth and the sixth:
#
# $$\alpha = 0.05\, p_{(5)} + 0.95\, p_{(6)}.$$

# %%
p = np.sort(calibration.query(chosen).p_value)
level = 0.05 * p[4] + 0.95 * p[5]
assert np.isclose(level, level_from(p))

# %% tags=["hide-input"]
fresh = null[null.role == "fresh"].query(chosen).p_value
shifted = results.detection.query(f"{chosen} and shift != 'no_shift'").p_value
fig, ax = figure()
ax.ecdf(shifted, color=ORANGE, label="shifted: power")
ax.ecdf(fresh, color=BLUE, label="not shifted: false alarms")
ax.axvline(0.05, color=BLACK, lw=1, ls=":", label="fixed level")
ax.axvline(level, color=BLACK, lw=1, ls="--", label="adaptive level")
ax.set(
    xlabel="Level",
    ylabel="Share of runs with an alarm",
    xlim=(0, min(1, max(0.5, 1.2 * level))),
)
fig.legend(loc="outside upper center", ncols=2)
show(
    fig, f"What each level would do for BBSDs on {case.name}, at {size:,} rows."
)

# %% [markdown]
# On {{ case.name }} the level moves from 0.05 to {{ level:.3f }}. Power over all shifts goes from
# {{ (shifted < 0.05).mean():.0% }} to {{ (shifted < level).mean():.0% }}, and false alarms on 100
# new null runs from {{ (fresh < 0.05).mean():.0% }} to {{ (fresh < level).mean():.0% }}.
#
# The level is set once, in a step called **calibration**. In the library, `analysis.calibrate`
# gives a level for every detector, and `analysis.check` uses them on any later sample of that
# size.

# %% [markdown] tags=["original-data"]
# That used stored null runs. To see the whole method at work, we now make our own, on ten columns
# that are nearly copies of each other. This is where Bonferroni's correction wastes most.

# %% tags=["original-data"]
rng = np.random.default_rng(0)


def p_values(runs, shift=0):
    common = rng.normal(size=(2, runs, 400, 1))
    a, b = common + 0.15 * rng.normal(size=(2, runs, 400, 10))
    smallest = stats.ttest_ind(a, b + shift, axis=1).pvalue.min(axis=1)
    return np.minimum(1, 10 * smallest)


learnt = np.quantile(p_values(100), 0.05)
quiet, moved = p_values(500), p_values(500, shift=0.15)

# %% [markdown] tags=["original-data"]
# The learnt level is {{ learnt:.2f }}. With it, the test finds the shift in
# {{ (moved < learnt).mean():.0% }} of runs in place of {{ (moved < 0.05).mean():.0% }}. Its false
# alarms go from {{ (quiet < 0.05).mean():.1% }} to {{ (quiet < learnt).mean():.1% }}.

# %% [markdown] tags=["original-data"]
# ## What it gains
#
# To see what the level contributes, the paper ranks each detector against its adaptive twin by
# {doc}`efficiency score <benchmark>`.

# %% tags=["original-data", "hide-input"]
efficiency = metrics.efficiency(results.detection).unstack("detector")
twins = [
    name + suffix
    for name in ("BBSDs", "DC", "Test_X")
    for suffix in ("", ADAPT)
]
slider(
    lambda kind: critical_difference(
        compare_ranks(efficiency.xs(kind, level="kind")[twins]), kind
    ),
    SHIFT_TYPES,
    label="Shift",
    caption="Three detectors and their adaptive twins, as in the paper's Figure 7. A thick bar joins those that cannot be told apart.",
)

# %% [markdown] tags=["original-data"]
# The adaptive twins mostly rank better, as the paper's Tables 5 and 6 say, though DC gains
# little. But this contest is hard to lose. A higher level can only add alarms, and the ranks
# count only runs in which there is a shift. A rule that always raised the alarm would win
# outright.

# %% [markdown]
# ## What it costs
#
# The missing measurement is the false-alarm rate on null runs that played no part in setting the
# level. We made 100 such **fresh** runs for each case.

# %%
alarms = metrics.false_alarms(null)
rates = alarms.groupby("detector").mean().loc[DETECTORS]


# %% tags=["hide-input"]
def false_alarm_figure(series):
    fig, ax = figure(height=4.2)
    ax.axvline(5, color=GREY, lw=1.5)
    for offset, (label, values, marker, colour) in enumerate(series):
        per_set = 100 * values.groupby(["dataset", "detector"]).mean()
        dots = metrics.across_datasets(per_set).loc[DETECTORS]
        y = np.arange(len(dots)) + 0.25 * (offset - 0.5)
        ax.errorbar(
            dots["mean"],
            y,
            xerr=dots.margin,
            fmt=marker,
            color=colour,
            lw=1,
            label=label,
        )
    ax.set_yticks(range(len(DETECTORS)), DETECTORS)
    ax.set(
        xlabel="False alarms (%)",
        xlim=(0, max(8, ax.get_xlim()[1])),
        ylim=(8.6, -0.6),
    )
    fig.legend(loc="outside upper center", ncols=2)
    return fig


adaptive = "adaptive level", alarms.adaptive, "o", BLACK
show(
    false_alarm_figure([("fixed level", alarms.fixed, "s", PINK), adaptive]),
    "False alarms on fresh null runs, averaged over sizes. Bars, where there are several data sets, are 95% intervals.",
)

# %% [markdown]
# For BBSDs+X the rate rises from {{ rates.fixed["BBSDs+X"]:.1% }} to
# {{ rates.adaptive["BBSDs+X"]:.1% }}. The power is not free, then: it is bought with the false
# alarms that the fixed level left unspent. Over all detectors and sizes the adaptive level gives
# {{ rates.adaptive.mean():.1% }}, and at {{ size:, }} rows
# {{ alarms.adaptive.xs(size, level="size").mean():.1% }}.
#
# So the average over sizes is {{ "within" if rates.adaptive.mean() <= 0.05 else "above" }} the 5%
# that was promised, and the rate at the largest size is
# {{ "within" if alarms.adaptive.xs(size, level="size").mean() <= 0.05 else "above" }} it. The
# method itself does not guarantee 5%.
#
# To see why, put a fresh p-value among the 100 old ones. It is equally likely to take any of the
# 101 places, so it falls below the $k$-th smallest with probability $k/101$. The usual 5%
# quantile interpolates between the fifth and sixth smallest, and lies nearly at the sixth. That
# allows $5.95/101$, or 5.9%. Ties pull the rate back down, because an alarm needs a p-value
# strictly below the level.
#
# And that is only an average over calibrations. You calibrate once and keep the level, and 100
# runs pin it down loosely. Without ties, the rate that you are left with varies from one
# calibration to the next, along a known curve called the beta distribution.

# %%
kept_rate = stats.beta(5.95, 101 - 5.95)
low, high = kept_rate.interval(0.9)

# %% [markdown]
# Nine calibrations in ten land between {{ low:.1% }} and {{ high:.1% }}, and
# {{ kept_rate.sf(0.05):.0% }} of them exceed 5%.

# %% [markdown] tags=["original-data"]
# ## When one class is very rare
#
# The paper notes that on its three most imbalanced data sets the null p-values of BBSDs pile up
# at 1, and leaves the consequences open.

# %% tags=["original-data", "hide-input"]
facts = results.datasets.set_index("dataset").sort_values("minority")
bbsds = alarms.xs((1000, "BBSDs"), level=["size", "detector"])
found = (
    metrics.alarm_rates(results.detection)
    .xs(1000, level="size")
    .drop("No shift", level="kind")
)
found = found.groupby(["dataset", "detector"]).mean().unstack()
imbalanced = pd.DataFrame(
    {
        "Smallest class (%)": 100 * facts.minority,
        "Adaptive level": bbsds.level,
        "False alarms": bbsds.adaptive,
        "Power, fixed": found.BBSDs,
        "Power, adaptive": found["BBSDs" + ADAPT],
    }
).loc[facts.index]
rare = imbalanced.iloc[:3].copy()
rare.loc["Mean of the others"] = imbalanced.iloc[3:].mean()
table(rare.rename_axis("Data set"), digits=2, caption="BBSDs at 1,000 rows.")

# %% [markdown] tags=["original-data"]
# These forests give nearly every row the same probabilities, and KS on tied values is very
# conservative. The corrected p-value is capped at 1, so the level climbs to
# {{ rare["Adaptive level"].iloc[:3].max():.2f }}, where any p-value short of 1 is an alarm. That
# sounds reckless, but false alarms there average {{ rare["False alarms"].iloc[:3].mean():.1% }}.
# The trouble is the opposite one: nearly all the null p-values are tied at 1, so no level can
# pick out 5% of them.

# %% [markdown]
# ## A level with a guarantee
#
# The argument about 101 places also shows how to guarantee 5%. Take the fifth smallest null
# p-value and the rate is at most $5/101$, whatever the detector and the data. It is
# `calibrate(..., guaranteed=True)`.

# %%
assert level_from(p, guaranteed=True) == p[4]

# %% tags=["hide-input"]
safe = metrics.false_alarms(null, guaranteed=True).adaptive
show(
    false_alarm_figure([("guaranteed level", safe, "D", GREEN), adaptive]),
    "False alarms on the same fresh runs, with the fifth smallest null p-value as the level.",
)
runs = results.detection.query(
    "detector == 'BBSDs+X (adapt)' and shift != 'no_shift'"
)
levels = adaptive_levels(null, guaranteed=True).xs("BBSDs+X", level="detector")
runs = runs.join(levels.rename("guaranteed"), on=["dataset", "size"])

# %% [markdown]
# The overall rate is now {{ safe.mean():.1% }}. The price is a little power. The share of all
# shifts that BBSDs+X finds goes from {{ (runs.p_value < runs.level).mean():.1% }} to
# {{ (runs.p_value < runs.guaranteed).mean():.1% }}, where the fixed level finds
# {{ (runs.p_value < 0.05).mean():.1% }}. This guarantee too is an average over calibrations.

# %% [markdown] tags=["original-data", "answer"]
# No, it is bought with false alarms, though mostly with ones that were allowed and left unspent.
# For the paper's ensemble, the adaptive level lifts the share of shifts found from
# {{ (runs.p_value < 0.05).mean():.0% }} to {{ (runs.p_value < runs.level).mean():.0% }}, and
# false alarms from {{ rates.fixed["BBSDs+X"]:.1% }} to {{ rates.adaptive["BBSDs+X"]:.1% }}. The
# method does not guarantee 5%, but one small change to it does, on average over calibrations.

# %% [markdown] tags=["own-data", "answer"]
# For a model of {{ case.labels.name }} and samples of {{ size:, }} rows, the ensemble BBSDs+X can
# use a level of **{{ levels[case.dataset, size]:.3f }}** in place of 0.05. That keeps its false
# alarms to 5% on average. Over all sizes, such levels take the share of planted shifts that it
# finds from {{ (runs.p_value < 0.05).mean():.0% }} to
# {{ (runs.p_value < runs.guaranteed).mean():.0% }}.

# %% tags=["own-data", "answer"]
own = adaptive_levels(null, guaranteed=True).xs((case.dataset, size))
checked = safe.xs((case.dataset, size))
shown = pd.DataFrame(
    {"Level": own, "False alarms in 100 new runs": 100 * checked}
)
table(
    shown.loc[DETECTORS]
    .round({"False alarms in 100 new runs": 0})
    .rename_axis("Detector")
)

# %% [markdown]
# ## Summary
#
# - Bonferroni's correction and tied values make detectors conservative, which costs power.
# - A level learnt from null runs recovers that power, but not for free: over all the detectors,
#   false alarms rise from {{ rates.fixed.mean():.1% }} to {{ rates.adaptive.mean():.1% }}.
# - The interpolated 5% quantile of 100 runs allows 5.9%. The fifth smallest allows 5%.
# - A comparison of levels that does not measure false alarms is won by the highest level.
#
# The level is one thing that limits a detector. For those that watch predictions, {doc}`the model
# is another <model-quality>`.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **A test at the level 0.05 raises false alarms only 1% of the time. Is that good news?**
# - [ ] Yes, since fewer false alarms are always better. // It also misses shifts that it could
#   have found within the 5% that you accepted.
# - [x] Not entirely, since it is giving up power. // Such a test is conservative, and a higher
#   level would find more.
# - [ ] No, since it must be computed wrongly. // The level is only an upper bound, and
#   Bonferroni's correction often stays well below it.

# %% [markdown] tags=["quiz"]
# **Why must false alarms be counted on fresh null runs?**
# - [x] The calibration runs give 5% by construction. // The level was chosen so that 5% of those
#   very runs fall below it.
# - [ ] Fresh runs have more rows, and so give a more exact rate. // They have the same number.
# - [ ] The calibration runs contain shifts. // They compare two random parts of the source, so
#   they contain none.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Code: how many null runs?** With $r$ runs and the $k$-th smallest as the level, the rate that
# you keep follows a beta distribution with parameters $k$ and $r + 1 - k$. How many runs keep it
# below 6% in nineteen calibrations out of twenty?

# %% tags=["solution"]
counts = np.arange(99, 5000, 100)
k = (counts + 1) // 20
worst = stats.beta(k, counts + 1 - k).ppf(0.95)
print(f"About {counts[worst < 0.06][0] + 1:,} runs.")

# %% [markdown] tags=["exercise"]
# **Predict: calibrate at the wrong size.** You calibrated on samples of 10 rows and now check
# batches of 2,000. Will the false alarms be above 5% or below it? Measure them for each detector.

# %% tags=["solution"]
small = adaptive_levels(null).xs(10, level="size")
large = null.query("role == 'fresh' and size == 2000")
large = large.join(small, on=["dataset", "detector"])
wrong = (large.p_value < large.level).groupby(large.detector).mean()
table(wrong.rename("False alarms").rename_axis("Detector"))

# %% [markdown] tags=["solution"]
# Small samples are the most conservative, so their levels tend to be the highest. Carried to
# large samples they give up to {{ wrong.max():.0% }} false alarms. A level belongs to its size.

# %% [markdown] tags=["exercise"]
# **Judge: a vendor's claim.** A vendor says that its detector finds 20% more shifts than yours
# "at the same 5% level". What one measurement would you ask for before believing that it is
# better?

# %% [markdown] tags=["solution"]
# Ask for both detectors' false alarms on unchanged samples of your own data. If yours raises 1%
# and theirs 5%, raising your level may close the gap at no cost in money.

# %% [markdown]
# ## Further reading
#
# {cite:t}`phipson2010` give the same counting argument for permutation tests.
# {cite:t}`westfall1993` recover what Bonferroni's correction wastes by shuffling the two samples
# in hand, which is what {doc}`our own test <trusted-test>` does.
