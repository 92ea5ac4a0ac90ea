"""Matches, fixtures, quotes and selections, and the arithmetic of prices."""
