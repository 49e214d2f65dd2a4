"""Figures, tables and sliders as plain HTML, which looks the same in the book and a notebook."""

import base64
import io
import re
import warnings
from collections.abc import Callable, Iterable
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

from driftbook.report.markup import macros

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
    display(HTML(_macros().figure(_data_url(canvas), caption)))


def show_section(result: Any, name: str, empty: str = "Nothing to show.") -> None:
    """Display one section of a comparison's or a track's page, or these words if it is `empty`."""
    parts = macros("parts.html")
    display(HTML(parts.scoped(result._html(name).strip() or parts.paragraph(empty))))


def slider(
    draw: Callable[[Any], Figure], values: Iterable[Any], *, label: str, caption: str
) -> None:
    """Display `draw(value)` for the value on a slider. Every frame is drawn now."""
    frames = [
        (f"{value:,g}" if isinstance(value, int | float) else str(value), _data_url(draw(value)))
        for value in values
    ]
    display(HTML(_macros().slider(frames, label, caption)))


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
    columns = [_texts(shown.iloc[:, place], digits) for place in range(shown.shape[1])]
    rows, kinds = list(zip(*columns, strict=True)), list(map(_kind, columns))
    return str(_macros().table(headers, kinds, rows, list(tags), caption))


def _texts(column: pd.Series, digits: int) -> list[str]:
    if column.dtype.kind == "f":
        sizes = column.dropna().abs()
        whole = sizes.max() > 1 and (sizes % 1 == 0).all()
        digits = 0 if whole or (sizes.max() >= 1000 and sizes.min() >= 10) else digits
    return [_text(value, digits) for value in column]


def _kind(texts: list[str]) -> str:
    """The class that sets a column's alignment and width."""
    numbers = sum(bool(_NUMBER.fullmatch(text)) for text in texts)
    if all(len(text) < 22 for text in texts) and 2 * numbers >= sum(map(bool, texts)):
        return "number"
    return "prose" if max(map(len, texts)) > 40 else ""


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


def _data_url(canvas: Figure) -> str:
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
    return "data:image/svg+xml;base64," + base64.b64encode(drawn.getvalue()).decode()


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


def _macros() -> Any:
    return macros("display.html", "driftbook.publishing")
