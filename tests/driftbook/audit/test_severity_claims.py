import pytest

from driftbook.audit import ledger
from driftbook.two_sample import divergences, presorted


@pytest.mark.needs("london")
def test_a_changed_formula_fails_the_ledger(monkeypatch):
    assert ledger.moved("london") == []
    monkeypatch.setattr(presorted, "bin_width", lambda rows, spread: 2.1 * spread / rows ** (1 / 3))
    assert "Table 8: Yorks and the Humber" in ledger.moved("london")


@pytest.mark.needs("gas")
def test_even_a_change_within_the_printed_digits_fails_it(monkeypatch):
    monkeypatch.setattr(divergences, "SMOOTHING", 1e-7)
    assert "Table 9: f121" in ledger.moved("gas")


@pytest.mark.parametrize(("chapter", "prefix"), [("london", "Table [78]"), ("gas", "Table 9")])
def test_the_papers_tables_match_to_the_printed_digits(chapter, prefix):
    rows = ledger.stored().query("chapter == @chapter")
    assert set(rows.status[rows.item.str.match(prefix)]) == {"reproduced"}
