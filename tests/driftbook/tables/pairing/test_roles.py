import numpy as np
import pandas as pd
import pytest

import analysis
from driftbook.tables.pairing import Aside, pair


def halves(**columns):
    frame = pd.DataFrame(columns)
    return frame[: len(frame) // 2], frame[len(frame) // 2 :]


def test_customers_are_groups_but_shops_and_measurements_are_not():
    rows = np.arange(1200)
    data = pair(*halves(CustomerID=rows // 12, order_no=rows // 3, shop_id=rows % 40))
    assert data.set_aside == {"CustomerID": Aside.GROUP, "order_no": Aside.IDENTIFIER}
    assert not pair(*halves(customer_age=rows // 20, users=rows // 12)).set_aside
    assert pair(*halves(who=[f"C{row // 6:04}" for row in rows])).roles.group == "who"


def test_the_event_date_is_the_time_and_measurements_are_not_periods():
    rows, days = np.arange(200), pd.date_range("2024-01-01", periods=200)
    data = pair(
        *halves(
            joined=np.random.default_rng(0).permutation(days),
            date_of_birth=days,
            ordered=days,
            work_year=2023 + rows // 100,
            response_time=rows / 8,
            sales_per_year=rows**2,
            month=rows % 12,
        )
    )
    assert (data.roles.time, data.set_aside["work_year"]) == ("ordered", Aside.PERIOD)
    assert [column.name for column in data.columns] == ["response_time", "sales_per_year", "month"]


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%b %d, %Y", "%FT%TZ"])
def test_dates_as_text_give_the_same_times_in_any_spelling(spelling):
    days = pd.date_range("2024-01-01", periods=60)
    written, real = (pair(*halves(on=dates, x=0.5)) for dates in (days.strftime(spelling), days))
    np.testing.assert_array_equal(written.time, real.time)


WHO = {
    "scattered numbers": lambda rng: rng.permutation(10_000)[:120],
    "numbers in turn": lambda rng: np.arange(120),
    "names": lambda rng: np.array(["".join(rng.choice(list("abcdefg"), 9)) for _ in range(120)]),
}


@pytest.mark.parametrize("kind", WHO)
def test_people_with_several_rows_are_known_by_their_rows_under_any_header(kind):
    rng = np.random.default_rng(0)
    x = rng.normal(size=120).repeat(10) + rng.normal(size=1200)
    assert pair(*halves(fahrer=WHO[kind](rng).repeat(10), x=x)).roles.group == "fahrer"


@pytest.mark.parametrize("change", [lambda n: n * 1000, lambda n: n + 25, lambda n: n // 10 * 10])
def test_a_count_that_moved_is_not_taken_for_people(change):
    rng = np.random.default_rng(0)
    counts = rng.poisson(60, 4000)
    old, new = halves(n=counts, x=counts + rng.normal(0, 8, 4000))
    assert not pair(old, new.assign(n=change(new.n))).set_aside


def test_categories_in_another_case_are_not_taken_for_new_people():
    rng = np.random.default_rng(0)
    codes = rng.integers(20, size=2000)
    old, new = halves(x=[f"kind {chr(97 + c)}" for c in codes], y=rng.normal(size=20)[codes])
    assert not pair(old, new.assign(x=new.x.str.upper())).set_aside


@pytest.mark.parametrize("check", [analysis.detect, analysis.severity, analysis.compare])
def test_every_entry_point_makes_the_same_assumption_and_says_so(check):
    rng = np.random.default_rng(0)
    sides = halves(customer_id=np.arange(80).repeat(10), x=rng.normal(size=80).repeat(10))
    assert "same 'customer_id'" in check(*sides).notes[0]
    assert "independent=True" in str(check(*sides))
    assert not check(*sides, independent=True).notes


def test_what_the_reader_kept_as_text_is_not_typed_again(tmp_path):
    (tmp_path / "t.csv").write_text("zip,n\n" + "01234,1\n20011,2\n" * 20)
    table = analysis.read_table(tmp_path / "t.csv")
    assert pair(table[:20], table[20:]).columns[0].categories == ("01234", "20011")
