import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from backtester.reports.papers.charts import Series, chart, cumulative


def drawn(*series):
    return chart("<b> & $co$", series, "across", "up")


def test_text_stays_text():
    svg = ElementTree.fromstring(drawn(Series("<script>", [0, 5, np.nan, 10], [0, 1, 1, 0])))
    assert {"<b> & $co$", "<script>", "across", "up"} <= {text.text for text in svg.iter()}


def test_the_same_lines_give_the_same_small_file_whatever_the_users_settings():
    line = cumulative("runs", np.random.default_rng(0).normal(size=100))
    with matplotlib.rc_context({"lines.linewidth": 9}):
        again = drawn(line)
    assert drawn(line) == again
    assert len(again) < 20_000


@pytest.mark.parametrize("values", [[], [np.nan], [0.0], [3.0, 3.0]])
def test_a_chart_of_next_to_nothing_is_still_drawn(values):
    assert "nan" not in drawn(cumulative("few", values))


def test_a_cumulative_series_steps_up_at_each_value():
    series = cumulative("", [2, 1, 2, 2])
    assert list(zip(series.x, series.y, strict=True)) == [(1, 0), (1, 0.25), (2, 0.25), (2, 1)]


def test_the_tables_need_no_matplotlib():
    code = (
        "import sys, backtester.cli.reproduce, backtester.reports.papers.cost_sensitive, "
        "backtester.reports.papers.svm; sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
