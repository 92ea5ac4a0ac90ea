"""Downloading from football-data.co.uk."""
