"""Betfair's stream files and tables, as the prices of the source BFE."""
