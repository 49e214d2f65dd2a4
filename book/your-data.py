# ---
# jupyter:
#   sources: []
# ---

# %% [markdown] tags=["original-data"]
# # Have your data drifted?
#
# You have last year's export and this year's, and a colleague asks whether anything has changed
# that matters. The earlier chapters each answered one part of that: how large, whether real,
# whether harmful, what to do. One command puts the parts together, and its report is the second
# half of this page.

# %% [markdown] tags=["original-data"]
# **You will learn**
#
# - why comparing column averages is not enough;
# - how to run `driftbook compare` on two files, or on two periods of one;
# - how to read each part of the report, and what it cannot tell you;
# - how to make a pipeline stop when the data drift.

# %% [markdown] tags=["own-data"]
# # Drift report

# %% tags=["parameters", "remove-input"]
path = None  # the older file, or one file to split; None simulates students
current_path = None  # the newer file
split_column = None  # with one file, the date or period to split by
split_at = None  # the first current date or period
target_column = None  # the outcome
score_column = None  # a model's prediction of the outcome
by_column = None  # segments to look within
time_column = None  # when each row was made; None finds an obvious date
group_column = None  # whom each row is about; None finds an obvious customer
ignore_columns = None  # columns to leave out
categorical_columns = None  # numbers to compare as categories
result_path = None  # instead of all these, saved `compare --json` output

# %% [markdown] tags=["original-data"]
# ## The obvious check
#
# We practise on two years of a simulated college, because there we know the answer. Each row is a
# student, with a model's `risk` that they will leave and whether they `departed`. Two changes are
# planted in the second year: teaching moves online a third of the way through, and one campus
# stops recording some entry grades.

# %% tags=["original-data"]
import pandas as pd

from driftbook.publishing.demo import demo_tables
from driftbook.publishing.display import table

last_year, this_year = demo_tables()
before = last_year.mean(numeric_only=True)
after = this_year.mean(numeric_only=True)
moved = after / before - 1
table(
    pd.DataFrame(
        {"Last year": before, "This year": after, "Change, %": 100 * moved}
    ),
    digits=2,
)

# %% [markdown] tags=["original-data"]
# Which of these changes count? Nothing was done to `fees_overdue`, and its average moved by
# {{ abs(moved["fees_overdue"]):.1% }}. The average of `entry_grade` moved by
# {{ abs(moved["entry_grade"]):.1% }}, yet {{ this_year["entry_grade"].isna().mean():.0% }} of
# that column has gone missing. An average has no yardstick for chance, and is blind to gaps,
# spread, categories and the links between columns.
#
# ## One command
#
# The command `driftbook data examples` saves the two tables as files, which we can then compare.
# Only the file names are required; the three options say which column is the outcome, which is
# the prediction, and which subgroups to look within. The report calls these *segments*.
#
# ```console
# $ driftbook compare last.csv this.csv \
#     --target departed --score risk --by campus
# ```
#
# The command prints what follows, and so does the same check in Python.

# %% tags=["original-data"]
from analysis import compare

roles = {"target": "departed", "score": "risk", "by": "campus"}
print(compare(last_year, this_year, **roles))

# %% [markdown] tags=["original-data"]
# The verdict gives {doc}`three answers <own-past>`: what is broken, what has moved, and what is
# unusual for this table. To count as moved, a column must change by {doc}`more than chance
# <trusted-test>`. It is then graded by {doc}`the size of its change <measuring>` as
# *significant*, *low* or *negligible*. A column with too few independent rows to test is
# *undecided*. With a million rows nearly any change is real, so the grade is what deserves your
# attention. The outcome is an exception: a small move in a rare one can matter a great deal, so
# read the part on harm too.
#
# Notice what was assumed at the end. Student IDs and dates differ between any two years, so they
# were set aside. The date was also put to use, since rows from the same week may resemble each
# other, and a test that ignores this raises false alarms. A column such as `customer_id` with
# several rows a customer is treated in the same way.
#
# ## Other situations
#
# | You have | Add |
# |---|---|
# | No files to hand | `--demo`, in place of the files |
# | One file with a date or period | `--split reviewed`, and perhaps `--at 2024-09-01` |
# | Numbers that are really codes | `--categorical postcode` |
# | A pipeline that should stop | `--fail-on significant`: drift then exits with status 1, and an error with 2 |
# | New data every week | Use {doc}`driftbook track <every-week>` instead |
# | A program that reads the answer | `--json` |
# | A colleague who wants the answer | `--html report.html` |
#
# The {doc}`command reference <commands>` has every option, and {doc}`the page on files <files>`
# says how cells are read. `--html` writes one page that needs no network and holds no rows of
# your data. For the college it reads as follows, down to the summary; the shaded comments are
# ours.
#
# ## The verdict

# %% tags=["remove-input"]
from pathlib import Path

from analysis import Comparison
from driftbook.api.file_comparison import compare_files
from driftbook.publishing.demo import compare_demo
from driftbook.publishing.display import show_section

options = dict(
    split=split_column, at=split_at,
    target=target_column, score=score_column, by=by_column,
    time=time_column, group=group_column,
    ignore=ignore_columns, categorical=categorical_columns,
)  # fmt: skip
if result_path:
    result = Comparison.from_json(Path(result_path).read_bytes())
elif files := [name for name in (path, current_path) if name]:
    result = compare_files(files, **options)
else:
    result = compare_demo(**options)
show_section(result, "verdict")

# %% [markdown]
# ## Broken

# %% tags=["remove-input"]
show_section(result, "broken")

# %% [markdown]
# ## Unusual

# %% tags=["remove-input"]
show_section(result, "unusual")

# %% [markdown]
# ## What changed
#
# Most severe first. An arrow leads from the reference, the older data, to the current data.

# %% tags=["remove-input"]
show_section(result, "changes")

# %% [markdown]
# ## Over time

# %% tags=["remove-input"]
show_section(result, "over_time")

# %% [markdown] tags=["original-data"]
# > A step, as here, points to an event with a date: ask what happened that week. A slope points to
# > a trend, which may well continue.

# %% [markdown]
# ## By segment

# %% tags=["remove-input"]
show_section(result, "segments")

# %% [markdown] tags=["original-data"]
# > A change in every segment suggests a common cause. A change in one, such as the entry grades of
# > North, tells you whom to telephone.

# %% [markdown]
# ## Does it hurt?

# %% tags=["remove-input"]
show_section(result, "harm")

# %% [markdown] tags=["original-data"]
# > A model can fail in two ways, with different cures. It can order cases less well, which takes
# > retraining. Or its scores can be too high or too low all round, which {doc}`a few labels repair
# > <few-labels>`.

# %% [markdown]
# ## What to do

# %% tags=["remove-input"]
show_section(result, "advice")

# %% [markdown]
# ## Every column

# %% tags=["remove-input"]
show_section(result, "every_column")

# %% [markdown]
# ## What this check cannot see

# %% tags=["remove-input"]
show_section(result, "blind_spots")

# %% [markdown]
# ## Assumed or left out

# %% tags=["remove-input"]
show_section(result, "small_print")

# %% [markdown] tags=["original-data", "answer"]
# One command tells you what is broken, what has moved, what is unusual, and whether a model has
# suffered. For our simulated college it says: "{{ result.verdict }}"

# %% [markdown]
# ## Summary
#
# - `driftbook compare` says what is broken, what has moved and by how much, and what is unusual.
#   It found both of the changes that we planted.
# - Name the outcome and the prediction if you have them. Drift is a reason to look; harm is a
#   reason to act.
# - Look for a fault in the data before you retrain, or the new model will learn the fault.
# - Read what was assumed and what was set aside. The verdict covers only what was compared.
#
# Now try it on a table whose faults you do not know, in {doc}`the capstone <incident>`.

# %% [markdown]
# ## Check yourself

# %% [markdown] tags=["quiz"]
# **The report says that a column is broken and that the model is worse. What comes first?**
# - [ ] Retraining // The new model would learn from the broken column.
# - [x] Mending the data // Then compare again, since the fault may be why the model is worse.
# - [ ] Ignoring that column // That silences the report, while the model goes on reading the
#   column.

# %% [markdown] tags=["quiz"]
# **A column is listed as undecided. What does that mean?**
# - [ ] It has not changed. // It was not shown to have changed, which is much less.
# - [ ] It changed, but by too little to be worth anyone's attention. // That is a finding of its
#   own, and it needs enough rows to bound the size.
# - [x] These rows could not have shown a change in it. // They are too few, or too much like
#   their neighbours.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Predict: a bad join.** Copy last year's table, keep its first half as the reference, and
# shuffle the `attendance` column of the second half. No column's distribution has changed. Will
# the check notice, and what will it say?

# %% tags=["solution"]
first, second = last_year.iloc[:1500], last_year.iloc[1500:]
shuffled = second["attendance"].sample(frac=1, random_state=0).to_numpy()
joined = compare(first, second.assign(attendance=shuffled))
for column in joined.changed:
    print(f"{column.column} ({column.level}): {column.description}")

# %% [markdown] tags=["solution"]
# The verdict is "{{ joined.verdict }}" Shuffling breaks the column's links with the others, which
# no check of one column at a time can see.

# %% [markdown] tags=["exercise"]
# **Code: several rows a student.** Draw two sets of 100 students from last year, and repeat each
# student's row ten times, as a table of weekly records would. Compare the sets 40 times, with and
# without `independent=True`. How often does each raise an alarm?

# %% tags=["solution"]
alarms = {False: 0, True: 0}
for seed in range(40):
    drawn = last_year.drop(columns="reviewed").sample(200, random_state=seed)
    weekly = drawn.loc[
        drawn.index.repeat(10), ["student_id", "attendance", "test_score"]
    ]
    for independent in alarms:
        found = compare(weekly[:1000], weekly[1000:], independent=independent)
        alarms[independent] += found.drift

# %% [markdown] tags=["solution"]
# Both sets come from one year, so every alarm is false. Taking the rows as independent gives
# {{ alarms[True] }} alarms in 40, where a level of 5% allows about two. By default the check
# notices `student_id`, counts each student once, and gives {{ alarms[False] }}.

# %% [markdown] tags=["exercise"]
# **Judge: a clean report.** Compare the first half of last year with the second half, without
# naming an outcome. The principal wants to announce that the model is fine. Read the result's
# `blind_spots`. What would you let them say?

# %% tags=["solution"]
quiet = compare(first.drop(columns="departed"), second.drop(columns="departed"))
print(quiet.verdict, *quiet.blind_spots[:1], sep="\n")

# %% [markdown] tags=["solution"]
# They may report what was found in the columns. They may not say that the model is fine, because
# nobody has compared its predictions with any outcomes.

# %% [markdown]
# ## Further reading
#
# {cite:t}`sculley2015` explain why a model's inputs need watching more than its code does, and
# {cite:t}`breck2019` describe a system that watches them.
