"""The book's build, its reruns and its capstone. It is no part of the checker.

Start at `book.py`. `chapters`, `kernel` and `prose` run a chapter, and `pages` and `standalone` lay
it out; `runs` and `records` keep its outputs. Chapters draw with `display`.
"""
