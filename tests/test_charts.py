from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanloop import charts
from spanloop.charts import Point
from spanloop.evaluation import reliability_bins

TITLES = {"title": "T", "x_title": "X", "y_title": "Y"}
numbers = st.floats(-1e6, 1e6).map(lambda number: round(number, 6))


def corners(shape):
    return [tuple(map(float, corner.split(","))) for corner in shape.get("points").split()]


def curves(chart):
    """Not those of the legend, which is drawn first."""
    root = ElementTree.fromstring(chart)
    return [corners(line) for line in root.iter("polyline") if line.get("points") != "0,-4 20,-4"]


def test_names_stay_text_and_nothing_needs_a_looser_policy():
    name = '</text><script>alert("&")</script>'
    chart = charts.lines({name: [Point(1, 2, 1, 3)], "b": [Point(2, 3)]}, **TITLES | {"title": name})
    root = ElementTree.fromstring(chart)
    assert name in root.get("aria-label")
    assert [text.text for text in root.iter("text")].count(name) == 2
    assert not any(part.tag in ("script", "style") or "style" in part.attrib for part in root.iter())


def test_a_band_lies_around_its_line():
    chart = charts.lines({"a": [Point(0, 50, 40, 60), Point(10, 80, 75, 85)]}, **TITLES)
    [[first, second]] = curves(chart)
    low, _, _, high = corners(next(ElementTree.fromstring(chart).iter("polygon")))
    assert high[1] < first[1] < low[1]
    assert second[0] > first[0]
    assert second[1] < first[1]


@settings(max_examples=40)
@given(st.lists(st.tuples(numbers, numbers).map(lambda pair: Point(*pair)), max_size=4))
def test_any_points_fall_inside_the_chart(points):
    drawn = [corner for curve in curves(charts.lines({"a": points}, **TITLES)) for corner in curve]
    assert len(drawn) == len(points)
    assert all(0 <= x <= 390 and 0 <= y <= 270 for x, y in drawn)


@pytest.mark.parametrize("values", [[1.0] * 5, [0.5], [0, 0.01, 0.4, 0.97, 1]])
def test_a_density_has_an_area_of_one_even_against_an_edge(values):
    heights = [point.y for point in charts._density(values, (0, 1))]
    assert (sum(heights) - (heights[0] + heights[-1]) / 2) / 100 == pytest.approx(1, abs=0.01)


def test_several_charts_make_one_file():
    drawn = [
        charts.reliability(reliability_bins([(0.95, True), (0.95, False)])),
        charts.densities({"right": [0.9], "wrong": []}, title="T", x_title="X", marks={"threshold": 0.8}),
    ]
    inner = list(ElementTree.fromstring(charts.side_by_side(drawn)).iter("{http://www.w3.org/2000/svg}svg"))[
        1:
    ]
    assert [each.get("aria-label") for each in inner] == [
        "Reliability. Of 2 at 95% confidence, 50% were right.",
        "T. right: 1, with a median of 0.9. threshold: 0.8.",
    ]
