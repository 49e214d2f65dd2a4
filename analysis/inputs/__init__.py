"""From files, frames and public data to typed tables, and from two tables to one `Pair`.

Read `tables`, then `pairing`; `datasets` fetches the book's data. What a header, a date or a word
for "missing" means is the same in a file and in a frame, so those rules sit here.
"""
