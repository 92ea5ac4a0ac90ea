"""Recorded bets against the matches: the one matcher and check of `tips`, picks and the journal."""
