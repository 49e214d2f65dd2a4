"""What a column's header says that it holds."""

import re
from collections.abc import Hashable
from enum import Enum, auto


class Holds(Enum):
    PEOPLE = auto()  # customer, driver_name, patient_no
    DETAILS = auto()  # of a person: phone, last_name, notes
    SERIALS = auto()  # order_id
    THINGS = auto()  # city, customer_type, product_name
    UNKNOWN = auto()


def _words(text: str) -> set[str]:
    return set(text.split())


_PEOPLE = _words(
    "account acct agent applicant assignee author borrower buyer by caller client clinician "
    "contact cust customer device doctor driver employee guest holder household manager member "
    "nurse operator owner participant passenger patient payee payer person physician player "
    "recipient rep respondent seller sender session staff student subject subscriber teacher "
    "tenant user visitor who"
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
_SERIALS = _words("id uuid guid no nr number num key ref")
_NAMES = _words("name code")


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
