import bz2
import gzip
import io
import lzma
import zipfile
from datetime import datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow
import pytest
import xlsxwriter
import xlwt

from analysis import InputError, read_table
from driftbook.tables.pairing import pair
from driftbook.tables.reader import compressed, formats, layout, read_tables

MINUTE = timedelta(minutes=1)
CLEAN = """\
day,amount,count,city,zip,paid
2024-01-15,1234.5,1200,Zürich,01234,true
2024-02-03,20.75,3,"Leeds, West",20011,false
2024-03-28,-5600.1,45000,NA,00501,true
2024-04-01,,17,None,90210,false
"""
EXPECTED = {
    "day": [datetime(2024, *day) for day in [(1, 15), (2, 3), (3, 28), (4, 1)]],
    "amount": [1234.5, 20.75, -5600.1, None],
    "count": [1200, 3, 45000, 17],
    "city": ["Zürich", "Leeds, West", "NA", "None"],
    "zip": ["01234", "20011", "00501", "90210"],
    "paid": [True, False, True, False],
}
HEADER, BODY = CLEAN.split("\n", 1)
SPELLINGS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Orders by day\n\n" + CLEAN,
    "padded title": "Orders,,,,,\nExported,2024-05-01,,,,\n,,,,,\n" + CLEAN,
    "group names": "When,Money,,Place,,\n" + CLEAN,
    "units": f"{HEADER}\n,EUR,-,,,\n{BODY}",
    "empty rows": CLEAN.replace("true\n", "true\n\n  \n,,,,,\n"),
    "totals": CLEAN + "Total,-4344.85,46220,,,\n",
    "footnote": CLEAN + "\nSource: the sales ledger\n",
    "header twice": CLEAN.replace("2024-03", f"{HEADER}\n2024-03"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", ", ").replace(",  West", ", West"),
    "decomposed accent": CLEAN.replace("ü", "u\u0308"),
    "n/a": CLEAN.replace(",,17", ",n/a,17"),
    "spreadsheet error": CLEAN.replace(",,17", ",#DIV/0!,17"),
    "accountant": CLEAN.replace("1234.5", '"$1,234.50"').replace("-5600.1", '"($5,600.10)"'),
    "continental": """\
day;amount;count;city;zip;paid
15.01.2024;1.234,5;1.200;Zürich;01234;TRUE
03.02.2024;20,75;3;Leeds, West;20011;FALSE
28.03.2024;−5 600,1;45.000;NA;00501;TRUE
01.04.2024;;17;None;90210;FALSE
""",
    "american": """\
day\tamount\tcount\tcity\tzip\tpaid
1/15/24\t1,234.5\t1,200\tZürich\t01234\tTrue
2/3/24\t20.75\t3\tLeeds, West\t20011\tFalse
3/28/24\t-5,600.1\t45,000\tNA\t00501\tTrue
4/1/24\tNULL\t17\tNone\t90210\tFalse
""",
}


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def columns(*paths, **options):
    return [frame.to_dict(as_series=False) for frame in read_tables(paths, **options).frames]


def one_column(*cells, separator=";"):
    return f"x{separator}n\n" + "".join(f"{cell}{separator}7\n" for cell in cells)


def workbook(path, rows):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        sheet = book.add_worksheet("Data")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return path


@pytest.mark.slow
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_files_as_people_save_them_give_the_clean_table(save, spelling):
    assert columns(save(SPELLINGS[spelling])) == [EXPECTED]


def test_read_table_gives_pandas_types_and_says_what_it_left_out(save):
    table = read_table(save(SPELLINGS["totals"]))
    assert [dtype.kind for dtype in table.dtypes] == list("MfiOOb")
    assert table.attrs["notes"] == ["table.csv, line 6 is a row of totals and was left out."]
    assert list(read_table(save(CLEAN), columns=["ZIP", "day"])) == ["zip", "day"]


@pytest.mark.parametrize(
    ("ending", "pack"),
    [
        ("gz", gzip.compress),
        ("BZ2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda content: pyarrow.compress(content, "zstd", True)),
    ],
)
def test_compressed_files(save, ending, pack):
    path = save(pack(CLEAN.encode()), f"table.csv.{ending}")
    assert columns(path) == [EXPECTED]
    with pytest.raises(InputError, match="could not be unpacked"):
        read_table(save(path.read_bytes()[:-12], path.name))


def test_zip_of_one_file_and_a_name_like_a_pattern(tmp_path, save):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("table.csv", CLEAN)
    assert columns(tmp_path / "t.zip", save(CLEAN, "[1]*.csv")) == [EXPECTED, EXPECTED]


def test_parquet_and_excel_are_typed_like_csv(tmp_path, save):
    pl.DataFrame(EXPECTED).write_parquet(tmp_path / "t.parquet")
    rows = [["Orders"], [], list(EXPECTED), *zip(*EXPECTED.values(), strict=True)]
    paths = save(CLEAN), tmp_path / "t.parquet", workbook(tmp_path / "t.xlsx", rows)
    assert columns(*paths) == [EXPECTED] * 3


def test_times_of_day_agree_across_formats(tmp_path, save):
    times = [time(8, 30), time(17, 45)]
    pl.DataFrame({"x": times}).write_parquet(tmp_path / "t.parquet")
    sheet = workbook(tmp_path / "t.xlsx", [["x"], *zip(times)])
    paths = save("x\n08:30\n17:45\n"), tmp_path / "t.parquet", sheet
    assert columns(*paths) == [{"x": [8.5, 17.75]}] * 3


def open_document(path, rows, beyond=""):
    def cell(value):
        if value is None:
            return "<table:table-cell/>"
        kind, field, text = "float", "value", value
        if isinstance(value, datetime):
            kind, field, text = "date", "date-value", value.date()
        elif isinstance(value, bool):
            kind, field, text = "boolean", "boolean-value", str(value).lower()
        elif isinstance(value, timedelta):
            hours, minutes = divmod(value // MINUTE, 60)
            kind, field, text = "time", "time-value", f"PT{hours:02}H{minutes:02}M00S"
        elif isinstance(value, str):
            kind, field = "string", "string-value"
        return (
            f'<table:table-cell office:value-type="{kind}" office:{field}="{text}">'
            f"<text:p>{text}</text:p></table:table-cell>"
        )

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="A">{body}{beyond}</table:table>')
    return path


def test_every_accepted_workbook_format_is_typed_like_csv(tmp_path):
    rows = [list(EXPECTED), *zip(*EXPECTED.values(), strict=True)]
    old = xlwt.Workbook()
    sheet, day = old.add_sheet("Data"), xlwt.easyxf(num_format_str="dd/mm/yyyy")
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            sheet.write(i, j, value, *[day] * isinstance(value, datetime))
    old.save(tmp_path / "t.xls")
    paths = [open_document(tmp_path / "t.ods", rows), workbook(tmp_path / "t.xlsm", rows)]
    assert columns(tmp_path / "t.xls", *paths) == [EXPECTED] * 3


@pytest.mark.slow
@pytest.mark.parametrize("far", ["XFD1048576", "Z1048576", "XFD200"])
def test_a_stray_cell_is_refused_on_the_sheet_read_and_harmless_on_another(tmp_path, far):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        data, solver = book.add_worksheet("Data"), book.add_worksheet("Solver")
        data.write_column(0, 0, ["x", *range(20)])
        data.write_blank(far, None, book.add_format({"bold": True}))  # a format is not a value
        solver.write("A1", "x")
        solver.write(far, 1)
    assert len(read_table(tmp_path / "t.xlsx")) == 20
    with pytest.raises(InputError, match=r"Sheet 'Solver' .* stray cells"):
        read_table(tmp_path / "t.xlsx", sheet="Solver")


def test_a_stray_cell_in_an_opendocument_sheet_is_refused(tmp_path):
    gap = '<table:table-row table:number-rows-repeated="1048000"></table:table-row>'
    far = (
        '<table:table-row><table:table-cell table:number-columns-repeated="16000"/>'
        '<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )
    assert len(read_table(open_document(tmp_path / "t.ods", [["x"], [1]], gap))) == 1
    with pytest.raises(InputError, match="stray cells"):
        read_table(open_document(tmp_path / "t.ods", [["x"], [1]], gap + far))


def test_durations_agree_across_formats_and_spellings(tmp_path, save):
    spans = [90 * MINUTE, 1563 * MINUTE, 45 * MINUTE]
    pl.DataFrame({"x": spans}).write_parquet(tmp_path / "t.parquet")
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "x")
        sheet.write_column(1, 0, spans, book.add_format({"num_format": "[h]:mm"}))
    spellings = [
        map(str, spans),
        map(str, pd.to_timedelta(spans)),
        (span.isoformat() for span in pd.to_timedelta(spans)),
        ["1:30", "26:03", "0:45"],
        ["01:30:00", "1.02:03:00", "00:45:00"],
        ["1h 30m", "1d 2h 3m", "45m"],
        ["90 min", "1563 minutes", "2700 sec"],
    ]
    paths = [save(one_column(*cells), f"{i}.csv") for i, cells in enumerate(spellings)]
    paths += [tmp_path / "t.parquet", tmp_path / "t.xlsx"]
    paths.append(open_document(tmp_path / "t.ods", [["x"], *zip(spans)]))
    assert [read_table(path).x.tolist() for path in paths] == [[1.5, 26.05, 0.75]] * len(paths)
    [column] = pair(pd.DataFrame({"x": spans}), read_table(paths[0])).columns
    assert column.reference.tolist() == column.current.tolist()


def test_long_identifiers_keep_every_digit(tmp_path, save):
    ids = [123456789012345678 + i for i in range(30)]
    pl.DataFrame({"x": [*ids, None]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"x": ids}).cast(pl.Decimal(38, 0)).write_parquet(tmp_path / "b.parquet")
    lines = save("".join(f'{{"x": {number}}}\n' for number in [*ids, "null"]), "c.jsonl")
    paths = [tmp_path / "a.parquet", tmp_path / "b.parquet", lines]
    paths += [save(one_column(*ids, gap), f"gap{gap}.csv") for gap in ("", "pending")]
    for path in paths:
        assert list(map(int, read_table(path).x[:30])) == ids, path
    for kind in ("int64", "str"):
        accounts = pd.Series(ids[:3] * 10).astype(kind)
        assert len(pair(accounts, accounts).columns[0].categories) == 3


def test_two_digit_years_of_birth_are_in_the_past(save):
    rows = "25/12/55,25/12/55,25/12/35\n13/01/10,13/01/85,13/01/29\n13/01/05,13/01/05,13/01/05\n"
    table = read_table(save("dob,naissance,expires\n" + rows))
    years = [table[name].dt.year.tolist() for name in table]
    assert years == [[1955, 2010, 2005], [1955, 1985, 2005], [2035, 2029, 2005]]


def test_json_lines_are_typed_like_csv(save):
    as_written = {"dtype": {"zip": str}, "keep_default_na": False, "na_values": [""]}
    text = pd.read_csv(io.StringIO(CLEAN), **as_written).to_json(orient="records", lines=True)
    paths = [save(text, "a.jsonl"), save("\ufeff" + text.replace("\n", "\r\n"), "b.json")]
    paths += [save(gzip.compress(text.encode()), "c.ndjson.gz"), save(text, "export.txt")]
    assert columns(*paths) == [EXPECTED] * 4
    for bad, line in [(text[:-9], 4), ('{"a": 1}\n{"a": NaN}\n', 2), ('[\n{"a": 1}\n]', 1)]:
        with pytest.raises(InputError, match=f"line {line} is not one whole JSON record"):
            read_table(save(bad, "bad.json"))


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_folder_of_parts_is_one_table(tmp_path, kind):
    table = pl.DataFrame(EXPECTED)
    for number, rows in [(2, table[:1]), (9, table[:0]), (10, table[1:3]), (11, table[3:])]:
        folder = tmp_path / "parts" / f"shop=A%20{number // 11}"
        folder.mkdir(parents=True, exist_ok=True)
        getattr(rows, f"write_{kind}")(folder / f"part-{number}.{kind}")
    for name in ("_SUCCESS", ".part-2.csv", "README.md"):
        (tmp_path / "parts" / name).write_text("no data")
    assert columns(tmp_path / "parts") == [EXPECTED | {"shop": ["A 0"] * 3 + ["A 1"]}]


def test_parts_are_typed_together_and_faults_in_them_are_placed(tmp_path, save):
    save("x,code\n1.5,1.10\n2.5,1.20\n", "a.csv")
    save("CODE,x,new\nbeta,3,1\n", "b.csv")
    table = read_table(tmp_path, categorical=["code"])
    assert table.code.tolist() == ["1.10", "1.20", "beta"] and table.new.count() == 1
    save("x,code\n4.5,1\nabout 5,2\n", "c.csv")
    with pytest.raises(InputError, match=r"c\.csv, line 3: 'about 5'"):
        read_table(tmp_path)
    save("name,age\nx,1\n", "c.csv")
    with pytest.raises(InputError, match="not parts of one table"):
        read_table(tmp_path)
    save("", "a.parquet")
    with pytest.raises(InputError, match=r"both \.csv and \.parquet"):
        read_table(tmp_path)


def test_standard_input_and_named_encodings(save, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("cp1252"))))
    assert columns("-", encoding="cp1252") == [EXPECTED]
    assert columns(save(CLEAN.encode("utf-16")), encoding="UTF-16") == [EXPECTED]
    for encoding, message in [("ascii", "not ascii text"), ("klingon", "No encoding is named")]:
        with pytest.raises(InputError, match=message):
            read_table(save(CLEAN.encode("cp1252")), encoding=encoding)
    with pytest.raises(InputError, match="only one"):
        columns("-", "-")


def test_a_rare_spelling_of_dates_is_read_wherever_it_stands(save):
    days = pd.date_range("2020-01-01", periods=1000)
    cells = days.strftime("%d/%m/%Y").tolist()
    cells[1] = "2020-01-02"
    assert read_table(save("\n".join(["day", *cells]))).day.tolist() == days.tolist()


def test_a_cover_sheet_is_passed_over(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Read me").write_column(0, 0, ["Orders", "by day"])
        book.add_worksheet("Data").write_column(0, 0, ["x", *range(20)])
    table = read_table(tmp_path / "t.xlsx")
    assert list(table) == ["x"] and "'Data' was read" in table.attrs["notes"][0]
    assert list(read_table(tmp_path / "t.xlsx", sheet="Read me")) == ["Orders"]


def test_one_category_in_two_cases_is_kept_apart_with_a_note(save):
    table = read_table(save(one_column("Leeds", "LEEDS", "York")))
    assert table.x.nunique() == 3 and "differ only in case" in table.attrs["notes"][0]


def test_excel_keeps_every_digit_beside_a_missing_word(tmp_path):
    path = workbook(
        tmp_path / "t.xlsx", [["x", "y"], [1.234567890123e-12, 1], ["n/a", 2], [0.5, 3]]
    )
    assert columns(path)[0]["x"] == [1.234567890123e-12, None, 0.5]


def test_what_a_spreadsheet_did_to_one_file_is_undone(tmp_path, save):
    rows = [["Day ", "ZIP", "paid"], [45306, 1234, 1], [45325, 20011, 0]]
    _, other = columns(save(CLEAN), workbook(tmp_path / "t.xlsx", rows))
    assert other == {name: EXPECTED[name][:2] for name in ("day", "zip", "paid")}


def test_a_column_that_is_text_in_one_file_keeps_its_spelling_in_the_other(save):
    paths = save(one_column("1.10", "1.20", "1.10"), "a.csv"), save(one_column("1.10", "beta"))
    assert columns(*paths, categorical=["x"])[0]["x"] == ["1.10", "1.20", "1.10"]


def test_odd_cells_far_down_a_file_are_seen(save):
    rows = [f"{i + 0.25},{10000 + i}" for i in range(5000)]
    [table] = columns(save("\n".join(["x,code", *rows, '"1,000.5",01234', "pending,7"])))
    assert table["x"][-3:] == [4999.25, 1000.5, None]
    assert table["code"][-2:] == ["01234", "7"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["15%", "7,5%"], [0.15, 0.075]),
        (["12 kg", "3.5 kg"], [12, 3.5]),
        (["1'234.50", "12-"], [1234.5, -12]),
        (["12,34,567.5", "1"], [1234567.5, 1]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1,5", "2", "inf"], [1.5, 2, np.inf]),
        (["1e3", "2E-2"], [1000, 0.02]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["0", "1", "2", "3+"] * 9, ["0", "1", "2", "3+"] * 9),
        (["536365", "536366", "C536379"], ["536365", "536366", "C536379"]),
        (["18-24", "25-34"], ["18-24", "25-34"]),
        (["1.2.3", "1.10.0"], ["1.2.3", "1.10.0"]),
        (["15 Jan 2024", "3 February 2024"], EXPECTED["day"][:2]),
        (["Jan 15, 2024", "2024/02/03"], EXPECTED["day"][:2]),
        (["15-Jan-24", "03-Feb-24"], EXPECTED["day"][:2]),
        (["2024-01-15T02:00:00+02:00", "2024-02-03T00:00:00.000Z"], EXPECTED["day"][:2]),
        (["1/15/2024 12:00 AM", "2/3/2024 12:00 AM"], EXPECTED["day"][:2]),
        (["15-01-24", "03-02-24"], EXPECTED["day"][:2]),
        (["2024-04"], EXPECTED["day"][3:]),
        (["04.2024", "10.2024"], [datetime(2024, 4, 1), datetime(2024, 10, 1)]),
        (["10.2024", "11.2013"], [10.2024, 11.2013]),
        (["8:30", "23:45:00", "36:00:36", "-"], [8.5, 23.75, 36.01, None]),
        (["-1 day, 23:00:00", "-0:30", "0"], [-1, -0.5, 0]),
        (["5m", "12m"], [5, 12]),
        (["$1,234.00", "$-", "$ -", "($12.00)", "-"], [1234, 0, 0, -12, None]),
        (["1.234,50 €", "- €", "- €"], [1234.5, 0, 0]),
        (['" 1,234.00 "', '" -   "', '" (12.00)"'], [1234, 0, -12]),
        (['" -   "', "yes", "no", "maybe", "-"], ["-", "yes", "no", "maybe", "-"]),
        (["12:30 AM", "12:30 PM", "1:15:00 pm"], [0.5, 12.5, 13.25]),
    ],
)
def test_cell_spellings(save, cells, values):
    assert columns(save(one_column(*cells)))[0]["x"] == values


def test_ambiguous_numbers_are_asked_about_unless_something_settles_them(save):
    unclear = save(one_column("1.234", "2.345"))
    with pytest.raises(
        InputError, match=r"line 2: '1.234' in column 'x' .* 1.234 or 1234.*decimal"
    ):
        read_table(unclear)
    assert columns(unclear, decimal=",")[0]["x"] == [1234, 2345]
    assert columns(unclear, ignore=["x"])[0]["n"] == [7, 7]
    assert columns(unclear, save(one_column("0.5"), "b.csv"))[0]["x"] == [1.234, 2.345]
    assert columns(save("x;y\n1.234;0,5\n"))[0]["x"] == [1234]
    assert columns(save("x,y\n1.250,5\n2,7\n"))[0]["x"] == [1.25, 2]
    assert columns(save('x,y\n"1,250",5\n2,7\n'))[0]["x"] == [1250, 2]
    with pytest.raises(InputError, match="could be"):
        read_table(save(one_column("1,250", "2")))


def test_whole_numbers_stored_with_a_point_match_categories_in_the_other_file(save):
    paths = save(one_column(*["1.0", "2.0", ""] * 9), "a.csv"), save(one_column(*["1", "3+"] * 9))
    assert columns(*paths)[0]["x"][:3] == ["1", "2", None]


def test_ambiguous_dates_are_asked_about_only_when_they_are_wanted(save):
    unclear = save(one_column("01/02/2024", "03/04/2024"))
    with pytest.raises(InputError, match=r"line 2: '01/02/2024' .* 1 February or 2 January"):
        read_table(unclear)
    assert read_table(unclear, dates="month-first").x[0] == pd.Timestamp("2024-01-02")
    assert read_table(unclear, columns=["n"]).shape == (2, 1)
    settled = read_tables([unclear, save(one_column("25/04/2024"), "b.csv")])
    assert settled.frames[0]["x"][0] == datetime(2024, 2, 1) and not settled.unclear_dates


def test_a_number_with_words_is_asked_about(save):
    path = save(one_column("1.5", "2.5", "<0.1", "3.5"))
    with pytest.raises(InputError, match=r"line 4: '<0.1' in column 'x' is not a number"):
        read_table(path)
    assert columns(path, numeric=["x"])[0]["x"] == [1.5, 2.5, None, 3.5]


def test_different_units_are_refused(save):
    with pytest.raises(InputError, match="'kg' in one file and 'lb' in the other"):
        columns(save(one_column("12 kg", "3 kg")), save(one_column("26 lb"), "b.csv"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("a,b\n", "header but no rows"),
        ("a,b,A \n1,2,3\n", "columns 1 and 3 are both called"),
        ("1.5,2\n3.5,4\n", "no header"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells, but the header has 2"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "line 4 has 2 cells"),
        ('a,b,c\n1,2,3\n4,"x,6\n7,8,9\n', "line 3 has 2 cells"),
        ('a,b\n"two\nlines",1.5\nx,2.5\ny,about 3\n', "line 5: 'about 3'"),
        ("a,b\n1,caf\xe9\n".encode("latin-1"), "not UTF-8"),
        (("a,b\n" + "1,x\n" * 300_000 + "1,caf\xe9\n").encode("latin-1"), "not UTF-8"),
        ("a,b\n1,2\n".encode("utf-16"), "not UTF-8"),
        (b"PAR1 and no more", "not a readable Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_bad_files_get_one_line(save, content, message):
    with pytest.raises(InputError, match=message) as error:
        read_table(save(content))
    assert "\n" not in str(error.value)


def test_missing_files_empty_folders_and_broken_workbooks(tmp_path, save):
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="a folder with no"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="not in a supported format"):
        read_table(save(CLEAN, "t.xlsb"))
    with pytest.raises(InputError, match="not a readable workbook"):
        read_table(save(CLEAN, "t.xlsx"))


def test_stray_quotation_marks_lose_no_rows(save):
    [table] = columns(save('n,part\n1,5" pipe\n2,elbow\n3,7" pipe\n'))
    assert table["part"] == ['5" pipe', "elbow", '7" pipe']


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("0,1,2\n0.5,1.5,2.5\n", ["0", "1", "2"], 1),
        (",a,b\n0,1.5,x\n1,2.5,y\n", ["(column 1)", "a", "b"], 2),
        ("area,2023,2024\nnorth,1,2\nsouth,3,5\n", ["area", "2023", "2024"], 2),
        ("Source,ledger\n\na,b\n1,2\n3,5\n", ["a", "b"], 2),
        ("a,b\nx,\ny,\nz,2\nw,3\nv,4\n", ["a", "b"], 5),
        ("a,b\nx,y\nz,w\n", ["a", "b"], 2),
        ("a,b\n1,\n,\n,2\n3,4\n", ["a", "b"], 4),
        ("a\n1,5\n2,25\n3\n", ["a"], 3),
        ("a,2023-01,2023-02\nx,1,2\ny,3,5\n", ["a", "2023-01", "2023-02"], 2),
        ("a\n1\n\n3\n\n", ["a"], 3),
        ("*,^a$\n1,2\n", ["(*)", "(^a$)"], 1),
    ],
)
def test_header_is_found(save, content, names, rows):
    table = read_table(save(content))
    assert (list(table), len(table)) == (names, rows)


@pytest.mark.parametrize(
    ("module", "limit", "pack"),
    [
        (formats, "MAX_BYTES", bytes),
        (layout, "MAX_COLUMNS", bytes),
        (layout, "MAX_CELLS", bytes),
        (compressed, "MAX_UNPACKED", gzip.compress),
    ],
)
def test_limits(save, monkeypatch, module, limit, pack):
    monkeypatch.setattr(module, limit, 5)
    with pytest.raises(InputError, match="limit"):
        read_table(save(pack(CLEAN.encode()), "t.csv" if pack is bytes else "t.csv.gz"))


@pytest.mark.parametrize("seed", range(8))
def test_random_tables_survive_any_dialect(tmp_path, seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(5, 300))
    table = pd.DataFrame(
        {
            "real": rng.normal(size=rows) * 10.0 ** rng.integers(-8, 9, rows),
            "gaps": np.where(rng.random(rows) < 0.3, np.nan, rng.random(rows)),
            "whole": rng.integers(-(10**6), 10**6, rows),
            "words": rng.choice(["a;b", 'say "hi"', "x,y", "two\nlines", "=1+1", "NA"], rows),
        }
    )
    separator, decimal = [(",", "."), (";", ","), ("\t", "."), ("|", ",")][seed % 4]
    table.to_csv(tmp_path / "t.csv", sep=separator, decimal=decimal, index=False)
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.csv"), table, check_exact=True)
