"""Small invented replies of The Odds API, about 18 August 2024. Times are in UTC."""

import json


def market(key, *outcomes):
    fields = ("name", "price", "point")
    return {"key": key, "outcomes": [dict(zip(fields, each, strict=False)) for each in outcomes]}


def h2h(home=2.0, draw=3.5, away=4.0, sides="AB"):
    return market("h2h", (sides[1], away), (sides[0], home), ("Draw", draw))


def event(time="10:00", start="19:00", sides="AB", **bookmakers):
    updated = {"last_update": f"2024-08-18T{time}:00Z"}
    return {
        "id": "".join(sorted(sides)),
        "sport_key": "soccer_epl",
        "sport_title": "EPL",
        "commence_time": f"2024-08-18T{start}:00Z",
        "home_team": sides[0],
        "away_team": sides[1],
        "bookmakers": [
            {"key": key, **updated, "markets": [each | updated for each in markets]}
            for key, markets in bookmakers.items()
        ],
    }


def save(folder, *replies):
    folder.mkdir(exist_ok=True)
    for n, reply in enumerate(replies):
        (folder / f"{n}.json").write_text(json.dumps(reply))
    return folder
