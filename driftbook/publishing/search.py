"""A Sphinx extension that searches what a reader sees.

Sphinx's own search drops numbers, and shows folded code in its results.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

from analysis.paths import BOOK

UNSEEN = (
    "script, style, form, details.hide, .cell_input, .doctest, "
    ".headerlink, .section-number, .math, .chapter-links"
)


def sections(page: Path) -> Iterator[list[str]]:
    """Each section's address, its page's title, its heading and its own text."""
    article = BeautifulSoup(page.read_text("utf-8"), "html.parser").select_one("article")
    if article is None:
        return
    for element in article.select(UNSEEN):
        element.extract()
    parts = [part.extract() for part in article.select("section[id]")]
    headings = [
        (part.select_one("h1, h2, h3, h4") or part).extract().get_text().strip() for part in parts
    ]
    for part, heading in zip(parts, headings, strict=True):
        for block in part.select("td, th, p, summary, figcaption, dt"):
            block.append(" ")
        yield [f"{page.name}#{part['id']}", headings[0], heading, " ".join(part.get_text().split())]


def _write(app: Any, error: Exception | None) -> None:
    site = Path(app.outdir)
    if error is None:
        pages = [site / f"{name}.html" for name in app.env.collect_relations()]
        found = json.dumps(
            [section for page in pages if page.exists() for section in sections(page)]
        )
        script = f"const SECTIONS = {found};\n" + (BOOK / "search.js").read_text("utf-8")
        (site / "_static" / "searchtools.js").write_text(script, "utf-8")


def setup(app: Any) -> dict[str, bool]:
    """Sphinx's entry point."""
    app.connect("build-finished", _write)
    return {"parallel_read_safe": True}
