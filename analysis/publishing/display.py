"""Figures, tables and sliders as plain HTML, which looks the same in the book and a notebook."""

import base64
import io
import re
import warnings
from collections.abc import Callable, Iterable
from html import escape
from itertools import chain, repeat
from textwrap import fill
from typing import Any
from unicodedata import east_asian_width

import matplotlib
import pandas as pd
from IPython.display import HTML, display
from matplotlib.artist import Artist
from matplotlib.collections import PathCollection
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888"]
BLUE, ORANGE, GREEN, PINK, YELLOW, SKY, BLACK, GREY = PALETTE
WIDTH, LETTERS_AN_INCH = 6.4, 13
MOST_DOTS = 150  # of one kind; more are smaller as pixels
STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.prop_cycle": f"cycler(color={[colour[1:] for colour in PALETTE]})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "date.converter": "concise",
    "figure.facecolor": "white",
    "font.size": 11,
    "grid.color": "#ebebeb",
    "legend.fontsize": 10,
    "legend.frameon": False,
    "lines.linewidth": 2,
    "svg.fonttype": "none",  # The browser draws the text, so any script is legible.
    "svg.hashsalt": "",
    "text.parse_math": False,  # A dollar sign in a user's column name is a dollar sign.
    "xtick.labelsize": 10,
    "ytick.labelsize": 10,
}
_NUMBER = re.compile(r"\W*\d(\W|\d|e[-+]| to )*")
_SLIDE = (
    "const frames = this.closest('figure').querySelectorAll('img');"
    "frames.forEach((frame, i) => frame.style.display = i == this.value ? '' : 'none');"
    "this.ariaValueText = frames[this.value].dataset.value;"
    "this.parentNode.querySelector('output').value = this.ariaValueText;"
)


def figure(
    rows: int = 1, columns: int = 1, *, height: float | None = None, **options: Any
) -> tuple[Figure, Any]:
    """A figure in the book's style, and its axes. `options` go to `Figure.subplots`."""
    matplotlib.rcParams.update(STYLE)
    canvas = Figure(figsize=(WIDTH, height or 1.3 + 2.1 * rows), layout="constrained")
    return canvas, canvas.subplots(rows, columns, **options)


def date_axis(ax: Any) -> None:
    """Short labels for dates along the bottom."""
    locator = AutoDateLocator(minticks=3, maxticks=7)
    ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))


def show(canvas: Figure, caption: str) -> None:
    """Display a figure. The caption is also its description for screen readers."""
    display(HTML(_framed(_zoomable(_image(canvas, caption)), caption)))


def slider(
    draw: Callable[[Any], Figure], values: Iterable[Any], *, label: str, caption: str
) -> None:
    """Display `draw(value)` for the value on a slider. Every frame is drawn now."""
    names: list[str] = []
    frames: list[str] = []
    for value in values:
        names.append(f"{value:,g}" if isinstance(value, int | float) else str(value))
        description = f"{caption} ({label}: {names[-1]})"
        data = f' data-value="{escape(names[-1])}"'
        frames.append(_image(draw(value), description, data, hidden=bool(frames)))
    control = (
        f'<label class="slider"><span>{escape(label)}: <output>{escape(names[0])}</output></span>'
        f'<input type="range" min="0" value="0" max="{len(frames) - 1}" autocomplete="off" '
        'style="display:block;width:100%;max-width:40rem" '
        f'aria-valuetext="{escape(names[0])}" oninput="{_SLIDE}"></label>'
    )
    display(HTML(_framed(control + _zoomable("".join(frames)), caption)))


def table(frame: pd.DataFrame | pd.Series, *, digits: int = 3, caption: str = "") -> None:
    """Display a table. A named or meaningful index becomes its first columns."""
    display(HTML(table_html(frame, digits=digits, caption=caption)))


def table_html(
    frame: pd.DataFrame | pd.Series, *, digits: int = 3, caption: str = "", tags: Iterable[str] = ()
) -> str:
    """The markup behind `table`. `tags` gives the rows their classes, to be filtered by."""
    shown = frame.to_frame() if isinstance(frame, pd.Series) else frame
    if any(shown.index.names) or not pd.api.types.is_integer_dtype(shown.index):
        names = [" " if name is None else name for name in shown.index.names]
        shown = shown.reset_index(names=names, allow_duplicates=True)
    headers = [" ".join(map(str, c)).strip() if isinstance(c, tuple) else c for c in shown.columns]
    columns = [_cells(shown.iloc[:, i], header, digits) for i, header in enumerate(headers)]
    opens = chain(["<tr>"], (f'<tr class="{escape(tag)}">' for tag in tags), repeat("<tr>"))
    head, *body = (f"{''.join(row)}</tr>" for row in zip(opens, *columns, strict=False))
    grid = f"<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"
    return _framed(f'<div class="scrolls" tabindex="0">{grid}</div>', caption)


def _cells(column: pd.Series, header: object, digits: int) -> list[str]:
    if column.dtype.kind == "f":
        sizes = column.dropna().abs()
        whole = sizes.max() > 1 and (sizes % 1 == 0).all()
        digits = 0 if whole or (sizes.max() >= 1000 and sizes.min() >= 10) else digits
    texts = [_text(value, digits) for value in column]
    numbers = sum(bool(_NUMBER.fullmatch(text)) for text in texts)
    if all(len(text) < 22 for text in texts) and 2 * numbers >= sum(map(bool, texts)):
        kind = ' class="number"'
    else:
        kind = ' class="prose"' if max(map(len, texts)) > 40 else ""
    cells = [f"<td{kind}>{escape(text)}</td>" for text in texts]
    return [f"<th{kind}>{escape(str(header))}</th>", *cells]


def _text(value: Any, digits: int) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if pd.api.types.is_float(value):
        return f"{value:z,.{digits if abs(value) < 1000 else 0}f}"
    # Years read badly with a thousands separator.
    return f"{value:,}" if pd.api.types.is_integer(value) and value > 9999 else str(value)


def wrap(text: object, width: int = 24) -> str:
    """A label on as many lines as it needs. Wide characters, as in Chinese, count double."""
    words = str(text)
    room = sum(1 + (east_asian_width(letter) in "WF") for letter in words)
    return fill(words, max(1, width * len(words) // room)) if room > width else words


def _image(canvas: Figure, description: str, attributes: str = "", hidden: bool = False) -> str:
    drawn = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        _fit_labels(canvas)
        _rasterise_crowds(canvas)
        canvas.draw_without_rendering()
        canvas.set_layout_engine("none")
        # Whatever still reaches past the edge makes the picture larger.
        whole = Bbox.union([canvas.bbox_inches, canvas.get_tightbbox()])
        blank = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        canvas.savefig(drawn, format="svg", dpi=130, bbox_inches=whole, metadata=blank)
    source = "data:image/svg+xml;base64," + base64.b64encode(drawn.getvalue()).decode()
    style = "max-width:100%" + (";display:none" if hidden else "")
    return f'<img alt="{escape(description)}"{attributes} style="{style}" src="{source}">'


def _rasterise_crowds(canvas: Figure) -> None:
    clouds: dict[Artist, Any] = {c: c.get_offsets() for c in canvas.findobj(PathCollection)}
    clouds |= {c: c.get_xdata() for c in canvas.findobj(Line2D) if c.get_linestyle() == "None"}
    for dots, places in clouds.items():
        dots.set_rasterized(len(places) > MOST_DOTS)


def _fit_labels(canvas: Figure) -> None:
    """Wrap titles, axis labels and legends, since they may hold a reader's long names."""
    for ax in canvas.axes:
        across, up = LETTERS_AN_INCH * ax.get_position().size * canvas.get_size_inches()
        ax.set_title(wrap(ax.get_title("left"), int(across)))
        ax.set(xlabel=wrap(ax.get_xlabel(), int(across)), ylabel=wrap(ax.get_ylabel(), int(up)))
    for legend in canvas.findobj(Legend):
        for entry in legend.get_texts():
            entry.set_text(wrap(entry.get_text(), 28))


def _zoomable(images: str) -> str:
    return f'<div class="scrolls zooms" onclick="this.classList.toggle(\'zoomed\')">{images}</div>'


def _framed(content: str, caption: str) -> str:
    below = f"<figcaption>{escape(caption)}</figcaption>" if caption else ""
    return f'<figure class="result tex2jax_ignore mathjax_ignore">{content}{below}</figure>'
