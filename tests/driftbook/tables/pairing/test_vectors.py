"""A column of vectors, from frames and from files."""

import numpy as np
import pandas as pd
import pytest

from analysis import compare, detect
from driftbook.api.file_comparison import compare_files
from driftbook.api.tracking import track

TOPICS = np.random.default_rng(0).normal(size=(6, 64))


def embedded(rows, rng, weights=(1, 1, 1, 1, 1, 0)):
    topics = rng.choice(6, rows, p=np.divide(weights, sum(weights)))
    return pd.DataFrame({"embedding": list(TOPICS[topics] + rng.normal(size=(rows, 64)))})


@pytest.mark.slow
def test_false_alarms_and_power():
    rng = np.random.default_rng(1)
    quiet = [detect(embedded(150, rng), embedded(150, rng)).drift for _ in range(60)]
    shifted = (embedded(150, rng, (1, 1, 1, 1, 1, 1)) for _ in range(10))
    assert sum(quiet) <= 7
    assert sum(detect(embedded(150, rng), new).drift for new in shifted) >= 9  # 99% on 150 others


@pytest.mark.slow
def test_a_new_topic_is_drift_and_no_fault_but_lost_vectors_are():
    rng = np.random.default_rng(2)
    old, new = embedded(800, rng), embedded(800, rng, (1, 1, 1, 1, 1, 2))
    result = compare(old, new)
    assert result.level == "significant" and not result.broken and not result.set_aside
    gaps = embedded(800, rng)
    gaps.loc[:300, "embedding"] = None
    assert "embedding" in compare(old, gaps).broken


def test_vectors_of_another_length_are_broken_and_lists_of_codes_are_set_aside():
    rng = np.random.default_rng(3)
    old = embedded(300, rng).assign(x=rng.normal(size=300), codes=[[1, 2]] * 300)
    new = old.assign(embedding=[v[:16] for v in old.embedding], x=rng.normal(size=300))
    result = compare(old, new)
    assert list(result.broken) == ["embedding"] and "codes" in result.set_aside


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_files_give_the_frames_answer_and_can_be_tracked(tmp_path, suffix):
    rng, paths = np.random.default_rng(4), [str(tmp_path / f"{name}.{suffix}") for name in "ab"]
    sides = embedded(400, rng), embedded(400, rng, (1, 1, 1, 1, 1, 2))
    for at, (side, path) in enumerate(zip(sides, paths, strict=True)):
        side = side.assign(week=np.arange(400) // 50 + 8 * at, x=rng.normal(size=400))
        side.to_parquet(path) if suffix == "parquet" else side.to_json(
            path, orient="records", lines=True
        )
    assert [c.column for c in compare_files(paths, independent=True).changed] == ["embedding"]
    assert len(track(paths).periods) == 16


def test_quoted_numbers_are_vectors_too_and_lists_of_words_are_not(tmp_path):
    rng, paths = np.random.default_rng(4), [str(tmp_path / f"{name}.jsonl") for name in "ab"]
    for side, path in zip((embedded(400, rng), embedded(400, rng, [1] * 6)), paths, strict=True):
        side = side.map(lambda vector: vector.astype(str)).assign(tags=[["a", "1.5"]] * 400)
        side.to_json(path, orient="records", lines=True)
    result = compare_files(paths)
    assert [c.column for c in result.changed] == ["embedding"]
    assert "'tags' holds lists" in str(result.notes)
