"""Betting now: the coming fixtures, and a strategy's picks on them."""
