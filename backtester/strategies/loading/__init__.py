"""From what a user types or saves to a strategy."""
