"""The report of `compare`, in a browser."""

import numpy as np
import pandas as pd
import pytest

from analysis import compare


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    rng = np.random.default_rng(0)
    names = [f"temperature_at_the_inlet_of_pump_{number}" for number in range(200)]
    old, new = (pd.DataFrame(rng.normal(size=(500, 200)), columns=names) for _ in "ab")
    new[names[:30]] += 1
    path = tmp_path_factory.mktemp("report") / "report.html"
    compare(old, new.drop(columns=names[-1])).to_html(path)
    return path.as_uri()


@pytest.fixture
def page(browser, report):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(report)
    return page


def test_the_worst_leads_and_every_column_is_counted_once(page):
    assert page.inner_text(".banner.significant strong") == (
        "Broken: the current data lacks temperature_at_the_inlet_of_pump_199."
    )
    counts = " ".join(page.inner_text(".counts").split())
    assert counts == "200 columns 1 broken 30 moved 169 with no change found"
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator(".scrolls").evaluate("box => box.scrollWidth == box.clientWidth")


def test_the_table_draws_sorts_and_filters_every_column(page):
    assert page.locator("tbody .sketch").count() == 199
    for _ in "down", "up":
        page.click("th:has-text('Column')")
    assert page.inner_text("tbody td").endswith("pump_0")
    page.fill("input", "PUMP_17")
    assert page.locator("tbody tr:visible").count() == 11


def test_in_print_no_row_is_scrolled_out_of_sight(page):
    page.emulate_media(media="print")
    assert page.locator(".scrolls").evaluate("box => box.scrollHeight == box.clientHeight")
