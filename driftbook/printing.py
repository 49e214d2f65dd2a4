"""Results that print well in a terminal and a notebook, with users' text kept as text."""

import textwrap
from collections.abc import Sequence
from dataclasses import fields
from html import escape
from typing import Any

import numpy as np
import pandas as pd

MOST_SHOWN, MOST_LISTED = 20, 15  # names in a sentence, and lines in a section


class Printed:
    """What every result offers: plain text, HTML in a notebook, and a frame."""

    def to_frame(self) -> pd.DataFrame:
        """The result as a pandas frame."""
        return pd.DataFrame([{k: v for k, v in self._fields().items() if np.size(v) == 1}])

    def _fields(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.repr}  # type: ignore[arg-type]

    def _blocks(self) -> list[str | pd.DataFrame]:
        """The sentences and tables to show."""
        with np.printoptions(precision=3, threshold=8):
            return [
                f"{name}: {value:.4g}"
                if isinstance(value, float)
                else printable(f"{name}: {value}")
                for name, value in self._fields().items()
            ]

    def __repr__(self) -> str:
        return "\n".join(b if isinstance(b, str) else b.to_string() for b in self._blocks())

    def _repr_html_(self) -> str:
        body = "".join(
            f"<p>{escape(block)}</p>" if isinstance(block, str) else block.to_html(border=0)
            for block in self._blocks()
        )
        # The classes stop a dollar sign in a column's name from starting mathematics.
        return f'<div class="scrolls tex2jax_ignore mathjax_ignore">{body}</div>'


def printable(text: str) -> str:
    """Users' text on one line, without the codes that would steer a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def plain(name: object, width: int = 40) -> str:
    """A printable name, cut short."""
    text = printable(str(name))
    return text if len(text) <= width else text[: width - 1] + "…"


def some(names: list[str], most: int = MOST_SHOWN, total: int = 0) -> str:
    """The first few names, and a count of the rest."""
    more = max(total, len(names)) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def figures(before: float, after: float) -> tuple[str, str]:
    """Two numbers to three figures, or as many more as it takes to show how they differ."""
    for digits in range(3, 16):
        a, b = (float(f"{value:.{digits}g}") for value in (before, after))
        if abs((b - a) - (after - before)) <= abs(after - before) / 10:
            break
    return f"{a:z,.15g}", f"{b:z,.15g}"


def shares(before: float, after: float) -> str:
    digits = 0 if abs(after - before) >= 0.03 else 1 if abs(after - before) >= 0.003 else 2
    return f"{before:.{digits}%} → {after:.{digits}%}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """The first few names; never "and 1 more"."""
    return some(list(map(shortened, names)), most + 1 if len(names) == most + 1 else most)


def shortened(text: str, most: int = 40) -> str:
    """Cut in the middle, since long names often differ only at one end."""
    text = printable(text)
    return text if len(text) <= most else text[: most // 2] + "…" + text[-((most - 1) // 2) :]


def wrapped(text: str, width: int, first: str = "", rest: str | None = None) -> str:
    """Every line of a report passes through here, and so through `printable`."""
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_on_hyphens=False,
        break_long_words=False,
    )


def section(title: str, items: list[str], width: int) -> str:
    if (more := len(items) - MOST_LISTED) > 0:
        items = [*items[:MOST_LISTED], f"And {more:,} more: the JSON and the page list them."]
    lines = [wrapped(item, width, "  - ") for item in items]
    return "\n".join([printable(title), *lines]) if items else ""
