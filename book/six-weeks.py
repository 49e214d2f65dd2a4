# ---
# jupyter:
#   sources: []
#   needs: [outcome_column]
# ---

# %% [markdown] tags=["original-data"]
# # What should we do in the first six weeks?
#
# A college with one analyst does not want a choice of methods. It wants to know what to do on
# Monday, given the students and outcomes that it has so far. {cite:t}`eduplatter` end their paper
# with a rule for that. They derive it from their experiments, but do not report how it fares. We
# run it.

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - the rule, as a function that returns an action and its reason;
# - how it behaves under every regime, and what it gains;
# - where it is blind, and a simpler policy that is not.

# %% tags=["parameters"]
old_path = None  # your old table, with outcomes; None simulates both
new_path = None  # your new table; outcomes not yet known may be blank
outcome_column = "departed"  # an outcome with two values
score_column = None  # your model's probabilities; None fits a logistic model
ignore_columns = []  # not features: the year, or anything known only later
regime = "covariate"  # none, label, covariate, concept, hidden, or a mix
strength = 1.0  # of the simulated regime, from 0 to 3
labels = 1000  # outcomes known in a simulated term; a file's are counted
random_sample = True  # False if the known outcomes are of chosen rows
label_shift_expected = False  # True if you have outside reason to expect it

# %% [markdown] tags=["own-data"]
# # What should be done now about the model of {{ outcome_column }}?

# %%
import numpy as np
import pandas as pd

# %% tags=["hide-input"]
import seaborn as sns
from sklearn.metrics import log_loss

from analysis import recalibrate, refit, six_week_rule
from analysis.studies.early_warning.results import gains, results
from analysis.studies.early_warning.terms import load_terms
from analysis.studies.early_warning.trials import decide, detectors, fired
from driftbook.publishing.display import (
    BLACK,
    BLUE,
    GREEN,
    ORANGE,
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
)
known = new.labelled if old_path else new.sample(labels)
tested = None if old_path else 250  # the paper tests the first 250 rows
before, after = old[:tested], new[:tested]

# %% [markdown]
# ## The rule
#
# This is the rule of {cite:t}`eduplatter`. Its numbers suit an outcome that befalls about one row
# in ten, and a rarer one needs more labels.
#
# 1. With 250 new rows, test the features by a {term}`domain classifier` and the scores by
#    {term}`MMD`. Make a correction without labels only if both are silent and you have another
#    reason to expect pure {term}`prior shift`.
# 2. Collect outcomes for 400 rows chosen at random. Whatever the detectors said, use them for a
#    {term}`recalibration`, which moves all the probabilities up or down together.
# 3. If a detector fired, fit a new model at 1,000 outcomes. Switch only when this refit beats the
#    old model on outcomes that neither has seen.
# 4. If no detector fired, do not refit.
#
# Leaving aside the correction without labels, that is a short function.


# %%
def rule(rows, alarm, labels):
    if rows < 250:
        return "wait"
    if labels < 400:
        return "collect labels"
    return "trial refit" if alarm and labels >= 1000 else "recalibrate"


for case in [(100, True, 0), (600, False, 450), (3000, True, 1000)]:
    step = six_week_rule(
        students=case[0], detector_fired=case[1], labels=case[2]
    )
    assert rule(*case) == step.action

# %% [markdown] tags=["original-data"]
# We try it in week six of the term that moved online, in our {doc}`reconstruction <five-shifts>`
# of the paper's college.

# %% [markdown]
# ## The evidence
#
# The library's `six_week_rule` also gives its reason. To use it on data, we run the two detectors
# on the rows `before` and `after`, and count the outcomes that are `known`. The function `decide`
# asks the rule, and runs the trial if one is due.

# %%
evidence = detectors(before, after)
decision = decide(
    known,
    students=len(new),
    alarm=fired(evidence),
    random_sample=random_sample,
    label_shift_expected=label_shift_expected,
)

# %% tags=["remove-input", "answer"]
facts = {
    "New rows tested": f"{len(after):,}",
    "P-value of the domain classifier": f"{evidence['domain_p']:.3f}",
    "P-value of MMD on the scores": f"{evidence['mmd_p']:.3f}",
    "New outcomes known": f"{len(known):,}",
    f"Of which {old.outcome}": f"{known.labels.sum():,}",
}
table(pd.Series(facts, name="Value").rename_axis("Evidence"))

# %% [markdown]
# On that evidence, the rule says:
#
# > **{{ decision.action.capitalize() }}**: {{ decision.reason }}.

# %% [markdown] tags=["original-data"]
# ## The trial
#
# In step 3 we hold out a quarter of the outcomes. We fit both a refit and a recalibration to the
# rest, and judge them on the $n$ held-out rows by their mean log loss,
#
# $$L = -\frac1n \sum_i \log p_i,$$
#
# where $p_i$ is the probability that the model gave to what really happened to row $i$. The lower
# loss wins.

# %% tags=["original-data"]
held = np.arange(len(known)) % 4 == 0
used, test = known[~held], known[held]
rivals = {
    "recalibrated": recalibrate(used.scores, used.labels)(test.scores),
    "refit": refit(used.features, used.labels)(test.features),
}
losses = pd.Series({k: log_loss(test.labels, p) for k, p in rivals.items()})

# %% [markdown] tags=["original-data"]
# On this quarter the recalibrated model's loss is {{ losses.recalibrated:.3f }}, and the refit's
# is {{ losses.refit:.3f }}. We recalibrate the old model before the trial, or the refit would win
# merely by knowing the new rate. The library holds out different rows, so in a close contest it
# may pick the other winner.

# %% [markdown] tags=["original-data"]
# Here is how the advice would develop as records came in.

# %% tags=["original-data"]
weeks = {1: (100, 0), 2: (250, 0), 4: (1000, 400), 6: (3000, 1000)}
diary = []
for week, (enrolled, outcomes) in weeks.items():
    step = decide(new[:outcomes], students=enrolled, alarm=fired(evidence))
    so_far = f"{enrolled:,} students, {outcomes:,} outcomes."
    diary.append((week, f"{so_far} {step.action.capitalize()}: {step.reason}."))

table(pd.DataFrame(diary, columns=["Week", "Evidence and advice"]))

# %% tags=["original-data", "remove-input"]
runs = gains(results("updates"), "precision")
ruled = runs[(runs.method == "rule") & (runs.labels == 1000)]
ruled = ruled.assign(
    alarm=ruled.alarm.astype(bool), switched=ruled.action == "refit"
)
did = ruled.groupby("regime", sort=False)[
    ["alarm", "switched", "calibration_error"]
].mean()
gain = (
    runs[runs.labels == 1000]
    .groupby(["regime", "method"])
    .gain.mean()
    .unstack()
)

# %% [markdown] tags=["original-data"]
# ## Every regime
#
# A rule must work without being told the regime. We follow it to 1,000 outcomes in
# {{ ruled.repetition.nunique() }} simulated colleges for each one. It always ends by either
# recalibrating or switching to the refit.

# %% tags=["original-data", "hide-input"]
frozen = (
    runs[runs.method == "frozen"].groupby("regime").calibration_error.mean()
)
summary = {
    "Alarm": did.alarm.map("{:.0%}".format),
    "Refit": did.switched.map("{:.0%}".format),
    "Error, frozen": frozen[did.index],
    "Error, rule": did.calibration_error,
}
table(
    pd.DataFrame(summary).rename_axis("Regime"),
    caption="How often a detector fired and the rule switched to a refit, and the calibration error without and with the rule.",
)

# %% [markdown] tags=["original-data"]
# **The probabilities are safe.** In every regime, the mean calibration error ends at
# {{ did.calibration_error.max():.3f }} or less, because step 2 does not wait for an alarm. With
# no shift, the rule raises it from {{ frozen["none"]:.3f }} to
# {{ did.calibration_error["none"]:.3f }}.
#
# **False alarms are cheap.** With two tests at 5% each, one or other fires in
# {{ did.alarm["none"]:.0% }} of terms with no shift, but the trial stops most of those, and only
# {{ did.switched["none"]:.0% }} of terms end in a refit. The trial errs the other way too. A
# quarter of 1,000 outcomes is a small test, and under the covariate regime, where a refit does
# help, it wins in only {{ did.switched["covariate"]:.0% }} of terms.
#
# The ranking is a harder test. We compare the rule with two policies that use no detector: always
# refit, and always use the {doc}`anchored refit <few-labels>`.

# %% tags=["original-data", "hide-input"]
policies = {
    "refit": "always refit",
    "rule": "six-week rule",
    "anchored": "always anchored",
}
compared = runs[(runs.labels == 1000) & runs.method.isin(list(policies))]
compared = compared.assign(
    policy=compared.method.map(policies), points=100 * compared.gain
)
fig, ax = figure(height=4.8)
sns.barplot(
    compared,
    y="regime",
    x="points",
    hue="policy",
    hue_order=list(policies.values()),
    palette=[ORANGE, BLUE, GREEN],
    errorbar=("se", 1.96),
    err_kws={"lw": 1, "color": BLACK},
    saturation=1,
    ax=ax,
)
ax.axvline(0, color=BLACK, lw=1)
ax.set(xlabel="Precision gained over the frozen model (points)", ylabel="")
ax.legend(loc="lower right")
show(fig, "What each policy gains from 1,000 outcomes, with 95% intervals.")

# %% [markdown] tags=["original-data"]
# On the paper's five regimes the rule does its job. It avoids nearly all of a needless refit's
# loss, and collects {{ gain.rule["concept"] / gain.refit["concept"]:.0% }} of the gain under the
# concept regime.
#
# ## The blind spot
#
# Look at *hardship*, where overdue fees come to matter more and the features do not move. A refit
# would gain {{ 100 * gain.refit["hardship"]:.1f }} points of precision, and the rule gains
# {{ 100 * gain.rule["hardship"]:.1f }}. Step 4 forbids a refit unless a detector has fired, and
# detectors see only the features. The paper never meets this case, because in its regimes the
# weights change only when the features do.
#
# The anchored refit lets the labels decide instead. It gains
# {{ 100 * gain.anchored["hardship"]:.1f }} points under hardship, and in no regime does it trail
# the rule by more than {{ 100 * (gain.rule - gain.anchored).max():.2f }} points. That suggests a
# shorter rule: **label a random sample, and apply the anchored refit**. Detectors remain useful,
# as an early reason to hurry and as a guide to what changed.
#
# Two cautions apply to both rules. These are simulated students; on real tables with a forest,
# {doc}`Platt recalibration often did as well <few-labels>`. And an early outcome is a stand-in
# for the final one. If it changes meaning too, say because students stop logging in without
# having left, then the labels themselves have drifted.

# %% [markdown] tags=["original-data", "answer"]
# Test the features early, label a random sample, and recalibrate, whether or not a test fires.
# That is the paper's rule, and in every regime that we simulate it leaves a calibration error of
# {{ did.calibration_error.max():.3f }} or less. But it never refits unless a detector fires, so
# it misses a change in how outcomes follow from unchanged features. An anchored refit gains
# {{ 100 * gain.anchored["hardship"]:.1f }} points of precision there, where the rule gains
# {{ 100 * gain.rule["hardship"]:.1f }}.

# %% [markdown] tags=["own-data", "answer"]
# For the model of {{ old.outcome }}, the next step is to **{{ decision.action }}**.
# {{ say.first(decision.reason) }}.

# %% [markdown]
# ## Summary
#
# - Test the features early, label a random sample, and recalibrate, whether or not a test fires.
# - Make a refit win on held-out outcomes before it replaces the old model.
# - Silent detectors do not show that the old weights are right. Once there are labels, let the
#   labels decide.
#
# This plan handles one change. {doc}`The next chapter <retraining>` handles a stream that never
# stops changing.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **Both detectors are silent. Why does the rule still ask for 400 labels?**
# - [ ] To train a new model // Step 4 forbids that when the detectors are silent.
# - [x] Because hidden shift leaves no trace in the features // The labels are the only way to see
#   it, and they also mend it.
# - [ ] To measure how often the two detectors raise false alarms // That needs unchanged features,
#   and no labels.

# %% [markdown] tags=["quiz"]
# **A detector fires by chance. What does that usually cost under the rule?**
# - [x] A trial that the old model wins // The refit must beat the old model on held-out outcomes
#   before it is used.
# - [ ] A worse model // That happens only if the refit also wins its trial by luck.
# - [ ] A harmful correction without labels // An alarm rules that correction out.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict: the convenient sample.** A college has 5,000 students and an alarm. It has outcomes
# for 2,000, all of whom were flagged. What will the rule say, and would an outside reason to
# expect prior shift change that?

# %% tags=["solution"]
for expected in (False, True):
    advice = six_week_rule(
        students=5000,
        detector_fired=True,
        labels=2000,
        random_sample=False,
        label_shift_expected=expected,
    )
    print(advice.action)

# %% [markdown] tags=["solution"]
# The answer is the same both times. Chosen students do not count towards the 400, and after an
# alarm the rule allows no correction without labels.

# %% [markdown] tags=["exercise"]
# **Code: why 400?** The standard error of a rate $r$ from $n$ outcomes is $\sqrt{r(1 - r)/n}$.
# How many standard errors is a rise from 9% to 13% with 400 outcomes? How many outcomes give the
# same assurance for a rise from 0.9% to 1.3%?

# %% tags=["solution"]
z = (0.13 - 0.09) / (0.13 * 0.87 / 400) ** 0.5
needed = 0.013 * 0.987 * (z / (0.013 - 0.009)) ** 2

# %% [markdown] tags=["solution"]
# It is {{ z:.1f }} standard errors, which is just enough. The rarer outcome needs about
# {{ round(needed, -2):,.0f }}. What counts is the number of *leavers* in the sample, about fifty
# in both cases.

# %% [markdown] tags=["exercise"]
# **Judge: a small college.** A college enrols 300 students a year, of whom about 30 leave. The
# rule will ask for more labels for ever. What would you do instead? Use the standard error of the
# rate from one full year to decide.

# %% tags=["solution"]
margin = 2 * np.sqrt(0.1 * 0.9 / 300)

# %% [markdown] tags=["solution"]
# A full year gives the rate to within {{ 100 * margin:.1f }} points either way, so only a large
# change will show. Pool the last two or three years for the recalibration, do not refit, and ask
# the advisers what has changed. With so few rows, knowledge from outside the data counts for more
# than any rule.

# %% [markdown]
# ## Further reading
#
# {cite:t}`vergouwe2017` give a similar rule for medical models, which chooses among the same
# updates by a sequence of tests.
