from xml.etree import ElementTree

import numpy as np
import pytest

from backtester.reports.papers.svg import Series, chart, cumulative


def drawn(*series):
    return ElementTree.fromstring(chart("<b> & co", series, "across", "up"))


def test_points_span_the_plot_and_text_stays_text():
    svg = drawn(Series("<script>", [0, 5, np.nan, 10], [0, 1, 1, 0]))
    assert svg.find("{*}polyline").get("points") == "64.0,340.0 382.0,40.0 700.0,340.0"
    assert {"<b> & co", "<script>", "across", "up"} <= {text.text for text in svg.iter()}


@pytest.mark.parametrize("values", [[], [np.nan], [0.0], [3.0, 3.0]])
def test_a_chart_of_next_to_nothing_is_still_drawn(values):
    assert "nan" not in ElementTree.tostring(drawn(cumulative("few", values))).decode()


def test_a_cumulative_series_steps_up_at_each_value():
    series = cumulative("", [2, 1])
    assert list(zip(series.x, series.y, strict=True)) == [(1, 0), (1, 0.5), (2, 0.5), (2, 1)]
