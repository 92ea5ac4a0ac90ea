"""Betfair's own files, against the answers of separate implementations."""

import json
from datetime import datetime

import numpy as np
import pytest

from backtester import load, run
from backtester.datasets.archives import unpacked
from backtester.datasets.histories.betfair.messages import replay

BEFORE = {"T-24h": 86_400_000, "T-60m": 3_600_000}


@pytest.mark.parametrize("number", range(3))
def test_the_tables_give_the_known_answers(shared, number):
    answers = json.loads((shared / "known-answers/markets.json").read_text("utf-8"))
    answer = [each for each in answers if each["needs"] == "histories"][number]
    data = load([shared / "data" / name for name in answer["data"]])
    result = run(str(shared / "known-answers" / answer["strategy"]), data, **answer["options"])
    assert {"bets": result.bets, "profit": result.profit} == pytest.approx(answer["expected"])


@pytest.mark.parametrize("files", ["*All_Markets*", "*"])
def test_matches_without_a_score_keep_their_lost_bets(shared, files):
    matches = load(str(shared / "data/histories/betfair-tables" / files))
    result = run("back under 2.5", matches, at="60m")
    assert (result.bets, round(result.roi, 3), result.suspect) == (101, -0.038, [])


def test_all_the_tables_are_one_league(shared):
    matches = load(shared / "data/histories/betfair-tables", aliases={"Brisbane": "Brisbane Roar"})
    assert (len(matches), len(matches.leagues), len(matches.teams)) == (828, 1, 13)


def test_the_sample_is_one_match_with_its_scores(shared):
    matches = load(shared / "data/histories/betfair-stream/football-basic-sample.bz2")
    counts = (*matches.tally("goals"), *matches.tally("half_time_goals"))
    assert (matches.describe(0), np.ravel(counts).tolist()) == (
        "Middlesbrough v Man City",
        [2, 2, 1, 0],
    )
    odds = [
        run("draw", matches, **at).ledger["odds"][0] for at in ({"at": "60m"}, {"closing": True})
    ]
    assert odds == [6.2, 6.4]  # a tick under 6.4 and 6.6


def state(log, time):
    """Each runner's prices by a time, as the answers give them."""
    names = ("back", "back_size", "lay", "lay_size") if log.offers else ("ltp",)
    runners, found = list(log.numbers), {}
    for at, number, *values in np.frombuffer(log.offers or log.trades).reshape(-1, len(names) + 2):
        if at <= time:
            found[runners[int(number)]] = {
                n: v for n, v in zip(names, values, strict=True) if v > 0
            }
    return {runner: prices for runner, prices in found.items() if prices}


def test_the_streams_are_read_as_betfairlightweight_reads_them(shared):
    compared = 0
    for name, file in json.loads((shared / "known-answers/streams.json").read_text("utf-8"))[
        "files"
    ].items():
        content = (shared / "data/histories/betfair-stream" / name).read_bytes()
        logs, end = replay(unpacked(name, content).blocks(), name)
        for market, known in file["markets"].items():
            log, start = logs[market], datetime.fromisoformat(known["market_time"])
            definition = log.definition
            assert (definition.market_type, definition.market_time) == (known["type"], start)
            statuses = [(r.id, r.status) for r in definition.runners_in_order(name)]
            assert sorted(statuses) == sorted((r["id"], r["status"]) for r in known["runners"])
            if not log.states:  # it is of a type that we pass over
                continue
            times = {label: start.timestamp() * 1000 - lead for label, lead in BEFORE.items()}
            times |= {"last_preplay": log.states[-1][0] - 1, "end_of_file": end}
            unread = {"id", "hc", "ltp"} if log.offers else {"id", "hc"}
            for label, runners in known["at"].items():
                prices = {
                    (r["id"], r["hc"]): {n: v for n, v in r.items() if n not in unread}
                    for r in runners
                }
                assert state(log, times[label]) == {r: p for r, p in prices.items() if p}
                compared += 1
    assert compared > 100
