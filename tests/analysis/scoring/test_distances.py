import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

from analysis.scoring import distances, score
from driftbook.errors import InputError
from driftbook.two_sample import levels, presorted

KINDS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "rounded": lambda rng, n: rng.normal(size=n).round(1),
    "counts": lambda rng, n: rng.poisson(4, n).astype(float),
    "cauchy": lambda rng, n: rng.standard_cauchy(n),
}
SIZES = [(3, 5), (12, 12), (500, 37), (1000, 1001), (40_000, 40_000), (70_001, 9000)]


def histogram_shares(a, b):
    edges = np.histogram_bin_edges(np.concatenate([a, b]), "fd")
    return [np.histogram(side, edges)[0] / len(side) for side in (a, b)]


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "m"), SIZES)
@pytest.mark.parametrize("shift", [0, 1])
def test_the_score_matches_scipy(kind, n, m, shift):
    rng = np.random.default_rng(n + m)
    a, b = KINDS[kind](rng, n), KINDS[kind](rng, m) + shift
    ks = stats.ks_2samp(a, b, method="asymp").statistic
    move = stats.wasserstein_distance(a, b)
    scaled = move / np.ptp(np.concatenate([a, b]))
    js = jensenshannon(*histogram_shares(a, b), base=2) ** 2
    assert distances.ks(a, b) == pytest.approx(ks, abs=1e-12)
    assert distances.wasserstein(a, b) == pytest.approx(move)
    assert distances.wasserstein(a, b, scaled=True) == pytest.approx(scaled)
    assert distances.jensen_shannon(a, b) == pytest.approx(js, abs=1e-5)
    assert score.paper_score(a, b).score == pytest.approx(
        0.4 * ks + 0.3 * scaled + 0.3 * js, abs=1e-5
    )


@pytest.mark.parametrize("most", [9, 2000])
def test_pooled_quartiles_match_numpy(most):
    rng = np.random.default_rng(0)
    for _ in range(300):
        a, b = (np.sort(rng.normal(size=rng.integers(most) + k).round(1)) for k in (0, 1))
        assert presorted.pooled_quartiles(a, b) == [*np.quantile(np.append(a, b), [0.25, 0.75])]


def test_kl_matches_scipy():
    rng = np.random.default_rng(1)
    a, b = rng.random(900), rng.random(700) ** 1.3
    assert distances.kl(a, b) == pytest.approx(stats.entropy(*histogram_shares(a, b)))


def test_psi_matches_a_worked_example():
    current = np.repeat([10, 60], [75, 25])
    expected = (0.75 - 0.5) * np.log(0.75 / 0.5) + (0.25 - 0.5) * np.log(0.25 / 0.5)
    assert distances.psi(np.arange(100), current, bins=2) == pytest.approx(expected)
    assert distances.psi(np.repeat([0, 1], [95, 5]), np.repeat([0, 1], [50, 50])) > 1


def test_energy_and_mmd_match_their_sums_over_pairs():
    rng = np.random.default_rng(2)
    a, b = rng.normal(size=80).round(1), np.append(rng.normal(0.5, size=50), 1e4)

    def contrast(kernel):
        aa, bb, ab = (kernel(abs(x[:, None] - y)).mean() for x, y in ((a, a), (b, b), (a, b)))
        return np.sqrt(aa + bb - 2 * ab)

    assert distances.energy(a, b) == pytest.approx(contrast(np.negative))
    assert distances.mmd(a, b, bandwidth=0.7) == pytest.approx(contrast(lambda d: np.exp(-d / 0.7)))


def test_the_first_score_grows_with_rows_and_the_second_with_the_unit():
    rng = np.random.default_rng(3)
    a, b = rng.normal(size=20_000), rng.normal(0.3, size=20_000)
    assert score.first_score(a, b) > 4 * score.first_score(a[:1000], b[:1000])
    assert score.second_score(1000 * a, 1000 * b) > 100 * score.second_score(a, b)
    for unit in (1e-9, 1e9):
        assert score.paper_score(unit * a, unit * b).score == pytest.approx(
            score.paper_score(a, b).score
        )


@pytest.mark.parametrize("outlier", [1e12, -1e12, -1e30, 1.7e308, np.inf, -np.inf])
def test_an_outlier_leaves_js_almost_unchanged(outlier):
    rng = np.random.default_rng(4)
    a, b = rng.normal(size=2000), rng.normal(2, size=2000)
    assert distances.jensen_shannon(a, np.append(b, outlier)) == pytest.approx(
        distances.jensen_shannon(a, b), abs=0.01
    )


def test_levels_and_history_scaling():
    assert [levels.level_of(s) for s in (0.049, 0.05, 0.1)] == list(levels.LEVELS)
    assert levels.level_of(0.12, (0.05, 0.15)) == "low"
    scaled = score.scale_on_history([0.2, 900, 1], [[0.1, 100, 1], [0.5, 300, 1]])
    assert scaled == pytest.approx([0.25, 1, 0])


@pytest.mark.parametrize("bad", [[], [np.nan], ["a"], [[1, 2]]])
def test_bad_samples_are_refused(bad):
    with pytest.raises(InputError, match="current sample"):
        distances.ks([1, 2], bad)
