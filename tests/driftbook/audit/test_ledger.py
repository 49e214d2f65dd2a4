import pytest

from analysis.datasets.sources import SourceUnavailable
from driftbook.audit import ledger
from driftbook.audit.claim import STATUSES, figure
from driftbook.publishing import chapters


@pytest.mark.slow
@pytest.mark.parametrize("topic", sorted(ledger.stored().topic.unique()))
def test_every_claim_recomputes_to_its_stored_row(topic):
    try:
        assert ledger.moved(topic) == [], "Results changed. If that was meant, run `make claims`."
    except SourceUnavailable as error:
        pytest.skip(f"The claims of {topic} need data. {error}")


def test_the_ledger_is_whole_and_explains_every_difference():
    claims = ledger.stored()
    assert set(claims.topic) == set(ledger.topics())
    assert set(claims.paper) == {"severity", "ensemble", "early-warning"}
    assert set(claims.status) <= set(STATUSES)
    assert set(claims.chapter) <= {chapter.name for chapter in chapters.catalogue()}
    assert not claims.duplicated(["chapter", "item"]).any()
    assert (claims.reason[claims.status != "reproduced"] != "").all()
    agreed = claims[claims.status == "reproduced"]
    assert ((agreed.ours - agreed.published).abs() <= agreed.tolerance * 1.0001).all()


def test_the_status_follows_from_the_tolerance():
    near, far = (figure("p", "c", "i", 0.5, ours, 0.01) for ours in (0.51, 0.52))
    assert (near.status, far.status, far.reason) == ("reproduced", "differs", "unexplained")


def test_agreement_within_a_wide_tolerance_is_inconclusive():
    near, far = (figure("p", "c", "i", 0.36, ours, 0.3, widest=0.1) for ours in (0.6, 0.9))
    assert (near.status, far.status) == ("inconclusive", "differs")
