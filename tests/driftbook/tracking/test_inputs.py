"""What is passed in gives the plain table's result."""

import numpy as np
import pandas as pd
import pytest

from analysis import InputError, Monitor, compare, read_table, track
from driftbook.api.file_comparison import compare_files
from driftbook.tables.reader import pieces, read_tables


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.periods, second.periods)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["day", None])
def test_a_date_index_is_the_time(shop, name, tmp_path):
    indexed = shop.set_index("day").rename_axis(name)
    indexed.to_parquet(tmp_path / "a.parquet")
    assert_same(track(tmp_path / "a.parquet"), track(shop))
    indexed["due"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(5600), "h")
    assert track(indexed).periods.period.equals(track(shop).periods.period)
    assert compare(indexed[:-280], indexed[-280:]).past == "19 earlier weeks"


def test_an_unknown_keyword_is_a_type_error(shop):
    with pytest.raises(TypeError, match="traget"):
        track(shop, traget="left")


@pytest.mark.slow
@pytest.mark.parametrize("zone", ["Europe/London", "America/Los_Angeles", "Asia/Kolkata"])
@pytest.mark.parametrize("form", ["frame", "text", "csv", "parquet"])
def test_times_with_a_zone_are_cut_into_local_days(shop, tmp_path, zone, form):
    shop = shop.loc[9:13]  # over both changes of the clocks
    table = shop.assign(day=shop.day.dt.tz_localize(zone))
    source = table.astype({"day": "str"}) if form == "text" else table
    if form in ("csv", "parquet"):
        getattr(table, f"to_{form}")(source := tmp_path / f"a.{form}", index=False)
        assert read_table(source).day[0] == table.day.iloc[0].tz_convert(None)
    assert_same(track(source, every="day"), track(shop, every="day"))


@pytest.mark.slow
@pytest.mark.parametrize("start", ["2024-03-27", "2024-10-23"])
@pytest.mark.parametrize("zone_kept", [True, False])
def test_a_change_of_clocks_is_no_missing_hour(start, zone_kept):
    times = pd.date_range(start, periods=6 * 24 * 12, freq="5min", tz="Europe/London")
    table = pd.DataFrame({"at": times if zone_kept else times.tz_localize(None)})
    table["x"] = np.random.default_rng(0).normal(size=len(table))
    assert not track(table, every="hour").periods.broken.any()
    assert track(table.drop(index=range(612, 624)), every="hour").periods.broken.sum() == 1


def test_the_same_moments_in_two_zones_are_no_shifted_clock(stamped, tmp_path):
    table = stamped.assign(day=stamped.day.dt.tz_localize("UTC"))[stamped.day.dt.hour < 8]
    old, new = table.loc[:15], table.loc[16:]
    new = new.assign(day=new.day.dt.tz_convert("Asia/Tokyo"))
    old.to_csv(tmp_path / "a.csv", index=False)
    new.to_csv(tmp_path / "b.csv", index=False)
    assert not compare(old, new).broken
    assert not compare_files([tmp_path / "a.csv", tmp_path / "b.csv"]).broken


@pytest.mark.slow
@pytest.mark.parametrize("reverse", [False, True])
def test_a_files_spellings_are_settled_once(shop, tmp_path, monkeypatch, reverse):
    monkeypatch.setattr(pieces, "MOST_BYTES", 3000)
    table = shop.loc[:7, ["day", "town"]].assign(
        price=[f"1.{n}" for n in np.random.default_rng(0).integers(100, 999, 2240)]
    )
    table.iloc[1000, 2] = "1.234,5"
    table.iloc[:: -1 if reverse else 1].to_csv(
        tmp_path / "a.csv", index=False, date_format="%d/%m/%Y"
    )
    streamed, whole = (
        track(each, every="week") for each in (tmp_path / "a.csv", read_table(tmp_path / "a.csv"))
    )
    assert_same(streamed, whole)
    assert streamed.records[-1]["readings"] == whole.records[-1]["readings"] != {}


def test_a_file_that_changes_its_order_of_dates_is_refused(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "MOST_BYTES", 20_000)
    days = [shop.day.dt.strftime(form) for form in ("%d/%m/%Y", "%m/%d/%Y")]
    shop.assign(day=np.where(shop.index < 10, *days)).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match=r"two ways|not a date like"):
        track(tmp_path / "a.csv")


@pytest.mark.slow
def test_linked_subfolders_are_read_once(shop, tmp_path):
    folder, elsewhere = tmp_path / "data", tmp_path / "elsewhere"
    for place, part in ((folder / "a", shop.loc[:9]), (elsewhere, shop.loc[10:])):
        place.mkdir(parents=True)
        part.to_csv(place / "part.csv", index=False)
    for name, target in {"b": elsewhere, "latest": folder / "a", "loop": folder}.items():
        (folder / name).symlink_to(target)
    assert len(read_table(folder)) == len(shop)
    assert_same(track([folder, folder / "a" / "part.csv"]), track(shop))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_one_files_encoding_leaves_the_other_alone(tmp_path, encoding):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for path, own in zip(paths, (encoding, "utf-8"), strict=True):
        path.write_text("town,x\nKöln,1\nNîmes,2\n", own)
    first, second = read_tables(paths, encoding=encoding).frames
    assert first["town"].to_list() == second["town"].to_list() == ["Köln", "Nîmes"]


@pytest.mark.slow
@pytest.mark.parametrize("kept_as", ["float16", "float64"])
@pytest.mark.parametrize(
    "values", [[0.1, 0.2, 0.3, 0.7], [4.99, 9.99, 19.99, 49.99], np.arange(2000) / 100]
)
def test_half_precision_is_not_drift(shop, values, kept_as):
    shop = shop[["day", "age"]].assign(rate=np.random.default_rng(0).choice(values, 5600))
    old, new = shop.loc[:17], shop.loc[18:].astype({"rate": "float16"}).astype({"rate": kept_as})
    result = compare(old, new)
    assert not (result.changed or result.broken or result.unusual)
    assert "rate" not in set(track(pd.concat([old, new])).findings.column)
    monitor = Monitor(short=280, long=1400)
    for part in (old, new):
        monitor.update(part[["rate"]])
    assert not any(look.alarm for look in monitor.looks)


def embedded(shop, sizes):
    rng = np.random.default_rng(0)
    return shop[["day", "age"]].assign(vector=[rng.normal(size=size) for size in sizes])


@pytest.mark.slow
@pytest.mark.parametrize("size", [15, 17, 24])
def test_vectors_of_a_new_length_are_broken(shop, size):
    table = embedded(shop, np.where(shop.index < 19, 16, size))
    assert "vector" in compare(table.loc[:18], table.loc[19]).broken
    assert track(table).verdict.endswith("is broken in vector.")


def test_one_odd_vector_hides_nothing(shop):
    table = embedded(shop, [16] * 5599 + [3])
    new = table.loc[19].assign(vector=table.vector[19] + 1)
    result = compare(table.loc[:18], new)
    assert [each.column for each in result.changed] == ["vector"] and not result.broken
