"""Small invented streams of Betfair's, about one match: Ashwick v Brindle."""

import bz2
import json
from datetime import UTC, datetime, timedelta

KICKOFF = datetime(2024, 1, 6, 15, tzinfo=UTC)
SCORES = [f"{home} - {away}" for home in range(4) for away in range(4)]
RUNNERS = {
    "MATCH_ODDS": ["Ashwick", "Brindle", "The Draw"],
    "HALF_TIME": ["Ashwick", "Brindle", "The Draw"],
    "DRAW_NO_BET": ["Ashwick", "Brindle"],
    "DOUBLE_CHANCE": ["Home or Draw", "Draw or Away", "Home or Away"],
    "BOTH_TEAMS_TO_SCORE": ["Yes", "No"],
    "CORRECT_SCORE": [*SCORES, "Any Other Home Win", "Any Other Away Win", "Any Other Draw"],
    "HALF_TIME_SCORE": ["0 - 0", "1 - 0", "0 - 1", "Any Unquoted"],
}


class Market:
    """Times are minutes before kick-off, and runners are numbered from 1 in Betfair's order."""

    def __init__(self, code="MATCH_ODDS", id="1.100000001", kickoff=KICKOFF, lines=None, **fields):
        names = RUNNERS.get(code, ["Under 0.5 Goals", "Over 0.5 Goals"])
        self.runners = [{"id": n, "name": name} for n, name in enumerate(names, 1)]
        if lines:
            self.runners = [{"id": n, "name": name, "hc": hc} for n, name, hc in lines]
        self.id, self.kickoff, self.messages = id, kickoff, []
        self.fields = {
            "eventId": "30000001",
            "eventTypeId": "1",
            "eventName": "Ashwick v Brindle",
            "countryCode": "GB",
            "marketType": code,
            "marketTime": kickoff.isoformat(),
            "status": "OPEN",
            "inPlay": False,
            "somethingNew": [1],
        }
        self.define(10_000, **fields)

    def send(self, minutes, **change):
        time = round((self.kickoff - timedelta(minutes=minutes)).timestamp() * 1000)
        self.messages.append({"op": "mcm", "pt": time, "mc": [{"id": self.id, **change}]})
        return self

    def define(self, minutes, statuses=None, **fields):
        self.fields |= fields
        runners = [
            runner | {"sortPriority": n + 1, "status": statuses[n] if statuses else "ACTIVE"}
            for n, runner in enumerate(self.runners)
        ]
        return self.send(minutes, marketDefinition=self.fields | {"runners": runners})

    def _each(self, minutes, prices, change):
        pairs = zip(self.runners, prices, strict=False)
        changes = [{"id": r["id"], "hc": r.get("hc"), **change(p)} for r, p in pairs if p]
        return self.send(minutes, rc=changes)

    def trade(self, minutes, *prices):
        return self._each(minutes, prices, lambda price: {"ltp": price})

    def offer(self, minutes, *backs, size=100):
        """Each is laid 0.1 higher."""
        return self._each(
            minutes,
            backs,
            lambda p: {"batb": [[0, p, size]], "batl": [[0, round(p + 0.1, 2), size]]},
        )

    def settle(self, *winners, late=0):
        statuses = ["WINNER" if n + 1 in winners else "LOSER" for n in range(len(self.runners))]
        return self.define(-late, inPlay=True).define(-120, statuses, status="CLOSED")


def text(*markets):
    messages = sorted((m for market in markets for m in market.messages), key=lambda m: m["pt"])
    return "".join(json.dumps(message) + "\n" for message in messages).encode()


def save(path, *markets):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bz2.compress(text(*markets), 1) if path.suffix == ".bz2" else text(*markets))
    return path


def scored(home, away, **fields):
    """A correct score market with no prices, which was settled on that score."""
    other = 17 if home > away else 18 if home < away else 19
    winner = other if max(home, away) > 3 else 4 * home + away + 1
    return Market("CORRECT_SCORE", "1.100000099", **fields).settle(winner)
