import hashlib
import io
import json
import os
import re
import socket
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from analysis import datasets
from analysis.datasets import SOURCES, downloads, loading, sources
from analysis.datasets.released import parse_released
from analysis.datasets.sources import NoNetwork, Source, SourceCorrupt, SourceUnavailable
from analysis.paths import DATA, ROOT
from driftbook.publishing import book, chapters

TEXT = "a,label\n1.5,x\n2.5,y\n3.5,x\n"
ON_KAGGLE = [
    {"competitionName": "contest"},
    {"ownerSlug": "justinas", "datasetSlug": "housing-in-london"},
]


class Upstream(SimpleHTTPRequestHandler):
    """Serves a folder, and answers Kaggle's client, which reaches it as a proxy."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        file = asked.pop("fileName", None)
        if self.path.endswith("GetDatasetMetadata") and asked in ON_KAGGLE:
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(b"{}")
        elif file and asked in ON_KAGGLE:
            self.send_response(302)
            self.send_header("Location", f"http://127.0.0.1:{self.server.server_port}/{file}.zip")
            self.end_headers()
        else:
            self.send_error(403)

    def translate_path(self, path):
        return super().translate_path(re.sub(r"^http://[^/]+", "", path))


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """A registered source, an empty mirror and cache, and a loopback upstream."""
    mirror, cache, served = (tmp_path / name for name in ("mirror", "cache", "served"))
    (served / "toy").mkdir(parents=True)
    (served / "toy/toy.csv").write_text(TEXT)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Upstream, directory=served))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    home = f"http://127.0.0.1:{server.server_port}"
    source = Source(
        "toy", "Toy", "benchmark", "", "", "its page", ["toy/toy.csv"], [3, 2], target="label"
    )
    digest = datasets.read(source, served)[1]
    source = replace(source, digest=digest, files=["toy/toy.csv.gz"], url=f"{home}/toy/toy.csv")
    for module in (sources, loading):
        monkeypatch.setattr(module, "cache_folder", lambda: cache)
    monkeypatch.setenv("DRIFTBOOK_DATA", str(mirror))
    monkeypatch.delenv("DRIFTBOOK_OFFLINE")

    def register(**changes):
        monkeypatch.setitem(SOURCES, "toy", replace(source, **changes))

    register()
    yield SimpleNamespace(mirror=mirror, cache=cache, served=served, home=home, register=register)
    server.shutdown()
    server.server_close()


def put(root, text):
    (root / "toy").mkdir(parents=True, exist_ok=True)
    pd.read_csv(io.StringIO(text)).to_csv(root / "toy/toy.csv.gz", index=False)


def test_a_download_is_cached_and_the_mirror_comes_first(toy):
    assert sorted(datasets.load("toy")["a"]) == [1.5, 2.5, 3.5]
    (toy.served / "toy/toy.csv").unlink()
    assert sources.locate("toy") == toy.cache
    put(toy.mirror, TEXT)
    assert sources.locate("toy") == toy.mirror


def test_an_archive_is_unpacked(toy):
    with ZipFile(toy.served / "toy.zip", "w") as archive:
        archive.writestr("folder/any.csv", TEXT)
    toy.register(url=f"{toy.home}/toy.zip")
    assert len(datasets.load("toy")) == 3


@pytest.mark.parametrize(
    "served", [None, TEXT[:-6], TEXT.replace("2.5", "2.6"), "<html>Log in</html>"]
)
def test_a_bad_download_leaves_nothing_and_says_what_to_do(toy, served):
    file = toy.served / "toy/toy.csv"
    file.unlink() if served is None else file.write_text(served)
    with pytest.raises(SourceUnavailable, match=r"its page.*toy/toy\.csv\.gz"):
        datasets.load("toy")
    assert not list(toy.cache.iterdir())


def test_offline_means_no_download(toy, monkeypatch):
    monkeypatch.setenv("DRIFTBOOK_OFFLINE", "1")
    with pytest.raises(SourceUnavailable, match="downloads are off"):
        datasets.load("toy")


def test_a_copy_is_judged_by_its_values(toy):
    put(toy.mirror, "label,A\nX,3.50\nX,1.5\nY,2.5\n")
    order = datasets.load("toy")["A"].tolist()
    put(toy.mirror, TEXT)
    assert datasets.load("toy")["a"].tolist() == order
    put(toy.mirror, TEXT.replace("y", "x"))
    with pytest.raises(SourceCorrupt, match="expected values"):
        datasets.load("toy")
    (toy.mirror / "toy/toy.csv.gz").write_bytes(b"not gzip")
    with pytest.raises(SourceCorrupt, match="its page"):
        datasets.load("toy")


@pytest.fixture
def kaggle(toy, tmp_path, monkeypatch):
    for name in list(os.environ):
        if re.fullmatch("(?i)kaggle_.*|.*_proxy", name):
            monkeypatch.delenv(name)
    monkeypatch.setenv("KAGGLE_API_ENVIRONMENT", "LOCALHOST")
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, toy.home)
    for name in ("HOME", "KAGGLE_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    toy.register(url=None, kaggle=["competitions", "contest", "train.csv"])
    return toy


@pytest.mark.slow
def test_kaggles_client_fetches_one_file_or_says_how_to_sign_in(kaggle, monkeypatch):
    with ZipFile(kaggle.served / "train.csv.zip", "w") as archive:
        archive.writestr("train.csv", TEXT)
    with pytest.raises(SourceUnavailable, match=r"Kaggle account.*kaggle auth login"):
        datasets.load("toy")
    monkeypatch.setenv("KAGGLE_USERNAME", "reader")
    monkeypatch.setenv("KAGGLE_KEY", "key")
    assert len(datasets.load("toy")) == 3


def test_londons_file_comes_from_kaggle_without_an_account(kaggle):
    with ZipFile(kaggle.served / "housing_in_london_monthly_variables.csv.zip", "w") as archive:
        archive.writestr("housing_in_london_monthly_variables.csv", TEXT)
    kaggle.register(url=None, kaggle=SOURCES["london"].kaggle)
    assert len(datasets.load("toy")) == 3


def as_the_authors_wrote_it(released):
    page = "# Detailed results\n\nNegative numbers mean that a scenario could not be built.\n"
    entries = released.p_mean.map("{:.2f}".format) + released.p_std.map(" ± {:.2f}".format)
    cells = entries.groupby([released[c] for c in ("dataset", "shift", "detector")], sort=False)
    for dataset, table in cells.agg(", ".join).groupby("dataset", sort=False):
        page += f"\n\n## {dataset}\n\n| shift | {' | '.join(released.detector.unique())} |\n"
        page += "|---" * 7 + "|\n"
        for shift, row in table.groupby("shift", sort=False):
            page += f"| {shift}   | {' | '.join(f'[{cell}] ' for cell in row)} |\n"
    return page.replace("[", "<sub>[", 1).replace("]", "]</sub>", 1)


@pytest.fixture
def here(name):
    """A real source, read before `toy` hides the mirror."""
    return datasets.load(name)


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=pytest.mark.needs(n)) for n in ("london", "salaries", "released")],
)
def test_a_publishers_file_passes_its_digest(name, here, kaggle, monkeypatch):
    source = SOURCES[name]
    text = as_the_authors_wrote_it(here) if name == "released" else here.to_csv(index=False)
    if source.kaggle:
        with ZipFile(kaggle.served / f"{source.kaggle[-1]}.zip", "w") as archive:
            archive.writestr(source.kaggle[-1], text)
    else:
        (kaggle.served / "file").write_text(text, "utf-8")
        monkeypatch.setitem(SOURCES, name, replace(source, url=f"{kaggle.home}/file"))
    pd.testing.assert_frame_equal(datasets.load(name), here)
    assert sources.locate(name) == kaggle.cache


def test_released_means_that_hide_a_failed_run_are_marked():
    runs = [[0, 0, 1, 1, 1], [0.5] * 5, [-1, 0.5, 0.5, 0.5, 0.5], [-1, 1, 1, 1, 1], [-1] * 5]
    cell = ", ".join(f"{np.mean(p):.2f} ± {np.std(p):.2f}" for p in runs)
    found = parse_released(f"#\n## adult\n| shift | DC |\n|-|-|\n| ko_shift_0.4 | [{cell}] |")
    assert found.status.tolist() == ["ok", "ok", "partly_run", "partly_run", "not_run"]
    assert found["size"].tolist() == [10, 100, 500, 1000, 2000]
    assert found.iloc[0][["dataset", "shift_type", "p_mean"]].tolist() == [
        "adult",
        "Knock-Out",
        0.6,
    ]


def openml_at(home, monkeypatch):
    for name in ("INFO", "FEATURES", "QUALITIES"):
        monkeypatch.setattr(f"sklearn.datasets._openml._DATA_{name}", f"{home}/{name}-{{}}")


@pytest.mark.parametrize("classes", [("x", "y"), ("0", "1"), ("false", "true")])
def test_openmls_client_reads_categories_however_they_are_spelt(toy, monkeypatch, classes):
    first, second = classes
    columns = {"ID": "numeric", "a": "numeric", "day": "{1,2}", "Class": f"{{{first},{second}}}"}
    arff = "@relation toy\n" + "".join(f"@attribute {n} {kind}\n" for n, kind in columns.items())
    arff += f"@data\n1,1.5,1,{first}\n2,2.5,2,{second}\n3,3.5,2,{first}\n"
    description = {"id": "7", "name": "toy", "version": "1", "status": "active", "format": "ARFF"}
    description |= {"url": f"{toy.home}/toy.arff", "file_id": "7", "description": ""}
    description["md5_checksum"] = hashlib.md5(arff.encode()).hexdigest()
    features = [
        {"index": str(index), "name": name, "data_type": "nominal" if "{" in kind else kind}
        | {"is_target": str(name == "Class").lower(), "number_of_missing_values": "0"}
        | {"is_ignore": "false", "is_row_identifier": "false"}
        for index, (name, kind) in enumerate(columns.items())
    ]
    answers = {
        "INFO-7": json.dumps({"data_set_description": description}),
        "FEATURES-7": json.dumps({"data_features": {"feature": features}}),
        "QUALITIES-7": json.dumps({"data_qualities": {"quality": []}}),
        "toy.arff": arff,
        "toy/toy.csv": "a,day,label\n1.5,1,x\n2.5,2,y\n3.5,2,x\n",
    }
    for name, text in answers.items():
        (toy.served / name).write_text(text)
    openml_at(toy.home, monkeypatch)
    digest = datasets.read(replace(SOURCES["toy"], files=["toy/toy.csv"]), toy.served)[1]
    toy.register(url=None, openml=7, drop=["ID"], shape=[3, 3], digest=digest)
    assert list(datasets.load("toy")) == ["a", "day", "label"]


@pytest.mark.slow
@pytest.mark.parametrize("client", ["url", "openml"])
def test_a_server_that_never_answers_is_given_up_on(toy, monkeypatch, client):
    monkeypatch.setattr(downloads, "PATIENCE", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        home = f"http://127.0.0.1:{silent.getsockname()[1]}"
        openml_at(home, monkeypatch)
        toy.register(url=home if client == "url" else None, openml=7)
        with pytest.raises(NoNetwork, match="no answer"):
            datasets.load("toy")
    assert socket.getdefaulttimeout() is None


def test_the_book_mentions_a_missing_network_once(toy, monkeypatch, capsys):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        toy.register(url=f"http://127.0.0.1:{closed.getsockname()[1]}")
    monkeypatch.setitem(SOURCES, "other", replace(SOURCES["toy"], name="other"))
    book.fetch_missing(["toy", "flights", "other", "toy"])
    [line] = capsys.readouterr().out.splitlines()
    assert line.startswith("No network") and "toy, other show" in line


def test_the_shipped_sets_are_small_credited_and_need_no_mirror(toy):
    shipped = [source for source in SOURCES.values() if source.shipped]
    files = {file for source in shipped for file in source.files}
    assert files == {path.name for path in (DATA / "sets").glob("*.xz")}
    assert sum((DATA / "sets" / file).stat().st_size for file in files) < 7e6
    assert all(file in (DATA / "sets/README.md").read_text("utf-8") for file in files)
    assert all(sources.available(source.name) for source in shipped)


def test_the_workflow_fetches_what_the_chapters_download():
    workflow = (ROOT / ".github/workflows/book.yml").read_text("utf-8")
    [fetched] = re.findall(r"data fetch (.*)", workflow)
    assert set(fetched.split()) == {name for c in chapters.catalogue() for name in c.downloads}


@pytest.mark.parametrize("name", [pytest.param(n, marks=pytest.mark.needs(n)) for n in SOURCES])
def test_every_source_here_has_its_registered_content(name):
    assert list(datasets.load(name).shape) == SOURCES[name].shape
