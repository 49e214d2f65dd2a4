"""Column names: when two are the same, and what one says that its column holds."""

import re
from collections.abc import Hashable, Iterable
from enum import Enum, auto

from driftbook.errors import require_names

NAMELESS = ("(column 1)", "Unnamed: 0")  # what an index that pandas or R saved is called


class Holds(Enum):
    PEOPLE = auto()  # customer, driver_name, patient_no
    DETAILS = auto()  # of a person: phone, last_name, notes
    SERIALS = auto()  # order_id
    THINGS = auto()  # city, customer_type, product_name
    UNKNOWN = auto()


def _words(text: str) -> set[str]:
    return set(text.split())


# Those whom a table's rows are about, and who may have several rows each.
_SUBJECTS = _words(
    "account acct borrower buyer client cust customer device email employee household mail member "
    "participant patient person phone player session student subject subscriber user visitor"
)
_PEOPLE = _SUBJECTS | _words(
    "agent applicant assignee author by caller clinician contact doctor driver guest holder "
    "lead leader supervisor advisor adviser analyst engineer technician officer reviewer coach "
    "manager nurse operator owner passenger payee payer physician recipient rep respondent seller "
    "sender staff teacher tenant who"
)
_DETAILS = _words(
    "addr address comment description dob email fax feedback firstname forename fullname iban "
    "initials ip lastname login mail memo message mobile nachname nickname nino nom nombre note "
    "passport password phone prenom remark ssn street surname tel telefon telephone text username "
    "vorname"
)
_THINGS = _words(
    "airport area borough branch brand breed browser campus carrier category channel city class "
    "clinic color colour country county currency department dept dest destination district "
    "education gender grade group industry job language level location market method model month "
    "occupation origin plan platform product quarter region role sector segment sex shop site "
    "size source species state station status store team tier town type warehouse week year zone"
)
_SERIALS = _words("id uuid guid no nr number num key ref index")
_NAMES = _words("name code")
_RECORDS = _words("booking case claim invoice order policy receipt ticket transaction visit")
_CALENDAR = _words("year yr quarter month mnth week day date timestamp")
_CLOCKS = _words("period term time t batch")  # alone; a "response time" is a measurement
_PERSONAL_DATE = re.compile(r"(?i)birth|born|(^|[\W_])dob([\W_]|$)")


def find(names: Iterable[Hashable], columns: Iterable[Hashable]) -> list[Hashable]:
    """The columns that a user means by `names`, allowing for case and spacing."""
    known = list(columns)
    loose = {name_key(column): column for column in known}
    wanted = [names] if isinstance(names, str) else list(names)
    require_names([n for n in wanted if name_key(n) not in loose], known, "column")
    return [name if name in known else loose[name_key(name)] for name in wanted]


def name_key(name: Hashable) -> str:
    """Two headers with the same key name the same column."""
    return " ".join(str(name).replace("_", " ").casefold().split())


def words_in(header: Hashable) -> list[str]:
    """In lower case, whether joined by spaces, underscores or capitals."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", str(header))]


def held_by(header: Hashable, *, numeric: bool = False) -> Holds:
    """The last word decides. Among numbers, "customers" and "phone_calls" are counts."""
    words = words_in(header)
    if not numeric:
        words = [word if word in _THINGS | _DETAILS else word.removesuffix("s") for word in words]
    subject = next((word for word in reversed(words) if word not in _SERIALS | _NAMES), "")
    if subject in _THINGS:
        return Holds.THINGS
    if subject in _PEOPLE:
        return Holds.PEOPLE
    if subject in _DETAILS or (not numeric and {*_DETAILS, "name"} & set(words)):
        return Holds.DETAILS
    return Holds.SERIALS if words and words[-1] in _SERIALS else Holds.UNKNOWN


def names_subject(header: Hashable) -> bool:
    """Whether it says whom each row is about, as customer_id, patient and a bare id or name do."""
    words = [word for word in words_in(header) if word not in ("first", "last", "full", "address")]
    rest = [word for word in words if word not in _SERIALS | _NAMES]
    joined = re.sub("(id|no|name)$", "", rest[0]) if len(rest) == 1 else ""
    return words in (["id"], ["name"], ["surname"]) or joined in _SUBJECTS


def names_serial(header: Hashable) -> bool:
    """Whether it names a number or code, as order_no, Order # and a saved index do."""
    words = words_in(header)
    return bool(words and words[-1] in _SERIALS) or bool(re.search("#$|^Unnamed: ", str(header)))


def names_record(header: Hashable) -> bool:
    """A bare "ticket" may hold its number or its price."""
    return name_key(header) in _RECORDS


def names_period(header: Hashable) -> bool:
    words = words_in(header)
    measured = "per" in words or not words
    return not measured and (words[-1] in _CALENDAR or " ".join(words) in _CLOCKS)


def names_calendar_part(header: Hashable) -> bool:
    """As year, order_month and day_of_week do, but not a "working day" or a "birth year"."""
    words = [word for word in words_in(header) if word not in _RECORDS | {"of", "the"}]
    return bool(words) and set(words) <= _CALENDAR | {"weekday", "dow", "season"}


def names_birth(header: Hashable) -> bool:
    return bool(_PERSONAL_DATE.search(str(header)))


def dates_a_person(header: Hashable) -> bool:
    """A date of birth or expiry does not say when a row was made."""
    return names_birth(header) or "expir" in name_key(header)
