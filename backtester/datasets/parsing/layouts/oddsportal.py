"""scrapeOP's tables from OddsPortal, with three columns or a row for each bookmaker."""

from backtester.datasets.parsing.known_layout import NO_ESTIMATE, KnownLayout

ODDSPORTAL = KnownLayout(
    "OddsPortal",
    lambda names: (
        {"homeid", "awayid"} <= names
        and not names.isdisjoint({"scorehome", "oddhome"})
        and names.isdisjoint({"home", "hometeam", "homename", "hometeamname"})
    ),
    {"(home|away)_id": r"\1"},
    bookmakers=NO_ESTIMATE + r"(?P<bookmaker>.+)[_ ](?P<price>[HDAhda])",
    closing=True,
    caution="may count extra time and shoot-outs in its scores, and does not say where. "
    "Bets on cup ties may be settled wrongly.",
)
