"""Jinja templates as functions. They escape users' text, and drop codes that cannot be printed."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cache
from os import PathLike
from typing import Any

lazy from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
lazy from markupsafe import Markup, escape

from driftbook.errors import option
from driftbook.files import atomic
from driftbook.printing import listed, printable


@dataclass(frozen=True)
class Cell:
    """A table's cell, with the number that it sorts by."""

    shown: str
    key: float


@cache
def macros(template: str, package: str = "driftbook.report") -> Any:
    """The macros of a file in a package's `templates`, as attributes. Each returns HTML."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("driftbook.report")]),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {
        "listed": listed,
        "number": lambda value, style=",": format(value, style),
        "option": option,
        "prose": _prose,
        "sentences": re.compile(r"(?<=\.) (?=[A-Z])").split,
    }
    return environment.get_template(template).module


def _printable(value: Any) -> Any:
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return printable(value) if is_text else value


def _prose(sentence: str) -> str:
    """A sentence as HTML, with the command's options set as code."""
    html = str(escape(printable(sentence)))
    return Markup(re.sub(r"(?<![^\s(])--[a-z]+\b", r"<code>\g<0></code>", html))


def write(path: str | PathLike[str], heading: str, subject: str, verdict: str, body: str) -> None:
    """Write a dated report, whose `verdict` is also its preview. `body` comes from a macro."""
    page = macros("parts.html").dated_report(heading, subject, date.today(), verdict, body)
    with atomic(path) as draft:
        draft.write_text(page, "utf-8")


def for_notebook(body: str) -> str:
    return str(macros("parts.html").for_notebook(body))
