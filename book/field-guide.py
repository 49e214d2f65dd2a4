# %% [markdown]
# # Field guide
#
# The book on one page: which method, how many rows, and which action.
#
# ## Before any test
#
# Ask how the rows were collected. A new filter, join or unit looks like drift, and calls for a
# fix, not a new model. Then ask whether the rows are independent. If they follow in time, or
# several belong to one customer, name that column, or {doc}`false alarms will multiply
# <trusted-test>`.
#
# ## Which method
#
# | Your question | Use | Evidence |
# |---|---|---|
# | I have two files. What happened? | `driftbook compare` | {doc}`Your data <your-data>` |
# | Did anything change? | `detect` | {doc}`A trusted test <trusted-test>` |
# | How much, and in which columns? | `severity`, reading `level` | {doc}`How large <measuring>` |
# | Did it change within regions or classes? | `severity(by=...)` | {doc}`London <london>`, {doc}`sensors <gas>` |
# | Did a column of text change? | `compare`, on its embeddings | {doc}`Text <text>` |
# | Is this week unusual, or broken? | `driftbook track` | {doc}`Week by week <every-week>` |
# | Tell me when an error rate rises | CUSUM or ADWIN, if rows are independent | {doc}`The classics <classics>` |
# | Tell me when it changes | `Monitor` | {doc}`Streams <watching>` |
# | Is the model worse? | `compare` with labels; without them it can warn, but not reassure | {doc}`Does drift hurt? <harm>` |
#
# Avoid a fixed threshold on a distance, such as PSI above 0.25. With few rows it {doc}`raises
# false alarms <five-shifts>`, and with many it misses small real changes.
#
# ## How many rows

# %% tags=["remove-input"]
from analysis.studies import store
from driftbook.audit.methods import power
from driftbook.publishing.display import table

plain = store.load(power.PLAIN_FILE).pivot_table(
    "detect", "size", "change", sort=False
)
rows = plain.apply(power.rows_needed).map(lambda n: f"{float(f'{n:.2g}'):,.0f}")
table(
    rows.rename("Rows a side").rename_axis("Change"),
    caption="Rows at which detect finds the change four times in five, among ten unrelated "
    "normal columns. Related columns, and faults that leave marks in the digits, can take fewer.",
)

# %% [markdown]
# To see a move of $d$ standard deviations in one column that you chose in advance takes about
# {doc}`16 / d² rows a side <primer>`. To repair a model, plan on a {doc}`random sample of about
# 400 labels <few-labels>` for its calibration and 1,000 or more for its ranking.
#
# ## Which action
#
# | What you see | What to do | Evidence |
# |---|---|---|
# | No drift | Label a random sample anyway: hidden shift leaves no trace | {doc}`Which shifts show <five-shifts>` |
# | Drift, of negligible size | Note it and carry on | {doc}`Primer <primer>` |
# | New gaps, units or broken relations | Fix the pipeline | {doc}`Your data <your-data>` |
# | A sensor's scale has moved | Map its quantiles back, and check on held-out rows | {doc}`Salaries <salaries>` |
# | The mix of classes has changed, and no more | `correct_prior`, which refuses when unsafe | {doc}`Without labels <without-labels>` |
# | Probabilities are off, the ranking is sound | `recalibrate` | {doc}`A few labels <few-labels>` |
# | The ranking is worse | `anchored_refit`, once it beats the old model on held-out labels | {doc}`Six weeks <six-weeks>` |
# | The error is up, and so is the share of hard rows | Gather more such rows; retraining alone may not help | {doc}`Why worse <why-worse>` |
# | Change never stops | Retrain on a schedule, and correct in between with `next_step` | {doc}`Retraining <retraining>` |
#
# ## Three things no check can tell you
#
# - Silence does not show that nothing changed, only that nothing was large enough to see.
# - Drift in the features is not harm. The same severity can {doc}`cost nothing or a great deal
#   <harm>`.
# - The data cannot say whether the world changed, or your view of it did.
