"""Saved replies of The Odds API, version 4."""
