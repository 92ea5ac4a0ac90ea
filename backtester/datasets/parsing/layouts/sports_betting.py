"""The data files of the Python package sports-betting."""

from backtester.datasets.parsing.known_layout import KnownLayout

SPORTS_BETTING = KnownLayout(
    "sports-betting",
    lambda names: (
        {"league", "division", "year", "hometeam"} <= names
        and any(name.endswith(("fulltimegoals", "preplay0min")) for name in names)
    ),
    {
        "league": "country",
        "year": "season",
        "target_(home|away)_team_full_time_goals": r"\1_goals",
        "target_(home|away)_team_fouls_committed": r"\1_fouls",
        "target_(home|away)_team_(.+)": r"\1_\2",
        "odds_market_average_closing_size_of.*": "closing_handicap_line",
        "odds_market_average_size_of.*": "handicap_line",
        "odds_betbrain_size_of.*": "BbAHh",
        "odds_(.+?)_size_of.*": r"\1_handicap_line",
        "odds_betbrain_average(.+?)_full_time_goals": r"odds__BbAv\1",
        "odds_betbrain_maximum(.+?)_full_time_goals": r"odds__BbMx\1",
        "(odds.+?)_full_time_goals": r"\1",
        "(.+?)_preplay_0min": r"odds__\1",
    },
    bookmakers=r"odds__(?P<bookmaker>\w+?)(?P<closing>_closing)?__(?P<price>.+)",
)
