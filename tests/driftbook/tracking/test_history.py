import os
import signal
import sqlite3
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from shutil import copy
from threading import Timer

import numpy as np
import pandas as pd
import pytest

from analysis import InputError, track
from driftbook import parallel
from driftbook.tables.reader import pieces
from driftbook.tracking import reading

SAMPLES = Path(__file__).parents[2] / "samples"
ROLES = {"every": "week", "target": "left", "score": "risk"}


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.findings, second.findings)
    pd.testing.assert_frame_equal(first.periods, second.periods)


@pytest.mark.slow
@pytest.mark.parametrize("rows", [280, 410])
def test_runs_one_after_another_give_the_findings_of_one_run(shop, history, rows):
    shop["day"] += pd.to_timedelta(pd.RangeIndex(len(shop)) % 40 / 2, "h")
    shop.loc[9:, "age"] += 8
    shop.loc[[15, 16], "price"] *= 100
    for start in range(0, len(shop), rows):
        result = track(shop.iloc[start : start + rows], history=history, **ROLES)
    assert_same(result, track(shop, **ROLES))
    assert_same(result, track(None, history=history))
    assert len(result.findings) >= 6


@pytest.mark.slow
def test_a_period_can_be_replaced_and_late_rows_added(shop, history):
    broken = shop.copy()
    broken.loc[12, "price"] = 0
    late = shop.loc[14].iloc[::40]
    track(broken[~broken.age.isin(late.age) | (broken.index != 14)], history=history, **ROLES)
    track(shop.loc[12], history=history, replace=True)
    for _ in "ab":
        result = track(shop.loc[14][shop.age[14].isin(late.age)], history=history, append=True)
    assert_same(result, track(shop, **ROLES))


def test_a_few_late_rows_never_wipe_out_their_day(shop, history):
    track(shop.loc[:18], history=history)
    late = pd.concat([shop.loc[18].tail(3).assign(age=33.33), shop.loc[19]])
    with pytest.raises(InputError, match="overlap"):
        track(late, history=history)
    assert track(late, history=history, append=True).periods.rows.tolist()[-2:] == [283, 280]


def test_outcomes_may_all_come_later(shop, history):
    track(shop.drop(columns="left"), history=history, **ROLES)
    assert track(shop.loc[3], history=history).periods.auc.notna().tolist().index(True) == 3


def test_columns_may_come_and_go(shop, history):
    track(shop.loc[:9].drop(columns="town"), history=history, every="week")
    result = track(shop.loc[10:].drop(columns="age").rename(columns=str.upper), history=history)
    assert result.changes[["column", "fault"]].to_numpy().tolist() == [["age", "is empty"]]


def test_the_file_holds_no_private_text(shop, history):
    names = [f"secret{row % 50}@example.org" for row in range(len(shop))]
    track(shop.assign(contact=names, surname=shop.town + "son"), history=history)
    with closing(sqlite3.connect(history)) as file:
        rows = [
            row for t in ("about", "slots", "periods") for row in file.execute(f"SELECT * FROM {t}")
        ]
    stored = b"".join(zlib.decompress(cell) for _, *cells in rows for cell in cells if cell)
    assert b"Leeds" in stored and b"secret" not in stored and b"Leedsson" not in stored


def test_damaged_foreign_and_newer_files_are_left_alone(shop, history):
    track(shop, history=history)
    sound, half = history.read_bytes(), history.stat().st_size // 2
    newer = sound[:63] + b"\x09" + sound[64:]
    foreign = sound[:68] + b"Else" + sound[72:]
    for content in (
        b"day,x\n",
        sound[:half],
        sound[:half] + bytes(len(sound) - half),
        foreign,
        newer,
    ):
        history.write_bytes(content)
        with pytest.raises(InputError, match="newer" if content is newer else "unchanged"):
            track(shop.loc[19], history=history)
        assert history.read_bytes() == content


DYING = """
import os, resource, signal, sys, analysis
if sys.argv[3] == "full":
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(sys.argv[2]) + 5000,) * 2)
stage = lambda name: sys.argv[3] == "killed" and name.startswith("Judging") and os._exit(9)
analysis.track(sys.argv[1], history=sys.argv[2], stage=stage)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
@pytest.mark.parametrize("how", ["killed", "full"])
def test_a_kill_or_a_full_disk_loses_nothing(shop, history, tmp_path, how):
    before = track(shop.loc[:9], history=history)
    shop.loc[10:].to_parquet(tmp_path / "new.parquet", index=False)
    command = [sys.executable, "-c", DYING, tmp_path / "new.parquet", history, how]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 9 if how == "killed" else "It is unchanged" in done.stderr
    assert_same(before, track(None, history=history))


@pytest.mark.slow
def test_two_runs_at_once_lose_nothing(shop, history):
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(
                lambda part: track(part, history=history, **ROLES), [shop.loc[:9], shop.loc[10:]]
            )
        )
    assert_same(track(None, history=history), track(shop, **ROLES))


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 2])
def test_every_format_still_opens(shop, history, version):
    copy(SAMPLES / f"history-{version}.sqlite", history)
    assert_same(track(shop.loc[2:], history=history), track(shop, **ROLES))


@pytest.mark.slow
@pytest.mark.parametrize("form", ["parquet", "csv", "jsonl", "folder", "files"])
def test_files_read_in_pieces_give_the_frames_result(shop, tmp_path, monkeypatch, form):
    monkeypatch.setattr(pieces, "MOST_CELLS", 7000)
    monkeypatch.setattr(pieces, "MOST_BYTES", 50_000)
    shop.loc[15, "price"] *= 100
    shop["remark"] = [f'a "b"\n{row}' for row in range(len(shop))]
    path = tmp_path / f"shop.{form}"
    if form == "files":
        path = [tmp_path / f"{week}.csv" for week in range(20)]
        for week, each in enumerate(path):
            shop.loc[week].to_csv(each, index=False, sep=";", decimal=",")
    elif form == "jsonl":
        shop.to_json(path, orient="records", lines=True, date_format="iso")
    elif form == "csv":
        path.write_text("A title\n\n" + shop.to_csv(index=False))
    else:
        shop.to_parquet(path, index=False, partition_cols=["town"] if form == "folder" else None)
    assert len(pieces.pieces_of(path if form == "files" else [path])) > 2
    assert_same(track(path, **ROLES), track(shop, **ROLES))


@pytest.mark.slow
def test_two_dask_workers_give_the_same(shop, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(pieces, "MOST_CELLS", 7000)
    shop.loc[15, "price"] *= 100
    shop.to_parquet(path := tmp_path / "shop.parquet", index=False)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        assert_same(track(path, scheduler=cluster.scheduler_address), track(path))


@pytest.mark.slow
@pytest.mark.parametrize("resent", [slice(None), slice(1, None)])
@pytest.mark.parametrize("version", [1, 2])
def test_every_format_knows_its_rows_again(shop, history, resent, version):
    copy(SAMPLES / f"history-{version}.sqlite", history)
    with pytest.raises(InputError, match="overlap"):
        track(shop.loc[1].assign(age=shop.age[1] + 1), history=history)
    assert_same(track(shop.loc[resent], history=history), track(shop, **ROLES))


@pytest.mark.slow
def test_any_changed_byte_is_harmless_or_a_clear_error(shop, history):
    track(shop.loc[:3], history=history, **ROLES)
    sound, rng, refused = history.read_bytes(), np.random.default_rng(0), 0
    for place in [*range(16, 130, 9), *rng.integers(len(sound), size=25), *range(3900, 4096, 14)]:
        history.write_bytes(sound[:place] + bytes([sound[place] ^ 0x55]) + sound[place + 1 :])
        try:
            assert track(shop.loc[4], history=history).periods.rows.sum() == 5 * 280
        except InputError:
            refused += 1
    assert refused > 20


@pytest.mark.slow
@pytest.mark.parametrize("table", ["about", "slots", "periods"])
@pytest.mark.parametrize("record", [b"{", b"[1]", b"{}", b"null"])
def test_a_record_of_the_wrong_shape_is_damage(shop, history, table, record):
    track(shop.loc[:1], history=history)
    with closing(sqlite3.connect(history)) as file, file:
        file.execute(f"UPDATE {table} SET record = ?", [zlib.compress(record)])
    with pytest.raises(InputError, match="damaged"):
        track(shop.loc[2], history=history)


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_new_history_is_private_and_an_old_one_keeps_its_mode(shop, history):
    track(shop.loc[0], history=history)
    assert history.stat().st_mode & 0o777 == 0o600
    history.chmod(0o640)
    track(shop.loc[1], history=history)
    assert history.stat().st_mode & 0o777 == 0o640


def test_a_read_only_history_can_be_reported_on(shop, history, monkeypatch):
    before, content = track(shop, history=history), history.read_bytes()
    history.chmod(0o400)
    monkeypatch.setattr(os, "access", lambda *_: False)  # which never holds for root
    assert_same(before, track(None, history=history))
    assert "read-only" in track(None, history=history, every="month").notes[-1]
    assert history.read_bytes() == content


@pytest.mark.parametrize("mistake", [{"time": "town"}, {"ignore": "twon"}, {"every": "decade"}])
def test_a_failed_first_run_leaves_no_file(shop, history, mistake):
    with pytest.raises(InputError):
        track(shop, history=history, **mistake)
    assert not list(history.parent.iterdir())


def test_an_empty_name_is_no_history(shop):
    with pytest.raises(InputError, match="name is empty"):
        track(shop, history="")


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_ends_a_wait_for_the_lock(shop, history):
    track(shop.loc[0], history=history)
    interrupt = Timer(0.5, os.kill, [os.getpid(), signal.SIGUSR1])
    usual = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with closing(sqlite3.connect(history, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        interrupt.start()
        with pytest.raises(KeyboardInterrupt):
            track(shop.loc[1], history=history)
    signal.signal(signal.SIGUSR1, usual)


def test_a_cluster_with_no_workers_is_an_error(shop, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(reading, "MOST_CELLS", 7000)
    monkeypatch.setattr(parallel, "WORKERS_WAIT", 0.2)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, **options) as cluster,
        pytest.raises(InputError, match="no workers"),
    ):
        track(shop, scheduler=cluster.scheduler_address)
