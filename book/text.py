# ---
# jupyter:
#   sources: [salaries]
#   needs: [period_column, text_column]
# ---

# %% [markdown] tags=["original-data"]
# # Has the text changed?
#
# Many models read text, pictures or sound, but so far our tests can treat a text only as a
# category. Nearly all such models begin by turning each item into a list of numbers, called an
# **embedding** or simply a **vector**, in which like items lie close together. Can we test those?

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - how to turn short texts into vectors;
# - how to test vectors by sorting them into clusters;
# - how the clusters say what changed, and what they cost in power.

# %% tags=["parameters"]
path = None  # your own table; None reads the salary survey
text_column = "job_title"  # the texts to compare
period_column = "work_year"  # says which period a row is from; may hold dates
reference_period = 2023  # a value of that column, or a year, quarter or month
current_period = 2024  # the period to compare with it

# %% [markdown] tags=["own-data"]
# # Has the text in {{ text_column }} changed?

# %%
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

import analysis

rng = np.random.default_rng(0)

# %% tags=["hide-input"]
from analysis.datasets import load
from driftbook.publishing.display import BLUE, ORANGE, figure, show, table, wrap
from driftbook.publishing.reruns import cases

old, new = cases.texts(
    path or load("salaries"),
    text_column,
    period_column,
    reference_period,
    current_period,
)

# %% [markdown] tags=["original-data"]
# Our texts are the job titles in {doc}`the salary survey <salaries>`, as people reported them in
# 2023 and 2024.

# %% [markdown]
# ## The obvious answer: count the texts
#
# We have {{ len(old):, }} texts from {{ reference_period }} in `old`, and {{ len(new):, }} from
# {{ current_period }} in `new`. We could treat each distinct text as a category, and count the
# new ones.

# %%
unseen = new[~new.isin(old)]

# %% [markdown]
# Of the new texts, {{ len(unseen) / len(new):.0% }} do not occur among the old. That count says
# little, because a category is either the same or not. A new spelling counts for as much as a new
# subject, and in longer texts every row would be new.
#
# ## From text to vectors
#
# We count every run of three or four letters in each text, and give the rarer runs more weight.
# Then we keep the directions in which those counts vary most {cite:p}`deerwester1990`. Texts that
# share many runs of letters end up close together. A neural model would also know that two
# different words can mean the same, but all that follows works on its vectors too.

# %%
texts = pd.concat([old, new], ignore_index=True)
is_new = np.arange(len(texts)) >= len(old)

counter = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4))
runs = counter.fit_transform(texts)
directions = TruncatedSVD(min(48, runs.shape[1] - 1), random_state=0)
vectors = normalize(directions.fit_transform(runs))

# %% [markdown]
# Each text is now {{ vectors.shape[1] }} numbers. We could test each of them as a column, but
# nobody could act on the news that number 17 had moved.
#
# ## Sort them into clusters
#
# Instead we sort the vectors into a few **clusters** of near neighbours, by the method called
# k-means. We use the pooled vectors, with no look at their period, so the clusters favour neither
# side. Each text now has a category that means something, and the **chi-squared test** compares
# the counts. Let $O$ be the count of one period in one cluster, and $E$ the count that we would
# expect if the periods had the same mix. Then
#
# $$\chi^2 = \sum \frac{(O - E)^2}{E},$$
#
# where the sum is over every period and cluster.

# %%
distinct = len(np.unique(vectors.round(6), axis=0))
finder = KMeans(min(12, distinct), n_init=3, random_state=0)
cluster = finder.fit_predict(vectors)

seen = pd.crosstab(cluster, is_new)
expected = np.outer(seen.sum(axis=1), seen.sum()) / len(texts)
chi_squared = ((seen - expected) ** 2 / expected).sum(axis=None)
p_value = stats.chi2.sf(chi_squared, max(1, len(seen) - 1))

# %% [markdown]
# The p-value is {{ say.p(p_value) }}. Better still, the clusters say what changed. We name each
# after its commonest text, if at least ten rows share that.


# %% tags=["hide-input", "answer"]
def name(rows):
    counts = rows.value_counts()
    return (
        counts.index[0] if counts.iloc[0] >= 10 else f"cluster {rows.name + 1}"
    )


shares = 100 * (seen / seen.sum()).rename(texts.groupby(cluster).apply(name))
shares.columns = ["old", "new"]
growth = (shares.new - shares.old).sort_values()
shown = shares.loc[growth.index, ["new", "old"]].rename(
    lambda text: wrap(text[:80], 28)
)
lines = 1 + shown.index.str.count("\n").max()
fig, ax = figure(height=1.4 + max(0.32, 0.18 * lines) * len(shown))
shown.plot.barh(ax=ax, color=[ORANGE, BLUE], width=0.8, legend=False)
ax.set(xlabel=f"Share of {text_column} (%)", ylabel="")
fig.legend(
    [str(current_period), str(reference_period)],
    loc="outside upper center",
    ncols=2,
    reverse=True,
)
show(
    fig,
    "Each cluster's share of the texts, with those that grew most at the top.",
)

# %% [markdown]
# The library's all-in-one check is `analysis.compare`. Given a column whose cells are vectors, it
# does the same with clusters of its own.

# %%
rows = pd.DataFrame({text_column: list(vectors)})
result = analysis.compare(rows[~is_new], rows[is_new])
print(f"The level of the change is {result.level}.")

# %% [markdown] tags=["original-data"]
# ## What do the clusters cost?
#
# Clusters throw away where a vector lies within its cluster. To see what that costs, we draw
# small samples from the two years, and count how often each approach notices. As a control we
# draw both samples from 2023.

# %% tags=["original-data"]
quick = {"independent": True, "permutations": 99}


def alarms(size, changed):
    a = rng.choice(vectors[~is_new], size)
    b = rng.choice(vectors[is_new == changed], size)
    cells = [pd.DataFrame({"title": list(side)}) for side in (a, b)]
    return {
        "Clusters": analysis.detect(*cells, **quick).drift,
        "Every number": analysis.detect(a, b, **quick).drift,
    }


trials = {
    "No change, 100 rows": (100, False),
    "50 rows": (50, True),
    "100 rows": (100, True),
}

power = pd.DataFrame(
    {
        k: pd.DataFrame(alarms(*v) for _ in range(30)).mean()
        for k, v in trials.items()
    }
)
table(100 * power.T, digits=0, caption="Alarms (%) in 30 runs each.")

# %% [markdown] tags=["original-data"]
# With 50 rows a side the clusters notice in {{ power["50 rows"]["Clusters"]:.0% }} of runs, and a
# test of every number in {{ power["50 rows"]["Every number"]:.0% }}. With so few runs, each
# figure is uncertain by up to 18 points. Clusters are weakest against a slight move of all the
# vectors together. If you fear that, give `detect` the two matrices of vectors.
#
# Two cautions remain. Both periods must be embedded by the same model, since a new model moves
# every vector. And we can see only what the embedding keeps: ours knows spelling, and nothing of
# meaning.

# %% [markdown] tags=["original-data", "answer"]
# Yes. Turn each text into a vector, sort the vectors into clusters, and compare the clusters'
# shares. From 2023 to 2024 the job titles in a salary survey changed far beyond chance. Titles
# like "{{ growth.index[-1] }}" gained {{ growth.iloc[-1]:.0f }} percentage points, and titles
# like "{{ growth.index[0] }}" lost {{ -growth.iloc[0]:.0f }}. Clusters explain a change well,
# though a test of the vectors themselves finds it with fewer rows.

# %% [markdown] tags=["own-data", "answer"]
# {{ "Yes." if p_value <= 0.05 else "No change was found." }} From {{ reference_period }} to
# {{ current_period }}, the p-value for a change in {{ text_column }} is {{ say.p(p_value) }}, if
# the rows are independent.
# {{ f"The cluster that grew most is {growth.index[-1]}, by {growth.iloc[-1]:.1f} percentage points, and the one that shrank most is {growth.index[0]}, by {-growth.iloc[0]:.1f}." if p_value <= 0.05 else "" }}

# %% [markdown]
# ## Summary
#
# - The job titles changed, and most of all towards those like "{{ growth.index[-1] }}".
# - To test text, pictures or sound, test their embeddings.
# - Clusters of the pooled vectors turn an embedding into one column of categories, which a person
#   can read.
# - A change of embedding model looks like drift in everything.
#
# So far we have compared two fixed samples. {doc}`The next chapter <own-past>` judges a week by
# all the weeks before it.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **Why are the clusters fitted to both periods together?**
# - [ ] So that each cluster has more rows // That helps a little, but it is not the reason.
# - [x] So that they favour neither side // Clusters fitted to the old texts would suit those
#   better even if nothing had changed, and a new subject would have no cluster of its own.
# - [ ] Because k-means needs labels // It needs none, and we do not show it the periods.

# %% [markdown] tags=["quiz"]
# **On the day that your provider upgrades its embedding model, every cluster changes. What has
# drifted?**
# - [ ] What people write // It may have, but this is no evidence of that.
# - [x] The vectors, and so the input of any model that reads them // Embed a sample of old texts
#   again with the new model to find out whether the texts changed too.
# - [ ] Nothing that matters // A model trained on the old vectors will make no sense of the new
#   ones.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict: capital letters.** Suppose that a new form saves every title in capitals. What share
# of the titles will be unseen, and how far will their vectors move?

# %% tags=["solution"]
shouted = old.str.upper()
moved = abs(counter.transform(shouted) - counter.transform(old)).max()

# %% [markdown] tags=["solution"]
# {{ (~shouted.isin(old)).mean():.0% }} are unseen, but the largest move in any count is
# {{ moved:.0f }}, because the counter ignores case. An embedding decides which changes count.

# %% [markdown] tags=["exercise"]
# **Code: a domain classifier.** Train a logistic regression to tell the new vectors from the old,
# and find its AUC on rows that it has not seen.

# %% tags=["solution"]
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

auc = cross_val_score(
    LogisticRegression(), vectors, is_new, scoring="roc_auc"
).mean()

# %% [markdown] tags=["solution"]
# The AUC is {{ auc:.2f }}. The change is beyond doubt, and yet most titles could have come from
# either year.

# %% [markdown] tags=["exercise"]
# **Judge: did the jobs change?** The survey had far more answers in 2024 than in 2023. A
# journalist reads our figure as news about the labour market. What would you ask first?

# %% [markdown] tags=["solution"]
# Ask whether the survey reached other people, or began to accept other titles. That would be
# selection shift, and the texts alone cannot tell it from a change in the world.

# %% [markdown]
# ## Further reading
#
# {cite:t}`reimers2019` describe a widely used neural embedding of sentences.
# {cite:t}`rabanser2019` compare ways to reduce pictures to vectors before a test.
