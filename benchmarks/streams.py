"""Betfair's stream files: a backtest beside flumine's, and a load beside betfair_data's.

The archives repeat a sample's one event, with other teams, ids and days, in a file for each
market. `python -m benchmarks.streams 380 3800` sets the two sizes, in events, that are compared.
"""

import bz2
import io
import json
import os
import sys
import tarfile
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import BIN, process, show, site

SEASON, PEER_EVENTS, TEAMS = 380, 10, 20
LOAD = "import sys; from backtester import load; load(sys.argv[1])"
# It refuses the two BASIC markets that have no type.
BETFAIR_DATA = """
import logging, pathlib, sys, betfair_data
logging.disable()
path, updates, prices = pathlib.Path(sys.argv[1]), 0, []
paths = sorted(path.iterdir()) if path.is_dir() else [path]
for file in betfair_data.Files(list(map(str, paths)), mutable=True):
    for market in file:
        updates += 1{}
assert updates > 0.99 * int(sys.argv[2])
"""
KEEP_PRICES = """
        if not market.in_play:
            for runner in market.runners:
                ladders = runner.ex.available_to_back, runner.ex.available_to_lay
                best = [(each[0].price, each[0].size) for each in ladders if each]
                prices.append((market.publish_time, runner.last_price_traded, best))
    prices.clear()"""


class Sample(NamedTuple):
    tier: str
    file: str
    event: str
    day: datetime
    home: str
    away: str


BASIC = Sample(
    "BASIC",
    "football-basic-sample.bz2",
    "28202626",
    datetime(2017, 4, 30),
    "Middlesbrough",
    "Man City",
)
LADDERS = Sample(
    "PRO", "1.145405534.bz2", "28796969", datetime(2018, 7, 22), "Slavia Sofia", "Beroe Stara Za"
)


@cache
def market_changes(sample):
    """Each market's changes, with their times."""
    path = site().parents[1] / "histories/betfair-stream" / sample.file
    markets = defaultdict(list)
    for message in map(json.loads, bz2.decompress(path.read_bytes()).splitlines()):
        for change in message["mc"]:
            text = json.dumps(change, separators=(",", ":"))
            markets[change["id"]].append((message["clk"], message["pt"], text))
    return markets


def event_files(number, sample=BASIC):
    """The path and content of each market's file."""
    week, match = divmod(number, TEAMS // 2)
    home, away = (match + week) % TEAMS, (TEAMS - 1 - match + week) % TEAMS
    day, event = sample.day + timedelta(weeks=week), 30_000_000 + number
    for place, (market, changes) in enumerate(market_changes(sample).items()):
        renamed = f"1.{200_000_000 + 100 * number + place}"
        text = "".join(
            f'{{"op":"mcm","clk":"{clock}","pt":{pt + week * 604_800_000},"mc":[{change}]}}\n'
            for clock, pt, change in changes
        )
        for old, new in (
            (market, renamed),
            (sample.event, str(event)),
            (f"{sample.day:%F}", f"{day:%F}"),
            (sample.home, f"Club {home:02}"),
            (sample.away, f"Club {away:02}"),
        ):
            text = text.replace(old, new)
        yield f"{sample.tier}/{day:%Y/%b/%d}/{event}/{renamed}", text.encode()


def archive(events, sample=BASIC):
    """It is kept among the temporary files, since it takes longer to pack than to read."""

    def packed(number):
        return [(f"{name}.bz2", bz2.compress(text)) for name, text in event_files(number, sample)]

    path = Path(tempfile.gettempdir(), f"backtester-streams-{sample.tier}-{events}.tar")
    if not path.exists():
        with tarfile.open(path.with_suffix(".part"), "w") as tar, ThreadPoolExecutor() as threads:
            for files in threads.map(packed, range(events)):
                for name, content in files:
                    entry = tarfile.TarInfo(name)
                    entry.size = len(content)
                    tar.addfile(entry, io.BytesIO(content))
        path.with_suffix(".part").rename(path)
    return path


def flumine_seconds(events):
    """CPU time of its simulation of unpacked files, without imports. Its client never logs in."""
    from flumine import BaseStrategy, FlumineSimulation
    from flumine.clients import SimulatedClient
    from flumine.order.ordertype import LimitOrder
    from flumine.order.trade import Trade
    from flumine.streams.betfairhistoricalstream import BetfairHistoricalStream

    orders = {}

    class BackTheDraw(BaseStrategy):
        def check_market_book(self, market, book):
            due = market.market_type == "MATCH_ODDS" and market.seconds_to_start <= 3600
            return due and book.status == "OPEN" and market.market_id not in orders

        def process_market_book(self, market, book):
            draw = book.runners[2]
            trade = Trade(market.market_id, draw.selection_id, draw.handicap, self)
            order = trade.create_order("BACK", LimitOrder(draw.last_price_traded or 5, 2))
            orders[market.market_id] = market.place_order(order)

    with tempfile.TemporaryDirectory() as folder:
        for name, text in (file for number in range(events) for file in event_files(number)):
            Path(folder, Path(name).name).write_bytes(text)
        began = time.process_time()
        simulation = FlumineSimulation(client=SimulatedClient())
        streams = [BetfairHistoricalStream(str(path)) for path in sorted(Path(folder).iterdir())]
        simulation.add_strategy(BackTheDraw(streams=streams))
        simulation.run()
        took = time.process_time() - began
    assert len(orders) >= events
    return took


def cpu_seconds(*command, home=None):
    """Of a whole process and its workers, with its peak memory."""
    before = sum(os.times()[2:4])
    megabytes = process(*command, home=home, repeats=1).megabytes
    return sum(os.times()[2:4]) - before, megabytes


def updates_in(events, sample):
    return events * sum(map(len, market_changes(sample).values()))


def beside_betfair_data(events, sample):
    """Beside a loop that only passes over its updates, and one that takes the pre-match prices."""
    programs = LOAD, BETFAIR_DATA.format(""), BETFAIR_DATA.format(KEEP_PRICES)
    with tempfile.TemporaryDirectory() as folder:
        for number in range(events):
            for name, text in event_files(number, sample):
                Path(folder, f"{Path(name).name}.json").write_bytes(text)
        for form, path in (("bz2", archive(events, sample)), ("plain", folder)):
            arguments = path, str(updates_in(events, sample))
            rounds = [
                [cpu_seconds(sys.executable, "-c", code, *arguments)[0] for code in programs]
                for _ in range(3)
            ]
            ours, passing, keeping = map(min, zip(*rounds, strict=True))
            show(f"Load {events:,} {sample.tier} events, {form}, on one core", ours, passing, "1×")
            show("  if betfair_data's prices are read too", ours, keeping)


def main():
    small, large = map(int, sys.argv[1:] or (SEASON // 10, SEASON))
    updates = updates_in(SEASON, BASIC)
    command = BIN / "backtest", "run", "draw", "--at", "60m", "--data", archive(SEASON)
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    with tempfile.TemporaryDirectory() as home:
        (first, megabytes), (again, _) = (cpu_seconds(*command, home=home) for _ in range(2))
    beside_betfair_data(SEASON, BASIC)
    beside_betfair_data(5 * SEASON, LADDERS)
    del os.environ["LOKY_MAX_CPU_COUNT"]
    peer = flumine_seconds(PEER_EVENTS) * SEASON / PEER_EVENTS
    show("A season of BASIC files to a backtest, on one core", first, peer, "8×")
    print(f"  {updates / first:,.0f} updates/s against {updates / peer:,.0f}", end="")
    print(f", in {megabytes:,.0f} MB  target 1,000 MB")
    show("  again, beside our first", again, first, "10×")
    for events in (small, large):
        path, began = archive(events), time.perf_counter()
        cpu, megabytes = cpu_seconds(sys.executable, "-c", LOAD, path)
        show(f"Load {events:,} events on all cores", time.perf_counter() - began)
        print(f"  {cpu:.1f} s of CPU, and {megabytes:,.0f} MB in the largest process")


if __name__ == "__main__":
    main()
