# %% [markdown]
# # Driftbook
#
# A model learns from last year's data and works on this year's. When the two stop being alike, we
# say that the data have **drifted**. Customers change, a sensor ages, or somebody switches a
# column from miles to kilometres. The model does not complain. It just starts to be wrong.
#
# This book teaches you to measure drift, to tell it from chance, and to decide what to do. You
# build each method in a few lines of Python, and you can rerun any chapter on your own table. On
# the way we repeat the experiments of three papers:
#
# - {cite:t}`shakhovska2025`, *Severity-Aware Drift Adaptation*, who score how large a drift is;
# - {cite:t}`maggio2021`, *Ensembling Shift Detectors*, who compare nine ways to detect one;
# - {cite:t}`eduplatter`, *When the Term Moved Online*, on repairing a model that has been caught
#   out.

# %% tags=["remove-input"]
from analysis.studies import store
from analysis.studies.early_warning.results import results
from driftbook.audit import ledger
from driftbook.audit.methods import power
from driftbook.audit.methods.policy_study import held_out
from driftbook.publishing.display import BLUE, GREY, figure, show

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
    "Our drift check beside those of four libraries, on the same simulated tables. The left "
    "panel shows how often each reports a change when there is none.",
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
# **Small samples look like drift.** Give the first paper's score two samples of twelve numbers
# from the same source, and it calls the difference significant
# {{ small.paper_significant.iloc[0]:.0% }} of the time. That explains nearly all of its finding
# that {doc}`house prices drifted in 44 of 45 areas <london>`. Its lesson, that the parts can
# drift while the whole looks stable, holds there only if the months are independent. They are
# not, and two years are too few to tell.
#
# **Every detector is blind to something, but one test can join them.** We tried {doc}`such a test
# <trusted-test>` on {{ alarms.dataset.nunique() }} real tables that had no part in its design. To
# notice the same change, the best rival needed {{ savings.iloc[0]:.1f }} times as many rows.
# Where our lead was smallest, that table's best rival needed {{ narrowest:.1f }} times as many.
#
# **Some harmful drift cannot be seen in a model's inputs.** In a simulated college, the share of
# students who leave rises from {{ leaving["none"]:.0% }} to {{ leaving["hidden"]:.0% }} while
# {doc}`every detector stays as quiet as before <five-shifts>`. Finding out what happened to
# {doc}`a few hundred of them <few-labels>` is enough to repair the model's forecasts.
#
# **A small correction can replace most retraining.** We retrained slow models a quarter as often,
# and {doc}`corrected their latest mistakes in between <retraining>`. On
# {{ ours.stream.nunique() }} real problems, that took {{ ours.share.mean():.0% }} of the computer
# time. On average, accuracy was {{ say.points(ours.gap.mean()) }} that of constant retraining. At
# worst it was {{ say.points(ours.gap.min()) }} it. (A point is one prediction in a hundred.)
#
# **The papers mostly hold, with some real errors.** We could settle
# {{ findings["reproduced"] + findings["differs"] }} of their statements. Of those,
# {{ findings["reproduced"] }} hold and {{ findings["differs"] }} do not. {doc}`The scorecard
# <scorecard>` lists them, and every number that the papers print.
#
# ## Where to start
#
# **To learn the subject**, begin with {doc}`What is drift? <primer>` You need some Python and a
# first course in statistics. For the short version, read {doc}`the field guide <field-guide>`.
#
# **To check your own data**, install the package from a copy of the project and give it two
# files. {doc}`Your data <your-data>` explains the report.
#
# ```shell
# pip install .
# driftbook compare last-year.csv this-year.csv --html report.html
# ```
#
# **To teach from it**, see {doc}`the page for teachers <teaching>`. Every chapter has a quiz and
# exercises, and downloads as a notebook. In {doc}`the capstone <incident>`, each student gets a
# year of flights with hidden faults to find.
