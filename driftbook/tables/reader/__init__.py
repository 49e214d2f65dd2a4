"""Users' files as typed tables. Start at `reading.py`.

`formats` opens a file or folder as a grid of cells, `layout` finds the table in it, and
`column_types` decides what each column holds from the spellings in `cells`.
`pieces` reads files too large for memory a part at a time.
"""

from driftbook.tables.reader.reading import (
    as_pandas,
    file_labels,
    read_names,
    read_table,
    read_tables,
)

__all__ = ["as_pandas", "file_labels", "read_names", "read_table", "read_tables"]
