# ---
# jupyter:
#   sources: []
# ---

# %% [markdown]
# # What is drift?
#
# A college has a model that predicts which students will leave before the end of term, so that an
# adviser can reach them first. It learned from past students, and last year it worked. A new term
# starts on Monday. Does the model still work?
#
# Nobody can mark its predictions until the term is over, and by then the students have gone. Nor
# will the model complain: given strange data, it returns numbers that look like any others. Its
# one guarantee was that it would work on students *like those it learned from*. When new data
# stop being like the old, we say that they have **drifted**, or **shifted**. This book uses the
# two words alike.

# %% [markdown]
# **You will learn**
#
# - five kinds of shift, and which of them break a model;
# - why the shifts that are easiest to see are not the ones that do most harm;
# - how a p-value tells a change from chance, and how many rows that takes;
# - why a real change may be too small to matter, and why many checks bring false alarms.
#
# You need some Python, and to know what a mean and a standard deviation are.

# %% tags=["parameters"]
seed = 0  # another whole number simulates another college

# %%
import numpy as np
import pandas as pd
from scipy.stats import ttest_ind
from sklearn.linear_model import LogisticRegression

from analysis import cohort
from analysis.simulation.cohort import FEATURES

rng = np.random.default_rng(seed)

# %% tags=["hide-input"]
from driftbook.publishing.display import (
    BLUE,
    GREY,
    ORANGE,
    figure,
    show,
    slider,
    table,
)

# %% [markdown]
# ## A model that works
#
# Our students are simulated, which lets us change one thing at a time and know the truth. The
# college is also implausibly large, so that for now we can ignore chance.

# %%
old = cohort(50_000, rng=rng)
table(old.loc[:4, ["attendance", "test_score", "departed"]], digits=1)

# %% [markdown]
# Each row is a student. What we know early in the term are the **features**, written $x$. There
# are seven, but we start with one, the percentage of classes attended, so that we can draw
# everything. What we learn too late is the outcome, or **label**, written $y$: `departed` is 1
# for a student who left.
#
# A logistic regression turns attendance into a probability of leaving. To check it, we compare
# the share of a fresh term's students that it expects to leave with the share who do.

# %%
model = LogisticRegression().fit(old[["attendance"]], old.departed)


def expected(term):
    return model.predict_proba(term[["attendance"]])[:, 1].mean()


new = cohort(50_000, rng=rng)

# %% [markdown]
# The model expects {{ expected(new):.1% }} to leave, and {{ new.departed.mean():.1% }} do. Here
# are the two terms side by side. Throughout the book, the old data are blue and are called the
# **reference**. The new data are orange and are called the **current** sample.

# %% tags=["hide-input"]
edges = np.arange(40, 101, 5) - 0.05  # between recorded values


def compare(term, caption):
    fig, (who, risk) = figure(1, 2, height=2.9, sharex=True)
    for rows, colour, line, name in [
        (old, BLUE, "-", "old term"),
        (term, ORANGE, "--", "new term"),
    ]:
        groups = rows.departed.groupby(
            pd.cut(rows.attendance, edges), observed=False
        )
        share = 100 * groups.size() / len(rows)
        who.stairs(share, edges, color=colour, fill=True, alpha=0.15)
        who.stairs(share, edges, color=colour, ls=line, lw=2)
        rate = 100 * groups.mean().where(groups.size() >= 300)
        risk.plot(edges[:-1] + 2.5, rate, line, color=colour, label=name)
    who.set(title="Who enrols: p(x)", ylabel="Students (%)", ylim=(0, 21))
    risk.set(title="Who leaves: p(y | x)", ylabel="Departed (%)", ylim=(0, 65))
    who.set_xlabel("Attendance (%)")
    risk.set_xlabel("Attendance (%)")
    risk.legend()
    show(fig, caption)


compare(new, "With no shift, the two terms agree in both panels.")

# %% [markdown]
# These two panels describe a term completely. The left one shows how common each rate of
# attendance is: the distribution of the features, $p(x)$. The right one shows the chance of
# leaving at each rate: $p(y \mid x)$, read "the probability of $y$ given $x$". Multiply them and
# you have the chance of meeting any kind of student:
#
# $$p(x, y) = p(x)\, p(y \mid x).$$
#
# Drift is a change in either factor. Two facts about them run through the whole book:
#
# > **The left panel is what we can see.** It needs only features, which we have in the first week.
# >
# > **The right panel is what the model learned.** Redrawing it needs labels, which come late.
#
# Now we change the term in five ways, and watch the two panels. Before each figure, guess which
# panel will move.
#
# ## The college admits people with jobs
#
# The college starts admitting more people who have jobs, and they miss more classes. We can
# simulate that by keeping each student with a chance that depends only on attendance.


# %%
def keep(term, chance):
    return term[rng.random(len(term)) < chance]


covariate = keep(new, np.exp((50 - new.attendance) / 20))
compare(covariate, "Covariate shift moves the left panel and not the right.")

# %% [markdown]
# This is **covariate shift** ("covariate" is another word for feature): $p(x)$ changes and
# $p(y \mid x)$ does not. More students leave, {{ covariate.departed.mean():.1% }} of them, but
# the model saw that coming: it expected {{ expected(covariate):.1% }}. The data look alarming and
# the model is fine. Covariate shift hurts only when it carries the data to places where the model
# was always wrong, or had nothing to learn from.
#
# ## A rival college opens
#
# Now a rival college opens, and takes many of the applicants who would have stayed the course.
# Our leavers look as they always did, and so do our stayers. Only the mix is new. This time the
# chance of being kept depends only on the label.

# %%
prior = keep(new, np.where(new.departed, 1, 0.4))
compare(prior, "Prior shift nudges the left panel and lifts the right.")

# %% [markdown]
# This is **prior shift**, also called **label shift**: the share of each outcome, the *prior*
# $p(y)$, changes, while the look of each group, $p(x \mid y)$, does not. The model expects
# {{ expected(prior):.1% }} to leave, and {{ prior.departed.mean():.1% }} do. It still puts the
# students in the right order, but all its probabilities are too low.
#
# Notice the slight move on the left. Leavers attend less, so more leavers means lower attendance.
# With enough students, that faint trace lets us {doc}`repair the model with no labels
# <without-labels>`.
#
# ## Lectures are recorded
#
# The college starts recording its lectures, and missing a class no longer means falling behind.
# In the extreme, attendance says nothing about who will leave. We simulate that by shuffling the
# labels.

# %%
concept = new.assign(departed=rng.permutation(new.departed))
compare(concept, "Concept shift flattens the right panel only.")

# %% [markdown]
# This is **concept shift**: $p(y \mid x)$ itself changes. The model's total is still right, at
# {{ expected(concept):.1% }} against {{ concept.departed.mean():.1% }}, but its list of students
# at risk is now no better than names from a hat. Nothing in the left panel warns us.
#
# ## An employer closes
#
# A local employer closes, and families can no longer spare a wage earner. Students attend as they
# always did, until the day they stop.

# %%
hidden = cohort(50_000, "hidden", strength=2, rng=rng)
compare(hidden, "Hidden shift lifts the right panel only.")

# %% [markdown]
# This is **hidden shift**, the simplest kind of concept shift: everyone's **odds** of leaving
# (the chance of leaving over the chance of staying) are multiplied by the same amount, for a
# reason that is in none of the features. The model expects {{ expected(hidden):.1% }} to leave,
# and {{ hidden.departed.mean():.1% }} do.
#
# Compare it with prior shift. The damage is much the same, but the trace on the left is gone. No
# method, however clever, can find this shift in the features, because it is not there.
#
# ## Outcomes come from a survey
#
# Finally, suppose that the students do not change at all, but the college now learns their
# outcomes from an end-of-term survey. Those who left are a third as likely to reply.

# %%
selection = keep(new, np.where(new.departed, 0.3, 0.9))
compare(selection, "Among those who reply, leaving looks rare.")

# %% [markdown]
# This is **selection shift**: a change in which rows reach us. The survey says that
# {{ selection.departed.mean():.1% }} left, so the model seems too gloomy. In truth
# {{ new.departed.mean():.1% }} left, and the model was right. Retraining on the survey would
# break it.
#
# We made this shift with the same `keep` function as the first two. Selection by a feature looks
# exactly like covariate shift, and selection by the label looks exactly like prior shift. The
# data cannot say whether the world changed or our window on it did. For that, ask how the rows
# were collected.
#
# ## The five together
#
# | Shift | Seen in the features? | Is the model now wrong? |
# |---|---|---|
# | Covariate | yes | often not |
# | Prior | faintly | its probabilities are |
# | Concept | not necessarily | yes, even its ranking |
# | Hidden | never | its probabilities are |
# | Selection | sometimes | no, but our measure of it may be |
#
# The shift that was easiest to see did no harm, and the most harmful could not be seen. So "have
# the data changed?" and "has the model got worse?" are different questions. The first is still
# worth asking, because it can be answered today, and because real changes are mixtures that
# seldom leave the features wholly alone.
#
# ## Is it real? The p-value
#
# Real colleges do not have fifty thousand students a term. Take 100 from the old term, and 100
# from the term with covariate shift.

# %%
before = old.attendance.sample(100, random_state=rng).to_numpy()
after = covariate.attendance.sample(100, random_state=rng).to_numpy()
gap = after.mean() - before.mean()

# %% [markdown]
# Mean attendance differs by {{ abs(gap):.1f }} points. But any two samples differ, even from the
# same term. How large a gap would chance alone produce?
#
# Suppose that nothing has changed, a supposition called the **null hypothesis**. Then "before"
# and "after" are arbitrary tags, and dealing them out again at random should give gaps much like
# ours. So let us deal them out again, many times.

# %%
pooled = np.concatenate([before, after])
deals = np.array([rng.permutation(pooled) for _ in range(999)])
by_chance = deals[:, 100:].mean(axis=1) - deals[:, :100].mean(axis=1)

as_large = np.sum(np.abs(by_chance) >= abs(gap))
p_value = (1 + as_large) / (1 + len(deals))  # the real split counts too

# %% tags=["hide-input"]
fig, ax = figure(height=2.6)
ax.hist(by_chance, bins=30, color=GREY, label="shuffled")
ax.axvline(gap, color=ORANGE, label="observed")
ax.set(xlabel="Change in mean attendance (points)", ylabel="Shuffles")
ax.legend()
show(fig, "The observed gap, against the gaps that shuffling produces.")

# %% [markdown]
# Of the 999 shuffles, {{ as_large or "none" }} gave a gap as large as ours in either direction.
# Counting the real split too, that is {{ as_large + 1 }} in 1,000, so the **p-value** is
# {{ p_value:.3f }}. A p-value is the chance of a gap at least this large *if nothing had
# changed*. It is not the chance that nothing has changed. This way of finding one is a
# **permutation test**, and it works for any measure of difference that you care to invent.
#
# A **detector** raises an alarm when the p-value is at or below a chosen **level**, usually 0.05.
# The level is a promise: when nothing has changed, no more than 5% of checks will raise a **false
# alarm**. We can test a promise like that by repeating the check. For a difference in means, the
# t-test gives nearly the same p-value as shuffling, and is quicker.


# %%
def alarm_rate(term, students, checks=2000):
    a = rng.choice(old.attendance, (checks, students))
    b = rng.choice(term.attendance, (checks, students))
    return np.mean(ttest_ind(a, b, axis=1).pvalue <= 0.05)


false_alarms = alarm_rate(old, 100)

# %% [markdown]
# With both samples from the old term, {{ false_alarms:.1% }} of the checks raise an alarm. Two
# thousand checks measure the rate to within about a point, so that is what was promised.
#
# > The promise rests on the rows being independent. If whole classes skip lectures together, or
# > this week resembles last week, 100 rows hold less than 100 rows' worth of evidence, and false
# > alarms can be many times the level. {doc}`London's house prices <london>` are a real example.
#
# ## Would we notice? Power
#
# The other way to be wrong is to miss a real change. A detector's **power** is the share of
# checks that raise an alarm when there *is* a shift. It depends on the shift, and on the number
# of rows. Drag the slider to see why, for the faint trace that prior shift left in attendance.


# %% tags=["hide-input"]
def gaps_at(students):
    fig, ax = figure(height=2.9)
    x = np.linspace(-7, 7, 1401)
    noise = old.attendance.std() * np.sqrt(2 / students)
    move = prior.attendance.mean() - old.attendance.mean()
    alarm = np.abs(x) >= 1.96 * noise
    for centre, colour, name in [
        (0, BLUE, "no shift"),
        (move, ORANGE, "prior shift"),
    ]:
        height = np.exp(-(((x - centre) / noise) ** 2) / 2)
        label = f"{name}:\nalarm in {height[alarm].sum() / height.sum():.0%}"
        ax.plot(x, height, color=colour, label=label)
        tails = x[::5], height[::5], 0, alarm[::5]
        ax.fill_between(*tails, color=colour, alpha=0.35, lw=0)
    ax.vlines(
        [-1.96 * noise, 1.96 * noise], 0, 1.05, color=GREY, ls=":", lw=1.5
    )
    ax.set(xlim=(-5, 6), ylim=(0, 1.05), yticks=[], ylabel="How often")
    ax.set_xlabel("Measured change in mean attendance (points)")
    ax.legend(loc="upper right")
    return fig


slider(
    gaps_at,
    [100, 200, 400, 800, 1600, 3200, 6400],
    label="Students in each sample",
    caption="A gap beyond the dotted lines raises an alarm. More students narrow both curves, so power grows while false alarms stay at 5%.",
)

# %% [markdown]
# Now let us measure the power against three of our shifts.

# %%
shifts = {"Covariate": covariate, "Prior": prior, "Hidden": hidden}
power = pd.DataFrame(
    {n: [alarm_rate(t, n) for t in shifts.values()] for n in (30, 300, 3000)},
    index=list(shifts),
)
shown = power.map("{:.0%}".format).rename(columns="{:,}".format)
table(shown.rename_axis("Shift"), caption="Power, by students in each sample.")

# %% [markdown]
# With 300 students in each sample, or "300 a side", we miss the prior shift
# {{ 1 - power.loc["Prior", 300]:.0% }} of the time, although it has multiplied the departures by
# {{ prior.departed.mean() / old.departed.mean():.1f }}. **A silent detector does not show that
# nothing changed.** It shows that no change was large enough to see with the rows we had. And
# against hidden shift, more rows do not help: the alarms are only the false ones.
#
# ## Does it matter? Effect size
#
# With enough rows we have the opposite problem. Suppose that a new register adds a tenth of a
# point to everyone's attendance, and that we are a ministry with a million records a term.

# %%
before = rng.choice(old.attendance, 1_000_000)
after = rng.choice(old.attendance, 1_000_000) + 0.1
p_value = ttest_ind(before, after).pvalue
effect = (after.mean() - before.mean()) / before.std()

# %% [markdown]
# The p-value is {{ "under one in a million" if p_value < 1e-6 else format(p_value, ".2g") }}. The
# change is real, and no adviser would care. A p-value mixes the size of a change with the number
# of rows, so it cannot say how large the change is.
#
# For that we need an **effect size**, a measure that settles down as rows are added. The simplest
# is the gap in standard deviations, written $d$. Here it is {{ effect:.3f }}; for our covariate
# shift it was
# {{ abs(covariate.attendance.mean() - old.attendance.mean()) / old.attendance.std():.2f }}.
# Report both numbers, always: the p-value for whether the change is real, and the effect size for
# whether it is large.
#
# Effect size also tells you how many rows to collect. For 80% power at the 5% level, each sample
# needs about
#
# $$n = \frac{16}{d^2}$$
#
# rows. To see a shift half the size takes four times the data.
#
# ## Many checks, many false alarms
#
# We have watched one feature, and the college records seven. The obvious plan is to test each,
# and raise an alarm if any test does. Let us try it on pairs of samples from the same term.

# %%
rows = old[list(FEATURES)].to_numpy()
a, b = rng.choice(rows, (2, 2000, 100))
smallest = ttest_ind(a, b, axis=1).pvalue.min(axis=1)

# %% [markdown]
# Nothing has changed, yet some feature has a p-value under 0.05 in
# {{ np.mean(smallest <= 0.05):.0% }} of the checks. Each test keeps its own promise, but we have
# bought seven tickets in the same lottery. This is the problem of **multiple testing**. With $m$
# independent tests, the chance of at least one false alarm is $1 - 0.95^m$, which for a table of
# 100 columns is {{ 1 - 0.95**100:.1% }}. People soon learn to ignore such an alarm.
#
# The simplest repair is the **Bonferroni correction**: with $m$ tests, divide the level by $m$.

# %%
corrected = np.mean(smallest <= 0.05 / len(FEATURES))

# %% [markdown]
# False alarms fall to {{ corrected:.1% }}. The price is power, since each feature must now clear
# a higher bar. Checking every week multiplies the tests in the same way as checking every column,
# and needs {doc}`its own remedy <watching>`.

# %% [markdown] tags=["answer"]
# Drift is any change in the data that a model meets, and it is not the same thing as harm. Below,
# the change that is easiest to see leaves the model correct: it expects
# {{ expected(covariate):.1% }} of students to leave, and {{ covariate.departed.mean():.1% }} do.
# Another change cannot be seen at all until the term ends, and then
# {{ hidden.departed.mean():.1% }} have left where the model expected {{ expected(hidden):.1% }}.

# %% [markdown]
# ## Summary
#
# - Drift is a change in $p(x)$, which we can see at once, or in $p(y \mid x)$, which takes
#   labels.
# - Covariate shift is visible and often harmless. Prior shift leaves a faint trace. Concept shift
#   may leave no trace, and hidden shift never does. Selection shift changes the sample and not
#   the world.
# - A p-value says whether a change exceeds chance, and an effect size says how large it is.
# - Silence means little without power, and an alarm means little without counting the tests.
#
# The rest of the book takes a practitioner's questions in order: {doc}`how large is the change
# <measuring>`, {doc}`is it real <five-shifts>`, {doc}`does it hurt <harm>`, and {doc}`what should
# we do <without-labels>`? On the way it reruns three papers: one on a severity score
# {cite:p}`shakhovska2025`, one on a college like ours {cite:p}`eduplatter`, and one that compares
# detectors {cite:p}`maggio2021`. In each chapter, "the paper" is the one that it reruns.
#
# If you have two tables and want an answer now, go to {doc}`your own data <your-data>`.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **A test of two terms gives a p-value of 0.01. What does that mean?**
# - [ ] Given a gap this large, there is only a 1% chance that nothing has changed. // The p-value
#   is worked out by supposing that nothing changed, so it cannot be the chance of that supposition.
# - [x] If nothing had changed, a gap this large would turn up in 1% of checks. // It says how
#   surprising the gap is, and nothing about its size.
# - [ ] The change is large. // With a million rows, a change that nobody cares about gave a far
#   smaller p-value.

# %% [markdown] tags=["quiz"]
# **Every feature looks exactly as it did last term. Does the model still work?**
# - [ ] Yes, because its inputs are the same. // Its predictions are the same, but the outcomes
#   need not be. That is hidden shift.
# - [ ] Yes, provided that the samples are large. // More rows show smaller changes in the
#   features. They cannot show a change that is not in the features.
# - [x] We cannot tell without labels. // Only labels show whether the chance of each outcome has
#   changed.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Code: how many students?** Find the effect size of the prior shift on attendance. Use $16/d^2$
# to choose a sample size, and check with `alarm_rate` that it gives about 80% power.

# %% tags=["solution"]
d = (prior.attendance.mean() - old.attendance.mean()) / old.attendance.std()
needed = round(16 / d**2)
reached = alarm_rate(prior, needed, checks=1000)

# %% [markdown] tags=["solution"]
# The effect size is {{ abs(d):.3f }}, which calls for {{ needed:, }} students in each sample and
# gives {{ reached:.0% }} power. So even a rise in departures from {{ old.departed.mean():.0% }}
# to {{ prior.departed.mean():.0% }} takes thousands of students to notice from attendance alone.

# %% [markdown] tags=["exercise"]
# **Predict: a shift that the mean misses.** Make a term in which every student's attendance is
# half as far from the mean as it was. How often will the t-test notice, with 300 students a side?
# Guess, and then measure it. Also try `scipy.stats.ks_2samp`, which compares whole distributions.

# %% tags=["solution"]
from scipy.stats import ks_2samp

narrow = old.assign(attendance=(old.attendance + old.attendance.mean()) / 2)
a, b = (rng.choice(term.attendance, (200, 300)) for term in (old, narrow))
ks_power = np.mean(ks_2samp(a, b, axis=1).pvalue <= 0.05)
t_power = alarm_rate(narrow, 300)

# %% [markdown] tags=["solution"]
# The t-test raises an alarm in {{ t_power:.0% }} of checks, and the Kolmogorov–Smirnov test in
# {{ ks_power:.0% }}. A test has power only against the kind of change that it measures, so the
# next chapter looks for measures that notice any kind.

# %% [markdown] tags=["exercise"]
# **Judge: name the shift.** (a) Flu season begins, and flu looks as it always did. (b) A lender's
# records show repayments only for the loans that it approved. (c) Spammers learn to write like
# your colleagues. (d) A shop advertises to younger people, who buy what the young always bought.

# %% [markdown] tags=["solution"]
# (a) Prior shift: more of one class, with the same symptoms. (b) Selection shift: the labelled
# rows are not the applicants that the model must judge. (c) Concept shift: the same words now
# mean a different chance of spam. The features move too, as they usually do. (d) Covariate shift:
# new customers, and the old rules.

# %% [markdown]
# ## Further reading
#
# {cite:t}`quinonero2009` is the standard book on dataset shift, and {cite:t}`moreno2012` sort out
# its many names. {cite:t}`phipson2010` explain why the real split must be counted among the
# shuffles.
