import os

import pytest
from hypothesis import settings

from analysis.datasets import sources

os.environ["DRIFTBOOK_OFFLINE"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    wanted = [name for mark in item.iter_markers("needs") for name in mark.args]
    missing = [name for name in wanted if not sources.available(name)]
    if missing:
        pytest.skip(f"{item.name} needs the data source {', '.join(missing)}")
