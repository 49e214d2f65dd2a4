"""From files and frames to typed tables, and from two tables to one `Pair`.

Read `reader`, then `pairing`. What a header, a date or a word for "missing" means is the same in a
file and in a frame, so those rules sit here.
"""
