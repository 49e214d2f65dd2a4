# ---
# jupyter:
#   sources: [flights]
# ---

# %% [markdown]
# # What went wrong this year?
#
# You have inherited a model that predicts whether a flight from New York will arrive late, and a
# year of its logs. During that year the pipeline broke three times, and the world changed once in
# a way that no feature shows. Nobody wrote any of it down. This is the capstone, **the
# incident**: find all four, and accuse nothing else.

# %% [markdown]
# **You will learn**
#
# - how to tell planted faults from a real year's storms and holidays;
# - how to find and date a shift that only the labels show;
# - how to write a diagnosis that can be marked.

# %% tags=["parameters"]
seed = 0  # another whole number deals another year

# %%
import pandas as pd

import analysis
from analysis.datasets import load
from driftbook.publishing import capstone

# %% tags=["hide-input"]
from driftbook.publishing.display import (
    BLACK,
    GREY,
    ORANGE,
    figure,
    show,
    table,
)

# %% [markdown]
# ## Your task
#
# Deal yourself a year, with any whole number as its seed. Each seed hides other faults in the
# same real flights.
#
# ```shell
# driftbook incident deal 7
# ```
#
# That writes `incident.csv`. Each row is a flight, with the model's `risk` and whether it was
# `late`. January to March are sound. Each fault spoils one column for 17 days, and is of one of
# these kinds.
#
# | Kind | What happens |
# |---|---|
# | `unit` | The numbers are in another unit |
# | `sign` | They have a minus sign |
# | `zeros` | Some are replaced by 0 |
# | `stuck` | All have one value |
# | `gaps` | Some are missing |
# | `renamed` | A category has another name |
#
# The fourth thing is of the kind `shift`. From some day on, one of the five largest carriers is
# late more often, although its flights look as they did. Write what you find in a file with a row
# for each, like this:
#
# ```text
# column,kind,since,carrier
# distance,zeros,2013-05-20,
# late,shift,2013-08-01,AA
# ```
#
# Then run `driftbook incident mark 7 diagnosis.csv`. Each of the four earns a point for being
# found, one for its date, and one for its kind or its carrier. A date may be out by 3 days for a
# fault, and by 14 for the shift. Each row that accuses something innocent loses a point.
#
# Try it before you read on. The rest of this page works through the year with seed {{ seed }}.
#
# ## Find the faults
#
# We {doc}`track the year week by week <every-week>`, and list every run of findings.

# %%
year, truth = capstone.deal(load("flights"), seed)
changes = analysis.track(year, target="late", score="risk").changes
shown = changes[["column", "since", "kind", "periods"]].astype({"since": str})
table(shown.rename(columns={"periods": "weeks"}))

# %% [markdown]
# That gives {{ say.count(len(changes), 'run') }}. A real year has findings of its own, since
# storms cancel flights and holidays change the timetable, so a person must decide which are
# faults. Here we know that a fault lasts 17 days. We keep the runs that touch at least three
# weeks, and translate the library's word for a pile of zeros.

# %%
words = {"default": "zeros"}
lasting = changes[changes.periods >= 3]
lasting = lasting.assign(kind=lasting.kind.replace(words))
faults = lasting[lasting.kind.isin(capstone.FAULTS)][
    ["column", "kind", "since"]
]

# %% [markdown]
# ## Find the shift
#
# The shift is in no feature, so we need the labels. A flight's **residual** is `late` minus
# `risk`. Bad weather raises every carrier's residuals at once, so we {doc}`compare like with like
# <why-worse>` by taking away each day's mean.

# %%
residual = year.late - year.risk
residual -= residual.groupby(year.date).transform("mean")
large = year.carrier.value_counts().index[:5]
daily = residual.groupby([year.date, year.carrier]).mean().unstack()[large]
daily = daily.fillna(0)

# %% [markdown]
# Now we look for a step in each large carrier's daily residuals $r_1, \dots, r_n$. As in
# {doc}`CUSUM <classics>`, we add up their distances from the mean $\bar r$:
#
# $$C_t = \sum_{i \le t} (r_i - \bar r).$$
#
# If the residuals step up on some day, they are below their mean until then and above it
# afterwards. So $C_t$ falls until that day, and then climbs back to 0. The deepest valley gives
# both the carrier and the date.

# %%
sums = (daily - daily.mean()).cumsum()
carrier = sums.min().idxmin()
since = sums[carrier].idxmin() + pd.Timedelta(days=1)

# %% tags=["hide-input"]
fig, ax = figure()
ax.plot(sums.drop(columns=carrier), color=GREY, lw=1)[0].set_label(
    "other carriers"
)
ax.plot(sums[carrier], color=ORANGE, label=carrier)
ax.axvline(since, color=BLACK, ls=":", lw=1.5)
ax.set(xlabel="Day", ylabel="Sum of residuals")
ax.legend()
show(fig, "One carrier's sum turns sharply on the day that its shift begins.")

# %% [markdown]
# ## Hand it in

# %%
shift = {"column": "late", "kind": "shift", "since": since, "carrier": carrier}
diagnosis = pd.concat([faults, pd.DataFrame([shift])], ignore_index=True)
marks = capstone.mark(diagnosis, year, truth)
table(diagnosis.astype({"since": str}))
print(marks)

# %% [markdown] tags=["answer"]
# That is for you to find, since each reader gets another year. In the one that we work through,
# the methods of this book earn {{ marks.points }} of {{ marks.possible }} points. Tracking each
# column finds the faults, and only the labels can find the shift.

# %% [markdown]
# ## Summary
#
# - Our diagnosis earned {{ marks.points }} of {{ marks.possible }} points. Faults show in the
#   columns, and a hidden shift shows only in the labels.
# - A real year has findings of its own. Knowing what a fault looks like, and how long it lasts,
#   is what sorts them.
# - To see a change in one group, first take out what all the groups share.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **Delays and air times go missing together for two days in February. What is the likeliest
# cause?**
# - [x] A storm // A cancelled flight has neither, and New York had a blizzard on 8 February 2013.
# - [ ] One of the planted faults // Those spoil one column, last 17 days and come after March.
# - [ ] The hidden shift // That changes only `late`.

# %% [markdown] tags=["quiz"]
# **Why do we take away each day's mean residual?**
# - [ ] To make the residuals add up to 0 // They then do, but that is not the purpose.
# - [x] To remove the weather, which moves every carrier // Without this step, a stormy summer looks
#   like a shift in every carrier.
# - [ ] To remove the traces that the three faults leave behind // The faults are in other columns.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict: the features alone.** Compare the guilty carrier's flights in the four weeks after
# `since` with the four weeks before, on `origin`, `hour` and `risk`. How large will the change
# be?

# %% tags=["solution"]
own = year[year.carrier == carrier]
days = (own.date - since).dt.days
sides = [
    own[days.between(a, a + 27)][["origin", "hour", "risk"]] for a in (-28, 0)
]
effects = analysis.severity(*sides).table.effect

# %% [markdown] tags=["solution"]
# The largest effect is {{ effects.max():.3f }}, where 0.05 is the least that counts. Whatever
# moved in the timetable, the shift itself changed only the outcomes.

# %% [markdown] tags=["exercise"]
# **Code: how large is the shift?** Estimate by how many percentage points the carrier's rate of
# late flights rose, against the other carriers.

# %% tags=["solution"]
lead = daily[carrier] - daily.drop(columns=carrier).mean(axis=1)
rise = lead[lead.index >= since].mean() - lead[lead.index < since].mean()

# %% [markdown] tags=["solution"]
# It rose by about {{ 100 * rise:.0f }} points. We made a quarter of its punctual flights late,
# and until then {{ 1 - own.late[days < 0].mean():.0% }} had been punctual. The carrier's own good
# and bad months make up the difference.

# %% [markdown] tags=["exercise"]
# **Judge: what now?** Write three sentences for the model's owner. What should be mended, what
# should be retrained, and on which rows?

# %% [markdown] tags=["solution"]
# Find why each of the three columns broke, and mend or drop those 17 days before they are used
# for anything. Ask the carrier's desk what changed, since a new way of recording arrivals would
# look the same. If the change is real, retrain with the carrier as a feature, on sound rows from
# after the shift.

# %% [markdown]
# ## Further reading
#
# {cite:t}`hinkley1971` studies the turning point of a cumulative sum as an estimate of when a
# change began.
