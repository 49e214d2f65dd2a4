"""What the monitor says of faults and changes, and that saving it changes nothing."""

import json
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis import InputError, Monitor
from analysis.simulation.streams import unchanged


def stream(rows=4000):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "at": pd.date_range("2024-01-01", periods=rows, freq="min"),
            "level": 20 + unchanged("autocorrelated", rows)[:, 0],
            "load": rng.lognormal(size=rows),
            "town": rng.choice(["Leeds", "York", "Hull"], rows),
        }
    )


def alarms(rows, **options):
    return [look for look in Monitor(200, **options).update(rows) if look.alarm]


@pytest.mark.slow
@pytest.mark.parametrize("step", [None, 50])
@pytest.mark.parametrize(
    ("column", "spoil"),
    [
        ("level", lambda values: values * 0 - 999),
        ("load", lambda values: values * 100),
        ("town", lambda values: values.str.upper()),
        ("at", lambda values: values.mask(values.index % 2 == 0)),
    ],
)
def test_a_fault_raises_one_alarm_and_is_reported_while_it_lasts(column, spoil, step):
    rows = stream()
    rows.loc[2000:2999, column] = spoil(rows.loc[2000:2999, column])
    monitor = Monitor(200, step=step)
    [alarm] = [look for look in monitor.update(rows) if look.alarm]
    assert (alarm.column, alarm.action, 2000 < alarm.row <= 2200) == (column, "check-data", True)
    actions = monitor.log.set_index("row").action
    assert set(actions.loc[2200:3000]) == {"check-data"} and set(actions.loc[3200:]) == {"nothing"}


def test_rows_sent_twice_are_named():
    rows = stream()
    [alarm] = alarms(pd.concat([rows[:3000], rows[3000:].loc[np.arange(3000, 3500).repeat(2)]]))
    assert alarm.column == "(rows)" and "duplicates" in alarm.finding


def test_a_change_in_the_mix_of_categories():
    rows = stream()
    rows.loc[(rows.index >= 3000) & (rows.index % 3 > 0), "town"] = "Hull"
    assert [(look.row, look.column, look.action) for look in alarms(rows)] == [
        (3200, "town", "retrain")
    ]


@pytest.mark.slow
@pytest.mark.parametrize("step", [None, 40])
@pytest.mark.parametrize("at", [3000, 3060, 3130, 3170, 3190])
def test_one_change_gives_one_alarm_wherever_it_falls(at, step):
    values = unchanged("normal", 6000) + 10
    values[at:] += 3
    assert [look.action for look in alarms(values, step=step)] == ["retrain"]


def test_a_second_change_soon_after_gets_its_own():
    values = unchanged("normal", 6000) + 10
    values[3000:] += 2
    values[3600:] += 2
    assert [look.row for look in alarms(values)] == [3200, 3800]


@pytest.mark.parametrize("at", [3000, 3100])
def test_single_precision_is_no_change(at):
    rates = np.random.default_rng(0).choice([0.1, 1 / 3, 0.2, 0.7], 5000)
    plain = Monitor(200).update(rates)
    rates[at:] = rates[at:].astype("float32")
    looks = Monitor(200).update(rates)
    assert not any(look.alarm for look in looks)
    assert [look.score for look in looks] == pytest.approx([look.score for look in plain])


def faulty():
    rows = stream()
    rows.loc[2000:2999, "load"] = 0
    return rows


@pytest.mark.slow
@pytest.mark.parametrize("stop", [0, 1, 1234, 2450])
def test_a_saved_monitor_goes_on_as_if_it_had_never_stopped(stop, tmp_path):
    rows, whole, first = faulty(), Monitor(200, step=100), Monitor(200, step=100)
    whole.update(rows)
    first.update(rows[:stop])
    first.save(tmp_path / "monitor")
    resumed = Monitor.load(tmp_path / "monitor")
    resumed.update(rows[stop:])
    pd.testing.assert_frame_equal(resumed.log, whole.log)


def test_the_first_format_still_opens():
    monitor = Monitor.load(Path(__file__).parents[2] / "samples" / "monitor-1.npz")
    looks = monitor.update(faulty()[1620:])
    assert (2040, "load") in [(look.row, look.column) for look in looks if look.alarm]


def test_a_saved_monitor_is_private_and_any_changed_byte_is_harmless_or_refused(tmp_path):
    path, monitor = tmp_path / "monitor.npz", Monitor(50)
    monitor.update(np.random.default_rng(0).normal(size=120))
    monitor.save(path)
    assert os.name != "posix" or path.stat().st_mode & 0o777 == 0o600
    saved = path.read_bytes()
    for place in range(0, len(saved), 17):
        path.write_bytes(saved[:place] + bytes([saved[place] ^ 0x55]) + saved[place + 1 :])
        with suppress(InputError):
            assert Monitor.load(path).rows == 120


def test_damaged_and_newer_files_are_refused(tmp_path):
    path = tmp_path / "monitor.npz"
    Monitor(50).save(path)
    saved, arrays = path.read_bytes(), dict(np.load(path))
    for damaged in b"", b"text", saved[:-40]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            Monitor.load(path)
    about = json.loads(arrays["about"].tobytes()) | {"version": 2}
    np.savez(path, **arrays | {"about": np.frombuffer(json.dumps(about).encode(), np.uint8)})
    with pytest.raises(InputError, match="newer"):
        Monitor.load(path)
