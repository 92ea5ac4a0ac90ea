"""The downloader and its command, against a server on this machine that misbehaves on request."""

import os
import socket
import threading
import time
from datetime import date, datetime
from email.utils import formatdate
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from backtester.cli.fetch import fetch as fetch_command
from backtester.datasets.files import fetched_fixtures
from backtester.datasets.football_data import connection, download
from backtester.datasets.football_data.site_files import site_files
from backtester.datasets.loading import load
from backtester.errors import BacktestError

fetch = partial(download.fetch, patience=download.Patience(timeout=0.5, waits=(0, 0), pause=0))
E0 = "/mmz4281/1516/E0.csv"


def season(league="E0", year=2015):
    days = [f"15/{month}/{year + (month < 8)}" for month in (8, 9, 10, 11, 12, 1, 2, 3, 4, 5)]
    rows = [f"{league},{day},A{n},B{n},1,0,2.1,3.4,3.65\r\n" for n, day in enumerate(days)]
    return f"Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,B365H,B365D,B365A\r\n{''.join(rows)}".encode()


LATER = b"E0,20/5/2016,C,D,1,0,2.1,3.4,3.65\r\nE0,21/5/2016,E,F,1,0,2.1,3.4,3.65\r\n"


def without(content, word):
    return b"".join(line for line in content.splitlines(True) if word not in line)


def reply(body=b"", status=200, stall=False, **headers):
    return status, body, {name.replace("_", "-"): value for name, value in headers.items()}, stall


class Handler(BaseHTTPRequestHandler):
    def handle(self):
        if self.connection.recv(1, socket.MSG_PEEK) == b"\x05":  # also be a SOCKS5 proxy to itself
            self.rfile.read(3)
            self.wfile.write(b"\x05\x00")
            self.server.tunnels.append(self.rfile.read(10))
            self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        super().handle()

    def do_GET(self):
        self.server.asked.append((self.path, self.headers["User-Agent"]))
        queue = self.server.replies.get(self.path, [reply(status=404)])
        status, body, headers, stall = queue.pop(0) if len(queue) > 1 else queue[0]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        if stall:
            self.server.over.wait(10)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.asked, server.over = {}, [], threading.Event()
        server.tunnels = []
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("BACKTESTER_DATA_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.over.set()
        server.shutdown()


def test_the_command_saves_what_load_then_finds_and_shows_the_terms(site, capsys):
    site.replies[E0] = [reply(season())]
    fetch_command(["e0"], "2014-2016")
    shown = capsys.readouterr()
    assert "private individuals" in shown.err
    assert "E0 2015/16 saved 10 matches" in " ".join(shown.out.split())
    assert "E0 2014/15 missing" in " ".join(shown.out.split())
    assert len(load()) == 10
    assert site.asked[0][1].startswith("football-backtester/")


@pytest.mark.parametrize("status", [403, 404])
def test_the_command_fails_when_nothing_could_be_had(site, status):
    site.replies[E0] = [reply(status=status)]
    with pytest.raises(BacktestError, match="1 of 1 files were not fetched"):
        fetch_command(["E0"], "2015")


@pytest.mark.parametrize(
    ("bad", "state", "detail"),
    [
        (reply(status=404), "missing", "no such file"),
        (reply(b"<html>Multiple Choices</html>", 300), "missing", "no such file"),
        (reply(status=301, Location="/mmz4281/1516/E1.csv"), "missing", "matches of E1"),
        (reply(season(year=2014)), "missing", "from August 2014"),
        (reply(status=301, Location=E0), "failed", "redirects"),
        (reply(status=503), "failed", "503"),
        (reply(b"<html>Down for repairs</html>"), "failed", "web page"),
        (reply(b""), "failed", "empty"),
        (reply(season()[:300], Content_Length=len(season())), "failed", "broke off"),
        (reply(season()[:-9]), "failed", "middle of a line"),
        (reply(season()[:-3]), "failed", "middle of a line"),
        (reply(b"".join(season().splitlines(True)[:-1])), "failed", "lacks results"),
        (reply(season().replace(b"2.1,3.4,3.65", b",,")), "failed", "B365 1x2 prices"),
        (reply(season().replace(b"A3,B3,1,0", b"A3,B3,,")), "failed", "A3 v B3"),
        (reply(season().replace(b"15/11/2015", b"soon")), "failed", "The reply"),
        (reply(without(season(), b"A3")), "failed", "lacks results"),
        (reply(without(season(), b"A3") + LATER), "failed", "lacks results"),
        (reply(season() + season().splitlines(True)[3]), "failed", "repeats 1 of"),
        (reply(season()[:300], stall=True), "failed", "in time"),
    ],
)
def test_no_bad_reply_is_kept_or_damages_a_good_file(site, bad, state, detail):
    site.replies = {E0: [reply(season()), bad], "/mmz4281/1516/E1.csv": [reply(season("E1"))]}
    fetch("E0", 2015)
    (file,) = fetch("E0", 2015, refresh=True)
    assert (file.state, detail in file.detail) == (state, True), file.detail
    assert file.path.read_bytes() == season()
    assert list(file.path.parent.iterdir()) == [file.path]


def test_a_passing_fault_is_retried_and_a_redirect_to_the_right_file_followed(site):
    site.replies = {
        E0: [reply(status=503), reply(status=301, Location="/bare")],
        "/bare": [reply(season())],
    }
    assert fetch("E0", 2015)[0].state == "saved"


def test_a_site_that_is_down_is_left_alone(site):
    site.replies = {f"/mmz4281/{y}{y + 1}/E0.csv": [reply(status=503)] for y in range(10, 20)}
    assert [file.state for file in fetch("E0", "2010-2020")] == ["failed"] * 10
    assert len(site.asked) == 3 + 3 + 3


def test_a_season_is_fetched_again_only_if_it_was_saved_unfinished_or_is_damaged(site):
    corrected = season().replace(b"A3,B3,1", b"A3,B3,4")
    site.replies[E0] = [reply(season()), reply(corrected)]
    path = fetch("E0", 2015)[0].path
    assert (fetch("E0", 2015)[0].state, len(site.asked)) == ("finished", 1)
    os.utime(path, (0, datetime(2016, 4, 1).timestamp()))
    assert (fetch("E0", 2015)[0].state, path.read_bytes()) == ("saved", corrected)
    for damaged in (b"<html>", b"".join(season().splitlines(True)[:4])):
        path.write_bytes(damaged)
        assert fetch("E0", 2015)[0].state == "saved"


def test_extra_leagues_and_fixtures(site):
    brazil = b"Country,League,Season,Date,Time,Home,Away,HG,AG,Res\n"
    brazil += b"Brazil,Serie A,2012,19/05/2012,22:30,A,B,1,1,D\n"
    site.replies = {
        "/new/BRA.csv": [reply(brazil)],
        "/new/ARG.csv": [reply(brazil)],
        "/fixtures.csv": [
            reply(b"Div,Date,Time,HomeTeam,AwayTeam\nE0,01/05/2026,15:00,C,D\n"),
            reply(season()),
        ],
        "/new_league_fixtures.csv": [reply(b"Country,League,Date,Time,Home,Away,PSH,PSD,PSA\n")],
    }
    steps = []
    files = fetch(["BRA", "ARG"], fixtures=True, progress=lambda *step: steps.append(step))
    assert [file.state for file in files] == ["saved", "missing", "saved", "saved"]
    assert steps[-1] == (4, 4)
    assert load().leagues == ("BRA",)
    assert load(fetched_fixtures()).teams == ("C", "D")
    assert [file.state for file in fetch("BRA", fixtures=True)] == [
        "unchanged",
        "missing",
        "unchanged",
    ]


def test_an_endless_reply_is_cut_off(site, monkeypatch):
    monkeypatch.setattr(connection, "MOST_BYTES", 100)
    site.replies[E0] = [reply(season())]
    assert "larger than" in fetch("E0", 2015)[0].detail


@pytest.mark.parametrize(
    ("leagues", "seasons", "message"),
    [
        ([], None, "Name a league"),
        (["SP"], None, "Did you mean"),
        (["../x"], None, "no league"),
        (["E0"], 1980, "1993/94"),
    ],
)
def test_impossible_requests_never_reach_the_site(site, leagues, seasons, message):
    with pytest.raises(BacktestError, match=message):
        fetch(leagues, seasons)
    assert site.asked == []


def test_seasons_stop_at_the_current_one():
    files = site_files(["E0"], "2023-", False, date(2025, 3, 1))
    assert [file.path for file in files] == ["mmz4281/2324/E0.csv", "mmz4281/2425/E0.csv"]
    assert len(site_files(["E0"], None, False, date(2025, 3, 1))) == 11


def test_a_season_that_was_cut_between_two_lines_is_asked_for_again(site):
    pairs = [(home, away) for home in "ABCD" for away in "ABCD" if home != away]
    rows = [f"E0,{n + 1}/4/2016,{home},{away},1,0\r\n" for n, (home, away) in enumerate(pairs)]
    header = "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG\r\n"
    site.replies[E0] = [reply((header + "".join(rows[:count])).encode()) for count in (10, 12)]
    assert [fetch("E0", 2015)[0].state for _ in range(3)] == ["saved", "saved", "finished"]


@pytest.mark.parametrize(
    "better",
    [
        season() + LATER,
        season().replace(b"A3,", b"Athletic,"),
        season().replace(b"A3,B3", b"Athletic,Borough"),
        season().replace(b"15/5/2016", b"16/5/2016"),
        season().replace(b"2.1,", b"2.15,"),
    ],
)
def test_new_rows_and_corrections_are_taken(site, better):
    site.replies[E0] = [reply(season()), reply(better)]
    fetch("E0", 2015)
    assert fetch("E0", 2015, refresh=True)[0].path.read_bytes() == better


def test_a_reply_without_one_of_many_seasons_is_taken_only_by_force(site):
    rows = [f"Brazil,Serie A,{year},19/05/{year},22:30,A,B,1,1,D\n" for year in range(2005, 2025)]
    whole = ("Country,League,Season,Date,Time,Home,Away,HG,AG,Res\n" + "".join(rows)).encode()
    site.replies["/new/BRA.csv"] = [reply(whole), reply(without(whole, b"2012"))]
    assert [fetch("BRA")[0].state for _ in range(2)] == ["saved", "failed"]
    assert len(load()) == 20
    fetch("BRA", force=True)
    assert len(load()) == 19


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_retry_after_stops_every_file(site, status, as_date):
    wait = formatdate(time.time() + 120, usegmt=True) if as_date else 120
    site.replies[E0] = [reply(status=status, Retry_After=wait)]
    files = fetch("E0", "2015-2020")
    assert ({file.state for file in files}, len(site.asked)) == ({"failed"}, 1)
    assert "asked for a pause" in files[0].detail


def test_a_short_retry_after_is_waited_for_before_the_next_file_too(site, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    site.replies[E0] = [reply(status=429, Retry_After=9)]
    site.replies["/mmz4281/1617/E0.csv"] = [reply(season(year=2016))]
    assert [file.state for file in fetch("E0", "2015-2017")] == ["failed", "saved"]
    assert sum(wait > 5 for wait in waits) == 3


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_a_socks_proxy_is_used_unless_the_site_is_exempt(site, monkeypatch, scheme):
    site.replies[E0] = [reply(season())]
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{site.server_port}")
    monkeypatch.setenv("no_proxy", "::1/128,[::1],fe80::/10,*.test")
    assert (fetch("E0", 2015)[0].state, len(site.tunnels)) == ("saved", 1)
    monkeypatch.setenv("no_proxy", "::1/128, 127.0.0.1")
    assert (fetch("E0", 2015, refresh=True)[0].state, len(site.tunnels)) == ("unchanged", 1)


@pytest.mark.parametrize("proxy", ["socks4://me:secret@127.0.0.1:1", "http://127.0.0.1:port"])
def test_a_proxy_that_cannot_be_used_is_named(site, monkeypatch, proxy):
    monkeypatch.delenv("no_proxy")
    monkeypatch.setenv("ALL_PROXY", proxy)
    with pytest.raises(BacktestError, match="ALL_PROXY is not a proxy") as refusal:
        fetch("E0", 2015)
    assert "secret" not in str(refusal.value)
