"""A copy of football-data.co.uk's layout on this machine, filled with the simulated league."""

import threading
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from backtester import simulate
from backtester.market.offers import Offers

COLUMNS = {"home": "HomeTeam", "away": "AwayTeam", "home_goals": "FTHG", "away_goals": "FTAG"}
STATISTICS = {"shots": "S", "shots_on_target": "ST", "corners": "C"}


def write_site(folder, seasons=4):
    matches = simulate(seasons=seasons, edge=0.1)
    played = matches.to_frame()
    names = COLUMNS | {
        f"{side}_{name}": side[0].upper() + code
        for name, code in STATISTICS.items()
        for side in ("home", "away")
    }
    rows = played[list(names)].rename(columns=names).convert_dtypes()
    rows.insert(0, "Date", played["date"].dt.strftime("%d/%m/%Y"))
    rows.insert(0, "Div", "E0")
    for code, source, closing in (
        ("B365", "B365", False),
        ("PS", "PS", False),
        ("PSC", "PS", True),
    ):
        rows[[code + outcome for outcome in "HDA"]] = (
            Offers.of(matches, source, "closing" if closing else "usual").book().prices
        )
    for season, its in rows.groupby(played["season"]):
        path = folder / "mmz4281" / (season[2:4] + season[5:]) / "E0.csv"
        path.parent.mkdir(parents=True)
        its.to_csv(path, index=False)
    coming = rows.tail(10).filter(regex="Div|Date|Team|B365|PS[HDA]")
    coming = coming.assign(Date=f"{date.today() + timedelta(2):%d/%m/%Y}")
    coming.to_csv(folder / "fixtures.csv", index=False)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
