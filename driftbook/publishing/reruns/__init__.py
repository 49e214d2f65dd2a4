"""A chapter on a reader's table.

`parameters` types what the reader wrote, and `inference` fills in what they left out. `cases` then
turns the parameters into rows and their names, so that no lesson cell needs to.
"""
