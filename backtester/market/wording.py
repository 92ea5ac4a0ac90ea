"""A bet as a bettor would say it."""

import re

from backtester.market.selections import CODES, selection_named


def in_words(selection: str, line: float | None, side: str, home: str, away: str) -> str:
    """Like "Forest +2", "lay draw" or "over 9.5 corners"."""
    lead = "lay " if side == "lay" else ""
    if selection not in CODES:  # a kind of bet that we do not understand
        return lead + selection
    market, teams = selection_named(selection).market, {"home": home, "away": away}
    words = re.split(r"(?<!\d)-", selection)
    if words[0] not in teams and all(n.startswith(f"{words[0]}-") for n in market.outcomes):
        words = words[1:]  # the market's prefix, as in corners-over
    said = [teams.get(word, word) for word in words]
    if line is not None and market.lines and market.lines.least < 0:
        # A handicap is held as the home side's, and said as the backed side's.
        own = -line if "away" in words else line
        said.append(f"{own:+g}" if own else "0")
    elif line is not None:
        said.append(f"{line:g}")
    return lead + market.worded.format(" ".join(said))
