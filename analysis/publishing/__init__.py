"""Commands, pages and the book. Start at `commands.py`, or at `book.py` for the build.

`file_comparison` and `report` serve `driftbook compare`. `chapters`, `kernel` and `prose` run a
chapter, and `pages` and `standalone` lay it out; `runs` and `records` keep its outputs. Chapters
draw with `display`, and read the `ledger`.
"""
