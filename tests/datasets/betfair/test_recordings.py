"""What Betfair's live stream adds: moved markets, new connections, rates and catalogues."""

import gzip
import json

import pytest

from backtester import BacktestError, load
from backtester.market.matches import Status
from tests.datasets.betfair.test_streams import backs, bet, handicaps, home_win, over
from tests.streams import KICKOFF, Market, save

CONNECTION = {"op": "connection", "connectionId": "1"}
EARLY, LATE = [[3, 3.4, 2.5]], [[2, 3.5, 4]]


@pytest.fixture
def read(tmp_path):
    return lambda *markets: load(save(tmp_path / "event.bz2", *markets))


@pytest.fixture
def record(write):
    return lambda *messages, name="stream.jsonl": write(*map(json.dumps, messages), name=name)


def image(minutes, prices, id="1.1", ct="SUB_IMAGE", **fields):
    defined, offered = Market(id=id, **fields).offer(minutes, *prices).messages
    return offered | {"ct": ct, "mc": [defined["mc"][0] | offered["mc"][0] | {"img": True}]}


def empty(minutes, ct):
    return {"op": "mcm", "pt": (int(KICKOFF.timestamp()) - 60 * minutes) * 1000, "ct": ct}


def ending():
    return Market(id="1.1", version=99).settle(1).messages[1:]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("together", [True, False])
def test_the_higher_version_of_a_moved_market_counts(record, order, together):
    old = image(90, (3.0, 2.5, 3.4), version=10, eventId="30000000")
    copies = [old, image(90, (2.0, 4.0, 3.5), version=20)][::order]
    if together:
        copies = [old | {"mc": [each["mc"][0] for each in copies]}]
    matches = load(record(*copies, *ending()))
    assert (len(matches), backs(matches, 60), backs(matches, "closing")) == (1, LATE, LATE)


@pytest.mark.parametrize("said", [[CONNECTION], []])
@pytest.mark.parametrize(
    ("again", "after"),
    [(image(10, (2.0, 4.0, 3.5)), LATE), (empty(10, "RESUB_DELTA"), EARLY)],
    ids=["image", "resumed"],
)
def test_nothing_is_known_of_the_gap_before_a_new_connection(record, said, again, after):
    before = image(300, (3.0, 2.5, 3.4)), empty(200, "HEARTBEAT")
    matches = load(record(*before, *said, again, *ending()))
    found = [backs(matches, minutes) for minutes in (200, 199, 60, 11, 10, "closing")]
    assert found == [EARLY, [], [], [], after, after]


@pytest.mark.parametrize(("first", "between"), [(2880, []), (65, EARLY)])
def test_an_image_after_a_long_silence_shows_a_new_connection(record, first, between):
    images = image(first, (3.0, 2.5, 3.4), ct=None), image(10, (2.0, 4.0, 3.5), ct=None)
    matches = load(record(*images, *ending()))
    assert [backs(matches, minutes) for minutes in (first, 60, 5)] == [EARLY, between, LATE]


def test_the_lower_version_of_a_market_revives_no_offers(record):
    before, after = image(2880, (3.0, 2.5, 3.4), version=20), image(90, (2.0, 4.0, 3.5), version=10)
    assert backs(load(record(before, CONNECTION, after, *ending())), 60) == []


def test_a_market_that_a_new_image_lacks_has_no_more_offers(record):
    later = empty(200, "SUB_IMAGE"), empty(100, "RESUB_DELTA"), empty(0, "HEARTBEAT")
    matches = load(record(image(300, (3.0, 2.5, 3.4)), *later))
    assert [backs(matches, minutes) for minutes in (300, 150, 60)] == [EARLY, [], []]


def test_the_segments_of_one_image_are_no_new_connections(record):
    kinds = {"1.1": "SEG_START", "1.2": None, "1.3": "SEG_END"}
    segments = [
        image(300 - n, (3.0, 2.5, 3.4), id, eventId=str(n), eventName=f"A{n} v B{n}")
        | {"segmentType": kind}
        for n, (id, kind) in enumerate(kinds.items())
    ]
    assert backs(load(record(CONNECTION, *segments, empty(0, "HEARTBEAT"))), 60) == EARLY * 3


def test_a_gap_may_lie_between_two_files(record):
    first = record(image(300, (3.0, 2.5, 3.4)), empty(200, "HEARTBEAT"), name="a.jsonl")
    second = record(CONNECTION, image(10, (2.0, 4.0, 3.5)), *ending(), name="b.jsonl")
    matches = load([first, second])
    assert [backs(matches, minutes) for minutes in (200, 60, 5)] == [EARLY, [], LATE]


@pytest.mark.parametrize("plain", [{"batb": [[0, 1.9, 5]]}, {"atb": [[1.9, 5]]}])
def test_the_displayed_offers_are_those_that_can_be_taken(read, plain):
    shown = {"bdatb": [[0, 1.95, 7]], "batl": [[0, 2.2, 5]], "bdatl": [[0, 2.1, 9]]}
    market = Market("BOTH_TEAMS_TO_SCORE").send(90, rc=[{"id": 1, **plain, **shown}])
    quotes = read(market.send(80, rc=[{"id": 1, **plain}])).quotes["BFE", "btts", "timed"]
    columns = quotes.prices, quotes.sizes, quotes.lay, quotes.lay_sizes
    assert [column[-1, 0] for column in columns] == [1.95, 7, 2.1, 9]


@pytest.mark.parametrize("moment", [{"at": "60m"}, {"at": None, "closing": True}])
def test_each_market_pays_its_own_commission_unless_the_user_states_one(tmp_path, moment):
    result = Market(marketBaseRate=6.5).offer(90, 2.0, 4.0, 3.5).settle(1)
    path = save(tmp_path / "event.bz2", result, over(0.5, True))
    for matches in (load(path), load(path)):  # the second is from the cache
        runs = [
            bet(matches, "home", commission=None, **moment),
            bet(matches, "home", commission=None, odds="max", **moment),
            bet(matches, "home", commission="2%", **moment),
            bet(matches, "over", 0.5, commission=None, **moment),
        ]
        assert [each.profit for each in runs] == pytest.approx([0.935, 0.935, 0.98, 0.95])


def test_the_report_gives_the_commission_that_was_paid(tmp_path, backtest):
    market = Market(marketBaseRate=6.5).offer(90, 2.0, 4.0, 3.5).settle(1)
    said = backtest("run", "home", "--data", save(tmp_path / "event.bz2", market)).out
    assert "6.5% commission at the exchange" in " ".join(said.split())


def voided(market):
    return market.define(0, inPlay=True).define(
        -70, ["REMOVED"] * len(market.runners), status="CLOSED"
    )


def test_markets_that_were_paid_before_an_abandonment_stand(read):
    matches = read(
        voided(Market().offer(90, 2.0, 4.0, 3.5)),
        voided(handicaps()),
        voided(Market("CORRECT_SCORE", "1.1").offer(90, 11)),
        voided(Market("OVER_UNDER_25", "1.2").offer(90, 1.9, 2.0)),
        over(0.5, True),
        Market("HALF_TIME", "1.4").offer(90, 2.6, 4.5, 2.2).settle(1),
        Market("HALF_TIME_SCORE", "1.6").settle(2),
    )
    assert (matches.status[0], matches.played[0]) == (Status.VOID, False)
    profits = {
        ("over", 0.5): 1,
        ("under", 0.5): -1,
        ("ht-home", None): 1.6,
        ("ht-draw", None): -1,
        ("home", None): 0,
        ("over", 2.5): 0,
        ("score-0-0", None): 0,
        ("handicap-home", -0.25): 0,
    }
    assert {each: bet(matches, *each).profit for each in profits} == pytest.approx(profits)


def nameless(market):
    for message in market.messages:
        if definition := message["mc"][0].get("marketDefinition"):
            del definition["eventName"]
            for runner in definition["runners"]:
                del runner["name"]
    return market


@pytest.mark.parametrize("name", ["1.100000001.json.gz", "0/catalogue.json.gz"])
def test_a_recorders_catalogue_names_the_teams(tmp_path, name):
    path = save(tmp_path / "recorded/1.100000001", nameless(home_win()))
    catalogue = {"marketId": "1.100000001", "marketName": "Match Odds"}
    catalogue |= {"description": {"rules": "x" * 5000}, "event": {"name": "Ashwick v Brindle"}}
    (beside := path.parent / name).parent.mkdir(exist_ok=True)
    beside.write_bytes(gzip.compress(json.dumps(catalogue).encode()))
    matches = load(path.parent)
    assert (matches.describe(0), matches.left_out) == ("Ashwick v Brindle", {})
    assert bet(matches, "home").profit == 1
    beside.write_bytes(gzip.compress(json.dumps(catalogue).encode()[:-9]))
    with pytest.raises(BacktestError, match="is not a whole market catalogue"):
        load([path, beside])
