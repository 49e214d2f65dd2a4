# ---
# jupyter:
#   sources: []
# ---

# %% [markdown]
# # Is the adaptive level free power?
#
# A test at the level 0.05 is allowed one false alarm in twenty. A test that uses less of that
# allowance misses shifts it could have found. {cite:t}`maggio2021` propose to learn the level from
# the source (their name for the reference), and promise more power with false alarms still below
# 5%. They measure the power. This chapter measures both.
#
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

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy import stats

from analysis.detection.adaptive import level_from
from analysis.detection.detectors import DETECTORS
from analysis.experiments.ensemble import metrics
from analysis.experiments.ensemble.grid import ADAPT, adaptive_levels
from analysis.experiments.ensemble.ranks import compare_ranks
from analysis.publishing import detector_pages as pages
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
from analysis.simulation.scenarios import SHIFT_TYPES

# %% [markdown]
# ## P-values when nothing has changed
#
# A **null run** compares two random samples of the same rows. An exact test's p-value is
# then uniform: below 0.05 one time in twenty, below 0.5 half the time. We made 100 null runs
# for each data set, size and {doc}`detector <detectors>`, using the source rows only.
# (A source too short for two full samples is split in half.)

# %%
results = pages.results_for(path, label_column, model, sizes, seeds)
null, size = results.null, results.null["size"].max()
calibration = null[null.role == "calibration"]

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
# paper's **adaptive level**: the 5% quantile of the 100 null p-values.

# %%
name = pages.EXAMPLE if path is None else pages.OWN
case = "dataset == @name and size == @size and detector == 'BBSDs'"
level = np.quantile(calibration.query(case).p_value, 0.05)

# %% tags=["hide-input"]
fresh = null[null.role == "fresh"].query(case).p_value
shifted = results.detection.query(f"{case} and shift != 'no_shift'").p_value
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
show(fig, f"What each level would do for BBSDs on {name}, at {size:,} rows.")

# %% [markdown]
# On {{ name }} the level moves from 0.05 to {{ level:.3f }}. Power over all shifts goes from
# {{ (shifted < 0.05).mean():.0% }} to {{ (shifted < level).mean():.0% }}, and false alarms on
# 100 new null runs from {{ (fresh < 0.05).mean():.0% }} to {{ (fresh < level).mean():.0% }}.
#
# The level is set once, in a step called **calibration**. With a `panel` from
# {doc}`the chapter on detectors <detectors>`, `levels = analysis.calibrate(panel.view(source), size)`
# gives a level for every detector, and `check(..., level=levels)`
# uses them on any later batch of that size.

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
    lambda kind: pages.critical_difference(
        compare_ranks(efficiency.xs(kind, level="kind")[twins]), kind
    ),
    SHIFT_TYPES,
    label="Shift",
    caption="Three detectors and their adaptive twins, as in the paper's Figure 7. A thick bar joins those that cannot be told apart.",
)

# %% tags=["original-data"]
for number in (5, 6):
    pages.with_intervals(number, results)

# %% [markdown] tags=["original-data"]
# The adaptive twins mostly rank better, as the paper says, though DC gains little. But this contest
# is hard to lose. A higher level can only add alarms, and the ranks count only runs in which there
# is a shift. A level of 1 would win outright.

# %% [markdown]
# ## What it costs
#
# The missing measurement is the false-alarm rate on null runs that played no part in
# setting the level. We made 100 such **fresh** runs for each case.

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
# {{ rates.adaptive["BBSDs+X"]:.1% }}. The power is not free, then: it is bought with the
# false alarms that the fixed level left unspent. Over all detectors and sizes the adaptive
# level gives {{ rates.adaptive.mean():.1% }}, and at {{ size:, }} rows
# {{ alarms.adaptive.xs(size, level="size").mean():.1% }}.
#
# {{ "On average, then, the promise is kept" if rates.adaptive.mean() <= 0.05 else "That is more than was promised" }}. The method itself does not guarantee 5%.
#
# To see why, put a fresh p-value among the 100 old ones. It is equally likely to take any of the
# 101 places, so it falls below the $k$-th smallest with probability $k/101$. The usual 5% quantile
# interpolates between the fifth and sixth smallest, and lies nearly at the sixth. That allows
# $5.95/101$, or 5.9%. Ties pull the rate back down, because an alarm needs a p-value strictly below
# the level.
#
# And that is only an average over calibrations. You calibrate once and keep the level,
# and 100 runs pin it down loosely. Without ties, the rate you are left with
# follows a beta distribution.

# %%
kept_rate = stats.beta(5.95, 101 - 5.95)
low, high = kept_rate.interval(0.9)

# %% [markdown]
# Nine calibrations in ten land between {{ low:.1% }} and {{ high:.1% }}, and
# {{ kept_rate.sf(0.05):.0% }} of them exceed 5%.

# %% [markdown] tags=["original-data"]
# ## When one class is very rare
#
# The paper notes that on its three most imbalanced data sets the null p-values of BBSDs
# pile up at 1, and leaves the consequences open.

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
# {{ rare["Adaptive level"].iloc[:3].max():.2f }}, where any p-value short of 1 is an alarm.
# That sounds reckless, but false alarms there average
# {{ rare["False alarms"].iloc[:3].mean():.1% }}. The trouble is the opposite one: the cap has
# thrown away the order of the p-values, so the level cannot rise far enough to spend its
# allowance.

# %% [markdown]
# ## A level with a guarantee
#
# The argument about 101 places also shows how to guarantee 5%. Take the fifth smallest null p-value
# and the rate is at most $5/101$, whatever the detector and the data. It is
# `calibrate(..., guaranteed=True)`.

# %%
p = calibration.query(case).p_value
assert level_from(p, guaranteed=True) == np.sort(p)[4]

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
# The overall rate is now {{ safe.mean():.1% }}. In return BBSDs+X finds
# {{ (runs.p_value < runs.guaranteed).mean():.1% }} of all shifts in place of
# {{ (runs.p_value < runs.level).mean():.1% }}, and {{ (runs.p_value < 0.05).mean():.1% }} at the
# fixed level. This guarantee too is an average over calibrations. {doc}`The check that this
# book recommends <trusted-test>` goes one step further, and calibrates afresh on every
# comparison by shuffling the two samples themselves.

# %% tags=["original-data", "hide-input"]
claims = ledger.rows("adaptive-level")
table(
    claims.loc[claims.Paper == "", ["Ours", "Why"]],
    caption="The paper's statements, checked.",
)

# %% [markdown]
# ## Summary
#
# - Bonferroni's correction and tied values make detectors conservative, which costs power.
# - A level learnt from null runs on the source recovers that power, by spending the unused
#   false alarms.
# - The interpolated 5% quantile of 100 runs allows 5.9%. The fifth smallest allows 5%.
# - A comparison of levels that does not measure false alarms is won by the highest level.

# %% [markdown] tags=["original-data"]
# The level is one thing that limits a detector. For those that watch predictions,
# {doc}`the model is another <model-quality>`.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **How many null runs?** With $r$ runs and the $k$-th smallest as the level, the rate that
# you keep follows a beta distribution with parameters $k$ and $r + 1 - k$. How many runs
# keep it below 6% in nineteen calibrations out of twenty?

# %% tags=["solution"]
counts = np.arange(99, 5000, 100)
k = (counts + 1) // 20
worst = stats.beta(k, counts + 1 - k).ppf(0.95)
print(f"About {counts[worst < 0.06][0] + 1:,} runs.")

# %% [markdown] tags=["exercise"]
# **Calibrate at the wrong size.** You calibrated on samples of 10 rows and now check batches
# of 2,000. What false-alarm rate does each detector have?

# %% tags=["solution"]
small = adaptive_levels(null).xs(10, level="size")
large = null.query("role == 'fresh' and size == 2000")
large = large.join(small, on=["dataset", "detector"])
wrong = (large.p_value < large.level).groupby(large.detector).mean()
table(wrong.rename("False alarms").rename_axis("Detector"))

# %% [markdown] tags=["solution"]
# Small samples are the most conservative, so their levels tend to be the highest. Carried to large
# samples they give up to {{ wrong.max():.0% }} false alarms. A level belongs to its size.
