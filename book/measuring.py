# ---
# jupyter:
#   sources: []
#   needs: [period_column, value_column]
# ---

# %% [markdown] tags=["original-data"]
# # How large is a change?
#
# You have a column of numbers from last year and the same column from this year. They differ, as
# two samples always do. Should you shrug, keep an eye on it, or retrain the model? To decide, you
# need an {doc}`effect size <primer>` that notices any kind of change, and means the same for a
# price in pounds as for a sensor reading in ohms.
#
# {cite:t}`shakhovska2025` propose such a number, a **severity score**. This chapter builds it
# from its parts. The next three try it on the paper's three sets of data.

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - three distances between samples, and what each one sees and misses;
# - why a score must be freed from the column's unit and from the number of rows;
# - how the paper's score is put together, and two ways in which it can still mislead.

# %% tags=["parameters"]
path = None  # your own table; None simulates two samples
value_column = "value"  # the numbers to compare
period_column = "period"  # says which period a row is from; may hold dates
group_column = None  # compare the subgroups of this column too
reference_period = 1  # a value of that column, or a year, quarter or month
current_period = 2  # the period to compare with it

# %% [markdown] tags=["own-data"]
# # How much did {{ value_column }} change?

# %%
import numpy as np
import pandas as pd
from scipy.special import rel_entr
from scipy.stats import norm

import analysis
from analysis import paper_score, scale_on_history

rng = np.random.default_rng(0)

# %% tags=["hide-input"]
from analysis.studies.case_studies import all_scores
from driftbook.publishing.display import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    figure,
    show,
    slider,
    table,
)
from driftbook.publishing.reruns import cases
from driftbook.two_sample.levels import level_of

made_up = np.r_[rng.normal(50, 10, 2000), rng.normal(54, 13, 2000)]
example = pd.DataFrame({"value": made_up, "period": np.repeat([1, 2], 2000)})
case = cases.periods(
    path or example,
    value_column,
    period_column,
    group_column,
    reference_period,
    current_period,
)
_, old, new = case.tidy()
reference, current = old.value.to_numpy(), new.value.to_numpy()

# %% [markdown]
# ## Two samples, two curves
#
# The older sample, `reference`, has {{ len(reference):, }} values, and the newer one, `current`,
# has {{ len(current):, }}. The obvious measure of change is the difference of their means, here
# {{ current.mean() - reference.mean():,.2f }}. But a column can double its spread, or split in
# two, and keep its mean. We need to compare whole distributions.
#
# The handiest picture of a distribution is its **cumulative curve** $F(x)$: the share of the
# values that are at most $x$. It climbs from 0 to 1 and needs no choice of bins. Sorting is all
# it takes to compute it.

# %%
values = np.sort(np.concatenate([reference, current]))


def cumulative(sample):
    return np.searchsorted(np.sort(sample), values, "right") / len(sample)


gap = np.abs(cumulative(reference) - cumulative(current))

# %% tags=["hide-input", "answer"]
at = gap.argmax()
kept = np.union1d(np.linspace(0, len(values) - 1, 600).astype(int), [at])
x, curves = values[kept], [cumulative(s)[kept] for s in (reference, current)]
fig, ax = figure()
names = [f"{period_column} {span}" for span in (case.before, case.after)]
ax.step(x, curves[0], where="post", color=BLUE, label=names[0])
ax.step(x, curves[1], "--", where="post", color=ORANGE, label=names[1])
shade = {"step": "post", "color": GREY, "alpha": 0.3, "lw": 0}
ax.fill_between(x, *curves, **shade, label="area: Wasserstein")
ends = [cumulative(sample)[at] for sample in (reference, current)]
ax.vlines(values[at], *ends, color=BLACK, lw=3, label="largest gap: KS")
ax.set(xlabel=value_column, ylabel="Share at or below")
ax.legend(loc="lower right")
show(
    fig,
    "The two cumulative curves. One that lies to the right has higher values.",
)

# %% [markdown]
# ## Three distances
#
# The **Kolmogorov–Smirnov** statistic, KS, is the largest vertical gap between the curves. The
# **Wasserstein** distance, W, is the area between them. If each sample were a heap of sand, W is
# how far the average grain must travel to turn one heap into the other. With $F$ for the
# reference curve and $G$ for the current one,
#
# $$\mathrm{KS} = \max_x |F(x) - G(x)|,$$
#
# $$W = \int |F(x) - G(x)|\, dx.$$
#
# Each is one line by hand, and the library agrees.

# %%
by_hand = gap.max(), np.sum(gap[:-1] * np.diff(values))
ks = analysis.ks(reference, current)
wasserstein = analysis.wasserstein(reference, current)
assert np.allclose(by_hand, (ks, wasserstein))

# %% [markdown]
# KS is {{ ks:.3f }}: at the worst cut-off, the shares of rows below it differ by
# {{ 100 * ks:.1f }} percentage points. W is {{ wasserstein:,.2f }}, in the column's own unit.
#
# The third distance compares histograms. Let $p_i$ and $q_i$ be the two samples' shares in bin
# $i$. The **Kullback–Leibler** divergence,
# $\mathrm{KL}(p \,\|\, q) = \sum_i p_i \log (p_i / q_i)$, is infinite as soon as one bin has rows
# in $p$ and none in $q$. The **Jensen–Shannon** divergence, JS, avoids that by comparing each
# sample with their average $m$:
#
# $$\mathrm{JS} = \tfrac12 \mathrm{KL}(p \,\|\, m) + \tfrac12 \mathrm{KL}(q \,\|\, m).$$
#
# With logarithms to base 2, JS is 0 for equal histograms and 1 for histograms that do not
# overlap. The bins follow the **Freedman–Diaconis rule**: their width is twice the interquartile
# range, divided by the cube root of the number of rows.

# %%
js = analysis.jensen_shannon(reference, current)

# %% tags=["original-data"]
edges = np.histogram_bin_edges(values, "fd")
p = np.histogram(reference, edges)[0] / len(reference)
q = np.histogram(current, edges)[0] / len(current)
m = (p + q) / 2
in_bits = (rel_entr(p, m) + rel_entr(q, m)).sum() / 2 / np.log(2)
assert np.isclose(in_bits, js)

# %% [markdown]
# Here JS is {{ js:.3f }}.

# %% [markdown] tags=["original-data"]
# ## What each one sees
#
# Drag the slider to move a bell curve away from its twin. The shift is in standard deviations
# (sd).

# %% tags=["hide-input", "original-data"]
bell = norm.ppf((np.arange(4000) + 0.5) / 4000)  # a sample with no noise
shifts = [0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8]
grid = np.linspace(-4, 12, 300)


def draw(shift):
    fig, (heaps, bars) = figure(1, 2, height=2.7)
    for centre, colour in ((0, BLUE), (shift, ORANGE)):
        density = norm.pdf(grid, centre)
        heaps.fill_between(grid, density, color=colour, alpha=0.5, lw=0)
    heaps.set(xlabel="Value (sd)", ylabel="Density", ylim=(0, 0.42))
    found = paper_score(bell, bell + shift)
    move = analysis.wasserstein(bell, bell + shift)
    sizes = {"W (sd)": move, "JS": found.js, "KS": found.ks}
    drawn = bars.barh(list(sizes), list(sizes.values()), color=GREEN)
    bars.bar_label(drawn, fmt="%.2f", padding=3)
    bars.axvline(1, color=GREY, lw=1, ls=":", zorder=0)
    bars.set_xscale("symlog", linthresh=1, linscale=1.5)
    bars.set(xlim=(0, 30), xlabel="Distance (squeezed above 1)")
    bars.set_xticks([0, 0.5, 1, 8], ["0", "0.5", "1", "8"])
    return fig


caption = "KS rises first, JS follows, and both stop at 1. W keeps growing."
slider(draw, shifts, label="Shift (sd)", caption=caption)

# %% [markdown] tags=["original-data"]
# Once the samples no longer overlap, KS and JS cannot tell far from very far. Only W knows how
# far the values went. A sample can do more than slide sideways, though. Here are four changes to
# `bell`, a sample from that curve, with three more distances for comparison.

# %% tags=["original-data"]
stray = np.arange(len(bell)) % 100 == 50
changes = {
    "shift of 0.3 sd": bell + 0.3,
    "spread × 1.5": bell * 1.5,
    "1% move 50 sd": bell + 50 * stray,
    "rounded to 0.5 sd": np.round(2 * bell) / 2,
}
measures = {"KS": analysis.ks, "W": analysis.wasserstein}
measures |= {"JS": analysis.jensen_shannon, "PSI": analysis.psi}
measures |= {"Energy": analysis.energy, "MMD": analysis.mmd}

# %% tags=["hide-input", "original-data"]
seen = pd.DataFrame(
    {
        name: {change: measure(bell, new) for change, new in changes.items()}
        for name, measure in measures.items()
    }
)
caption = "Compare down a column: each distance has its own scale."
table(seen.rename_axis("Change"), digits=2, caption=caption)

# %% [markdown] tags=["original-data"]
# The distances disagree about which change is the largest. KS picks "{{ seen.KS.idxmax() }}", W
# picks "{{ seen.W.idxmax() }}", and JS picks "{{ seen.JS.idxmax() }}". KS counts rows and ignores
# how far they went, so it all but misses the stray 1%. JS ignores the order of the bins, so a
# harmless rounding, which moves each value only to a nearby bin, looks enormous.
#
# Of the other three, the **population stability index**, PSI, is a symmetrical KL on ten bins,
# much used in credit scoring. The **energy distance** is like W but squares the gap between the
# curves. The **maximum mean discrepancy**, MMD, compares the likeness of pairs of values
# {cite:p}`gretton2012`. We build PSI and MMD in {doc}`a later chapter <five-shifts>`. None of the
# six is best at everything, which is the case for combining some.
#
# ## Three tries at one score
#
# The paper reaches its score in three steps, and the two failures are instructive. The first try
# uses the **Anderson–Darling** statistic, AD, a relative of KS that gives more weight to the
# tails. With $N$ rows in all,
#
# $$S_1 = 0.5\,\mathrm{KS} + 0.3\,\mathrm{KL} + 0.2\,\mathrm{AD} / \ln N.$$
#
# The second swaps two of the parts:
#
# $$S_2 = 0.4\,\mathrm{KS} + 0.3\,W + 0.3\,\mathrm{JS}.$$
#
# The third divides W by the range of the two samples together:
#
# $$S = 0.4\,\mathrm{KS} + 0.3\,\frac{W}{\max - \min} + 0.3\,\mathrm{JS}.$$
#
# A measure of size should not care how many rows we happened to collect, or whether we wrote them
# in pounds or pence. So we score one and the same shift, of 0.3 sd, three times.

# %% tags=["original-data"]
a, b = rng.normal(0, 1, 50_000), rng.normal(0.3, 1, 50_000)
trials = {
    "5,000 rows": all_scores(a[:5000], b[:5000]),
    "50,000 rows": all_scores(a, b),
    "50,000 rows, unit ÷ 100": all_scores(100 * a, 100 * b),
}
tries = pd.DataFrame(trials).T[["first score", "second score", "score"]]
table(tries.set_axis(["First try", "Second try", "Final score"], axis=1))

# %% [markdown] tags=["original-data"]
# Ten times the rows multiply the first score by {{ tries.iloc[1, 0] / tries.iloc[0, 0]:.1f }}. AD
# is a test statistic: it measures evidence, which piles up with every row. A smaller unit
# multiplies the second score by {{ tries.iloc[2, 1] / tries.iloc[1, 1]:.0f }}, because W carries
# the unit. In the final score each part lies between 0 and 1, and it hardly moves.

# %% [markdown] tags=["own-data"]
# ## One score
#
# {cite:t}`shakhovska2025` join the three distances in a **severity score**. Dividing W by the
# range of the two samples puts every part between 0 and 1:
#
# $$S = 0.4\,\mathrm{KS} + 0.3\,\frac{W}{\max - \min} + 0.3\,\mathrm{JS}.$$

# %% [markdown]
# That makes fixed thresholds possible. The paper gives each score a **level**: **none** below
# 0.05, **low** from 0.05, and **significant** from 0.1. These are grades of size. They have
# nothing to do with the level of a test, and "significant" here only means large.

# %%
score = 0.4 * ks + 0.3 * wasserstein / (np.ptp(values) or 1) + 0.3 * js
assert np.isclose(score, paper_score(reference, current).score)
level = level_of(score)

# %% [markdown]
# The two samples score {{ score:.3f }}, which the paper grades as "{{ level }}". The weights and
# thresholds are the authors' judgement, and you can pass your own as `weights` and `thresholds`.

# %% [markdown] tags=["original-data"]
# > The paper also describes scaling each distance between the smallest and largest values seen in
# > past comparisons, though none of its results uses this. It is `scale_on_history` in the library.
#
# ## Two ways to fool it
#
# Try the score on two cases whose answer we know. In the first, nothing has changed but the
# samples are small. In the second there is a real shift, which we score with and without one
# mistyped value.

# %% tags=["original-data"]
shifted = bell + 0.27
known = {
    "no change, 30 rows": rng.normal(size=(2, 30)),
    "shift": (bell, shifted),
    "shift and one typo": (bell, np.append(shifted, 1e6)),
}
graded = {k: analysis.severity(*pair).table for k, pair in known.items()}
graded = pd.concat(graded).droplevel("column")
shown = graded[["score", "paper_level", "chance", "effect", "level"]]
table(shown.rename_axis("Case"))

# %% [markdown] tags=["original-data"]
# Pure noise scores {{ graded.score.iloc[0]:.3f }}, which the paper calls
# "{{ graded.paper_level.iloc[0] }}". Distances are never negative, so the errors of a small
# sample add up instead of cancelling. The typo does the opposite. It stretches the range, the W
# part vanishes, and the score falls from {{ graded.score.iloc[1]:.3f }} to
# {{ graded.score.iloc[2]:.3f }}.
#
# The last three columns are our repair, which `analysis.severity` reports beside the paper's
# score. The column `chance` is what the score would average if nothing had changed. The column
# `effect` estimates the score that unlimited rows would give. Noise makes up nearly all of the
# first row's score, but it adds very little to a real change. So the effect is not simply the
# score minus `chance`. The effect also uses a range that ignores the most extreme values, so the
# typo does not move it. Last, `level` grades the effect, once a test has shown that there is one.
# {doc}`The London chapter <london>` builds that test. Here is the result for our two samples. The
# level follows the effect before it is rounded, so near a threshold it can differ from the
# paper's.

# %% [markdown] tags=["own-data"]
# Small samples push that score up, and one stray value pulls it down. So the answer above uses
# the **effect**, which estimates the score that unlimited rows would give, and a level that also
# asks for more than chance. The column `chance` is what the score would average if nothing had
# changed.

# %%
result = case.graded().table
table(
    result[["score", "chance", "effect", "effect_low", "effect_high", "level"]]
)

# %% tags=["own-data", "remove-input"]
if case.grouped:
    within = case.graded(by_group=True).groups.loc[value_column]
    within = within.nlargest(30, "effect_low").rename_axis(group_column)
    table(
        within[["score", "chance", "effect", "level"]],
        caption="The subgroups that changed most.",
    )

# %% [markdown] tags=["original-data", "answer"]
# Measure a change by a distance between the whole distributions, scaled so that it depends on
# neither the unit nor the number of rows. The severity score does that on a scale from 0 to 1. It
# gives {{ score:.2f }} to a real change between samples of 2,000 rows. But it also gives
# {{ graded.score.iloc[0]:.2f }} to samples of 30 rows in which nothing changed, so always set it
# beside what chance would score.

# %% [markdown] tags=["own-data", "answer"]
# From the period {{ case.before }} to {{ case.after }}, the median of {{ value_column }}
# {{ say.moved(np.median(reference), np.median(current)) }}. The change is
# {{ say.change(result.iloc[0]) }}.

# %% [markdown]
# ## Summary
#
# - KS is the largest gap between two cumulative curves, W is the area between them, and JS
#   compares histograms. Each is blind to something that another sees.
# - A measure of size must depend neither on the unit nor on the number of rows. The paper's first
#   two scores each fail one of these tests.
# - Its final score is a weighted mean of three parts between 0 and 1, and our change measures
#   {{ score:.2f }} on it. Small samples push the score up and outliers pull it down, so read it
#   beside `chance` and `level`.
#
# Next we try the score on real data, starting with {doc}`salaries <salaries>`.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **You convert a column from pounds to pence in both samples. Which distance changes?**
# - [ ] KS // KS depends only on the order of the values, and that is as it was.
# - [x] Wasserstein // It is in the column's unit, so it grows a hundredfold. That is why the
#   final score divides it by the range.
# - [ ] Jensen–Shannon // The bins widen with the values, so each holds the same rows.

# %% [markdown] tags=["quiz"]
# **One value in a hundred moves a very long way. About how large is KS?**
# - [x] 0.01 // KS counts the rows that have crossed a cut-off, however far they went.
# - [ ] 0.5 // That would take half of the rows moving past the same point.
# - [ ] It grows with the distance moved. // That describes the Wasserstein distance.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict: what do the thresholds mean?** Guess how far `bell` must move, in standard
# deviations, for the score to become low, and how far for it to become significant. Then find
# out, in steps of 0.01.

# %% tags=["solution"]
steps = np.arange(0, 1, 0.01)
scores = np.array([paper_score(bell, bell + step).score for step in steps])
low, significant = steps[scores >= 0.05][0], steps[scores >= 0.1][0]

# %% [markdown] tags=["solution"]
# Low starts at {{ low:.2f }} sd and significant at {{ significant:.2f }} sd. Whether a shift of
# that size hurts depends on how much the model leans on the column, which no distance can know.

# %% [markdown] tags=["exercise"]
# **Code: scaling on history.** Compute KS for 20 pairs of unchanged samples of 5,000 rows. Use
# them as the history for `scale_on_history`, and scale the KS of 20 more unchanged pairs. What
# share of them passes 0.1?

# %% tags=["solution"]
quiet = [analysis.ks(*rng.normal(size=(2, 5000))) for _ in range(40)]
scaled = scale_on_history(quiet[20:], history=quiet[:20])

# %% [markdown] tags=["solution"]
# {{ (scaled >= 0.1).mean():.0% }} do, though the largest raw KS is {{ max(quiet):.3f }}. A quiet
# history stretches noise to fill the whole scale, and the thresholds lose their meaning.

# %% [markdown] tags=["exercise"]
# **Judge: a supplier starts to round.** A supplier now rounds its readings to half a standard
# deviation, and a colleague wants to retrain because the score is "significant". Work out the
# score's parts for that change. Do you agree?

# %% tags=["solution"]
rounded = paper_score(bell, changes["rounded to 0.5 sd"])

# %% [markdown] tags=["solution"]
# The score is {{ rounded.score:.2f }}, but JS is {{ rounded.js:.2f }} while the scaled
# Wasserstein distance is only {{ rounded.wasserstein:.3f }}. No value has moved far, so most
# models will hardly notice. It is worth asking the supplier why, and it is no reason in itself to
# retrain.

# %% [markdown]
# ## Further reading
#
# {cite:t}`lin1991` introduced the Jensen–Shannon divergence. {cite:t}`ramdas2017` show how the
# Wasserstein distance, KS, the energy distance and MMD are related.
