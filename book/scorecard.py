# %% [markdown]
# # Scorecard
#
# Each number and finding that the three papers print, beside what we get. The tests recompute
# every row and fail if one moves. A **finding** is a statement in words, and a **result** is a
# number that took an experiment. A **description** only counts the data or adds up the paper's
# own numbers, so agreeing with it shows little.

# %% tags=["remove-input"]
import pandas as pd
from IPython.display import HTML, display

from driftbook.audit import ledger
from driftbook.audit.claim import STATUSES
from driftbook.publishing.display import table, table_html

claims = ledger.stored()
kinds = {
    "finding": "Findings",
    "result": "Results",
    "description": "Descriptions",
}
counts = pd.crosstab(claims.status, claims.kind)
counts = counts.reindex(STATUSES, columns=list(kinds), fill_value=0)
table(counts.rename(columns=kinds).rename_axis("Status"))
unexplained = (
    claims.query("paper == 'ensemble'")
    .reason.str.startswith("unexplained")
    .sum()
)


def agreed(prefix, chapter):
    rows = claims[(claims.chapter == chapter) & (claims.kind == "result")]
    rows = rows[rows.item.str.startswith(prefix)]
    return f"{(rows.status == 'reproduced').sum()} of {len(rows)}"


def choice(name, options, chosen=""):
    items = [
        f'<option value="{value}"{" selected" * (value == chosen)}>{text}</option>'
        for value, text in ({"": "All"} | options).items()
    ]
    return f'<label>{name.title()}<select name="{name}">{"".join(items)}</select></label>'


# %% [markdown]
# A count is not a verdict: one wrong column heading makes dozens of cells differ, and one wrong
# conclusion makes only one. So here is each paper in words.
#
# ## The severity score
#
# {cite:t}`shakhovska2025` combine three distances into one score, with three levels and an action
# for each.
#
# **What held.** The score is well defined, and we recover it to the printed digits:
# {{ agreed("Table", "london") }} cells of the {doc}`London <london>` tables and
# {{ agreed("Table 9", "gas") }} of the {doc}`gas sensors' <gas>` Table 9. The case for scaling
# each part is sound, and so is the advice to look at subgroups.
#
# **What did not.** The levels ignore sample size, so chance alone explains most of "44 of 45
# areas"; the paper does warn that limited samples make the score unstable. No baseline that we
# tried gives Table 10. The score does not predict {doc}`harm <harm>` as the text says, and the
# three-tier {doc}`policy <retraining>`, which the paper does not run, saves time on some streams
# but none on the gas sensors.
#
# **What we could not check.** The {doc}`salary <salaries>` file was not available, so we checked
# the paper's arithmetic and used a substitute. The paper's comparison with the ROSE ensemble is
# by orders of growth, and we did not time it.
#
# ## Ensembles of detectors
#
# {cite:t}`maggio2021` compare nine detectors on ten types of shift.
#
# **What held.** The {doc}`main conclusion <benchmark>`: detectors of features and of predictions
# miss different shifts, and their ensemble is a sound single choice. An {doc}`adaptive level
# <adaptive-level>` does add power, and a {doc}`worse model <model-quality>` does make a worse
# detector. Of the cells in its main tables, {{ agreed("Table", "benchmark") }} agree with ours
# within the error between seeds. The authors released their code and results, which explain many
# of the others; {{ unexplained }} remain unexplained. We fitted one forest to each data set, so
# our tolerance leaves out the luck of that fit.
#
# **What did not.** The columns of Table 10 are mislabelled. Several figures describe the released
# code and not the text: it attacks a second forest and clips the attacked rows, keeps a large
# class in Only-One, and uses KS where the text says chi-squared. The paper does not report the
# false alarms of the adaptive level; we find that it keeps its promise on average, but not at
# every size.
#
# **What we could not check.** One of the 21 data sets was not available, and three are
# subsamples.
#
# ## The early-warning model
#
# {cite:t}`eduplatter` simulate a college whose term moves online.
#
# **What held.** Nearly every finding in words: {doc}`hidden shift is invisible <five-shifts>`,
# PSI's rule needs a large sample, {doc}`unchecked corrections <without-labels>` can collapse, and
# {doc}`a new intercept <few-labels>` is the safe first move.
#
# **What needs care.** The paper's concept shift also moves the features, which is why it is easy
# to see. One that leaves them alone escapes {doc}`the six-week rule <six-weeks>`. BBSE's move in
# the wrong direction, which the paper observes in one term, is within one term's noise.
#
# **What we could not check.** Our copy has no generator, so ours is a reconstruction. Where a
# number differs, the cause may be our guess and not the paper.
#
# ## Every claim
#
# | Status | Meaning |
# |---|---|
# | reproduced | Within the tolerance, which comes from rounding or sampling error |
# | differs | Outside it. The cause is given, or called unexplained |
# | inconclusive | Too noisy to tell. For a rate, the tolerance is over 0.1, and for a rank, over 0.5 |
# | substitute-data | Computed on other data than the paper's, so no test of it |
# | fitted | Our simulation was tuned to this figure, so no test of it |
# | not-run | Not computed |
#
# Can this check fail? We tried the benchmark's cells with another detector's printed value in
# place of the right one. It counted as reproduced {{ ledger.wrong_passes():.0% }} of the time.
#
# The table starts with the findings. Choose "differs" to see what did not reproduce. The same
# rows, with their tolerances, are in <a href="claims.csv" download>claims.csv</a>.

# %% tags=["remove-input"]
papers = {
    "severity": "Severity score",
    "ensemble": "Ensembles",
    "early-warning": "Early warning",
}
controls = [
    choice("paper", papers),
    choice("kind", kinds, "finding"),
    choice("status", dict(zip(STATUSES, STATUSES, strict=True))),
    '<label>Words<input name="words" type="search" placeholder="london Table 8"></label>',
]
shown = ledger.readable(
    claims.assign(item=claims.item + " (" + claims.chapter + ")")
)
grid = table_html(
    shown, tags=claims.paper + " " + claims.kind + " " + claims.status
)
form = f'<form autocomplete="off">{"".join(controls)}</form><output></output>'
display(HTML(f'<div class="claims">{form}{grid}</div>'))
