import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest

from backtester import BacktestError, Predictions, feature_table, load, picks, run, simulate
from backtester.market.markets.handicap import HANDICAP
from backtester.market.offers import Offers
from backtester.reports.table_files import writer_for
from backtester.runs.feature_table import known_at_offers
from backtester.runs.settings import Settings

THREE = ["p_home", "p_draw", "p_away"]


@cache
def league():
    return simulate(seasons=3, teams=14, edge=0.1)


def keys():
    return league().to_frame()[["date", "home", "away"]]


def true_chances():
    return keys().assign(**dict(zip(THREE, league().truth.T, strict=True)))


def test_a_models_own_forecasts_give_its_bets_and_stakes_back(tmp_path):
    model = run("elo", league(), stake="kelly", odds="max")
    frame = model.forecasts
    frame.sample(frac=1, random_state=0).to_csv(tmp_path / "p.csv", index=False)
    for given in (
        f"predictions:file={tmp_path}/p.csv,min_edge=0.05",
        Predictions(file=frame, min_edge=0.05),
    ):
        result = run(given, league(), stake="kelly", odds="max")
        assert result.bets == model.bets > 10
        assert (result.rps, result.profit) == pytest.approx((model.rps, model.profit))
        assert not result.suspect
    assert pickle.loads(pickle.dumps(result)).bets == model.bets


def test_the_clock_refuses_a_row_that_learnt_after_its_offer():
    offered = pd.Series(Offers.of(league()).clock.offered)
    until = offered - pd.Timedelta(days=1)
    until[:10], until[10] = offered[:10] + pd.Timedelta(seconds=1), pd.NaT
    result = run(Predictions(file=true_chances().assign(trained_until=until)), league())
    assert sorted(result.forecasts["match"]) == list(range(11, len(league())))
    assert "refused for learning after the offer: 11 " in result.notes[0]
    with pytest.raises(BacktestError, match=r"None of its predictions.*after the offer"):
        run(Predictions(file=true_chances().assign(trained_until="2040-01-01")), league())


@cache
def with_fridays():
    """A feature table in which every weekend opens with a match on Friday, and its matches."""
    fridays = pd.date_range("2023-08-04", periods=6, freq="7D")
    rows = [
        (friday + pd.Timedelta(days=n), f"Home {n}", f"Away {n}", 1, 0, 2.0, 3.5, 4.0)
        for friday in fridays
        for n in range(3)
    ]
    names = ["Date", "HomeTeam", "AwayTeam", "FTHG", "FTAG", "B365H", "B365D", "B365A"]
    matches = load(pd.DataFrame(rows, columns=names).assign(Div="D1"))
    return feature_table(matches).assign(p_home=0.6), matches


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(
    ("rows", "until", "kept"),
    [
        (slice(None), lambda table: table.offered, range(18)),
        (slice(1, None), lambda table: table.offered, range(1, 18)),
        (slice(6, None), lambda table: table.offered[6], range(6, 18)),
        (slice(6, None), lambda table: table.date[5], range(6, 18)),
        (slice(6, None), lambda table: table.result_known[5], range(6, 18)),
        # Friday's result came after the offers of Saturday and Sunday.
        (slice(7, None), lambda table: table.date[6], range(9, 18)),
        (slice(1, None), lambda table: table.date.shift(), range(3, 18, 3)),
        # A model that is refitted on Friday night, and says only that it was Friday.
        (
            slice(None),
            lambda table: table.offered.dt.round("D").mask(table.index < 3, "2020-01-01"),
            range(3),
        ),
        (slice(None), lambda table: table.date.mask(table.index == 0, "2020-01-01"), [0]),
    ],
)
def test_an_offer_at_midnight_is_told_from_the_date_of_a_match(rows, until, kept, saved, tmp_path):
    table, matches = with_fridays()
    file = table.assign(trained_until=until(table))[rows]
    if saved:
        file.to_csv(file := tmp_path / "p.csv", index=False)
    assert list(run(Predictions(file=file), matches).forecasts["match"]) == list(kept)


def test_a_date_alone_serves_an_offer_of_that_day_only_if_nothing_was_played_on_it():
    table, matches = with_fridays()
    kept = table.index != 3  # the second weekend has no match on Friday
    file = table.assign(trained_until=table.offered.dt.round("D").dt.date)[kept]
    assert list(run(Predictions(file=file), matches.where(kept)).forecasts["match"]) == [3, 4]


def test_a_date_alone_never_serves_its_own_row_in_a_zone_that_is_a_day_behind():
    table, matches = with_fridays()
    early = table.date - pd.Timedelta(days=1)
    file = table.assign(date=early, trained_until=early)[::3]
    with pytest.raises(BacktestError, match="after the offer: 6 "):
        run(Predictions(file=file), matches)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_exported_offer_keeps_the_matches_of_its_day_through_pandas(suffix, tmp_path):
    import polars as pl

    _, matches = with_fridays()
    path = tmp_path / f"features.{suffix}"
    path.write_bytes(writer_for(path)(known_at_offers(matches, (), Settings())))
    table = (
        pd.read_csv(path, parse_dates=["offered"])
        if suffix == "csv"
        else pd.DataFrame(pl.read_parquet(path).to_dict(as_series=False))
    )
    table.assign(p_home=0.6, trained_until=table.offered).to_csv(tmp_path / "p.csv", index=False)
    assert len(run(Predictions(file=tmp_path / "p.csv"), matches).forecasts) == len(matches)


def test_of_several_rows_for_a_match_the_latest_in_time_stands():
    row = keys()[-1:]
    rows = [
        row.assign(p_home=chance, trained_until=row.date - pd.Timedelta(days=days))
        for chance, days in ((0.1, 30), (0.2, 10), (0.9, 0))
    ]
    result = run(Predictions(file=pd.concat(rows)), league())
    assert list(result.forecasts["p_home"]) == [0.2]


def test_look_ahead_in_the_file_makes_the_run_suspect():
    frame = league().to_frame()
    over = frame.home_goals + frame.away_goals > 2.5
    won = frame.home_goals > frame.away_goals
    for column, came_true in (("p_over", over), ("p_home", won)):
        leaky = keys().assign(**{column: 0.35 + 0.3 * came_true}, trained_until="1990-01-01")
        assert "look-ahead" in " ".join(run(Predictions(file=leaky), league()).suspect)


def test_only_the_selections_given_are_backed_each_at_its_line():
    columns = {"P Over 1.5": 0.99, "p_btts_no": 0.9, "p_score_1_0": "50%", "p_ht_draw": 0.9}
    frame = keys()[:20].assign(**columns, p_handicap_away=0.9, p_luck=0.5)
    book = Offers.of(league()).book(HANDICAP)
    frame["line"] = book.lines[book.main[:20]]
    result = run(Predictions(file=frame), league())
    bets = result.ledger.groupby("selection", observed=True)
    assert set(bets.groups) == {"over", "btts-no", "score-1-0", "ht-draw", "handicap-away"}
    assert set(bets.get_group("over").line) == {1.5} == set(result.forecasts.line)
    assert sorted(bets.get_group("handicap-away").line) == sorted(frame["line"])
    assert "that were not used: p_luck" in result.notes[0]


def test_the_lines_of_a_feature_table_are_read():
    table = feature_table(league(), ["line_handicap"])[:20].assign(line_totals=3.5)
    ledger = run(Predictions(file=table.assign(p_over=0.99, p_handicap_home=0.99)), league()).ledger
    assert set(ledger.line[ledger.selection == "over"]) == {3.5}
    assert sorted(ledger.line[ledger.selection != "over"]) == sorted(table.line_handicap)


def test_rows_for_coming_fixtures_are_no_fault_in_a_backtest():
    coming = true_chances()[:2].assign(date=pd.Timestamp("2040-01-07"))
    notes = run(Predictions(file=pd.concat([true_chances(), coming])), league()).notes
    assert notes[0] == f"Rows for matches after the data ends on {league().date.max()}: 2."
    assert not any("--aliases" in note for note in notes)


def test_rows_that_match_nothing_are_reported_and_aliases_apply():
    frame = true_chances()[:30].astype({"home": str})
    team = frame.home[0]
    frame["home"] = frame.home.replace(team, "Other Name")
    matches = league().to_frame()
    lost = run(Predictions(file=frame), load(matches))
    assert f"match no fixture in the data: {(frame.home == 'Other Name').sum()} " in lost.notes[0]
    found = run(Predictions(file=frame), load(matches, aliases={"Other Name": team}))
    assert len(found.forecasts) == 30


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"chance": 0.5}, "needs probabilities"),
        ({"p_home": 45}, "not a probability"),
        (dict.fromkeys(THREE, 0.5), "add up to 1.5"),
        ({"p_handicap_home": 0.5}, "at which line"),
        ({"p_over": 0.5, "p_handicap_home": 0.5, "line": 1.5}, "totals_line"),
        ({"p_over": 0.5, "line": 2.6}, "not a line of totals"),
        ({"p_over_2.6": 0.5}, "does not fit over"),
        ({"p_home": np.array([0.4, 0.5])}, "different probabilities"),
    ],
)
def test_a_mistake_in_the_file_is_named(columns, message):
    with pytest.raises(BacktestError, match=message):
        run(Predictions(file=keys().iloc[[0, 0]].assign(**columns)), league())


def test_forecasts_of_next_weekend_alone_are_said_to_lack_a_record():
    every = true_chances()
    weekend = every.merge(picks("home", league()).to_frame()[["home", "away"]])
    weekend = weekend[weekend["date"] > every["date"].max() - pd.Timedelta(days=30)]
    alone = picks(Predictions(file=weekend), league(), stake="kelly", odds="max")
    assert (len(alone), list(alone.counts)) == (0, ["not staked: no record to calibrate on"])
    assert "has no record of earlier forecasts to calibrate on" in alone.notices[0]
    assert "200 earlier forecasts" in alone.backtest.notes[-1]
    result = run(Predictions(file=weekend), league(), stake="kelly", odds="max")
    assert result.grade == "no record"
    assert "gives no probability" not in str(result)
    with_record = picks(Predictions(file=every), league(), odds="max")
    assert set(with_record.to_frame()["min_odds"].notna()) == {True}


@pytest.mark.parametrize("target", ["result", "totals", "home", "btts", "handicap"])
def test_forecasts_are_read_back_as_predictions(target):
    model = run(f"dixon-coles:target={target},min_history=50", league())
    back = run(Predictions(file=model.forecasts), league())
    assert back.log_loss == pytest.approx(model.log_loss)
    assert len(back.forecasts) == len(model.forecasts)


def test_forecasts_that_are_only_picks_are_said_to_have_no_probabilities():
    only_picks = run("elo", league()).forecasts.assign(p_home=np.nan, p_draw=np.nan, p_away=np.nan)
    with pytest.raises(BacktestError, match="every probability of 1x2 is empty"):
        run(Predictions(file=only_picks), league())
