import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture
def shop():
    """Twenty weeks from a Monday, numbered in the index."""
    rng, rows = np.random.default_rng(0), 20 * 7 * 40
    size = rng.normal(size=rows)
    table = pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=140).repeat(40),
            "price": np.exp(3 + 0.4 * size).round(2),
            "age": rng.normal(40, 8, rows).round(1),
            "town": rng.choice(["Leeds", "York", "Hull"], rows),
            "risk": expit(1.5 * size).round(3),
            "left": (rng.random(rows) < expit(1.5 * size)) * 1.0,
        }
    )
    return table.set_axis(np.arange(rows) // 280)


@pytest.fixture
def stamped(shop):
    """The same, with a time of day."""
    return shop.assign(day=shop.day + pd.to_timedelta(np.arange(len(shop)) % 40 / 2, "h"))


@pytest.fixture
def history(tmp_path):
    return tmp_path / "shop.history"
