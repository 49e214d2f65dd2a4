# %% [markdown]
# # Scorecard
#
# Each number and finding that the three papers print, beside what we get. The
# tests recompute every row and fail if one moves.

# %% tags=["remove-input"]
from html import escape

import pandas as pd
from IPython.display import HTML, display

from analysis.experiments.claims import STATUSES
from analysis.publishing import chapters, ledger
from analysis.publishing.display import table, table_html

claims = ledger.stored()
names = {
    "severity": "Severity",
    "ensemble": "Ensembles",
    "early-warning": "Early warning",
}
counts = pd.crosstab(claims.status, claims.paper)
counts = counts.reindex(STATUSES, columns=list(names), fill_value=0)
table(counts.rename(columns=names).rename_axis("Status"))


def agreed(prefix, chapter):
    rows = claims[(claims.chapter == chapter) & (claims.kind == "figure")]
    rows = rows[rows.item.str.startswith(prefix)]
    return f"{(rows.status == 'reproduced').sum()} of {len(rows)}"


def folded(paper):
    rows = claims[claims.paper == paper]
    for name, part in rows.groupby("chapter", sort=False):
        title = escape(chapters.find(name).title)
        tally = part.status.value_counts()
        summary = ", ".join(f"{n} {status}" for status, n in tally.items())
        part = part.sort_values("kind", ascending=False, kind="stable")
        grid = table_html(ledger.readable(part))
        head = f"<summary><b>{title}</b> {summary}</summary>"
        link = f'<a href="{name}.html">Read the chapter</a>'
        display(HTML(f'<details class="claims">{head}{link}{grid}</details>'))


# %% [markdown]
# A count is not a verdict: one wrong column heading makes dozens of cells
# differ, and one wrong conclusion makes only one. So here is each paper in
# words.
#
# ## The severity score
#
# {cite:t}`shakhovska2025` combine three distances into one score, with three
# levels and an action for each.
#
# **What held.** The score is well defined, and we recover it to the printed
# digits: {{ agreed("Table", "london") }} cells of the {doc}`London <london>`
# tables and {{ agreed("Table 9", "gas") }} of the {doc}`gas sensors' <gas>`
# Table 9. The case for scaling each part is sound, and so is the advice to look
# at subgroups.
#
# **What did not.** The levels ignore sample size, so chance alone explains most
# of "44 of 45 areas". No baseline that we tried gives Table 10. The score does
# not predict {doc}`harm <harm>` as the text says, and the three-tier
# {doc}`policy <retraining>`, which the paper does not run, saves nothing on its
# own gas data, though it does on other streams.
#
# **What we could not check.** The {doc}`salary <salaries>` file was not
# available, so we checked the paper's arithmetic and used a substitute.
#
# ## Ensembles of detectors
#
# {cite:t}`maggio2021` compare nine detectors on ten types of shift.
#
# **What held.** The {doc}`main conclusion <benchmark>`: detectors of features
# and of predictions miss different shifts, and their ensemble is a sound single
# choice. An {doc}`adaptive level <adaptive-level>` does add power, and a
# {doc}`worse model <model-quality>` does make a worse detector. Of the cells in
# its main tables, {{ agreed("Table", "benchmark") }} agree with ours within
# sampling error. The authors released their code and results, which is why we
# can explain most of the others.
#
# **What did not.** The columns of Table 10 are mislabelled. Several figures
# describe the released code and not the text: it clips attacked rows, keeps a
# large class in Only-One, and uses KS where the text says chi-squared. The paper
# does not report the false alarms of the adaptive level; we find that it keeps
# its promise on average, but not at every size.
#
# **What we could not check.** One of the 21 data sets was not available, and
# three are subsamples.
#
# ## The early-warning model
#
# {cite:t}`eduplatter` simulate a college whose term moves online.
#
# **What held.** Nearly every finding in words: {doc}`hidden shift is invisible
# <five-shifts>`, PSI's rule needs a large sample, {doc}`unchecked corrections
# <without-labels>` can collapse, and {doc}`a new intercept <few-labels>` is the
# safe first move.
#
# **What did not.** A feature can change its meaning without changing its
# distribution, and then {doc}`the six-week rule <six-weeks>` misses it. BBSE's move
# in the wrong direction under hidden shift is one term's noise.
#
# **What we could not check.** Our copy has no generator, so ours is a
# reconstruction. Where a number differs, the cause may be our guess and not the
# paper.
#
# ## Every claim
#
# | Status | Meaning |
# |---|---|
# | reproduced | Within the tolerance, which comes from rounding or sampling error |
# | differs | Outside it. The cause is given, or called unexplained |
# | substitute-data | Computed on other data than the paper's, so no test of it |
# | fitted | Our simulation was tuned to this figure, so no test of it |
# | not-run | Not computed |
#
# The full ledger, with tolerances, is `data/results/claims.csv`.
#
# ### Severity

# %% tags=["remove-input"]
folded("severity")

# %% [markdown]
# ### Ensembles

# %% tags=["remove-input"]
folded("ensemble")

# %% [markdown]
# ### Early warning

# %% tags=["remove-input"]
folded("early-warning")
