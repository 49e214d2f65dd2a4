"""The parts of a self-contained page. Users' text is escaped on its way into each."""

import re
from collections.abc import Iterable, Sequence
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


def style(*names: str) -> str:
    return "<style>" + "".join((BOOK / name).read_text("utf-8") for name in names) + "</style>"


def document(title: str, body: str, footer: str) -> str:
    """One HTML file that needs no network and can make no request. The arguments are HTML."""
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<link rel="icon" href="data:,"><title>{title}</title>
{style("page.css", "style/results.css", "style/report.css")}</head>
<body><main>{body}</main><footer>{footer}</footer></body></html>
"""


def write(path: str | PathLike[str], heading: str, subject: str, html: str) -> None:
    """A dated report. The arguments after `path` are HTML."""
    made = f"{date.today():%Y-%m-%d}"
    body = f"<h1>{heading}</h1><p>Checked on {made}: {subject}.</p>{scoped(html)}"
    with atomic(path) as draft:
        draft.write_text(
            document(f"{heading}: {subject}, {made}", body, "Made with Driftbook."), "utf-8"
        )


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


def banner(tone: str, headline: str, *lines: str) -> str:
    body = f"<p><strong>{prose(headline)}</strong></p>" + "".join(map(paragraph, lines))
    return f'<div class="banner {tone}">{body}</div>'


def table(headers: Sequence[str], rows: Iterable[Sequence[str | tuple[str, float]]]) -> str:
    """A click on a header sorts it. A cell is its text, or its text and the number to sort by."""

    def cell(value: str | tuple[str, float]) -> str:
        if isinstance(value, str):
            return f"<td>{text(value)}</td>"
        return f'<td data-key="{value[1]:.4g}">{text(value[0])}</td>'

    head = "".join(f"<th><button>{text(header)}</button></th>" for header in headers)
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
    grid = f'<table><thead onclick="{_SORT}"><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
    return f'<div class="scrolls" tabindex="0">{grid}</div>'


def legend(words: dict[str, str]) -> str:
    """The words for each colour."""
    keys = "".join(f'<span><i class="{k}"></i>{text(each)}</span> ' for k, each in words.items())
    return f'<p class="legend">{keys}</p>' if keys else ""


def cards(figures: Sequence[str], colours: dict[str, str]) -> str:
    return f'{legend(colours)}<div class="cards">{"".join(figures)}</div>'
