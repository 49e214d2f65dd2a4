import re

import numpy as np
import pandas as pd
import pytest

from analysis import compare, track

FULL_NAMES = ["Example Aa", "Example Bb", "Example Cc", "Example Dd"]
SURNAMES = ["Examplea", "Exampleb", "Examplec", "Exampled"]
PRIVATE = {
    "telephone": ("x", [f"(415) 555-013{i}" for i in range(4)], "555"),
    "international": ("x", [f"+33 1 55 50 01 3{i}" for i in range(4)], "55 50"),
    "dotted": ("region", [f"415.555.013{i}" for i in range(4)], "555"),
    "identity": ("x", [f"555-12-345{i}" for i in range(4)], "555"),
    "insurance": ("x", [f"QQ 55 53 4{i} C" for i in range(4)], "55 53"),
    "stored as numbers": ("x", [4155550130 + 7 * i for i in range(4)], "4,?155"),
    "customer numbers": ("customer_id", [55501, 55502, 55503, 55504], "55,?50"),
    "short customer numbers": ("CustomerNo", [551, 552, 553, 554], r"\b55[1-4]\b"),
    "email": ("type", [f"example{i}@example.org" for i in range(4)], "example"),
    "surnames": ("patient_last_name", SURNAMES, "example"),
    "camel case": ("DriverName", SURNAMES, "example"),
    "agent": ("approved by", SURNAMES, "example"),
    "full names": ("team_lead", FULL_NAMES, "example"),
    "inverted": ("x", [name.replace(" ", ", ").upper() for name in FULL_NAMES], "example"),
    "logins": ("user", [name.replace(" ", "_").lower() for name in FULL_NAMES], "example"),
    "no capitals": ("name", ["例甲", "例乙", "例丙", "例丁"], "例|u4f8b"),
    "sentences": ("comment", [f"Call example on day {i}." for i in range(4)], "example"),
    "given names": ("x", ["Anna Example", "John Example", "Aa Example", "Bb Example"], "example"),
    "streets": ("ship_to", [f"1{i} Example Avenue" for i in range(4)], "example"),
    "remarks": ("Notes", SURNAMES, "example"),
}
PUBLIC = {
    "city": ["New York", "San Francisco", "Los Angeles", "Las Vegas"],
    "x": ["Leeds", "York", "Hull", "New York"],
    "customer_type": ["Small firm", "Large firm", "Sole trader", "Public body"],
    "product_name": ["Green tea, 500 g", "Black tea", "Mint tea", "Fruit tea"],
    "patient_age": ["18-24", "25-34", "35-44", "45-54"],
    "store_id": [101, 102, 103, 104],
    "board": [
        "bed_and_breakfast",
        "half_board",
        "full_board",
        "room_with_no_meals_or_drinks_at_all",
    ],
    "answer": ["I agree with this.", "I don't know!", "I would rather not say.", "Why ask?"],
    "income": ["0-20,000", "20,001-50,000", "50,001-100,000", "100,001-999,999"],
    "区分": ["食品", "衣料", "家具", "書籍"],
    "customers": [101, 102, 103, 104],
}


def compared(header, values, **options):
    rng = np.random.default_rng(0)
    old, new = (
        pd.DataFrame({header: rng.choice(values, 600, p=shares), "size": rng.random(600)})
        for shares in ([0.7, 0.1, 0.1, 0.1], [0.1, 0.1, 0.1, 0.7])
    )
    return compare(old, new, **options)


def words_of(result):
    """All that is written, without the long decimals that could match by chance."""
    return re.sub(r"\b0\.\d{5,}", "", result.to_json() + str(result)).lower()


@pytest.mark.slow
@pytest.mark.parametrize("kind", PRIVATE)
def test_values_that_may_be_a_persons_are_numbered(kind):
    header, values, secret = PRIVATE[kind]
    result = compared(header, values)
    assert "(unnamed " in result.changed[0].description
    assert not re.search(secret, words_of(result))


@pytest.mark.parametrize("kind", ["telephone", "stored as numbers", "email", "surnames"])
def test_asking_for_segments_names_no_one_either(kind):
    header, values, secret = PRIVATE[kind]
    result = compared(header, values, by=header)
    assert len(result.groups) == 4 and not re.search(secret, words_of(result))


@pytest.mark.slow
@pytest.mark.parametrize("header", PUBLIC)
def test_plain_categories_are_named(header):
    description = compared(header, PUBLIC[header]).changed[0].description
    assert any(str(value) in description for value in PUBLIC[header])


def test_among_many_values_only_short_words_are_named_unless_vouched_for():
    values = [f"Example {a}{b} ward" for a in "abcdefgh" for b in "abcde"]
    old = pd.DataFrame({"x": values * 40})
    new = pd.DataFrame({"x": values * 20 + values[:1] * 400})
    assert "example" not in words_of(compare(old, new))
    assert values[0] in compare(old, new, categorical=["x"]).changed[0].description


@pytest.mark.parametrize("options", [{}, {"ignore": ["customer_id"]}])
def test_one_customers_value_is_withheld_everywhere_until_it_is_shown(options):
    rng, rows = np.random.default_rng(0), 4200
    table = pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=70).repeat(60),
            "customer_id": [f"C{number}" for number in rng.integers(1000, 1100, rows)],
            "condition": rng.choice(["flu", "cold", "asthma"], rows),
        }
    )
    table.loc[3780::3, ["customer_id", "condition"]] = ["C7777", "gout"]
    for check in (track, lambda whole, **more: compare(whole[:3780], whole[3780:], **more)):
        result = check(table, **options)
        assert "gout" not in words_of(result) and "(unnamed 4)" in words_of(result)
        assert ["show='condition'" in note for note in result.notes].count(True) == 1
        shown = words_of(check(table, show="condition", **options))
        assert "gout" in shown and "unnamed" not in shown
