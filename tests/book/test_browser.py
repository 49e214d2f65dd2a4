"""The built book in Chromium, served from this machine with every other address blocked."""

import os
import re
import shutil
import subprocess
import sys
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

from analysis.paths import BOOK, BUILD
from driftbook.audit import ledger

pytestmark = pytest.mark.browser

SITE = BUILD / "html"
PAGES = sorted(path.stem for path in BOOK.iterdir() if path.suffix in (".py", ".md"))
PHONE = {"width": 375, "height": 740}
LEFT_OVER = re.compile(
    r"\{\{|\}\}|\{(cite|doc|term)\b|np\.(float|int)\d+\(|\bnan\b|\\[a-z]+\{|:::|\*\*"
)
PROSE = """() => {
    const copy = document.querySelector("article").cloneNode(true);
    const notProse = "pre, code, script, style, mjx-container, dt.sig";
    copy.querySelectorAll(notProse).forEach(element => element.remove());
    return copy.textContent;
}"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def home():
    assert (SITE / "index.html").exists(), "Run `make book` first."
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(browser, home):
    """A phone-sized tab that fails the test on any error or request for the outside."""
    tab, faults = browser.new_page(viewport=PHONE, has_touch=True), []
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on(
        "console", lambda note: note.type == "error" and faults.append(f"{note} {note.location}")
    )
    tab.route(
        lambda url: not url.startswith(home),
        lambda route: (faults.append(route.request.url), route.abort()),
    )
    yield tab
    tab.close()
    assert not faults


@cache
def anchors(path):
    return set(re.findall(r'\bid="([^"]+)"', path.read_text("utf-8")))


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole(page, home, name):
    page.goto(f"{home}{name}.html")
    page.evaluate("window.MathJax?.startup?.promise")
    assert page.locator(".math:not(:has(mjx-container)), [data-mjx-error]").count() == 0
    assert not LEFT_OVER.search(page.evaluate(PROSE))
    assert page.locator("img:not([alt]), img[alt='']").count() == 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    for link in page.evaluate("[...document.links].map(link => link.href)"):
        if link.startswith(home):
            address = urlsplit(link)
            target = SITE / unquote(address.path)[1:]
            assert target.is_file(), link
            assert not address.fragment or unquote(address.fragment) in anchors(target), link

    for figure in page.locator("figure:has(input[type=range])").all():
        shown, control = figure.locator("img:visible"), figure.locator("input")
        names = [image.get_attribute("data-value") for image in figure.locator("img").all()]
        assert control.get_attribute("aria-valuetext") == names[0]
        assert dragged(page, figure) == names
        assert figure.locator("output").text_content() == shown.get_attribute("data-value")


def dragged(page, figure):
    """The frames that show while the slider is dragged from end to end."""
    control, seen = figure.locator("input"), []
    control.evaluate("control => control.scrollIntoView({block: 'center', behavior: 'instant'})")
    box = control.bounding_box()
    page.mouse.move(box["x"] + 8, middle := box["y"] + box["height"] / 2)
    page.mouse.down()
    for step in range(25):
        page.mouse.move(box["x"] + 8 + (box["width"] - 16) * step / 24, middle)
        seen.append(figure.locator("img:visible").get_attribute("data-value"))
    page.mouse.up()
    return [name for name, _ in groupby(seen)]


@pytest.mark.parametrize(
    ("words", "chapter"),
    [
        ("Wasserstein", "measuring"),
        ("44 of 45", "london"),
        ("93%", "gas"),
        ("KS", "measuring"),
        ("london claim", "scorecard"),
        ("DDM", "classics"),
    ],
)
def test_search_finds_a_chapter(page, home, words, chapter):
    page.goto(f"{home}index.html")
    page.locator("button.search-button__button:visible").first.click()
    page.keyboard.type(words)
    page.keyboard.press("Enter")
    page.wait_for_url("**/search.html*")
    first = page.locator("#search-results li:nth-child(-n+3)")
    expect(first.locator(f"a[href^='{chapter}.html']").first).to_be_visible()
    assert not re.search(r"import |ax\.|figure\(", page.locator("#search-results").inner_text())


def test_a_figure_enlarges_at_a_tap(page, home):
    page.goto(f"{home}london.html")
    image = page.locator("figure img").first
    assert image.bounding_box()["width"] < PHONE["width"]
    image.tap()
    assert image.bounding_box()["width"] > 600
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_wrong_answer_explains_itself_without_a_script(browser, home):
    tab = browser.new_page(java_script_enabled=False)
    tab.goto(f"{home}primer.html")
    wrong = tab.locator(".quiz .wrong").first
    expect(wrong.locator("p")).to_be_hidden()
    wrong.locator("summary").click()
    expect(wrong.locator("p")).to_be_visible()
    tab.close()


def test_the_scorecard_filters(page, home):
    claims = ledger.stored()
    page.goto(f"{home}scorecard.html")
    page.select_option("select[name=kind]", "")
    page.select_option("select[name=status]", "differs")
    rows = page.locator(".claims tbody tr:visible")
    assert rows.count() == (claims.status == "differs").sum()
    page.fill("input[name=words]", "(gas)")
    assert rows.count() == len(claims.query("status == 'differs' and chapter == 'gas'"))


def test_the_phone_contents_close_at_a_tap(page, home):
    page.goto(f"{home}primer.html")
    page.locator(".secondary-toggle:visible").tap()
    entry = page.locator("a[href='#summary']:visible:not(.headerlink)")
    entry.tap()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#summary h2")).to_be_in_viewport()


def test_the_wide_menu_shows_the_current_page(page, home):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(f"{home}glossary.html")
    expect(page.locator(".bd-sidebar-primary a.current")).to_be_in_viewport()


def test_the_phone_menu_opens_and_leads_on(page, home):
    page.goto(f"{home}glossary.html")
    page.locator(".primary-toggle:visible").click()
    page.locator("nav.bd-links a[href='london.html']:visible").click()
    page.wait_for_url("**/london.html")


def test_a_solution_opens_wherever_its_bar_is_tapped(page, home):
    page.goto(f"{home}primer.html")
    for at, across in enumerate([0.1, 0.5, 0.93]):
        solution = page.locator(".solution").nth(at)
        expect(solution).to_have_class(re.compile("toggle-hidden"))
        bar = solution.locator(".admonition-title").first
        bar.tap(position={"x": across * bar.bounding_box()["width"], "y": 14})
        expect(solution).not_to_have_class(re.compile("toggle-hidden"))


@pytest.mark.chapter
def test_a_downloaded_notebooks_slider_works_in_jupyter(browser, tmp_path):
    [file] = (SITE / "_downloads").glob("*/measuring-student.ipynb")
    shutil.copy(file, tmp_path)
    shutil.copy(BOOK / "measuring.py", tmp_path)
    folders = ["JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"]
    env = os.environ | dict.fromkeys(folders, str(tmp_path / ".jupyter"))
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
    ]
    command = [sys.executable, "-m", "notebook", *options]
    with subprocess.Popen(
        command, cwd=tmp_path, env=env, stderr=subprocess.PIPE, text=True
    ) as server:
        tab = browser.new_page(viewport={"width": 1000, "height": 4000})
        try:
            found = (
                re.search(r"(http://127.0.0.1:\d+)/tree\?(token=\w+)", line)
                for line in server.stderr
            )
            address, token = next(filter(None, found)).groups()
            threading.Thread(target=server.stderr.read, daemon=True).start()
            tab.route(lambda url: not url.startswith(address), lambda route: route.abort())
            tab.set_default_timeout(60_000)
            tab.goto(f"{address}/notebooks/{file.name}?{token}")
            status = "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus"
            tab.wait_for_function(f"{status} == 'idle'")
            tab.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => 0)")
            figure = tab.locator("figure:has(input[type=range])")
            assert dragged(tab, figure) == ["0.25", "0.5", "1", "1.5", "2", "3", "4", "6", "8"]
            # The address that a launch link gives opens the chapter's source as a notebook.
            tab.goto(f"{address}/notebooks/measuring.py?factory=Jupytext+Notebook")
            expect(tab.locator(".jp-Notebook h1").first).to_contain_text(
                "How large", timeout=60_000
            )
        finally:
            tab.close()
            server.terminate()
