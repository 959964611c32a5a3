"""Charts as SVG, drawn with leather. They hold no script and no style, so a strict policy allows them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle
from statistics import pstdev
from types import MappingProxyType
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import leather

from spanloop.evaluation import Bin

_WIDTH, _HEIGHT = 390, 270
_TEXT = "currentColor"  # so that a page's dark theme reaches it
_GUIDE = "#808890"
# Each stands out on a light and on a dark page. Dashes tell the lines apart where colour doesn't.
_COLOURS = ("#2f7bd9", "#d1620f", "#1f9460", "#c2519c", "#8a6fe0", "#9a8410")
_DASHES = ("none", "7 3", "2 3", "9 3 2 3")
_MOST_DOTS = 30
_DENSITY_STEPS = 100
_LEGEND_CHARACTERS = 40

leather.theme.background_color = "none"
leather.theme.tick_color = f"{_GUIDE}33"
leather.theme.zero_color = _GUIDE
leather.theme.title_color = leather.theme.axis_title_color = leather.theme.label_color = _TEXT
leather.theme.title_gap = 8
leather.theme.axis_title_gap = 14
for _part, _size in ("title", 14), ("axis_title", 12), ("tick", 12), ("legend", 12):
    setattr(leather.theme, f"{_part}_font_family", "inherit")
    setattr(leather.theme, f"{_part}_font_size", _size)
    setattr(leather.theme, f"{_part}_font_char_height", _size)

Range = tuple[float, float]


class Point(NamedTuple):
    x: float
    y: float
    low: float | None = None
    high: float | None = None


def lines(
    series: Mapping[str, Sequence[Point]],
    *,
    title: str,
    x_title: str,
    y_title: str,
    y_range: Range | None = None,
) -> str:
    """A line for each name, in a band where its points have intervals. Both axes take in 0 by default."""
    curves = _curves(series)
    points = [point for curve in curves for point in curve.points]
    heights = [height for point in points for height in point[1:] if height is not None]
    ends = [f"{name}: from {_spoken(own[0])} to {_spoken(own[-1])}." for name, own in series.items() if own]
    return _draw(
        curves,
        title,
        " ".join([f"{y_title} against {x_title}.", *ends]),
        (x_title, _extent([0, *(point.x for point in points)])),
        (y_title, _extent([*(y_range or [0]), *heights])),
    )


def reliability(bins: Sequence[Bin], *, title: str = "Reliability") -> str:
    """How often answers were right, against how sure they were. The band is each bin's 95% interval."""
    points = [Point(100 * each.confidence, 100 * each.accuracy, *_wilson_percents(each)) for each in bins]
    summary = [
        f"Of {each.size:,} at {each.confidence:.0%} confidence, {each.accuracy:.0%} were right."
        for each in bins
    ]
    return _draw(
        [*_curves({"measured": points}), _guide("ideal", Point(0, 0), Point(100, 100))],
        title,
        " ".join(summary),
        ("Confidence, %", (0, 100)),
        ("Right, %", (0, 100)),
    )


def densities(
    samples: Mapping[str, Sequence[float]],
    *,
    title: str,
    x_title: str,
    x_range: Range = (0, 1),
    marks: Mapping[str, float] = MappingProxyType({}),
) -> str:
    """A smoothed histogram for each name, each with an area of 1. `marks` are named vertical lines."""
    given = {name: sorted(values) for name, values in samples.items() if values}
    x_range = _extent([*x_range, *marks.values(), *(own[end] for own in given.values() for end in (0, -1))])
    smoothed = {f"{name} ({len(values):,})": _density(values, x_range) for name, values in given.items()}
    top = max((point.y for points in smoothed.values() for point in points), default=1)
    summary = [
        *(
            f"{name}: {len(own):,}, with a median of {_short(own[len(own) // 2])}."
            for name, own in given.items()
        ),
        *(f"{name}: {_short(place)}." for name, place in marks.items()),
    ]
    guides = [_guide(name, Point(place, 0), Point(place, top)) for name, place in marks.items()]
    return _draw(
        [*_curves(smoothed), *guides], title, " ".join(summary), (x_title, x_range), ("Density", (0, top))
    )


def side_by_side(charts: Sequence[str]) -> str:
    """The content of one SVG file, on a white ground."""
    width = _WIDTH * len(charts)
    placed = "".join(
        f'<g transform="translate({_WIDTH * index})">{chart}</g>' for index, chart in enumerate(charts)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{_HEIGHT}" '
        f'viewBox="0 0 {width} {_HEIGHT}" color="#1e2226" font-family="sans-serif">'
        f'<rect width="100%" height="100%" fill="#fff"/>{placed}</svg>\n'
    )


class _Curve(leather.Shape):  # type: ignore[misc]
    """A line with its band and its dots. leather has no bands, and its legends show no dashes."""

    def __init__(self, name: str, points: Sequence[Point], colour: str, dashes: str, *, dots: bool) -> None:
        self.name, self.points, self._colour, self._dots = name, points, colour, dots
        self._stroke = {"stroke": colour, "stroke-width": "2", "stroke-dasharray": dashes, "fill": "none"}

    def validate_series(self, series: Any) -> None:
        """Any numbers will do."""

    def to_svg(self, width: float, height: float, x_scale: Any, y_scale: Any, *_: Any) -> Element:
        def place(x: float, y: float) -> tuple[str, str]:
            return f"{x_scale.project(x, 0, width):.1f}", f"{y_scale.project(y, height, 0):.1f}"

        def outline(corners: Sequence[tuple[float, float]]) -> str:
            return " ".join(",".join(place(*corner)) for corner in corners)

        group = Element("g")
        lows = [(point.x, point.low) for point in self.points if point.low is not None]
        highs = [(point.x, point.high) for point in self.points if point.high is not None]
        if lows:
            # The stroke keeps the interval of a lone point visible.
            band = {"fill": self._colour, "stroke": self._colour, "opacity": "0.18"}
            band["stroke-width"] = "0" if len(lows) > 1 else "8"
            SubElement(group, "polygon", band, points=outline([*lows, *reversed(highs)]))
        SubElement(group, "polyline", self._stroke, points=outline([point[:2] for point in self.points]))
        for point in self.points if self._dots else ():
            x, y = place(point.x, point.y)
            dot = SubElement(group, "circle", cx=x, cy=y, r="3", fill=self._colour)
            SubElement(dot, "title").text = f"{self.name}: {_spoken(point)}"
        return group

    def legend_to_svg(self, *_: Any) -> list[tuple[Element, float]]:
        name = self.name if len(self.name) <= _LEGEND_CHARACTERS else f"{self.name[:_LEGEND_CHARACTERS]}…"
        item = Element("g")
        SubElement(item, "polyline", self._stroke, points="0,-4 20,-4")
        SubElement(item, "text", {"font-size": "12"}, x="25", fill=_TEXT).text = name
        return [(item, 38 + 6.5 * len(name))]


def _curves(series: Mapping[str, Sequence[Point]]) -> list[_Curve]:
    return [
        _Curve(name, points, colour, dashes, dots=len(points) <= _MOST_DOTS)
        for (name, points), colour, dashes in zip(series.items(), cycle(_COLOURS), cycle(_DASHES))
        if points
    ]


def _guide(name: str, start: Point, end: Point) -> _Curve:
    return _Curve(name, [start, end], _GUIDE, "4 4", dots=False)


def _draw(curves: list[_Curve], title: str, summary: str, x: tuple[str, Range], y: tuple[str, Range]) -> str:
    chart = leather.Chart(title)
    chart.add_x_scale(*x[1])
    chart.add_y_scale(*y[1])
    chart.add_x_axis(name=x[0], tick_formatter=_tick)
    chart.add_y_axis(name=y[0], tick_formatter=_tick)
    for curve in curves or [_Curve("", [], _GUIDE, "none", dots=False)]:
        chart.add_series(leather.Series([(x[1][0], y[1][0])]), curve)  # the curve holds its own points
    root = Element(
        "svg",
        {"aria-label": f"{title}. {summary}"},
        role="img",
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        width=str(_WIDTH),
        height=str(_HEIGHT),
    )
    root.append(chart.to_svg_group(_WIDTH, _HEIGHT))
    return ElementTree.tostring(root, encoding="unicode")


def _extent(values: Sequence[float]) -> Range:
    return min(values), max(values) if max(values) > min(values) else min(values) + 1


def _tick(value: Any, *_: int) -> str:
    """Long numbers would run into each other, and off the edge."""
    for unit, suffix in (1e6, "M"), (1e3, "k"):
        if abs(value) >= max(unit, 10_000):
            return f"{float(value) / unit:,.10g}{suffix}"
    return f"{float(value):,.10g}"


def _spoken(point: Point) -> str:
    return f"{_short(point.y)} at {_short(point.x)}"


def _short(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def _wilson_percents(each: Bin) -> Range:
    spread = 1.96**2 / each.size
    middle = each.accuracy + spread / 2
    reach = math.sqrt(spread * each.accuracy * (1 - each.accuracy) + spread**2 / 4)
    return 100 * (middle - reach) / (1 + spread), 100 * (middle + reach) / (1 + spread)


def _density(values: Sequence[float], x_range: Range) -> list[Point]:
    """Gaussian kernels of Silverman's width on a grid, folded back at the ends so that none spills over."""
    start, step = x_range[0], (x_range[1] - x_range[0]) / _DENSITY_STEPS
    cells = [round((value - start) / step) for value in values]
    width = max(1.06 * pstdev(cells) * len(cells) ** -0.2, 1.5)
    sources = [
        (place, count)
        for cell, count in Counter(cells).items()
        for place in (cell, -cell, 2 * _DENSITY_STEPS - cell)
    ]
    scale = len(cells) * width * step * math.sqrt(2 * math.pi)
    heights = [
        sum(count * math.exp(-(((cell - place) / width) ** 2) / 2) for place, count in sources) / scale
        for cell in range(_DENSITY_STEPS + 1)
    ]
    return [Point(start + cell * step, height, 0, height) for cell, height in enumerate(heights)]
