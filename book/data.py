# %% [markdown]
# # Data sources
#
# The book reads public data. New York's flights and airport weather come with
# it, in `data/sets/`. Any other source is looked for in three places, in this
# order:
#
# 1. the folder named by `DRIFTBOOK_DATA`, which may be read-only;
# 2. your cache, `~/.cache/driftbook/data` on Linux;
# 3. its publisher, unless `DRIFTBOOK_OFFLINE=1`.
#
# `driftbook data` lists what you have, `driftbook data fetch` downloads the
# rest, and `driftbook data verify` checks it. For a source that cannot be
# downloaded, the message says where to get it and where to put it. Competition
# data need a Kaggle account, and the competition's rules accepted.
#
# A copy is verified by its shape and a digest of its parsed values, so it does
# not matter how it was compressed or how its headers are spelt. A download is
# kept only once it passes. Our digests come from mirrors that we could not
# compare with the upstreams, so an upstream may prove to hold other values; it
# is then refused.
#
# Without a chapter's data, the book shows that chapter's last recorded run
# under a notice. Records hold statistics and figures, never rows. Rerunning a
# chapter on your own table needs none of these sources.

# %% tags=["remove-input"]
from html import escape

from IPython.display import HTML, display

from analysis.datasets import SOURCES


def listed(*kinds):
    items = []
    for source in SOURCES.values():
        if source.kind in kinds:
            rows, columns = source.shape
            facts = f"{source.credit}. {rows:,} rows and {columns} columns. "
            facts += f"Licence: {source.licence}. {source.note}"
            facts += " It comes with the book." if source.shipped else ""
            link = f'<a href="{source.page}">{escape(source.title)}</a>'
            name = f"<code>{source.name}</code>"
            items.append(f"<dt>{link}</dt><dd>{name}: {escape(facts)}</dd>")
    display(HTML(f'<dl class="sources">{"".join(items)}</dl>'))


# %% [markdown]
# "Not verified" means that we have not confirmed the licence. Check it before
# you reuse the data.
#
# ## Case studies and streams

# %% tags=["remove-input"]
listed("case-study", "dated", "stream")

# %% [markdown]
# ## The detector benchmark
#
# Electricity also serves as a stream.

# %% tags=["remove-input"]
listed("benchmark", "published")

# %% [markdown]
# ## Stored results
#
# Studies too long for a chapter keep their results in `data/results/`, and the
# settings and library versions behind each file in `data/results/provenance/`.
# `make experiments` makes them again.
#
# | File | One row for each | Main columns |
# |---|---|---|
# | `claims.csv` | figure or finding in a paper | `paper`, `kind`, `item`, `published`, `ours`, `tolerance`, `status`, `reason` |
# | `detection.parquet` | benchmark comparison | `dataset`, `shift`, `size`, `seed`, `detector`, `p_value`, `level` |
# | `policies.csv` | stream, model and policy | `stream`, `model`, `policy`, `accuracy`, `cost`, `seconds` |
