"""How people spell a missing value and a date, in a file or in a frame."""

import re
from collections.abc import Sequence

# Missing in any column, whatever the case.
NEVER_A_VALUE = ["n/a", "#n/a", "nan", "null", "<na>", "nat", "\\n", "#div/0!", "#value!", "#ref!"]
NEVER_A_VALUE += ["#num!", "#name?", "#null!"]
# Missing among numbers or dates. Among text, NA may be Namibia and None an answer.
MISSING = [*NEVER_A_VALUE, "na", "n.a.", "none", "nil", "missing"]
MISSING += ["?", ".", "..", "-", "--", "–", "—"]

DATE_LIKE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/](\d\d|\d{4})|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
    r"|(19|20)\d\d[-/](0[1-9]|1[0-2])|\d\d/(19|20)\d\d"
    r"|(\d\d?[- ])?(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
    r"[- ](\d\d?,? )?\d{2,4})"
    r"([T ]\d\d?:.*)?$"
)

TYPED = "typed"  # in the attrs of a frame whose text the reader has found to be no numbers
EXACT = 2**53  # longer whole numbers lose digits as floats


def are_dates(cells: Sequence[str]) -> bool:
    """Whether most of some text cells are spelt as dates. All questions of that come here."""
    some = cells[:: len(cells) // 200 + 1]
    return 2 * sum(bool(re.match(DATE_LIKE, cell)) for cell in some) > len(some)
