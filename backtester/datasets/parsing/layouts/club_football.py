"""Club Football Match Data, which is football-data's matches under other headings."""

from backtester.datasets.parsing.known_layout import KnownLayout

CLUB_FOOTBALL = KnownLayout(
    "Club Football Match Data",
    lambda names: {"matchdate", "fthome", "ftresult", "oddhome"} <= names,
    {
        "ft_result": "result",
        "(home|away)_target": r"\1_shots_on_target",
        "(home|away)_(yellow|red)": r"\1_\2_cards",
        "handi_size": "handicap_line",
        "handi_(home|away)": r"odds_handicap_\1",
    },
)
