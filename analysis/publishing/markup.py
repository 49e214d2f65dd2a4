"""The parts of a self-contained page. Users' text is escaped on its way into each."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from os import PathLike

from analysis.files import BOOK, atomic
from analysis.publishing.charts import text

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
MOST_OPEN = 15  # items of a list; the rest are folded
_SORT = (
    "const th = event.target.closest('th'), body = this.nextElementSibling;"
    "if (!th) return;"
    "const sign = th.ariaSort == 'descending' ? 1 : -1;"
    "const key = row => row.cells[th.cellIndex].dataset.key ?? row.cells[th.cellIndex].textContent;"
    "for (const other of th.parentNode.cells) other.ariaSort = null;"
    "th.ariaSort = sign > 0 ? 'ascending' : 'descending';"
    "body.append(...[...body.rows].sort((a, b) =>"
    " sign * (key(a) - key(b) || key(a).localeCompare(key(b), undefined, {numeric: true}))));"
)
_FILTER = (
    "for (const row of this.nextElementSibling.querySelectorAll('tbody tr'))"
    " row.hidden = !row.textContent.toLowerCase().includes(this.value.trim().toLowerCase());"
)


@dataclass(frozen=True)
class Cell:
    """A cell that is already HTML, and the number that it sorts by."""

    html: str
    key: float


def style(*names: str) -> str:
    return "<style>" + "".join((BOOK / name).read_text("utf-8") for name in names) + "</style>"


def document(title: str, body: str, footer: str, summary: str = "") -> str:
    """One HTML file that needs no network and can make no request. The arguments are HTML."""
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="description" content="{summary}">
<link rel="icon" href="data:,"><title>{title}</title>
{style("page.css", "style/results.css", "style/report.css")}</head>
<body><main>{body}</main><footer>{footer}</footer></body></html>
"""


def write(path: str | PathLike[str], heading: str, subject: str, verdict: str, html: str) -> None:
    """A dated report, whose `verdict` is also its preview. The arguments after `path` are HTML."""
    made = f"{date.today():%Y-%m-%d}"
    body = f"<h1>{heading}</h1><p>Checked on {made}: {subject}.</p>{scoped(html)}"
    page = document(f"{heading}: {subject}, {made}", body, "Made with Driftbook.", verdict)
    with atomic(path) as draft:
        draft.write_text(page, "utf-8")


def inline(html: str) -> str:
    """A report, for a notebook."""
    return style("style/report.css") + scoped(html)


def scoped(html: str) -> str:
    """The classes also stop a dollar sign in a column's name from starting mathematics."""
    return f'<div class="report tex2jax_ignore mathjax_ignore">{html}</div>'


def prose(sentence: str) -> str:
    return re.sub(r"(?<![^\s(])--[a-z]+\b", r"<code>\g<0></code>", text(sentence))


def paragraph(sentence: str) -> str:
    return f"<p>{prose(sentence)}</p>"


def folded(summary: str, html: str) -> str:
    return f"<details><summary>{text(summary)}</summary>{html}</details>"


def points(sentences: Iterable[str]) -> str:
    items = [f"<li>{prose(sentence)}</li>" for sentence in sentences]
    first, rest = "".join(items[:MOST_OPEN]), items[MOST_OPEN:]
    more = folded(f"{len(rest):,} more", f"<ul>{''.join(rest)}</ul>") if rest else ""
    return f"<ul>{first}</ul>{more}" if items else ""


def banner(tone: str, verdict: str, *lines: str) -> str:
    """The verdict's first sentence, which is its worst, is the headline."""
    headline, *rest = re.split(r"(?<=\.) (?=[A-Z])", verdict)
    body = f"<p><strong>{prose(headline)}</strong></p>" + "".join(map(paragraph, [*rest, *lines]))
    return f'<div class="banner {tone}">{body}</div>'


def tally(counts: dict[str, int]) -> str:
    tiles = (f"<li><b>{count:,}</b> {text(words)}</li>" for words, count in counts.items())
    return f'<ul class="tally">{"".join(tiles)}</ul>'


def table(headers: Sequence[str], rows: Sequence[Sequence[str | Cell]]) -> str:
    """A click on a header sorts it, and a long one can be filtered."""

    def cell(header: str, value: str | Cell) -> str:
        if isinstance(value, str):
            return f"<td>{text(value)}</td>"
        return f'<td data-of="{text(header)}" data-key="{value.key:.4g}">{value.html}</td>'

    head = "".join(f"<th><button>{text(header)}</button></th>" for header in headers)
    body = "".join(f"<tr>{''.join(map(cell, headers, row, strict=True))}</tr>" for row in rows)
    grid = f'<table><thead onclick="{_SORT}"><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
    hint = f"Filter these {len(rows):,} rows"
    search = f'<input type="search" placeholder="{hint}" aria-label="{hint}" oninput="{_FILTER}">'
    return f'{search * (len(rows) > MOST_OPEN)}<div class="scrolls" tabindex="0">{grid}</div>'


def legend(words: dict[str, str]) -> str:
    """The words for each colour."""
    keys = "".join(f'<span><i class="{k}"></i>{text(each)}</span> ' for k, each in words.items())
    return f'<p class="legend">{keys}</p>' if keys else ""


def cards(figures: Sequence[str], colours: dict[str, str]) -> str:
    return f'{legend(colours)}<div class="cards">{"".join(figures)}</div>'
