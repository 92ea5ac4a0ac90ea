"""The clock, the event loop, strategies, staking plans and the bankroll."""
