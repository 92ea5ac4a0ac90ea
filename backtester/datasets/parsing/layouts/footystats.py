"""FootyStats' files of matches, and the records of its API."""

from backtester.datasets.parsing.known_layout import KnownLayout
from backtester.datasets.parsing.reshaping import minus_one_as_empty

FOOTYSTATS = KnownLayout(
    "FootyStats",
    lambda names: (
        {"hometeamgoalcount", "timestamp"} <= names or {"homegoalcount", "dateunix"} <= names
    ),
    {
        "timestamp|date_unix": "match_date",  # date_GMT has no zone, and would pass for UK time
        "(home|away)_goal_count": r"\1_goals",
        "(home|away)_team_goal_count_half_time": r"\1_half_time_goals",
        "(home|away)_team_corner_count": r"\1_corners",
        "ht_goals_team_a": "home_half_time_goals",
        "ht_goals_team_b": "away_half_time_goals",
        "team_a_(xg|corners|shots|shots_on_target|fouls|yellow_cards|red_cards)": r"home_\1",
        "team_b_(xg|corners|shots|shots_on_target|fouls|yellow_cards|red_cards)": r"away_\1",
        "game_week": "round",
    },
    reshape=minus_one_as_empty,
)
