# %% [markdown]
# # Driftbook
#
# A model learns from last year's data and works on this year's. When the two
# stop being alike, the data have **drifted**. This book is about measuring
# that, telling it from chance, and deciding what to do.
#
# We rerun three papers on the subject, say where they hold and where they do
# not, and then try to do better. Every result on these pages is computed by
# code that you can run on your own data.

# %% tags=["remove-input"]
from analysis.experiments import store
from analysis.experiments.early_warning.results import results
from analysis.experiments.methods import power
from analysis.experiments.methods.policy_study import held_out
from analysis.publishing import ledger
from analysis.publishing.display import BLUE, GREY, figure, show

peers = store.load("side-by-side.csv")
peers["name"] = (peers.library + ", " + peers.check).replace(
    "Driftbook, detect", "Driftbook"
)
rates = 100 * peers.pivot_table("verdict", "name", "change")
rates = rates.assign(found=rates.drop(columns="Nothing").mean(axis=1))
rates = rates.sort_values("Nothing", ascending=False)
rates = rates.loc[[*rates.index.drop("Driftbook"), "Driftbook"]]

fig, axes = figure(1, 2, height=3.4, sharey=True)
colours = [BLUE if name == "Driftbook" else GREY for name in rates.index]
panels = {"Nothing": "False alarms (%)", "found": "Real changes found (%)"}
for ax, (column, label) in zip(axes, panels.items(), strict=True):
    bars = ax.barh(rates.index, rates[column], color=colours)
    ax.bar_label(bars, fmt="%.0f", padding=3)
    ax.set(xlabel=label, xlim=(0, 118), xticks=[0, 50, 100])
    ax.grid(False)
axes[0].set_title("Lower is better")
axes[1].set_title("Higher is better")
show(
    fig,
    "Each library's checks on the same simulated tables of 500 rows: with "
    "nothing changed, and averaged over four kinds of change.",
)

small = store.load("severity_levels.csv").query(
    "case == 'normal' and not changed and reference_rows == current_rows == 12"
)
alarms = store.load(power.FILE)
savings, narrowest = power.savings(alarms), power.savings_by_table(alarms).min()
hidden = results("alarms").query("regime == 'hidden' and size == 1000")
leaving = results("priors").groupby("regime").true_rate.mean()
ours = held_out().query("policy == 'default'")
findings = ledger.stored().query("kind == 'finding'").status.value_counts()

# %% [markdown]
# ## What we found
#
# **Small samples look like drift.** With twelve rows a side and nothing
# changed, a published severity score calls
# {{ small.paper_significant.iloc[0]:.0% }} of columns "significant". Chance
# alone gives nearly all of its count of drifting areas in
# {doc}`London's house prices <london>`. The paper's lesson, that areas can drift
# while the whole looks stable, does survive if the months are independent:
# more than half the areas then pass a test of their own.
#
# **No single detector sees everything, but one test can combine them.**
# On eight real tables kept out of its design, the best of four strong rivals
# needs {{ savings.iloc[0]:.1f }} times as many rows as {doc}`ours <trusted-test>`
# to notice a change in who arrives, and {{ narrowest:.1f }} times as many on our
# weakest table.
#
# **Some harmful drift cannot be seen without labels.** In a simulated college,
# departures rise from {{ leaving["none"]:.1% }} to {{ leaving["hidden"]:.1% }} while {doc}`the detectors <five-shifts>` fire at most
# {{ hidden.groupby("method").alarm.mean().max():.1% }} of the time.
# {doc}`A few hundred labels <few-labels>` repair the model's probabilities.
#
# **A small correction can replace most retraining.** Retraining at every
# fourth batch of labels, and {doc}`correcting the model in between <retraining>`,
# took {{ ours.share.mean():.0% }} of the time of retraining at every batch. On
# eight real streams kept out of its design, its accuracy differed by
# {{ ours.gap.mean():+.1f }} percentage points on average, and by
# {{ ours.gap.min():+.1f }} at worst.
#
# **The papers mostly hold, with some real errors.** Of the
# {{ findings["reproduced"] + findings["differs"] }} statements in words that we could settle,
# {{ findings["reproduced"] }} hold and {{ findings["differs"] }} do not.
# {doc}`The scorecard <scorecard>` lists them, and every printed number.
#
# ## Where to start
#
# **To learn the subject**, begin with {doc}`What is drift? <primer>` You need
# some Python and a first course in statistics. For the short version, read
# {doc}`the field guide <field-guide>`.
#
# **To check your own data**, install the package from a copy of the project and
# give it two files. {doc}`Your data <your-data>` explains the report.
#
# ```shell
# pip install .
# driftbook compare last-year.csv this-year.csv --html report.html
# ```
#
# **To teach from it**, see {doc}`the page for teachers <teaching>`. Every
# chapter downloads as a notebook, with or without the solutions to its
# exercises.
