"""The small charts of a report, as inline SVG: quick to make, sharp, and in any script."""

import math
from collections.abc import Sequence
from html import escape

from analysis.printing import printable

WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 340, 160, 50, 8, 24
SIDES = ("reference", "current")  # also the names of their colours in the style sheet


def text(words: object) -> str:
    """Users' text as HTML that means nothing more."""
    return escape(printable(str(words)))


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def round_ticks(low: float, high: float) -> dict[float, str]:
    """Two to five round values within a range, each with its label."""
    rough = (high - low) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    ticks = [i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1)]
    for size, letter in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if step >= size / 10 and 10 * size <= 5 * max(-low, high) < 1e15:
            return {tick: f"{tick / size:z,.6g}{letter}" if tick else "0" for tick in ticks}
    return {tick: f"{tick:z,.8g}" for tick in ticks}


class Chart:
    """Axes over two ranges, to which marks are added."""

    def __init__(self, xs: Sequence[float], ys: Sequence[float]) -> None:
        self.ranges = [(min(values), max(values)) for values in (xs, ys)]
        self.ranges = [(a, b) if b > a else (a, a + (abs(a) or 1)) for a, b in self.ranges]
        self.marks: list[str] = []

    def x(self, value: float) -> float:
        low, high = self.ranges[0]
        return round(LEFT + (value - low) / (high - low) * (WIDTH - LEFT - 12), 1)

    def y(self, value: float) -> float:
        low, high = self.ranges[1]
        return round(HEIGHT - BOTTOM - (value - low) / (high - low) * (HEIGHT - BOTTOM - TOP), 1)

    def _points(self, xs: Sequence[float], ys: Sequence[float]) -> str:
        return " ".join(f"{self.x(x):g},{self.y(y):g}" for x, y in zip(xs, ys, strict=True))

    def line(self, xs: Sequence[float], ys: Sequence[float], kind: str) -> None:
        self.marks.append(f'<polyline class="line {kind}" points="{self._points(xs, ys)}"/>')

    def band(
        self, xs: Sequence[float], lows: Sequence[float], highs: Sequence[float], kind: str
    ) -> None:
        outline = self._points([*xs, *xs[::-1]], [*lows, *highs[::-1]])
        self.marks.append(f'<polygon class="band {kind}" points="{outline}"/>')

    def dots(self, xs: Sequence[float], ys: Sequence[float], kind: str) -> None:
        self.marks += [
            f'<circle class="dot {kind}" cx="{self.x(x):g}" cy="{self.y(y):g}" r="2.8"/>'
            for x, y in zip(xs, ys, strict=True)
        ]

    def svg(self, description: str, x_ticks: dict[float, str], *, shares: bool = False) -> str:
        axes = []
        for tick, label in round_ticks(*self.ranges[1]).items():
            y, label = self.y(tick), percent(tick) if shares else label
            axes.append(f'<path class="grid" d="M{LEFT},{y}H{WIDTH}"/>')
            axes.append(f'<text x="{LEFT - 5}" y="{y + 4:g}" text-anchor="end">{label}</text>')
        for tick, label in x_ticks.items():
            x, half = self.x(tick), 3.4 * len(label)
            axes.append(f'<path class="tick" d="M{x},{HEIGHT - BOTTOM}v4"/>')
            place = f'x="{min(max(x, half), WIDTH - half):g}" y="{HEIGHT - 6}"'
            axes.append(f'<text {place} text-anchor="middle">{text(label)}</text>')
        frame = f'viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{text(description)}"'
        return f"<svg {frame}>{''.join(axes + self.marks)}</svg>"


def histogram(edges: list[float], shares: list[list[float]], description: str) -> str:
    chart, xs = Chart(edges, [0, *shares[0], *shares[1]]), sorted(2 * edges)[1:-1]
    for side, heights in zip(SIDES, shares, strict=True):
        ys = [height for height in heights for _ in "ab"]
        chart.band(xs, [0] * len(xs), ys, side)
        chart.line(xs, ys, side)
    return chart.svg(description, round_ticks(*chart.ranges[0]), shares=True)


def bars(labels: list[str], shares: list[list[float]]) -> str:
    """In HTML, so that a long label wraps and is never cut."""
    longest = max(*shares[0], *shares[1]) or 1
    rows = []
    for label, *both in zip(labels, *shares, strict=True):
        marks = [
            f'<p><i class="{side}" style="width:{0.7 * s / longest:.1%}"></i>{percent(s)}</p>'
            for side, s in zip(SIDES, both, strict=True)
        ]
        rows.append(f"<div>{text(label)}</div><div>{''.join(marks)}</div>")
    return f'<div class="bars">{"".join(rows)}</div>'


def sketch(heights: list[list[int]]) -> str:
    """Both sides' shapes, small enough for a cell of a table."""
    if not heights:
        return ""
    top, bins = max(*heights[0], *heights[1], 1), len(heights[0])
    paths = "".join(
        f'<path class="{side}" d="M0,{top}{"".join(f"V{top - h}h1" for h in steps)}V{top}"/>'
        for side, steps in zip(SIDES, heights, strict=True)
    )
    frame = f'viewBox="0 0 {bins} {top}" preserveAspectRatio="none" aria-hidden="true"'
    return f'<svg class="sketch" {frame}>{paths}</svg>'


def some_ticks(labels: Sequence[str]) -> dict[float, str]:
    """As many evenly spaced labels as fit side by side."""
    fitting = max(1, min(5, 32 // max(map(len, labels))))
    places = {round(i * (len(labels) - 1) / max(fitting - 1, 1)) for i in range(fitting)}
    return {place: labels[place] for place in sorted(places)}


def card(title: str, chart: str, caption: str) -> str:
    below = f"<figcaption>{text(caption)}</figcaption>"
    return f"<figure><strong>{text(title)}</strong>{chart}{below}</figure>"
