import numpy as np
import pytest

from backtester import BacktestError
from backtester.market.seasons import Seasons, season_name

YEARS = np.repeat(np.arange(2009, 2018), 2)
SPLIT = np.tile([False, True], 9)


def held(text):
    chosen = Seasons.parse(text).holds(YEARS, SPLIT)
    return list(map(season_name, YEARS[chosen], SPLIT[chosen]))


@pytest.mark.parametrize("text", ["2015", 2015, "2015/16", "2015/2016", " 2015 "])
def test_a_year_is_the_season_that_begins_in_it(text):
    assert held(text) == ["2015", "2015/16"]


@pytest.mark.parametrize("text", ["2014-2016", "2014-16", "2014 – 2016"])
def test_a_range_is_the_seasons_within_its_years(text):
    assert held(text) == ["2014", "2014/15", "2015", "2015/16", "2016"]


def test_a_range_may_name_seasons_or_stay_open():
    assert held("2014/15-2015/16") == ["2014", "2014/15", "2015", "2015/16"]
    assert held("2017-") == ["2017", "2017/18"]


@pytest.mark.parametrize("text", ["", "last", "2016-2010", "2015/18", "15/16", "2015-x"])
def test_nonsense_is_refused_with_examples(text):
    with pytest.raises(BacktestError, match="2010-2016"):
        Seasons.parse(text)
