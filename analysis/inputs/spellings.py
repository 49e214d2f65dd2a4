"""How people spell a missing value and a date, in a file or in a frame."""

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

EXACT = 2**53  # longer whole numbers lose digits as floats
BIRTH = r"(?i)birth|born|(^|[\W_])dob([\W_]|$)"
