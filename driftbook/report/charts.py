"""The small charts of a report, as inline SVG: quick to make, sharp, and in any script."""

import math
from collections.abc import Sequence

from driftbook.report.markup import macros

WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 340, 160, 50, 8, 24
SIDES = ("reference", "current")  # also the names of their colours in the style sheet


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
        self.marks: list[tuple[str, str, list[tuple[str, str]]]] = []  # shape, colour, places

    def x(self, value: float) -> float:
        low, high = self.ranges[0]
        return round(LEFT + (value - low) / (high - low) * (WIDTH - LEFT - 12), 1)

    def y(self, value: float) -> float:
        low, high = self.ranges[1]
        return round(HEIGHT - BOTTOM - (value - low) / (high - low) * (HEIGHT - BOTTOM - TOP), 1)

    def _add(self, shape: str, colour: str, xs: Sequence[float], ys: Sequence[float]) -> None:
        places = [(f"{self.x(x):g}", f"{self.y(y):g}") for x, y in zip(xs, ys, strict=True)]
        self.marks.append((shape, colour, places))

    def line(self, xs: Sequence[float], ys: Sequence[float], colour: str) -> None:
        self._add("line", colour, xs, ys)

    def band(
        self, xs: Sequence[float], lows: Sequence[float], highs: Sequence[float], colour: str
    ) -> None:
        self._add("band", colour, [*xs, *xs[::-1]], [*lows, *highs[::-1]])

    def dots(self, xs: Sequence[float], ys: Sequence[float], colour: str) -> None:
        self._add("dots", colour, xs, ys)

    def svg(self, description: str, x_ticks: dict[float, str], *, shares: bool = False) -> str:
        """The finished picture. `shares` labels the vertical axis in percent."""
        up = [
            (self.y(tick), percent(tick) if shares else label)
            for tick, label in round_ticks(*self.ranges[1]).items()
        ]
        along = []
        for tick, label in x_ticks.items():
            x, half_width = self.x(tick), 3.4 * len(label)
            along.append((x, min(max(x, half_width), WIDTH - half_width), label))
        box = {"width": WIDTH, "height": HEIGHT, "left": LEFT, "bottom": BOTTOM}
        return macros("charts.html").axes(box, description, up, along, self.marks)


def histogram(edges: list[float], shares: list[list[float]], description: str) -> str:
    chart, xs = Chart(edges, [0, *shares[0], *shares[1]]), sorted(2 * edges)[1:-1]
    for side, heights in zip(SIDES, shares, strict=True):
        ys = [height for height in heights for _ in "ab"]
        chart.band(xs, [0] * len(xs), ys, side)
        chart.line(xs, ys, side)
    return chart.svg(description, round_ticks(*chart.ranges[0]), shares=True)


def bars(labels: list[str], shares: list[list[float]]) -> str:
    """A pair of bars for each label. `shares` has a list for each side."""
    scale = 0.7 / (max(*shares[0], *shares[1]) or 1)
    rows = [
        (label, [(side, scale * s, percent(s)) for side, s in zip(SIDES, both, strict=True)])
        for label, *both in zip(labels, *shares, strict=True)
    ]
    return macros("charts.html").bars(rows)


def sketch(heights: list[list[int]]) -> str:
    """Both sides' histograms, small enough for a cell of a table."""
    if not heights:
        return ""
    top = max(*heights[0], *heights[1], 1)
    paths = {
        side: f"M0,{top}{''.join(f'V{top - height}h1' for height in steps)}V{top}"
        for side, steps in zip(SIDES, heights, strict=True)
    }
    return macros("charts.html").sketch(len(heights[0]), top, paths)


def some_ticks(labels: Sequence[str]) -> dict[float, str]:
    """As many evenly spaced labels as fit side by side."""
    fitting = max(1, min(5, 32 // max(map(len, labels))))
    places = {round(i * (len(labels) - 1) / max(fitting - 1, 1)) for i in range(fitting)}
    return {place: labels[place] for place in sorted(places)}


def card(title: str, chart: str, caption: str) -> str:
    return macros("charts.html").card(title, chart, caption)
